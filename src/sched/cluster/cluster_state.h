/* A model's view of the agents: what each has, with its reserved resources, and what is free. */
#pragma once

#include "sched/cluster/node_free.h"

typedef struct {
    Bag *total;                     /* As declared, and then converted. */
    VECTOR(Conversion) conversions; /* The operator's, oldest first. */
    uint64_t revision;              /* Grows at every change. */
    bool changed;                   /* It is among the cluster's `changed`. */
    bool counted;                   /* Its room is part of the cluster's `free`. */
} ClusterAgent;

typedef struct {
    Engine *engine;
    uint32_t width, count;
    ClusterAgent *agents;
    char *nodes;
    size_t node_free_size;

    double *free;       /* Over the open agents. */
    uint32_t itemized;  /* How many nodes are. */
    bool drains;        /* No task starts that is expected to run into a maintenance window. */
    bool ignores_items; /* For a model that has no reservations or ranges: no node is itemized. */
    VECTOR(AgentId) changed;         /* Since the index last looked. */
    VECTOR(Attributes) requirements; /* By class. */

    bool shows_proposal; /* See sched/proposal.h. Until it is closed, tasks' ends change no node. */
    double *withheld;    /* By agent, then resource: free, but not shown as such. Or NULL. */
    uint32_t *withheld_cards; /* By agent, then card: for how many it is kept. Or NULL. */
    /* Optional: a policy's say in which agents a stage may use. */
    bool (*filter)(void *context, const Stage *stage, AgentId agent);
    void *filter_context;
} ClusterState;

enum { CLUSTER_MAX_REQUIREMENTS = 32 }; /* Each costs a little at every change of an agent. */

ClusterState *cluster_state_new(Engine *engine, bool drains); /* The engine owns it. */

/* Under `float` its amounts are a little above the engine's, so that a near miss reaches
 * `engine_fits`, which decides and counts. */
static inline NodeFree *cluster_node(const ClusterState *cluster, AgentId agent) {
    return (NodeFree *)(cluster->nodes + agent * cluster->node_free_size);
}

/* Whether the agent has the attributes of a class from `cluster_classify`. */
static inline bool cluster_meets(const ClusterState *cluster, uint32_t requirement, AgentId agent) {
    return requirement == ANY_AGENT ||
           constraints_allow(&(Constraints){.require = cluster->requirements.at[requirement]},
                             cluster->engine->agents[agent].attributes);
}

/* Whether the agent may be given such a task at `start`, if it has room. */
static inline bool cluster_suits(const ClusterState *cluster, const Ask *ask, AgentId id,
                                 Time start) {
    const Agent *agent = &cluster->engine->agents[id];
    if (!agent_is_open(agent)) return false;
    if (cluster->drains && start < agent->window_end &&
        ask_end(cluster->engine, ask, id, start) > agent->window_start)
        return false;
    if (ask->stage == NULL) return cluster_meets(cluster, ask->requirement, id);
    if (G_UNLIKELY(cluster->filter != NULL) &&
        !cluster->filter(cluster->filter_context, ask->stage, id))
        return false;
    const Constraints *constraints = ask->stage->spec->constraints;
    return constraints == NULL || constraints_allow(constraints, agent->attributes);
}

/* The filters of placement: whether one task could start on the agent now. `reservation` may be
 * NULL. */
static inline bool cluster_accepts(const ClusterState *cluster, const Ask *ask,
                                   BackfillReservation *reservation, AgentId agent) {
    const NodeFree *node = cluster_node(cluster, agent);
    g_autoptr(Bag) granted = NULL;
    if (!node_free_pick(node, ask, &granted) ||
        !cluster_suits(cluster, ask, agent, cluster->engine->now) ||
        ask_is_kept_off(cluster->engine, ask, agent))
        return false;
    if (reservation == NULL) return true;
    if (G_LIKELY(node->cards == 0) || ask->stage == NULL)
        return reservation->allows(reservation, ask, agent, granted);
    CardChoice choice;
    return node_free_choose_cards(node, ask, reservation, agent, granted, &choice);
}

