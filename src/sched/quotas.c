#include "sched/quotas.h"

enum { ARRAYS_PER_ROLE = 5 };

struct RoleQuota {
    const double *held, *waiting;
    double *guarantee, *limit;
    double *tolerated; /* What it held when its limit was set: running tasks are left alone. */
    double *stopped, *proposed;
    RoleId above; /* The nearest role above it that has a quota, or NO_ID. */
    RoleId first; /* Itself if it has a quota, else the same. */
};

Quotas *quotas_new(const Engine *engine, TenantTree *tenants) {
    Quotas *quotas = g_new(Quotas, 1);
    *quotas = (Quotas){engine, .in_use = scenario_has_quotas(engine->scenario)};
    if (!quotas->in_use) return quotas;

    size_t width = engine->width;
    uint32_t count = engine->scenario->roles.count;
    quotas->roles = g_new(RoleQuota, count);
    quotas->amounts = g_new0(double, 1 + ARRAYS_PER_ROLE * (width * count));
    for (RoleId role = 0; role < count; role++) {
        const AllocsimTenant *tenant = &tenant_tree_role(tenants, role)->view;
        double *amounts = quotas->amounts + ARRAYS_PER_ROLE * width * role;
        quotas->roles[role] = (RoleQuota){.held = tenant->held,
                                          .waiting = tenant->waiting,
                                          .guarantee = amounts,
                                          .limit = amounts + width,
                                          .tolerated = amounts + 2 * width,
                                          .stopped = amounts + 3 * width,
                                          .proposed = amounts + 4 * width};
    }
    quotas_resolve(quotas);
    return quotas;
}

void quotas_free(Quotas *quotas) {
    g_free(quotas->roles);
    g_free(quotas->amounts);
    g_free(quotas);
}

void quotas_resolve(Quotas *quotas) {
    const Engine *engine = quotas->engine;
    quotas->has_guarantees = false;
    for (RoleId role = 0; quotas->in_use && role < engine->scenario->roles.count; role++) {
        RoleQuota *quota = &quotas->roles[role];
        quota_resolve(engine->space, engine->roles, role, engine->capacity, engine->width,
                      quota->guarantee, quota->limit);
        memcpy(quota->tolerated, quota->held, engine->width * sizeof(double));
        RoleId parent = role_parent(&engine->space->roles, role);
        quota->above = parent == NO_ID ? NO_ID : quotas->roles[parent].first;
        quota->first = role_has_quota(&engine->roles[role]) ? role : quota->above;
        quotas->has_guarantees |= engine->roles[role].guarantee.count > 0;
    }
    quotas->has_guarantees &= !quotas->ignores_guarantees;
}

void quotas_ignore_guarantees(Quotas *quotas) {
    quotas->ignores_guarantees = true;
    quotas->has_guarantees = false;
}

static RoleId first_with_quota(const Quotas *quotas, RoleId role) {
    return quotas->in_use && role != NO_ID ? quotas->roles[role].first : NO_ID;
}

/* Under `float` the amounts of a role drift, and a quota is taken to be met within this much. */
static double margin(const Quotas *quotas, uint32_t resource) {
    const Engine *engine = quotas->engine;
    if (engine->space->arithmetic == ARITHMETIC_FIXED) return 0;
    return FLOAT_MARGIN * MAX(engine->capacity[resource], 1);
}

double quotas_unused(const Quotas *quotas, RoleId role, uint32_t resource) {
    const RoleQuota *quota = &quotas->roles[role];
    return quota->limit[resource] - quota->held[resource] - quota->proposed[resource] +
           margin(quotas, resource);
}

void quotas_lower_to_headroom(const Quotas *quotas, RoleId role, double *amounts) {
    uint32_t width = quotas->engine->width;
    for (role = first_with_quota(quotas, role); role != NO_ID; role = quotas->roles[role].above) {
        for (uint32_t r = 0; r < width; r++) {
            double node = quotas_unused(quotas, role, r);
            amounts[r] = MIN(amounts[r], MAX(node, 0));
        }
    }
}

static bool exceeds(const Quotas *quotas, RoleId role, const Ask *ask) {
    for (uint32_t r = 0; r < quotas->engine->width; r++) {
        double wanted = ask_wanted(ask, r);
        if (wanted > 0 && wanted > quotas_unused(quotas, role, r)) return true;
    }
    return false;
}

bool quotas_allow(const Quotas *quotas, const Ask *ask) {
    RoleId role = first_with_quota(quotas, ask->role);
    while (role != NO_ID && !exceeds(quotas, role, ask)) role = quotas->roles[role].above;
    return role == NO_ID;
}

bool quotas_could_allow(const Quotas *quotas, const Ask *ask) {
    RoleId role = first_with_quota(quotas, ask->role);
    for (; role != NO_ID; role = quotas->roles[role].above)
        for (uint32_t r = 0; r < quotas->engine->width; r++)
            if (ask_wanted(ask, r) > quotas->roles[role].limit[r] + margin(quotas, r)) return false;
    return true;
}

bool quotas_is_owed(const Quotas *quotas, RoleId role) {
    const RoleQuota *quota = &quotas->roles[role];
    bool owed = false;
    for (uint32_t r = 0; r < quotas->engine->width; r++) {
        if (quota->guarantee[r] <= 0 || quota->waiting[r] <= margin(quotas, r)) continue;
        if (quota->held[r] >= quota->guarantee[r] - margin(quotas, r)) return false;
        owed = true;
    }
    return owed;
}

