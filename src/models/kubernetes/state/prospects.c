#include "models/kubernetes/state/prospects.h"

#include <math.h>

typedef struct {
    RoomVisitor visitor;
    const Prospects *prospects;
    const NodeCache *nodes;
    const Ask *ask;
    int32_t level;
    uint32_t places; /* So far. */
} PlaceCount;

static inline bool is_barred(const Prospects *prospects, const Ask *ask, AgentId node) {
    return ask->requirement != ANY_AGENT && prospects->may_use != NULL &&
           !prospects->may_use(prospects, ask->requirement, node);
}

/* The margin keeps `float` from hiding a place. */
static uint32_t places_in(const PlaceCount *count, AgentId node, const double *free) {
    const Engine *engine = count->nodes->engine;
    const double *demand = count->ask->demand;
    double margin = engine->space->arithmetic == ARITHMETIC_FLOAT ? FLOAT_MARGIN : 0;
    double places = count->ask->spread ? 1 : count->ask->tasks;
    for (uint32_t r = 0; r < engine->width; r++) {
        double room = free[r] + margin * engine->agents[node].capacity[r];
        if (demand[r] > 0 && demand[r] * places > room) places = MAX(floor(room / demand[r]), 0);
    }
    return (uint32_t)places;
}

static void read_unheld(const PlaceCount *count, AgentId node, double *free) {
    const NodeFree *room = cluster_node(count->nodes->cluster, node);
    const NodeInfo *info = &count->nodes->info[node];
    memcpy(free, room->free, room->width * sizeof *free);
    for (uint32_t i = 0; i < info->nominees.count; i++)
        if (info->nominees.at[i]->spec->priority >= count->level)
            bag_accumulate(info->nominees.at[i]->spec->demand, -1, free);
}

static bool count_free(RoomVisitor *visitor, AgentId node) {
    PlaceCount *count = (PlaceCount *)visitor;
    if (is_barred(count->prospects, count->ask, node)) return false;
    double free[MAX_RESOURCES];
    read_unheld(count, node, free);
    count->places += places_in(count, node, free);
    return count->places >= count->ask->tasks;
}

static bool count_evictable(RoomVisitor *visitor, AgentId node) {
    PlaceCount *count = (PlaceCount *)visitor;
    if (is_barred(count->prospects, count->ask, node)) return false;
    double free[MAX_RESOURCES];
    read_unheld(count, node, free);
    uint32_t counted = count->places > 0 ? places_in(count, node, free) : 0;
    /* A level above all clamped priorities is above the others too. */
    int64_t level = count->level > MAX_PRIORITY ? INT64_MAX : count->level;
    const double *lower = tiers_load_below(nodes_tiers(count->nodes, node), level);
    for (uint32_t r = 0; r < count->nodes->engine->width; r++) free[r] += lower[LOAD_AMOUNTS + r];
    count->places += places_in(count, node, free) - counted;
    return count->places >= count->ask->tasks;
}

static bool has_places(const Prospects *prospects, const Ask *ask, int32_t priority,
                       bool preempts) {
    const NodeCache *nodes = prospects->nodes;
    PlaceCount count = {{count_free}, prospects, nodes, ask, eviction_level(priority), 0};
    if (room_visit_free(nodes->room, ask, &count.visitor)) return true;
    count.visitor.visit = count_evictable;
    /* Under a policy, a pod that passes is tried and backs off. So its prospects must not depend on
     * whether sched/ has an index to spare for its `require`. */
    Ask sought = *ask;
    if (prospects->may_use == NULL) sought.requirement = ANY_AGENT;
    return preempts && count.level > CLAMP(nodes->lowest_priority, -MAX_PRIORITY, MAX_PRIORITY) &&
           room_visit_evictable(nodes->room, &sought, count.level, &count.visitor);
}

bool prospects_may_pass(PendingTest *test, const Ask *bound, int32_t priority) {
    return has_places((Prospects *)test, bound, priority, ((Prospects *)test)->preempts);
}

bool prospects_pass(PendingTest *test, const PendingStage *pending) {
    const Stage *stage = pending->ask.stage;
    bool preempts =
        ((Prospects *)test)->preempts && (pod_of(stage) == NULL || !pod_of(stage)->never_preempts);
    return has_places((Prospects *)test, &pending->ask, stage->spec->priority, preempts);
}

bool prospects_on(const Prospects *prospects, const Ask *ask, int32_t priority, AgentId node) {
    PlaceCount count = {{NULL}, prospects, prospects->nodes, ask, eviction_level(priority), 0};
    (prospects->preempts ? count_evictable : count_free)(&count.visitor, node);
    return count.places > 0;
}

Prospects prospects_new(NodeCache *nodes, bool preempts) {
    return (Prospects){
        {.passes = prospects_pass, .may_pass = prospects_may_pass}, nodes, preempts, NULL};
}
