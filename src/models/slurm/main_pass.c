/* slurmctld's main pass: it starts jobs in the order of the line, and lets none overtake a job that
 * waits for the same nodes. */
#include "models/slurm/internal.h"

#include "models/slurm/fast/last_starter.h"

const char WAITS_FOR_NODES[] = "ReqNodeNotAvail";
const char WAITS_FOR_PRIORITY[] = "Priority";
static const char WAITS_FOR_RESOURCES[] = "Resources";
static const char WAITS_FOR_MASKED_NODES[] =
    "Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority partitions";

typedef struct {
    Controller *controller;
    NodeSet *unmasked, *usable;
    bool *is_closed; /* By partition, */
    uint32_t *jobs;  /* as is how many have been looked at. */
} MainPass;

bool may_reserve(const Controller *controller, const LineEntry *entry) {
    const SlurmSchedulerParameters *parameters = &controller->config->scheduler;
    return entry->priority >= parameters->bf_min_prio_reserve &&
           controller->engine->now - entry->job->eligible >= parameters->bf_min_age_reserve;
}

/* Its nodes are masked from all partitions for the rest of the pass. */
static void close_partition(MainPass *pass, const LivePartition *partition) {
    pass->is_closed[partition->index] = true;
    node_set_subtract(pass->unmasked, partition->nodes);
}

/* Whether other jobs hold any usable node in a way that shuts this one out. */
static bool meets_busy_nodes(const MainPass *pass, const LineEntry *entry) {
    const SlurmNodes *nodes = &pass->controller->nodes;
    if (pass->controller->config->preempt_type != PREEMPT_BY_NOTHING) return false;
    NODE_SET_FOREACH (node, pass->usable) {
        bool is_used =
            node_free(nodes, &nodes->now, node)[COLUMN_CPUS] < node_size(nodes, node)[COLUMN_CPUS];
        if (node_set_has(entry->request.eligible, node) &&
            (entry->request.components->exclusive ? is_used
                                                  : node_set_has(nodes->held_whole, node)))
            return true;
    }
    return false;
}

/* Whether it would not fit even if the usable nodes were empty. */
static bool lacks_nodes(const MainPass *pass, const LineEntry *entry) {
    Controller *controller = pass->controller;
    for (uint32_t i = 0; i < entry->job->sbatch->required_count; i++)
        if (!node_set_has(pass->usable, entry->job->sbatch->required[i])) return true;
    return !node_set_within(entry->request.eligible, pass->usable) &&
           !meets_busy_nodes(pass, entry) &&
           !select_nodes(controller->selector, &entry->request, pass->usable,
                         &controller->nodes.empty, SELECT_TO_TEST);
}

static void leave_waiting(MainPass *pass, const LineEntry *entry) {
    PendingStatus *status = pending_status(entry->job);
    const Sbatch *sbatch = entry->job->sbatch;
    bool closes = may_reserve(pass->controller, entry);
    status->reason = WAITS_FOR_RESOURCES;
    if (lacks_nodes(pass, entry)) {
        status->reason = WAITS_FOR_NODES;
        g_free(status->unavailable);
        status->unavailable = node_set_dup(entry->partition->nodes);
        node_set_subtract(status->unavailable, pass->usable);
        closes = false;
    }
    /* A job that names all its nodes keeps only those from the jobs behind it. */
    if (sbatch->required_count >= entry->request.min_nodes) {
        for (uint32_t i = 0; i < sbatch->required_count; i++)
            node_set_put(pass->unmasked, sbatch->required[i], false);
    } else if (closes) {
        close_partition(pass, entry->partition);
    }
}

/* Returns whether a job has started. */
static bool try_entry(MainPass *pass, LineEntry *entry) {
    Controller *controller = pass->controller;
    PendingStatus *status = pending_status(entry->job);
    bool stops_at_limits = controller->config->scheduler.assoc_limit_stop;
    if (pass->is_closed[entry->partition->index]) {
        if (status->reason == NULL || status->reason == WAITS_FOR_RESOURCES ||
            status->reason == WAITS_FOR_MASKED_NODES)
            status->reason = WAITS_FOR_PRIORITY;
        return false;
    }
    const char *limit = limits_on_jobs(entry->limits, &entry->size);
    if (limit != NULL) {
        status->reason = limit;
        if (stops_at_limits) close_partition(pass, entry->partition);
        return false;
    }
    node_set_copy(pass->usable, pass->unmasked);
    node_set_intersect(pass->usable, entry->partition->nodes);
    if (node_set_count(pass->usable) < entry->request.min_nodes) {
        status->reason = WAITS_FOR_MASKED_NODES;
        close_partition(pass, entry->partition);
        return false;
    }
    if (entry->trial_cpus == 0) return false;
    pending_keep_apart(entry->job, pass->usable);
    (void)slurm_nodes_avoid_maintenance(&controller->nodes, pass->usable, controller->engine->now,
                                        entry->size.limit);
    LaunchResult result = launch(controller, entry, pass->usable);
    if (result == LAUNCH_BUSY) leave_waiting(pass, entry);
    if (result == LAUNCH_OVER_LIMIT && stops_at_limits) close_partition(pass, entry->partition);
    return result == LAUNCH_STARTED;
}

static bool is_beyond_partition_depth(MainPass *pass, const LineEntry *entry) {
    uint32_t depth = pass->controller->config->scheduler.partition_job_depth;
    return depth > 0 && pass->jobs[entry->partition->index]++ >= depth;
}

static void walk_line(MainPass *pass, bool is_full) {
    Controller *controller = pass->controller;
    uint64_t depth =
        is_full ? UINT64_MAX : controller->config->scheduler.default_queue_depth + 1ULL;
    uint32_t most_starts = controller->config->scheduler.sched_max_job_start;
    uint32_t starts = 0;
    const LineEntry *failed = NULL; /* The rest of its array would fail too. */
    for (LineEntry *entry = line_first(controller); entry != NULL && depth > 0;) {
        LinePlace place = entry->place;
        if (controller_serves(controller, entry->job) && !entries_are_alike(entry, failed) &&
            !is_beyond_partition_depth(pass, entry)) {
            depth--;
            failed = try_entry(pass, entry) ? NULL : entry;
            if (failed == NULL) {
                if (++starts == most_starts) return;
                entry = policy_order_update(controller->policy_order, controller)
                            ? line_first(controller)
                            : line_from(controller, &place);
                continue;
            }
        }
        entry->job->was_passed_over = true;
        if (is_full && last_starter_all_closed(controller, pass->is_closed)) {
            controller->passed_over = ++controller->serials;
            return;
        }
        entry = line_next(entry);
    }
}

void main_pass(Controller *controller, bool is_full) {
    g_autoptr(NodeSet) unmasked = node_set_dup(controller->nodes.open);
    g_autoptr(NodeSet) usable = node_set_dup(controller->nodes.open);
    g_autofree bool *is_closed = g_new0(bool, controller->partitions.count);
    g_autofree uint32_t *jobs = g_new0(uint32_t, controller->partitions.count);
    walk_line(&(MainPass){controller, unmasked, usable, is_closed, jobs}, is_full);
}
