/* What the engine may ask of the controller. None of it changes a decision. */
#include "models/slurm/internal.h"

#include "base/hostlist.h"

#include <math.h>

/* Of several, the one that has waited longest. */
static SlurmJob *pending_job_of(Controller *controller, const Stage *stage) {
    SlurmJob *job = controller_record(controller, stage->job)->pending.first;
    while (job->stage != gang_first(stage)) job = job->in_record.next;
    return job;
}

static bool has_enough_in_all(const Controller *controller, const LineEntry *entry) {
    const SlurmNodes *nodes = &controller->nodes;
    int64_t free[] = {0, 0, 0};
    NODE_SET_FOREACH (node, entry->partition->nodes)
        for (size_t column = 0; column < G_N_ELEMENTS(free) && node_set_has(nodes->open, node);
             column++)
            free[column] += MAX(node_free(nodes, &nodes->now, node)[column], 0);
    const int64_t *tres = entry->size.tres;
    return free[COLUMN_CPUS] >= MAX(tres[TRES_CPU], entry->trial_cpus) &&
           free[COLUMN_MEM] >= tres[TRES_MEM] && free[COLUMN_GPUS] >= tres[TRES_GPU];
}

static bool fits_on(Controller *controller, const LineEntry *entry, const NodeSet *nodes) {
    return select_nodes(controller->selector, &entry->request, nodes, &controller->nodes.now,
                        SELECT_TO_START);
}

static WaitCause cause_in_partition(Controller *controller, const LineEntry *entry) {
    if (limits_on_jobs(entry->limits, &entry->size) != NULL) return WAIT_QUOTA;
    g_autoptr(NodeSet) usable = node_set_dup(controller->nodes.open);
    pending_keep_apart(entry->job, usable);
    if (!fits_on(controller, entry, usable)) {
        if (limits_on_resources(entry->limits, &entry->size, NULL) != NULL) return WAIT_QUOTA;
        if (waits_for_victims(controller, entry, usable)) return WAIT_SAVING;
        return has_enough_in_all(controller, entry) ? WAIT_FRAGMENTED : WAIT_CLUSTER_FULL;
    }
    JobSize size = selected_size(controller, entry);
    if (limits_on_resources(entry->limits, &size, selected_nodes(controller->selector)) != NULL)
        return WAIT_QUOTA;
    (void)slurm_nodes_avoid_maintenance(&controller->nodes, usable, controller->engine->now,
                                        size.limit);
    if (!fits_on(controller, entry, usable)) return WAIT_MAINTENANCE;
    bool was_seen = entry->job->was_passed_over || entry->job->joined < controller->passed_over;
    return was_seen ? WAIT_BEHIND_OTHERS : WAIT_TICK;
}

WaitCause controller_why_waiting(Scheduler *scheduler, const Stage *stage) {
    Controller *controller = controller_of(scheduler);
    const SlurmJob *job = pending_job_of(controller, stage);
    if (job->held != NOT_HELD)
        return job->held == HELD_UNTIL_BEGIN ? WAIT_BEGIN_TIME : WAIT_DEPENDENCY;
    if (pending_is_throttled(job)) return WAIT_QUOTA;
    WaitCause cause = WAIT_PARTITION;
    VECTOR_FOREACH (entry, job->entries)
        if (entry->barred == NULL && (cause == WAIT_PARTITION || cause == WAIT_QUOTA))
            cause = cause_in_partition(controller, entry);
    return cause;
}

static void append_nodes(const Controller *controller, GString *text, const NodeSet *nodes) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    NODE_SET_FOREACH (node, nodes)
        g_ptr_array_add(names, (char *)controller->engine->scenario->agents.at[node].name);
    hostlist_append(text, (const char *const *)names->pdata, names->len);
}

static void append_priority(const Controller *controller, GString *text, const LineEntry *entry) {
    static const char *const names[] = {"age",       "association", "fairshare", "size",
                                        "partition", "qos",         "tres",      "nice"};
    g_string_append_printf(text, "%spriority %u", text->len > 0 ? "; " : "", entry->priority);
    const char *partition = entry->partition->spec.name;
    if (partition != NULL) g_string_append_printf(text, " in %s", partition);
    const char *separator = ": ";
    for (size_t i = 0; controller->config->multifactor && i < G_N_ELEMENTS(names); i++) {
        double part = i < PRIORITY_PARTS ? entry->parts[i] : entry->job->sbatch->nice;
        if (part == 0) continue;
        g_string_append_printf(text, "%s%s %.0f", separator, names[i], part);
        separator = ", ";
    }
}

