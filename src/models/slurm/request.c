/* From a job's options, or from its stages, to what it asks of one partition. */
#include "models/slurm/internal.h"

#define MINUTE (60 * TIME_SECOND)
#define YEAR (MINUTE * 1440 * 365) /* What Slurm takes an unlimited job to last. */

static int64_t divide_up(int64_t amount, int64_t divisor) {
    return (amount + divisor - 1) / divisor;
}

/* Above MaxMemPerCPU a job is given more cpus. Above MaxMemPerNode it is refused. */
static bool fit_max_memory(Component *component, SlurmMemory *memory, SlurmMemory most) {
    int64_t ratio = most.megabytes > 0 ? divide_up(memory->megabytes, most.megabytes) : 0;
    if (most.basis == MEMORY_PER_NODE) {
        int64_t cpus = memory->basis == MEMORY_PER_CPU ? component->node_cpus : 1;
        return (Int128)memory->megabytes * cpus <= most.megabytes;
    }
    ratio = MIN(ratio, INT32_MAX);
    if (memory->basis == MEMORY_PER_CPU && ratio > 1) {
        memory->megabytes = divide_up(memory->megabytes, ratio);
        component->cpus_per_task *= ratio;
        component->node_cpus *= ratio;
        component->cpus *= ratio;
    } else if (memory->basis == MEMORY_PER_NODE && ratio > component->node_cpus) {
        component->node_cpus = ratio;
        if (component->tasks_per_node > 0)
            component->cpus_per_task = divide_up(ratio, component->tasks_per_node);
    }
    return true;
}

static void add_gres(const Controller *controller, Component *component, const GresRequest *gres) {
    SlurmNeed need = {controller->nodes.column_of[gres->resource], gres->per_node, gres->per_task};
    if (gres->per_job > 0) component->gpus = gres->per_job;
    if (gres->per_job >= component->min_nodes) {
        need.per_node = MAX(need.per_node, 1);
        component->max_nodes = (uint32_t)MIN(component->max_nodes, gres->per_job);
    }
    VECTOR_PUSH(component->needs, need);
}

static bool from_sbatch(const Controller *controller, Component *component, const Sbatch *sbatch,
                        const SlurmPartition *partition) {
    SbatchExtent extent = sbatch_extent(sbatch);
    component->min_nodes = extent.min_nodes;
    component->max_nodes = extent.max_nodes;
    component->wanted_nodes = sbatch->max_nodes > 0 ? extent.max_nodes : extent.min_nodes;
    component->tasks_per_node = sbatch->tasks_per_node;
    component->cpus_per_task = MAX(sbatch->cpus_per_task, 1);
    component->node_cpus = component->cpus_per_task * MAX(sbatch->tasks_per_node, 1);
    component->cpus = component->cpus_per_task * (int64_t)extent.tasks;
    SlurmMemory memory =
        sbatch->memory.basis != MEMORY_BY_DEFAULT ? sbatch->memory : partition->default_memory;
    bool is_allowed = fit_max_memory(component, &memory, partition->max_memory);
    component->least_memory = memory.megabytes;
    component->least_memory_is_per_cpu = memory.basis == MEMORY_PER_CPU;
    if (slurm_tracks_memory(controller->config)) {
        component->all_memory = memory.megabytes == 0;
        if (memory.basis == MEMORY_PER_CPU)
            component->mem_per_cpu = memory.megabytes;
        else
            VECTOR_PUSH(component->needs, (SlurmNeed){COLUMN_MEM, .per_node = memory.megabytes});
    }
    for (uint32_t i = 0; i < sbatch->gres_count; i++)
        add_gres(controller, component, &sbatch->gres[i]);
    bool on_one_node = sbatch->max_nodes == 1 && !controller->config->linear;
    component->least_offer = MAX(component->node_cpus, on_one_node ? component->cpus : 1);
    return is_allowed;
}

static void from_stage(const Controller *controller, Component *component, JobPart part,
                       const SlurmPartition *partition) {
    int64_t cpus = 1;
    BAG_FOREACH_SCALAR (entry, part.spec->demand) {
        uint32_t column = controller->nodes.column_of[entry->resource];
        Exact exact = amount_truth(controller->engine->space, entry->booked, entry->exact);
        int64_t amount = (int64_t)((exact + EXACT_ONE - 1) / EXACT_ONE);
        if (column == COLUMN_CPUS) cpus = MAX(cpus, amount);
        if (column == COLUMN_MEM) component->least_memory = amount;
        if (column == COLUMN_MEM && partition->max_memory.basis == MEMORY_PER_CPU)
            cpus = MAX(cpus, divide_up(amount, partition->max_memory.megabytes));
        if (column != COLUMN_CPUS &&
            (column != COLUMN_MEM || slurm_tracks_memory(controller->config)))
            VECTOR_PUSH(component->needs, (SlurmNeed){column, .per_task = amount});
    }
    component->stage = part.spec;
    component->min_nodes = component->wanted_nodes = part.spec->spread ? part.tasks : 1;
    component->max_nodes = part.tasks;
    component->tasks_per_node = part.spec->spread;
    component->cpus_per_task = component->node_cpus = component->least_offer = MIN(cpus, INT32_MAX);
    component->cpus = component->cpus_per_task * part.tasks;
}

