/* A scenario's own `scheduler.policy`, in place of Slurm's priority. Tiers still come first. */
#include "models/slurm/internal.h"

#include "sched/tenant_tree.h"

struct PolicyOrder {
    Observer observer;
    const Engine *engine;
    Policy *policy;
    TenantTree *tree;
    Tenant **leaves; /* By AccountId, as are the next two. */
    int64_t *waiting;
    uint32_t *ranks;
    uint64_t sorts;
    Time sorted_at;
};

static void follow_cluster(Observer *observer) {
    PolicyOrder *order = (PolicyOrder *)observer;
    const Engine *engine = order->engine;
    tenant_tree_set_time(order->tree, engine->now);
    tenant_tree_set_capacity(order->tree, engine->capacity);
    for (RoleId role = 0; role < engine->scenario->roles.count; role++)
        tenant_set_weight(order->tree, tenant_tree_role(order->tree, role),
                          engine->roles[role].weight);
}

static Rank rank_tenant(G_GNUC_UNUSED TenantRanker *ranker, const Tenant *tenant, double key) {
    return (Rank){.key = key, .order = tenant->order};
}

PolicyOrder *policy_order_new(Engine *engine, Policy *policy) {
    static TenantRanker by_key = {rank_tenant};
    uint32_t accounts = engine->scenario->accounts.count;
    PolicyOrder *order = OWN_NEW(engine->owner, PolicyOrder, 1);
    *order = (PolicyOrder){.observer.cluster_changed = follow_cluster,
                           .engine = engine,
                           .policy = policy,
                           .tree = tenant_tree_new(engine->space, policy, &by_key),
                           .waiting = OWN_NEW(engine->owner, int64_t, accounts),
                           .ranks = OWN_NEW(engine->owner, uint32_t, accounts)};
    OWN(engine->owner, order->tree, tenant_tree_free);
    order->leaves = OWN(engine->owner, tenant_add_accounts(order->tree, engine->scenario), g_free);
    engine->drew_random |= (policy->hooks->flags & ALLOCSIM_KEYS_ARE_DRAWN) != 0;
    engine_observe(engine, &order->observer);
    return order;
}

void policy_order_place(PolicyOrder *order, SlurmJob *job) {
    if (order == NULL) return;
    policy_order_count_waiting(order, job, job->waiting);
    tenant_tree_set_time(order->tree, order->engine->now);
    double key = job->stage != NULL ? policy_job_rank(order->policy, job->stage, NULL).key : 0;
    VECTOR_FOREACH (entry, job->entries) {
        entry->place.policy_key = key;
        entry->place.tenant_rank = order->ranks[job->account];
    }
}

void policy_order_count_waiting(PolicyOrder *order, const SlurmJob *job, int64_t jobs) {
    if (order == NULL || job->stage == NULL) return;
    Tenant *leaf = order->leaves[job->account];
    VECTOR_FOREACH (part, job->parts)
        tenant_wait(order->tree, leaf, part->spec->demand, (double)(jobs * part->tasks));
    order->waiting[job->account] += jobs;
    tenant_set_active(order->tree, leaf, order->waiting[job->account] > 0);
}

void policy_order_count_held(PolicyOrder *order, const Task *task, int times) {
    if (order == NULL) return;
    tenant_tree_set_time(order->tree, order->engine->now);
    tenant_hold(order->tree, order->leaves[task->stage->job->account], task->granted, times);
}

bool policy_order_update(PolicyOrder *order, Controller *controller) {
    if (order == NULL || order->policy->hooks->tenant_key == NULL) return false;
    if (order->sorted_at != order->engine->now) order->sorts = 0;
    order->sorted_at = order->engine->now;
    tenant_tree_set_time(order->tree, order->engine->now);
    bool has_changed = false;
    uint32_t rank = 0;
    for (Tenant *leaf = tenant_first(order->tree, order->sorts++); leaf != NULL;
         leaf = tenant_after(order->tree, leaf), rank++) {
        has_changed |= order->ranks[leaf->owner] != rank;
        order->ranks[leaf->owner] = rank;
    }
    if (!has_changed) return false;
    for (SlurmJob *job = controller->pending.first; job != NULL; job = job->among_pending.next)
        VECTOR_FOREACH (entry, job->entries) entry->place.tenant_rank = order->ranks[job->account];
    line_sort(controller);
    return true;
}
