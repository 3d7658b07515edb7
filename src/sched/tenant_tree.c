#include "sched/tenant_tree_internal.h"

#include "base/cache.h"

#include <stdlib.h>

/* A stale tenant's ancestors are stale too, so the climb can stop at the first that is. */
static void mark_stale(Tenant *tenant) {
    for (; tenant->parent != NULL && !tenant->stale; tenant = tenant->parent) {
        tenant->stale = true;
        tenant->next_stale = tenant->parent->first_stale;
        tenant->parent->first_stale = tenant;
    }
}

static Tenant *take_tenant(TenantTree *tree) {
    if (tree->spare.count > 0) return tree->spare.at[--tree->spare.count];
    Tenant *tenant = g_malloc(sizeof(Tenant) + 2 * sizeof(double) * tree->width);
    tenant->view.id = tree->tenants.count;
    VECTOR_PUSH(tree->tenants, tenant);
    return tenant;
}

static Tenant *add_tenant(TenantTree *tree, Tenant *parent, TenantKind kind, RoleId role,
                          const char *name) {
    Tenant *tenant = take_tenant(tree);
    *tenant = (Tenant){.view = {.id = tenant->view.id,
                                .name = name,
                                .weight = 1,
                                .held = tenant->amounts,
                                .waiting = tenant->amounts + tree->width},
                       .parent = parent,
                       .kind = kind,
                       .role = role,
                       .owner = NO_ID,
                       .head = NO_JOB_RANK,
                       .unranked = true,
                       .position = NOT_PLACED};
    for (uint32_t i = 0; i < 2 * tree->width; i++) tenant->amounts[i] = 0;
    if (parent != NULL) {
        Tenant *sibling = (Tenant *)parent->view.first_child;
        if (sibling != NULL) sibling->previous_sibling = tenant;
        tenant->view.parent = &parent->view;
        tenant->view.next_sibling = parent->view.first_child;
        parent->view.first_child = &tenant->view;
    }
    Policy *policy = tree->policy;
    if (policy->hooks->tenant_added != NULL)
        policy->hooks->tenant_added(policy->state, &policy->cluster, &tenant->view);
    return tenant;
}

static int by_name(const void *a, const void *b) {
    return strcmp((*(Tenant *const *)a)->view.name, (*(Tenant *const *)b)->view.name);
}

static void add_roles(TenantTree *tree, const RoleTree *roles) {
    uint32_t count = roles->parents.count;
    tree->roles = g_new(Tenant *, count + 1);
    tree->homes = g_new(Tenant *, count + 1);
    for (RoleId role = 0; role < count; role++) {
        RoleId above = role_parent(roles, role);
        Tenant *parent = above == NO_ID ? tree->root : tree->roles[above];
        if (above != NO_ID && tree->homes[above] == parent)
            tree->homes[above] = add_tenant(tree, parent, TENANT_OWN, above, parent->view.name);
        tree->roles[role] = tree->homes[role] =
            add_tenant(tree, parent, TENANT_ROLE, role, role_name(roles, role));
    }
    /* A role's own child keeps order 0, and so wins a tie on names. */
    g_autofree Tenant **sorted = g_new(Tenant *, count + 1);
    for (RoleId role = 0; role < count; role++) {
        tree->homes[role]->is_home = true;
        sorted[role] = tree->roles[role];
    }
    qsort(sorted, count, sizeof(Tenant *), by_name);
    for (uint32_t i = 0; i < count; i++) sorted[i]->order = i + 1;
}

TenantTree *tenant_tree_new(const ResourceSpace *space, Policy *policy, TenantRanker *ranker) {
    TenantTree *tree = g_new(TenantTree, 1);
    *tree =
        (TenantTree){.policy = policy, .ranker = ranker, .width = names_count(space->resources)};
    tree->root = add_tenant(tree, NULL, TENANT_ROOT, NO_ID, "");
    policy->cluster.held = tree->root->view.held;
    add_roles(tree, &space->roles);
    return tree;
}

void tenant_tree_free(TenantTree *tree) {
    if (tree == NULL) return;
    tree->policy->cluster.held = tree->policy->held;
    for (uint32_t i = 0; i < tree->tenants.count; i++) {
        g_free(tree->tenants.at[i]->active.at);
        g_free(tree->tenants.at[i]->frontier.at);
        g_free(tree->tenants.at[i]);
    }
    g_free(tree->tenants.at);
    g_free(tree->spare.at);
    g_free(tree->drawn_homes.at);
    g_free(tree->roles);
    g_free(tree->homes);
    g_free(tree);
}

Tenant *tenant_tree_root(const TenantTree *tree) {
    return tree->root;
}

Tenant *tenant_tree_role(const TenantTree *tree, RoleId role) {
    return tree->roles[role];
}

Tenant *tenant_tree_home(const TenantTree *tree, RoleId role) {
    return tree->homes[role];
}

Tenant *tenant_add_leaf(TenantTree *tree, RoleId role, const char *name, uint32_t owner,
                        uint32_t order) {
    Tenant *leaf = add_tenant(tree, tree->homes[role], TENANT_LEAF, role, name);
    leaf->owner = owner;
    leaf->order = order;
    return leaf;
}

