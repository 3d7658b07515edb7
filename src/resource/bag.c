/* Storage and arithmetic of bags. bag_tags.c has what looks at their tags. */
#include "resource/bag.h"

#include "base/inlining.h"

static uint64_t key_of(const BagEntry *entry) {
    return (uint64_t)entry->tag << 16 | entry->resource;
}

static Bag *allocate(ResourceSpace *space, uint32_t room) {
    uint32_t size_class = room <= 1 ? 0 : g_bit_storage(room - 1);
    Bag *bag = space->spare_bags[size_class];
    if (G_LIKELY(bag != NULL))
        space->spare_bags[size_class] = bag->next_spare;
    else
        bag = g_malloc(sizeof(Bag) + (sizeof(BagEntry) << size_class));
    *bag = (Bag){.space = space, .references = 1, .size_class = size_class};
    return bag;
}

void bag_recycle(Bag *bag) {
    BAG_FOREACH (entry, bag)
        if (!entry->is_scalar) intervals_unref(entry->members);
#ifdef ALLOCSIM_CHECK_MEMORY
    g_free(bag); /* A bag kept for reuse would hide a stale pointer from the sanitizer. */
#else
    Bag **spare = &bag->space->spare_bags[bag->size_class];
    bag->next_spare = *spare;
    *spare = bag;
#endif
}

OUT_OF_LINE static Bag *replace_by_copy(Bag **place, uint32_t room) {
    Bag *old = *place;
    Bag *bag = allocate(old->space, room);
    bag->count = old->count;
    for (uint32_t i = 0; i < old->count; i++) {
        bag->entries[i] = old->entries[i];
        if (!bag->entries[i].is_scalar) intervals_ref(bag->entries[i].members);
    }
    bag_replace(place, bag);
    return bag;
}

/* Makes `*place` a bag that nobody shares, with room for `room` entries. */
static inline Bag *make_writable(Bag **place, uint32_t room) {
    Bag *bag = *place;
    return bag->references == 1 && room <= 1U << bag->size_class ? bag
                                                                 : replace_by_copy(place, room);
}

static inline bool is_alike(const BagEntry *a, const BagEntry *b) {
    return a->resource == b->resource && a->tag == b->tag;
}

/* Moves `*at` on to the first entry whose key is not below this one's, and returns whether it is
 * alike. Mostly it stands there already. */
static inline bool seek(const Bag *bag, size_t *at, const BagEntry *entry) {
    for (; *at < bag->count; ++*at) {
        if (G_LIKELY(is_alike(&bag->entries[*at], entry))) return true;
        if (key_of(&bag->entries[*at]) > key_of(entry)) break;
    }
    return false;
}

OUT_OF_LINE static void set_members(BagEntry *entry, Intervals *members) {
    intervals_unref(entry->members);
    entry->members = members;
    entry->booked = intervals_size(members);
}

static void merge(BagEntry *into, const BagEntry *entry) {
    if (G_LIKELY(into->is_scalar)) {
        into->booked += entry->booked;
        into->exact += entry->exact;
    } else {
        set_members(into, intervals_union(into->members, entry->members));
    }
}

static void add_entries(Bag **place, const BagEntry *entries, uint32_t count) {
    Bag *bag = make_writable(place, (*place)->count);
    for (size_t i = 0, at = 0; i < count; i++, at++) {
        if (seek(bag, &at, &entries[i])) {
            merge(&bag->entries[at], &entries[i]);
            continue;
        }
        bag = make_writable(place, bag->count + 1);
        for (size_t to = bag->count++; to > at; to--) bag->entries[to] = bag->entries[to - 1];
        bag->entries[at] = entries[i];
        if (!entries[i].is_scalar) intervals_ref(entries[i].members);
    }
}

void bag_add(Bag **bag, Bag *more) {
    if (*bag == NULL)
        *bag = bag_ref(more);
    else if (more != NULL)
        add_entries(bag, more->entries, more->count);
}

void bag_add_entry(ResourceSpace *space, Bag **bag, BagEntry entry) {
    if (!entry.is_scalar) entry.booked = intervals_size(entry.members);
    if (entry.booked <= 0) return;
    if (*bag == NULL) *bag = allocate(space, 2);
    add_entries(bag, &entry, 1);
}

void bag_add_scalar(ResourceSpace *space, Bag **bag, ResourceId resource, Amount amount) {
    BagEntry entry = {.resource = resource, .is_scalar = true, .booked = amount.booked};
    entry.exact = amount.exact;
    bag_add_entry(space, bag, entry);
}

