/* The state of one run of the requests model, and what its files call in each other.
 *
 * Applications (application.c) keep their own tables, and talk to the resource manager only at
 * their heartbeats. The manager keeps their demand (demand.c) in a tree of queues (queues.c), and
 * places containers when a node reports (reports.c), by the rules of one of three schedulers.
 * Every array of amounts here is in steps. */
#pragma once

#include "policy/policy.h"
#include "requests/fair_share.h"
#include "requests/key.h"
#include "requests/order.h"

typedef struct Manager Manager;
typedef struct Member Member;
typedef struct Queue Queue;
typedef struct Node Node;
typedef struct Container Container;
typedef struct Lane Lane;
typedef struct Want Want;
typedef LIST(Container) Containers;

/* What queues and applications have in common: each competes with its siblings. Its amounts
 * include all that is below it. */
struct Member {
    Seat seat;
    AllocsimTenant view;
    Queue *parent;
    LINK(Member) among_siblings;
    double *used, *reserved, *pending;
    double *coming;    /* What preemption is about to give it, less what it is about to take. */
    uint64_t order;    /* Its last tie-break. */
    uint32_t asking;   /* Applications that are in the running for a container. */
    uint32_t stale_at; /* Its position in its parent's `stale`, from 1; or 0. */
    Time starved_since;
    bool is_queue;
};
enum { MEMBER_ARRAYS = 8 }; /* Those four, and two for each appetite of its seat. */

typedef enum {
    BY_ARRIVAL,
    BY_DRF,
    BY_ONE_RESOURCE,
    BY_UTILIZATION,
    BY_TENANT_KEY,
    BY_JOB_KEY,
} Ordering;

struct Queue {
    Member member;
    RoleId role;  /* NO_ID for the root, and for the child that holds a parent role's own jobs. */
    bool is_leaf; /* Its children are applications. */
    bool admission_due;
    QueueConfig config;

    LIST(Member) children;

    Policy *policy; /* Or NULL. */
    Ordering ordering;
    ResourceId resource; /* Of BY_ONE_RESOURCE. */
    Order order;         /* The children that are asking. */
    VECTOR(Member *) stale;
    const Application *head; /* The one that goes first below it. */

    double *guarantee, *limit;
    double *ceiling; /* No limit that it will ever have is higher. */
    bool guaranteed; /* By the scenario, and not for its weight. */
    bool limited;    /* It, or a queue above it, has a limit. */

    /* The fair scheduler's shares, and the capacity scheduler's ideal sizes. */
    double *share;
    VECTOR(Claimant) kinds; /* Of children that are alike: a row of `child_count` a resource. */
    uint32_t child_count, kind_count, kind;
    uint64_t shared_at, divided_at;
    double quota_to_give; /* What it may still lose in this round of preemption. */

    Order waiting; /* Applications that are not admitted yet. */
    uint32_t applications, admitted, masters;
    uint32_t users, users_with_jobs, users_asking;
    double *used_by_asking; /* By those users. */
};

/* One framework in one queue. */
typedef struct {
    double *used, *reserved;
    uint32_t applications, admitted, asking;
    uint64_t class_bit; /* Its applications' class in the order; 0 if it has none to itself. */
} User;

/* Classes in an Order. The bits from FIRST_USER_CLASS up are users'. */
enum { CLASS_ANY = 1, CLASS_MASTER = 2, CLASS_HELD_BACK = 4, FIRST_USER_CLASS = 3 };

struct Application {
    Member member;
    Job *job; /* NULL once it has ended. */
    User *user;
    int32_t priority;
    const Stage *head; /* The stage by which a policy of jobs ranks it. */
    Seat waiting_seat; /* Until it is admitted. */
    bool admitted, suspended;

    /* The resource manager's side. */
    LIST(Key) keys, live; /* `live` is by priority, then id. */
    Key *last_linked;
    Containers fresh; /* Granted, and not yet collected. */
    Container *master;
    LIST(Node) reserved_nodes;
    uint32_t reservations, claims;
    uint64_t news_through; /* The last sweep for which its demand is news. */

