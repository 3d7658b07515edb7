/* The pending queue's own state, by the file that keeps it. */
#pragma once

#include "base/time_heap.h"
#include "sched/cluster/cluster_state.h"
#include "sched/pending/state/group.h"
#include "sched/pending/state/stage.h"
#include "sched/quotas.h"

/* A tenant with a stage that passes a test, and the tier of the first such. */
typedef struct {
    const PendingGroup *group;
    int32_t tier;
    bool owed; /* It, or a group above it. */
} PendingContender;

typedef struct PendingQueue {
    Engine *engine;
    ClusterState *cluster;
    Policy *policy;

    /* queue.c */
    TenantTree *tenants; /* For its amounts and keys. It is never walked. */
    Tenant **leaves;     /* By AccountId. */
    Quotas *quotas;
    Time now;          /* As the policy was last shown it. */
    uint64_t occasion; /* The starts so far at that time. */
    bool cluster_changed;
    Slots stages;   /* A PendingStage's slot is the id of its entry. */
    Slots by_stage; /* Pointers to them, by a Stage's slot. */

    /* groups.c */
    uint32_t tasks_axis, estimate_axis, requirement_axes; /* 0 if points have no such coordinate. */
    bool by_priority; /* Stages of different priorities have different buckets. */
    DominancePool pool;
    DominancePool bound_pool; /* Apart, as lower bounds are few and should stay in the cache. */
    VECTOR(PendingGroup *) groups; /* The root is the first. */
    PendingGroup **by_account; /* NULL if nothing tells tenants apart: the root is the one leaf. */
    VECTOR(PendingStage *) aside;

    /* order.c and search.c */
    struct KeptKeys *kept_keys;
    struct LazyKeys *lazy_keys;
    Time job_keys_asked; /* When all last were, if they follow the time. */
    Slots views;
    TimeHeap expiries; /* Of jobs' keys. */
    struct BoundedSearch *bounded_search;

    /* highest.c */
    VECTOR(PendingContender) contenders;
    struct ScoreBound *score_bound;
} PendingQueue;

static inline PendingGroup *pending_root(const PendingQueue *queue) {
    return queue->groups.at[0];
}

/* These list the children that have stages in the queue, and not set aside. NULL at the end. */
static inline PendingGroup *pending_child_from(PendingGroup *child) {
    while (child != NULL && child->bounds.count == 0) child = child->in_active.next;
    return child;
}

static inline PendingGroup *pending_first_child(const PendingGroup *parent) {
    return pending_child_from(parent->active.first);
}

static inline PendingGroup *pending_next_sibling(const PendingGroup *child) {
    return pending_child_from(child->in_active.next);
}

/* Here and below, `test` may be NULL. */
static inline bool pending_heeds_limits(const PendingQueue *queue, const PendingTest *test) {
    return queue->quotas->in_use && (test == NULL || !test->over_limits);
}

static inline bool pending_passes(const PendingQueue *queue, PendingTest *test,
                                  const PendingStage *pending) {
    return (!pending_heeds_limits(queue, test) || quotas_allow(queue->quotas, &pending->ask)) &&
           (test == NULL || test->passes(test, pending));
}

/* A rank's tier is minus the priority, in one of two bands. */
enum { TIER_ORDINARY = MAX_PRIORITY, TIER_OWED = -MAX_PRIORITY - 1 };

static inline bool tier_is_owed(int32_t tier) {
    return tier < 0;
}

static inline int32_t tier_as_owed(int32_t tier) {
    return tier_is_owed(tier) ? tier : tier - TIER_ORDINARY + TIER_OWED;
}
