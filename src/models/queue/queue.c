/* The model's settings, and what it does when the engine tells it of a change. */
#include "models/queue/queue.h"

#include "models/queue/fast/lone_arrival.h"
#include "models/queue/fast/pool.h"
#include "models/queue/fast/settled_priorities.h"
#include "models/queue/fast/time_slicing.h"
#include "models/queue/internal.h"
#include "policy/registry.h"

static const char *const backfill_names[] = {"greedy", "none", "easy", "conservative", NULL};

typedef enum { PREEMPT_NONE, PREEMPT_FOR_PRIORITY, PREEMPT_BY_POLICY, PREEMPT_AUTO } Preemption;
static const char *const preemption_names[] = {"false", "true", "policy", "auto", NULL};

static const char *const tie_names[] = {"first", "random", NULL};

static const Setting settings[] = {
    {.name = "backfill",
     SCALAR(CHOICE, .choices = backfill_names),
     .fallback = "greedy",
     .help = "what may start while the head of the line cannot"},
    {.name = "backfill_depth",
     SCALAR(INTEGER, .minimum = 1),
     .help = "how many blocked stages `conservative` plans for; none behind them starts"},
    {.name = "preemption",
     SCALAR(CHOICE, .choices = preemption_names),
     .fallback = "auto",
     .help = "stop running tasks for a higher priority or a guarantee, or by the policy's order; "
             "`auto` is `policy` under a policy that preempts, and else false"},
    {.name = "drain",
     SCALAR(BOOL),
     .fallback = "true",
     .help = "start no task where it is expected to run into a maintenance window"},
    {.name = "ties",
     SCALAR(CHOICE, .choices = tie_names),
     .fallback = "first",
     .help = "which of the agents that the placement finds equally good gets the task"},
    {.name = "truncate_scores",
     SCALAR(BOOL),
     .fallback = "true",
     .help = "`fgd` and `gpu-packing` score in whole numbers, as kube-scheduler does"},
    {0},
};

static void agent_changed(Scheduler *scheduler, AgentId agent, AgentChange change) {
    QueueState *state = (QueueState *)scheduler;
    cluster_agent_changed(state->cluster, agent, change);
    pending_agent_changed(state->queue);
    settled_invalidate(state->settled);
    settled_priorities_invalidate(state->settled_priorities);
}

static void agent_resizing(Scheduler *scheduler, AgentId agent, const Event *update) {
    cluster_prepare_resize(((QueueState *)scheduler)->cluster, agent, update);
}

static void framework_changed(Scheduler *scheduler, FrameworkId framework, FrameworkChange change) {
    QueueState *state = (QueueState *)scheduler;
    if (change == FRAMEWORK_SWITCHED) lone_arrival_release(state->lone_arrival);
    pending_framework_changed(state->queue, framework, change);
}

static void operate(QueueState *state, const Event *event, AgentId agent) {
    Engine *engine = state->engine;
    bool done = cluster_operate(state->cluster, agent, &event->operation);
    counter_add(done ? state->operations_ok : state->operations_conflict, NO_ID, 0, 1);
    if (!done)
        warn_at(engine->options.warnings, event->place,
                "`%s` does nothing on agent '%s', where what it needs is not free at that time",
                event_names[event->kind], engine->scenario->agents.at[agent].name);
    if (!engine->logging) return;
    LogEntry entry = LOG_ENTRY(event_names[event->kind]);
    entry.agent = agent;
    entry.resources = event->operation.resources;
    entry.detail = done ? "ok" : "conflict";
    engine_log(engine, &entry);
}

static void apply_event(Scheduler *scheduler, const Event *event) {
    QueueState *state = (QueueState *)scheduler;
    if (event_is_operation(event) && event->framework == NO_ID)
        for (uint32_t i = 0; i < event->agent_count; i++) operate(state, event, event->agents[i]);
    pending_event(state->queue, event);
    settled_invalidate(state->settled);
    settled_priorities_invalidate(state->settled_priorities);
}

