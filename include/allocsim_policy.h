/* The interface of a policy, for built-in ones and plug-ins alike. It needs only standard C.
 *
 * A policy only ranks: it gives a sort key for a tenant or for a job, or a score for a task on an
 * agent. The model keeps the order, breaks ties, and asks again only for what has changed. Every
 * pointer is borrowed for the call. Structs only ever grow at their end. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ALLOCSIM_POLICY_VERSION 1
#define ALLOCSIM_MAX_RESOURCES 64

/* Every array of amounts has `resource_count` entries. They are in steps: divide by
 * `steps_per_unit` for cpus and MB, or by `capacity` for a share. */
typedef struct {
    size_t resource_count;
    const char *const *resource_names;
    const double *capacity; /* 0 for a resource that does not count toward shares. */
    const double *held;     /* By all tenants together. */
    double steps_per_unit;
    double now;    /* In seconds. */
    uint64_t seed; /* Of the run. */
    /* Tells apart the sorts of one instant. Draw from `seed`, `now`, this and the subject's id,
     * and never from a running generator, so that a sort that is skipped changes nothing. */
    uint64_t occasion;
    const double *options;             /* In the order of the policy's `options`. */
    uint64_t revision;                 /* Grows whenever the capacity or any tenant changes. */
    const double *const *option_lists; /* Beside `options`: the items of a list, else NULL. */
    size_t column_count;               /* The columns that traces name in `keep`. */
    const char *const *column_names;
} AllocsimCluster;

/* A role, or at a leaf a framework or an application. It competes with its siblings. */
typedef struct AllocsimTenant AllocsimTenant;
struct AllocsimTenant {
    uint32_t id; /* Small, and unique among the tenants that exist. */
    const char *name;
    double weight;
    const double *held;    /* By it and all below it, outstanding offers included. */
    const double *waiting; /* What their waiting tasks ask for. */
    bool active;           /* It, or one below it, is in the running for resources. */
    const AllocsimTenant *parent, *first_child, *next_sibling; /* The root has no parent. */
};

/* A ready stage of a job. */
typedef struct {
    uint64_t sequence;       /* The job's place in the order of arrival. */
    double submit, estimate; /* In seconds. The estimate is of one task, and may be infinite. */
    uint32_t tasks;
    const double *demand; /* Of one task. */
    /* In seconds, and of the whole job: the time in which any of its tasks has been at work, even
     * if that was lost; and the least that it would still take, by its estimates, with the cluster
     * to itself. That is its longest chain of stages, or its work over the cluster's capacity. */
    double attained, remaining;
    uint32_t tenant; /* Small, and the same for all jobs of one framework in one role. */
    int32_t priority;
    uint32_t running; /* How many of the job's tasks. */
    double restoring; /* The seconds until one of them has restored its checkpoint, and works. */
    const char *id, *framework, *role;
    const char *const *columns; /* By the cluster's `column_names`. It, or any one, may be NULL. */
    /* A task's size is its amount of the resource of ALLOCSIM_SIZE_OPTION, in cpus, MB and so on.
     * If it asks for none, it is the amount that makes the same dominant share of the cluster. */
    double size;         /* Of all the stage's tasks; under `together`, of the job's. */
    double running_size; /* Of the job's tasks that run. */
    double attained_service, remaining_service; /* Seconds times size, over all the job's tasks. */
    uint32_t stage;                             /* Its place among the job's stages, from 0. */
} AllocsimJob;

typedef struct {
    uint32_t id;
    const double *capacity, *free;
} AllocsimAgent;

typedef enum {
    ALLOCSIM_OPTION_NUMBER,
    ALLOCSIM_OPTION_TIME,     /* Arrives in seconds. */
    ALLOCSIM_OPTION_RESOURCE, /* Arrives as an index. "a|b" is b only if no agent has a. */
    ALLOCSIM_OPTION_FLAG,     /* Arrives as 0 or 1. */
    ALLOCSIM_OPTION_TIMES,    /* A list, empty if there is no default. Arrives as its length. */
} AllocsimOptionType;

/* A key of `scheduler.options`. A list of them ends with one that has no name. */
typedef struct {
    const char *name;
    AllocsimOptionType type;
    const char *fallback; /* The default, as a user would write it. */
    const char *help;
    double minimum, maximum; /* A maximum of 0 means none. */
} AllocsimOption;

