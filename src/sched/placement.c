#include "sched/placement.h"

#include "base/cache.h"
#include "policy/registry.h"
#include "sched/card_scores.h"
#include "sched/fast/agent_index.h"
#include "sched/fast/known_scores.h"

/* A task of a gang that holds its room while the rest are being placed. */
typedef struct {
    const Ask *ask;
    const Binding *binding;
} Tentative;

typedef VECTOR(AgentId) AgentIds;

typedef struct {
    Placer public;
    Policy *policy;
    double scales[MAX_RESOURCES]; /* One over the most that any agent has. */
    Random draws;
    bool draws_ties;
    CardScorer scorer;
    KnownScores *known_scores;
    AgentIds *racks; /* The agents of each; NULL until a task prefers one. */
    VECTOR(Tentative) tentative;
    NodeSnapshots saved; /* The agent's room before each of those. */
} PlacerState;

/* The search for one task's agent. */
typedef struct {
    DominanceSearch search;
    PlacerState *state;
    const Ask *ask;
    BackfillReservation *reservation;
    Random draws;
    KnownScore *known; /* By agent; or NULL. */
} AgentChoice;

static bool scores_cards(const Placer *placer) {
    return placer->rule == PLACE_FGD || placer->rule == PLACE_GPU_PACKING;
}

/* The order of first, best and worst fit, which is the same for every task. Under the other rules
 * it is only the order in which the index offers agents, and comes before any rank of tier 0. */
static Rank rank_by_free(const void *context, AgentId agent) {
    const PlacerState *state = context;
    PlacementRule rule = state->public.rule;
    if (rule == PLACE_FIRST_FIT) return (Rank){.tie = agent};
    const NodeFree *node = cluster_node(state->public.cluster, agent);
    double free = 0;
    for (uint32_t r = 0; r < node->width; r++) free += node->free[r] * state->scales[r];
    if (rule == PLACE_BEST_FIT) return (Rank){.key = free, .tie = agent};
    return (Rank){.tier = rule == PLACE_WORST_FIT ? 0 : -1, .key = -free, .tie = agent};
}

static double score_of(const PlacerState *state, const Ask *ask, AgentId agent,
                       const double *free) {
    const Engine *engine = state->public.cluster->engine;
    if (state->public.rule == PLACE_BY_SCORE)
        return policy_score(state->policy, ask->stage,
                            &(AllocsimAgent){agent, engine->agents[agent].capacity, free});
    double product = 0;
    for (uint32_t r = 0; r < engine->width; r++)
        /* NOLINTNEXTLINE(clang-analyzer-core.Undefined*): it forgets that the width is fixed. */
        product += ask->demand[r] * state->scales[r] * (free[r] * state->scales[r]);
    return product;
}

/* For an agent that accepts the task. Where cards are not shared there is nothing to choose. */
static CardChoice choose_cards(const AgentChoice *choice, AgentId agent) {
    const NodeFree *node = cluster_node(choice->state->public.cluster, agent);
    CardChoice cards = {0};
    g_autoptr(Bag) granted = NULL;
    if (node->cards > 0 && node_free_pick(node, choice->ask, &granted))
        node_free_choose_cards(node, choice->ask, choice->reservation, agent, granted, &cards);
    return cards;
}

static double score_by_cards(const AgentChoice *choice, AgentId agent) {
    uint64_t revision = choice->state->public.cluster->agents[agent].revision;
    if (choice->known != NULL && revision < choice->known[agent].until)
        return choice->known[agent].score;
    CardChoice cards = choose_cards(choice, agent);
    double score = card_score(&choice->state->scorer, choice->ask, agent, &cards);
    if (choice->known != NULL) choice->known[agent] = (KnownScore){score, revision + 1};
    return score;
}

static Rank rank_by_rule(const AgentChoice *choice, AgentId agent) {
    const Placer *placer = &choice->state->public;
    if (placer->rule < PLACE_RANDOM) return rank_by_free(placer, agent);
    if (placer->rule == PLACE_RANDOM) {
        Random draw = random_fork(choice->draws, agent);
        return (Rank){.key = random_unit(&draw), .tie = agent};
    }
    if (scores_cards(placer)) return (Rank){.key = -score_by_cards(choice, agent), .tie = agent};
    const double *free = cluster_node(placer->cluster, agent)->free;
    return (Rank){.key = -score_of(choice->state, choice->ask, agent, free), .tie = agent};
}

