/* Rejects the jobs that no agent could ever hold: not now, and not after any event to come. */
#include "base/inlining.h"
#include "engine/internal.h"

/* What an agent is like for a stretch of the run. */
typedef struct AgentVersion AgentVersion;
struct AgentVersion {
    AgentSpec spec;
    Time until; /* When an event replaces or removes it. */
    Exact *capacity;
    Bag *items; /* Its resources with no regard to reservations. */
    AgentVersion *earlier;
};

/* Agents that are alike throughout. */
typedef struct {
    AgentVersion *last;
    uint64_t agents;
} AgentKind;

struct Feasibility {
    VECTOR(AgentKind *) kinds;
    const AgentKind **kind_of; /* By AgentId. */
    const Exact *lasting;      /* The capacity of an agent that stays to the end; or NULL. */
    Arena arena;
};

static guint history_hash(gconstpointer key) {
    const AgentVersion *version = key;
    return g_direct_hash(version->spec.resources) * 31 + g_direct_hash(version->spec.attributes.at);
}

static gboolean history_equal(gconstpointer a, gconstpointer b) {
    const AgentVersion *left = a;
    const AgentVersion *right = b;
    for (; left != NULL && right != NULL; left = left->earlier, right = right->earlier) {
        if (left->until != right->until || left->spec.resources != right->spec.resources ||
            left->spec.revocable != right->spec.revocable ||
            left->spec.attributes.at != right->spec.attributes.at ||
            left->spec.attributes.count != right->spec.attributes.count)
            return FALSE;
    }
    return left == right;
}

static AgentVersion *add_version(Arena *arena, const AgentSpec *spec, AgentVersion *earlier) {
    AgentVersion *version = ARENA_NEW(arena, AgentVersion, 1);
    *version = (AgentVersion){.spec = *spec, .until = TIME_FOREVER, .earlier = earlier};
    return version;
}

static void follow_event(Arena *arena, const Event *event, const AgentSpec *declared,
                         AgentVersion **last) {
    bool is_gone = (*last)->until != TIME_FOREVER;
    if (event->kind == EVENT_ADD_AGENT && is_gone) *last = add_version(arena, declared, *last);
    if (is_gone || (event->kind != EVENT_REMOVE_AGENT && event->kind != EVENT_UPDATE_AGENT)) return;
    (*last)->until = event->at;
    if (event->kind == EVENT_REMOVE_AGENT) return;
    *last = add_version(arena, &(*last)->spec, *last);
    if (event->sets_resources) (*last)->spec.resources = event->resources;
    if (event->sets_revocable) (*last)->spec.revocable = event->revocable;
    if (event->sets_attributes) (*last)->spec.attributes = event->attributes;
}

static AgentKind *add_kind(Feasibility *feasibility, const Engine *engine, AgentVersion *last) {
    for (AgentVersion **link = &last; *link != NULL; link = &(*link)->earlier) {
        AgentVersion *version = ARENA_NEW(&feasibility->arena, AgentVersion, 1);
        *version = **link;
        *link = version;
        version->capacity = ARENA_NEW(&feasibility->arena, Exact, engine->width);
        version->items = OWN(engine->owner, bag_unreserved(version->spec.resources), bag_unref);
        accounting_add_exact(engine, version->spec.resources, 1, version->capacity);
        if (internal(engine)->scheduler->uses_revocable)
            accounting_add_exact(engine, version->spec.revocable, 1, version->capacity);
    }
    AgentKind *kind = ARENA_NEW(&feasibility->arena, AgentKind, 1);
    kind->last = last;
    if (feasibility->lasting == NULL && last->until == TIME_FOREVER)
        feasibility->lasting = last->capacity;
    VECTOR_PUSH(feasibility->kinds, kind);
    return kind;
}

