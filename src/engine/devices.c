/* What is free on each card, and which cards each task holds.
 *
 * While all tasks take whole cards, the amounts tell what fits, and the cards are only numbered.
 * Once they are shared, a task starts only where its cards have room. Under `float` a double drifts
 * beside each card's exact amount, as beside each agent's. */
#include "base/inlining.h"
#include "engine/internal.h"

static size_t first_card(const Engine *engine, AgentId agent) {
    return (size_t)agent * engine->space->devices.cards;
}

static double booked_share(const Device *device, const Bag *demand) {
    return MIN(bag_total(demand, device->resource), 1);
}

void devices_open(Engine *engine) {
    EngineInternal *own = internal(engine);
    const Devices *devices = &engine->space->devices;
    if (devices->count == 0) return;
    size_t cards = first_card(engine, engine->scenario->agents.count) + 1;
    engine->cards = OWN_NEW(engine->owner, CardAmount, cards);
    own->is_measured = OWN_NEW(engine->owner, bool, engine->scenario->agents.count + 1);
    own->task_cards = SLOTS_OF(CardSet);
    OWN(engine->owner, &own->task_cards, slots_clear);
    if (devices->shared && engine->space->arithmetic == ARITHMETIC_FLOAT)
        own->booked_cards = OWN_NEW(engine->owner, double, cards);
}

/* Works them out from the agent's tasks. An agent that has shrunk keeps the cards that are in use.
 * Returns the devices of which more are in use than it has. */
static ResourceMask recount(const Engine *engine, AgentId id, CardAmount *free) {
    const Agent *agent = &engine->agents[id];
    for (uint32_t card = 0; card < engine->space->devices.cards; card++) free[card] = WHOLE_CARD;
    for (const Task *task = agent->tasks.first; task != NULL; task = task->on_agent.next)
        cards_take(free, task->stage->spec->demand, task->cards, 1);
    ResourceMask lacking = 0;
    DEVICE_FOREACH (device, engine->space) {
        double idle = booked_value(engine->space, agent->capacity[device->resource]);
        for (uint32_t card = device->first; card < device->end; card++)
            idle -= free[card] < WHOLE_CARD;
        if (idle < 0) lacking |= RESOURCE_BIT(device->resource);
        for (uint32_t card = device->first; card < device->end; card++)
            if (free[card] == WHOLE_CARD && --idle < 0) free[card] = 0;
    }
    return lacking;
}

ResourceMask devices_reset_agent(Engine *engine, AgentId id) {
    EngineInternal *own = internal(engine);
    if (engine->cards == NULL) return 0;
    CardAmount *free = engine_cards(engine, id);
    ResourceMask lacking = recount(engine, id, free);
    for (uint32_t card = 0; own->booked_cards != NULL && card < engine->space->devices.cards;
         card++)
        own->booked_cards[first_card(engine, id) + card] = exact_to_double(free[card]);
    own->is_measured[id] = false;
    return lacking;
}

bool devices_choose(const Engine *engine, const Binding *binding, const Bag *demand,
                    CardSet *chosen) {
    return cards_choose(engine_cards(engine, binding->agent), demand,
                        card_set_is_empty(&binding->cards) ? NULL : &binding->cards, chosen);
}

OUT_OF_LINE static void charge_doubles(Engine *engine, const Task *task, int sign) {
    EngineInternal *own = internal(engine);
    const Bag *demand = task->stage->spec->demand;
    const CardAmount *free = engine_cards(engine, task->agent);
    double *booked = own->booked_cards + first_card(engine, task->agent);
    DEVICE_FOREACH (device, engine->space) {
        CARD_FOREACH (card, task->cards, device) {
            booked[card] = MAX(booked[card] - sign * booked_share(device, demand), 0);
            drift_note(engine->rounding.max_drift, device->resource, booked[card], free[card]);
        }
    }
}

static void charge(Engine *engine, const Task *task, int sign) {
    cards_take(engine_cards(engine, task->agent), task->stage->spec->demand, task->cards, sign);
    internal(engine)->is_measured[task->agent] = false;
    if (internal(engine)->booked_cards != NULL) charge_doubles(engine, task, sign);
}

void devices_task_started(Engine *engine, Task *task, const Binding *binding) {
    CardSet *cards = slots_at(&internal(engine)->task_cards, task->slot);
    /* There are too few only of a resource that the model does not count. */
    (void)devices_choose(engine, binding, task->stage->spec->demand, cards);
    task->cards = cards;
    charge(engine, task, 1);
}

void devices_task_ended(Engine *engine, const Task *task) {
    charge(engine, task, -1);
}

CardSet engine_short_cards(const Engine *engine, const Binding *binding, const Bag *demand) {
    const double *booked = internal(engine)->booked_cards;
    CardSet cards = {0};
    if (booked == NULL) return cards;
    DEVICE_FOREACH (device, engine->space)
        CARD_FOREACH (card, &binding->cards, device)
            if (booked[first_card(engine, binding->agent) + card] < booked_share(device, demand))
                card_set_add(&cards, card);
    return cards;
}

void devices_read_drift(const Engine *engine, double *drift) {
    const double *booked = internal(engine)->booked_cards;
    for (AgentId id = 0; booked != NULL && id < engine->scenario->agents.count; id++) {
        size_t first = first_card(engine, id);
        DEVICE_FOREACH (device, engine->space)
            for (uint32_t card = device->first; engine->agents[id].up && card < device->end; card++)
                drift_note(drift, device->resource, booked[first + card],
                           engine->cards[first + card]);
    }
}

/* Returns what is wrong, or NULL. */
static const char *check_device(const Engine *engine, AgentId id, const Device *device) {
    const Agent *agent = &engine->agents[id];
    CardAmount used[MAX_CARDS] = {0};
    for (const Task *task = agent->tasks.first; task != NULL; task = task->on_agent.next) {
        CardNeed need = cards_needed(device, task->stage->spec->demand);
        CARD_FOREACH (card, task->cards, device) {
            used[card] += need.share;
            need.cards--;
            if (used[card] > WHOLE_CARD) return "a card is overbooked";
        }
        if (need.cards != 0) return "a task holds other cards than it asks for";
    }
    const CardAmount *free = engine_cards(engine, id);
    int64_t cards = 0;
    for (uint32_t card = device->first; card < device->end; card++) {
        if (free[card] == 0 && used[card] == 0) continue;
        if (free[card] + used[card] != WHOLE_CARD)
            return "what is free on a card is not what its tasks leave";
        cards++;
    }
    bool has_all = cards == (int64_t)booked_value(engine->space, agent->capacity[device->resource]);
    return has_all ? NULL : "its cards are not those that it declares";
}

bool devices_verify_agent(const Engine *engine, AgentId id, GError **error) {
    DEVICE_FOREACH (device, engine->space) {
        if (device->first == device->end || !is_counted(engine, device->resource)) continue;
        const char *fault = check_device(engine, id, device);
        if (fault != NULL)
            return fail_with(error, ERROR_CHECK, "the %s of agent '%s': %s",
                             resource_name(engine->space, device->resource),
                             engine->scenario->agents.at[id].name, fault);
    }
    return true;
}
