#include "queue/quotas.h"

enum { ARRAYS_PER_ROLE = 6 };

struct RoleQuota {
    const double *held, *waiting;
    double *guarantee, *limit;
    double *tolerated; /* What it held when its limit was set: running tasks are left alone. */
    double *stopped;
    double *pledged, *largest_pledge; /* In all, and the most that one start takes. */
    Time pledged_from;
    bool has_pledges;
    RoleId above; /* The nearest role above it that has a quota, or NO_ID. */
    RoleId first; /* Itself if it has a quota, else the same. */
};

Quotas *quotas_new(const Engine *engine, TenantTree *tenants) {
    Quotas *quotas = g_new(Quotas, 1);
    *quotas = (Quotas){engine, tenants, .in_use = scenario_has_quotas(engine->scenario)};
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
                                          .pledged = amounts + 3 * width,
                                          .stopped = amounts + 4 * width,
                                          .largest_pledge = amounts + 5 * width};
    }
    quotas_resolve(quotas);
    return quotas;
}

void quotas_free(Quotas *quotas) {
    g_free(quotas->roles);
    g_free(quotas->amounts);
    g_free(quotas->pledged.at);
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
}

static RoleId first_with_quota(const Quotas *quotas, RoleId role) {
    return quotas->in_use && role != NO_ID ? quotas->roles[role].first : NO_ID;
}

/* Under `float` the books of a role drift, and a quota is taken to be met within this much. */
static double margin(const Quotas *quotas, uint32_t resource) {
    const Engine *engine = quotas->engine;
    if (engine->space->arithmetic == ARITHMETIC_FIXED) return 0;
    return FLOAT_MARGIN * MAX(engine->capacity[resource], 1);
}

static double headroom(const Quotas *quotas, const RoleQuota *quota, uint32_t resource) {
    return MAX(quota->limit[resource] - quota->held[resource] + margin(quotas, resource), 0);
}

void quotas_lower_to_headroom(const Quotas *quotas, RoleId role, double *amounts) {
    uint32_t width = quotas->engine->width;
    for (role = first_with_quota(quotas, role); role != NO_ID; role = quotas->roles[role].above) {
        for (uint32_t r = 0; r < width; r++) {
            double room = headroom(quotas, &quotas->roles[role], r);
            amounts[r] = MIN(amounts[r], room);
        }
    }
}

static bool stays_within(const Quotas *quotas, const RoleQuota *quota, const Ask *ask,
                         const double *kept) {
    for (uint32_t r = 0; r < quotas->engine->width; r++) {
        double wanted = ask->demand[r] * ask->seats;
        if (wanted > 0 && wanted + (kept != NULL ? kept[r] : 0) > headroom(quotas, quota, r))
            return false;
    }
    return true;
}

bool quotas_allow(const Quotas *quotas, const Ask *ask) {
    RoleId role = first_with_quota(quotas, ask->role);
    for (; role != NO_ID; role = quotas->roles[role].above)
        if (!stays_within(quotas, &quotas->roles[role], ask, NULL)) return false;
    return true;
}

void quotas_pledge(Quotas *quotas, const Ask *ask, uint32_t tasks, Time from) {
    RoleId role = first_with_quota(quotas, ask->role);
    for (; role != NO_ID; role = quotas->roles[role].above) {
        RoleQuota *quota = &quotas->roles[role];
        if (!quota->has_pledges) VECTOR_PUSH(quotas->pledged, role);
        quota->pledged_from = quota->has_pledges ? MIN(quota->pledged_from, from) : from;
        quota->has_pledges = true;
        for (uint32_t r = 0; r < quotas->engine->width; r++) {
            quota->pledged[r] += ask->demand[r] * tasks;
            quota->largest_pledge[r] = MAX(quota->largest_pledge[r], ask->demand[r] * ask->seats);
        }
    }
}

bool quotas_keep_pledges(const Quotas *quotas, const Ask *ask) {
    if (quotas->pledged.count == 0) return true;
    const StageSpec *spec = ask->stage->spec;
    double slowdown = spec->constraints == NULL ? 1 : quotas->engine->scenario->remote_slowdown;
    Time end = time_add(quotas->engine->now, time_scale(spec->estimate, slowdown));
    RoleId role = first_with_quota(quotas, ask->role);
    for (; role != NO_ID; role = quotas->roles[role].above) {
        const RoleQuota *quota = &quotas->roles[role];
        /* Even a short task must not put a stage over the limit: that would leave the line, and
         * lose its promise. */
        const double *kept = end > quota->pledged_from ? quota->pledged : quota->largest_pledge;
        if (quota->has_pledges && !stays_within(quotas, quota, ask, kept)) return false;
    }
    return true;
}

void quotas_drop_pledges(Quotas *quotas) {
    for (uint32_t i = 0; i < quotas->pledged.count; i++) {
        RoleQuota *quota = &quotas->roles[quotas->pledged.at[i]];
        quota->has_pledges = false;
        memset(quota->pledged, 0, quotas->engine->width * sizeof(double));
        memset(quota->largest_pledge, 0, quotas->engine->width * sizeof(double));
    }
    quotas->pledged.count = 0;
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
        double wanted = ask->demand[r] * ask->seats;
        double left = quota->guarantee[r] - quota->held[r] + margin(quotas, r);
        if (wanted > 0 && wanted > left) return false;
        within |= wanted > 0 || (ask->stage == NULL && left > 0);
    }
    return within;
}

bool quotas_entitle(const Quotas *quotas, const Ask *ask, RoleId against) {
    if (ask->role == NO_ID) return quotas->has_guarantees;
    RoleId role = first_with_quota(quotas, ask->role);
    for (; role != NO_ID && !covers(quotas, role, against); role = quotas->roles[role].above)
        if (is_within_guarantee(quotas, &quotas->roles[role], ask)) return true;
    return false;
}

static bool would_fall_short(const Quotas *quotas, const RoleQuota *quota, const Stage *stage) {
    double tasks = stage->spec->gang ? stage->running : 1;
    bool falls_short = false;
    BAG_FOREACH_SCALAR (entry, stage->spec->demand) {
        ResourceId r = entry->resource;
        if (quota->guarantee[r] <= 0) continue;
        double left = quota->held[r] - quota->stopped[r] - tasks * entry->booked;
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
