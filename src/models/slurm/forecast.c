#include "models/slurm/forecast.h"

#include "models/slurm/fast/offer_total.h"
#include "models/slurm/internal.h"

#define FIRST_BATCH (30 * TIME_SECOND)

typedef struct {
    Controller *controller;
    const LineEntry *entry;
    const NodeSet *usable;
    bool preempts;
    Vacancy *vacancy; /* That of now, until a job is removed. */
    OfferTotal total;
} Forecast;

static bool fits(Forecast *forecast) {
    return !offer_total_is_short(&forecast->total) &&
           select_nodes(forecast->controller->selector, &forecast->entry->request, forecast->usable,
                        forecast->vacancy, SELECT_TO_FORECAST);
}

static void remove_job(Forecast *forecast, const RunningJob *job) {
    SlurmNodes *nodes = &forecast->controller->nodes;
    if (forecast->vacancy == &nodes->now) forecast->vacancy = slurm_nodes_begin_future(nodes);
    for (uint32_t i = 0; i < job->allocation.shares.count; i++) {
        AgentId node = job->allocation.shares.at[i].node;
        if (!node_set_has(forecast->usable, node)) continue;
        offer_total_count(&forecast->total, forecast->vacancy, node, -1);
        vacancy_add(nodes, forecast->vacancy, node, share_amounts(nodes, &job->allocation, i), 1);
        offer_total_count(&forecast->total, forecast->vacancy, node, 1);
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

/* The position of the next job to end, from `at` on. */
static uint32_t next_to_end(const Forecast *forecast, uint32_t at) {
    const Controller *controller = forecast->controller;
    while (at < controller->running.count && is_preemptible(forecast, controller->running.at[at]))
        at++;
    return at;
}

/* It removes jobs in the order of their ends, and tries again after each batch. Under select/linear
 * a batch is one job. Else it goes on while the next job to end, anywhere, ends within a width of
 * time from the first that was removed. That width doubles between batches. */
static Time remove_until_it_fits(Forecast *forecast, Time latest) {
    const Controller *controller = forecast->controller;
    RunningJob *const *running = controller->running.at;
    uint32_t count = controller->running.count;
    Time origin = TIME_UNSET;
    Time width = FIRST_BATCH;
    Time last_end = TIME_UNSET; /* Of the batch that is under way. */
    for (uint32_t at = next_to_end(forecast, 0), next; at < count; at = next) {
        const RunningJob *it = running[at];
        next = next_to_end(forecast, at + 1);
        if (it->limit_end > latest && last_end == TIME_UNSET) return TIME_FOREVER;
        if (allocation_overlap(&it->allocation, forecast->usable) == 0) continue;
        if (it->limit_end > latest) return TIME_FOREVER;
        remove_job(forecast, it);
        last_end = it->limit_end;
        if (origin == TIME_UNSET) origin = last_end - last_end % FIRST_BATCH + FIRST_BATCH;
        if (!controller->config->linear && next < count) {
            if (running[next]->limit_end - origin <= width) continue;
            while (running[next]->limit_end - origin > width) width *= 2;
        }
        if (fits(forecast)) return last_end;
        last_end = TIME_UNSET;
    }
    return last_end != TIME_UNSET && fits(forecast) ? last_end : TIME_FOREVER;
}

Time forecast_start(Controller *controller, const LineEntry *entry, const NodeSet *usable,
                    Time latest) {
    if (node_set_count(usable) < entry->request.components->fewest_nodes) return TIME_FOREVER;
    Time now = controller->engine->now;
    Forecast forecast = {controller,
                         entry,
                         usable,
                         may_preempt_any(controller, entry),
                         &controller->nodes.now,
                         offer_total_now(&controller->nodes, &entry->request, usable)};
    if (fits(&forecast) || (forecast.preempts && fits_by_preemption(&forecast))) return now;
    Time start = remove_until_it_fits(&forecast, latest);
    /* A job that has outrun its limit is expected to end in a moment. */
    return MAX(start, now + TIME_SECOND);
}
