/* What is free on each agent. Under `fixed` the doubles are exact and are all there is. Under
 * `float` they drift as any model's would, and exact amounts stand beside them. */
#include "base/inlining.h"
#include "engine/internal.h"

static bool is_float(const Engine *engine) {
    return engine->space->arithmetic == ARITHMETIC_FLOAT;
}

void accounting_open(Engine *engine) {
    size_t width = engine->width;
    size_t count = (size_t)engine->scenario->agents.count + 1;
    engine->agents = OWN_NEW(engine->owner, Agent, count);
    double *amounts = OWN_NEW(engine->owner, double, 2 * width * count + 1);
    Exact *exact = is_float(engine) ? OWN_NEW(engine->owner, Exact, width * count + 1) : NULL;
    for (size_t i = 0; i < count; i++) {
        engine->agents[i] = (Agent){.capacity = amounts + 2 * width * i,
                                    .free = amounts + 2 * width * i + width,
                                    .exact_free = exact == NULL ? NULL : exact + width * i,
                                    .active = true,
                                    .listed = true,
                                    .window_order = NOT_DUE,
                                    .window_start = TIME_FOREVER,
                                    .window_end = TIME_FOREVER};
    }
    engine->capacity = OWN_NEW(engine->owner, double, width + 1);
    engine->exact_capacity = OWN_NEW(engine->owner, Exact, width + 1);
    if (is_float(engine))
        internal(engine)->account_usage =
            OWN_NEW(engine->owner, Amount, width * engine->scenario->accounts.count + 1);
}

void accounting_add_exact(const Engine *engine, const Bag *bag, int sign, Exact *amounts) {
    BAG_FOREACH_SCALAR (entry, bag)
        amounts[entry->resource] += sign * amount_truth(engine->space, entry->booked, entry->exact);
}

static const Bag *revocable_in_use(const Engine *engine, const Agent *agent) {
    return internal(engine)->scheduler->uses_revocable ? agent->revocable : NULL;
}

void accounting_reset_agent(Engine *engine, Agent *agent) {
    bag_amounts(agent->resources, engine->width, agent->capacity);
    bag_accumulate(revocable_in_use(engine, agent), 1, agent->capacity);
    for (ResourceId r = 0; r < engine->width; r++) agent->free[r] = agent->capacity[r];
    for (const Task *task = agent->tasks.first; task != NULL; task = task->on_agent.next)
        bag_accumulate(task->stage->spec->demand, -1, agent->free);
    internal(engine)->revision++;
    if (!is_float(engine)) return;

    for (ResourceId r = 0; r < engine->width; r++) agent->exact_free[r] = 0;
    accounting_add_exact(engine, agent->resources, 1, agent->exact_free);
    accounting_add_exact(engine, revocable_in_use(engine, agent), 1, agent->exact_free);
    for (const Task *task = agent->tasks.first; task != NULL; task = task->on_agent.next)
        accounting_add_exact(engine, task->stage->spec->demand, -1, agent->exact_free);
}

void accounting_count_agent(Engine *engine, const Agent *agent, int sign) {
    accounting_add_exact(engine, agent->resources, sign, engine->exact_capacity);
    accounting_add_exact(engine, revocable_in_use(engine, agent), sign, engine->exact_capacity);
    for (ResourceId r = 0; r < engine->width; r++) {
        engine->capacity[r] = is_float(engine) ? exact_to_double(engine->exact_capacity[r])
                                               : engine->capacity[r] + sign * agent->capacity[r];
    }
    internal(engine)->revision++;
}

/* As in Mesos, a sum that undershoots 0 is cleared, and one that overshoots keeps a phantom. */
static void note_rounding(Engine *engine, Agent *agent, AccountId account, const BagEntry *entry,
                          int sign) {
    ResourceId r = entry->resource;
    if (agent->free[r] < 0 && agent->exact_free[r] >= 0) agent->free[r] = 0;
    if (internal(engine)->scheduler->notes_own_drift) return;

    Amount *usage = &internal(engine)->account_usage[(size_t)account * engine->width + r];
    usage->booked = MAX(usage->booked + sign * entry->booked, 0);
    usage->exact += sign * entry->exact;
    if (usage->exact == 0 && usage->booked > 0) engine->rounding.ledger_faults++;
    drift_note(engine->rounding.max_drift, r, usage->booked, usage->exact);
    drift_note(engine->rounding.max_drift, r, agent->free[r], agent->exact_free[r]);
}

