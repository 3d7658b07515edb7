/* Follows the engine's events: which stages wait, and what each tenant holds and waits for. */
#include "base/cache.h"
#include "sched/pending/internal.h"

PendingQueue *pending_new(ClusterState *cluster, Policy *policy, bool by_estimate) {
    Engine *engine = cluster->engine;
    PendingQueue *queue = g_new(PendingQueue, 1);
    *queue = (PendingQueue){engine, cluster, policy, .by_stage = SLOTS_OF(PendingStage *),
                            .views = kept_views_new(engine)};
    queue->bounded_search = bounded_search_new(queue, pending_group_rank);
    queue->tenants = tenant_tree_new(engine->space, policy, NULL);
    queue->leaves = tenant_add_accounts(queue->tenants, engine->scenario);
    queue->quotas = quotas_new(engine, queue->tenants);
    pending_groups_init(queue, by_estimate);
    queue->score_bound = score_bound_new(queue);
    queue->lazy_keys = lazy_keys_new(queue);
    queue->kept_keys =
        kept_keys_new(engine->shortcuts, queue->lazy_keys != NULL ? 0 : policy->hooks->flags);
    queue->stages.record_size = sizeof(PendingStage) + queue->pool.width * sizeof(double);
    return queue;
}

void pending_free(PendingQueue *queue) {
    pending_groups_clear(queue);
    slots_clear(&queue->stages);
    slots_clear(&queue->by_stage);
    quotas_free(queue->quotas);
    tenant_tree_free(queue->tenants);
    g_free(queue->leaves);
    g_free(queue->kept_keys);
    g_free(queue->bounded_search);
    slots_clear(&queue->views);
    time_heap_clear(&queue->expiries);
    g_free(queue->contenders.at);
    g_free(queue);
}

Quotas *pending_quotas(const PendingQueue *queue) {
    return queue->quotas;
}

static void update_policy_view(PendingQueue *queue) {
    const Engine *engine = queue->engine;
    if (queue->now != engine->now) {
        queue->now = engine->now;
        queue->occasion = 0;
        policy_advance(queue->policy, queue->now, 0);
    }
    if (G_LIKELY(!queue->cluster_changed)) return;
    queue->cluster_changed = false;
    tenant_tree_set_capacity(queue->tenants, engine->capacity);
    quotas_resolve(queue->quotas);
    kept_keys_invalidate(queue->kept_keys);
}

void pending_begin_pass(PendingQueue *queue) {
    g_assert(queue->aside.count == 0);
    update_policy_view(queue);
    if (queue->expiries.entries.count > 0) pending_renew_expired_keys(queue);
}

static void count_waiting(PendingQueue *queue, const Stage *stage, double tasks) {
    tenant_wait(queue->tenants, queue->leaves[stage->job->account], stage->spec->demand, tasks);
    pending_account_changed(queue, stage->job->account);
}

static void count_running(PendingQueue *queue, const Stage *stage, double tasks) {
    tenant_hold(queue->tenants, queue->leaves[stage->job->account], stage->spec->demand, tasks);
    pending_account_changed(queue, stage->job->account);
}

static PendingStage **record_of(PendingQueue *queue, const Stage *stage) {
    return slots_at(&queue->by_stage, stage->slot);
}

/* The first member that waits stands for a gang. */
static bool stands_for_itself(const Stage *stage) {
    const Stage *first = gang_first(stage);
    while (first != stage && first->waiting == 0) first = gang_next(first);
    return first == stage && stage->waiting > 0;
}

PendingStage *pending_stage_of(PendingQueue *queue, const Stage *stage) {
    g_assert(gang_waiting(stage) > 0);
    const Stage *first = gang_first(stage);
    while (first->waiting == 0) first = gang_next(first);
    return *record_of(queue, first);
}

static PendingStage *new_record(PendingQueue *queue, Stage *stage) {
    const StageSpec *spec = stage->spec;
    Time estimate = attempt_estimate(queue->engine, spec, stage->first_retry);
    uint32_t slot = slots_take(&queue->stages);
    PendingStage *pending = *record_of(queue, stage) = slots_at(&queue->stages, slot);
    *pending =
        (PendingStage){.ask = {.stage = stage,
                               .demand = pending->point,
                               .estimate = estimate,
                               .tasks = spec->gang ? stage->waiting : 1,
                               .role = stage->job->role,
                               .requirement = cluster_classify(queue->cluster, spec->constraints),
                               .spread = spec->spread},
                       .slot = slot};
    bag_amounts(spec->demand, queue->engine->width, pending->point);
    if (queue->tasks_axis != 0) pending->point[queue->tasks_axis] = pending->ask.tasks;
    if (queue->estimate_axis != 0)
        pending->point[queue->estimate_axis] = estimate_to_coordinate(estimate);
    for (uint32_t i = 0; queue->requirement_axes != 0 && i < REQUIREMENT_AXES; i++)
        pending->point[queue->requirement_axes + i] = pending->ask.requirement == i + 1;
    return pending;
}

static void drop_records(PendingQueue *queue, PendingStage *pending) {
    pending_dequeue(queue, pending);
    pending->expiry_order = 0;
    for (const Ask *member = pending->ask.next; member != NULL; member = member->next)
        slots_give(&queue->stages, (*record_of(queue, member->stage))->slot);
    slots_give(&queue->stages, pending->slot);
}

