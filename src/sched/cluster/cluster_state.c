#include "sched/cluster/cluster_state.h"

#include <math.h>
#include <string.h>

static void forget_conversions(ClusterAgent *known) {
    for (uint32_t i = 0; i < known->conversions.count; i++)
        conversion_clear(&known->conversions.at[i]);
    known->conversions.count = 0;
}

static void cluster_state_clear(ClusterState *cluster) {
    for (AgentId agent = 0; agent < cluster->count; agent++) {
        forget_conversions(&cluster->agents[agent]);
        g_free(cluster->agents[agent].conversions.at);
        bag_unref(cluster->agents[agent].total);
        bag_unref(cluster_node(cluster, agent)->unheld);
    }
    g_free(cluster->requirements.at);
    g_free(cluster->changed.at);
    g_free(cluster->withheld);
    g_free(cluster->withheld_cards);
}

ClusterState *cluster_state_new(Engine *engine, bool drains) {
    uint32_t count = engine->scenario->agents.count;
    uint16_t cards = engine->space->devices.shared ? (uint16_t)engine->space->devices.cards : 0;
    size_t node_size = node_free_size(engine->width) + cards * sizeof(CardAmount);
    ClusterState *cluster = OWN_NEW(engine->owner, ClusterState, 1);
    *cluster = (ClusterState){.engine = engine,
                              .width = engine->width,
                              .count = count,
                              .agents = OWN_NEW(engine->owner, ClusterAgent, count),
                              .nodes = OWN_NEW(engine->owner, char, count *node_size),
                              .node_free_size = node_size,
                              .free = OWN_NEW(engine->owner, double, engine->width),
                              .drains = drains};
    for (AgentId agent = 0; agent < count; agent++)
        *cluster_node(cluster, agent) = (NodeFree){.width = cluster->width, .cards = cards};
    VECTOR_PUSH(cluster->requirements, (Attributes){0}); /* ANY_AGENT */
    return OWN(engine->owner, cluster, cluster_state_clear);
}

uint32_t cluster_classify(ClusterState *cluster, const Constraints *constraints) {
    if (constraints == NULL || constraints->require.count == 0) return ANY_AGENT;
    Attributes wanted = constraints->require;
    for (uint32_t i = 0; i < cluster->requirements.count; i++)
        if (attributes_equal(cluster->requirements.at[i], wanted)) return i;
    if (cluster->requirements.count == CLUSTER_MAX_REQUIREMENTS) return ANY_AGENT;
    VECTOR_PUSH(cluster->requirements, wanted); /* The scenario owns them. */
    return cluster->requirements.count - 1;
}

static double margin_of(const Agent *agent, uint32_t resource) {
    return agent->exact_free == NULL ? 0 : agent->capacity[resource] * FLOAT_MARGIN;
}

static void set_free(ClusterState *cluster, AgentId id, uint32_t resource, double amount) {
    double *free = &cluster_node(cluster, id)->free[resource];
    if (cluster->agents[id].counted) cluster->free[resource] += amount - *free;
    *free = amount;
}

static double on_offer(const ClusterState *cluster, AgentId id, uint32_t resource) {
    double free = cluster->engine->agents[id].free[resource];
    if (G_UNLIKELY(cluster->withheld != NULL))
        free -= cluster->withheld[(size_t)id * cluster->width + resource];
    return not_below_zero(free);
}

static CardAmount card_on_offer(const ClusterState *cluster, AgentId id, uint32_t card) {
    size_t at = (size_t)id * cluster->engine->space->devices.cards + card;
    bool is_withheld = cluster->withheld_cards != NULL && cluster->withheld_cards[at] > 0;
    return is_withheld ? 0 : cluster->engine->cards[at];
}

static void read_amounts(ClusterState *cluster, AgentId id) {
    const Agent *agent = &cluster->engine->agents[id];
    for (uint32_t r = 0; r < cluster->width; r++)
        set_free(cluster, id, r, on_offer(cluster, id, r) + margin_of(agent, r));
    NodeFree *node = cluster_node(cluster, id);
    for (uint32_t card = 0; G_UNLIKELY(card < node->cards); card++)
        node_free_cards(node)[card] = card_on_offer(cluster, id, card);
    cluster_note_change(cluster, id);
}

void cluster_charge(ClusterState *cluster, const Task *task, int sign) {
    if (cluster->shows_proposal) return;
    NodeFree *node = cluster_node(cluster, task->agent);
    read_amounts(cluster, task->agent);
    if (G_LIKELY(!node->itemized)) return;
    if (sign > 0)
        bag_subtract(&node->unheld, task->granted);
    else if (cluster->engine->agents[task->agent].tasks.first != NULL)
        bag_add(&node->unheld, task->granted);
    else
        bag_replace(&node->unheld, bag_ref(cluster->agents[task->agent].total));
}

