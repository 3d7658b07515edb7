/* The model as the engine sees it: its hooks, and the order of things within an instant. */
#include "models/requests/requests.h"

#include "engine/progress.h"
#include "models/requests/internal.h"
#include "models/requests/schedulers/ranking.h"
#include "sched/feasibility.h"

#include <stdlib.h>

/* Something that happens on the multiples of a period, of which any number may be skipped. */
typedef struct {
    Time period, next;
} PeriodicTimer;

/* Whether `now` is a multiple that has not been dealt with. Afterwards `next` is the next one. */
static bool timer_is_due(PeriodicTimer *timer, Time now) {
    if (now > timer->next) timer->next = time_round_up(now, timer->period);
    if (now < timer->next) return false;
    timer->next = time_add(now, timer->period);
    return true;
}

typedef struct {
    Scheduler scheduler;
    ResourceManager rm;
    AppClients clients;
    NodeTracker *nodes;
    YarnGangs *gangs;
    PeriodicTimer app_timer, node_timer, scheduler_timer;
    Victims victims;
    YarnSkip *silent_applications, *shared_surveys;
} Yarn;

static Yarn *yarn_of(Scheduler *scheduler) {
    return (Yarn *)scheduler;
}

static void agent_changed(Scheduler *scheduler, AgentId agent, AgentChange change) {
    if (change != AGENT_WINDOW) tracker_sync(yarn_of(scheduler)->nodes, agent);
}

static void agent_resizing(Scheduler *scheduler, AgentId agent, const Event *update) {
    Yarn *yarn = yarn_of(scheduler);
    const Bag *before = yarn->rm.engine->agents[agent].resources;
    tracker_resize(yarn->nodes, agent, update->sets_resources ? update->resources : before);
}

static void framework_changed(Scheduler *scheduler, FrameworkId framework, FrameworkChange change) {
    Yarn *yarn = yarn_of(scheduler);
    const Engine *engine = yarn->rm.engine;
    if (change != FRAMEWORK_SWITCHED) return;
    for (const Job *job = engine->alive.first; job != NULL; job = job->alive.next)
        if (job->framework == framework)
            client_suspend(client_of(&yarn->clients, job), !engine->frameworks[framework].active);
}

static void on_event(Scheduler *scheduler, const Event *event) {
    if (event->kind == EVENT_SET_WEIGHT || event->kind == EVENT_SET_QUOTA)
        yarn_of(scheduler)->rm.tree.reshaped = true;
}

static void catch_up_queues(Yarn *yarn) {
    if (yarn->rm.tree.reshaped) queues_reshape(&yarn->rm);
}

static const char *refuses(Scheduler *scheduler, const JobSpec *job) {
    ResourceManager *rm = &yarn_of(scheduler)->rm;
    const AdmissionRules *rules = rm->scheduler->admission;
    catch_up_queues(yarn_of(scheduler));
    const char *refusal = rounded_job_refusal(rm, job);
    return refusal != NULL || rules == NULL ? refusal : rules->refuses(rm, job);
}

static void job_arrived(Scheduler *scheduler, Job *job) {
    Yarn *yarn = yarn_of(scheduler);
    YarnApp *app = application_new(&yarn->rm, job);
    client_start(&yarn->clients, app);
    admission_submit(&yarn->rm, app);
}

static void tasks_ready(Scheduler *scheduler, Stage *stage, uint32_t tasks) {
    ResourceManager *rm = &yarn_of(scheduler)->rm;
    client_want(&yarn_of(scheduler)->clients, stage, tasks);
    /* A gang may gather a container a heartbeat, and start no task meanwhile: that is no stall. */
    Time gathering = stage->spec->gang ? time_scale(rm->config.node_heartbeat, tasks) : 0;
    if (gathering > rm->engine->scenario->stall_after / 2)
        scheduler->longest_timer = MAX(scheduler->longest_timer, gathering);
}

static void task_ended(Scheduler *scheduler, Task *task) {
    ResourceManager *rm = &yarn_of(scheduler)->rm;
    container_free(rm, container_of(rm, task));
}

static void prefetch_task(Scheduler *scheduler, const Task *task) {
    prefetch_task_end(&yarn_of(scheduler)->clients, task);
}

static void job_ended(Scheduler *scheduler, Job *job) {
    Yarn *yarn = yarn_of(scheduler);
    AppClient *client = client_of(&yarn->clients, job);
    gangs_forget(yarn->gangs, client);
    client_end(client);
    admission_withdraw(&yarn->rm, client->app);
    application_free(&yarn->rm, client->app);
}

