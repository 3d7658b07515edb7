/* In a large run, whatever a task left behind at its start is out of the cache by its finish. The
 * engine knows what comes next, so it has the memory fetched early, while other work goes on. These
 * are only hints: they skip no work and change no state. */
#include "base/cache.h"
#include "base/inlining.h"
#include "engine/internal.h"

/* Otherwise their records stay in the cache anyway. */
static bool has_many_tasks(const Engine *engine) {
    return engine->tasks_running >= 1024;
}

static bool has_many_accounts_at_work(const Engine *engine) {
    return has_many_tasks(engine) && engine->scenario->accounts.count >= 128;
}

static void fetch_from_task(const Engine *engine, const Task *task) {
    prefetch_bytes(task->stage, sizeof(Stage));
    prefetch_bytes(&engine->agents[task->agent], offsetof(Agent, window_order));
    if (task->on_agent.next != NULL) prefetch(&task->on_agent.next->on_agent.previous);
    if (task->on_agent.previous != NULL) prefetch(&task->on_agent.previous->on_agent.next);
}

static void fetch_from_stage(const Engine *engine, const Task *task) {
    prefetch_bytes(task->stage->job, sizeof(Job));
    prefetch_bytes(task->stage->spec, sizeof(StageSpec));
    prefetch(engine->agents[task->agent].free);
    TELL(engine, prefetch.task, task);
}

static void fetch_from_job(const Job *job) {
    prefetch_bytes(job->spec, sizeof(JobSpec));
    if (job->alive.next != NULL) prefetch(&job->alive.next->alive.previous);
    if (job->alive.previous != NULL) prefetch(&job->alive.previous->alive.next);
}

static void fetch_account(Engine *engine, AccountId account, const Job *job) {
    NOTIFY(engine, prefetch, observer, account, job);
    TELL(engine, prefetch.account, account);
}

/* A task moves one place nearer with each call, and each step reads only what the step before has
 * fetched. */
OUT_OF_LINE static void fetch_ahead(Engine *engine, const Due *ahead) {
    prefetch_bytes(slots_at(&internal(engine)->tasks, ahead[4].subject), sizeof(Task));
    const Task *task = task_due(engine, &ahead[3]);
    if (task != NULL) fetch_from_task(engine, task);
    task = task_due(engine, &ahead[2]);
    if (task != NULL) fetch_from_stage(engine, task);
    task = task_due(engine, &ahead[1]);
    if (task != NULL) fetch_from_job(task->stage->job);
    task = task_due(engine, &ahead[0]);
    if (task == NULL) return;
    const Job *job = task->stage->job;
    prefetch(job->spec->id);
    if (has_many_accounts_at_work(engine)) fetch_account(engine, job->account, job);
}

void prefetch_finishes(Engine *engine) {
    if (!has_many_tasks(engine)) return;
    const Due *ahead = calendar_ahead(internal(engine)->finishes);
    if (ahead != NULL) fetch_ahead(engine, ahead);
}

void prefetch_next_job(Engine *engine) {
    if (!has_many_accounts_at_work(engine) || internal(engine)->next_job == NULL) return;
    AccountId account = internal(engine)->next_job->account;
    fetch_account(engine, account, NULL);
    prefetch(&engine->frameworks[engine->scenario->accounts.at[account].framework]);
}
