#include "models/slurm/state/ledger.h"

#include <math.h>

/* clang-format off */
static const char *const qos_reasons[LIMIT_KIND_COUNT][TRES_COUNT] = {
    {"QOSGrpCPUMinutesLimit", "QOSGrpMemoryMinutes", "QOSGrpNodeMinutes", "QOSGrpBillingMinutes",
     "QOSGrpGRESMinutes", "QOSGrpWallLimit"},
    {"QOSGrpCpuLimit", "QOSGrpMemLimit", "QOSGrpNodeLimit", "QOSGrpBilling", "QOSGrpGRES",
     "QOSGrpJobsLimit", "QOSGrpSubmitJobsLimit"},
    {"QOSGrpCPURunMinutesLimit", "QOSGrpMemoryRunMinutes", "QOSGrpNodeRunMinutes",
     "QOSGrpBillingRunMinutes", "QOSGrpGRESRunMinutes"},
    {"QOSMaxCpuMinutesPerJobLimit", "QOSMaxMemoryMinutesPerJob", "QOSMaxNodeMinutesPerJob",
     "QOSMaxBillingMinutesPerJob", "QOSMaxGRESMinutesPerJob", "QOSMaxWallDurationPerJobLimit"},
    {"QOSMaxCpuPerJobLimit", "QOSMaxMemoryPerJob", "QOSMaxNodePerJobLimit", "QOSMaxBillingPerJob",
     "QOSMaxGRESPerJob"},
    {"QOSMaxCpuPerNode", "QOSMaxMemoryPerNode", NULL, "QOSMaxBillingPerNode", "QOSMaxGRESPerNode"},
    {"QOSMinCpuNotSatisfied", "QOSMinMemory", "QOSMinNode", "QOSMinBilling", "QOSMinGRES"},
    {"MaxCpuPerAccount", "MaxMemoryPerAccount", "MaxNodePerAccount", "MaxBillingPerAccount",
     "MaxGRESPerAccount", "MaxJobsPerAccount", "MaxSubmitJobsPerAccount"},
    {"QOSMaxCpuPerUserLimit", "QOSMaxMemoryPerUser", "QOSMaxNodePerUserLimit",
     "QOSMaxBillingPerUser", "QOSMaxGRESPerUser", "QOSMaxJobsPerUserLimit",
     "QOSMaxSubmitJobPerUserLimit"},
};

static const char *const association_reasons[LIMIT_KIND_COUNT][TRES_COUNT] = {
    {"AssocGrpCPUMinutesLimit", "AssocGrpMemMinutes", "AssocGrpNodeMinutes",
     "AssocGrpBillingMinutes", "AssocGrpGRESMinutes", "AssocGrpWallLimit"},
    {"AssocGrpCpuLimit", "AssocGrpMemLimit", "AssocGrpNodeLimit", "AssocGrpBilling", "AssocGrpGRES",
     "AssocGrpJobsLimit", "AssocGrpSubmitJobsLimit"},
    {"AssocGrpCPURunMinutesLimit", "AssocGrpMemRunMinutes", "AssocGrpNodeRunMinutes",
     "AssocGrpBillingRunMinutes", "AssocGrpGRESRunMinutes"},
    {"AssocMaxCpuMinutesPerJobLimit", "AssocMaxMemMinutesPerJob", "AssocMaxNodeMinutesPerJob",
     "AssocMaxBillingMinutesPerJob", "AssocMaxGRESMinutesPerJob",
     "AssocMaxWallDurationPerJobLimit"},
    {"AssocMaxCpuPerJobLimit", "AssocMaxMemPerJob", "AssocMaxNodePerJobLimit",
     "AssocMaxBillingPerJob", "AssocMaxGRESPerJob"},
    {"AssocMaxCpuPerNode", "AssocMaxMemPerNode", NULL, "AssocMaxBillingPerNode",
     "AssocMaxGRESPerNode"},
    [LIMIT_USER] = {[TRES_JOBS] = "AssocMaxJobsLimit", "AssocMaxSubmitJobLimit"},
};
/* clang-format on */

