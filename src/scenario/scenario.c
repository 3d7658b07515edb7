#include "scenario/scenario.h"

#include "base/random.h"

#include <string.h>

#define AS_FEATURE_KEY(feature, key, name) key,
#define AS_FEATURE_NAME(feature, key, name) name,
const char *const feature_keys[] = {FEATURE_LIST(AS_FEATURE_KEY) NULL};
const char *const feature_names[] = {FEATURE_LIST(AS_FEATURE_NAME)};
const char *const event_names[] = {EVENT_LIST(AS_WORD) NULL};

static const Setting no_settings[] = {{0}};

typedef struct {
    Account account; /* First, as it is the key. */
    AccountId id;
    bool subscribed;
} AccountRecord;

static guint account_hash(gconstpointer key) {
    const Account *account = key;
    return account->framework * 40503U + account->role;
}

static gboolean account_equal(gconstpointer a, gconstpointer b) {
    const Account *left = a;
    const Account *right = b;
    return left->framework == right->framework && left->role == right->role;
}

Scenario *scenario_new(Arithmetic arithmetic, int precision) {
    Scenario *scenario = g_new(Scenario, 1);
    Owner owner = {0};
    *scenario = (Scenario){
        .name = "scenario",
        .seed = 1,
        .until = TIME_FOREVER,
        .measure_start = {.time = TIME_UNSET},
        .measure_end = {.time = TIME_UNSET},
        .sample_every = TIME_UNSET,
        .stall_after = 3600 * TIME_SECOND,
        .max_attempts = 100,
        .remote_slowdown = 1,
        .model = "offers",
        .policy = "drf",
        .placement = "first-fit",
        .space = OWN(&owner, space_new(arithmetic, precision), space_free),
        .slurm = slurm_config_new(),
        .agent_names = OWN(&owner, names_new(), names_free),
        .framework_names = OWN(&owner, names_new(), names_free),
        .racks = OWN(&owner, names_new(), names_free),
        .words = OWN(&owner, names_new(), names_free),
        .class_names = OWN(&owner, names_new(), names_free),
        .kept_columns = OWN(&owner, names_new(), names_free),
        .bags = g_hash_table_new_full(bag_hash, bag_identical, (GDestroyNotify)bag_unref, NULL),
        .account_ids = g_hash_table_new(account_hash, account_equal),
    };
    scenario->owner = owner;
    return scenario;
}

void scenario_free(Scenario *scenario) {
    if (scenario == NULL) return;
    slurm_config_free(scenario->slurm);
    for (uint32_t i = 0; i < scenario->frameworks.count; i++)
        g_free(scenario->frameworks.at[i].accounts.at);
    g_free(scenario->agents.at);
    g_free(scenario->roles.at);
    g_free(scenario->frameworks.at);
    g_free(scenario->accounts.at);
    g_free(scenario->events.at);
    g_free(scenario->expectations.at);
    g_hash_table_unref(scenario->bags);
    g_hash_table_unref(scenario->account_ids);
    owner_clear(&scenario->owner);
    arena_clear(&scenario->arena);
    g_free(scenario);
}

Bag *scenario_share_bag(Scenario *scenario, Bag *bag) {
    if (bag == NULL) return NULL;
    /* Most bags that come here have been here before, and need no hashing. */
    Bag **at_hand =
        &scenario->bags_at_hand[(uintptr_t)bag / 16 % G_N_ELEMENTS(scenario->bags_at_hand)];
    if (*at_hand == bag) return bag;
    Bag *shared = g_hash_table_lookup(scenario->bags, bag);
    if (shared != NULL && shared != bag) return shared;
    if (shared == NULL) g_hash_table_add(scenario->bags, bag_ref(bag));
    return *at_hand = bag;
}

Settings *scenario_new_settings(Scenario *scenario, const Setting *table, const Settings *parent) {
    return OWN(&scenario->owner, settings_new(table, parent), settings_free);
}

