/* The allocator's state, and what its files call in each other. */
#pragma once

#include "offers/allocator/agent_order.h"
#include "offers/allocator/allocator.h"
#include "policy/tenant_tree.h"

typedef struct {
    AccountId account;
    Bag *resources;
} Holding;

typedef struct {
    Bag *refused;
    Time expiry;
    AccountId account;
    uint32_t epoch; /* It is void once its account's epoch has moved on. */
} Filter;

typedef struct {
    FrameworkId framework;
    InverseOfferStatus status;
    bool outstanding;
    Time filtered_until;
} InverseOfferState;

typedef struct {
    Bag *free;
    Bag *refused_in_lanes; /* What its filters in the lanes hold; or NULL. */
    /* The latest grant is kept apart from `holdings`: nearly always it comes straight back, and
     * then nothing has to be added or subtracted. */
    Bag *latest;
    AccountId latest_account;
    AccountId latest_grantee; /* Also of a grant that was only counted. */
    bool present, active, listed, has_gpus, has_window;
    bool offerable; /* Open, and `free` has the allocator's minimum size. */
    bool asked_for; /* It is among `asked_agents`. */
    /* As in Mesos, `free` is worked out as `total` less `held`. That differs from keeping `free`
     * itself only under `float` or if the total has shrunk, so otherwise `held` is not kept. */
    bool derives_free;
    VECTOR(Filter) filters;
    Time latest_time;
    Bag *total, *held;
    VECTOR(Holding) holdings;
    VECTOR(InverseOfferState) inverse_offers;
} AgentBook;

/* An account, as the sorter's client. */
typedef struct {
    Tenant *tenant; /* NULL unless it subscribes or holds something. */
    const MinimumSize *minimum;
    uint64_t filtered_visit; /* The last visit to an agent on which it has filters. */
    uint32_t last_filter;    /* The index of its newest one there. */
    uint32_t epoch;
    uint32_t lane; /* Or NO_ID. */
    RoleId role;
    bool subscribed, suppressed, accepts_gpus, accepts_revocable;
    uint32_t bounces;         /* Its grants in this run that were only counted. */
    uint32_t bounces_in_tree; /* Those of them that the sorter has heard of. */
    bool has_filters;         /* It has made one in this epoch. */
} Client;

typedef struct {
    bool active;
    VECTOR(AccountId) accounts; /* Every one that it could ever have. */
} FrameworkBook;

/* What only a top-level role with a quota has. Each is an array of amounts. */
typedef struct {
    RoleId role;
    double *guarantee, *limit, *consumed;
} RoleQuota;

typedef struct {
    uint32_t clients, clients_below; /* Those with a tenant: in the role itself, and under it. */
    RoleQuota *quota;
} RoleBook;

enum { LANES = 32 };

/* A quicker home for the filters of a few busy accounts, for as long as an agent's free resources
 * stay the same: each has a lane, with an expiry for each agent. */
typedef struct {
    Time *expiries[LANES]; /* By lane, then by agent. */
    uint32_t used;         /* No lane from here on has an owner. */
    AccountId owner[LANES];
    Time last_expiry[LANES];
} Lanes;

/* What the rota shortcut knows of an agent in this run. */
typedef struct {
    uint32_t blocked;  /* A bit for each bidder that has a filter on all that is free. */
    uint32_t decliner; /* The bidder that it bounced off; or NO_ID. */
} Card;

struct Allocator {
    AllocatorOptions options;
    uint32_t width;
    ResourceId gpus;
    Time now, last_tick;
    AgentBook *agents;
    Client *clients;
    FrameworkBook *frameworks;
    RoleBook *roles;
    TenantTree *tree;
    TenantRanker ranker;
    double *launched; /* By account, then by resource. */
    uint32_t active_clients, offerable_agents, tagged_agents;
    double capacity[MAX_RESOURCES];
    Exact exact_capacity[MAX_RESOURCES];

    VECTOR(RoleQuota *) quotas;
    double required[MAX_RESOURCES], headroom[MAX_RESOURCES];
    VECTOR(AgentId) agents_with_windows;

    /* The sleep shortcut: a visit to an agent before its `wake_at` would grant nothing. */
    Time *wake_at;
    Time earliest_wake;
    bool everyone_wakes;

