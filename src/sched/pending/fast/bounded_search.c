#include "sched/pending/fast/bounded_search.h"

#include "base/shortcut.h"
#include "sched/pending/fast/lazy_keys.h"

struct BoundedSearch {
    PendingQueue *queue;
    PendingGroupOrder *order;
    uint64_t searches;
};

/* The search of one group. */
typedef struct {
    DominanceSearch search;
    BoundedSearch *bounded;
    PendingTest *test;
    const PendingGroup *group;
    uint32_t requirement; /* Of the bucket that it is in. */
} GroupSearch;

BoundedSearch *bounded_search_new(PendingQueue *queue, PendingGroupOrder *order) {
    if (!shortcut_enabled(queue->engine->shortcuts, SHORTCUT_LOWER_BOUNDS)) return NULL;
    return g_memdup2(&(BoundedSearch){queue, order, 0}, sizeof(BoundedSearch));
}

/* A stage itself is left to the test's `passes`. */
static inline bool bound_may_pass(const PendingQueue *queue, PendingTest *test,
                                  const PendingGroup *group, uint32_t requirement,
                                  const DominanceNode *node) {
    if (group->is_leaf && dominance_is_entry(node)) return true;
    const double *point = node->point;
    Ask bound = {.demand = point,
                 .estimate = queue->estimate_axis != 0
                                 ? estimate_of_coordinate(point[queue->estimate_axis])
                                 : 0,
                 .tasks = queue->tasks_axis != 0 ? (uint32_t)point[queue->tasks_axis] : 1,
                 .role = group->is_leaf ? group->bottom->role : NO_ID,
                 .requirement = requirement};
    for (uint32_t i = 0; queue->requirement_axes != 0 && i < REQUIREMENT_AXES; i++)
        if (point[queue->requirement_axes + i] > 0) bound.requirement = i + 1;
    if (bound.tasks > 1 && pending_heeds_limits(queue, test) &&
        !quotas_allow(queue->quotas, &bound))
        return false;
    int32_t tier = node->first->rank.tier;
    return test->may_pass(test, &bound, tier_is_owed(tier) ? INT32_MAX : TIER_ORDINARY - tier);
}

bool bounded_search_rules_out(const BoundedSearch *bounded, PendingTest *test,
                              const PendingGroup *group, uint32_t requirement,
                              const DominanceNode *node) {
    if (bounded == NULL || test == NULL) return false;
    return (test->most != NULL &&
            !point_within(node->point, test->most, bounded->queue->engine->width)) ||
           (test->may_pass != NULL &&
            !bound_may_pass(bounded->queue, test, group, requirement, node));
}

/* MAX is for 0 times infinity. */
static bool may_exceed(const PendingQueue *queue, const DominanceNode *node,
                       const double *amounts) {
    double tasks = queue->tasks_axis != 0 ? dominance_upper_bound(node, queue->tasks_axis) : 1;
    for (uint32_t r = 0; r < queue->engine->width; r++)
        if (MAX(dominance_upper_bound(node, r) * tasks, 0) > amounts[r]) return true;
    return false;
}

static bool admits(DominanceSearch *search, const DominanceNode *node) {
    const GroupSearch *within = (GroupSearch *)search;
    const double *beyond = within->test->beyond;
    if (beyond != NULL && within->group->is_leaf &&
        !may_exceed(within->bounded->queue, node, beyond))
        return false;
    return bound_may_pass(within->bounded->queue, within->test, within->group, within->requirement,
                          node);
}

static bool judge_stage(DominanceSearch *search, const DominanceNode *entry,
                        Rank *rank G_GNUC_UNUSED) {
    const GroupSearch *within = (GroupSearch *)search;
    PendingQueue *queue = within->bounded->queue;
    return pending_passes(queue, within->test, slots_at(&queue->stages, entry->id));
}

static PendingStage *search_group(BoundedSearch *bounded, PendingTest *test, bool any,
                                  const PendingGroup *group, Rank *rank);

static bool judge_group(DominanceSearch *search, const DominanceNode *entry, Rank *rank) {
    const GroupSearch *within = (GroupSearch *)search;
    BoundedSearch *bounded = within->bounded;
    PendingGroup *group = bounded->queue->groups.at[entry->id];
    if (group->searched != bounded->searches) /* It has several lower bounds. */
        group->found = search_group(bounded, within->test, search->any, group, &group->found_rank);
    group->searched = bounded->searches;
    if (group->found != NULL) *rank = bounded->order(bounded->queue, group, group->found_rank);
    return group->found != NULL;
}

/* What neither the test nor the limits of the group's roles let a point exceed. */
static void find_ceiling(const PendingQueue *queue, const PendingTest *test,
                         const PendingGroup *group, double *ceiling) {
    const double *most = test != NULL ? test->most : NULL;
    for (uint32_t axis = 0; axis < queue->pool.width; axis++)
        ceiling[axis] = most != NULL && axis < queue->engine->width ? most[axis] : INFINITY;
    if (pending_heeds_limits(queue, test))
        quotas_lower_to_headroom(queue->quotas, group->bottom->role, ceiling);
}

static PendingStage *search_group(BoundedSearch *bounded, PendingTest *test, bool any,
                                  const PendingGroup *group, Rank *rank) {
    PendingQueue *queue = bounded->queue;
    double ceiling[PENDING_MAX_AXES];
    find_ceiling(queue, test, group, ceiling);
    GroupSearch within = {{.ceiling = ceiling,
                           .admits = test != NULL && test->may_pass != NULL ? admits : NULL,
                           .judge = group->is_leaf ? judge_stage : judge_group,
                           .any = any},
                          bounded,
                          test,
                          group,
                          ANY_AGENT};
    if (test != NULL && test->passing != NULL && test->passing->group == group) {
        within.search.found = test->passing->entry;
        within.search.rank = test->passing->entry->rank;
    }
    for (uint32_t i = 0; i < group->buckets.count; i++) {
        within.requirement = group->buckets.at[i].requirement;
        dominance_search(&group->buckets.at[i].index, &within.search);
    }
    if (within.search.found == NULL) return NULL;
    if (queue->lazy_keys != NULL && !group->is_leaf && !any)
        lazy_keys_correct(queue->lazy_keys, &within.search);
    const DominanceNode *found = within.search.found;
    *rank = within.search.rank;
    return group->is_leaf ? slots_at(&queue->stages, found->id)
                          : queue->groups.at[found->id]->found;
}

/* Whether the tenant's stage that was found last still waits, and passes again. */
static bool last_found_passes(const PendingQueue *queue, PendingTest *test,
                              const PendingGroup *leaf) {
    const PendingStage *last = leaf->found;
    return last != NULL && last->group == leaf && last->entry != NULL &&
           (test == NULL || test->most == NULL ||
            point_within(last->point, test->most, queue->engine->width)) &&
           pending_passes(queue, test, last);
}

PendingStage *bounded_search_run(BoundedSearch *bounded, PendingTest *test, PendingGroup *group,
                                 bool any) {
    g_assert(pending_root(bounded->queue)->first_stale == NULL);
    shortcut_fired(bounded->queue->engine->shortcuts, SHORTCUT_LOWER_BOUNDS);
    if (any && last_found_passes(bounded->queue, test, group)) return group->found;
    bounded->searches++;
    Rank rank;
    PendingStage *found = search_group(bounded, test, any, group, &rank);
    if (found != NULL) group->found = found;
    return found;
}
