/* What each group of accounts runs and waits for now, in whole amounts that never drift. */
#pragma once

#include "metrics/state/scope.h"
#include "metrics/state/sum.h"

typedef struct {
    uint64_t running, waiting; /* Tasks. */
    bool is_changed;           /* It is listed in `changed`. */
    bool is_within_others;     /* As its AccountGroup tells, which so need not be fetched. */
    bool contends; /* A framework whose share is in Jain's index. More waiting is no change then. */
} GroupHolding;

typedef struct {
    WholeAmount used;
    WholeAmount pending; /* Kept for accounts alone. */
} HeldAmount;

/* What a task was granted less what it asked for, where that is not 0. Tasks come in runs of like
 * ones, so it is kept, with references to the two bags. */
typedef struct {
    Bag *granted, *demand;
    uint32_t count;
    struct {
        ResourceId resource;
        Int128 amount; /* As a WholeAmount counts. */
    } at[MAX_RESOURCES];
} TaskExcess;

typedef struct {
    const MetricScope *scope;
    const ResourceSpace *space;
    uint32_t width;
    bool may_abstain; /* The scenario has an event that could make a framework do so. */
    /* NULL unless they are of a part of the cluster, which has so many cpus or MB. */
    const double *part_capacity;
    GroupHolding *groups;
    HeldAmount *amounts;            /* By group, then by resource. */
    VECTOR(AccountGroupId) changed; /* Whoever integrates over time empties it. */
    /* Over all running tasks: granted less asked for; the same where it is positive; and the
     * distance between what was written and what was booked. */
    WholeAmount granted_extra[MAX_RESOURCES], waste[MAX_RESOURCES];
    Exact quantization[MAX_RESOURCES];
    TaskExcess excess;
} Holdings;

void holdings_init(Holdings *holdings, const MetricScope *scope);

void holdings_add_waiting(Holdings *holdings, const Stage *stage, int64_t count); /* Or take. */
void holdings_task_started(Holdings *holdings, const Task *task);
void holdings_task_ended(Holdings *holdings, const Task *task);
void holdings_change_all(Holdings *holdings); /* Lists every group with demand as changed. */

/* An account's waiting tasks, or 0 while its framework is deactivated or will start nothing in
 * that role. Those are denied nothing, so fairness takes no notice of them. */
uint64_t holdings_wanted(const Holdings *holdings, AccountId account);

static inline bool holdings_have_demand(const Holdings *holdings, AccountGroupId group) {
    return (holdings->groups[group].running | holdings->groups[group].waiting) != 0;
}

static inline HeldAmount *holdings_amounts(const Holdings *holdings, AccountGroupId group) {
    return &holdings->amounts[(size_t)group * holdings->width];
}

/* Of the agents that are up, as a WholeAmount counts. */
static inline double whole_capacity(const Engine *engine, ResourceId r) {
    return engine->space->arithmetic == ARITHMETIC_FLOAT ? (double)engine->exact_capacity[r]
                                                         : engine->capacity[r];
}

/* Whether a task's grant can differ from what it asked for. */
static inline bool task_has_own_grant(const Task *task) {
    return task->granted != task->stage->spec->demand;
}

/* `excess` must be zeroed, and must not move. */
void task_excess_init(TaskExcess *excess, const MetricScope *scope);
/* Makes it that of the task. */
void task_excess_read(TaskExcess *excess, const Task *task);
