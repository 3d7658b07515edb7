/* Node selection, as select/cons_tres and select/linear do it. */
#include "models/slurm/internal.h"

typedef struct {
    AgentId node;
    int64_t offer, gpus;
} NodeCandidate;

typedef VECTOR(NodeCandidate) NodeCandidates;

/* Candidates that are neighbours in node order, and have one Weight. */
typedef struct {
    uint32_t first, end, weight;
    int64_t cpus, gpus;
} NodeRun;

/* What the component still lacks. The first three fall below 0. */
typedef struct {
    int64_t cpus, gpus, nodes;
    int64_t permitted; /* Nodes that it may yet take. */
} Lack;

struct NodeSelector {
    const SlurmNodes *nodes;
    const SlurmConfig *config;

    const SlurmRequest *request;
    const Component *component;
    uint32_t position; /* Of the component. */
    Component without_memory;
    Vacancy *vacancy;
    NodeCandidates required, candidates, some;
    VECTOR(NodeRun) runs;
    int64_t most_gpus; /* Of any candidate. */
    Lack lack;

    SlurmAllocation allocation;
    uint32_t first_share; /* Of the component. */
    bool is_dealt;
    NodeSet *chosen, *scratch;
};

NodeSelector *selector_new(const SlurmNodes *nodes) {
    Owner *owner = nodes->engine->owner;
    NodeSelector *selector = OWN_NEW(owner, NodeSelector, 1);
    *selector = (NodeSelector){.nodes = nodes,
                               .config = nodes->engine->scenario->slurm,
                               .required.at = OWN_NEW(owner, NodeCandidate, nodes->count),
                               .candidates.at = OWN_NEW(owner, NodeCandidate, nodes->count + 1),
                               .some.at = OWN_NEW(owner, NodeCandidate, nodes->count + 1),
                               .runs.at = OWN_NEW(owner, NodeRun, nodes->count),
                               .chosen = node_set_new(owner, nodes->count),
                               .scratch = node_set_new(owner, nodes->count)};
    OWN_VECTOR(owner, selector->allocation.shares);
    OWN_VECTOR(owner, selector->allocation.amounts);
    return selector;
}

static bool lacks_nothing(const Lack *lack) {
    return lack->nodes <= 0 && lack->cpus <= 0 && lack->gpus <= 0;
}

/* The nodes that it lacks for its minimum, as against those that it would like. */
static int64_t nodes_required(const NodeSelector *selector) {
    const Component *component = selector->component;
    return selector->lack.nodes - (component->wanted_nodes - component->min_nodes);
}

static bool has_enough(const NodeSelector *selector) {
    return selector->lack.cpus <= 0 && selector->lack.gpus <= 0 && nodes_required(selector) <= 0;
}

/* The offer is trimmed to the remaining cpus, less a core for each node that is still required. */
static void take(NodeSelector *selector, NodeCandidate candidate) {
    const Component *component = selector->component;
    Lack *lack = &selector->lack;
    int64_t others = MAX(nodes_required(selector) - 1, 0);
    int64_t most = lack->cpus - others * selector->nodes->at[candidate.node].threads;
    if (!component->exclusive && candidate.offer > most)
        candidate.offer = MAX(most, component->node_cpus);
    VECTOR_PUSH(selector->allocation.shares, (NodeShare){.node = candidate.node,
                                                         .component = selector->position,
                                                         .cpus = candidate.offer});
    *lack = (Lack){lack->cpus - candidate.offer, lack->gpus - candidate.gpus, lack->nodes - 1,
                   lack->permitted - 1};
}

static void begin_attempt(NodeSelector *selector) {
    const Component *component = selector->component;
    selector->allocation.shares.count = selector->first_share;
    selector->lack =
        (Lack){component->cpus, component->gpus, component->wanted_nodes, component->max_nodes};
    VECTOR_FOREACH (required, selector->required) take(selector, *required);
}

static void split_into_runs(NodeSelector *selector, const NodeCandidates *candidates) {
    selector->runs.count = 0;
    NodeRun *run = NULL;
    for (uint32_t i = 0; i < candidates->count; i++) {
        const NodeCandidate *it = &candidates->at[i];
        uint32_t weight = selector->config->linear ? 0 : selector->nodes->at[it->node].weight;
        if (run == NULL || it[-1].node + 1 != it->node || run->weight != weight) {
            run = &selector->runs.at[selector->runs.count++];
            *run = (NodeRun){.first = i, .weight = weight};
        }
        run->end = i + 1;
        run->cpus += it->offer;
        run->gpus += it->gpus;
    }
}

