/* The bounce shortcut. Offers outnumber tasks a hundredfold, and one that is declined at once
 * leaves only three traces: its filter, its count, and a higher share for the rest of the run. So
 * those are made, and the agent's books are left alone. It is exact because a run visits an agent
 * only once, and fixed-point sums do not depend on their order. */
#include "offers/allocator/state.h"

static void count(Allocator *allocator, AccountId account, uint32_t grants) {
    Client *client = &allocator->clients[account];
    if (client->bounces == 0 && grants > 0) VECTOR_PUSH(allocator->bounced, account);
    client->bounces += grants;
}

void bounce_count(Allocator *allocator, AccountId account, AgentBook *book) {
    book->latest_grantee = account;
    book->latest_time = allocator->now;
    count(allocator, account, 1);
}

static double *bounced_amounts(const Allocator *allocator, AccountId account) {
    return &allocator->bounced_amounts[(size_t)account * allocator->width];
}

Reply bounce_try(Allocator *allocator, AgentBook *book, AccountId account, Time *again) {
    Time refuse = 0;
    double amounts[MAX_RESOURCES];
    bag_amounts(book->free, allocator->width, amounts);
    Reply reply = allocator->bidders->reply(allocator->bidders, account, amounts, &refuse);
    if (reply == REPLY_LATER) return reply;
    *again = refuse > 0 ? filters_add(allocator, book, account, book->free, refuse) : 0;
    bounce_count(allocator, account, book);
    if (allocator->active_clients > 1) { /* One that is alone needs no rank. */
        tenant_grant(allocator->tree, allocator->clients[account].tenant, book->free);
        allocator->clients[account].bounces_in_tree++;
        bag_accumulate(book->free, 1, bounced_amounts(allocator, account));
    }
    return reply;
}

void bounce_settle(Allocator *allocator) {
    for (uint32_t i = 0; i < allocator->bounced.count; i++) {
        AccountId account = allocator->bounced.at[i];
        Client *client = &allocator->clients[account];
        double *amounts = bounced_amounts(allocator, account);
        tenant_release(allocator->tree, client->tenant, amounts);
        tenant_count_grants(allocator->tree, client->tenant,
                            client->bounces - client->bounces_in_tree);
        allocator->bidders->count_declined(allocator->bidders, account, client->bounces);
        for (uint32_t r = 0; r < allocator->width; r++) amounts[r] = 0;
        client->bounces = client->bounces_in_tree = 0;
    }
    allocator->bounced.count = 0;
}

/* The account to which this run would grant every offerable agent whole; or NO_ID. */
static AccountId find_sole_bidder(Allocator *allocator) {
    if (allocator->bidders == NULL || allocator->active_clients != 1 || !allocator->asked_for_all ||
        allocator->tagged_agents > 0 || allocator->agents_with_windows.count > 0)
        return NO_ID;
    AccountId account = tenant_first(allocator->tree, 0)->owner;
    const Client *client = &allocator->clients[account];
    bool takes_any = !client->has_filters && client->accepts_gpus &&
                     client->minimum == allocator->options.minimum;
    /* With few agents to offer, finding them among the places costs more than listing them. */
    bool is_worthwhile = allocator->offerable_agents >= allocator->options.agent_count / 8;
    return takes_any && is_worthwhile ? account : NO_ID;
}

/* Once a sole bidder has all it wants, the rest of the cluster need not even be visited. */
bool bounce_serve_sole_bidder(Allocator *allocator) {
    AccountId account = find_sole_bidder(allocator);
    if (account == NO_ID) return false;
    run_draw_order(allocator, PASS_EVERYONE);
    uint32_t left = allocator->offerable_agents;
    for (uint32_t place = 0; left > 0; place++) {
        AgentId id = agent_order_at(&allocator->order, place);
        if (id >= allocator->options.agent_count || !allocator->agents[id].offerable) continue;
        left--;
        AgentBook *book = &allocator->agents[id];
        filters_begin_visit(allocator, book);
        Reply reply = bounce_try(allocator, book, account, &allocator->wake_at[id]);
        if (reply == REPLY_DECLINE_ALL) break;
        if (reply == REPLY_LATER) run_grant(allocator, account, id, bag_ref(book->free));
    }
    allocator->earliest_wake = 0;
    count(allocator, account, left);
    return true;
}
