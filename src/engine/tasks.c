/* The life of a task: its start, its finish, and being stopped and tried again. */
#include "base/inlining.h"
#include "engine/internal.h"
#include "engine/progress.h"

OUT_OF_LINE static bool has_cards(const Engine *engine, const Stage *stage,
                                  const Binding *binding) {
    CardSet chosen;
    return devices_choose(engine, binding, stage->spec->demand, &chosen);
}

static bool may_start(const Engine *engine, const Stage *stage, const Binding *binding) {
    const Agent *agent = &engine->agents[binding->agent];
    const Constraints *constraints = stage->spec->constraints;
    return agent->up && accounting_has_room(engine, agent, stage->spec->demand) &&
           (!shares_cards(engine) || has_cards(engine, stage, binding)) &&
           (constraints == NULL || constraints_allow(constraints, agent->attributes));
}

/* Tasks that never finish could take turns for ever, and the run must still come to an end. */
static void note_activity(Engine *engine, const Task *task) {
    if (G_LIKELY(task->past == NULL) || task->past->progress.saves == 0 ||
        task_duration(task) != TIME_FOREVER)
        internal(engine)->last_progress = engine->now;
}

static void take_next_waiting(Engine *engine, Stage *stage, Task *task) {
    Retry *retry = stage->first_retry;
    if (retry == NULL) {
        task->index = stage->next_task++;
        task->attempt = 1;
        task->ready = stage->ready;
    } else {
        task->index = retry->index;
        task->attempt = retry->attempt;
        task->ready = retry->ready;
        stage->first_retry = retry->next;
        task->past = retry;
    }
    stage->waiting--;
    engine->tasks_waiting--;
}

static Task *start(Engine *engine, Stage *stage, const Binding *binding) {
    EngineInternal *own = internal(engine);
    AgentId agent_id = binding->agent;
    Bag *granted = binding->granted;
    Agent *agent = &engine->agents[agent_id];
    uint32_t slot = slots_take(&own->tasks);
    Task *task = slots_at(&own->tasks, slot);
    *task = (Task){.stage = stage,
                   .granted = bag_ref(granted != NULL ? granted : stage->spec->demand),
                   .start = engine->now,
                   .stopped = TIME_UNSET,
                   .agent = agent_id,
                   .slot = slot,
                   .due_order = NOT_DUE};
    take_next_waiting(engine, stage, task);
    LIST_PREPEND(agent->tasks, task, on_agent);
    LIST_PREPEND(stage->tasks, task, in_stage);
    stage->running++;
    engine->tasks_running++;
    accounting_charge(engine, agent, stage, 1);
    if (engine->cards != NULL) devices_task_started(engine, task, binding);

    Time work = scenario_time_on(engine->scenario, stage->spec, agent_id,
                                 time_left(task_duration(task), task->past));
    task->finish = time_add(engine->now, time_add(restore_time(engine, task->past), work));
    if (task->finish != TIME_FOREVER)
        task->due_order = calendar_push(own->finishes, task->finish, slot);
    if (stage->job->start == TIME_UNSET) {
        stage->job->start = engine->now;
        job_leave_backlog(engine, stage->job);
    }
    progress_note_start(engine, task);
    note_activity(engine, task);
    NOTIFY(engine, task_started, observer, task);
    return task;
}

Task *engine_start_task(Engine *engine, Stage *stage, const Binding *binding) {
    AgentId agent = binding->agent;
    g_assert(agent < engine->scenario->agents.count);
    g_assert(stage->waiting > 0 && (!stage->spec->gang || gang_waiting(stage) == 1));
    if (!may_start(engine, stage, binding) || !engine_spread_allows(engine, stage, agent))
        return NULL;
    return start(engine, stage, binding);
}

Task *engine_start_bound_task(Engine *engine, Stage *stage, AgentId agent) {
    g_assert(agent < engine->scenario->agents.count && stage->waiting > 0 && !stage->spec->gang);
    Agent *host = &engine->agents[agent];
    Binding binding = {.agent = agent};
    if (!host->up || (engine->cards != NULL && !has_cards(engine, stage, &binding))) return NULL;
    host->overbooked |= !accounting_has_room(engine, host, stage->spec->demand);
    return start(engine, stage, &binding);
}