AgentId scenario_add_agent(Scenario *scenario, AgentSpec agent, GError **error) {
    AgentId id = names_intern(scenario->agent_names, agent.name);
    if (id < scenario->agents.count) {
        fail_at(error, agent.place, "there is an agent '%s' already, from line %u; rename one",
                agent.name, scenario->agents.at[id].place.line);
        return NO_ID;
    }
    agent.name = names_text(scenario->agent_names, id);
    if (agent.rack >= names_count(scenario->racks))
        agent.rack = names_intern(scenario->racks, DEFAULT_RACK);
    agent.resources = scenario_share_bag(scenario, agent.resources);
    agent.revocable = scenario_share_bag(scenario, agent.revocable);
    VECTOR_PUSH(scenario->agents, agent);
    return id;
}

void scenario_shuffle_agents(Scenario *scenario, AgentId first) {
    AgentSpec *agents = scenario->agents.at;
    Random random = random_fork(random_stream(scenario->seed, "shuffle"), first);
    RANDOM_SHUFFLE(&random, agents + first, scenario->agents.count - first);
    scenario->agent_names = OWN(&scenario->owner, names_new(), names_free);
    for (AgentId id = 0; id < scenario->agents.count; id++)
        (void)names_intern(scenario->agent_names, agents[id].name);
    scenario->is_shuffled = true;
}

/* Reading a reservation adds its role to the space alone. */
static void catch_up_with_roles(Scenario *scenario) {
    while (scenario->roles.count < scenario->space->roles.parents.count)
        VECTOR_PUSH(scenario->roles, (RoleSpec){.weight = 1});
}

RoleId scenario_role(Scenario *scenario, const char *name, GError **error) {
    RoleId role = role_intern(&scenario->space->roles, name, error);
    catch_up_with_roles(scenario);
    return role;
}

FrameworkId scenario_framework(Scenario *scenario, const char *name) {
    FrameworkId id = names_intern(scenario->framework_names, name);
    if (id == scenario->frameworks.count)
        VECTOR_PUSH(scenario->frameworks,
                    (FrameworkSpec){.name = names_text(scenario->framework_names, id)});
    return id;
}

static AccountRecord *account_record(Scenario *scenario, FrameworkId framework, RoleId role) {
    Account account = {framework, role};
    AccountRecord *record = g_hash_table_lookup(scenario->account_ids, &account);
    if (record != NULL) return record;
    record = ARENA_NEW(&scenario->arena, AccountRecord, 1);
    *record = (AccountRecord){account, scenario->accounts.count, false};
    g_hash_table_add(scenario->account_ids, record);
    VECTOR_PUSH(scenario->accounts, account);
    return record;
}

AccountId scenario_account(Scenario *scenario, FrameworkId framework, RoleId role) {
    return account_record(scenario, framework, role)->id;
}

AccountId scenario_subscribe(Scenario *scenario, FrameworkId framework, RoleId role) {
    FrameworkSpec *spec = &scenario->frameworks.at[framework];
    if (role == NO_ID) {
        if (spec->accounts.count > 0) return spec->accounts.at[0];
        g_autofree char *own_role = role_escape(spec->name);
        role = scenario_role(scenario, own_role, NULL);
    }
    AccountRecord *record = account_record(scenario, framework, role);
    if (!record->subscribed) VECTOR_PUSH(spec->accounts, record->id);
    record->subscribed = true;
    return record->id;
}

Attribute scenario_attribute(Scenario *scenario, const char *name, const char *value) {
    bool truth = false;
    if (bool_parse(value, &truth, NULL)) value = truth ? "true" : "false";
    /* Spreadsheets write 3 as 3.0. Other digits stay, since the versions 1.1 and 1.10 differ. */
    const char *digits = value + (*value == '-');
    const char *point = digits + strspn(digits, "0123456789");
    bool is_whole = point > digits && g_str_has_prefix(point, ".0") &&
                    point[1 + strspn(point + 1, "0")] == '\0';
    g_autofree char *whole = is_whole ? g_strndup(value, (size_t)(point - value)) : NULL;
    if (is_whole) value = whole;
    uint32_t name_word = names_intern(scenario->words, name);
    return (Attribute){name_word, names_intern(scenario->words, value)};
}

