/* The engine's private state, and what its files call in each other. Each file calls only those
 * that stand above it here. */
#pragma once

#include "base/calendar.h"
#include "base/shortcut.h"
#include "engine/engine.h"

#define NOT_DUE UINT64_MAX /* The `due_order` of what has no live entry in a heap. */

enum { MAX_OBSERVERS = 15 };
typedef void (*AnyHook)(void); /* An Observer is nothing but hooks. */

typedef struct Feasibility Feasibility;

/* What is free on the open agents, as of a `revision`. */
typedef struct {
    uint64_t revision;
    Exact total[MAX_RESOURCES], largest[MAX_RESOURCES];
} FreeSurvey;

/* An agent keeps revocable resources that were taken from it while tasks that save hold them. */
typedef struct {
    AgentId agent;
    Bag *declared, *kept; /* The second is its `revocable` meanwhile, and is owned. */
} Revocation;

typedef struct {
    Engine visible;
    Owner parts;
    Scheduler *scheduler;
    JobSource *source;
    const JobSpec *next_job;
    Shortcuts shortcut_use;

    Time longest_timer;
    Time last_progress;   /* Of the last start, end or event. */
    Time last_arrival;    /* Of a job, or of a stage that became ready. */
    EndReason coming_end; /* If the run ends at `next_instant`. */
    bool measuring, stop_requested, awaits_decision;
    Calendar *finishes;
    uint64_t finishes_cancelled; /* Entries there whose tasks have been stopped. */
    TimeHeap delays, windows;
    VECTOR(Revocation) revocations;

    Slots jobs, stages, tasks, retries;
    uint32_t frameworks_registered;
    Amount *account_usage; /* Under `float`, what each account's tasks ask for. */
    uint64_t revision;     /* Grows whenever an agent changes in any way. */
    char *unconserved;     /* For `verify`: the id of a job whose attempts did not add up. */

    Slots task_cards;     /* By a task's slot. */
    double *booked_cards; /* Beside `cards`, if they are shared under `float`; else NULL. */
    bool *is_measured;    /* By agent: it has not changed since its fragments were. */
    struct Fragmentation *fragmentations[MAX_RESOURCES];

    Feasibility *feasibility;
    struct KnownMisfits *misfits;
    FreeSurvey survey;
    /* For each hook, the observers that have it, and then NULL. */
    Observer *listeners[sizeof(Observer) / sizeof(AnyHook)][MAX_OBSERVERS + 1];
} EngineInternal;

static inline EngineInternal *internal(const Engine *engine) {
    return (EngineInternal *)engine;
}

static inline Time measure_end(const Engine *engine) {
    Time to = engine->workload->measure_to;
    return to == TIME_UNSET ? TIME_FOREVER : to;
}

/* The job has just started, or has ended without a start. */
static inline void job_leave_backlog(const Engine *engine, const Job *job) {
    JobSource *source = internal(engine)->source;
    if (G_UNLIKELY(source->left_backlog != NULL))
        source->left_backlog(source, job->spec, engine->now, job->start != TIME_UNSET);
}

/* Calls a hook of every observer that has it. The arguments start with `observer`. */
#define NOTIFY(engine, hook, ...)                                                                  \
    for (Observer *const *                                                                         \
             listener = internal(engine)->listeners[offsetof(Observer, hook) / sizeof(AnyHook)],   \
            *observer;                                                                             \
         (observer = *listener) != NULL; listener++)                                               \
    observer->hook(__VA_ARGS__)

/* Calls an optional hook of the scheduler, with the arguments that follow the scheduler. */
#define TELL(engine, hook, ...)                                                                    \
    (internal(engine)->scheduler->hooks->hook != NULL                                              \
         ? internal(engine)->scheduler->hooks->hook(internal(engine)->scheduler, __VA_ARGS__)      \
         : (void)0)

static inline bool is_counted(const Engine *engine, ResourceId resource) {
    return (internal(engine)->scheduler->uncounted & RESOURCE_BIT(resource)) == 0;
}

static inline bool shares_cards(const Engine *engine) {
    return G_UNLIKELY(engine->space->devices.shared);
}

/* devices.c: what is free on each card. */
void devices_open(Engine *engine);
/* After `accounting_reset_agent`. Returns the devices of which its tasks hold more than it has. */
ResourceMask devices_reset_agent(Engine *engine, AgentId id);
/* The cards that a task would take; false if they have no room. Only if there are devices. */
bool devices_choose(const Engine *engine, const Binding *binding, const Bag *demand,
                    CardSet *chosen);
void devices_task_started(Engine *engine, Task *task, const Binding *binding); /* Likewise. */
void devices_task_ended(Engine *engine, const Task *task);                     /* Likewise. */
void devices_read_drift(const Engine *engine, double *drift);
bool devices_verify_agent(const Engine *engine, AgentId id, GError **error);

