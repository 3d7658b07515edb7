/* A set of ranked points that answers "which is the first that is small enough?" without a scan.
 *
 * It is a crit-bit tree over the bits of all coordinates at once, and then of the ids. Points that
 * are near each other share a branch, and the tree never needs balancing. Each fork knows the least
 * of every coordinate below it, and which entry below it ranks first. */
#pragma once

#include "base/arena.h"
#include "base/rank.h"

typedef struct SieveNode SieveNode;
struct SieveNode {
    SieveNode *parent;
    SieveNode *first; /* The entry of the lowest rank at or below it. An entry's is itself. */
    uint32_t split;   /* Of a fork: the bit in which its branches differ. */
    uint32_t id;      /* Of an entry. Entries at one point must differ in it. */
    union {
        SieveNode *branches[2];
        Rank rank;
    };
    double point[]; /* Of a fork: its floor, the least of each coordinate. */
};

/* The memory of any number of sieves whose points have `width` coordinates. */
typedef struct {
    uint32_t width;
    SieveNode *spare;
    Arena arena;
} SievePool;

void sieve_pool_clear(SievePool *pool);

typedef struct {
    SievePool *pool;
    SieveNode *root; /* NULL while it is empty. */
} Sieve;

/* The entry stays where it is in memory until it is removed. */
SieveNode *sieve_add(Sieve *sieve, const double *point, uint32_t id, Rank rank);
void sieve_remove(Sieve *sieve, SieveNode *entry);
void sieve_rerank(SieveNode *entry, Rank rank);

static inline bool sieve_is_entry(const SieveNode *node) {
    return node->first == node;
}

bool sieve_is_one_point(const SieveNode *node); /* Whether all at or below it are at one point. */

static inline bool point_within(const double *point, const double *ceiling, uint32_t width) {
    bool within = true;
    for (uint32_t axis = 0; axis < width; axis++) within &= point[axis] <= ceiling[axis];
    return within;
}

/* Embed it as the first member of a search's state. The first three members are optional. */
typedef struct SieveSearch SieveSearch;
struct SieveSearch {
    const double *ceiling; /* Only entries that exceed it nowhere are wanted. */
    /* Returns false only if `judge` would take nothing at or below the node. */
    bool (*admits)(SieveSearch *search, const SieveNode *node);
    /* Whether the entry is wanted. It may move `rank`, at first the entry's, further back. */
    bool (*judge)(SieveSearch *search, const SieveNode *entry, Rank *rank);
    bool any;        /* The first entry that is found to be wanted will do. */
    bool exhaustive; /* The plain path: it looks at every entry, and never asks `admits`. */

    const SieveNode *found; /* Start with NULL. A search may go on from one sieve to the next. */
    Rank rank;              /* Of `found`. */
};

/* Finds the wanted entry of the lowest rank. The sieve must not change meanwhile. */
void sieve_search(const Sieve *sieve, SieveSearch *search);
void sieve_search_below(const SieveNode *node, uint32_t width, SieveSearch *search);

/* These list the entries, in no order that means anything. NULL at the end. */
const SieveNode *sieve_begin(const Sieve *sieve);
const SieveNode *sieve_next(const SieveNode *entry);

/* Checks what every fork knows, and adds the number of entries to `entries`. */
bool sieve_is_sound(const Sieve *sieve, uint64_t *entries);
