/* The rota shortcut: the bounce shortcut for a run among a few accounts that are all siblings, or
 * each alone below a sibling. Their order is then a short list, which is kept here for the length
 * of the run, and the sorter hears only of what is really granted. It is exact because each key
 * comes from the same policy and the same amounts as the sorter's would. */
#include "offers/allocator/prefetch.h"

typedef struct {
    AccountId account;
    const Client *client;
    AllocsimTenant view; /* Of the tenant that competes for it, but with `held` below. */
    Rank rank;
    double held[MAX_RESOURCES];
} Bidder;

typedef struct {
    Allocator *allocator;
    uint32_t count;
    Bidder *order[LANES];
    Bidder bidders[LANES];
} Rota;

/* Where the order first branches; or the one active leaf. */
static const Tenant *first_fork(const Tenant *tenant) {
    while (tenant->active.count == 1) tenant = tenant->active.at[0].tenant;
    return tenant;
}

/* Moves the bidder at `position` to its place among the first `count`. */
static void reorder(Rota *rota, uint32_t count, uint32_t position) {
    Bidder **order = rota->order;
    Bidder *moved = order[position];
    for (; position + 1 < count && rank_before(&order[position + 1]->rank, &moved->rank);
         position++)
        order[position] = order[position + 1];
    for (; position > 0 && rank_before(&moved->rank, &order[position - 1]->rank); position--)
        order[position] = order[position - 1];
    order[position] = moved;
}

static bool add_bidder(Rota *rota, const Tenant *competitor, Rank rank) {
    const Allocator *allocator = rota->allocator;
    const Tenant *leaf = first_fork(competitor);
    if (leaf->kind != TENANT_LEAF) return false;
    const Client *client = &allocator->clients[leaf->owner];
    Bidder *bidder = rota->order[rota->count] = &rota->bidders[rota->count];
    bidder->account = leaf->owner;
    bidder->client = client;
    bidder->rank = rank;
    bidder->view = competitor->view;
    bidder->view.held =
        memcpy(bidder->held, competitor->view.held, allocator->width * sizeof(double));
    reorder(rota, rota->count + 1, rota->count);
    rota->count++;
    return client->accepts_gpus && client->minimum == allocator->options.minimum;
}

static bool draw_up(Rota *rota) {
    Allocator *allocator = rota->allocator;
    const AllocsimPolicy *policy = allocator->options.policy->hooks;
    if (allocator->bidders == NULL || allocator->active_clients > LANES ||
        allocator->tagged_agents > 0 || allocator->agents_with_windows.count > 0 ||
        policy->flags != 0 || policy->tenant_changing != NULL)
        return false;
    tenant_first(allocator->tree, 0); /* Brings the ranks up to date. */
    const Tenant *fork = first_fork(tenant_tree_root(allocator->tree));
    if (fork->kind == TENANT_LEAF) return add_bidder(rota, fork, (Rank){0});
    for (uint32_t i = 0; i < fork->active.count; i++)
        if (!add_bidder(rota, fork->active.at[i].tenant, fork->active.at[i].rank)) return false;
    return true;
}

static void charge(Rota *rota, uint32_t position, const Bag *granted) {
    if (rota->count == 1) return;
    Policy *policy = rota->allocator->options.policy;
    Bidder *bidder = rota->order[position];
    bag_accumulate(granted, 1, bidder->held);
    if (policy->hooks->tenant_key != NULL)
        bidder->rank.key = policy_tenant_key(policy, &bidder->view);
    bidder->rank.tie++;
    reorder(rota, rota->count, position);
}

/* The expiry of a filter of the bidder's that contains all that is free; 0 if none does. */
static Time blocked_until(const Allocator *allocator, const Bidder *bidder, AgentId id) {
    const AgentBook *book = &allocator->agents[id];
    uint32_t lane = bidder->client->lane;
    if (lane != NO_ID && lane_row(allocator, id)[lane] > allocator->now)
        return lane_row(allocator, id)[lane];
    if (book->filters.count == 0) return 0;
    return filters_block_until(allocator, book, bidder->account, book->free);
}

/* Returns the earliest time at which another visit could grant anything. */
static Time visit(Rota *rota, AgentId id) {
    Allocator *allocator = rota->allocator;
    AgentBook *book = &allocator->agents[id];
    if (!book->offerable) return TIME_FOREVER;
    filters_begin_lane_visit(allocator, id);
    Time next_chance = TIME_FOREVER;
    uint32_t position = 0;
    for (Time until; (until = blocked_until(allocator, rota->order[position], id)) != 0;) {
        next_chance = MIN(next_chance, until);
        if (++position == rota->count) return next_chance;
    }
    AccountId account = rota->order[position]->account;
    charge(rota, position, book->free);
    Time refuse = 0;
    if (allocator->bidders->reply(allocator->bidders, account, book->free, &refuse) ==
        REPLY_LATER) {
        run_grant(allocator, account, id, bag_ref(book->free));
        return TIME_FOREVER;
    }
    bounce_count(allocator, account, book);
    Time again = refuse > 0 ? filters_add_in_lane(allocator, id, account, refuse) : 0;
    return position + 1 < rota->count ? 0 : MIN(next_chance, again);
}

bool rota_serve(Allocator *allocator) {
    Rota rota; /* It is large, and only its first `count` bidders are ever read. */
    rota.allocator = allocator;
    rota.count = 0;
    if (!draw_up(&rota)) return false;
    for (uint32_t i = 0; i < allocator->visited.count; i++) {
        run_prefetch(allocator, i);
        AgentId id = allocator->visited.at[i];
        run_sleep_until(allocator, id, visit(&rota, id));
    }
    return true;
}