/* The lightest; then the smallest that suffices, or the largest. NULL if all have been used. */
static NodeRun *best_run(NodeSelector *selector) {
    NodeRun *best = NULL;
    bool best_suffices = false;
    int64_t nodes = nodes_required(selector);
    VECTOR_FOREACH (run, selector->runs) {
        if (run->first == run->end) continue;
        bool suffices = run->cpus >= selector->lack.cpus && run->gpus >= selector->lack.gpus &&
                        run->end - run->first >= nodes;
        if (best == NULL || run->weight < best->weight ||
            (run->weight == best->weight &&
             (suffices ? !best_suffices || run->cpus < best->cpus : run->cpus > best->cpus))) {
            best = run;
            best_suffices = suffices;
        }
    }
    return best;
}

/* Narrows the run to the node with the smallest offer that covers the rest, if there is one. */
static void narrow_to_one_node(const NodeSelector *selector, const NodeCandidate *candidates,
                               NodeRun *run) {
    uint32_t best = NO_ID;
    for (uint32_t i = run->first; i < run->end; i++)
        if (candidates[i].offer >= selector->lack.cpus &&
            candidates[i].gpus >= selector->lack.gpus &&
            (best == NO_ID || candidates[i].offer < candidates[best].offer))
            best = i;
    if (best != NO_ID) *run = (NodeRun){.first = best, .end = best + 1};
}

static bool take_runs(NodeSelector *selector, const NodeCandidates *candidates) {
    bool is_linear = selector->config->linear;
    Lack *lack = &selector->lack;
    split_into_runs(selector, candidates);
    for (NodeRun *run; lack->permitted > 0 && !lacks_nothing(lack) && (run = best_run(selector));) {
        if (!is_linear && lack->nodes <= 1) narrow_to_one_node(selector, candidates->at, run);
        for (; run->first < run->end && lack->permitted > 0 && !lacks_nothing(lack); run->first++) {
            NodeCandidate next = candidates->at[run->first];
            bool is_last_and_short = !is_linear && lack->permitted == 1 && next.offer < lack->cpus;
            if (!is_last_and_short &&
                lack->gpus - next.gpus <= (Int128)(lack->permitted - 1) * selector->most_gpus)
                take(selector, next);
        }
    }
    return has_enough(selector);
}

/* The smallest offer, or 0 if all are alike. */
static int64_t smallest_unlike(const NodeCandidates *candidates) {
    int64_t smallest = INT64_MAX;
    int64_t largest = 0;
    VECTOR_FOREACH (it, *candidates) {
        smallest = MIN(smallest, it->offer);
        largest = MAX(largest, it->offer);
    }
    return smallest < largest ? smallest : 0;
}

/* Drops the candidates with the smallest offer, while more remain than the job needs. False if that
 * cannot help. */
static bool drop_smallest(NodeSelector *selector) {
    NodeCandidates *candidates = &selector->candidates;
    int64_t smallest = smallest_unlike(candidates);
    int64_t spare =
        (int64_t)candidates->count + selector->required.count - selector->component->min_nodes;
    if (spare <= 0 || smallest == 0) return false;
    uint32_t kept = 0;
    VECTOR_FOREACH (it, *candidates)
        if (it->offer > smallest || spare-- <= 0) candidates->at[kept++] = *it;
    candidates->count = kept;
    return true;
}

static bool select_cons_tres(NodeSelector *selector) {
    do {
        begin_attempt(selector);
        if (take_runs(selector, &selector->candidates)) return true;
    } while (drop_smallest(selector));
    return false;
}

static int by_largest_and_last(const void *left, const void *right) {
    const NodeCandidate *a = left;
    const NodeCandidate *b = right;
    return a->offer != b->offer ? (a->offer > b->offer ? -1 : 1) : (a->node > b->node ? -1 : 1);
}

/* It may reorder the candidates. */
static bool select_whole_nodes(NodeSelector *selector, NodeCandidates *candidates) {
    Lack *lack = &selector->lack;
    begin_attempt(selector);
    int64_t smallest = smallest_unlike(candidates);
    if (smallest == 0 || lack->cpus <= smallest * lack->nodes)
        return take_runs(selector, candidates);
    qsort(candidates->at, candidates->count, sizeof(NodeCandidate), by_largest_and_last);
    for (uint32_t i = 0; i < candidates->count && lack->permitted > 0 && !lacks_nothing(lack); i++)
        take(selector, candidates->at[i]);
    return has_enough(selector);
}

/* Where Slurm can preempt, lines of one Weight are tried together. */
static uint64_t line_rank(const NodeSelector *selector, AgentId id) {
    const SlurmNode *node = &selector->nodes->at[id];
    bool by_line = selector->config->preempt_type == PREEMPT_BY_NOTHING;
    return (uint64_t)node->weight << 32 | (by_line ? node->line : 0);
}

