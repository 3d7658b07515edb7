/* The resource manager's records, which all point at each other: queues, applications, their
 * demand, nodes and containers. They change only through the functions of manager.h. */
#pragma once

#include "base/list.h"
#include "base/vector.h"
#include "models/requests/state/address.h"
#include "models/requests/state/config.h"
#include "models/requests/state/order.h"
#include "sched/policy.h"

typedef struct Schedulable Schedulable;
typedef struct YarnQueue YarnQueue;
typedef struct YarnApp YarnApp;
typedef struct SchedulerKey SchedulerKey;
typedef struct YarnNode YarnNode;
typedef struct Container Container;
typedef LIST(Container) Containers;

/* What queues and applications have in common: each competes with its siblings. Its amounts
 * include all that is below it. */
struct Schedulable {
    OrderEntry entry;
    AllocsimTenant view;
    YarnQueue *parent;
    LINK(Schedulable) among_siblings;
    double *used, *reserved, *pending;
    double *own;       /* As many arrays as the scheduler has `own_arrays`. */
    uint64_t order;    /* Its last tie-break. */
    uint32_t asking;   /* Applications that are in the running for a container. */
    uint32_t stale_at; /* Its position in its parent's `stale`, from 1; or 0. */
    bool is_queue;
    /* For the fair scheduler's preemption. */
    bool is_owed;                  /* Part of its leaf's guarantee. */
    Time satisfied_at, next_check; /* When it was last seen not to starve, and may be seen again. */
};

typedef enum {
    BY_ARRIVAL,
    BY_DRF,
    BY_ONE_RESOURCE,
    BY_UTILIZATION,
    BY_TENANT_KEY,
    BY_JOB_KEY,
} QueueOrdering;

/* There is one for each role. Applications are the children of the leaves. */
struct YarnQueue {
    Schedulable member;
    LIST(Schedulable) children;
    RoleId role;    /* NO_ID for the root, and for the child that holds a parent role's own jobs. */
    uint32_t index; /* In `tree.queues`. */
    bool is_leaf;   /* No queue of YARN's is below it. */
    bool by_user;   /* A leaf whose children are users' queues, and not applications. */
    bool by_priority; /* Its applications go by priority first. */
    bool is_user;     /* One of those. It only orders applications, and is not in `tree.queues`. */
    QueueConfig config;

    Policy *policy; /* Or NULL. */
    QueueOrdering ordering;
    ResourceId resource;         /* Of BY_ONE_RESOURCE. */
    QueueOrder order;            /* The children that are asking. */
    VECTOR(Schedulable *) stale; /* Those that must be ranked afresh. */
    const YarnApp *head;         /* The one that goes first below it. */

    double *guarantee, *limit;
    double *ceiling; /* No limit that it will ever have is higher. */
    bool guaranteed; /* By the scenario, and not for its weight. */
    bool limited;    /* It, or a queue above it, has a limit. */

    uint32_t applications, admitted, active, masters;
    uint32_t users, users_admitted, users_active, users_asking; /* With such an application. */
    LIST(YarnApp) active_apps; /* Kept only by a scheduler that has AdmissionRules. */
};

static inline bool holds_applications(const YarnQueue *queue) {
    return queue->is_user || (queue->is_leaf && !queue->by_user);
}

/* One framework in one queue. */
typedef struct {
    YarnQueue *queue; /* Its own, in a leaf that goes `by_user`; else NULL. */
    double *used, *reserved;
    uint32_t admitted, active, asking; /* Applications. */
    uint64_t class_bit; /* Its applications' class in the order; 0 if it has none to itself. */
} QueueUser;

/* Classes in a QueueOrder. The bits from FIRST_USER_CLASS up are users'. */
enum { CLASS_ANY = 1, CLASS_MASTER = 2, CLASS_HELD_BACK = 4, CLASS_SATISFIED = 8 };
enum { FIRST_USER_CLASS = 4 };

/* Of a queue that holds no applications. */
static inline YarnQueue *queue_first_child(const YarnQueue *parent) {
    return (YarnQueue *)parent->children.first;
}

static inline YarnQueue *queue_next_sibling(const YarnQueue *queue) {
    return (YarnQueue *)queue->member.among_siblings.next;
}

/* A job, as the resource manager knows it. Its own side is client/client.h. */
struct YarnApp {
    Schedulable member;
    Job *job; /* NULL once it has ended. */
    YarnQueue *leaf;
    Schedulable *tenant; /* Who has a share of the leaf: its user's queue, or else itself. */
    QueueUser *user;
    const Stage *head; /* The stage by which a policy of jobs ranks it. */
    int32_t priority;
    uint64_t arrival; /* The `sequence` of its job. */
    uint64_t attempt; /* Numbers each submission, which a lost master repeats; else 0. */
    bool admitted;    /* Within the limits on running applications, */
    bool active;      /* and also within the capacity scheduler's on masters. */
    bool suspended, may_not_preempt;
    bool has_preferences;       /* Some stage has a `prefer`. */
    bool is_changed, has_share; /* Fair: since the last update; as of it. */
    bool activates_user;        /* Capacity: it makes its user count in the user limit. */
    bool has_asks;              /* Its client has rows to send. */
    uint32_t due_at;            /* Its position in `demand.due`, from 1; or 0. */
    uint32_t reservations;      /* Of nodes. */
    /* Capacity: memory that its place in the order misses, and the leaf's `visits` when it was last
     * due for a new place. */
    double unranked;
    uint64_t moved_at;

