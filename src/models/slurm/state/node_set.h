/* A set of nodes, a bit for each agent. All sets of one run are as long. */
#pragma once

#include "base/owner.h"
#include "scenario/ids.h"

#include <stdbool.h>
#include <string.h>

typedef struct {
    size_t words;
    uint64_t bits[];
} NodeSet;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(NodeSet, g_free)

static inline NodeSet *node_set_new(Owner *owner, uint32_t nodes) {
    NodeSet *set = g_malloc0(sizeof(NodeSet) + (nodes / 64 + 1) * sizeof(uint64_t));
    set->words = nodes / 64 + 1;
    return OWN(owner, set, g_free);
}

static inline size_t node_set_size(const NodeSet *set) {
    return sizeof(NodeSet) + set->words * sizeof(uint64_t);
}

/* Free it with g_free. */
static inline NodeSet *node_set_dup(const NodeSet *set) {
    return g_memdup2(set, node_set_size(set));
}

static inline void node_set_copy(NodeSet *to, const NodeSet *from) {
    for (size_t i = 0; i < from->words; i++) to->bits[i] = from->bits[i];
}

static inline void node_set_clear(NodeSet *set) {
    memset(set->bits, 0, set->words * sizeof(uint64_t));
}

static inline bool node_set_has(const NodeSet *set, AgentId node) {
    return (set->bits[node / 64] >> node % 64 & 1) != 0;
}

static inline void node_set_put(NodeSet *set, AgentId node, bool is_in) {
    uint64_t *word = &set->bits[node / 64];
    *word = (*word & ~(UINT64_C(1) << node % 64)) | (uint64_t)is_in << node % 64;
}

/* Returns whether any node is left. */
static inline bool node_set_intersect(NodeSet *restrict set, const NodeSet *restrict other) {
    uint64_t any = 0;
    for (size_t i = 0, words = set->words; i < words; i++) any |= set->bits[i] &= other->bits[i];
    return any != 0;
}

static inline void node_set_subtract(NodeSet *restrict set, const NodeSet *restrict other) {
    for (size_t i = 0, words = set->words; i < words; i++) set->bits[i] &= ~other->bits[i];
}

static inline bool node_set_within(const NodeSet *part, const NodeSet *whole) {
    for (size_t i = 0; i < part->words; i++)
        if ((part->bits[i] & ~whole->bits[i]) != 0) return false;
    return true;
}

static inline uint32_t node_set_count(const NodeSet *set) {
    uint32_t count = 0;
    for (size_t i = 0; i < set->words; i++)
        if (set->bits[i] != 0) count += (uint32_t)__builtin_popcountll(set->bits[i]);
    return count;
}

/* All its words in one. Two sets whose folds have no bit in common have no node in common. */
static inline uint64_t node_set_fold(const NodeSet *set) {
    uint64_t fold = 0;
    for (size_t i = 0; i < set->words; i++) fold |= set->bits[i];
    return fold;
}

/* The first node from `from` on, or NO_ID. */
static inline AgentId node_set_next(const NodeSet *set, AgentId from) {
    size_t word = from / 64;
    uint64_t bits = set->bits[word] & UINT64_MAX << from % 64;
    while (bits == 0) {
        if (++word == set->words) return NO_ID;
        bits = set->bits[word];
    }
    return (AgentId)(word * 64) + (AgentId)__builtin_ctzll(bits);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): `node` is being declared. */
#define NODE_SET_FOREACH(node, set)                                                                \
    for (AgentId node = node_set_next(set, 0); node != NO_ID; node = node_set_next(set, node + 1))
/* NOLINTEND(bugprone-macro-parentheses) */
