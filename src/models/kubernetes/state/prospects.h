/* A test for sched/'s PendingQueue. It passes the stages for which the amounts are there, free or
 * held by lower pods. An attempt for any other would fail, and change nothing. */
#pragma once

#include "models/kubernetes/state/nodes.h"
#include "sched/pending/queue.h"

typedef struct Prospects Prospects;
struct Prospects {
    PendingTest test;
    NodeCache *nodes;
    bool preempts;
    /* Optional: false only if the node is barred to every pod of that `Ask.requirement`. */
    bool (*may_use)(const Prospects *prospects, uint32_t requirement, AgentId node);
};

Prospects prospects_new(NodeCache *nodes, bool preempts);
/* Its `passes` and `may_pass`. */
bool prospects_pass(PendingTest *test, const PendingStage *pending);
bool prospects_may_pass(PendingTest *test, const Ask *bound, int32_t priority);
/* Whether that node has the amounts for one pod. */
bool prospects_on(const Prospects *prospects, const Ask *ask, int32_t priority, AgentId node);
