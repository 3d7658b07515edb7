#include "base/cache.h"
#include "base/inlining.h"
#include "metrics/internal.h"
#include "metrics/job_times.h"

/* Durations of each kind in memory. With many accounts there are more, since each account's are
 * read back from the spill by themselves. */
enum { FEWEST_HELD = 1 << 14, HELD_PER_ACCOUNT = 512, MOST_HELD = 1 << 19 };

/* What every job changes comes first. */
typedef struct {
    Time first_submit, last_finish;
    Sum bounded_slowdown;
    uint64_t tasks[TASK_PREEMPTED + 1];     /* By how they ended; TASK_RUNNING counts starts. */
    uint64_t jobs[JOB_UNFINISHED + 1];      /* By how they ended. */
    uint64_t jobs_unstarted, tasks_waiting; /* Whose waits were cut short. */
    uint64_t jobs_recorded;
    Sum wait_error, wait_bias;
} Counts;

static const Counts no_counts = {.first_submit = TIME_FOREVER, .last_finish = TIME_UNSET};

/* Of one job. */
typedef struct {
    uint64_t tasks; /* That are ready and wait. */
    Time time;      /* The ends of the periods with any, less their starts. */
    uint32_t preemptions;
} Queued;

enum { P50, P95, P99, LONGEST };

/* Of one group, which may be a framework's, a role's and everyone's at once. */
typedef struct {
    bool is_final;
    Time wait[LONGEST + 1], turnaround[P99 + 1], p95_queued, p95_task_wait, p95_recorded;
} Percentiles;

struct JobMetrics {
    const MetricScope *scope;
    Counts *counts; /* By account. */
    Durations *waits, *turnarounds, *task_waits;
    Durations *queued_times;   /* They are the `waits` until those of some job differ. */
    Durations *slowdowns;      /* Less 1, in millionths. */
    Durations *recorded_waits; /* NULL if no job has one. */
    uint64_t waiting_jobs;     /* Those with a ready task that waits. */
    Slots queued;              /* By a job's slot. */
    Percentiles *percentiles;  /* By group. */
};

static Durations *new_durations(const MetricScope *scope, Spill *spill) {
    uint32_t accounts = scope->last_account + 1;
    uint64_t held = CLAMP((uint64_t)accounts * HELD_PER_ACCOUNT, FEWEST_HELD, MOST_HELD);
    return durations_new(scope->owner, accounts, (uint32_t)held, spill);
}

JobMetrics *job_metrics_new(const MetricScope *scope, Spill *spill) {
    uint32_t accounts = scope->last_account + 1;
    JobMetrics *metrics = OWN_NEW(scope->owner, JobMetrics, 1);
    *metrics = (JobMetrics){.scope = scope,
                            .counts = OWN_NEW(scope->owner, Counts, accounts),
                            .waits = new_durations(scope, spill),
                            .turnarounds = new_durations(scope, spill),
                            .task_waits = new_durations(scope, spill),
                            .slowdowns = new_durations(scope, spill),
                            .queued = SLOTS_OF(Queued),
                            .percentiles = OWN_NEW(scope->owner, Percentiles, scope->groups.count)};
    metrics->queued_times = metrics->waits;
    if (scope->engine->scenario->has_recorded_waits)
        metrics->recorded_waits = new_durations(scope, spill);
    OWN(scope->owner, &metrics->queued, slots_clear);
    for (uint32_t i = 0; i < accounts; i++) metrics->counts[i] = no_counts;
    return metrics;
}

void job_metrics_tasks_ready(JobMetrics *metrics, const Stage *stage, uint32_t count) {
    Queued *queued = slots_at(&metrics->queued, stage->job->slot);
    if (queued->tasks == 0) queued->time -= metrics->scope->engine->now;
    metrics->waiting_jobs += queued->tasks == 0;
    queued->tasks += count;
}

void job_metrics_tasks_withdrawn(JobMetrics *metrics, const Stage *stage) {
    Queued *queued = slots_at(&metrics->queued, stage->job->slot);
    queued->tasks -= stage->waiting;
    metrics->waiting_jobs -= queued->tasks == 0;
    if (queued->tasks == 0) queued->time += metrics->scope->engine->now;
}