/* A volume cannot be split, so it stands only for its equal. */
static bool is_other_volume(const Bag *bag, const BagEntry *own, const BagEntry *entry) {
    return G_UNLIKELY(own->tag != TAG_PLAIN) && bag->space->tags.at[own->tag].volume != NULL &&
           own->booked != entry->booked;
}

static void subtract_entries(Bag **place, const BagEntry *entries, uint32_t count) {
    Bag *bag = make_writable(place, (*place)->count);
    for (size_t i = 0, at = 0; i < count; i++) {
        if (!seek(bag, &at, &entries[i])) continue;
        BagEntry *own = &bag->entries[at];
        if (is_other_volume(bag, own, &entries[i])) continue;
        if (G_LIKELY(own->is_scalar)) {
            own->booked -= entries[i].booked;
            own->exact -= entries[i].exact;
        } else {
            set_members(own, intervals_difference(own->members, entries[i].members));
        }
        if (own->booked > 0) {
            at++;
            continue;
        }
        bag->count--;
        for (size_t to = at; to < bag->count; to++) bag->entries[to] = bag->entries[to + 1];
    }
    if (bag->count == 0) bag_replace(place, NULL);
}

void bag_subtract(Bag **bag, const Bag *less) {
    if (*bag == less)
        bag_replace(bag, NULL);
    else if (*bag != NULL && less != NULL)
        subtract_entries(bag, less->entries, less->count);
}

void bag_subtract_entry(Bag **bag, const BagEntry *entry) {
    if (*bag != NULL) subtract_entries(bag, entry, 1);
}

bool bag_contains(const Bag *whole, const Bag *part) {
    if (whole == part || part == NULL) return true;
    if (whole == NULL || whole->count < part->count) return false;
    size_t at = 0;
    BAG_FOREACH (entry, part) {
        if (!seek(whole, &at, entry)) return false;
        const BagEntry *own = &whole->entries[at++];
        if (own->booked < entry->booked || is_other_volume(whole, own, entry)) return false;
        if (G_UNLIKELY(!own->is_scalar) && !intervals_contain(own->members, entry->members))
            return false;
    }
    return true;
}

bool bag_equal(const Bag *a, const Bag *b) {
    return bag_contains(a, b) && bag_contains(b, a);
}

guint bag_hash(gconstpointer bag) {
    uint64_t hash = 0;
    BAG_FOREACH (entry, (const Bag *)bag) {
        uint64_t value = entry->is_scalar ? (uint64_t)entry->exact : entry->members->at[0].first;
        hash = (hash ^ (hash >> 29) ^ value ^ key_of(entry)) * UINT64_C(0x9e3779b97f4a7c15);
    }
    return (guint)(hash >> 32);
}

gboolean bag_identical(gconstpointer a, gconstpointer b) {
    if (!bag_equal(a, b)) return FALSE;
    const BagEntry *other = bag_begin(b);
    BAG_FOREACH (entry, (const Bag *)a) {
        if (entry->is_scalar && entry->exact != other->exact) return FALSE;
        other++;
    }
    return TRUE;
}

const BagEntry *bag_find(const Bag *bag, TagId tag, ResourceId resource) {
    BAG_FOREACH (entry, bag)
        if (entry->tag == tag && entry->resource == resource) return entry;
    return NULL;
}

double bag_total(const Bag *bag, ResourceId resource) {
    double total = 0;
    BAG_FOREACH (entry, bag)
        if (entry->resource == resource) total += entry->booked;
    return total;
}

uint32_t bag_count_rounded(const Bag *bag) {
    uint32_t count = 0;
    BAG_FOREACH_SCALAR (entry, bag)
        count += amount_quantization(bag->space, entry->booked, entry->exact) != 0;
    return count;
}

static bool covers_entry(const Bag *whole, const BagEntry *entry) {
    const BagEntry *own = bag_find(whole, entry->tag, entry->resource);
    if (!entry->is_scalar) return own != NULL && intervals_contain(own->members, entry->members);
    double has = own == NULL ? 0 : own->booked;
    return entry->booked <= has + 1e-9 * MAX(has, 1e3);
}

bool bag_covers(const Bag *whole, const Bag *part) {
    if (part == NULL || part->space->arithmetic == ARITHMETIC_FIXED)
        return bag_contains(whole, part);
    BAG_FOREACH (entry, part)
        if (!covers_entry(whole, entry)) return false;
    return true;
}
