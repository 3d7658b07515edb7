/* One allocation run: a pass over the agents for unmet guarantees, then a pass for everyone. On
 * each agent the accounts are asked in the sorter's order, and each gets all that it may have. */
#include "offers/allocator/state.h"

typedef enum { PASS_GUARANTEES, PASS_EVERYONE } Pass;

/* What the account may use of the agent's free resources, before quota. */
static Bag *usable_part(const Allocator *allocator, const AgentBook *book, const Client *client) {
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

/* Returns when the account could next get something here, as far as its filters say. */
static Time try_to_grant(Allocator *allocator, AgentId id, AccountId account, Pass pass) {
    AgentBook *book = &allocator->agents[id];
    const Client *client = &allocator->clients[account];
    g_autoptr(Bag) candidate = usable_part(allocator, book, client);
    bool has_quotas = allocator->quotas.count > 0;
    if (has_quotas) quota_trim(allocator, client->role, pass == PASS_GUARANTEES, &candidate);
    if (!is_large_enough(allocator, book, client, candidate)) return TIME_FOREVER;
    Time blocked_until = filters_block_until(allocator, book, account, candidate);
    if (blocked_until != 0) return blocked_until;

    if (has_quotas) quota_charge(allocator, client->role, pass == PASS_GUARANTEES, candidate);
    book_grant(allocator, account, id, candidate);
    VECTOR_PUSH(allocator->allocation.grants, (Grant){account, id, g_steal_pointer(&candidate)});
    return 0;
}

/* Returns the earliest time at which another visit could grant anything. */
static Time visit(Allocator *allocator, AgentId id, Pass pass) {
    AgentBook *book = &allocator->agents[id];
    if (book->free == NULL) return TIME_FOREVER;
    filters_begin_visit(allocator, book);
    uint64_t occasion = ((uint64_t)allocator->runs_this_instant << 33) + 2 * (uint64_t)id + pass;
    Time next_chance = TIME_FOREVER;
    for (const Tenant *leaf = tenant_first(allocator->tree, occasion); leaf != NULL;) {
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

static void draw_order(Allocator *allocator, Pass pass) {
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
    draw_order(allocator, PASS_GUARANTEES);
    agent_order_sort(&allocator->order, allocator->visited.at, allocator->visited.count);
    for (uint32_t i = 0; i < allocator->visited.count; i++) {
        uint32_t grants = allocator->allocation.grants.count;
        visit(allocator, allocator->visited.at[i], PASS_GUARANTEES);
        if (allocator->allocation.grants.count > grants && !anyone_is_owed(allocator)) return;
    }
}

/* Under quota, what one agent can grant depends on all the others, so none may sleep. */
static void serve_everyone(Allocator *allocator) {
    bool may_sleep = allocator->quotas.count == 0;
    draw_order(allocator, PASS_EVERYONE);
    const AgentId *agents = allocator->visited.at;
    uint32_t count = allocator->visited.count;
    agent_order_sort(&allocator->order, allocator->visited.at, count);
    for (uint32_t i = 0; i < count; i++) {
        /* A shuffled walk defeats the processor's own guess at what comes next. */
        if (i + 8 < count) __builtin_prefetch(&allocator->agents[agents[i + 8]]);
        if (i + 4 < count) {
            __builtin_prefetch(allocator->agents[agents[i + 4]].free);
            __builtin_prefetch(allocator->agents[agents[i + 4]].filters.at);
        }
        Time next_chance = visit(allocator, agents[i], PASS_EVERYONE);
        if (!may_sleep) next_chance = 0;
        allocator->wake_at[agents[i]] = next_chance;
        allocator->earliest_wake = MIN(allocator->earliest_wake, next_chance);
    }
}

static bool has_anything(const AgentBook *book) {
    return book->free != NULL && book_is_open(book);
}

static void list_asked_agents(Allocator *allocator) {
    for (uint32_t i = 0; i < allocator->asked_agents.count; i++)
        if (has_anything(&allocator->agents[allocator->asked_agents.at[i]]))
            VECTOR_PUSH(allocator->visited, allocator->asked_agents.at[i]);
}

static void list_waking_agents(Allocator *allocator) {
    Time *wake_at = allocator->wake_at;
    uint32_t agent_count = allocator->options.agent_count;
    if (allocator->everyone_wakes || allocator->options.no_shortcuts) {
        for (AgentId id = 0; id < agent_count; id++)
            wake_at[id] = has_anything(&allocator->agents[id]) ? 0 : TIME_FOREVER;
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

static void close_run(Allocator *allocator) {
    allocator->runs_this_instant++;
    allocator->asked_for_all = false;
    for (uint32_t i = 0; i < allocator->asked_agents.count; i++)
        allocator->agents[allocator->asked_agents.at[i]].asked_for = false;
    allocator->asked_agents.count = 0;
}

const Allocation *allocator_run(Allocator *allocator) {
    Allocation *allocation = &allocator->allocation;
    allocation->grants.count = allocation->inverse_offers.count = allocator->visited.count = 0;
    if (allocator->active_clients > 0)
        (allocator->asked_for_all ? list_waking_agents : list_asked_agents)(allocator);
    if (allocator->visited.count > 0) {
        quota_survey(allocator);
        serve_guarantees(allocator);
        uint32_t from_first_pass = allocation->grants.count;
        serve_everyone(allocator);
        if (from_first_pass > 0) merge_grants(allocation, from_first_pass);
    }
    maintenance_make_inverse_offers(allocator);
    close_run(allocator);
    return allocation;
}

/* Exact because, with these conditions, each offerable agent goes whole to the one account, and a
 * grant that comes straight back leaves no trace but its count. Under `float` it would. */
AccountId allocator_sole_bidder(Allocator *allocator) {
    if (allocator->active_clients != 1 || !allocator->asked_for_all ||
        allocator->options.no_shortcuts || allocator->quotas.count > 0 ||
        allocator->tagged_agents > 0 || allocator->agents_with_windows.count > 0 ||
        allocator->options.space->arithmetic == ARITHMETIC_FLOAT)
        return NO_ID;
    AccountId account = tenant_first(allocator->tree, 0)->owner;
    const Client *client = &allocator->clients[account];
    bool takes_any = !client->has_filters && client->accepts_gpus &&
                     client->minimum == allocator->options.minimum;
    /* With few agents to offer, finding them among the places costs more than a run. */
    bool is_worthwhile = allocator->offerable_agents >= allocator->order.places / 16 ||
                         allocator->options.agent_count < 16;
    return takes_any && is_worthwhile ? account : NO_ID;
}

void allocator_begin_lazy_run(Allocator *allocator) {
    draw_order(allocator, PASS_EVERYONE);
    allocator->lazy_place = 0;
    allocator->lazy_left = allocator->offerable_agents;
}

bool allocator_next_lazy_grant(Allocator *allocator, AccountId bidder, Grant *grant) {
    if (allocator->lazy_left == 0) return false;
    AgentId id = 0;
    do id = agent_order_at(&allocator->order, allocator->lazy_place++);
    while (id >= allocator->options.agent_count || !allocator->agents[id].offerable);
    allocator->lazy_left--;
    filters_begin_visit(allocator, &allocator->agents[id]);
    *grant = (Grant){bidder, id, bag_ref(allocator->agents[id].free)};
    book_grant(allocator, bidder, id, grant->resources);
    return true;
}

uint32_t allocator_end_lazy_run(Allocator *allocator, AccountId bidder) {
    tenant_count_grants(allocator->tree, allocator->clients[bidder].tenant, allocator->lazy_left);
    close_run(allocator);
    return allocator->lazy_left;
}

void allocator_survey(Allocator *allocator) {
    quota_survey(allocator);
}

static bool would_hold(const Bag *candidate, Bag *demand) {
    g_autoptr(Bag) taken = NULL;
    return bag_pick(candidate, demand, &taken);
}

Prospect allocator_prospect(Allocator *allocator, AccountId account, AgentId agent, Bag *demand,
                            Time since) {
    AgentBook *book = &allocator->agents[agent];
    const Client *client = &allocator->clients[account];
    g_autoptr(Bag) candidate = usable_part(allocator, book, client);
    if (!would_hold(candidate, demand) || !minimum_size_met(client->minimum, candidate))
        return PROSPECT_NONE;
    if (allocator->quotas.count > 0) {
        g_autoptr(Bag) owed = quota_is_unmet(allocator, client->role) ? bag_ref(candidate) : NULL;
        if (owed != NULL) quota_trim(allocator, client->role, true, &owed);
        quota_trim(allocator, client->role, false, &candidate);
        if (would_hold(owed, demand)) bag_replace(&candidate, g_steal_pointer(&owed));
        if (!would_hold(candidate, demand)) return PROSPECT_QUOTA;
    }
    filters_begin_visit(allocator, book);
    if (filters_block_until(allocator, book, account, candidate) != 0) return PROSPECT_FILTERED;
    bool passed_over = book->latest_account != NO_ID && book->latest_account != account &&
                       book->latest_time >= since;
    return passed_over ? PROSPECT_PASSED : PROSPECT_OFFER;
}
