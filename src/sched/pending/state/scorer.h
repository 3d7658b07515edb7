/* How a model scores the stages in the pending queue. */
#pragma once

#include "sched/pending/state/stage.h"
#include "sched/placement.h"

/* Embed it as the first member of a scorer's state. */
typedef struct PendingScorer PendingScorer;
struct PendingScorer {
    /* Gives the policy's score for the stage on the agent that it would take, if there is one. */
    bool (*score)(PendingScorer *scorer, const PendingStage *pending, double *score);
    const Placer *placer;
};