void job_metrics_task_started(JobMetrics *metrics, const Task *task) {
    const MeasureWindow *window = &metrics->scope->window;
    const Job *job = task->stage->job;
    Queued *queued = slots_at(&metrics->queued, job->slot);
    if (--queued->tasks == 0) queued->time += task->start;
    metrics->waiting_jobs -= queued->tasks == 0;
    if (!window_meets(window, task->ready, task->start)) return;
    AccountId account = scope_account(metrics->scope, job);
    if (window_holds(window, task->start)) metrics->counts[account].tasks[TASK_RUNNING]++;
    durations_add(metrics->task_waits, account, task->start - task->ready, 1);
}

/* A gang is preempted once, with its last task. */
static void count_preemption(JobMetrics *metrics, const Stage *stage) {
    GANG_FOREACH (member, stage)
        if (member->spec->gang && member->running > 0) return;
    ((Queued *)slots_at(&metrics->queued, stage->job->slot))->preemptions++;
}

void job_metrics_task_ended(JobMetrics *metrics, const Task *task) {
    const MetricScope *scope = metrics->scope;
    if (task->status == TASK_PREEMPTED) count_preemption(metrics, task->stage);
    if (task->status != TASK_RUNNING && window_holds(&scope->window, scope->engine->now))
        metrics->counts[scope_account(metrics->scope, task->stage->job)].tasks[task->status]++;
}

static void add_open_waits(JobMetrics *metrics, AccountId account, Time ready, uint32_t tasks) {
    Time now = metrics->scope->engine->now;
    if (tasks == 0 || !window_meets(&metrics->scope->window, ready, now)) return;
    metrics->counts[account].tasks_waiting += tasks;
    durations_add(metrics->task_waits, account, now - ready, tasks);
}

OUT_OF_LINE static void add_waiting_tasks(JobMetrics *metrics, const Job *job) {
    for (const Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job) {
        uint32_t untried = stage->waiting;
        for (const Retry *retry = stage->first_retry; retry != NULL; retry = retry->next, untried--)
            add_open_waits(metrics, scope_account(metrics->scope, job), retry->ready, 1);
        add_open_waits(metrics, scope_account(metrics->scope, job), stage->ready, untried);
    }
}

static JobTimes times_of(const Job *job, Queued queued, Time now) {
    return (JobTimes){.wait = job_wait(job, now),
                      .turnaround = job_turnaround(job, now),
                      .queued = queued.time + (queued.tasks > 0 ? now : 0),
                      .bounded_slowdown = job_bounded_slowdown(job, now),
                      .preemptions = queued.preemptions};
}

static void add_wait(JobMetrics *metrics, AccountId account, const JobTimes *times) {
    if (metrics->queued_times == metrics->waits && times->queued != times->wait)
        metrics->queued_times = durations_copy(metrics->scope->owner, metrics->waits);
    durations_add(metrics->waits, account, times->wait, 1);
    if (metrics->queued_times != metrics->waits)
        durations_add(metrics->queued_times, account, times->queued, 1);
}

static void compare_with_record(JobMetrics *metrics, AccountId account, Time wait, Time recorded) {
    Counts *counts = &metrics->counts[account];
    counts->jobs_recorded++;
    sum_add(&counts->wait_bias, time_seconds(wait) - time_seconds(recorded));
    sum_add(&counts->wait_error, time_seconds(ABS(wait - recorded)));
    durations_add(metrics->recorded_waits, account, recorded, 1);
}

