#include "models/queue/fast/time_slicing.h"

#include "base/shortcut.h"
#include "models/queue/fast/running_gangs.h"
#include "models/queue/state/level_ties.h"
#include "policy/registry.h"

/* The first so many that a pass passes over stay out of the index, as they will soon run again. */
enum { MAX_NEXT = 48 };

/* First fit is a scan here. On more agents the placer's index is faster. */
enum { MAX_SCANNED_AGENTS = 4096 };

typedef struct {
    Scheduler scheduler;
    Engine *engine;
    Policy *policy;
    ResourceId resource;
    Slots gangs; /* By the job's slot. */
    RunningGangs running;

    /* Those that wait are in one of `next` and `later`, and a pass merges the two. */
    Gangs next; /* In order. */
    DominancePool pool;
    DominanceIndex later; /* By `amount` and `tasks`. */

    /* Of one pass. */
    uint32_t started;  /* So many of the chosen. */
    Gangs failed;      /* They were tried, and found no room. */
    Gangs passed_over; /* Those, and those that were not worth trying. In order. */
} TimeSlicing;

static void start(Engine *engine, Gang *gang) {
    Job *job = gang->job;
    if (gang->tasks == 1) {
        engine_start_task(engine, job->stages, &(Binding){.agent = gang->agent});
    } else {
        g_autofree Binding *bindings = g_new0(Binding, gang->tasks);
        for (uint32_t i = 0; i < gang->tasks; i++) bindings[i].agent = gang->agents[i];
        engine_start_gang(engine, job->stages, bindings);
    }
    g_assert(job->stages->waiting == 0);
    gang->attained = job->attained;
    gang->works_from = job->works_from;
}

static void start_chosen(TimeSlicing *slicing) {
    while (slicing->started < slicing->running.chosen.count)
        start(slicing->engine, slicing->running.chosen.at[slicing->started++]);
}

/* It asks for no less than one that has failed. See failed_asks.h. */
static bool must_fail(const TimeSlicing *slicing, double amount, uint32_t tasks) {
    for (uint32_t i = slicing->failed.count; i-- > 0;)
        if (slicing->failed.at[i]->amount <= amount && slicing->failed.at[i]->tasks <= tasks)
            return true;
    return false;
}

static void serve_waiting(TimeSlicing *slicing, Gang *gang) {
    if (!must_fail(slicing, gang->amount, gang->tasks)) {
        if (running_gangs_choose(&slicing->running, gang)) {
            if (!slicing->running.is_proposing) start_chosen(slicing);
            return;
        }
        VECTOR_PUSH(slicing->failed, gang);
    }
    VECTOR_PUSH(slicing->passed_over, gang);
}

typedef struct {
    DominanceSearch search;
    const TimeSlicing *slicing;
} LaterSearch;

static bool may_fit(DominanceSearch *search, const DominanceNode *node) {
    return !must_fail(((LaterSearch *)search)->slicing, node->point[0], (uint32_t)node->point[1]);
}

static Gang *gang_at(TimeSlicing *slicing, uint32_t slot) {
    return slots_at(&slicing->gangs, slot);
}

/* The first that is worth trying; or NULL. */
static DominanceNode *first_later(const TimeSlicing *slicing) {
    LaterSearch later = {{.admits = may_fit}, slicing};
    dominance_search(&slicing->later, &later.search);
    return (DominanceNode *)later.search.found;
}

/* Gives each its turn: the displaced, and the waiting of both kinds. */
static void run_pass(TimeSlicing *slicing) {
    DominanceNode *later = first_later(slicing);
    for (uint32_t turn = 0;;) {
        Gang *waiting = turn < slicing->next.count ? slicing->next.at[turn] : NULL;
        bool is_later =
            later != NULL && (waiting == NULL || comes_before(&later->rank, &waiting->rank));
        if (is_later) waiting = gang_at(slicing, later->id);
        Gang *displaced = running_gangs_take_displaced(&slicing->running, waiting);
        if (displaced != NULL) {
            if (running_gangs_keep_in_place(&slicing->running, displaced)) continue;
            engine_preempt_task(slicing->engine, displaced->job->stages->tasks.first);
            serve_waiting(slicing, displaced);
        } else if (is_later) {
            if (!must_fail(slicing, waiting->amount, waiting->tasks)) {
                dominance_remove(&slicing->later, later);
                serve_waiting(slicing, waiting);
            }
            later = first_later(slicing);
        } else if (waiting != NULL) {
            serve_waiting(slicing, waiting);
            turn++;
        } else {
            return;
        }
    }
}

