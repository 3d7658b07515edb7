/* What the preemptible pods on a node take of it, summed by priority. */
#pragma once

#include "engine/engine.h"
#include "models/kubernetes/state/pods.h"

/* A load is an array of these two, and then of each resource. */
enum { LOAD_SLOTS, LOAD_BYTES, LOAD_AMOUNTS, MAX_LOAD = LOAD_AMOUNTS + MAX_RESOURCES };

typedef struct { /* The pods of one priority. */
    int32_t priority;
    Time latest_start;
} PodTier;

typedef struct {
    uint32_t width;        /* Of a load. */
    VECTOR(PodTier) tiers; /* The lowest first. */
    VECTOR(double) loads;  /* Of no tier, of the first, of the first two, and so on. */
} NodeTiers;

void tiers_sum(NodeTiers *node, const Engine *engine, AgentId id); /* Afresh. */
void load_add_pod(double *load, const Stage *stage, int sign);

/* Of the pods whose priority is below `level`. */
static inline const double *tiers_load_below(const NodeTiers *node, int64_t level) {
    size_t below = 0;
    for (uint32_t i = 0; i < node->tiers.count; i++) below += node->tiers.at[i].priority < level;
    return node->loads.at + below * node->width;
}
