/* A part of the batch pass: the filters that it makes, for up to 32 accounts.
 * Replaces: the agents' lists of filters, by a word for each agent with a bit for each account, and
 * one set of agents for all the filters of an account that expire together.
 * Applies: to filters of all that is available on an agent, for as long as that stays the same.
 * Exact: they are the same filters, and are moved to the agent's list before anything reads it.
 * Those of an account that is no longer active are dropped: it loses them on becoming so again. */
#pragma once

#include "models/offers/hierarchical/state/agent_set.h"
#include "models/offers/hierarchical/state/state.h"

/* An account is known by its row, and a RowSet has a bit for each. */
enum { FILTER_CACHE_ROWS = 32 };
typedef uint32_t RowSet;

static inline uint32_t row_set_first(RowSet rows) {
    return (uint32_t)__builtin_ctz(rows);
}

static inline bool row_set_is_single(RowSet rows) {
    return (rows & (rows - 1)) == 0;
}

typedef struct {
    uint32_t row;
    Time expiry;
    AgentSet *agents;
} FilterGroup;

typedef struct {
    AllocatorState *state;
    RowSet *filtered; /* By AgentId. */
    Bag **refused;    /* By AgentId: what its filters here are of. */
    RowSet rows_in_use;
    struct {
        AccountId account;
        uint32_t epoch;
    } rows[FILTER_CACHE_ROWS];
    FilterGroup *groups; /* Those from `group_count` on are spare, and empty. */
    uint32_t group_count;
    Time earliest_expiry; /* No later than that of any group. */
} FilterCache;

void filter_cache_init(FilterCache *cache, AllocatorState *state);
void filter_cache_clear(FilterCache *cache);

/* Drops the filters that are void. What follows `flush` needs this first, in the same pass. */
void filter_cache_expire(FilterCache *cache);
void filter_cache_flush(FilterCache *cache, AgentId agent); /* Moves its filters to its list. */
/* Makes the agent's filters here those of what is available now, by a flush unless they are.
 * Returns whether they were. */
bool filter_cache_refresh(FilterCache *cache, AgentId agent);

/* Of an active account. There must be no more of those than rows. */
uint32_t filter_cache_row(FilterCache *cache, AccountId account);
/* A new one, for filters of the row's account; NULL if there is no space. */
FilterGroup *filter_cache_group(FilterCache *cache, uint32_t row, Time expiry);
/* Copies a filter of the agent's list that contains all that is available, if there is a group for
 * it. Returns whether there is. The preconditions are those of `add`. */
bool filter_cache_copy(FilterCache *cache, AgentId agent, uint32_t row, Time expiry);

/* The agent must have been refreshed since it last changed, and have no filter of that row. */
static inline void filter_cache_add(FilterCache *cache, const FilterGroup *group, AgentId agent) {
    cache->filtered[agent] |= 1U << group->row;
    agent_set_add(group->agents, agent);
}
