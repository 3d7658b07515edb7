/* A scheduling cycle, which is one attempt to find a node for one pod, as the plug-ins see it. */
#pragma once

#include "base/random.h"
#include "models/kubernetes/state/pod_index.h"
#include "models/kubernetes/state/topology.h"

enum { MAX_NODE_SCORE = 100 };

typedef struct {
    NodeCache *nodes;
    PodIndex *pods;
    Topologies *topologies;
    const Names *words;
    const KubeProfile *profile;

    const Ask *ask;
    const Stage *stage;
    const Pod *pod; /* Never NULL: a plain task has an empty one. */
    PodRequests requests;
    bool filters_span_nodes; /* Some filter that it needs does. */
    NodeList feasible;
} SchedulingCycle;

/* All that choosing a node leaves behind for the next choice. A failure leaves nothing. */
typedef struct {
    uint32_t next_start; /* A position in the nodes' order. */
    Random random;
} SearchState;

typedef GPtrArray Refusals; /* It owns a text for each reason, in kube-scheduler's words. */

/* Returns false, so that a filter can end with it. `refusals` may be NULL. */
static inline bool refuse(Refusals *refusals, const char *reason) {
    if (G_UNLIKELY(refusals != NULL)) g_ptr_array_add(refusals, g_strdup(reason));
    return false;
}

/* Embed it as the first member of a plug-in's state, which the engine owns. Hooks may be NULL. */
typedef struct KubePlugin KubePlugin;
struct KubePlugin {
    const SchedulingCycle *cycle;
    /* Begins a cycle. Returns false if the filter would pass every node. */
    bool (*prefilter)(KubePlugin *plugin);
    bool (*filter)(KubePlugin *plugin, AgentId node, Refusals *refusals);
    /* The filter is to suppose that the node has one more pod of the stage, or with a `sign` of -1
     * one fewer. It is asked of no other node until all such changes are taken back. Only a filter
     * that has this hook depends on the node's pods, and so can be helped by preemption. */
    void (*suppose)(KubePlugin *plugin, const Stage *other, AgentId node, int sign);
    /* Gives each feasible node 0 to MAX_NODE_SCORE, or returns false to be skipped. Which it does
     * must not depend on those nodes, and there may be none. */
    bool (*score)(KubePlugin *plugin, int32_t *scores);
    /* Whether other nodes can change its verdict on a node; and cannot change its score. */
    bool filter_spans_nodes, score_is_local;
};