static void wait_for_later(TimeSlicing *slicing, const Gang *gang) {
    dominance_add(&slicing->later, (double[]){gang->amount, gang->tasks}, gang->job->slot,
                  gang->rank);
}

static void renew_waiting(TimeSlicing *slicing) {
    slicing->next.count = 0;
    for (uint32_t i = 0; i < slicing->passed_over.count; i++) {
        Gang *gang = slicing->passed_over.at[i];
        if (tie_is_running(gang->rank.tie))
            gang->rank.tie = tie_of_stopped(slicing->running.passes, i);
        if (i < MAX_NEXT)
            VECTOR_PUSH(slicing->next, gang);
        else
            wait_for_later(slicing, gang);
    }
}

static Time schedule(Scheduler *scheduler) {
    TimeSlicing *slicing = (TimeSlicing *)scheduler;
    run_pass(slicing);
    start_chosen(slicing);
    renew_waiting(slicing);
    running_gangs_end_pass(&slicing->running);
    slicing->started = slicing->failed.count = slicing->passed_over.count = 0;
    if (slicing->engine->tasks_waiting == 0) return TIME_FOREVER;
    Time next = policy_next_quantum(slicing->policy);
    scheduler->longest_timer = MAX(scheduler->longest_timer, next - slicing->engine->now);
    return next;
}

/* What the engine says and asks. The pass knows of the stops that it makes. */

static void agent_changed(Scheduler *scheduler, AgentId id, AgentChange change) {
    TimeSlicing *slicing = (TimeSlicing *)scheduler;
    const Agent *agent = &slicing->engine->agents[id];
    g_assert(change == AGENT_ADDED && agent_is_open(agent));
    slicing->running.total_free += slicing->running.free[id] = agent->free[slicing->resource];
}

/* The policy alone knows whether it weighs time by size. */
static double key_after_a_second(Policy *policy, const Stage *stage) {
    double demand[MAX_RESOURCES];
    AllocsimJob view = policy_view(policy, stage, demand);
    view.attained = 1;
    view.attained_service = view.size;
    return policy->hooks->job_key(policy->state, &policy->cluster, &view);
}

static void tasks_ready(Scheduler *scheduler, Stage *stage, uint32_t count) {
    if (stage->first_retry != NULL) return;
    TimeSlicing *slicing = (TimeSlicing *)scheduler;
    Job *job = stage->job;
    Gang *gang = gang_at(slicing, job->slot);
    *gang = (Gang){.rank = {-stage->spec->priority,
                            .tie = tie_at_back(slicing->running.passes, job->sequence)},
                   .amount = bag_total(stage->spec->demand, slicing->resource),
                   .tasks = count,
                   .rate = key_after_a_second(slicing->policy, stage),
                   .sequence = job->sequence,
                   .job = job,
                   .agents = g_renew(AgentId, gang->agents, count)};
    wait_for_later(slicing, gang);
}

static void task_ended(Scheduler *scheduler, Task *task) {
    if (task->status == TASK_PREEMPTED || task->stage->running > 0) return;
    TimeSlicing *slicing = (TimeSlicing *)scheduler;
    running_gangs_finished(&slicing->running, gang_at(slicing, task->stage->job->slot));
}

static WaitCause why_waiting(Scheduler *scheduler, const Stage *stage) {
    WaitCause cause = WAIT_BEHIND_OTHERS;
    (void)engine_lacks_room(((TimeSlicing *)scheduler)->engine, stage, &cause);
    return cause;
}

