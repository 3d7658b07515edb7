#include "sched/victims.h"

#include "sched/fast/agent_index.h"

#include <stdlib.h>

typedef struct {
    Task *task;
    uint32_t age; /* How many tasks on its agent are newer. */
} VictimCandidate;

typedef struct {
    Time until;
    AgentId agent;
    uint32_t resource;
    double amount;
    CardSet cards;
} WithheldRoom;

struct Victims {
    DominanceSearch search;
    const Ask *sought; /* By the search, which may stop what is below `level`. */
    int32_t level;
    uint64_t places; /* Counted so far. */
    Engine *engine;
    Quotas *quotas;
    WhatIf what_if;
    VECTOR(Task *) victims; /* One task stands for its whole gang. */
    Slots chosen;           /* By a task's slot: whether it is, or goes with, a victim. */
    VECTOR(VictimCandidate) candidates;
    GangNodes bins;
    VECTOR(WithheldRoom) withheld; /* Oldest first. */
};

Victims *victims_new(const Placer *placer, Quotas *quotas) {
    Victims *choice = g_new(Victims, 1);
    *choice = (Victims){.engine = placer->cluster->engine,
                        .quotas = quotas,
                        .what_if = what_if_new(placer),
                        .chosen = SLOTS_OF(bool)};
    return choice;
}

void victims_free(Victims *choice) {
    if (choice == NULL) return;
    what_if_clear(&choice->what_if);
    slots_clear(&choice->chosen);
    g_free(choice->victims.at);
    g_free(choice->candidates.at);
    g_free(choice->bins.at);
    g_free(choice->withheld.at);
    g_free(choice);
}

/* No task of this priority or a higher one can be a victim. */
static int32_t level_for(const Victims *choice, const Ask *ask, int32_t priority) {
    return quotas_entitle(choice->quotas, ask, NO_ID) ? INT32_MAX : priority;
}

static bool is_below_level(const Victims *choice, const Task *task) {
    return task->stage->spec->preemptible && task->stage->spec->priority < choice->level;
}

static void room_below_level(const Victims *choice, AgentId agent, double *room) {
    node_free_usable(cluster_node(choice->what_if.cluster, agent), choice->sought->role, room);
    for (Task *task = choice->engine->agents[agent].tasks.first; task != NULL;
         task = task->on_agent.next)
        if (is_below_level(choice, task)) bag_accumulate(task->stage->spec->demand, 1, room);
}

/* The index has a view for only a few levels, and the others share that of all preemptible tasks.
 */
static bool has_enough_below_level(DominanceSearch *search, const DominanceNode *node) {
    const Victims *choice = (Victims *)search;
    if (node->first->rank.tier >= choice->level) return false;
    if (!dominance_is_entry(node)) return true;
    if (!cluster_meets(choice->what_if.cluster, choice->sought->requirement, node->id))
        return false;
    double room[MAX_RESOURCES];
    room_below_level(choice, node->id, room);
    return point_within(choice->sought->demand, room, choice->engine->width);
}

static const DominanceNode *search_agents(Victims *choice, const Ask *ask, int32_t priority,
                                          DominanceSearch search) {
    choice->search = search;
    choice->search.admits = has_enough_below_level;
    choice->sought = ask;
    choice->level = level_for(choice, ask, priority);
    agent_index_search_evictable(choice->what_if.index, ask, choice->level, &choice->search);
    return choice->search.found;
}

/* By amounts alone, and never too few. */
static uint32_t places_in(const Victims *choice, const double *room) {
    const Ask *ask = choice->sought;
    double margin = choice->engine->space->arithmetic == ARITHMETIC_FIXED ? 1 : 1 + FLOAT_MARGIN;
    double places = ask->tasks;
    for (uint32_t r = 0; r < choice->engine->width; r++)
        if (ask->demand[r] > 0) places = MIN(places, room[r] * margin / ask->demand[r]);
    return (uint32_t)MAX(places, 0);
}

static bool count_places_with_victims(DominanceSearch *search, const DominanceNode *entry,
                                      Rank *rank G_GNUC_UNUSED) {
    Victims *choice = (Victims *)search;
    double room[MAX_RESOURCES];
    room_below_level(choice, entry->id, room);
    choice->places += places_in(choice, room);
    return choice->places >= choice->sought->tasks;
}

