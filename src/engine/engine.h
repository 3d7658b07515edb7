/* The engine: the clock, and the truth about agents and tasks. Models and observers read its
 * members freely, and change them only through the functions here.
 *
 * Within one instant: tasks finish; scenario events; jobs arrive; delayed stages become ready; the
 * scheduler runs; and again if that caused anything at this instant. */
#pragma once

#include "base/slots.h"
#include "engine/counter.h"
#include "engine/gang.h"
#include "engine/observer.h"
#include "engine/scheduler.h"
#include "scenario/scenario.h"

typedef struct {
    Bag *resources, *revocable; /* As last declared: dynamic reservations are the model's. */
    Attributes attributes;
    double *capacity;  /* Its scalars, whatever their tags. Kept while it is down. */
    double *free;      /* Capacity less what its tasks ask for. Under `float` it drifts. */
    Exact *exact_free; /* Under `float`, `free` in exact amounts; else NULL. */
    LIST(Task) tasks;  /* Newest first. */
    bool present;      /* Added, and not removed. */
    bool up;           /* Present, and neither failed nor in its maintenance window. */
    bool active, listed;
    bool failed, in_window;
    bool overbooked;       /* It has been, by `engine_start_bound_task`. */
    bool claimed;          /* The engine's: by a task that spreads, while a gang is checked. */
    uint64_t window_order; /* The engine's: tells the window's next edge in the heap. */
    Time window_start, window_end; /* Of maintenance; both TIME_FOREVER if none is planned. */
} Agent;

/* Whether new work may be placed there. */
static inline bool agent_is_open(const Agent *agent) {
    return agent->up && agent->active && agent->listed;
}

typedef struct {
    bool registered, active, removed;
    uint32_t order;     /* Of registration, from 0. */
    const Event *roles; /* The last `update_framework` that gave it roles; or NULL. */
} FrameworkState;

typedef enum { END_NOT_YET, END_UNTIL, END_DONE, END_STALLED, END_INTERRUPTED } EndReason;

typedef struct {
    uint64_t seed;               /* Of this run. The scenario's is only the default. */
    bool verify;                 /* Check every invariant at every instant. */
    uint64_t disabled_shortcuts; /* A ShortcutSet. */
    WarningSink *warnings;
} EngineOptions;

typedef struct Shortcuts Shortcuts; /* base/shortcut.h */

typedef struct {
    const Scenario *scenario;
    ResourceSpace *space;
    uint32_t width; /* Of every array of amounts. */
    EngineOptions options;
    uint64_t seed;
    Shortcuts *shortcuts;
    Owner
        *owner; /* Of what lasts as long as the run. It is cleared after the scheduler is freed. */
    const JobSource *workload; /* For `measure`, and its estimates of what is to come. */
    Checkpoint checkpoint;     /* The scenario's, once the run has begun. */

    Time now, next_instant;     /* The second is that which the next step will process. */
    Agent *agents;              /* By AgentId. */
    FrameworkState *frameworks; /* By FrameworkId. */
    RoleSpec *roles;            /* By RoleId, with the weights and quotas now in force. */
    double *capacity;           /* Of the agents that are up. */
    Exact *exact_capacity;      /* The same by `amount_truth`. */
    CardAmount *cards;          /* For `engine_cards`. NULL if there are no devices. */
    bool paused;                /* The model starts nothing new. */
    bool logging;               /* Whether `engine_log` has a listener. */
    LIST(Job) alive;            /* In order of arrival. */
    uint64_t jobs_submitted, jobs_ended, tasks_waiting, tasks_running;
    uint64_t tasks_saving;   /* Of those that run. */
    uint32_t events_applied; /* The rest of the scenario's are yet to come. */
    EndReason end_reason;
    VECTOR(Counter *) counters; /* In order of registration. */

    const Job *followed; /* An observer sets it while it tells that job's story. */

    /* A model may write these two. */
    RoundingErrors rounding;
    bool drew_random; /* Another seed might have given another result. */
} Engine;

/* What is free on each of the agent's cards. */
static inline CardAmount *engine_cards(const Engine *engine, AgentId agent) {
    return engine->cards + (size_t)agent * engine->space->devices.cards;
}

/* Borrows the sealed scenario and the source, which must outlive it. Free the scheduler first. */
Engine *engine_new(const Scenario *scenario, JobSource *source, EngineOptions options);
void engine_free(Engine *engine);

/* Before the run. It is borrowed, and has all its hooks already. */
void engine_observe(Engine *engine, Observer *observer);

typedef enum {
    STEP_SETTLED,  /* The instant `now` is over, and the state holds until `next_instant`. */
    STEP_DECISION, /* If the scheduler has no `schedule`: the caller starts tasks in its place. */
    STEP_ENDED,
    STEP_FAILED, /* Only under `verify`. */
} Step;

void engine_begin(Engine *engine, Scheduler *scheduler); /* Once, before the first step. */
Step engine_step(Engine *engine, GError **error);        /* Not once it has ended or failed. */
/* For an observer: ends the run after this instant, with END_INTERRUPTED. */
void engine_interrupt(Engine *engine);
const char *end_reason_text(EndReason reason);

/* For models. */

/* Whether a task of `demand` fits in the agent's `free`. Under `float` it must fit the exact
 * amounts too, and a refusal that those would not have made is counted. */
