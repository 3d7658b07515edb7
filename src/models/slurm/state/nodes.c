#include "models/slurm/state/nodes.h"

static Vacancy vacancy_new(const SlurmNodes *nodes) {
    Owner *owner = nodes->engine->owner;
    return (Vacancy){OWN_NEW(owner, int64_t, (size_t)nodes->count * nodes->columns + 1),
                     node_set_new(owner, nodes->count)};
}

Vacancy *slurm_nodes_begin_future(SlurmNodes *nodes) {
    memcpy(nodes->future.amounts, nodes->now.amounts,
           (size_t)nodes->count * nodes->columns * sizeof(int64_t));
    node_set_copy(nodes->future.has_cpus, nodes->now.has_cpus);
    return &nodes->future;
}

static uint32_t count_in(const Scenario *scenario, Attributes attributes, const char *name,
                         uint32_t least) {
    uint32_t word = names_find(scenario->words, name);
    int64_t count = 1;
    for (uint32_t i = 0; i < attributes.count; i++)
        if (attributes.at[i].name == word)
            (void)integer_parse(names_text(scenario->words, attributes.at[i].value), &count);
    return (uint32_t)CLAMP(count, least, UINT32_MAX);
}

static void configure(SlurmNodes *nodes, AgentId id, const Bag *resources, Attributes attributes) {
    const Scenario *scenario = nodes->engine->scenario;
    SlurmNode *node = &nodes->at[id];
    node->attributes = attributes;
    node->weight = count_in(scenario, attributes, SLURM_WEIGHT, 0);
    node->threads = count_in(scenario, attributes, SLURM_THREADS, 1);

    Exact totals[MAX_COLUMNS] = {0};
    BAG_FOREACH_SCALAR (entry, resources)
        totals[nodes->column_of[entry->resource]] +=
            amount_truth(scenario->space, entry->booked, entry->exact);
    /* Each task takes a cpu. If the scenario has none, a node gets enough never to run out first.
     */
    for (uint32_t column = COLUMN_MEM; slurm_nodes_lack_cpus(nodes) && column < nodes->columns;
         column++)
        totals[COLUMN_CPUS] += totals[column];
    totals[COLUMN_CPUS] = MIN(totals[COLUMN_CPUS], INT32_MAX * EXACT_ONE);
    int64_t *size = &nodes->sizes[(size_t)id * nodes->columns];
    int64_t growth[MAX_COLUMNS];
    for (uint32_t column = 0; column < nodes->columns; column++) {
        growth[column] = (int64_t)(totals[column] / EXACT_ONE) - size[column];
        size[column] += growth[column];
    }
    vacancy_add(nodes, &nodes->now, id, growth, 1);
    vacancy_add(nodes, &nodes->empty, id, growth, 1);
}

static void assign_columns(SlurmNodes *nodes) {
    static const char *const names[] = {"cpus", "mem", "gpus"};
    const ResourceSpace *space = nodes->engine->space;
    for (; nodes->columns < G_N_ELEMENTS(names); nodes->columns++)
        nodes->resource_in[nodes->columns] = space_find_resource(space, names[nodes->columns]);
    for (ResourceId r = 0; r < nodes->engine->width; r++) {
        uint32_t column = 0;
        while (column < nodes->columns && nodes->resource_in[column] != r) column++;
        if (column == nodes->columns && space->types[r] == TYPE_SCALAR)
            nodes->resource_in[nodes->columns++] = r;
        nodes->column_of[r] = column;
    }
}

static bool is_same_place(Place a, Place b) {
    return a.file == b.file && a.line == b.line && a.column == b.column;
}

void slurm_nodes_init(SlurmNodes *nodes, const Engine *engine) {
    uint32_t count = engine->scenario->agents.count;
    *nodes = (SlurmNodes){.engine = engine,
                          .count = count,
                          .at = OWN_NEW(engine->owner, SlurmNode, count),
                          .offers = OWN_NEW(engine->owner, int64_t, count),
                          .open = node_set_new(engine->owner, count),
                          .held_whole = node_set_new(engine->owner, count),
                          .in_maintenance_plan = node_set_new(engine->owner, count)};
    assign_columns(nodes);
    nodes->sizes = OWN_NEW(engine->owner, int64_t, (size_t)count * nodes->columns);
    nodes->now = vacancy_new(nodes);
    nodes->empty = vacancy_new(nodes);
    nodes->future = vacancy_new(nodes);
    for (AgentId id = 0; id < count; id++) {
        const AgentSpec *agent = &engine->scenario->agents.at[id];
        bool goes_on = id > 0 && is_same_place(agent[-1].place, agent->place);
        nodes->at[id].line = goes_on ? nodes->at[id - 1].line : id;
        configure(nodes, id, agent->resources, agent->attributes);
    }
}

void slurm_nodes_update(SlurmNodes *nodes, AgentId node) {
    const Agent *agent = &nodes->engine->agents[node];
    node_set_put(nodes->open, node, agent_is_open(agent));
    node_set_put(nodes->in_maintenance_plan, node, agent->window_start != TIME_FOREVER);
    if (agent->present) configure(nodes, node, agent->resources, agent->attributes);
}

Time slurm_nodes_avoid_maintenance(const SlurmNodes *nodes, NodeSet *set, Time from, Time length) {
    Time first_end = TIME_FOREVER;
    NODE_SET_FOREACH (node, nodes->in_maintenance_plan) {
        const Agent *agent = &nodes->engine->agents[node];
        if (!node_set_has(set, node) || agent->window_end <= from ||
            agent->window_start >= time_add(from, length))
            continue;
        node_set_put(set, node, false);
        first_end = MIN(first_end, agent->window_end);
    }
    return first_end;
}
