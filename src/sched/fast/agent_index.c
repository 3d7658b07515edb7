#include "sched/fast/agent_index.h"

#include "base/cache.h"
#include "base/shortcut.h"

#include <math.h>

/* Every view costs a little at each change of an agent, so there are only so many. */
enum { MAX_LEVELS = 16, NO_LEVEL = INT32_MIN, MAX_AXES = MAX_RESOURCES + 1 };

typedef struct {
    DominanceNode *entry; /* Or NULL. */
    bool stale;
} Listing;

typedef struct {
    uint32_t requirement;
    int32_t level; /* Tasks of a priority below it count as gone; or NO_LEVEL. */
    DominanceIndex agents;
    Listing *listings; /* By agent. */
    VECTOR(AgentId) stale;
} View;

struct AgentIndex {
    ClusterState *cluster;
    AgentOrder *order;
    const void *context;
    bool enabled;
    /* Nobody has asked for less than this, so an agent with less is in no view. In a busy cluster
     * that is most of them. */
    double least[MAX_RESOURCES];
    DominancePool pool; /* The resources, and then, if agents drain, the start of the window. */

    VECTOR(View *) views;
    View *by_requirement[CLUSTER_MAX_REQUIREMENTS];
    uint32_t levels;
};

AgentIndex *agent_index_new(ClusterState *cluster, AgentOrder *order, const void *context) {
    Owner *owner = cluster->engine->owner;
    AgentIndex *index = OWN_NEW(owner, AgentIndex, 1);
    *index = (AgentIndex){cluster, order, .context = context};
    index->enabled = shortcut_enabled(cluster->engine->shortcuts, SHORTCUT_AGENT_INDEX);
    index->pool.width = cluster->width + cluster->drains;
    for (uint32_t r = 0; index->enabled && r < cluster->width; r++) index->least[r] = INFINITY;
    OWN_VECTOR(owner, index->views);
    OWN(owner, &index->pool, dominance_pool_clear);
    return index;
}

/* No fewer tasks than this are stopped with one of the stage's, as long as that runs. */
static uint32_t least_stopped(const StageSpec *spec) {
    return spec->gang && spec->durations == NULL && spec->constraints == NULL ? spec->tasks : 1;
}

/* Returns whether there are any. */
static bool add_evictable(const Agent *agent, int32_t level, double *amounts, Rank *rank) {
    rank->tier = level;
    for (const Task *task = agent->tasks.first; task != NULL; task = task->on_agent.next) {
        const StageSpec *spec = task->stage->spec;
        if (!spec->preemptible || spec->priority >= level) continue;
        bag_accumulate(spec->demand, 1, amounts);
        if (spec->priority > rank->tier) continue;
        rank->key = MIN(least_stopped(spec), spec->priority < rank->tier ? INFINITY : rank->key);
        rank->tier = spec->priority;
    }
    return rank->tier < level;
}

/* Where the agent belongs in the view; false if it does not. */
static bool locate(const AgentIndex *index, const View *view, AgentId id, double *point,
                   Rank *rank) {
    const Agent *agent = &index->cluster->engine->agents[id];
    if (!agent_is_open(agent) || !cluster_meets(index->cluster, view->requirement, id))
        return false;
    const NodeFree *node = cluster_node(index->cluster, id);
    uint32_t width = node->width;
    memcpy(point, node->free, width * sizeof(double));
    *rank = index->order(index->context, id);
    if (view->level != NO_LEVEL && !add_evictable(agent, view->level, point, rank)) return false;
    if (!point_within(index->least, point, width)) return false;
    for (uint32_t r = 0; r < width; r++) point[r] = -point[r];
    if (index->cluster->drains) point[width] = -time_coordinate(agent->window_start);
    return true;
}

static void relist(const AgentIndex *index, View *view, AgentId id) {
    Listing *listing = &view->listings[id];
    if (listing->entry != NULL) dominance_remove(&view->agents, listing->entry);
    double point[MAX_AXES];
    Rank rank;
    bool belongs = locate(index, view, id, point, &rank);
    *listing = (Listing){belongs ? dominance_add(&view->agents, point, id, rank) : NULL, false};
}

/* The view that is about to be searched is brought up to date, and the others are told. */
static void hear_changes(AgentIndex *index, View *wanted) {
    ClusterState *cluster = index->cluster;
    for (uint32_t i = 0; i < cluster->changed.count; i++) {
        AgentId id = cluster->changed.at[i];
        cluster->agents[id].changed = false;
        for (uint32_t j = 0; j < index->views.count; j++) {
            View *view = index->views.at[j];
            if (!view->listings[id].stale) VECTOR_PUSH(view->stale, id);
            view->listings[id].stale = true;
        }
    }
    cluster->changed.count = 0;
    for (uint32_t i = 0; i < wanted->stale.count; i++) relist(index, wanted, wanted->stale.at[i]);
    wanted->stale.count = 0;
}

static View *add_view(AgentIndex *index, uint32_t requirement, int32_t level) {
    Owner *owner = index->cluster->engine->owner;
    View *view = OWN_NEW(owner, View, 1);
    *view = (View){requirement,
                   level,
                   {.pool = &index->pool},
                   .listings = OWN_NEW(owner, Listing, index->cluster->count + 1)};
    OWN_VECTOR(owner, view->stale);
    for (AgentId id = 0; id < index->cluster->count; id++) relist(index, view, id);
    VECTOR_PUSH(index->views, view);
    return view;
}