/* accounting.c: what is free on each agent. */
void accounting_open(Engine *engine);
/* Adds `sign` times the bag's scalars to `amounts`, by `amount_truth`. */
void accounting_add_exact(const Engine *engine, const Bag *bag, int sign, Exact *amounts);
/* Brings the agent's capacity and `free` in line with its resources and its tasks. */
void accounting_reset_agent(Engine *engine, Agent *agent);
/* Adds the agent to the cluster's capacity, or with a `sign` of -1 takes it out. */
void accounting_count_agent(Engine *engine, const Agent *agent, int sign);
void accounting_charge(Engine *engine, Agent *agent, const Stage *stage, int sign);
Exact accounting_exact_free(const Engine *engine, const Agent *agent, ResourceId resource);
bool accounting_has_room(const Engine *engine, const Agent *agent, const Bag *demand);
void accounting_read_drift(const Engine *engine, double *drift);
/* How many tasks of `demand` fit in `room`, counting no further than `enough`. */
uint64_t tasks_that_fit(const Engine *engine, const Exact *room, const Bag *demand,
                        uint64_t enough);

/* feasibility.c: which jobs could never run. */
Feasibility *feasibility_new(const Engine *engine);
const char *feasibility_refuses(const Engine *engine, const JobSpec *job); /* Or NULL. */

typedef struct {
    const StageSpec *stage;
    AgentId agent;
    CardSet cards;
} PackedCards;

/* The agents as bins for `gang_pack`. */
typedef struct {
    GangBins bins;
    const Engine *engine;
    /* Gives what is free on the agent; false if the stage may not use it. */
    bool (*room)(const Engine *engine, const StageSpec *stage, AgentId agent, Exact *room);
    bool are_idle; /* Their cards are all that the room has, and not those that are free now. */

    Exact *taken;
    CardAmount *card_changes; /* Where cards are shared: what the packed tasks take, below 0. */
    VECTOR(PackedCards) packed;
} AgentBins;
bool pack_on_agents(AgentBins bins, const JobSpec *job, const uint32_t *tasks, AgentId *agents);

/* jobs.c */
void framework_register(Engine *engine, FrameworkId id);
void job_submit(Engine *engine, const JobSpec *spec);
void end_job(Engine *engine, Job *job, JobStatus status, const char *reason);
void job_report_unfinished(Engine *engine, Job *job);
void job_discard(Engine *engine, Job *job);
void stage_add_waiting(Engine *engine, Stage *stage, uint32_t count);
void stage_queue_retry(Engine *engine, Stage *stage, Retry given); /* `waiting` stays as it is. */
void job_announce_waiting(Engine *engine, Job *job); /* Its stages' `waiting` has grown from 0. */
void stage_close_if_idle(Engine *engine, Stage *stage); /* May end the job. */
Time stages_next_delay(Engine *engine);
void stages_pass_delays(Engine *engine);

/* progress.c */
void progress_measure_chains(Stage *const *stages, uint32_t count); /* A new job's, by index. */
void progress_divide(Job *job);                                     /* A new one of many stages. */
void progress_note_start(const Engine *engine, const Task *task);
void progress_note_stop(const Engine *engine, const Task *task); /* It begins to save. */
/* Both are for an attempt that ends now. */
TaskProgress progress_after(const Engine *engine, const Task *task, TaskStatus status);
void progress_note_end(Engine *engine, const Task *task, TaskStatus status);

static inline Time task_duration(const Task *task) {
    const StageSpec *spec = task->stage->spec;
    return spec->durations != NULL ? spec->durations[task->index] : spec->duration;
}

/* tasks.c */
/* The task of an entry of `finishes`; NULL if it has been stopped. */
static inline const Task *task_due(Engine *engine, const Due *due) {
    const Task *task = slots_at(&internal(engine)->tasks, due->subject);
    return task->due_order == due->order ? task : NULL;
}
static inline Time tasks_next_finish(const Engine *engine) {
    return internal(engine)->finishes->first.time;
}
void tasks_finish_first(Engine *engine); /* It is due. */

/* agents.c */
void agent_add(Engine *engine, AgentId id);
void agent_apply_event(Engine *engine, AgentId id, const Event *event);
void agents_apply_whitelist(Engine *engine, const Event *event);
Time agents_next_window_edge(Engine *engine);
void agents_pass_window_edges(Engine *engine);
void agents_release_revoked(Engine *engine); /* What tasks no longer hold of it. */

/* events.c */
void event_apply(Engine *engine, const Event *event);

/* prefetch.c */
void prefetch_finishes(Engine *engine); /* At each finish, for the next few. */
void prefetch_next_job(Engine *engine);

/* verify.c */
bool engine_verify(Engine *engine, GError **error);
