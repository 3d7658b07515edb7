/* A seeded shuffle of the agents that is computed, not stored. Where an agent stands does not
 * depend on which others take part, so a run can leave out those that it has nothing to do with,
 * or stop early, and still meet the rest in the same order. */
#pragma once

#include "base/random.h"
#include "base/vector.h"
#include "scenario/ids.h"

enum { SHUFFLE_ROUNDS = 4 };

/* A Feistel network over `places` numbers, a power of two. Unless it shuffles, the identity. */
typedef struct {
    uint32_t places, low_bits;
    bool shuffles;
    uint64_t keys[SHUFFLE_ROUNDS];
    uint64_t *taken; /* A bit for each place; all clear between calls. */
    bool *is_listed; /* By agent; the same. */
    AgentId *agent_at;
    uint32_t
        *changes[SHUFFLE_ROUNDS]; /* Space for what each round does, by the half that it reads. */
} AgentOrder;

void agent_order_init(AgentOrder *order, uint32_t agent_count, bool shuffles);
void agent_order_clear(AgentOrder *order);
void agent_order_draw(AgentOrder *order, Random random);

/* The number at a place, from 0 to `places` - 1. It may be beyond the last agent. */
AgentId agent_order_at(const AgentOrder *order, uint32_t place);
/* Puts distinct agents in this order. */
void agent_order_sort(AgentOrder *order, AgentId *agents, uint32_t count);
