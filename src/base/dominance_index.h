/* A set of ranked points that answers "which is the first that is small enough?" without a scan.
 *
 * It is a crit-bit tree over the bits of all coordinates at once, and then of the ids. Points that
 * are near each other share a branch, and the tree never needs balancing. Each fork knows the least
 * of every coordinate below it, and which entry below it ranks first. */
#pragma once

#include "base/arena.h"
#include "base/rank.h"

typedef struct DominanceNode DominanceNode;
struct DominanceNode {
    DominanceNode *parent;
    DominanceNode *first; /* The entry of the lowest rank at or below it. An entry's is itself. */
    uint32_t split;       /* Of a fork: the bit in which its branches differ. */
    uint32_t id;          /* Of an entry. Entries at one point must differ in it. */
    union {
        DominanceNode *branches[2];
        Rank rank;
    };
    double point[]; /* Of a fork: its lower bound, the least of each coordinate. */
};

/* The memory of any number of indexes whose points have `width` coordinates. */
typedef struct {
    uint32_t width;
    DominanceNode *spare;
    Arena arena;
} DominancePool;

void dominance_pool_clear(DominancePool *pool);

typedef struct {
    DominancePool *pool;
    DominanceNode *root; /* NULL while it is empty. */
} DominanceIndex;

/* The entry stays where it is in memory until it is removed. */
DominanceNode *dominance_add(DominanceIndex *index, const double *point, uint32_t id, Rank rank);
void dominance_remove(DominanceIndex *index, DominanceNode *entry);
void dominance_rerank(DominanceNode *entry, Rank rank);
void dominance_empty(DominanceIndex *index);
bool dominance_has(const DominanceIndex *index, const double *point, uint32_t id);
/* The node that has all the entries at the point below it, and no others; or NULL. */
const DominanceNode *dominance_at(const DominanceIndex *index, const double *point);

static inline bool dominance_is_entry(const DominanceNode *node) {
    return node->first == node;
}

/* Whether all at or below it are at one point. */
bool dominance_is_one_point(const DominanceNode *node);

/* None at or below it exceeds this, on an axis where none is negative. */
double dominance_upper_bound(const DominanceNode *node, uint32_t axis);

static inline bool point_within(const double *point, const double *ceiling, uint32_t width) {
    bool within = true;
    for (uint32_t axis = 0; axis < width; axis++) within &= point[axis] <= ceiling[axis];
    return within;
}

/* Embed it as the first member of a search's state. The first three members are optional. */
typedef struct DominanceSearch DominanceSearch;
struct DominanceSearch {
    const double *ceiling; /* Only entries that exceed it nowhere are wanted. */
    /* Returns false only if `judge` would take nothing at or below the node. */
    bool (*admits)(DominanceSearch *search, const DominanceNode *node);
    /* Whether the entry is wanted. It may move `rank`, at first the entry's, further back. */
    bool (*judge)(DominanceSearch *search, const DominanceNode *entry, Rank *rank);
    bool any;        /* The first entry that is found to be wanted will do. */
    bool exhaustive; /* It looks at every entry, and never asks `admits`. */

    const DominanceNode *found; /* Start with NULL. A search may go on from index to index. */
    Rank rank;                  /* Of `found`. */
};

/* Finds the wanted entry of the lowest rank. The index must not change meanwhile. */
void dominance_search(const DominanceIndex *index, DominanceSearch *search);
void dominance_search_below(const DominanceNode *node, uint32_t width, DominanceSearch *search);

/* These list the entries; NULL at the end. With one axis that is by the bits of the coordinate, and
 * then by id. With more, the order means nothing. */
DominanceNode *dominance_begin(const DominanceIndex *index);
DominanceNode *dominance_begin_before(const DominanceIndex *index,
                                      const Rank *rank); /* Of those. */
const DominanceNode *dominance_next(const DominanceNode *entry);

/* Checks what every fork knows, and adds the number of entries to `entries`. */
bool dominance_is_sound(const DominanceIndex *index, uint64_t *entries);