static void apply_partition(const Controller *controller, const LineEntry *entry,
                            Component *component) {
    const SlurmConfig *config = controller->config;
    const Sbatch *sbatch = entry->job->sbatch;
    uint32_t most = limits_most_nodes(entry->limits);
    if ((entry->job->qos->flags & QOS_PARTITION_MAX_NODES) == 0)
        most = MIN(most, entry->partition->spec.max_nodes);
    if (most >= component->min_nodes) component->max_nodes = MIN(component->max_nodes, most);
    component->wanted_nodes = MIN(component->wanted_nodes, component->max_nodes);
    component->exclusive = sbatch->exclusive || entry->partition->spec.exclusive || config->linear;
    component->memory_by_core = (config->select & SELECT_CORES) != 0;
    bool is_capped = config->linear && component->tasks_per_node > 0;
    component->most_offer = is_capped ? component->node_cpus : INT64_MAX;
    component->required = sbatch->required;
    component->required_count = sbatch->required_count;
}

static bool has_feature(const Scenario *scenario, Attributes attributes, const char *feature) {
    uint32_t word = names_find(scenario->words, feature);
    VECTOR_FOREACH (it, attributes) {
        bool is_true = false;
        if (it->name == word)
            (void)bool_parse(names_text(scenario->words, it->value), &is_true, NULL);
        if (is_true || it->value == word) return true;
    }
    return false;
}

/* `words` are the features of `constraint`, in its order. */
static bool meets_constraint(const Scenario *scenario, Attributes attributes,
                             const char *constraint, char **words) {
    for (bool has_all = true;; constraint++, words++) {
        has_all = has_all && has_feature(scenario, attributes, *words);
        constraint += strlen(*words);
        if (*constraint == '\0' || (*constraint == '|' && has_all)) return has_all;
        has_all |= *constraint == '|';
    }
}

static bool has_attributes_for(const Scenario *scenario, Attributes attributes,
                               const Sbatch *sbatch, const Constraints *constraints,
                               char **features) {
    return (constraints == NULL || constraints_allow(constraints, attributes)) &&
           (sbatch->gpu_type == NULL ||
            slurm_has_gpu_type(scenario->words, attributes, sbatch->gpu_type)) &&
           (features == NULL ||
            meets_constraint(scenario, attributes, sbatch->constraint, features));
}

static void find_eligible(const Controller *controller, LineEntry *entry, Component *component) {
    const SlurmNodes *nodes = &controller->nodes;
    const Sbatch *sbatch = entry->job->sbatch;
    const Constraints *constraints = component->stage ? component->stage->constraints : NULL;
    g_auto(GStrv) features =
        sbatch->constraint ? g_strsplit_set(sbatch->constraint, "&,|", -1) : NULL;
    Int128 planned_memory = (Int128)component->least_memory *
                            (component->least_memory_is_per_cpu ? component->node_cpus : 1);
    node_set_clear(component->eligible);
    int64_t largest = 1;
    NODE_SET_FOREACH (node, entry->partition->nodes) {
        const int64_t *size = node_size(nodes, node);
        if (size[COLUMN_CPUS] < component->node_cpus ||
            size[COLUMN_MEM] < component->least_memory ||
            !has_attributes_for(controller->engine->scenario, nodes->at[node].attributes, sbatch,
                                constraints, features))
            continue;
        node_set_put(component->eligible, node, true);
        largest = MAX(largest, node_offer(nodes, &nodes->empty, component, node));
        if (size[COLUMN_MEM] >= planned_memory) node_set_put(entry->request.eligible, node, true);
    }
    component->fewest_nodes =
        (uint32_t)CLAMP(divide_up(component->cpus, largest), component->min_nodes, UINT32_MAX);
    for (uint32_t i = 0; i < sbatch->excluded_count; i++) {
        node_set_put(component->eligible, sbatch->excluded[i], false);
        node_set_put(entry->request.eligible, sbatch->excluded[i], false);
    }
}

void request_find_eligible(const Controller *controller, LineEntry *entry) {
    node_set_clear(entry->request.eligible);
    for (uint32_t i = 0; i < entry->request.count; i++)
        find_eligible(controller, entry, &entry->request.components[i]);
}

static void add_billing(const Controller *controller, const LineEntry *entry, JobSize *size) {
    const SlurmPartition *partition = &entry->partition->spec;
    bool takes_largest = (controller->config->priority_flags & PRIORITY_MAX_TRES) != 0;
    size->billing = partition->has_billing_weights ? 0 : (double)size->tres[TRES_CPU];
    for (Tres tres = 0; partition->has_billing_weights && tres < TRES_JOBS; tres++) {
        double weighted = (double)size->tres[tres] * partition->billing_weights[tres];
        size->billing = takes_largest ? MAX(size->billing, weighted) : size->billing + weighted;
    }
    size->tres[TRES_BILLING] = (int64_t)MIN(size->billing, 0x1p62);
    size->tres[TRES_JOBS] = 1;
}

