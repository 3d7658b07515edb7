/* A place in an order, of tenants, tasks or agents. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Compared in the order tier, key, tie, order; the lower goes first. */
typedef struct {
    int32_t tier;
    uint32_t order;
    double key;
    uint64_t tie;
} Rank;

/* Without branches, since which of two goes first cannot be predicted. */
static inline bool rank_before(const Rank *a, const Rank *b) {
    bool by_tie = (a->tie < b->tie) | ((a->tie == b->tie) & (a->order < b->order));
    bool by_key = (a->key < b->key) | ((a->key <= b->key) & by_tie);
    return G_UNLIKELY(a->tier != b->tier) ? a->tier < b->tier : by_key;
}
