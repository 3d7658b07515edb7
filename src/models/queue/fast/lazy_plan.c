#include "models/queue/fast/lazy_plan.h"

#include "base/shortcut.h"
#include "base/time_heap.h"

#include <stdlib.h>

static const FeatureSet exact_for = FEATURE_BIT(FEATURE_WEIGHTS) | FEATURE_BIT(FEATURE_POLICY) |
                                    FEATURE_BIT(FEATURE_PRIORITY) | FEATURE_BIT(FEATURE_REQUIRE);

static const Rank before_all = {.tier = INT32_MIN};
static const Rank after_all = {.tier = INT32_MAX};

typedef struct {
    PendingStage *pending;
    uint32_t unplanned;   /* Waiting tasks with no reservation. */
    DominanceNode *entry; /* While there are any. */
} LazyStage;

/* A task that gets an opening unless it no longer fits when those before it have been planned. */
typedef struct {
    LazyStage *stage;
    DominanceNode *opening;
} Claim;

typedef struct {
    PendingStage *pending;
    AgentId agent;
} DueStart;

struct LazyPlan {
    QueueState *state;
    Slots stages; /* By a PendingStage's slot, which is the id of its entry. */
    DominancePool stage_pool;
    DominanceIndex unplanned;
    Rank last; /* No waiting stage comes after it. */

    bool holds; /* Whether the rest is in use. */
    /* An opening's id is its agent. No unplanned stage that fits there comes before its rank. */
    DominancePool opening_pool;
    DominanceIndex openings;
    Time opened;           /* The running tasks' ends up to then are among the openings. */
    TimeHeap reservations; /* By start. The `kind` is the agent, and the `subject` the stage. */
    uint64_t started;      /* Tasks, since the plan was begun. */
    VECTOR(PendingStage *) arrivals; /* Since the last pass. */

    VECTOR(Claim) claims; /* Each waits for the next, which is of an earlier stage. */
    VECTOR(DueStart) due;
    BackfillAgents agents;
    VECTOR(double) gap; /* Points, as those of the stages. */
};

/* The index sorts by a coordinate's bits, so these keep every digit of a time. */
typedef union {
    Time time;
    double coordinate;
} TimeBits;

static Time time_of(const DominanceNode *opening) {
    return (TimeBits){.coordinate = opening->point[0]}.time;
}

static void open_at(LazyPlan *lazy, Time time, AgentId agent) {
    TimeBits bits = {time};
    if (time != TIME_FOREVER && !dominance_has(&lazy->openings, &bits.coordinate, agent))
        dominance_add(&lazy->openings, &bits.coordinate, agent, before_all);
}

static void count_unplanned(LazyPlan *lazy, LazyStage *stage, int64_t tasks) {
    const PendingStage *pending = stage->pending;
    if (stage->unplanned == 0)
        stage->entry =
            dominance_add(&lazy->unplanned, pending->point, pending->slot, pending->rank);
    stage->unplanned = (uint32_t)(stage->unplanned + tasks);
    if (stage->unplanned == 0) dominance_remove(&lazy->unplanned, stage->entry);
}

static void forget(LazyPlan *lazy) {
    if (!lazy->holds) return;
    lazy->holds = false;
    for (uint32_t i = 0; i < lazy->reservations.entries.count; i++)
        count_unplanned(lazy, slots_at(&lazy->stages, lazy->reservations.entries.at[i].subject), 1);
    lazy->reservations.entries.count = lazy->arrivals.count = 0;
    dominance_empty(&lazy->openings);
    backfill_plan_forget(lazy->state->plan);
}

void lazy_plan_enqueued(LazyPlan *lazy, PendingStage *pending) {
    if (lazy == NULL) return;
    if (rank_before(&pending->rank, &lazy->last))
        forget(lazy);
    else
        lazy->last = pending->rank;
    LazyStage *stage = slots_at(&lazy->stages, pending->slot);
    *stage = (LazyStage){.pending = pending};
    count_unplanned(lazy, stage, pending->ask.stage->waiting);
    if (lazy->holds) VECTOR_PUSH(lazy->arrivals, pending);
}