/* The agent of the lowest rank is taken. A tie that is drawn is above any agent's id, which the
 * index takes for its least. */
static Rank rank_of(const AgentChoice *choice, AgentId agent) {
    Rank rank = rank_by_rule(choice, agent);
    if (choice->state->draws_ties) rank.tie = random_fork(choice->draws, agent).state | NO_ID;
    return rank;
}

static bool accepts(const AgentChoice *choice, AgentId agent) {
    return cluster_accepts(choice->state->public.cluster, choice->ask, choice->reservation, agent);
}

static bool judge_agent(DominanceSearch *search, const DominanceNode *entry, Rank *rank) {
    const AgentChoice *choice = (AgentChoice *)search;
    if (!accepts(choice, entry->id)) return false;
    *rank = rank_of(choice, entry->id);
    return true;
}

/* For the index, where scores follow what is free: no agent below a node has more free than minus
 * its point, so none scores higher than that would. Of agents at one point, the first has the
 * lowest id. */
static bool could_score_higher(DominanceSearch *search, const DominanceNode *node) {
    const AgentChoice *choice = (AgentChoice *)search;
    if (search->found == NULL) return true;
    double free[MAX_RESOURCES];
    for (uint32_t r = 0; r < choice->state->public.cluster->width; r++) free[r] = -node->point[r];
    Rank bound = {.key = -score_of(choice->state, choice->ask, node->first->id, free),
                  .tie = dominance_is_one_point(node) ? node->first->id : 0};
    return rank_before(&bound, &search->rank);
}

/* Every agent that accepts is as likely as any other to be the first of these that does. Where few
 * do, the index soon finds them all. */
static AgentId probe_at_random(const AgentChoice *choice) {
    uint32_t count = choice->state->public.cluster->count;
    Random draws = random_fork(choice->draws, NO_ID);
    for (uint64_t tries = 0; tries * tries < 4 * (uint64_t)count; tries++) {
        AgentId agent = random_below(&draws, count);
        if (accepts(choice, agent)) return agent;
    }
    return NO_ID;
}

static AgentId choose_anywhere(AgentChoice *choice) {
    const Placer *placer = &choice->state->public;
    if (placer->rule < PLACE_RANDOM && !choice->state->draws_ties)
        return agent_index_first(placer->index, choice->ask, choice->reservation);
    DominanceSearch *search = &choice->search;
    search->judge = judge_agent;
    if (placer->rule == PLACE_RANDOM) {
        AgentId agent = probe_at_random(choice);
        if (agent != NO_ID) return agent;
    } else if (placer->rule == PLACE_DOT_PRODUCT ||
               (placer->rule == PLACE_BY_SCORE &&
                (choice->state->policy->hooks->flags & ALLOCSIM_SCORE_FOLLOWS_FREE) != 0)) {
        search->admits = could_score_higher;
    }
    agent_index_search(placer->index, choice->ask, search);
    return search->found == NULL ? NO_ID : search->found->id;
}

typedef struct {
    AgentId agent;
    Rank rank;
} BestAgent;

static void consider_agents(const AgentChoice *choice, const AgentId *agents, uint32_t count,
                            BestAgent *best) {
    for (uint32_t i = 0; i < count; i++) {
        if (!accepts(choice, agents[i])) continue;
        Rank rank = rank_of(choice, agents[i]);
        if (best->agent == NO_ID || rank_before(&rank, &best->rank))
            *best = (BestAgent){agents[i], rank};
    }
}

static void consider_rack(const AgentChoice *choice, RackId rack, BestAgent *best) {
    PlacerState *state = choice->state;
    const Scenario *scenario = state->public.cluster->engine->scenario;
    if (names_count(scenario->racks) == 1) return; /* It is no nearer than anywhere else. */
    if (state->racks == NULL) {
        Owner *owner = state->public.cluster->engine->owner;
        state->racks = OWN_NEW(owner, AgentIds, names_count(scenario->racks));
        for (RackId id = 0; id < names_count(scenario->racks); id++)
            OWN_VECTOR(owner, state->racks[id]);
        for (AgentId id = 0; id < scenario->agents.count; id++)
            VECTOR_PUSH(state->racks[scenario->agents.at[id].rack], id);
    }
    consider_agents(choice, state->racks[rack].at, state->racks[rack].count, best);
}

