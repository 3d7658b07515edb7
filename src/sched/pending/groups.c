/* Builds the tree of groups, and keeps it as stages come and go. */
#include "sched/pending/fast/lower_bounds.h"
#include "sched/pending/internal.h"

/* Whether each tenant has an account at or below it, by its id. */
static bool *find_inhabited(const PendingQueue *queue) {
    Tenant *const *leaves = queue->leaves;
    uint32_t accounts = queue->engine->scenario->accounts.count;
    uint32_t ids = 1;
    for (AccountId account = 0; account < accounts; account++)
        ids = MAX(ids, leaves[account]->view.id + 1);
    /* Leaves are added after every role, so theirs are the highest ids. */
    bool *inhabited = g_new0(bool, ids);
    for (AccountId account = 0; account < accounts; account++)
        for (const Tenant *tenant = leaves[account]; tenant != NULL; tenant = tenant->parent)
            inhabited[tenant->view.id] = true;
    return inhabited;
}

static Tenant *next_inhabited(const AllocsimTenant *view, const bool *inhabited) {
    while (view != NULL && !inhabited[view->id]) view = view->next_sibling;
    return (Tenant *)view;
}

static PendingGroup *add_group(PendingQueue *queue, PendingGroup *parent, Tenant *top) {
    PendingGroup *group = OWN_NEW(queue->engine->owner, PendingGroup, 1);
    *group = (PendingGroup){.parent = parent,
                            .top = top,
                            .bottom = top,
                            .id = queue->groups.count,
                            .width = queue->pool.width,
                            .size_axes = queue->requirement_axes != 0 ? queue->requirement_axes
                                                                      : queue->pool.width};
    VECTOR_PUSH(group->buckets, (ConstraintBucket){ANY_AGENT, {.pool = &queue->pool}, 0});
    OWN_VECTOR(queue->engine->owner, group->buckets);
    OWN_VECTOR(queue->engine->owner, group->bounds);
    VECTOR_PUSH(queue->groups, group);
    return group;
}

static void add_groups(PendingQueue *queue, PendingGroup *parent, Tenant *top,
                       const bool *inhabited) {
    PendingGroup *group = add_group(queue, parent, top);
    Tenant *child = next_inhabited(top->view.first_child, inhabited);
    while (child != NULL && next_inhabited(child->view.next_sibling, inhabited) == NULL) {
        group->bottom = child;
        child = next_inhabited(child->view.first_child, inhabited);
    }
    group->is_leaf = child == NULL;
    if (group->is_leaf)
        queue->by_account[group->bottom->owner] = group;
    else
        group->buckets.at[0].index.pool = &queue->bound_pool;
    for (; child != NULL; child = next_inhabited(child->view.next_sibling, inhabited))
        add_groups(queue, group, child, inhabited);
}

void pending_groups_init(PendingQueue *queue, bool by_estimate) {
    const Scenario *scenario = queue->engine->scenario;
    queue->pool.width = MAX(queue->engine->width, 1);
    if (scenario_uses(scenario, FEATURE_GANGS)) queue->tasks_axis = queue->pool.width++;
    if (by_estimate) queue->estimate_axis = queue->pool.width++;

    Tenant *root = tenant_tree_root(queue->tenants);
    bool tenants_differ = queue->policy->hooks->tenant_key != NULL || queue->quotas->in_use ||
                          scenario_uses(scenario, FEATURE_RESERVATIONS);
    if (tenants_differ && scenario_uses(scenario, FEATURE_REQUIRE)) {
        queue->requirement_axes = queue->pool.width;
        queue->pool.width += REQUIREMENT_AXES;
    }
    queue->bound_pool.width = queue->pool.width;
    if (tenants_differ && scenario->accounts.count > 0) {
        g_autofree bool *inhabited = find_inhabited(queue);
        queue->by_account = OWN_NEW(queue->engine->owner, PendingGroup *, scenario->accounts.count);
        add_groups(queue, NULL, root, inhabited);
    } else {
        add_group(queue, NULL, root)->is_leaf = true;
    }
}

void pending_groups_clear(PendingQueue *queue) {
    g_free(queue->groups.at);
    g_free(queue->aside.at);
    dominance_pool_clear(&queue->pool);
    dominance_pool_clear(&queue->bound_pool);
}

void pending_part_by_priority(PendingQueue *queue) {
    g_assert(queue->stages.taken == 0);
    queue->by_priority = true;
}

/* Every bucket costs a little in each search, so only the first few priorities get their own. */
static DominanceIndex *bucket_of(PendingQueue *queue, const PendingStage *pending) {
    enum { MOST_FOR_PRIORITIES = 8 };
    PendingGroup *group = pending->group;
    uint32_t requirement = pending->ask.requirement;
    int32_t priority = queue->by_priority ? pending->ask.stage->spec->priority : 0;
    for (;; priority = 0) {
        for (uint32_t i = 0; i < group->buckets.count; i++) {
            ConstraintBucket *bucket = &group->buckets.at[i];
            if (bucket->requirement == requirement && bucket->priority == priority)
                return &bucket->index;
        }
        if (priority == 0 || group->buckets.count < MOST_FOR_PRIORITIES) break;
    }
    VECTOR_PUSH(group->buckets, (ConstraintBucket){requirement, {.pool = &queue->pool}, priority});
    return &group->buckets.at[group->buckets.count - 1].index;
}

