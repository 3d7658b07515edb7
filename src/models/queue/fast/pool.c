#include "models/queue/fast/pool.h"

#include "base/inlining.h"
#include "base/shortcut.h"
#include "policy/registry.h"

typedef struct {
    Stage *stage;
    Rank rank;
    DominanceNode *entry; /* NULL while it is at the front. */
    double point[];       /* What a task asks for, and then its estimate. */
} PoolStage;

/* What a task may ask for: `most`, if its estimate is at most `brief`, and else `most_if_long`. */
typedef struct {
    const double *most, *most_if_long;
    Time brief;
} PoolAllowance;

enum { FRONT_PLACES = 192 };

/* With what turns down most stages at hand. */
typedef struct {
    double first_amount;
    Time estimate;
    PoolStage *pending;
} FrontPlace;

/* The stages that wait for a pool, in the order of their ranks. The first two hundred or so are in
 * an array, as nothing beats a scan of a queue of the usual length. The rest are in a dominance
 * index. */
typedef struct {
    uint32_t width;
    Slots stages; /* By the stage's slot, which is also the id of its entry. */
    DominancePool pool;
    DominanceIndex rest; /* Empty unless the front is full. */
    uint32_t count, turned_down;
    FrontPlace front[FRONT_PLACES];
} PoolQueue;

/* Nothing is expected to end at the instant at which it starts. */
static Time estimate_of(const PoolStage *pending) {
    return MAX(pending->stage->spec->estimate, 1);
}

static void put_in_front(PoolQueue *queue, PoolStage *pending) {
    uint32_t i = queue->count++;
    for (; i > 0 && rank_before(&pending->rank, &queue->front[i - 1].pending->rank); i--)
        queue->front[i] = queue->front[i - 1];
    queue->front[i] = (FrontPlace){pending->point[0], estimate_of(pending), pending};
    queue->turned_down = MIN(queue->turned_down, i);
    pending->entry = NULL;
}

static void put_in_rest(PoolQueue *queue, PoolStage *pending) {
    pending->entry =
        dominance_add(&queue->rest, pending->point, pending->stage->slot, pending->rank);
}

static void pool_queue_add(PoolQueue *queue, Stage *stage, Rank rank) {
    PoolStage *pending = slots_at(&queue->stages, stage->slot);
    pending->stage = stage;
    pending->rank = rank;
    bag_amounts(stage->spec->demand, queue->width, pending->point);
    pending->point[queue->width] = (double)estimate_of(pending);
    if (queue->count == FRONT_PLACES &&
        rank_before(&rank, &queue->front[queue->count - 1].pending->rank))
        put_in_rest(queue, queue->front[--queue->count].pending);
    if (queue->count < FRONT_PLACES)
        put_in_front(queue, pending);
    else
        put_in_rest(queue, pending);
}

/* The head, or the one that was found last. It stays readable. */
static void pool_queue_remove(PoolQueue *queue, PoolStage *pending) {
    if (pending->entry != NULL) {
        dominance_remove(&queue->rest, pending->entry);
        return;
    }
    if (pending == queue->front[0].pending) queue->turned_down = 0;
    FrontPlace *place = queue->front + queue->turned_down;
    memmove(place, place + 1, (--queue->count - queue->turned_down) * sizeof(FrontPlace));
    if (queue->rest.root == NULL) return;
    DominanceNode *next = queue->rest.root->first;
    put_in_front(queue, slots_at(&queue->stages, next->id));
    dominance_remove(&queue->rest, next);
}

static PoolStage *pool_queue_head(const PoolQueue *queue) {
    return queue->count > 0 ? queue->front[0].pending : NULL;
}

static bool is_allowed(const PoolQueue *queue, const PoolStage *pending,
                       const PoolAllowance *allowance) {
    bool is_brief = estimate_of(pending) <= allowance->brief;
    return point_within(pending->point, is_brief ? allowance->most : allowance->most_if_long,
                        queue->width);
}

typedef struct {
    DominanceSearch search;
    PoolQueue *queue;
    const PoolAllowance *allowance;
} RestSearch;

/* A coordinate does not hold every digit of a very long estimate. */
static bool judge(DominanceSearch *search, const DominanceNode *entry, Rank *rank G_GNUC_UNUSED) {
    const RestSearch *rest = (RestSearch *)search;
    return is_allowed(rest->queue, slots_at(&rest->queue->stages, entry->id), rest->allowance);
}