void lazy_plan_task_ended(LazyPlan *lazy, const Task *task) {
    if (lazy == NULL || !lazy->holds) return;
    Time now = lazy->state->engine->now;
    if (task_expected_end(lazy->state->ends, task) == now)
        open_at(lazy, now, task->agent);
    else
        forget(lazy);
}

typedef struct {
    DominanceSearch search;
    LazyPlan *lazy;
    Time start; /* Of the opening, if it is for one. */
    AgentId agent;
} StageSearch;

static bool fits_at(const LazyPlan *lazy, const Ask *ask, Time start, AgentId agent) {
    return cluster_suits(lazy->state->cluster, ask, agent, start) &&
           backfill_plan_has_room(lazy->state->plan, ask, agent, start);
}

/* The gap has decided already, unless the stage has more to it than its point shows. */
static bool judge_stage(DominanceSearch *search, const DominanceNode *entry,
                        Rank *rank G_GNUC_UNUSED) {
    const StageSearch *in = (StageSearch *)search;
    Time estimate = estimate_of_coordinate(entry->point[in->lazy->stage_pool.width - 1]);
    if (estimate < ESTIMATE_OFFSET &&
        !scenario_uses(in->lazy->state->engine->scenario, FEATURE_REQUIRE))
        return true;
    const LazyStage *stage = slots_at(&in->lazy->stages, entry->id);
    return fits_at(in->lazy, &stage->pending->ask, in->start, in->agent);
}

static bool within_gap(DominanceSearch *search, const DominanceNode *node) {
    const LazyPlan *lazy = ((StageSearch *)search)->lazy;
    uint32_t width = lazy->stage_pool.width;
    for (uint32_t i = 0; i < lazy->gap.count; i += width)
        if (point_within(node->point, lazy->gap.at + i, width)) return true;
    return false;
}

/* Lists the largest points that fit from `start` on: amounts, and for how long they stay free. Some
 * stage is unplanned. */
static void measure_gap(LazyPlan *lazy, const Profile *profile, Time start) {
    uint32_t width = lazy->stage_pool.width - 1;
    const double *least = lazy->unplanned.root->point;
    lazy->gap.count = 0;
    double *corner = NULL;
    for (uint32_t i = profile_step_at(profile, start); i < profile->count; i++) {
        const double *free = profile->at[i].node->free;
        if (corner != NULL && point_within(corner, free, width)) continue;
        if (corner != NULL) corner[width] = estimate_to_coordinate(profile->at[i].from - start);
        if (!point_within(least, free, width)) return;
        uint32_t at = lazy->gap.count;
        for (uint32_t r = 0; r < width; r++) {
            double amount = at == 0 ? free[r] : MIN(free[r], lazy->gap.at[at - width - 1 + r]);
            VECTOR_PUSH(lazy->gap, amount);
        }
        VECTOR_PUSH(lazy->gap, INFINITY);
        corner = lazy->gap.at + at;
    }
}

/* The first unplanned stage that fits there beside the reservations so far; or NULL. */
static LazyStage *first_that_fits(LazyPlan *lazy, const DominanceNode *opening) {
    StageSearch in = {
        {.admits = within_gap, .judge = judge_stage}, lazy, time_of(opening), opening->id};
    measure_gap(lazy, backfill_plan_profile(lazy->state->plan, in.agent), in.start);
    dominance_search(&lazy->unplanned, &in.search);
    return in.search.found == NULL ? NULL : slots_at(&lazy->stages, in.search.found->id);
}

/* The earliest before `until` in which a stage that comes before `rank` may fit; or NULL. */
static DominanceNode *next_opening(LazyPlan *lazy, Time until, const Rank *rank) {
    const DominanceNode *unplanned = lazy->unplanned.root;
    if (unplanned == NULL || !rank_before(&unplanned->first->rank, rank)) return NULL;
    const ExpectedEnds *ends = lazy->state->ends;
    for (;;) {
        DominanceNode *opening = dominance_begin_before(&lazy->openings, rank);
        if (opening != NULL && time_of(opening) >= until) opening = NULL;
        Time latest = opening != NULL ? time_of(opening) : until - 1;
        if (latest <= lazy->opened) return opening;
        bool with_overdue = lazy->opened <= ends->engine->now;
        ExpectedEndCursor cursor = ends_after(ends, with_overdue ? TIME_UNSET : lazy->opened);
        const ExpectedEnd *end = ends_next(&cursor);
        lazy->opened = end != NULL ? MIN(end_time(ends, end->time), latest) : latest;
        for (; end != NULL && end_time(ends, end->time) <= lazy->opened; end = ends_next(&cursor))
            open_at(lazy, end_time(ends, end->time), end->agent);
    }
}

