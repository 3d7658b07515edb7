/* The life of a job: its arrival, its stages becoming ready, and its end.
 *
 * A stage is open from when its parents have finished until it has no task waiting or running.
 * A job ends when no stage is open. */
#include "base/inlining.h"
#include "engine/internal.h"
#include "engine/progress.h"

static void announce_waiting(Engine *engine, Stage *stage, uint32_t count) {
    engine->tasks_waiting += count;
    NOTIFY(engine, tasks_ready, observer, stage, count);
    internal(engine)->scheduler->hooks->on.tasks_ready(internal(engine)->scheduler, stage, count);
}

void stage_add_waiting(Engine *engine, Stage *stage, uint32_t count) {
    stage->waiting += count;
    announce_waiting(engine, stage, count);
}

void job_announce_waiting(Engine *engine, Job *job) {
    for (Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job)
        if (stage->waiting > 0) announce_waiting(engine, stage, stage->waiting);
}

void stage_queue_retry(Engine *engine, Stage *stage, Retry given) {
    given.slot = slots_take(&internal(engine)->retries);
    Retry *retry = slots_at(&internal(engine)->retries, given.slot);
    *retry = given;
    *(stage->first_retry != NULL ? &stage->last_retry->next : &stage->first_retry) = retry;
    stage->last_retry = retry;
}

static void open_together(Engine *engine, Job *job) {
    for (Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job) {
        stage->ready = engine->now;
        stage->waiting = stage->spec->tasks;
    }
    job->open_stages = job->spec->stage_count;
    job_announce_waiting(engine, job);
}

static void make_ready(Engine *engine, Stage *stage) {
    stage->ready = engine->now;
    stage->due_order = NOT_DUE;
    internal(engine)->last_arrival = engine->now;
    stage_add_waiting(engine, stage, stage->spec->tasks);
}

static void open_stage(Engine *engine, Stage *stage) {
    stage->job->open_stages++;
    Time ready = time_add(engine->now, stage->spec->delay);
    if (ready == engine->now)
        make_ready(engine, stage);
    else if (ready != TIME_FOREVER)
        stage->due_order = time_heap_push(&internal(engine)->delays, ready, 0, stage->slot);
}

OUT_OF_LINE static void link_parents(const Job *job) {
    g_autofree Stage **by_index = g_new(Stage *, job->spec->stage_count);
    for (Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job)
        by_index[stage->index] = stage;
    for (Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job) {
        for (uint32_t i = 0; i < stage->spec->after_count; i++) {
            Stage *parent = by_index[stage->spec->after[i]];
            if (parent->children == NULL) parent->children = g_ptr_array_new();
            g_ptr_array_add(parent->children, stage);
        }
    }
    progress_measure_chains(by_index, job->spec->stage_count);
}

static inline void add_stages(Engine *engine, Job *job) {
    bool has_parents = false;
    for (uint32_t index = job->spec->stage_count; index-- > 0;) {
        const StageSpec *spec = &job->spec->stages[index];
        uint32_t slot = slots_take(&internal(engine)->stages);
        Stage *stage = slots_at(&internal(engine)->stages, slot);
        /* The slot keeps its array of children from one user to the next. */
        *stage = (Stage){.job = job,
                         .spec = spec,
                         .ready = TIME_UNSET,
                         .index = index,
                         .slot = slot,
                         .unfinished_parents = spec->after_count,
                         .next_in_job = job->stages,
                         .due_order = NOT_DUE,
                         .children = stage->children};
        if (G_UNLIKELY(stage->children != NULL)) g_ptr_array_set_size(stage->children, 0);
        job->stages = stage;
        job->tasks += spec->tasks;
        has_parents |= spec->after_count > 0;
    }
    if (has_parents) link_parents(job);
    job->parts = NULL;
    if (job->spec->stage_count > STAGES_PER_LEAF) progress_divide(job);
}

/* A job for a role that its framework has dropped goes to the framework's first role instead. */
static AccountId account_in_force(const Engine *engine, AccountId account) {
    const Event *roles = engine->frameworks[engine->scenario->accounts.at[account].framework].roles;
    if (roles == NULL) return account;
    for (uint32_t i = 0; i < roles->account_count; i++)
        if (roles->accounts[i] == account) return account;
    return roles->accounts[0];
}

static uint32_t class_of(const Scenario *scenario, const JobSpec *spec) {
    if (scenario->classes == NULL) return NO_ID;
    return job_class_find(scenario->classes, names_count(scenario->class_names), spec);
}

