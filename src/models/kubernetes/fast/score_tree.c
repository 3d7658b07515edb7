#include "models/kubernetes/fast/score_tree.h"

#include "base/shortcut.h"
#include "models/kubernetes/fast/kept_verdicts.h"

typedef struct {
    int64_t highest;
    uint32_t feasible, ties;
} ScoreSummary;

/* The root is at 1, and the children of `i` at `2 * i` and after. The leaves go by position. */
struct ScoreTree {
    const NodeCache *nodes;
    uint32_t leaves;
    ScoreSummary *at;
};

ScoreTree *score_tree_new(const NodeCache *nodes) {
    Owner *owner = nodes->engine->owner;
    uint32_t leaves = 1U << g_bit_storage(nodes->cluster->count);
    ScoreTree *tree = OWN_NEW(owner, ScoreTree, 1);
    *tree = (ScoreTree){nodes, leaves, OWN_NEW(owner, ScoreSummary, 2 * (size_t)leaves)};
    return tree;
}

static ScoreSummary join(ScoreSummary a, ScoreSummary b) {
    return (ScoreSummary){MAX(a.highest, b.highest), a.feasible + b.feasible,
                          (a.highest >= b.highest) * a.ties + (b.highest >= a.highest) * b.ties};
}

static void update(ScoreTree *tree, const int64_t *verdicts, NodeList changed) {
    ScoreSummary *at = tree->at;
    bool is_all = changed.count == tree->nodes->count;
    if (is_all) memset(at, 0, 2 * (size_t)tree->leaves * sizeof *at);
    VECTOR_FOREACH (node, changed) {
        size_t i = tree->leaves + tree->nodes->position[*node];
        bool is_feasible = verdicts[*node] != NODE_REFUSED;
        at[i] = (ScoreSummary){MAX(verdicts[*node], 0), is_feasible, is_feasible};
        while (!is_all && (i /= 2) > 0) at[i] = join(at[2 * i], at[2 * i + 1]);
    }
    for (size_t i = tree->leaves; is_all && --i > 0;) at[i] = join(at[2 * i], at[2 * i + 1]);
}

/* The subtrees that hold the first `count` feasible nodes, round from the position `start`. The
 * last is a leaf. Returns how many they are. */
static uint32_t cover(const ScoreTree *tree, uint32_t start, uint32_t count, size_t *subtrees) {
    uint32_t listed = 0;
    for (size_t i = tree->leaves + start; count > 0; i++) {
        if (i == 2 * (size_t)tree->leaves) i = tree->leaves;
        while (i % 2 == 0 && tree->at[i / 2].feasible < count) i /= 2;
        while (i < tree->leaves && tree->at[i].feasible >= count) i *= 2;
        count -= tree->at[i].feasible;
        if (tree->at[i].feasible > 0) subtrees[listed++] = i;
    }
    return listed;
}

static uint32_t count_ties(const ScoreTree *tree, size_t subtree, int64_t highest) {
    return tree->at[subtree].highest == highest ? tree->at[subtree].ties : 0;
}

AgentId score_tree_choose(ScoreTree *tree, const int64_t *verdicts, NodeList changed,
                          uint32_t wanted, SearchState *search) {
    const NodeCache *nodes = tree->nodes;
    shortcut_fired(nodes->engine->shortcuts, SHORTCUT_SCORE_TREE);
    update(tree, verdicts, changed);
    uint32_t found = MIN(tree->at[1].feasible, wanted);
    if (found == 0) return NO_ID;
    size_t subtrees[4 * 32]; /* Up and down, before the end of the order and after it. */
    uint32_t count = cover(tree, search->next_start % nodes->count, found, subtrees);
    g_assert(count > 0);
    if (found == wanted) search->next_start = (uint32_t)(subtrees[count - 1] - tree->leaves) + 1;
    ScoreSummary all = {0};
    for (uint32_t i = 0; i < count; i++) all = join(all, tree->at[subtrees[i]]);
    uint32_t before = found > 1 ? random_below(&search->random, all.ties) : 0;
    nodes->engine->drew_random |= all.ties > 1;

    uint32_t at = 0;
    for (; at + 1 < count && before >= count_ties(tree, subtrees[at], all.highest); at++)
        before -= count_ties(tree, subtrees[at], all.highest);
    size_t i = subtrees[at];
    while (i < tree->leaves) {
        uint32_t on_left = count_ties(tree, 2 * i, all.highest);
        i = 2 * i + (before >= on_left);
        if (before >= on_left) before -= on_left;
    }
    return nodes->order[i - tree->leaves];
}
