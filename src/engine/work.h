/* Jobs, stages and tasks while they are alive. Only the engine changes them. Each has a `slot`,
 * a small index that is used again once it has ended, for side tables (base/slots.h). */
#pragma once

#include "base/list.h"
#include "resource/cards.h"
#include "scenario/job.h"

typedef struct Job Job;
typedef struct Stage Stage;
typedef struct Task Task;

/* What is killed at its time limit has a status of its own, and counts as finished. */
typedef enum { JOB_ALIVE, JOB_FINISHED, JOB_TIMEOUT, JOB_REJECTED, JOB_UNFINISHED } JobStatus;
typedef enum { TASK_RUNNING, TASK_FINISHED, TASK_TIMEOUT, TASK_LOST, TASK_PREEMPTED } TaskStatus;

/* What the attempts of one task have come to so far. */
typedef struct {
    Time done;      /* The part of its duration that its last checkpoint holds. */
    Time held;      /* How long they held resources, */
    Time costs;     /* and how much of that went on saving, restoring and work that was lost. */
    uint32_t saves; /* Those that ended in a checkpoint, and so are not spent. */
} TaskProgress;

typedef struct Retry Retry;

/* One attempt that has started. */
struct Task {
    Stage *stage;
    Bag *granted;         /* What it was given, with the tags that the model gave it. */
    const CardSet *cards; /* NULL if the scenario has no devices. */
    Time ready, start;
    Time finish;      /* When it is due to end, which may be never; once it has, when it did. */
    Time stopped;     /* When it was preempted and began to save; else TIME_UNSET. */
    Retry *past;      /* What it started from; NULL in a first attempt. */
    uint32_t index;   /* Within its stage, from 0. */
    uint32_t attempt; /* From 1. */
    AgentId agent;
    TaskStatus status;
    uint32_t slot;
    uint64_t due_order; /* The engine's: tells its entry in the heap. */
    LINK(Task) on_agent, in_stage;
};

/* A task that must run again. */
struct Retry {
    Retry *next;
    Time ready;
    uint32_t index, attempt, slot;
    TaskProgress progress;
};

/* Tasks that wait are a count. Those to be tried again start before those never tried. */
struct Stage {
    Job *job;
    const StageSpec *spec;
    Time ready;     /* TIME_UNSET until its parents have finished and its delay is over. */
    uint32_t index; /* Within its job. */
    uint32_t slot;
    uint32_t waiting, running, finished;
    LIST(Task) tasks; /* Those that run, newest first. */
    Retry *first_retry;

    /* The engine's. */
    uint32_t next_task, unfinished_parents;
    double attained; /* The microseconds that its ended attempts spent on work. */
    Time chain;      /* The estimates of the longest chain of stages that comes after it. */
    Retry *last_retry;
    Stage *next_in_job;
    uint64_t due_order;
    GPtrArray *children; /* NULL if no stage in this slot has had any. */
};

struct Job {
    const JobSpec *spec;
    uint64_t sequence; /* Its place in the order of arrival: submit time, then file order. */
    AccountId account;
    FrameworkId framework;
    RoleId role;
    uint32_t size_class; /* Among the scenario's `classes`; or NO_ID. */
    uint32_t partition;  /* In SlurmConfig.partition_names, or NO_ID. */
    uint32_t slot;
    JobStatus status;
    Time start;         /* Of its first task, or TIME_UNSET. */
    Time end;           /* TIME_UNSET unless it finished. */
    const char *reason; /* Why it was rejected or is unfinished, else NULL. */
    uint64_t tasks;     /* Over all stages. */
    Stage *stages;      /* The first; follow `next_in_job`. */

    /* The engine's. */
    uint32_t open_stages, finished_stages;
    uint32_t working; /* Its tasks that run, and are not saving. */
    uint32_t changes; /* Grows whenever a task starts, stops or ends. */
    Time works_from;  /* While there are any: since when one has been at work, or when it will. */
    Time attained;    /* The time before that in which any was. */
    struct StageRange *parts; /* See progress.h. NULL if it has few stages. */
    const JobSpec *submitted; /* `spec`, unless the job has been reshaped. */
    bool timed_out, was_killed;
    LINK(Job) alive;
};

/* Why a ready task is not running. */
#define WAIT_CAUSE_LIST(X)                                                                         \
    X(WAIT_BEHIND_OTHERS, "behind others")                                                         \
    X(WAIT_FRAGMENTED, "nothing fits though the cluster has enough")                               \
    X(WAIT_CLUSTER_FULL, "cluster full")                                                           \
    X(WAIT_QUOTA, "quota or limit")                                                                \
    X(WAIT_RESERVED, "reserved for others")                                                        \
    X(WAIT_OFFER_HELD, "offer held elsewhere")                                                     \
    X(WAIT_FILTERED, "filtered")                                                                   \
    X(WAIT_TICK, "waiting for a tick or heartbeat")                                                \
    X(WAIT_LOCALITY, "locality delay")                                                             \
    X(WAIT_GANG, "gang holds only part of what it needs")                                          \
    X(WAIT_UNMATCHED, "request lost or never matched") /* Or unknown to the scheduler. */          \
    X(WAIT_SUSPENDED, "paused or framework inactive in its role")                                  \
    X(WAIT_MAINTENANCE, "agent due for maintenance") /* It would not end before the window. */     \
    X(WAIT_DEPENDENCY, "depends on another job")                                                   \
    X(WAIT_BEGIN_TIME, "may not begin yet")                                                        \
    X(WAIT_PARTITION, "barred from its partition")                                                 \
    X(WAIT_SAVING, "tasks that it preempted are saving")
typedef enum { WAIT_CAUSE_LIST(AS_ENUMERATOR) WAIT_CAUSE_COUNT } WaitCause;

const char *wait_cause_text(WaitCause cause); /* "cluster full" */
const char *job_status_text(JobStatus status);
const char *task_status_text(TaskStatus status);
