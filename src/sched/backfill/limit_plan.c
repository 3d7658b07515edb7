#include "sched/backfill/limit_plan.h"

#include "sched/backfill/expected_ends.h"

typedef struct Limit Limit;
struct Limit {
    RoleId role;
    Limit *above;
    bool has_inner;
    ExpectedEnds *ends; /* Of the tasks under it. NULL under LIMIT_BLOCKS. */

    /* In this pass. */
    bool reserved;              /* For any stage. It is then among the `reserving`. */
    bool holding;               /* For a stage that it, or a limit above it, holds back. */
    bool closed;                /* Nothing more starts under it. */
    uint32_t places;            /* How many stages it is the holder of. */
    double kept[MAX_RESOURCES]; /* What must stay unused now. */
    Profile profile;            /* Empty until it is needed. */
};

struct LimitPlan {
    const Engine *engine;
    const Quotas *quotas;
    LimitRule rule;
    double depth;
    Limit **innermost; /* By role: its own, or the nearest above it, or NULL. */
    VECTOR(Limit *) reserving, built;
    NodeSnapshots snapshots;
    NodeFree *scratch;
};

LimitPlan *limit_plan_new(const Quotas *quotas, LimitRule rule, double depth) {
    const Engine *engine = quotas->engine;
    const Scenario *scenario = engine->scenario;
    if (!scenario_uses(scenario, FEATURE_LIMITS)) return NULL;
    LimitPlan *limits = OWN_NEW(engine->owner, LimitPlan, 1);
    *limits = (LimitPlan){.engine = engine,
                          .quotas = quotas,
                          .rule = rule,
                          .depth = rule == LIMIT_BLOCKS ? 0 : depth,
                          .innermost = OWN_NEW(engine->owner, Limit *, scenario->roles.count),
                          .snapshots = node_snapshots_new(engine->width),
                          .scratch =
                              OWN(engine->owner, g_malloc0(node_free_size(engine->width)), g_free)};
    OWN_VECTOR(engine->owner, limits->reserving);
    OWN_VECTOR(engine->owner, limits->built);
    OWN(engine->owner, &limits->snapshots, node_snapshots_clear);
    limits->scratch->width = engine->width;
    for (RoleId role = 0; role < scenario->roles.count; role++) {
        RoleId parent = role_parent(&engine->space->roles, role);
        Limit *above = parent == NO_ID ? NULL : limits->innermost[parent];
        limits->innermost[role] = above;
        if (scenario->roles.at[role].limit.count == 0 && !scenario_changes_quota(scenario, role))
            continue;
        Limit *limit = limits->innermost[role] = OWN_NEW(engine->owner, Limit, 1);
        *limit = (Limit){.role = role, .above = above};
        if (above != NULL) above->has_inner = true;
        if (rule != LIMIT_BLOCKS) limit->ends = OWN(engine->owner, ends_new(engine), ends_free);
        OWN_VECTOR(engine->owner, limit->profile);
    }
    return limits;
}

static Limit *innermost(const LimitPlan *limits, RoleId role) {
    return limits == NULL || role == NO_ID ? NULL : limits->innermost[role];
}

void limit_plan_count_running(LimitPlan *limits, const Task *task, int sign) {
    Limit *limit = innermost(limits, task->stage->job->role);
    for (; limit != NULL && limit->ends != NULL; limit = limit->above) {
        (sign > 0 ? ends_add : ends_remove)(limit->ends, task);
        if (sign < 0 || limit->profile.count == 0) continue;
        Time end = task_expected_end(limit->ends, task);
        for (uint32_t i = profile_cut_at(&limit->profile, &limits->snapshots, end); i-- > 0;)
            bag_accumulate(task->stage->spec->demand, -1, limit->profile.at[i].node->free);
    }
}

void limit_plan_forget(LimitPlan *limits) {
    if (limits == NULL) return;
    for (uint32_t i = 0; i < limits->reserving.count; i++) {
        Limit *limit = limits->reserving.at[i];
        limit->reserved = limit->holding = limit->closed = false;
        limit->places = 0;
        memset(limit->kept, 0, limits->engine->width * sizeof(double));
    }
    for (uint32_t i = 0; i < limits->built.count; i++) limits->built.at[i]->profile.count = 0;
    limits->reserving.count = limits->built.count = 0;
    node_snapshots_drop(&limits->snapshots);
}

