/* Roles' guarantees and limits, against what their running tasks ask for. A role's tasks count for
 * every role above it too. */
#pragma once

#include "sched/cluster/ask.h"
#include "sched/tenant_tree.h"

typedef struct RoleQuota RoleQuota;

typedef struct {
    const Engine *engine;
    bool in_use; /* Otherwise no role ever has a quota, and nothing here forbids anything. */
    bool has_guarantees, ignores_guarantees;
    RoleQuota *roles;
    double *amounts;
} Quotas;

Quotas *quotas_new(const Engine *engine, TenantTree *tenants);
void quotas_free(Quotas *quotas);

void quotas_ignore_guarantees(Quotas *quotas); /* No role is ever owed. */

/* Call it when the cluster's capacity or a role's quota has changed. */
void quotas_resolve(Quotas *quotas);

/* Lowers each amount to how much more the role may hold. */
void quotas_lower_to_headroom(const Quotas *quotas, RoleId role, double *amounts);
bool quotas_allow(const Quotas *quotas, const Ask *ask);
bool quotas_could_allow(const Quotas *quotas, const Ask *ask); /* If nothing ran. */
/* What is left of the role's own limit. It is below 0 where the limit was lowered. */
double quotas_unused(const Quotas *quotas, RoleId role, uint32_t resource);

/* Whether the role itself is below its guarantee of every guaranteed resource that it waits for,
 * and waits for one. */
bool quotas_is_owed(const Quotas *quotas, RoleId role);

/* Whether the task has resumed under a guarantee, where stops take time, and has yet to do any
 * work. The guarantee may have put it ahead of its turn. If those ahead could stop it now, it might
 * resume so again when it has saved, and nobody would ever get on. */
bool quotas_let_work_first(const Quotas *quotas, const Task *task);
/* When the first such task will have worked for as long as a save takes; or for ever. */
Time quotas_next_worked(const Quotas *quotas);

/* Whether the ask lies within a guarantee of its role, or of one above, that does not also cover
 * `against`, which may be NO_ID. For a lower bound: whether any that it stands for might. */
bool quotas_entitle(const Quotas *quotas, const Ask *ask, RoleId against);
/* Whether stopping the task, and the rest of its gang, would take a role below a guarantee that
 * does not also cover `against`. */
bool quotas_protect(const Quotas *quotas, const Task *task, RoleId against);
/* For `quotas_protect`: the task is as good as stopped, or with a `sign` of -1 no longer. */
void quotas_suppose_stopped(Quotas *quotas, const Task *task, int sign);

/* The role holds so many more tasks of the stage, or fewer, until that is dropped. */
void quotas_propose(Quotas *quotas, const Stage *stage, int tasks);
void quotas_drop_proposal(Quotas *quotas);
/* Whether a limit that the ask would exceed covers `role` too. */
bool quotas_hold_back(const Quotas *quotas, const Ask *ask, RoleId role);
bool quotas_share_limit(const Quotas *quotas, RoleId role, RoleId other);

bool quotas_verify(const Quotas *quotas, GError **error);
