/* For time_slicing.c: the jobs that run, their order, and the room that they leave. The functions
 * follow those of policy_preemption.c, for one resource. The engine hears of nothing from them. */
#pragma once

#include "base/rank.h"
#include "engine/engine.h"

/* A job. A lone task is a gang of one. */
typedef struct {
    Rank rank;
    double amount; /* Of each task. */
    uint32_t tasks;
    AgentId agent;             /* `agents[0]`, at hand. */
    uint32_t position;         /* In `running`, while `keys_are_current`. */
    bool may_be_displaced;     /* It runs, is preemptible, and has not been displaced yet. */
    bool is_stopped;           /* In this pass. */
    Time attained, works_from; /* Its job's, when it last started. */
    double rate;               /* At which its key grows. */
    uint64_t sequence;         /* Its job's. */
    Job *job;
    AgentId *agents; /* By task, in rising order. */
} Gang;

typedef VECTOR(Gang *) Gangs;

typedef struct {
    const Engine *engine;
    uint32_t agents;
    double *free, total_free; /* By agent. What a pass has decided counts as done. */
    uint64_t passes;
    Gangs running; /* In order. It keeps its members until the pass ends. */

    /* Of one pass. */
    Gangs chosen;      /* In order. */
    bool is_proposing; /* One has been displaced, so starts must wait for the end of the pass. */
    bool keys_are_current;
    uint32_t ahead;  /* So many of `running` come before the gang whose turn it is. */
    Gangs displaced; /* They have yet to have their turns. */
    Gangs spare;     /* Memory for the next `running`. */
} RunningGangs;

RunningGangs running_gangs_new(const Engine *engine); /* With nothing free. */
void running_gangs_clear(RunningGangs *gangs);

/* As `rank_before`, for scans in which the answer seldom changes. */
static inline bool comes_before(const Rank *a, const Rank *b) {
    if (a->tier != b->tier) return a->tier < b->tier;
    return a->key < b->key || (a->key == b->key && a->tie < b->tie);
}

/* A pass. Gangs have their turns in order, be they waiting or displaced. */

/* Finds agents for a waiting gang, if need be by displacing others, and adds it to `chosen`. */
bool running_gangs_choose(RunningGangs *gangs, Gang *gang);
/* Takes out the first of the displaced, unless `waiting`, which may be NULL, comes before it. */
Gang *running_gangs_take_displaced(RunningGangs *gangs, const Gang *waiting);
/* Puts that one back on its agents, if need be by displacing others. Else it `is_stopped`. */
bool running_gangs_keep_in_place(RunningGangs *gangs, Gang *gang);
void running_gangs_end_pass(RunningGangs *gangs);

void running_gangs_finished(RunningGangs *gangs, const Gang *gang); /* Between passes. */
