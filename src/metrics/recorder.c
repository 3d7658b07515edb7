/* Passes what happens to each family of metrics, and puts their columns in order. */
#include "metrics/recorder.h"

#include "base/inlining.h"
#include "metrics/internal.h"
#include "metrics/queue_trend.h"
#include "scenario/pod.h"

enum { INSTANTS_BETWEEN_CHECKS = 1024 };

struct Recorder {
    Observer observer;
    Engine *engine;
    RecorderOptions options;
    Owner owner;
    MetricScope scope;
    Spill spill;
    Holdings holdings;
    JobMetrics *jobs;
    ResourceMetrics *resources;
    ShareMetrics *shares;
    Fairness *fairness;
    Sampler *sampler;
    QueueTrend queue;
    JobGroups *classes, *partitions;   /* Or NULL. */
    PartitionShares *partition_shares; /* Or NULL. */
    CsvFiles *files;                   /* NULL without a folder. */
    Time sample_due;
    uint32_t instants;
    bool cluster_changed, is_started, writes_tasks;
};

static void job_submitted(Observer *observer, const Job *job) {
    Recorder *recorder = (Recorder *)observer;
    MeasureWindow *window = &recorder->scope.window;
    if (window->from == TIME_FOREVER) window->from = job->spec->submit;
    if (window_holds(window, job->spec->submit))
        queue_trend_add_arrival(&recorder->queue, job->spec->submit,
                                job_metrics_waiting_jobs(recorder->jobs));
}

FLATTENED static void tasks_ready(Observer *observer, const Stage *stage, uint32_t count) {
    Recorder *recorder = (Recorder *)observer;
    holdings_add_waiting(&recorder->holdings, stage, count);
    job_metrics_tasks_ready(recorder->jobs, stage, count);
}

static void tasks_withdrawn(Observer *observer, const Stage *stage) {
    Recorder *recorder = (Recorder *)observer;
    holdings_add_waiting(&recorder->holdings, stage, -(int64_t)stage->waiting);
    job_metrics_tasks_withdrawn(recorder->jobs, stage);
}

FLATTENED static void task_started(Observer *observer, const Task *task) {
    Recorder *recorder = (Recorder *)observer;
    holdings_task_started(&recorder->holdings, task);
    job_metrics_task_started(recorder->jobs, task);
}

FLATTENED static void task_ended(Observer *observer, const Task *task) {
    Recorder *recorder = (Recorder *)observer;
    holdings_task_ended(&recorder->holdings, task);
    job_metrics_task_ended(recorder->jobs, task);
    resource_metrics_task_ended(recorder->resources, task);
    if (recorder->writes_tasks) csv_files_write_task(recorder->files, task);
}

static void job_ended(Observer *observer, const Job *job) {
    Recorder *recorder = (Recorder *)observer;
    if (job->status == JOB_UNFINISHED)
        for (const Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job)
            if (stage->waiting > 0)
                holdings_add_waiting(&recorder->holdings, stage, -(int64_t)stage->waiting);
    JobTimes times = job_metrics_job_ended(recorder->jobs, job);
    if (recorder->files != NULL) csv_files_write_job(recorder->files, job, &times);
}

static void cluster_changed(Observer *observer) {
    ((Recorder *)observer)->cluster_changed = true;
}

static void logged(Observer *observer, const LogEntry *entry) {
    csv_files_write_event(((Recorder *)observer)->files, entry);
}

static void sampled(void *context, Time time, const Sample *sample, bool repeated) {
    Recorder *recorder = context;
    resource_metrics_add_sample(recorder->resources, time, sample);
    const FairnessOfSample *fairness =
        fairness_add_sample(recorder->fairness, time, sample, repeated);
    if (recorder->files != NULL) csv_files_write_sample(recorder->files, time, sample, fairness);
}

OUT_OF_LINE static void settle_capacity(Recorder *recorder) {
    recorder->cluster_changed = false;
    resource_metrics_settle_capacity(recorder->resources);
    share_metrics_settle_capacity(recorder->shares);
}

static bool is_sound(const Recorder *recorder, GError **error) {
    return sampler_check(recorder->sampler, error) && spill_check(&recorder->spill, error);
}

OUT_OF_LINE static void sample_and_check(Recorder *recorder, Time next) {
    if (next > recorder->sample_due)
        recorder->sample_due = sampler_advance(recorder->sampler, next);
    if (!is_sound(recorder, NULL) || (recorder->files != NULL && csv_files_failed(recorder->files)))
        engine_interrupt(recorder->engine);
}

