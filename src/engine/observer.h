/* What watches a run without changing it. Embed an Observer as the first member of one's state.
 * Any hook may be NULL. Arguments are valid during the call, and the time is `engine->now`. */
#pragma once

#include "engine/work.h"

/* One row of events.csv. Start from LOG_ENTRY, which names nobody. */
typedef struct {
    const char *kind; /* A static word of the model's own: "offer", "grant". */
    AccountId account;
    AgentId agent;
    const Job *job;
    const Bag *resources;
    const char *detail;
} LogEntry;

#define LOG_ENTRY(word) ((LogEntry){.kind = (word), .account = NO_ID, .agent = NO_ID})

typedef struct Observer Observer;
struct Observer {
    void (*job_submitted)(Observer *observer, const Job *job); /* Also one about to be rejected. */
    void (*tasks_ready)(Observer *observer, const Stage *stage, uint32_t count);
    /* Its waiting tasks are gone, as its job is reshaped or changes its partition. `tasks_ready`
     * follows for those that wait then. */
    void (*tasks_withdrawn)(Observer *observer, const Stage *stage);
    void (*task_started)(Observer *observer, const Task *task);
    void (*task_saving)(Observer *observer, const Task *task); /* It has been preempted. */
    /* When the run ends, also for each task that is still TASK_RUNNING. */
    void (*task_ended)(Observer *observer, const Task *task);
    /* Once for every submitted job, after its tasks. Its stages may still have `waiting` tasks. */
    void (*job_ended)(Observer *observer, const Job *job);
    /* The cluster's capacity, or a role's weight or quota, has changed. */
    void (*cluster_changed)(Observer *observer);
    /* Setting this hook turns the log on, and with it off every shortcut that would skip a row. */
    void (*logged)(Observer *observer, const LogEntry *entry);

    /* The instant is over, and the state holds from now until just before `next`. Which idle
     * instants occur depends on shortcuts, so no result may depend on how often this is called. */
    void (*settled)(Observer *observer, Time next);
    /* The settled state at the end of the run. What is still alive is ended after this. */
    void (*ending)(Observer *observer);

    /* A hint for the cache: something is about to happen to this account. Unless `job` is NULL, a
     * task of that job will finish. */
    void (*prefetch)(Observer *observer, AccountId account, const Job *job);
};