/* Charges a task to the exact amounts alone, which can be put back without a trace. */
static void charge_tentatively(const Engine *engine, Binding *binding, const StageSpec *spec,
                               int sign) {
    Agent *agent = &engine->agents[binding->agent];
    if (shares_cards(engine)) {
        if (sign > 0) (void)devices_choose(engine, binding, spec->demand, &binding->cards);
        cards_take(engine_cards(engine, binding->agent), spec->demand, &binding->cards, sign);
    }
    if (spec->spread) agent->claimed = sign > 0;
    if (agent->exact_free != NULL)
        accounting_add_exact(engine, spec->demand, -sign, agent->exact_free);
    else
        bag_accumulate(spec->demand, -sign, agent->free);
}

/* Returns how many tasks it charged before the first that does not fit. */
static uint32_t charge_gang_tentatively(const Engine *engine, const Stage *stage,
                                        Binding *bindings) {
    uint32_t charged = 0;
    GANG_FOREACH (member, stage) {
        for (uint32_t i = 0; i < member->waiting; i++, charged++) {
            Binding *binding = &bindings[charged];
            if (!may_start(engine, member, binding) ||
                (member->spec->spread && engine->agents[binding->agent].claimed))
                return charged;
            charge_tentatively(engine, binding, member->spec, 1);
        }
    }
    return charged;
}

bool engine_start_gang(Engine *engine, Stage *stage, Binding *bindings) {
    g_assert(stage->spec->gang && gang_waiting(stage) > 0);
    uint32_t charged = charge_gang_tentatively(engine, stage, bindings);
    uint32_t at = 0;
    GANG_FOREACH (member, stage)
        for (uint32_t i = 0; i < member->waiting && at < charged; i++)
            charge_tentatively(engine, &bindings[at++], member->spec, -1);
    if (charged < gang_waiting(stage)) return false;
    GANG_FOREACH (member, stage)
        for (; member->waiting > 0; bindings++) bindings->task = start(engine, member, bindings);
    return true;
}

static bool is_live(void *engine, const Due *due) {
    return task_due(engine, due) != NULL;
}

/* Keeps the first entry of the calendar a live one, and the cancelled ones a bounded part of it. */
OUT_OF_LINE static void drop_cancelled_finishes(Engine *engine) {
    enum { CANCELLED_PER_TASK = 4, LEAST_FILTERED = 256 };
    EngineInternal *own = internal(engine);
    if (own->finishes_cancelled > CANCELLED_PER_TASK * engine->tasks_running + LEAST_FILTERED) {
        calendar_filter(own->finishes, is_live, engine);
        own->finishes_cancelled = 0;
    }
    for (; own->finishes_cancelled > 0 && !is_live(engine, &own->finishes->first);
         own->finishes_cancelled--)
        calendar_pop(own->finishes);
}

static void cancel_finish(Engine *engine, Task *task) {
    if (task->due_order == NOT_DUE) return;
    task->due_order = NOT_DUE;
    internal(engine)->finishes_cancelled++;
    drop_cancelled_finishes(engine);
}

static void task_end(Engine *engine, Task *task, TaskStatus status) {
    EngineInternal *own = internal(engine);
    Stage *stage = task->stage;
    Agent *agent = &engine->agents[task->agent];
    LIST_REMOVE(agent->tasks, task, on_agent);
    LIST_REMOVE(stage->tasks, task, in_stage);

    cancel_finish(engine, task);
    progress_note_end(engine, task, status);
    engine->tasks_saving -= task_is_saving(task);
    task->status = status;
    task->finish = engine->now;
    stage->running--;
    stage->finished += status == TASK_FINISHED;
    engine->tasks_running--;
    note_activity(engine, task);
    accounting_charge(engine, agent, stage, -1);
    if (task->cards != NULL) devices_task_ended(engine, task);

    NOTIFY(engine, task_ended, observer, task);
    own->scheduler->hooks->on.task_ended(own->scheduler, task);
    bag_unref(task->granted);
    if (task->past != NULL) slots_give(&own->retries, task->past->slot);
    slots_give(&own->tasks, task->slot);
}

