#include "models/queue/fast/reach.h"

#include <string.h>

#include "base/shortcut.h"

Reach *reach_new(const QueueState *state, Proposal *proposal) {
    const Engine *engine = state->engine;
    const AllocsimPolicy *hooks = state->policy->hooks;
    if (!shortcut_enabled(engine->shortcuts, SHORTCUT_REACH) || hooks->filter != NULL ||
        (hooks->flags & (ALLOCSIM_KEYS_FOLLOW_OTHERS | ALLOCSIM_KEYS_ARE_DRAWN)) != 0 ||
        engine->space->arithmetic != ARITHMETIC_FIXED ||
        scenario_uses(engine->scenario, FEATURE_TOGETHER))
        return NULL;
    size_t width = engine->width;
    size_t agents = state->cluster->count;
    size_t roles = engine->scenario->roles.count;
    Reach *reach = OWN_NEW(engine->owner, Reach, 1);
    *reach = (Reach){state,
                     proposal,
                     .room = OWN_NEW(engine->owner, double, (width * agents)),
                     .behind = OWN_NEW(engine->owner, double, (width * roles)),
                     .tasks_behind = OWN_NEW(engine->owner, int32_t, roles),
                     .meets = OWN_NEW(engine->owner, uint32_t, agents)};
    return reach;
}

static void count_task(Reach *reach, const Task *task, int sign) {
    const Engine *engine = reach->state->engine;
    size_t width = engine->width;
    bag_accumulate(task->granted, sign, reach->room + width * task->agent);
    if (!reach->state->quotas->in_use) return;
    for (RoleId role = task->stage->job->role; role != NO_ID;
         role = role_parent(&engine->space->roles, role)) {
        bag_accumulate(task->stage->spec->demand, sign, reach->behind + width * role);
        reach->tasks_behind[role] += sign;
    }
}

/* The stage is behind, or with a `sign` of -1 no longer. What it has vacated is already free. */
static void count_stage(Reach *reach, const RunningStage *running, int sign) {
    for (const Task *task = running->first_task; running->preemptible && task != NULL;
         task = running->is_gang ? gang_next_task(task) : task->in_stage.next)
        if (!proposal_has_vacated(reach->proposal, task)) count_task(reach, task, sign);
}

static void classify_agents(Reach *reach) {
    const ClusterState *cluster = reach->state->cluster;
    _Static_assert(CLUSTER_MAX_REQUIREMENTS <= 32, "each has a bit");
    for (AgentId id = 0; id < cluster->count; id++) {
        bool is_open = agent_is_open(&cluster->engine->agents[id]);
        reach->meets[id] = 0;
        for (uint32_t i = 0; is_open && i < cluster->requirements.count; i++)
            reach->meets[id] |= (uint32_t)cluster_meets(cluster, i, id) << i;
    }
}

void reach_survey(Reach *reach, Rank turn) {
    const QueueState *state = reach->state;
    if (!reach->is_known) classify_agents(reach);
    reach->is_known = true;
    reach->turn = turn;
    size_t width = state->engine->width;
    for (AgentId id = 0; id < state->cluster->count; id++)
        for (uint32_t r = 0; r < width; r++)
            reach->room[width * id + r] = cluster_node(state->cluster, id)->free[r];
    if (state->quotas->in_use) {
        size_t roles = state->engine->scenario->roles.count;
        memset(reach->behind, 0, width * roles * sizeof(double));
        memset(reach->tasks_behind, 0, roles * sizeof(int32_t));
    }
    RunningStage *const *stages = state->running->stages.at;
    uint32_t at = state->running->stages.count;
    while (at > 0 && rank_before(&reach->turn, &stages[at - 1]->rank))
        count_stage(reach, stages[--at], 1);
    reach->stages_behind = state->running->stages.count - at;
}

static bool is_within_limits(const Reach *reach, const Ask *ask) {
    const Quotas *quotas = reach->state->quotas;
    const Engine *engine = quotas->engine;
    size_t width = engine->width;
    for (RoleId role = ask->role; role != NO_ID; role = role_parent(&engine->space->roles, role))
        for (uint32_t r = 0; engine->roles[role].limit.count > 0 && r < width; r++) {
            double most = quotas_unused(quotas, role, r) + reach->behind[width * role + r];
            if (ask->demand[r] * ask->tasks > MAX(most, 0)) return false;
        }
    return true;
}

/* A stage that a limit holds back displaces tasks before it fails. That opens the proposal, and
 * later stages then wait for the end of the pass. */
static bool may_open_proposal(const Reach *reach, const Ask *ask) {
    const QueueState *state = reach->state;
    const Engine *engine = state->engine;
    if (proposal_is_open(reach->proposal)) return false;
    Ask largest = {.demand = state->running->most_wanted, .tasks = 1, .role = ask->role};
    for (RoleId role = ask->role; role != NO_ID; role = role_parent(&engine->space->roles, role))
        if (engine->roles[role].limit.count > 0 && reach->tasks_behind[role] > 0)
            return !quotas_allow(state->quotas, ask->stage != NULL ? ask : &largest);
    return ask->role == NO_ID;
}

static bool has_places(const Reach *reach, const Ask *ask) {
    const ClusterState *cluster = reach->state->cluster;
    uint32_t width = cluster->width;
    uint32_t missing = ask->tasks;
    const double *room = reach->room;
    for (AgentId id = 0; missing > 0 && id < cluster->count; id++, room += width) {
        if (!point_within(ask->demand, room, width) ||
            (reach->meets[id] >> ask->requirement & 1) == 0)
            continue;
        uint32_t places = ask->spread ? 1 : missing;
        for (uint32_t r = 0; places > 1 && r < width; r++)
            if (ask->demand[r] * places > room[r]) places = (uint32_t)(room[r] / ask->demand[r]);
        missing -= places;
    }
    return missing == 0;
}

bool reach_falls_short(const Reach *reach, const Ask *ask) {
    bool has_quotas = reach->state->quotas->in_use;
    if (has_quotas && may_open_proposal(reach, ask)) return false;
    return ((has_quotas && !is_within_limits(reach, ask)) || !has_places(reach, ask)) &&
           shortcut_fired(reach->state->engine->shortcuts, SHORTCUT_REACH);
}

void reach_advance(Reach *reach, Rank turn) {
    const RunningOrder *order = reach->state->running;
    reach->turn = turn;
    for (; reach->stages_behind > 0; reach->stages_behind--) {
        const RunningStage *first = order->stages.at[order->stages.count - reach->stages_behind];
        if (rank_before(&turn, &first->rank)) return;
        count_stage(reach, first, -1);
    }
}