static bool select_linear(NodeSelector *selector, SelectPurpose purpose) {
    NodeCandidates *all = &selector->candidates;
    NodeCandidates *some = &selector->some;
    for (uint64_t rank = 0, next; purpose != SELECT_TO_FORECAST; rank = next) {
        next = UINT64_MAX;
        some->count = 0;
        for (uint32_t i = 0; i < all->count; i++) {
            uint64_t own = line_rank(selector, all->at[i].node);
            if (own <= rank)
                some->at[some->count++] = all->at[i];
            else
                next = MIN(next, own);
        }
        if (next == UINT64_MAX) break;
        if (some->count + selector->required.count >= selector->component->wanted_nodes &&
            select_whole_nodes(selector, some))
            return true;
    }
    return select_whole_nodes(selector, all);
}

static NodeCandidate candidate_at(const NodeSelector *selector, AgentId node) {
    const SlurmNodes *nodes = selector->nodes;
    return (NodeCandidate){node, node_offer(nodes, selector->vacancy, selector->component, node),
                           MAX(node_free(nodes, selector->vacancy, node)[COLUMN_GPUS], 0)};
}

/* False if all of them together are not enough. It uses up `usable`. */
static bool list_candidates(NodeSelector *selector, NodeSet *usable) {
    const Component *component = selector->component;
    NodeCandidates *candidates = &selector->candidates;
    node_set_intersect(usable, component->eligible);
    node_set_intersect(usable, selector->vacancy->has_cpus);
    int64_t cpus = 0;
    selector->required.count = candidates->count = 0;
    selector->most_gpus = 0;
    for (uint32_t i = 0; i < component->required_count; i++) {
        NodeCandidate candidate = candidate_at(selector, component->required[i]);
        if (candidate.offer == 0 || !node_set_has(usable, candidate.node)) return false;
        node_set_put(usable, candidate.node, false);
        selector->required.at[selector->required.count++] = candidate;
        cpus += candidate.offer;
    }
    NODE_SET_FOREACH (node, usable) {
        NodeCandidate candidate = candidate_at(selector, node);
        if (candidate.offer > 0) candidates->at[candidates->count++] = candidate;
        cpus += candidate.offer;
        selector->most_gpus = MAX(selector->most_gpus, candidate.gpus);
    }
    return cpus >= component->cpus && component->required_count <= component->max_nodes &&
           candidates->count + component->required_count >= component->min_nodes;
}

static bool spreads(const Component *component) {
    return component->stage != NULL && component->stage->spread;
}

static bool select_component(NodeSelector *selector, const NodeSet *usable, SelectPurpose purpose) {
    const SlurmAllocation *allocation = &selector->allocation;
    node_set_copy(selector->scratch, usable);
    for (uint32_t i = 0; spreads(selector->component) && i < selector->first_share; i++)
        if (spreads(&selector->request->components[allocation->shares.at[i].component]))
            node_set_put(selector->scratch, allocation->shares.at[i].node, false);
    return list_candidates(selector, selector->scratch) &&
           (selector->config->linear ? select_linear(selector, purpose)
                                     : select_cons_tres(selector));
}

static void add_to_vacancy(NodeSelector *selector, uint32_t first, uint32_t end, int sign) {
    const SlurmAllocation *allocation = &selector->allocation;
    for (uint32_t i = first; i < end; i++)
        vacancy_add(selector->nodes, selector->vacancy, allocation->shares.at[i].node,
                    share_amounts(selector->nodes, allocation, i), sign);
}

static void deal(NodeSelector *selector) {
    distribute_tasks(selector->nodes, selector->vacancy, selector->component, &selector->allocation,
                     selector->first_share);
}

/* Each component of a heterogeneous job chooses among what those before it have left. */
bool select_nodes(NodeSelector *selector, const SlurmRequest *request, const NodeSet *usable,
                  Vacancy *vacancy, SelectPurpose purpose) {
    SlurmAllocation *allocation = &selector->allocation;
    selector->request = request;
    selector->vacancy = vacancy;
    selector->first_share = 0;
    selector->is_dealt = request->count > 1;
    bool found = true;
    for (uint32_t i = 0; found && i < request->count; i++) {
        selector->component = &request->components[i];
        selector->position = i;
        if (purpose == SELECT_TO_TEST && selector->config->linear) {
            selector->without_memory = request->components[i];
            selector->without_memory.mem_per_cpu = 0;
            selector->component = &selector->without_memory;
        }
        found = select_component(selector, usable, purpose);
        if (!found || !selector->is_dealt) continue;
        deal(selector);
        add_to_vacancy(selector, selector->first_share, allocation->shares.count, -1);
        selector->first_share = allocation->shares.count;
    }
    add_to_vacancy(selector, 0, selector->first_share, 1);
    if (!found) return false;
    node_set_clear(selector->chosen);
    VECTOR_FOREACH (share, allocation->shares) node_set_put(selector->chosen, share->node, true);
    return true;
}

const NodeSet *selected_nodes(const NodeSelector *selector) {
    return selector->chosen;
}

const SlurmAllocation *selected_allocation(NodeSelector *selector) {
    if (!selector->is_dealt) deal(selector);
    selector->is_dealt = true;
    return &selector->allocation;
}
