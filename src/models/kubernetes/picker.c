#include "models/kubernetes/picker.h"

#include "models/kubernetes/fast/kept_verdicts.h"
#include "models/kubernetes/fast/score_tree.h"
#include "models/kubernetes/fast/shortlist.h"
#include "models/kubernetes/plugins/plugins.h"

/* In the order in which they filter. DefaultPreemption is preemption.c. */
static KubePlugin *(*const constructors[])(const SchedulingCycle *cycle) = {
    [KUBE_NODE_UNSCHEDULABLE] = node_unschedulable_new,
    [KUBE_TAINT_TOLERATION] = taint_toleration_new,
    [KUBE_NODE_AFFINITY] = node_affinity_new,
    [KUBE_RESOURCES_FIT] = resources_fit_new,
    [KUBE_TOPOLOGY_SPREAD] = topology_spread_new,
    [KUBE_INTER_POD_AFFINITY] = inter_pod_affinity_new,
    [KUBE_BALANCED_ALLOCATION] = balanced_allocation_new,
};

enum { PLUGINS = G_N_ELEMENTS(constructors), MIN_FEASIBLE_NODES = 100, MIN_PERCENTAGE = 5 };

typedef struct {
    NodePicker public;
    KubePlugin *plugins[PLUGINS];
    KubePlugin *filters[PLUGINS + 1]; /* Those that this cycle needs, and then NULL. */
    Shortlist *shortlist;
    KeptVerdicts *kept;
    ScoreTree *tree;
    int64_t *verdicts; /* By AgentId: a NodeVerdict, or the sum of the local scores. */
    NodeList unscored; /* The feasible nodes that have no such sum yet. */

    /* Of the feasible nodes. */
    bool has_scored[PLUGINS];
    int32_t *scores[PLUGINS];
    int64_t *totals;
} PickerState;

NodePicker *picker_new(NodeCache *nodes, PodIndex *pods, const KubeProfile *profile) {
    Engine *engine = nodes->engine;
    uint32_t count = nodes->cluster->count + 1;
    PickerState *own = OWN_NEW(engine->owner, PickerState, 1);
    SchedulingCycle *cycle = &own->public.cycle;
    *cycle = (SchedulingCycle){.nodes = nodes, .pods = pods, .profile = profile};
    cycle->topologies = topologies_new(nodes);
    cycle->words = engine->scenario->words;
    cycle->feasible.at = OWN_NEW(engine->owner, AgentId, count);
    own->public.search.random = random_stream(engine->seed, "kubernetes");
    own->shortlist = shortlist_new(nodes);
    own->kept = kept_verdicts_new(nodes);
    own->tree = score_tree_new(nodes);
    own->unscored.at = OWN_NEW(engine->owner, AgentId, count);
    own->totals = OWN_NEW(engine->owner, int64_t, count);
    for (uint32_t id = 0; id < PLUGINS; id++) {
        own->plugins[id] = constructors[id](cycle);
        own->scores[id] = OWN_NEW(engine->owner, int32_t, count);
    }
    return &own->public;
}

void picker_begin(NodePicker *picker, const Ask *ask) {
    PickerState *own = (PickerState *)picker;
    SchedulingCycle *cycle = &picker->cycle;
    nodes_refresh(cycle->nodes);
    cycle->ask = ask;
    cycle->stage = ask->stage;
    cycle->pod = pod_or_plain(ask->stage);
    cycle->feasible.count = 0;
    cycle->filters_span_nodes = false;
    KubePlugin **next = own->filters;
    for (uint32_t id = 0; id < PLUGINS; id++) {
        KubePlugin *plugin = own->plugins[id];
        if (plugin->filter == NULL || (plugin->prefilter != NULL && !plugin->prefilter(plugin)))
            continue;
        *next++ = plugin;
        cycle->filters_span_nodes |= plugin->filter_spans_nodes;
    }
    *next = NULL;
}

