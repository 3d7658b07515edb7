#include "models/offers/hierarchical/state/agent_order.h"

/* A network over only a few numbers would favour some orders. */
enum { FEWEST_BITS = 8 };
/* To find the place of one agent costs as much as to walk this many. */
enum { PLACES_PER_AGENT = 4 };

void agent_order_init(AgentOrder *order, uint32_t agent_count, bool shuffles) {
    uint32_t bits = MAX(g_bit_storage(MAX(agent_count, 1) - 1), FEWEST_BITS);
    *order = (AgentOrder){.places = 1U << bits, .low_bits = bits / 2, .shuffles = shuffles};
    order->taken = g_new0(uint64_t, order->places / 64);
    order->agent_at = g_new(AgentId, order->places + 1);
    order->is_listed = g_new0(bool, order->places);
    for (size_t round = 0; round < SHUFFLE_ROUNDS; round++)
        order->changes[round] = g_new(uint32_t, order->places >> order->low_bits);
}

void agent_order_clear(AgentOrder *order) {
    g_free(order->taken);
    g_free(order->agent_at);
    g_free(order->is_listed);
    for (size_t round = 0; round < SHUFFLE_ROUNDS; round++) g_free(order->changes[round]);
}

void agent_order_draw(AgentOrder *order, Random random) {
    for (size_t i = 0; i < SHUFFLE_ROUNDS; i++) order->keys[i] = random_next(&random);
}

static uint32_t scramble(uint64_t key, uint32_t half) {
    uint64_t bits = (key + half) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)(((bits ^ (bits >> 32)) * UINT64_C(0xbf58476d1ce4e5b9)) >> 40);
}

/* A round changes one half by the other, so doing it twice undoes it. */
static uint32_t apply_round(const AgentOrder *order, size_t round, uint32_t number) {
    uint32_t low = (1U << order->low_bits) - 1;
    uint32_t changed = round % 2 == 0 ? low : (order->places - 1) & ~low;
    return number ^ (scramble(order->keys[round], number & ~changed) & changed);
}

static uint32_t place_of(const AgentOrder *order, AgentId agent) {
    if (!order->shuffles) return agent;
    return apply_round(order, 3,
                       apply_round(order, 2, apply_round(order, 1, apply_round(order, 0, agent))));
}

AgentId agent_order_at(const AgentOrder *order, uint32_t place) {
    if (!order->shuffles) return place;
    return apply_round(order, 0,
                       apply_round(order, 1, apply_round(order, 2, apply_round(order, 3, place))));
}

/* `agent_order_at` for every place: a round has only as many outcomes as a half has values. */
static void sort_many(AgentOrder *order, AgentId *agents, uint32_t count) {
    uint32_t bits = order->low_bits;
    uint32_t lows = 1U << bits;
    uint32_t highs = order->places >> bits;
    uint32_t **changes = order->changes;
    for (size_t round = 0; round < SHUFFLE_ROUNDS; round += 2) {
        for (uint32_t high = 0; high < highs; high++)
            changes[round][high] = apply_round(order, round, high << bits) & (lows - 1);
        for (uint32_t low = 0; low < lows; low++)
            changes[round + 1][low] = apply_round(order, round + 1, low) >> bits;
    }
    bool *is_listed = order->is_listed;
    for (uint32_t i = 0; i < count; i++) is_listed[agents[i]] = true;
    AgentId *next = order->agent_at;
    for (uint32_t place_high = 0; place_high < highs; place_high++) {
        for (size_t place_low = 0; place_low < lows; place_low++) {
            uint32_t high = place_high ^ changes[3][place_low];
            size_t low = place_low ^ changes[2][high];
            high ^= changes[1][low];
            *next = high << bits | (uint32_t)(low ^ changes[0][high]);
            next += is_listed[*next];
        }
    }
    memset(is_listed, 0, order->places);
    memcpy(agents, order->agent_at, count * sizeof *agents);
}

void agent_order_sort(AgentOrder *order, AgentId *agents, uint32_t count) {
    if (count < 2) return;
    if (order->shuffles && count > order->places / PLACES_PER_AGENT) {
        sort_many(order, agents, count);
        return;
    }
    for (uint32_t i = 0; i < count; i++) {
        uint32_t place = place_of(order, agents[i]);
        order->taken[place / 64] |= UINT64_C(1) << place % 64;
        order->agent_at[place] = agents[i];
    }
    for (uint32_t word = 0, sorted = 0; sorted < count; word++) {
        for (uint64_t bits = order->taken[word]; bits != 0; bits &= bits - 1)
            agents[sorted++] = order->agent_at[word * 64 + (uint32_t)__builtin_ctzll(bits)];
        order->taken[word] = 0;
    }
}