/* Preferred agents, then preferred racks, then the racks of the preferred agents. */
static AgentId choose_preferred(const AgentChoice *choice, const Constraints *constraints) {
    const AgentSpec *agents = choice->state->public.cluster->engine->scenario->agents.at;
    BestAgent best = {.agent = NO_ID};
    consider_agents(choice, constraints->agents, constraints->agent_count, &best);
    if (best.agent != NO_ID) return best.agent;
    for (uint32_t i = 0; i < constraints->rack_count; i++)
        consider_rack(choice, constraints->racks[i], &best);
    if (best.agent != NO_ID) return best.agent;
    for (uint32_t i = 0; i < constraints->agent_count; i++)
        consider_rack(choice, agents[constraints->agents[i]].rack, &best);
    return best.agent;
}

/* For the stage's waiting task of this number. */
static inline AgentChoice begin_choice(PlacerState *state, const Ask *ask,
                                       BackfillReservation *reservation, uint32_t task) {
    const Stage *stage = ask->stage;
    AgentChoice choice = {.state = state, .ask = ask, .reservation = reservation};
    if (state->public.rule == PLACE_RANDOM || state->draws_ties) {
        /* The draws depend on nothing but which task they are for, and when. */
        Random draws = random_fork(state->draws, (uint64_t)state->public.cluster->engine->now);
        draws = random_fork(random_fork(draws, stage->job->sequence), stage->index);
        choice.draws = random_fork(draws, stage->waiting - state->public.proposed - task);
    }
    if (G_UNLIKELY(state->known_scores != NULL) && reservation == NULL)
        choice.known = known_scores_of(state->known_scores, stage->spec->demand);
    return choice;
}

/* Or NO_ID. */
static AgentId choose_agent(AgentChoice *choice) {
    const Constraints *constraints = choice->ask->stage->spec->constraints;
    AgentId agent = constraints != NULL ? choose_preferred(choice, constraints) : NO_ID;
    return agent != NO_ID ? agent : choose_anywhere(choice);
}

/* Any usable card is as likely as another to get a fraction. */
static void draw_cards(const AgentChoice *choice, CardChoice *cards) {
    const Bag *demand = choice->ask->stage->spec->demand;
    Random draws = random_stream(choice->draws.state, "card");
    DEVICE_FOREACH (device, demand->space) {
        if (!card_need_is_fraction(cards_needed(device, demand))) continue;
        uint32_t seen = 0;
        CARD_FOREACH (card, &cards->usable, device)
            if (random_below(&draws, ++seen) == 0) card_set_move(&cards->cards, device, card);
    }
    choice->state->public.cluster->engine->drew_random = true;
}

static void bind_cards(const AgentChoice *choice, Binding *binding) {
    const PlacerState *state = choice->state;
    if (G_LIKELY(cluster_node(state->public.cluster, binding->agent)->cards == 0)) return;
    CardChoice cards = choose_cards(choice, binding->agent);
    if (state->public.rule == PLACE_RANDOM) draw_cards(choice, &cards);
    if (state->public.rule == PLACE_FGD)
        card_score(&state->scorer, choice->ask, binding->agent, &cards);
    binding->cards = cards.cards;
}

static void reset_bindings(Placer *placer, uint32_t count) {
    for (uint32_t i = 0; i < placer->bindings.count; i++) bag_unref(placer->bindings.at[i].granted);
    placer->bindings.count = 0;
    for (uint32_t i = 0; i < count; i++) VECTOR_PUSH(placer->bindings, (Binding){0});
}

static void bind_task(PlacerState *state, const Ask *ask, AgentId agent, Binding *binding) {
    const NodeFree *node = cluster_node(state->public.cluster, agent);
    binding->agent = agent;
    if (node->itemized) node_free_pick_items(node, ask, &binding->granted);
    if (state->public.rule == PLACE_BY_SCORE && state->tentative.count == 0)
        state->public.score = score_of(state, ask, agent, node->free);
}

