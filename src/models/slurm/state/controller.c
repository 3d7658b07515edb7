#include "models/slurm/state/controller.h"

#define FIRST_BASIC_PRIORITY UINT32_C(0xfffeffff)

#define LOWER_FIRST(member)                                                                        \
    if (a->member != b->member) return a->member < b->member ? -1 : 1
#define HIGHER_FIRST(member)                                                                       \
    if (a->member != b->member) return a->member > b->member ? -1 : 1

static int by_time(const SlurmTimer *a, const SlurmTimer *b) {
    LOWER_FIRST(time);
    LOWER_FIRST(serial);
    return 0;
}

void timer_set(Controller *controller, SlurmTimer *timer, SlurmTimer setting) {
    g_tree_remove(controller->timers, timer);
    *timer = setting;
    timer->serial = ++controller->serials;
    g_tree_insert(controller->timers, timer, timer);
    controller->longest_timer =
        MAX(controller->longest_timer, timer->time - controller->engine->now);
}

static void *value_at(GTreeNode *node) {
    return node != NULL ? g_tree_node_value(node) : NULL;
}

SlurmTimer *timer_first(const Controller *controller) {
    return value_at(g_tree_node_first(controller->timers));
}

static int by_place(const LinePlace *a, const LinePlace *b) {
    LOWER_FIRST(preemptors);
    HIGHER_FIRST(tier);
    HIGHER_FIRST(stage_priority);
    LOWER_FIRST(tenant_rank);
    LOWER_FIRST(policy_key);
    HIGHER_FIRST(priority);
    LOWER_FIRST(sequence);
    LOWER_FIRST(position);
    LOWER_FIRST(serial);
    return 0;
}

void line_add(Controller *controller, SlurmJob *job) {
    VECTOR_FOREACH (entry, job->entries) {
        if (entry->barred != NULL || job->held != NOT_HELD) continue;
        entry->partition->in_line += entry->in_line == NULL;
        entry->in_line = g_tree_insert_node(controller->line, &entry->place, entry);
    }
}

void line_sort(Controller *controller) {
    g_tree_remove_all(controller->line);
    for (SlurmJob *job = controller->pending.first; job != NULL; job = job->among_pending.next)
        line_add(controller, job);
}

LineEntry *line_first(const Controller *controller) {
    return value_at(g_tree_node_first(controller->line));
}

LineEntry *line_next(const LineEntry *entry) {
    return value_at(g_tree_node_next(entry->in_line));
}

LineEntry *line_from(const Controller *controller, const LinePlace *place) {
    return value_at(g_tree_lower_bound(controller->line, place));
}

SlurmJob *slurm_job_new(const Sbatch *sbatch, AccountId account) {
    SlurmJob *job = g_rc_box_new(SlurmJob);
    *job = (SlurmJob){.sbatch = sbatch, .account = account};
    return job;
}

static void clear_status(PendingStatus *status) {
    g_free(status->unavailable);
    g_free(status->planned);
}

static void clear_job(void *data) {
    SlurmJob *job = data;
    clear_status(&job->own_status);
    g_free(job->parts.at);
    owner_clear(&job->owner);
}

static void free_array(void *array) {
    clear_status(&((JobArray *)array)->status);
    g_free(array);
}

void slurm_job_release(SlurmJob *job) {
    g_rc_box_release_full(job, clear_job);
}

void pending_add(Controller *controller, SlurmJob *job) {
    LIST_APPEND(controller->pending, job, among_pending);
    if (job->stage != NULL)
        LIST_APPEND(controller_record(controller, job->stage->job)->pending, job, in_record);
    limits_count_submitted(job->entries.at->limits, job->waiting);
}

void pending_take(Controller *controller, SlurmJob *job, uint32_t count) {
    g_assert(count <= job->waiting);
    controller->changes++;
    limits_count_submitted(job->entries.at->limits, -(int64_t)count);
    job->waiting -= count;
    if (job->waiting > 0) return;
    VECTOR_FOREACH (entry, job->entries)
        if (entry->in_line != NULL)
            entry->partition->in_line -= (uint32_t)g_tree_remove(controller->line, &entry->place);
    LIST_REMOVE(controller->pending, job, among_pending);
    if (job->stage != NULL)
        LIST_REMOVE(controller_record(controller, job->stage->job)->pending, job, in_record);
    g_tree_remove(controller->timers, &job->begin_timer);
    g_tree_remove(controller->timers, &job->cancel_timer);
    slurm_job_release(job);
}

