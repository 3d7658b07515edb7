#include "models/kubernetes/fast/dry_runs.h"

#include "base/dominance_index.h"
#include "base/shortcut.h"

#include <math.h>

struct DryRuns {
    const SchedulingCycle *cycle;
};

DryRuns *dry_runs_new(const SchedulingCycle *cycle) {
    Engine *engine = cycle->nodes->engine;
    if (!shortcut_enabled(engine->shortcuts, SHORTCUT_DRY_RUNS) ||
        engine->space->arithmetic != ARITHMETIC_FIXED)
        return NULL;
    DryRuns *runs = OWN_NEW(engine->owner, DryRuns, 1);
    runs->cycle = cycle;
    return runs;
}

/* The load that would have to go for NodeResourcesFit to pass the pod. */
static void find_shortfall(const SchedulingCycle *cycle, AgentId node, uint32_t width,
                           double *shortfall) {
    const NodeCache *nodes = cycle->nodes;
    const NodeInfo *info = &nodes->info[node];
    const NodeFree *room = cluster_node(nodes->cluster, node);
    const double *demand = cycle->ask->demand;
    int64_t bytes = nodes->mem != NO_RESOURCE ? cycle->pod->memory_bytes : 0;
    shortfall[LOAD_SLOTS] = (double)(1 - info->free_slots);
    shortfall[LOAD_BYTES] = bytes > 0 ? (double)(bytes - info->free_bytes) : -INFINITY;
    for (uint32_t r = 0; LOAD_AMOUNTS + r < width; r++) {
        double overbooked = MAX(-nodes->engine->agents[node].free[r], 0);
        shortfall[LOAD_AMOUNTS + r] =
            demand[r] > 0 ? demand[r] + overbooked - room->free[r] : -INFINITY;
    }
    VECTOR_FOREACH (nominee, info->nominees)
        if (pod_priority(*nominee) >= pod_priority(cycle->stage))
            load_add_pod(shortfall, *nominee, 1);
}

/* Only pods below this level can be the victims of a candidate that is no worse. One is worse if
 * its first victim has a higher priority. Against a single victim of the same priority, it is worse
 * with more than one, or with one that started earlier. */
static int64_t level_to_match(const NodeTiers *node, const VictimList *best) {
    int64_t priority = pod_priority(best->at[0]->stage);
    if (best->count > 1) return priority + 1;
    VECTOR_FOREACH (tier, node->tiers)
        if (tier->priority == priority)
            return priority + (tier->latest_start >= pod_start_time(best->at[0]));
    return priority;
}

DryRunOutlook dry_runs_foresee(DryRuns *runs, AgentId node, const VictimList *best) {
    if (runs == NULL) return DRY_RUN_NEEDED;
    const SchedulingCycle *cycle = runs->cycle;
    const NodeTiers *tiers = nodes_tiers(cycle->nodes, node);
    double shortfall[MAX_LOAD];
    find_shortfall(cycle, node, tiers->width, shortfall);
    bool has_room =
        point_within(shortfall, tiers_load_below(tiers, pod_priority(cycle->stage)), tiers->width);
    if (has_room && (cycle->filters_span_nodes || best->count == 0 ||
                     point_within(shortfall, tiers_load_below(tiers, level_to_match(tiers, best)),
                                  tiers->width)))
        return DRY_RUN_NEEDED;
    shortcut_fired(cycle->nodes->engine->shortcuts, SHORTCUT_DRY_RUNS);
    return has_room ? DRY_RUN_WORSE : DRY_RUN_NO_CANDIDATE;
}
