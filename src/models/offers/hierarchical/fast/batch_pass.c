#include "models/offers/hierarchical/fast/batch_pass.h"

#include "base/cache.h"
#include "base/dominance_index.h"
#include "base/inlining.h"
#include "models/offers/hierarchical/fast/contest.h"
#include "models/offers/hierarchical/state/agent_table.h"
#include "models/offers/hierarchical/state/offer_filters.h"
#include "models/offers/hierarchical/state/role_quotas.h"

enum {
    LOOKAHEAD = 16,                   /* By how many turns an agent's summary is prefetched. */
    MOST_TO_COPY = FILTER_CACHE_ROWS, /* Filters in an agent's list. */
    MOST_GRANTS = 4096,               /* Then all are handed back. */
};

typedef struct { /* An active account, in the pass under way. */
    OfferOutlook outlook;
    AccountId account;
    uint16_t grant;     /* In `grants`. */
    uint32_t offers;    /* That it has declined in this pass. */
    FilterGroup *group; /* For their filters; or NULL. */
} Decliner;

struct BatchPass {
    AllocatorState *state;
    ImmediateDecline *decline;
    AgentSleep *sleep;
    FilterCache cache;
    /* By AgentId. A settled agent is ordinary, offerable and unchanged since its `amounts` were
     * read, and no filter in its list stands in the way unless the cache has a copy. */
    bool *is_settled;
    bool *is_new;      /* Its `amounts` were read at its last summary. */
    double *amounts;   /* What is available: by agent, then by resource. */
    AgentId *shuffled; /* The agents of this pass. */

    /* An agent's last grant, as an index into `grants`; with 0 it is in the agent table. That takes
     * an eighth of the space, which lets a pass over many more agents stay within the cache. */
    uint16_t *last_grant;
    AgentGrant grants[MOST_GRANTS];
    uint16_t grant_count;

    /* The active accounts, by their rows in the cache. */
    Contest contest;
    RowSet everyone;
    RowSet foreseen; /* Those whose outlook holds. */
    Decliner decliners[FILTER_CACHE_ROWS];
};

BatchPass *batch_pass_new(AllocatorState *state, ImmediateDecline *decline, SortedClients *sorted,
                          AgentSleep *sleep) {
    if (!shortcut_enabled(state->options.shortcuts, SHORTCUT_BATCH_PASS) || !decline || !sorted)
        return NULL;
    size_t agents = state->options.agent_count;
    BatchPass *batch = STATE_NEW(state, BatchPass, 1);
    *batch = (BatchPass){.state = state,
                         .decline = decline,
                         .sleep = sleep,
                         .is_settled = STATE_NEW(state, bool, agents),
                         .is_new = STATE_NEW(state, bool, agents),
                         .amounts = STATE_NEW(state, double, agents * state->width),
                         .last_grant = STATE_NEW(state, uint16_t, agents),
                         .shuffled = STATE_NEW(state, AgentId, agents + LOOKAHEAD),
                         .contest = {.sorted = sorted}};
    filter_cache_init(&batch->cache, state);
    for (uint32_t row = 0; row < FILTER_CACHE_ROWS; row++)
        batch->decliners[row].outlook.least = STATE_NEW(state, double, state->width);
    return batch;
}

void batch_pass_clear(BatchPass *batch) {
    if (batch != NULL) filter_cache_clear(&batch->cache);
}

void batch_pass_note_change(BatchPass *batch, AgentId id) {
    if (batch != NULL) batch->is_settled[id] = false;
}

void batch_pass_note_activation(BatchPass *batch) {
    if (batch != NULL) memset(batch->is_settled, 0, batch->state->options.agent_count);
}

static void release_last_grant(BatchPass *batch, AgentId id) {
    if (batch->last_grant[id] != 0)
        batch->state->agents->last_grants[id] = batch->grants[batch->last_grant[id]];
    batch->last_grant[id] = 0;
}

void batch_pass_release(BatchPass *batch, AgentId id) {
    if (batch == NULL || batch->everyone == 0) return; /* It has never run. */
    filter_cache_flush(&batch->cache, id);
    release_last_grant(batch, id);
    batch->is_settled[id] = false;
}