FLATTENED JobTimes job_metrics_job_ended(JobMetrics *metrics, const Job *job) {
    g_assert(job->status != JOB_ALIVE);
    AccountId account = scope_account(metrics->scope, job);
    Counts *counts = &metrics->counts[account];
    bool is_measured = window_holds(&metrics->scope->window, job->spec->submit);
    if (is_measured) {
        counts->jobs[job->status]++;
        counts->first_submit = MIN(counts->first_submit, job->spec->submit);
    }
    if (job->status == JOB_REJECTED) return (JobTimes){TIME_UNSET, TIME_UNSET, TIME_UNSET, NAN, 0};
    if (job->status == JOB_UNFINISHED) add_waiting_tasks(metrics, job);

    Queued *queued = slots_at(&metrics->queued, job->slot);
    JobTimes times = times_of(job, *queued, metrics->scope->engine->now);
    metrics->waiting_jobs -= queued->tasks > 0;
    *queued = (Queued){0}; /* For the next job in its slot. */
    if (!is_measured) return times;
    if (job->status != JOB_UNFINISHED)
        counts->last_finish = job->end;
    else
        counts->jobs_unstarted += job->start == TIME_UNSET;
    sum_add(&counts->bounded_slowdown, times.bounded_slowdown);
    add_wait(metrics, account, &times);
    if (job->spec->has_recorded_wait)
        compare_with_record(metrics, account, times.wait, job->spec->recorded_wait);
    durations_add(metrics->turnarounds, account, times.turnaround, 1);
    durations_add(metrics->slowdowns, account,
                  nearest_whole((times.bounded_slowdown - 1) * TIME_SECOND), 1);
    return times;
}

static Counts counts_of(const JobMetrics *metrics, const AccountGroup *group) {
    Counts all = no_counts;
    for (uint32_t m = 0; m < group->members.count; m++) {
        const Counts *own = &metrics->counts[group->members.at[m]];
        for (size_t i = 0; i < G_N_ELEMENTS(all.jobs); i++) all.jobs[i] += own->jobs[i];
        for (size_t i = 0; i < G_N_ELEMENTS(all.tasks); i++) all.tasks[i] += own->tasks[i];
        all.jobs_unstarted += own->jobs_unstarted;
        all.tasks_waiting += own->tasks_waiting;
        all.jobs_recorded += own->jobs_recorded;
        sum_add(&all.wait_error, sum_value(own->wait_error));
        sum_add(&all.wait_bias, sum_value(own->wait_bias));
        sum_add(&all.bounded_slowdown, sum_value(own->bounded_slowdown));
        all.first_submit = MIN(all.first_submit, own->first_submit);
        all.last_finish = MAX(all.last_finish, own->last_finish);
    }
    return all;
}

static const Percentiles *percentiles_of(JobMetrics *metrics, const SummaryRow *row) {
    const AccountGroup *group = summary_group(row);
    Percentiles *of = &metrics->percentiles[row->group];
    if (of->is_final) return of;
    of->is_final = metrics->scope->engine->end_reason != END_NOT_YET;
    durations_percentiles(metrics->waits, group, (unsigned[]){50, 95, 99, 100, 0}, of->wait);
    durations_percentiles(metrics->turnarounds, group, (unsigned[]){50, 95, 99, 0}, of->turnaround);
    of->p95_queued = of->wait[P95];
    if (metrics->queued_times != metrics->waits)
        durations_percentiles(metrics->queued_times, group, (unsigned[]){95, 0}, &of->p95_queued);
    durations_percentiles(metrics->task_waits, group, (unsigned[]){95, 0}, &of->p95_task_wait);
    if (metrics->recorded_waits != NULL)
        durations_percentiles(metrics->recorded_waits, group, (unsigned[]){95, 0},
                              &of->p95_recorded);
    return of;
}