static void tasks_ready(Scheduler *scheduler, Stage *stage, uint32_t count) {
    QueueState *state = (QueueState *)scheduler;
    PendingStage *pending = pending_tasks_ready(state->queue, stage, count);
    if (pending == NULL) return;
    if (state->running != NULL) running_order_began_waiting(state->running, pending);
    settled_priorities_began_waiting(state->settled_priorities, &pending->ask);
    if (lone_arrival_hold(state->lone_arrival, pending)) return;
    pending_enqueue(state->queue, pending);
    settled_enqueued(state->settled, pending);
    lazy_plan_enqueued(state->lazy_plan, pending);
}

static void task_ended(Scheduler *scheduler, Task *task) {
    QueueState *state = (QueueState *)scheduler;
    pending_task_ended(state->queue, task);
    cluster_charge(state->cluster, task, -1);
    queue_count_running(state, task, -1);
    if (state->running != NULL) running_order_stopped(state->running, task->stage);
    settled_task_ended(state->settled, task->agent);
    settled_priorities_task_ended(state->settled_priorities, task);
    lazy_plan_task_ended(state->lazy_plan, task);
}

static void job_ended(Scheduler *scheduler, Job *job) {
    QueueState *state = (QueueState *)scheduler;
    if (job->status != JOB_FINISHED) lone_arrival_release(state->lone_arrival);
    if (state->running != NULL) running_order_job_ended(state->running, job);
    pending_job_ended(state->queue, job);
}

/* When the policy may have changed its mind. A run that waits for that has not stalled. */
static Time next_reordering(QueueState *state) {
    Time next = state->running != NULL ? running_order_end_pass(state->running) : TIME_FOREVER;
    const AllocsimPolicy *hooks = state->policy->hooks;
    if (hooks->job_key_expires != NULL) next = MIN(next, pending_next_expiry(state->queue));
    if (hooks->quantum != NULL && !pending_is_empty(state->queue))
        next = MIN(next, policy_next_quantum(state->policy));
    if (next != TIME_FOREVER)
        state->scheduler.longest_timer =
            MAX(state->scheduler.longest_timer, next - state->engine->now);
    return next;
}

static Time schedule(Scheduler *scheduler) {
    QueueState *state = (QueueState *)scheduler;
    pending_begin_pass(state->queue);
    if (state->running != NULL) running_order_begin_pass(state->running);
    if (state->victims != NULL) victims_release_room(state->victims);
    if (state->engine->paused)
        lone_arrival_release(state->lone_arrival);
    else
        queue_run_pass(state);
    Time next = next_reordering(state);
    if ((state->victims != NULL || state->running != NULL) && state->engine->tasks_waiting > 0)
        next = MIN(next, quotas_next_worked(state->quotas));
    return state->victims != NULL ? MIN(victims_release_room(state->victims), next) : next;
}

static void take_readings(Scheduler *scheduler, Readings *readings) {
    cluster_read(((QueueState *)scheduler)->cluster, readings);
}

static void prefetch_task(Scheduler *scheduler, const Task *task) {
    const QueueState *state = (QueueState *)scheduler;
    placer_prefetch(state->placer, task->agent);
    pending_prefetch_stage(state->queue, task->stage);
}

static void prefetch_account(Scheduler *scheduler, AccountId account) {
    pending_prefetch_account(((QueueState *)scheduler)->queue, account);
}

static void destroy(Scheduler *scheduler) {
    QueueState *state = (QueueState *)scheduler;
    g_free(state->lone_arrival);
    g_free(state->settled);
    g_free(state->settled_priorities);
    policy_preemption_free(state->policy_preemption);
    running_order_free(state->running);
    victims_free(state->victims);
    pending_free(state->queue);
    g_free(state);
}

static const SchedulerHooks hooks = {
    .on = {.agent_changed = agent_changed,
           .agent_resizing = agent_resizing,
           .framework_changed = framework_changed,
           .event = apply_event,
           .tasks_ready = tasks_ready,
           .task_ended = task_ended,
           .job_ended = job_ended},
    .schedule = schedule,
    .ask = {.refuses = queue_refuses,
            .why_waiting = queue_why_waiting,
            .verify = queue_verify,
            .read = take_readings},
    .prefetch = {prefetch_task, prefetch_account},
    .destroy = destroy,
};