    /* Its own side. */
    RequestTable table;
    VECTOR(Lane *) lanes;
    Want *wants;
    Containers releasing;
    uint64_t open_requests, wanted, last_id;
    uint32_t due_at; /* Its position in the manager's `due`, from 1; or 0. */

    double amounts[];
};

typedef enum {
    CONTAINER_FRESH,
    CONTAINER_RELEASING,
    CONTAINER_HELD, /* For a gang. */
    CONTAINER_RUNNING,
    CONTAINER_MASTER,
} ContainerState;

struct Container {
    Application *app;
    Node *node;
    Size *size;
    Address address; /* Of the key that it was granted for. */
    ContainerState state;
    Level level;
    uint32_t slot;
    union {
        Want *want; /* While it is held. */
        Task *task; /* While it is running. */
    };
    uint64_t claim; /* The one that it was warned for, or 0. */
    bool doomed;    /* That claim counts on it. */
    LINK(Container) on_node, in_list;
};

/* When a node's next report could change something. */
typedef enum {
    NODE_AWAKE,
    NODE_ASLEEP, /* Nobody had a use for it: once there is new demand. */
    NODE_DOZING, /* A limit or a share was in the way: once anything has changed. */
    NODE_FULL,   /* Once there is new demand that counts the nodes it is offered. */
    NODE_RESERVED_AWAKE,
    NODE_RESERVED_DOZING,
    NODE_OUT, /* Only once it has changed itself. */
    ALERTNESS_COUNT,
} Alertness;

struct Node {
    AgentId id;
    RackId rack;
    double *free, *total; /* Infinite in what the calculator does not count. */
    double *coming;       /* What preemption is about to free, less what it has promised. */
    bool up, open, must_report;
    Alertness alertness;
    Containers containers; /* Oldest first. */
    Key *reserved_for;
    Size *reserved_size;
    LINK(Node) among_reserved;
};

/* Something that happens on the multiples of a period. */
typedef struct {
    Time period, next;
} Beat;

typedef struct {
    uint64_t (*nodes)[ALERTNESS_COUNT]; /* For each 64 nodes, a bit each, by alertness. */
    uint32_t counts[ALERTNESS_COUNT];
    VECTOR(AgentId) must_report;
    uint64_t sweep;   /* Counts those that sleepers were not kept out of, from 1. */
    uint32_t news[2]; /* Pieces of news by the parity of their last sweep. */
    uint32_t stirred; /* Sweeps that dozing nodes are still in. */
    bool sweeping;
    bool blocked; /* Limits hold back all demand, whatever the node. */
} Reports;

/* Room on a node that preemption is making for one container. */
typedef struct {
    uint64_t number;
    Application *app; /* NULL once it is withdrawn. */
    Address key;
    Node *node;
    Size *size;
    Time due;
} Claim;

typedef struct {
    Beat beat;
    VECTOR(Claim) claims; /* Oldest first. */
    uint64_t claims_made, changes_seen;
    Time next_timeout;
} Preemption;

typedef enum {
    COUNT_REQUESTS,
    COUNT_GRANTED,
    COUNT_UNMATCHED,
    COUNT_SURPLUS,
    COUNT_STALE,
    COUNT_NODE_LOCAL,
    COUNT_RACK_LOCAL,
    COUNT_OFF_SWITCH,
    COUNT_OPEN,
    COUNT_KINDS,
} Count;

typedef enum { TIMER_ESCALATION, TIMER_RESERVATION } TimerKind;

/* The most that there could ever be of each resource. */
typedef struct {
    double largest[MAX_RESOURCES]; /* On one agent. */
    double cluster[MAX_RESOURCES]; /* On all together. */
} Prospects;

struct Manager {
    Scheduler scheduler;
    Engine *engine;
    Config config;
    uint32_t width;
    bool plain; /* No shortcuts. */
    Arena arena;
    Sizes sizes;
    Size *least, *master; /* The smallest container there is; the masters', or NULL. */
    Prospects prospects;

