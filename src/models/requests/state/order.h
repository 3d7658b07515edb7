/* The children of a queue in the order in which they are served.
 *
 * It is a treap in which each member also knows the least that anyone in its subtree could make do
 * with. So finding the first that can use a node takes logarithmic time, however many ahead of it
 * cannot, which a heap such as sched/tenant_tree.h's would have to pass one by one. */
#pragma once

#include "models/requests/state/size.h"

/* Compared member by member; the lower goes first. */
typedef struct {
    int64_t tier;
    double key, tie;
    uint64_t order; /* Of arrival, of names, or as configured. No two siblings share it. */
} SortKey;

static inline bool sort_key_before(const SortKey *a, const SortKey *b) {
    if (a->tier != b->tier) return a->tier < b->tier;
    if (a->key != b->key) return a->key < b->key;
    if (a->tie != b->tie) return a->tie < b->tie;
    return a->order < b->order;
}

/* What it takes for a member, or for anyone in a subtree, to have a use for a node. */
typedef struct {
    /* No container that it wants is smaller in any resource. In an order that `has_headroom` two
     * more arrays follow. */
    double *smallest;
    uint64_t classes;      /* A bit for each limit that holds it and others back together. */
    uint64_t requirements; /* A bit for each `require`, of which a node must meet one. */
    bool any_node;         /* It counts a node as missed, without fitting there. */
    bool reserves;         /* It may reserve a node that it does not fit on. */
} DemandSummary;

/* The arrays of a summary. Each is the least over all who are summed up. */
enum {
    PART_SMALLEST,
    PART_RESERVERS, /* The same for those alone who hold reservations; infinite if none does. */
    PART_SLACK,     /* What an application has reserved, less a container that it wants. */
    SUMMARY_PARTS,
};

typedef struct OrderEntry OrderEntry;
struct OrderEntry {
    SortKey sort_key;
    OrderEntry *left, *right, *parent;
    uint32_t height; /* Random, and above those of its subtree. */
    bool is_listed;
    DemandSummary own, below; /* `below` includes its own. */
};

typedef struct {
    OrderEntry *root, *first, *last;
    uint32_t width;
    bool has_headroom;
} QueueOrder;

/* Of `smallest`. */
static inline uint32_t order_length(const QueueOrder *order) {
    return order->has_headroom ? SUMMARY_PARTS * order->width : order->width;
}

/* Lists it, or moves it if it is listed. The amounts of `summary` are copied. */
void order_place(QueueOrder *order, OrderEntry *entry, SortKey sort_key,
                 const DemandSummary *summary);
void order_remove(QueueOrder *order, OrderEntry *entry);

/* Leaves out those that can do nothing. Its members may be tightened during a walk. */
typedef struct {
    const double *free; /* Of the node, or NULL. It does not bind those with `any_node`. */
    const double *room; /* Under the queue's limits, or NULL. */
    /* Or NULL. Whoever could exceed it is let through, and only who is within it can reserve. */
    const double *headroom;
    uint64_t barred;               /* Classes. */
    uint64_t unmet;                /* Requirements that the node is known not to meet. */
    bool none_reserves;            /* Whatever their summaries say. */
    bool reservers_only;           /* Only who hold reservations can gain, and only if they fit. */
    bool only_reservers_count;     /* Others do not even count the node as missed. */
    bool lacked_node, lacked_room; /* Set when one is left out for the node, or for a limit. */
} NodeFilter;

/* A walk through those that pass the filter. Both return NULL at its end. */
OrderEntry *order_first(const QueueOrder *order, NodeFilter *filter);
OrderEntry *order_next(const QueueOrder *order, const OrderEntry *entry, NodeFilter *filter);
