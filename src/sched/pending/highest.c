/* Finds the stage that scores highest. The tenants that have one that passes are put in order, and
 * then those on the policy's shortlist are gone through. */
#include "sched/pending/internal.h"

static bool has_lower_key(const PendingGroup *a, const PendingGroup *b) {
    Rank rank = a->rank;
    rank.tier = b->rank.tier;
    return rank_before(&rank, &b->rank);
}

/* By insertion, as few keys have changed since the last choice. */
static void sort_children(PendingGroup *parent) {
    for (PendingGroup *child = parent->active.first, *next; child != NULL; child = next) {
        next = child->in_active.next;
        PendingGroup *before = child->in_active.previous;
        if (before == NULL || !has_lower_key(child, before)) continue;
        while (before != NULL && has_lower_key(child, before)) before = before->in_active.previous;
        LIST_REMOVE(parent->active, child, in_active);
        LIST_INSERT_AFTER(parent->active, before, child, in_active);
    }
}

/* Keeps the tenants with a stage that passes in the best tier. */
static void list_contenders(PendingQueue *queue, PendingTest *test, PendingGroup *group,
                            bool owed) {
    bool one_tier = !scenario_uses(queue->engine->scenario, FEATURE_PRIORITY);
    const PendingStage *found =
        pending_search_below(queue, test, group, one_tier || !group->is_leaf);
    if (found == NULL) return;
    if (!group->is_leaf) {
        sort_children(group);
        for (PendingGroup *child = pending_first_child(group); child != NULL;
             child = pending_next_sibling(child))
            list_contenders(queue, test, child, owed || child->owed);
        return;
    }
    PendingContender own = {group, tier_within(found->rank.tier, owed), owed};
    if (queue->contenders.count > 0 && own.tier < queue->contenders.at[0].tier)
        queue->contenders.count = 0;
    group->place = queue->contenders.count;
    if (queue->contenders.count == 0 || own.tier == queue->contenders.at[0].tier)
        VECTOR_PUSH(queue->contenders, own);
}

static bool passes(DominanceSearch *search, const DominanceNode *entry, Rank *rank G_GNUC_UNUSED) {
    const PendingContest *contest = (PendingContest *)search;
    return tier_within(entry->rank.tier, contest->contender->owed) == contest->contender->tier &&
           pending_passes(contest->queue, contest->test,
                          slots_at(&contest->queue->stages, entry->id));
}

static bool wins_tie(const PendingStage *a, const PendingStage *b) {
    return a->group != b->group ? a->group->place < b->group->place
                                : rank_before(&a->rank, &b->rank);
}

static void score_first(PendingContest *contest, const DominanceNode *node) {
    contest->search = (DominanceSearch){
        .admits = dominance_is_entry(node) ? NULL : score_bound_admits, .judge = passes};
    dominance_search_below(node, contest->queue->pool.width, &contest->search);
    if (contest->search.found == NULL) return;
    PendingStage *pending = slots_at(&contest->queue->stages, contest->search.found->id);
    double score = 0;
    if (!contest->scorer->score(contest->scorer, pending, &score)) return;
    if (contest->best == NULL || score > contest->score ||
        (score == contest->score && wins_tie(pending, contest->best))) {
        contest->best = pending;
        contest->score = score;
    }
}

/* The greater amounts first, as they tend to score higher. */
static void score_below(PendingContest *contest, const DominanceNode *node) {
    if (node == NULL || !score_bound_admits(&contest->search, node)) return;
    bool by_shape = (contest->queue->policy->hooks->flags & ALLOCSIM_SCORE_FOLLOWS_SHAPE) != 0;
    if (by_shape ? dominance_is_one_point(node) : dominance_is_entry(node)) {
        score_first(contest, node);
        return;
    }
    score_below(contest, node->branches[1]);
    score_below(contest, node->branches[0]);
}

/* Its stages at the point, or with NULL all of them. */
static void score_tenant(PendingContest *contest, uint32_t place, const double *point) {
    contest->contender = &contest->queue->contenders.at[place];
    VECTOR_FOREACH (bucket, contest->contender->group->buckets) {
        contest->requirement = bucket->requirement;
        score_below(contest,
                    point != NULL ? dominance_at(&bucket->index, point) : bucket->index.root);
    }
}

PendingStage *pending_highest(PendingQueue *queue, PendingTest *test, PendingScorer *scorer) {
    queue->contenders.count = 0;
    list_contenders(queue, test, pending_root(queue), false);
    g_assert(queue->contenders.count > 0);
    /* The nudge keeps 30% of 10 tenants at 3. */
    double shortlist = policy_shortlist(queue->policy) * queue->contenders.count - 1e-9;
    queue->contenders.count = (uint32_t)fmin(fmax(ceil(shortlist), 1), queue->contenders.count);

    PendingContest contest = {.queue = queue, .test = test, .scorer = scorer, .score = -INFINITY};
    if (score_bound_decides(&contest, score_tenant)) return contest.best;
    for (uint32_t place = 0; place < queue->contenders.count; place++)
        score_tenant(&contest, place, NULL);
    return contest.best;
}