/* By default a tenant's key is asked for again when its own amounts or weight change, or the
 * cluster's capacity does. These say when else it changes. */
enum {
    ALLOCSIM_KEYS_FOLLOW_TIME = 1,   /* When the clock moves. So does a job's. */
    ALLOCSIM_KEYS_FOLLOW_OTHERS = 2, /* When any tenant changes. */
    /* At every sort. All roles then compete at once, each with the weight of its whole path. */
    ALLOCSIM_KEYS_ARE_DRAWN = 4,
    /* Of an agent, `score` reads only `free`, and never falls when more is free. The best agent is
     * then found without scoring them all. */
    ALLOCSIM_SCORE_FOLLOWS_FREE = 8,
    /* Of a job, `score` reads only `demand` and `tasks`. Of a tenant's stages that are alike in
     * those, only the first is then scored. */
    ALLOCSIM_SCORE_FOLLOWS_SHAPE = 16,
    ALLOCSIM_PREEMPTS = 32, /* It is meant for `preemption: policy`, which becomes the default. */
    /* Under `preemption: policy`, jobs with equal keys form a queue. One joins at the back, also
     * when its key changes while it runs. Those that run move ahead of those that wait. */
    ALLOCSIM_KEYS_ARE_LEVELS = 64,
    /* It reads neither a job's progress nor its sizes, which are then not worked out, and are 0. */
    ALLOCSIM_IGNORES_PROGRESS = 128,
    /* Of a job, `score` reads only `demand`, and never falls when that is more. Together with
     * ALLOCSIM_SCORE_FOLLOWS_FREE, the best stage is then found without scoring them all. */
    ALLOCSIM_SCORE_FOLLOWS_DEMAND = 256,
    /* A drawn key follows only the tenant's weight and `allocsim_draw` of its id. It falls as the
     * draw rises, and never rises with the weight. Few keys are then asked for. */
    ALLOCSIM_KEYS_FALL_WITH_DRAW = 512,
    /* `job_key` reads nothing in which the stages of one job differ. It is then not asked for
     * each of a job's waiting stages. */
    ALLOCSIM_ONE_KEY_PER_JOB = 1024,
};

typedef struct {
    double least, most;
} AllocsimKeyRange;

typedef struct AllocsimState AllocsimState; /* A policy that keeps state casts its own to this. */

/* Hooks that a policy has no use for are NULL. */
typedef struct {
    uint32_t version; /* ALLOCSIM_POLICY_VERSION */
    uint32_t size;    /* sizeof(AllocsimPolicy) */
    const char *name, *help;
    const AllocsimOption *options;
    uint32_t flags;

    AllocsimState *(*create)(const AllocsimCluster *cluster);
    void (*destroy)(AllocsimState *state);

    /* Lower keys go first. Without `tenant_key`, a tenant has the key of its first job. Without
     * `job_key`, a tenant's jobs go in order of arrival. A job's key is asked for when it
     * begins to wait, and under `preemption: policy` also while it runs. */
    double (*tenant_key)(AllocsimState *state, const AllocsimCluster *cluster,
                         const AllocsimTenant *tenant);
    double (*job_key)(AllocsimState *state, const AllocsimCluster *cluster, const AllocsimJob *job);
    /* For a task that fits on the agent. The highest score wins. */
    double (*score)(AllocsimState *state, const AllocsimCluster *cluster, const AllocsimJob *job,
                    const AllocsimAgent *agent);

    /* A tenant is new, and its id may have been another's before. */
    void (*tenant_added)(AllocsimState *state, const AllocsimCluster *cluster,
                         const AllocsimTenant *tenant);
    /* A tenant's `held` is about to change. */
    void (*tenant_changing)(AllocsimState *state, const AllocsimCluster *cluster,
                            const AllocsimTenant *tenant);

    /* With `score` and `tenant_key`: the fraction of the tenants, from the front of their order,
     * whose tasks compete on score. The first always does. Without it, all do. */
    double (*shortlist)(AllocsimState *state, const AllocsimCluster *cluster);

    /* The time at which the job's key, as just given, must be asked for again; or INFINITY. There
     * is a scheduling pass at that time. */
    double (*job_key_expires)(AllocsimState *state, const AllocsimCluster *cluster,
                              const AllocsimJob *job);
    /* While any task waits, there is a pass at each multiple of so many seconds; 0 for none. */
    double (*quantum)(AllocsimState *state, const AllocsimCluster *cluster);
    /* Whether the job may use the agent at all. The answer must not change while the job waits, so
     * the agent's `free` is its `capacity` here. */
    bool (*filter)(AllocsimState *state, const AllocsimCluster *cluster, const AllocsimJob *job,
                   const AllocsimAgent *agent);
    /* Asked after each instant. A text ends the run, as its error. */
    const char *(*failure)(AllocsimState *state);
    /* Where keys follow others or are drawn: what a tenant's key stays within until its own amounts
     * or weight change, or the capacity does. The key itself is then asked for only if that leaves
     * the choice open. It is asked only of a tenant with one framework at or below it. */
    AllocsimKeyRange (*tenant_key_range)(AllocsimState *state, const AllocsimCluster *cluster,
                                         const AllocsimTenant *tenant);
    /* With that: negative, 0 or positive as the key of `a` is below, at or above that of `b`. For a
     * policy that can tell with less work than the keys would take. */
    int (*compare_tenants)(AllocsimState *state, const AllocsimCluster *cluster,
                           const AllocsimTenant *a, const AllocsimTenant *b);
} AllocsimPolicy;