/* Adds the agent, and returns whether there may now be places for all the ask's own tasks. */
static inline bool cluster_tally(const ClusterState *cluster, const Ask *ask,
                                 BackfillReservation *reservation, AgentId agent,
                                 PlaceTally *tally) {
    bool tallies = ask->tasks > 1 && reservation != NULL && reservation->tally != NULL;
    if (!cluster_accepts(cluster, ask, tallies ? NULL : reservation, agent)) return false;
    uint32_t places =
        ask->tasks == 1 ? 1 : node_free_places(cluster_node(cluster, agent), ask, ask->tasks);
    if (tallies)
        reservation->tally(reservation, ask, agent, places, tally);
    else
        tally->places += places;
    return tally->places >= ask->tasks;
}

/* A small number for what `constraints` require, for `Ask.requirement`. When those are used up, it
 * is ANY_AGENT. */
uint32_t cluster_classify(ClusterState *cluster, const Constraints *constraints);

/* For whoever changes a node for a while, and puts it back. */
static inline void cluster_note_change(ClusterState *cluster, AgentId agent) {
    cluster->agents[agent].revision++;
    if (cluster->agents[agent].changed) return;
    cluster->agents[agent].changed = true;
    VECTOR_PUSH(cluster->changed, agent);
}

/* The engine has started the task, or with a `sign` of -1 has ended it. */
void cluster_charge(ClusterState *cluster, const Task *task, int sign);
/* Changes the node alone, as if a task of the stage started, or with a `sign` of -1 ended. A
 * binding that has a `task` stands for what that holds. `cluster_reread` undoes all of it. */
void cluster_propose(ClusterState *cluster, const Stage *stage, const Binding *binding, int sign);
void cluster_reread(ClusterState *cluster, AgentId agent);
/* Keeps an amount from being offered, or if it is negative offers it again. */
void cluster_withhold(ClusterState *cluster, AgentId agent, uint32_t resource, double amount);
/* The same for all that is free on these cards, with a `sign` of 1 or -1. */
void cluster_withhold_cards(ClusterState *cluster, AgentId agent, const CardSet *cards, int sign);
/* Asks `engine_fits`. An agent that refuses is not offered as much again until it changes. */
bool cluster_confirms(ClusterState *cluster, const Ask *ask, AgentId agent);
/* The same for the cards of a binding. */
bool cluster_confirms_cards(ClusterState *cluster, const Ask *ask, const Binding *binding);

void cluster_agent_changed(ClusterState *cluster, AgentId agent, AgentChange change);
/* Stops the newest tasks that hold what the agent is about to lose. */
void cluster_prepare_resize(ClusterState *cluster, AgentId agent, const Event *update);
/* False, with nothing changed, if the agent is down or what the operation needs is not free. */
bool cluster_operate(ClusterState *cluster, AgentId agent, const Operation *operation);

void cluster_read(const ClusterState *cluster, Readings *readings);
bool cluster_verify(const ClusterState *cluster, GError **error);

/* gang_packing.c: places for a gang of unlike tasks, by the search that admitted it, `gang_pack`.
 */
typedef struct {
    AgentId agent;
    const NodeFree *node;
} GangNode;

typedef VECTOR(GangNode) GangNodes;

/* Whether the gang fits at `start` in these nodes, or with NULL in the cluster as it is, as far as
 * `reservation`, which may be NULL, allows. The first nodes are preferred. If so `bindings`, unless
 * NULL, get the agent and the cards of each of its tasks, member by member. It leaves all else as
 * it was. */
bool gang_pack_nodes(const ClusterState *cluster, const Ask *gang, const GangNodes *bins,
                     Time start, BackfillReservation *reservation, Binding *bindings);
