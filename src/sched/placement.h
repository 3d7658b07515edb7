/* Whether a task or a gang can start now, and on which agents. `cluster_accepts` filters the
 * agents, and the placement rule ranks those that are left. Every `reservation` may be NULL. */
#pragma once

#include "base/random.h"
#include "sched/cluster/cluster_state.h"
#include "sched/policy.h"

/* In the order of `placement_names`. */
typedef enum {
    PLACE_FIRST_FIT,
    PLACE_BEST_FIT,
    PLACE_WORST_FIT,
    PLACE_RANDOM,
    PLACE_DOT_PRODUCT,
    PLACE_FGD,
    PLACE_GPU_PACKING,
    PLACE_BY_SCORE, /* The policy's. */
} PlacementRule;

/* A model reads these members, and may set `proposed`. The rest are private. */
typedef struct {
    ClusterState *cluster;
    PlacementRule rule;
    /* What was chosen last, member by member; and under PLACE_BY_SCORE the first one's score. */
    VECTOR(Binding) bindings;
    double score;
    /* Tasks of the stage at hand that have agents, but still count as waiting. */
    uint32_t proposed;
    struct AgentIndex *index; /* For the other parts of sched/. */
} Placer;

/* It follows the scenario's `placement`, unless the policy has `score`. The engine owns it. */
Placer *placer_new(ClusterState *cluster, Policy *policy);
/* Before its first use. By default a tie goes to the first agent, and the scores of `fgd` and
 * `gpu-packing` are truncated. */
void placer_set_scoring(Placer *placer, bool draws_ties, bool truncates);

/* Whether `placer_choose` would succeed. For a lower bound: false only if it would fail for all
 * that the bound stands for. */
bool placer_fits(Placer *placer, const Ask *ask, BackfillReservation *reservation);
/* Chooses the `bindings`, and leaves the cluster and the reservation as they were. */
bool placer_choose(Placer *placer, const Ask *ask, BackfillReservation *reservation);
/* Chooses, starts the tasks, and charges the cluster and the reservation. Each binding then has its
 * `task`. Under `float` the engine may refuse what seemed to fit. */
bool placer_start(Placer *placer, const Ask *ask, BackfillReservation *reservation);

void placer_prefetch(const Placer *placer, AgentId agent); /* Before a task ends there. */
bool placer_verify(Placer *placer, GError **error);        /* With its cluster. */