/* Tasks that last for ever go in a step of their own, at TIME_FOREVER. */
static void build_profile(LimitPlan *limits, Limit *limit) {
    if (limit->profile.count > 0) return;
    VECTOR_PUSH(limits->built, limit);
    for (uint32_t r = 0; r < limits->engine->width; r++)
        limits->scratch->free[r] = quotas_unused(limits->quotas, limit->role, r);
    profile_begin(&limit->profile, &limits->snapshots, limits->scratch, limits->engine->now);
    ExpectedEndCursor cursor = ends_after(limit->ends, TIME_UNSET);
    for (const ExpectedEnd *end; (end = ends_next(&cursor)) != NULL;) {
        Time time = end_time(limit->ends, end->time);
        NodeFree *node = profile_extend(&limit->profile, &limits->snapshots, time);
        bag_accumulate(end->task->stage->spec->demand, 1, node->free);
    }
}

/* As its agent is not known yet, a task with preferences is taken to run away from them. */
static Time latest_end(const LimitPlan *limits, const Ask *ask, Time start) {
    const Constraints *constraints = ask->stage == NULL ? NULL : ask->stage->spec->constraints;
    Time estimate = ask->estimate;
    if (constraints != NULL && constraints->agent_count + constraints->rack_count > 0)
        estimate = time_scale(estimate, limits->engine->scenario->remote_slowdown);
    return time_add(start, MAX(estimate, 1));
}

/* What the ask still holds at `time` if it starts at `start`. False if it has ended by then. */
static bool held_at(const LimitPlan *limits, const Ask *ask, Time start, Time time, double *held) {
    uint32_t width = limits->engine->width;
    memset(held, 0, width * sizeof(double));
    bool runs = false;
    for (; ask != NULL; ask = ask->next) {
        Time end = latest_end(limits, ask, start);
        if (end <= time && end != TIME_FOREVER) continue;
        for (uint32_t r = 0; r < width; r++) held[r] += ask->demand[r] * ask->tasks;
        runs = true;
    }
    return runs;
}

static uint32_t count_starts_in(const LimitPlan *limits, const Profile *profile, const Ask *ask,
                                Time start, uint32_t starts, Time *retry) {
    uint32_t first = profile_step_at(profile, start);
    double held[MAX_RESOURCES];
    for (uint32_t i = first;
         i < profile->count && held_at(limits, ask, start, profile->at[i].from, held); i++) {
        const NodeFree *node = profile->at[i].node;
        for (uint32_t r = 0; r < limits->engine->width; r++)
            if (held[r] > 0 && held[r] * starts > node->free[r])
                starts = (uint32_t)(MAX(node->free[r], 0) / held[r]);
        if (starts > 0) continue;
        /* Any start before the end of this step would run into it too, unless only in part. */
        uint32_t next = (ask->next == NULL ? i : first) + 1;
        *retry = next < profile->count ? profile->at[next].from : TIME_UNSET;
        return 0;
    }
    return starts;
}

static bool fits_now(const LimitPlan *limits, const Limit *limit, const Ask *ask,
                     bool by_reservations) {
    for (uint32_t r = 0; r < limits->engine->width; r++) {
        double wanted = ask_wanted(ask, r);
        double kept = by_reservations ? limit->kept[r] : 0;
        if (wanted > 0 && wanted + kept > quotas_unused(limits->quotas, limit->role, r))
            return false;
    }
    if (!by_reservations || !limit->reserved) return true;
    Time retry;
    return !limit->closed &&
           (limit->profile.count == 0 ||
            count_starts_in(limits, &limit->profile, ask, limits->engine->now, 1, &retry) > 0);
}

static Limit *holder_of(const LimitPlan *limits, const Ask *ask) {
    Limit *limit = innermost(limits, ask->role);
    while (limit != NULL && fits_now(limits, limit, ask, limit->holding)) limit = limit->above;
    return limit;
}

RoleId limit_plan_holder(const LimitPlan *limits, const Ask *ask) {
    const Limit *holder = holder_of(limits, ask);
    return holder == NULL ? NO_ID : holder->role;
}

RoleId limit_plan_outermost(const LimitPlan *limits, RoleId role) {
    RoleId outermost = NO_ID;
    for (const Limit *limit = innermost(limits, role); limit != NULL; limit = limit->above)
        outermost = limit->role;
    return outermost;
}

bool limit_plan_let_start(const LimitPlan *limits, const Ask *ask) {
    for (const Limit *limit = innermost(limits, ask->role); limit != NULL; limit = limit->above)
        if (!fits_now(limits, limit, ask, true)) return false;
    return true;
}

