#include "base/cache.h"
#include "base/inlining.h"
#include "engine/progress.h"
#include "metrics/internal.h"

/* Of one account and one resource. A Sum is in booked amounts times microseconds. What every task
 * adds to is kept apart from the rest, so that more of it stays in the cache. */
typedef struct {
    Sum used;
    WholeAmount written; /* The exact amounts of the tasks that started. */
} Usage;

typedef struct {
    WholeAmount quantization;
    Sum granted_extra, waste; /* Granted less used; and the same where it is positive. */
    Sum lost, preempted, overhead;
} Losses;

struct ResourceMetrics {
    const MetricScope *scope;
    bool rounds_grants;
    Usage *usage; /* Both by account, then resource. */
    Losses *losses;
    double capacity[MAX_RESOURCES], peak_capacity[MAX_RESOURCES]; /* By `whole_capacity`. */
    Time capacity_since;
    Sum capacity_time[MAX_RESOURCES]; /* In cpus or MB, times microseconds. */
    SampledMean stranded[MAX_RESOURCES], fragmentation[MAX_RESOURCES];
    TaskExcess excess;
};

ResourceMetrics *resource_metrics_new(const MetricScope *scope, bool rounds_grants) {
    const Engine *engine = scope->engine;
    ResourceMetrics *metrics = OWN_NEW(scope->owner, ResourceMetrics, 1);
    metrics->scope = scope;
    metrics->rounds_grants = rounds_grants;
    task_excess_init(&metrics->excess, scope);
    size_t count = ((size_t)scope->last_account + 1) * engine->width;
    metrics->usage = OWN_NEW(scope->owner, Usage, count);
    metrics->losses = OWN_NEW(scope->owner, Losses, count);
    return metrics;
}

/* Of its first resource, in both arrays. */
static size_t place_of(const ResourceMetrics *metrics, AccountId account) {
    return (size_t)account * metrics->scope->engine->width;
}

static void add_excess(ResourceMetrics *metrics, Losses *losses, const Task *task, double length) {
    const ResourceSpace *space = metrics->scope->engine->space;
    task_excess_read(&metrics->excess, task);
    VECTOR_FOREACH (gap, metrics->excess) {
        double booked = space->arithmetic == ARITHMETIC_FLOAT
                            ? whole_value(space, (WholeAmount)gap->amount)
                            : (double)(int64_t)gap->amount;
        sum_add(&losses[gap->resource].granted_extra, booked * length);
        if (booked > 0) sum_add(&losses[gap->resource].waste, booked * length);
    }
}

/* The parts of an attempt that do not bring its task nearer to its finish. */
OUT_OF_LINE static void add_costs(ResourceMetrics *metrics, Losses *losses, const Task *task,
                                  double length) {
    const Engine *engine = metrics->scope->engine;
    double work = window_overlap(&metrics->scope->window, task_work_start(engine, task),
                                 task_work_end(engine, task));
    bool is_dropped = task->status == TASK_PREEMPTED && !engine->checkpoint.enabled;
    BAG_FOREACH_SCALAR (entry, task->stage->spec->demand) {
        Losses *of = &losses[entry->resource];
        if (task->status == TASK_LOST) sum_add(&of->lost, entry->booked * work);
        if (is_dropped) sum_add(&of->preempted, entry->booked * work);
        sum_add(&of->overhead, entry->booked * (length - work));
    }
}

void resource_metrics_task_ended(ResourceMetrics *metrics, const Task *task) {
    const Engine *engine = metrics->scope->engine;
    double length = window_overlap(&metrics->scope->window, task->start, engine->now);
    size_t place = place_of(metrics, scope_account(metrics->scope, task->stage->job));
    Usage *usage = &metrics->usage[place];
    Losses *losses = &metrics->losses[place];
    bool is_measured = window_holds(&metrics->scope->window, task->start);
    BAG_FOREACH_SCALAR (entry, task->stage->spec->demand) {
        sum_add(&usage[entry->resource].used, entry->booked * length);
        if (!is_measured) continue;
        usage[entry->resource].written += (WholeAmount)entry->exact;
        Exact error = amount_quantization(engine->space, entry->booked, entry->exact);
        if (error != 0) losses[entry->resource].quantization += (WholeAmount)error;
    }
    if (task->status != TASK_FINISHED || task->past != NULL)
        add_costs(metrics, losses, task, length);
    if (task_has_own_grant(task)) add_excess(metrics, losses, task, length);
}

void resource_metrics_settle_capacity(ResourceMetrics *metrics) {
    const Engine *engine = metrics->scope->engine;
    double length = window_overlap(&metrics->scope->window, metrics->capacity_since, engine->now);
    double unit = whole_value(engine->space, 1);
    for (ResourceId r = 0; r < engine->width; r++) {
        sum_add(&metrics->capacity_time[r], metrics->capacity[r] * unit * length);
        metrics->capacity[r] = whole_capacity(engine, r);
        metrics->peak_capacity[r] = MAX(metrics->peak_capacity[r], metrics->capacity[r]);
    }
    metrics->capacity_since = engine->now;
}

