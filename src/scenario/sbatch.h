/* What a job tells Slurm: the options of sbatch, as plain data. The slurm model goes by these and
 * not by the job's stages, which say the same as nearly as other models can understand it. */
#pragma once

#include "base/time.h"
#include "scenario/cluster.h"

typedef enum { AFTER_START, AFTER_ANY, AFTER_OK, AFTER_NOT_OK } DependencyKind;

typedef struct {
    DependencyKind kind;
    uint32_t job; /* In SlurmConfig.awaited. */
} Dependency;

typedef enum { MEMORY_BY_DEFAULT, MEMORY_PER_NODE, MEMORY_PER_CPU } MemoryBasis;

typedef struct {
    MemoryBasis basis;
    int64_t megabytes; /* 0 per node is all that the node has. */
} SlurmMemory;

typedef struct {
    ResourceId resource;
    int64_t per_node, per_task, per_job; /* Only gpus have the last. */
} GresRequest;

/* What --begin counts from. */
typedef enum {
    BEGIN_IN_RUN,
    BEGIN_AFTER_SUBMISSION,
    BEGIN_AFTER_MIDNIGHT, /* The last before its submission. */
    BEGIN_AT_TIME_OF_DAY, /* The same, but a day later if that is past. */
    BEGIN_AT_DATE,
} BeginBasis;

/* A count of 0 was not given, and nor was a NULL. Start from SBATCH_DEFAULTS. */
typedef struct {
    const char *text;           /* As a job's `sbatch` has it; NULL if this comes from a log. */
    const uint32_t *partitions; /* In SlurmConfig.partition_names. */
    uint32_t partition_count;
    const char *account, *qos;

    uint32_t min_nodes, max_nodes, tasks, tasks_per_node, cpus_per_task;
    SlurmMemory memory;
    const GresRequest *gres;
    uint32_t gres_count;
    bool exclusive;
    /* A node must have all the features of one alternative: "a&b|c". A feature is an attribute that
     * is true, or the value of any attribute. */
    const char *constraint;
    const char *gpu_type;               /* Of the node's attributes SLURM_GPU_TYPE. */
    const AgentId *required, *excluded; /* --nodelist and --exclude */
    uint32_t required_count, excluded_count;

    Time limit; /* TIME_UNSET, TIME_FOREVER or whole minutes. */
    Time begin; /* See `slurm_begin_time`. */
    BeginBasis begin_basis;
    int32_t nice;
    bool no_requeue;
    const Dependency *dependencies;
    uint32_t dependency_count;
    bool any_dependency; /* One that is met is enough. */
    bool kills_on_invalid_dependency;

    /* Each task of an array is a job, and all point to the same Sbatch. */
    const char *array_id;
    uint32_t array_size, array_throttle, array_last_index;

    /* Or TIME_UNSET. The job only stands in line, for this long. No observer hears of it, and no
     * other model. */
    Time cancelled_after;
} Sbatch;

/* As a `limit`: the longest that the job may have, which is what Partition_Limit and UNLIMITED mean
 * in a log. TIME_UNSET would get DefaultTime, and TIME_FOREVER exceeds MaxTime. */
#define LONGEST_LIMIT (TIME_FOREVER - 1)

#define SBATCH_DEFAULTS ((Sbatch){.limit = TIME_UNSET, .cancelled_after = TIME_UNSET})

/* Whether the job's Sbatch, and not its stages, says what it needs of the nodes. */
static inline bool sbatch_has_shape(const Sbatch *sbatch) {
    return sbatch != NULL && (sbatch->text != NULL || sbatch->tasks > 0);
}

/* What the options come to together, on any cluster. */
typedef struct {
    uint32_t min_nodes, max_nodes; /* The second is UINT32_MAX if nothing bounds it. */
    uint64_t tasks;                /* On `min_nodes`. */
} SbatchExtent;

SbatchExtent sbatch_extent(const Sbatch *sbatch);