void scenario_note_feature(Scenario *scenario, Feature feature, Place place) {
    if (scenario_uses(scenario, feature)) return;
    scenario->first_use[feature] = place;
    if (place.file == NULL) scenario->first_use[feature].file = scenario->name;
}

void scenario_note_demand(Scenario *scenario, ResourceId resource) {
    scenario->reported |= RESOURCE_BIT(resource);
    scenario->asked_for |= RESOURCE_BIT(resource);
}

void scenario_note_stage(Scenario *scenario, const StageSpec *stage, Place place) {
    BAG_FOREACH (entry, stage->demand) {
        if (entry->is_scalar)
            scenario_note_demand(scenario, entry->resource);
        else
            scenario_note_feature(scenario, FEATURE_TASK_ITEMS, place);
    }
    if (stage->priority != 0) scenario_note_feature(scenario, FEATURE_PRIORITY, place);
    if (stage->gang && stage->tasks > 1) scenario_note_feature(scenario, FEATURE_GANGS, place);
    scenario->has_divisible_jobs |= stage->tasks > 1 && (!stage->gang || stage->durations != NULL);
    if (stage->spread) scenario_note_feature(scenario, FEATURE_SPREAD, place);
    const Constraints *constraints = stage->constraints;
    if (constraints == NULL) return;
    if (constraints->require.count > 0) scenario_note_feature(scenario, FEATURE_REQUIRE, place);
    if (constraints->agent_count + constraints->rack_count > 0)
        scenario_note_feature(scenario, FEATURE_PREFER, place);
}

/* Notes what `agents` agents with these resources use, and adds them to the cluster's `total`. */
static bool note_supply(Scenario *scenario, const Bag *bag, uint32_t agents, Place place,
                        double *total, GError **error) {
    const ResourceSpace *space = scenario->space;
    BAG_FOREACH (entry, bag) {
        const Tag *tag = &space->tags.at[entry->tag];
        if (tag->role != NO_ID) scenario_note_feature(scenario, FEATURE_RESERVATIONS, place);
        if (tag->revocable) scenario_note_feature(scenario, FEATURE_REVOCABLE, place);
        if (!entry->is_scalar) continue;
        scenario->reported |= RESOURCE_BIT(entry->resource);
        total[entry->resource] += entry->booked * agents;
        if (total[entry->resource] > MAX_STEPS)
            return fail_at(error, place,
                           "the cluster's total of %s is out of range; the most is %.0f, and a "
                           "lower `scheduler.precision` allows more",
                           resource_name(space, entry->resource),
                           booked_value(space, MAX_STEPS) - 1);
    }
    return true;
}

static void note_operation(Scenario *scenario, const Event *event) {
    bool of_volume = event->kind == EVENT_CREATE_VOLUME || event->kind == EVENT_DESTROY_VOLUME;
    scenario_note_feature(scenario, of_volume ? FEATURE_VOLUMES : FEATURE_RESERVATIONS,
                          event->place);
    if (event->framework != NO_ID)
        scenario_note_feature(scenario, FEATURE_FRAMEWORK_OPERATIONS, event->place);
}

static bool note_cluster(Scenario *scenario, GError **error) {
    double total[MAX_RESOURCES] = {0};
    for (uint32_t i = 0; i < scenario->agents.count; i++) {
        const AgentSpec *agent = &scenario->agents.at[i];
        if (!note_supply(scenario, agent->resources, 1, agent->place, total, error) ||
            !note_supply(scenario, agent->revocable, 1, agent->place, total, error))
            return false;
    }
    for (uint32_t i = 0; i < scenario->events.count; i++) {
        const Event *event = &scenario->events.at[i];
        if (event_is_operation(event)) note_operation(scenario, event);
        if (event->kind != EVENT_UPDATE_AGENT) continue;
        uint32_t agents = event->agent_count;
        if (!note_supply(scenario, event->resources, agents, event->place, total, error) ||
            !note_supply(scenario, event->revocable, agents, event->place, total, error))
            return false;
    }
    return true;
}