static Job *new_job(Engine *engine, const JobSpec *spec) {
    AccountId id = account_in_force(engine, spec->account);
    const Account *account = &engine->scenario->accounts.at[id];
    uint32_t slot = slots_take(&internal(engine)->jobs);
    Job *job = slots_at(&internal(engine)->jobs, slot);
    *job = (Job){.spec = spec,
                 .submitted = spec,
                 .partition = spec->sbatch != NULL && spec->sbatch->partition_count > 0
                                  ? spec->sbatch->partitions[0]
                                  : NO_ID,
                 .sequence = engine->jobs_submitted++,
                 .account = id,
                 .framework = account->framework,
                 .role = account->role,
                 .size_class = class_of(engine->scenario, spec),
                 .slot = slot,
                 .start = TIME_UNSET,
                 .end = TIME_UNSET};
    LIST_APPEND(engine->alive, job, alive);
    add_stages(engine, job);
    return job;
}

static inline void discard_stages(Engine *engine, Job *job) {
    EngineInternal *own = internal(engine);
    for (Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job) {
        for (const Retry *retry = stage->first_retry; retry != NULL; retry = retry->next)
            slots_give(&own->retries, retry->slot);
        for (const Task *task = stage->tasks.first; task != NULL; task = task->in_stage.next)
            bag_unref(task->granted);
        engine->tasks_waiting -= stage->waiting;
        stage->due_order = NOT_DUE;
        slots_give(&own->stages, stage->slot);
    }
    if (job->parts != NULL) g_free(job->parts);
    if (job->spec == job->submitted) return;
    for (uint32_t i = 0; i < job->spec->stage_count; i++) bag_unref(job->spec->stages[i].demand);
    g_free((JobSpec *)job->spec);
}

/* The stage waits whole, as `like` did. */
static void wait_again(Engine *engine, Stage *stage, Time ready, const Retry *like) {
    stage->ready = ready;
    stage->waiting = stage->spec->tasks;
    engine->tasks_waiting += stage->waiting;
    while (like->attempt > 1 && stage->next_task < stage->waiting)
        stage_queue_retry(engine, stage,
                          (Retry){.ready = like->ready,
                                  .index = stage->next_task++,
                                  .attempt = like->attempt,
                                  .progress = like->progress});
}

/* Neighbours that are granted the same are one stage. */
static JobSpec *reshaped_spec(const JobSpec *old, const Binding *bindings, uint32_t count) {
    JobSpec *spec = g_malloc(sizeof *spec + count * sizeof(StageSpec));
    *spec = *old;
    spec->stages = (StageSpec *)(spec + 1);
    spec->stage_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || !bag_equal(bindings[i].granted, bindings[i - 1].granted))
            spec->stages[spec->stage_count++] = (StageSpec){.demand = bag_ref(bindings[i].granted),
                                                            .duration = old->critical_path,
                                                            .estimate = old->stages->estimate,
                                                            .priority = old->stages->priority,
                                                            .gang = true,
                                                            .preemptible = old->stages->preemptible,
                                                            .spread = true};
        spec->stages[spec->stage_count - 1].tasks++;
    }
    spec->together = spec->stage_count > 1;
    return spec;
}

void engine_reshape_job(Engine *engine, Job *job, const Binding *bindings, uint32_t count) {
    const Stage *first = job->stages;
    g_assert(count > 0 && first->spec->gang && gang_waiting(first) == job->tasks);
    Time ready = first->ready;
    Retry retry = first->first_retry != NULL ? *first->first_retry : (Retry){.attempt = 1};
    JobSpec *spec = reshaped_spec(job->spec, bindings, count);

    GANG_FOREACH (member, first) NOTIFY(engine, tasks_withdrawn, observer, member);
    discard_stages(engine, job);
    job->spec = spec;
    job->stages = NULL;
    job->tasks = 0;
    job->changes++;
    job->open_stages = spec->stage_count;
    add_stages(engine, job);
    GANG_FOREACH (member, job->stages) wait_again(engine, member, ready, &retry);
    GANG_FOREACH (member, job->stages)
        NOTIFY(engine, tasks_ready, observer, member, member->waiting);
}

void engine_set_partition(Engine *engine, Job *job, uint32_t partition) {
    for (const Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job)
        if (stage->running > 0 || job->partition == partition) return;
    for (const Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job)
        if (stage->waiting > 0) NOTIFY(engine, tasks_withdrawn, observer, stage);
    job->partition = partition;
    for (const Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job)
        if (stage->waiting > 0) NOTIFY(engine, tasks_ready, observer, stage, stage->waiting);
}

void job_discard(Engine *engine, Job *job) {
    EngineInternal *own = internal(engine);
    discard_stages(engine, job);
    LIST_REMOVE(engine->alive, job, alive);
    own->source->release(own->source, job->submitted);
    slots_give(&own->jobs, job->slot);
}

static void report_end(Engine *engine, Job *job, JobStatus status, const char *reason) {
    job->status = status;
    job->reason = reason;
    if (status == JOB_FINISHED || status == JOB_TIMEOUT) job->end = engine->now;
    engine->jobs_ended++;
    NOTIFY(engine, job_ended, observer, job);
}

