#include "models/queue/state/running_order.h"

#include "engine/progress.h"
#include "models/queue/state/fast/like_stages.h"
#include "models/queue/state/level_ties.h"

#define NO_EXPIRY UINT64_MAX

typedef struct {
    LIST(RunningStage) stages; /* Those that are ready, unfinished and not withheld. */
    uint64_t round;            /* The last that went through them. */
} DivisibleJob;

RunningOrder *running_order_new(const ClusterState *cluster, Policy *policy, PendingQueue *queue,
                                bool is_greedy) {
    RunningOrder order = {.engine = cluster->engine,
                          .policy = policy,
                          .queue = queue,
                          .records = SLOTS_OF(RunningStage),
                          .jobs = SLOTS_OF(DivisibleJob),
                          .like_stages = is_greedy ? like_stages_new(cluster, policy) : NULL,
                          .has_levels = (policy->hooks->flags & ALLOCSIM_KEYS_ARE_LEVELS) != 0};
    return g_memdup2(&order, sizeof order);
}

void running_order_free(RunningOrder *order) {
    if (order == NULL) return;
    slots_clear(&order->records);
    slots_clear(&order->jobs);
    time_heap_clear(&order->expiries);
    g_free(order->stages.at);
    g_free(order->changed.at);
    g_free(order->stopped.at);
    g_free(order);
}

static RunningStage *record_of(RunningOrder *order, const Stage *stage) {
    return slots_at(&order->records, gang_first(stage)->slot);
}

static DivisibleJob *job_of(RunningOrder *order, const Job *job) {
    return slots_at(&order->jobs, job->slot);
}

