/* One attempt for a stage: each pod is bound, or else preempts and is nominated, or fails. */
#include "models/kubernetes/internal.h"

void kube_log(const KubeScheduler *kube, const char *kind, const Stage *stage, AgentId node,
              const char *detail) {
    if (!kube->engine->logging) return;
    engine_log(kube->engine, &(LogEntry){kind, stage->job->account, node, stage->job,
                                         stage->spec->demand, detail});
}

void kube_note_started(KubeScheduler *kube, const Task *task) {
    nodes_charge(kube->nodes, task, 1);
    pod_index_count(kube->pods, task, 1, 0);
    pod_queue_hear_of_peer(kube->queue, pod_of(task->stage));
}

/* A victim takes its whole grace period, unless its work ends sooner. */
static void evict(KubeScheduler *kube, Task *victim, const Stage *stage) {
    const Pod *pod = pod_of(victim->stage);
    Time grace = MIN(pod != NULL ? pod->grace_period : kube->grace_period, TIME_LIMIT);
    kube_log(kube, "evict", victim->stage, victim->agent, stage->job->spec->id);
    engine_evict_task(kube->engine, victim, MIN(grace, victim->finish - kube->engine->now));
    GANG_FOREACH_TASK (peer, victim) pod_index_count(kube->pods, peer, 0, 1);
    pod_queue_hear(kube->queue, WAKE_ON_PEER); /* A spread counts it no more. */
}

/* Lower nominees may no longer fit there. A gang loses all its nodes with one. */
static void displace_nominees(KubeScheduler *kube, const Stage *stage, AgentId node) {
    const NodeInfo *info = &kube->nodes->info[node];
    for (uint32_t i = 0; i < info->nominees.count;) {
        const Stage *nominee = info->nominees.at[i++];
        if (pod_priority(nominee) >= pod_priority(stage)) continue;
        nomination_withdraw(kube->nodes, nominee, node);
        nodes_note_gain(kube->nodes, node);
        GANG_FOREACH (member, nominee)
            if (member->spec->gang) nominations_clear(kube->nodes, member);
        pod_queue_hear(kube->queue, WAKE_ON_DELETION);
        i = 0;
    }
}

void kube_evict(KubeScheduler *kube, const Stage *stage) {
    for (uint32_t i = 0; i < kube->victims.count; i++) {
        Task *victim = kube->victims.at[i];
        if (!task_is_saving(victim)) evict(kube, victim, stage);
        displace_nominees(kube, stage, victim->agent);
    }
    kube->victims.count = 0;
}

static bool note_bound(KubeScheduler *kube, PendingStage *pending, const Task *task) {
    kube->binding = BIND_NOTHING;
    if (task == NULL) return false;
    kube_note_started(kube, task);
    pending_started(kube->pending, pending);
    return true;
}

static bool bind(KubeScheduler *kube, PendingStage *pending, AgentId node, BindReason reason) {
    kube->binding = reason;
    kube->chosen = node;
    Task *task = engine_start_task(kube->engine, pending->ask.stage, &(Binding){.agent = node});
    return note_bound(kube, pending, task);
}

/* No filter and no quota applies. It waits only for a node that is down, or has no free card. */
static bool bind_by_name(KubeScheduler *kube, PendingStage *pending) {
    Engine *engine = kube->engine;
    Stage *stage = pending->ask.stage;
    AgentId node = pod_bound_node(stage);
    bool is_over_quota = !quotas_allow(kube->nodes->quotas, &pending->ask);
    kube->binding = BIND_BY_NAME;
    if (!note_bound(kube, pending, engine_start_bound_task(engine, stage, node))) return false;
    if (is_over_quota) { /* So that the quota tolerates what the role now holds. */
        pending_agent_changed(kube->pending);
        pending_begin_pass(kube->pending);
    }
    if (engine->agents[node].overbooked && !kube->has_overbooked)
        warn_at(engine->options.warnings, stage->job->spec->place,
                "pod '%s' is bound to node '%s', which has no room for it then; such pods overbook "
                "their nodes",
                stage->job->spec->id, engine->scenario->agents.at[node].name);
    kube->has_overbooked |= engine->agents[node].overbooked;
    return true;
}

static void log_scores(const KubeScheduler *kube) {
    const SchedulingCycle *cycle = &kube->picker->cycle;
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; cycle->feasible.count > 1 && i < cycle->feasible.count; i++) {
        picker_append_scores(kube->picker, i, g_string_truncate(text, 0));
        kube_log(kube, "score", cycle->stage, cycle->feasible.at[i], text->str);
    }
}

/* Under `float`, the engine may refuse a node that seemed to have room. */
static AgentId choose(KubeScheduler *kube, const Ask *ask) {
    AgentId node = picker_choose(kube->picker);
    while (node != NO_ID && !cluster_confirms(kube->nodes->cluster, ask, node))
        node = picker_choose(kube->picker);
    if (node != NO_ID && kube->engine->logging) log_scores(kube);
    return node;
}

