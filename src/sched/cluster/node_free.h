/* What is free on one agent: now, or in a plan for later. */
#pragma once

#include "sched/cluster/ask.h"

typedef struct {
    uint32_t width;
    /* Whether amounts alone cannot tell what fits: the agent has reservations or volumes, or tasks
     * ask for ranges or sets. Only then is `unheld` kept. */
    bool itemized;
    uint16_t cards; /* If they are shared, so many CardAmounts follow `free`. Otherwise 0. */
    Bag *unheld;
    double free[]; /* Whatever the tags. */
} NodeFree;

static inline size_t node_free_size(uint32_t width) {
    return sizeof(NodeFree) + width * sizeof(double);
}

static inline CardAmount *node_free_cards(const NodeFree *node) { /* Or NULL. */
    return node->cards > 0 ? (CardAmount *)(node->free + node->width) : NULL;
}

/* Whether the ask's cards have room, or if it has none yet, any have. */
bool node_free_has_cards(const NodeFree *node, const Ask *ask);
/* What is free less what is reserved for other roles, and never too little. NO_ID is any role. */
void node_free_usable(const NodeFree *node, RoleId role, double *amounts);
bool node_free_pick_items(const NodeFree *node, const Ask *ask, Bag **granted);

/* Whether one task fits. If so `*granted` is what it would hold, where NULL stands for just what
 * it asks for; the caller owns it. A lower bound is tested by the amounts that its role may use. */
static inline bool node_free_pick(const NodeFree *node, const Ask *ask, Bag **granted) {
    *granted = NULL;
    for (uint32_t r = 0; r < node->width; r++)
        if (ask->demand[r] > node->free[r]) return false;
    if (G_UNLIKELY(node->cards > 0) && !node_free_has_cards(node, ask)) return false;
    return !node->itemized || node_free_pick_items(node, ask, granted);
}

typedef struct {
    CardSet usable; /* Those that have room, and that the reservation leaves to the task. */
    CardSet cards;  /* Of those, by `cards_choose`. */
} CardChoice;

/* For a task that `node_free_pick` has `granted` this, on a node that has cards. False if
 * `reservation`, which may be NULL, allows it on none. */
bool node_free_choose_cards(const NodeFree *node, const Ask *ask, BackfillReservation *reservation,
                            AgentId agent, Bag *granted, CardChoice *choice);

/* Whether there is room for a task that was granted this out of the same agent at another time. */
bool node_free_holds(const NodeFree *node, const Ask *ask, const Bag *granted);
bool node_free_holds_task(const NodeFree *node, const Ask *ask, const Task *task); /* Vacated. */
/* How many tasks fit, counting no further than `enough`, or than 1 if they spread. */
uint32_t node_free_places(const NodeFree *node, const Ask *ask, uint32_t enough);

/* A task, or with a `sign` of -1 its going. It must fit. Where cards are shared, the ask must
 * have its `cards`. */
void node_free_take(NodeFree *node, const Ask *ask, Bag *granted, int sign);
/* The going of a running task, or with a `sign` of -1 its return. */
void node_free_vacate(NodeFree *node, const Task *task, int sign);

void node_free_assign(NodeFree *node, const NodeFree *other);

/* Copies of nodes of one size, that are all dropped at once. */
typedef struct {
    Slots nodes;
    uint32_t used;
} NodeSnapshots;

NodeSnapshots node_snapshots_new(uint32_t width);
NodeFree *node_snapshot(NodeSnapshots *snapshots, const NodeFree *original);
void node_snapshots_clear(NodeSnapshots *snapshots);

static inline void node_snapshots_drop(NodeSnapshots *snapshots) {
    snapshots->used = 0;
}
