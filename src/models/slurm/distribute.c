/* How a job's tasks are dealt out to the nodes that were chosen for it. */
#include "models/slurm/internal.h"

typedef struct {
    const SlurmNodes *nodes;
    const Component *component;
    NodeShare *shares;
    uint32_t count;
    int64_t tasks_left;
} Deal;

static int64_t room_on(const Deal *deal, const NodeShare *share) {
    return share->cpus - share->tasks * deal->component->cpus_per_task;
}

static void give_tasks(Deal *deal, NodeShare *share, int64_t wanted) {
    const Component *component = deal->component;
    int64_t tasks =
        MIN(MIN(wanted, deal->tasks_left), room_on(deal, share) / component->cpus_per_task);
    if (component->tasks_per_node > 0)
        tasks = MIN(tasks, (int64_t)component->tasks_per_node - share->tasks);
    share->tasks += (uint32_t)MAX(tasks, 0);
    deal->tasks_left -= MAX(tasks, 0);
}

/* One task for each node, and then round-robin, a core at a time. */
static void deal_tasks(Deal *deal) {
    int64_t task = deal->component->cpus_per_task;
    NodeShare *end = deal->shares + deal->count;
    for (NodeShare *share = deal->shares; share < end; share++) share->tasks = 1;
    deal->tasks_left -= deal->count;
    for (NodeShare *share = deal->shares; share < end; share++)
        give_tasks(deal, share, task % deal->nodes->at[share->node].threads / task);
    for (int64_t before = 0; deal->tasks_left > 0 && deal->tasks_left != before;) {
        before = deal->tasks_left;
        for (NodeShare *share = deal->shares; share < end; share++)
            give_tasks(deal, share, MAX(deal->nodes->at[share->node].threads / task, 1));
    }
    /* A task that fits nowhere gets what is left of the first nodes. */
    for (uint32_t i = 0; deal->tasks_left > 0; i = (i + 1) % deal->count, deal->tasks_left--)
        deal->shares[i].tasks++;
}

static int64_t count_tasks(const Component *component, int64_t nodes) {
    int64_t cpus = MAX(component->cpus, nodes * component->node_cpus);
    if (component->tasks_per_node > 0 && component->cpus_per_task > 1)
        return component->tasks_per_node * nodes;
    return cpus / component->cpus_per_task;
}

static void fill_amounts(const Deal *deal, const int64_t *free, NodeShare *share,
                         int64_t *amounts) {
    const Component *component = deal->component;
    int64_t threads = deal->nodes->at[share->node].threads;
    int64_t cpus = MIN(share->tasks * component->cpus_per_task, share->cpus);
    memset(amounts, 0, deal->nodes->columns * sizeof *amounts);
    amounts[COLUMN_CPUS] = MIN((cpus + threads - 1) / threads * threads, free[COLUMN_CPUS]);
    if (component->exclusive) {
        memcpy(amounts, free, deal->nodes->columns * sizeof *amounts);
        cpus = free[COLUMN_CPUS];
    }
    share->cpus = component->memory_by_core ? amounts[COLUMN_CPUS] : cpus;
    amounts[COLUMN_MEM] = component->all_memory
                              ? free[COLUMN_MEM]
                              : MIN(component->mem_per_cpu * share->cpus, MAX(free[COLUMN_MEM], 0));
    VECTOR_FOREACH (need, component->needs) {
        int64_t amount =
            MIN(MAX(need->per_node, need->per_task * share->tasks), free[need->column]);
        amounts[need->column] = MAX(amounts[need->column], amount);
    }
}

/* Those that are asked for in all go round the nodes too. */
static void deal_gpus(const Deal *deal, const Vacancy *vacancy, int64_t *amounts) {
    size_t columns = deal->nodes->columns;
    int64_t left = deal->component->gpus;
    for (uint32_t i = 0; i < deal->count; i++) left -= amounts[i * columns + COLUMN_GPUS];
    while (left > 0) {
        int64_t round = MAX(left / deal->count, 1);
        for (uint32_t i = 0; i < deal->count && left > 0; i++) {
            int64_t *held = &amounts[i * columns + COLUMN_GPUS];
            int64_t free = node_free(deal->nodes, vacancy, deal->shares[i].node)[COLUMN_GPUS];
            int64_t more = CLAMP(free - *held, 0, round);
            *held += more;
            left -= more;
        }
    }
}

static int by_node(const void *a, const void *b) {
    return ((const NodeShare *)a)->node < ((const NodeShare *)b)->node ? -1 : 1;
}

void distribute_tasks(const SlurmNodes *nodes, const Vacancy *vacancy, const Component *component,
                      SlurmAllocation *allocation, uint32_t first) {
    uint32_t count = allocation->shares.count - first;
    g_assert(count > 0);
    Deal deal = {nodes, component, allocation->shares.at + first, count,
                 count_tasks(component, count)};
    qsort(deal.shares, count, sizeof(NodeShare), by_node);
    deal_tasks(&deal);
    allocation->amounts.count = allocation->shares.count * nodes->columns;
    VECTOR_RESERVE(allocation->amounts, allocation->amounts.count);
    for (uint32_t i = 0; i < count; i++)
        fill_amounts(&deal, node_free(nodes, vacancy, deal.shares[i].node), &deal.shares[i],
                     share_amounts(nodes, allocation, first + i));
    deal_gpus(&deal, vacancy, share_amounts(nodes, allocation, first));
}
