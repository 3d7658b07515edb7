/* SHORTCUT_SCORE_TREE. It replaces the walk over the nodes' kept verdicts, to the last that a
 * search examines and then to the best of those, with a few steps in a tree of them. It applies
 * once many like pods have come in a row, if all their scores are local. It is exact, as each
 * subtree counts its feasible nodes and those with its highest score, so a draw picks the same one.
 */
#pragma once

#include "models/kubernetes/state/cycle.h"

typedef struct ScoreTree ScoreTree;

ScoreTree *score_tree_new(const NodeCache *nodes); /* The engine owns it. */

/* In the place of the picker's search. `verdicts` are those of kept_verdicts.h, and none is
 * unknown. `changed` has every node whose verdict the tree does not have yet. */
AgentId score_tree_choose(ScoreTree *tree, const int64_t *verdicts, NodeList changed,
                          uint32_t wanted, SearchState *search);
