#include "models/kubernetes/preemption.h"

#include "models/kubernetes/fast/dry_runs.h"
#include "models/kubernetes/fast/shortlist.h"

#include <stdlib.h>

enum { MIN_CANDIDATES = 100, CANDIDATE_PERCENTAGE = 10 };

struct Preemptor {
    NodePicker *picker;
    Shortlist *shortlist;
    DryRuns *dry_runs;
    VictimList victims, best; /* Of the node at hand, and of the best so far. */
};

Preemptor *preemptor_new(NodePicker *picker) {
    Owner *owner = picker->cycle.nodes->engine->owner;
    Preemptor *preemptor = OWN_NEW(owner, Preemptor, 1);
    *preemptor = (Preemptor){picker, shortlist_new(picker->cycle.nodes),
                             .dry_runs = dry_runs_new(&picker->cycle)};
    OWN_VECTOR(owner, preemptor->victims);
    OWN_VECTOR(owner, preemptor->best);
    return preemptor;
}

/* The highest priority first, then the earliest start. */
static int by_importance(const void *a, const void *b) {
    const Task *left = *(Task *const *)a;
    const Task *right = *(Task *const *)b;
    if (pod_priority(left->stage) != pod_priority(right->stage))
        return pod_priority(left->stage) > pod_priority(right->stage) ? -1 : 1;
    if (pod_start_time(left) != pod_start_time(right))
        return pod_start_time(left) < pod_start_time(right) ? -1 : 1;
    if (left->stage != right->stage) return arrived_before(left->stage, right->stage) ? -1 : 1;
    return left->index < right->index ? -1 : 1;
}

/* Removes every lower pod, and then puts back each that leaves room. The rest are the victims, most
 * important first. Returns whether the node is a candidate. */
static bool select_victims(NodePicker *picker, AgentId node, VictimList *victims) {
    const SchedulingCycle *cycle = &picker->cycle;
    victims->count = 0;
    Task *task = cycle->nodes->engine->agents[node].tasks.first;
    for (; task != NULL; task = task->on_agent.next) {
        if (!pod_may_evict(cycle->stage, task)) continue;
        VECTOR_PUSH(*victims, task);
        picker_suppose(picker, task->stage, node, -1);
    }
    if (victims->count == 0) return false;
    bool helps = picker_accepts(picker, node, NULL);
    if (helps) qsort(victims->at, victims->count, sizeof(Task *), by_importance);
    uint32_t removed = victims->count;
    victims->count = 0;
    for (uint32_t i = 0; i < removed; i++) {
        picker_suppose(picker, victims->at[i]->stage, node, 1);
        if (!helps || picker_accepts(picker, node, NULL)) continue;
        picker_suppose(picker, victims->at[i]->stage, node, -1);
        victims->at[victims->count++] = victims->at[i];
    }
    for (uint32_t i = 0; i < victims->count; i++)
        picker_suppose(picker, victims->at[i]->stage, node, 1);
    return victims->count > 0;
}

static int64_t sum_priorities(const VictimList *victims) {
    int64_t sum = 0;
    for (uint32_t i = 0; i < victims->count; i++)
        sum += (int64_t)pod_priority(victims->at[i]->stage) - INT32_MIN;
    return sum;
}

/* Below 0 if the first candidate is the better. */
static int64_t compare_harm(const VictimList *a, const VictimList *b) {
    int64_t order = (int64_t)pod_priority(a->at[0]->stage) - pod_priority(b->at[0]->stage);
    if (order == 0) order = sum_priorities(a) - sum_priorities(b);
    if (order == 0) order = (int64_t)a->count - b->count;
    return order != 0 ? order : pod_start_time(b->at[0]) - pod_start_time(a->at[0]);
}

AgentId preemptor_choose(Preemptor *preemptor, VictimList *victims) {
    NodePicker *picker = preemptor->picker;
    const NodeCache *nodes = picker->cycle.nodes;
    if (picker->cycle.pod->never_preempts || nodes->count == 0 ||
        pod_priority(picker->cycle.stage) <= nodes->lowest_priority)
        return NO_ID;
    Random random = picker->search.random;
    NodeList tried = shortlist_nodes(preemptor->shortlist, picker->cycle.ask,
                                     random_below(&random, nodes->count), true);
    uint32_t wanted = MAX(nodes->count / (100 / CANDIDATE_PERCENTAGE), MIN_CANDIDATES);
    uint32_t found = 0;
    uint32_t ties = 0;
    preemptor->best.count = 0;
    for (uint32_t i = 0; i < tried.count && found < wanted; i++) {
        DryRunOutlook outlook =
            dry_runs_foresee(preemptor->dry_runs, tried.at[i], &preemptor->best);
        found += outlook == DRY_RUN_WORSE && picker_suits(picker, tried.at[i]);
        if (outlook != DRY_RUN_NEEDED || !select_victims(picker, tried.at[i], &preemptor->victims))
            continue;
        int64_t order = found++ == 0 ? -1 : compare_harm(&preemptor->victims, &preemptor->best);
        if (order < 0) ties = 0;
        if (order > 0 || random_below(&random, ++ties) > 0) continue;
        VictimList spare = preemptor->best;
        preemptor->best = preemptor->victims;
        preemptor->victims = spare;
    }
    shortlist_note_found(preemptor->shortlist, found, wanted);
    if (found == 0) return NO_ID;
    picker->search.random = random;
    nodes->engine->drew_random |= ties > 1 || found == wanted;
    for (uint32_t i = 0; i < preemptor->best.count; i++)
        VECTOR_PUSH(*victims, preemptor->best.at[i]);
    return preemptor->best.at[0]->agent;
}

bool awaits_victims(const Engine *engine, const Stage *stage, AgentId nominated) {
    const Agent *agent = &engine->agents[nominated];
    for (const Task *task = agent->tasks.first; task != NULL; task = task->on_agent.next)
        if (task_is_saving(task) && pod_may_evict(stage, task)) return agent_is_open(agent);
    return false;
}
