/* Fair Tree: every user of an account that has had less than its share ranks above every user of a
 * sibling that has had more. */
#include "models/slurm/internal.h"

#include <math.h>

typedef struct {
    uint32_t users, unvisited;
    uint32_t rank; /* Of the last user. */
} TreeRanking;

/* Its fraction of the shares over its fraction of the usage. */
static double level_of(const Association *it, const Association *parent, double all_shares) {
    if (it->spec.shares == SHARES_OF_PARENT) return INFINITY;
    if (it->shares == 0) return 0;
    return it->usage > 0 ? it->shares / all_shares / (it->usage / parent->usage) : INFINITY;
}

static int by_level(gconstpointer left, gconstpointer right) {
    const Association *a = *(Association *const *)left;
    const Association *b = *(Association *const *)right;
    if (a->level != b->level) return a->level > b->level ? -1 : 1;
    return (a->spec.user == NULL) - (b->spec.user == NULL);
}

/* If the parent is tied with the sibling before it, so is its first user with the last one. */
static void rank_below(TreeRanking *ranking, const Association *parent, bool is_tied) {
    g_autoptr(GPtrArray) siblings = g_ptr_array_sized_new(parent->competitors.count);
    double all_shares = 0;
    VECTOR_FOREACH (it, parent->competitors) all_shares += (*it)->shares;
    VECTOR_FOREACH (it, parent->competitors) {
        (*it)->level = level_of(*it, parent, all_shares);
        g_ptr_array_add(siblings, *it);
    }
    g_ptr_array_sort(siblings, by_level);
    for (guint i = 0; i < siblings->len; i++) {
        Association *association = siblings->pdata[i];
        if (i > 0) is_tied = association->level == ((Association *)siblings->pdata[i - 1])->level;
        if (association->spec.user == NULL) {
            rank_below(ranking, association, is_tied);
            continue;
        }
        if (!is_tied) ranking->rank = ranking->unvisited;
        association->fair_share = (double)ranking->rank / ranking->users;
        ranking->unvisited--;
    }
}

void fair_tree_rank(SlurmAccounts *accounts) {
    TreeRanking ranking = {accounts->users, accounts->users, accounts->users};
    rank_below(&ranking, accounts->at, false);
}
