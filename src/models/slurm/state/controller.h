/* The state of slurmctld, and the primitive changes to it. */
#pragma once

#include "models/slurm/state/jobs.h"
#include "models/slurm/state/time_table.h"

/* A job or an array that another depends on. The counts are of engine jobs. */
typedef struct {
    uint32_t submitted, started, ended, failed;
} AwaitedJobs;

/* Of one of the engine's jobs. */
typedef struct {
    JobNumber number;
    JobArray *array;
    LIST(SlurmJob) pending;
} JobRecord;

typedef struct NodeSelector NodeSelector;
typedef struct PolicyOrder PolicyOrder;

struct Controller {
    Scheduler scheduler;
    Engine *engine;
    const SlurmConfig *config;
    SlurmNodes nodes;
    SlurmAccounts accounts;
    PartitionTable partitions;
    TimeTable time_table;
    NodeSelector *selector;
    GHashTable *known_requests;
    PolicyOrder *policy_order; /* NULL unless the scenario names a policy. */

    Slots records;        /* JobRecord, by a job's slot. */
    Slots running_tasks;  /* RunningJob *, by a task's slot. */
    GHashTable *arrays;   /* From an Sbatch to its JobArray. */
    AwaitedJobs *awaited; /* As in SlurmConfig.awaited. */
    LIST(SlurmJob) pending;
    GTree *line;                  /* Of LineEntry. */
    GTree *timers;                /* Of SlurmTimer. */
    VECTOR(RunningJob *) running; /* By the end of their limits, then by submission. */
    GPtrArray *victims;           /* Of the pass that is under way. */

    uint64_t serials;     /* They put in order whatever else would be tied. */
    uint64_t passed_over; /* So are all that joined the line before this serial. */
    uint64_t backfills;
    uint32_t last_basic_priority;
    Time last_period; /* Of PriorityCalcPeriod. */
    Time longest_timer;

    /* What has happened since the passes last ran. */
    bool job_submitted, job_ended, awaited_changed;
    uint64_t changes; /* It grows with all that may let a job start. */

    const RunningJob *starting; /* While the engine starts its tasks. */
    bool is_backfilling;
    Counter *backfilled;
};

/* It must not move. The engine's owner frees all that it has, but for its jobs. */
void controller_init(Controller *controller, Engine *engine);
void controller_free_jobs(Scheduler *scheduler); /* The hook `destroy`. */

static inline Controller *controller_of(Scheduler *scheduler) {
    return (Controller *)scheduler;
}

static inline JobRecord *controller_record(Controller *controller, const Job *job) {
    return slots_at(&controller->records, job->slot);
}

/* False if it is throttled, or its framework is switched off. */
static inline bool controller_serves(const Controller *controller, const SlurmJob *job) {
    return !pending_is_throttled(job) &&
           (job->stage == NULL ||
            controller->engine->frameworks[job->stage->job->framework].active);
}

static inline bool may_requeue(const Controller *controller, const SlurmJob *job) {
    return controller->config->job_requeue && !job->sbatch->no_requeue;
}

static inline bool may_preempt_any(const Controller *controller, const LineEntry *entry) {
    unsigned type = controller->config->preempt_type;
    if (type == PREEMPT_BY_QOS) return entry->job->qos->preempt && *entry->job->qos->preempt;
    return type == PREEMPT_BY_PARTITION &&
           entry->partition->spec.tier > controller->partitions.lowest_tier;
}

/* In place of what it was set to. It stops when its job no longer waits, or no longer runs. */
void timer_set(Controller *controller, SlurmTimer *timer, SlurmTimer setting);
SlurmTimer *timer_first(const Controller *controller); /* Or NULL. */

/* The line: an entry for each job and partition, but for those that are held or barred. */
void line_add(Controller *controller, SlurmJob *job);
void line_sort(Controller *controller); /* After places have changed. */
/* Each gives NULL at the end. */
LineEntry *line_first(const Controller *controller);
LineEntry *line_next(const LineEntry *entry);
LineEntry *line_from(const Controller *controller, const LinePlace *place);

SlurmJob *slurm_job_new(const Sbatch *sbatch, AccountId account);
void slurm_job_release(SlurmJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SlurmJob, slurm_job_release)

void pending_add(Controller *controller, SlurmJob *job); /* It takes over the reference. */
/* So many of the jobs that it stands for wait no longer. With the last it is released. */
void pending_take(Controller *controller, SlurmJob *job, uint32_t count);

/* These take and give back its nodes and what it holds under limits. The second frees it. */
void running_add(Controller *controller, RunningJob *job);
void running_remove(Controller *controller, RunningJob *job);
int running_compare_submission(const RunningJob *a, const RunningJob *b);
