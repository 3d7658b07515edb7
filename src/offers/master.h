/* The state of the master and of the frameworks, and what their files call in each other.
 *
 * A grant of the allocator becomes an Offer. Its framework waits for `hold`, then in one session
 * gives its waiting tasks seats in all the offers that are ripe, thinks, and answers them together:
 * the seated tasks start, and the rest goes back to the allocator. */
#pragma once

#include "engine/engine.h"
#include "offers/allocator/allocator.h"
#include "offers/backlog.h"

/* A place for one task in an offer. */
typedef struct {
    Waiter *waiter;
    Bag *taken;
} Seat;

typedef enum {
    OFFER_CLOSED,
    OFFER_UNREAD,
    OFFER_IN_SESSION,
    OFFER_HOARDED, /* One seat of a gang, kept back from an offer that has been answered. */
} OfferState;

typedef struct {
    OfferState state;
    AccountId account;
    AgentId agent;
    uint32_t slot;
    Bag *resources; /* All that it locks. */
    Bag *unseated;  /* What of that no seat has taken. */
    Bag *converted; /* What the framework's own operations have made in it. */
    Time created;
    Time counted_until; /* In `offered_seconds`. */
    uint64_t timeout_order;
    VECTOR(Seat) seats;
    GQueue *list; /* Its framework's offers, or its gang's hoard. */
    GList link, agent_link;
} Offer;

typedef struct {
    Time refuse, hold, think_job, think_task, locality_delay;
    uint32_t tasks_per_offer;
    bool suppresses, drains, accepts_gpus, accepts_revocable, has_minimum;
    MinimumSize minimum;
} Behaviour;

typedef struct {
    Behaviour behaviour;
    const AccountId *accounts; /* Those that it subscribes to. */
    uint32_t account_count;
    GQueue offers; /* Oldest first, so those in session come before those unread. */
    VECTOR(const Event *) operations; /* That it is yet to make. */
    VECTOR(Waiter *) seated_gangs;    /* That got their last seat in this session. */
    uint64_t session; /* The number of its latest one, among those of all frameworks. */
    uint64_t session_jobs, session_tasks; /* That it has seated there. */
    Time next_look;             /* When a timer of its will next fire; TIME_UNSET if none is set. */
    Time thinking_until;        /* TIME_UNSET unless it is thinking. */
    bool may_gain_capabilities; /* Through an event. */
    bool in_session, has_news;
    bool saw_preference; /* A task of this session passed up an offer for want of locality. */
} Framework;

/* One framework's work in one role. */
typedef struct {
    Framework *framework;
    Backlog tasks, gangs;
    /* The gangs that hold seats. While one of them lacks a seat no other may begin, or the
     * framework could deadlock with itself. */
    GQueue seating;
    uint64_t waiting, unseated; /* Tasks: all that wait, and those of them that have no seat. */
    bool subscribed, suppressed;
} Desk;

typedef struct {
    GQueue offers;
    Bag *total; /* While it has failed: its last total, for its dynamic reservations and volumes. */
    Attributes attributes;  /* As the allocator last heard of them. */
    uint32_t window_serial; /* Voids the replies to inverse offers for an earlier window. */
} Host;

typedef enum { RESCIND_GREEDY, RESCIND_MINIMAL, RESCIND_TRIM } RescindRule;
typedef enum { TIMER_FRAMEWORK, TIMER_OFFER_TIMEOUT, TIMER_INVERSE_OFFER } TimerKind;

typedef struct {
    Counter *made, *accepted, *declined, *rescinded, *offered_seconds;
    Counter *operations_ok, *operations_conflict, *rescinded_reserved, *rescinded_unreserved;
    Counter *inverse_offers;
} OfferCounters;

typedef struct {
    Scheduler scheduler;
    Engine *engine;
    Policy *policy;
    Allocator *allocator;
    Bidders bidders;
    Time interval, timeout, next_tick;
    RescindRule rescind;
    MinimumSize minimum;
    OfferCounters counters;

    Framework *frameworks;
    Desk *desks; /* By AccountId. */
    Host *hosts; /* By AgentId. */
    Slots offers, inverse_replies;
    Slots waiters;      /* By a stage's slot. */
    Slots job_sessions; /* By a job's slot: the last session that seated a task of it. */
    BacklogStore backlogs;
    TimeHeap timers;
    VECTOR(Framework *) with_news; /* Frameworks that have offers to look at in this round. */
    VECTOR(Grant) declined_in_run; /* They go back once it is over. */
    VECTOR(GangSeat) gang_seats;
    uint32_t pending_operations; /* Of all frameworks. */
    uint64_t sessions, stages_seen;
    bool shuffles, quotas_are_stale, has_reservations;
} Master;

static inline Master *as_master(Scheduler *scheduler) {
    return (Master *)scheduler;
}