static void warn_of_unused(const Engine *engine, const Policy *policy, QueueBackfill backfill) {
    const Scenario *scenario = engine->scenario;
    WarningSink *warnings = engine->options.warnings;
    if (policy->hooks->score != NULL && scenario_uses(scenario, FEATURE_PLACEMENT))
        warn_at(warnings, scenario->placement_place,
                "`placement` is ignored, as the policy '%s' chooses the agents itself",
                policy->hooks->name);
    if (backfill != BACKFILL_CONSERVATIVE &&
        settings_text(scenario->model_settings, "backfill_depth") != NULL)
        warn_at(warnings, settings_place(scenario->model_settings, "backfill_depth"),
                "`backfill_depth` is ignored, as it is only for `backfill: conservative`");
}

static void add_parts(QueueState *state, const Settings *chosen, Preemption preemption) {
    static const LimitRule limit_rules[] = {[BACKFILL_NONE] = LIMIT_BLOCKS,
                                            [BACKFILL_EASY] = LIMIT_RESERVES_FIRST,
                                            [BACKFILL_CONSERVATIVE] = LIMIT_RESERVES_EACH};
    Engine *engine = state->engine;
    QueueBackfill backfill = state->backfill;
    bool plans = backfill == BACKFILL_EASY || backfill == BACKFILL_CONSERVATIVE;
    bool drains = settings_bool(chosen, "drain") &&
                  scenario_first_event(engine->scenario, EVENT_MAINTENANCE) != NULL;
    state->cluster = cluster_state_new(engine, drains);
    state->placer = placer_new(state->cluster, state->policy);
    placer_set_scoring(state->placer, settings_choice(chosen, "ties") != 0,
                       settings_bool(chosen, "truncate_scores"));
    state->queue = pending_new(state->cluster, state->policy, plans || drains);
    state->quotas = pending_quotas(state->queue);
    state->refusals = queue_refusals_new(engine);

    if (backfill != BACKFILL_GREEDY)
        state->limits = limit_plan_new(state->quotas, limit_rules[backfill], state->backfill_depth);
    if (plans) state->ends = OWN(engine->owner, ends_new(engine), ends_free);
    if (backfill == BACKFILL_EASY) state->easy = easy_new(state);
    if (backfill == BACKFILL_CONSERVATIVE ||
        (plans && scenario_uses(engine->scenario, FEATURE_TOGETHER)))
        state->plan = backfill_plan_new(state->placer, state->ends, state->limits);
    if (preemption == PREEMPT_FOR_PRIORITY) {
        state->victims = victims_new(state->placer, state->quotas);
        pending_part_by_priority(state->queue);
    }
    if (preemption == PREEMPT_BY_POLICY || (state->policy->hooks->flags & ALLOCSIM_PREEMPTS) != 0)
        state->running = running_order_new(state->cluster, state->policy, state->queue,
                                           backfill == BACKFILL_GREEDY && state->victims == NULL);
    if (preemption == PREEMPT_BY_POLICY) state->policy_preemption = policy_preemption_new(state);

    state->settled = settled_new(state);
    state->settled_priorities = settled_priorities_new(state);
    state->lone_arrival = lone_arrival_new(state);
    state->lazy_plan = lazy_plan_new(state);
    state->skips_needless_plans = shortcut_enabled(engine->shortcuts, SHORTCUT_NEEDLESS_PLAN);
}

static bool orders_jobs(const AllocsimPolicy *policy) {
    return policy->job_key != NULL && policy->tenant_key == NULL && policy->score == NULL;
}