static bool verify(Scheduler *scheduler, GError **error) {
    TimeSlicing *slicing = (TimeSlicing *)scheduler;
    const Engine *engine = slicing->engine;
    for (AgentId id = 0; id < slicing->running.agents; id++)
        if (slicing->running.free[id] != engine->agents[id].free[slicing->resource])
            return fail_with(error, ERROR_CHECK, "agent '%s': its room is not the engine's",
                             engine->scenario->agents.at[id].name);
    uint64_t waiting = 0;
    for (const Job *job = engine->alive.first; job != NULL; job = job->alive.next) {
        WaitCause cause = WAIT_BEHIND_OTHERS;
        if (job->stages->waiting == 0) continue;
        waiting++;
        if (!engine_lacks_room(engine, job->stages, &cause))
            return fail_with(error, ERROR_CHECK, "job '%s' waits though it could start",
                             job->spec->id);
    }
    uint64_t queued = slicing->next.count;
    return (dominance_is_sound(&slicing->later, &queued) && queued == waiting) ||
           fail_with(error, ERROR_CHECK, "the queue is not that of the waiting tasks");
}

static void destroy(Scheduler *scheduler) {
    TimeSlicing *slicing = (TimeSlicing *)scheduler;
    for (uint32_t slot = 0; slot < slicing->gangs.block_count * SLOTS_PER_BLOCK; slot++)
        g_free(gang_at(slicing, slot)->agents);
    slots_clear(&slicing->gangs);
    dominance_pool_clear(&slicing->pool);
    running_gangs_clear(&slicing->running);
    g_free(slicing->next.at);
    g_free(slicing->failed.at);
    g_free(slicing->passed_over.at);
    g_free(slicing);
}

static const SchedulerHooks hooks = {
    .on = {.agent_changed = agent_changed, .tasks_ready = tasks_ready, .task_ended = task_ended},
    .schedule = schedule,
    .ask = {.why_waiting = why_waiting, .verify = verify},
    .destroy = destroy,
};

static bool applies(const Engine *engine, Policy *policy) {
    const FeatureSet exact_for = FEATURE_BIT(FEATURE_WEIGHTS) | FEATURE_BIT(FEATURE_POLICY) |
                                 FEATURE_BIT(FEATURE_PRIORITY) | FEATURE_BIT(FEATURE_GANGS);
    const Scenario *scenario = engine->scenario;
    const Checkpoint *checkpoint = &scenario->checkpoint;
    bool takes_turns =
        policy->hooks == policy_find_builtin("las") && policy_next_quantum(policy) != TIME_FOREVER;
    bool has_plain_jobs =
        !scenario->has_divisible_jobs && __builtin_popcountll(scenario->asked_for) == 1;
    bool saves_at_once = (checkpoint->enabled || !checkpoint->given) && checkpoint->save == 0;
    return takes_turns && has_plain_jobs && saves_at_once && scenario->events.count == 0 &&
           scenario->agents.count <= MAX_SCANNED_AGENTS && queue_uses_only(scenario, exact_for) &&
           engine->space->arithmetic == ARITHMETIC_FIXED;
}

Scheduler *time_slicing_new(Engine *engine, Policy *policy) {
    if (!shortcut_enabled(engine->shortcuts, SHORTCUT_TIME_SLICING) || !applies(engine, policy))
        return NULL;
    shortcut_fired(engine->shortcuts, SHORTCUT_TIME_SLICING);
    TimeSlicing *slicing = g_new(TimeSlicing, 1);
    *slicing = (TimeSlicing){.scheduler = {.hooks = &hooks, .checkpoints = true},
                             .engine = engine,
                             .policy = policy,
                             .resource = (ResourceId)g_bit_nth_lsf(engine->scenario->asked_for, -1),
                             .running = running_gangs_new(engine),
                             .gangs = SLOTS_OF(Gang),
                             .pool.width = 2,
                             .later.pool = &slicing->pool};
    return &slicing->scheduler;
}
