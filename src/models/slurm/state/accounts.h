/* What slurmdbd knows: the tree of associations, and the QOS. */
#pragma once

#include "engine/engine.h"

typedef struct Association Association;
struct Association {
    SlurmAssociation spec; /* With the priority and the default QOS that it inherits. */
    Association *parent;
    double shares;
    SlurmLimit role_limits[3]; /* Of a role, its `spec.limits`. */
    const SlurmQos *default_qos;
    VECTOR(struct LimitSet *) limit_sets; /* The ledger's. */

    /* Fair Tree's. Below an account that has its parent's shares, they compete further up. */
    VECTOR(Association *) competitors;
    double usage, level, fair_share;
};

typedef struct {
    Observer observer; /* Of roles: their weights are shares, and their limits GrpTRES. */
    const Engine *engine;
    Association *at; /* Root first, and parents before their children. */
    uint32_t count, users;
    bool has_role_limits;
    Association nobody; /* Of a job that has none, where that is allowed. It is not in the tree. */
    VECTOR(const SlurmQos *) qos;
    GHashTable *by_name; /* From "user\naccount", and from "user" for its default. */
    uint32_t top_priority, top_qos_priority;
    GHashTable *usages;  /* The ledger's: what is held and used, by a text that says whose. */
    bool counts_minutes; /* Under any LimitSet so far. */
} SlurmAccounts;

/* Without a file of accounts, the roles are the accounts and the frameworks their users. */
void slurm_accounts_init(SlurmAccounts *accounts, Engine *engine); /* It must not move. */
/* Whether the roles are accounts, limits are enforced, and GrpTRES counts all that any limits. */
bool role_limits_are_grp_tres(const Scenario *scenario);

/* Each gives NULL if the job is to be refused. `name`, which it asks for, may be NULL. */
Association *slurm_accounts_find(SlurmAccounts *accounts, AccountId id, const char *name);
const SlurmQos *slurm_accounts_qos(SlurmAccounts *accounts, const Association *association,
                                   const char *name);
const SlurmQos *slurm_accounts_intern_qos(SlurmAccounts *accounts, const char *name);

static inline bool slurm_names_hold(SlurmNames names, const char *name) {
    while (names != NULL && *names != NULL && g_ascii_strcasecmp(*names, name) != 0) names++;
    return names != NULL && *names != NULL;
}
