#include "sched/pending/fast/score_bound.h"

#include "base/shortcut.h"
#include "sched/fast/agent_index.h"
#include "sched/pending/fast/bounded_search.h"

struct ScoreBound {
    DominanceSearch search; /* Among the agents. */
    const Engine *engine;
    Policy *policy;
    double score;
    bool exceed;
    double most[MAX_RESOURCES];

    DominanceIndex stages; /* Of all tenants, if there are several. An id is a slot. */
    Slots entries;         /* In that, by a stage's slot. */
};

ScoreBound *score_bound_new(PendingQueue *queue) {
    const uint32_t flags = ALLOCSIM_SCORE_FOLLOWS_FREE | ALLOCSIM_SCORE_FOLLOWS_DEMAND;
    const Engine *engine = queue->engine;
    if (!shortcut_enabled(engine->shortcuts, SHORTCUT_SCORE_BOUND) ||
        (queue->policy->hooks->flags & flags) != flags ||
        scenario_uses(engine->scenario, FEATURE_TOGETHER))
        return NULL;
    ScoreBound *bound = OWN_NEW(engine->owner, ScoreBound, 1);
    *bound = (ScoreBound){.engine = engine,
                          .policy = queue->policy,
                          .stages.pool = &queue->pool,
                          .entries = SLOTS_OF(DominanceNode *)};
    OWN(engine->owner, &bound->entries, slots_clear);
    return bound;
}

void score_bound_show(ScoreBound *bound, const PendingStage *pending) {
    if (pending->group->parent == NULL) return;
    DominanceNode **entry = slots_at(&bound->entries, pending->slot);
    *entry = dominance_add(&bound->stages, pending->point, pending->slot, pending->rank);
}

void score_bound_hide(ScoreBound *bound, const PendingStage *pending) {
    if (pending->group->parent == NULL) return;
    dominance_remove(&bound->stages, *(DominanceNode **)slots_at(&bound->entries, pending->slot));
}

/* No agent below the node has more free than minus its point. */
static bool may_reach(DominanceSearch *search, const DominanceNode *agents) {
    const ScoreBound *bound = (ScoreBound *)search;
    Policy *policy = bound->policy;
    double free[MAX_RESOURCES];
    double demand[MAX_RESOURCES];
    for (uint32_t r = 0; r < bound->engine->width; r++) {
        free[r] = -agents->point[r];
        demand[r] = MIN(bound->most[r], free[r]);
    }
    double score = policy->hooks->score(policy->state, &policy->cluster,
                                        &(AllocsimJob){.tasks = 1, .demand = demand},
                                        &(AllocsimAgent){.capacity = free, .free = free});
    return isnan(score) || score > bound->score || (score == bound->score && !bound->exceed);
}

/* False only if no stage at or below the node has the best score so far on any agent, or with
 * `exceed` a higher one. */
static bool reaches(const PendingContest *contest, const DominanceNode *stages,
                    uint32_t requirement, bool exceed) {
    ScoreBound *bound = contest->queue->score_bound;
    if (bound == NULL || contest->score == -INFINITY) return true;
    for (uint32_t r = 0; r < bound->engine->width; r++)
        bound->most[r] = dominance_upper_bound(stages, r);
    bound->score = contest->score;
    bound->exceed = exceed;
    bound->search = (DominanceSearch){.admits = may_reach, .any = true};
    Ask least = {.demand = stages->point, .tasks = 1, .role = NO_ID, .requirement = requirement};
    agent_index_search(contest->scorer->placer->index, &least, &bound->search);
    return bound->search.found != NULL ||
           !shortcut_fired(bound->engine->shortcuts, SHORTCUT_SCORE_BOUND);
}

bool score_bound_admits(DominanceSearch *search, const DominanceNode *node) {
    const PendingContest *contest = (PendingContest *)search;
    const PendingContender *contender = contest->contender;
    bool loses_tie = contest->best != NULL && contender->group->place > contest->best->group->place;
    return tier_within(node->first->rank.tier, contender->owed) <= contender->tier &&
           !bounded_search_rules_out(contest->queue->bounded_search, contest->test,
                                     contender->group, contest->requirement, node) &&
           reaches(contest, node, contest->requirement, loses_tie);
}

/* A search of the index of all stages. */
typedef struct {
    PendingContest *contest;
    PendingTenantScorer *score_tenant;
    PendingContender anyone; /* The root, which has the first place and so loses no tie. */
    int64_t tenants_left;    /* To look at, before it gives up. */
} JointSearch;

/* Scores the contenders that have stages at the node's one point. */
static void score_point(JointSearch *joint, const DominanceNode *node) {
    PendingContest *contest = joint->contest;
    PendingQueue *queue = contest->queue;
    if (dominance_is_entry(node)) {
        const PendingGroup *owner = ((PendingStage *)slots_at(&queue->stages, node->id))->group;
        if (owner->place < queue->contenders.count &&
            queue->contenders.at[owner->place].group == owner)
            joint->score_tenant(contest, owner->place, node->point);
        joint->tenants_left--;
        return;
    }
    for (uint32_t place = 0; place < queue->contenders.count; place++) {
        joint->score_tenant(contest, place, node->point);
        joint->tenants_left--;
        /* Those after the best so far would lose a tie. */
        if (contest->best != NULL && contest->best->group->place == place &&
            !reaches(contest, node, ANY_AGENT, true))
            return;
    }
}

static bool score_jointly(JointSearch *joint, const DominanceNode *node) {
    joint->contest->contender = &joint->anyone;
    joint->contest->requirement = ANY_AGENT;
    if (!score_bound_admits(&joint->contest->search, node)) return true;
    if (!dominance_is_one_point(node))
        return score_jointly(joint, node->branches[1]) && score_jointly(joint, node->branches[0]);
    score_point(joint, node);
    return joint->tenants_left > 0;
}

bool score_bound_decides(PendingContest *contest, PendingTenantScorer *score_tenant) {
    const PendingQueue *queue = contest->queue;
    if (queue->score_bound == NULL || queue->contenders.count < 2) return false;
    int32_t tier = queue->contenders.at[0].tier;
    JointSearch joint = {contest,
                         score_tenant,
                         {pending_root(queue), tier, tier_is_owed(tier)},
                         .tenants_left = 8 + 2 * (int64_t)queue->contenders.count};
    return score_jointly(&joint, queue->score_bound->stages.root);
}
