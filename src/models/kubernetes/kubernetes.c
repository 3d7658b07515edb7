/* The model's settings, and what it does when the engine tells it of a change. */
#include "models/kubernetes/kubernetes.h"

#include "models/kubernetes/internal.h"
#include "policy/registry.h"
#include "sched/feasibility.h"

enum { SCORING_BY_CONFIG = MOST_ALLOCATED + 1 }; /* The others are ScoringStrategy's. */
static const char *const scoring_names[] = {"least-allocated", "most-allocated", "config", NULL};

static const char *default_scoring(const Settings *chosen) {
    return settings_text(chosen, "config") != NULL ? "config" : NULL;
}

static const Setting settings[] = {
    {.name = "config",
     SCALAR(TEXT),
     .help = "a KubeSchedulerConfiguration file, whose first profile is used"},
    {.name = "scoring",
     SCALAR(CHOICE, .choices = scoring_names),
     .fallback = "least-allocated",
     .help = "whether pods go to the emptiest nodes, to the fullest, or as `config` says",
     .derive = default_scoring},
    {.name = "preemption",
     SCALAR(BOOL),
     .fallback = "true",
     .help = "evict pods of a lower priority for one that fits nowhere"},
    {.name = "grace_period",
     SCALAR(TIME),
     .fallback = "30s",
     .help = "how long an evicted task keeps its resources; a pod from Kubernetes has its own"},
    {.name = "pop_from_backoff",
     SCALAR(BOOL),
     .fallback = "true",
     .help = "an idle scheduler does not wait for a pod's back-off to end"},
    {0},
};

static void agent_changed(Scheduler *scheduler, AgentId agent, AgentChange change) {
    KubeScheduler *kube = (KubeScheduler *)scheduler;
    nodes_agent_changed(kube->nodes, agent, change);
    pending_agent_changed(kube->pending);
    pod_queue_hear(kube->queue, WAKE_ON_NODE_CHANGE);
}

static void framework_changed(Scheduler *scheduler, FrameworkId framework, FrameworkChange change) {
    KubeScheduler *kube = (KubeScheduler *)scheduler;
    pending_framework_changed(kube->pending, framework, change);
    if (change != FRAMEWORK_SWITCHED) return;
    nodes_note_gain(kube->nodes, NO_ID); /* Its pods have missed the gains meanwhile. */
    pod_queue_hear(kube->queue, WAKE_ON_DELETION);
}

static void apply_event(Scheduler *scheduler, const Event *event) {
    KubeScheduler *kube = (KubeScheduler *)scheduler;
    pending_event(kube->pending, event);
    if (event->kind == EVENT_SET_QUOTA) pod_queue_hear(kube->queue, WAKE_ON_DELETION);
}

static void tasks_ready(Scheduler *scheduler, Stage *stage, uint32_t count) {
    KubeScheduler *kube = (KubeScheduler *)scheduler;
    PendingStage *pending = pending_tasks_ready(kube->pending, stage, count);
    if (pending != NULL) pod_queue_add(kube->queue, pending);
}

static void task_ended(Scheduler *scheduler, Task *task) {
    KubeScheduler *kube = (KubeScheduler *)scheduler;
    pending_task_ended(kube->pending, task);
    nodes_charge(kube->nodes, task, -1);
    pod_index_count(kube->pods, task, -1, -task_is_saving(task));
    pod_queue_hear(kube->queue, WAKE_ON_DELETION);
}

static void job_ended(Scheduler *scheduler, Job *job) {
    KubeScheduler *kube = (KubeScheduler *)scheduler;
    for (const Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job) {
        if (stage->waiting == 0) continue;
        pod_queue_remove(kube->queue, stage);
        if (nominations_clear(kube->nodes, stage)) pod_queue_hear(kube->queue, WAKE_ON_DELETION);
    }
    pending_job_ended(kube->pending, job);
}

/* One round. If that calls for another, the engine first ends the victims that have no grace. */
static Time schedule(Scheduler *scheduler) {
    KubeScheduler *kube = (KubeScheduler *)scheduler;
    pending_begin_pass(kube->pending);
    if (kube->engine->paused) return TIME_FOREVER;
    if (kube->instant != kube->engine->now) kube->evicting_rounds = 0;
    kube->instant = kube->engine->now;
    uint64_t terminating = kube->engine->tasks_saving;
    pod_queue_begin_round(kube->queue);
    for (QueuedStage *next; (next = pod_queue_pop(kube->queue)) != NULL;) kube_attempt(kube, next);
    kube->evicting_rounds += kube->engine->tasks_saving > terminating;
    return pod_queue_next_round(kube->queue);
}

static const char *refuses(Scheduler *scheduler, const JobSpec *job) {
    const KubeScheduler *kube = (KubeScheduler *)scheduler;
    return feasibility_over_limit(kube->engine, kube->limits, job);
}