static void show(PendingQueue *queue, PendingStage *pending) {
    pending->entry = group_add_entry(pending->group, bucket_of(queue, pending), pending->point,
                                     pending->slot, pending->rank);
    if (queue->score_bound != NULL) score_bound_show(queue->score_bound, pending);
    group_mark_stale(pending->group);
}

static void hide(PendingQueue *queue, PendingStage *pending) {
    group_remove_entry(pending->group, bucket_of(queue, pending), pending->entry);
    if (queue->score_bound != NULL) score_bound_hide(queue->score_bound, pending);
    pending->entry = NULL;
    group_mark_stale(pending->group);
}

void pending_rerank(PendingQueue *queue, PendingStage *pending, Rank rank) {
    pending->rank = rank;
    if (pending->entry == NULL) return;
    if (pending->group->parent == NULL) { /* No lower bound stands for it. */
        dominance_rerank(pending->entry, rank);
        return;
    }
    hide(queue, pending);
    show(queue, pending);
}

static void list_as_active(PendingGroup *group, bool joins) {
    PendingGroup *parent = group->parent;
    parent->active_children += (uint32_t)(joins ? 1 : -1);
    if (joins)
        LIST_APPEND(parent->active, group, in_active);
    else
        LIST_REMOVE(parent->active, group, in_active);
}

/* A policy sees a tenant as active while it has a stage in the queue. */
static void count_stage(const PendingQueue *queue, PendingGroup *group, bool joins) {
    for (; group != NULL; group = group->parent) {
        bool was_active = group->stages > 0;
        group->stages = joins ? group->stages + 1 : group->stages - 1;
        if (queue->by_account == NULL || was_active == (group->stages > 0)) continue;
        if (group->parent != NULL) list_as_active(group, joins);
        for (Tenant *tenant = group->bottom; tenant != group->top->parent; tenant = tenant->parent)
            tenant_set_active(queue->tenants, tenant, joins);
    }
}

void pending_enqueue(PendingQueue *queue, PendingStage *pending) {
    if (queue->policy->hooks->flags & ALLOCSIM_KEYS_FOLLOW_OTHERS)
        queue->job_keys_asked = TIME_UNSET;
    g_assert(pending->group == NULL);
    pending->is_withheld = false;
    const Job *job = pending->ask.stage->job;
    if (!queue->engine->frameworks[job->framework].active) return;
    pending->group =
        queue->by_account != NULL ? queue->by_account[job->account] : pending_root(queue);
    count_stage(queue, pending->group, true);
    kept_keys_tenant_changed(queue->kept_keys);
    show(queue, pending);
}

void pending_dequeue(PendingQueue *queue, PendingStage *pending) {
    if (pending->group == NULL) return;
    hide(queue, pending);
    count_stage(queue, pending->group, false);
    kept_keys_tenant_changed(queue->kept_keys);
    pending->group = NULL;
}

void pending_withhold(PendingQueue *queue, PendingStage *pending) {
    pending_dequeue(queue, pending);
    pending->is_withheld = true;
}

bool pending_is_empty(const PendingQueue *queue) {
    return pending_root(queue)->stages == queue->aside.count;
}

void pending_set_aside(PendingQueue *queue, PendingStage *pending) {
    g_assert(pending->entry != NULL);
    hide(queue, pending);
    VECTOR_PUSH(queue->aside, pending);
}

void pending_put_back(PendingQueue *queue) {
    for (uint32_t i = 0; i < queue->aside.count; i++) show(queue, queue->aside.at[i]);
    queue->aside.count = 0;
}

void pending_account_changed(PendingQueue *queue, AccountId account) {
    if (queue->by_account == NULL || pending_root(queue)->stages == 0) return;
    kept_keys_tenant_changed(queue->kept_keys);
    PendingGroup *group = queue->by_account[account];
    while (group->parent != NULL && group->bounds.count == 0) group = group->parent;
    group_mark_stale(group);
}

bool pending_groups_verify(const PendingQueue *queue, uint64_t stages, GError **error) {
    uint64_t queued = 0;
    for (uint32_t i = 0; i < queue->groups.count; i++) {
        const PendingGroup *group = queue->groups.at[i];
        for (uint32_t j = 0; j < group->buckets.count; j++) {
            const DominanceIndex *index = &group->buckets.at[j].index;
            uint64_t entries = 0;
            if (!dominance_is_sound(index, &entries))
                return fail_with(error, ERROR_CHECK, "an index of the waiting tasks is not sound");
            if (group->parent != NULL && !group_covers(group, index->root))
                return fail_with(error, ERROR_CHECK, "a waiting task of '%s' cannot be found",
                                 group->top->view.name);
            if (group->is_leaf) queued += entries;
        }
    }
    if (queued == stages && pending_root(queue)->stages == stages) return true;
    return fail_with(error, ERROR_CHECK,
                     "%" G_GUINT64_FORMAT " stages wait, but %" G_GUINT64_FORMAT " are queued",
                     stages, queued);
}
