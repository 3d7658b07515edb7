/* The clock: the order within an instant, and when a run ends. */
#include "engine/internal.h"

Engine *engine_new(const Scenario *scenario, JobSource *source, EngineOptions options) {
    Engine *engine = g_new(Engine, 1);
    *engine = (Engine){
        .scenario = scenario,
        .space = scenario->space,
        .width = scenario_width(scenario),
        .options = options,
        .frameworks = g_new0(FrameworkState, scenario->frameworks.count + 1),
        .roles = g_memdup2(scenario->roles.at, scenario->roles.count * sizeof(RoleSpec)),
        .drew_random = source->is_random,
        .source = source,
        .finishes = calendar_new(),
        .jobs = SLOTS_OF(Job),
        .stages = SLOTS_OF(Stage),
        .tasks = SLOTS_OF(Task),
        .retries = SLOTS_OF(Retry),
        .survey = room_survey_new(),
        .always = true,
    };
    books_open(engine);
    return engine;
}

void engine_free(Engine *engine) {
    if (engine == NULL) return;
    while (engine->first_alive != NULL) job_discard(engine, engine->first_alive);
    if (engine->next_job != NULL) engine->source->release(engine->source, engine->next_job);
    for (uint32_t slot = 0; slot < engine->stages.taken; slot++)
        g_free(((Stage *)slots_at(&engine->stages, slot))->children.at);
    for (uint32_t i = 0; i < engine->counters.count; i++) {
        g_free(engine->counters.at[i]->values);
        g_free(engine->counters.at[i]);
    }
    g_free(engine->counters.at);
    g_free(engine->observers.at);
    slots_clear(&engine->jobs);
    slots_clear(&engine->stages);
    slots_clear(&engine->tasks);
    slots_clear(&engine->retries);
    calendar_free(engine->finishes);
    time_heap_clear(&engine->delays);
    time_heap_clear(&engine->windows);
    admission_free(engine->admission);
    books_close(engine);
    room_survey_free(engine->survey);
    g_free(engine->frameworks);
    g_free(engine->roles);
    g_free(engine);
}

void engine_observe(Engine *engine, Observer *observer) {
    VECTOR_PUSH(engine->observers, observer);
    engine->logging |= observer->logged != NULL;
}

void engine_log(Engine *engine, const LogEntry *entry) {
    NOTIFY(engine, logged, observer, entry);
}

void engine_interrupt(Engine *engine) {
    engine->stop_requested = true;
}

const char *end_reason_text(EndReason reason) {
    static const char *const texts[] = {"running", "until", "done", "stalled", "interrupted"};
    return texts[reason];
}

Counter *engine_add_counter(Engine *engine, const char *name, unsigned flags) {
    Counter *counter = g_new(Counter, 1);
    *counter = (Counter){
        .name = name,
        .flags = flags,
        .width = (flags & COUNTER_PER_RESOURCE) != 0 ? MAX(engine->width, 1) : 1,
        .open = (flags & COUNTER_GAUGE) != 0 ? &engine->always : &engine->measuring,
        .rows = (flags & COUNTER_PER_TENANT) != 0 ? engine->scenario->accounts.count + 1 : 1,
    };
    counter->values = g_new0(double, (size_t)counter->rows * counter->width);
    VECTOR_PUSH(engine->counters, counter);
    return counter;
}

static Time measure_end(const Scenario *scenario) {
    return scenario->measure_to == TIME_UNSET ? TIME_FOREVER : scenario->measure_to;
}

double engine_measured_seconds(const Engine *engine, Time from, Time to) {
    from = MAX(from, engine->scenario->measure_from);
    to = MIN(to, measure_end(engine->scenario));
    return to > from ? time_seconds(to - from) : 0;
}

void engine_read(const Engine *engine, Readings *readings) {
    *readings = (Readings){0};
    TELL(engine, read, readings);
    books_read_drift(engine, readings->drift);
}

