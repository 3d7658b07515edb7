#include "sched/cluster/node_free.h"

#include "base/dominance_index.h"

#include <string.h>

static bool needs_cards(const NodeFree *node, const Ask *ask) {
    return G_UNLIKELY(node->cards > 0) && ask->stage != NULL;
}

bool node_free_has_cards(const NodeFree *node, const Ask *ask) {
    if (!needs_cards(node, ask)) return true;
    const Bag *demand = ask->stage->spec->demand;
    return ask->cards != NULL ? cards_hold(node_free_cards(node), demand, ask->cards)
                              : cards_count_places(node_free_cards(node), demand, 1) == 1;
}

static bool allows_cards(BackfillReservation *reservation, const Ask *ask, AgentId agent,
                         Bag *granted, CardSet cards) {
    Ask pinned = ask_on_cards(ask, &cards);
    return reservation->allows(reservation, &pinned, agent, granted);
}

bool node_free_choose_cards(const NodeFree *node, const Ask *ask, BackfillReservation *reservation,
                            AgentId agent, Bag *granted, CardChoice *choice) {
    g_assert(needs_cards(node, ask));
    const Bag *demand = ask->stage->spec->demand;
    choice->usable = cards_with_room(node_free_cards(node), demand);
    for (uint32_t card = 0; reservation != NULL && card < node->cards; card++)
        if (card_set_has(&choice->usable, card) &&
            !allows_cards(reservation, ask, agent, granted, card_set_of(card)))
            card_set_remove(&choice->usable, card);
    return cards_choose(node_free_cards(node), demand, &choice->usable, &choice->cards) &&
           (reservation == NULL || allows_cards(reservation, ask, agent, granted, choice->cards));
}

void node_free_usable(const NodeFree *node, RoleId role, double *amounts) {
    bool has_parts = node->itemized && role != NO_ID && !bag_is_plain(node->unheld);
    for (uint32_t r = 0; r < node->width; r++)
        amounts[r] = has_parts ? node->free[r] * FLOAT_MARGIN : node->free[r];
    if (!has_parts) return;
    BAG_FOREACH_SCALAR (entry, node->unheld)
        if (tag_serves(node->unheld->space, entry->tag, role))
            amounts[entry->resource] =
                MIN(node->free[entry->resource], amounts[entry->resource] + entry->booked);
}

bool node_free_pick_items(const NodeFree *node, const Ask *ask, Bag **granted) {
    if (ask->stage == NULL) {
        double amounts[MAX_RESOURCES];
        node_free_usable(node, ask->role, amounts);
        return point_within(ask->demand, amounts, node->width);
    }
    g_autoptr(Bag) usable = bag_serving(node->unheld, ask->stage->job->role);
    return bag_pick(usable, ask->stage->spec->demand, granted);
}

bool node_free_holds(const NodeFree *node, const Ask *ask, const Bag *granted) {
    for (uint32_t r = 0; r < node->width; r++)
        if (ask->demand[r] > node->free[r]) return false;
    return node_free_has_cards(node, ask) &&
           (granted == NULL || bag_contains(node->unheld, granted));
}

bool node_free_holds_task(const NodeFree *node, const Ask *ask, const Task *task) {
    return node_free_holds(node, ask, node->itemized ? task->granted : NULL) &&
           (node->cards == 0 ||
            cards_hold(node_free_cards(node), task->stage->spec->demand, task->cards));
}

uint32_t node_free_places(const NodeFree *node, const Ask *ask, uint32_t enough) {
    uint32_t places = G_UNLIKELY(ask->spread) ? MIN(enough, 1) : enough;
    for (uint32_t r = 0; r < node->width; r++) {
        double demand = ask->demand[r];
        if (demand > node->free[r]) return 0;
        if (places > 1 && demand * places > node->free[r])
            places = (uint32_t)(node->free[r] / demand);
    }
    if (needs_cards(node, ask))
        places =
            (uint32_t)cards_count_places(node_free_cards(node), ask->stage->spec->demand, places);
    if (!node->itemized || ask->stage == NULL) return places;
    return (uint32_t)bag_count_fits(node->unheld, ask->role, true, ask->stage->spec->demand,
                                    places);
}

static void move_items(NodeFree *node, Bag *items, int sign) {
    if (sign > 0)
        bag_add(&node->unheld, items);
    else
        bag_subtract(&node->unheld, items);
}

void node_free_take(NodeFree *node, const Ask *ask, Bag *granted, int sign) {
    for (uint32_t r = 0; r < node->width; r++) node->free[r] -= sign * ask->demand[r];
    if (granted != NULL) move_items(node, granted, -sign);
    if (!needs_cards(node, ask)) return;
    g_assert(ask->cards != NULL);
    cards_take(node_free_cards(node), ask->stage->spec->demand, ask->cards, sign);
}

void node_free_vacate(NodeFree *node, const Task *task, int sign) {
    bag_accumulate(task->granted, sign, node->free);
    if (node->itemized) move_items(node, task->granted, sign);
    if (G_UNLIKELY(node->cards > 0))
        cards_take(node_free_cards(node), task->stage->spec->demand, task->cards, -sign);
}

void node_free_assign(NodeFree *node, const NodeFree *other) {
    node->width = other->width;
    node->itemized = other->itemized;
    bag_replace(&node->unheld, bag_ref(other->unheld));
    for (uint32_t r = 0; r < other->width; r++) node->free[r] = other->free[r];
    node->cards = other->cards;
    if (G_UNLIKELY(other->cards > 0))
        memcpy(node_free_cards(node), node_free_cards(other), other->cards * sizeof(CardAmount));
}

NodeSnapshots node_snapshots_new(uint32_t width) {
    return (NodeSnapshots){.nodes = {.record_size = node_free_size(width)}};
}

/* A dropped snapshot keeps its bag until it is used again. */
NodeFree *node_snapshot(NodeSnapshots *snapshots, const NodeFree *original) {
    if (snapshots->used == snapshots->nodes.taken) {
        snapshots->nodes.record_size =
            node_free_size(original->width) + original->cards * sizeof(CardAmount);
        slots_take(&snapshots->nodes);
    }
    NodeFree *node = slots_at(&snapshots->nodes, snapshots->used++);
    node_free_assign(node, original);
    return node;
}

void node_snapshots_clear(NodeSnapshots *snapshots) {
    for (uint32_t i = 0; i < snapshots->nodes.taken; i++)
        bag_unref(((NodeFree *)slots_at(&snapshots->nodes, i))->unheld);
    slots_clear(&snapshots->nodes);
}