static Time end_of(const LazyPlan *lazy, const Claim *claim) {
    return ask_end(lazy->state->engine, &claim->stage->pending->ask, claim->opening->id,
                   time_of(claim->opening));
}

static void grant_if_it_fits(LazyPlan *lazy, const Claim *claim) {
    const PendingStage *pending = claim->stage->pending;
    Time start = time_of(claim->opening);
    AgentId agent = claim->opening->id;
    if (!fits_at(lazy, &pending->ask, start, agent)) return;
    backfill_plan_take_room(lazy->state->plan, &pending->ask, agent, start);
    time_heap_push(&lazy->reservations, start, agent, pending->slot);
    open_at(lazy, end_of(lazy, claim), agent);
    count_unplanned(lazy, claim->stage, -1);
}

/* Makes the reservations that begin now, and those that they depend on. */
static void plan_now(LazyPlan *lazy) {
    Time now = lazy->state->engine->now;
    for (;;) {
        const Claim *claim =
            lazy->claims.count > 0 ? &lazy->claims.at[lazy->claims.count - 1] : NULL;
        const Rank *rank = claim != NULL ? &claim->stage->pending->rank : &after_all;
        DominanceNode *opening =
            next_opening(lazy, claim != NULL ? end_of(lazy, claim) : now + 1, rank);
        if (opening == NULL) {
            if (claim == NULL) return;
            grant_if_it_fits(lazy, claim);
            lazy->claims.count--;
            continue;
        }
        LazyStage *stage = first_that_fits(lazy, opening);
        /* Stages that arrive later may fit in a later opening. */
        Rank none = time_of(opening) == now ? after_all : lazy->last;
        dominance_rerank(opening, stage != NULL ? stage->pending->rank : none);
        if (rank_before(&opening->rank, rank)) VECTOR_PUSH(lazy->claims, (Claim){stage, opening});
    }
}

/* Without an end there, only a new stage or a new plan makes an opening of now. */
static void open_now_for(LazyPlan *lazy, const Ask *ask) {
    backfill_plan_list_agents(lazy->state->plan, ask, &lazy->agents);
    for (uint32_t i = 0; i < lazy->agents.count; i++)
        open_at(lazy, lazy->state->engine->now, lazy->agents.at[i]);
}

static int by_turn(const void *a, const void *b) {
    const DueStart *left = a;
    const DueStart *right = b;
    if (left->pending == right->pending) return (int)left->agent - (int)right->agent;
    return rank_before(&left->pending->rank, &right->pending->rank) ? -1 : 1;
}

static void start_what_is_due(LazyPlan *lazy) {
    QueueState *state = lazy->state;
    lazy->due.count = 0;
    while (time_heap_next(&lazy->reservations) == state->engine->now) {
        Due due = time_heap_pop(&lazy->reservations);
        const LazyStage *stage = slots_at(&lazy->stages, due.subject);
        VECTOR_PUSH(lazy->due, (DueStart){stage->pending, due.kind});
    }
    if (lazy->due.count > 1) qsort(lazy->due.at, lazy->due.count, sizeof(DueStart), by_turn);
    for (uint32_t i = 0; i < lazy->due.count; i++) {
        PendingStage *pending = lazy->due.at[i].pending;
        Stage *stage = pending->ask.stage;
        if (pending != pending_first(state->queue, NULL))
            counter_add_for_job(state->backfilled, stage->job, 1);
        const Task *task =
            engine_start_task(state->engine, stage, &(Binding){.agent = lazy->due.at[i].agent});
        cluster_charge(state->cluster, task, 1);
        queue_count_running(state, task, 1);
        pending_started(state->queue, pending);
    }
    lazy->started += lazy->due.count;
}

static Ask lower_bound_of(const LazyPlan *lazy, const DominanceNode *node) {
    Time estimate = estimate_of_coordinate(node->point[lazy->stage_pool.width - 1]);
    return (Ask){.demand = node->point, .estimate = estimate, .tasks = 1, .role = NO_ID};
}