static void search_under(RestSearch *rest, const double *amounts, Time estimate) {
    double ceiling[MAX_RESOURCES + 1];
    memcpy(ceiling, amounts, rest->queue->width * sizeof(double));
    ceiling[rest->queue->width] = (double)estimate;
    rest->search.ceiling = ceiling;
    dominance_search(&rest->queue->rest, &rest->search);
    rest->search.ceiling = NULL;
}

OUT_OF_LINE static PoolStage *find_in_rest(PoolQueue *queue, const PoolAllowance *allowance) {
    RestSearch rest = {{.judge = judge}, queue, allowance};
    search_under(&rest, allowance->most, allowance->brief);
    if (allowance->brief != TIME_FOREVER)
        search_under(&rest, allowance->most_if_long, TIME_FOREVER);
    return rest.search.found == NULL ? NULL : slots_at(&queue->stages, rest.search.found->id);
}

/* The first within the allowance, or NULL. It goes on behind those that were `turned_down`. */
static PoolStage *pool_queue_find(PoolQueue *queue, const PoolAllowance *allowance) {
    const double bounds[] = {allowance->most[0], allowance->most_if_long[0]};
    Time brief = allowance->brief;
    const FrontPlace *end = queue->front + queue->count;
    const FrontPlace *place = queue->front + queue->turned_down;
    while (place < end && (place->first_amount > bounds[place->estimate > brief] ||
                           (queue->width > 1 && !is_allowed(queue, place->pending, allowance))))
        place++;
    queue->turned_down = (uint32_t)(place - queue->front);
    if (place < end) return place->pending;
    return queue->rest.root == NULL ? NULL : find_in_rest(queue, allowance);
}

static bool pool_queue_is_sound(const PoolQueue *queue, uint64_t stages) {
    for (uint32_t i = 1; i < queue->count; i++)
        if (!rank_before(&queue->front[i - 1].pending->rank, &queue->front[i].pending->rank))
            return false;
    const DominanceNode *rest = queue->rest.root;
    if (rest != NULL &&
        (queue->count < FRONT_PLACES ||
         rank_before(&rest->first->rank, &queue->front[queue->count - 1].pending->rank)))
        return false;
    uint64_t entries = queue->count;
    return dominance_is_sound(&queue->rest, &entries) && entries == stages;
}

typedef struct {
    Scheduler scheduler;
    Engine *engine;
    Policy *policy;
    bool is_fifo; /* Then the order of arrival is that of the keys, and none is asked for. */
    QueueBackfill backfill;
    const Counter *backfilled;
    const double *free; /* The engine's amounts of the agent. */
    PoolQueue queue;
    Time last_start;
    uint64_t starts, revision; /* At that time; and for the policy. */

    /* Under EASY. */
    ExpectedEnds *ends;
    Time shadow;                 /* Under which stages were last turned down. */
    double extra[MAX_RESOURCES]; /* What is free now, and the head can spare at that time. */
    /* The sum of the tasks that are expected to end by `mark` is kept from pass to pass, and the
     * mark moves only as far as the next head needs. Under `fixed`, sums are the same in any order.
     */
    Time mark;
    double vacated[MAX_RESOURCES];
    VECTOR(double) amounts; /* Of the running tasks, by slot, which is the `id` of their ends. */
} Pool;

static bool applies(const Engine *engine, const AllocsimPolicy *hooks, QueueBackfill backfill) {
    const FeatureSet exact_for = FEATURE_BIT(FEATURE_WEIGHTS) | FEATURE_BIT(FEATURE_POLICY) |
                                 FEATURE_BIT(FEATURE_PRIORITY) | FEATURE_BIT(FEATURE_PLACEMENT);
    const Scenario *scenario = engine->scenario;
    bool ranks_jobs_only = hooks->tenant_key == NULL && hooks->score == NULL &&
                           hooks->tenant_added == NULL && hooks->tenant_changing == NULL &&
                           policy_keys_are_fixed(hooks);
    return scenario->agents.count == 1 && scenario->events.count == 0 && ranks_jobs_only &&
           queue_uses_only(scenario, exact_for) && backfill != BACKFILL_CONSERVATIVE &&
           engine->space->arithmetic == ARITHMETIC_FIXED;
}

