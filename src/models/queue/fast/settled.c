#include "models/queue/fast/settled.h"

#include "base/shortcut.h"

enum { MAX_FREED = 32 };

static const FeatureSet exact_for =
    FEATURE_BIT(FEATURE_RESERVATIONS) | FEATURE_BIT(FEATURE_VOLUMES) |
    FEATURE_BIT(FEATURE_TASK_ITEMS) | FEATURE_BIT(FEATURE_WEIGHTS) | FEATURE_BIT(FEATURE_REQUIRE) |
    FEATURE_BIT(FEATURE_GANGS) | FEATURE_BIT(FEATURE_SPREAD) | FEATURE_BIT(FEATURE_POLICY) |
    FEATURE_BIT(FEATURE_PREFER) | FEATURE_BIT(FEATURE_PRIORITY) | FEATURE_BIT(FEATURE_PLACEMENT) |
    FEATURE_BIT(FEATURE_CARD_FRACTIONS);

struct Settled {
    PendingTest narrowed;
    PendingTest *can_start;
    BackfillReservation *reservation; /* That test's. */
    const QueueState *state;
    bool holds;
    bool task_ended;             /* Since the last pass. */
    const PendingStage *arrival; /* One that has come since then, and had room; or NULL. */
    uint32_t freed_count;        /* At MAX_FREED there may be more. */
    AgentId freed[MAX_FREED];
    double most[MAX_RESOURCES]; /* The most of each resource that one of them has free. */

    /* EASY's, in the last pass that was made. `at_shadow` is NULL if it had none. */
    BackfillReservation *standing;
    const WhatIf *at_shadow;
    Time shadow;
};

Settled *settled_new(const QueueState *state) {
    const Engine *engine = state->engine;
    if (!shortcut_enabled(engine->shortcuts, SHORTCUT_SETTLED) ||
        (state->backfill != BACKFILL_GREEDY && state->backfill != BACKFILL_EASY) ||
        state->victims != NULL || state->running != NULL || state->quotas->in_use ||
        engine->space->arithmetic != ARITHMETIC_FIXED ||
        !queue_uses_only(engine->scenario, exact_for))
        return NULL;
    return g_memdup2(&(Settled){.state = state}, sizeof(Settled));
}

bool settled_holds(const Settled *settled) {
    return settled != NULL && settled->holds;
}

void settled_invalidate(Settled *settled) {
    if (settled != NULL) settled->holds = false;
}

static void add_freed(Settled *settled, AgentId agent) {
    if (settled->freed_count == MAX_FREED) return;
    for (uint32_t i = 0; i < settled->freed_count; i++)
        if (settled->freed[i] == agent) return;
    settled->freed[settled->freed_count++] = agent;
}

void settled_task_ended(Settled *settled, AgentId agent) {
    if (!settled_holds(settled)) return;
    settled->task_ended = true;
    add_freed(settled, agent);
}

void settled_enqueued(Settled *settled, const PendingStage *pending) {
    if (!settled_holds(settled) || !placer_fits(settled->state->placer, &pending->ask, NULL))
        return;
    settled->holds = settled->arrival == NULL;
    settled->arrival = pending;
}

void settled_reserved(Settled *settled, BackfillReservation *reservation, const WhatIf *at_shadow,
                      Time shadow) {
    if (settled == NULL) return;
    settled->standing = reservation;
    settled->at_shadow = at_shadow;
    settled->shadow = shadow;
}

void settled_end_pass(Settled *settled) {
    if (settled == NULL) return;
    settled->holds = !pending_is_empty(settled->state->queue);
    settled->task_ended = false;
    settled->freed_count = 0;
    settled->arrival = NULL;
    if (!settled->holds) settled->at_shadow = NULL;
}

/* The next reservation may allow what this one turned down, which is only where the head has
 * places. */
static void drop_reservation(Settled *settled) {
    const WhatIf *at_shadow = g_steal_pointer(&settled->at_shadow);
    for (uint32_t i = 0;
         at_shadow != NULL && i < at_shadow->touched.count && settled->freed_count < MAX_FREED; i++)
        if (what_if_places_on(at_shadow, at_shadow->touched.at[i]) > 0)
            add_freed(settled, at_shadow->touched.at[i]);
}

