/* What a job needs of the nodes, what a node has to offer it, and what it is given. */
#pragma once

#include "models/slurm/state/nodes.h"

typedef struct {
    uint32_t column;
    int64_t per_node, per_task;
} SlurmNeed;

/* Tasks that are alike. Only a heterogeneous job has several. */
typedef struct {
    uint32_t min_nodes, max_nodes;
    uint32_t wanted_nodes; /* It takes so many if it can. */
    uint32_t fewest_nodes; /* That could hold it, if they were empty. */
    int64_t cpus;          /* In all. */
    int64_t cpus_per_task;
    int64_t node_cpus;       /* The least that it takes of a node. */
    int64_t least_offer;     /* That is of use to it. */
    int64_t most_offer;      /* That counts. */
    uint32_t tasks_per_node; /* Or 0. */
    int64_t mem_per_cpu;
    /* Of a node, whether memory is tracked or not. Backfill asks for that of `node_cpus` cpus. */
    int64_t least_memory;
    bool least_memory_is_per_cpu;
    int64_t gpus; /* In all, on whichever nodes. */
    VECTOR(SlurmNeed) needs;
    bool all_memory, exclusive;
    bool memory_by_core; /* `mem_per_cpu` counts for every thread of the cores that it holds. */
    const AgentId *required;
    uint32_t required_count;
    NodeSet *eligible; /* Those of its partition that are large enough and have its features. */
    /* If not NULL, the tasks are this stage's, and none of them can be split. */
    const StageSpec *stage;
} Component;

typedef struct {
    Component *components;
    uint32_t count;
    NodeSet *eligible; /* For any of them, as backfill sees it. */
    uint32_t min_nodes;
} SlurmRequest;

/* The cpus that the node could give to the component, or 0 if it is of no use. It never falls when
 * more is free. */
static inline int64_t node_offer(const SlurmNodes *nodes, const Vacancy *vacancy,
                                 const Component *component, AgentId node) {
    const int64_t *free = node_free(nodes, vacancy, node);
    const int64_t *size = node_size(nodes, node);
    int64_t cpus = free[COLUMN_CPUS];
    int64_t task = component->cpus_per_task;
    if (cpus < component->least_offer || (component->exclusive && cpus < size[COLUMN_CPUS]) ||
        (component->all_memory && free[COLUMN_MEM] < size[COLUMN_MEM]))
        return 0;
    if ((Int128)component->mem_per_cpu * cpus > MAX(free[COLUMN_MEM], 0)) {
        if (component->exclusive) return 0;
        cpus = free[COLUMN_MEM] / component->mem_per_cpu;
        if (component->memory_by_core) cpus -= cpus % nodes->at[node].threads;
    }
    VECTOR_FOREACH (need, component->needs) {
        if (need->per_node > free[need->column]) return 0;
        if ((Int128)need->per_task * cpus > (Int128)free[need->column] * task)
            cpus = free[need->column] / need->per_task * task;
    }
    if (task > 1 && (component->mem_per_cpu > 0 || component->stage != NULL)) cpus -= cpus % task;
    return cpus >= component->least_offer ? MIN(cpus, component->most_offer) : 0;
}

/* A job's part on one node. */
typedef struct {
    AgentId node;
    uint32_t component;
    uint32_t tasks;
    int64_t cpus; /* The node's offer; once dealt, what Slurm counts as the job's. */
} NodeShare;

/* The shares are in the order of their components, and then of their nodes. */
typedef struct {
    VECTOR(NodeShare) shares;
    VECTOR(int64_t) amounts; /* A row for each share: what it holds. */
} SlurmAllocation;

static inline SlurmAllocation allocation_dup(const SlurmAllocation *from) {
    SlurmAllocation copy = *from;
    copy.shares.at = g_memdup2(from->shares.at, from->shares.count * sizeof(NodeShare));
    copy.amounts.at = g_memdup2(from->amounts.at, from->amounts.count * sizeof(int64_t));
    return copy;
}

static inline int64_t *share_amounts(const SlurmNodes *nodes, const SlurmAllocation *allocation,
                                     uint32_t share) {
    return &allocation->amounts.at[(size_t)share * nodes->columns];
}

static inline void vacancy_add_allocation(const SlurmNodes *nodes, Vacancy *vacancy,
                                          const SlurmAllocation *allocation, int sign) {
    for (uint32_t i = 0; i < allocation->shares.count; i++)
        vacancy_add(nodes, vacancy, allocation->shares.at[i].node,
                    share_amounts(nodes, allocation, i), sign);
}

static inline uint32_t allocation_overlap(const SlurmAllocation *allocation, const NodeSet *set) {
    uint32_t count = 0;
    VECTOR_FOREACH (share, allocation->shares) count += node_set_has(set, share->node);
    return count;
}
