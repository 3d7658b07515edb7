#include "models/slurm/state/accounts.h"

#include <math.h>

static const struct {
    const char *resource;
    Tres tres;
} counted[] = {{"cpus", TRES_CPU}, {"gpus", TRES_GPU}, {"mem", TRES_MEM}};

static bool roles_are_accounts(const SlurmAccounts *accounts) {
    return accounts->engine->scenario->slurm->associations.count == 0;
}

static const SlurmQos *find_qos(const SlurmAccounts *accounts, const char *name) {
    for (uint32_t i = 0; i < accounts->qos.count; i++)
        if (g_ascii_strcasecmp(accounts->qos.at[i]->name, name) == 0) return accounts->qos.at[i];
    return NULL;
}

const SlurmQos *slurm_accounts_intern_qos(SlurmAccounts *accounts, const char *name) {
    const SlurmQos *known = find_qos(accounts, name);
    if (known != NULL) return known;
    SlurmQos *qos = OWN_NEW(accounts->engine->owner, SlurmQos, 1);
    *qos = (SlurmQos){.name = name, .usage_factor = 1};
    VECTOR_PUSH(accounts->qos, qos);
    return qos;
}

/* A list that begins with "+name" or "-name" changes the parent's. Any other replaces it. */
static bool may_use(const Association *association, const SlurmQos *qos) {
    if (association == NULL) return g_ascii_strcasecmp(qos->name, "normal") == 0;
    SlurmNames names = association->spec.qos;
    bool inherits = names == NULL || *names == NULL || strchr("+-", **names) != NULL;
    bool allowed = inherits && may_use(association->parent, qos);
    for (; names != NULL && *names != NULL; names++)
        if (g_ascii_strcasecmp(*names + strspn(*names, "+-"), qos->name) == 0)
            allowed = **names != '-';
    return allowed;
}

/* Unless one is named, it is the only one that the association may use, or else "normal". */
static const SlurmQos *default_qos(SlurmAccounts *accounts, const Association *association) {
    const char *name = association->spec.default_qos;
    uint32_t allowed = 0;
    for (uint32_t i = 0; association->spec.default_qos == NULL && i < accounts->qos.count; i++)
        if (may_use(association, accounts->qos.at[i]))
            name = allowed++ == 0 ? accounts->qos.at[i]->name : NULL;
    return slurm_accounts_intern_qos(accounts, name != NULL ? name : "normal");
}

static char *name_key(const char *user, const char *account) {
    g_autofree char *lower = account != NULL ? g_ascii_strdown(account, -1) : NULL;
    return g_strjoin("\n", user, lower, NULL);
}

static void add_association(SlurmAccounts *accounts, SlurmAssociation spec) {
    g_assert(accounts->at != NULL && (spec.parent == NO_ID || spec.parent < accounts->count));
    Association *it = &accounts->at[accounts->count++];
    Association *above = spec.parent != NO_ID ? &accounts->at[spec.parent] : NULL;
    if (spec.priority == NO_ID) spec.priority = above != NULL ? above->spec.priority : 0;
    if (spec.default_qos == NULL && above != NULL) spec.default_qos = above->spec.default_qos;
    *it = (Association){spec, above, .shares = spec.shares == SHARES_OF_PARENT ? 0 : spec.shares};
    OWN_VECTOR(accounts->engine->owner, it->competitors);
    for (SlurmNames name = spec.qos; name != NULL && *name != NULL; name++)
        (void)slurm_accounts_intern_qos(accounts, *name + strspn(*name, "+-"));
    it->default_qos = default_qos(accounts, it);
    accounts->top_priority = MAX(accounts->top_priority, spec.priority);

    if (above == NULL || (spec.shares == SHARES_OF_PARENT && spec.user == NULL)) return;
    while (above->spec.shares == SHARES_OF_PARENT && above->parent != NULL) above = above->parent;
    VECTOR_PUSH(above->competitors, it);
    if (spec.user == NULL) return;
    accounts->users++;
    g_hash_table_insert(accounts->by_name, name_key(spec.user, spec.account), it);
    if (spec.is_default || !g_hash_table_contains(accounts->by_name, spec.user))
        g_hash_table_insert(accounts->by_name, g_strdup(spec.user), it);
}

/* Root, then an account for each RoleId, then a user for each AccountId. */
static void add_roles(SlurmAccounts *accounts, const Scenario *scenario) {
    const RoleTree *roles = &scenario->space->roles;
    add_association(accounts, (SlurmAssociation){"root", .parent = NO_ID});
    for (RoleId role = 0; role < scenario->roles.count; role++) {
        RoleId above = role_parent(roles, role);
        add_association(accounts, (SlurmAssociation){role_name(roles, role),
                                                     .parent = above == NO_ID ? 0 : above + 1});
    }
    for (AccountId id = 0; id < scenario->accounts.count; id++) {
        Account it = scenario->accounts.at[id];
        const char *user = scenario->frameworks.at[it.framework].name;
        add_association(accounts, (SlurmAssociation){role_name(roles, it.role), user, it.role + 1,
                                                     .shares = 1});
    }
}

