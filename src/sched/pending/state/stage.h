/* A stage in the pending queue, and the tests by which stages are looked for. */
#pragma once

#include "base/dominance_index.h"
#include "sched/cluster/ask.h"

/* A stage, or a gang of several, while it has waiting tasks. Once it has none it stays readable
 * until the next is made. */
typedef struct PendingStage {
    Ask ask;
    Rank rank; /* Within its tenant. Once it is enqueued, only `pending_rerank` changes it. */
    /* The model's: so many of its starts have victims, the last of which saves until then. */
    Time nominated_until;
    uint32_t nominated;

    /* The queue's own. */
    uint32_t slot;
    bool is_withheld;
    struct KeptView *view;
    uint64_t expiry_order;      /* Tells its key's entry in the heap. */
    struct PendingGroup *group; /* NULL unless it is in the queue. */
    DominanceNode *entry;       /* NULL too while it is set aside. */
    double point[];
} PendingStage;

/* An estimate as a coordinate of a stage's point, exact up to some 140 years. The offset moves its
 * digits far down the double, so that an index parts stages by their amounts first. A search then
 * meets half as many forks, as each still knows the shortest estimate below it. */
#define ESTIMATE_OFFSET (INT64_C(1) << 52)

static inline double estimate_to_coordinate(Time estimate) {
    return (double)(ESTIMATE_OFFSET + MIN(estimate, ESTIMATE_OFFSET));
}

static inline Time estimate_of_coordinate(double coordinate) {
    return (Time)coordinate - ESTIMATE_OFFSET;
}

/* Embed it as the first member of a test's state. */
typedef struct PendingTest PendingTest;
struct PendingTest {
    bool (*passes)(PendingTest *test, const PendingStage *pending);
    /* Optional. False only if none passes of the stages that the lower bound stands for, whose
     * priorities go up to `priority`. */
    bool (*may_pass)(PendingTest *test, const Ask *bound, int32_t priority);
    const double *most; /* Optional: no task passes that asks for more than these amounts. */
    /* Optional, and only with `may_pass`: `passing` is in the queue and passes, and no other stage
     * does unless its own tasks together ask for more than one of the amounts `beyond`. */
    const PendingStage *passing;
    const double *beyond;
    bool over_limits; /* Stages that a limit holds back are put to the test too. */
};
