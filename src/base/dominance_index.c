#include "base/dominance_index.h"

#include <math.h>
#include <string.h>

/* A split is a bit and an axis, and a larger one is nearer the root. The bits of the id come below
 * those of the coordinates. */
enum { AXIS_BITS = 7, ID_BITS = 32, NODE_ALIGNMENT = 64 };

void dominance_pool_clear(DominancePool *pool) {
    arena_clear(&pool->arena);
    pool->spare = NULL;
}

static DominanceNode *take_node(DominancePool *pool) {
    DominanceNode *node = pool->spare;
    if (G_LIKELY(node != NULL)) {
        pool->spare = node->parent;
        return node;
    }
    size_t size = sizeof(DominanceNode) + pool->width * sizeof(double);
    return arena_take(&pool->arena, size,
                      size <= NODE_ALIGNMENT ? NODE_ALIGNMENT : _Alignof(DominanceNode));
}

static void give_node(DominancePool *pool, DominanceNode *node) {
    node->parent = pool->spare;
    pool->spare = node;
}

static uint64_t bits_of(double coordinate) {
    uint64_t bits = 0;
    memcpy(&bits, &coordinate, sizeof bits);
    return bits;
}

static unsigned side_of(const double *point, uint32_t id, uint32_t split) {
    uint32_t bit = split >> AXIS_BITS;
    if (bit < ID_BITS) return id >> bit & 1;
    return bits_of(point[split % (1U << AXIS_BITS)]) >> (bit - ID_BITS) & 1;
}

static uint32_t split_between(const DominanceNode *a, const DominanceNode *b, uint32_t width) {
    uint32_t split = 0;
    for (uint32_t axis = 0; axis < width; axis++) {
        uint64_t differing = bits_of(a->point[axis]) ^ bits_of(b->point[axis]);
        if (differing != 0)
            split = MAX(split, (g_bit_storage(differing) - 1 + ID_BITS) << AXIS_BITS | axis);
    }
    if (split != 0) return split;
    g_assert(a->id != b->id);
    return (g_bit_storage(a->id ^ b->id) - 1) << AXIS_BITS;
}

static bool splits_ids(const DominanceNode *fork) {
    return fork->split >> AXIS_BITS < ID_BITS;
}

bool dominance_is_one_point(const DominanceNode *node) {
    return dominance_is_entry(node) || splits_ids(node);
}

/* All below a fork agree in the bits that come before its split. */
double dominance_upper_bound(const DominanceNode *node, uint32_t axis) {
    if (dominance_is_one_point(node)) return node->point[axis];
    uint32_t open_bits =
        (node->split >> AXIS_BITS) - ID_BITS + (axis <= node->split % (1U << AXIS_BITS));
    if (open_bits >= 63) return INFINITY;
    uint64_t bits = bits_of(node->point[axis]) | ((UINT64_C(1) << open_bits) - 1);
    double bound = INFINITY;
    if (bits < bits_of(bound)) memcpy(&bound, &bits, sizeof bound);
    return bound;
}

static DominanceNode *first_below(const DominanceNode *fork) {
    DominanceNode *left = fork->branches[0]->first;
    DominanceNode *right = fork->branches[1]->first;
    return rank_before(&right->rank, &left->rank) ? right : left;
}

/* These two return whether anything changed. */
static bool extend_bound(DominanceNode *fork, const double *point, uint32_t width) {
    bool changed = false;
    for (uint32_t axis = 0; axis < width; axis++) {
        changed |= point[axis] < fork->point[axis];
        fork->point[axis] = MIN(fork->point[axis], point[axis]);
    }
    return changed;
}

static bool renew_bound(DominanceNode *fork, uint32_t width) {
    bool changed = false;
    for (uint32_t axis = 0; axis < width; axis++) {
        double least = MIN(fork->branches[0]->point[axis], fork->branches[1]->point[axis]);
        changed |= least != fork->point[axis];
        fork->point[axis] = least;
    }
    return changed;
}

/* Puts `node` where `old` hangs. */
static void replace(DominanceIndex *index, const DominanceNode *old, DominanceNode *node) {
    DominanceNode *parent = old->parent;
    node->parent = parent;
    if (parent == NULL)
        index->root = node;
    else
        parent->branches[parent->branches[1] == old] = node;
}

/* Makes the entry the first of each fork from `fork` up where it now is. */
static void promote(DominanceNode *fork, DominanceNode *entry) {
    for (; fork != NULL; fork = fork->parent) {
        if (fork->first != entry && !rank_before(&entry->rank, &fork->first->rank)) return;
        fork->first = entry;
    }
}

