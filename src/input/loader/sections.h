/* The readers of a scenario's sections, which load.c calls in turn, and what they share. */
#pragma once

#include "input/loader/read_sbatch.h"

/* `--set PATH=VALUE`: changes the tree before anything is read from it. */
bool apply_override(Loader *loader, const Override *override, GError **error);
/* Once all is read: a role or a framework that an override declared, and that nothing uses, is
 * misspelt. */
bool check_new_entries(const Loader *loader, GError **error);
/* Fails if an override meant to change agents from another file. `cluster` may be NULL. */
bool check_added_cluster(const Loader *loader, const YamlNode *cluster, GError **error);

/* The keys that models and policies bring: in their sections, and on frameworks and roles. */
bool read_sections(Loader *loader, const YamlNode *root, GError **error);
bool read_policy_options(Loader *loader, const Setting *table, const YamlNode *options,
                         GError **error);
/* Reads the keys of an entry that its table leaves open. `*settings` is NULL if it has none. */
bool read_entry_settings(Loader *loader, const YamlNode *entry, const KeyTable *table,
                         const Settings **settings, GError **error);
/* The resources that settings name join the scenario last, so that they never change its order. */
bool add_resources_of_settings(Loader *loader, GError **error);

/* `cluster`, and the agents that `add_agent` brings. */
bool read_cluster(Loader *loader, const YamlNode *cluster, GError **error);
bool read_agent_entry(Loader *loader, const KeyValue *fields, bool joins_later, NameGroup *added,
                      GError **error);
/* Whether the entry names agents that an earlier entry declared, and which. */
bool names_known_agents(const Loader *loader, const KeyValue *fields, NameGroup *known);
bool read_supply(Loader *loader, const KeyValue *fields, AgentSpec *agent, GError **error);

/* Once it is sealed: lays out the cards, and checks what tasks and agents have of them. */
bool read_devices(Loader *loader, const KeyValue *top, GError **error);

/* `roles` with their quotas, and `frameworks`. */
bool read_roles(Loader *loader, const YamlNode *roles, GError **error);
bool read_frameworks(Loader *loader, const YamlNode *frameworks, GError **error);
RoleId read_role_name(Loader *loader, const YamlNode *name, GError **error);
bool read_quotas(Loader *loader, const KeyValue *fields, Quota *guarantee, Quota *limit,
                 GError **error);
bool check_quotas(const Scenario *scenario, GError **error);

bool read_generators(Loader *loader, const YamlNode *list, GError **error);
bool read_classes(Loader *loader, const YamlNode *list, GError **error);
bool read_measure(Loader *loader, const YamlNode *node, GError **error); /* After `until`. */
/* The second comes once the workload is finished, when dates have their origin. */
bool read_traces(Loader *loader, const YamlNode *list, GError **error);
bool read_trace_cuts(Loader *loader, const YamlNode *list, GError **error);
bool read_expectations(Loader *loader, const YamlNode *expect, GError **error);
/* Opens `slurm.conf`, if there is one, and with `wants_nodes` adds its nodes as agents. */
bool read_slurm_conf(Loader *loader, const YamlNode *section, bool wants_nodes, GError **error);
bool read_slurm(Loader *loader, const YamlNode *section, GError **error); /* After the agents. */

/* `events` are read twice. The agents that they add come first, so that jobs can prefer them. The
 * rest comes last, so that it can name any framework that a job brings. */
bool read_added_agents(Loader *loader, const YamlNode *events, GError **error);
bool read_events(Loader *loader, const YamlNode *events, GError **error);
bool check_added_agents(const Scenario *scenario, GError **error); /* Once it is sealed. */

/* Files that a scenario names: their paths, their options, and the jobs in them. */
char *folder_of(const Loader *loader, const YamlNode *path); /* That it is relative to. */
void note_file(Loader *loader, const YamlNode *node, const char *path);
const char *read_path(Loader *loader, const YamlNode *node, GError **error); /* And notes it. */
bool read_file_options(Loader *loader, const YamlNode *entry, TraceOptions *options,
                       GError **error);
/* The same, and finds the file's format. */
const TraceFormat *read_file_entry(Loader *loader, const YamlNode *entry, TraceOptions *options,
                                   GError **error);
