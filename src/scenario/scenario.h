/* A whole scenario as plain data, with every name turned into an index. input/ builds one with the
 * functions here and seals it; from then on it is only read, except that runs make and share bags
 * in its ResourceSpace. So a scenario serves one thread at a time. It owns all that it points to.
 */
#pragma once

#include "base/arena.h"
#include "base/owner.h"
#include "scenario/event.h"
#include "scenario/feature.h"
#include "scenario/job_class.h"
#include "scenario/slurm_config.h"

/* One line of `expect`. */
typedef struct {
    const char *key;    /* As written: "p95_wait@role:prod". */
    const char *wanted; /* In words, for a message: "below 60". */
    const char *text;   /* If not NULL the value must be this text, and the bounds do not apply. */
    double low, high;   /* Infinite if there is no bound. */
    bool low_included, high_included;
    Place place;
} Expectation;

/* One end of `measure`. A run finds its time in the JobSource. */
typedef struct {
    Time time;        /* TIME_UNSET if it is not given, or is relative. */
    bool is_relative; /* It lies `share` of the way from the first arrival to the last. */
    double share;
    Place place;
} MeasureEdge;

/* Whether a preempted task keeps its progress, and what that costs. */
typedef struct {
    bool given; /* Otherwise the model says whether it is enabled. */
    bool enabled;
    Time save, restore; /* 0 unless it is enabled. */
} Checkpoint;

typedef struct {
    const char *name;
    uint64_t seed;
    Time until; /* Or TIME_FOREVER. */
    MeasureEdge measure_start, measure_end;
    Time sample_every; /* Or TIME_UNSET. */
    Place sample_every_place;
    Time stall_after;
    uint32_t max_attempts;
    Checkpoint checkpoint;
    double remote_slowdown; /* At least 1. Multiplies the duration of a task away from `prefer`. */

    const char *model, *policy, *placement;
    Place model_place, policy_place, placement_place;
    const Settings *model_settings, *policy_options;
    bool in_own_order; /* The model orders work as its real system does, and not by `policy`. */
    SlurmConfig *slurm;
    const struct KubeProfile *kube_profile; /* From `kubernetes.config`, or NULL. */

    ResourceSpace *space;
    VECTOR(AgentSpec) agents;         /* Also those that join later. */
    VECTOR(RoleSpec) roles;           /* By RoleId, as in space->roles. */
    VECTOR(FrameworkSpec) frameworks; /* Declared ones first, in file order. */
    VECTOR(Account) accounts;
    VECTOR(Event) events; /* Sealing puts them in order of time, then of the file. */
    VECTOR(Expectation) expectations;
    Names *agent_names, *framework_names, *racks, *words;
    const JobClass *classes; /* As many as `class_names`; NULL if there are none. */
    Names *class_names, *kept_columns;

    /* Scalars that some agent has or some task asks for: the resources that results show. */
    ResourceMask reported;
    ResourceMask asked_for;         /* Of those, the ones that a task may ask for. */
    Place first_use[FEATURE_COUNT]; /* No file if the feature is not used. */
    FeatureSet ignored;             /* A model that lacks these may run without them. */
    uint64_t rows_skipped, rows_repaired;
    bool is_shuffled;        /* The order of the agents follows from `seed`. */
    bool has_recorded_waits; /* Some job has. */
    bool has_divisible_jobs; /* The tasks of some job may start, or end, at different times. */

    Arena arena;
    GHashTable *bags, *account_ids;
    Bag *bags_at_hand[251]; /* Some of `bags`, by their address. */
    Owner owner;
} Scenario;

/* An empty scenario with every default. */
Scenario *scenario_new(Arithmetic arithmetic, int precision);
void scenario_free(Scenario *scenario);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scenario, scenario_free)

/* The scenario's own bag that is identical to `bag`, so that equal demands share one pointer. */
Bag *scenario_share_bag(Scenario *scenario, Bag *bag);
Settings *scenario_new_settings(Scenario *scenario, const Setting *table, const Settings *parent);

/* Copies the name and shares the bags; a `rack` of NO_ID is the default one. Returns NO_ID, with
 * the place in the error, if the name is taken. */
AgentId scenario_add_agent(Scenario *scenario, AgentSpec agent, GError **error);
/* Puts the agents from `first` on, which nothing may refer to yet, in an order that `seed` draws.
 */
void scenario_shuffle_agents(Scenario *scenario, AgentId first);
/* These find or add. */
RoleId scenario_role(Scenario *scenario, const char *name, GError **error); /* NO_ID if invalid. */
FrameworkId scenario_framework(Scenario *scenario, const char *name);
AccountId scenario_account(Scenario *scenario, FrameworkId framework, RoleId role);
/* As `scenario_account`, and the framework subscribes to the role from the start. With NO_ID it
 * is the framework's first role, and failing that a role of its own that is named after it. */
AccountId scenario_subscribe(Scenario *scenario, FrameworkId framework, RoleId role);

/* For an agent or a `require`. All the spellings of a truth value are one value. */
Attribute scenario_attribute(Scenario *scenario, const char *name, const char *value);

void scenario_note_feature(Scenario *scenario, Feature feature, Place place);
void scenario_note_demand(Scenario *scenario, ResourceId resource); /* For a scalar. */
/* Notes the resources and the features that a stage uses. */
void scenario_note_stage(Scenario *scenario, const StageSpec *stage, Place place);

/* Ends the building: notes what agents and events use, sorts the events, fills in the tenants'
 * settings, and checks that the cluster's totals can be booked exactly. */
bool scenario_seal(Scenario *scenario, GError **error);

/* The length of an array of amounts. No resource is added once the scenario is sealed. */
static inline uint32_t scenario_width(const Scenario *scenario) {
    return names_count(scenario->space->resources);
}

static inline bool scenario_uses(const Scenario *scenario, Feature feature) {
    return scenario->first_use[feature].file != NULL;
}

static inline bool scenario_is_slurm(const Scenario *scenario) {
    return g_strcmp0(scenario->model, "slurm") == 0;
}

const Event *scenario_first_event(const Scenario *scenario, EventKind kind); /* Or NULL. */

/* Whether any role has a guarantee or a limit, from the start or through an event. */
bool scenario_has_quotas(const Scenario *scenario);
/* Whether any event sets the quota of the role, or of one above it. */
bool scenario_changes_quota(const Scenario *scenario, RoleId role);

/* What a task's duration, or its estimate, comes to on this agent. */
static inline Time scenario_time_on(const Scenario *scenario, const StageSpec *stage, AgentId agent,
                                    Time time) {
    bool is_away =
        G_UNLIKELY(stage->constraints != NULL) &&
        locality_is_away(constraints_locality(stage->constraints, scenario->agents.at, agent));
    return is_away ? time_scale(time, scenario->remote_slowdown) : time;
}