/* Of an association, a QOS, or one account or user within a QOS. */
typedef struct {
    int64_t held[TRES_COUNT];
    double seconds_used[TRES_COUNT], seconds_to_run[TRES_COUNT];
    uint32_t *jobs_on_node; /* NULL unless its nodes are limited. */
    bool decays;
} LimitUsage;

typedef struct {
    const SlurmLimit *limit;
    const LimitUsage *usage;
    const char *reason;
} LimitCheck;

struct LimitSet {
    const SlurmQos *qos, *partition_qos;
    VECTOR(LimitCheck) checks;
    VECTOR(LimitUsage *) usages; /* That the job counts toward, also where another limit holds. */
    bool denies;                 /* A job that could never run is refused. */
    bool is_safe;                /* A job starts only if its minutes are sure to last. */
};

void ledger_decay(SlurmAccounts *accounts, double factor) {
    VECTOR_FOREACH (association, *accounts) association->usage *= factor;
    GHashTableIter at;
    g_hash_table_iter_init(&at, accounts->usages);
    for (LimitUsage *it;
         accounts->counts_minutes && g_hash_table_iter_next(&at, NULL, (void **)&it);)
        for (Tres tres = 0; it->decays && tres < TRES_COUNT; tres++)
            it->seconds_used[tres] *= factor;
}

/* A limit of `qos` as it falls on a user's association, or with NULL one of the association. */
static LimitUsage *usage_under(SlurmAccounts *accounts, LimitSet *set, const SlurmLimit *limit,
                               const SlurmQos *qos, const Association *association) {
    const Engine *engine = accounts->engine;
    const void *whose = qos != NULL ? (const void *)qos : association;
    const void *account = limit->kind == LIMIT_ACCOUNT ? association->parent : NULL;
    const char *user = limit->kind == LIMIT_USER ? association->spec.user : "";
    g_autofree char *key = g_strdup_printf("%p %p %s", whose, account, user);
    LimitUsage *usage = g_hash_table_lookup(accounts->usages, key);
    if (usage == NULL) {
        usage = OWN_NEW(engine->owner, LimitUsage, 1);
        usage->decays = qos == NULL || (qos->flags & QOS_NO_DECAY) == 0;
        g_hash_table_insert(accounts->usages, g_steal_pointer(&key), usage);
    }
    if (limit->tres == TRES_NODE && usage->jobs_on_node == NULL)
        usage->jobs_on_node = OWN_NEW(engine->owner, uint32_t, engine->scenario->agents.count);
    accounts->counts_minutes |=
        limit->kind == LIMIT_GROUP_MINUTES || limit->kind == LIMIT_GROUP_RUN_MINUTES;
    VECTOR_FOREACH (counted, set->usages)
        if (*counted == usage) return usage;
    VECTOR_PUSH(set->usages, usage);
    return usage;
}

/* An account's limits on its group bind all below it together. Its others are their defaults. */
static const SlurmLimit *find_limit(const SlurmQos *qos, const Association *association,
                                    SlurmLimitKind kind, Tres tres) {
    SlurmLimits limits = qos != NULL ? qos->limits : association->spec.limits;
    for (uint32_t i = limits.count; i-- > 0;)
        if (limits.at[i].kind == kind && limits.at[i].tres == tres) return &limits.at[i];
    bool inherits = qos == NULL && kind > LIMIT_GROUP_RUN_MINUTES && association->parent != NULL;
    return inherits ? find_limit(NULL, association->parent, kind, tres) : NULL;
}

/* Adds the limits of `qos`, or else of the association, but for those that a QOS has `taken`. Of
 * an account above the user's association, only those on its group count. */
