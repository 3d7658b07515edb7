/* The parts of the recorder. Each borrows what it is given, and the scope's owner frees it. */
#pragma once

#include "metrics/results.h"
#include "metrics/state/durations.h"
#include "metrics/state/holdings.h"

/* The metrics of the whole run, or of one tenant, as they are added to its table. Every row of a
 * table must be given the same metrics in the same order; the first names the columns. */
typedef enum {
    SUMMARY_OF_RUN,
    SUMMARY_OF_FRAMEWORK,
    SUMMARY_OF_ROLE,
    SUMMARY_OF_JOB_GROUP
} SummaryKind;

typedef struct {
    const MetricScope *scope;
    MetricTable *table;
    SummaryKind kind;
    uint32_t tenant; /* Its place in the table, which is its FrameworkId or RoleId. */
    AccountGroupId group;
} SummaryRow;

static inline const AccountGroup *summary_group(const SummaryRow *row) {
    return &row->scope->groups.at[row->group];
}

void summary_text(const SummaryRow *row, const char *name, const char *text); /* A static text. */
void summary_count(const SummaryRow *row, const char *name, uint64_t count);
void summary_time(const SummaryRow *row, const char *name, Time time); /* Or TIME_UNSET. */
void summary_number(const SummaryRow *row, const char *name, double number);
void summary_resource(const SummaryRow *row, const char *name, ResourceId r, double number);
void summary_counters(const SummaryRow *row); /* Those that the model has registered. */

/* Adds NAME.R for each reported resource, which the expression `number` knows as `r`. */
#define SUMMARY_BY_RESOURCE(row, name, number)                                                     \
    for (uint32_t nth = 0; nth < (row)->scope->reported_count; nth++) {                            \
        ResourceId r = (row)->scope->reported[nth];                                                \
        summary_resource(row, name, r, number);                                                    \
    }

/* The metrics of jobs and tasks: counts, waits, queued times, turnarounds and slowdown.
 *
 * A job counts if it was submitted in the window, and a task's wait if any of it lies there. What
 * is unfinished counts with the time that it has so far. A rejected job has no times. */
typedef struct {
    Time wait;       /* From its submission to the start of its first task. */
    Time turnaround; /* From its submission to its end. */
    Time queued;     /* In which it had a ready task waiting. */
    double bounded_slowdown;
    uint32_t preemptions; /* Of its tasks, with a gang counting as one. */
} JobTimes;

typedef struct JobMetrics JobMetrics;
JobMetrics *job_metrics_new(const MetricScope *scope, Spill *spill);

void job_metrics_tasks_ready(JobMetrics *metrics, const Stage *stage, uint32_t count);
void job_metrics_tasks_withdrawn(JobMetrics *metrics, const Stage *stage);
void job_metrics_prefetch(JobMetrics *metrics, AccountId account, const Job *job);
void job_metrics_task_started(JobMetrics *metrics, const Task *task);
void job_metrics_task_ended(JobMetrics *metrics, const Task *task);
JobTimes job_metrics_job_ended(JobMetrics *metrics, const Job *job);

/* A row's first columns and its last, which stay apart as readers may count on their places. */
void job_metrics_summarize_first(JobMetrics *metrics, const SummaryRow *row);
void job_metrics_summarize_last(JobMetrics *metrics, const SummaryRow *row);
uint64_t job_metrics_waiting_jobs(const JobMetrics *metrics); /* Those with a task that waits. */

/* Slowdowns are in millionths, as times are. */
typedef enum { CDF_OF_WAITS, CDF_OF_TURNAROUNDS, CDF_OF_SLOWDOWNS, CDF_COUNT } JobCdf;
uint32_t job_metrics_cdf(JobMetrics *metrics, JobCdf kind, CdfPoint points[MAX_CDF_POINTS]);

/* The exact time averages of dominant shares: each tenant's own, and Jain's index of those of the
 * frameworks that contend, which means that they want to start a task. The integrals move on only
 * when an instant has settled, so they never see a passing state or an idle instant. */
typedef struct ShareMetrics ShareMetrics;
ShareMetrics *share_metrics_new(Holdings *holdings);