/* The allocator, with its clock brought up to date. */
static inline Allocator *allocator_now(const Master *master) {
    allocator_set_time(master->allocator, master->engine->now);
    return master->allocator;
}

static inline FrameworkId framework_id(const Master *master, const Framework *framework) {
    return (FrameworkId)(framework - master->frameworks);
}

/* master.c */
extern const SchedulerHooks master_hooks;

/* offers.c */
void master_destroy(Scheduler *scheduler);

/* settings.c */
extern const Setting offers_settings[];
/* Reads every key, or only those that `settings` changes. */
void behaviour_read(Behaviour *behaviour, ResourceSpace *space, const Settings *settings,
                    bool only_changes);

/* offer.c */
void log_offer(const Master *master, const char *kind, AccountId account, AgentId agent,
               const Bag *resources, const char *detail);
/* Takes over the grant's reference, and puts the offer at the end of `list`. */
Offer *offer_open(Master *master, Grant grant, OfferState state, GQueue *list);
void offer_set_timeout(Master *master, Offer *offer);
void offer_count_time(const Master *master, Offer *offer); /* Before `resources` changes. */
void offer_close(Master *master, Offer *offer);            /* It recovers nothing. */
void offer_unseat(Master *master, Offer *offer);           /* Its tasks wait for a seat again. */
void offer_rescind(Master *master, Offer *offer, Time refuse, const char *why);
void offers_rescind_of_agent(Master *master, AgentId agent, const char *why);
void offers_rescind_of_account(Master *master, AccountId account, const char *why); /* NO_ID: all */

/* desk.c */
void desk_tasks_ready(Scheduler *scheduler, Stage *stage, uint32_t count);
void desk_job_ended(Scheduler *scheduler, Job *job);
void desk_seat(Master *master, Desk *desk, Waiter *waiter);
void desk_unseat(Master *master, Desk *desk, Waiter *waiter);
void desk_tasks_started(Master *master, Desk *desk, Waiter *waiter, uint32_t count);
/* Tells the allocator of `change` more waiting tasks, and which is now first. */
void desk_announce(Master *master, const Desk *desk, const Bag *demand, double change);
void desk_review_suppression(Master *master, AccountId account);

/* frameworks.c */
void framework_changed(Scheduler *scheduler, FrameworkId id, FrameworkChange change);
void framework_update(Master *master, const Event *event);

/* seating.c */
/* Under `float` the room is padded, so that a near miss reaches the fit test and is counted. */
void measure_room(const Master *master, const Bag *resources, double *room);
bool desk_may_use(const Desk *desk, const double *room); /* False only if it surely cannot. */
/* Without `away_too` it stops at the first task that would rather be elsewhere. */
void seat_tasks(Master *master, Offer *offer, bool away_too);
bool stage_waits_for_locality(const Master *master, const Stage *stage, AgentId agent);
bool stage_avoids_window(const Master *master, const Stage *stage, AgentId agent);

/* session.c */
void session_receive(Master *master, const Allocation *allocation); /* Its grants, after a run. */
Bidders session_bidders(void);
void session_note_news(Master *master, Framework *framework); /* It advances in this round. */
/* Reads and answers its offers as far as the clock allows, and sets a timer for the rest. */
void session_advance(Master *master, Framework *framework);

/* operations.c */
bool operations_check(const Master *master, GError **error); /* Those that frameworks make. */
void operation_by_operator(Master *master, const Event *event, AgentId agent);
void operation_wait_for_offer(Master *master, const Event *event);
bool operations_await_offer(const Master *master, AccountId account);
void operations_make_from(Master *master, Offer *offer);
void operations_give_up(Master *master, Framework *framework); /* They count as conflicts. */

/* rescind.c: takes out of the agent's offers what an operation is to consume. */
void rescind_for_operation(Master *master, AgentId agent, Bag *consumed);

/* hosts.c */
void host_changed(Scheduler *scheduler, AgentId id, AgentChange change);
void host_resizing(Scheduler *scheduler, AgentId id, const Event *update);

/* drain.c */
void drain_receive(Master *master, InverseOffer inverse);
void drain_reply(Master *master, uint32_t slot);
Slots drain_new_replies(void);

/* roles.c */
void roles_weight_changed(Master *master, RoleId role);
void roles_quota_changed(Master *master, RoleId role);
void roles_refresh_quotas(Master *master); /* Works out percentages for the present cluster. */
void roles_warn_of_nested_quota(const Master *master);

/* inspect.c */
const char *inspect_refuses(Scheduler *scheduler, const JobSpec *job);
WaitCause inspect_why_waiting(Scheduler *scheduler, const Stage *stage);
void inspect_read(Scheduler *scheduler, Readings *readings);

/* verify.c */
bool master_verify(Scheduler *scheduler, GError **error);
