#include "metrics/state/holdings.h"

#include "base/inlining.h"

void holdings_init(Holdings *holdings, const MetricScope *scope) {
    const Engine *engine = scope->engine;
    uint32_t groups = scope->groups.count;
    *holdings =
        (Holdings){.scope = scope,
                   .space = engine->space,
                   .width = engine->width,
                   .groups = OWN_NEW(scope->owner, GroupHolding, groups),
                   .amounts = OWN_NEW(scope->owner, HeldAmount, (size_t)groups * engine->width)};
    task_excess_init(&holdings->excess, scope);
    holdings->changed.at = OWN_NEW(scope->owner, AccountGroupId, groups);
    for (AccountGroupId group = 0; group < groups; group++)
        holdings->groups[group].is_within_others = scope->groups.at[group].within.count > 0;
    for (uint32_t i = 0; i < engine->scenario->events.count; i++) {
        EventKind kind = engine->scenario->events.at[i].kind;
        holdings->may_abstain |=
            kind == EVENT_DEACTIVATE_FRAMEWORK || kind == EVENT_UPDATE_FRAMEWORK;
    }
}

static inline void note_change(Holdings *holdings, AccountGroupId group) {
    if (holdings->groups[group].is_changed) return;
    holdings->groups[group].is_changed = true;
    holdings->changed.at[holdings->changed.count++] = group;
}

void holdings_change_all(Holdings *holdings) {
    for (AccountGroupId group = 0; group < holdings->scope->groups.count; group++)
        if (holdings_have_demand(holdings, group)) note_change(holdings, group);
}

static inline void count_waiting(Holdings *holdings, AccountGroupId group, int64_t count) {
    holdings->groups[group].waiting += (uint64_t)count;
    if (count < 0 || !holdings->groups[group].contends) note_change(holdings, group);
}

void holdings_add_waiting(Holdings *holdings, const Stage *stage, int64_t count) {
    AccountId id = stage->job->account;
    count_waiting(holdings, id, count);
    const AccountGroup *account = &holdings->scope->groups.at[id];
    for (uint32_t i = 0; holdings->groups[id].is_within_others && i < account->within.count; i++)
        count_waiting(holdings, account->within.at[i], count);
    Arithmetic arithmetic = holdings->space->arithmetic;
    HeldAmount *amounts = holdings_amounts(holdings, id);
    Int128 times = count;
    BAG_FOREACH_SCALAR (entry, stage->spec->demand)
        amounts[entry->resource].pending += whole_amount(arithmetic, entry) * (WholeAmount)times;
}

static void task_excess_clear(TaskExcess *excess) {
    bag_unref(excess->granted);
    bag_unref(excess->demand);
}

void task_excess_init(TaskExcess *excess, const MetricScope *scope) {
    OWN(scope->owner, excess, task_excess_clear);
}

OUT_OF_LINE static void work_out_excess(TaskExcess *excess, Bag *granted, Bag *demand) {
    bag_replace(&excess->granted, bag_ref(granted));
    bag_replace(&excess->demand, bag_ref(demand));
    const ResourceSpace *space = demand->space;
    uint32_t width = names_count(space->resources);
    WholeAmount gaps[MAX_RESOURCES];
    memset(gaps, 0, width * sizeof *gaps);
    BAG_FOREACH_SCALAR (entry, granted)
        gaps[entry->resource] += whole_amount(space->arithmetic, entry);
    BAG_FOREACH_SCALAR (entry, demand)
        gaps[entry->resource] -= whole_amount(space->arithmetic, entry);
    excess->count = 0;
    for (ResourceId r = 0; r < width; r++) {
        excess->at[excess->count].resource = r;
        excess->at[excess->count].amount = (Int128)gaps[r];
        excess->count += gaps[r] != 0;
    }
}

void task_excess_read(TaskExcess *excess, const Task *task) {
    if (task->granted != excess->granted || task->stage->spec->demand != excess->demand)
        work_out_excess(excess, task->granted, task->stage->spec->demand);
}

/* In what follows a task goes from waiting to running, or if it `ends` from running to gone. */

static WholeAmount signed_by(bool ends, WholeAmount amount) {
    return ends ? -amount : amount;
}

static inline void move_excess(Holdings *holdings, const Task *task, bool ends) {
    task_excess_read(&holdings->excess, task);
    VECTOR_FOREACH (gap, holdings->excess) {
        WholeAmount amount = signed_by(ends, (WholeAmount)gap->amount);
        holdings->granted_extra[gap->resource] += amount;
        if (gap->amount > 0) holdings->waste[gap->resource] += amount;
    }
}

static inline void count_task(Holdings *holdings, AccountGroupId group, bool ends) {
    GroupHolding *holding = &holdings->groups[group];
    holding->running = ends ? holding->running - 1 : holding->running + 1;
    holding->waiting -= !ends;
    note_change(holdings, group);
}

OUT_OF_LINE static void move_in_wider_groups(Holdings *holdings, const Stage *stage, bool ends) {
    const AccountGroup *account = &holdings->scope->groups.at[stage->job->account];
    for (uint32_t i = 0; i < account->within.count; i++) {
        count_task(holdings, account->within.at[i], ends);
        HeldAmount *amounts = holdings_amounts(holdings, account->within.at[i]);
        BAG_FOREACH_SCALAR (entry, stage->spec->demand)
            amounts[entry->resource].used +=
                signed_by(ends, whole_amount(holdings->space->arithmetic, entry));
    }
}

G_ALWAYS_INLINE static inline void move_task(Holdings *holdings, const Task *task, bool ends) {
    const ResourceSpace *space = holdings->space;
    AccountId id = task->stage->job->account;
    count_task(holdings, id, ends);
    HeldAmount *own = holdings_amounts(holdings, id);
    BAG_FOREACH_SCALAR (entry, task->stage->spec->demand) {
        WholeAmount amount = signed_by(ends, whole_amount(space->arithmetic, entry));
        if (!ends) own[entry->resource].pending -= amount;
        own[entry->resource].used += amount;
        Exact *errors = &holdings->quantization[entry->resource];
        if (ends && *errors == 0) continue; /* No task that runs has any. */
        Exact error = amount_quantization(space, entry->booked, entry->exact);
        *errors += ends ? -error : error;
    }
    if (holdings->groups[id].is_within_others) move_in_wider_groups(holdings, task->stage, ends);
    if (task_has_own_grant(task)) move_excess(holdings, task, ends);
}

void holdings_task_started(Holdings *holdings, const Task *task) {
    move_task(holdings, task, false);
}

void holdings_task_ended(Holdings *holdings, const Task *task) {
    move_task(holdings, task, true);
}

uint64_t holdings_wanted(const Holdings *holdings, AccountId account) {
    uint64_t waiting = holdings->groups[account].waiting;
    bool abstains =
        waiting > 0 && holdings->may_abstain && engine_abstains(holdings->scope->engine, account);
    return abstains ? 0 : waiting;
}
