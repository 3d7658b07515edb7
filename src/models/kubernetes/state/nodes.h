/* What the scheduler knows of the nodes beside their free amounts, which are the ClusterState's:
 * their order, labels and taints, what their pods request, and who is nominated to them. */
#pragma once

#include "models/kubernetes/state/pod_tiers.h"
#include "sched/quotas.h"
#include "sched/room.h"

typedef struct {
    int64_t free_slots;
    int64_t free_bytes; /* Exact, where the free amounts are rounded to the scenario's precision. */
    VECTOR(const Stage *) nominees; /* Once for each pod. */
    bool has_tiers;                 /* They have been summed since its pods last changed. */
} NodeInfo;

/* Of one resource on one node: whole numbers of bytes, or else of thousandths. */
typedef struct {
    double allocatable, requested;
    double with_defaults; /* As NodeResourcesFit scores it. */
} NodeUsage;

typedef struct { /* The same of one pod, by resource. */
    double requested[MAX_RESOURCES], with_defaults[MAX_RESOURCES];
} PodRequests;

typedef VECTOR(AgentId) NodeList;
enum { RECENT_CHANGES = 1024, RECENT_GAINS = 8 };

typedef struct {
    Engine *engine;
    ClusterState *cluster;
    RoomIndex *room;
    Quotas *quotas;
    ResourceId cpus, mem, slots; /* Each may be NO_RESOURCE. */
    NodeInfo *info;              /* By AgentId. */
    NodeUsage *usage;            /* See `nodes_usage`. */
    NodeTiers *tiers;            /* See `nodes_tiers`. */
    Slots nominations;           /* A NodeList, by a Stage's slot. */
    uint32_t nominee_count;
    uint64_t changes;               /* To any node's pods or nominees. */
    AgentId recent[RECENT_CHANGES]; /* The nodes of the last of those, in a ring. */
    uint64_t gains;                 /* Those changes that leave a node more room, */
    AgentId gained[RECENT_GAINS];   /* and their nodes likewise. */
    int32_t lowest_priority;        /* Of all the preemptible pods that have run. */

    /* These follow the agents at `nodes_refresh`. */
    uint32_t count;     /* Of those that are present. */
    AgentId *order;     /* Twice over, so that a search from any position needs no wrapping. */
    uint32_t *position; /* In that, by AgentId. */
    bool any_closed;    /* Or cordoned, or absent. */
    bool any_taint[TAINT_ANY_EFFECT];
    uint64_t refreshes;
    bool is_stale;
} NodeCache;

NodeCache *nodes_new(ClusterState *cluster, Quotas *quotas); /* The engine owns it. */
void nodes_agent_changed(NodeCache *nodes, AgentId node, AgentChange change);
void nodes_note_gain(NodeCache *nodes, AgentId node); /* With NO_ID, any may have gained. */
void nodes_refresh(NodeCache *nodes);

static inline NodeUsage *nodes_usage(const NodeCache *nodes, ResourceId resource) { /* By node. */
    return nodes->usage + (size_t)resource * nodes->cluster->count;
}

static inline const NodeTiers *nodes_tiers(const NodeCache *nodes, AgentId node) {
    if (!nodes->info[node].has_tiers) tiers_sum(&nodes->tiers[node], nodes->engine, node);
    nodes->info[node].has_tiers = true;
    return &nodes->tiers[node];
}

static inline const KubeNode *nodes_spec(const NodeCache *nodes, AgentId node) { /* Or NULL. */
    return nodes->engine->scenario->agents.at[node].node;
}

static inline Attributes nodes_labels(const NodeCache *nodes, AgentId node) {
    const KubeNode *spec = nodes_spec(nodes, node);
    return spec != NULL ? spec->labels : nodes->engine->agents[node].attributes;
}

void nodes_read_requests(const NodeCache *nodes, const Stage *stage, PodRequests *requests);
/* The engine has started the task, or with a `sign` of -1 has ended it. */
void nodes_charge(NodeCache *nodes, const Task *task, int sign);
/* The same for the scores alone. */
void nodes_add_usage(NodeCache *nodes, const Stage *stage, AgentId node, int sign);

/* The nodes that the stage's waiting pods are nominated to, in no order. */
static inline const NodeList *nominations_of(NodeCache *nodes, const Stage *stage) {
    return slots_at(&nodes->nominations, stage->slot);
}

/* A nominee's room is held against pods of no higher priority, and counts against its quota. */
void nominate(NodeCache *nodes, const Stage *stage, AgentId node);
/* Unless the pod is to take that room again, the caller notes the gain. */
void nomination_withdraw(NodeCache *nodes, const Stage *stage, AgentId node);
bool nominations_clear(NodeCache *nodes, const Stage *stage); /* Returns whether it had any. */
bool gang_is_nominated(NodeCache *nodes, const Stage *stage);

bool nodes_verify(NodeCache *nodes, GError **error);
