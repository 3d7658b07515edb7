#include "metrics/tally.h"

#include "base/cache.h"

#include <string.h>

enum { DURATIONS_IN_MEMORY = 1 << 20 };

static const WorkTally no_work = {.first_submit = TIME_FOREVER, .last_finish = TIME_UNSET};

void tally_init(Tally *tally, const Engine *engine, const Window *window, Spill *spill) {
    uint32_t accounts = engine->scenario->accounts.count;
    *tally = (Tally){.engine = engine,
                     .window = window,
                     .work = g_new(WorkTally, accounts),
                     .resources = g_new0(ResourceTally, (size_t)accounts * engine->width),
                     .waits = durations_new(accounts, DURATIONS_IN_MEMORY, spill),
                     .turnarounds = durations_new(accounts, DURATIONS_IN_MEMORY, spill)};
    for (uint32_t i = 0; i < accounts; i++) tally->work[i] = no_work;
}

void tally_clear(Tally *tally) {
    g_free(tally->work);
    g_free(tally->resources);
    durations_free(tally->waits);
    durations_free(tally->turnarounds);
}

static ResourceTally *resources_of(const Tally *tally, AccountId account) {
    return &tally->resources[(size_t)account * tally->engine->width];
}

void task_excess(const Engine *engine, const Task *task, Int128 *excess) {
    memset(excess, 0, engine->width * sizeof(Int128));
    BAG_FOREACH_SCALAR (entry, task->granted)
        excess[entry->resource] += (Int128)units_of(engine->space, entry);
    BAG_FOREACH_SCALAR (entry, task->stage->spec->demand)
        excess[entry->resource] -= (Int128)units_of(engine->space, entry);
}

void tally_task_started(Tally *tally, const Task *task) {
    if (!window_holds(tally->window, task->start)) return;
    AccountId account = task->stage->job->account;
    tally->work[account].tasks[TASK_RUNNING]++;
    tally->work[account].task_wait += (uint64_t)(task->start - task->ready);
    ResourceTally *resources = resources_of(tally, account);
    BAG_FOREACH_SCALAR (entry, task->stage->spec->demand) {
        resources[entry->resource].written += (Units)entry->exact;
        resources[entry->resource].quantization +=
            (Units)amount_quantization(tally->engine->space, entry->booked, entry->exact);
    }
}

static void add_excess(const Tally *tally, const Task *task, double length) {
    const ResourceSpace *space = tally->engine->space;
    ResourceTally *resources = resources_of(tally, task->stage->job->account);
    Int128 excess[MAX_RESOURCES];
    task_excess(tally->engine, task, excess);
    for (uint32_t r = 0; r < tally->engine->width; r++) {
        if (excess[r] == 0) continue;
        double booked = space->arithmetic == ARITHMETIC_FLOAT ? units_value(space, (Units)excess[r])
                                                              : (double)(int64_t)excess[r];
        sum_add(&resources[r].granted_extra, booked * length);
        if (booked > 0) sum_add(&resources[r].waste, booked * length);
    }
}

void tally_task_ended(Tally *tally, const Task *task) {
    AccountId account = task->stage->job->account;
    Time now = tally->engine->now;
    if (task->status != TASK_RUNNING && window_holds(tally->window, now))
        tally->work[account].tasks[task->status]++;
    double length = window_overlap(tally->window, task->start, now);
    ResourceTally *resources = resources_of(tally, account);
    BAG_FOREACH_SCALAR (entry, task->stage->spec->demand) {
        ResourceTally *resource = &resources[entry->resource];
        sum_add(&resource->used, entry->booked * length);
        if (task->status == TASK_LOST) sum_add(&resource->lost, entry->booked * length);
        if (task->status == TASK_PREEMPTED) sum_add(&resource->preempted, entry->booked * length);
    }
    if (task_has_own_grant(task)) add_excess(tally, task, length);
}

void tally_job_ended(Tally *tally, const Job *job) {
    Time submit = job->spec->submit;
    if (!window_holds(tally->window, submit)) return;
    WorkTally *work = &tally->work[job->account];
    work->jobs[job->status]++;
    work->first_submit = MIN(work->first_submit, submit);
    if (job->status != JOB_FINISHED) return;
    work->last_finish = MAX(work->last_finish, job->end);
    work->wait += (uint64_t)(job->start - submit);
    work->turnaround += (uint64_t)(job->end - submit);
    sum_add(&work->bounded_slowdown, job_bounded_slowdown(job));
    durations_add(tally->waits, job->account, job->start - submit);
    durations_add(tally->turnarounds, job->account, job->end - submit);
}

void tally_prefetch(const Tally *tally, AccountId account) {
    prefetch_bytes(&tally->work[account], sizeof(WorkTally));
    const ResourceTally *resources = resources_of(tally, account);
    for (uint32_t r = 0; r < tally->engine->width; r++)
        prefetch_bytes(&resources[r], offsetof(ResourceTally, granted_extra));
}

WorkTally tally_work(const Tally *tally, const Group *group) {
    WorkTally total = no_work;
    for (uint32_t i = 0; i < group->members.count; i++) {
        const WorkTally *work = &tally->work[group->members.at[i]];
        for (size_t j = 0; j < G_N_ELEMENTS(total.jobs); j++) total.jobs[j] += work->jobs[j];
        for (size_t j = 0; j < G_N_ELEMENTS(total.tasks); j++) total.tasks[j] += work->tasks[j];
        total.wait += work->wait;
        total.turnaround += work->turnaround;
        total.task_wait += work->task_wait;
        sum_add(&total.bounded_slowdown, sum_value(work->bounded_slowdown));
        total.first_submit = MIN(total.first_submit, work->first_submit);
        total.last_finish = MAX(total.last_finish, work->last_finish);
    }
    return total;
}

ResourceTally tally_resource(const Tally *tally, const Group *group, ResourceId resource) {
    ResourceTally total = {0};
    for (uint32_t i = 0; i < group->members.count; i++) {
        const ResourceTally *part = &resources_of(tally, group->members.at[i])[resource];
        total.written += part->written;
        total.quantization += part->quantization;
        sum_add(&total.used, sum_value(part->used));
        sum_add(&total.granted_extra, sum_value(part->granted_extra));
        sum_add(&total.waste, sum_value(part->waste));
        sum_add(&total.lost, sum_value(part->lost));
        sum_add(&total.preempted, sum_value(part->preempted));
    }
    return total;
}