Feasibility *feasibility_new(const Engine *engine) {
    const Scenario *scenario = engine->scenario;
    const AgentSpec *agents = scenario->agents.at;
    Feasibility *feasibility = OWN_NEW(engine->owner, Feasibility, 1);
    OWN_VECTOR(engine->owner, feasibility->kinds);
    OWN(engine->owner, &feasibility->arena, arena_clear);
    g_auto(Arena) scratch = {0}; /* Only one history of each kind is kept. */
    g_autofree AgentVersion **histories = g_new(AgentVersion *, scenario->agents.count + 1);
    for (AgentId id = 0; id < scenario->agents.count; id++)
        histories[id] = add_version(&scratch, &agents[id], NULL);
    for (uint32_t i = 0; i < scenario->events.count; i++) {
        const Event *event = &scenario->events.at[i];
        for (uint32_t j = 0; j < event->agent_count; j++)
            follow_event(&scratch, event, &agents[event->agents[j]], &histories[event->agents[j]]);
    }
    feasibility->kind_of =
        ARENA_NEW(&feasibility->arena, const AgentKind *, scenario->agents.count + 1);
    g_autoptr(GHashTable) kinds = g_hash_table_new(history_hash, history_equal);
    for (AgentId id = 0; id < scenario->agents.count; id++) {
        AgentKind *kind = g_hash_table_lookup(kinds, histories[id]);
        if (kind == NULL) {
            kind = add_kind(feasibility, engine, histories[id]);
            g_hash_table_insert(kinds, histories[id], kind);
        }
        kind->agents++;
        feasibility->kind_of[id] = kind;
    }
    return feasibility;
}

static uint64_t tasks_on(const Engine *engine, const AgentVersion *version, const Bag *demand,
                         uint64_t enough) {
    BAG_FOREACH (entry, demand) {
        if (entry->is_scalar) continue;
        const BagEntry *offered = bag_find(version->items, TAG_PLAIN, entry->resource);
        if (offered == NULL || !intervals_contain(offered->members, entry->members)) return 0;
        enough = 1; /* No two tasks on one agent can have the same port. */
    }
    enough = tasks_that_fit(engine, version->capacity, demand, enough);
    if (!shares_cards(engine)) return enough;
    CardAmount cards[MAX_CARDS];
    cards_reset(cards, engine->space, version->capacity);
    return cards_count_places(cards, demand, enough);
}

uint64_t engine_count_places(const Engine *engine, const StageSpec *stage, uint64_t enough,
                             PlaceLimit *limit) {
    const Feasibility *feasibility = internal(engine)->feasibility;
    uint64_t places = 0;
    for (uint32_t i = 0; i < feasibility->kinds.count && places < enough; i++) {
        const AgentKind *kind = feasibility->kinds.at[i];
        uint64_t best = 0;
        for (const AgentVersion *version = kind->last;
             version != NULL && version->until > engine->now; version = version->earlier) {
            if (!constraints_allow(stage->constraints, version->spec.attributes)) continue;
            uint64_t here = tasks_on(engine, version, stage->demand, stage->spread ? 1 : enough);
            if (limit != NULL && here > best) here = limit->places(limit, &version->spec, here);
            best = MAX(best, here);
        }
        places += best * kind->agents;
    }
    return places;
}

static bool is_barred_by_attributes(const Feasibility *feasibility, const StageSpec *stage) {
    for (uint32_t i = 0; i < feasibility->kinds.count; i++)
        for (const AgentVersion *version = feasibility->kinds.at[i]->last; version != NULL;
             version = version->earlier)
            if (constraints_allow(stage->constraints, version->spec.attributes)) return false;
    return feasibility->kinds.count > 0;
}

/* The usual stage asks for amounts alone, and the first agent has them. */
static bool surely_fits(const Engine *engine, const StageSpec *stage) {
    const Exact *capacity = internal(engine)->feasibility->lasting;
    if (capacity == NULL || (stage->gang && stage->tasks > 1) || stage->constraints != NULL ||
        shares_cards(engine))
        return false;
    BAG_FOREACH (entry, stage->demand)
        if (!entry->is_scalar ||
            amount_truth(engine->space, entry->booked, entry->exact) > capacity[entry->resource])
            return false;
    return true;
}

OUT_OF_LINE static const char *refuses_stage(const Engine *engine, const StageSpec *stage) {
    uint64_t needed = stage->gang ? stage->tasks : 1;
    uint64_t places = engine_count_places(engine, stage, needed, NULL);
    if (places >= needed) return NULL;
    if (places > 0)
        return stage->spread ? "a gang has more tasks than there are agents to spread them over"
                             : "a gang does not fit in the cluster";
    return is_barred_by_attributes(internal(engine)->feasibility, stage)
               ? "no agent has the attributes that a task requires"
               : "a task fits no agent";
}

static CardAmount *card_changes(const AgentBins *agents, AgentId agent) {
    return agents->card_changes + (size_t)agent * agents->engine->space->devices.cards;
}

