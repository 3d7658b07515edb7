/* The clock: the order within an instant, and when a run ends. */
#include "engine/fast/known_misfits.h"
#include "engine/internal.h"

Engine *engine_new(const Scenario *scenario, JobSource *source, EngineOptions options) {
    g_assert(scenario->model_settings != NULL); /* It is sealed. */
    EngineInternal *own = g_new(EngineInternal, 1);
    *own = (EngineInternal){
        .source = source,
        .shortcut_use = {.disabled = options.disabled_shortcuts},
        .finishes = calendar_new(),
        .jobs = SLOTS_OF(Job),
        .stages = SLOTS_OF(Stage),
        .tasks = SLOTS_OF(Task),
        .retries = SLOTS_OF(Retry),
    };
    Engine *engine = &own->visible;
    *engine = (Engine){
        .scenario = scenario,
        .space = scenario->space,
        .width = scenario_width(scenario),
        .options = options,
        .seed = options.seed,
        .shortcuts = &own->shortcut_use,
        .owner = &own->parts,
        .workload = source,
        .frameworks = OWN_NEW(&own->parts, FrameworkState, scenario->frameworks.count + 1),
        .roles = g_memdup2(scenario->roles.at, scenario->roles.count * sizeof(RoleSpec)),
        .drew_random = source->is_random || scenario->is_shuffled,
    };
    own->misfits = known_misfits_new(scenario, engine->shortcuts, engine->owner);
    accounting_open(engine);
    devices_open(engine);
    return engine;
}

void engine_free(Engine *engine) {
    if (engine == NULL) return;
    EngineInternal *own = internal(engine);
    while (engine->alive.first != NULL) job_discard(engine, engine->alive.first);
    if (own->next_job != NULL) own->source->release(own->source, own->next_job);
    for (uint32_t slot = 0; slot < own->stages.taken; slot++)
        g_clear_pointer(&((Stage *)slots_at(&own->stages, slot))->children, g_ptr_array_unref);
    owner_clear(&own->parts);
    g_free(engine->counters.at);
    g_free(own->unconserved);
    for (uint32_t i = 0; i < own->revocations.count; i++) bag_unref(own->revocations.at[i].kept);
    g_free(own->revocations.at);
    slots_clear(&own->jobs);
    slots_clear(&own->stages);
    slots_clear(&own->tasks);
    slots_clear(&own->retries);
    calendar_free(own->finishes);
    time_heap_clear(&own->delays);
    time_heap_clear(&own->windows);
    g_free(engine->roles);
    g_free(engine);
}

void engine_interrupt(Engine *engine) {
    internal(engine)->stop_requested = true;
}

const char *end_reason_text(EndReason reason) {
    static const char *const texts[] = {"running", "until", "done", "stalled", "interrupted"};
    return texts[reason];
}

static void set_clock(Engine *engine, Time now) {
    engine->now = now;
    internal(engine)->measuring =
        now >= engine->workload->measure_from && now <= measure_end(engine);
}

static Time longer(Time longest, const Settings *settings) {
    return settings == NULL ? longest : MAX(longest, settings_longest_time(settings));
}

static Time longest_setting(const Scenario *scenario) {
    Time longest = longer(0, scenario->model_settings);
    for (uint32_t i = 0; i < scenario->frameworks.count; i++)
        longest = longer(longest, scenario->frameworks.at[i].settings);
    for (uint32_t i = 0; i < scenario->roles.count; i++)
        longest = longer(longest, scenario->roles.at[i].settings);
    for (uint32_t i = 0; i < scenario->events.count; i++)
        longest = longer(longest, scenario->events.at[i].settings);
    return longest;
}

void engine_begin(Engine *engine, Scheduler *scheduler) {
    EngineInternal *own = internal(engine);
    g_assert(own->scheduler == NULL && scheduler != NULL);
    const Scenario *scenario = engine->scenario;
    own->scheduler = scheduler;
    engine->checkpoint = scenario->checkpoint;
    if (!scenario->checkpoint.given) engine->checkpoint.enabled = scheduler->checkpoints;
    own->feasibility = feasibility_new(engine);
    own->longest_timer = longest_setting(scenario);
    set_clock(engine, 0);
    for (AgentId id = 0; id < scenario->agents.count; id++)
        if (!scenario->agents.at[id].joins_later) agent_add(engine, id);
    for (FrameworkId id = 0; id < scenario->frameworks.count; id++)
        if (scenario->frameworks.at[id].declared) framework_register(engine, id);
    NOTIFY(engine, cluster_changed, observer);
    own->next_job = own->source->next(own->source);
}

static Time next_event_time(const Engine *engine) {
    const Scenario *scenario = engine->scenario;
    if (engine->events_applied == scenario->events.count) return TIME_FOREVER;
    return scenario->events.at[engine->events_applied].at;
}

Time engine_next_arrival(const Engine *engine) {
    return internal(engine)->next_job != NULL ? internal(engine)->next_job->submit : TIME_FOREVER;
}

static Time next_arrival_time(const Engine *engine) {
    Time next = engine_next_arrival(engine);
    return next == TIME_FOREVER && engine->workload->cut_short ? engine->scenario->until + 1 : next;
}

/* When the next thing happens that does not depend on the scheduler. */
static Time next_outside_time(Engine *engine) {
    Time finish = tasks_next_finish(engine);
    Time delay =
        internal(engine)->delays.entries.count > 0 ? stages_next_delay(engine) : TIME_FOREVER;
    Time edge = internal(engine)->windows.entries.count > 0 ? agents_next_window_edge(engine)
                                                            : TIME_FOREVER;
    if (G_UNLIKELY(engine->workload->owes_jobs)) return engine->now;
    Time next = MIN(next_event_time(engine), next_arrival_time(engine));
    return MIN(MIN(next, edge), MIN(finish, delay));
}

