/* SHORTCUT_KEPT_VERDICTS. It replaces filtering a node, and working out its local scores, with the
 * result for the pod before. It applies to a pod like that one, under `fixed`, if no filter spans
 * nodes and nobody asks for each plug-in's score. It is exact, as a changed node is forgotten. */
#pragma once

#include "models/kubernetes/state/cycle.h"

typedef enum { NODE_UNKNOWN = -1, NODE_REFUSED = -2 } NodeVerdict;
typedef struct KeptVerdicts KeptVerdicts;

KeptVerdicts *kept_verdicts_new(const NodeCache *nodes); /* The engine owns it. */

/* By AgentId, for the caller to fill in. Only the `tried` nodes are up to date. */
int64_t *kept_verdicts_for(KeptVerdicts *kept, const SchedulingCycle *cycle, NodeList tried);

/* For score_tree.h, after each of those. Whether the tree is to be used; if so, it gives the nodes
 * whose verdicts the caller must fill in and pass on, or else it must drop the tree. */
bool kept_verdicts_suit_tree(const KeptVerdicts *kept, NodeList *changed);
void kept_verdicts_drop_tree(KeptVerdicts *kept);
