/* One allocation run: a pass over the agents for unmet guarantees, then a pass for everyone. On
 * each agent the accounts are asked in the sorter's order, and each gets all that it may have. */
#include "offers/allocator/state.h"

Bag *run_usable_part(const Allocator *allocator, const AgentBook *book, const Client *client) {
    if (book->has_gpus && !client->accepts_gpus) return NULL;
    if (bag_is_plain(book->free)) return bag_ref(book->free);
    Bag *usable = bag_serving(book->free, client->role);
    if (client->accepts_revocable) return usable;
    BAG_FOREACH (entry, book->free)
        if (allocator->options.space->tags.at[entry->tag].revocable)
            bag_subtract_entry(&usable, entry);
    return usable;
}

static bool is_large_enough(const Allocator *allocator, const AgentBook *book, const Client *client,
                            const Bag *candidate) {
    if (candidate == book->free && client->minimum == allocator->options.minimum)
        return book->offerable;
    return minimum_size_met(client->minimum, candidate);
}

void run_grant(Allocator *allocator, AccountId account, AgentId id, Bag *resources) {
    book_grant(allocator, account, id, resources);
    Grant grant = {account, id, resources};
    if (allocator->bidders != NULL)
        allocator->bidders->receive(allocator->bidders, grant);
    else
        VECTOR_PUSH(allocator->allocation.grants, grant);
}

/* Returns when the account could next get something here, as far as its filters say. */
static Time try_to_grant(Allocator *allocator, AgentId id, AccountId account, Pass pass) {
    AgentBook *book = &allocator->agents[id];
    const Client *client = &allocator->clients[account];
    g_autoptr(Bag) candidate = run_usable_part(allocator, book, client);
    bool has_quotas = allocator->quotas.count > 0;
    if (has_quotas) quota_trim(allocator, client->role, pass == PASS_GUARANTEES, &candidate);
    if (!is_large_enough(allocator, book, client, candidate)) return TIME_FOREVER;
    Time blocked_until = filters_block_until(allocator, book, account, candidate);
    if (blocked_until != 0) return blocked_until;

    if (has_quotas) quota_charge(allocator, client->role, pass == PASS_GUARANTEES, candidate);
    run_grant(allocator, account, id, g_steal_pointer(&candidate));
    return 0;
}

/* The common case of `visit`, where every account would be granted all that is free. */
static Time visit_whole(Allocator *allocator, AgentId id, const Tenant *leaf) {
    AgentBook *book = &allocator->agents[id];
    Time next_chance = TIME_FOREVER;
    for (uint32_t asked = 1; leaf != NULL; leaf = tenant_after(allocator->tree, leaf), asked++) {
        const Client *client = &allocator->clients[leaf->owner];
        Time chance = filters_block_until(allocator, book, leaf->owner, book->free);
        if (chance != 0) {
            next_chance = MIN(next_chance, chance);
            continue;
        }
        if ((book->has_gpus && !client->accepts_gpus) ||
            !is_large_enough(allocator, book, client, book->free))
            continue;
        if (bounce_try(allocator, book, leaf->owner, &chance) == REPLY_LATER) {
            run_grant(allocator, leaf->owner, id, bag_ref(book->free));
            return TIME_FOREVER;
        }
        return asked < allocator->active_clients ? 0 : MIN(next_chance, chance);
    }
    return next_chance;
}

/* Returns the earliest time at which another visit could grant anything. */
static Time visit(Allocator *allocator, AgentId id, Pass pass) {
    AgentBook *book = &allocator->agents[id];
    if (book->free == NULL) return TIME_FOREVER;
    filters_begin_visit(allocator, book);
    uint64_t occasion = ((uint64_t)allocator->runs_this_instant << 33) + 2 * (uint64_t)id + pass;
    const Tenant *leaf = tenant_first(allocator->tree, occasion);
    if (allocator->bidders != NULL && !book->has_window && bag_is_plain(book->free))
        return visit_whole(allocator, id, leaf);
    Time next_chance = TIME_FOREVER;
    while (leaf != NULL) {
        bool is_served = pass == PASS_GUARANTEES && !quota_is_unmet(allocator, leaf->role);
        if (!is_served) {
            Time chance = try_to_grant(allocator, id, leaf->owner, pass);
            if (book->free == NULL) return TIME_FOREVER;
            next_chance = MIN(next_chance, chance);
        }
        leaf = tenant_after(allocator->tree, is_served ? leaf->parent : leaf);
    }
    return next_chance;
}

void run_draw_order(Allocator *allocator, Pass pass) {
    Random random = random_fork(allocator->shuffles, (uint64_t)allocator->now);
    agent_order_draw(&allocator->order,
                     random_fork(random, 2 * (uint64_t)allocator->runs_this_instant + pass));
}

static bool anyone_is_owed(const Allocator *allocator) {
    for (uint32_t i = 0; i < allocator->quotas.count; i++) {
        RoleId role = allocator->quotas.at[i]->role;
        if (allocator->roles[role].clients > 0 && quota_is_unmet(allocator, role)) return true;
    }
    return false;
}