/* Whether a pass would make the same reservation, and place a gang beside it in the same way. */
static bool reservation_stands(const Settled *settled) {
    const QueueState *state = settled->state;
    return settled->at_shadow != NULL && settled->shadow > state->engine->now &&
           !state->cluster->drains && state->placer->rule < PLACE_RANDOM &&
           !scenario_uses(state->engine->scenario, FEATURE_PREFER) &&
           settled->at_shadow->ask == &pending_first(state->queue, NULL)->ask;
}

/* With no reservation standing, no stage had room when the last pass ended. */
static bool pass_would_start_nothing(const Settled *settled) {
    if (!settled->holds || settled->task_ended) return false;
    if (settled->at_shadow == NULL) return settled->arrival == NULL;
    return reservation_stands(settled) &&
           (settled->arrival == NULL ||
            !placer_fits(settled->state->placer, &settled->arrival->ask, settled->standing));
}

bool settled_skips_pass(Settled *settled) {
    if (settled == NULL) return false;
    if (pass_would_start_nothing(settled))
        return shortcut_fired(settled->state->engine->shortcuts, SHORTCUT_SETTLED);
    drop_reservation(settled);
    return false;
}

bool settled_nothing_can_start(const Settled *settled) {
    return settled_holds(settled) && !settled->task_ended && settled->arrival == NULL &&
           settled->state->backfill == BACKFILL_GREEDY;
}

static uint32_t places_where_freed(const Settled *settled, const Ask *ask) {
    const ClusterState *cluster = settled->state->cluster;
    PlaceTally tally = {0};
    for (uint32_t i = 0; i < settled->freed_count; i++) {
        const NodeFree *node = cluster_node(cluster, settled->freed[i]);
        if (point_within(ask->demand, node->free, node->width) &&
            cluster_tally(cluster, ask, settled->reservation, settled->freed[i], &tally))
            break;
    }
    return tally.places;
}

static bool passes(PendingTest *test, const PendingStage *pending) {
    const Settled *settled = (Settled *)test;
    return places_where_freed(settled, &pending->ask) > 0 &&
           (pending->ask.tasks == 1 || settled->can_start->passes(settled->can_start, pending));
}

static bool may_pass(PendingTest *test, const Ask *bound, int32_t priority) {
    const Settled *settled = (Settled *)test;
    uint32_t places = places_where_freed(settled, bound);
    return places >= bound->tasks ||
           (places > 0 && settled->can_start->may_pass(settled->can_start, bound, priority));
}

PendingTest *settled_narrow(Settled *settled, PendingTest *can_start,
                            BackfillReservation *reservation) {
    if (!settled_holds(settled) || settled->freed_count == MAX_FREED) return can_start;
    const PendingStage *arrival = settled->arrival;
    if (arrival != NULL && arrival->ask.stage->waiting > 0 && can_start->passes(can_start, arrival))
        return can_start;
    const ClusterState *cluster = settled->state->cluster;
    for (uint32_t r = 0; r < cluster->width; r++) settled->most[r] = 0;
    for (uint32_t i = 0; i < settled->freed_count; i++) {
        const double *free = cluster_node(cluster, settled->freed[i])->free;
        for (uint32_t r = 0; r < cluster->width; r++)
            settled->most[r] = MAX(settled->most[r], free[r]);
    }
    bool most_is_enough = reservation == NULL && settled->freed_count == 1 &&
                          !scenario_uses(cluster->engine->scenario, FEATURE_GANGS) &&
                          !scenario_uses(cluster->engine->scenario, FEATURE_REQUIRE) &&
                          cluster->itemized == 0;
    settled->narrowed =
        (PendingTest){passes, most_is_enough ? NULL : may_pass, .most = settled->most};
    settled->can_start = can_start;
    settled->reservation = reservation;
    shortcut_fired(cluster->engine->shortcuts, SHORTCUT_SETTLED);
    return &settled->narrowed;
}
