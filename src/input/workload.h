/* The jobs that a scenario lists or reads from traces, kept in file order. Readers of every format
 * hand their jobs over through this one door. */
#pragma once

#include "input/constraints.h"

typedef struct {
    Scenario *scenario; /* Borrowed. Its arena holds the jobs. */
    VECTOR(JobSpec *) jobs;
    bool in_order;    /* Of their submit times. If it is false they may still be. */
    uint32_t unnamed; /* Jobs without an id. */
    Place first_asked[MAX_RESOURCES];
    const char *last_id;
    GHashTable *ids; /* NULL for as long as the ids ascend. */
    ConstraintBuilder constraints;
} Workload;

Workload *workload_new(Scenario *scenario);
void workload_free(Workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

/* A stage of one task with every default. Its estimate is TIME_UNSET, meaning its duration. */
StageSpec stage_spec_default(void);

/* Checks a job and keeps a copy: of its id, its stages, and their names, `after`, `durations` and
 * demands. `constraints` must come from the builder. A job with no id gets a running
 * number that no other job has, once all are read. Errors carry `job->place`: a repeated id, a
 * cycle, a task that asks for nothing, too many tasks. */
bool workload_add_job(Workload *workload, const JobSpec *job, GError **error);

/* Moves the last `count` jobs back in time, so that the earliest of them comes at 0. */
void workload_start_at_zero(Workload *workload, uint32_t count);

/* The running numbers that are still free. A copy counts on by itself. */
typedef struct {
    uint64_t last;
    const uint64_t *taken; /* Ids that are numbers above `last`, ascending, then UINT64_MAX. */
} JobNumbers;

static inline uint64_t job_numbers_next(JobNumbers *numbers) {
    while (++numbers->last == *numbers->taken) numbers->taken++;
    return numbers->last;
}

/* Ends the adding, and numbers the jobs that have no id. `rest`, which may be NULL, gets the
 * numbers that are left for generated jobs. */
void workload_finish(Workload *workload, JobNumbers *rest);
