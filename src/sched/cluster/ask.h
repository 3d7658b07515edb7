/* What a waiting stage needs in order to start its next task, or its gang. */
#pragma once

#include "engine/progress.h"

/* Without a stage it is a lower bound: it stands for many stages, none of which needs less.
 * Whatever test a lower bound fails, they all fail. */
typedef struct Ask Ask;
struct Ask {
    Stage *stage;
    const double *demand; /* Of one task. */
    Time estimate;        /* The least that a task is expected to take, wherever it runs. */
    uint32_t tasks;       /* How many must start together. */
    RoleId role;          /* NO_ID in a lower bound of several roles. */
    uint32_t requirement; /* From `cluster_classify`. In a lower bound, one that all have. */
    bool spread;
    /* In a gang of several stages, the next member that waits. The first stands for the gang, and
     * whatever it could not do alone the gang cannot. */
    const Ask *next;
    /* Where cards are shared: those of one task on one agent, once they are chosen. Else NULL. */
    const CardSet *cards;
};

enum { ANY_AGENT = 0 }; /* The requirement that rules nothing out. */

/* A fraction of a capacity that is well above the drift of `float`, and well below any task. */
#define FLOAT_MARGIN 1e-9

/* How many tasks one start takes, and how much of a resource. */
static inline uint32_t ask_tasks(const Ask *ask) {
    uint32_t tasks = 0;
    for (; ask != NULL; ask = ask->next) tasks += ask->tasks;
    return tasks;
}

static inline double ask_wanted(const Ask *ask, uint32_t resource) {
    double wanted = 0;
    for (; ask != NULL; ask = ask->next) wanted += ask->demand[resource] * ask->tasks;
    return wanted;
}

static inline bool ask_is_one_task(const Ask *ask) {
    return ask->tasks == 1 && ask->next == NULL;
}

static inline Ask ask_on_cards(const Ask *ask, const CardSet *cards) {
    Ask pinned = *ask;
    pinned.cards = cards;
    return pinned;
}

/* How many starts the stage waits for. */
static inline uint32_t ask_starts(const Ask *ask) {
    return ask->stage->spec->gang ? 1 : ask->stage->waiting;
}

/* Whether a running task of its own stage keeps it off the agent. A gang that waits has none. */
static inline bool ask_is_kept_off(const Engine *engine, const Ask *ask, AgentId agent) {
    return ask->spread && ask->stage != NULL && !ask->stage->spec->gang &&
           !engine_spread_allows(engine, ask->stage, agent);
}

/* When a task that starts there and then is expected to end. It is always after the start. */
static inline Time expected_end(const Engine *engine, const StageSpec *spec, Time estimate,
                                AgentId agent, Time start) {
    return time_add(start, MAX(scenario_time_on(engine->scenario, spec, agent, estimate), 1));
}

static inline Time ask_end(const Engine *engine, const Ask *ask, AgentId agent, Time start) {
    if (ask->stage == NULL) return time_add(start, MAX(ask->estimate, 1));
    return expected_end(engine, ask->stage->spec, ask->estimate, agent, start);
}

/* A time as a coordinate of a dominance index. Doubles are exact up to the cap, some 285 years. */
static inline double time_coordinate(Time time) {
    return (double)MIN(time, INT64_C(1) << 53);
}

/* Of the agents so far: no more than `places` tasks of an ask could start on them together. */
typedef struct {
    uint32_t places;
    uint32_t harmless, harmful, most_harmful; /* The reservation's own. */
} PlaceTally;

/* Room that backfilling keeps for stages that cannot start yet, as placement sees it: a filter on
 * the agents. Embed it as the first member of the plan that it stands for. */
typedef struct BackfillReservation BackfillReservation;
struct BackfillReservation {
    /* Whether a task may start on the agent now, given that it fits there and would be `granted`
     * this. If it turns down a lower bound, it turns down all that the bound stands for. Where
     * cards are shared, a task's ask has its `cards`, or one of them that is being tried alone. */
    bool (*allows)(BackfillReservation *reservation, const Ask *ask, AgentId agent, Bag *granted);
    /* A task that it allowed starts, or with a `sign` of -1 does not after all. */
    void (*charge)(BackfillReservation *reservation, const Ask *ask, AgentId agent, Bag *granted,
                   int sign);
    /* Optional. Adds an agent on which so many tasks fit together. */
    void (*tally)(BackfillReservation *reservation, const Ask *ask, AgentId agent, uint32_t tasks,
                  PlaceTally *tally);
};
