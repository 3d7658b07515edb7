/* What a framework has waiting in one role, and when it suppresses and revives offers. A waiting
 * task is bound once it has a place in an offer; a gang is in the backlog until its first is. */
#pragma once

#include "models/offers/state/master.h"

struct Subscription {
    MasterFramework *framework;
    Backlog tasks, gangs;
    /* Its gangs that hold bindings. While one of them lacks a binding no other may begin, or the
     * framework could deadlock with itself. */
    LIST(WaitingGang) holders;
    uint64_t waiting, unbound, deferred; /* Tasks: all that wait, and two kinds among them. */
    bool subscribed, suppressed;
};

struct WaitingGang {
    BacklogStage *first;
    uint32_t tasks, unbound;
    HeldOffers hoard; /* What it has kept back from answered offers: one offer for each binding. */
    bool is_holder, is_deferred;
    LINK(WaitingGang) in_subscription, in_master;
    Time since;         /* Of its first binding. */
    uint64_t ticket;    /* The same, as a place among all gangs. */
    uint64_t fits_in;   /* The last forecast in which it was found to fit eventually. */
    WaitCause obstacle; /* If it is deferred. */
};

/* What gangs/giving_way.c has to look at again, because something has changed. */
enum {
    STALE_HOLDERS = 1,  /* Who gives way. */
    STALE_FORECAST = 2, /* Which gangs can ever be completed. */
    STALE_QUIET = 4,    /* Who gives way, once `quiet_time` has passed with no change. */
};

struct WaitingGangs {
    Slots records;              /* By the slot of a gang's first stage. */
    LIST(WaitingGang) holders;  /* In order of precedence. */
    LIST(WaitingGang) deferred; /* They take no bindings, as they could never get them all. */
    uint64_t count, tickets, forecast;
    unsigned stale;
    Time quiet_time;  /* For how long the offers are left to take their course. */
    Time last_change; /* When work or resources last came, or an event. */
};

static inline Subscription *subscription_of(const Master *master, const BacklogStage *stage) {
    return &master->subscriptions[stage->stage->job->account];
}

static inline void gangs_note_change(Master *master, bool changes_forecast) {
    master->gangs->stale |= STALE_HOLDERS | STALE_QUIET | (changes_forecast ? STALE_FORECAST : 0);
    master->gangs->last_change = master->engine->now;
}

static inline bool gang_gives_way(const Master *master, const WaitingGang *gang) {
    return !behaviour_of(master, gang->first->stage)->hoards;
}

static inline bool subscription_insists(const Subscription *subscription) { /* On `prefer`. */
    return subscription->framework->behaviour.locality_delay == TIME_FOREVER;
}

/* False only if it surely has no use for an offer of these amounts. */
static inline bool subscription_may_use(const Subscription *subscription, const double *amounts) {
    if (subscription->framework->operations.count > 0) return true;
    return subscription->unbound > 0 &&
           (backlog_may_fit(&subscription->tasks, amounts) ||
            backlog_may_fit(&subscription->gangs, amounts) || subscription->holders.first != NULL);
}

/* An offer's amounts. Under `float` they are padded, so that a near miss reaches the fit test. */
void subscription_measure(const Master *master, const Bag *offered, double *amounts);

void subscription_add_tasks(Master *master, Stage *stage, uint32_t count);
void subscription_bind(Master *master, BacklogStage *stage); /* One task. */
void subscription_unbind(Master *master, BacklogStage *stage);
void subscription_note_start(Master *master, BacklogStage *stage); /* Of one bound task. */
void subscription_drop_stage(Master *master, BacklogStage *stage); /* None of it may be bound. */
/* Tells the allocator of `change` more waiting tasks, and which is now first. */
void subscription_announce(Master *master, AccountId account, const Bag *demand, double change);
void subscription_review_suppression(Master *master, AccountId account);
/* Whether a framework can make the operation from an offer to this account of its. */
bool subscription_suits(const Master *master, AccountId account, const Event *operation);
RoleId operation_owner(const ResourceSpace *space, const Operation *operation); /* Or NO_ID. */

BacklogStage *gang_next_member(Master *master, const BacklogStage *member); /* One that waits. */
bool gang_precedes(const Master *master, const WaitingGang *a, const WaitingGang *b);
void gang_note_bindings(Master *master, const WaitingGang *gang);         /* They have changed. */
void gang_set_deferred(Master *master, WaitingGang *gang, bool deferred); /* It has no binding. */
void gang_close(Master *master, WaitingGang *gang);
