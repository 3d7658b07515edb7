/* The jobs that a scenario lists or reads from traces, kept in file order. Readers of every format
 * add their jobs here. */
#pragma once

#include "input/workload/constraints.h"

#include <stdio.h>

/* A date is a Time since the start of the year 1, in UTC. */
#define UNIX_EPOCH (INT64_C(62135596800) * TIME_SECOND)

/* The jobs of one file. */
typedef struct {
    uint32_t first, count;
    Time origin; /* The date of their time 0, or TIME_UNSET. */
} TraceJobs;

typedef struct PodSet PodSet; /* In kubernetes/pod_set.h. */

typedef struct {
    Scenario *scenario;     /* Borrowed. Its arena holds the jobs. */
    VECTOR(JobSpec *) jobs; /* For the times of their stages, see `listed_job_unpack`. */
    VECTOR(TraceJobs) traces;
    bool in_order;    /* Of their submit times. If it is false they may still be. */
    uint32_t unnamed; /* Jobs without an id. */
    Place first_asked[MAX_RESOURCES];
    const char *last_id;
    GHashTable *ids; /* NULL for as long as the ids ascend. */
    ConstraintBuilder constraints;
    PodSet *pods;              /* Or NULL. */
    StageSpec **shared_stages; /* Some of those that jobs share, by a hash; or NULL. */
    Owner owner;
} Workload;

Workload *workload_new(Scenario *scenario);
void workload_free(Workload *workload);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Workload, workload_free)

/* Most jobs of a trace have one stage, which differs from many others only in its duration. They
 * share one that has none, and no estimate if that is the duration, which halves their memory. This
 * gives a copy of such a job a whole stage, in `room`. */
static inline void listed_job_unpack(JobSpec *job, StageSpec *room) {
    if (job->stages->duration != TIME_UNSET) return;
    *room = *job->stages;
    room->duration = job->critical_path;
    if (room->estimate == TIME_UNSET) room->estimate = room->duration;
    job->stages = room;
}

/* A stage of one task with every default. Its estimate is TIME_UNSET, meaning its duration. */
StageSpec stage_spec_default(void);

/* Checks a job and keeps a copy: of its id, its stages, and their names, `after`, `durations` and
 * demands. `constraints` must live as long as the scenario. A job with no id gets a running
 * number that no other job has, once all are read. Errors carry `job->place`: a repeated id, a
 * cycle, a task that asks for nothing, too many tasks. */
bool workload_add_job(Workload *workload, const JobSpec *job, GError **error);
/* The same for a job whose stages are the workload's own already, and whose id outlives it. */
bool workload_add_like_job(Workload *workload, const JobSpec *job, GError **error);

/* Each says that the last `count` jobs are one file's. For the first, their submit times count from
 * the date `origin`, which may be TIME_UNSET. For the second they are dates, and come to count from
 * the earliest of them. */
void workload_end_trace(Workload *workload, uint32_t count, Time origin);
void workload_end_dated_trace(Workload *workload, uint32_t count);
Time workload_origin(const Workload *workload); /* The earliest of its files', or TIME_UNSET. */
/* Beside dates, a file without any that starts after twenty years holds Unix times. */
Time workload_trace_origin(const Workload *workload, TraceJobs trace); /* Or TIME_UNSET. */

/* The running numbers that are still free. A copy counts on by itself. */
typedef struct {
    uint64_t last;
    const uint64_t *taken; /* Ids that are numbers above `last`, ascending, then UINT64_MAX. */
} JobNumbers;

static inline uint64_t job_numbers_next(JobNumbers *numbers) {
    while (++numbers->last == *numbers->taken) numbers->taken++;
    return numbers->last;
}

/* Ends the adding. The jobs of all dated files come to count from `workload_origin`, and those that
 * have no id are numbered. `rest`, which may be NULL, gets the numbers left for generated jobs. */
void workload_finish(Workload *workload, JobNumbers *rest);

/* The amounts of one file that rounding took digits from. Zeroed, it has none. */
typedef struct {
    Place first;
    uint64_t count;
} LostDigits;

static inline void lost_digits_add(LostDigits *lost, uint32_t amounts, Place place) {
    if (amounts > 0 && (lost->count == 0 || place.line < lost->first.line)) lost->first = place;
    lost->count += amounts;
}

void lost_digits_warn(const LostDigits *lost, const ResourceSpace *space, WarningSink *warnings);

/* Jobs as YAML that reads back as the same jobs. */
/* Writes `count` jobs from `first` on as items of a block list, each line after `indent`. The
 * caller checks `out` for errors. */
void workload_write_jobs(const Workload *workload, uint32_t first, uint32_t count,
                         const char *indent, FILE *out);

/* A line of `cluster`: for the agent, or for a group of `count` like it unless that is 0.
 * `hosts` may be NULL. */
void append_agent_entry(GString *out, const Scenario *scenario, const AgentSpec *agent,
                        uint32_t count, const char *hosts);