void resource_metrics_add_sample(ResourceMetrics *metrics, Time time, const Sample *sample) {
    for (uint32_t r = 0; r < sample->width && window_holds(&metrics->scope->window, time); r++) {
        const SampleResource *at = &sample->resources[r];
        sampled_mean_add(&metrics->stranded[r], ratio(at->stranded, at->capacity));
        sampled_mean_add(&metrics->fragmentation[r], ratio(at->fragmentation, at->capacity));
    }
}

/* Of one group and one resource. */
typedef struct {
    double capacity, used, granted, lost, preempted, overhead, waste; /* In units times seconds. */
    WholeAmount written, quantization;
} Totals;

static Totals totals_of(const ResourceMetrics *metrics, const AccountGroup *group, ResourceId r) {
    Usage usage = {0};
    Losses all = {0};
    for (uint32_t i = 0; i < group->members.count; i++) {
        size_t place = place_of(metrics, group->members.at[i]) + r;
        usage.written += metrics->usage[place].written;
        sum_add(&usage.used, sum_value(metrics->usage[place].used));
        const Losses *own = &metrics->losses[place];
        all.quantization += own->quantization;
        sum_add(&all.granted_extra, sum_value(own->granted_extra));
        sum_add(&all.waste, sum_value(own->waste));
        sum_add(&all.lost, sum_value(own->lost));
        sum_add(&all.preempted, sum_value(own->preempted));
        sum_add(&all.overhead, sum_value(own->overhead));
    }
    double unit = metrics->scope->engine->space->steps_per_unit * (double)TIME_SECOND;
    return (Totals){.capacity = sum_value(metrics->capacity_time[r]) / (double)TIME_SECOND,
                    .used = sum_value(usage.used) / unit,
                    .granted = sum_value(usage.used) / unit + sum_value(all.granted_extra) / unit,
                    .lost = sum_value(all.lost) / unit,
                    .preempted = sum_value(all.preempted) / unit,
                    .overhead = sum_value(all.overhead) / unit,
                    .waste = sum_value(all.waste) / unit,
                    .written = usage.written,
                    .quantization = all.quantization};
}

void resource_metrics_summarize(const ResourceMetrics *metrics, const SummaryRow *row) {
    const Engine *engine = metrics->scope->engine;
    g_autofree Totals *of = g_new(Totals, engine->width);
    for (ResourceId r = 0; r < engine->width; r++)
        of[r] = totals_of(metrics, summary_group(row), r);
    SUMMARY_BY_RESOURCE(row, "utilization", ratio(of[r].used, of[r].capacity));
    SUMMARY_BY_RESOURCE(row, "granted_utilization", ratio(of[r].granted, of[r].capacity));
    SUMMARY_BY_RESOURCE(row, "used_seconds", of[r].used);
    SUMMARY_BY_RESOURCE(row, "lost_seconds", of[r].lost);
    SUMMARY_BY_RESOURCE(row, "preempted_seconds", of[r].preempted);
    if (row->kind == SUMMARY_OF_RUN) {
        const double *drift = engine->rounding.max_drift;
        const double *peak = metrics->peak_capacity;
        SUMMARY_BY_RESOURCE(row, "stranded", sampled_mean(metrics->stranded[r]));
        SUMMARY_BY_RESOURCE(row, "max_drift", drift[r]);
        SUMMARY_BY_RESOURCE(row, "relative_drift",
                            ratio(drift[r], whole_value(engine->space, (WholeAmount)peak[r])));
    }
    SUMMARY_BY_RESOURCE(row, "quantization", exact_to_double((Exact)of[r].quantization));
    SUMMARY_BY_RESOURCE(row, "relative_quantization",
                        ratio((double)of[r].quantization, (double)of[r].written));
    if (!metrics->rounds_grants) return;
    SUMMARY_BY_RESOURCE(row, "normalization_waste", of[r].waste);
    SUMMARY_BY_RESOURCE(row, "relative_normalization_waste", ratio(of[r].waste, of[r].granted));
}

void resource_metrics_prefetch(const ResourceMetrics *metrics, AccountId account) {
    prefetch_bytes(&metrics->usage[place_of(metrics, account)],
                   metrics->scope->engine->width * sizeof(Usage));
}

void resource_metrics_summarize_last(const ResourceMetrics *metrics, const SummaryRow *row) {
    SUMMARY_BY_RESOURCE(row, "overhead_seconds",
                        totals_of(metrics, summary_group(row), r).overhead);
    if (row->kind != SUMMARY_OF_RUN) return;
    DEVICE_FOREACH (device, metrics->scope->engine->space)
        summary_resource(row, "fragmentation", device->resource,
                         sampled_mean(metrics->fragmentation[device->resource]));
}
