/* What the files of Slurm's rules ask of each other. Each uses only those that stand above it. */
#pragma once

#include "models/slurm/state/controller.h"
#include "sched/policy.h"

/* distribute.c. The shares from `first` on are the component's, and have their nodes' offers. It
 * puts them in node order, and fills in their tasks, cpus and amounts. */
void distribute_tasks(const SlurmNodes *nodes, const Vacancy *vacancy, const Component *component,
                      SlurmAllocation *allocation, uint32_t first);

/* select.c. Purposes differ only under select/linear. A forecast tries all NodeName lines at once,
 * and not the lightest first. A test of whether the job could ever run overlooks --mem-per-cpu. */
typedef enum { SELECT_TO_START, SELECT_TO_FORECAST, SELECT_TO_TEST } SelectPurpose;
NodeSelector *selector_new(const SlurmNodes *nodes); /* The engine owns it. */
/* Chooses among the `usable` nodes, and leaves `vacancy` as it found it. */
bool select_nodes(NodeSelector *selector, const SlurmRequest *request, const NodeSet *usable,
                  Vacancy *vacancy, SelectPurpose purpose);
/* These tell of the last selection, which succeeded, until the next. */
const NodeSet *selected_nodes(const NodeSelector *selector);
const SlurmAllocation *selected_allocation(NodeSelector *selector);

/* request.c. The first fills in the entry's size, time limit and request, but for its eligible
 * nodes. It has its job, partition and limits. False if the partition allows less memory. */
bool request_build(const Controller *controller, LineEntry *entry);
void request_find_eligible(const Controller *controller, LineEntry *entry); /* Of empty nodes. */
/* What the entry would hold with the nodes of the last selection. */
JobSize selected_size(const Controller *controller, const LineEntry *entry);

/* fair_tree.c. Sets the `fair_share` of every user's association from the shares and the usage. */
void fair_tree_rank(SlurmAccounts *accounts);

/* priority.c. The first carries out each PriorityCalcPeriod that has passed. Call it before a job
 * starts, ends or is submitted. */
void priority_catch_up(Controller *controller);
Time priority_next_period(const Controller *controller);  /* For ever if nothing hangs on it. */
void priority_set(Controller *controller, SlurmJob *job); /* Of a new job, not yet in line. */
void usage_count_to_now(Controller *controller, RunningJob *job);

/* policy_order.c. All but the first do nothing with NULL. Counts are negative to take away. */
PolicyOrder *policy_order_new(Engine *engine, Policy *policy); /* The engine owns it. */
void policy_order_place(PolicyOrder *order, SlurmJob *job);    /* A new job, not yet in line. */
void policy_order_count_waiting(PolicyOrder *order, const SlurmJob *job, int64_t jobs);
void policy_order_count_held(PolicyOrder *order, const Task *task, int times);
/* Ranks the tenants again, and returns whether that has changed the line. */
bool policy_order_update(PolicyOrder *order, Controller *controller);

/* holds.c */
bool dependencies_exist(const Controller *controller, const Sbatch *sbatch);
/* Tells those that depend on the job, or on its array, what has happened to it. */
void awaited_count(Controller *controller, const Job *job, AwaitedJobs change);
void cancel_at(Controller *controller, SlurmJob *job, Time time); /* If it still waits. */
void hold_or_enqueue(Controller *controller, SlurmJob *job);      /* One that is out of line. */
void release_dependents(Controller *controller);                  /* Before each pass. */

/* submission.c. The scheduler's hooks `refuses`, which gives sbatch's words, `job_arrived`,
 * `tasks_ready`, `cancelled_job_arrived` and `job_ended`. */
const char *submission_refusal(Scheduler *scheduler, const JobSpec *spec);
void submit_job(Scheduler *scheduler, Job *job);
void submit_tasks(Scheduler *scheduler, Stage *stage, uint32_t count);
void submit_cancelled_job(Scheduler *scheduler, const JobSpec *spec);
void withdraw_job(Scheduler *scheduler, Job *job);
void review_pending(Controller *controller); /* Some node's size has changed. */

/* preemption.c. The first is for an entry that `may_preempt_any`. */
bool may_preempt(const Controller *controller, const LineEntry *entry, const RunningJob *job);
SlurmPreemptMode preempt_mode_of(const Controller *controller, const RunningJob *job);
/* For an entry that has no room among the `usable` nodes. Returns the jobs that must go, which the
 * caller frees, and leaves the nodes that it would then get in the selector; or returns NULL. */
GPtrArray *choose_victims(Controller *controller, const LineEntry *entry, const NodeSet *usable);

/* launch.c */
typedef enum {
    LAUNCH_STARTED, /* The entry may have been freed. */
    LAUNCH_BUSY,    /* It has no room. Jobs may have been marked as its victims. */
    LAUNCH_OVER_LIMIT,
} LaunchResult;

/* Starts one job of the entry among the `usable` nodes, if it can. One that is only there to be
 * cancelled takes nothing, and counts as over a limit. */
LaunchResult launch(Controller *controller, const LineEntry *entry, const NodeSet *usable);
/* For an entry that has no room: whether all whom it would preempt are already saving. */
bool waits_for_victims(Controller *controller, const LineEntry *entry, const NodeSet *usable);
void stop_victims(Controller *controller);                /* After a pass: those that it marked. */
void kill_jobs_without_minutes(Controller *controller);   /* Those past GrpTRESMins or GrpWall. */
void launch_task_ended(Scheduler *scheduler, Task *task); /* The hook. */

/* main_pass.c. Unless it `is_full`, it goes no deeper than default_queue_depth. */
void main_pass(Controller *controller, bool is_full);
/* Whether bf_min_age_reserve and bf_min_prio_reserve let the entry keep nodes from others. */
bool may_reserve(const Controller *controller, const LineEntry *entry);
extern const char WAITS_FOR_PRIORITY[], WAITS_FOR_NODES[]; /* The last comes with `unavailable`. */

/* forecast.c. Returns when the job could start among the `usable` nodes, and leaves its nodes in
 * the selector; or for ever, if it has no room by `latest`. Jobs that it may preempt count as gone.
 */
Time forecast_start(Controller *controller, const LineEntry *entry, const NodeSet *usable,
                    Time latest);

/* backfill.c. Like the main pass, it only marks the victims of preemption. */
void backfill_pass(Controller *controller);

/* inspect.c. The engine's questions, none of which changes a decision. */
WaitCause controller_why_waiting(Scheduler *scheduler, const Stage *stage);
void controller_describe(Scheduler *scheduler, const Stage *stage, GString *state,
                         GString *details);
bool controller_verify(Scheduler *scheduler, GError **error);