static bool covers(const Quotas *quotas, RoleId ancestor, RoleId descendant) {
    return role_within(&quotas->engine->space->roles, descendant, ancestor);
}

static bool is_within_guarantee(const Quotas *quotas, const RoleQuota *quota, const Ask *ask) {
    bool within = false;
    for (uint32_t r = 0; r < quotas->engine->width; r++) {
        if (quota->guarantee[r] <= 0) continue;
        double wanted = ask_wanted(ask, r);
        double left = quota->guarantee[r] - quota->held[r] - quota->proposed[r] + margin(quotas, r);
        if (wanted > 0 && wanted > left) return false;
        within |= wanted > 0 || (ask->stage == NULL && left > 0);
    }
    return within;
}

bool quotas_let_work_first(const Quotas *quotas, const Task *task) {
    const Engine *engine = quotas->engine;
    if (!quotas->has_guarantees || engine->checkpoint.save == 0 || task->past == NULL ||
        engine->now > task_work_start(engine, task))
        return false;
    RoleId role = first_with_quota(quotas, task->stage->job->role);
    for (; role != NO_ID; role = quotas->roles[role].above)
        if (engine->roles[role].guarantee.count > 0) return true;
    return false;
}

Time quotas_next_worked(const Quotas *quotas) {
    const Engine *engine = quotas->engine;
    Time next = TIME_FOREVER;
    if (!quotas->has_guarantees || engine->checkpoint.save == 0) return next;
    for (AgentId id = 0; id < engine->scenario->agents.count; id++)
        for (const Task *task = engine->agents[id].tasks.first; task != NULL;
             task = task->on_agent.next)
            if (quotas_let_work_first(quotas, task))
                next = MIN(next, task_work_start(engine, task));
    return time_add(next, engine->checkpoint.save);
}

bool quotas_entitle(const Quotas *quotas, const Ask *ask, RoleId against) {
    if (ask->role == NO_ID) return quotas->has_guarantees;
    RoleId role = first_with_quota(quotas, ask->role);
    for (; role != NO_ID && !covers(quotas, role, against); role = quotas->roles[role].above)
        if (is_within_guarantee(quotas, &quotas->roles[role], ask)) return true;
    return false;
}

static bool would_fall_short(const Quotas *quotas, const RoleQuota *quota, const Stage *stage) {
    double lost[MAX_RESOURCES] = {0};
    GANG_FOREACH (member, stage)
        bag_accumulate(member->spec->demand, member->spec->gang ? member->running : 1, lost);
    bool falls_short = false;
    for (uint32_t r = 0; r < quotas->engine->width; r++) {
        if (lost[r] <= 0 || quota->guarantee[r] <= 0) continue;
        double left = quota->held[r] + quota->proposed[r] - quota->stopped[r] - lost[r];
        if (left >= quota->guarantee[r] - margin(quotas, r)) return false;
        falls_short = true;
    }
    return falls_short;
}

bool quotas_protect(const Quotas *quotas, const Task *task, RoleId against) {
    RoleId role = first_with_quota(quotas, task->stage->job->role);
    for (; role != NO_ID && !covers(quotas, role, against); role = quotas->roles[role].above)
        if (would_fall_short(quotas, &quotas->roles[role], task->stage)) return true;
    return false;
}

void quotas_suppose_stopped(Quotas *quotas, const Task *task, int sign) {
    RoleId role = first_with_quota(quotas, task->stage->job->role);
    for (; role != NO_ID; role = quotas->roles[role].above)
        bag_accumulate(task->stage->spec->demand, sign, quotas->roles[role].stopped);
}

void quotas_propose(Quotas *quotas, const Stage *stage, int tasks) {
    RoleId role = first_with_quota(quotas, stage->job->role);
    for (; role != NO_ID; role = quotas->roles[role].above)
        bag_accumulate(stage->spec->demand, tasks, quotas->roles[role].proposed);
}

void quotas_drop_proposal(Quotas *quotas) {
    for (RoleId role = 0; quotas->in_use && role < quotas->engine->scenario->roles.count; role++)
        memset(quotas->roles[role].proposed, 0, quotas->engine->width * sizeof(double));
}

bool quotas_hold_back(const Quotas *quotas, const Ask *ask, RoleId role) {
    for (RoleId own = first_with_quota(quotas, ask->role); own != NO_ID;
         own = quotas->roles[own].above)
        if (covers(quotas, own, role) && exceeds(quotas, own, ask)) return true;
    return false;
}

bool quotas_share_limit(const Quotas *quotas, RoleId role, RoleId other) {
    for (role = first_with_quota(quotas, role); role != NO_ID; role = quotas->roles[role].above)
        if (quotas->engine->roles[role].limit.count > 0 && covers(quotas, role, other)) return true;
    return false;
}

bool quotas_verify(const Quotas *quotas, GError **error) {
    const Engine *engine = quotas->engine;
    for (RoleId role = 0; quotas->in_use && role < engine->scenario->roles.count; role++) {
        const RoleQuota *quota = &quotas->roles[role];
        for (uint32_t r = 0; r < engine->width; r++)
            if (quota->held[r] > MAX(quota->limit[r], quota->tolerated[r]) + 2 * margin(quotas, r))
                return fail_with(error, ERROR_CHECK, "role '%s' has gone over its limit of %s",
                                 role_name(&engine->space->roles, role),
                                 resource_name(engine->space, (ResourceId)r));
    }
    return true;
}