static int compare_arrivals(const void *left, const void *right) {
    const YarnApp *a = *(YarnApp *const *)left;
    const YarnApp *b = *(YarnApp *const *)right;
    return (a->arrival > b->arrival) - (a->arrival < b->arrival);
}

static void run_applications(Yarn *yarn) {
    ResourceManager *rm = &yarn->rm;
    YarnDemand *demand = &rm->demand;
    if (!skip_silent_applications(yarn->silent_applications)) {
        demand->due.count = 0;
        for (const Job *job = rm->engine->alive.first; job != NULL; job = job->alive.next)
            VECTOR_PUSH(demand->due, application_of(rm, job));
    }
    uint32_t due = demand->due.count;
    if (due > 1) qsort(demand->due.at, due, sizeof(YarnApp *), compare_arrivals);
    /* Those that are due again are written over those that have had their turn. */
    demand->due.count = 0;
    for (uint32_t i = 0; i < due; i++) {
        YarnApp *app = demand->due.at[i];
        AppClient *client = client_of(&yarn->clients, app->job);
        prefetch_heartbeats(&yarn->clients, &demand->due.at[i], due - i);
        if (application_is_running(rm, app)) {
            client_heartbeat(client);
            gangs_note_holders(yarn->gangs, client);
        }
        app->due_at = 0;
        client_wake(client);
    }
    demand->heard_at = rm->engine->now;
}

