/* Devices: resources that come as separate cards. A task takes a fraction of one card, or whole
 * cards. These functions work on the cards of one agent: an array of what is free on each, laid out
 * by the space's `devices`. A card that the agent lacks has nothing free. */
#pragma once

#include "resource/bag.h"

typedef int64_t CardAmount; /* An Exact, by `amount_truth`, of at most one card. */
#define WHOLE_CARD ((CardAmount)EXACT_ONE)

/* Positions in that array. */
typedef struct {
    uint64_t words[MAX_CARDS / 64];
} CardSet;

static inline bool card_set_has(const CardSet *set, uint32_t card) {
    return (set->words[card / 64] >> card % 64 & 1) != 0;
}

static inline void card_set_add(CardSet *set, uint32_t card) {
    set->words[card / 64] |= UINT64_C(1) << card % 64;
}

static inline void card_set_remove(CardSet *set, uint32_t card) {
    set->words[card / 64] &= ~(UINT64_C(1) << card % 64);
}

static inline void card_set_merge(CardSet *set, const CardSet *more) {
    for (size_t i = 0; i < G_N_ELEMENTS(set->words); i++) set->words[i] |= more->words[i];
}

static inline bool card_set_within(const CardSet *part, const CardSet *whole) {
    for (size_t i = 0; i < G_N_ELEMENTS(part->words); i++)
        if ((part->words[i] & ~whole->words[i]) != 0) return false;
    return true;
}

static inline CardSet card_set_of(uint32_t card) {
    CardSet set = {0};
    card_set_add(&set, card);
    return set;
}

/* The first member from `card` on; or, if none is below `end`, a number that is not either. */
static inline uint32_t card_set_next(const CardSet *set, uint32_t card, uint32_t end) {
    for (; card < end; card = (card | 63) + 1) {
        uint64_t rest = set->words[card / 64] >> card % 64;
        if (rest != 0) return card + (uint32_t)__builtin_ctzll(rest);
    }
    return end;
}

static inline bool card_set_is_empty(const CardSet *set) {
    return card_set_within(set, &(CardSet){0});
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these names are being declared. */
#define DEVICE_FOREACH(device, space)                                                              \
    for (const Device *device = (space)->devices.at;                                               \
         device < (space)->devices.at + (space)->devices.count; device++)
/* The set's cards of one device. */
#define CARD_FOREACH(card, set, device)                                                            \
    for (uint32_t card = card_set_next(set, (device)->first, (device)->end); card < (device)->end; \
         card = card_set_next(set, card + 1, (device)->end))
/* NOLINTEND(bugprone-macro-parentheses) */

/* Makes `card` the set's only one of the device. */
void card_set_move(CardSet *set, const Device *device, uint32_t card);

/* What a task asks of a device: so many cards, and this much of each. */
typedef struct {
    int64_t cards;
    CardAmount share;
} CardNeed;

CardNeed cards_needed(const Device *device, const Bag *demand);

static inline bool card_need_is_fraction(CardNeed need) {
    return need.cards > 0 && need.share < WHOLE_CARD;
}

/* The cards of an idle agent that has these amounts, by ResourceId. */
void cards_reset(CardAmount *free, const ResourceSpace *space, const Exact *capacity);

/* In these, `demand` is that of one task. */

/* How many such tasks fit, counting no further than `enough`. */
uint64_t cards_count_places(const CardAmount *free, const Bag *demand, uint64_t enough);
CardSet cards_with_room(const CardAmount *free, const Bag *demand);
bool cards_hold(const CardAmount *free, const Bag *demand, const CardSet *cards); /* Each does. */

/* Whole cards are the idle ones with the lowest numbers. A fraction goes on the fitting card with
 * the least free, and of those on the first. `among`, unless NULL, are the only ones that it may
 * take. False if there are too few. */
bool cards_choose(const CardAmount *free, const Bag *demand, const CardSet *among, CardSet *chosen);

/* The task takes its share of these cards, or with a `sign` of -1 gives that back. */
void cards_take(CardAmount *free, const Bag *demand, const CardSet *cards, int sign);
