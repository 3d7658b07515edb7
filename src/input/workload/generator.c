#include "input/workload/generator.h"

#include "input/text/limits.h"

#include <string.h>

static StagePattern pattern_seeded(StagePattern pattern, Random stream, Arena *arena) {
    pattern.tasks.stream = random_stream(stream.state, "tasks");
    pattern.duration.stream = random_stream(stream.state, "duration");
    pattern.estimate.stream = random_stream(stream.state, "estimate");
    pattern.priority.stream = random_stream(stream.state, "priority");
    pattern.delay.stream = random_stream(stream.state, "delay");
    Random resources = random_stream(stream.state, "resources");
    DrawnResource *drawn = ARENA_NEW(arena, DrawnResource, pattern.drawn_count + 1);
    for (uint32_t i = 0; i < pattern.drawn_count; i++) {
        drawn[i] = pattern.drawn[i];
        drawn[i].amount.stream = random_stream(resources.state, drawn[i].name);
    }
    pattern.drawn = drawn;
    return pattern;
}

Generator generator_seeded(const Generator *generator, uint64_t seed, Arena *arena) {
    Generator seeded = *generator;
    Random stream = random_stream(random_stream(seed, "generate").state, generator->name);
    seeded.interarrival.stream = random_stream(stream.state, "interarrival");
    seeded.account.stream = random_stream(stream.state, "framework");
    AccountId *accounts = ARENA_NEW(arena, AccountId, generator->account.count);
    for (uint32_t i = 0; i < generator->account.count; i++)
        accounts[i] = (AccountId)generator->account.outcomes[i].whole;
    seeded.accounts = accounts;
    StagePattern *stages = ARENA_NEW(arena, StagePattern, generator->stage_count);
    for (uint32_t i = 0; i < generator->stage_count; i++)
        stages[i] = pattern_seeded(generator->stages[i], random_fork(stream, i), arena);
    seeded.stages = stages;
    return seeded;
}

static inline int64_t draw_once(const Distribution *distribution, uint64_t job, int64_t least,
                                int64_t most) {
    if (distribution_is_constant(distribution)) return distribution->constant;
    Random random = distribution_stream(distribution, job);
    return distribution_draw_whole(distribution, &random, least, most);
}

static Random resource_stream(const Distribution *amount, uint64_t job, uint32_t task) {
    Random random = distribution_stream(amount, job);
    return amount->per_task ? random_fork(random, task) : random;
}

/* Returns a reference. */
static Bag *draw_demand(const StagePattern *pattern, ResourceSpace *space, uint64_t job,
                        uint32_t task) {
    const DrawnResource *end = pattern->drawn + pattern->drawn_count;
    if (pattern->demands != NULL) {
        uint32_t combination = 0;
        for (const DrawnResource *drawn = pattern->drawn; drawn < end; drawn++) {
            Random random = resource_stream(&drawn->amount, job, task);
            combination =
                combination * drawn->amount.count + distribution_pick(&drawn->amount, &random);
        }
        return bag_ref(pattern->demands[combination]);
    }
    Bag *demand = bag_ref(pattern->fixed.demand);
    for (const DrawnResource *drawn = pattern->drawn; drawn < end; drawn++) {
        const Distribution *from = &drawn->amount;
        Random random = resource_stream(from, job, task);
        Amount amount = from->kind == DISTRIBUTION_CHOICE
                            ? from->outcomes[distribution_pick(from, &random)].amount
                            : amount_from_value(space, distribution_draw(from, &random) + DBL_MIN);
        bag_add_scalar(space, &demand, drawn->resource, amount);
    }
    return demand;
}

static uint32_t draw_tasks(const StagePattern *pattern, uint64_t job) {
    bool per_task = pattern->splits || pattern->duration.per_task;
    return (uint32_t)draw_once(&pattern->tasks, job, 1, per_task ? MAX_DRAWN_TASKS : MAX_JOB_TASKS);
}

/* Everything but the demand, as if nothing were drawn for each task. */
static StageSpec draw_stage(const StagePattern *pattern, uint64_t job) {
    StageSpec stage = pattern->fixed;
    stage.tasks = draw_tasks(pattern, job);
    stage.duration = draw_once(&pattern->duration, job, 0, TIME_LIMIT);
    stage.priority = (int32_t)draw_once(&pattern->priority, job, -MAX_PRIORITY, MAX_PRIORITY);
    stage.delay = draw_once(&pattern->delay, job, 0, TIME_LIMIT);
    stage.estimate =
        pattern->has_estimate ? draw_once(&pattern->estimate, job, 0, TIME_LIMIT) : stage.duration;
    return stage;
}

/* The parts have room already, as the stages point into them. */
static void draw_durations(const StagePattern *pattern, uint64_t job, StageSpec *stage,
                           JobParts *parts) {
    Random random = distribution_stream(&pattern->duration, job);
    stage->durations = parts->durations.at + parts->durations.count;
    stage->duration = 0;
    for (uint32_t task = 0; task < stage->tasks; task++) {
        Time duration = distribution_draw_whole(&pattern->duration, &random, 0, TIME_LIMIT);
        parts->durations.at[parts->durations.count++] = duration;
        stage->duration = MAX(stage->duration, duration);
    }
    if (!pattern->has_estimate) stage->estimate = stage->duration;
}

static size_t task_name_size(const StagePattern *pattern) {
    return pattern->fixed.name == NULL ? 0 : strlen(pattern->fixed.name) + sizeof ".1000000";
}

