#include "models/kubernetes/state/nodes.h"

#include <math.h>
#include <stdlib.h>

static void nodes_clear(NodeCache *nodes) {
    for (AgentId node = 0; node < nodes->cluster->count; node++) {
        g_free(nodes->info[node].nominees.at);
        g_free(nodes->tiers[node].tiers.at);
        g_free(nodes->tiers[node].loads.at);
    }
    for (uint32_t slot = 0; slot < nodes->nominations.block_count * SLOTS_PER_BLOCK; slot++)
        g_free(((NodeList *)slots_at(&nodes->nominations, slot))->at);
    slots_clear(&nodes->nominations);
}

NodeCache *nodes_new(ClusterState *cluster, Quotas *quotas) {
    Engine *engine = cluster->engine;
    size_t count = (size_t)cluster->count + 1;
    NodeCache *nodes = OWN_NEW(engine->owner, NodeCache, 1);
    *nodes = (NodeCache){.engine = engine,
                         .cluster = cluster,
                         .room = room_index_new(cluster),
                         .quotas = quotas,
                         .cpus = space_find_resource(engine->space, "cpus"),
                         .mem = space_find_resource(engine->space, "mem"),
                         .slots = space_find_resource(engine->space, POD_SLOTS),
                         .info = OWN_NEW(engine->owner, NodeInfo, count),
                         .usage = OWN_NEW(engine->owner, NodeUsage, engine->width * count),
                         .tiers = OWN_NEW(engine->owner, NodeTiers, count),
                         .nominations = SLOTS_OF(NodeList),
                         .lowest_priority = INT32_MAX,
                         .order = OWN_NEW(engine->owner, AgentId, 2 * count),
                         .position = OWN_NEW(engine->owner, uint32_t, count)};
    return OWN(engine->owner, nodes, nodes_clear);
}

/* In the units of a NodeUsage. */
static void read_whole_amounts(const NodeCache *nodes, const Bag *bag, double *amounts) {
    for (uint32_t r = 0; r < nodes->engine->width; r++) amounts[r] = 0;
    BAG_FOREACH_SCALAR (entry, bag) {
        double scale = entry->resource == nodes->mem ? 0x1p20 : 1000;
        amounts[entry->resource] += round((double)entry->exact * scale / (double)EXACT_ONE);
    }
}

void nodes_read_requests(const NodeCache *nodes, const Stage *stage, PodRequests *requests) {
    double *requested = requests->requested;
    double *with_defaults = requests->with_defaults;
    read_whole_amounts(nodes, stage->spec->demand, requested);
    for (uint32_t r = 0; r < nodes->engine->width; r++) with_defaults[r] = requested[r];
    const Pod *pod = pod_of(stage);
    if (nodes->cpus != NO_RESOURCE) {
        if (requested[nodes->cpus] == 0) with_defaults[nodes->cpus] = DEFAULT_MILLICORES;
        if (pod != NULL) with_defaults[nodes->cpus] = (double)pod->scored_millicores;
    }
    if (nodes->mem == NO_RESOURCE) return;
    if (requested[nodes->mem] == 0) with_defaults[nodes->mem] = DEFAULT_MEMORY_BYTES;
    if (pod != NULL) with_defaults[nodes->mem] = (double)pod->scored_memory_bytes;
    if (pod != NULL) requested[nodes->mem] = (double)pod->memory_bytes;
}

static void take_slot(NodeInfo *info, const Stage *stage, int sign) {
    info->free_slots -= sign;
    if (pod_of(stage) != NULL) info->free_bytes -= sign * pod_of(stage)->memory_bytes;
}

/* A node that does not have the resource `pods` takes any number of them. */
static void count_slots(const NodeCache *nodes, AgentId node, NodeInfo *info) {
    double slots =
        nodes->slots != NO_RESOURCE ? nodes_usage(nodes, nodes->slots)[node].allocatable : 0;
    info->free_slots = slots > 0 ? (int64_t)(slots / 1000) : INT32_MAX;
    info->free_bytes =
        nodes->mem != NO_RESOURCE ? (int64_t)nodes_usage(nodes, nodes->mem)[node].allocatable : 0;
    const Task *task = nodes->engine->agents[node].tasks.first;
    for (; task != NULL; task = task->on_agent.next) take_slot(info, task->stage, 1);
}

void nodes_note_gain(NodeCache *nodes, AgentId node) {
    nodes->gained[nodes->gains % RECENT_GAINS] = node;
    nodes->gains += node != NO_ID ? 1 : RECENT_GAINS + 1;
}

void nodes_agent_changed(NodeCache *nodes, AgentId node, AgentChange change) {
    cluster_agent_changed(nodes->cluster, node, change);
    double allocatable[MAX_RESOURCES];
    read_whole_amounts(nodes, nodes->engine->agents[node].resources, allocatable);
    for (ResourceId r = 0; r < nodes->engine->width; r++)
        nodes_usage(nodes, r)[node].allocatable = allocatable[r];
    count_slots(nodes, node, &nodes->info[node]);
    nodes_note_gain(nodes, NO_ID);
    nodes->is_stale = true;
}

static int ascending(const void *a, const void *b) {
    return *(const uint64_t *)a < *(const uint64_t *)b ? -1 : 1;
}

