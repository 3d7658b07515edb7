/* priority/basic and priority/multifactor, and the usage that fair share goes by. */
#include "models/slurm/internal.h"

#include <math.h>

/* Here and in the sum, the order of the operations is Slurm's, since the result is cut to a whole
 * number. */
static double size_factor(const Controller *controller, const LineEntry *entry, int64_t job_cpus) {
    bool favors_small = controller->config->favor_small;
    double all_nodes = controller->nodes.count;
    double all_cpus = MAX(controller->partitions.cluster_cpus, 1);
    double nodes = (double)entry->size.tres[TRES_NODE];
    double cpus = (double)job_cpus;
    double factor = favors_small
                        ? ((all_nodes - nodes) / all_nodes + (all_cpus - cpus) / all_cpus) / 2
                        : (nodes / all_nodes + cpus / all_cpus) / 2;
    if ((controller->config->priority_flags & PRIORITY_SMALL_RELATIVE_TO_TIME) != 0) {
        factor = MAX(nodes * all_cpus / all_nodes, cpus) / (time_seconds(entry->size.limit) / 60) /
                 all_cpus;
        if (favors_small) factor = 1 - factor;
    }
    return CLAMP(factor, 0, 1);
}

static double age_factor(const SlurmConfig *config, const SlurmJob *job, Time now) {
    bool always = (config->priority_flags & PRIORITY_ACCRUE_ALWAYS) != 0;
    if (job->held != NOT_HELD && !always) return 0;
    Time age = now - (always ? job->submit : job->eligible);
    return age <= 0 ? 0 : age >= config->max_age ? 1 : (double)age / (double)config->max_age;
}

static double normalized(const SlurmConfig *config, unsigned raw_flag, double value, double top) {
    return (config->priority_flags & raw_flag) != 0 ? value : top > 0 ? value / top : 0;
}

static uint32_t multifactor(const Controller *controller, LineEntry *entry, int64_t cpus,
                            Time now) {
    const SlurmConfig *config = controller->config;
    const SlurmJob *job = entry->job;
    double tres_part = 0;
    for (Tres tres = 0; tres < TRES_JOBS; tres++)
        tres_part += config->weight.tres[tres] * normalized(config, PRIORITY_RAW_TRES,
                                                            (double)entry->size.tres[tres],
                                                            entry->partition->totals[tres]);
    double parts[PRIORITY_PARTS] = {
        config->weight.age * age_factor(config, job, now),
        config->weight.association * normalized(config, PRIORITY_RAW_ASSOCIATION,
                                                job->association->spec.priority,
                                                controller->accounts.top_priority),
        config->weight.fair_share * job->association->fair_share,
        config->weight.job_size * size_factor(controller, entry, cpus),
        config->weight.partition * normalized(config, PRIORITY_RAW_PARTITION,
                                              entry->partition->spec.job_factor,
                                              controller->partitions.top_job_factor),
        config->weight.qos * normalized(config, PRIORITY_RAW_QOS, job->qos->priority,
                                        controller->accounts.top_qos_priority),
        tres_part};
    double sum = 0;
    for (size_t i = 0; i < PRIORITY_PARTS; i++) sum += entry->parts[i] = parts[i];
    uint32_t priority = (uint32_t)CLAMP(sum - job->sbatch->nice, 1, UINT32_MAX);
    bool only_rises = (config->priority_flags & PRIORITY_INCREASE_ONLY) != 0;
    return only_rises ? MAX(entry->priority, priority) : priority;
}

/* Returns whether it has changed. */
static bool set_priority(const Controller *controller, LineEntry *entry, int64_t cpus, Time now) {
    uint32_t before = entry->priority;
    entry->priority = controller->config->multifactor ? multifactor(controller, entry, cpus, now)
                                                      : entry->job->number.basic_priority;
    entry->place.priority = controller->policy_order == NULL ? entry->priority : 0;
    return entry->priority != before;
}

void priority_set(Controller *controller, SlurmJob *job) {
    VECTOR_FOREACH (entry, job->entries)
        (void)set_priority(controller, entry, entry->size.tres[TRES_CPU], job->submit);
}

/* By now Slurm has tried each job, and sizes it by the cpus that it would have held. */
static void recalculate(Controller *controller, Time now) {
    bool has_changed = false;
    for (SlurmJob *job = controller->pending.first; job != NULL; job = job->among_pending.next)
        VECTOR_FOREACH (entry, job->entries)
            has_changed |= set_priority(controller, entry,
                                        MAX(entry->trial_cpus, entry->size.tres[TRES_CPU]), now);
    if (has_changed) line_sort(controller);
}

/* What is left of usage after that long. */
static double decay_over(const SlurmConfig *config, Time length) {
    if (config->half_life == 0 || !config->multifactor) return 1;
    return pow(1 - 0.693 / time_seconds(config->half_life), time_seconds(length));
}

/* `seconds` is what the time since it was last counted comes to, after decay. */
static void count_usage(RunningJob *job, Time until, double seconds) {
    double factor = job->entry->job->qos->usage_factor;
    double spent = MIN(time_seconds(until - job->counted_until) * factor, job->seconds_to_run);
    job->counted_until = until;
    job->seconds_to_run -= spent;
    limits_count_seconds(job->entry->limits, &job->size, seconds * factor, -spent);
    for (Association *it = job->entry->job->association; it != NULL; it = it->parent)
        it->usage += job->size.billing * seconds * factor;
}

static double decayed_seconds(const SlurmConfig *config, Time length) {
    return time_seconds(length) * decay_over(config, length);
}

void usage_count_to_now(Controller *controller, RunningJob *job) {
    Time now = controller->engine->now;
    count_usage(job, now, decayed_seconds(controller->config, now - job->counted_until));
}

/* So many periods in which the same jobs run, but for those that started in the first. */
static void pass_periods(Controller *controller, int64_t periods) {
    const SlurmConfig *config = controller->config;
    Time period = config->calc_period;
    Time first_end = controller->last_period + period;
    controller->last_period += periods * period;
    double once = decay_over(config, period);
    double later = pow(once, (double)(periods - 1));
    double whole = decayed_seconds(config, period);
    double in_later = whole * (once < 1 ? (1 - later) / (1 - once) : (double)(periods - 1));

    ledger_decay(&controller->accounts, once * later);
    for (uint32_t i = 0; i < controller->running.count; i++) {
        RunningJob *job = controller->running.at[i];
        Time ran = first_end - job->counted_until;
        double in_first = ran == period ? whole : decayed_seconds(config, ran);
        count_usage(job, controller->last_period, in_first * later + in_later);
    }
}

void priority_catch_up(Controller *controller) {
    const SlurmConfig *config = controller->config;
    Time elapsed = controller->engine->now - controller->last_period;
    if (elapsed < config->calc_period || !config->multifactor) return;
    pass_periods(controller, elapsed / config->calc_period);
    if (config->weight.fair_share > 0) fair_tree_rank(&controller->accounts);
    recalculate(controller, controller->last_period);
    controller->changes++;
}

Time priority_next_period(const Controller *controller) {
    bool may_end_jobs = controller->running.count > 0 && controller->accounts.counts_minutes;
    return controller->config->multifactor && (controller->pending.first != NULL || may_end_jobs)
               ? time_add(controller->last_period, controller->config->calc_period)
               : TIME_FOREVER;
}