/* Without a view of its own, a search makes do with all agents, and then all preemptible tasks. */
static View *view_of_level(AgentIndex *index, uint32_t requirement, int32_t level) {
    VECTOR_FOREACH (view, index->views)
        if ((*view)->level == level && (*view)->requirement == requirement) return *view;
    if (requirement != ANY_AGENT && index->levels >= MAX_LEVELS / 2)
        return view_of_level(index, ANY_AGENT, level);
    if (index->levels >= MAX_LEVELS && level != INT32_MAX)
        return view_of_level(index, ANY_AGENT, INT32_MAX);
    index->levels++;
    return add_view(index, requirement, level);
}

/* Going down to a power of two makes this rare, whatever the order of the demands. */
static void lower_least(AgentIndex *index, const double *demand) {
    for (uint32_t r = 0; r < index->cluster->width; r++)
        if (demand[r] < index->least[r])
            index->least[r] = demand[r] > 0 ? ldexp(1, ilogb(demand[r])) : 0;
    for (AgentId id = 0; id < index->cluster->count; id++) cluster_note_change(index->cluster, id);
}

static void search_view(AgentIndex *index, View *view, const Ask *ask, DominanceSearch *search) {
    const ClusterState *cluster = index->cluster;
    const Engine *engine = cluster->engine;
    if (!point_within(index->least, ask->demand, cluster->width)) lower_least(index, ask->demand);
    if (cluster->changed.count + view->stale.count > 0) hear_changes(index, view);
    double ceiling[MAX_AXES];
    for (uint32_t r = 0; r < cluster->width; r++) ceiling[r] = -ask->demand[r];
    if (cluster->drains)
        ceiling[cluster->width] = -time_coordinate(time_add(engine->now, ask->estimate));
    search->ceiling = ceiling;
    search->exhaustive = !index->enabled;
    if (index->enabled) shortcut_fired(engine->shortcuts, SHORTCUT_AGENT_INDEX);
    dominance_search(&view->agents, search);
    search->ceiling = NULL;
}

void agent_index_search(AgentIndex *index, const Ask *ask, DominanceSearch *search) {
    View **view = &index->by_requirement[ask->requirement];
    if (G_UNLIKELY(*view == NULL)) *view = add_view(index, ask->requirement, NO_LEVEL);
    search_view(index, *view, ask, search);
}

void agent_index_search_evictable(AgentIndex *index, const Ask *ask, int32_t level,
                                  DominanceSearch *search) {
    search_view(index, view_of_level(index, ask->requirement, level), ask, search);
}

typedef struct {
    DominanceSearch search;
    const ClusterState *cluster;
    const Ask *ask;
    BackfillReservation *reservation;
    PlaceTally tally;
} FitSearch;

static bool judge_fit(DominanceSearch *search, const DominanceNode *entry,
                      Rank *rank G_GNUC_UNUSED) {
    const FitSearch *fit = (FitSearch *)search;
    return cluster_accepts(fit->cluster, fit->ask, fit->reservation, entry->id);
}

static bool count_places(DominanceSearch *search, const DominanceNode *entry,
                         Rank *rank G_GNUC_UNUSED) {
    FitSearch *fit = (FitSearch *)search;
    return cluster_tally(fit->cluster, fit->ask, fit->reservation, entry->id, &fit->tally);
}

AgentId agent_index_first(AgentIndex *index, const Ask *ask, BackfillReservation *reservation) {
    FitSearch fit = {{.judge = judge_fit}, index->cluster, ask, reservation, {0}};
    agent_index_search(index, ask, &fit.search);
    return fit.search.found == NULL ? NO_ID : fit.search.found->id;
}

bool agent_index_has_places(AgentIndex *index, const Ask *ask, BackfillReservation *reservation) {
    FitSearch fit = {{.judge = judge_fit, .any = true}, index->cluster, ask, reservation, {0}};
    if (ask->tasks > 1) {
        for (uint32_t r = 0; index->enabled && r < index->cluster->width; r++)
            if (ask->demand[r] * ask->tasks > MAX(index->cluster->free[r], 0)) return false;
        fit.search.judge = count_places;
    }
    agent_index_search(index, ask, &fit.search);
    return fit.search.found != NULL;
}

void agent_index_prefetch(const AgentIndex *index, AgentId agent) {
    for (uint32_t i = 0; i < index->views.count; i++)
        prefetch(&index->views.at[i]->listings[agent]);
}

static bool is_current(const AgentIndex *index, const View *view, AgentId id) {
    const DominanceNode *entry = view->listings[id].entry;
    double point[MAX_AXES] = {0};
    Rank rank;
    if (!locate(index, view, id, point, &rank)) return entry == NULL;
    return entry != NULL && point_within(entry->point, point, index->pool.width) &&
           point_within(point, entry->point, index->pool.width) &&
           !rank_before(&rank, &entry->rank) && !rank_before(&entry->rank, &rank);
}

bool agent_index_verify(AgentIndex *index, GError **error) {
    for (uint32_t i = 0; i < index->views.count; i++) {
        View *view = index->views.at[i];
        hear_changes(index, view);
        uint64_t entries = 0;
        if (!dominance_is_sound(&view->agents, &entries))
            return fail_with(error, ERROR_CHECK, "an index of the agents is not sound");
        for (AgentId id = 0; id < index->cluster->count; id++)
            if (!is_current(index, view, id))
                return fail_with(error, ERROR_CHECK, "an index is out of date for agent '%s'",
                                 index->cluster->engine->scenario->agents.at[id].name);
    }
    return true;
}
