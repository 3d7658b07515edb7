#include "models/kubernetes/fast/eligibility.h"

#include "models/kubernetes/plugins/plugins.h"

typedef struct {
    uint32_t parent;    /* The class that it was split from. */
    const bool *barred; /* By node, with its attributes as declared. NULL in sched/'s classes. */
    GHashTable *by_pod; /* In those, or NULL: the PodClass of each Pod that was asked about. */
} PodClass;

struct Eligibility {
    NodeCache *nodes;
    const KubeProfile *profile;
    PodClass classes[CLUSTER_MAX_REQUIREMENTS];
};

Eligibility *eligibility_new(NodeCache *nodes, const KubeProfile *profile) {
    Eligibility *eligibility = OWN_NEW(nodes->engine->owner, Eligibility, 1);
    *eligibility = (Eligibility){nodes, .profile = profile};
    return eligibility;
}

/* Returns whether any is. */
static bool find_barred(const Eligibility *eligibility, const Pod *pod, bool *barred) {
    const Scenario *scenario = eligibility->nodes->engine->scenario;
    const bool *disabled = eligibility->profile->filter_disabled;
    SchedulingCycle cycle = {eligibility->nodes, .pod = pod};
    bool any = false;
    for (AgentId node = 0; node < scenario->agents.count; node++) {
        barred[node] =
            (!disabled[KUBE_TAINT_TOLERATION] && untolerated_taint(&cycle, node) != NULL) ||
            (!disabled[KUBE_NODE_AFFINITY] &&
             !pod_selects_node(cycle.pod, &scenario->agents.at[node], scenario->words));
        any |= barred[node];
    }
    return any;
}

static uint32_t split_class(Eligibility *eligibility, uint32_t parent, const Pod *pod) {
    ClusterState *cluster = eligibility->nodes->cluster;
    g_autofree bool *barred = g_new(bool, cluster->count + 1);
    if (!find_barred(eligibility, pod, barred)) return parent;
    uint32_t id = 0;
    for (; id < cluster->requirements.count; id++) {
        const PodClass *known = &eligibility->classes[id];
        if (known->barred != NULL && known->parent == parent &&
            memcmp(known->barred, barred, cluster->count * sizeof *barred) == 0)
            return id;
    }
    if (id == CLUSTER_MAX_REQUIREMENTS) return parent;
    Attributes require = cluster->requirements.at[parent];
    VECTOR_PUSH(cluster->requirements, require); /* To sched/, it is its parent over again. */
    bool *kept = g_steal_pointer(&barred);
    eligibility->classes[id] =
        (PodClass){parent, .barred = OWN(cluster->engine->owner, kept, g_free)};
    return id;
}

uint32_t eligibility_classify(Eligibility *eligibility, const Ask *ask) {
    if (eligibility->classes[ask->requirement].barred != NULL) return ask->requirement;
    const Pod *pod = pod_or_plain(ask->stage);
    GHashTable **known = &eligibility->classes[ask->requirement].by_pod;
    if (*known == NULL)
        *known = OWN(eligibility->nodes->engine->owner, g_hash_table_new(NULL, NULL),
                     g_hash_table_unref);
    const PodClass *found = g_hash_table_lookup(*known, pod);
    if (found != NULL) return (uint32_t)(found - eligibility->classes);
    uint32_t id = split_class(eligibility, ask->requirement, pod);
    g_hash_table_insert(*known, (gpointer)pod, &eligibility->classes[id]);
    return id;
}

bool eligibility_allows(const Eligibility *eligibility, uint32_t requirement, AgentId node) {
    const ClusterState *cluster = eligibility->nodes->cluster;
    Attributes has = cluster->engine->agents[node].attributes;
    Attributes declared = cluster->engine->scenario->agents.at[node].attributes;
    const bool *barred = eligibility->classes[requirement].barred;
    if (barred != NULL && barred[node] && has.at == declared.at && has.count == declared.count)
        return false;
    return cluster_meets(cluster, requirement, node);
}