static bool has_any_below_level(const Victims *choice, AgentId agent) {
    for (Task *task = choice->engine->agents[agent].tasks.first; task != NULL;
         task = task->on_agent.next)
        if (is_below_level(choice, task)) return true;
    return false;
}

static bool count_places_without(DominanceSearch *search, const DominanceNode *entry,
                                 Rank *rank G_GNUC_UNUSED) {
    Victims *choice = (Victims *)search;
    if (!has_any_below_level(choice, entry->id))
        choice->places += places_in(choice, cluster_node(choice->what_if.cluster, entry->id)->free);
    return choice->places >= choice->sought->tasks;
}

bool victims_may_suffice(Victims *choice, const Ask *bound, int32_t priority) {
    choice->places = 0;
    DominanceSearch count = {.judge = count_places_with_victims, .any = true};
    if (search_agents(choice, bound, priority, count) != NULL) return true;
    if (choice->places == 0) return false;
    choice->search = (DominanceSearch){.judge = count_places_without, .any = true};
    agent_index_search(choice->what_if.index, bound, &choice->search);
    return choice->search.found != NULL;
}

/* A priority only ever gives way to a higher one, and a guarantee only takes from tasks of an
 * earlier instant. So no stages can stop each other for ever while the clock stands still. */
static bool may_stop(Victims *choice, const Task *task) {
    const Ask *ask = choice->what_if.ask;
    const Stage *stage = task->stage;
    const Quotas *quotas = choice->quotas;
    bool gives_way = (stage->spec->priority < ask->stage->spec->priority &&
                      !quotas_let_work_first(quotas, task)) ||
                     (quotas->has_guarantees && task->start < choice->engine->now &&
                      quotas_entitle(quotas, ask, stage->job->role));
    return gives_way && !task_is_saving(task) && !*(bool *)slots_at(&choice->chosen, task->slot) &&
           !(quotas->has_guarantees && quotas_protect(quotas, task, ask->role));
}

static void suppose_one(Victims *choice, const Task *task, int sign) {
    *(bool *)slots_at(&choice->chosen, task->slot) = sign > 0;
    what_if_vacate(&choice->what_if, task, sign, choice->engine->now);
    quotas_suppose_stopped(choice->quotas, task, sign);
}

/* Supposes that the victim and its gang are stopped, or with a `sign` of -1 that they are not. */
static inline void suppose(Victims *choice, const Task *victim, int sign) {
    GANG_FOREACH_TASK (task, victim) suppose_one(choice, task, sign);
}

static void release_from(Victims *choice, uint32_t first) {
    while (choice->victims.count > first)
        suppose(choice, choice->victims.at[--choice->victims.count], -1);
}

/* Places on one agent, or with NO_ID on all. */
typedef struct {
    AgentId agent;
    uint64_t places;
} Goal;

static bool is_met(const WhatIf *what_if, Goal goal) {
    return (goal.agent == NO_ID ? what_if->places : what_if_places_on(what_if, goal.agent)) >=
           goal.places;
}

/* Lets off each victim from `first` on that the goal does not need, the last chosen first. */
static void reprieve(Victims *choice, uint32_t first, Goal goal) {
    Task **victims = choice->victims.at;
    for (uint32_t i = choice->victims.count; i-- > first;) {
        suppose(choice, victims[i], -1);
        if (is_met(&choice->what_if, goal))
            memmove(victims + i, victims + i + 1, (--choice->victims.count - i) * sizeof(Task *));
        else
            suppose(choice, victims[i], 1);
    }
}

/* The lowest priority first, and of those the newest, which has the least work to lose. */
static int by_expendability(const void *a, const void *b) {
    const VictimCandidate *left = a;
    const VictimCandidate *right = b;
    int32_t priorities[] = {left->task->stage->spec->priority, right->task->stage->spec->priority};
    if (priorities[0] != priorities[1]) return priorities[0] < priorities[1] ? -1 : 1;
    if (left->task->start != right->task->start)
        return left->task->start > right->task->start ? -1 : 1;
    if (left->age != right->age) return left->age < right->age ? -1 : 1;
    return left->task->agent < right->task->agent ? -1 : 1;
}

