/* Jobs as Slurm sees them. A gang is one job. The independent tasks of a stage are one array, which
 * waits as one job and runs as many. */
#pragma once

#include "models/slurm/state/ledger.h"
#include "models/slurm/state/partitions.h"

typedef struct Controller Controller;
typedef struct SlurmJob SlurmJob;

/* It lies in the job that it is for. */
typedef struct {
    void (*ring)(Controller *controller, void *job);
    void *job;
    Time time;
    uint64_t serial;
} SlurmTimer;

/* What squeue would say of a job that waits. */
typedef struct {
    const char *reason;   /* NULL before any pass has come to it. */
    NodeSet *unavailable; /* With ReqNodeNotAvail. */
    uint64_t backfill;    /* The pass that the next two are from. */
    Time start;           /* Or for ever. */
    NodeSet *planned;     /* Or NULL. */
} PendingStatus;

/* What it is given at submission. The tasks of an array have the same. */
typedef struct {
    uint64_t sequence;
    uint32_t basic_priority;
} JobNumber;

/* Of sbatch --array. Its tasks are jobs to the engine, and wait one by one. */
typedef struct {
    JobNumber number;
    uint32_t running;
    PendingStatus status;
} JobArray;

/* Compared in this order. The higher of a tier or a priority goes first. */
typedef struct {
    uint32_t preemptors; /* How many QOS may preempt its own. */
    uint32_t tier;
    int32_t stage_priority;
    uint32_t tenant_rank; /* This and `policy_key` stand in for `priority` under a policy. */
    double policy_key;
    uint32_t priority;
    uint64_t sequence;
    uint32_t position; /* Of the partition among its job's. */
    uint64_t serial;
} LinePlace;

/* Age, association, fair share, size, partition, QOS and TRES, each with its weight. */
enum { PRIORITY_PARTS = 7 };

/* A job in one of its partitions. */
typedef struct {
    LinePlace place;
    GTreeNode *in_line; /* Or NULL. */
    SlurmJob *job;
    LivePartition *partition;
    LimitSet *limits;
    SlurmRequest request;
    JobSize size;
    bool is_unlimited;
    const char *barred; /* Why the partition keeps it out of line; or NULL. */
    int64_t trial_cpus; /* What it would hold of the empty partition; 0 if that is too small. */
    uint32_t priority;
    double parts[PRIORITY_PARTS];
} LineEntry;

/* Why a job is out of line in all partitions. Of dependencies, the later is the worse. */
typedef enum { NOT_HELD, HELD_BY_DEPENDENCY, HELD_FOR_EVER, HELD_UNTIL_BEGIN } JobHold;

/* The tasks of one stage that belong to a job. */
typedef struct {
    const StageSpec *spec;
    uint32_t tasks;
} JobPart;

/* A GRcBox, which is held while it waits and by each RunningJob that has come of it. */
struct SlurmJob {
    Owner owner;
    const Sbatch *sbatch; /* Never NULL. */
    AccountId account;
    Association *association;
    const SlurmQos *qos;
    JobNumber number;
    JobArray *array; /* Or NULL. */
    VECTOR(LineEntry) entries;
    bool is_requeued;

    /* While it waits. */
    Stage *stage; /* Its gang's first; NULL if it only stands in line until it is cancelled. */
    VECTOR(JobPart) parts;
    uint32_t waiting; /* How many jobs it stands for. */
    JobHold held;
    Time submit, begin;
    Time eligible;        /* When it joined the line, and its age began. */
    uint64_t joined;      /* The same as a serial. */
    bool was_passed_over; /* A main pass has left it waiting. */
    PendingStatus own_status;
    SlurmTimer begin_timer, cancel_timer;
    LINK(SlurmJob) among_pending, in_record;
};

static inline PendingStatus *pending_status(SlurmJob *job) {
    return job->array != NULL && !job->is_requeued ? &job->array->status : &job->own_status;
}

/* Whether they are tasks of one array in one partition. `other` may be NULL. */
static inline bool entries_are_alike(const LineEntry *entry, const LineEntry *other) {
    return other != NULL && entry->partition == other->partition &&
           pending_status(entry->job) == pending_status(other->job);
}

/* Takes out the nodes of an array's running tasks, if its stage has `spread`. */
static inline void pending_keep_apart(const SlurmJob *job, NodeSet *nodes) {
    if (job->stage == NULL || !job->stage->spec->spread) return;
    for (const Task *task = job->stage->tasks.first; task != NULL; task = task->in_stage.next)
        node_set_put(nodes, task->agent, false);
}

static inline bool pending_is_throttled(const SlurmJob *job) {
    uint32_t most = job->sbatch->array_throttle;
    return job->array != NULL && most > 0 && job->array->running >= most;
}

typedef struct {
    const LineEntry *entry; /* From which it started. */
    SlurmAllocation allocation;
    uint64_t folded_nodes; /* See `node_set_fold`. */
    JobSize size;
    Time start, limit_end;
    uint64_t serial;
    Stage *stage; /* Its gang's first, */
    Task *task;   /* and if that is no gang, its one task. */
    uint32_t tasks_left;
    Time counted_until;    /* Its usage. */
    double seconds_to_run; /* That its limits still count. */
    SlurmTimer limit_timer;
} RunningJob;