void job_metrics_summarize_first(JobMetrics *metrics, const SummaryRow *row) {
    const AccountGroup *group = summary_group(row);
    const Percentiles *percentiles = percentiles_of(metrics, row);
    Counts counts = counts_of(metrics, group);
    uint64_t finished = counts.jobs[JOB_FINISHED] + counts.jobs[JOB_TIMEOUT];
    uint64_t admitted = finished + counts.jobs[JOB_UNFINISHED];
    summary_count(row, "jobs_submitted", admitted + counts.jobs[JOB_REJECTED]);
    summary_count(row, "jobs_finished", finished);
    summary_count(row, "jobs_rejected", counts.jobs[JOB_REJECTED]);
    summary_count(row, "jobs_unfinished", counts.jobs[JOB_UNFINISHED]);
    summary_count(row, "tasks_started", counts.tasks[TASK_RUNNING]);
    summary_count(row, "tasks_finished", counts.tasks[TASK_FINISHED] + counts.tasks[TASK_TIMEOUT]);
    summary_count(row, "tasks_lost", counts.tasks[TASK_LOST]);
    summary_count(row, "tasks_preempted", counts.tasks[TASK_PREEMPTED]);
    summary_time(row, "makespan",
                 finished > 0 ? counts.last_finish - counts.first_submit : TIME_UNSET);
    summary_number(row, "mean_wait", durations_mean(metrics->waits, group));
    summary_time(row, "p50_wait", percentiles->wait[P50]);
    summary_time(row, "p95_wait", percentiles->wait[P95]);
    summary_time(row, "p99_wait", percentiles->wait[P99]);
    summary_number(row, "mean_task_wait", durations_mean(metrics->task_waits, group));
    summary_number(row, "mean_turnaround", durations_mean(metrics->turnarounds, group));
    summary_time(row, "p95_turnaround", percentiles->turnaround[P95]);
    summary_number(row, "mean_bounded_slowdown",
                   ratio(sum_value(counts.bounded_slowdown), (double)admitted));
}

void job_metrics_summarize_last(JobMetrics *metrics, const SummaryRow *row) {
    const AccountGroup *group = summary_group(row);
    const Percentiles *percentiles = percentiles_of(metrics, row);
    Counts counts = counts_of(metrics, group);
    summary_number(row, "mean_queued_time", durations_mean(metrics->queued_times, group));
    summary_time(row, "p95_queued_time", percentiles->p95_queued);
    summary_time(row, "p95_task_wait", percentiles->p95_task_wait);
    summary_time(row, "max_wait", percentiles->wait[LONGEST]);
    summary_time(row, "p50_turnaround", percentiles->turnaround[P50]);
    summary_time(row, "p99_turnaround", percentiles->turnaround[P99]);
    summary_count(row, "jobs_unstarted", counts.jobs_unstarted);
    summary_count(row, "tasks_waiting", counts.tasks_waiting);
    summary_count(row, "jobs_timed_out", counts.jobs[JOB_TIMEOUT]);
    if (metrics->recorded_waits == NULL) return;
    double recorded = (double)counts.jobs_recorded;
    summary_number(row, "recorded_mean_wait", durations_mean(metrics->recorded_waits, group));
    summary_time(row, "recorded_p95_wait", percentiles->p95_recorded);
    summary_number(row, "wait_error", ratio(sum_value(counts.wait_error), recorded));
    summary_number(row, "wait_bias", ratio(sum_value(counts.wait_bias), recorded));
}

uint64_t job_metrics_waiting_jobs(const JobMetrics *metrics) {
    return metrics->waiting_jobs;
}

uint32_t job_metrics_cdf(JobMetrics *metrics, JobCdf kind, CdfPoint points[MAX_CDF_POINTS]) {
    const MetricScope *scope = metrics->scope;
    Durations *of[] = {metrics->waits, metrics->turnarounds, metrics->slowdowns};
    uint32_t count = durations_cdf(of[kind], &scope->groups.at[scope->everyone], points);
    for (uint32_t i = 0; kind == CDF_OF_SLOWDOWNS && i < count; i++) points[i].value += TIME_SECOND;
    return count;
}

void job_metrics_prefetch(JobMetrics *metrics, AccountId account, const Job *job) {
    if (job == NULL) {
        prefetch(&metrics->counts[account].tasks[TASK_RUNNING]);
        durations_prefetch(metrics->task_waits, account);
        return;
    }
    prefetch_bytes(&metrics->counts[account], offsetof(Counts, jobs[JOB_FINISHED + 1]));
    durations_prefetch(metrics->waits, account);
    prefetch_bytes(slots_at(&metrics->queued, job->slot), sizeof(Queued));
    durations_prefetch(metrics->queued_times, account);
    durations_prefetch(metrics->turnarounds, account);
    durations_prefetch(metrics->slowdowns, account);
}
