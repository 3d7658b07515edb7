/* The lineup shortcut: the sorter's order, kept in a short list for the length of one run. It
 * serves a few active accounts that are all siblings, or each alone below a sibling. The sorter
 * then need not hear of a grant that bounces. It is exact because each key comes from the same
 * policy and the same amounts as the sorter's would. */
#pragma once

#include "policy/tenant_tree.h"
#include "scenario/ids.h"

enum { LONGEST_LINEUP = 32 }; /* Each has a bit of a uint32_t. */

typedef struct {
    Rank rank;
    AccountId account;
    uint32_t bit;        /* 1 << its index in `bidders`. */
    Time refuse;         /* For the rota: of its latest reply. */
    AllocsimTenant view; /* Of the tenant that competes for it, but with `held` below. */
    double held[MAX_RESOURCES];
} Bidder;

typedef struct {
    uint32_t count;   /* 0 while it is not in use. */
    uint32_t charged; /* The bits of those whose rank is out of date. */
    Policy *policy;
    Bidder *order[LONGEST_LINEUP];
    Bidder bidders[LONGEST_LINEUP];
} Lineup;

/* Lines up the tree's `active_leaves`, at least one, if it can stand in for the tree. */
void lineup_draw_up(Lineup *lineup, TenantTree *tree, Policy *policy, uint32_t active_leaves);
uint32_t lineup_position(const Lineup *lineup, AccountId account);

/* Counts a grant. As in the sorter, the order stands until the visit is over, when
 * `lineup_reorder` brings it up to date. */
void lineup_charge(Lineup *lineup, AccountId account, const Bag *granted);
void lineup_reorder(Lineup *lineup);
/* Both at once, for the only grant of a visit. */
void lineup_charge_at(Lineup *lineup, uint32_t position, const double *granted);

/* The rank that the sorter last gave to a tenant with active siblings. */
static inline const Rank *sorter_rank(const Tenant *tenant) {
    return &tenant->parent->active.at[tenant->position].rank;
}
