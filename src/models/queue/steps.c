/* The steps of a pass: which stage is next, and starting it. */
#include "models/queue/fast/settled.h"
#include "models/queue/fast/settled_priorities.h"
#include "models/queue/internal.h"

/* Starts that have victims already wait for them to save. One more needs victims of its own, and
 * the same right to them as if those had started. */
static bool can_preempt(const QueueState *state, Victims *victims, const PendingStage *pending) {
    if (victims == NULL) return false;
    if (pending->nominated_until <= state->engine->now)
        return victims_choose(victims, &pending->ask);
    if (pending->nominated >= ask_starts(&pending->ask)) return false;
    quotas_propose(state->quotas, pending->ask.stage, (int)pending->nominated);
    bool can = quotas_allow(state->quotas, &pending->ask) && victims_choose(victims, &pending->ask);
    quotas_drop_proposal(state->quotas);
    return can;
}

static bool can_start(PendingTest *test, const PendingStage *pending) {
    const QueueTest *now = (QueueTest *)test;
    return limit_plan_let_start(now->state->limits, &pending->ask) &&
           (placer_fits(now->state->placer, &pending->ask, now->reservation) ||
            can_preempt(now->state, now->victims, pending));
}

static bool may_start(PendingTest *test, const Ask *bound, int32_t priority) {
    const QueueTest *now = (QueueTest *)test;
    return limit_plan_let_start(now->state->limits, bound) &&
           (placer_fits(now->state->placer, bound, now->reservation) ||
            (now->victims != NULL && victims_may_suffice(now->victims, bound, priority)));
}

QueueTest queue_test(QueueState *state, BackfillReservation *reservation, Victims *victims) {
    const double *most = victims == NULL ? state->cluster->free : NULL;
    return (QueueTest){{can_start, may_start, .most = most}, state, reservation, victims};
}

typedef struct {
    PendingScorer scorer;
    const QueueTest *fits;
} PlacedScorer;

static bool score_where_placed(PendingScorer *scorer, const PendingStage *pending, double *score) {
    const QueueTest *fits = ((PlacedScorer *)scorer)->fits;
    if (!placer_choose(fits->state->placer, &pending->ask, fits->reservation)) return false;
    *score = fits->state->placer->score;
    return true;
}

static PendingStage *highest_scoring(QueueState *state, BackfillReservation *reservation) {
    QueueTest fits = queue_test(state, reservation, NULL);
    PlacedScorer placed = {{score_where_placed, state->placer}, &fits};
    return pending_highest(state->queue, settled_narrow(state->settled, &fits.test, reservation),
                           &placed.scorer);
}

PendingStage *queue_next_to_start(QueueTest *can_start) {
    QueueState *state = can_start->state;
    PendingTest *test = settled_narrow(state->settled, &can_start->test, can_start->reservation);
    PendingStage *first =
        pending_first(state->queue, settled_priorities_narrow(state->settled_priorities, test));
    settled_priorities_found(state->settled_priorities, first);
    if (first == NULL || state->placer->rule != PLACE_BY_SCORE ||
        !placer_fits(state->placer, &first->ask, can_start->reservation))
        return first;
    return highest_scoring(state, can_start->reservation);
}

/* The tests "a limit owes it a place, or it is the stage about to be served" and "no limit holds
 * it". */
typedef struct {
    PendingTest test;
    const QueueState *state;
    const PendingStage *served;
    RoleId outermost; /* Of the limits over that stage. */
} LimitTest;

static bool is_owed_place(PendingTest *test, const PendingStage *pending) {
    const LimitTest *limit = (LimitTest *)test;
    return pending == limit->served ||
           (limit_plan_outermost(limit->state->limits, pending->ask.role) == limit->outermost &&
            limit_plan_owe_place(limit->state->limits, &pending->ask));
}

static bool may_be_owed_place(PendingTest *test, const Ask *bound, int32_t priority G_GNUC_UNUSED) {
    const LimitTest *limit = (LimitTest *)test;
    return bound->role == NO_ID ||
           limit_plan_outermost(limit->state->limits, bound->role) == limit->outermost;
}

bool queue_keep_place_ahead_of(QueueState *state, const PendingStage *pending) {
    RoleId outermost = limit_plan_outermost(state->limits, pending->ask.role);
    if (outermost == NO_ID) return false;
    double unowed[MAX_RESOURCES];
    limit_plan_most_unowed(state->limits, outermost, unowed);
    LimitTest owed = {{is_owed_place, may_be_owed_place, .passing = pending, .beyond = unowed,
                       .over_limits = true},
                      state,
                      pending,
                      outermost};
    PendingStage *first = pending_first(state->queue, &owed.test);
    if (first == pending) return false;
    limit_plan_keep_place(state->limits, &first->ask);
    if (state->backfill == BACKFILL_CONSERVATIVE) pending_set_aside(state->queue, first);
    return true;
}

static bool may_be_unheld(PendingTest *test, const Ask *bound, int32_t priority G_GNUC_UNUSED) {
    return limit_plan_holder(((LimitTest *)test)->state->limits, bound) == NO_ID;
}

static bool is_unheld(PendingTest *test, const PendingStage *pending) {
    return may_be_unheld(test, &pending->ask, 0);
}

PendingStage *queue_head(QueueState *state) {
    LimitTest unheld = {{.passes = is_unheld, .may_pass = may_be_unheld}, .state = state};
    for (;;) {
        PendingStage *head =
            pending_first(state->queue, state->limits != NULL ? &unheld.test : NULL);
        if (head == NULL || !queue_keep_place_ahead_of(state, head)) return head;
    }
}

bool queue_start_or_preempt(QueueState *state, PendingStage *pending) {
    if (queue_start(state, pending, NULL)) return true;
    const Engine *engine = state->engine;
    for (;;) {
        if (!can_preempt(state, state->victims, pending)) return false;
        if (victims_stop(state->victims)) break;
        pending->nominated = pending->nominated_until > engine->now ? pending->nominated + 1 : 1;
        pending->nominated_until = time_add(engine->now, engine->checkpoint.save);
    }
    if (state->limits != NULL) { /* The victims have left room in their limits. */
        limit_plan_forget(state->limits);
        pending_put_back(state->queue);
    }
    return queue_start(state, pending, NULL);
}

/* Under `float` the engine may refuse what seemed to fit. */
void queue_start_what_fits(QueueState *state) {
    QueueTest can_start = queue_test(state, NULL, state->victims);
    for (PendingStage *next; (next = queue_next_to_start(&can_start)) != NULL;)
        if (!queue_start_or_preempt(state, next)) pending_set_aside(state->queue, next);
}

/* For the stage that has just started. */
static void count_backfilled(const QueueState *state, const PendingStage *pending) {
    counter_add_for_job(state->backfilled, pending->ask.stage->job, state->placer->bindings.count);
}

PendingStage *queue_start_in_order(QueueState *state) {
    for (PendingStage *head; (head = queue_head(state)) != NULL;) {
        bool overtakes = limit_plan_is_holding(state->limits, head->ask.role);
        if (!queue_start_or_preempt(state, head)) return head;
        if (overtakes) count_backfilled(state, head);
    }
    return NULL;
}

void queue_backfill(QueueState *state, PendingStage *pending, BackfillReservation *reservation) {
    g_assert(state->backfill == BACKFILL_EASY || state->backfill == BACKFILL_CONSERVATIVE);
    if (queue_start(state, pending, reservation))
        count_backfilled(state, pending);
    else
        pending_set_aside(state->queue, pending);
}