bool read_yaml_trace(Loader *loader, const TraceOptions *options, GError **error);
bool read_or_reuse_trace(Loader *loader, const YamlNode *entry, const TraceOptions *options,
                         GError **error);

/* Jobs that are written out in YAML, and what generators share with them. */
JobReader *job_reader_new(Owner *owner);

/* An array is several jobs. */
bool read_job(Loader *loader, const YamlNode *node, JobSink sink, void *context, GError **error);
bool read_listed_jobs(Loader *loader, const YamlNode *jobs, GError **error);
/* The fields of a stage, over those of its job. */
bool read_stage_fields(const YamlNode *node, const KeyTable *table, const KeyValue *job,
                       KeyValue *stage, GError **error);
bool check_work_given(const KeyValue *fields, GError **error);
/* Sets `name` and `after` of each of `stages`, from a list whose items have been checked. */
bool read_links(const YamlNode *list, StageSpec *stages, Arena *arena, GError **error);
/* `role` may be NO_ID. */
AccountId job_account(Loader *loader, FrameworkId framework, RoleId role);
/* `prefer` and `require`. */
bool read_constraints(Loader *loader, const KeyValue *fields, const Constraints **constraints,
                      GError **error);
void warn_of_unknown_prefers(const Loader *loader);

/* Amounts, bags and the other small values that several sections have. What was asked for, and what
 * lost digits, is logged for the checks and the warnings at the end. */
/* A mapping, or text such as "a:1;b:2", as a mapping of scalars. */
const YamlNode *read_pairs(Loader *loader, const YamlNode *node, const char *name, GError **error);
/* Each adds to `*bag`. The second is for what a task asks, and refuses reservations. */
bool read_bag(Loader *loader, const YamlNode *node, Bag **bag, GError **error);
bool read_demand(Loader *loader, const YamlNode *node, Bag **bag, GError **error);
bool read_amount(Loader *loader, ResourceId resource, const YamlNode *node, Amount *amount,
                 GError **error);
bool read_percentage(const char *text, double *fraction); /* False unless it is "N%". */
void note_lost_digits(Loader *loader, uint32_t amounts, Place place);
void note_asked(Loader *loader, ResourceId resource, Place place);
/* Fails if a resource is asked for under one spelling, and the agents have it under another. */
bool check_resource_names(const Loader *loader, GError **error);
void warn_of_amounts(const Loader *loader);

/* Counts the entry's members against the limits, and remembers the group. */
bool add_group(Loader *loader, GHashTable *groups, const char *name, NameGroup group, Place place,
               GError **error);
bool count_named_members(Loader *loader, uint64_t members, Place place, GError **error);
void cluster_capacity(const Scenario *scenario, bool with_later_agents, double *capacity);

/* Reads a constant or a distribution, as a generator's keys hold them. */
typedef enum {
    QUANTITY_TIME,
    QUANTITY_DURATION, /* A constant or a choice may be `forever`. */
    QUANTITY_TASKS,
    QUANTITY_PRIORITY,
    QUANTITY_AMOUNT,
    QUANTITY_FACTOR,
    QUANTITY_NAME, /* The outcomes are left for the caller to fill in. */
} DrawnQuantity;

typedef struct {
    const char *name; /* Its key. */
    DrawnQuantity quantity;
    ResourceId resource; /* Of an amount. */
    bool may_be_per_task;
    bool per_task; /* Unless it says otherwise. */
} DrawnValue;

bool read_distribution(Loader *loader, const KeyValue *field, DrawnValue drawn,
                       Distribution *distribution, GError **error);

/* A generator's `load`: from a share of the cluster to the time between jobs.
 *
 * With `LoadOptions.load_basis`, a generator that the basis has too keeps the arrivals that it has
 * there, in proportion to its `load`. Any other is measured against the cluster of the basis. */
/* Of the agents present at time 0, in booked amounts by the ResourceIds of their scenario. */
typedef struct {
    double own[MAX_RESOURCES], basis[MAX_RESOURCES];
} LoadCapacity;

LoadCapacity load_capacity(const Loader *loader);

/* Sets the interarrival of the scenario's next generator, whose stages have been read. */
bool arrivals_from_load(Loader *loader, const KeyValue *load, const LoadCapacity *capacity,
                        Generator *generator, GError **error);