static bool has_room_now(DominanceSearch *search, const DominanceNode *node) {
    const LazyPlan *lazy = ((StageSearch *)search)->lazy;
    Ask bound = lower_bound_of(lazy, node);
    return placer_fits(lazy->state->placer, &bound, NULL);
}

/* The head needs no plan in order to start, and nor is one needed if no other stage has room. */
static void begin_if_needed(LazyPlan *lazy) {
    QueueState *state = lazy->state;
    for (PendingStage *head; (head = pending_first(state->queue, NULL)) != NULL;) {
        if (!queue_start(state, head, NULL)) break;
        count_unplanned(lazy, slots_at(&lazy->stages, head->slot), -1);
    }
    StageSearch any = {{.admits = has_room_now, .any = true}, .lazy = lazy};
    dominance_search(&lazy->unplanned, &any.search);
    if (any.search.found == NULL) return;
    lazy->holds = true;
    lazy->opened = TIME_UNSET;
    lazy->started = 0;
    Ask least = lower_bound_of(lazy, lazy->unplanned.root);
    open_now_for(lazy, &least);
}

static bool a_task_is_overdue(const QueueState *state) {
    ExpectedEndCursor cursor = ends_after(state->ends, TIME_UNSET);
    const ExpectedEnd *first = ends_next(&cursor);
    return first != NULL && first->time <= state->engine->now;
}

/* A plan's profiles keep their past, so it is made afresh once that is most of them. */
static bool is_mostly_past(const LazyPlan *lazy) {
    return lazy->started > 256 + 8 * (uint64_t)lazy->reservations.entries.count;
}

void lazy_plan_run(LazyPlan *lazy) {
    QueueState *state = lazy->state;
    shortcut_fired(state->engine->shortcuts, SHORTCUT_LAZY_PLAN);
    if (a_task_is_overdue(state) || is_mostly_past(lazy)) forget(lazy);
    if (!lazy->holds) begin_if_needed(lazy);

    for (uint32_t i = 0; i < lazy->arrivals.count; i++)
        open_now_for(lazy, &lazy->arrivals.at[i]->ask);
    lazy->arrivals.count = 0;
    if (lazy->holds) plan_now(lazy);
    start_what_is_due(lazy);
    for (DominanceNode *first; (first = dominance_begin(&lazy->openings)) != NULL &&
                               time_of(first) <= state->engine->now;)
        dominance_remove(&lazy->openings, first);

    if (!pending_is_empty(state->queue)) return;
    forget(lazy);
    lazy->last = before_all;
}

static void lazy_plan_clear(LazyPlan *lazy) {
    slots_clear(&lazy->stages);
    dominance_pool_clear(&lazy->stage_pool);
    dominance_pool_clear(&lazy->opening_pool);
    time_heap_clear(&lazy->reservations);
    g_free(lazy->arrivals.at);
    g_free(lazy->claims.at);
    g_free(lazy->due.at);
    g_free(lazy->agents.at);
    g_free(lazy->gap.at);
}

LazyPlan *lazy_plan_new(QueueState *state) {
    Engine *engine = state->engine;
    const AllocsimPolicy *hooks = state->policy->hooks;
    if (!shortcut_enabled(engine->shortcuts, SHORTCUT_LAZY_PLAN) ||
        state->backfill != BACKFILL_CONSERVATIVE || state->backfill_depth != INFINITY ||
        state->victims != NULL || hooks->tenant_key != NULL || hooks->score != NULL ||
        !policy_keys_are_fixed(hooks) || engine->scenario->events.count > 0 || engine->width == 0 ||
        engine->space->arithmetic != ARITHMETIC_FIXED ||
        !queue_uses_only(engine->scenario, exact_for))
        return NULL;
    LazyPlan *lazy = OWN_NEW(engine->owner, LazyPlan, 1);
    *lazy = (LazyPlan){state,
                       SLOTS_OF(LazyStage),
                       .stage_pool.width = engine->width + 1,
                       .unplanned.pool = &lazy->stage_pool,
                       .last = before_all,
                       .opening_pool.width = 1,
                       .openings.pool = &lazy->opening_pool};
    return OWN(engine->owner, lazy, lazy_plan_clear);
}
