/* The agents as Slurm's nodes. Slurm counts in whole cpus, MB and generic resources, so a node's
 * size is rounded down and what a job asks for is rounded up. */
#pragma once

#include "engine/engine.h"
#include "models/slurm/state/node_set.h"

/* A node's amounts are a row of these columns, and then of one for each other scalar. */
enum { COLUMN_CPUS, COLUMN_MEM, COLUMN_GPUS, MAX_COLUMNS = MAX_RESOURCES + 3 };

/* What is free on each node, now or in some future. */
typedef struct {
    int64_t *amounts;
    NodeSet *has_cpus;
} Vacancy;

typedef struct {
    uint32_t threads; /* Of a core. */
    uint32_t weight;
    uint32_t line; /* The first node of its NodeName line. */
    Attributes attributes;
} SlurmNode;

typedef struct {
    const Engine *engine;
    uint32_t count, columns;
    ResourceId resource_in[MAX_COLUMNS]; /* NO_RESOURCE if the scenario has no such one. */
    uint32_t column_of[MAX_RESOURCES];
    SlurmNode *at;
    int64_t *sizes;
    Vacancy now, empty;
    Vacancy future;      /* Scratch, for asking what would be free if some jobs were gone. */
    int64_t *offers;     /* Scratch, for an OfferTotal. */
    NodeSet *open;       /* Where work may start. */
    NodeSet *held_whole; /* By a job that shares them with no other. */
    NodeSet *in_maintenance_plan;
} SlurmNodes;

/* Agents that join later are nodes from the start, and down until then. */
void slurm_nodes_init(SlurmNodes *nodes, const Engine *engine);
void slurm_nodes_update(SlurmNodes *nodes, AgentId node); /* After any change to the agent. */

/* Takes out the nodes whose maintenance would cut into that time. Returns when the first of those
 * windows ends, or for ever. */
Time slurm_nodes_avoid_maintenance(const SlurmNodes *nodes, NodeSet *set, Time from, Time length);

/* Whether the scenario has no such resource, so that the nodes' cpus are the model's alone. */
static inline bool slurm_nodes_lack_cpus(const SlurmNodes *nodes) {
    return nodes->resource_in[COLUMN_CPUS] == NO_RESOURCE;
}

static inline const int64_t *node_size(const SlurmNodes *nodes, AgentId node) {
    return &nodes->sizes[(size_t)node * nodes->columns];
}

static inline int64_t *node_free(const SlurmNodes *nodes, const Vacancy *vacancy, AgentId node) {
    return &vacancy->amounts[(size_t)node * nodes->columns];
}

/* With a `sign` of 1 the amounts become free, and with -1 taken. */
static inline void vacancy_add(const SlurmNodes *nodes, Vacancy *vacancy, AgentId node,
                               const int64_t *amounts, int sign) {
    int64_t *free = node_free(nodes, vacancy, node);
    for (uint32_t column = 0, columns = nodes->columns; column < columns; column++)
        free[column] += sign * amounts[column];
    node_set_put(vacancy->has_cpus, node, free[COLUMN_CPUS] > 0);
}

Vacancy *slurm_nodes_begin_future(SlurmNodes *nodes); /* As a copy of `now`. */