bool limit_plan_is_holding(const LimitPlan *limits, RoleId role) {
    for (const Limit *limit = innermost(limits, role); limit != NULL; limit = limit->above)
        if (limit->holding) return true;
    return false;
}

static bool keeps_more_places(const LimitPlan *limits, const Limit *limit) {
    return !limit->closed && !(limits->rule == LIMIT_RESERVES_FIRST && limit->reserved);
}

bool limit_plan_owe_place(const LimitPlan *limits, const Ask *ask) {
    const Limit *holder = holder_of(limits, ask);
    return holder != NULL && keeps_more_places(limits, holder) &&
           quotas_could_allow(limits->quotas, ask);
}

void limit_plan_most_unowed(const LimitPlan *limits, RoleId outermost, double *amounts) {
    const Limit *limit = limits->innermost[outermost];
    bool owes_none = !limit->has_inner && !keeps_more_places(limits, limit);
    bool size_decides = !limit->has_inner && !limit->holding &&
                        !scenario_uses(limits->engine->scenario, FEATURE_TOGETHER);
    for (uint32_t r = 0; r < limits->engine->width; r++) {
        amounts[r] = size_decides ? quotas_unused(limits->quotas, outermost, r) : -1;
        if (owes_none) amounts[r] = INFINITY;
    }
}

static void note_reservation(LimitPlan *limits, Limit *limit) {
    if (!limit->reserved) VECTOR_PUSH(limits->reserving, limit);
    limit->reserved = true;
}

/* These three are for the ask's limits from the innermost up to, and without, `beyond`. */

static uint32_t count_starts(LimitPlan *limits, const Ask *ask, const Limit *beyond, Time start,
                             uint32_t starts, Time *retry) {
    Limit *limit = innermost(limits, ask->role);
    for (; limit != beyond && starts > 0; limit = limit->above) {
        build_profile(limits, limit);
        starts = count_starts_in(limits, &limit->profile, ask, start, starts, retry);
    }
    return starts;
}

static void reserve(LimitPlan *limits, const Ask *ask, const Limit *beyond, Time start,
                    uint32_t starts) {
    for (Limit *limit = innermost(limits, ask->role); limit != beyond; limit = limit->above) {
        Profile *profile = &limit->profile;
        note_reservation(limits, limit);
        profile_cut_at(profile, &limits->snapshots, start);
        for (const Ask *member = ask; member != NULL; member = member->next) {
            Time end = latest_end(limits, member, start);
            uint32_t last = profile_cut_at(profile, &limits->snapshots, end);
            for (uint32_t i = profile_step_at(profile, start); i < last; i++)
                for (uint32_t r = 0; r < limits->engine->width; r++)
                    profile->at[i].node->free[r] -= member->demand[r] * member->tasks * starts;
        }
    }
}

static void keep_within(LimitPlan *limits, const Ask *ask, const Limit *beyond) {
    for (Limit *limit = innermost(limits, ask->role); limit != beyond; limit = limit->above) {
        note_reservation(limits, limit);
        for (uint32_t r = 0; r < limits->engine->width; r++)
            limit->kept[r] = fmax(limit->kept[r], ask_wanted(ask, r));
    }
}

void limit_plan_keep_place(LimitPlan *limits, const Ask *ask) {
    Limit *holder = holder_of(limits, ask);
    bool first_only = limits->rule == LIMIT_RESERVES_FIRST;
    note_reservation(limits, holder);
    holder->holding = true;
    holder->closed = !first_only && ++holder->places > limits->depth;
    if (holder->closed) return;

    for (Limit *limit = innermost(limits, ask->role); limit != holder; limit = limit->above)
        limit->holding = true;
    keep_within(limits, ask, holder);
    uint32_t left = first_only ? 1 : ask_starts(ask);
    Time start = limits->engine->now;
    while (left > 0 && start != TIME_UNSET && (first_only || start != TIME_FOREVER)) {
        Time retry = start;
        uint32_t starts = count_starts(limits, ask, holder->above, start, left, &retry);
        if (starts > 0) reserve(limits, ask, holder->above, start, starts);
        left -= starts;
        start = retry;
    }
}

uint32_t limit_plan_count_starts(LimitPlan *limits, const Ask *ask, Time start, uint32_t enough,
                                 Time *retry) {
    return count_starts(limits, ask, NULL, start, enough, retry);
}

void limit_plan_reserve(LimitPlan *limits, const Ask *ask, Time start, uint32_t starts) {
    reserve(limits, ask, NULL, start, starts);
}

void limit_plan_keep_within(LimitPlan *limits, const Ask *ask) {
    keep_within(limits, ask, NULL);
}