void picker_suppose(NodePicker *picker, const Stage *other, AgentId node, int sign) {
    for (KubePlugin **at = ((PickerState *)picker)->filters; *at != NULL; at++)
        if ((*at)->suppose != NULL) (*at)->suppose(*at, other, node, sign);
}

static void suppose_nominees(PickerState *own, AgentId node, int sign) {
    const SchedulingCycle *cycle = &own->public.cycle;
    const NodeInfo *info = &cycle->nodes->info[node];
    for (uint32_t i = 0; i < info->nominees.count; i++)
        if (pod_priority(info->nominees.at[i]) >= pod_priority(cycle->stage))
            picker_suppose(&own->public, info->nominees.at[i], node, sign);
}

bool picker_accepts(NodePicker *picker, AgentId node, Refusals *refusals) {
    PickerState *own = (PickerState *)picker;
    bool has_nominees = picker->cycle.nodes->info[node].nominees.count > 0;
    if (G_UNLIKELY(has_nominees)) suppose_nominees(own, node, 1);
    KubePlugin **at = own->filters;
    while (*at != NULL && (*at)->filter(*at, node, refusals)) at++;
    if (G_UNLIKELY(has_nominees)) suppose_nominees(own, node, -1);
    return *at == NULL;
}

bool picker_suits(NodePicker *picker, AgentId node) {
    KubePlugin **at = ((PickerState *)picker)->filters;
    while (*at != NULL && ((*at)->suppose != NULL || (*at)->filter(*at, node, NULL))) at++;
    return *at == NULL;
}

bool picker_has_suitable_node(NodePicker *picker) {
    const NodeCache *nodes = picker->cycle.nodes;
    for (uint32_t i = 0; i < nodes->count; i++)
        if (picker_suits(picker, nodes->order[i])) return true;
    return false;
}

/* percentageOfNodesToScore */
static uint32_t feasible_nodes_wanted(const SchedulingCycle *cycle) {
    int64_t nodes = cycle->nodes->count;
    int64_t percentage = cycle->profile->percentage_of_nodes;
    if (percentage == 0) percentage = MAX(50 - nodes / 125, MIN_PERCENTAGE);
    return (uint32_t)MAX(nodes * percentage / 100, MIN_FEASIBLE_NODES);
}

/* The next search starts after the last node that this one examined. */
static void find_feasible(PickerState *own, NodeList tried, uint32_t wanted) {
    NodePicker *picker = &own->public;
    const NodeCache *nodes = picker->cycle.nodes;
    int64_t *verdicts = own->verdicts;
    AgentId *feasible = picker->cycle.feasible.at;
    uint32_t found = own->unscored.count = 0;
    for (uint32_t i = 0; i < tried.count && found < wanted; i++) {
        AgentId node = feasible[found] = tried.at[i];
        if (G_UNLIKELY(verdicts[node] == NODE_UNKNOWN)) {
            if (picker_accepts(picker, node, NULL))
                own->unscored.at[own->unscored.count++] = node;
            else
                verdicts[node] = NODE_REFUSED;
        }
        found += verdicts[node] != NODE_REFUSED;
    }
    if (found == wanted) picker->search.next_start = nodes->position[feasible[found - 1]] + 1;
    picker->cycle.feasible.count = found;
}

/* Adds the weighted scores of the local plug-ins, or of the others, to the totals. Returns whether
 * any has given scores. */
static bool run_scores(PickerState *own, bool local) {
    const SchedulingCycle *cycle = &own->public.cycle;
    bool any = false;
    for (uint32_t id = 0; id < PLUGINS; id++) {
        KubePlugin *plugin = own->plugins[id];
        int64_t weight = cycle->profile->weights[id];
        if (plugin->score == NULL || weight == 0 || plugin->score_is_local != local) continue;
        own->has_scored[id] = plugin->score(plugin, own->scores[id]);
        uint32_t count = own->has_scored[id] ? cycle->feasible.count : 0;
        for (uint32_t i = 0; i < count; i++) own->totals[i] += weight * own->scores[id][i];
        any |= own->has_scored[id];
    }
    return any;
}

