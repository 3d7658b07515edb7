/* What the engine tells the controller, and when each pass runs. */
#include "models/slurm/slurm.h"

#include "models/slurm/fast/known_requests.h"
#include "models/slurm/internal.h"

/* The full main pass, or backfill. */
typedef struct {
    Time interval;    /* Or for ever. */
    Time last;        /* TIME_UNSET at first. */
    uint64_t changes; /* The controller's, as that pass began. */
} PeriodicPass;

typedef struct {
    Controller controller;
    PeriodicPass full, backfill;
    Time last_main; /* Full or not. TIME_UNSET at first. */
    bool sizes_changed;
} Slurm;

/* Anything that may let a job start brings on a main pass, as a submission does. */
static void ask_for_pass(Controller *controller) {
    controller->job_submitted = true;
    controller->changes++;
}

static void agent_changed(Scheduler *scheduler, AgentId agent, AgentChange change) {
    slurm_nodes_update(&controller_of(scheduler)->nodes, agent);
    ((Slurm *)scheduler)->sizes_changed |= change == AGENT_UPDATED;
    ask_for_pass(controller_of(scheduler));
}

static void event(Scheduler *scheduler, G_GNUC_UNUSED const Event *event) {
    Slurm *slurm = (Slurm *)scheduler;
    if (slurm->sizes_changed) review_pending(&slurm->controller);
    slurm->sizes_changed = false;
    ask_for_pass(&slurm->controller);
}

static Time next_timer(const Controller *controller) {
    const SlurmTimer *timer = timer_first(controller);
    return timer != NULL ? timer->time : TIME_FOREVER;
}

static void run_timers(Controller *controller) {
    while (next_timer(controller) <= controller->engine->now) {
        const SlurmTimer *timer = timer_first(controller);
        g_tree_remove(controller->timers, timer);
        timer->ring(controller, timer->job);
        ask_for_pass(controller);
    }
}

/* The next multiple of its interval at which it has not run, if anything has changed since. */
static Time next_tick(const Controller *controller, PeriodicPass pass) {
    if (pass.changes == controller->changes || pass.interval == TIME_FOREVER ||
        controller->pending.first == NULL)
        return TIME_FOREVER;
    return time_round_up(MAX(controller->engine->now, pass.last + 1),
                         MAX(pass.interval, TIME_SECOND));
}

/* At once when a job has ended. After a submission, no sooner than batch_sched_delay after the
 * last. */
static Time next_short_pass(const Slurm *slurm) {
    const Controller *controller = &slurm->controller;
    const SlurmSchedulerParameters *parameters = &controller->config->scheduler;
    Time now = controller->engine->now;
    if (parameters->sched_interval == TIME_FOREVER ||
        !(controller->job_ended || controller->job_submitted))
        return TIME_FOREVER;
    if ((controller->job_ended && !parameters->defer) || slurm->last_main == TIME_UNSET ||
        slurm->last_main == now)
        return now;
    return MAX(now, time_add(slurm->last_main, parameters->batch_sched_delay));
}

/* Brings the line up to date, and returns whether any job stands in it. */
static bool prepare_line(Controller *controller) {
    release_dependents(controller);
    if (line_first(controller) == NULL) return false;
    (void)policy_order_update(controller->policy_order, controller);
    return true;
}

/* Runs those that are due, and returns when the next is. */
static Time run_passes(Slurm *slurm) {
    Controller *controller = &slurm->controller;
    Time now = controller->engine->now;
    if (controller->pending.first == NULL)
        controller->job_ended = controller->job_submitted = false;
    bool is_full = next_tick(controller, slurm->full) == now;
    if (is_full) slurm->full = (PeriodicPass){slurm->full.interval, now, controller->changes};
    if (is_full || next_short_pass(slurm) == now) {
        slurm->last_main = now;
        controller->job_ended = controller->job_submitted = false;
        if (prepare_line(controller)) main_pass(controller, is_full);
        stop_victims(controller);
    }
    if (next_tick(controller, slurm->backfill) == now && next_short_pass(slurm) != now) {
        slurm->backfill = (PeriodicPass){slurm->backfill.interval, now, controller->changes};
        if (prepare_line(controller)) backfill_pass(controller);
        stop_victims(controller);
    }
    Time tick = MIN(next_tick(controller, slurm->full), next_tick(controller, slurm->backfill));
    return MIN(tick, next_short_pass(slurm));
}