bool cluster_confirms(ClusterState *cluster, const Ask *ask, AgentId id) {
    const Agent *agent = &cluster->engine->agents[id];
    const Bag *demand = ask->stage->spec->demand;
    if (G_LIKELY(agent->exact_free == NULL) || engine_fits(cluster->engine, id, demand))
        return true;
    BAG_FOREACH_SCALAR (entry, demand) {
        ResourceId r = entry->resource;
        if (entry->booked <= agent->free[r] && entry->exact <= agent->exact_free[r]) continue;
        /* Short by more than rounding, so that plans agree in whatever order they add to it. */
        double less = entry->booked - MIN(margin_of(agent, r), entry->booked) / 2;
        set_free(cluster, id, r, MIN(less, nextafter(entry->booked, 0)));
    }
    cluster_note_change(cluster, id);
    return false;
}

bool cluster_confirms_cards(ClusterState *cluster, const Ask *ask, const Binding *binding) {
    NodeFree *node = cluster_node(cluster, binding->agent);
    if (G_LIKELY(node->cards == 0)) return true;
    const Bag *demand = ask->stage->spec->demand;
    CardSet cards = engine_short_cards(cluster->engine, binding, demand);
    if (card_set_is_empty(&cards)) return true;
    cluster->engine->rounding.false_refusals++;
    DEVICE_FOREACH (device, cluster->engine->space)
        CARD_FOREACH (card, &cards, device)
            node_free_cards(node)[card] = cards_needed(device, demand).share - 1;
    cluster_note_change(cluster, binding->agent);
    return false;
}

/* The operator's conversions outlive a change of the declared resources where they still can. */
static Bag *converted(const ClusterAgent *known, Bag *declared) {
    Bag *total = bag_ref(declared);
    for (uint32_t i = 0; i < known->conversions.count; i++)
        conversion_apply(&known->conversions.at[i], &total);
    return total;
}

static bool needs_items(const ClusterState *cluster, const Bag *total) {
    if (cluster->ignores_items) return false;
    return !bag_is_plain(total) || scenario_uses(cluster->engine->scenario, FEATURE_TASK_ITEMS);
}

static Bag *count_unheld(const ClusterState *cluster, AgentId id) {
    Bag *unheld = bag_ref(cluster->agents[id].total);
    for (Task *task = cluster->engine->agents[id].tasks.first; task != NULL;
         task = task->on_agent.next)
        bag_subtract(&unheld, task->granted);
    return unheld;
}

void cluster_propose(ClusterState *cluster, const Stage *stage, const Binding *binding, int sign) {
    NodeFree *node = cluster_node(cluster, binding->agent);
    double demand[MAX_RESOURCES];
    bag_amounts(stage->spec->demand, cluster->width, demand);
    if (binding->task != NULL)
        node_free_vacate(node, binding->task, -sign);
    else
        node_free_take(node, &(Ask){(Stage *)stage, demand, .cards = &binding->cards},
                       binding->granted, sign);
    for (uint32_t r = 0; cluster->agents[binding->agent].counted && r < cluster->width; r++)
        cluster->free[r] -= sign * demand[r];
    cluster_note_change(cluster, binding->agent);
}

void cluster_reread(ClusterState *cluster, AgentId agent) {
    NodeFree *node = cluster_node(cluster, agent);
    read_amounts(cluster, agent);
    if (node->itemized) bag_replace(&node->unheld, count_unheld(cluster, agent));
}

void cluster_withhold(ClusterState *cluster, AgentId agent, uint32_t resource, double amount) {
    if (cluster->withheld == NULL)
        cluster->withheld = g_new0(double, (size_t)cluster->count * cluster->width);
    double *withheld = &cluster->withheld[(size_t)agent * cluster->width + resource];
    *withheld += amount;
    if (*withheld < margin_of(&cluster->engine->agents[agent], resource)) *withheld = 0;
    read_amounts(cluster, agent);
}

void cluster_withhold_cards(ClusterState *cluster, AgentId agent, const CardSet *cards, int sign) {
    size_t count = cluster_node(cluster, agent)->cards;
    if (count == 0) return;
    if (cluster->withheld_cards == NULL)
        cluster->withheld_cards = g_new0(uint32_t, cluster->count * count);
    for (uint32_t card = 0; card < count; card++)
        if (card_set_has(cards, card))
            cluster->withheld_cards[agent * count + card] += (uint32_t)sign;
    read_amounts(cluster, agent);
}

static void recount_items(ClusterState *cluster, AgentId id) {
    ClusterAgent *known = &cluster->agents[id];
    NodeFree *node = cluster_node(cluster, id);
    bag_replace(&known->total, converted(known, cluster->engine->agents[id].resources));
    cluster->itemized -= node->itemized;
    node->itemized = needs_items(cluster, known->total);
    cluster->itemized += node->itemized;
    bag_replace(&node->unheld, node->itemized ? count_unheld(cluster, id) : NULL);
}

void cluster_agent_changed(ClusterState *cluster, AgentId agent, AgentChange change) {
    ClusterAgent *known = &cluster->agents[agent];
    if (change == AGENT_REMOVED) forget_conversions(known);
    recount_items(cluster, agent);
    for (uint32_t r = 0; r < cluster->width; r++) set_free(cluster, agent, r, 0);
    known->counted = agent_is_open(&cluster->engine->agents[agent]);
    read_amounts(cluster, agent);
}

