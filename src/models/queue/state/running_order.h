/* Under a policy that preempts: the stages that run, in the same order as those that wait. A gang
 * is one stage here, its first. It also keeps the queue within each level of a policy that has
 * ALLOCSIM_KEYS_ARE_LEVELS, as the ties of both orders. */
#pragma once

#include "base/time_heap.h"
#include "sched/pending/queue.h"

typedef struct RunningStage RunningStage;
struct RunningStage {
    Stage *stage;
    Rank rank;
    struct KeptView *view;
    bool listed;       /* It has a task that runs, and is not saving. */
    bool changed;      /* In this pass. */
    bool is_divisible; /* Some tasks of its job may wait while others run. */
    /* While it is listed, what a pass reads of every stage, so that it touches no other record. */
    bool is_lone, is_gang, preemptible; /* Lone: it has one task, and is in no larger gang. */
    uint32_t sequence;                  /* The low bits of its job's. */
    Task *first_task;
    uint64_t expiry_order; /* Tells its entry in the heap. */
    LINK(RunningStage) in_job;
};

/* A model reads the first three members. The rest is private. */
typedef struct {
    VECTOR(RunningStage *) stages; /* The first in the order first. */
    bool in_pass;
    double most_wanted[MAX_RESOURCES]; /* Of each resource, by one start of any stage so far. */

    Engine *engine;
    Policy *policy;
    PendingQueue *queue;
    Slots records; /* By a stage's slot. */
    Slots jobs;    /* By a job's slot. */
    VECTOR(RunningStage *) changed;
    VECTOR(RunningStage *) stopped; /* Those of them whose first change was a stop. */
    struct LikeStages *like_stages;
    TimeHeap expiries;
    bool has_levels, is_current;
    bool keys_last;     /* Until they expire, or a task of their stage starts or stops. */
    uint32_t divisible; /* The listed stages whose jobs may have waiting tasks too. */
    uint64_t passes, round, promoted, demoted;
} RunningOrder;

/* `is_greedy`: no plan is made, and nothing but the policy preempts. */
RunningOrder *running_order_new(const ClusterState *cluster, Policy *policy, PendingQueue *queue,
                                bool is_greedy);
void running_order_free(RunningOrder *order);

/* Before it is enqueued. One that is stopped during a pass keeps its rank until that ends. */
void running_order_began_waiting(RunningOrder *order, PendingStage *pending);
void running_order_started(RunningOrder *order, const PendingStage *pending);
void running_order_set_aside(RunningOrder *order, PendingStage *pending); /* In the queue too. */
/* A task of it has ended, or has begun to save. */
void running_order_stopped(RunningOrder *order, const Stage *stage);
void running_order_job_ended(RunningOrder *order, const Job *job);

void running_order_begin_pass(RunningOrder *order);
/* Asks for every key anew, once in a pass, unless the policy says when they expire. Until then,
 * only the order of the queue is current. */
void running_order_refresh(RunningOrder *order);
Time running_order_end_pass(RunningOrder *order); /* Returns when the next key expires. */