static void add_checks(SlurmAccounts *accounts, LimitSet *set, const SlurmQos *qos,
                       const Association *association, bool taken[][TRES_COUNT]) {
    SlurmLimitKind last = association->spec.user != NULL ? LIMIT_USER : LIMIT_GROUP_RUN_MINUTES;
    for (SlurmLimitKind kind = 0; kind <= last; kind++) {
        for (Tres tres = 0; tres < TRES_COUNT; tres++) {
            const char *reason = (qos != NULL ? qos_reasons : association_reasons)[kind][tres];
            const SlurmLimit *limit = find_limit(qos, association, kind, tres);
            if (limit == NULL || reason == NULL) continue;
            LimitCheck check = {limit, usage_under(accounts, set, limit, qos, association), reason};
            if (!taken[kind][tres] &&
                !(qos == NULL && kind == LIMIT_USER && taken[LIMIT_ACCOUNT][tres]))
                VECTOR_PUSH(set->checks, check);
            taken[kind][tres] |= qos != NULL;
        }
    }
}

LimitSet *ledger_limits(SlurmAccounts *accounts, Association *association, const SlurmQos *qos,
                        const SlurmQos *partition_qos) {
    VECTOR_FOREACH (known, association->limit_sets)
        if ((*known)->qos == qos && (*known)->partition_qos == partition_qos) return *known;
    Owner *owner = accounts->engine->owner;
    unsigned enforce = accounts->engine->scenario->slurm->enforce;
    LimitSet *set = OWN_NEW(owner, LimitSet, 1);
    *set = (LimitSet){qos, partition_qos, .is_safe = (enforce & ENFORCE_SAFE) != 0};
    OWN_VECTOR(owner, set->checks);
    OWN_VECTOR(owner, set->usages);
    if (association->limit_sets.count == 0) OWN_VECTOR(owner, association->limit_sets);
    VECTOR_PUSH(association->limit_sets, set);
    if ((enforce & ENFORCE_LIMITS) == 0) return set;

    bool taken[LIMIT_KIND_COUNT][TRES_COUNT] = {0};
    bool own_first = (qos->flags & QOS_OVER_PARTITION) != 0;
    const SlurmQos *in_order[] = {own_first ? qos : partition_qos, own_first ? partition_qos : qos};
    for (size_t i = 0; i < G_N_ELEMENTS(in_order); i++) {
        if (in_order[i] == NULL) continue;
        add_checks(accounts, set, in_order[i], association, taken);
        set->denies |= (in_order[i]->flags & QOS_DENY_ON_LIMIT) != 0;
    }
    for (const Association *it = association; it != NULL; it = it->parent)
        add_checks(accounts, set, NULL, it, taken);
    return set;
}

static double minutes_used(const LimitCheck *check) {
    return floor(check->usage->seconds_used[check->limit->tres] / 60);
}

static int64_t nodes_added(const LimitUsage *usage, const NodeSet *nodes) {
    int64_t count = 0;
    NODE_SET_FOREACH (node, nodes) count += usage->jobs_on_node[node] == 0;
    return count;
}

static bool breaks(const LimitSet *set, const LimitCheck *check, const JobSize *size,
                   const NodeSet *nodes) {
    Tres tres = check->limit->tres;
    int64_t most = check->limit->value;
    int64_t need = size->tres[tres];
    double minutes = (double)need * time_seconds(size->limit) / 60;
    double to_run = floor(MAX(check->usage->seconds_to_run[tres], 0) / 60);
    switch (check->limit->kind) {
    case LIMIT_GROUP_MINUTES:
        if (tres == TRES_JOBS) to_run = 0;
        return need > 0 &&
               (minutes_used(check) >= (double)most ||
                (set->is_safe && minutes_used(check) + to_run + minutes > (double)most));
    case LIMIT_GROUP_RUN_MINUTES: return need > 0 && to_run + minutes > (double)most;
    case LIMIT_JOB_MINUTES: return minutes > (double)most;
    case LIMIT_JOB: return need > most;
    case LIMIT_NODE: return need / size->tres[TRES_NODE] > most;
    case LIMIT_JOB_MINIMUM: return need < most;
    default:
        if (tres == TRES_NODE && nodes != NULL) need = nodes_added(check->usage, nodes);
        return need > 0 && check->usage->held[tres] + need > most;
    }
}

bool limits_exist(const LimitSet *set) {
    return set->checks.count > 0;
}