FLATTENED static void settled(Observer *observer, Time next) {
    Recorder *recorder = (Recorder *)observer;
    if (recorder->cluster_changed) settle_capacity(recorder);
    share_metrics_settle(recorder->shares);
    if (next > recorder->sample_due || ++recorder->instants % INSTANTS_BETWEEN_CHECKS == 0)
        sample_and_check(recorder, next);
}

/* Brings every integral up to now. */
static void ending(Observer *observer) {
    Recorder *recorder = (Recorder *)observer;
    holdings_change_all(&recorder->holdings);
    settle_capacity(recorder);
    share_metrics_settle(recorder->shares);
    if (recorder->engine->end_reason != END_INTERRUPTED) sampler_finish(recorder->sampler);
}

static void prefetch_figures(Observer *observer, AccountId account, const Job *job) {
    const Recorder *recorder = (Recorder *)observer;
    share_metrics_prefetch(recorder->shares, account);
    job_metrics_prefetch(recorder->jobs, account, job);
    if (job == NULL) return;
    resource_metrics_prefetch(recorder->resources, account);
    if (recorder->files != NULL) csv_files_prefetch(recorder->files, job);
}

Recorder *recorder_new(Engine *engine, const Scheduler *scheduler, RecorderOptions options) {
    Recorder *recorder = g_new0(Recorder, 1);
    recorder->observer = (Observer){.job_submitted = job_submitted,
                                    .tasks_ready = tasks_ready,
                                    .tasks_withdrawn = tasks_withdrawn,
                                    .task_started = task_started,
                                    .task_ended = task_ended,
                                    .job_ended = job_ended,
                                    .cluster_changed = cluster_changed,
                                    .settled = settled,
                                    .ending = ending,
                                    .prefetch = prefetch_figures};
    recorder->engine = engine;
    recorder->options = options;
    recorder->cluster_changed = true;
    recorder->spill.folder = options.folder != NULL ? options.folder : g_get_tmp_dir();
    OWN(&recorder->owner, &recorder->spill, spill_clear);
    metric_scope_init(&recorder->scope, engine, &recorder->owner);
    holdings_init(&recorder->holdings, &recorder->scope);
    recorder->jobs = job_metrics_new(&recorder->scope, &recorder->spill);
    recorder->resources = resource_metrics_new(&recorder->scope, scheduler->rounds_grants);
    recorder->shares = share_metrics_new(&recorder->holdings);
    recorder->fairness = fairness_new(&recorder->scope);
    recorder->sampler = sampler_new(&recorder->holdings, &recorder->spill, sampled, recorder);
    recorder->partitions =
        job_groups_new(&recorder->scope, engine->scenario->slurm->partition_names,
                       offsetof(Job, partition), &recorder->spill, scheduler->rounds_grants);
    recorder->partition_shares =
        partition_shares_new(&recorder->scope, &recorder->spill, scheduler->reads_sbatch);
    recorder->classes =
        job_groups_new(&recorder->scope, engine->scenario->class_names, offsetof(Job, size_class),
                       &recorder->spill, scheduler->rounds_grants);
    return recorder;
}

void recorder_free(Recorder *recorder) {
    if (recorder != NULL) owner_clear(&recorder->owner);
    g_free(recorder);
}

bool recorder_start(Recorder *recorder, GError **error) {
    g_assert(!recorder->is_started && recorder->engine->jobs_submitted == 0);
    RecorderOptions options = recorder->options;
    if (options.folder != NULL) {
        recorder->files = csv_files_open(&recorder->scope, options.folder, !options.no_tasks,
                                         options.log_events, error);
        if (recorder->files == NULL) return false;
        recorder->writes_tasks = !options.no_tasks;
        if (options.log_events) recorder->observer.logged = logged;
    }
    engine_observe(recorder->engine, &recorder->observer);
    job_groups_observe(recorder->classes, recorder->engine);
    job_groups_observe(recorder->partitions, recorder->engine);
    partition_shares_observe(recorder->partition_shares, recorder->engine);
    recorder->is_started = true;
    return true;
}

static bool belongs_to_node(const Constraints *constraints) {
    return constraints != NULL && constraints->pod != NULL && constraints->pod->belongs_to_node;
}

static uint64_t nodes_in_use(const Engine *engine) {
    uint64_t count = 0;
    for (AgentId id = 0; id < engine->scenario->agents.count; id++) {
        const Task *task = engine->agents[id].tasks.first;
        while (task != NULL && belongs_to_node(task->stage->spec->constraints))
            task = task->on_agent.next;
        count += task != NULL;
    }
    return count;
}

