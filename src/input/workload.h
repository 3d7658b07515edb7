/* The jobs that a scenario lists or reads from traces, kept in file order. Readers of every format
 * hand their jobs over through this one door. */
#pragma once

#include "scenario/scenario.h"

typedef struct {
    Scenario *scenario; /* Borrowed. Its arena holds the jobs. */
    VECTOR(JobSpec *) jobs;
    GHashTable *ids;
    uint64_t last_number; /* The last running number that was used as an id. */
} Workload;

Workload *workload_new(Scenario *scenario);
void workload_free(Workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

/* A stage of one task with every default. Its estimate is TIME_UNSET, meaning its duration. */
StageSpec stage_spec_default(void);

/* Checks a job and keeps a copy: of its id, its stages, and their names, `after`, `durations` and
 * demands. `constraints` must live in the scenario's arena already. A job with no id gets a running
 * number that no other job has, once all are read. Errors carry `job->place`: a repeated id, a
 * cycle, a task that asks for nothing, too many tasks. */
bool workload_add_job(Workload *workload, const JobSpec *job, GError **error);