static void charge_reservation(BackfillReservation *reservation, const Ask *ask,
                               const Binding *binding, int sign) {
    if (reservation == NULL) return;
    Ask pinned = ask_on_cards(ask, &binding->cards);
    reservation->charge(reservation, &pinned, binding->agent, binding->granted, sign);
}

/* An agent that is to get no more of the gang is left with less than nothing. */
static void take_tentatively(PlacerState *state, const Ask *ask, BackfillReservation *reservation,
                             const Binding *binding, bool no_more) {
    NodeFree *node = cluster_node(state->public.cluster, binding->agent);
    node_snapshot(&state->saved, node);
    VECTOR_PUSH(state->tentative, (Tentative){ask, binding});
    charge_reservation(reservation, ask, binding, 1);
    Ask pinned = ask_on_cards(ask, &binding->cards);
    node_free_take(node, &pinned, binding->granted, 1);
    for (uint32_t r = 0; no_more && r < node->width; r++) node->free[r] = -1;
    cluster_note_change(state->public.cluster, binding->agent);
}

static void roll_back(PlacerState *state, BackfillReservation *reservation) {
    ClusterState *cluster = state->public.cluster;
    for (uint32_t i = state->tentative.count; i-- > 0;) {
        const Binding *binding = state->tentative.at[i].binding;
        node_free_assign(cluster_node(cluster, binding->agent), slots_at(&state->saved.nodes, i));
        cluster_note_change(cluster, binding->agent);
        charge_reservation(reservation, state->tentative.at[i].ask, binding, -1);
    }
    state->tentative.count = 0;
    node_snapshots_drop(&state->saved);
}

/* Places the members that spread, or else the others. */
static bool place_members(PlacerState *state, const Ask *gang, BackfillReservation *reservation,
                          bool spread) {
    Binding *bindings = state->public.bindings.at;
    for (const Ask *member = gang; member != NULL;
         bindings += member->tasks, member = member->next) {
        for (uint32_t i = 0; member->spread == spread && i < member->tasks; i++) {
            AgentChoice choice = begin_choice(state, member, reservation, i);
            AgentId agent = choose_agent(&choice);
            if (agent == NO_ID) return false;
            bind_task(state, member, agent, &bindings[i]);
            bind_cards(&choice, &bindings[i]);
            bool is_last = state->tentative.count + 1 == state->public.bindings.count;
            if (!is_last) take_tentatively(state, member, reservation, &bindings[i], spread);
        }
    }
    return true;
}

/* Where an earlier member took the only place of a later one, a search may still succeed. */
static bool place_by_packing(PlacerState *state, const Ask *gang,
                             BackfillReservation *reservation) {
    const ClusterState *cluster = state->public.cluster;
    reset_bindings(&state->public, ask_tasks(gang));
    Binding *binding = state->public.bindings.at;
    if (!gang_pack_nodes(cluster, gang, NULL, cluster->engine->now, reservation, binding))
        return false;
    for (const Ask *member = gang; member != NULL; member = member->next) {
        for (uint32_t i = 0; i < member->tasks; i++, binding++) {
            bind_task(state, member, binding->agent, binding);
            take_tentatively(state, member, NULL, binding, false);
        }
    }
    roll_back(state, NULL);
    return true;
}

bool placer_choose(Placer *placer, const Ask *ask, BackfillReservation *reservation) {
    g_assert(ask->stage != NULL && ask->tasks > 0);
    PlacerState *state = (PlacerState *)placer;
    g_assert(ask->stage != NULL);
    if (!ask_is_one_task(ask)) {
        for (const Ask *member = ask; member != NULL; member = member->next)
            if (!agent_index_has_places(placer->index, member, reservation)) return false;
        reset_bindings(placer, ask_tasks(ask));
        bool placed = place_members(state, ask, reservation, false) &&
                      place_members(state, ask, reservation, true);
        roll_back(state, reservation);
        return placed || (ask->next != NULL && place_by_packing(state, ask, reservation));
    }
    AgentChoice choice = begin_choice(state, ask, reservation, 0);
    AgentId agent = choose_agent(&choice);
    if (agent == NO_ID) return false;
    reset_bindings(placer, 1);
    bind_task(state, ask, agent, placer->bindings.at);
    bind_cards(&choice, placer->bindings.at);
    return true;
}

