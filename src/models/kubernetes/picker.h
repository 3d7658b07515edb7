/* Finds a node for one pod: it runs the filters over the nodes until enough have passed, then the
 * scores over those, and takes the best. */
#pragma once

#include "models/kubernetes/state/cycle.h"

/* Others read these members, and may put `search` back as it was. The rest are private. */
typedef struct {
    SchedulingCycle cycle;
    SearchState search;
} NodePicker;

/* It borrows all three. The engine owns it. */
NodePicker *picker_new(NodeCache *nodes, PodIndex *pods, const KubeProfile *profile);

/* Begins a cycle for one pod of the ask's stage. All below are about that pod. A cycle may go on
 * while nominations change, but not while pods do. */
void picker_begin(NodePicker *picker, const Ask *ask);

/* Whether the filters pass, with the node's nominees of no lower priority taken to be there.
 * `refusals`, unless NULL, gets the reasons of the first that does not. */
bool picker_accepts(NodePicker *picker, AgentId node, Refusals *refusals);
/* Whether the node, or any, passes those filters that do not depend on its pods. */
bool picker_suits(NodePicker *picker, AgentId node);
bool picker_has_suitable_node(NodePicker *picker);

/* For a dry run on one node: see KubePlugin. */
void picker_suppose(NodePicker *picker, const Stage *other, AgentId node, int sign);

AgentId picker_choose(NodePicker *picker); /* NO_ID if no node is feasible. */
/* After a choice among several: "total 474 = TaintToleration 300 + ...", for one of `feasible`. */
void picker_append_scores(const NodePicker *picker, uint32_t index, GString *text);