static Time longest_period(const SlurmConfig *config) {
    Time periods[] = {config->scheduler.sched_interval, config->scheduler.bf_interval,
                      config->scheduler.batch_sched_delay,
                      config->multifactor ? config->calc_period : 0};
    Time longest = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(periods); i++)
        if (periods[i] != TIME_FOREVER) longest = MAX(longest, periods[i]);
    return longest;
}

static Time schedule(Scheduler *scheduler) {
    Controller *controller = controller_of(scheduler);
    priority_catch_up(controller);
    if (controller->last_period == controller->engine->now) kill_jobs_without_minutes(controller);
    run_timers(controller);
    Time next = controller->engine->paused ? TIME_FOREVER : run_passes((Slurm *)scheduler);
    scheduler->longest_timer =
        time_add(controller->longest_timer, longest_period(controller->config));
    return MIN(MIN(next, next_timer(controller)), priority_next_period(controller));
}

static const SchedulerHooks hooks = {
    .on = {.agent_changed = agent_changed,
           .event = event,
           .job_arrived = submit_job,
           .cancelled_job_arrived = submit_cancelled_job,
           .tasks_ready = submit_tasks,
           .task_ended = launch_task_ended,
           .job_ended = withdraw_job},
    .schedule = schedule,
    .ask = {.refuses = submission_refusal,
            .why_waiting = controller_why_waiting,
            .describe = controller_describe,
            .verify = controller_verify},
    .destroy = controller_free_jobs,
};

static Scheduler *create(Engine *engine, Policy *policy, G_GNUC_UNUSED GError **error) {
    const Scenario *scenario = engine->scenario;
    Slurm *slurm = OWN_NEW(engine->owner, Slurm, 1);
    const SlurmSchedulerParameters *parameters = &scenario->slurm->scheduler;
    Time bf_interval = scenario->slurm->backfill ? parameters->bf_interval : TIME_FOREVER;
    *slurm = (Slurm){.full = {parameters->sched_interval, .last = TIME_UNSET},
                     .backfill = {bf_interval, .last = TIME_UNSET},
                     .last_main = TIME_UNSET};
    Controller *controller = &slurm->controller;
    controller_init(controller, engine);
    controller->scheduler =
        (Scheduler){.hooks = &hooks, .rounds_grants = true, .reads_sbatch = true};
    ResourceId memory = controller->nodes.resource_in[COLUMN_MEM];
    if (!slurm_tracks_memory(scenario->slurm) && memory != NO_RESOURCE)
        controller->scheduler.uncounted = RESOURCE_BIT(memory);
    if (!scenario->in_own_order || strcmp(policy->hooks->name, scenario->policy) != 0)
        controller->policy_order = policy_order_new(engine, policy);
    controller->selector = selector_new(&controller->nodes);
    controller->known_requests = known_requests_new(engine);
    controller->backfilled =
        engine_add_counter(engine, "jobs_backfilled", COUNTER_PER_TENANT | COUNTER_PER_PARTITION);
    fair_tree_rank(&controller->accounts);
    return &controller->scheduler;
}

static FeatureSet supports(const Scenario *scenario) {
    FeatureSet limits = FEATURE_BIT(FEATURE_LIMITS) | FEATURE_BIT(FEATURE_NESTED_QUOTA) |
                        FEATURE_BIT(FEATURE_PARENT_QUOTA);
    return (scenario == NULL || role_limits_are_grp_tres(scenario) ? limits : 0) |
           FEATURE_BIT(FEATURE_SBATCH) | FEATURE_BIT(FEATURE_WEIGHTS) |
           FEATURE_BIT(FEATURE_REQUIRE) | FEATURE_BIT(FEATURE_GANGS) | FEATURE_BIT(FEATURE_SPREAD) |
           FEATURE_BIT(FEATURE_TOGETHER) | FEATURE_BIT(FEATURE_POLICY) |
           FEATURE_BIT(FEATURE_PRIORITY);
}

static bool can_use(const AllocsimPolicy *policy) {
    return policy->score == NULL && policy_keys_are_fixed(policy);
}

const Model slurm_model = {
    .name = "slurm",
    .help = "Slurm: partitions, multifactor priority, limits and backfill, as in slurmctld",
    .settings = (const Setting[]){{0}},
    .has_own_order = true,
    .supports = supports,
    .can_use = can_use,
    .create = create,
};
