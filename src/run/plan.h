/* A scenario that is ready to run: loaded, with its model and policy found and checked. */
#pragma once

#include "allocsim.h"
#include "input/loader/load.h"
#include "policy/registry.h"
#include "sched/model.h"

typedef struct {
    const char *path;
    const char *text;          /* If not NULL, it stands for the contents of `path`. */
    const char *const *sets;   /* PATH=VALUE from --set. NULL-terminated, or NULL. */
    const Override *overrides; /* Applied after `sets`. */
    size_t override_count;
    bool strict;
    bool allow_plugins; /* Otherwise only one that `sets` or a command-line override names. */
    WarningSink *warnings;
    const Loaded *load_basis, *trace_source; /* As in LoadOptions. */
    /* Those that the scenario may name, NULL-terminated; or NULL. They must outlive the plan. */
    const AllocsimBatchPolicy *const *batch_policies;
} PlanRequest;

typedef struct {
    LoadCatalog catalog; /* With every model, policy and placement. */
    bool allow_plugins;
    const AllocsimBatchPolicy *const *batch_policies;

    Loaded *loaded;
    const Scenario *scenario;
    const Model *model;
    FoundPolicy *policy;
    const AllocsimBatchPolicy *batch_policy; /* If `policy` stands for one. */
} Plan;

/* Both steps below. */
Plan *plan_load(const PlanRequest *request, GError **error);
void plan_free(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_free)

/* With nothing loaded, for those who need only its `catalog`. */
Plan *plan_new(void);
/* The steps, for those who must tell a bad scenario from an invalid pairing. The second fails if
 * the model cannot run the policy or lacks a feature that is not in `ignore`; of hints it only
 * warns. */
Plan *plan_read(const PlanRequest *request, GError **error);
bool plan_check_pairing(const Plan *plan, WarningSink *warnings, GError **error);

/* The same scenario, loaded again with another seed: for one that `is_shuffled`. */
Plan *plan_reseed(const Plan *plan, uint64_t seed, GError **error);

/* Whether the model, with the scenario's settings, would order work by this policy instead. */
bool plan_check_other_policy(const Plan *plan, const AllocsimPolicy *policy, GError **error);
