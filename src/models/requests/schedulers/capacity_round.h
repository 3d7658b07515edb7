/* One round of the capacity scheduler's preemption, and its arithmetic, which is in grains. It is
 * private to capacity_survey.c, which looks at the queues, capacity_ideal.c, which plans the round,
 * and capacity_preemption.c, which picks the victims. */
#pragma once

#include "models/requests/fast/skips.h"
#include "models/requests/schedulers/capacity_claims.h"
#include "models/requests/schedulers/capacity_limits.h"

typedef struct QueuePlan QueuePlan;

/* It serves one round after another. */
struct CapacityMonitor {
    ResourceManager *rm;
    const Sizing *sizing;
    CapacityClaims *claims;
    YarnSkip *quiet_rounds;

    QueuePlan *plans; /* By the index of a queue. */
    double *survey;   /* All that they are worked out from: the cluster, and then each queue. */
    QueuePlan **heap;
    uint32_t *heap_keys;

    const double *cluster;
    double allowed[MAX_RESOURCES]; /* What the round may still take. */
    GPtrArray *holders, *holdings; /* Of the leaf and the application whose turn it is to give. */
    Victims picked;
    VECTOR(YarnNode *) unreserved;
};

/* The memory calculator looks at nothing else. The two arrays may be one. */
static inline void to_grains(const Sizing *sizing, const double *steps, double *grains) {
    for (uint32_t r = 0; r < sizing->width; r++)
        grains[r] = sizing->calculator == CALCULATOR_DOMINANT || r == sizing->mem
                        ? steps[r] / sizing->grain[r]
                        : 0;
}

static inline void times(const Sizing *sizing, const double *a, double factor, double *product) {
    for (uint32_t r = 0; r < sizing->width; r++) product[r] = trunc(a[r] * factor);
}

/* By their shares of `whole`, which need no dividing if it is larger in no resource. */
static inline bool exceeds(const Sizing *sizing, const double *whole, const double *a,
                           const double *b) {
    return !amounts_fit(a, b, sizing->width) &&
           calculator_compare(sizing, sizing->calculator, whole, a, b) > 0;
}

/* Whether it exceeds nothing at all. */
static inline bool is_some(const Sizing *sizing, const double *whole, const double *a) {
    if (sizing->calculator == CALCULATOR_MEMORY) return a[sizing->mem] > 0;
    for (uint32_t r = 0; r < sizing->width; r++)
        if (whole[r] > 0 && a[r] > 0) return true;
    return false;
}

static inline double to_whole(const Sizing *sizing, double amount) {
    return sizing->calculator == CALCULATOR_MEMORY ? trunc(amount + 0.5) : ceil(amount);
}

void round_set_up(CapacityMonitor *monitor);
void round_plan(CapacityMonitor *monitor); /* It sets `cluster` and `allowed` too. */
/* What the plan is to take from a leaf; NULL if that is nothing, or its excess is ignored. */
const double *round_to_take(const CapacityMonitor *monitor, const YarnQueue *leaf);
