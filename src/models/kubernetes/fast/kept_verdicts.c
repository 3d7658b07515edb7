#include "models/kubernetes/fast/kept_verdicts.h"

#include "base/shortcut.h"

/* So many searches look at every node between them, which pays for filling a tree. */
enum { PODS_FOR_TREE = 20 };

struct KeptVerdicts {
    bool enabled, has_tree;
    uint64_t like_pods; /* In a row, since the verdicts or the tree were dropped. */
    NodeList changed;   /* What the tree lacks. */
    int64_t *verdicts;
    /* What they are for. With no `pod`, nothing. */
    const Pod *pod;
    const Attribute *require;
    int32_t priority;
    double demand[MAX_RESOURCES], requested[MAX_RESOURCES];
    uint64_t changes, refreshes;
};

KeptVerdicts *kept_verdicts_new(const NodeCache *nodes) {
    Engine *engine = nodes->engine;
    KeptVerdicts *kept = OWN_NEW(engine->owner, KeptVerdicts, 1);
    kept->enabled = shortcut_enabled(engine->shortcuts, SHORTCUT_KEPT_VERDICTS) &&
                    engine->space->arithmetic == ARITHMETIC_FIXED;
    kept->verdicts = OWN_NEW(engine->owner, int64_t, nodes->cluster->count + 1);
    kept->has_tree = shortcut_enabled(engine->shortcuts, SHORTCUT_SCORE_TREE);
    OWN_VECTOR(engine->owner, kept->changed);
    return kept;
}

static void forget_changed(KeptVerdicts *kept, const NodeCache *nodes) {
    kept->changed.count = 0;
    while (kept->changes < nodes->changes) {
        AgentId node = nodes->recent[kept->changes++ % RECENT_CHANGES];
        if (kept->verdicts[node] != NODE_UNKNOWN && nodes->engine->agents[node].present)
            VECTOR_PUSH(kept->changed, node);
        kept->verdicts[node] = NODE_UNKNOWN;
    }
    if (++kept->like_pods != PODS_FOR_TREE) return;
    kept->changed.count = 0;
    for (uint32_t i = 0; i < nodes->count; i++) VECTOR_PUSH(kept->changed, nodes->order[i]);
}

int64_t *kept_verdicts_for(KeptVerdicts *kept, const SchedulingCycle *cycle, NodeList tried) {
    const NodeCache *nodes = cycle->nodes;
    const Engine *engine = nodes->engine;
    const StageSpec *spec = cycle->stage->spec;
    const Attribute *require = spec->constraints != NULL ? spec->constraints->require.at : NULL;
    size_t size = engine->width * sizeof(double);
    bool applies = kept->enabled && !cycle->filters_span_nodes && !engine->logging &&
                   engine->followed != cycle->stage->job;
    if (applies && kept->pod == cycle->pod && kept->require == require &&
        kept->priority == spec->priority && memcmp(kept->demand, cycle->ask->demand, size) == 0 &&
        memcmp(kept->requested, cycle->requests.requested, size) == 0 &&
        kept->refreshes == nodes->refreshes && nodes->changes - kept->changes <= RECENT_CHANGES) {
        forget_changed(kept, nodes);
        shortcut_fired(engine->shortcuts, SHORTCUT_KEPT_VERDICTS);
        return kept->verdicts;
    }
    for (uint32_t i = 0; i < tried.count; i++) kept->verdicts[tried.at[i]] = NODE_UNKNOWN;
    kept->pod = applies && tried.count == nodes->count ? cycle->pod : NULL;
    kept->like_pods = 0;
    kept->require = require;
    kept->priority = spec->priority;
    memcpy(kept->demand, cycle->ask->demand, size);
    memcpy(kept->requested, cycle->requests.requested, size);
    kept->changes = nodes->changes;
    kept->refreshes = nodes->refreshes;
    return kept->verdicts;
}

bool kept_verdicts_suit_tree(const KeptVerdicts *kept, NodeList *changed) {
    *changed = kept->changed;
    return kept->has_tree && kept->like_pods >= PODS_FOR_TREE;
}

void kept_verdicts_drop_tree(KeptVerdicts *kept) {
    kept->like_pods = 0;
}
