/* Keeps tenants in a policy's order, for any model: a tree of roles, whose leaves are the model's
 * frameworks or applications. Siblings compete, and the order is a depth-first walk.
 *
 * A role that has child roles keeps its own leaves under one more child, of weight 1. Only active
 * tenants are kept in order, each level in a heap. A change only marks a tenant, and it is ranked
 * again when the next walk begins, so a walk sees the order as it stood at its start. */
#pragma once

#include "base/rank.h"
#include "sched/policy.h"

typedef enum { TENANT_ROOT, TENANT_ROLE, TENANT_OWN, TENANT_LEAF } TenantKind;

typedef struct Tenant Tenant;
typedef struct TenantTree TenantTree;

typedef struct {
    Rank rank;
    Tenant *tenant;
} RankedTenant;

/* A model reads these members, and changes them only through the functions below. */
struct Tenant {
    AllocsimTenant view; /* Its weight, amounts and whether it is active. */
    TenantKind kind;
    RoleId role;     /* Its own, or the one that it is in. */
    uint32_t owner;  /* Of a leaf: the model's index for it. */
    uint32_t order;  /* Of a role: its place by name. Of a leaf: as the model gave it. */
    uint64_t grants; /* Since it was added, below it too. */
    JobRank head;    /* A leaf's first job. Above a leaf, that of the child that goes first. */

    /* The tree's own. */
    bool removed;
    bool sorted;   /* `active` is not just a heap, but in full order. */
    bool is_home;  /* Its children are leaves. */
    bool unranked; /* `active` is in no order, as it has not needed one. */
    uint32_t position;
    Tenant *next_stale, *first_stale, *previous_sibling;
    VECTOR(RankedTenant) active;
    VECTOR(uint32_t) frontier;
    bool stale;

    Tenant *parent; /* Beside `stale` and the amounts, since a change of those reads no more. */
    double amounts[];
};

/* The model's own tie-breaks. Embed it in the model's state, or use it bare. `rank` gets the
 * policy's key: the tenant's, or for a policy of jobs that of its `head`. */
typedef struct TenantRanker TenantRanker;
struct TenantRanker {
    Rank (*rank)(TenantRanker *ranker, const Tenant *tenant, double key);
};

/* Has a tenant for every role of `space`, which gains none from now on. It borrows all three. */
TenantTree *tenant_tree_new(const ResourceSpace *space, Policy *policy, TenantRanker *ranker);
void tenant_tree_free(TenantTree *tree);

Tenant *tenant_tree_root(const TenantTree *tree);
Tenant *tenant_tree_role(const TenantTree *tree, RoleId role);
/* The parent of the role's leaves: the role itself, or its TENANT_OWN child. */
Tenant *tenant_tree_home(const TenantTree *tree, RoleId role);

/* A new leaf is inactive. `name` is borrowed. To be removed, it must hold and wait for nothing. */
Tenant *tenant_add_leaf(TenantTree *tree, RoleId role, const char *name, uint32_t owner,
                        uint32_t order);
void tenant_remove_leaf(TenantTree *tree, Tenant *leaf);
/* Gives the roles their weights, and adds a leaf for each account. The caller frees the array. */
Tenant **tenant_add_accounts(TenantTree *tree, const Scenario *scenario);

/* What the policy is shown. Pass a capacity of 0 for what must not count toward shares. */
void tenant_tree_set_capacity(TenantTree *tree, const double *capacity);
void tenant_tree_set_time(TenantTree *tree, Time now);

/* These apply to a leaf and all above it. `times` is negative to take away, and no amount goes
 * below 0. `tenant_grant` also counts one grant. */
void tenant_hold(TenantTree *tree, Tenant *leaf, const Bag *bag, double times);
void tenant_grant(TenantTree *tree, Tenant *leaf, const Bag *bag);
void tenant_release(TenantTree *tree, Tenant *leaf, const double *amounts);
void tenant_wait(TenantTree *tree, Tenant *leaf, const Bag *bag, double times);
void tenant_count_grants(Tenant *leaf, uint64_t grants);
void tenant_set_head(TenantTree *tree, Tenant *leaf, JobRank head);
void tenant_set_active(TenantTree *tree, Tenant *leaf, bool active);
/* A hint for the cache, before the amounts of a leaf of that role change. */
void tenant_prefetch(const TenantTree *tree, const Tenant *leaf, RoleId role);

/* These apply to any one tenant. `tenant_touch` is for a change that only the ranker knows of. */
void tenant_set_weight(TenantTree *tree, Tenant *tenant, double weight);
void tenant_set_grants(TenantTree *tree, Tenant *tenant, uint64_t grants);
void tenant_touch(TenantTree *tree, Tenant *tenant);

/* Walks the active leaves in order; NULL at the end. A tree has one walk at a time, which does not
 * see leaves that are activated, deactivated or removed during it. `occasion` goes to the policy.
 * `tenant_after` passes over all that is below `passed`, which is the current leaf or one above it;
 * under drawn keys, over the rest of the current leaf's home at most. */
Tenant *tenant_first(TenantTree *tree, uint64_t occasion);
Tenant *tenant_after(TenantTree *tree, const Tenant *passed);
