/* For backlog.h: the nodes that pods could use whatever runs there, by `Ask.requirement`. sched/'s
 * classes know only `require`, so this splits them by the nodes that taints and selectors bar. The
 * PendingQueue keeps each class apart, and so passes over one that a node is of no use to. */
#pragma once

#include "models/kubernetes/state/nodes.h"

typedef struct Eligibility Eligibility;

/* The engine owns it. */
Eligibility *eligibility_new(NodeCache *nodes, const KubeProfile *profile);

/* The narrowest class for an ask, while there are classes to spare. It may look at every node. */
uint32_t eligibility_classify(Eligibility *eligibility, const Ask *ask);
/* False only if the filters refuse the node to every pod of the class. */
bool eligibility_allows(const Eligibility *eligibility, uint32_t requirement, AgentId node);