int running_compare_submission(const RunningJob *a, const RunningJob *b) {
    LOWER_FIRST(entry->place.sequence);
    LOWER_FIRST(serial);
    return 0;
}

/* Where it stands among the running jobs, or is to stand. */
static uint32_t running_position(const Controller *controller, const RunningJob *job) {
    uint32_t low = 0;
    for (uint32_t high = controller->running.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        const RunningJob *other = controller->running.at[middle];
        if (other->limit_end != job->limit_end ? other->limit_end < job->limit_end
                                               : running_compare_submission(other, job) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void count_running(Controller *controller, const RunningJob *job, int sign) {
    SlurmNodes *nodes = &controller->nodes;
    const LineEntry *entry = job->entry;
    vacancy_add_allocation(nodes, &nodes->now, &job->allocation, -sign);
    VECTOR_FOREACH (share, job->allocation.shares)
        if (entry->request.components->exclusive)
            node_set_put(nodes->held_whole, share->node, sign > 0);
    limits_count_submitted(entry->job->entries.at->limits, sign);
    limits_count_running(entry->limits, &job->size, &job->allocation, sign);
    limits_count_seconds(entry->limits, &job->size, 0, sign * job->seconds_to_run);
    if (entry->job->array != NULL) entry->job->array->running += (uint32_t)sign;
    controller->changes++;
}

void running_add(Controller *controller, RunningJob *job) {
    (void)g_rc_box_acquire(job->entry->job);
    uint32_t position = running_position(controller, job);
    VECTOR_INSERT(controller->running, position, job);
    count_running(controller, job, 1);
}

void running_remove(Controller *controller, RunningJob *job) {
    uint32_t position = running_position(controller, job);
    g_assert(controller->running.at[position] == job);
    VECTOR_REMOVE(controller->running, position);
    count_running(controller, job, -1);
    g_tree_remove(controller->timers, &job->limit_timer);
    slurm_job_release(job->entry->job);
    g_free(job->allocation.shares.at);
    g_free(job->allocation.amounts.at);
    g_free(job);
}

void controller_free_jobs(Scheduler *scheduler) {
    Controller *controller = controller_of(scheduler);
    for (SlurmJob *job; (job = controller->pending.first) != NULL;)
        pending_take(controller, job, job->waiting);
    while (controller->running.count > 0)
        running_remove(controller, controller->running.at[controller->running.count - 1]);
}

void controller_init(Controller *controller, Engine *engine) {
    const SlurmConfig *config = engine->scenario->slurm;
    Owner *owner = engine->owner;
    *controller =
        (Controller){.engine = engine,
                     .config = config,
                     .records = SLOTS_OF(JobRecord),
                     .running_tasks = SLOTS_OF(RunningJob *),
                     .arrays = g_hash_table_new_full(NULL, NULL, NULL, free_array),
                     .awaited = OWN_NEW(owner, AwaitedJobs, names_count(config->awaited)),
                     .line = OWN(owner, g_tree_new((GCompareFunc)by_place), g_tree_unref),
                     .timers = OWN(owner, g_tree_new((GCompareFunc)by_time), g_tree_unref),
                     .victims = OWN(owner, g_ptr_array_new(), g_ptr_array_unref),
                     .last_basic_priority = FIRST_BASIC_PRIORITY + 1};
    OWN(owner, controller->arrays, g_hash_table_unref);
    OWN(owner, &controller->time_table.arena, arena_clear);
    OWN(owner, &controller->records, slots_clear);
    OWN(owner, &controller->running_tasks, slots_clear);
    OWN_VECTOR(owner, controller->running);
    slurm_nodes_init(&controller->nodes, engine);
    slurm_accounts_init(&controller->accounts, engine);
    partitions_init(&controller->partitions, &controller->nodes, &controller->accounts);
}
