/* When and where a job could start, if running jobs ended at their limits. */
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

/* Returns whether it held any usable node. */
static inline bool remove_job(Forecast *forecast, const RunningJob *job) {
    SlurmNodes *nodes = &forecast->controller->nodes;
    bool held_any = false;
    for (uint32_t i = 0; i < job->allocation.shares.count; i++) {
        AgentId node = job->allocation.shares.at[i].node;
        if (!node_set_has(forecast->usable, node)) continue;
        if (forecast->vacancy == &nodes->now) forecast->vacancy = slurm_nodes_begin_future(nodes);
        vacancy_add(nodes, forecast->vacancy, node, share_amounts(nodes, &job->allocation, i), 1);
        offer_total_update(&forecast->total, forecast->vacancy, node);
        held_any = true;
    }
    return held_any;
}

static bool is_preemptible(const Forecast *forecast, const RunningJob *job) {
    return forecast->preempts && may_preempt(forecast->controller, forecast->entry, job);
}

static bool fits_by_preemption(Forecast *forecast) {
    VECTOR_FOREACH (job, forecast->controller->running)
        if (is_preemptible(forecast, *job)) (void)remove_job(forecast, *job);
    return fits(forecast);
}

/* It removes jobs in the order of their ends, and tries again after each batch. Under select/linear
 * a batch is one job. Else it goes on while the next job to end, anywhere, ends within a width of
 * time from the first that was removed. That width doubles between batches. */
static Time remove_until_it_fits(Forecast *forecast, Time latest) {
    const Controller *controller = forecast->controller;
    Time origin = TIME_UNSET;
    Time width = FIRST_BATCH;
    Time last_end = TIME_UNSET; /* Of the batch that is under way. */
    bool follows_removal = false;
    VECTOR_FOREACH (job, controller->running) {
        if (is_preemptible(forecast, *job)) continue;
        Time end = (*job)->limit_end;
        if (follows_removal && (controller->config->linear || end - origin > width)) {
            if (fits(forecast)) return last_end;
            while (end - origin > width) width *= 2;
            last_end = TIME_UNSET;
        }
        if (end > latest && last_end == TIME_UNSET) return TIME_FOREVER;
        follows_removal = remove_job(forecast, *job);
        if (!follows_removal) continue;
        if (end > latest) return TIME_FOREVER;
        if (origin == TIME_UNSET) origin = end - end % FIRST_BATCH + FIRST_BATCH;
        last_end = end;
    }
    return last_end != TIME_UNSET && fits(forecast) ? last_end : TIME_FOREVER;
}

Time forecast_start(Controller *controller, const LineEntry *entry, const NodeSet *usable,
                    Time latest) {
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