/* Adds a stage for each task. Those of the stage `map` are map.0, map.1 and so on. */
static void add_split_stage(const StagePattern *pattern, ResourceSpace *space, uint64_t job,
                            const StageSpec *whole, JobParts *parts) {
    for (uint32_t task = 0; task < whole->tasks; task++) {
        StageSpec stage = *whole;
        stage.tasks = 1;
        stage.demand = draw_demand(pattern, space, job, task);
        if (whole->durations != NULL) stage.duration = whole->durations[task];
        stage.durations = NULL;
        if (!pattern->has_estimate) stage.estimate = stage.duration;
        if (whole->name != NULL) {
            char *name = parts->names.at + parts->names.count;
            integer_put(g_stpcpy(g_stpcpy(name, whole->name), "."), task);
            parts->names.count += (uint32_t)task_name_size(pattern);
            stage.name = name;
        }
        parts->stages.at[parts->stages.count++] = stage;
    }
}

/* Makes room for the whole job. `parts->after` starts with the position at which each pattern's
 * stages begin, and one more for the end. */
static void reserve_parts(const Generator *generator, uint64_t job, JobParts *parts) {
    uint64_t durations = generator->stage_count;
    uint64_t names = NUMBER_TEXT_SIZE;
    uint32_t stages = 0;
    parts->stages.count = parts->durations.count = parts->after.count = parts->names.count = 0;
    for (uint32_t i = 0; i < generator->stage_count; i++) {
        const StagePattern *pattern = &generator->stages[i];
        uint32_t tasks = draw_tasks(pattern, job);
        VECTOR_PUSH(parts->after, stages);
        stages += pattern->splits ? tasks : 1;
        if (pattern->duration.per_task) durations += tasks;
        if (pattern->splits) names += task_name_size(pattern) * tasks;
    }
    VECTOR_PUSH(parts->after, stages);
    uint64_t links = parts->after.count;
    for (uint32_t i = 0; i < generator->stage_count; i++) {
        const StageSpec *fixed = &generator->stages[i].fixed;
        for (uint32_t j = 0; j < fixed->after_count; j++)
            links += parts->after.at[fixed->after[j] + 1] - parts->after.at[fixed->after[j]];
    }
    g_assert(MAX(durations, MAX(names, links)) < UINT32_MAX);
    VECTOR_RESERVE(parts->stages, stages);
    VECTOR_RESERVE(parts->durations, (uint32_t)durations);
    VECTOR_RESERVE(parts->names, (uint32_t)names);
    VECTOR_RESERVE(parts->after, (uint32_t)links);
}

/* Turns `after` from positions of patterns into positions of stages. */
static void link_stage(StageSpec *stage, JobParts *parts) {
    uint32_t *after = parts->after.at;
    uint32_t first = parts->after.count;
    for (uint32_t i = 0; i < stage->after_count; i++)
        for (uint32_t parent = after[stage->after[i]]; parent < after[stage->after[i] + 1];
             parent++)
            after[parts->after.count++] = parent;
    stage->after = after + first;
    stage->after_count = parts->after.count - first;
}

/* `ends` comes with the length of each pattern's longest task, its delay included. */
static Time critical_path(const Generator *generator, Time *ends) {
    Time longest = 0;
    for (uint32_t i = 0; i < generator->stage_count; i++) {
        uint32_t at = generator->order[i];
        const StageSpec *fixed = &generator->stages[at].fixed;
        Time ready = 0;
        for (uint32_t j = 0; j < fixed->after_count; j++) ready = MAX(ready, ends[fixed->after[j]]);
        ends[at] = time_add(ready, ends[at]);
        longest = MAX(longest, ends[at]);
    }
    return longest;
}

static void make_in_parts(const Generator *generator, ResourceSpace *space, uint64_t index,
                          MadeJob *job) {
    if (job->parts == NULL) job->parts = g_new0(JobParts, 1);
    JobParts *parts = job->parts;
    reserve_parts(generator, index, parts);
    Time *ends = parts->durations.at;
    parts->durations.count = generator->stage_count;
    for (uint32_t i = 0; i < generator->stage_count; i++) {
        const StagePattern *pattern = &generator->stages[i];
        StageSpec stage = draw_stage(pattern, index);
        link_stage(&stage, parts);
        if (pattern->duration.per_task) draw_durations(pattern, index, &stage, parts);
        ends[i] = time_add(stage.delay, stage.duration);
        if (pattern->splits) {
            add_split_stage(pattern, space, index, &stage, parts);
        } else {
            stage.demand = draw_demand(pattern, space, index, 0);
            parts->stages.at[parts->stages.count++] = stage;
        }
    }
    job->spec.stages = parts->stages.at;
    job->spec.stage_count = parts->stages.count;
    job->spec.critical_path = critical_path(generator, ends);
}

void generator_make(const Generator *generator, ResourceSpace *space, uint64_t index,
                    MadeJob *job) {
    Random random = distribution_stream(&generator->account, index);
    job->spec =
        (JobSpec){.account = generator->accounts[distribution_pick(&generator->account, &random)],
                  .place = generator->place};
    job->holds_demands = true;
    const StagePattern *pattern = generator->stages;
    if (generator->stage_count > 1 || pattern->splits || pattern->duration.per_task) {
        make_in_parts(generator, space, index, job);
        return;
    }
    job->only_stage = draw_stage(pattern, index);
    job->only_stage.demand = draw_demand(pattern, space, index, 0);
    job->spec.stages = &job->only_stage;
    job->spec.stage_count = 1;
    job->spec.critical_path = time_add(job->only_stage.delay, job->only_stage.duration);
}