/* Starts the initializer of an AllocsimPolicy. */
#define ALLOCSIM_POLICY_HEADER .version = ALLOCSIM_POLICY_VERSION, .size = sizeof(AllocsimPolicy)

/* A plug-in defines this, and needs to export nothing else. */
extern const AllocsimPolicy allocsim_policy;

/* The largest fraction of any resource of the cluster that `amounts` make up. */
static inline double allocsim_dominant_share(const AllocsimCluster *cluster,
                                             const double *amounts) {
    double largest = 0;
    for (size_t r = 0; r < cluster->resource_count; r++) {
        if (cluster->capacity[r] <= 0) continue;
        double share = amounts[r] / cluster->capacity[r];
        if (share > largest) largest = share;
    }
    return largest;
}

/* A row of `options` that lets users say what a size is. Without it, its default holds. */
#define ALLOCSIM_SIZE_OPTION                                                                       \
    { "resource", ALLOCSIM_OPTION_RESOURCE, "gpus|cpus", "the resource that is a job's size", 0, 0 }

/* A `tenant_key`: that of `drf`. */
static inline double allocsim_drf_key(AllocsimState *state, const AllocsimCluster *cluster,
                                      const AllocsimTenant *tenant) {
    (void)state;
    return allocsim_dominant_share(cluster, tenant->held) / tenant->weight;
}

/* Whether an amount is more than the dust that `arithmetic: float` leaves in the totals. */
static inline bool allocsim_is_some(const AllocsimCluster *cluster, double amount) {
    return amount > 1e-7 * cluster->steps_per_unit;
}

/* The first of `tenant` and its later siblings that holds or waits for something; or NULL. */
static inline const AllocsimTenant *allocsim_next_engaged(const AllocsimCluster *cluster,
                                                          const AllocsimTenant *tenant) {
    for (; tenant != NULL; tenant = tenant->next_sibling)
        for (size_t r = 0; r < cluster->resource_count; r++)
            if (allocsim_is_some(cluster, tenant->held[r] + tenant->waiting[r])) return tenant;
    return NULL;
}

/* A round of SplitMix64. */
static inline uint64_t allocsim_mix(uint64_t bits, uint64_t key) {
    bits = (bits ^ key) + UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

/* The two halves of `allocsim_draw`, for many draws on one occasion. */
static inline uint64_t allocsim_draw_stream(const AllocsimCluster *cluster) {
    uint64_t now = 0;
    memcpy(&now, &cluster->now, sizeof now);
    return allocsim_mix(allocsim_mix(allocsim_mix(0, cluster->seed), now), cluster->occasion);
}

static inline double allocsim_draw_from(uint64_t stream, uint64_t subject) {
    return ((double)(allocsim_mix(stream, subject) >> 12) + 0.5) / (double)(UINT64_C(1) << 52);
}

/* Uniform on the open interval (0, 1). It depends only on the seed, the time, the occasion and
 * `subject`, such as a tenant's id. */
static inline double allocsim_draw(const AllocsimCluster *cluster, uint64_t subject) {
    return allocsim_draw_from(allocsim_draw_stream(cluster), subject);
}
