/* A job's `sbatch` as stages. The slurm model shows them while it waits; other models run them. */
#include "input/slurm/sbatch.h"

#include <math.h>

/* What a job asks of one resource in all: so many units, which cannot be split. */
typedef struct {
    ResourceId resource;
    double units, unit_size;
} JobTotal;

/* Of cpus, of memory, and then of each generic resource. */
enum { TOTAL_CPUS, TOTAL_MEM, FIRST_GRES };

typedef struct {
    JobTotal at[FIRST_GRES + MAX_RESOURCES];
    uint32_t count;
} JobTotals;

/* The first two have their resources already. */
static void add_up(JobTotals *totals, const Sbatch *options, double nodes, double tasks) {
    double cpus = MAX(options->cpus_per_task, 1);
    double megabytes = (double)options->memory.megabytes;
    ResourceId memory = totals->at[TOTAL_MEM].resource;
    totals->at[TOTAL_CPUS] = (JobTotal){totals->at[TOTAL_CPUS].resource, tasks, cpus};
    totals->at[TOTAL_MEM] = options->memory.basis == MEMORY_PER_CPU
                                ? (JobTotal){memory, tasks, cpus * megabytes}
                                : (JobTotal){memory, nodes * megabytes, 1};
    totals->count = FIRST_GRES;
    for (const GresRequest *it = options->gres; totals->count < FIRST_GRES + options->gres_count;
         it++) {
        double in_all = MAX((double)it->per_node * nodes, (double)it->per_job);
        totals->at[totals->count++] = (double)it->per_task * tasks > in_all
                                          ? (JobTotal){it->resource, tasks, (double)it->per_task}
                                          : (JobTotal){it->resource, in_all, 1};
    }
}

static void see_new_agents(const Scenario *scenario, LargestAgent *largest) {
    for (; largest->agents_seen < scenario->agents.count; largest->agents_seen++) {
        const Bag *resources = scenario->agents.at[largest->agents_seen].resources;
        BAG_FOREACH_SCALAR (entry, resources)
            largest->amounts[entry->resource] =
                MAX(largest->amounts[entry->resource],
                    bag_total(resources, entry->resource) / scenario->space->steps_per_unit);
    }
}

/* That could hold it, if all were of the largest. What it asks of each node has no say in that. */
static uint32_t fewest_nodes(const Scenario *scenario, const LargestAgent *largest,
                             const Sbatch *options, JobTotals totals) {
    SbatchExtent extent = sbatch_extent(options);
    add_up(&totals, options, 0, (double)extent.tasks);
    double nodes = 1;
    VECTOR_FOREACH (total, totals) {
        if (total->resource == totals.at[TOTAL_MEM].resource &&
            !slurm_tracks_memory(scenario->slurm))
            continue;
        double on_each = floor(largest->amounts[total->resource] / total->unit_size);
        if (on_each > 0) nodes = MAX(nodes, ceil(total->units / on_each));
    }
    nodes = MIN(nodes, MIN(extent.max_nodes, scenario->agents.count));
    return MAX((uint32_t)nodes, extent.min_nodes);
}

static uint32_t common_divisor(uint32_t count, double amount) {
    for (uint32_t rest = (uint32_t)fmod(amount, count); rest > 0;) {
        uint32_t next = count % rest;
        count = rest;
        rest = next;
    }
    return count;
}

/* The units go round the tasks, so the first of those may have one more than the rest. */
static void deal(Scenario *scenario, const JobTotals *totals, uint32_t tasks, StageSpec stage,
                 SbatchLine *line) {
    for (uint32_t first = 0; first < tasks; first += stage.tasks) {
        g_autoptr(Bag) demand = NULL;
        stage.tasks = tasks - first;
        VECTOR_FOREACH (total, *totals) {
            uint32_t spare = (uint32_t)fmod(total->units, tasks);
            double amount = (floor(total->units / tasks) + (first < spare)) * total->unit_size;
            if (first < spare) stage.tasks = MIN(stage.tasks, spare - first);
            if (amount > 0)
                bag_add_scalar(scenario->space, &demand, total->resource,
                               amount_from_value(scenario->space, amount));
        }
        stage.demand = scenario_share_bag(scenario, demand);
        VECTOR_PUSH(line->stages, stage);
    }
}

/* A task stands for a node. Other models are left to pack the tasks of a job that gives no node
 * count, but those are joined until each has a like part of the devices. */
bool sbatch_describe(Scenario *scenario, LargestAgent *largest, StageSpec stage, SbatchLine *line,
                     GError **error) {
    static const char *const names[] = {[TOTAL_CPUS] = "cpus", [TOTAL_MEM] = "mem"};
    JobTotals totals = {0};
    for (unsigned i = 0; i < FIRST_GRES; i++) {
        totals.at[i].resource = space_resource(scenario->space, names[i], TYPE_SCALAR, error);
        if (totals.at[i].resource == NO_RESOURCE) return false;
    }
    Sbatch options = line->options;
    if (scenario_is_slurm(scenario)) {
        see_new_agents(scenario, largest);
        options.min_nodes = fewest_nodes(scenario, largest, &options, totals);
    }
    SbatchExtent extent = sbatch_extent(&options);
    add_up(&totals, &options, extent.min_nodes, (double)extent.tasks);
    uint32_t tasks = options.min_nodes > 0 ? extent.min_nodes : (uint32_t)extent.tasks;
    for (uint32_t i = FIRST_GRES; options.min_nodes == 0 && i < totals.count; i++)
        tasks = common_divisor(tasks, totals.at[i].units);
    stage.gang = true;
    stage.spread = options.min_nodes > 1;
    stage.estimate = options.limit != TIME_UNSET ? options.limit : TIME_FOREVER;
    deal(scenario, &totals, tasks, stage, line);
    return true;
}
