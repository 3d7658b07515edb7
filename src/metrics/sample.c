#include "metrics/sample.h"

#include "metrics/frontier.h"

static void take_demand(Sample *sample, const Holdings *holdings, AccountId id, Level *total) {
    const ResourceSpace *space = holdings->engine->space;
    const Holding *holding = &holdings->by_group[id];
    if (!holding_has_demand(holding)) return;
    Demand *demand = sample_demand(sample, sample->demand_count++);
    *demand = (Demand){id, holding->running, holding->waiting};
    const Level *levels = holdings_levels(holdings, id);
    for (uint32_t r = 0; r < sample->width; r++) {
        demand->amounts[r] = units_value(space, levels[r].used);
        demand->amounts[sample->width + r] = units_value(space, levels[r].pending);
        total[r].used += levels[r].used;
        total[r].pending += levels[r].pending;
    }
}

/* Adds every account's levels to `total` on the way. */
static void take_demands(Sample *sample, const Holdings *holdings, Level *total) {
    const Groups *groups = holdings->groups;
    uint32_t accounts = holdings->engine->scenario->accounts.count;
    g_autofree char *room = g_malloc(accounts * demand_size(sample->width));
    sample->demands = room;
    for (FrameworkId id = holdings_next_engaged(holdings, 0); id != NO_ID;
         id = holdings_next_engaged(holdings, id + 1)) {
        GroupId own = groups->of_framework[id];
        if (own < accounts) {
            take_demand(sample, holdings, own, total);
            continue;
        }
        const Group *group = &groups->all.at[own];
        for (uint32_t i = 0; i < group->members.count; i++)
            take_demand(sample, holdings, group->members.at[i], total);
    }
    sample->demands = g_memdup2(room, sample->demand_count * demand_size(sample->width));
}

/* Each account's average waiting task, negated and booked, so that the frontier keeps the smallest.
 * It is shrunk by a hair, so that rounding in the average makes no task too large. */
static void find_smallest_tasks(const Sample *sample, const ResourceSpace *space, Frontier *tasks) {
    for (uint32_t i = 0; i < sample->demand_count; i++) {
        const Demand *demand = sample_demand(sample, i);
        if (demand->waiting == 0) continue;
        double scale = -(1 - 1e-12) * space->steps_per_unit / (double)demand->waiting;
        double task[MAX_RESOURCES];
        for (uint32_t r = 0; r < sample->width; r++)
            task[r] = demand->amounts[sample->width + r] * scale;
        frontier_add(tasks, task);
    }
}

/* The resources that every task is kept from by the lack of another. */
static ResourceMask stranded_on(const Agent *agent, const Frontier *tasks) {
    ResourceMask stranded = ~(ResourceMask)0;
    for (uint32_t i = 0; i < frontier_count(tasks); i++) {
        const double *task = frontier_point(tasks, i);
        ResourceMask lacking = 0;
        for (uint32_t r = 0; r < tasks->width; r++)
            lacking |= (ResourceMask)(task[r] < 0 && -task[r] > agent->free[r]) << r;
        if (lacking == 0) return 0;
        if ((lacking & (lacking - 1)) == 0) stranded &= ~lacking;
    }
    return stranded;
}

static void take_stranded(Sample *sample, const Engine *engine) {
    /* With one resource, there is no other to run out. */
    if (__builtin_popcountll(engine->scenario->reported) < 2) return;
    g_auto(Frontier) tasks = {.width = sample->width};
    find_smallest_tasks(sample, engine->space, &tasks);
    if (frontier_count(&tasks) == 0) return;
    Units total[MAX_RESOURCES] = {0};
    for (AgentId id = 0; id < engine->scenario->agents.count; id++) {
        const Agent *agent = &engine->agents[id];
        ResourceMask stranded = agent->up ? stranded_on(agent, &tasks) : 0;
        for (uint32_t r = 0; stranded != 0 && r < sample->width; r++) {
            Exact spare =
                agent->exact_free != NULL ? agent->exact_free[r] : (int64_t)agent->free[r];
            if ((stranded & RESOURCE_BIT(r)) && spare > 0) total[r] += (Units)spare;
        }
    }
    for (uint32_t r = 0; r < sample->width; r++)
        sample->resources[r].stranded = units_value(engine->space, total[r]);
}

static double *take_gauges(const Engine *engine) {
    VECTOR(double) values = {0};
    for (uint32_t i = 0; i < engine->counters.count; i++) {
        const Counter *counter = engine->counters.at[i];
        for (ResourceId r = 0; (counter->flags & COUNTER_GAUGE) && r < counter->width; r++)
            VECTOR_PUSH(values, counter_total(counter, r));
    }
    return values.at;
}

Sample sample_take(const Holdings *holdings, double *weights) {
    const Engine *engine = holdings->engine;
    const ResourceSpace *space = engine->space;
    Sample sample = {.width = engine->width,
                     .resources = g_new(ResourceSample, engine->width),
                     .gauges = take_gauges(engine),
                     .weights = g_rc_box_acquire(weights)};
    Level total[MAX_RESOURCES] = {0};
    take_demands(&sample, holdings, total);
    Readings readings = {0};
    engine_read(engine, &readings);
    for (uint32_t r = 0; r < engine->width; r++) {
        const ClusterLevel *level = &holdings->cluster[r];
        sample.resources[r] = (ResourceSample){
            .capacity = units_value(space, (Units)level->capacity),
            .used = units_value(space, total[r].used),
            .granted = units_value(space, total[r].used + level->granted_extra),
            .offered = readings.offered[r],
            .reserved_idle = readings.reserved_idle[r],
            .pending = units_value(space, total[r].pending),
            .drift = readings.drift[r],
            .quantization = exact_to_double(level->quantization),
            .waste = units_value(space, level->waste),
        };
    }
    take_stranded(&sample, engine);
    return sample;
}

void sample_clear(Sample *sample) {
    g_free(sample->resources);
    g_free(sample->gauges);
    g_rc_box_release(sample->weights);
    g_free(sample->demands);
}
