/* Replaces: trying to make room for each of many unlike stages under `preemption: policy`.
 * Applies: once a few have failed in a round, under `fixed`, with no guarantee, `together` or
 * `filter`, and with keys that do not follow others.
 * Exact: turns then come in the order of ranks. On each agent and within each limit, a stage can
 * reach no more than what is free and what the tasks behind it hold. No later stage reaches more,
 * whatever starts meanwhile. So one that asks for more would fail, and change nothing.
 *
 * The inline functions, which are the interface, take NULL, and then know nothing. */
#pragma once

#include "models/queue/state/queue_state.h"
#include "sched/proposal.h"

/* The failures in a round before the agents are surveyed. Where jobs have few shapes, failed_asks.h
 * ends a round sooner than a survey would, so it takes many, unless the last round had many. One is
 * too few: the first stage to fail was picked before the running stages' keys were renewed. */
enum { FEW_FAILURES = 2, MANY_FAILURES = 6 };
enum { SURVEYED_SUCCESSES = 32 };

typedef struct {
    const QueueState *state;
    Proposal *proposal;
    uint32_t failures, successes; /* In this round. */
    bool had_many;                /* Failures, in the last. */
    bool is_known;                /* The rest is. */
    Rank turn;
    uint32_t stages_behind; /* So many at the back of the running order. */
    double *room;           /* By agent, then resource. */
    double *behind;         /* By role, then resource: what it and those below it hold behind. */
    int32_t *tasks_behind;  /* By role, likewise. */
    uint32_t *meets;        /* By agent: a bit for each requirement. None if it is not open. */
} Reach;

Reach *reach_new(const QueueState *state, Proposal *proposal); /* The engine owns it. */

void reach_survey(Reach *reach, Rank turn);
void reach_advance(Reach *reach, Rank turn);
bool reach_falls_short(const Reach *reach, const Ask *ask);

static inline bool reach_is_known(const Reach *reach) {
    return reach != NULL && reach->is_known;
}

static inline void reach_forget(Reach *reach) {
    if (reach == NULL) return;
    reach->had_many = reach->failures >= MANY_FAILURES;
    reach->failures = reach->successes = 0;
    reach->is_known = false;
}

/* After a waiting stage has failed in its turn. The first to do so has made the running order
 * current, and has vacated what is being saved. */
static inline void reach_stage_failed(Reach *reach, Rank turn) {
    if (reach != NULL && ++reach->failures >= (reach->had_many ? FEW_FAILURES : MANY_FAILURES) &&
        !reach->state->quotas->has_guarantees)
        reach_survey(reach, turn);
}

/* After one has succeeded. The last survey stays true, only less close, so a burst of starts need
 * not have one each. */
static inline void reach_stage_served(Reach *reach, Rank turn) {
    if (reach_is_known(reach) && ++reach->successes <= SURVEYED_SUCCESSES)
        reach_survey(reach, turn);
}

/* After a displaced task's turn, which may have taken its stage out of the running order. */
static inline void reach_task_served(Reach *reach, Rank turn) {
    if (reach_is_known(reach)) reach_survey(reach, turn);
}

/* Also for a lower bound. */
static inline bool reach_excludes(const Reach *reach, const Ask *ask) {
    return reach_is_known(reach) && reach_falls_short(reach, ask);
}

/* Whether its turn is over. A stage that is excluded is not set aside. */
static inline bool reach_has_passed(const Reach *reach, const PendingStage *pending) {
    return reach_is_known(reach) && rank_before(&pending->rank, &reach->turn);
}

/* Moves on to the stage, whose turn it is. Returns whether that is now excluded. */
static inline bool reach_passes_over(Reach *reach, const PendingStage *pending) {
    if (!reach_is_known(reach)) return false;
    reach_advance(reach, pending->rank);
    bool fails = reach_falls_short(reach, &pending->ask);
    reach->failures += fails;
    return fails;
}