OUT_OF_LINE static void charge_exactly(Engine *engine, Agent *agent, const Stage *stage, int sign) {
    accounting_add_exact(engine, stage->spec->demand, -sign, agent->exact_free);
    BAG_FOREACH_SCALAR (entry, stage->spec->demand)
        note_rounding(engine, agent, stage->job->account, entry, sign);
}

void accounting_charge(Engine *engine, Agent *agent, const Stage *stage, int sign) {
    bag_accumulate(stage->spec->demand, -sign, agent->free);
    internal(engine)->revision++;
    if (G_UNLIKELY(agent->exact_free != NULL)) charge_exactly(engine, agent, stage, sign);
}

Exact accounting_exact_free(const Engine *engine, const Agent *agent, ResourceId resource) {
    return amount_truth(engine->space, agent->free[resource],
                        agent->exact_free != NULL ? agent->exact_free[resource] : 0);
}

static bool doubles_have_room(const Engine *engine, const Agent *agent, const Bag *demand) {
    BAG_FOREACH_SCALAR (entry, demand)
        if (entry->booked > agent->free[entry->resource] && is_counted(engine, entry->resource))
            return false;
    return true;
}

bool accounting_has_room(const Engine *engine, const Agent *agent, const Bag *demand) {
    if (G_LIKELY(agent->exact_free == NULL)) return doubles_have_room(engine, agent, demand);
    return tasks_that_fit(engine, agent->exact_free, demand, 1) == 1;
}

bool engine_fits(Engine *engine, AgentId agent, const Bag *demand) {
    g_assert(agent < engine->scenario->agents.count);
    const Agent *state = &engine->agents[agent];
    if (!accounting_has_room(engine, state, demand) ||
        (shares_cards(engine) && cards_count_places(engine_cards(engine, agent), demand, 1) == 0))
        return false;
    if (state->exact_free == NULL || doubles_have_room(engine, state, demand)) return true;
    engine->rounding.false_refusals++;
    return false;
}

void accounting_read_drift(const Engine *engine, double *drift) {
    if (!is_float(engine) || internal(engine)->scheduler->notes_own_drift) return;
    devices_read_drift(engine, drift);
    for (ResourceId r = 0; r < engine->width; r++) {
        for (AgentId id = 0; id < engine->scenario->agents.count; id++) {
            const Agent *agent = &engine->agents[id];
            if (agent->up) drift_note(drift, r, agent->free[r], agent->exact_free[r]);
        }
        for (size_t account = 0; account < engine->scenario->accounts.count; account++) {
            const Amount *usage = &internal(engine)->account_usage[account * engine->width + r];
            drift_note(drift, r, usage->booked, usage->exact);
        }
    }
}

OUT_OF_LINE uint64_t tasks_that_fit(const Engine *engine, const Exact *room, const Bag *demand,
                                    uint64_t enough) {
    uint64_t tasks = enough;
    BAG_FOREACH_SCALAR (entry, demand) {
        if (!is_counted(engine, entry->resource)) continue;
        Exact need = amount_truth(engine->space, entry->booked, entry->exact);
        if (need > room[entry->resource]) return 0;
        if (tasks > 1 && room[entry->resource] / need < tasks)
            tasks = (uint64_t)(room[entry->resource] / need);
    }
    return tasks;
}

bool engine_spread_allows(const Engine *engine, const Stage *stage, AgentId agent) {
    if (!stage->spec->spread) return true;
    for (const Task *task = engine->agents[agent].tasks.first; task != NULL;
         task = task->on_agent.next)
        if (task->stage->spec->spread && gang_first(task->stage) == gang_first(stage)) return false;
    return true;
}
