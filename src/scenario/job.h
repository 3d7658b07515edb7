/* Jobs as they are submitted, and the source that the engine pulls them from. A trace holds a
 * million of these, so they are kept small. */
#pragma once

#include "base/time.h"
#include "scenario/cluster.h"
#include "scenario/sbatch.h"

/* Tasks that ask for the same and become ready together. Tasks that differ in their resources or
 * their arrival are stages of one task each. */
typedef struct {
    const char *name;      /* NULL: it goes by its position, counted from 0. */
    Bag *demand;           /* Of one task. Plain, and never empty. */
    Time duration;         /* With `durations`, the longest of them. */
    const Time *durations; /* One per task, or NULL. */
    Time estimate;
    Time delay;
    const Constraints *constraints; /* Or NULL. */
    const uint32_t *after;          /* Positions of stages of the same job, without repeats. */
    uint32_t after_count;
    uint32_t tasks;   /* At least 1. */
    int32_t priority; /* Higher first, within +-MAX_PRIORITY. */
    bool gang, preemptible;
    bool spread;       /* No two of its running tasks share an agent. */
    bool arrives_late; /* `delay` leads to its own submit time, which `arrival_scale` multiplies. */
} StageSpec;

enum { MAX_PRIORITY = 1000000000 };

typedef struct {
    const char *id;
    Time submit;        /* With `arrival_scale` applied, once it comes out of a JobSource. */
    Time critical_path; /* The longest chain of delays and durations. */
    StageSpec *stages;
    uint32_t stage_count; /* At least 1. */
    AccountId account;
    Place place;
    const Sbatch *sbatch; /* Or NULL. */
    /* Its stages, of which there are several, are one gang. Each has `gang`, the same priority and
     * `preemptible`, and no `after` or `delay`. Those that `spread` keep apart from each other. */
    bool together;
    bool has_recorded_wait;
    Time recorded_wait;      /* On the real cluster that its trace is from. */
    const char *const *kept; /* By the scenario's `kept_columns`. It, or any text, may be NULL. */
} JobSpec;

/* Fills in `critical_path`. Fails, naming a stage but no place, if `after` has a cycle. */
bool job_spec_measure(JobSpec *job, GError **error);

static inline bool job_spec_is_pod(const JobSpec *job) {
    return job->stages->constraints != NULL && job->stages->constraints->pod != NULL;
}

/* It is not meant to end, so it is no work left undone, be it running or pending. */
static inline bool job_spec_is_lasting_pod(const JobSpec *job) {
    return job_spec_is_pod(job) && job->stages->duration == TIME_FOREVER;
}

typedef struct StageVisitor StageVisitor;
struct StageVisitor {
    void (*visit)(StageVisitor *visitor, const StageSpec *stage);
};

/* Embed it as the first member of a source. */
typedef struct JobSource JobSource;
struct JobSource {
    /* The next job by submit time, then by file order; NULL at the end. The job, and all that it
     * points to, stay valid until it is released. */
    const JobSpec *(*next)(JobSource *source);
    void (*release)(JobSource *source, const JobSpec *job);
    void (*destroy)(JobSource *source);
    /* Optional. Shows what the workload is like: every listed job, less its times, and a sample of
     * each generator's, whose `tasks` stand for all. It changes nothing that `next` gives. */
    void (*survey)(JobSource *source, StageVisitor *visitor);

    /* NULL unless it keeps a backlog. The first hears of each job that starts, or that ends without
     * a start. While `owes_jobs`, the second gives one to submit at once in its place, or NULL. */
    void (*left_backlog)(JobSource *source, const JobSpec *job, Time now, bool started);
    const JobSpec *(*next_owed)(JobSource *source, Time now);
    bool owes_jobs;

    Time measure_from, measure_to; /* The scenario's `measure`, for these jobs; or TIME_UNSET. */
    GError *fault;                 /* If not NULL, why this seed gives nothing to run. */
    uint64_t expected_jobs;        /* An estimate, for showing progress. */
    bool cut_short;   /* It has left out jobs that would come after the scenario's `until`. */
    bool is_random;   /* Whether another seed gives other jobs. */
    bool ends_run;    /* The run ends with its last job's arrival. */
    Time last_submit; /* No later than the last job's. It spares samples. */
};

static inline void job_source_free(JobSource *source) {
    if (source != NULL) source->destroy(source);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(JobSource, job_source_free)
