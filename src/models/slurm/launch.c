/* The start and the end of a job, between Slurm's records and the engine's tasks. */
#include "models/slurm/internal.h"

#include "engine/progress.h"

#define LIMIT_CHECK_INTERVAL (30 * TIME_SECOND)

/* One part in `parts` of the amounts. The first parts get what does not divide. */
static Bag *bag_of(const Controller *controller, const int64_t *amounts, uint32_t part,
                   uint32_t parts) {
    ResourceSpace *space = controller->engine->space;
    Bag *bag = NULL;
    for (uint32_t column = 0; column < controller->nodes.columns; column++) {
        int64_t amount = amounts[column] / parts + (part < amounts[column] % parts);
        if (amount > 0 && controller->nodes.resource_in[column] != NO_RESOURCE)
            bag_add_scalar(space, &bag, controller->nodes.resource_in[column],
                           (Amount){(double)amount * space->steps_per_unit, amount * EXACT_ONE});
    }
    return bag;
}

typedef VECTOR(Binding) Bindings;

/* What a node gives to the job is shared by the job's tasks there. To the engine, a job that has a
 * shape has one task on each node. */
static Bindings bind_tasks(const Controller *controller, const RunningJob *job) {
    ResourceId memory = controller->nodes.resource_in[COLUMN_MEM];
    Bindings bindings = {0};
    for (uint32_t i = 0; i < job->allocation.shares.count; i++) {
        const NodeShare *share = &job->allocation.shares.at[i];
        const int64_t *amounts = share_amounts(&controller->nodes, &job->allocation, i);
        const StageSpec *stage = job->entry->request.components[share->component].stage;
        const BagEntry *untracked = stage != NULL && !slurm_tracks_memory(controller->config)
                                        ? bag_find(stage->demand, TAG_PLAIN, memory)
                                        : NULL;
        for (uint32_t task = 0, tasks = stage != NULL ? share->tasks : 1; task < tasks; task++) {
            Bag *granted = bag_of(controller, amounts, task, tasks);
            if (untracked != NULL) bag_add_entry(controller->engine->space, &granted, *untracked);
            VECTOR_PUSH(bindings, (Binding){.agent = share->node, .granted = granted});
        }
    }
    return bindings;
}

/* Returns when the last of them is to finish. */
static Time start_tasks(Controller *controller, RunningJob *job, Job *engine_job) {
    Engine *engine = controller->engine;
    Bindings bindings = bind_tasks(controller, job);
    g_assert(bindings.at != NULL);
    if (sbatch_has_shape(job->entry->job->sbatch)) {
        engine_reshape_job(engine, engine_job, bindings.at, bindings.count);
        job->stage = engine_job->stages;
    }
    controller->starting = job;
    if (!job->stage->spec->gang)
        job->task = bindings.at->task = engine_start_task(engine, job->stage, bindings.at);
    bool started = job->task != NULL || engine_start_gang(engine, job->stage, bindings.at);
    g_assert(started);
    controller->starting = NULL;
    job->tasks_left = bindings.count;
    Time finish = 0;
    VECTOR_FOREACH (binding, bindings) {
        *(RunningJob **)slots_at(&controller->running_tasks, binding->task->slot) = job;
        policy_order_count_held(controller->policy_order, binding->task, 1);
        finish = MAX(finish, binding->task->finish);
        bag_unref(binding->granted);
    }
    g_free(bindings.at);
    return finish;
}

static void log_job(const Controller *controller, const char *kind, const RunningJob *job) {
    engine_log(controller->engine,
               &(LogEntry){kind, NO_ID, job->allocation.shares.at->node, job->stage->job,
                           .detail = job->entry->partition->spec.name});
}

/* The engine stops the rest of a gang with it. */
static Task *first_task(const RunningJob *job) {
    return job->task != NULL ? job->task : gang_task_from(job->stage)->stage->tasks.last;
}

static void kill_at_limit(Controller *controller, void *job) {
    if (task_is_saving(first_task(job))) return;
    log_job(controller, "timeout", job);
    engine_kill_task(controller->engine, first_task(job), TASK_TIMEOUT);
}

void kill_jobs_without_minutes(Controller *controller) {
    if (!controller->accounts.counts_minutes) return;
    for (uint32_t i = controller->running.count; i-- > 0;)
        if (limits_end_running_jobs(controller->running.at[i]->entry->limits))
            kill_at_limit(controller, controller->running.at[i]);
}

/* Time limits are checked every 30 s. One that stands for an estimate is of the work alone, so the
 * time to restore a checkpoint comes on top. */