/* Lists the tasks that may be stopped on the agents from `first` to `last`, by expendability. */
static void list_candidates(Victims *choice, AgentId first, AgentId last) {
    choice->candidates.count = 0;
    for (AgentId agent = first; agent <= last; agent++) {
        Task *task = choice->engine->agents[agent].tasks.first;
        for (uint32_t age = 0; task != NULL; task = task->on_agent.next, age++)
            if (task->stage->spec->preemptible && may_stop(choice, task))
                VECTOR_PUSH(choice->candidates, (VictimCandidate){task, age});
    }
    if (choice->candidates.count > 1)
        qsort(choice->candidates.at, choice->candidates.count, sizeof(VictimCandidate),
              by_expendability);
}

/* Adds victims until the agent has one more place. If it cannot have one, it adds none. */
static bool make_place(Victims *choice, AgentId agent) {
    if (choice->what_if.ask->spread && what_if_places_on(&choice->what_if, agent) > 0) return false;
    list_candidates(choice, agent, agent);
    uint32_t first = choice->victims.count;
    Goal goal = {agent, what_if_places_on(&choice->what_if, agent) + 1};
    for (uint32_t i = 0; i < choice->candidates.count; i++) {
        Task *task = choice->candidates.at[i].task;
        if (!may_stop(choice, task)) continue;
        suppose(choice, task, 1);
        VECTOR_PUSH(choice->victims, task);
        if (!is_met(&choice->what_if, goal)) continue;
        if (choice->victims.count > first + 1) reprieve(choice, first, goal);
        return true;
    }
    release_from(choice, first);
    return false;
}

/* The best agent is the one whose victims' highest priority is lowest; then the one with the
 * fewest of them. */
static bool judge_agent(DominanceSearch *search, const DominanceNode *entry, Rank *rank) {
    Victims *choice = (Victims *)search;
    const WhatIf *what_if = &choice->what_if;
    uint32_t first = choice->victims.count;
    if (!cluster_suits(what_if->cluster, what_if->ask, entry->id, choice->engine->now) ||
        !make_place(choice, entry->id))
        return false;
    rank->key = 0;
    for (uint32_t i = first; i < choice->victims.count; i++) {
        const Stage *stage = choice->victims.at[i]->stage;
        rank->tier = MAX(rank->tier, stage->spec->priority);
        GANG_FOREACH (member, stage) rank->key += member->spec->gang ? member->running : 1;
    }
    release_from(choice, first);
    return true;
}

static bool choose_victims_by_agent(Victims *choice) {
    WhatIf *what_if = &choice->what_if;
    const Ask *ask = what_if->ask;
    while (!what_if_fits(what_if)) {
        const DominanceNode *best = search_agents(choice, ask, ask->stage->spec->priority,
                                                  (DominanceSearch){.judge = judge_agent});
        if (best == NULL || !make_place(choice, best->id)) return false;
    }
    reprieve(choice, 0, (Goal){NO_ID, ask->tasks});
    return true;
}

static bool gang_packs(Victims *choice) {
    const WhatIf *what_if = &choice->what_if;
    choice->bins.count = 0;
    for (AgentId id = 0; id < what_if->cluster->count; id++)
        VECTOR_PUSH(choice->bins, (GangNode){id, what_if_node(what_if, id)});
    return gang_pack_nodes(what_if->cluster, what_if->ask, &choice->bins, choice->engine->now, NULL,
                           NULL);
}

/* Lets off the victims from `first` up to `end` that the gang does not need, the last first. As
 * each try is a search, it tries many at once. */
static void reprieve_by_halves(Victims *choice, uint32_t first, uint32_t end) {
    Task **victims = choice->victims.at;
    for (uint32_t i = first; i < end; i++) suppose(choice, victims[i], -1);
    if (gang_packs(choice)) {
        memmove(victims + first, victims + end, (choice->victims.count - end) * sizeof(Task *));
        choice->victims.count -= end - first;
        return;
    }
    for (uint32_t i = first; i < end; i++) suppose(choice, victims[i], 1);
    if (end - first == 1) return;
    uint32_t middle = first + (end - first) / 2;
    reprieve_by_halves(choice, middle, end);
    reprieve_by_halves(choice, first, middle);
}

