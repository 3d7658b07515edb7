/* What each account's jobs and tasks have added up to within the window. */
#pragma once

#include "engine/engine.h"
#include "metrics/durations.h"
#include "metrics/sum.h"
#include "metrics/window.h"

/* Of the jobs that were submitted in the window, and the tasks that started or ended in it. Times
 * are in microseconds. */
typedef struct {
    uint64_t jobs[JOB_UNFINISHED + 1];  /* By how they ended. */
    uint64_t tasks[TASK_PREEMPTED + 1]; /* Likewise; TASK_RUNNING counts those that started. */
    Units wait, turnaround, task_wait;
    Sum bounded_slowdown;
    Time first_submit, last_finish; /* TIME_FOREVER and TIME_UNSET while there is none. */
} WorkTally;

/* Of one resource. A Sum is in booked amounts times microseconds, and the rest are exact twins. */
typedef struct {
    Sum used;
    Units written, quantization;
    Sum granted_extra, waste; /* Granted less used; and the same where it is positive. */
    Sum lost, preempted;
} ResourceTally;

typedef struct {
    const Engine *engine;
    const Window *window;
    WorkTally *work;          /* By account. */
    ResourceTally *resources; /* By account, then by resource. */
    Durations *waits, *turnarounds;
} Tally;

void tally_init(Tally *tally, const Engine *engine, const Window *window, Spill *spill);
void tally_clear(Tally *tally);

void tally_task_started(Tally *tally, const Task *task);
void tally_task_ended(Tally *tally, const Task *task);
void tally_job_ended(Tally *tally, const Job *job);
void tally_prefetch(const Tally *tally, AccountId account);

WorkTally tally_work(const Tally *tally, const Group *group);
ResourceTally tally_resource(const Tally *tally, const Group *group, ResourceId resource);

/* Of a finished job. */
static inline double job_bounded_slowdown(const Job *job) {
    Time turnaround = job->end - job->spec->submit;
    Time alone = MAX(job->spec->critical_path, 10 * TIME_SECOND);
    return turnaround > alone ? (double)turnaround / (double)alone : 1;
}

/* Whether a task's grant can differ from what it asked for. */
static inline bool task_has_own_grant(const Task *task) {
    return task->granted != NULL && task->granted != task->stage->spec->demand;
}

/* Fills in `width` amounts: what the task was granted less what it asked for. */
void task_excess(const Engine *engine, const Task *task, Int128 *excess);