    bool paused, asked_for_all;
    VECTOR(AgentId) asked_agents;
    uint32_t runs_this_instant;
    uint64_t visit;
    Random shuffles;
    AgentOrder order;
    VECTOR(AgentId) visited;
    Lanes lanes;
    Card *cards;
    double *card_amounts; /* What is free: by agent, then by resource. */
    AgentId *shuffled;
    Bidders *bidders; /* During a run with the bounce shortcut. */
    VECTOR(AccountId) bounced;
    double *bounced_amounts; /* By account, then by resource. */
    Allocation allocation;
};

static inline bool book_is_open(const AgentBook *book) {
    return book->present & book->active & book->listed;
}

static inline bool book_has_anything(const AgentBook *book) {
    return book->free != NULL && book_is_open(book);
}

/* allocator.c */
void forget_asked_run(Allocator *allocator);

/* minimum_size.c */
bool minimum_size_met(const MinimumSize *minimum, const Bag *bag);

/* clients.c */
void client_release_if_unused(Allocator *allocator, AccountId account);

/* books.c */
void book_ask_for_run(Allocator *allocator, AgentId id);
void book_grant(Allocator *allocator, AccountId account, AgentId id, Bag *resources);
void book_settle_latest(Allocator *allocator, AgentBook *book);
void book_clear(Allocator *allocator, AgentId id);

/* filters.c */
/* Returns its expiry. */
Time filters_add(Allocator *allocator, AgentBook *book, AccountId account, Bag *refused,
                 Time refuse);
/* The same for all that is free on the agent, during a visit that began in the lanes. */
Time filters_add_in_lane(Allocator *allocator, AgentId id, AccountId account, Time refuse);
void filters_clear_account(Allocator *allocator, AccountId account);
void filters_clear_agent(Allocator *allocator, AgentId id);
/* Starts a visit to the agent, during which `filters_block_until` may be asked. */
void filters_begin_visit(Allocator *allocator, AgentBook *book);
/* The same, but filters of all that is free stay in the lanes, and the caller looks there too. */
void filters_begin_lane_visit(Allocator *allocator, AgentId id);
/* The expiry of a filter that contains the candidate; 0 if none does. */
Time filters_block_until(const Allocator *allocator, const AgentBook *book, AccountId account,
                         const Bag *candidate);

/* bounce.c */
/* Asks the bidders about a grant of all that is free, and counts it if they decline. Returns their
 * reply, and in `*again` when the account may next be granted the same. */
Reply bounce_try(Allocator *allocator, AgentBook *book, AccountId account, Time *again);
void bounce_count(Allocator *allocator, AccountId account, AgentBook *book);
void bounce_settle(Allocator *allocator);
bool bounce_serve_sole_bidder(Allocator *allocator); /* False if there is none. */

/* rota.c: the pass for everyone over `visited`. False if it cannot serve. */
bool rota_serve(Allocator *allocator);

/* run.c */
void run_sleep_until(Allocator *allocator, AgentId id, Time time);
void run_grant(Allocator *allocator, AccountId account, AgentId id, Bag *resources); /* Takes it. */
typedef enum { PASS_GUARANTEES, PASS_EVERYONE } Pass;
void run_draw_order(Allocator *allocator, Pass pass);
/* What the account may use of the agent's free resources, before quota. */
Bag *run_usable_part(const Allocator *allocator, const AgentBook *book, const Client *client);

/* quota.c */
void quota_survey(Allocator *allocator);
bool quota_is_unmet(const Allocator *allocator, RoleId role);
/* Cuts `*candidate` down to what the role may have, in the pass for guarantees or in the other. */
void quota_trim(const Allocator *allocator, RoleId role, bool for_guarantee, Bag **candidate);
void quota_charge(Allocator *allocator, RoleId role, bool for_guarantee, const Bag *granted);

/* maintenance.c */
void maintenance_forget_agent(Allocator *allocator, AgentId id);
void maintenance_forget_framework(Allocator *allocator, FrameworkId framework, bool only_filters);
void maintenance_make_inverse_offers(Allocator *allocator);
Time maintenance_idle_until(const Allocator *allocator);
