#include "scenario/slurm_config.h"

#define MINUTE (60 * TIME_SECOND)
#define DAY (1440 * MINUTE)

SlurmConfig *slurm_config_new(void) {
    SlurmConfig *config = g_new(SlurmConfig, 1);
    *config = (SlurmConfig){
        .backfill = true,
        .select = SELECT_CORES | SELECT_BY_DEFAULT,
        .enforce = ENFORCE_ASSOCIATIONS | ENFORCE_LIMITS | ENFORCE_QOS,
        .preempt_mode = PREEMPT_OFF,
        .max_array_size = SLURM_UNLIMITED,
        .max_job_count = SLURM_UNLIMITED,
        .job_requeue = true,
        .scheduler = {.sched_interval = MINUTE,
                      .batch_sched_delay = 3 * TIME_SECOND,
                      .default_queue_depth = 100,
                      .bf_interval = 30 * TIME_SECOND,
                      .bf_window = DAY,
                      .bf_resolution = MINUTE,
                      .bf_max_job_test = 500,
                      .bf_max_job_array_resv = 20,
                      .preempt_reorder_count = 1},
        .max_age = 7 * DAY,
        .calc_period = 5 * MINUTE,
        .half_life = 7 * DAY,
        .partition_names = names_new(),
        .awaited = names_new(),
    };
    return config;
}

void slurm_config_free(SlurmConfig *config) {
    g_free(config->partitions.at);
    g_free(config->associations.at);
    g_free(config->qos.at);
    names_free(config->partition_names);
    names_free(config->awaited);
    g_free(config);
}

void slurm_config_expect_file(SlurmConfig *config) {
    config->multifactor = true;
    config->enforce = 0;
    config->max_array_size = 1001;
    config->max_job_count = 10000;
}

SlurmPartition slurm_partition_default(void) {
    return (SlurmPartition){.tier = 1,
                            .job_factor = 1,
                            .max_nodes = SLURM_UNLIMITED,
                            .max_time = TIME_FOREVER,
                            .default_time = TIME_UNSET,
                            .over_time_limit = TIME_UNSET};
}

const char *slurm_size_refusal(const SlurmConfig *config, const Sbatch *sbatch, uint64_t jobs) {
    uint32_t most_tasks = config->scheduler.max_array_tasks;
    if (sbatch->array_size > 0 && (sbatch->array_last_index >= config->max_array_size ||
                                   (most_tasks > 0 && sbatch->array_size > most_tasks)))
        return "Invalid job array specification";
    if (jobs + MAX(sbatch->array_size, 1) - 1 > config->max_job_count)
        return "MaxJobCount: Resource temporarily unavailable";
    return NULL;
}

SbatchExtent sbatch_extent(const Sbatch *sbatch) {
    uint32_t per_node = sbatch->tasks_per_node;
    uint32_t tasks = sbatch->tasks;
    uint32_t least = sbatch->min_nodes > 0 ? sbatch->min_nodes : MAX(sbatch->required_count, 1);
    uint32_t most = sbatch->max_nodes > 0 ? sbatch->max_nodes : UINT32_MAX;
    if (tasks == 0) return (SbatchExtent){least, most, (uint64_t)least * MAX(per_node, 1)};
    if (sbatch->min_nodes == 0 && per_node > 0)
        least = most = MAX(least, (tasks + per_node - 1) / per_node);
    /* sbatch lowers a node count that is above the task count. */
    return (SbatchExtent){MIN(least, tasks), MIN(most, tasks), tasks};
}

Time slurm_begin_time(const SlurmConfig *config, const Sbatch *sbatch, Time submitted) {
    Time begin = sbatch->begin;
    if (sbatch->begin_basis == BEGIN_IN_RUN) return begin;
    if (sbatch->begin_basis == BEGIN_AFTER_SUBMISSION) return time_add(submitted, begin);
    if (sbatch->begin_basis == BEGIN_AT_DATE) return MAX(begin - config->start_date, 0);
    Time time_of_day = (config->start_date % DAY + submitted % DAY) % DAY;
    if (sbatch->begin_basis == BEGIN_AT_TIME_OF_DAY && begin < time_of_day) begin += DAY;
    return time_add(submitted, MAX(begin - time_of_day, 0));
}

bool slurm_has_gpu_type(const Names *words, Attributes attributes, const char *type) {
    for (uint32_t i = 0; i < attributes.count; i++)
        if (g_str_equal(names_text(words, attributes.at[i].value), type) &&
            g_str_has_prefix(names_text(words, attributes.at[i].name), SLURM_GPU_TYPE))
            return true;
    return false;
}