static bool check_policy_preemption(const QueueState *state, GError **error) {
    const Settings *chosen = state->engine->scenario->model_settings;
    const AllocsimPolicy *policy = state->policy->hooks;
    if (!orders_jobs(policy)) {
        g_autoptr(GString) names = g_string_new(NULL);
        for (const AllocsimPolicy *const *at = builtin_policies; *at != NULL; at++)
            if (orders_jobs(*at)) g_string_append_printf(names, "%s, ", (*at)->name);
        return fail_at(error, settings_place(chosen, "preemption"),
                       "`preemption: policy` needs a policy that orders only jobs, which '%s' does "
                       "not; choose one of %sor set `preemption` to true or false",
                       policy->name, names->str);
    }
    return state->backfill == BACKFILL_GREEDY ||
           fail_at(
               error, settings_place(chosen, "backfill"),
               "the policy '%s' preempts, and passes over any job that does not fit, so it cannot "
               "have `backfill: %s`; set `queue.backfill` to greedy, or `queue.preemption` to true "
               "or false",
               policy->name, backfill_names[state->backfill]);
}

static Scheduler *create(Engine *engine, Policy *policy, GError **error) {
    const Settings *chosen = engine->scenario->model_settings;
    Preemption preemption = (Preemption)settings_choice(chosen, "preemption");
    if (preemption == PREEMPT_AUTO)
        preemption = policy->hooks->flags & ALLOCSIM_PREEMPTS ? PREEMPT_BY_POLICY : PREEMPT_NONE;
    QueueState state = {
        .scheduler = {.hooks = &hooks, .checkpoints = preemption == PREEMPT_BY_POLICY},
        .engine = engine,
        .policy = policy,
        .backfill = (QueueBackfill)settings_choice(chosen, "backfill"),
        .backfill_depth = settings_number(chosen, "backfill_depth", INFINITY)};
    if (preemption == PREEMPT_BY_POLICY && !check_policy_preemption(&state, error)) return NULL;
    state.backfilled =
        engine_add_counter(engine, "tasks_backfilled", COUNTER_PER_TENANT | COUNTER_PER_PARTITION);
    state.operations_ok = engine_add_counter(engine, "operations_ok", 0);
    state.operations_conflict = engine_add_counter(engine, "operations_conflict", 0);
    warn_of_unused(engine, policy, state.backfill);
    Scheduler *quick = NULL;
    if (preemption == PREEMPT_NONE)
        quick = pool_new(engine, policy, state.backfill, state.backfilled);
    if (preemption == PREEMPT_BY_POLICY) quick = time_slicing_new(engine, policy);
    if (quick != NULL) return quick;

    QueueState *general = g_memdup2(&state, sizeof state);
    add_parts(general, chosen, preemption);
    return &general->scheduler;
}

static bool can_use(const AllocsimPolicy *policy G_GNUC_UNUSED) {
    return true;
}

static FeatureSet supports(const Scenario *scenario G_GNUC_UNUSED) {
    return FEATURE_BIT(FEATURE_RESERVATIONS) | FEATURE_BIT(FEATURE_VOLUMES) |
           FEATURE_BIT(FEATURE_TASK_ITEMS) | FEATURE_BIT(FEATURE_NESTED_QUOTA) |
           FEATURE_BIT(FEATURE_PLACEMENT) | FEATURE_BIT(FEATURE_WEIGHTS) |
           FEATURE_BIT(FEATURE_GUARANTEES) | FEATURE_BIT(FEATURE_LIMITS) |
           FEATURE_BIT(FEATURE_REQUIRE) | FEATURE_BIT(FEATURE_GANGS) | FEATURE_BIT(FEATURE_PREFER) |
           FEATURE_BIT(FEATURE_PRIORITY) | FEATURE_BIT(FEATURE_POLICY) |
           FEATURE_BIT(FEATURE_PARENT_QUOTA) | FEATURE_BIT(FEATURE_SPREAD) |
           FEATURE_BIT(FEATURE_TOGETHER) | FEATURE_BIT(FEATURE_CARD_FRACTIONS);
}

const Model queue_model = {
    .name = "queue",
    .help = "one scheduler sees everything and places work at once, as in Slurm and Borg",
    .settings = settings,
    .supports = supports,
    .can_use = can_use,
    .create = create,
};