    Node *nodes;
    uint32_t node_count, nodes_up, *nodes_up_in_rack;
    double cluster[MAX_RESOURCES];
    bool reshaped; /* Nodes, weights or quotas have changed since the queues were worked out. */

    Queue *root, **leaf_of_role;
    VECTOR(Queue *) queues; /* Parents before their children. */
    VECTOR(Queue *) admissions;
    VECTOR(Policy *) own_policies;
    User *users; /* By AccountId. */
    unsigned policy_flags;
    Time ranked_time;
    uint64_t ranked_changes, occasion;
    uint64_t changes;     /* To anybody's demand or usage. */
    uint64_t share_epoch; /* Moves whenever fair shares may have. */
    uint32_t keys_counting;
    VECTOR(Key *) content_keys;
    double grains[MAX_RESOURCES]; /* What fair shares are whole multiples of. */
    GHashTable *surveys;          /* For diagnosis.c: what the nodes have for each Size, */
    uint64_t surveyed_changes;    /* as of this value of `changes`. */

    Slots apps, wants, task_containers; /* By the slot of a job, a stage and a task. */
    Slots keys, containers, requests, lanes;
    RowStore rows;
    GHashTable *key_index, *lane_index;
    Names *requirements;
    VECTOR(Application *) due; /* Those whose next heartbeat has something to say or to collect. */
    VECTOR(GangSeat) seats;

    Beat app_beat, node_beat;
    TimeHeap timers;
    Reports reports;
    Preemption preemption;
    Counter *counters[COUNT_KINDS];
};

/* Whether `now` is a multiple that has not been dealt with. Afterwards `next` is the next one. */
static inline bool beat_is_due(Beat *beat, Time now) {
    if (now > beat->next) beat->next = time_round_up(now, beat->period);
    if (now < beat->next) return false;
    beat->next = time_add(now, beat->period);
    return true;
}

static inline Application *application_of(Manager *manager, const Job *job) {
    return slots_at(&manager->apps, job->slot);
}

static inline Spot spot_of(const Manager *manager, const Node *node) {
    return (Spot){node_location(node->id), rack_location(node->rack), manager->nodes_up,
                  manager->node_count};
}

static inline void count(Manager *manager, Count kind, const Application *app, double amount) {
    counter_add(manager->counters[kind], kind == COUNT_OPEN ? NO_ID : app->job->account, 0, amount);
}

/* The size of a task, as it asks. The caller gets a reference. */
static inline Size *manager_size_of(Manager *manager, const Bag *demand) {
    double amounts[MAX_RESOURCES];
    bag_steps(manager->engine->space, demand, STEPS_UP, manager->width, amounts);
    return sizes_get(&manager->sizes, amounts);
}

/* queues.c: the tree, its books, and its limits. */

bool queues_build(Manager *manager, Policy *policy, GError **error);
void queues_free(Manager *manager);
void queues_reshape(Manager *manager);
const Settings *queue_settings(const Manager *manager, const Queue *queue);
/* A role's guarantee and limit, in steps, in a cluster of `cluster` steps. */
void role_quota(const Manager *manager, RoleId role, const double *cluster, double *guarantee,
                double *limit);
/* `amounts` has room for MEMBER_ARRAYS zeroed arrays. */
void member_join(Manager *manager, Member *member, Queue *parent, double *amounts);
void member_announce(const Manager *manager, const Member *member); /* To its policy. */
void member_leave(Member *member);
/* These apply to the application and all above it. `times` is negative to take away. */
void books_use(Manager *manager, Application *app, const Size *size, double times);
void books_reserve(Manager *manager, Application *app, const Size *size, double times);
void books_await(Manager *manager, Application *app, const Size *size, double times);
void books_set_asking(Manager *manager, Application *app, bool asking);
/* Whether running one more container would keep every queue above it within its limit. */
bool queues_have_room(const Manager *manager, const Application *app, const Size *size);

/* ranking.c: who goes first. A change only marks a member, until the order is next needed. */

