/* The shortlist shortcut. What is left of an agent is often for a few accounts at most: it is
 * reserved, or too small, or quota keeps it from the others. A visit then asks those few alone.
 * It is exact because they keep their order, and any other would have been granted nothing. */
#include "offers/allocator/state.h"

/* Once false, it stays so for the rest of the pass, in which consumption only grows. */
static bool contends(const Allocator *allocator, Pass pass, AccountId account) {
    const Client *client = &allocator->clients[account];
    return pass == PASS_GUARANTEES ? quota_is_unmet(allocator, client->role)
                                   : quota_allows_minimum(allocator, client->role, client->minimum);
}

/* Brings up to `enough` contenders to the front of their list, and returns how many it found. */
static uint32_t find_contenders(Allocator *allocator, Pass pass, uint32_t enough) {
    if (!allocator->has_listed_contenders) {
        allocator->has_listed_contenders = true;
        allocator->contenders.count = 0;
        for (AccountId account = 0; account < allocator->options.account_count; account++)
            if (allocator->clients[account].active) VECTOR_PUSH(allocator->contenders, account);
    }
    AccountId *accounts = allocator->contenders.at;
    uint32_t found = 0;
    while (found < enough && found < allocator->contenders.count) {
        if (contends(allocator, pass, accounts[found]))
            found++;
        else
            accounts[found] = accounts[--allocator->contenders.count];
    }
    return found;
}

bool shortlist_has_contenders(Allocator *allocator, Pass pass) {
    return find_contenders(allocator, pass, 1) > 0;
}

/* Each of these returns false if the list would grow beyond `most`. */

static bool add_leaves(Shortlist *list, const Tenant *tenant, uint32_t most) {
    if (tenant->kind != TENANT_LEAF) {
        for (uint32_t i = 0; i < tenant->active.count; i++)
            if (!add_leaves(list, tenant->active.at[i].tenant, most)) return false;
        return true;
    }
    for (uint32_t i = 0; i < list->count; i++)
        if (list->leaves[i] == tenant) return true;
    if (list->count == most) return false;
    list->leaves[list->count++] = tenant;
    return true;
}

static bool add_contenders(Allocator *allocator, Pass pass, Shortlist *list, uint32_t most) {
    if (allocator->quotas.count == 0 || find_contenders(allocator, pass, most + 1) > most)
        return false;
    for (uint32_t i = 0; i < allocator->contenders.count; i++)
        list->leaves[list->count++] = allocator->clients[allocator->contenders.at[i]].tenant;
    return true;
}

/* Those that could do with the unreserved part alone. */
static bool add_strangers(Allocator *allocator, Bag *left, Shortlist *list, uint32_t most) {
    g_autoptr(Bag) part = bag_serving(left, NO_ID);
    if (allocator->quotas.count > 0) quota_trim(allocator, NO_ID, PASS_EVERYONE, &part);
    bool may_do = allocator->has_own_minimums ? part != NULL
                                              : minimum_size_met(allocator->options.minimum, part);
    if (!may_do) return true;
    /* Quota does not bind revocable resources, so it rules nobody out. */
    return bag_is_plain(part) && add_contenders(allocator, PASS_EVERYONE, list, most);
}

static bool add_owners(const Allocator *allocator, const Bag *left, Shortlist *list,
                       uint32_t most) {
    BAG_FOREACH (entry, left) {
        RoleId owner = left->space->tags.at[entry->tag].role;
        if (owner != NO_ID && !add_leaves(list, tenant_tree_role(allocator->tree, owner), most))
            return false;
    }
    return true;
}

static bool goes_before(const Allocator *allocator, const Tenant *a, const Tenant *b) {
    const Lineup *lineup = &allocator->lineup;
    if (lineup->count > 0)
        return lineup_position(lineup, a->owner) < lineup_position(lineup, b->owner);
    for (;; a = a->parent)
        for (const Tenant *rival = b; rival != NULL; rival = rival->parent)
            if (rival->parent == a->parent) return rank_before(sorter_rank(a), sorter_rank(rival));
}

static void sort_those_after(const Allocator *allocator, const Tenant *passed, Shortlist *list) {
    const Tenant **leaves = list->leaves;
    uint32_t sorted = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const Tenant *leaf = leaves[i];
        if (!goes_before(allocator, passed, leaf)) continue;
        uint32_t hole = sorted++;
        for (; hole > 0 && goes_before(allocator, leaf, leaves[hole - 1]); hole--)
            leaves[hole] = leaves[hole - 1];
        leaves[hole] = leaf;
    }
    list->count = sorted;
}

bool shortlist_draw_up(Allocator *allocator, const AgentBook *book, Pass pass, Bag *left,
                       AccountId passed, Shortlist *list) {
    bool keys_are_drawn = (allocator->options.policy->hooks->flags & ALLOCSIM_KEYS_ARE_DRAWN) != 0;
    if (allocator->options.no_shortcuts || keys_are_drawn) return false;
    /* The common case, in which anyone might take it, deserves a quick answer. */
    if (allocator->quotas.count == 0 && left == book->free && book->offerable && !book->is_special)
        return false;
    uint32_t most = MIN(allocator->active_clients / 2, LONGEST_SHORTLIST);
    list->count = 0;
    bool is_short = pass == PASS_GUARANTEES ? add_contenders(allocator, pass, list, most)
                                            : add_strangers(allocator, left, list, most) &&
                                                  add_owners(allocator, left, list, most);
    if (is_short) sort_those_after(allocator, allocator->clients[passed].tenant, list);
    return is_short;
}