/* Gives `total` out to the agent's tasks, oldest first, and returns the first that gets none. */
static Task *first_misfit(const Agent *agent, Bag *total) {
    g_autoptr(Bag) left = bag_ref(total);
    Task *task = agent->tasks.first;
    while (task != NULL && task->on_agent.next != NULL) task = task->on_agent.next;
    for (; task != NULL && bag_contains(left, task->granted); task = task->on_agent.previous)
        bag_subtract(&left, task->granted);
    return task;
}

void cluster_prepare_resize(ClusterState *cluster, AgentId agent, const Event *update) {
    if (!update->sets_resources) return;
    g_autoptr(Bag) total = converted(&cluster->agents[agent], update->resources);
    /* With plain amounts the engine's own rule is enough. */
    if (!cluster_node(cluster, agent)->itemized && !needs_items(cluster, total)) return;
    for (Task *task; (task = first_misfit(&cluster->engine->agents[agent], total)) != NULL;)
        engine_stop_task(cluster->engine, task, TASK_LOST);
}

bool cluster_operate(ClusterState *cluster, AgentId agent, const Operation *operation) {
    ClusterAgent *known = &cluster->agents[agent];
    g_auto(Conversion) conversion = {0};
    if (!cluster->engine->agents[agent].up || !operation_plan(operation, known->total, &conversion))
        return false;
    g_autoptr(Bag) unheld = count_unheld(cluster, agent);
    if (!conversion_apply(&conversion, &unheld)) return false;
    VECTOR_PUSH(known->conversions,
                (Conversion){bag_ref(conversion.consumed), bag_ref(conversion.produced)});
    recount_items(cluster, agent);
    cluster_note_change(cluster, agent);
    return true;
}

void cluster_read(const ClusterState *cluster, Readings *readings) {
    const ResourceSpace *space = cluster->engine->space;
    for (AgentId agent = 0; cluster->itemized > 0 && agent < cluster->count; agent++) {
        if (!cluster->engine->agents[agent].up) continue;
        BAG_FOREACH_SCALAR (entry, cluster_node(cluster, agent)->unheld)
            if (space->tags.at[entry->tag].role != NO_ID)
                readings->reserved_idle[entry->resource] += booked_value(space, entry->booked);
    }
}

/* These return what is wrong, or NULL. */
static const char *check_items(const ClusterState *cluster, AgentId id) {
    const ResourceSpace *space = cluster->engine->space;
    const Agent *agent = &cluster->engine->agents[id];
    for (const Task *task = agent->tasks.first; task != NULL; task = task->on_agent.next)
        BAG_FOREACH (entry, task->granted)
            if (!tag_serves(space, entry->tag, task->stage->job->role))
                return "a task holds what is reserved for another role";
    if (space->arithmetic == ARITHMETIC_FLOAT) return NULL;
    if (first_misfit(agent, cluster->agents[id].total) != NULL)
        return "its tasks hold more than it has";
    g_autoptr(Bag) unheld = count_unheld(cluster, id);
    const NodeFree *node = cluster_node(cluster, id);
    if (node->itemized && !bag_equal(unheld, node->unheld))
        return "what is held and what is free do not add up to its total";
    return NULL;
}

static const char *check_agent(const ClusterState *cluster, AgentId id) {
    const Agent *agent = &cluster->engine->agents[id];
    if (cluster->agents[id].counted != agent_is_open(agent))
        return "the model and the engine differ on whether it is open";
    if (!agent->up) return NULL;
    for (uint32_t r = 0; r < cluster->width; r++)
        if (fabs(cluster_node(cluster, id)->free[r] - on_offer(cluster, id, r)) >
            2 * margin_of(agent, r))
            return "its room is not the engine's";
    const NodeFree *node = cluster_node(cluster, id);
    double margin = agent->exact_free == NULL ? 0 : WHOLE_CARD * FLOAT_MARGIN;
    for (uint32_t card = 0; card < node->cards; card++)
        if (fabs((double)(node_free_cards(node)[card] - card_on_offer(cluster, id, card))) > margin)
            return "its cards are not the engine's";
    return cluster->itemized > 0 ? check_items(cluster, id) : NULL;
}

bool cluster_verify(const ClusterState *cluster, GError **error) {
    const Engine *engine = cluster->engine;
    double free[MAX_RESOURCES] = {0};
    for (AgentId id = 0; id < cluster->count; id++) {
        const char *fault = check_agent(cluster, id);
        if (fault != NULL)
            return fail_with(error, ERROR_CHECK, "agent '%s': %s",
                             engine->scenario->agents.at[id].name, fault);
        for (uint32_t r = 0; cluster->agents[id].counted && r < cluster->width; r++)
            free[r] += cluster_node(cluster, id)->free[r];
    }
    for (uint32_t r = 0; r < cluster->width; r++)
        if (fabs(free[r] - cluster->free[r]) > FLOAT_MARGIN * MAX(engine->capacity[r], 1))
            return fail_with(error, ERROR_CHECK, "the free %s are not the sum over the agents",
                             resource_name(engine->space, (ResourceId)r));
    return true;
}