static void demote(DominanceNode *fork, const DominanceNode *entry) {
    for (; fork != NULL && fork->first == entry; fork = fork->parent)
        fork->first = first_below(fork);
}

/* The entry that shares the most leading bits with this one. The index is not empty. */
static DominanceNode *nearest(const DominanceIndex *index, const double *point, uint32_t id) {
    DominanceNode *node = index->root;
    while (!dominance_is_entry(node)) node = node->branches[side_of(point, id, node->split)];
    return node;
}

bool dominance_has(const DominanceIndex *index, const double *point, uint32_t id) {
    if (index->root == NULL) return false;
    const DominanceNode *entry = nearest(index, point, id);
    return entry->id == id && memcmp(entry->point, point, index->pool->width * sizeof(double)) == 0;
}

const DominanceNode *dominance_at(const DominanceIndex *index, const double *point) {
    const DominanceNode *node = index->root;
    if (node == NULL) return NULL;
    while (!dominance_is_one_point(node)) node = node->branches[side_of(point, 0, node->split)];
    return memcmp(node->point, point, index->pool->width * sizeof(double)) == 0 ? node : NULL;
}

static void hang(DominanceIndex *index, DominanceNode *entry) {
    uint32_t width = index->pool->width;
    DominanceNode *beside = nearest(index, entry->point, entry->id);
    uint32_t split = split_between(entry, beside, width);
    while (beside->parent != NULL && beside->parent->split < split) beside = beside->parent;

    DominanceNode *fork = take_node(index->pool);
    replace(index, beside, fork);
    unsigned side = side_of(entry->point, entry->id, split);
    fork->split = split;
    fork->branches[side] = entry;
    fork->branches[1 - side] = beside;
    fork->first = beside->first;
    entry->parent = beside->parent = fork;
    for (uint32_t axis = 0; axis < width; axis++) fork->point[axis] = beside->point[axis];
    promote(fork, entry);
    while (fork != NULL && extend_bound(fork, entry->point, width)) fork = fork->parent;
}

DominanceNode *dominance_add(DominanceIndex *index, const double *point, uint32_t id, Rank rank) {
    DominanceNode *entry = take_node(index->pool);
    entry->parent = NULL;
    entry->first = entry;
    entry->id = id;
    entry->rank = rank;
    for (uint32_t axis = 0; axis < index->pool->width; axis++) entry->point[axis] = point[axis];
    if (index->root == NULL)
        index->root = entry;
    else
        hang(index, entry);
    return entry;
}

void dominance_remove(DominanceIndex *index, DominanceNode *entry) {
    DominanceNode *fork = entry->parent;
    if (fork == NULL) {
        index->root = NULL;
    } else {
        DominanceNode *above = fork->parent;
        bool point_remains = splits_ids(fork);
        replace(index, fork, fork->branches[fork->branches[0] == entry]);
        give_node(index->pool, fork);
        demote(above, entry);
        while (!point_remains && above != NULL && renew_bound(above, index->pool->width))
            above = above->parent;
    }
    give_node(index->pool, entry);
}

static void give_all(DominancePool *pool, DominanceNode *node) {
    if (!dominance_is_entry(node)) {
        give_all(pool, node->branches[0]);
        give_all(pool, node->branches[1]);
    }
    give_node(pool, node);
}

void dominance_empty(DominanceIndex *index) {
    if (index->root != NULL) give_all(index->pool, index->root);
    index->root = NULL;
}

void dominance_rerank(DominanceNode *entry, Rank rank) {
    bool earlier = rank_before(&rank, &entry->rank);
    if (!earlier && !rank_before(&entry->rank, &rank)) return;
    entry->rank = rank;
    if (earlier)
        promote(entry->parent, entry);
    else
        demote(entry->parent, entry);
}

static bool could_improve(const DominanceSearch *search, const DominanceNode *node) {
    return search->found == NULL || rank_before(&node->first->rank, &search->rank);
}

static bool is_low_enough(const DominanceSearch *search, const DominanceNode *node,
                          uint32_t width) {
    return search->ceiling == NULL || point_within(node->point, search->ceiling, width);
}

static bool is_admitted(DominanceSearch *search, const DominanceNode *node) {
    return search->admits == NULL || search->admits(search, node);
}

