/* A shuffled walk over many agents defeats the processor's own guess at what comes next. These must
 * be inlined, as GCC drops a call to a function that does nothing but prefetch. */
#pragma once

#include "offers/allocator/state.h"

static inline __attribute__((always_inline)) void prefetch(const void *start, size_t size) {
    enum { CACHE_LINE = 64 };
    for (size_t at = 0; at < size; at += CACHE_LINE) __builtin_prefetch((const char *)start + at);
    __builtin_prefetch((const char *)start + size - 1);
}

/* For the visits that come after the one at `index` of `visited`. */
static inline __attribute__((always_inline)) void run_prefetch(const Allocator *allocator,
                                                               uint32_t index) {
    enum { FAR = 10, NEAR = 5, AGENTS_IN_CACHE = 1000 };
    if (index + FAR >= allocator->visited.count || allocator->options.agent_count < AGENTS_IN_CACHE)
        return;
    AgentId later = allocator->visited.at[index + FAR];
    prefetch(&allocator->agents[later], offsetof(AgentBook, total));
    if (allocator->lanes.used > 0)
        prefetch(lane_row(allocator, later), allocator->lanes.used * sizeof(Time));
    const AgentBook *soon = &allocator->agents[allocator->visited.at[index + NEAR]];
    if (soon->free != NULL) prefetch(soon->free, sizeof(Bag) + 2 * sizeof(BagEntry));
    if (soon->filters.count > 0) prefetch(soon->filters.at, soon->filters.count * sizeof(Filter));
}