Tenant **tenant_add_accounts(TenantTree *tree, const Scenario *scenario) {
    for (RoleId role = 0; role < scenario->roles.count; role++)
        tenant_set_weight(tree, tree->roles[role], scenario->roles.at[role].weight);
    Tenant **leaves = g_new(Tenant *, scenario->accounts.count);
    for (AccountId id = 0; id < scenario->accounts.count; id++) {
        const Account *account = &scenario->accounts.at[id];
        const char *name = scenario->frameworks.at[account->framework].name;
        leaves[id] = tenant_add_leaf(tree, account->role, name, id, id);
    }
    return leaves;
}

/* It stays in its parent's heap until the next walk, which makes it a spare. */
void tenant_remove_leaf(TenantTree *tree, Tenant *leaf) {
    Tenant *next = (Tenant *)leaf->view.next_sibling;
    if (next != NULL) next->previous_sibling = leaf->previous_sibling;
    if (leaf->previous_sibling != NULL)
        leaf->previous_sibling->view.next_sibling = leaf->view.next_sibling;
    else
        leaf->parent->view.first_child = leaf->view.next_sibling;
    leaf->view.active = false;
    leaf->removed = true;
    tenant_touch(tree, leaf);
}

void tenant_tree_set_capacity(TenantTree *tree, const double *capacity) {
    tree->policy->cluster.revision++;
    for (uint32_t r = 0; r < tree->width; r++) {
        tree->rerank_all |= tree->policy->capacity[r] != capacity[r];
        tree->policy->capacity[r] = capacity[r];
    }
}

void tenant_tree_set_time(TenantTree *tree, Time now) {
    if (now == tree->now) return;
    tree->now = now;
    tree->policy->cluster.now = time_seconds(now);
    tree->rerank_all |= (tree->policy->hooks->flags & ALLOCSIM_KEYS_FOLLOW_TIME) != 0;
}

static void announce_change(const TenantTree *tree, const Tenant *leaf) {
    Policy *policy = tree->policy;
    for (const Tenant *tenant = leaf; tenant != NULL; tenant = tenant->parent)
        policy->hooks->tenant_changing(policy->state, &policy->cluster, &tenant->view);
}

static void add_upward(TenantTree *tree, Tenant *leaf, uint32_t offset, const Bag *bag,
                       double times) {
    BAG_FOREACH_SCALAR (entry, bag) {
        double amount = times * entry->booked;
        uint32_t index = offset + entry->resource;
        for (Tenant *tenant = leaf; tenant != NULL; tenant = tenant->parent)
            tenant->amounts[index] = not_below_zero(tenant->amounts[index] + amount);
    }
    tenant_touch(tree, leaf);
}

void tenant_prefetch(const TenantTree *tree, const Tenant *leaf, RoleId role) {
    size_t size = sizeof(Tenant) - offsetof(Tenant, stale) + 2 * sizeof(double) * tree->width;
    prefetch_bytes(&leaf->stale, size);
    prefetch_bytes(&tree->homes[role]->stale, size);
}

void tenant_hold(TenantTree *tree, Tenant *leaf, const Bag *bag, double times) {
    if (G_UNLIKELY(tree->policy->hooks->tenant_changing != NULL)) announce_change(tree, leaf);
    add_upward(tree, leaf, 0, bag, times);
}

void tenant_release(TenantTree *tree, Tenant *leaf, const double *amounts) {
    tree->policy->cluster.revision++;
    if (tree->policy->hooks->tenant_changing != NULL) announce_change(tree, leaf);
    for (Tenant *tenant = leaf; tenant != NULL; tenant = tenant->parent)
        for (uint32_t r = 0; r < tree->width; r++)
            tenant->amounts[r] = not_below_zero(tenant->amounts[r] - amounts[r]);
    mark_stale(leaf);
}

void tenant_count_grants(Tenant *leaf, uint64_t grants) {
    for (Tenant *tenant = leaf; tenant != NULL; tenant = tenant->parent) tenant->grants += grants;
    mark_stale(leaf);
}

void tenant_grant(TenantTree *tree, Tenant *leaf, const Bag *bag) {
    tenant_hold(tree, leaf, bag, 1);
    tenant_count_grants(leaf, 1);
}

void tenant_wait(TenantTree *tree, Tenant *leaf, const Bag *bag, double times) {
    add_upward(tree, leaf, tree->width, bag, times);
}

void tenant_set_head(TenantTree *tree, Tenant *leaf, JobRank head) {
    leaf->head = head;
    tenant_touch(tree, leaf);
}

void tenant_set_active(TenantTree *tree, Tenant *leaf, bool active) {
    if (leaf->view.active == active) return;
    leaf->view.active = active;
    tenant_touch(tree, leaf);
}

void tenant_set_weight(TenantTree *tree, Tenant *tenant, double weight) {
    tenant->view.weight = weight;
    tenant_touch(tree, tenant);
}

void tenant_set_grants(TenantTree *tree, Tenant *tenant, uint64_t grants) {
    tenant->grants = grants;
    tenant_touch(tree, tenant);
}

void tenant_touch(TenantTree *tree, Tenant *tenant) {
    tree->policy->cluster.revision++;
    mark_stale(tenant);
}