void share_metrics_settle_capacity(ShareMetrics *metrics); /* First, if the cluster has changed. */
void share_metrics_prefetch(const ShareMetrics *metrics, AccountId account);
void share_metrics_settle(ShareMetrics *metrics); /* Of the groups that have changed. */

/* The microseconds in which the row's framework, or in the run's row any framework, contended. */
double share_metrics_contended_time(const ShareMetrics *metrics, const SummaryRow *row);
void share_metrics_summarize(const ShareMetrics *metrics, const SummaryRow *row);

/* The settled state at one moment, as far as the series need it. Amounts are in cpus and MB. */
typedef struct {
    double capacity, used, granted, offered, reserved_idle, pending, stranded;
    double drift, quantization, waste;
    double fragmentation; /* NAN unless it is a device. */
} SampleResource;

/* An account with running tasks, or waiting ones that it wants to start. */
typedef struct {
    AccountId account;
    uint64_t running, waiting;
    double amounts[]; /* `width` that it uses, then `width` that it waits for. */
} SampleDemand;

typedef struct {
    uint32_t width;
    SampleResource *resources;
    double *gauges;  /* For each gauge in order of registration, its `width` values. */
    double *weights; /* By RoleId. A GRcBox, shared while no weight changes. */
    uint32_t demand_count;
    char *demands; /* In order of framework. */
} Sample;

static inline size_t sample_demand_size(uint32_t width) {
    return sizeof(SampleDemand) + 2 * (size_t)width * sizeof(double);
}

static inline SampleDemand *sample_demand(const Sample *sample, uint32_t index) {
    return (SampleDemand *)(sample->demands + index * sample_demand_size(sample->width));
}

/* `weights` is shared, not copied. */
Sample sample_take(const Holdings *holdings, double *weights);
void sample_clear(Sample *sample);

/* Decides when to take samples, and hands them on in order of time.
 *
 * Samples fall on a grid, and the last is at the end of the run. With `sample_every` each is handed
 * on at once. Otherwise they are kept until the end, and whenever there would be too many the step
 * doubles and every other one is dropped, so that those which remain are evenly spaced. */
/* `repeated` means that the state is that of the call before. */
typedef void SampleReceiver(void *context, Time time, const Sample *sample, bool repeated);

typedef struct Sampler Sampler;
Sampler *sampler_new(const Holdings *holdings, Spill *spill, SampleReceiver *receive,
                     void *context);

/* The settled state holds from now until just before `next`. Returns when the next sample is due;
 * no call is needed until `next` is later than that. */
Time sampler_advance(Sampler *sampler, Time next);
void sampler_finish(Sampler *sampler);                      /* In the last settled state. */
bool sampler_check(const Sampler *sampler, GError **error); /* Whether it could go on. */

/* The metrics of each resource: its use over the window, what was lost of that, and the errors of
 * rounding. All but `stranded` and `fragmentation` are exact integrals or sums. */
typedef struct ResourceMetrics ResourceMetrics;
/* `rounds_grants` is whether the model may grant more than is asked. */
ResourceMetrics *resource_metrics_new(const MetricScope *scope, bool rounds_grants);

void resource_metrics_prefetch(const ResourceMetrics *metrics, AccountId account);
void resource_metrics_task_ended(ResourceMetrics *metrics, const Task *task);
/* In the first settled state, the last, and each in which the capacity may have changed. */
void resource_metrics_settle_capacity(ResourceMetrics *metrics);
void resource_metrics_add_sample(ResourceMetrics *metrics, Time time, const Sample *sample);

void resource_metrics_summarize(const ResourceMetrics *metrics, const SummaryRow *row);
void resource_metrics_summarize_last(const ResourceMetrics *metrics, const SummaryRow *row);

/* Each partition's dominant share of the cluster, and the run's metrics of fairness as they would
 * be if the partition, with its jobs, were the whole cluster. It is an Observer of its own. */
typedef struct PartitionShares PartitionShares;
/* `binds_jobs` is whether the model keeps jobs to their partitions' agents. NULL if there is no
 * partition, which the next takes. */
PartitionShares *partition_shares_new(const MetricScope *run, Spill *spill, bool binds_jobs);
void partition_shares_observe(PartitionShares *shares, Engine *engine);
void partition_shares_summarize(const PartitionShares *shares, const SummaryRow *row);