static inline bool lets_through(DominanceSearch *search, const DominanceNode *node,
                                uint32_t width) {
    return is_low_enough(search, node, width) && is_admitted(search, node);
}

static void consider(DominanceSearch *search, const DominanceNode *entry) {
    Rank rank = entry->rank;
    if (search->judge != NULL && !search->judge(search, entry, &rank)) return;
    if (search->found != NULL && !rank_before(&rank, &search->rank)) return;
    search->found = entry;
    search->rank = rank;
}

static void visit(DominanceSearch *search, const DominanceNode *node, uint32_t width);

/* Visits what lies below a fork, apart from its first entry. */
static void visit_rest(DominanceSearch *search, const DominanceNode *fork, uint32_t width) {
    unsigned side = fork->branches[1]->first == fork->first;
    const DominanceNode *with_first = fork->branches[side];
    if (!dominance_is_entry(with_first) && lets_through(search, with_first, width))
        visit_rest(search, with_first, width);
    visit(search, fork->branches[1 - side], width);
}

/* Trying a fork's first entry before its branches often settles the whole fork at once. */
static void visit(DominanceSearch *search, const DominanceNode *node, uint32_t width) {
    if (!is_low_enough(search, node, width) || !could_improve(search, node) ||
        !is_admitted(search, node))
        return;
    bool is_entry = dominance_is_entry(node);
    if (is_entry || lets_through(search, node->first, width)) consider(search, node->first);
    if (!is_entry && could_improve(search, node)) visit_rest(search, node, width);
}

/* Where ranks do not matter, it goes first for the lower side of each fork. */
static bool visit_any(DominanceSearch *search, const DominanceNode *node, uint32_t width) {
    for (; lets_through(search, node, width); node = node->branches[1]) {
        if (dominance_is_entry(node)) {
            consider(search, node);
            return search->found != NULL;
        }
        if (visit_any(search, node->branches[0], width)) return true;
    }
    return false;
}

static void visit_all(DominanceSearch *search, const DominanceNode *node, uint32_t width) {
    if (search->any && search->found != NULL) return;
    if (!dominance_is_entry(node)) {
        visit_all(search, node->branches[0], width);
        visit_all(search, node->branches[1], width);
    } else if (is_low_enough(search, node, width)) {
        consider(search, node);
    }
}

void dominance_search_below(const DominanceNode *node, uint32_t width, DominanceSearch *search) {
    if (search->exhaustive)
        visit_all(search, node, width);
    else if (!search->any)
        visit(search, node, width);
    else if (search->found == NULL)
        visit_any(search, node, width);
}

void dominance_search(const DominanceIndex *index, DominanceSearch *search) {
    if (index->root != NULL) dominance_search_below(index->root, index->pool->width, search);
}

static DominanceNode *leftmost(DominanceNode *node) {
    while (!dominance_is_entry(node)) node = node->branches[0];
    return node;
}

DominanceNode *dominance_begin(const DominanceIndex *index) {
    return index->root == NULL ? NULL : leftmost(index->root);
}

DominanceNode *dominance_begin_before(const DominanceIndex *index, const Rank *rank) {
    DominanceNode *node = index->root;
    if (node == NULL || !rank_before(&node->first->rank, rank)) return NULL;
    while (!dominance_is_entry(node))
        node = node->branches[!rank_before(&node->branches[0]->first->rank, rank)];
    return node;
}

const DominanceNode *dominance_next(const DominanceNode *entry) {
    const DominanceNode *node = entry;
    while (node->parent != NULL && node->parent->branches[1] == node) node = node->parent;
    return node->parent == NULL ? NULL : leftmost(node->parent->branches[1]);
}

static bool is_sound(const DominanceNode *node, uint32_t width, uint64_t *entries) {
    if (dominance_is_entry(node)) {
        ++*entries;
        return true;
    }
    const DominanceNode *left = node->branches[0];
    const DominanceNode *right = node->branches[1];
    for (uint32_t axis = 0; axis < width; axis++)
        if (node->point[axis] != MIN(left->point[axis], right->point[axis])) return false;
    return left->parent == node && right->parent == node &&
           (node->first == left->first || node->first == right->first) &&
           !rank_before(&first_below(node)->rank, &node->first->rank) &&
           is_sound(left, width, entries) && is_sound(right, width, entries);
}

bool dominance_is_sound(const DominanceIndex *index, uint64_t *entries) {
    return index->root == NULL || is_sound(index->root, index->pool->width, entries);
}
