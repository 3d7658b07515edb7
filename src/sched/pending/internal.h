/* Shared by queue.c, which follows the engine's events, groups.c, which keeps the stages in their
 * tree, order.c, which ranks, search.c and highest.c. */
#pragma once

#include "sched/pending/fast/bounded_search.h"
#include "sched/pending/fast/kept_keys.h"
#include "sched/pending/fast/kept_views.h"
#include "sched/pending/fast/lazy_keys.h"
#include "sched/pending/fast/score_bound.h"
#include "sched/pending/queue.h"
#include "sched/pending/state/pending_queue.h"

/* groups.c */
void pending_groups_init(PendingQueue *queue, bool by_estimate);
void pending_groups_clear(PendingQueue *queue);
void pending_dequeue(PendingQueue *queue, PendingStage *pending); /* If it is in the queue. */
void pending_account_changed(PendingQueue *queue, AccountId account);
bool pending_groups_verify(const PendingQueue *queue, uint64_t stages, GError **error);

/* order.c */
Rank pending_stage_rank(const PendingQueue *queue, const Ask *ask);
void pending_watch_expiry(PendingQueue *queue, PendingStage *pending);
void pending_renew_expired_keys(PendingQueue *queue);
void pending_renew_job_keys(PendingQueue *queue);
/* How the group ranks among its siblings if what it puts forward has the rank `inner` within it. */
Rank pending_group_rank(const PendingQueue *queue, const PendingGroup *group, Rank inner);
void pending_rerank_stale(PendingQueue *queue, PendingGroup *parent); /* All below `parent`. */
void pending_mark_all_stale(const PendingGroup *parent);

/* search.c. The group's first stage that passes, or with `any` one of them. No rank is stale. */
PendingStage *pending_search_below(PendingQueue *queue, PendingTest *test, PendingGroup *group,
                                   bool any);
