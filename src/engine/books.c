/* The engine's books. Under `fixed` the doubles are exact and are all there is. Under `float` they
 * drift as any model's would, and a twin beside them holds the truth. */
#include "engine/internal.h"

static bool is_float(const Engine *engine) {
    return engine->space->arithmetic == ARITHMETIC_FLOAT;
}

/* The first agent's arrays are the start of one block for all, so there is always one agent. */
void books_open(Engine *engine) {
    size_t width = engine->width;
    size_t count = (size_t)engine->scenario->agents.count + 1;
    engine->agents = g_new0(Agent, count);
    double *amounts = g_new0(double, 2 * width * count + 1);
    Exact *twins = is_float(engine) ? g_new0(Exact, width * count + 1) : NULL;
    for (size_t i = 0; i < count; i++) {
        engine->agents[i] = (Agent){.capacity = amounts + 2 * width * i,
                                    .free = amounts + 2 * width * i + width,
                                    .exact_free = twins == NULL ? NULL : twins + width * i,
                                    .active = true,
                                    .listed = true,
                                    .window_order = NOT_DUE,
                                    .window_start = TIME_FOREVER,
                                    .window_end = TIME_FOREVER};
    }
    engine->capacity = g_new0(double, width + 1);
    engine->exact_capacity = g_new0(Exact, width + 1);
    if (is_float(engine))
        engine->account_books = g_new0(Amount, width * engine->scenario->accounts.count + 1);
}

void books_close(Engine *engine) {
    g_free(engine->agents[0].capacity);
    g_free(engine->agents[0].exact_free);
    g_free(engine->agents);
    g_free(engine->capacity);
    g_free(engine->exact_capacity);
    g_free(engine->account_books);
}

void books_add_truth(const Engine *engine, const Bag *bag, int sign, Exact *amounts) {
    BAG_FOREACH_SCALAR (entry, bag)
        amounts[entry->resource] += sign * amount_truth(engine->space, entry->booked, entry->exact);
}

static const Bag *revocable_in_use(const Engine *engine, const Agent *agent) {
    return engine->scheduler->uses_revocable ? agent->revocable : NULL;
}

void books_reset_agent(Engine *engine, Agent *agent) {
    bag_amounts(agent->resources, engine->width, agent->capacity);
    bag_accumulate(revocable_in_use(engine, agent), 1, agent->capacity);
    for (ResourceId r = 0; r < engine->width; r++) agent->free[r] = agent->capacity[r];
    for (const Task *task = agent->tasks; task != NULL; task = task->next_on_agent)
        bag_accumulate(task->stage->spec->demand, -1, agent->free);
    engine->revision++;
    if (!is_float(engine)) return;

    for (ResourceId r = 0; r < engine->width; r++) agent->exact_free[r] = 0;
    books_add_truth(engine, agent->resources, 1, agent->exact_free);
    books_add_truth(engine, revocable_in_use(engine, agent), 1, agent->exact_free);
    for (const Task *task = agent->tasks; task != NULL; task = task->next_on_agent)
        books_add_truth(engine, task->stage->spec->demand, -1, agent->exact_free);
}

void books_count_agent(Engine *engine, const Agent *agent, int sign) {
    books_add_truth(engine, agent->resources, sign, engine->exact_capacity);
    books_add_truth(engine, revocable_in_use(engine, agent), sign, engine->exact_capacity);
    for (ResourceId r = 0; r < engine->width; r++) {
        engine->capacity[r] = is_float(engine) ? exact_to_double(engine->exact_capacity[r])
                                               : engine->capacity[r] + sign * agent->capacity[r];
    }
    engine->revision++;
}

/* As in Mesos, a book that undershoots 0 is cleared, and one that overshoots keeps a phantom. */
static void note_rounding(Engine *engine, Agent *agent, AccountId account, const BagEntry *entry,
                          int sign) {
    ResourceId r = entry->resource;
    if (agent->free[r] < 0 && agent->exact_free[r] >= 0) agent->free[r] = 0;
    if (engine->scheduler->keeps_own_books) return;

    Amount *book = &engine->account_books[(size_t)account * engine->width + r];
    book->booked = MAX(book->booked + sign * entry->booked, 0);
    book->exact += sign * entry->exact;
    if (book->exact == 0 && book->booked > 0) engine->rounding.ledger_faults++;
    drift_note(engine->rounding.max_drift, r, book->booked, book->exact);
    drift_note(engine->rounding.max_drift, r, agent->free[r], agent->exact_free[r]);
}

void books_charge(Engine *engine, Agent *agent, const Stage *stage, int sign) {
    const Bag *demand = stage->spec->demand;
    bag_accumulate(demand, -sign, agent->free);
    engine->revision++;
    if (G_LIKELY(agent->exact_free == NULL)) return;
    books_add_truth(engine, demand, -sign, agent->exact_free);
    BAG_FOREACH_SCALAR (entry, demand)
        note_rounding(engine, agent, stage->job->account, entry, sign);
}

Exact books_free(const Engine *engine, const Agent *agent, ResourceId resource) {
    return amount_truth(engine->space, agent->free[resource],
                        agent->exact_free != NULL ? agent->exact_free[resource] : 0);
}

static bool doubles_have_room(const Engine *engine, const Agent *agent, const Bag *demand) {
    BAG_FOREACH_SCALAR (entry, demand)
        if (entry->booked > agent->free[entry->resource] && is_counted(engine, entry->resource))
            return false;
    return true;
}

bool books_have_room(const Engine *engine, const Agent *agent, const Bag *demand) {
    if (G_LIKELY(agent->exact_free == NULL)) return doubles_have_room(engine, agent, demand);
    return tasks_that_fit(engine, agent->exact_free, demand, 1) == 1;
}

bool engine_fits(Engine *engine, AgentId agent, const Bag *demand) {
    const Agent *state = &engine->agents[agent];
    if (!books_have_room(engine, state, demand)) return false;
    if (state->exact_free == NULL || doubles_have_room(engine, state, demand)) return true;
    engine->rounding.false_refusals++;
    return false;
}

void books_read_drift(const Engine *engine, double *drift) {
    if (!is_float(engine) || engine->scheduler->keeps_own_books) return;
    for (ResourceId r = 0; r < engine->width; r++) {
        for (AgentId id = 0; id < engine->scenario->agents.count; id++) {
            const Agent *agent = &engine->agents[id];
            if (agent->up) drift_note(drift, r, agent->free[r], agent->exact_free[r]);
        }
        for (size_t account = 0; account < engine->scenario->accounts.count; account++) {
            const Amount *book = &engine->account_books[account * engine->width + r];
            drift_note(drift, r, book->booked, book->exact);
        }
    }
}
