/* A bag of resources: an agent's total, an offer, or what a task asks for.
 *
 * NULL is the empty bag, and every function takes it. Bags are shared by reference and copied on
 * write, so passing a whole agent around costs a pointer, and a bag that one holds a reference to
 * never changes. A function that returns a Bag gives the caller a reference. */
#pragma once

#include "resource/amount.h"
#include "resource/intervals.h"

/* Entries merge only if their tag and resource are both equal. None is empty. */
typedef struct {
    TagId tag;
    ResourceId resource;
    bool is_scalar;
    double booked; /* For ranges and sets, the number of members. */
    union {
        Exact exact;        /* Of a scalar: the same sums, done on the decimals as written. */
        Intervals *members; /* Of ranges and sets. */
    };
} BagEntry;

struct Bag {
    union {
        ResourceSpace *space;
        Bag *next_spare;
    };
    uint32_t references, count;
    uint32_t size_class; /* It has room for 2^size_class entries. */
    BagEntry entries[];  /* By tag, then by resource, so plain ones come first. */
};

static inline const BagEntry *bag_begin(const Bag *bag) {
    return G_UNLIKELY(bag == NULL) ? NULL : bag->entries;
}

static inline const BagEntry *bag_end(const Bag *bag) {
    return G_UNLIKELY(bag == NULL) ? NULL : bag->entries + bag->count;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `entry` is being declared. */
#define BAG_FOREACH(entry, bag)                                                                    \
    for (const BagEntry *entry = bag_begin(bag), *entry##_end = bag_end(bag);                      \
         entry != entry##_end; entry++)
#define BAG_FOREACH_SCALAR(entry, bag)                                                             \
    BAG_FOREACH (entry, bag)                                                                       \
        if (G_LIKELY(entry->is_scalar))
/* NOLINTEND(bugprone-macro-parentheses) */

void bag_recycle(Bag *bag); /* For `bag_unref` alone. */

static inline Bag *bag_ref(Bag *bag) {
    if (bag != NULL) bag->references++;
    return bag;
}

static inline void bag_unref(Bag *bag) {
    if (bag != NULL && --bag->references == 0) bag_recycle(bag);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bag, bag_unref)

/* Drops the reference in `*place`, and moves the caller's reference to `bag` there. */
static inline void bag_replace(Bag **place, Bag *bag) {
    bag_unref(*place);
    *place = bag;
}

/* These change `*bag`, which holds a reference before and after. Subtracting never fails: what
 * has no match is ignored, an overdrawn entry goes, and a volume goes only whole. */
void bag_add(Bag **bag, Bag *more);
void bag_subtract(Bag **bag, const Bag *less);
void bag_add_entry(ResourceSpace *space, Bag **bag, BagEntry entry);
void bag_subtract_entry(Bag **bag, const BagEntry *entry);
void bag_add_scalar(ResourceSpace *space, Bag **bag, ResourceId resource, Amount amount);

/* By the booked amounts. Different tags are never pooled. */
bool bag_contains(const Bag *whole, const Bag *part);
/* As `bag_contains`, but under `float` it forgives a shortfall that can only be drift. */
bool bag_covers(const Bag *whole, const Bag *part);
bool bag_equal(const Bag *a, const Bag *b);
/* For a GHashTable of bags: equal both as booked and as written. */
guint bag_hash(gconstpointer bag);
gboolean bag_identical(gconstpointer a, gconstpointer b);

const BagEntry *bag_find(const Bag *bag, TagId tag, ResourceId resource); /* Or NULL. */
double bag_total(const Bag *bag, ResourceId resource);                    /* Over all tags. */
/* Adds `times` each scalar to amounts[resource], whatever its tag. */
static inline void bag_accumulate(const Bag *bag, double times, double *amounts) {
    BAG_FOREACH_SCALAR (entry, bag) amounts[entry->resource] += times * entry->booked;
}

/* The bag's scalars as `width` amounts. */
static inline void bag_amounts(const Bag *bag, uint32_t width, double *amounts) {
    for (uint32_t r = 0; r < width; r++) amounts[r] = 0;
    bag_accumulate(bag, 1, amounts);
}

/* Whether every entry has TAG_PLAIN. */
static inline bool bag_is_plain(const Bag *bag) {
    return bag == NULL || bag->entries[bag->count - 1].tag == TAG_PLAIN;
}

/* With each tag replaced by what `retag` makes of it. */
Bag *bag_retagged(const Bag *bag, Tag (*retag)(const ResourceSpace *space, Tag tag));
Bag *bag_unreserved(Bag *bag);           /* With every reservation dropped. */
Bag *bag_revocable(Bag *bag);            /* With every entry made revocable. */
Bag *bag_serving(Bag *bag, RoleId role); /* The part that `role` may use; for NO_ID, all may. */
bool bag_has_revocable(const Bag *bag);
uint32_t bag_count_rounded(const Bag *bag); /* Entries that booking took digits from. */

/* Picks from `available` what a task of `demand` would hold, into `*taken`, or returns false.
 * `demand` is plain, and the caller may use all of `available`. Reserved resources go first, the
 * most refined before the rest. Revocable ones serve a name only if the others cannot, and then
 * alone. Volumes are never picked. */
bool bag_pick(const Bag *available, Bag *demand, Bag **taken);
/* How many tasks of `demand`, up to `enough`, can be picked from what `role` may use of `bag`. */
uint64_t bag_count_fits(Bag *bag, RoleId role, bool use_revocable, Bag *demand, uint64_t enough);