bool ranking_can_use(const AllocsimPolicy *policy);
bool ranking_choose(Manager *manager, Queue *queue, Policy *policy, GError **error);
void ranking_touch(Member *member);
void ranking_touch_all(Manager *manager);
void ranking_forget(Member *member);
void ranking_refresh(Manager *manager, uint64_t occasion);
/* The cluster as the policy is shown it at this moment. */
const AllocsimCluster *ranking_view(const Manager *manager, Policy *policy);
bool ranking_prefers(const Manager *manager, const Application *app, const Stage *stage);

/* shares.c: fair shares, and who is short of them. */

void shares_set_up(Manager *manager);
void shares_reshape(Manager *manager, Queue *queue);
void shares_count_admitted(Manager *manager, Queue *leaf, int change);
const double *queue_fair_share(Manager *manager, Queue *queue);
void application_fair_share(Manager *manager, const Application *app, double *share);
/* Whether `used` is below `part` of `share` in every resource of `wanted` that the leaf's policy
 * looks at. */
bool falls_short(const Manager *manager, const Queue *leaf, const double *used,
                 const double *wanted, const double *share, double part);
bool is_owed_guarantee(const Manager *manager, const Queue *leaf, const double *used,
                       const double *wanted);
bool fair_master_fits(Manager *manager, Queue *leaf);
void capacity_ideal_sizes(Manager *manager); /* Into each queue's `share`. */

/* admission.c: which applications may run. */

const char *admission_refusal(const Manager *manager, const JobSpec *job);
void admission_submit(Manager *manager, Application *app);
void admission_withdraw(Manager *manager, Application *app);
void admission_reconsider(Manager *manager, Queue *leaf);
void admission_run(Manager *manager);

/* demand.c: the resource manager's copy of what applications want. */

Key *demand_find(const Manager *manager, Address address); /* Or NULL. */
void demand_receive(Manager *manager, Application *app, const Ask *ask, const Constraints *require);
void demand_ask_for_master(Manager *manager, Application *app);
void demand_consume(Manager *manager, Key *key, const Node *node, Level level);
void demand_restore(Manager *manager, Key *key, const Node *node, Level level);
void demand_clear(Manager *manager, Application *app);
void demand_suspend(Manager *manager, Application *app, bool suspended);
void demand_count_reservation(Manager *manager, Key *key, int change);
/* Whether the node could ever hold the container, and the key's flags and `require` allow it. */
bool demand_suits(const Manager *manager, const Key *key, const Node *node);
/* As `key_offer`. Sets `*counted` if the offer moved the key's counter. */
Level demand_offer(Manager *manager, Key *key, const Node *node, bool *counted);

/* nodes.c: nodes, and the containers and reservations on them. */

void nodes_build(Manager *manager);
void node_changed(Manager *manager, Node *node);
/* It is about to have `resources`: takes back what is not launched, then the newest, until all fit.
 */
void node_update(Manager *manager, Node *node, const Bag *resources);
void node_reserve(Manager *manager, Node *node, Key *key);
void node_unreserve(Manager *manager, Node *node);
void container_grant(Manager *manager, Key *key, Node *node, Level level);
void container_free(Manager *manager, Container *container); /* It must be in no list. */
/* Takes back one that runs no task, as if its node had failed. */
void container_revoke(Manager *manager, Container *container);
void log_container(Manager *manager, const char *kind, const Application *app, const Node *node,
                   Size *size, const char *detail);

/* reports.c: which nodes report, and when. */

/* One report of a node, and what its outcome hung on. */
typedef struct {
    Manager *manager;
    Node *node;
    bool changed, node_mattered, limit_mattered;
    uint32_t placed, off_switch;
} Report;

/* It has room for the smallest container, or its being offered would count as a missed chance. */
bool node_is_worth_offering(const Manager *manager, const Node *node);
void reports_wake(Manager *manager, Node *node);
void reports_hasten(Manager *manager, Node *node); /* It reports at this instant. */
void reports_stir(Manager *manager);
/* A node that had no use may have one now, for this application or, with NULL, for any. */
void reports_announce(Manager *manager, Application *app);
void reports_retract(Manager *manager, Application *app);
void reports_run(Manager *manager, bool on_beat);
bool reports_are_wanted(const Manager *manager);