static void append_reason(const Controller *controller, GString *text, SlurmJob *job) {
    static const char *const holds[] = {NULL, "Dependency", "DependencyNeverSatisfied",
                                        "BeginTime"};
    const PendingStatus *status = pending_status(job);
    const char *reason = holds[job->held];
    if (reason == NULL && pending_is_throttled(job)) reason = "JobArrayTaskLimit";
    if (reason == NULL && status->reason != WAITS_FOR_PRIORITY) reason = status->reason;
    for (uint32_t i = job->entries.count; reason == NULL && i-- > 0;)
        reason = job->entries.at[i].barred;
    if (reason == NULL) reason = status->reason;
    g_string_append(text, reason != NULL ? reason : "None");
    if (reason != WAITS_FOR_NODES || node_set_count(status->unavailable) == 0) return;
    g_string_append(text, ", UnavailableNodes:");
    append_nodes(controller, text, status->unavailable);
}

static void describe_start(const Controller *controller, GString *state, GString *details) {
    int64_t cpus = controller->starting->size.tres[TRES_CPU];
    g_string_append(state, controller->is_backfilling ? "by backfill" : "by the main pass");
    append_priority(controller, details, controller->starting->entry);
    if (slurm_nodes_lack_cpus(&controller->nodes)) return;
    g_string_append_printf(details, "; %" G_GINT64_FORMAT " cpu%s on ", cpus, cpus == 1 ? "" : "s");
    append_nodes(controller, details, selected_nodes(controller->selector));
}

void controller_describe(Scheduler *scheduler, const Stage *stage, GString *state,
                         GString *details) {
    Controller *controller = controller_of(scheduler);
    g_string_append(state, "Slurm: ");
    if (controller->starting != NULL) {
        describe_start(controller, state, details);
        return;
    }
    SlurmJob *job = pending_job_of(controller, stage);
    const PendingStatus *status = pending_status(job);
    append_reason(controller, state, job);
    VECTOR_FOREACH (entry, job->entries) append_priority(controller, details, entry);
    if (controller->config->multifactor && controller->config->weight.fair_share > 0)
        g_string_append_printf(details, "; RawUsage %.0f, FairShare %.6f",
                               floor(job->association->usage), job->association->fair_share);
    if (status->backfill != controller->backfills || status->backfill == 0 ||
        status->start == TIME_FOREVER)
        return;
    char start[NUMBER_TEXT_SIZE];
    time_put(start, status->start);
    g_string_append_printf(details, "; %s to start at %ss",
                           status->planned ? "planned" : "expected", start);
    if (status->planned == NULL) return;
    g_string_append(details, " on ");
    append_nodes(controller, details, status->planned);
}

static bool verify_nodes(Controller *controller, GError **error) {
    SlurmNodes *nodes = &controller->nodes;
    Vacancy *future = slurm_nodes_begin_future(nodes);
    uint64_t tasks = 0;
    for (uint32_t i = 0; i < controller->running.count; i++) {
        const RunningJob *job = controller->running.at[i];
        vacancy_add_allocation(nodes, future, &job->allocation, 1);
        tasks += job->tasks_left;
        if ((i > 0 && controller->running.at[i - 1]->limit_end > job->limit_end) ||
            allocation_overlap(&job->allocation, job->entry->partition->nodes) !=
                job->allocation.shares.count)
            return fail_with(error, ERROR_CHECK, "job '%s' runs out of place",
                             job->stage->job->spec->id);
    }
    for (AgentId node = 0; node < nodes->count; node++)
        if (memcmp(node_free(nodes, future, node), node_size(nodes, node),
                   nodes->columns * sizeof(int64_t)) != 0 ||
            node_set_has(nodes->open, node) != agent_is_open(&controller->engine->agents[node]))
            return fail_with(error, ERROR_CHECK,
                             "what is free on node '%s' is not what its jobs leave",
                             controller->engine->scenario->agents.at[node].name);
    return tasks == controller->engine->tasks_running ||
           fail_with(error, ERROR_CHECK, "a running task belongs to no job of Slurm's");
}

bool controller_verify(Scheduler *scheduler, GError **error) {
    Controller *controller = controller_of(scheduler);
    uint64_t waiting = 0;
    int64_t entries = 0;
    for (const SlurmJob *job = controller->pending.first; job != NULL;
         job = job->among_pending.next) {
        if (job->stage != NULL)
            waiting += job->stage->spec->gang ? gang_waiting(job->stage) : job->waiting;
        VECTOR_FOREACH (entry, job->entries)
            entries += job->held == NOT_HELD && entry->barred == NULL;
    }
    if (waiting != controller->engine->tasks_waiting || entries != g_tree_nnodes(controller->line))
        return fail_with(error, ERROR_CHECK, "Slurm's line is not that of the tasks that wait");
    return verify_nodes(controller, error);
}