bool engine_fits(Engine *engine, AgentId agent, const Bag *demand);

/* False if the stage has `spread`, and a task that it must keep apart from runs on the agent. */
bool engine_spread_allows(const Engine *engine, const Stage *stage, AgentId agent);

/* Where a task is to run. */
typedef struct {
    AgentId agent;
    Bag *granted;  /* Borrowed. NULL means what it asked for. */
    Task *task;    /* Filled in by `engine_start_gang`. */
    CardSet cards; /* If it is empty, the engine chooses them by `cards_choose`. */
} Binding;

/* Under `float`, those of the binding's cards on which the doubles leave too little. */
CardSet engine_short_cards(const Engine *engine, const Binding *binding, const Bag *demand);

/* Starts the stage's next waiting task. Returns NULL, and changes nothing, if the agent is down or
 * would be overbooked, or if that would break the stage's `require` or `spread`. The stage must not
 * be a gang. */
Task *engine_start_task(Engine *engine, Stage *stage, const Binding *binding);

/* The same for a task that was put there by others, whether or not the agent has room for it. No
 * card is overbooked even so. */
Task *engine_start_bound_task(Engine *engine, Stage *stage, AgentId agent);

/* Starts all the waiting tasks of the stage's gang, or none. There are `gang_waiting` bindings,
 * member by member. */
bool engine_start_gang(Engine *engine, Stage *stage, Binding *bindings);

/* Whether the gang of a job that has `together` fits beside the running tasks on the open agents,
 * by `gang_pack`; if so `agents`, unless NULL, gets one for each of its tasks. It knows nothing of
 * a model's reservations or ports. On an empty cluster it agrees with the test that admitted the
 * job. */
bool engine_pack_gang(const Engine *engine, const Job *job, AgentId *agents);

/* Ends a task as TASK_LOST or TASK_PREEMPTED, and with it the rest of its gang. They wait again,
 * unless they are out of attempts. The scheduler's `task_ended`, `tasks_ready` and `job_ended`
 * hooks may be called before it returns. */
void engine_stop_task(Engine *engine, Task *task, TaskStatus status);
/* The same as TASK_PREEMPTED, after the time that `checkpoint` gives them to save. Returns whether
 * that is now. Until then they hold their resources, and `task_is_saving`. */
bool engine_preempt_task(Engine *engine, Task *task);
/* The same, but they take `grace` if that is longer. Even with none, they end only once `schedule`
 * has returned. */
void engine_evict_task(Engine *engine, Task *task, Time grace);

/* The same for TASK_TIMEOUT or TASK_PREEMPTED, but they get no other attempt. */
void engine_kill_task(Engine *engine, Task *task, TaskStatus status);
/* Ends a job as unfinished. `reason` is static. */
void engine_cancel_job(Engine *engine, Job *job, const char *reason);

/* Gives a job that is one gang, and waits whole, a task for each binding in place of its own. Each
 * asks for what it is granted, and they spread. Its attempts still count. */
void engine_reshape_job(Engine *engine, Job *job, const Binding *bindings, uint32_t count);
/* It does nothing while a task of the job runs. */
void engine_set_partition(Engine *engine, Job *job, uint32_t partition);

/* WAIT_CLUSTER_FULL or WAIT_FRAGMENTED if the stage's next task, or its gang, has no room beside
 * the running tasks on the open agents that it may use. Otherwise false, and the model knows why it
 * waits. It looks at every agent. */
bool engine_lacks_room(const Engine *engine, const Stage *stage, WaitCause *cause);

/* A model's own rules on how many of these `tasks` an agent, as declared or updated, could hold. */
typedef struct PlaceLimit PlaceLimit;
struct PlaceLimit {
    uint64_t (*places)(PlaceLimit *limit, const AgentSpec *agent, uint64_t tasks);
};

/* How many of the stage's tasks the empty cluster could hold, with each agent at its best from now
 * on. It stops counting at `enough`, and heeds `spread`. `limit` may be NULL. For a `refuses` hook.
 */
uint64_t engine_count_places(const Engine *engine, const StageSpec *stage, uint64_t enough,
                             PlaceLimit *limit);

/* False only if no window is to open or close. */
bool engine_expects_maintenance(const Engine *engine);

/* The engine owns it. `name` is static. */
Counter *engine_add_counter(Engine *engine, const char *name, unsigned flags);
/* The length of the part of `from` to `to` that lies in the scenario's `measure` window. */
double engine_measured_seconds(const Engine *engine, Time from, Time to);
void engine_log(Engine *engine, const LogEntry *entry); /* Worth calling only if `logging`. */

/* For observers, in a settled state. */

Time engine_next_arrival(const Engine *engine);             /* TIME_FOREVER if no job is to come. */
void engine_read(const Engine *engine, Readings *readings); /* It may look at every agent. */
/* Whether the framework is inactive, or has chosen to start nothing in the account's role. */
bool engine_abstains(const Engine *engine, AccountId account);
WaitCause engine_why_waiting(const Engine *engine, const Stage *stage);
/* By the scheduler's `describe`, if it has one. Also while the stage's task is being started. */
void engine_describe(const Engine *engine, const Stage *stage, GString *state, GString *details);