/* The metrics of jobs and of their resources, over named groups that cut across the tenants, such
 * as the scenario's classes. It is an Observer of its own, so a run without them pays nothing. */
typedef struct JobGroups JobGroups;
/* `member` is the offset in a Job of its index in `names`, or NO_ID. NULL if there are no names,
 * which the other two take. */
JobGroups *job_groups_new(const MetricScope *run, const Names *names, size_t member, Spill *spill,
                          bool rounds_grants);
void job_groups_observe(JobGroups *groups, Engine *engine); /* After whatever opens the window. */
/* `shares` is NULL unless the groups are the partitions. */
void job_groups_summarize(const JobGroups *groups, const PartitionShares *shares,
                          MetricTable *table);

/* What weighted DRF would give each account of a sample, if the cluster were one pool and tasks
 * could be divided.
 *
 * Every account grows in the proportions of its demand. Among siblings in the tree of roles, those
 * that still grow gain dominant share in proportion to their weights. An account stops when its
 * demand is met, or when a resource that it needs runs out. Accounts weigh 1, and those of a role
 * that also has child roles stand together as one more child. */
typedef struct {
    double met;   /* The fraction of its demand that it would get. */
    double slice; /* The fraction of the cluster that its weights entitle it to. */
} FairSharePortion;

typedef struct FairShareSolver FairShareSolver;
FairShareSolver *fair_share_new(const Scenario *scenario, Owner *owner);

/* One for each demand of the sample, valid until the next call. */
const FairSharePortion *fair_share_solve(FairShareSolver *solver, const Sample *sample);

/* The sampled metrics of fairness, which hold each framework against its fair share under DRF
 * (Ghodsi et al., NSDI 2011), and their means over the window. */
/* A framework with demand, in one sample. */
typedef struct {
    FrameworkId framework;
    uint32_t first_demand, demand_count; /* Its part of the sample. */
    uint64_t running, waiting;
    const double *used; /* By resource, in cpus or MB. */
    double dominant_share, fair_share;
    double gap;               /* The fair less the dominant share. */
    double sharing_incentive; /* What it runs, over what its own slice could run; or NAN. */
    double envy;              /* The most tasks that it would gain with another's resources. */
    bool starved;             /* It waits, with less than half of its fair share. */
} FairnessOfFramework;

typedef struct {
    VECTOR(FairnessOfFramework) frameworks;
    double jain_index, max_gap, min_sharing_incentive, max_envy; /* NAN if nobody has a value. */
    uint32_t starved;
} FairnessOfSample;

typedef struct Fairness Fairness;
Fairness *fairness_new(const MetricScope *scope);

/* Samples come in order of time, as from the sampler. The result is valid until the next call. */
const FairnessOfSample *fairness_add_sample(Fairness *fairness, Time time, const Sample *sample,
                                            bool repeated);

double fairness_mean_jain_index(const Fairness *fairness);
/* Of a framework, or of the worst off in each sample. A sample that catches a short wait would make
 * a whole step of it, so the exact `contended_time` caps the time starved. */
void fairness_summarize(const Fairness *fairness, const SummaryRow *row, double contended_time);

/* The CSV files that a run writes as it goes. A failed write is reported when they are closed. */
typedef struct CsvFiles CsvFiles;
/* `tasks` and `events` say whether those files are wanted. */
CsvFiles *csv_files_open(const MetricScope *scope, const char *folder, bool tasks, bool events,
                         GError **error);
bool csv_files_failed(const CsvFiles *files); /* Whether a write has failed so far. */
bool csv_files_close(CsvFiles *files, GError **error);

void csv_files_prefetch(const CsvFiles *files, const Job *job);
void csv_files_write_job(CsvFiles *files, const Job *job, const JobTimes *times);
void csv_files_write_task(CsvFiles *files, const Task *task);       /* They must be wanted. */
void csv_files_write_event(CsvFiles *files, const LogEntry *entry); /* They must be wanted. */
void csv_files_write_sample(CsvFiles *files, Time time, const Sample *sample,
                            const FairnessOfSample *fairness);
void csv_files_write_cdf(CsvFiles *files, JobCdf kind, const CdfPoint *points, uint32_t count);
