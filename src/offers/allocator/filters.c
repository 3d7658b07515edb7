/* Offer filters. They lie with their agent, and void ones are dropped when it is next visited. */
#include "offers/allocator/state.h"

#define LONGEST_REFUSAL (INT64_C(365) * 86400 * TIME_SECOND)

Time filters_add(Allocator *allocator, AgentBook *book, AccountId account, Bag *refused,
                 Time refuse) {
    Time interval = allocator->options.interval;
    Time length = MAX(MIN(refuse, LONGEST_REFUSAL), interval);
    /* Timers that are due together fire in the order they were set. The next tick's was set just
     * now, before this filter's, so the filter outlives it. */
    if (length == interval && allocator->last_tick == allocator->now) length++;
    Client *client = &allocator->clients[account];
    client->has_filters = true;
    Time expiry = time_add(allocator->now, length);
    VECTOR_PUSH(book->filters, (Filter){bag_ref(refused), expiry, account, client->epoch});
    return expiry;
}

void filters_clear_account(Allocator *allocator, AccountId account) {
    Client *client = &allocator->clients[account];
    if (!client->has_filters) return;
    client->epoch++;
    client->has_filters = false;
    allocator->everyone_wakes = true;
}

void filters_clear_agent(AgentBook *book) {
    while (book->filters.count > 0) bag_unref(book->filters.at[--book->filters.count].refused);
}

/* One pass marks the accounts that have filters here, so that the others cost no search. */
void filters_begin_visit(Allocator *allocator, AgentBook *book) {
    uint64_t visit = ++allocator->visit;
    Filter *filters = book->filters.at;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < book->filters.count; i++) {
        Client *client = &allocator->clients[filters[i].account];
        if (filters[i].expiry <= allocator->now || filters[i].epoch != client->epoch) {
            bag_unref(filters[i].refused);
            continue;
        }
        client->filtered_visit = visit;
        client->last_filter = kept;
        filters[kept++] = filters[i];
    }
    book->filters.count = kept;
}

Time filters_block_until(const Allocator *allocator, const AgentBook *book, AccountId account,
                         const Bag *candidate) {
    const Client *client = &allocator->clients[account];
    if (client->filtered_visit != allocator->visit) return 0;
    for (uint32_t i = client->last_filter + 1; i-- > 0;) {
        const Filter *filter = &book->filters.at[i];
        if (filter->account == account && bag_contains(filter->refused, candidate))
            return filter->expiry;
    }
    return 0;
}