bool role_limits_are_grp_tres(const Scenario *scenario) {
    const SlurmConfig *config = scenario->slurm;
    for (ResourceId r = 0; r < scenario_width(scenario); r++) {
        bool is_limited = false;
        VECTOR_FOREACH (role, scenario->roles) is_limited |= quota_term(role->limit, r) != NULL;
        VECTOR_FOREACH (event, scenario->events) is_limited |= quota_term(event->limit, r) != NULL;
        for (size_t i = 0; i < G_N_ELEMENTS(counted); i++)
            if (r == space_find_resource(scenario->space, counted[i].resource))
                is_limited &= counted[i].tres == TRES_MEM && !slurm_tracks_memory(config);
        if (is_limited && (scenario->reported & RESOURCE_BIT(r)) != 0) return false;
    }
    return config->associations.count == 0 && (config->enforce & ENFORCE_LIMITS) != 0;
}

static void follow_limit(const Engine *engine, RoleId role, Association *account) {
    double guarantee[MAX_RESOURCES];
    double limit[MAX_RESOURCES];
    quota_resolve(engine->space, engine->roles, role, engine->capacity, engine->width, guarantee,
                  limit);
    for (size_t i = 0; i < G_N_ELEMENTS(counted); i++) {
        ResourceId r = space_find_resource(engine->space, counted[i].resource);
        double most = r != NO_RESOURCE ? limit[r] / engine->space->steps_per_unit : INFINITY;
        account->role_limits[i] =
            (SlurmLimit){LIMIT_GROUP, counted[i].tres, (int64_t)MIN(most, 0x1p62)};
    }
    account->spec.limits = (SlurmLimits){account->role_limits, G_N_ELEMENTS(counted)};
}

static void follow_roles(Observer *observer) {
    SlurmAccounts *accounts = (SlurmAccounts *)observer;
    const Engine *engine = accounts->engine;
    for (RoleId role = 0; role < engine->scenario->roles.count; role++) {
        accounts->at[role + 1].shares = engine->roles[role].weight;
        if (accounts->has_role_limits) follow_limit(engine, role, &accounts->at[role + 1]);
    }
}

static GHashTable *table_by_text(Owner *owner) {
    return OWN(owner, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
               g_hash_table_unref);
}

void slurm_accounts_init(SlurmAccounts *accounts, Engine *engine) {
    const Scenario *scenario = engine->scenario;
    const SlurmConfig *config = scenario->slurm;
    uint32_t most =
        MAX(config->associations.count, 1 + scenario->roles.count + scenario->accounts.count);
    *accounts = (SlurmAccounts){.observer.cluster_changed = follow_roles,
                                .engine = engine,
                                .at = OWN_NEW(engine->owner, Association, most),
                                .has_role_limits = scenario_has_quotas(scenario) &&
                                                   role_limits_are_grp_tres(scenario),
                                .nobody.spec = {"", ""},
                                .by_name = table_by_text(engine->owner),
                                .usages = table_by_text(engine->owner)};
    OWN_VECTOR(engine->owner, accounts->qos);
    VECTOR_FOREACH (qos, config->qos) {
        VECTOR_PUSH(accounts->qos, qos);
        accounts->top_qos_priority = MAX(accounts->top_qos_priority, qos->priority);
    }
    accounts->nobody.default_qos = slurm_accounts_intern_qos(accounts, "normal");
    VECTOR_FOREACH (spec, config->associations) add_association(accounts, *spec);
    if (!roles_are_accounts(accounts)) return;
    add_roles(accounts, scenario);
    follow_roles(&accounts->observer);
    engine_observe(engine, &accounts->observer);
}

static Association *find_by_name(const SlurmAccounts *accounts, const char *user,
                                 const char *account) {
    g_autofree char *key = name_key(user, account);
    return g_hash_table_lookup(accounts->by_name, key);
}

/* The job's framework is the user. Its role stands for the account of that name, if the user has
 * one. Failing all else, Slurm falls back on the user's default. */
Association *slurm_accounts_find(SlurmAccounts *accounts, AccountId id, const char *name) {
    const Scenario *scenario = accounts->engine->scenario;
    if (roles_are_accounts(accounts)) return &accounts->at[1 + scenario->roles.count + id];
    bool is_enforced = (scenario->slurm->enforce & ENFORCE_ASSOCIATIONS) != 0;
    const char *user = scenario->frameworks.at[scenario->accounts.at[id].framework].name;
    Association *found = name != NULL ? find_by_name(accounts, user, name) : NULL;
    if (found != NULL || (name != NULL && is_enforced)) return found;
    const char *role = role_name(&scenario->space->roles, scenario->accounts.at[id].role);
    const char *slash = strrchr(role, '/');
    found = find_by_name(accounts, user, slash != NULL ? slash + 1 : role);
    if (found == NULL) found = find_by_name(accounts, user, NULL);
    return found != NULL || is_enforced ? found : &accounts->nobody;
}

const SlurmQos *slurm_accounts_qos(SlurmAccounts *accounts, const Association *association,
                                   const char *name) {
    if (roles_are_accounts(accounts) && name != NULL)
        return slurm_accounts_intern_qos(accounts, name);
    const SlurmQos *qos = name != NULL ? find_qos(accounts, name) : association->default_qos;
    bool is_enforced = (accounts->engine->scenario->slurm->enforce & ENFORCE_QOS) != 0;
    return qos == NULL || (is_enforced && !may_use(association, qos)) ? NULL : qos;
}