/* placement.c, and a file for each scheduler: what a report places. */

typedef enum { PLACED_NOTHING, PLACED_CONTAINER, PLACED_RESERVATION } Placed;

void place_containers(Report *report);
void report_grant(Report *report, Key *key, Level level);
Sieve report_sieve(Report *report, const Queue *queue, const double *room);
void report_note_sieve(Report *report, const Sieve *sieve);
/* Whether the queues', the user's and the masters' limits allow one more container of the key. */
bool limits_allow(Manager *manager, const Key *key);

Placed fair_place(Report *report);
void fair_note_appetite(const Manager *manager, const Key *key, Appetite *appetite);
void fair_end_sweep(Manager *manager);
Placed capacity_place(Report *report);
void capacity_note_appetite(const Manager *manager, const Key *key, Appetite *appetite);

/* user_limits.c: the capacity scheduler's limits within a leaf. */

typedef enum {
    USER_WITHIN,
    USER_MUST_UNRESERVE, /* Within, but for the application's own reservations. */
    USER_OVER,
    USER_OVER_ANYWAY, /* Whichever of its applications asks. */
} UserVerdict;

UserVerdict user_limit_verdict(const Manager *manager, const Application *app);
double user_limit_factor(const Queue *leaf);
bool capacity_queue_admits(const Manager *manager, const Queue *leaf);
bool capacity_user_admits(const Manager *manager, const Queue *leaf, const User *user);

/* preemption.c */

void preemption_run(Manager *manager);
Time preemption_next(const Manager *manager);
void preemption_spare(Manager *manager, Container *container);
void preemption_forget(Manager *manager, Application *app);

/* application.c: the applications' side of the protocol. */

typedef struct OpenRequest OpenRequest;

/* The tasks of an application that are asked for at one priority; in Slider, a role. */
struct Lane {
    Address kind;      /* The tasks' priority, size and `require`. */
    Priority priority; /* Of its strict requests. */
    const Constraints *require;
    uint32_t slot;
    LIST(Want) wanting;         /* Oldest first. */
    LIST(OpenRequest) requests; /* Likewise. */
};

/* What an application knows of a stage that has been ready. */
struct Want {
    Stage *stage;
    Lane *lane; /* NULL until then. */
    Size *size;
    uint32_t wanted; /* Waiting tasks that have no container. */
    Containers held;
    LINK(Want) in_lane;
    Want *next_in_app;
};

/* Requests that were added together are alike, and are kept as one record with a count. */
struct OpenRequest {
    Request request;
    Want *want;
    uint32_t copies, slot;
    uint64_t escalation; /* Tells its timer. */
    LINK(OpenRequest) in_lane;
};

static inline Lane *lane_at(const Application *app, Priority priority) {
    return app->lanes.at[priority % PRIORITY_RELAXED];
}

void application_start(Manager *manager, Job *job);
void application_end(Manager *manager, Application *app);
void application_want(Manager *manager, Stage *stage, uint32_t tasks);
void application_wake(Manager *manager, Application *app); /* If it has cause for a heartbeat. */
void application_lose_held(Manager *manager, Container *container);
void application_count_stale(Manager *manager, const Application *app);
void want_set(Application *app, Want *want, uint32_t wanted);
void request_close_one(Manager *manager, Application *app, OpenRequest *open);
void requests_forget(Manager *manager, Lane *lane); /* Their rows keep their counts. */
void request_escalate(Manager *manager, const Due *timer);

/* heartbeat.c: an application asks, collects its containers, and runs tasks in them. */

void applications_beat(Manager *manager);
bool application_can_beat(const Manager *manager, const Application *app);

/* prospects.c: what no state of the cluster could ever run. */

Prospects prospects_of(const Engine *engine);
const char *prospects_refusal(Manager *manager, const JobSpec *job);

/* diagnosis.c and verify.c */

WaitCause manager_why_waiting(Manager *manager, const Stage *stage);
bool manager_verify(Manager *manager, GError **error);