/* The first node of each zone, then the second of each, and so on. */
static void interleave_zones(NodeCache *nodes) {
    const Names *words = nodes->engine->scenario->words;
    uint32_t key = names_find(words, ZONE_LABEL);
    g_autofree uint32_t *listed = g_new0(uint32_t, names_count(words) + 1); /* By zone. */
    g_autofree uint64_t *turns = g_new(uint64_t, nodes->cluster->count + 1);
    nodes->count = 0;
    for (AgentId node = 0; node < nodes->cluster->count; node++) {
        uint32_t zone = MIN(label_value(nodes_labels(nodes, node), key), names_count(words));
        if (nodes->engine->agents[node].present)
            turns[nodes->count++] = (uint64_t)listed[zone]++ << 32 | node;
    }
    qsort(turns, nodes->count, sizeof *turns, ascending);
    for (uint32_t i = 0; i < nodes->count; i++) nodes->order[i] = (AgentId)turns[i];
}

void nodes_refresh(NodeCache *nodes) {
    if (!nodes->is_stale) return;
    nodes->is_stale = false;
    nodes->refreshes++;
    interleave_zones(nodes);
    nodes->any_closed = nodes->count < nodes->cluster->count;
    for (uint32_t position = 0; position < nodes->count; position++) {
        AgentId node = nodes->order[nodes->count + position] = nodes->order[position];
        nodes->position[node] = position;
        nodes->any_closed |= !agent_is_open(&nodes->engine->agents[node]);
        const KubeNode *spec = nodes_spec(nodes, node);
        if (spec == NULL) continue;
        nodes->any_closed |= spec->unschedulable;
        for (uint32_t i = 0; i < spec->taint_count; i++)
            nodes->any_taint[spec->taints[i].effect] = true;
    }
}

static void note_change(NodeCache *nodes, AgentId node) {
    nodes->recent[nodes->changes++ % RECENT_CHANGES] = node;
}

void nodes_add_usage(NodeCache *nodes, const Stage *stage, AgentId node, int sign) {
    PodRequests requests;
    nodes_read_requests(nodes, stage, &requests);
    for (ResourceId r = 0; r < nodes->engine->width; r++) {
        nodes_usage(nodes, r)[node].requested += sign * requests.requested[r];
        nodes_usage(nodes, r)[node].with_defaults += sign * requests.with_defaults[r];
    }
    note_change(nodes, node);
}

void nodes_charge(NodeCache *nodes, const Task *task, int sign) {
    cluster_charge(nodes->cluster, task, sign);
    nodes_add_usage(nodes, task->stage, task->agent, sign);
    take_slot(&nodes->info[task->agent], task->stage, sign);
    nodes->info[task->agent].has_tiers = false;
    if (sign < 0) nodes_note_gain(nodes, task->agent);
    if (task->stage->spec->preemptible)
        nodes->lowest_priority = MIN(nodes->lowest_priority, pod_priority(task->stage));
}

void nominate(NodeCache *nodes, const Stage *stage, AgentId node) {
    NodeList *list = slots_at(&nodes->nominations, stage->slot);
    g_assert(list->count < stage->waiting);
    VECTOR_PUSH(*list, node);
    VECTOR_PUSH(nodes->info[node].nominees, stage);
    quotas_propose(nodes->quotas, stage, 1);
    nodes->nominee_count++;
    note_change(nodes, node);
}

void nomination_withdraw(NodeCache *nodes, const Stage *stage, AgentId node) {
    NodeList *list = slots_at(&nodes->nominations, stage->slot);
    g_assert(list->count > 0);
    uint32_t i = --list->count;
    while (list->at[i] != node) i--;
    list->at[i] = list->at[list->count];
    NodeInfo *info = &nodes->info[node];
    for (i = --info->nominees.count; info->nominees.at[i] != stage;) i--;
    info->nominees.at[i] = info->nominees.at[info->nominees.count];
    quotas_propose(nodes->quotas, stage, -1);
    nodes->nominee_count--;
    note_change(nodes, node);
}

bool nominations_clear(NodeCache *nodes, const Stage *stage) {
    const NodeList *list = nominations_of(nodes, stage);
    bool had_any = list->count > 0;
    while (list->count > 0) {
        nodes_note_gain(nodes, list->at[list->count - 1]);
        nomination_withdraw(nodes, stage, list->at[list->count - 1]);
    }
    return had_any;
}

bool gang_is_nominated(NodeCache *nodes, const Stage *stage) {
    GANG_FOREACH (member, stage)
        if (nominations_of(nodes, member)->count > 0) return true;
    return false;
}

bool nodes_verify(NodeCache *nodes, GError **error) {
    for (AgentId node = 0; node < nodes->cluster->count; node++) {
        NodeInfo counted;
        count_slots(nodes, node, &counted);
        if (nodes->engine->agents[node].up && (counted.free_slots != nodes->info[node].free_slots ||
                                               counted.free_bytes != nodes->info[node].free_bytes))
            return fail_with(error, ERROR_CHECK, "the requests on node '%s' are not its pods'",
                             nodes->engine->scenario->agents.at[node].name);
    }
    return cluster_verify(nodes->cluster, error) && room_index_verify(nodes->room, error);
}