static void apply_what_is_due(Engine *engine) {
    EngineInternal *own = internal(engine);
    while (tasks_next_finish(engine) <= engine->now) tasks_finish_first(engine);
    if (own->windows.entries.count > 0) agents_pass_window_edges(engine);
    while (next_event_time(engine) <= engine->now)
        event_apply(engine, &engine->scenario->events.at[engine->events_applied++]);
    if (own->revocations.count > 0) agents_release_revoked(engine);
    while (next_arrival_time(engine) <= engine->now) {
        job_submit(engine, own->next_job);
        own->next_job = own->source->next(own->source);
        prefetch_next_job(engine);
    }
    while (G_UNLIKELY(own->source->owes_jobs)) {
        const JobSpec *job = own->source->next_owed(own->source, engine->now);
        if (job != NULL) job_submit(engine, job);
    }
    if (own->delays.entries.count > 0) stages_pass_delays(engine);
}

typedef struct {
    Time time;
    EndReason reason;
} Ending;

static Time patience(const Engine *engine) {
    const EngineInternal *own = internal(engine);
    return time_add(engine->scenario->stall_after,
                    MAX(own->longest_timer, own->scheduler->longest_timer));
}

/* Jobs that keep arriving behind a deadlock carry a run to `until`, but it has stalled all the
 * same. */
static bool has_long_been_idle(const Engine *engine) {
    if (engine->tasks_running > 0 || next_event_time(engine) != TIME_FOREVER ||
        engine_expects_maintenance(engine))
        return false;
    Time first_ready = TIME_FOREVER;
    for (const Job *job = engine->alive.first; job != NULL; job = job->alive.next)
        for (const Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job)
            if (stage->waiting > 0) first_ready = MIN(first_ready, stage->ready);
    return time_add(MAX(first_ready, internal(engine)->last_progress), patience(engine)) <
           engine->now;
}

/* How the run ends if no task starts and nothing else is to come from outside. */
static Ending idle_ending(const Engine *engine) {
    EngineInternal *own = internal(engine);
    const Scenario *scenario = engine->scenario;
    Ending until = {scenario->until, END_UNTIL};
    /* A scenario with no work at all can only mean to watch the scheduler for that long. */
    if (engine->jobs_submitted == 0 && scenario->until != TIME_FOREVER) return until;
    Time done = MAX(engine->now, MIN(own->scheduler->busy_until, TIME_FOREVER - 1));
    if (engine->alive.first == NULL) return done > until.time ? until : (Ending){done, END_DONE};
    Time last_change = MAX(own->last_progress, own->last_arrival);
    Time stall = MIN(time_add(last_change, patience(engine)), TIME_FOREVER - 1);
    return stall < until.time ? (Ending){MAX(stall, engine->now), END_STALLED} : until;
}

static bool has_work_undone(const Engine *engine) {
    for (const Job *job = engine->alive.first; job != NULL; job = job->alive.next)
        if (!job_spec_is_lasting_pod(job->spec)) return true;
    return false;
}

static Step end(Engine *engine, EndReason reason) {
    if (reason == END_STALLED && !has_work_undone(engine)) reason = END_DONE;
    engine->end_reason = reason == END_UNTIL && has_long_been_idle(engine) ? END_STALLED : reason;
    Scheduler *scheduler = internal(engine)->scheduler;
    if (scheduler->hooks->finish != NULL) scheduler->hooks->finish(scheduler);
    NOTIFY(engine, ending, observer);
    for (Job *job = engine->alive.first; job != NULL; job = job->alive.next)
        job_report_unfinished(engine, job);
    return STEP_ENDED;
}

/* The instant is over, and something is due at `next`. */
static Step settle(Engine *engine, Time next, bool more_from_outside, GError **error) {
    EngineInternal *own = internal(engine);
    if (engine->options.verify && next > engine->now && !engine_verify(engine, error))
        return STEP_FAILED;
    if (own->stop_requested) return end(engine, END_INTERRUPTED);
    if (G_UNLIKELY(own->next_job == NULL && own->source->ends_run)) return end(engine, END_UNTIL);
    Ending ending =
        more_from_outside ? (Ending){engine->scenario->until, END_UNTIL} : idle_ending(engine);
    if (next > ending.time) {
        if (ending.time <= engine->now) return end(engine, ending.reason);
        own->coming_end = ending.reason;
        next = ending.time;
    }
    engine->next_instant = next;
    NOTIFY(engine, settled, observer, next);
    return STEP_SETTLED;
}

Step engine_step(Engine *engine, GError **error) {
    EngineInternal *own = internal(engine);
    g_assert(own->scheduler != NULL && engine->end_reason == END_NOT_YET);
    set_clock(engine, engine->next_instant);
    if (own->coming_end != END_NOT_YET) return end(engine, own->coming_end);
    Time (*schedule)(Scheduler *) = own->scheduler->hooks->schedule;
    for (;;) {
        if (!own->awaits_decision) apply_what_is_due(engine);
        own->awaits_decision = schedule == NULL && !own->awaits_decision;
        if (own->awaits_decision) return STEP_DECISION;
        Time wakeup = schedule != NULL ? schedule(own->scheduler) : TIME_FOREVER;
        Time outside = next_outside_time(engine);
        Time next = MIN(wakeup, outside);
        if (next > engine->now || own->stop_requested)
            return settle(engine, next, outside != TIME_FOREVER, error);
    }
}