static Time time_of_kill(const Controller *controller, const RunningJob *job) {
    const Sbatch *sbatch = job->entry->job->sbatch;
    Time grace = job->entry->partition->spec.over_time_limit;
    if (!sbatch_has_shape(sbatch) && sbatch->limit == TIME_UNSET)
        grace = time_add(grace, restore_time(controller->engine, first_task(job)->past));
    return time_round_up(time_add(job->limit_end, grace), LIMIT_CHECK_INTERVAL);
}

/* On the nodes of the last selection. */
static void start(Controller *controller, const LineEntry *entry, const JobSize *size) {
    Time now = controller->engine->now;
    Job *engine_job = entry->job->stage->job;
    RunningJob *job = g_new(RunningJob, 1);
    *job =
        (RunningJob){.entry = entry,
                     .allocation = allocation_dup(selected_allocation(controller->selector)),
                     .folded_nodes = node_set_fold(selected_nodes(controller->selector)),
                     .size = *size,
                     .start = now,
                     .limit_end = time_add(now, size->limit),
                     .serial = ++controller->serials,
                     .stage = entry->job->stage,
                     .counted_until = now,
                     .seconds_to_run = time_seconds(size->limit) * entry->job->qos->usage_factor};
    if (entry->partition->name != NO_ID)
        engine_set_partition(controller->engine, engine_job, entry->partition->name);
    log_job(controller, controller->is_backfilling ? "backfill" : "schedule", job);
    if (controller->is_backfilling) counter_add_for_job(controller->backfilled, engine_job, 1);
    if (engine_job->start == TIME_UNSET)
        awaited_count(controller, engine_job, (AwaitedJobs){.started = 1});
    running_add(controller, job);
    policy_order_count_waiting(controller->policy_order, entry->job, -1);
    pending_take(controller, entry->job, 1);
    Time finish = start_tasks(controller, job, engine_job);
    Time end = time_of_kill(controller, job);
    if (!entry->is_unlimited && finish > end)
        timer_set(controller, &job->limit_timer, (SlurmTimer){kill_at_limit, job, .time = end});
}

/* Limits are looked at even if it has no room: a job that they hold back blocks nobody. */
LaunchResult launch(Controller *controller, const LineEntry *entry, const NodeSet *usable) {
    NodeSelector *selector = controller->selector;
    bool fits =
        select_nodes(selector, &entry->request, usable, &controller->nodes.now, SELECT_TO_START);
    g_autoptr(GPtrArray) victims = fits ? NULL : choose_victims(controller, entry, usable);
    bool has_nodes = fits || victims != NULL;
    JobSize size = has_nodes ? selected_size(controller, entry) : entry->size;
    const char *limit =
        limits_on_resources(entry->limits, &size, has_nodes ? selected_nodes(selector) : NULL);
    if (limit != NULL) pending_status(entry->job)->reason = limit;
    if (limit != NULL || (has_nodes && entry->job->stage == NULL)) return LAUNCH_OVER_LIMIT;
    if (fits) start(controller, entry, &size);
    for (guint i = 0; victims != NULL && i < victims->len; i++)
        if (!g_ptr_array_find(controller->victims, victims->pdata[i], NULL))
            g_ptr_array_add(controller->victims, victims->pdata[i]);
    return fits ? LAUNCH_STARTED : LAUNCH_BUSY;
}

bool waits_for_victims(Controller *controller, const LineEntry *entry, const NodeSet *usable) {
    if (controller->engine->tasks_saving == 0) return false;
    g_autoptr(GPtrArray) victims = choose_victims(controller, entry, usable);
    for (guint i = 0; victims != NULL && i < victims->len; i++)
        if (!task_is_saving(first_task(victims->pdata[i]))) return false;
    return victims != NULL;
}

/* One that takes time to save is chosen again by the next pass. */
void stop_victims(Controller *controller) {
    for (guint i = 0; i < controller->victims->len; i++) {
        const RunningJob *job = controller->victims->pdata[i];
        if (task_is_saving(first_task(job))) continue;
        bool requeues = may_requeue(controller, job->entry->job) &&
                        preempt_mode_of(controller, job) == PREEMPT_REQUEUE;
        log_job(controller, requeues ? "requeue" : "preempt", job);
        if (requeues)
            engine_preempt_task(controller->engine, first_task(job));
        else
            engine_kill_task(controller->engine, first_task(job), TASK_PREEMPTED);
    }
    g_ptr_array_set_size(controller->victims, 0);
}

/* A job holds all its nodes until its last task has ended. */
void launch_task_ended(Scheduler *scheduler, Task *task) {
    Controller *controller = controller_of(scheduler);
    RunningJob *job = *(RunningJob **)slots_at(&controller->running_tasks, task->slot);
    policy_order_count_held(controller->policy_order, task, -1);
    if (--job->tasks_left > 0) return;
    priority_catch_up(controller);
    usage_count_to_now(controller, job);
    running_remove(controller, job);
    controller->job_ended = true;
}