/* Places for unlike tasks cannot be counted agent by agent, so it starts from every victim. */
static bool choose_victims_everywhere(Victims *choice) {
    list_candidates(choice, 0, choice->what_if.cluster->count - 1);
    for (uint32_t i = 0; i < choice->candidates.count; i++) {
        Task *task = choice->candidates.at[i].task;
        if (!may_stop(choice, task)) continue;
        suppose(choice, task, 1);
        VECTOR_PUSH(choice->victims, task);
    }
    if (choice->victims.count == 0 || !gang_packs(choice)) return false;
    reprieve_by_halves(choice, 0, choice->victims.count);
    return true;
}

bool victims_choose(Victims *choice, const Ask *ask) {
    g_assert(ask->stage != NULL && ask->tasks > 0);
    choice->victims.count = 0;
    if (ask->tasks > 1 && ask->next == NULL &&
        !victims_may_suffice(choice, ask, ask->stage->spec->priority))
        return false;
    what_if_begin(&choice->what_if, ask);
    bool enough =
        ask->next == NULL ? choose_victims_by_agent(choice) : choose_victims_everywhere(choice);
    for (uint32_t i = 0; i < choice->victims.count; i++) suppose(choice, choice->victims.at[i], -1);
    return enough && choice->victims.count > 0;
}

/* A gang of unlike tasks has no count of places, and keeps all that is free where it has looked. */
static void withhold_room(Victims *choice) {
    const WhatIf *what_if = &choice->what_if;
    Time until = time_add(choice->engine->now, choice->engine->checkpoint.save);
    for (uint32_t i = 0; i < choice->victims.count; i++) suppose(choice, choice->victims.at[i], 1);
    for (uint32_t i = 0; i < what_if->touched.count; i++) {
        AgentId agent = what_if->touched.at[i];
        CardSet cards = what_if_cards_on(what_if, agent);
        cluster_withhold_cards(what_if->cluster, agent, &cards, 1);
        if (!card_set_is_empty(&cards))
            VECTOR_PUSH(choice->withheld, (WithheldRoom){until, agent, .cards = cards});
        for (uint32_t r = 0; r < what_if->cluster->width; r++) {
            double spare = what_if_node(what_if, agent)->free[r] -
                           what_if_places_on(what_if, agent) * what_if->ask->demand[r];
            double amount = cluster_node(what_if->cluster, agent)->free[r] -
                            (what_if->ask->next == NULL ? spare : 0);
            if (amount <= 0) continue;
            cluster_withhold(what_if->cluster, agent, r, amount);
            VECTOR_PUSH(choice->withheld, (WithheldRoom){until, agent, r, .amount = amount});
        }
    }
    for (uint32_t i = 0; i < choice->victims.count; i++) suppose(choice, choice->victims.at[i], -1);
}

bool victims_stop(Victims *choice) {
    bool at_once = choice->engine->checkpoint.save == 0;
    if (!at_once) withhold_room(choice);
    for (uint32_t i = 0; i < choice->victims.count; i++)
        engine_preempt_task(choice->engine, choice->victims.at[i]);
    return at_once;
}

Time victims_release_room(Victims *choice) {
    WithheldRoom *rooms = choice->withheld.at;
    uint32_t due = 0;
    for (; due < choice->withheld.count && rooms[due].until <= choice->engine->now; due++) {
        cluster_withhold(choice->what_if.cluster, rooms[due].agent, rooms[due].resource,
                         -rooms[due].amount);
        cluster_withhold_cards(choice->what_if.cluster, rooms[due].agent, &rooms[due].cards, -1);
    }
    choice->withheld.count -= due;
    if (choice->withheld.count == 0) return TIME_FOREVER;
    memmove(rooms, rooms + due, choice->withheld.count * sizeof(WithheldRoom));
    return rooms[0].until;
}
