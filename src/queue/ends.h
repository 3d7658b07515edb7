/* When the running tasks are expected to end, in order, for backfilling. */
#pragma once

#include "queue/ask.h"
#include "queue/sieve.h"

typedef struct {
    const Engine *engine;
    SievePool pool;
    Sieve sieve;
    Slots running; /* By the task's slot. */
    VECTOR(SieveNode *) planned;
} Ends;

typedef struct {
    SieveNode *entry;
    const Task *task;
} RunningEnd;

Ends *ends_new(const Engine *engine);
void ends_free(Ends *ends);

void ends_add(Ends *ends, const Task *task);
void ends_remove(Ends *ends, const Task *task);

/* The end of a task that is only planned. A listing that is under way comes to it in its turn. */
void ends_plan(Ends *ends, AgentId agent, Time end);
void ends_drop_planned(Ends *ends);

/* List them with `sieve_lowest` and `sieve_next`, and read each entry with these.
 *
 * A task that has outlasted its estimate is expected to end at once. */
static inline Time end_time(const Ends *ends, const SieveNode *entry) {
    return MAX((Time)entry->rank.tie, ends->engine->now + 1);
}

static inline AgentId end_agent(const SieveNode *entry) {
    return entry->rank.order;
}

/* Not of a planned end. */
static inline const Task *end_task(Ends *ends, const SieveNode *entry) {
    return ((const RunningEnd *)slots_at(&ends->running, entry->id))->task;
}

static inline Time end_of_task(Ends *ends, const Task *task) {
    return end_time(ends, ((const RunningEnd *)slots_at(&ends->running, task->slot))->entry);
}
