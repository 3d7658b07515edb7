#include "engine/progress.h"

#include "base/inlining.h"
#include "engine/internal.h"

#include <math.h>

static Time time_worked(const Engine *engine, const Task *task) {
    return MAX(task_work_end(engine, task) - task_work_start(engine, task), 0);
}

/* Away from its `prefer`, a task gets less done in the same time. */
static Time work_done(const Engine *engine, const Task *task, Time worked) {
    const Scenario *scenario = engine->scenario;
    bool is_slowed = scenario_time_on(scenario, task->stage->spec, task->agent, worked) != worked;
    return is_slowed ? time_scale(worked, 1 / scenario->remote_slowdown) : worked;
}

static void add_left(StageProgress *sums, Time left, uint32_t tasks) {
    sums->remaining += (double)left * tasks;
    if (tasks > 0) sums->path_left = MAX(sums->path_left, (double)left);
}

StageProgress stage_progress(const Engine *engine, const Stage *stage) {
    const StageSpec *spec = stage->spec;
    StageProgress sums = {.attained = stage->attained};
    if (stage->finished == spec->tasks) return sums;
    add_left(&sums, spec->estimate, spec->tasks - stage->next_task);
    for (const Retry *retry = stage->first_retry; retry != NULL; retry = retry->next)
        add_left(&sums, time_left(spec->estimate, retry), 1);
    for (const Task *task = stage->tasks.first; task != NULL; task = task->in_stage.next) {
        Time worked = time_worked(engine, task);
        Time left = time_left(spec->estimate, task->past) - work_done(engine, task, worked);
        add_left(&sums, MAX(left, 0), 1);
        sums.attained += (double)worked;
        sums.working += !task_is_saving(task);
    }
    sums.path_left += (double)stage->chain;
    if (spec->estimate == TIME_FOREVER) sums.remaining = sums.path_left = INFINITY;
    return sums;
}

/* From the last stages backward: a stage's chain is known once those of its children are. */
void progress_measure_chains(Stage *const *stages, uint32_t count) {
    g_autofree uint32_t *unmeasured = g_new(uint32_t, 2 * (size_t)count); /* Children, by stage. */
    uint32_t *measured = unmeasured + count;
    uint32_t depth = 0;
    for (uint32_t i = 0; i < count; i++) {
        unmeasured[i] = stages[i]->children != NULL ? stages[i]->children->len : 0;
        if (unmeasured[i] == 0) measured[depth++] = i;
    }
    while (depth > 0) {
        const Stage *child = stages[measured[--depth]];
        Time chain = time_add(child->spec->estimate, child->chain);
        for (uint32_t i = 0; i < child->spec->after_count; i++) {
            uint32_t parent = child->spec->after[i];
            stages[parent]->chain = MAX(stages[parent]->chain, chain);
            if (--unmeasured[parent] == 0) measured[depth++] = parent;
        }
    }
}

OUT_OF_LINE void progress_divide(Job *job) {
    uint32_t leaf = job_first_leaf(job);
    job->parts = g_new0(StageRange, 2 * (size_t)leaf);
    for (uint32_t part = 1; part < 2 * leaf; part++) job->parts[part].changes = job->changes;
    for (const Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job)
        if (stage->index % STAGES_PER_LEAF == 0) job->parts[leaf++].first = stage;
}

static void note_change(const Stage *stage) {
    Job *job = stage->job;
    job->changes++;
    if (G_LIKELY(job->parts == NULL)) return;
    for (uint32_t part = job_first_leaf(job) + stage->index / STAGES_PER_LEAF; part > 0; part /= 2)
        job->parts[part].changes = job->changes;
}

void progress_note_start(const Engine *engine, const Task *task) {
    Job *job = task->stage->job;
    Time work_start = task_work_start(engine, task);
    job->works_from = job->working++ == 0 ? work_start : MIN(job->works_from, work_start);
    note_change(task->stage);
}

void progress_note_stop(const Engine *engine, const Task *task) {
    Job *job = task->stage->job;
    if (job->working == 1) job->attained = job_attained(engine, job);
    job->working--;
    note_change(task->stage);
}

TaskProgress progress_after(const Engine *engine, const Task *task, TaskStatus status) {
    TaskProgress progress = task->past != NULL ? task->past->progress : (TaskProgress){0};
    Time worked = time_worked(engine, task);
    progress.held += engine->now - task->start;
    progress.costs +=
        MIN(restore_time(engine, task->past), task_work_end(engine, task) - task->start);
    if (task_is_saving(task)) progress.costs += engine->now - task->stopped;
    if (status == TASK_PREEMPTED && engine->checkpoint.enabled) {
        progress.done += work_done(engine, task, worked);
        progress.saves++;
    } else if (status != TASK_FINISHED) {
        progress.costs += worked;
    }
    return progress;
}

void progress_note_end(Engine *engine, const Task *task, TaskStatus status) {
    task->stage->attained += (double)time_worked(engine, task);
    if (task_is_saving(task))
        note_change(task->stage);
    else
        progress_note_stop(engine, task);
    if (G_LIKELY(!engine->options.verify) || status != TASK_FINISHED) return;
    const StageSpec *spec = task->stage->spec;
    TaskProgress progress = progress_after(engine, task, status);
    Time least = task_duration(task);
    Time most = least;
    if (spec->constraints != NULL) { /* Each slowed attempt rounds to a microsecond. */
        most = time_scale(least + task->attempt, engine->scenario->remote_slowdown);
        least -= task->attempt;
    }
    Time work = progress.held - progress.costs;
    if ((work < least || work > most) && internal(engine)->unconserved == NULL)
        internal(engine)->unconserved = g_strdup(task->stage->job->spec->id);
}
