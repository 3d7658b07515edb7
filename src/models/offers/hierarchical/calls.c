/* The allocator's calls, other than a run and those for maintenance. */
#include "models/offers/hierarchical/internal.h"

Allocator *allocator_new(const AllocatorOptions *options) {
    Allocator *allocator = g_new0(Allocator, 1);
    AllocatorState *state = &allocator->state;
    *state = (AllocatorState){.options = *options,
                              .width = names_count(options->space->resources),
                              .is_float = options->space->arithmetic == ARITHMETIC_FLOAT,
                              .last_tick = TIME_UNSET,
                              .shuffles = random_stream(options->seed, "agent order")};
    state->agents = agent_table_new(state);
    state->sorter = sorter_new(state);
    state->filters = offer_filters_new(state);
    state->quotas = role_quotas_new(state);
    agent_order_init(&state->run.order, options->agent_count, options->shuffles_agents);
    state->run.agents = (AgentIdList)STATE_ID_LIST(state, options->agent_count);
    allocator->maintenance = maintenance_new(state);
    allocator->first_grant = STATE_NEW(state, uint32_t, options->agent_count);
    allocator->candidates =
        (AllocatorCandidates){.listed = STATE_ID_LIST(state, options->agent_count),
                              .is_listed = STATE_NEW(state, bool, options->agent_count)};

    allocator->sleep = agent_sleep_new(state);
    allocator->tally = quota_tally_new(state);
    allocator->sorted = sorted_clients_new(state);
    allocator->futile = futile_visits_new(state);
    allocator->decline = immediate_decline_new(state, allocator->sorted);
    allocator->sole_bidder = sole_bidder_new(state, allocator->decline, allocator->sleep);
    allocator->batch =
        batch_pass_new(state, allocator->decline, allocator->sorted, allocator->sleep);
    return allocator;
}

void allocator_free(Allocator *allocator) {
    if (allocator == NULL) return;
    AllocatorState *state = &allocator->state;
    batch_pass_clear(allocator->batch);
    maintenance_clear(allocator->maintenance);
    role_quotas_clear(state->quotas);
    offer_filters_clear(state->filters);
    sorter_clear(state->sorter);
    agent_table_clear(state->agents);
    agent_order_clear(&state->run.order);
    arena_clear(&state->arena);
    g_free(allocator->allocation.grants.at);
    g_free(allocator->allocation.inverse_offers.at);
    g_free(allocator);
}

/* The clock, and asking for runs. */

void allocator_set_time(Allocator *allocator, Time now) {
    AllocatorState *state = &allocator->state;
    if (now == state->now) return;
    g_assert(now > state->now);
    state->now = now;
    state->run.number = 0;
    tenant_tree_set_time(state->sorter->tree, now);
}

void allocator_ask_for_run(Allocator *allocator) {
    allocator->candidates.all |= !allocator->paused;
}

void allocator_tick(Allocator *allocator) {
    allocator->state.last_tick = allocator->state.now;
    allocator_ask_for_run(allocator);
}

void allocator_clear_candidates(Allocator *allocator) {
    AllocatorCandidates *candidates = &allocator->candidates;
    candidates->all = false;
    while (candidates->listed.count > 0)
        candidates->is_listed[candidates->listed.at[--candidates->listed.count]] = false;
}

void allocator_set_paused(Allocator *allocator, bool paused) {
    allocator->paused = paused;
    if (paused) allocator_clear_candidates(allocator);
}

bool allocator_run_is_due(const Allocator *allocator) {
    return allocator->candidates.all || allocator->candidates.listed.count > 0;
}

Time allocator_idle_until(const Allocator *allocator) {
    Time next_inverse_offer = maintenance_next_inverse_offer(allocator->maintenance);
    return agent_sleep_idle_until(allocator->sleep, allocator->paused, next_inverse_offer);
}

/* Resources. */

static AgentEntry *present_agent(const Allocator *allocator, AgentId id) {
    g_assert(id < allocator->state.options.agent_count && allocator->state.agents->at[id].present);
    return &allocator->state.agents->at[id];
}

/* An account stays in the sorter for as long as it subscribes or holds something. */
static void untrack_if_unused(Allocator *allocator, AccountId account) {
    const SorterClient *client = &allocator->state.sorter->clients[account];
    if (client->subscribed || client->tenant == NULL) return;
    for (AgentId id = 0; id < allocator->state.options.agent_count; id++)
        if (allocator_held(allocator, account, id) != NULL) return;
    sorter_remove(allocator->state.sorter, account);
}

void allocator_hold(Allocator *allocator, AccountId account, AgentId agent, Bag *resources) {
    Sorter *sorter = allocator->state.sorter;
    agent_table_grant(allocator->state.agents, agent, account, resources);
    tenant_grant(sorter->tree, sorter->clients[account].tenant, resources);
    quota_tally_count(allocator->tally, account, agent, resources, 1);
    allocator_note_change(allocator, agent);
}