/* Masters come last, so that their applications start afresh with all else settled. */
static int compare_victims(const void *left, const void *right) {
    const Container *a = ((const Victim *)left)->container;
    const Container *b = ((const Victim *)right)->container;
    if ((a->state == CONTAINER_MASTER) != (b->state == CONTAINER_MASTER))
        return a->state == CONTAINER_MASTER ? 1 : -1;
    if (a->app != b->app) return a->app->arrival < b->app->arrival ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static void preempt(Yarn *yarn) {
    ResourceManager *rm = &yarn->rm;
    Victims *victims = &yarn->victims;
    victims->count = 0;
    rm->scheduler->periodic->find_victims(rm, victims);
    if (victims->count > 1) qsort(victims->at, victims->count, sizeof(Victim), compare_victims);
    for (uint32_t i = 0; i < victims->count; i++) {
        Container *container = victims->at[i].container;
        if (container->serial != victims->at[i].serial) continue; /* It went with another. */
        if (container->state != CONTAINER_RUNNING)
            container_revoke(&yarn->clients, container);
        else if (!task_is_saving(container->task))
            engine_preempt_task(rm->engine, container->task);
        rm_invalidate(rm); /* Though a task that saves holds on, it now has an end. */
    }
}

static Time next_wakeup(const Yarn *yarn) {
    const ResourceManager *rm = &yarn->rm;
    const PeriodicRules *periodic = rm->scheduler->periodic;
    Time next = time_heap_next(&yarn->clients.escalations);
    if (rm->engine->paused) return next;
    if (rm->demand.due.count > 0 || !skip_silent_applications(yarn->silent_applications))
        next = MIN(next, yarn->app_timer.next);
    if (yarn->node_timer.next < next &&
        (tracker_wants_sweep(yarn->nodes) || gangs_want_review(yarn->gangs)))
        next = yarn->node_timer.next;
    if (periodic == NULL) return next;
    return MIN(next, periodic->next_turn(rm, yarn->scheduler_timer.next));
}

/* Applications go first, then the scheduler's own work, then nodes; and gangs once all of those are
 * at rest. */
static Time schedule(Scheduler *scheduler) {
    Yarn *yarn = yarn_of(scheduler);
    ResourceManager *rm = &yarn->rm;
    Time now = rm->engine->now;
    bool running = !rm->engine->paused;
    catch_up_queues(yarn);
    clients_escalate(&yarn->clients);
    if (timer_is_due(&yarn->app_timer, now) && running) run_applications(yarn);
    const PeriodicRules *periodic = rm->scheduler->periodic;
    if (periodic != NULL && timer_is_due(&yarn->scheduler_timer, now) && running) {
        if (rm->config.preemption) preempt(yarn);
        if (periodic->update != NULL) periodic->update(rm);
    }
    bool sweep = timer_is_due(&yarn->node_timer, now) && running;
    bool is_at_rest = !tracker_run(yarn->nodes, sweep) && sweep && rm->demand.due.count == 0;
    if (is_at_rest && gangs_want_review(yarn->gangs)) gangs_review(yarn->gangs);
    return next_wakeup(yarn);
}

static WaitCause why_waiting(Scheduler *scheduler, const Stage *stage) {
    Yarn *yarn = yarn_of(scheduler);
    return requests_why_waiting(&yarn->clients, yarn->shared_surveys, stage);
}

static bool verify(Scheduler *scheduler, GError **error) {
    return requests_verify(&yarn_of(scheduler)->clients, error);
}

static void finish(Scheduler *scheduler) {
    Yarn *yarn = yarn_of(scheduler);
    for (const Job *job = yarn->rm.engine->alive.first; job != NULL; job = job->alive.next)
        client_count_stale(client_of(&yarn->clients, job));
}

static void destroy(Scheduler *scheduler) {
    Yarn *yarn = yarn_of(scheduler);
    ResourceManager *rm = &yarn->rm;
    if (rm->scheduler_state != NULL && rm->scheduler->clear != NULL) rm->scheduler->clear(rm);
    admission_clear(rm);
    g_free(yarn->victims.at);
    tracker_free(yarn->nodes);
    gangs_free(yarn->gangs);
    skip_free(yarn->silent_applications);
    skip_free(yarn->shared_surveys);
    ranking_free(yarn->rm.ranking);
    clients_clear(&yarn->clients);
    manager_clear(&yarn->rm);
    g_free(yarn);
}

static const SchedulerHooks hooks = {
    .destroy = destroy,
    .on.agent_changed = agent_changed,
    .on.agent_resizing = agent_resizing,
    .on.framework_changed = framework_changed,
    .on.event = on_event,
    .ask.refuses = refuses,
    .on.job_arrived = job_arrived,
    .on.tasks_ready = tasks_ready,
    .on.task_ended = task_ended,
    .on.job_ended = job_ended,
    .schedule = schedule,
    .ask.why_waiting = why_waiting,
    .ask.verify = verify,
    .finish = finish,
    .prefetch.task = prefetch_task,
};

static void measure_down(const ResourceSpace *space, const Bag *bag, uint32_t width,
                         double *steps) {
    bag_steps(space, bag, STEPS_DOWN, width, steps);
}

static Scheduler *create(Engine *engine, Policy *policy, GError **error) {
    ClusterSurvey survey = feasibility_survey(engine->scenario, measure_down);
    YarnConfig config;
    if (!config_read(&config, engine, survey.largest_agent, error)) return NULL;
    Yarn *yarn = g_new0(Yarn, 1);
    ResourceManager *rm = &yarn->rm;
    manager_init(rm, engine, &config, survey.largest_cluster);
    rm->ranking = ranking_new(rm);
    clients_init(&yarn->clients, rm);
    yarn->scheduler =
        (Scheduler){.hooks = &hooks, .rounds_grants = true, .uncounted = rm->uncounted};
    yarn->nodes = tracker_new(&yarn->clients);
    yarn->gangs = gangs_new(&yarn->clients);
    yarn->app_timer.period = config.app_heartbeat;
    yarn->node_timer.period = config.node_heartbeat;
    if (rm->scheduler->periodic != NULL)
        yarn->scheduler_timer.period = rm->scheduler->periodic->period;
    yarn->silent_applications = skip_new(rm, SHORTCUT_SILENT_APPLICATIONS);
    yarn->shared_surveys = skip_new(rm, SHORTCUT_SHARED_SURVEYS);
    if (!queues_build(rm, policy, error)) {
        destroy(&yarn->scheduler);
        return NULL;
    }
    return &yarn->scheduler;
}

static FeatureSet supports(const Scenario *scenario) {
    FeatureSet features = FEATURE_BIT(FEATURE_REQUIRE) | FEATURE_BIT(FEATURE_GANGS) |
                          FEATURE_BIT(FEATURE_PREFER) | FEATURE_BIT(FEATURE_PRIORITY) |
                          FEATURE_BIT(FEATURE_SPREAD) | FEATURE_BIT(FEATURE_TOGETHER);
    const YarnScheduler *scheduler =
        scheduler_of(scenario != NULL ? scenario->model_settings : NULL);
    features |= scheduler->features;
    if (scenario != NULL && g_strcmp0(scenario->policy, scheduler->own_policy) == 0)
        features |= FEATURE_BIT(FEATURE_POLICY);
    if (scheduler->reshape == NULL) return features;
    return features | FEATURE_BIT(FEATURE_NESTED_QUOTA) | FEATURE_BIT(FEATURE_WEIGHTS) |
           FEATURE_BIT(FEATURE_GUARANTEES) | FEATURE_BIT(FEATURE_LIMITS) |
           FEATURE_BIT(FEATURE_PARENT_QUOTA) | FEATURE_BIT(FEATURE_JOB_LIMITS);
}

const Model requests_model = {
    .name = "requests",
    .help = "applications ask for containers and are granted rounded-up ones, as in Hadoop YARN",
    .settings = requests_settings,
    .supports = supports,
    .can_use = ranking_can_use,
    .create = create,
};
