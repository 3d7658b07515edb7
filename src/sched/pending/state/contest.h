/* The search for the stage that scores highest, among those of the queue's `contenders`. */
#pragma once

#include "sched/pending/state/pending_queue.h"
#include "sched/pending/state/scorer.h"

typedef struct {
    DominanceSearch search; /* Among the stages of one shape. */
    PendingQueue *queue;
    PendingTest *test;
    PendingScorer *scorer;
    const PendingContender *contender; /* Whose stages are being scored, */
    uint32_t requirement;              /* and of which bucket. */
    PendingStage *best;
    double score;
} PendingContest;

static inline int32_t tier_within(int32_t tier, bool owed) {
    return owed ? tier_as_owed(tier) : tier;
}