const char *limits_on_submission(const LimitSet *set, const JobSize *size, uint32_t jobs) {
    static const LimitUsage unused;
    VECTOR_FOREACH (check, set->checks) {
        SlurmLimit limit = *check->limit;
        if (limit.kind == LIMIT_GROUP_MINUTES) limit.kind = LIMIT_JOB_MINUTES;
        LimitCheck alone = {.limit = &limit, .usage = &unused};
        if (check->limit->tres == TRES_SUBMITTED
                ? check->usage->held[TRES_SUBMITTED] + jobs > check->limit->value
                : set->denies && breaks(set, &alone, size, NULL))
            return check->reason;
    }
    return NULL;
}

const char *limits_on_jobs(const LimitSet *set, const JobSize *size) {
    VECTOR_FOREACH (check, set->checks)
        if (check->limit->tres == TRES_JOBS && breaks(set, check, size, NULL)) return check->reason;
    return NULL;
}

const char *limits_on_resources(const LimitSet *set, const JobSize *size, const NodeSet *nodes) {
    VECTOR_FOREACH (check, set->checks)
        if (check->limit->tres < TRES_JOBS && breaks(set, check, size, nodes)) return check->reason;
    return NULL;
}

bool limits_end_running_jobs(const LimitSet *set) {
    VECTOR_FOREACH (check, set->checks)
        if (!set->is_safe && check->limit->kind == LIMIT_GROUP_MINUTES &&
            minutes_used(check) >= (double)check->limit->value)
            return true;
    return false;
}

Time limits_longest_time(const LimitSet *set, const JobSize *size) {
    Time longest = TIME_FOREVER;
    VECTOR_FOREACH (check, set->checks) {
        int64_t need = size->tres[check->limit->tres];
        if (check->limit->kind > LIMIT_JOB_MINUTES || check->limit->kind == LIMIT_GROUP ||
            need == 0 || (check->limit->tres != TRES_JOBS && !set->denies))
            continue;
        int64_t minutes = MAX(check->limit->value / need, 1);
        longest = MIN(longest, time_from_seconds((double)minutes * 60));
    }
    return longest;
}

uint32_t limits_most_nodes(const LimitSet *set) {
    int64_t most = SLURM_UNLIMITED;
    VECTOR_FOREACH (check, set->checks) {
        SlurmLimitKind kind = check->limit->kind;
        if (check->limit->tres == TRES_NODE &&
            (kind == LIMIT_GROUP || kind == LIMIT_JOB || kind >= LIMIT_ACCOUNT))
            most = MIN(most, check->limit->value);
    }
    return (uint32_t)most;
}

void limits_count_submitted(LimitSet *set, int64_t jobs) {
    VECTOR_FOREACH (usage, set->usages) (*usage)->held[TRES_SUBMITTED] += jobs;
}

void limits_count_running(LimitSet *set, const JobSize *size, const SlurmAllocation *allocation,
                          int sign) {
    for (uint32_t i = 0; i < set->usages.count; i++) {
        LimitUsage *usage = set->usages.at[i];
        for (Tres tres = 0; tres < TRES_COUNT; tres++)
            if (tres != TRES_NODE) usage->held[tres] += sign * size->tres[tres];
        for (uint32_t j = 0; usage->jobs_on_node != NULL && j < allocation->shares.count; j++) {
            uint32_t *jobs = &usage->jobs_on_node[allocation->shares.at[j].node];
            usage->held[TRES_NODE] += sign > 0 ? (*jobs)++ == 0 : -(--*jobs == 0);
        }
    }
}

void limits_count_seconds(LimitSet *set, const JobSize *size, double used, double still_to_run) {
    for (uint32_t i = 0; i < set->usages.count; i++) {
        LimitUsage *usage = set->usages.at[i];
        for (Tres tres = 0; tres < TRES_COUNT; tres++) {
            usage->seconds_used[tres] += used * (double)size->tres[tres];
            usage->seconds_to_run[tres] += still_to_run * (double)size->tres[tres];
        }
    }
}
