#include "models/kubernetes/state/pod_tiers.h"

void load_add_pod(double *load, const Stage *stage, int sign) {
    load[LOAD_SLOTS] += sign;
    if (pod_of(stage) != NULL) load[LOAD_BYTES] += (double)(sign * pod_of(stage)->memory_bytes);
    bag_accumulate(stage->spec->demand, sign, load + LOAD_AMOUNTS);
}

static void add_task(NodeTiers *node, const Task *task) {
    PodTier own = {pod_priority(task->stage), pod_start_time(task)};
    size_t tier = 0;
    while (tier < node->tiers.count && node->tiers.at[tier].priority < own.priority) tier++;
    if (tier == node->tiers.count || node->tiers.at[tier].priority != own.priority) {
        VECTOR_INSERT(node->tiers, tier, own);
        VECTOR_RESERVE(node->loads, (node->tiers.count + 1) * node->width);
        double *below = node->loads.at + tier * node->width;
        memmove(below + node->width, below,
                (node->tiers.count - tier) * node->width * sizeof *below);
    }
    node->tiers.at[tier].latest_start = MAX(node->tiers.at[tier].latest_start, own.latest_start);
    while (++tier <= node->tiers.count)
        load_add_pod(node->loads.at + tier * node->width, task->stage, 1);
}

void tiers_sum(NodeTiers *node, const Engine *engine, AgentId id) {
    node->width = LOAD_AMOUNTS + engine->width;
    node->tiers.count = node->loads.count = 0;
    for (uint32_t i = 0; i < node->width; i++) VECTOR_PUSH(node->loads, 0);
    const Task *task = engine->agents[id].tasks.first;
    for (; task != NULL; task = task->on_agent.next)
        if (task->stage->spec->preemptible) add_task(node, task);
}