JobSize selected_size(const Controller *controller, const LineEntry *entry) {
    const SlurmAllocation *allocation = selected_allocation(controller->selector);
    JobSize size = {.tres[TRES_NODE] = allocation->shares.count, .limit = entry->size.limit};
    for (uint32_t i = 0; i < allocation->shares.count; i++) {
        const int64_t *amounts = share_amounts(&controller->nodes, allocation, i);
        size.tres[TRES_CPU] += allocation->shares.at[i].cpus;
        size.tres[TRES_MEM] += amounts[COLUMN_MEM];
        size.tres[TRES_GPU] += amounts[COLUMN_GPUS];
    }
    add_billing(controller, entry, &size);
    return size;
}

static void add_to_size(JobSize *size, const Component *component, const LivePartition *partition) {
    double nodes = component->min_nodes;
    double tasks = (double)component->cpus / (double)component->cpus_per_task;
    double amounts[MAX_COLUMNS] = {0};
    VECTOR_FOREACH (need, component->needs)
        amounts[need->column] = MAX((double)need->per_node * nodes, (double)need->per_task * tasks);
    amounts[COLUMN_MEM] += (double)component->mem_per_cpu * (double)component->cpus;
    if (component->all_memory)
        amounts[COLUMN_MEM] =
            nodes * partition->totals[TRES_MEM] / MAX(partition->totals[TRES_NODE], 1);
    size->tres[TRES_CPU] += component->cpus;
    size->tres[TRES_NODE] += component->min_nodes;
    size->tres[TRES_MEM] += (int64_t)MIN(amounts[COLUMN_MEM], 0x1p50);
    size->tres[TRES_GPU] += MAX((int64_t)MIN(amounts[COLUMN_GPUS], 0x1p50), component->gpus);
}

/* A task that may run away from the place that it prefers is given the time for that. */
static Time limit_of_parts(const Scenario *scenario, const SlurmJob *job) {
    Time longest = MINUTE;
    VECTOR_FOREACH (part, job->parts) {
        const Constraints *wants = part->spec->constraints;
        bool prefers = wants != NULL && wants->agent_count + wants->rack_count > 0;
        longest =
            MAX(longest, time_scale(part->spec->estimate, prefers ? scenario->remote_slowdown : 1));
    }
    return longest == TIME_FOREVER ? LONGEST_LIMIT : time_round_up(longest, MINUTE);
}

static void set_limit(LineEntry *entry, Time asked) {
    const SlurmPartition *partition = &entry->partition->spec;
    Time limit = asked;
    if (limit == TIME_UNSET) limit = partition->default_time;
    if (limit == TIME_UNSET) limit = partition->max_time;
    if (limit == LONGEST_LIMIT)
        limit = (entry->job->qos->flags & QOS_PARTITION_TIME_LIMIT) != 0 ? TIME_FOREVER
                                                                         : partition->max_time;
    if (asked == TIME_UNSET || asked == LONGEST_LIMIT)
        limit = MIN(limit, limits_longest_time(entry->limits, &entry->size));
    entry->is_unlimited = limit == TIME_FOREVER;
    entry->size.limit = entry->is_unlimited ? YEAR : MAX(limit, MINUTE);
}

bool request_build(const Controller *controller, LineEntry *entry) {
    SlurmJob *job = entry->job;
    const Sbatch *sbatch = job->sbatch;
    bool has_shape = sbatch_has_shape(sbatch);
    SlurmRequest *request = &entry->request;
    uint32_t count = has_shape ? 1 : job->parts.count;
    *request = (SlurmRequest){OWN_NEW(&job->owner, Component, count), count,
                              .eligible = node_set_new(&job->owner, controller->nodes.count)};
    bool is_allowed = true;
    for (uint32_t i = 0; i < count; i++) {
        Component *component = &request->components[i];
        OWN_VECTOR(&job->owner, component->needs);
        if (has_shape)
            is_allowed = from_sbatch(controller, component, sbatch, &entry->partition->spec);
        else
            from_stage(controller, component, job->parts.at[i], &entry->partition->spec);
        apply_partition(controller, entry, component);
        component->eligible = node_set_new(&job->owner, controller->nodes.count);
        request->min_nodes = MAX(request->min_nodes, component->min_nodes);
        add_to_size(&entry->size, component, entry->partition);
    }
    add_billing(controller, entry, &entry->size);
    set_limit(entry, has_shape || sbatch->limit != TIME_UNSET
                         ? sbatch->limit
                         : limit_of_parts(controller->engine->scenario, job));
    return is_allowed;
}