static void destroy(Scheduler *scheduler) {
    Pool *pool = (Pool *)scheduler;
    slots_clear(&pool->queue.stages);
    g_free(pool->amounts.at);
    dominance_pool_clear(&pool->queue.pool);
    g_free(pool);
}

static void show_cluster(Pool *pool) {
    const Engine *engine = pool->engine;
    Policy *policy = pool->policy;
    for (uint32_t r = 0; r < engine->width; r++) {
        policy->capacity[r] = engine->capacity[r];
        policy->held[r] = engine->capacity[r] - pool->free[r];
    }
    policy_advance(policy, engine->now, pool->last_start == engine->now ? pool->starts : 0);
    policy_set_revision(policy, ++pool->revision);
}

/* No task is ever stopped, so a stage becomes ready only once. */
static void tasks_ready(Scheduler *scheduler, Stage *stage, uint32_t count G_GNUC_UNUSED) {
    Pool *pool = (Pool *)scheduler;
    JobRank rank = {.priority = stage->spec->priority, .sequence = stage->job->sequence};
    if (!pool->is_fifo) {
        show_cluster(pool);
        rank = policy_job_rank(pool->policy, stage, NULL);
    }
    pool_queue_add(&pool->queue, stage,
                   (Rank){-rank.priority, stage->index, rank.key, rank.sequence});
}

static void count_vacated(Pool *pool, uint32_t slot, double times) {
    uint32_t width = pool->engine->width;
    const double *amounts = &pool->amounts.at[(size_t)slot * width];
    for (uint32_t r = 0; r < width; r++) pool->vacated[r] += times * amounts[r];
}

static void expect_end(Pool *pool, const Task *task, const double *amounts) {
    uint32_t width = pool->engine->width;
    VECTOR_RESERVE(pool->amounts, (task->slot + 1) * width);
    for (uint32_t r = 0; r < width; r++)
        pool->amounts.at[(size_t)task->slot * width + r] = amounts[r];
    count_vacated(pool, task->slot, task_expected_end(pool->ends, task) <= pool->mark);
    ends_add(pool->ends, task);
}

static void task_ended(Scheduler *scheduler, Task *task) {
    Pool *pool = (Pool *)scheduler;
    pool->queue.turned_down = 0;
    if (pool->ends == NULL) return;
    count_vacated(pool, task->slot, -(task_expected_end(pool->ends, task) <= pool->mark));
    ends_remove(pool->ends, task);
}

static void start(Pool *pool, PoolStage *pending) {
    Engine *engine = pool->engine;
    const Task *task = engine_start_task(engine, pending->stage, &(Binding){.agent = 0});
    if (pending->stage->waiting == 0) pool_queue_remove(&pool->queue, pending);
    pool->starts = pool->last_start == engine->now ? pool->starts + 1 : 1;
    pool->last_start = engine->now;
    if (pool->ends != NULL) expect_end(pool, task, pending->point);
}

static PoolStage *first_that_fits(Pool *pool) {
    return pool_queue_find(&pool->queue, &(PoolAllowance){pool->free, pool->free, TIME_FOREVER});
}

static bool head_fits_by_mark(const Pool *pool) {
    bool fits = true;
    for (uint32_t r = 0; r < pool->engine->width; r++)
        fits &= pool->extra[r] + pool->vacated[r] >= 0;
    return fits;
}

/* Moves the mark there. `extra` is what is free less what the head needs, and some of it is below
 * 0. */
static Time find_shadow_time(Pool *pool) {
    const ExpectedEnds *ends = pool->ends;
    ExpectedEndCursor cursor = ends_after(ends, pool->mark);
    while (head_fits_by_mark(pool)) count_vacated(pool, ends_previous(&cursor)->id, -1);
    Time time = pool->engine->now;
    for (const ExpectedEnd *end; (end = ends_next(&cursor)) != NULL;) {
        if (end_time(ends, end->time) > time && head_fits_by_mark(pool)) break;
        time = end_time(ends, end->time);
        pool->mark = end->time;
        count_vacated(pool, end->id, 1);
    }
    return time;
}

