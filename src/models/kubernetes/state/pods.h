/* A task as a pod. One that does not come from Kubernetes has no Pod, and so no labels, tolerations
 * or terms. */
#pragma once

#include "engine/work.h"
#include "scenario/pod.h"

static inline const Pod *pod_of(const Stage *stage) { /* Or NULL. */
    return stage->spec->constraints != NULL ? stage->spec->constraints->pod : NULL;
}

/* As the filters see it: a task that is no pod has no selector and no toleration. */
static inline const Pod *pod_or_plain(const Stage *stage) {
    static const Pod plain_task = {0};
    return pod_of(stage) != NULL ? pod_of(stage) : &plain_task;
}

static inline int32_t pod_priority(const Stage *stage) {
    return pod_of(stage) != NULL ? pod_of(stage)->priority : stage->spec->priority;
}

static inline bool arrived_before(const Stage *a, const Stage *b) {
    return a->job != b->job ? a->job->sequence < b->job->sequence : a->index < b->index;
}

/* Its spec.nodeName, or NO_ID. The pod that replaces a stopped one has none. */
static inline AgentId pod_bound_node(const Stage *stage) {
    if (pod_of(stage) == NULL || stage->first_retry != NULL) return NO_ID;
    return stage->spec->constraints->bound_to;
}

static inline bool pod_is_gone(const Stage *stage) { /* It was stopped, and nothing replaces it. */
    return stage->first_retry != NULL && pod_of(stage) != NULL && !pod_of(stage)->has_controller;
}

/* Its status.startTime. A pod that names its node may have waited before the run saw it there. */
static inline Time pod_start_time(const Task *task) {
    const JobSpec *job = task->stage->job->spec;
    bool is_bound = pod_of(task->stage) != NULL && job->stages->constraints->bound_to != NO_ID;
    return is_bound && task->attempt == 1 ? job->submit + job->recorded_wait : task->start;
}

typedef VECTOR(Task *) VictimList;

static inline bool pod_may_evict(const Stage *stage, const Task *task) {
    return task->stage->spec->preemptible && pod_priority(task->stage) < pod_priority(stage);
}

/* For sched/, whose priorities are clamped: a stage of this priority evicts those below it. */
static inline int32_t eviction_level(int32_t priority) {
    return priority + (ABS(priority) == MAX_PRIORITY);
}