/* `above` tells which roles have a framework below them. */
static void note_quota(Scenario *scenario, const bool *above, RoleId role, Quota guarantee,
                       Quota limit, Place place) {
    if (guarantee.count > 0) scenario_note_feature(scenario, FEATURE_GUARANTEES, place);
    if (limit.count > 0) scenario_note_feature(scenario, FEATURE_LIMITS, place);
    if (guarantee.count + limit.count == 0) return;
    if (role_parent(&scenario->space->roles, role) != NO_ID)
        scenario_note_feature(scenario, FEATURE_NESTED_QUOTA, place);
    if (above[role]) scenario_note_feature(scenario, FEATURE_PARENT_QUOTA, place);
}

static void note_roles(Scenario *scenario) {
    const RoleTree *tree = &scenario->space->roles;
    g_autofree bool *above = g_new0(bool, scenario->roles.count);
    for (AccountId id = 0; id < scenario->accounts.count; id++)
        for (RoleId role = role_parent(tree, scenario->accounts.at[id].role); role != NO_ID;
             role = role_parent(tree, role))
            above[role] = true;
    for (RoleId id = 0; id < scenario->roles.count; id++) {
        const RoleSpec *role = &scenario->roles.at[id];
        if (role->weight != 1) scenario_note_feature(scenario, FEATURE_WEIGHTS, role->place);
        note_quota(scenario, above, id, role->guarantee, role->limit, role->place);
    }
    for (uint32_t i = 0; i < scenario->events.count; i++) {
        const Event *event = &scenario->events.at[i];
        if (event->kind == EVENT_SET_WEIGHT)
            scenario_note_feature(scenario, FEATURE_WEIGHTS, event->place);
        if (event->kind == EVENT_SET_QUOTA)
            note_quota(scenario, above, event->role, event->guarantee, event->limit, event->place);
    }
}

static int by_time(gconstpointer a, gconstpointer b, gpointer unused G_GNUC_UNUSED) {
    Time left = ((const Event *)a)->at;
    Time right = ((const Event *)b)->at;
    return (left > right) - (left < right);
}

bool scenario_seal(Scenario *scenario, GError **error) {
    if (scenario->model_settings == NULL)
        scenario->model_settings = scenario_new_settings(scenario, no_settings, NULL);
    /* Tenants with no keys of their own share one child, in which nothing is "given here". */
    const Settings *inherited = scenario_new_settings(
        scenario, settings_table(scenario->model_settings), scenario->model_settings);
    for (FrameworkId id = 0; id < scenario->frameworks.count; id++) {
        scenario_subscribe(scenario, id, NO_ID);
        FrameworkSpec *framework = &scenario->frameworks.at[id];
        if (framework->settings == NULL) framework->settings = inherited;
    }
    catch_up_with_roles(scenario);
    for (RoleId id = 0; id < scenario->roles.count; id++)
        if (scenario->roles.at[id].settings == NULL) scenario->roles.at[id].settings = inherited;

    /* This sort is stable. */
    if (scenario->events.count > 1)
        g_qsort_with_data(scenario->events.at, (gint)scenario->events.count, sizeof(Event), by_time,
                          NULL);
    note_roles(scenario);
    if (strcmp(scenario->policy, "drf") != 0)
        scenario_note_feature(scenario, FEATURE_POLICY, scenario->policy_place);
    return note_cluster(scenario, error);
}

const Event *scenario_first_event(const Scenario *scenario, EventKind kind) {
    for (uint32_t i = 0; i < scenario->events.count; i++)
        if (scenario->events.at[i].kind == kind) return &scenario->events.at[i];
    return NULL;
}

bool scenario_has_quotas(const Scenario *scenario) {
    for (RoleId role = 0; role < scenario->roles.count; role++)
        if (role_has_quota(&scenario->roles.at[role])) return true;
    return scenario_first_event(scenario, EVENT_SET_QUOTA) != NULL;
}

bool scenario_changes_quota(const Scenario *scenario, RoleId role) {
    for (uint32_t i = 0; i < scenario->events.count; i++) {
        const Event *event = &scenario->events.at[i];
        if (event->kind == EVENT_SET_QUOTA &&
            role_within(&scenario->space->roles, role, event->role))
            return true;
    }
    return false;
}