void end_job(Engine *engine, Job *job, JobStatus status, const char *reason) {
    report_end(engine, job, status, reason);
    if (job->start == TIME_UNSET) job_leave_backlog(engine, job);
    if (status != JOB_REJECTED) TELL(engine, on.job_ended, job);
    job_discard(engine, job);
}

static const char *why_rejected(Engine *engine, const Job *job) {
    if (engine->frameworks[job->framework].removed) return "its framework was removed";
    Scheduler *scheduler = internal(engine)->scheduler;
    bool is_models_own = (scheduler->reads_sbatch && sbatch_has_shape(job->spec->sbatch)) ||
                         (scheduler->reads_pods && job_spec_is_pod(job->spec));
    const char *reason = is_models_own ? NULL : feasibility_refuses(engine, job->spec);
    if (reason != NULL || scheduler->hooks->ask.refuses == NULL) return reason;
    JobSpec as_submitted = *job->spec;
    as_submitted.account = job->account;
    return scheduler->hooks->ask.refuses(scheduler, &as_submitted);
}

void framework_register(Engine *engine, FrameworkId id) {
    FrameworkState *framework = &engine->frameworks[id];
    if (framework->registered || framework->removed) return;
    *framework = (FrameworkState){
        .registered = true, .active = true, .order = internal(engine)->frameworks_registered++};
    TELL(engine, on.framework_changed, id, FRAMEWORK_ADDED);
}

void job_submit(Engine *engine, const JobSpec *spec) {
    if (G_UNLIKELY(spec->sbatch != NULL) && spec->sbatch->cancelled_after != TIME_UNSET) {
        TELL(engine, on.cancelled_job_arrived, spec);
        internal(engine)->source->release(internal(engine)->source, spec);
        return;
    }
    internal(engine)->last_arrival = engine->now;
    FrameworkId framework = engine->scenario->accounts.at[spec->account].framework;
    if (!engine->frameworks[framework].registered) framework_register(engine, framework);
    Job *job = new_job(engine, spec);
    NOTIFY(engine, job_submitted, observer, job);
    const char *reason = why_rejected(engine, job);
    if (reason != NULL) {
        end_job(engine, job, JOB_REJECTED, reason);
        return;
    }
    TELL(engine, on.job_arrived, job);
    if (spec->together) {
        open_together(engine, job);
        return;
    }
    for (Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job)
        if (stage->unfinished_parents == 0) open_stage(engine, stage);
}

void stage_close_if_idle(Engine *engine, Stage *stage) {
    if (stage->waiting + stage->running > 0) return;
    Job *job = stage->job;
    if (stage->finished == stage->spec->tasks) {
        job->finished_stages++;
        for (uint32_t i = 0; stage->children != NULL && i < stage->children->len; i++) {
            Stage *child = stage->children->pdata[i];
            if (--child->unfinished_parents == 0) open_stage(engine, child);
        }
    }
    if (--job->open_stages > 0) return;
    if (job->finished_stages == job->spec->stage_count)
        end_job(engine, job, JOB_FINISHED, NULL);
    else if (job->was_killed)
        end_job(engine, job, JOB_UNFINISHED, "it was preempted, and cancelled");
    else if (job->timed_out)
        end_job(engine, job, JOB_TIMEOUT, NULL);
    else
        end_job(engine, job, JOB_UNFINISHED, "a task used up its max_attempts");
}

/* It changes no accounting, so that the model sees the same state for every job. */
void job_report_unfinished(Engine *engine, Job *job) {
    const char *reason = NULL;
    bool running = false;
    for (const Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job) {
        if (reason == NULL && stage->waiting > 0)
            reason = wait_cause_text(engine_why_waiting(engine, stage));
        for (const Task *task = stage->tasks.first; task != NULL; task = task->in_stage.next) {
            running = true;
            NOTIFY(engine, task_ended, observer, task);
        }
    }
    if (reason == NULL) reason = running ? "still running" : "a stage is still delayed";
    report_end(engine, job, JOB_UNFINISHED, reason);
}

Time stages_next_delay(Engine *engine) {
    TimeHeap *heap = &internal(engine)->delays;
    while (heap->entries.count > 0) {
        const Due *due = &heap->entries.at[0];
        const Stage *stage = slots_at(&internal(engine)->stages, due->subject);
        if (stage->due_order == due->order) return due->time;
        time_heap_pop(heap);
    }
    return TIME_FOREVER;
}

void stages_pass_delays(Engine *engine) {
    while (stages_next_delay(engine) <= engine->now)
        make_ready(engine, slots_at(&internal(engine)->stages,
                                    time_heap_pop(&internal(engine)->delays).subject));
}