static bool begin(BatchPass *batch) {
    const AllocatorState *state = batch->state;
    SortedClients *sorted = batch->contest.sorted;
    if (state->run.responder == NULL || state->sorter->active_count > FILTER_CACHE_ROWS ||
        !sorted_clients_begin(sorted))
        return false;
    for (uint32_t i = 0; i < sorted->count; i++)
        if (!sorter_takes_any_agent(state->sorter, sorted->order[i]->account)) return false;
    filter_cache_expire(&batch->cache);
    if (batch->grant_count + sorted->count >= MOST_GRANTS) {
        for (AgentId id = 0; id < state->options.agent_count; id++) release_last_grant(batch, id);
        batch->grant_count = 0;
    }
    batch->everyone = batch->foreseen = 0;
    for (uint32_t i = 0; i < sorted->count; i++) {
        AccountId account = sorted->order[i]->account;
        uint32_t row = filter_cache_row(&batch->cache, account);
        batch->contest.clients[row] = sorted->order[i];
        batch->grants[++batch->grant_count] = (AgentGrant){state->now, account};
        batch->decliners[row] =
            (Decliner){batch->decliners[row].outlook, account, batch->grant_count, 0, NULL};
        batch->everyone |= 1U << row;
    }
    contest_begin(&batch->contest, batch->everyone);
    return true;
}

static AccountId account_of(const BatchPass *batch, uint32_t row) {
    return batch->decliners[row].account;
}

/* Of the row's filters on all that is available, one of which has that `expiry`, it copies the last
 * to expire. Returns whether the cache took it. */
static bool copy_filter(BatchPass *batch, AgentId id, uint32_t row, Time expiry) {
    const AllocatorState *state = batch->state;
    VECTOR_FOREACH (filter, state->filters->on_agent[id])
        if (filter->account == account_of(batch, row) && filter->expiry > expiry &&
            bag_contains(filter->refused, state->agents->at[id].available))
            expiry = filter->expiry;
    return filter_cache_copy(&batch->cache, id, row, expiry);
}

/* The clients with a filter on all that is available, in the agent's list alone. `*until` comes
 * down to the first expiry among those. If it `copies`, it leaves out those that the cache takes.
 */
static RowSet find_listed(BatchPass *batch, AgentId id, bool copies, Time *until) {
    const AllocatorState *state = batch->state;
    RowSet listed = 0;
    if (state->filters->on_agent[id].count == 0) return listed;
    offer_filters_begin_visit(state->filters, id);
    /* A flush puts the copies in the list too, so they must not pile up there. */
    copies &= state->filters->on_agent[id].count <= MOST_TO_COPY;
    for (RowSet rest = batch->everyone & ~batch->cache.filtered[id]; rest != 0; rest &= rest - 1) {
        uint32_t row = row_set_first(rest);
        Time expiry = offer_filters_until(state->filters, id, account_of(batch, row),
                                          state->agents->at[id].available);
        if (expiry == 0 || (copies && copy_filter(batch, id, row, expiry))) continue;
        listed |= rest & -rest;
        *until = MIN(*until, expiry);
    }
    return listed;
}

/* For an ordinary agent that is not settled, or has no taker. Returns the clients that have no
 * filter on it; with none, it goes to sleep. */
OUT_OF_LINE static RowSet summarize(BatchPass *batch, AgentId id) {
    const AllocatorState *state = batch->state;
    const AgentEntry *agent = &state->agents->at[id];
    Time until = TIME_FOREVER;
    if (!batch->is_settled[id] && agent->offerable) {
        bool has_stayed = filter_cache_refresh(&batch->cache, id);
        if (!has_stayed)
            bag_amounts(agent->available, state->width, &batch->amounts[(size_t)id * state->width]);
        /* One that has stayed the same for a pass is likely to stay so for many. */
        RowSet listed = find_listed(batch, id, has_stayed && batch->is_new[id], &until);
        batch->is_new[id] = !has_stayed;
        batch->is_settled[id] = listed == 0;
        RowSet takers = batch->everyone & ~(listed | batch->cache.filtered[id]);
        if (takers != 0) return takers;
    }
    if (batch->cache.filtered[id] != 0) until = MIN(until, batch->cache.earliest_expiry);
    agent_sleep_until(batch->sleep, id, until);
    return 0;
}

