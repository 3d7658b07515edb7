/* What keeps a job out of line: its dependencies, its time to begin, and being cancelled. */
#include "models/slurm/internal.h"

bool dependencies_exist(const Controller *controller, const Sbatch *sbatch) {
    for (uint32_t i = 0; i < sbatch->dependency_count; i++)
        if (controller->awaited[sbatch->dependencies[i].job].submitted == 0) return false;
    return true;
}

void awaited_count(Controller *controller, const Job *job, AwaitedJobs change) {
    const Names *awaited = controller->config->awaited;
    const char *ids[] = {job->spec->id, job->spec->sbatch ? job->spec->sbatch->array_id : NULL};
    for (size_t i = 0; names_count(awaited) > 0 && i < G_N_ELEMENTS(ids); i++) {
        uint32_t index = ids[i] != NULL ? names_find(awaited, ids[i]) : NO_ID;
        if (index == NO_ID) continue;
        AwaitedJobs *it = &controller->awaited[index];
        *it = (AwaitedJobs){it->submitted + change.submitted, it->started + change.started,
                            it->ended + change.ended, it->failed + change.failed};
        controller->awaited_changed = true;
    }
}

static JobHold hold_of(const Controller *controller, Dependency dependency) {
    const AwaitedJobs *it = &controller->awaited[dependency.job];
    if (dependency.kind == AFTER_START)
        return it->started == it->submitted ? NOT_HELD : HELD_BY_DEPENDENCY;
    if (it->ended < it->submitted) return HELD_BY_DEPENDENCY;
    bool is_met =
        dependency.kind == AFTER_ANY || (dependency.kind == AFTER_OK) == (it->failed == 0);
    return is_met ? NOT_HELD : HELD_FOR_EVER;
}

/* The worst of its dependencies, or the best if any one is enough. */
static JobHold dependency_hold(const Controller *controller, const Sbatch *sbatch) {
    JobHold hold = NOT_HELD;
    for (uint32_t i = 0; i < sbatch->dependency_count; i++) {
        JobHold one = hold_of(controller, sbatch->dependencies[i]);
        hold = sbatch->any_dependency && i > 0 ? MIN(hold, one) : MAX(hold, one);
    }
    return hold;
}

static void cancel(Controller *controller, void *data) {
    SlurmJob *job = data;
    const char *why =
        job->is_requeued ? "it was stopped, and may not be requeued" : "DependencyNeverSatisfied";
    if (job->stage != NULL)
        engine_cancel_job(controller->engine, job->stage->job, why);
    else
        pending_take(controller, job, job->waiting);
}

void cancel_at(Controller *controller, SlurmJob *job, Time time) {
    timer_set(controller, &job->cancel_timer, (SlurmTimer){cancel, job, .time = time});
}

static void begin(Controller *controller, void *job) {
    hold_or_enqueue(controller, job);
}

void hold_or_enqueue(Controller *controller, SlurmJob *job) {
    Time now = controller->engine->now;
    job->held = job->is_requeued ? NOT_HELD : dependency_hold(controller, job->sbatch);
    if (job->held == HELD_FOR_EVER && job->sbatch->kills_on_invalid_dependency)
        cancel_at(controller, job, now);
    if (job->held == NOT_HELD && job->begin > now) {
        job->held = HELD_UNTIL_BEGIN;
        timer_set(controller, &job->begin_timer, (SlurmTimer){begin, job, .time = job->begin});
    }
    if (job->held != NOT_HELD) return;
    job->eligible = now;
    job->joined = ++controller->serials;
    line_add(controller, job);
    controller->changes++;
}

void release_dependents(Controller *controller) {
    if (!controller->awaited_changed) return;
    controller->awaited_changed = false;
    for (SlurmJob *job = controller->pending.first; job != NULL; job = job->among_pending.next)
        if (job->held == HELD_BY_DEPENDENCY) hold_or_enqueue(controller, job);
}
