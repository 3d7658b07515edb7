/* The pending queue: the stages that wait, in the order in which they are served. That is: those of
 * a role that is below its guarantee, then by priority, then by the policy, then by arrival.
 *
 * It keeps what each tenant holds and waits for, shows that to the policy, and finds the first
 * stage that passes a test, such as "fits now", without trying those before it one by one. */
#pragma once

#include "sched/pending/state/scorer.h"
#include "sched/quotas.h"

typedef struct PendingQueue PendingQueue;

/* `by_estimate` says that tests will look at the estimates of lower bounds. It borrows both. */
PendingQueue *pending_new(ClusterState *cluster, Policy *policy, bool by_estimate);
/* Before any stage waits: tests will look at the priorities of lower bounds. */
void pending_part_by_priority(PendingQueue *queue);
void pending_free(PendingQueue *queue);
Quotas *pending_quotas(const PendingQueue *queue);

/* A model passes on the scheduler's events of these names. */

void pending_agent_changed(PendingQueue *queue);
void pending_framework_changed(PendingQueue *queue, FrameworkId framework, FrameworkChange change);
void pending_event(PendingQueue *queue, const Event *event);
/* Returns the stage if it has just begun to wait, and else NULL. It is not in the queue until
 * `pending_enqueue`, which must come before the next event of a framework or of a job's end. */
PendingStage *pending_tasks_ready(PendingQueue *queue, Stage *stage, uint32_t count);
void pending_task_ended(PendingQueue *queue, const Task *task);
void pending_job_ended(PendingQueue *queue, const Job *job);

/* A stage of a framework that is inactive joins only when that is activated. */
void pending_enqueue(PendingQueue *queue, PendingStage *pending);
/* Keeps a stage out of the queue until the next `pending_enqueue`. It may stand in for the first.
 */
void pending_withhold(PendingQueue *queue, PendingStage *pending);
/* That of a stage with waiting tasks, or of its gang. */
PendingStage *pending_stage_of(PendingQueue *queue, const Stage *stage);

void pending_rerank(PendingQueue *queue, PendingStage *pending, Rank rank);
/* For a model that ranks running stages too. The first is for one that has just begun to run, and
 * makes the second, which is `policy_gang_key`, quicker until it stops. */
struct KeptView *pending_keep_view(PendingQueue *queue, const Stage *stage);
double pending_job_key(const PendingQueue *queue, struct KeptView *view, const Stage *stage);
Time pending_next_expiry(PendingQueue *queue); /* Of a key in the queue; or never. */

/* A scheduling pass. */

void pending_begin_pass(PendingQueue *queue);
bool pending_is_empty(const PendingQueue *queue);
/* The first stage that its role's limits allow and that passes `test`, which may be NULL. */
PendingStage *pending_first(PendingQueue *queue, PendingTest *test);
bool pending_any(PendingQueue *queue, PendingTest *test); /* Whether there is one. */
/* The tasks of its ask have started. With nothing more waiting, it leaves the queue. */
void pending_started(PendingQueue *queue, PendingStage *pending);
/* Hides a stage until `pending_put_back`, which is for all such stages and comes before the pass
 * ends. */
void pending_set_aside(PendingQueue *queue, PendingStage *pending);
void pending_put_back(PendingQueue *queue);

/* Right after `pending_first` has found one that passes. Of those that pass, yield to none on
 * priority and are of a tenant on the policy's shortlist, the one that scores highest; or NULL. A
 * tie goes to the first in the queue. Where like shapes score alike, a tenant's first of each
 * counts. */
PendingStage *pending_highest(PendingQueue *queue, PendingTest *test, PendingScorer *scorer);

/* Hints for the cache: a task of the stage ends soon; the account is about to change. */
void pending_prefetch_stage(PendingQueue *queue, const Stage *stage);
void pending_prefetch_account(const PendingQueue *queue, AccountId account);

bool pending_verify(PendingQueue *queue, GError **error); /* With its tenants and quotas. */