/* Readers may count on the places of the columns, so a new one goes last. */
static void summarize(const Recorder *recorder, const SummaryRow *row) {
    const Engine *engine = recorder->engine;
    bool of_run = row->kind == SUMMARY_OF_RUN;
    if (of_run) summary_text(row, "end_reason", end_reason_text(engine->end_reason));
    job_metrics_summarize_first(recorder->jobs, row);
    if (of_run) summary_number(row, "jain_index", fairness_mean_jain_index(recorder->fairness));
    share_metrics_summarize(recorder->shares, row);
    if (row->kind != SUMMARY_OF_ROLE)
        fairness_summarize(recorder->fairness, row,
                           share_metrics_contended_time(recorder->shares, row));
    resource_metrics_summarize(recorder->resources, row);
    if (of_run) {
        summary_count(row, "false_refusals", engine->rounding.false_refusals);
        summary_count(row, "ledger_faults", engine->rounding.ledger_faults);
        summary_count(row, "rows_skipped", engine->scenario->rows_skipped);
        summary_count(row, "rows_repaired", engine->scenario->rows_repaired);
    }
    summary_counters(row);
    if (of_run) {
        Time start = recorder->scope.window.from;
        Time end = MIN(recorder->scope.window.to, engine->now);
        summary_time(row, "window_start", start <= end ? start : TIME_UNSET);
        summary_time(row, "window_end", start <= end ? end : TIME_UNSET);
        summary_time(row, "end_time", engine->now);
    }
    job_metrics_summarize_last(recorder->jobs, row);
    /* A backlog sets the length of the queue itself. */
    if (of_run)
        summary_count(row, "queue_growing",
                      engine->workload->left_backlog == NULL &&
                          queue_trend_is_growing(&recorder->queue));
    resource_metrics_summarize_last(recorder->resources, row);
    if (of_run && space_find_resource(engine->space, POD_SLOTS) != NO_RESOURCE)
        summary_count(row, "nodes_in_use", nodes_in_use(engine));
}

static void fill_table(const Recorder *recorder, MetricTable *table, SummaryKind kind,
                       const char *const *tenants, const AccountGroupId *groups) {
    const MetricScope *scope = &recorder->scope;
    for (uint32_t id = 0; tenants[id] != NULL; id++) {
        names_intern(table->tenants, tenants[id]);
        summarize(recorder, &(SummaryRow){scope, table, kind, id, groups[id]});
        if (id == 0)
            VECTOR_RESERVE(table->values, table->values.count * g_strv_length((char **)tenants));
    }
    if (tenants[0] != NULL) return;
    /* With no tenant, a row that is thrown away names the columns. */
    summarize(recorder, &(SummaryRow){scope, table, kind, 0, scope->everyone});
    table->values.count = 0;
}

Results *recorder_preview(const Recorder *recorder) {
    const MetricScope *scope = &recorder->scope;
    const Scenario *scenario = recorder->engine->scenario;
    Results *results = results_new();
    fill_table(recorder, &results->summary, SUMMARY_OF_RUN, (const char *const[]){"", NULL},
               &scope->everyone);
    fill_table(recorder, &results->frameworks, SUMMARY_OF_FRAMEWORK,
               names_list(scenario->framework_names), scope->of_framework);
    fill_table(recorder, &results->roles, SUMMARY_OF_ROLE, names_list(scenario->space->roles.names),
               scope->of_role);
    job_groups_summarize(recorder->classes, NULL, &results->classes);
    job_groups_summarize(recorder->partitions, recorder->partition_shares, &results->partitions);
    return results;
}

Results *recorder_finish(Recorder *recorder, GError **error) {
    g_assert(recorder->is_started && recorder->engine->end_reason != END_NOT_YET);
    CsvFiles *files = recorder->files;
    if (!is_sound(recorder, error)) return NULL;
    if (recorder->engine->end_reason == END_INTERRUPTED) {
        if (files == NULL || csv_files_close(files, error))
            fail_with(error, ERROR_SYSTEM, "the run was interrupted");
        return NULL;
    }
    CdfPoint points[MAX_CDF_POINTS];
    for (JobCdf kind = 0; files != NULL && kind < CDF_COUNT; kind++)
        csv_files_write_cdf(files, kind, points, job_metrics_cdf(recorder->jobs, kind, points));
    if (files != NULL && !csv_files_close(files, error)) return NULL;
    g_autoptr(Results) results = recorder_preview(recorder);
    bool complete = is_sound(recorder, error) &&
                    (files == NULL || results_write(results, recorder->options.folder, error));
    return complete ? g_steal_pointer(&results) : NULL;
}
