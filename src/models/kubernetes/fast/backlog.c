#include "models/kubernetes/fast/backlog.h"

#include "base/shortcut.h"
#include "models/kubernetes/fast/eligibility.h"

struct Backlog {
    Prospects prospects; /* With `passes` narrowed to those whose turn is to come. */
    PendingQueue *queue;
    const KubeProfile *profile;
    Eligibility *eligibility;
    Attempts attempts;
    uint32_t members;
    uint64_t barren_at; /* The nodes' `gains`, up to which no member has had prospects; or 0. */
    enum { BACKLOG_PARKED, BACKLOG_WOKEN, BACKLOG_IN_ROUND } state;

    /* Of a round. */
    uint64_t begun_at;  /* In `gains`. */
    Turn last;          /* Members before it have had their turn. */
    PendingStage *next; /* What the last search found. */
    bool has_searched;
};

static Turn turn_of_member(const Backlog *backlog, const PendingStage *member) {
    return turn_of(member->ask.stage, backlog->attempts, backlog->prospects.nodes->engine->now);
}

/* Under quota, a member may have been passed over in spite of its prospects. Under `float`, a node
 * that the engine has found a hair short is given another chance at any change to its pods. */
static bool knows_gains(const Backlog *backlog) {
    const NodeCache *nodes = backlog->prospects.nodes;
    return backlog->barren_at > 0 && nodes->gains - backlog->barren_at <= RECENT_GAINS &&
           !nodes->quotas->in_use && nodes->engine->space->arithmetic == ARITHMETIC_FIXED;
}

static bool has_gained(const Backlog *backlog, const Ask *ask, int32_t priority) {
    const NodeCache *nodes = backlog->prospects.nodes;
    for (uint64_t gain = backlog->barren_at; gain < nodes->gains; gain++)
        if (prospects_on(&backlog->prospects, ask, priority, nodes->gained[gain % RECENT_GAINS]))
            return true;
    return false;
}

static bool may_pass(PendingTest *test, const Ask *bound, int32_t priority) {
    if (!knows_gains((Backlog *)test)) return prospects_may_pass(test, bound, priority);
    return has_gained((Backlog *)test, bound, priority) &&
           (bound->tasks == 1 || prospects_may_pass(test, bound, priority));
}

static bool passes(PendingTest *test, const PendingStage *member) {
    Backlog *backlog = (Backlog *)test;
    return (backlog->last.stage == NULL ||
            turn_before(backlog->last, turn_of_member(backlog, member))) &&
           (!knows_gains(backlog) ||
            has_gained(backlog, &member->ask, member->ask.stage->spec->priority)) &&
           prospects_pass(test, member);
}

static bool may_use(const Prospects *prospects, uint32_t requirement, AgentId node) {
    return eligibility_allows(((const Backlog *)prospects)->eligibility, requirement, node);
}

Backlog *backlog_new(PendingQueue *queue, Prospects prospects, const KubeProfile *profile) {
    Engine *engine = prospects.nodes->engine;
    if (!shortcut_enabled(engine->shortcuts, SHORTCUT_BACKLOG)) return NULL;
    Backlog *backlog = OWN_NEW(engine->owner, Backlog, 1);
    *backlog = (Backlog){prospects, queue, .profile = profile};
    backlog->eligibility = eligibility_new(prospects.nodes, profile);
    backlog->prospects.may_use = may_use;
    backlog->prospects.test.passes = passes;
    backlog->prospects.test.may_pass = may_pass;
    return backlog;
}

void backlog_wake(Backlog *backlog) {
    if (backlog == NULL || backlog->state != BACKLOG_PARKED || backlog->members == 0) return;
    attempts_catch_up(&backlog->attempts, backlog->profile, backlog->prospects.nodes->engine->now);
    backlog->state = BACKLOG_WOKEN;
}

const Attempts *backlog_woken(const Backlog *backlog) {
    return backlog != NULL && backlog->state == BACKLOG_WOKEN ? &backlog->attempts : NULL;
}

void backlog_begin_round(Backlog *backlog) {
    g_assert(backlog->state == BACKLOG_WOKEN);
    backlog->state = BACKLOG_IN_ROUND;
    backlog->begun_at = backlog->prospects.nodes->gains;
    backlog->last = (Turn){0};
    backlog->has_searched = false;
    shortcut_fired(backlog->prospects.nodes->engine->shortcuts, SHORTCUT_BACKLOG);
}

PendingStage *backlog_take(Backlog *backlog, Turn rival, bool room_was_freed, Attempts *attempts) {
    if (backlog == NULL || backlog->state != BACKLOG_IN_ROUND) return NULL;
    Time now = backlog->prospects.nodes->engine->now;
    backlog->has_searched &= !room_was_freed;
    if (rival.stage != NULL && rival.backoff_end < backoff_end(backlog->attempts, now)) return NULL;
    /* Until room is given up, no member gains prospects. */
    if (!backlog->has_searched)
        backlog->next = pending_first(backlog->queue, &backlog->prospects.test);
    backlog->has_searched = true;
    PendingStage *member = backlog->next;
    if (member == NULL ||
        (rival.stage != NULL && turn_before(rival, turn_of_member(backlog, member)))) {
        backlog->last = rival;
        return NULL;
    }
    backlog->last = turn_of_member(backlog, member);
    backlog->has_searched = false;
    backlog_leave(backlog);
    pending_withhold(backlog->queue, member);
    *attempts = backlog->attempts;
    return member;
}

void backlog_leave(Backlog *backlog) {
    if (backlog != NULL && --backlog->members == 0) backlog->state = BACKLOG_PARKED;
}

void backlog_end_round(Backlog *backlog) {
    if (backlog == NULL || backlog->state != BACKLOG_IN_ROUND) return;
    backlog->state = BACKLOG_PARKED;
    backlog->barren_at = backlog->begun_at;
    backlog->attempts.timestamp = backlog->prospects.nodes->engine->now;
}

bool backlog_admit(Backlog *backlog, const QueuedStage *queued) {
    if (backlog == NULL || queued->attempts.backoff != backlog->profile->max_backoff) return false;
    const Stage *stage = queued->pending->ask.stage;
    if (backlog->members == 0) backlog->attempts = queued->attempts;
    if (backlog->state != BACKLOG_PARKED || queued->wake != WAKE_ON_DELETION ||
        queued->attempts.timestamp != backlog->attempts.timestamp ||
        pod_priority(stage) != stage->spec->priority || pod_bound_node(stage) != NO_ID ||
        gang_is_nominated(backlog->prospects.nodes, stage))
        return false;
    if (prospects_pass(&backlog->prospects.test, queued->pending)) { /* And yet it has failed. */
        Ask *ask = &queued->pending->ask;
        ask->requirement = eligibility_classify(backlog->eligibility, ask);
        if (prospects_pass(&backlog->prospects.test, queued->pending)) backlog->barren_at = 0;
    }
    backlog->members++;
    pending_enqueue(backlog->queue, queued->pending);
    return true;
}
