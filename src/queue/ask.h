/* What a waiting stage needs in order to start its next task, or its gang. */
#pragma once

#include "engine/engine.h"

/* Without a stage it is a floor: it stands for many stages, none of which needs less. Whatever
 * test a floor fails, they all fail. */
typedef struct {
    const Stage *stage;
    const double *demand; /* Of one task. */
    Time estimate;        /* The least that a task is expected to take, wherever it runs. */
    uint32_t seats;       /* How many tasks must start together. */
    RoleId role;          /* NO_ID in a floor of several roles. */
    uint32_t requirement; /* The class of its `require`, from `agent_index_classify`. */
} Ask;

/* A fraction of a capacity that is well above the drift of `float`, and well below any task. */
#define FLOAT_MARGIN 1e-9

enum { ANY_AGENT = 0 }; /* The requirement that rules nothing out. */

/* When a task that starts there and then is expected to end. It is always after the start. */
static inline Time expected_end(const Engine *engine, const StageSpec *spec, AgentId agent,
                                Time start) {
    const Scenario *scenario = engine->scenario;
    Time estimate = spec->estimate;
    if (G_UNLIKELY(spec->constraints != NULL) &&
        locality_is_away(constraints_locality(spec->constraints, scenario->agents.at, agent)))
        estimate = time_scale(estimate, scenario->remote_slowdown);
    return time_add(start, MAX(estimate, 1));
}

static inline Time ask_end(const Engine *engine, const Ask *ask, AgentId agent, Time start) {
    if (ask->stage == NULL) return time_add(start, MAX(ask->estimate, 1));
    return expected_end(engine, ask->stage->spec, agent, start);
}

/* A time as a coordinate of a sieve. Doubles are exact up to the cap, some 285 years. */
static inline double time_coordinate(Time time) {
    return (double)MIN(time, INT64_C(1) << 53);
}
