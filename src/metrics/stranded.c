#include "metrics/stranded.h"

#include "base/frontier.h"

/* The smallest waiting tasks, as negated and booked amounts. */
typedef struct {
    Frontier frontier;
    uint32_t count;
    double least[MAX_RESOURCES], most[MAX_RESOURCES]; /* Of each amount, over those tasks. */
} SmallestTasks;

/* Takes each account's average waiting task. It is shrunk by a hair, so that rounding in the
 * average makes no task too large. */
static void find_smallest(const Sample *sample, const ResourceSpace *space, SmallestTasks *tasks) {
    uint32_t width = sample->width;
    tasks->frontier = (Frontier){.width = width};
    for (uint32_t i = 0; i < sample->demand_count; i++) {
        const Demand *demand = sample_demand(sample, i);
        if (demand->waiting == 0) continue;
        double scale = -(1 - 1e-12) * space->steps_per_unit / (double)demand->waiting;
        double task[MAX_RESOURCES];
        for (uint32_t r = 0; r < width; r++) task[r] = demand->amounts[width + r] * scale;
        frontier_add(&tasks->frontier, task);
    }
    tasks->count = frontier_count(&tasks->frontier);
    for (uint32_t i = 0; i < tasks->count; i++) {
        const double *task = frontier_point(&tasks->frontier, i);
        for (uint32_t r = 0; r < width; r++) {
            tasks->least[r] = i == 0 ? task[r] : MAX(tasks->least[r], task[r]);
            tasks->most[r] = i == 0 ? task[r] : MIN(tasks->most[r], task[r]);
        }
    }
}

static inline ResourceMask lacking_for(const double *task, const double *free, uint32_t width) {
    ResourceMask lacking = 0;
    for (uint32_t r = 0; r < width; r++)
        lacking |= (ResourceMask)((task[r] < 0) & (-task[r] > free[r])) << r;
    return lacking;
}

/* The resources that a task is kept from by the lack of another. */
static ResourceMask kept_from(ResourceMask lacking) {
    if (lacking == 0) return 0;
    return (lacking & (lacking - 1)) == 0 ? ~lacking : ~(ResourceMask)0;
}

/* Shortcut, "extremes": each task lacks all that the least amounts do, and nothing that the
 * greatest do not. Mostly those two agree, and stand for every task. */
static ResourceMask stranded_on(const double *free, const SmallestTasks *tasks, bool plain) {
    uint32_t width = tasks->frontier.width;
    ResourceMask lacking = lacking_for(tasks->most, free, width);
    if (!plain && (tasks->count == 1 || lacking == lacking_for(tasks->least, free, width)))
        return kept_from(lacking);
    ResourceMask stranded = ~(ResourceMask)0;
    for (uint32_t i = 0; i < tasks->count && stranded != 0; i++)
        stranded &= kept_from(lacking_for(frontier_point(&tasks->frontier, i), free, width));
    return stranded;
}

void stranded_measure(const Engine *engine, Sample *sample) {
    /* With one resource, there is no other to run out. */
    if (engine->tasks_waiting == 0 || __builtin_popcountll(engine->scenario->reported) < 2) return;
    SmallestTasks tasks;
    find_smallest(sample, engine->space, &tasks);
    Units total[MAX_RESOURCES] = {0};
    for (AgentId id = 0; id < engine->scenario->agents.count; id++) {
        const Agent *agent = &engine->agents[id];
        ResourceMask stranded =
            agent->up ? stranded_on(agent->free, &tasks, engine->options.no_shortcuts) : 0;
        for (stranded &= engine->scenario->reported; stranded != 0; stranded &= stranded - 1) {
            int r = __builtin_ctzll(stranded);
            Exact spare =
                agent->exact_free != NULL ? agent->exact_free[r] : (int64_t)agent->free[r];
            total[r] += (Units)MAX(spare, 0);
        }
    }
    for (uint32_t r = 0; r < sample->width; r++)
        sample->resources[r].stranded = units_value(engine->space, total[r]);
    frontier_clear(&tasks.frontier);
}
