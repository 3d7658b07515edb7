#include "queue/ends.h"

Ends *ends_new(const Engine *engine) {
    Ends *ends = g_new(Ends, 1);
    *ends = (Ends){.engine = engine,
                   .pool = {.width = 1},
                   .sieve = {.pool = &ends->pool},
                   .running = SLOTS_OF(RunningEnd)};
    return ends;
}

void ends_free(Ends *ends) {
    if (ends == NULL) return;
    sieve_pool_clear(&ends->pool);
    slots_clear(&ends->running);
    g_free(ends->planned.at);
    g_free(ends);
}

static SieveNode *add_end(Ends *ends, uint32_t id, AgentId agent, Time end) {
    double point = (double)end;
    return sieve_add(&ends->sieve, &point, id, (Rank){.tie = (uint64_t)end, .order = agent});
}

void ends_add(Ends *ends, const Task *task) {
    Time end = expected_end(ends->engine, task->stage->spec, task->agent, task->start);
    RunningEnd *running = slots_at(&ends->running, task->slot);
    *running = (RunningEnd){add_end(ends, task->slot, task->agent, end), task};
}

void ends_remove(Ends *ends, const Task *task) {
    const RunningEnd *running = slots_at(&ends->running, task->slot);
    sieve_remove(&ends->sieve, running->entry);
}

/* Their ids count down from the top, clear of the tasks' slots. */
void ends_plan(Ends *ends, AgentId agent, Time end) {
    SieveNode *entry = add_end(ends, UINT32_MAX - ends->planned.count, agent, end);
    VECTOR_PUSH(ends->planned, entry);
}

void ends_drop_planned(Ends *ends) {
    for (uint32_t i = 0; i < ends->planned.count; i++)
        sieve_remove(&ends->sieve, ends->planned.at[i]);
    ends->planned.count = 0;
}
