/* When and where a job could start, if running jobs ended at their limits. */
#include "models/slurm/fast/offer_total.h"
#include "models/slurm/internal.h"

#define FIRST_BATCH (30 * TIME_SECOND)

typedef struct {
    Controller *controller;
    const LineEntry *entry;
    const NodeSet *usable;
    uint64_t folded_usable;
    bool preempts;
    Vacancy *vacancy; /* That of now, until a job is removed. */
    OfferTotal total;
} Forecast;

static bool fits(Forecast *forecast) {
    return !offer_total_is_short(&forecast->total) &&
           select_nodes(forecast->controller->selector, &forecast->entry->request, forecast->usable,
                        forecast->vacancy, SELECT_TO_FORECAST);
}

/* The position of the first running job from `at` on that holds a usable node; or their count. */
static uint32_t next_holder(const Forecast *forecast, uint32_t at) {
    RunningJob *const *running = forecast->controller->running.at;
    uint32_t count = forecast->controller->running.count;
    while (at < count && ((running[at]->folded_nodes & forecast->folded_usable) == 0 ||
                          allocation_overlap(&running[at]->allocation, forecast->usable) == 0))
        at++;
    return at;
}

static void remove_job(Forecast *forecast, const RunningJob *job) {
    SlurmNodes *nodes = &forecast->controller->nodes;
    if (forecast->vacancy == &nodes->now) forecast->vacancy = slurm_nodes_begin_future(nodes);
    for (uint32_t i = 0; i < job->allocation.shares.count; i++) {
        AgentId node = job->allocation.shares.at[i].node;
        if (!node_set_has(forecast->usable, node)) continue;
        vacancy_add(nodes, forecast->vacancy, node, share_amounts(nodes, &job->allocation, i), 1);
        offer_total_update(&forecast->total, forecast->vacancy, node);
    }
}

static bool is_preemptible(const Forecast *forecast, const RunningJob *job) {
    return forecast->preempts && may_preempt(forecast->controller, forecast->entry, job);
}

static bool fits_by_preemption(Forecast *forecast) {
    VECTOR_FOREACH (job, forecast->controller->running)
        if (is_preemptible(forecast, *job)) remove_job(forecast, *job);
    return fits(forecast);
}

/* It removes jobs in the order of their ends, and tries again after each batch. Under select/linear
 * a batch is one job. Else it goes on while the next job to end, anywhere, ends within a width of
 * time from the first that was removed. That width doubles between batches. */
static Time remove_until_it_fits(Forecast *forecast, Time latest) {
    RunningJob *const *running = forecast->controller->running.at;
    uint32_t count = forecast->controller->running.count;
    Time origin = TIME_UNSET;
    Time width = FIRST_BATCH;
    Time last_end = TIME_UNSET; /* Of the batch that is under way. */
    for (uint32_t at = 0; (at = next_holder(forecast, at)) < count;) {
        const RunningJob *job = running[at++];
        if (is_preemptible(forecast, job)) continue;
        last_end = job->limit_end;
        if (last_end > latest) return TIME_FOREVER;
        remove_job(forecast, job);
        if (origin == TIME_UNSET) origin = last_end - last_end % FIRST_BATCH + FIRST_BATCH;
        while (at < count && is_preemptible(forecast, running[at])) at++;
        if (at == count) break;
        Time ahead = running[at]->limit_end - origin;
        if (ahead <= width && !forecast->controller->config->linear) continue;
        if (fits(forecast)) return last_end;
        while (ahead > width) width *= 2;
        last_end = TIME_UNSET;
    }
    return last_end != TIME_UNSET && fits(forecast) ? last_end : TIME_FOREVER;
}

Time forecast_start(Controller *controller, const LineEntry *entry, const NodeSet *usable,
                    Time latest) {
    Time now = controller->engine->now;
    Forecast forecast = {controller,
                         entry,
                         usable,
                         node_set_fold(usable),
                         may_preempt_any(controller, entry),
                         &controller->nodes.now,
                         offer_total_now(&controller->nodes, &entry->request, usable)};
    if (fits(&forecast) || (forecast.preempts && fits_by_preemption(&forecast))) return now;
    Time start = remove_until_it_fits(&forecast, latest);
    /* A job that has outrun its limit is expected to end in a moment. */
    return MAX(start, now + TIME_SECOND);
}