typedef enum { POD_BOUND, POD_NOMINATED, POD_FAILED } PodOutcome;

/* `*node` is at first the pod's nominated node, which has been withdrawn, or NO_ID. It becomes that
 * to which the pod is bound or nominated. */
static PodOutcome schedule_pod(KubeScheduler *kube, PendingStage *pending, AgentId *node) {
    const Stage *stage = pending->ask.stage;
    AgentId nominated = *node;
    if (!quotas_allow(kube->nodes->quotas, &pending->ask)) return POD_FAILED;
    picker_begin(kube->picker, &pending->ask);
    if (nominated != NO_ID && picker_accepts(kube->picker, nominated, NULL) &&
        bind(kube, pending, nominated, BIND_NOMINATED))
        return POD_BOUND;
    *node = choose(kube, &pending->ask);
    if (*node != NO_ID) return bind(kube, pending, *node, BIND_CHOSEN) ? POD_BOUND : POD_FAILED;

    if (nominated != NO_ID && awaits_victims(kube->engine, stage, nominated)) {
        *node = nominated;
    } else {
        if (kube_may_preempt(kube)) *node = preemptor_choose(kube->preemptor, &kube->victims);
        if (*node == NO_ID) return POD_FAILED;
        kube_log(kube, "nominate", stage, *node, NULL);
        kube_evict(kube, stage);
    }
    nominate(kube->nodes, stage, *node);
    return POD_NOMINATED;
}

static void retry_nominees(KubeScheduler *kube, PendingStage *pending) {
    const NodeList *list = nominations_of(kube->nodes, pending->ask.stage);
    uint32_t count = list->count;
    g_autofree AgentId *nominated = g_memdup2(list->at, count * sizeof(AgentId));
    while (count-- > 0) {
        AgentId node = nominated[count];
        nomination_withdraw(kube->nodes, pending->ask.stage, node);
        if (schedule_pod(kube, pending, &node) != POD_FAILED && node == nominated[count]) continue;
        nodes_note_gain(kube->nodes, nominated[count]); /* Its room is held no more. */
        pod_queue_hear(kube->queue, WAKE_ON_DELETION);
    }
}

/* Returns false if the stage is to be parked. A policy chooses again after each pod that starts. */
static bool schedule_pods(KubeScheduler *kube, QueuedStage *queued) {
    PendingStage *pending = queued->pending;
    const Stage *stage = pending->ask.stage;
    const NodeList *nominations = nominations_of(kube->nodes, stage);
    while (stage->waiting > 0 && pod_bound_node(stage) != NO_ID)
        if (!bind_by_name(kube, pending)) return false;
    if (nominations->count > 0) retry_nominees(kube, pending);
    while (stage->waiting > nominations->count) {
        PodOutcome outcome = schedule_pod(kube, pending, &(AgentId){NO_ID});
        if (outcome == POD_FAILED) return false;
        if (queued->place == QUEUED_PENDING && nominations->count == 0) return true;
    }
    return stage->waiting == 0;
}

static WakeKind what_could_help(KubeScheduler *kube, const QueuedStage *queued) {
    const Ask *ask = &queued->pending->ask;
    const Pod *pod = pod_of(ask->stage);
    if (queued->wake != WAKE_ON_NODE_CHANGE) return queued->wake;
    if (ask->stage->spec->gang || pod_bound_node(ask->stage) != NO_ID) return WAKE_ON_DELETION;
    picker_begin(kube->picker, ask);
    if (!picker_has_suitable_node(kube->picker)) return WAKE_ON_NODE_CHANGE;
    for (uint32_t i = 0; pod != NULL && i < pod->spread_count; i++)
        if (pod->spread[i].is_hard) return WAKE_ON_PEER;
    return WAKE_ON_DELETION;
}

void kube_attempt(KubeScheduler *kube, QueuedStage *queued) {
    Stage *stage = queued->pending->ask.stage;
    if (pod_is_gone(stage)) {
        engine_cancel_job(kube->engine, stage->job, "it was stopped, and has no controller");
        return;
    }
    bool succeeded = false;
    if (!kube->engine->frameworks[stage->job->framework].active) {
        GANG_FOREACH (member, stage)
            if (nominations_clear(kube->nodes, member))
                pod_queue_hear(kube->queue, WAKE_ON_DELETION);
    } else {
        succeeded = stage->spec->gang ? kube_attempt_gang(kube, queued->pending)
                                      : schedule_pods(kube, queued);
    }
    if (!succeeded)
        pod_queue_park(kube->queue, queued, what_could_help(kube, queued));
    else if (stage->waiting == 0)
        pod_queue_remove(kube->queue, stage);
}