static void backfill_around(Pool *pool, const PoolStage *head) {
    uint32_t width = pool->engine->width;
    double *extra = pool->extra;
    for (uint32_t r = 0; r < width; r++) extra[r] = pool->free[r] - head->point[r];
    pool->shadow = find_shadow_time(pool);
    for (uint32_t r = 0; r < width; r++) extra[r] += pool->vacated[r];
    /* What lasts for ever does not end by a shadow time of for ever. */
    PoolAllowance allowance = {pool->free, extra,
                               MIN(pool->shadow, TIME_FOREVER - 1) - pool->engine->now};
    for (;;) {
        for (uint32_t r = 0; r < width; r++) extra[r] = MIN(extra[r], pool->free[r]);
        PoolStage *pending = pool_queue_find(&pool->queue, &allowance);
        if (pending == NULL) return;
        bool is_long = pending->stage->spec->estimate > allowance.brief;
        for (uint32_t r = 0; r < width; r++) extra[r] -= is_long * pending->point[r];
        counter_add_for_job(pool->backfilled, pending->stage->job, 1);
        start(pool, pending);
    }
}

/* Until a task finishes, the same head gets the same shadow time and
 * extra, unless that time has come or never will. What was turned down would now end later still,
 * so the queue's search goes on from where it stopped. */
static Time schedule(Scheduler *scheduler) {
    Pool *pool = (Pool *)scheduler;
    PoolStage *head = pool_queue_head(&pool->queue);
    for (; head != NULL && point_within(head->point, pool->free, pool->engine->width);
         head = pool_queue_head(&pool->queue))
        start(pool, head);
    if (head == NULL || pool->backfill == BACKFILL_NONE) return TIME_FOREVER;

    if (pool->backfill == BACKFILL_GREEDY) {
        for (PoolStage *pending; (pending = first_that_fits(pool)) != NULL;) start(pool, pending);
        return TIME_FOREVER;
    }
    if (pool->shadow <= pool->engine->now || pool->shadow == TIME_FOREVER)
        pool->queue.turned_down = 0;
    if (first_that_fits(pool) != NULL) backfill_around(pool, head);
    return TIME_FOREVER;
}

static WaitCause why_waiting(Scheduler *scheduler, const Stage *stage) {
    WaitCause cause = WAIT_BEHIND_OTHERS;
    (void)engine_lacks_room(((Pool *)scheduler)->engine, stage, &cause);
    return cause;
}

static bool verify(Scheduler *scheduler, GError **error) {
    const Pool *pool = (Pool *)scheduler;
    const PoolStage *head = pool_queue_head(&pool->queue);
    uint64_t waiting = 0;
    for (const Job *job = pool->engine->alive.first; job != NULL; job = job->alive.next) {
        for (const Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job) {
            if (stage->waiting == 0) continue;
            waiting++;
            bool is_due = pool->backfill == BACKFILL_GREEDY || (head && head->stage == stage);
            if (is_due && engine_fits(pool->engine, 0, stage->spec->demand))
                return fail_with(error, ERROR_CHECK, "job '%s' waits though it could start",
                                 job->spec->id);
        }
    }
    return pool_queue_is_sound(&pool->queue, waiting) ||
           fail_with(error, ERROR_CHECK, "the queue is not that of the waiting tasks");
}

static const SchedulerHooks hooks = {
    .destroy = destroy,
    .on.tasks_ready = tasks_ready,
    .on.task_ended = task_ended,
    .schedule = schedule,
    .ask.why_waiting = why_waiting,
    .ask.verify = verify,
};

Scheduler *pool_new(Engine *engine, Policy *policy, QueueBackfill backfill,
                    const Counter *backfilled) {
    if (!shortcut_enabled(engine->shortcuts, SHORTCUT_POOL) ||
        !applies(engine, policy->hooks, backfill))
        return NULL;
    shortcut_fired(engine->shortcuts, SHORTCUT_POOL);
    Pool *pool = g_new(Pool, 1);
    *pool = (Pool){
        .scheduler = {.hooks = &hooks},
        .engine = engine,
        .policy = policy,
        .is_fifo = policy->hooks == policy_find_builtin("fifo"),
        .backfill = backfill,
        .backfilled = backfilled,
        .free = engine->agents[0].free,
        .ends = backfill == BACKFILL_EASY ? OWN(engine->owner, ends_new(engine), ends_free) : NULL,
        .mark = TIME_UNSET};
    PoolQueue *queue = &pool->queue;
    *queue = (PoolQueue){engine->width, .pool.width = engine->width + 1, .rest.pool = &queue->pool};
    queue->stages.record_size = sizeof(PoolStage) + queue->pool.width * sizeof(double);
    return &pool->scheduler;
}
