#include "models/slurm/fast/last_starter.h"

#include "models/slurm/fast/offer_total.h"

/* For each entry that is planned, so that a long line costs little more than the plans do. */
enum { MOST_LOOKED_AHEAD = 64 };

static bool applies(Controller *controller) {
    const Engine *engine = controller->engine;
    return shortcut_enabled(engine->shortcuts, SHORTCUT_LAST_STARTER) &&
           (engine->followed == NULL ||
            controller_record(controller, engine->followed)->pending.first == NULL);
}

bool last_starter_all_closed(Controller *controller, const bool *is_closed) {
    for (uint32_t i = 0; i < controller->partitions.count; i++)
        if (!is_closed[i] && controller->partitions.at[i].in_line > 0) return false;
    return applies(controller) &&
           shortcut_fired(controller->engine->shortcuts, SHORTCUT_LAST_STARTER);
}

static bool could_start(LastStarter *search, const LineEntry *entry) {
    const Controller *controller = search->controller;
    bool preempts = may_preempt_any(controller, entry);
    if (!preempts && entry->size.limit >= search->too_long) return false;
    NodeSet *usable = search->scratch;
    Time now = controller->engine->now;
    node_set_copy(usable, preempts ? controller->nodes.open : controller->nodes.now.has_cpus);
    bool has_any = time_table_narrow(search->table, usable, now, time_add(now, entry->size.limit));
    if (!has_any) search->too_long = MIN(search->too_long, entry->size.limit);
    if (!has_any || !node_set_intersect(usable, entry->request.eligible)) return false;
    OfferTotal total = offer_total_now(&controller->nodes, &entry->request, usable);
    return (preempts || !offer_total_is_short(&total)) && entry->job->stage != NULL &&
           !pending_is_throttled(entry->job) && limits_on_jobs(entry->limits, &entry->size) == NULL;
}

bool last_starter_is_past(LastStarter *search, const LineEntry *entry) {
    Controller *controller = search->controller;
    uint32_t tests = controller->config->scheduler.bf_max_job_test;
    if (!applies(controller) ||
        (uint32_t)g_tree_nnodes(controller->line) / MOST_LOOKED_AHEAD > tests)
        return false;
    const LineEntry *next = search->candidate != NULL ? search->candidate : entry;
    for (int i = 0; i < MOST_LOOKED_AHEAD && next != NULL && !could_start(search, next); i++)
        next = line_next(next);
    search->candidate = next == entry ? NULL : next;
    return next == NULL && shortcut_fired(controller->engine->shortcuts, SHORTCUT_LAST_STARTER);
}