void allocator_grant(Allocator *allocator, AccountId account, AgentId agent, Bag *resources) {
    g_assert(present_agent(allocator, agent) && allocator->state.sorter->clients[account].tenant);
    batch_pass_release(allocator->batch, agent);
    allocator_hold(allocator, account, agent, resources);
    agent_sleep_wake_all(allocator->sleep);
}

void allocator_recover(Allocator *allocator, AccountId account, AgentId agent, Bag *resources,
                       Time refuse) {
    if (resources == NULL) return;
    AllocatorState *state = &allocator->state;
    const SorterClient *client = &state->sorter->clients[account];
    g_assert(state->agents->at[agent].present);
    quota_tally_count(allocator->tally, account, agent, resources, -1);
    agent_table_recover(state->agents, agent, account, resources);
    if (client->tenant != NULL) tenant_hold(state->sorter->tree, client->tenant, resources, -1);
    if (G_UNLIKELY(!client->subscribed))
        untrack_if_unused(allocator, account);
    else if (refuse > 0)
        offer_filters_add(state->filters, agent, account, resources,
                          offer_filters_start(state->filters, account, refuse));
    allocator_note_change(allocator, agent);
}

static void recover_all(Allocator *allocator, AccountId account, AgentId agent) {
    g_autoptr(Bag) held = bag_ref(allocator_held(allocator, account, agent));
    allocator_recover(allocator, account, agent, held, 0);
}

static void note_new_total(Allocator *allocator, AgentId agent) {
    tenant_tree_set_capacity(allocator->state.sorter->tree, allocator->state.agents->capacity);
    quota_tally_discard(allocator->tally);
    allocator_note_change(allocator, agent);
}

void allocator_update_allocation(Allocator *allocator, AccountId account, AgentId agent,
                                 const Conversion *conversion) {
    g_assert(agent_entry_holding(present_agent(allocator, agent), account) != NULL);
    agent_table_convert(allocator->state.agents, agent, account, conversion);
    note_new_total(allocator, agent);
}

bool allocator_update_available(Allocator *allocator, AgentId agent, const Conversion *conversion) {
    g_assert(allocator->state.agents->at[agent].present);
    if (!agent_table_convert(allocator->state.agents, agent, NO_ID, conversion)) return false;
    note_new_total(allocator, agent);
    return true;
}

/* Agents. */

void allocator_add_agent(Allocator *allocator, AgentId id, Bag *total) {
    g_assert(id < allocator->state.options.agent_count && !allocator->state.agents->at[id].present);
    agent_table_add(allocator->state.agents, id, total);
    note_new_total(allocator, id);
    allocator_add_candidate(allocator, id);
}

static void clear_filters_on(Allocator *allocator, AgentId id) {
    batch_pass_release(allocator->batch, id);
    offer_filters_clear_agent(allocator->state.filters, id);
}

void allocator_remove_agent(Allocator *allocator, AgentId id) {
    const AgentEntry *agent = present_agent(allocator, id);
    while (agent->holdings.count > 0) recover_all(allocator, agent->holdings.at[0].account, id);
    clear_filters_on(allocator, id);
    maintenance_forget_agent(allocator->maintenance, id);
    agent_table_remove(allocator->state.agents, id);
    note_new_total(allocator, id);
}

void allocator_update_agent(Allocator *allocator, AgentId id, Bag *total, bool new_attributes) {
    const AgentEntry *agent = present_agent(allocator, id);
    if (!new_attributes && bag_equal(total, agent->total)) return;
    if (new_attributes) clear_filters_on(allocator, id);
    agent_table_resize(allocator->state.agents, id, total);
    note_new_total(allocator, id);
    allocator_add_candidate(allocator, id);
}

void allocator_set_agent_active(Allocator *allocator, AgentId id, bool active) {
    agent_table_switch(allocator->state.agents, id, active, present_agent(allocator, id)->listed);
    allocator_note_change(allocator, id);
}

void allocator_update_whitelist(Allocator *allocator, AgentId id, bool listed) {
    g_assert(id < allocator->state.options.agent_count);
    agent_table_switch(allocator->state.agents, id, allocator->state.agents->at[id].active, listed);
    allocator_note_change(allocator, id);
}

/* Frameworks. */

static SorterFramework *known_framework(const Allocator *allocator, FrameworkId id) {
    g_assert(id < allocator->state.options.framework_count);
    return &allocator->state.sorter->frameworks[id];
}

static SorterClient *subscribed_client(const Allocator *allocator, AccountId account) {
    g_assert(allocator->state.sorter->clients[account].subscribed);
    return &allocator->state.sorter->clients[account];
}

static void unsubscribe(Allocator *allocator, AccountId account) {
    SorterClient *client = &allocator->state.sorter->clients[account];
    client->subscribed = client->suppressed = false;
    offer_filters_clear_account(allocator->state.filters, account);
    sorter_review(allocator->state.sorter, account);
    untrack_if_unused(allocator, account);
}

