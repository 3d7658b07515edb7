#include "offers/allocator/lineup.h"

void lineup_draw_up(Lineup *lineup, TenantTree *tree, Policy *policy, uint32_t active_leaves) {
    if (active_leaves > LONGEST_LINEUP || policy->hooks->flags != 0 ||
        policy->hooks->tenant_changing != NULL)
        return;
    const Tenant *leaf = tenant_first(tree, 0);
    const Tenant *fork = tenant_tree_root(tree); /* Where the order first branches. */
    while (fork->active.count == 1 && !fork->is_home) fork = fork->active.at[0].tenant;
    if (fork->active.count != active_leaves) return;

    lineup->policy = policy;
    for (; leaf != NULL; leaf = tenant_after(tree, leaf), lineup->count++) {
        const Tenant *competitor = leaf;
        while (competitor->parent != fork) competitor = competitor->parent;
        Bidder *bidder = lineup->order[lineup->count] = &lineup->bidders[lineup->count];
        bidder->rank = *sorter_rank(competitor);
        bidder->account = leaf->owner;
        bidder->bit = 1U << lineup->count;
        bidder->view = competitor->view;
        bidder->view.held = memcpy(bidder->held, competitor->view.held,
                                   policy->cluster.resource_count * sizeof(double));
    }
}

uint32_t lineup_position(const Lineup *lineup, AccountId account) {
    uint32_t position = 0;
    while (lineup->order[position]->account != account) position++;
    return position;
}

static void rank_after_grant(Lineup *lineup, uint32_t position) {
    Bidder **order = lineup->order;
    Bidder *moved = order[position];
    if (lineup->policy->hooks->tenant_key != NULL)
        moved->rank.key = policy_tenant_key(lineup->policy, &moved->view);
    moved->rank.tie++;
    for (; position + 1 < lineup->count && rank_before(&order[position + 1]->rank, &moved->rank);
         position++)
        order[position] = order[position + 1];
    for (; position > 0 && rank_before(&moved->rank, &order[position - 1]->rank); position--)
        order[position] = order[position - 1];
    order[position] = moved;
}

void lineup_charge(Lineup *lineup, AccountId account, const Bag *granted) {
    if (lineup->count < 2) return;
    Bidder *bidder = lineup->order[lineup_position(lineup, account)];
    bag_accumulate(granted, 1, bidder->held);
    lineup->charged |= bidder->bit;
}

void lineup_reorder(Lineup *lineup) {
    for (; lineup->charged != 0; lineup->charged &= lineup->charged - 1) {
        const Bidder *bidder = &lineup->bidders[__builtin_ctz(lineup->charged)];
        rank_after_grant(lineup, lineup_position(lineup, bidder->account));
    }
}

void lineup_charge_at(Lineup *lineup, uint32_t position, const double *granted) {
    if (lineup->count < 2) return;
    double *held = lineup->order[position]->held;
    for (size_t r = 0; r < lineup->policy->cluster.resource_count; r++) held[r] += granted[r];
    rank_after_grant(lineup, position);
}
