#include "models/offers/hierarchical/fast/filter_cache.h"

#include "models/offers/hierarchical/state/agent_table.h"
#include "models/offers/hierarchical/state/offer_filters.h"
#include "models/offers/hierarchical/state/sorter.h"

/* A flush may look at them all. Each spares a pass more, the more agents there are. */
static uint32_t most_groups(const AllocatorState *state) {
    return CLAMP(state->options.agent_count / 4, 512, 4096);
}

void filter_cache_init(FilterCache *cache, AllocatorState *state) {
    *cache = (FilterCache){.state = state,
                           .filtered = STATE_NEW(state, RowSet, state->options.agent_count),
                           .refused = STATE_NEW(state, Bag *, state->options.agent_count),
                           .groups = STATE_NEW(state, FilterGroup, most_groups(state))};
}

void filter_cache_clear(FilterCache *cache) {
    for (AgentId id = 0; id < cache->state->options.agent_count; id++)
        bag_unref(cache->refused[id]);
}

static bool is_current(const FilterCache *cache, uint32_t row) {
    AccountId account = cache->rows[row].account;
    return cache->rows[row].epoch == cache->state->filters->owners[account].epoch &&
           cache->state->sorter->clients[account].active;
}

/* The last group takes its place. */
static void drop(FilterCache *cache, FilterGroup *group) {
    FilterGroup dropped = *group;
    RowSet others = ~(1U << dropped.row);
    RowSet *filtered = cache->filtered;
    uint32_t words = agent_set_words(cache->state->options.agent_count);
    for (uint32_t word = 0; word < words; word++) {
        for (uint64_t bits = dropped.agents[word]; bits != 0; bits &= bits - 1)
            filtered[agent_set_first(word, bits)] &= others;
        dropped.agents[word] = 0;
    }
    *group = cache->groups[--cache->group_count];
    cache->groups[cache->group_count] = dropped;
}

void filter_cache_expire(FilterCache *cache) {
    for (RowSet rest = cache->rows_in_use; rest != 0; rest &= rest - 1)
        if (!is_current(cache, row_set_first(rest))) cache->rows_in_use ^= rest & -rest;
    cache->earliest_expiry = TIME_FOREVER;
    for (uint32_t i = cache->group_count; i-- > 0;) {
        FilterGroup *group = &cache->groups[i];
        if (group->expiry <= cache->state->now || (cache->rows_in_use >> group->row & 1) == 0)
            drop(cache, group);
        else
            cache->earliest_expiry = MIN(cache->earliest_expiry, group->expiry);
    }
}

void filter_cache_flush(FilterCache *cache, AgentId agent) {
    const AllocatorState *state = cache->state;
    for (const FilterGroup *group = cache->groups; cache->filtered[agent] != 0; group++) {
        if (!agent_set_has(group->agents, agent)) continue;
        agent_set_remove(group->agents, agent);
        cache->filtered[agent] ^= 1U << group->row;
        if (group->expiry > state->now && is_current(cache, group->row))
            offer_filters_add(state->filters, agent, cache->rows[group->row].account,
                              cache->refused[agent], group->expiry);
    }
    bag_replace(&cache->refused[agent], NULL);
}

bool filter_cache_refresh(FilterCache *cache, AgentId agent) {
    Bag *available = cache->state->agents->at[agent].available;
    if (cache->refused[agent] == available) return true;
    filter_cache_flush(cache, agent);
    cache->refused[agent] = bag_ref(available);
    return false;
}

uint32_t filter_cache_row(FilterCache *cache, AccountId account) {
    for (RowSet rest = cache->rows_in_use; rest != 0; rest &= rest - 1)
        if (cache->rows[row_set_first(rest)].account == account) return row_set_first(rest);
    g_assert(~cache->rows_in_use != 0);
    uint32_t row = row_set_first(~cache->rows_in_use);
    cache->rows_in_use |= 1U << row;
    cache->rows[row].account = account;
    cache->rows[row].epoch = cache->state->filters->owners[account].epoch;
    return row;
}

FilterGroup *filter_cache_group(FilterCache *cache, uint32_t row, Time expiry) {
    AllocatorState *state = cache->state;
    if (cache->group_count == most_groups(state)) return NULL;
    FilterGroup *group = &cache->groups[cache->group_count++];
    if (group->agents == NULL)
        group->agents = STATE_NEW(state, AgentSet, agent_set_words(state->options.agent_count));
    group->row = row;
    group->expiry = expiry;
    cache->earliest_expiry = MIN(cache->earliest_expiry, expiry);
    return group;
}

/* The copy is of less than the filter itself, so a flush adds nothing to what the list refuses. */
bool filter_cache_copy(FilterCache *cache, AgentId agent, uint32_t row, Time expiry) {
    for (const FilterGroup *group = cache->groups; group < cache->groups + cache->group_count;
         group++) {
        if (group->expiry != expiry || group->row != row) continue;
        filter_cache_add(cache, group, agent);
        return true;
    }
    return false;
}
