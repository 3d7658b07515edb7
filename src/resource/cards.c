#include "resource/cards.h"

void card_set_move(CardSet *set, const Device *device, uint32_t card) {
    CARD_FOREACH (other, set, device) card_set_remove(set, other);
    card_set_add(set, card);
}

CardNeed cards_needed(const Device *device, const Bag *demand) {
    BAG_FOREACH (entry, demand) {
        if (entry->resource != device->resource) continue;
        Exact amount = amount_truth(demand->space, entry->booked, entry->exact);
        if (amount <= WHOLE_CARD) return (CardNeed){1, (CardAmount)amount};
        return (CardNeed){(int64_t)booked_value(demand->space, entry->booked), WHOLE_CARD};
    }
    return (CardNeed){0};
}

/* The amounts alone say what fits in a pool. */
static CardNeed numbered_need(const Device *device, const Bag *demand) {
    return device->first < device->end ? cards_needed(device, demand) : (CardNeed){0};
}

void cards_reset(CardAmount *free, const ResourceSpace *space, const Exact *capacity) {
    DEVICE_FOREACH (device, space)
        for (uint32_t card = device->first; card < device->end; card++)
            free[card] = (card - device->first + 1) * EXACT_ONE <= capacity[device->resource]
                             ? WHOLE_CARD
                             : 0;
}

uint64_t cards_count_places(const CardAmount *free, const Bag *demand, uint64_t enough) {
    DEVICE_FOREACH (device, demand->space) {
        CardNeed need = numbered_need(device, demand);
        if (need.cards == 0) continue;
        uint64_t wanted = enough * (uint64_t)need.cards;
        uint64_t shares = 0;
        for (uint32_t card = device->first; card < device->end && shares < wanted; card++)
            if (free[card] >= need.share)
                shares += enough > 1 ? (uint64_t)(free[card] / need.share) : 1;
        if (shares < wanted) enough = shares / (uint64_t)need.cards;
    }
    return enough;
}

CardSet cards_with_room(const CardAmount *free, const Bag *demand) {
    CardSet cards = {0};
    DEVICE_FOREACH (device, demand->space) {
        CardNeed need = numbered_need(device, demand);
        for (uint32_t card = device->first; need.cards > 0 && card < device->end; card++)
            if (free[card] >= need.share) card_set_add(&cards, card);
    }
    return cards;
}

bool cards_hold(const CardAmount *free, const Bag *demand, const CardSet *cards) {
    DEVICE_FOREACH (device, demand->space) {
        CardAmount share = cards_needed(device, demand).share;
        CARD_FOREACH (card, cards, device)
            if (free[card] < share) return false;
    }
    return true;
}

static bool choose_of_device(const CardAmount *free, const Device *device, CardNeed need,
                             const CardSet *among, CardSet *chosen) {
    uint32_t fullest = MAX_CARDS;
    for (uint32_t card = device->first; need.cards > 0 && card < device->end; card++) {
        if (free[card] < need.share || (among != NULL && !card_set_has(among, card))) continue;
        if (need.share == WHOLE_CARD) {
            card_set_add(chosen, card);
            need.cards--;
        } else if (fullest == MAX_CARDS || free[card] < free[fullest]) {
            fullest = card;
        }
    }
    if (fullest != MAX_CARDS) card_set_add(chosen, fullest);
    return fullest != MAX_CARDS || need.cards == 0;
}

bool cards_choose(const CardAmount *free, const Bag *demand, const CardSet *among,
                  CardSet *chosen) {
    CardSet cards = {0};
    bool enough = true;
    DEVICE_FOREACH (device, demand->space)
        enough &= choose_of_device(free, device, numbered_need(device, demand), among, &cards);
    *chosen = cards;
    return enough;
}

void cards_take(CardAmount *free, const Bag *demand, const CardSet *cards, int sign) {
    DEVICE_FOREACH (device, demand->space) {
        CardAmount share =
            demand->space->devices.shared ? cards_needed(device, demand).share : WHOLE_CARD;
        CARD_FOREACH (card, cards, device) free[card] -= sign * share;
    }
}