    LIST(SchedulerKey) keys, live; /* `live` is by priority, then id. */
    AddressIndex key_index;
    SchedulerKey *last_linked;   /* Into `live`, or NULL. */
    Containers fresh, releasing; /* Not yet collected; not yet given back. */
    Containers containers;       /* All of them, oldest first; kept only for preemption. */
    Container *master;
    LINK(YarnApp) among_active;
    LIST(YarnNode) reserved_nodes;
    double amounts[];
};

typedef enum { LEVEL_NODE, LEVEL_RACK, LEVEL_ANYWHERE, LEVEL_NONE } LocalityLevel;

/* The row of a node or a rack. */
typedef struct {
    RequestLocation location;
    bool relax;
    uint64_t count;
} PlaceRow;

/* A `require`, the bit that stands for it in an QueueOrder, and `spread`. */
typedef struct {
    const Constraints *constraints; /* Or NULL. */
    uint64_t bit;
    const Stage *peers; /* With `spread`, the stage or its gang's first member; else NULL. */
} KeyRequirement;

static inline bool requirement_is_none(const KeyRequirement *require) {
    return require->constraints == NULL && require->peers == NULL;
}

/* The bit of keys that require nothing, and of those for which no bit was left. */
enum { REQUIREMENT_OTHER = 1 };

/* One application's demand at one priority and allocation id. The size is no part of the key: a new
 * one replaces the old, so an application that sends two sizes at one priority loses one. */
struct SchedulerKey {
    RequestAddress address;
    YarnApp *app;
    uint32_t slot;
    bool cancelled; /* By the application. */

    /* The row for anywhere. The key is live while its count is above 0. */
    YarnSize *size; /* Normalized. */
    uint64_t count;
    bool relax;
    VECTOR(PlaceRow) places; /* By location. */
    KeyRequirement require;

    /* Delay scheduling's, which outlive a count of 0. */
    uint32_t misses;       /* Nodes that it was offered. */
    LocalityLevel allowed; /* Fair: LEVEL_NONE before the first offer. */
    bool counting;         /* It is live, and another offer could move those to some effect. */

    bool reservable; /* Fair: large enough to reserve a node for. */
    bool is_patient; /* Capacity: more `retries` would change nothing. */
    uint32_t reservations;
    uint64_t retries; /* Capacity: failures to fill one, since their number last changed. */

    LINK(SchedulerKey) in_app, among_live;
};

/* The rows that name a node. */
typedef struct {
    RequestLocation node, rack;
} NodeSite;

/* From CONTAINER_RUNNING on, it has been launched. */
typedef enum {
    CONTAINER_FRESH,
    CONTAINER_RELEASING,
    CONTAINER_HELD, /* For a gang. */
    CONTAINER_RUNNING,
    CONTAINER_MASTER,
} ContainerState;

/* It takes up its node from the grant on, whether or not its application has heard of it. */
struct Container {
    YarnApp *app;
    YarnNode *node;
    YarnSize *size;
    RequestAddress address; /* Of the key that it was granted for. */
    ContainerState state;
    LocalityLevel level;
    uint32_t slot;
    bool marked;        /* Fair: it counts as lost already. */
    const Stage *peers; /* As in its key's requirement. */
    union {
        Stage *stage; /* While it is held. */
        Task *task;   /* While it is running. */
    };
    uint64_t serial; /* Counts grants and reservations, which keep theirs; 0 once it is freed. */
    Time warned_at;  /* Of its preemption, or TIME_UNSET. */
    LINK(Container) on_node, in_list, in_app;
};

/* A container that may have been freed since. */
typedef struct {
    Container *container;
    uint64_t serial;
} Victim;
typedef VECTOR(Victim) Victims;

struct YarnNode {
    AgentId id;
    RackId rack;
    double *free, *total; /* Infinite in what the calculator does not count. */
    uint64_t unmet;       /* Kept by fast/queue_walk.c, and cleared when the node changes. */
    bool up, open, is_hastened;
    bool is_earmarked;     /* Fair: room on it has been preempted for somebody. */
    Containers containers; /* Oldest first. */
    SchedulerKey *reserved_for;
    YarnSize *reserved_size;
    uint64_t reserved_serial;
    LINK(YarnNode) among_reserved;
};