PendingStage *pending_tasks_ready(PendingQueue *queue, Stage *stage, uint32_t count) {
    update_policy_view(queue);
    count_waiting(queue, stage, count);
    if (stage->waiting != count || !stands_for_itself(stage)) return NULL;
    PendingStage *pending = new_record(queue, stage);
    Ask *last = &pending->ask;
    for (Stage *member = gang_next(stage); member != NULL; member = gang_next(member)) {
        if (member->waiting == 0) continue;
        Ask *next = &new_record(queue, member)->ask;
        last->next = next;
        last = next;
    }
    pending->rank = pending_stage_rank(queue, &pending->ask);
    if (policy_job_keys_follow_time(queue->policy->hooks))
        pending->view = kept_view_take(&queue->views, queue->policy, stage);
    if (queue->policy->hooks->job_key_expires != NULL) pending_watch_expiry(queue, pending);
    return pending;
}

void pending_started(PendingQueue *queue, PendingStage *pending) {
    bool is_last = pending->ask.stage->waiting == 0;
    for (const Ask *ask = &pending->ask; ask != NULL; ask = ask->next) {
        /* One by one, as they will end: under `float` a product would round otherwise. */
        for (uint32_t i = 0; i < ask->tasks; i++) count_running(queue, ask->stage, 1);
        count_waiting(queue, ask->stage, -(double)ask->tasks);
    }
    policy_advance(queue->policy, queue->now, ++queue->occasion);
    if (is_last) drop_records(queue, pending);
}

void pending_task_ended(PendingQueue *queue, const Task *task) {
    update_policy_view(queue);
    count_running(queue, task->stage, -1);
}

void pending_job_ended(PendingQueue *queue, const Job *job) {
    if (job->status == JOB_FINISHED) return;
    for (const Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job) {
        if (stands_for_itself(stage)) drop_records(queue, *record_of(queue, stage));
        if (stage->waiting > 0) count_waiting(queue, stage, -(double)stage->waiting);
    }
}

void pending_agent_changed(PendingQueue *queue) {
    queue->cluster_changed = true;
}

void pending_framework_changed(PendingQueue *queue, FrameworkId framework, FrameworkChange change) {
    if (change != FRAMEWORK_SWITCHED) return;
    queue->job_keys_asked = TIME_UNSET;
    bool active = queue->engine->frameworks[framework].active;
    for (const Job *job = queue->engine->alive.first; job != NULL; job = job->alive.next) {
        if (job->framework != framework) continue;
        for (const Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job)
            if (stands_for_itself(stage) && !(*record_of(queue, stage))->is_withheld)
                (active ? pending_enqueue : pending_dequeue)(queue, *record_of(queue, stage));
    }
}

void pending_event(PendingQueue *queue, const Event *event) {
    if (event->kind == EVENT_SET_WEIGHT)
        tenant_set_weight(queue->tenants, tenant_tree_role(queue->tenants, event->role),
                          event->weight);
    queue->cluster_changed |= event->kind == EVENT_SET_WEIGHT || event->kind == EVENT_SET_QUOTA;
}

void pending_prefetch_stage(PendingQueue *queue, const Stage *stage) {
    prefetch(record_of(queue, stage));
}

void pending_prefetch_account(const PendingQueue *queue, AccountId account) {
    tenant_prefetch(queue->tenants, queue->leaves[account],
                    queue->engine->scenario->accounts.at[account].role);
}

static bool agrees(const Engine *engine, const double *kept, const double *counted) {
    bool exact = engine->space->arithmetic == ARITHMETIC_FIXED;
    for (uint32_t r = 0; r < engine->width; r++) {
        /* Under `float` a sum keeps the drift of the larger amounts that it once held. */
        double drift = 1e-6 * MAX(counted[r], MAX(engine->capacity[r], 1));
        if (exact ? kept[r] != counted[r] && counted[r] < MAX_STEPS
                  : fabs(kept[r] - counted[r]) > drift)
            return false;
    }
    return true;
}

bool pending_verify(PendingQueue *queue, GError **error) {
    const Engine *engine = queue->engine;
    size_t width = engine->width;
    uint32_t accounts = engine->scenario->accounts.count;
    g_autofree double *held = g_new0(double, (2 * width * accounts) + 1);
    double *waiting = held + width * accounts;
    uint64_t stages = 0;
    for (const Job *job = engine->alive.first; job != NULL; job = job->alive.next) {
        for (const Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job) {
            bag_accumulate(stage->spec->demand, stage->running, held + job->account * width);
            bag_accumulate(stage->spec->demand, stage->waiting, waiting + job->account * width);
            stages += engine->frameworks[job->framework].active && stands_for_itself(stage) &&
                      !(*record_of(queue, stage))->is_withheld;
        }
    }
    for (AccountId id = 0; id < accounts; id++) {
        const AllocsimTenant *tenant = &queue->leaves[id]->view;
        if (!agrees(engine, tenant->held, held + id * width) ||
            !agrees(engine, tenant->waiting, waiting + id * width))
            return fail_with(error, ERROR_CHECK,
                             "the amounts of framework '%s' are not the sum of its tasks",
                             tenant->name);
    }
    return pending_groups_verify(queue, stages, error) && quotas_verify(queue->quotas, error);
}
