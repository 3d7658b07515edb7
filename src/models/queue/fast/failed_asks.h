/* Replaces: trying to make room for every waiting stage in a pass under `preemption: policy`.
 * Applies: where room is a matter of amounts and limits alone, as the list below has it.
 * Exact: the pass goes from the front of the order, so what a stage could get only shrinks. Once
 * one has failed, so does every later one that asks for no less, under the same limits.
 *
 * Every function takes NULL, and then knows nothing. */
#pragma once

#include "base/shortcut.h"
#include "models/queue/state/queue_state.h"
#include "sched/proposal.h"

enum { MAX_FAILED_ASKS = 8 };

typedef struct {
    const QueueState *state;
    uint32_t count;
    const Ask *asks[MAX_FAILED_ASKS];
} FailedAsks;

static inline FailedAsks *failed_asks_new(const QueueState *state) {
    const FeatureSet exact_for = FEATURE_BIT(FEATURE_WEIGHTS) | FEATURE_BIT(FEATURE_LIMITS) |
                                 FEATURE_BIT(FEATURE_NESTED_QUOTA) |
                                 FEATURE_BIT(FEATURE_PARENT_QUOTA) | FEATURE_BIT(FEATURE_REQUIRE) |
                                 FEATURE_BIT(FEATURE_GANGS) | FEATURE_BIT(FEATURE_SPREAD) |
                                 FEATURE_BIT(FEATURE_POLICY) | FEATURE_BIT(FEATURE_PREFER) |
                                 FEATURE_BIT(FEATURE_PRIORITY) | FEATURE_BIT(FEATURE_PLACEMENT);
    const Engine *engine = state->engine;
    if (!shortcut_enabled(engine->shortcuts, SHORTCUT_FAILED_ASKS) || state->cluster->drains ||
        state->policy->hooks->filter != NULL || engine->space->arithmetic != ARITHMETIC_FIXED ||
        !queue_uses_only(engine->scenario, exact_for))
        return NULL;
    return g_memdup2(&(FailedAsks){.state = state}, sizeof(FailedAsks));
}

static inline void failed_asks_forget(FailedAsks *failed) {
    if (failed != NULL) failed->count = 0;
}

/* Returns whether it is covered from now on. The ask is borrowed until they are forgotten. */
static inline bool failed_asks_add(FailedAsks *failed, const Ask *ask, const Proposal *proposal) {
    if (failed == NULL || failed->count == MAX_FAILED_ASKS || ask->spread ||
        ask->stage->spec->constraints != NULL)
        return false;
    /* A larger one that its limit holds back would open the proposal before it failed. */
    if (!proposal_is_open(proposal) &&
        quotas_share_limit(failed->state->quotas, ask->role, ask->role))
        return false;
    failed->asks[failed->count++] = ask;
    return true;
}

/* Also for a lower bound. */
static inline bool failed_asks_cover(const FailedAsks *failed, const Ask *ask) {
    for (uint32_t i = 0; failed != NULL && i < failed->count; i++) {
        const Ask *known = failed->asks[i];
        const QueueState *state = failed->state;
        if (known->tasks <= ask->tasks && (!state->quotas->in_use || known->role == ask->role) &&
            point_within(known->demand, ask->demand, state->engine->width))
            return shortcut_fired(state->engine->shortcuts, SHORTCUT_FAILED_ASKS);
    }
    return false;
}
