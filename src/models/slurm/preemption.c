/* preempt/partition_prio and preempt/qos: who may be preempted, and who is. */
#include "models/slurm/internal.h"

SlurmPreemptMode preempt_mode_of(const Controller *controller, const RunningJob *job) {
    const SlurmConfig *config = controller->config;
    if (config->preempt_type == PREEMPT_BY_PARTITION)
        return job->entry->partition->spec.preempt_mode;
    SlurmPreemptMode own = job->entry->job->qos->preempt_mode;
    return own != PREEMPT_INHERIT ? own : config->preempt_mode;
}

bool may_preempt(const Controller *controller, const LineEntry *entry, const RunningJob *job) {
    const SlurmQos *own = entry->job->qos;
    const SlurmQos *other = job->entry->job->qos;
    bool outranks = controller->config->preempt_type == PREEMPT_BY_QOS
                        ? own != other && slurm_names_hold(own->preempt, other->name)
                        : entry->place.tier > job->entry->place.tier;
    return outranks && job->stage->spec->preemptible &&
           preempt_mode_of(controller, job) > PREEMPT_OFF &&
           allocation_overlap(&job->allocation, entry->partition->nodes) > 0;
}

/* The lowest goes first: by tier or by the QOS's priority, and then by node count. */
static int64_t rank_of(const RunningJob *job, const SlurmConfig *config) {
    if (config->scheduler.preempt_youngest_first) return -job->start;
    int64_t level = config->preempt_type == PREEMPT_BY_QOS ? job->entry->job->qos->priority
                                                           : job->entry->place.tier;
    return level * INT32_MAX + job->allocation.shares.count;
}

static int by_rank(gconstpointer left, gconstpointer right, gpointer config) {
    const RunningJob *a = *(RunningJob *const *)left;
    const RunningJob *b = *(RunningJob *const *)right;
    if (rank_of(a, config) == rank_of(b, config)) return running_compare_submission(a, b);
    return rank_of(a, config) < rank_of(b, config) ? -1 : 1;
}

static int by_overlap(gconstpointer left, gconstpointer right, gpointer chosen) {
    uint32_t a = allocation_overlap(&(*(RunningJob *const *)left)->allocation, chosen);
    uint32_t b = allocation_overlap(&(*(RunningJob *const *)right)->allocation, chosen);
    return (a < b) - (a > b);
}

/* Removes them one by one until the job fits. Returns how many that took, or 0. */
static guint remove_until_it_fits(Controller *controller, const LineEntry *entry,
                                  const NodeSet *usable, const GPtrArray *jobs) {
    Vacancy *future = slurm_nodes_begin_future(&controller->nodes);
    for (guint i = 0; i < jobs->len; i++) {
        const SlurmAllocation *held = &((RunningJob *)jobs->pdata[i])->allocation;
        if (allocation_overlap(held, usable) == 0) continue;
        vacancy_add_allocation(&controller->nodes, future, held, 1);
        if (select_nodes(controller->selector, &entry->request, usable, future, SELECT_TO_FORECAST))
            return i + 1;
    }
    return 0;
}

/* The last one removed goes first, and then the others that were, by their overlap. */
static void reorder(const Controller *controller, GPtrArray *jobs, guint removed) {
    if (!controller->config->scheduler.preempt_strict_order)
        g_qsort_with_data(jobs->pdata, (gint)removed - 1, sizeof(gpointer), by_overlap,
                          (gpointer)selected_nodes(controller->selector)); /* It is stable. */
    g_ptr_array_insert(jobs, 0, g_ptr_array_remove_index(jobs, removed - 1));
}

GPtrArray *choose_victims(Controller *controller, const LineEntry *entry, const NodeSet *usable) {
    if (!may_preempt_any(controller, entry)) return NULL;
    const SlurmConfig *config = controller->config;
    g_autoptr(GPtrArray) jobs = g_ptr_array_new();
    VECTOR_FOREACH (job, controller->running)
        if (may_preempt(controller, entry, *job)) g_ptr_array_add(jobs, *job);
    g_ptr_array_sort_with_data(jobs, by_rank, (gpointer)config);
    uint64_t rounds = config->linear ? 2 : (uint64_t)config->scheduler.preempt_reorder_count + 2;
    guint removed = 0;
    for (uint64_t round = 0; round < MIN(rounds, jobs->len); round++) {
        if (round > 0) reorder(controller, jobs, removed);
        removed = remove_until_it_fits(controller, entry, usable, jobs);
        if (removed == 0) break;
    }
    GPtrArray *victims = removed > 0 ? g_ptr_array_new() : NULL;
    for (guint i = 0; i < removed; i++) {
        RunningJob *job = jobs->pdata[i];
        if (allocation_overlap(&job->allocation, selected_nodes(controller->selector)) > 0)
            g_ptr_array_add(victims, job);
    }
    return victims;
}