/* What the packed tasks leave free on the cards of an agent that the stage may use. */
static const CardAmount *cards_left(const AgentBins *agents, const StageSpec *stage, AgentId agent,
                                    CardAmount *left) {
    const Engine *engine = agents->engine;
    Exact room[MAX_RESOURCES];
    const CardAmount *before = engine_cards(engine, agent);
    if (agents->are_idle && agents->room(engine, stage, agent, room)) {
        cards_reset(left, engine->space, room);
        before = left;
    }
    for (uint32_t card = 0; card < engine->space->devices.cards; card++)
        left[card] = before[card] + card_changes(agents, agent)[card];
    return left;
}

/* What is given back is the stage's newest there. */
static void take_cards(AgentBins *agents, const StageSpec *stage, AgentId agent, int64_t tasks) {
    for (; tasks > 0; tasks--) {
        CardAmount left[MAX_CARDS];
        PackedCards packed = {.stage = stage, .agent = agent};
        (void)cards_choose(cards_left(agents, stage, agent, left), stage->demand, NULL,
                           &packed.cards);
        cards_take(card_changes(agents, agent), stage->demand, &packed.cards, 1);
        VECTOR_PUSH(agents->packed, packed);
    }
    for (uint32_t i = agents->packed.count; tasks < 0 && i-- > 0;) {
        PackedCards *packed = &agents->packed.at[i];
        if (packed->stage != stage || packed->agent != agent) continue;
        cards_take(card_changes(agents, agent), stage->demand, &packed->cards, -1);
        *packed = agents->packed.at[--agents->packed.count];
        tasks++;
    }
}

static uint32_t fit_in_agent(GangBins *bins, const StageSpec *stage, AgentId agent,
                             uint32_t enough) {
    const AgentBins *agents = (AgentBins *)bins;
    const Engine *engine = agents->engine;
    Exact room[MAX_RESOURCES];
    if (!agents->room(engine, stage, agent, room)) return 0;
    for (ResourceId r = 0; r < engine->width; r++)
        room[r] -= agents->taken[(size_t)agent * engine->width + r];
    uint64_t tasks = tasks_that_fit(engine, room, stage->demand, enough);
    CardAmount left[MAX_CARDS];
    if (shares_cards(engine))
        tasks = cards_count_places(cards_left(agents, stage, agent, left), stage->demand, tasks);
    return (uint32_t)tasks;
}

static void take_from_agent(GangBins *bins, const StageSpec *stage, AgentId agent, int64_t tasks) {
    AgentBins *agents = (AgentBins *)bins;
    if (shares_cards(agents->engine)) take_cards(agents, stage, agent, tasks);
    accounting_add_exact(agents->engine, stage->demand, (int)tasks,
                         agents->taken + (size_t)agent * agents->engine->width);
}

bool pack_on_agents(AgentBins bins, const JobSpec *job, const uint32_t *tasks, AgentId *agents) {
    bins.bins = (GangBins){bins.engine->scenario->agents.count, fit_in_agent, take_from_agent};
    g_autofree Exact *taken = g_new0(Exact, (size_t)bins.bins.count * bins.engine->width + 1);
    bins.taken = taken;
    size_t cards = shares_cards(bins.engine) ? bins.engine->space->devices.cards : 0;
    g_autofree CardAmount *changes = g_new0(CardAmount, bins.bins.count * cards + 1);
    bins.card_changes = changes;
    bool packed = gang_pack(job, tasks, &bins.bins, agents);
    g_free(bins.packed.at);
    return packed;
}

/* The most of each resource that the agent will have while the stage may use it. */
static bool best_room(const Engine *engine, const StageSpec *stage, AgentId agent, Exact *room) {
    bool usable = false;
    for (const AgentVersion *version = internal(engine)->feasibility->kind_of[agent]->last;
         version != NULL && version->until > engine->now; version = version->earlier) {
        if (!constraints_allow(stage->constraints, version->spec.attributes)) continue;
        for (ResourceId r = 0; r < engine->width; r++)
            room[r] = usable ? MAX(room[r], version->capacity[r]) : version->capacity[r];
        usable = true;
    }
    return usable;
}

const char *feasibility_refuses(const Engine *engine, const JobSpec *job) {
    for (uint32_t i = 0; i < job->stage_count; i++) {
        if (surely_fits(engine, &job->stages[i])) continue;
        const char *reason = refuses_stage(engine, &job->stages[i]);
        if (reason != NULL) return reason;
    }
    if (job->together &&
        !pack_on_agents((AgentBins){.engine = engine, .room = best_room, .are_idle = true}, job,
                        NULL, NULL))
        return "a gang does not fit in the cluster";
    return NULL;
}
