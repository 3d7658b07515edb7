/* The rota shortcut: the bounce shortcut for a run among a few accounts that are all siblings, or
 * each alone below a sibling. Their order is then a short list, which is kept here for the length
 * of the run, and the sorter hears only of what is really granted. It is exact because each key
 * comes from the same policy and the same amounts as the sorter's would.
 *
 * Only the choice of a bidder needs the shuffled order, in which every agent's books would miss the
 * cache. So a small card is made for each agent first, and the filters are written last. */
#include "offers/allocator/state.h"

typedef struct {
    AccountId account;
    const Client *client;
    AllocsimTenant view; /* Of the tenant that competes for it, but with `held` below. */
    Rank rank;
    uint32_t bit; /* Stands for it in a card. */
    Time refuse;  /* Of its latest reply. */
    double held[MAX_RESOURCES];
} Bidder;

typedef struct {
    Allocator *allocator;
    uint32_t count;
    uint32_t everyone; /* The bits of all bidders. */
    uint32_t lane_count;
    struct {
        const Time *expiries;
        uint32_t bit;
    } lanes[LANES]; /* Of the bidders that have one. */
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
    bidder->bit = 1U << rota->count;
    rota->everyone |= bidder->bit;
    if (client->lane != NO_ID && client->has_filters) {
        rota->lanes[rota->lane_count].expiries = allocator->lanes.expiries[client->lane];
        rota->lanes[rota->lane_count++].bit = bidder->bit;
    }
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

static void charge(Rota *rota, uint32_t position, const double *granted) {
    if (rota->count == 1) return;
    Policy *policy = rota->allocator->options.policy;
    Bidder *bidder = rota->order[position];
    for (uint32_t r = 0; r < rota->allocator->width; r++) bidder->held[r] += granted[r];
    if (policy->hooks->tenant_key != NULL)
        bidder->rank.key = policy_tenant_key(policy, &bidder->view);
    bidder->rank.tie++;
    reorder(rota, rota->count, position);
}

/* The expiry of a filter of the bidder's that contains all that is free; 0 if none does. */
static Time blocked_until(const Allocator *allocator, const Bidder *bidder, AgentId id) {
    const AgentBook *book = &allocator->agents[id];
    uint32_t lane = bidder->client->lane;
    if (lane != NO_ID && allocator->lanes.expiries[lane][id] > allocator->now)
        return allocator->lanes.expiries[lane][id];
    if (book->filters.count == 0) return 0;
    return filters_block_until(allocator, book, bidder->account, book->free);
}

static double *card_amounts(const Allocator *allocator, AgentId id) {
    return &allocator->card_amounts[(size_t)id * allocator->width];
}

static uint32_t find_blocked(const Rota *rota, AgentId id) {
    const Allocator *allocator = rota->allocator;
    uint32_t blocked = 0;
    if (allocator->agents[id].filters.count > 0) {
        for (const Bidder *bidder = rota->bidders; bidder < rota->bidders + rota->count; bidder++)
            if (blocked_until(allocator, bidder, id) != 0) blocked |= bidder->bit;
    } else {
        Time now = allocator->now;
        for (uint32_t i = 0; i < rota->lane_count; i++)
            blocked |= rota->lanes[i].bit & -(uint32_t)(rota->lanes[i].expiries[id] > now);
    }
    return blocked;
}

/* For an agent on which every bidder is blocked, during a visit. */
static void sleep_until_one_is_not(const Rota *rota, AgentId id) {
    Time earliest = TIME_FOREVER;
    for (const Bidder *bidder = rota->bidders; bidder < rota->bidders + rota->count; bidder++) {
        Time until = blocked_until(rota->allocator, bidder, id);
        earliest = MIN(earliest, until);
    }
    run_sleep_until(rota->allocator, id, earliest);
}

/* Returns whether anyone can be granted the agent. */
static bool make_card(const Rota *rota, AgentId id) {
    Allocator *allocator = rota->allocator;
    const AgentBook *book = &allocator->agents[id];
    if (!book->offerable) {
        run_sleep_until(allocator, id, TIME_FOREVER);
        return false;
    }
    filters_begin_lane_visit(allocator, id);
    /* Filters get into the lanes only here, so with any left, the card's amounts still hold. */
    if (book->refused_in_lanes == NULL)
        bag_amounts(book->free, allocator->width, card_amounts(allocator, id));
    allocator->cards[id] = (Card){find_blocked(rota, id), NO_ID};
    if (allocator->cards[id].blocked != rota->everyone) return true;
    sleep_until_one_is_not(rota, id);
    return false;
}

static void grant_or_bounce(Rota *rota, AgentId id) {
    Allocator *allocator = rota->allocator;
    Card *card = &allocator->cards[id];
    uint32_t position = 0;
    while ((card->blocked & rota->order[position]->bit) != 0) position++;
    Bidder *bidder = rota->order[position];
    const double *amounts = card_amounts(allocator, id);
    charge(rota, position, amounts);
    Bidders *bidders = allocator->bidders;
    if (bidders->reply(bidders, bidder->account, amounts, &bidder->refuse) == REPLY_LATER)
        run_grant(allocator, bidder->account, id, bag_ref(allocator->agents[id].free));
    else
        card->decliner = (uint32_t)(bidder - rota->bidders);
}

static void write_filter(const Rota *rota, AgentId id) {
    Allocator *allocator = rota->allocator;
    Card card = allocator->cards[id];
    if (card.decliner == NO_ID) return;
    const Bidder *bidder = &rota->bidders[card.decliner];
    bounce_count(allocator, bidder->account, &allocator->agents[id]);
    if (bidder->refuse > 0) filters_add_in_lane(allocator, id, bidder->account, bidder->refuse);
    if (bidder->refuse == 0 || (card.blocked | bidder->bit) != rota->everyone) {
        run_sleep_until(allocator, id, 0);
        return;
    }
    filters_begin_lane_visit(allocator, id);
    sleep_until_one_is_not(rota, id);
}

bool rota_serve(Allocator *allocator) {
    Rota rota;
    memset(&rota, 0,
           offsetof(Rota, lanes)); /* The rest is large, and is written before it is read. */
    rota.allocator = allocator;
    if (!draw_up(&rota)) return false;

    AgentId *agents = allocator->visited.at;
    uint32_t count = 0;
    for (uint32_t i = 0; i < allocator->visited.count; i++)
        if (make_card(&rota, agents[i])) agents[count++] = agents[i];
    AgentId *shuffled = memcpy(allocator->shuffled, agents, count * sizeof(AgentId));
    agent_order_sort(&allocator->order, shuffled, count);
    for (uint32_t i = 0; i < count; i++) {
        AgentId soon = shuffled[MIN(i + 6, count - 1)];
        __builtin_prefetch(&allocator->cards[soon]);
        __builtin_prefetch(card_amounts(allocator, soon));
        grant_or_bounce(&rota, shuffled[i]);
    }
    for (uint32_t i = 0; i < count; i++) write_filter(&rota, agents[i]);
    return true;
}