static void destroy(Scheduler *scheduler) {
    KubeScheduler *kube = (KubeScheduler *)scheduler;
    pending_free(kube->pending);
    g_free(kube->limits);
    g_free(kube->victims.at);
    g_free(kube);
}

static const SchedulerHooks hooks = {
    .on = {.agent_changed = agent_changed,
           .framework_changed = framework_changed,
           .event = apply_event,
           .tasks_ready = tasks_ready,
           .task_ended = task_ended,
           .job_ended = job_ended},
    .schedule = schedule,
    .ask = {.refuses = refuses,
            .why_waiting = kube_why_waiting,
            .describe = kube_describe,
            .verify = kube_verify},
    .destroy = destroy,
};

static void add_parts(KubeScheduler *kube, Policy *policy) {
    Engine *engine = kube->engine;
    const Scenario *scenario = engine->scenario;
    const Settings *chosen = scenario->model_settings;
    bool by_policy = !scenario->in_own_order || strcmp(policy->hooks->name, scenario->policy) != 0;
    bool preempts = settings_bool(chosen, "preemption") &&
                    !kube->profile.filter_disabled[KUBE_DEFAULT_PREEMPTION];
    ClusterState *cluster = cluster_state_new(engine, false);
    cluster->ignores_items = true;
    if (!by_policy) {
        policy = policy_new(policy_find_builtin("fifo"), NULL, engine->space, engine->seed, NULL);
        policy_attach(OWN(engine->owner, policy, policy_free), engine);
    }
    kube->pending = pending_new(cluster, policy, false);
    if (preempts) pending_part_by_priority(kube->pending);
    quotas_ignore_guarantees(pending_quotas(kube->pending));
    kube->nodes = nodes_new(cluster, pending_quotas(kube->pending));
    kube->pods = pod_index_new(engine);
    kube->picker = picker_new(kube->nodes, kube->pods, &kube->profile);
    if (preempts) kube->preemptor = preemptor_new(kube->picker);
    kube->queue = pod_queue_new(
        kube->pending, prospects_new(kube->nodes, preempts),
        (PodQueueOptions){&kube->profile, by_policy, !settings_bool(chosen, "pop_from_backoff")});
}

static Scheduler *create(Engine *engine, Policy *policy, GError **error) {
    const Scenario *scenario = engine->scenario;
    const Settings *chosen = scenario->model_settings;
    KubeProfile profile =
        scenario->kube_profile != NULL ? *scenario->kube_profile : kube_default_profile;
    if (settings_choice(chosen, "scoring") != SCORING_BY_CONFIG)
        profile.strategy = (ScoringStrategy)settings_choice(chosen, "scoring");
    if (profile.filter_disabled[KUBE_RESOURCES_FIT])
        return fail_null_at(error, settings_place(chosen, "config"),
                            "the filter NodeResourcesFit cannot be disabled, as no model overbooks "
                            "a node; disable it under `score` alone");
    ClusterSurvey survey = feasibility_survey(scenario, NULL);
    KubeScheduler *kube = g_new(KubeScheduler, 1);
    *kube =
        (KubeScheduler){.scheduler = {.hooks = &hooks,
                                      .reads_pods = true,
                                      .longest_timer = time_add(profile.max_backoff, TIME_SECOND)},
                        .engine = engine,
                        .profile = profile,
                        .grace_period = settings_time(chosen, "grace_period", 0),
                        .limits = feasibility_limits(scenario, &survey)};
    add_parts(kube, policy);
    return &kube->scheduler;
}

static FeatureSet supports(const Scenario *scenario G_GNUC_UNUSED) {
    return FEATURE_BIT(FEATURE_WEIGHTS) | FEATURE_BIT(FEATURE_LIMITS) |
           FEATURE_BIT(FEATURE_NESTED_QUOTA) | FEATURE_BIT(FEATURE_PARENT_QUOTA) |
           FEATURE_BIT(FEATURE_REQUIRE) | FEATURE_BIT(FEATURE_GANGS) | FEATURE_BIT(FEATURE_SPREAD) |
           FEATURE_BIT(FEATURE_TOGETHER) | FEATURE_BIT(FEATURE_POLICY) |
           FEATURE_BIT(FEATURE_PREFER) | FEATURE_BIT(FEATURE_PRIORITY) |
           FEATURE_BIT(FEATURE_POD_SPREAD);
}

static bool can_use(const AllocsimPolicy *policy) {
    return policy->score == NULL && policy->filter == NULL &&
           (policy->flags & ALLOCSIM_PREEMPTS) == 0;
}

const Model kubernetes_model = {
    .name = "kubernetes",
    .help = "Kubernetes: one pod at a time through filters and scores, as in kube-scheduler",
    .settings = settings,
    .has_own_order = true,
    .supports = supports,
    .can_use = can_use,
    .create = create,
};
