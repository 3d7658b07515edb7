#include "metrics/internal.h"

struct JobGroups {
    Observer observer;
    const MetricScope *run;
    const Names *names;
    MetricScope scope;
    JobMetrics *jobs;
    ResourceMetrics *resources;
    bool cluster_changed;
};

static void job_submitted(Observer *observer, const Job *job G_GNUC_UNUSED) {
    JobGroups *groups = (JobGroups *)observer;
    groups->scope.window = groups->run->window;
}

static void tasks_ready(Observer *observer, const Stage *stage, uint32_t count) {
    job_metrics_tasks_ready(((JobGroups *)observer)->jobs, stage, count);
}

static void tasks_withdrawn(Observer *observer, const Stage *stage) {
    job_metrics_tasks_withdrawn(((JobGroups *)observer)->jobs, stage);
}

static void task_started(Observer *observer, const Task *task) {
    job_metrics_task_started(((JobGroups *)observer)->jobs, task);
}

static void task_ended(Observer *observer, const Task *task) {
    job_metrics_task_ended(((JobGroups *)observer)->jobs, task);
    resource_metrics_task_ended(((JobGroups *)observer)->resources, task);
}

static void job_ended(Observer *observer, const Job *job) {
    (void)job_metrics_job_ended(((JobGroups *)observer)->jobs, job);
}

static void cluster_changed(Observer *observer) {
    ((JobGroups *)observer)->cluster_changed = true;
}

static void settle_capacity(Observer *observer) {
    ((JobGroups *)observer)->cluster_changed = false;
    resource_metrics_settle_capacity(((JobGroups *)observer)->resources);
}

static void settled(Observer *observer, Time next G_GNUC_UNUSED) {
    if (((JobGroups *)observer)->cluster_changed) settle_capacity(observer);
}

JobGroups *job_groups_new(const MetricScope *run, const Names *names, size_t member, Spill *spill,
                          bool rounds_grants) {
    if (names == NULL || names_count(names) == 0) return NULL;
    JobGroups *groups = OWN_NEW(run->owner, JobGroups, 1);
    *groups = (JobGroups){.observer = {.job_submitted = job_submitted,
                                       .tasks_ready = tasks_ready,
                                       .tasks_withdrawn = tasks_withdrawn,
                                       .task_started = task_started,
                                       .task_ended = task_ended,
                                       .job_ended = job_ended,
                                       .cluster_changed = cluster_changed,
                                       .settled = settled,
                                       .ending = settle_capacity},
                          .run = run,
                          .names = names,
                          .cluster_changed = true};
    metric_scope_init_by(&groups->scope, run, member, names_count(names));
    groups->jobs = job_metrics_new(&groups->scope, spill);
    groups->resources = resource_metrics_new(&groups->scope, rounds_grants);
    return groups;
}

void job_groups_observe(JobGroups *groups, Engine *engine) {
    if (groups != NULL) engine_observe(engine, &groups->observer);
}

void job_groups_summarize(const JobGroups *groups, const PartitionShares *shares,
                          MetricTable *table) {
    for (uint32_t id = 0; groups != NULL && id < names_count(groups->names); id++) {
        SummaryRow row = {&groups->scope, table, SUMMARY_OF_JOB_GROUP, id, id};
        names_intern(table->tenants, names_text(groups->names, id));
        job_metrics_summarize_first(groups->jobs, &row);
        resource_metrics_summarize(groups->resources, &row);
        job_metrics_summarize_last(groups->jobs, &row);
        resource_metrics_summarize_last(groups->resources, &row);
        if (shares == NULL) continue;
        partition_shares_summarize(shares, &row);
        summary_counters(&row);
    }
}