static void add_up_scores(PickerState *own) {
    NodeList feasible = own->public.cycle.feasible;
    NodeList unscored = own->public.cycle.feasible = own->unscored;
    memset(own->totals, 0, unscored.count * sizeof(int64_t));
    run_scores(own, true);
    for (uint32_t i = 0; i < unscored.count; i++) own->verdicts[unscored.at[i]] = own->totals[i];
    own->public.cycle.feasible = feasible;
    for (uint32_t i = 0; i < feasible.count; i++) own->totals[i] = own->verdicts[feasible.at[i]];
    run_scores(own, false);
}

/* Ties are drawn. */
static AgentId select_host(PickerState *own) {
    const NodeList *feasible = &own->public.cycle.feasible;
    int64_t highest = 0;
    uint32_t ties = 0;
    for (uint32_t i = 0; i < feasible->count; i++) {
        if (G_UNLIKELY(own->totals[i] > highest)) ties = 0;
        highest = MAX(highest, own->totals[i]);
        ties += own->totals[i] == highest;
    }
    uint32_t left = 1 + random_below(&own->public.search.random, ties);
    own->public.cycle.nodes->engine->drew_random |= ties > 1;
    uint32_t i = 0;
    for (; left > 0; i++) left -= own->totals[i] == highest;
    return feasible->at[i - 1];
}

/* Brings score_tree.h up to date and has it choose, if it applies. */
static bool tree_decides(PickerState *own, uint32_t wanted, AgentId *chosen) {
    NodeList changed;
    if (!kept_verdicts_suit_tree(own->kept, &changed)) return false;
    own->public.cycle.feasible.count = 0; /* So the plug-ins only tell whether they would score. */
    if (run_scores(own, false)) {
        kept_verdicts_drop_tree(own->kept);
        return false;
    }
    find_feasible(own, changed, UINT32_MAX);
    add_up_scores(own);
    shortlist_note_found(own->shortlist, wanted, wanted); /* No list is needed. */
    *chosen = score_tree_choose(own->tree, own->verdicts, changed, wanted, &own->public.search);
    return true;
}

AgentId picker_choose(NodePicker *picker) {
    PickerState *own = (PickerState *)picker;
    SchedulingCycle *cycle = &picker->cycle;
    if (cycle->nodes->count == 0) return NO_ID;
    nodes_read_requests(cycle->nodes, cycle->stage, &cycle->requests);
    uint32_t wanted = feasible_nodes_wanted(cycle);
    NodeList tried = shortlist_nodes(own->shortlist, cycle->ask,
                                     picker->search.next_start % cycle->nodes->count, false);
    own->verdicts = kept_verdicts_for(own->kept, cycle, tried);
    AgentId chosen = NO_ID;
    if (tree_decides(own, wanted, &chosen)) return chosen;
    find_feasible(own, tried, wanted);
    shortlist_note_found(own->shortlist, cycle->feasible.count, wanted);
    if (cycle->feasible.count <= 1)
        return cycle->feasible.count == 1 ? cycle->feasible.at[0] : NO_ID;
    add_up_scores(own);
    return select_host(own);
}

void picker_append_scores(const NodePicker *picker, uint32_t index, GString *text) {
    static const char *const names[] = {KUBE_PLUGIN_LIST(AS_WORD)};
    const PickerState *own = (const PickerState *)picker;
    g_assert(picker->cycle.feasible.count > 1 && index < picker->cycle.feasible.count);
    g_string_append_printf(text, "total %" G_GINT64_FORMAT, own->totals[index]);
    char separator = '=';
    for (uint32_t id = 0; id < PLUGINS; id++) {
        if (!own->has_scored[id]) continue;
        g_string_append_printf(text, " %c %s %" G_GINT64_FORMAT, separator, names[id],
                               (int64_t)picker->cycle.profile->weights[id] *
                                   own->scores[id][index]);
        separator = '+';
    }
}