static void set_clock(Engine *engine, Time now) {
    engine->now = now;
    engine->measuring =
        now >= engine->scenario->measure_from && now <= measure_end(engine->scenario);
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

static void begin(Engine *engine, Scheduler *scheduler) {
    const Scenario *scenario = engine->scenario;
    engine->scheduler = scheduler;
    engine->admission = admission_new(engine);
    set_clock(engine, 0);
    for (AgentId id = 0; id < scenario->agents.count; id++)
        if (!scenario->agents.at[id].joins_later) agent_add(engine, id);
    for (FrameworkId id = 0; id < scenario->frameworks.count; id++)
        if (scenario->frameworks.at[id].declared) framework_register(engine, id);
    NOTIFY(engine, cluster_changed, observer);
    engine->next_job = engine->source->next(engine->source);
}

static Time next_event_time(const Engine *engine) {
    const Scenario *scenario = engine->scenario;
    if (engine->next_event == scenario->events.count) return TIME_FOREVER;
    return scenario->events.at[engine->next_event].at;
}

static Time next_arrival_time(const Engine *engine) {
    if (engine->next_job != NULL) return engine->next_job->submit;
    return engine->source->cut_short ? engine->scenario->until + 1 : TIME_FOREVER;
}

/* When the next thing happens that does not depend on the scheduler. */
static Time next_outside_time(Engine *engine) {
    Time finish = tasks_next_finish(engine);
    Time delay = engine->delays.entries.count > 0 ? stages_next_delay(engine) : TIME_FOREVER;
    Time edge = engine->windows.entries.count > 0 ? agents_next_window_edge(engine) : TIME_FOREVER;
    Time next = MIN(next_event_time(engine), next_arrival_time(engine));
    return MIN(MIN(next, edge), MIN(finish, delay));
}

/* Returns when the scheduler wants to be called again. */
static Time run_round(Engine *engine) {
    tasks_finish_due(engine);
    if (engine->windows.entries.count > 0) agents_pass_window_edges(engine);
    while (next_event_time(engine) <= engine->now)
        event_apply(engine, &engine->scenario->events.at[engine->next_event++]);
    while (next_arrival_time(engine) <= engine->now) {
        job_submit(engine, engine->next_job);
        engine->next_job = engine->source->next(engine->source);
        prefetch_next_job(engine);
    }
    if (engine->delays.entries.count > 0) stages_pass_delays(engine);
    return engine->scheduler->hooks->schedule(engine->scheduler);
}

typedef struct {
    Time time;
    EndReason reason;
} Ending;

/* How the run ends if no task starts and nothing else is to come from outside. */
static Ending idle_ending(const Engine *engine, Time longest_timer) {
    const Scenario *scenario = engine->scenario;
    Ending until = {scenario->until, END_UNTIL};
    /* A scenario with no work at all can only mean to watch the scheduler for that long. */
    if (engine->jobs_submitted == 0 && scenario->until != TIME_FOREVER) return until;
    Time done = MAX(engine->now, MIN(engine->scheduler->busy_until, TIME_FOREVER - 1));
    if (engine->first_alive == NULL) return done > until.time ? until : (Ending){done, END_DONE};
    Time patience =
        time_add(scenario->stall_after, MAX(longest_timer, engine->scheduler->longest_timer));
    Time stall = MIN(time_add(engine->last_progress, patience), TIME_FOREVER - 1);
    return stall < until.time ? (Ending){MAX(stall, engine->now), END_STALLED} : until;
}

static void end(Engine *engine, Ending ending) {
    if (ending.time > engine->now) NOTIFY(engine, settled, observer, ending.time);
    set_clock(engine, ending.time);
    engine->end_reason = ending.reason;
    Scheduler *scheduler = engine->scheduler;
    if (scheduler->hooks->finish != NULL) scheduler->hooks->finish(scheduler);
    NOTIFY(engine, ending, observer);
    for (Job *job = engine->first_alive; job != NULL; job = job->next_alive)
        job_report_unfinished(engine, job);
}

bool engine_run(Engine *engine, Scheduler *scheduler, GError **error) {
    Time longest_timer = longest_setting(engine->scenario);
    begin(engine, scheduler);
    for (;;) {
        Time wakeup = run_round(engine);
        Time outside = next_outside_time(engine);
        Time next = MIN(wakeup, outside);
        if (next <= engine->now && !engine->stop_requested) continue;
        if (engine->options.verify && next > engine->now && !engine_verify(engine, error))
            return false;

        Ending ending = {engine->scenario->until, END_UNTIL};
        if (outside == TIME_FOREVER) ending = idle_ending(engine, longest_timer);
        if (engine->stop_requested) ending = (Ending){engine->now, END_INTERRUPTED};
        if (next > ending.time || engine->stop_requested) {
            end(engine, ending);
            return true;
        }
        NOTIFY(engine, settled, observer, next);
        set_clock(engine, next);
    }
}