/* Of the first stage that does not come before `rank`. */
static uint32_t position_of(const RunningOrder *order, const Rank *rank) {
    uint32_t low = 0;
    for (uint32_t high = order->stages.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (rank_before(&order->stages.at[middle]->rank, rank))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void list(RunningOrder *order, RunningStage *running) {
    uint32_t at = position_of(order, &running->rank);
    VECTOR_PUSH(order->stages, running);
    RunningStage **place = order->stages.at + at;
    memmove(place + 1, place, (order->stages.count - 1 - at) * sizeof(RunningStage *));
    *place = running;
    running->listed = true;
    order->divisible += running->is_divisible;
}

static void unlist(RunningOrder *order, RunningStage *running) {
    uint32_t at = position_of(order, &running->rank);
    while (order->stages.at[at] != running) at++;
    RunningStage **place = order->stages.at + at;
    memmove(place, place + 1, (--order->stages.count - at) * sizeof(RunningStage *));
    running->listed = false;
    running->expiry_order = NO_EXPIRY;
    order->divisible -= running->is_divisible;
}

static void note_change(RunningOrder *order, RunningStage *running) {
    if (!running->changed) VECTOR_PUSH(order->changed, running);
    running->changed = true;
}

/* A stage that goes on from where a parent has just ended takes that one's place in its level. */
static uint64_t first_tie(RunningOrder *order, const PendingStage *pending) {
    const Stage *stage = pending->ask.stage;
    for (uint32_t i = 0; stage->spec->after_count > 0 && i < order->stopped.count; i++) {
        const RunningStage *ended = order->stopped.at[i];
        if (ended->stage != NULL && ended->stage->job == stage->job &&
            ended->stage->finished == ended->stage->spec->tasks &&
            ended->rank.key == pending->rank.key)
            return ended->rank.tie;
    }
    return tie_at_back(order->passes, stage->job->sequence);
}

void running_order_began_waiting(RunningOrder *order, PendingStage *pending) {
    Stage *stage = pending->ask.stage;
    RunningStage *own = record_of(order, stage);
    if (stage->first_retry != NULL) {
        pending->rank.tie = own->rank.tie;
        if (order->in_pass) pending->rank.key = own->rank.key;
        return;
    }
    for (uint32_t r = 0; r < order->engine->width; r++)
        order->most_wanted[r] = MAX(order->most_wanted[r], ask_wanted(&pending->ask, r));
    if (order->has_levels) pending->rank.tie = first_tie(order, pending);
    own->sequence = (uint32_t)stage->job->sequence;
    own->is_divisible = !job_is_one_gang(stage->job);
    if (!own->is_divisible) return;
    own->stage = stage;
    own->rank = pending->rank;
    own->view = NULL;
    DivisibleJob *job = job_of(order, stage->job);
    LIST_APPEND(job->stages, own, in_job);
    if (order->like_stages != NULL) like_stages_began_waiting(order->like_stages, pending);
    if (stage->job->start != TIME_UNSET) note_change(order, own);
}

/* The next of the stages that were withheld behind it takes its place. */
static void hand_over(RunningOrder *order, const RunningStage *leader,
                      const PendingStage *pending) {
    if (order->like_stages == NULL || !leader->is_divisible) return;
    PendingStage *next = like_stages_hand_over(order->like_stages, pending);
    if (next == NULL) return;
    const Stage *stage = next->ask.stage;
    RunningStage *own = record_of(order, stage);
    own->rank = leader->rank;
    next->rank = pending->rank;
    own->rank.order = next->rank.order = stage->index;
    DivisibleJob *job = job_of(order, stage->job);
    LIST_APPEND(job->stages, own, in_job);
    pending_enqueue(order->queue, next);
}

void running_order_set_aside(RunningOrder *order, PendingStage *pending) {
    hand_over(order, record_of(order, pending->ask.stage), pending);
    pending_set_aside(order->queue, pending);
}

static void note_tasks(RunningStage *running, const Stage *stage) {
    running->first_task = gang_task_from(gang_first(stage));
    const StageSpec *spec = running->first_task->stage->spec;
    running->is_lone = spec->tasks == 1 && !stage->job->spec->together;
    running->is_gang = spec->gang;
    running->preemptible = spec->preemptible;
}

void running_order_started(RunningOrder *order, const PendingStage *pending) {
    RunningStage *running = record_of(order, pending->ask.stage);
    hand_over(order, running, pending);
    note_tasks(running, pending->ask.stage);
    note_change(order, running);
    if (running->listed) return;
    running->stage = gang_first(pending->ask.stage);
    running->rank = pending->rank;
    running->view = pending_keep_view(order->queue, running->stage);
    list(order, running);
}

static bool is_at_work(const Stage *stage) {
    GANG_FOREACH (member, stage)
        for (const Task *task = member->tasks.first; task != NULL; task = task->in_stage.next)
            if (!task_is_saving(task)) return true;
    return false;
}

void running_order_stopped(RunningOrder *order, const Stage *stage) {
    RunningStage *running = record_of(order, stage);
    if (running->is_divisible && stage->finished == stage->spec->tasks) {
        DivisibleJob *job = job_of(order, stage->job);
        LIST_REMOVE(job->stages, running, in_job);
    }
    if (!running->listed) return;
    if (!running->changed) VECTOR_PUSH(order->stopped, running);
    note_change(order, running);
    if (is_at_work(stage))
        note_tasks(running, stage);
    else
        unlist(order, running);
}

void running_order_job_ended(RunningOrder *order, const Job *job) {
    for (const Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job)
        record_of(order, stage)->stage = NULL;
    if (!job_is_one_gang(job)) *job_of(order, job) = (DivisibleJob){0};
}

/* Its waiting tasks have the same rank. */
static void tell_queue(RunningOrder *order, const RunningStage *running) {
    if (gang_waiting(running->stage) > 0)
        pending_rerank(order->queue, pending_stage_of(order->queue, running->stage), running->rank);
}

static inline void ask_key(RunningOrder *order, RunningStage *running) {
    double key = pending_job_key(order->queue, running->view, running->stage);
    if (order->has_levels && key != running->rank.key)
        running->rank.tie = tie_at_back(order->passes, running->sequence);
    running->rank.key = key;
    if (running->is_divisible) tell_queue(order, running);
}

/* The first of the stages of its job, if that is divisible, and once in a round. Else NULL. */
static RunningStage *visit_job(RunningOrder *order, const RunningStage *running) {
    if (running->stage == NULL || !running->is_divisible) return NULL;
    DivisibleJob *job = job_of(order, running->stage->job);
    if (job->round == order->round) return NULL;
    job->round = order->round;
    return job->stages.first;
}

/* The stages of a job share its progress. So the keys of those that wait change with that of one
 * that runs, and the keys of those that run may expire at another time. */
static void ask_rest_of_job(RunningOrder *order, const RunningStage *running) {
    for (RunningStage *other = visit_job(order, running); other != NULL;
         other = other->in_job.next) {
        if (other->listed && order->keys_last) note_change(order, other);
        if (!other->listed && other->stage->waiting > 0) ask_key(order, other);
    }
}

static void ask_rest_of_changed_jobs(RunningOrder *order) {
    order->round++;
    for (uint32_t i = 0; i < order->changed.count; i++)
        ask_rest_of_job(order, order->changed.at[i]);
}

static void withhold_like_stages(RunningOrder *order, const RunningStage *running) {
    RunningStage *next = visit_job(order, running);
    if (next == NULL || next->in_job.next == NULL) return;
    DivisibleJob *job = job_of(order, running->stage->job);
    like_stages_begin(order->like_stages);
    while (next != NULL) {
        const Stage *stage = next->stage;
        next = next->in_job.next;
        if (stage->waiting == 0) continue;
        PendingStage *follower =
            like_stages_match(order->like_stages, pending_stage_of(order->queue, stage));
        if (follower == NULL) continue;
        pending_withhold(order->queue, follower);
        RunningStage *withheld = record_of(order, follower->ask.stage);
        LIST_REMOVE(job->stages, withheld, in_job);
    }
}

/* An insertion sort, as few have changed places. */
void running_order_refresh(RunningOrder *order) {
    if (order->is_current || order->keys_last) return;
    order->is_current = true;
    RunningStage **stages = order->stages.at;
    for (uint32_t i = 0; i < order->stages.count; i++) {
        RunningStage *running = stages[i];
        ask_key(order, running);
        if (order->divisible > 0) ask_rest_of_job(order, running);
        uint32_t at = i;
        for (; at > 0 && rank_before(&running->rank, &stages[at - 1]->rank); at--)
            stages[at] = stages[at - 1];
        stages[at] = running;
    }
}

static void ask_one_key(RunningOrder *order, RunningStage *running) {
    unlist(order, running);
    ask_key(order, running);
    list(order, running);
}

static Time next_expiry(RunningOrder *order) {
    TimeHeap *heap = &order->expiries;
    while (heap->entries.count > 0) {
        const RunningStage *running = slots_at(&order->records, heap->entries.at[0].subject);
        if (running->expiry_order == heap->entries.at[0].order) break;
        time_heap_pop(heap);
    }
    return time_heap_next(heap);
}

void running_order_begin_pass(RunningOrder *order) {
    order->in_pass = true;
    order->is_current = false;
    order->keys_last = order->policy->hooks->job_key_expires != NULL &&
                       !policy_job_keys_follow_time(order->policy->hooks) &&
                       policy_next_quantum(order->policy) == TIME_FOREVER;
    while (next_expiry(order) <= order->engine->now) {
        RunningStage *running = slots_at(&order->records, time_heap_pop(&order->expiries).subject);
        ask_one_key(order, running);
        note_change(order, running);
    }
    ask_rest_of_changed_jobs(order);
    if (order->divisible > 0 && !pending_is_empty(order->queue)) running_order_refresh(order);
}

/* They keep their order, so the list stays sorted. Unless every key was asked for, those that are
 * not yet ahead are among the changed, which are sorted last first. */
static void move_running_ahead(RunningOrder *order) {
    uint32_t count = order->is_current ? order->stages.count : order->changed.count;
    for (uint32_t i = 0; i < count; i++) {
        RunningStage *running =
            order->is_current ? order->stages.at[i] : order->changed.at[count - 1 - i];
        if (tie_is_running(running->rank.tie) || !running->listed) continue;
        running->rank.tie = ++order->promoted;
        if (order->divisible > 0) tell_queue(order, running);
    }
}

static int last_first(const void *a, const void *b) {
    const Rank *left = &(*(RunningStage *const *)a)->rank;
    const Rank *right = &(*(RunningStage *const *)b)->rank;
    return rank_before(left, right) - rank_before(right, left);
}

static void settle_change(RunningOrder *order, RunningStage *running) {
    if (running->listed) {
        Time expiry = policy_key_expiry(order->policy, running->stage);
        running->expiry_order = expiry == TIME_FOREVER ? NO_EXPIRY
                                                       : time_heap_push(&order->expiries, expiry, 0,
                                                                        running->stage->slot);
        return;
    }
    if (order->has_levels && tie_is_running(running->rank.tie))
        running->rank.tie = TIE_STOPPED - ++order->demoted;
    if (gang_waiting(running->stage) == 0) return;
    running->rank.key = policy_gang_key(order->policy, running->stage);
    tell_queue(order, running);
}

Time running_order_end_pass(RunningOrder *order) {
    ask_rest_of_changed_jobs(order);
    for (uint32_t i = 0; order->keys_last && i < order->changed.count; i++)
        if (order->changed.at[i]->listed) ask_one_key(order, order->changed.at[i]);
    if (order->has_levels && (order->changed.count > 0 || order->is_current)) {
        if (order->changed.count > 1)
            qsort(order->changed.at, order->changed.count, sizeof(RunningStage *), last_first);
        move_running_ahead(order);
    }
    for (uint32_t i = 0; i < order->changed.count; i++) {
        RunningStage *running = order->changed.at[i];
        running->changed = false;
        if (running->stage != NULL) settle_change(order, running);
    }
    order->round++;
    for (uint32_t i = 0; order->like_stages != NULL && i < order->changed.count; i++)
        withhold_like_stages(order, order->changed.at[i]);
    order->changed.count = order->stopped.count = 0;
    order->in_pass = false;
    order->passes++;
    return next_expiry(order);
}
