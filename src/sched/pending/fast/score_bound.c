#include "sched/pending/fast/score_bound.h"

#include "base/shortcut.h"
#include "sched/fast/agent_index.h"

struct ScoreBound {
    DominanceSearch search; /* Among the agents. */
    const Engine *engine;
    Policy *policy;
    double score;
    bool exceed;
    double most[MAX_RESOURCES];

    DominanceIndex stages;
    Slots entries; /* In that, by a stage's slot. */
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

const DominanceNode *score_bound_stages(const ScoreBound *bound) {
    return bound != NULL ? bound->stages.root : NULL;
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

bool score_bound_reaches(ScoreBound *bound, const Placer *placer, const DominanceNode *stages,
                         uint32_t requirement, double score, bool exceed) {
    if (bound == NULL || score == -INFINITY) return true;
    for (uint32_t r = 0; r < bound->engine->width; r++)
        bound->most[r] = dominance_upper_bound(stages, r);
    bound->score = score;
    bound->exceed = exceed;
    bound->search = (DominanceSearch){.admits = may_reach, .any = true};
    Ask least = {.demand = stages->point, .tasks = 1, .role = NO_ID, .requirement = requirement};
    agent_index_search(placer->index, &least, &bound->search);
    return bound->search.found != NULL ||
           !shortcut_fired(bound->engine->shortcuts, SHORTCUT_SCORE_BOUND);
}