static void serve_guarantees(Allocator *allocator) {
    if (!anyone_is_owed(allocator)) return;
    run_draw_order(allocator, PASS_GUARANTEES);
    agent_order_sort(&allocator->order, allocator->visited.at, allocator->visited.count);
    for (uint32_t i = 0; i < allocator->visited.count; i++) {
        uint32_t grants = allocator->allocation.grants.count;
        AgentId id = allocator->visited.at[i];
        run_sleep_until(allocator, id, visit(allocator, id, PASS_GUARANTEES));
        if (allocator->allocation.grants.count > grants && !anyone_is_owed(allocator)) return;
    }
}

void run_sleep_until(Allocator *allocator, AgentId id, Time time) {
    allocator->wake_at[id] = time;
    allocator->earliest_wake = MIN(allocator->earliest_wake, time);
}

static void serve_everyone(Allocator *allocator) {
    run_draw_order(allocator, PASS_EVERYONE);
    if (rota_serve(allocator)) return;
    agent_order_sort(&allocator->order, allocator->visited.at, allocator->visited.count);
    for (uint32_t i = 0; i < allocator->visited.count; i++) {
        AgentId id = allocator->visited.at[i];
        /* A shuffled walk defeats the processor's own guess at what comes next. */
        if (i + 8 < allocator->visited.count) {
            const AgentBook *soon = &allocator->agents[allocator->visited.at[i + 4]];
            __builtin_prefetch(&allocator->agents[allocator->visited.at[i + 8]]);
            __builtin_prefetch(soon->free);
            __builtin_prefetch(soon->filters.at);
        }
        run_sleep_until(allocator, id, visit(allocator, id, PASS_EVERYONE));
    }
}

static void list_asked_agents(Allocator *allocator) {
    for (uint32_t i = 0; i < allocator->asked_agents.count; i++)
        if (book_has_anything(&allocator->agents[allocator->asked_agents.at[i]]))
            VECTOR_PUSH(allocator->visited, allocator->asked_agents.at[i]);
}

static void list_waking_agents(Allocator *allocator) {
    Time *wake_at = allocator->wake_at;
    uint32_t agent_count = allocator->options.agent_count;
    /* Under quota, what one agent can grant depends on all the others, so they wake together. */
    bool one_wakes_all = allocator->quotas.count > 0 && allocator->earliest_wake <= allocator->now;
    if (allocator->everyone_wakes || one_wakes_all || allocator->options.no_shortcuts) {
        for (AgentId id = 0; id < agent_count; id++)
            wake_at[id] = book_has_anything(&allocator->agents[id]) ? 0 : TIME_FOREVER;
    } else if (allocator->earliest_wake > allocator->now) {
        return;
    }
    allocator->everyone_wakes = false;
    AgentId *visited = allocator->visited.at;
    uint32_t count = 0;
    Time earliest = TIME_FOREVER;
    for (AgentId id = 0; id < agent_count; id++) {
        bool wakes = wake_at[id] <= allocator->now;
        visited[count] = id;
        count += wakes;
        earliest = MIN(earliest, wakes ? TIME_FOREVER : wake_at[id]);
    }
    allocator->visited.count = count;
    allocator->earliest_wake = earliest;
}

static guint grant_hash(gconstpointer key) {
    const Grant *grant = key;
    return grant->agent * 40503U + grant->account;
}

static gboolean grant_equal(gconstpointer a, gconstpointer b) {
    const Grant *left = a;
    const Grant *right = b;
    return left->agent == right->agent && left->account == right->account;
}

/* The two passes may each have granted an account a part of one agent. */
static void merge_grants(Allocation *allocation, uint32_t from_first_pass) {
    g_autoptr(GHashTable) earlier = g_hash_table_new(grant_hash, grant_equal);
    Grant *grants = allocation->grants.at;
    uint32_t kept = from_first_pass;
    for (uint32_t i = 0; i < from_first_pass; i++) g_hash_table_add(earlier, &grants[i]);
    for (uint32_t i = from_first_pass; i < allocation->grants.count; i++) {
        Grant *first = g_hash_table_lookup(earlier, &grants[i]);
        if (first == NULL) {
            grants[kept++] = grants[i];
            continue;
        }
        bag_add(&first->resources, grants[i].resources);
        bag_unref(grants[i].resources);
    }
    allocation->grants.count = kept;
}

const Allocation *allocator_run(Allocator *allocator) {
    Allocation *allocation = &allocator->allocation;
    allocation->grants.count = allocation->inverse_offers.count = allocator->visited.count = 0;
    if (allocator->active_clients > 0 && !bounce_serve_sole_bidder(allocator))
        (allocator->asked_for_all ? list_waking_agents : list_asked_agents)(allocator);
    if (allocator->visited.count > 0) {
        quota_survey(allocator);
        serve_guarantees(allocator);
        uint32_t from_first_pass = allocation->grants.count;
        serve_everyone(allocator);
        if (from_first_pass > 0) merge_grants(allocation, from_first_pass);
    }
    maintenance_make_inverse_offers(allocator);
    allocator->runs_this_instant++;
    forget_asked_run(allocator);
    return allocation;
}

/* Under quota a grant is known only after both passes, and under `float` even a grant that comes
 * straight back moves the books. */
const Allocation *allocator_run_with(Allocator *allocator, Bidders *bidders) {
    if (allocator->options.no_shortcuts || allocator->quotas.count > 0 ||
        allocator->options.space->arithmetic == ARITHMETIC_FLOAT)
        return NULL;
    allocator->bidders = bidders;
    const Allocation *allocation = allocator_run(allocator);
    bounce_settle(allocator);
    allocator->bidders = NULL;
    return allocation;
}
