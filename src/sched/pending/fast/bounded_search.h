/* Replaces: putting every waiting stage to a test, in order to find the first that passes.
 * Applies: always. Disabled, it is NULL.
 * Exact: each fork of an index has a lower bound of the stages below it, and so has each entry of a
 * group (lower_bounds.h). What fails with the least of every need fails with more, so it passes
 * over only stages that would fail, or that come after one that has passed. */
#pragma once

#include "sched/pending/state/pending_queue.h"

typedef struct BoundedSearch BoundedSearch;

/* How a group ranks among its siblings if what it puts forward has the rank `inner` within it. */
typedef Rank PendingGroupOrder(const PendingQueue *queue, const PendingGroup *group, Rank inner);

BoundedSearch *bounded_search_new(PendingQueue *queue, PendingGroupOrder *order); /* For g_free. */

/* The group's first stage that passes, or with `any` one of them; or NULL. None may be stale. */
PendingStage *bounded_search_run(BoundedSearch *bounded, PendingTest *test, PendingGroup *group,
                                 bool any);
/* Whether it knows that nothing passes below a node of one of the group's buckets. It takes NULL.
 */
bool bounded_search_rules_out(const BoundedSearch *bounded, PendingTest *test,
                              const PendingGroup *group, uint32_t requirement,
                              const DominanceNode *node);