/* Like tasks can be counted, unless each that is placed changes what a reservation allows. */
bool placer_fits(Placer *placer, const Ask *ask, BackfillReservation *reservation) {
    if (ask->next != NULL || (ask->tasks > 1 && ask->stage != NULL && reservation != NULL))
        return placer_choose(placer, ask, reservation);
    return agent_index_has_places(placer->index, ask, reservation);
}

static bool start_tasks(Placer *placer, const Ask *ask, BackfillReservation *reservation) {
    Engine *engine = placer->cluster->engine;
    while (placer_choose(placer, ask, reservation)) {
        Binding *first = placer->bindings.at;
        if (!ask_is_one_task(ask)) return engine_start_gang(engine, ask->stage, first);
        if (!cluster_confirms(placer->cluster, ask, first->agent) ||
            !cluster_confirms_cards(placer->cluster, ask, first))
            continue;
        first->task = engine_start_task(engine, ask->stage, first);
        return first->task != NULL;
    }
    return false;
}

bool placer_start(Placer *placer, const Ask *ask, BackfillReservation *reservation) {
    if (!start_tasks(placer, ask, reservation)) return false;
    const Binding *binding = placer->bindings.at;
    for (; ask != NULL; ask = ask->next) {
        for (uint32_t i = 0; i < ask->tasks; i++, binding++) {
            charge_reservation(reservation, ask, binding, 1);
            cluster_charge(placer->cluster, binding->task, 1);
        }
    }
    return true;
}

static PlacementRule rule_of(const Scenario *scenario, const Policy *policy) {
    if (policy->hooks->score != NULL) return PLACE_BY_SCORE;
    PlacementRule rule = PLACE_FIRST_FIT;
    while (scenario->placement != NULL && strcmp(placement_names[rule], scenario->placement) != 0)
        rule++;
    return rule;
}

static bool ask_filter(void *policy, const Stage *stage, AgentId agent) {
    return policy_allows(policy, stage, agent);
}

static void placer_clear(PlacerState *state) {
    reset_bindings(&state->public, 0);
    g_free(state->public.bindings.at);
    g_free(state->tentative.at);
    node_snapshots_clear(&state->saved);
}

Placer *placer_new(ClusterState *cluster, Policy *policy) {
    Engine *engine = cluster->engine;
    const Scenario *scenario = engine->scenario;
    PlacerState *state = OWN_NEW(engine->owner, PlacerState, 1);
    *state = (PlacerState){.public = {cluster, rule_of(scenario, policy)},
                           .policy = policy,
                           .draws = random_stream(engine->seed, "placement"),
                           .saved = node_snapshots_new(cluster->width)};
    for (ResourceId r = 0; r < cluster->width; r++) {
        double largest = 0;
        for (AgentId id = 0; id < cluster->count; id++)
            largest = fmax(largest, bag_total(scenario->agents.at[id].resources, r));
        state->scales[r] = largest > 0 ? 1 / largest : 0;
    }
    if (policy->hooks->filter != NULL) cluster->filter = ask_filter;
    cluster->filter_context = policy;
    state->public.index = agent_index_new(cluster, rank_by_free, state);
    engine->drew_random |= state->public.rule == PLACE_RANDOM && cluster->count > 1;
    if (scores_cards(&state->public)) {
        state->scorer = card_scorer_new(cluster, state->public.rule == PLACE_FGD, true);
        state->known_scores = known_scores_new(cluster);
    }
    return OWN(engine->owner, state, placer_clear);
}

void placer_set_scoring(Placer *placer, bool draws_ties, bool truncates) {
    PlacerState *state = (PlacerState *)placer;
    state->draws_ties =
        draws_ties && placer->rule != PLACE_FIRST_FIT && placer->rule != PLACE_RANDOM;
    state->scorer.truncates = truncates;
    placer->cluster->engine->drew_random |= state->draws_ties && placer->cluster->count > 1;
}

void placer_prefetch(const Placer *placer, AgentId agent) {
    prefetch_bytes(cluster_node(placer->cluster, agent), placer->cluster->node_free_size);
    prefetch(&placer->cluster->agents[agent].changed);
    agent_index_prefetch(placer->index, agent);
}

bool placer_verify(Placer *placer, GError **error) {
    return cluster_verify(placer->cluster, error) && agent_index_verify(placer->index, error);
}
