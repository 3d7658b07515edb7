/* Replaces: scoring every waiting stage that fits, in order to find the one that scores highest.
 * Applies: to a policy whose score follows both demand and what is free; not with `together`, where
 * the task that is scored need not be the one that stands in the index.
 * Exact: a task that fits on an agent asks for no more than is free there, nor than the upper bound
 * of its node. So it scores no higher than a task of the lesser of those would.
 *
 * It also keeps the stages of all tenants in one index. One search of that mostly does for a search
 * of each tenant, but is slow where many stages that would win may not compete. */
#pragma once

#include "sched/pending/state/contest.h"

typedef struct ScoreBound ScoreBound;

ScoreBound *score_bound_new(PendingQueue *queue); /* Or NULL. The engine owns it. */

/* A stage joins or leaves its tenant's index. */
void score_bound_show(ScoreBound *bound, const PendingStage *pending);
void score_bound_hide(ScoreBound *bound, const PendingStage *pending);

/* These two work without a ScoreBound too. */

/* For a PendingContest's `search`. False only if no stage at or below the node can be its best. */
bool score_bound_admits(DominanceSearch *search, const DominanceNode *node);

/* Scores the stages at the point of the contender that has that place. */
typedef void PendingTenantScorer(PendingContest *contest, uint32_t place, const double *point);
/* Searches the index of all stages. False if it gives up, with a best that others may yet beat. */
bool score_bound_decides(PendingContest *contest, PendingTenantScorer *score_tenant);