/* Returns whether it gets another attempt. */
static bool queue_retry(Engine *engine, const Task *task, TaskStatus status) {
    TaskProgress progress = progress_after(engine, task, status);
    if (task->attempt - progress.saves >= engine->scenario->max_attempts) return false;
    stage_queue_retry(engine, task->stage,
                      (Retry){.ready = engine->now,
                              .index = task->index,
                              .attempt = task->attempt + 1,
                              .progress = progress});
    return true;
}

/* The tasks of a gang are all at the same attempt, so either all get another or none does. */
static void stop_together(Engine *engine, Stage *stage, TaskStatus status) {
    Job *job = stage->job;
    bool retried = false;
    GANG_FOREACH (member, stage) {
        while (member->tasks.first != NULL) {
            retried = queue_retry(engine, member->tasks.first, status);
            task_end(engine, member->tasks.first, status);
        }
    }
    if (!retried) {
        job->open_stages = 1;
        stage_close_if_idle(engine, stage);
        return;
    }
    GANG_FOREACH (member, stage)
        for (const Retry *retry = member->first_retry; retry != NULL; retry = retry->next)
            member->waiting++;
    job_announce_waiting(engine, job);
}

void engine_stop_task(Engine *engine, Task *task, TaskStatus status) {
    g_assert(task->status == TASK_RUNNING && (status == TASK_LOST || status == TASK_PREEMPTED));
    Stage *stage = task->stage;
    if (stage->job->spec->together) {
        stop_together(engine, stage, status);
        return;
    }
    uint32_t retries = 0;
    do {
        retries += queue_retry(engine, task, status);
        task_end(engine, task, status);
        task = stage->tasks.first;
    } while (stage->spec->gang && task != NULL);
    if (retries > 0)
        stage_add_waiting(engine, stage, retries);
    else
        stage_close_if_idle(engine, stage);
}

void engine_kill_task(Engine *engine, Task *task, TaskStatus status) {
    g_assert(task->status == TASK_RUNNING && (status == TASK_TIMEOUT || status == TASK_PREEMPTED));
    Stage *stage = task->stage;
    Job *job = stage->job;
    *(status == TASK_TIMEOUT ? &job->timed_out : &job->was_killed) = true;
    task_end(engine, task, status);
    GANG_FOREACH (member, stage)
        while (member->spec->gang && member->tasks.first != NULL)
            task_end(engine, member->tasks.first, status);
    if (job->spec->together) job->open_stages = 1;
    stage_close_if_idle(engine, stage);
}

void engine_cancel_job(Engine *engine, Job *job, const char *reason) {
    for (Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job)
        while (stage->tasks.first != NULL) task_end(engine, stage->tasks.first, TASK_LOST);
    end_job(engine, job, JOB_UNFINISHED, reason);
}

static void begin_saving(Engine *engine, Task *task, Time length) {
    EngineInternal *own = internal(engine);
    cancel_finish(engine, task);
    progress_note_stop(engine, task);
    task->stopped = engine->now;
    task->finish = time_add(engine->now, length);
    task->due_order = calendar_push(own->finishes, task->finish, task->slot);
    engine->tasks_saving++;
    NOTIFY(engine, task_saving, observer, task);
}

bool engine_preempt_task(Engine *engine, Task *task) {
    g_assert(task->status == TASK_RUNNING && !task_is_saving(task));
    if (engine->checkpoint.save == 0) {
        engine_stop_task(engine, task, TASK_PREEMPTED);
        return true;
    }
    engine_evict_task(engine, task, 0);
    return false;
}

void engine_evict_task(Engine *engine, Task *task, Time grace) {
    g_assert(task->status == TASK_RUNNING && !task_is_saving(task) && grace != TIME_FOREVER);
    GANG_FOREACH_TASK (peer, task) begin_saving(engine, peer, MAX(grace, engine->checkpoint.save));
}

void tasks_finish_first(Engine *engine) {
    EngineInternal *own = internal(engine);
    Task *task = slots_at(&own->tasks, own->finishes->first.subject);
    task->due_order = NOT_DUE;
    calendar_pop(own->finishes);
    if (own->finishes_cancelled > 0) drop_cancelled_finishes(engine);
    prefetch_finishes(engine);
    if (G_UNLIKELY(task_is_saving(task))) {
        engine_stop_task(engine, task, TASK_PREEMPTED);
        return;
    }
    Stage *stage = task->stage;
    task_end(engine, task, TASK_FINISHED);
    stage_close_if_idle(engine, stage);
}