static void foresee(BatchPass *batch, uint32_t row) {
    OfferResponder *responder = batch->state->run.responder;
    responder->foresee(responder, account_of(batch, row), &batch->decliners[row].outlook);
    batch->foreseen |= 1U << row;
}

static bool charge_quota(const BatchPass *batch, uint32_t row, const double *amounts) {
    const AllocatorState *state = batch->state;
    RoleId role = state->sorter->clients[account_of(batch, row)].role;
    return role_quotas_charge_whole(state->quotas, role, amounts);
}

/* For a decliner with no group yet. Where the cache has no space for one, it goes to the list. */
static void add_first_filter(BatchPass *batch, uint32_t row, AgentId id) {
    const AllocatorState *state = batch->state;
    Decliner *decliner = &batch->decliners[row];
    Time expiry = offer_filters_start(state->filters, decliner->account, decliner->outlook.refuse);
    decliner->group = filter_cache_group(&batch->cache, row, expiry);
    if (decliner->group != NULL) {
        filter_cache_add(&batch->cache, decliner->group, id);
        return;
    }
    offer_filters_add(state->filters, id, decliner->account, state->agents->at[id].available,
                      expiry);
    batch->is_settled[id] = false;
}

/* Goes on for as long as each agent is granted whole and declined. Returns the first that needs the
 * rule's visit, or `end`. */
OUT_OF_LINE static const AgentId *decline_from(BatchPass *batch, const AgentId *next,
                                               const AgentId *end) {
    const RowSet *filtered = batch->cache.filtered;
    const double *all_amounts = batch->amounts;
    uint32_t width = batch->state->width;
    bool has_quotas = role_quotas_exist(batch->state->quotas);
    for (; next < end; next++) {
        AgentId id = *next;
        prefetch(&filtered[next[LOOKAHEAD]]);
        prefetch(&all_amounts[(size_t)next[LOOKAHEAD] * width]);
        const double *amounts = &all_amounts[(size_t)id * width];
        RowSet takers = batch->everyone & ~filtered[id];
        if (G_UNLIKELY(takers == 0 || !batch->is_settled[id])) {
            if (batch->state->agents->at[id].is_special) break;
            takers = summarize(batch, id);
            if (takers == 0) continue;
        }
        uint32_t row = contest_winner(&batch->contest, takers);
        Decliner *decliner = &batch->decliners[row];
        if (G_UNLIKELY((batch->foreseen >> row & 1) == 0)) foresee(batch, row);
        if (G_UNLIKELY(point_within(decliner->outlook.least, amounts, width))) break;
        if (G_UNLIKELY(has_quotas) && !charge_quota(batch, row, amounts)) break;
        contest_charge(&batch->contest, takers, row, amounts, width);
        decliner->offers++;
        batch->last_grant[id] = decliner->grant;
        if (G_LIKELY(decliner->group != NULL))
            filter_cache_add(&batch->cache, decliner->group, id);
        else if (decliner->outlook.refuse != 0)
            add_first_filter(batch, row, id);
    }
    return next;
}

static void count_declines(BatchPass *batch) {
    bool any = false;
    for (RowSet rest = batch->everyone; rest != 0; rest &= rest - 1) {
        Decliner *decliner = &batch->decliners[row_set_first(rest)];
        immediate_decline_count(batch->decline, decliner->account, decliner->offers);
        any |= decliner->offers > 0;
    }
    /* What quota held back from other agents may be granted now that these are free again. */
    if (any && role_quotas_exist(batch->state->quotas)) agent_sleep_wake_all(batch->sleep);
}

bool batch_pass_try(BatchPass *batch, OfferAgentRule *offer_agent, Allocator *allocator) {
    if (batch == NULL || !begin(batch)) return false;
    AllocatorRun *run = &batch->state->run;
    uint32_t count = run->agents.count;
    memcpy(batch->shuffled, run->agents.at, count * sizeof(AgentId));
    agent_order_sort(&run->order, batch->shuffled, count);
    const AgentId *next = batch->shuffled;
    const AgentId *end = next + count;
    while ((next = decline_from(batch, next, end)) < end) {
        contest_end(&batch->contest);
        offer_agent(allocator, *next++);
        contest_begin(&batch->contest, batch->everyone);
        batch->foreseen = 0;
    }
    count_declines(batch);
    return shortcut_fired(batch->state->options.shortcuts, SHORTCUT_BATCH_PASS);
}
