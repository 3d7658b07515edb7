/* Replaces: scoring every waiting stage that fits, in order to find the one that scores highest.
 * Applies: to a policy whose score follows both demand and what is free; not with `together`, where
 * the task that is scored need not be the one that stands in the index.
 * Exact: a task that fits on an agent asks for no more than is free there, nor than the upper bound
 * of its node. So it scores no higher than a task of the lesser of those would.
 *
 * It also keeps the stages of all tenants in one index. One search of that mostly does for a search
 * of each tenant, but is slow where many stages that would win may not compete. */
#pragma once

#include "sched/pending/state/pending_queue.h"
#include "sched/placement.h"

typedef struct ScoreBound ScoreBound;

ScoreBound *score_bound_new(PendingQueue *queue); /* Or NULL. The engine owns it. */

/* A stage joins or leaves its tenant's index. */
void score_bound_show(ScoreBound *bound, const PendingStage *pending);
void score_bound_hide(ScoreBound *bound, const PendingStage *pending);

/* These two take NULL. */

/* The root of the index of them all, in which ids are slots. NULL where there is only one tenant.
 */
const DominanceNode *score_bound_stages(const ScoreBound *bound);
/* False only if no stage at or below the node has that score on any agent, or with `exceed` a
 * higher one. */
bool score_bound_reaches(ScoreBound *bound, const Placer *placer, const DominanceNode *stages,
                         uint32_t requirement, double score, bool exceed);
