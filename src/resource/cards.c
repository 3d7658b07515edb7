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

static bool has_room(const CardAmount *free, uint32_t card, CardAmount share,
                     const CardSet *among) {
    return (free[card] >= share) & (among == NULL || card_set_has(among, card));
}

/* With no branch on which are idle, as that cannot be predicted. */
static bool choose_whole(const CardAmount *free, const Device *device, int64_t count,
                         const CardSet *among, CardSet *chosen) {
    for (uint32_t card = device->first; count > 0 && card < device->end; card++) {
        bool is_idle = has_room(free, card, WHOLE_CARD, among);
        chosen->words[card / 64] |= (uint64_t)is_idle << card % 64;
        count -= is_idle;
    }
    return count == 0;
}

static bool choose_fraction(const CardAmount *free, const Device *device, CardAmount share,
                            const CardSet *among, CardSet *chosen) {
    uint32_t fullest = MAX_CARDS;
    for (uint32_t card = device->first; card < device->end; card++)
        if (has_room(free, card, share, among) &&
            (fullest == MAX_CARDS || free[card] < free[fullest]))
            fullest = card;
    if (fullest != MAX_CARDS) card_set_add(chosen, fullest);
    return fullest != MAX_CARDS;
}

bool cards_choose(const CardAmount *free, const Bag *demand, const CardSet *among,
                  CardSet *chosen) {
    CardSet cards = {0};
    bool enough = true;
    DEVICE_FOREACH (device, demand->space) {
        CardNeed need = numbered_need(device, demand);
        enough &= card_need_is_fraction(need)
                      ? choose_fraction(free, device, need.share, among, &cards)
                      : choose_whole(free, device, need.cards, among, &cards);
    }
    *chosen = cards;
    return enough;
}

static void take_whole(CardAmount *free, const CardSet *cards, uint32_t end, int sign) {
    for (uint32_t first = 0; first < end; first += 64)
        for (uint64_t rest = cards->words[first / 64]; rest != 0; rest &= rest - 1)
            free[first + (uint32_t)__builtin_ctzll(rest)] -= sign * WHOLE_CARD;
}

void cards_take(CardAmount *free, const Bag *demand, const CardSet *cards, int sign) {
    if (!demand->space->devices.shared) {
        take_whole(free, cards, demand->space->devices.cards, sign);
        return;
    }
    DEVICE_FOREACH (device, demand->space) {
        CardAmount share = cards_needed(device, demand).share;
        CARD_FOREACH (card, cards, device) free[card] -= sign * share;
    }
}