void allocator_update_framework(Allocator *allocator, FrameworkId id, const FrameworkInfo *info) {
    const AccountIdList *accounts = &known_framework(allocator, id)->accounts;
    for (uint32_t i = 0; i < info->account_count; i++)
        sorter_subscribe(allocator->state.sorter, info->accounts[i], info);
    for (uint32_t i = 0; i < accounts->count; i++)
        if (!ids_contain(info->accounts, info->account_count, accounts->at[i]))
            unsubscribe(allocator, accounts->at[i]);
    agent_sleep_wake_all(allocator->sleep);
}

void allocator_add_framework(Allocator *allocator, FrameworkId id, const FrameworkInfo *info) {
    known_framework(allocator, id)->active = true;
    allocator_update_framework(allocator, id, info);
    allocator_ask_for_run(allocator);
}

void allocator_activate_framework(Allocator *allocator, FrameworkId id) {
    SorterFramework *framework = known_framework(allocator, id);
    framework->active = true;
    for (uint32_t i = 0; i < framework->accounts.count; i++)
        sorter_review(allocator->state.sorter, framework->accounts.at[i]);
    agent_sleep_wake_all(allocator->sleep);
    batch_pass_note_activation(allocator->batch);
    allocator_ask_for_run(allocator);
}

void allocator_deactivate_framework(Allocator *allocator, FrameworkId id) {
    SorterFramework *framework = known_framework(allocator, id);
    framework->active = false;
    for (uint32_t i = 0; i < framework->accounts.count; i++) {
        offer_filters_clear_account(allocator->state.filters, framework->accounts.at[i]);
        sorter_review(allocator->state.sorter, framework->accounts.at[i]);
    }
    maintenance_forget_framework(allocator->maintenance, id, true);
}

void allocator_remove_framework(Allocator *allocator, FrameworkId id) {
    SorterFramework *framework = known_framework(allocator, id);
    framework->active = false;
    for (uint32_t i = 0; i < framework->accounts.count; i++) {
        for (AgentId agent = 0; agent < allocator->state.options.agent_count; agent++)
            recover_all(allocator, framework->accounts.at[i], agent);
        unsubscribe(allocator, framework->accounts.at[i]);
    }
    maintenance_forget_framework(allocator->maintenance, id, false);
}

void allocator_suppress(Allocator *allocator, AccountId account) {
    subscribed_client(allocator, account)->suppressed = true;
    sorter_review(allocator->state.sorter, account);
}

void allocator_revive(Allocator *allocator, AccountId account) {
    AllocatorState *state = &allocator->state;
    subscribed_client(allocator, account)->suppressed = false;
    sorter_review(state->sorter, account);
    offer_filters_clear_account(state->filters, account);
    maintenance_forget_framework(allocator->maintenance, state->options.accounts[account].framework,
                                 true);
    agent_sleep_wake_all(allocator->sleep);
    allocator_ask_for_run(allocator);
}

void allocator_request_resources(Allocator *allocator, AccountId account, const Bag *demand,
                                 double change, JobRank head) {
    Tenant *tenant = subscribed_client(allocator, account)->tenant;
    tenant_wait(allocator->state.sorter->tree, tenant, demand, change);
    tenant_set_head(allocator->state.sorter->tree, tenant, head);
}

/* Roles. */

void allocator_update_weight(Allocator *allocator, RoleId role, double weight) {
    TenantTree *tree = allocator->state.sorter->tree;
    tenant_set_weight(tree, tenant_tree_role(tree, role), weight);
}

void allocator_update_quota(Allocator *allocator, RoleId role, const double *guarantee,
                            const double *limit) {
    g_assert(role_parent(&allocator->state.options.space->roles, role) == NO_ID);
    role_quotas_set(allocator->state.quotas, role, guarantee, limit);
    quota_tally_discard(allocator->tally);
    agent_sleep_wake_all(allocator->sleep);
}

/* Questions. */

void allocator_survey(Allocator *allocator) {
    RoleQuotas *quotas = allocator->state.quotas;
    if (!role_quotas_exist(quotas)) return;
    if (!quota_tally_restore(allocator->tally)) {
        role_quotas_survey(quotas);
        quota_tally_keep(allocator->tally);
    }
    role_quotas_require_headroom(quotas);
}

const AllocatorQuota *allocator_quota(const Allocator *allocator, RoleId role) {
    return allocator->state.quotas->of_role[role];
}

Bag *allocator_total(const Allocator *allocator, AgentId agent) {
    return allocator->state.agents->at[agent].total;
}

Bag *allocator_available(const Allocator *allocator, AgentId agent) {
    return allocator->state.agents->at[agent].available;
}

Bag *allocator_held(const Allocator *allocator, AccountId account, AgentId agent) {
    const AgentHolding *holding = agent_entry_holding(&allocator->state.agents->at[agent], account);
    return holding == NULL ? NULL : holding->resources;
}

void allocator_read_drift(const Allocator *allocator, double *drift) {
    agent_table_read_drift(allocator->state.agents, drift);
}

AccountId allocator_next_in_order(Allocator *allocator, AccountId passed) {
    return sorter_next(allocator->state.sorter, passed, 0);
}
