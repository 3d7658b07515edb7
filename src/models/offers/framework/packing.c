/* How a framework fills an offer: again and again, with its first waiting task that fits. */
#include "models/offers/framework/framework.h"

typedef struct {
    BacklogJudge judge;
    Master *master;
    const Offer *offer;
    VECTOR(const BacklogStage *) refused_falsely; /* By the search under way: each shape's first. */
} OfferPacker;

static Locality locality_on(const Master *master, const Stage *stage, AgentId agent) {
    return constraints_locality(stage->spec->constraints, master->engine->scenario->agents.at,
                                agent);
}

static bool waits_for_locality(const Master *master, const Stage *stage, Time ready,
                               AgentId agent) {
    Locality locality = locality_on(master, stage, agent);
    if (!locality_is_away(locality)) return false;
    Time delay = behaviour_of(master, stage)->locality_delay;
    if (locality == LOCALITY_OFF_SWITCH && stage->spec->constraints->agent_count > 0)
        delay = time_add(delay, delay);
    return master->engine->now < time_add(ready, delay);
}

bool stage_waits_for_locality(const Master *master, const Stage *stage, AgentId agent) {
    return waits_for_locality(master, stage, stage->ready, agent);
}

bool stage_avoids_window(const Master *master, const Stage *stage, AgentId agent) {
    Time window = master->engine->agents[agent].window_start;
    return window != TIME_FOREVER && behaviour_of(master, stage)->drains &&
           time_add(master->engine->now, stage->spec->estimate) > window;
}

/* The fit test on the exact amounts, which like `bag_pick` keeps revocable amounts apart. */
static bool fits_exactly(const Bag *available, const Bag *demand) {
    BAG_FOREACH_SCALAR (wanted, demand) {
        Exact sums[2] = {0, 0};
        BAG_FOREACH_SCALAR (entry, available) {
            const Tag *tag = &available->space->tags.at[entry->tag];
            if (entry->resource == wanted->resource && tag->volume == NULL)
                sums[tag->revocable] += entry->exact;
        }
        if (MAX(sums[0], sums[1]) < wanted->exact) return false;
    }
    return true;
}

static bool has_items(const Bag *available, const Bag *demand) {
    g_autoptr(Bag) items = NULL;
    BAG_FOREACH (entry, demand)
        if (!entry->is_scalar) bag_add_entry(demand->space, &items, *entry);
    return bag_would_hold(available, items);
}

static bool fits(OfferPacker *packer, const BacklogStage *stage) {
    const Bag *unbound = packer->offer->unbound;
    Bag *demand = stage->stage->spec->demand;
    bool fits_as_rounded = bag_would_hold(unbound, demand);
    if (G_LIKELY(packer->master->engine->space->arithmetic != ARITHMETIC_FLOAT))
        return fits_as_rounded;
    if (!fits_exactly(unbound, demand)) return false;
    if (!fits_as_rounded && has_items(unbound, demand)) VECTOR_PUSH(packer->refused_falsely, stage);
    return fits_as_rounded;
}

bool stage_meets_peer(const Master *master, const Stage *stage, AgentId agent) {
    if (!stage->spec->spread) return false;
    for (const Offer *offer = offers_on(master, agent); offer; offer = offer->on_agent.next) {
        for (uint32_t i = 0; i < offer->bindings.count; i++) {
            const Stage *bound = offer->bindings.at[i].stage->stage;
            if (bound->spec->spread && gang_first(bound) == gang_first(stage)) return true;
        }
    }
    return !engine_spread_allows(master->engine, stage, agent);
}

static bool may_go_now(const Master *master, const Stage *stage, AgentId agent) {
    return !stage_avoids_window(master, stage, agent) && !stage_meets_peer(master, stage, agent) &&
           (stage->spec->constraints == NULL || !stage_waits_for_locality(master, stage, agent));
}

/* The first at or below `at` in a heap of stages that may go now, if it is before `best`. */
static BacklogStage *first_to_go(const Master *master, AgentId agent, BacklogStage *const *heap,
                                 uint32_t count, uint32_t at, BacklogStage *best) {
    if (at >= count || (best != NULL && backlog_before(best, heap[at]))) return best;
    if (may_go_now(master, heap[at]->stage, agent)) return heap[at];
    /* One behind it may be shorter, or may have waited for longer. */
    best = first_to_go(master, agent, heap, count, 2 * at + 1, best);
    return first_to_go(master, agent, heap, count, 2 * at + 2, best);
}

static bool suits(BacklogJudge *judge, const Constraints *constraints) {
    const OfferPacker *packer = (OfferPacker *)judge;
    const Engine *engine = packer->master->engine;
    AgentId agent = packer->offer->agent;
    return constraints_allow(constraints, engine->agents[agent].attributes) &&
           !(subscription_insists(&packer->master->subscriptions[packer->offer->account]) &&
             locality_is_away(
                 constraints_locality(constraints, engine->scenario->agents.at, agent)));
}

static BacklogStage *choose(BacklogJudge *judge, BacklogStage *const *heap, uint32_t count,
                            Time earliest_ready) {
    OfferPacker *packer = (OfferPacker *)judge;
    const Master *master = packer->master;
    AgentId agent = packer->offer->agent;
    const Constraints *constraints = heap[0]->stage->spec->constraints;
    if (constraints != NULL &&
        (!constraints_allow(constraints, master->engine->agents[agent].attributes) ||
         waits_for_locality(master, heap[0]->stage, earliest_ready, agent)))
        return NULL;
    BacklogStage *chosen = first_to_go(master, agent, heap, count, 0, NULL);
    return chosen != NULL && fits(packer, heap[0]) ? chosen : NULL;
}

/* Only those count that a scan in order would have met before the stage that it took, if any. */
static void count_false_refusals(OfferPacker *packer, const BacklogStage *taken) {
    if (G_LIKELY(packer->refused_falsely.count == 0)) return;
    for (uint32_t i = 0; i < packer->refused_falsely.count; i++)
        packer->master->engine->rounding.false_refusals +=
            taken == NULL ||
            backlog_before(packer->refused_falsely.at[i], backlog_first_like(taken));
    g_clear_pointer(&packer->refused_falsely.at, g_free);
    packer->refused_falsely.count = packer->refused_falsely.room = 0;
}

static BacklogStage *search(OfferPacker *packer, const Backlog *backlog, const double *amounts) {
    BacklogStage *found = backlog_search(backlog, amounts, &packer->judge);
    count_false_refusals(packer, found);
    return found;
}

/* A gang that has begun and lacks a binding comes before all other gangs. */
static BacklogStage *find_gang(OfferPacker *packer, const Subscription *subscription,
                               const double *amounts) {
    const WaitingGang *gang = subscription->holders.first;
    while (gang != NULL && gang->unbound == 0) gang = gang->in_subscription.next;
    if (gang == NULL) return search(packer, &subscription->gangs, amounts);
    BacklogStage *member = gang->first;
    while (member != NULL &&
           (member->unbound == 0 || !choose(&packer->judge, &member, 1, member->stage->ready)))
        member = gang_next_member(packer->master, member);
    count_false_refusals(packer, NULL);
    return member;
}

static BacklogStage *find_next(Master *master, const Subscription *subscription,
                               const Offer *offer) {
    OfferPacker packer = {{suits, choose}, master, offer, {0}};
    double amounts[MAX_RESOURCES];
    subscription_measure(master, offer->unbound, amounts);
    BacklogStage *task = search(&packer, &subscription->tasks, amounts);
    BacklogStage *gang = find_gang(&packer, subscription, amounts);
    return task == NULL || (gang != NULL && backlog_before(gang, task)) ? gang : task;
}

void packing_count_thought(Master *master, FrameworkSession *session, const BacklogStage *stage) {
    MasterJob *job = slots_at(&master->jobs, stage->stage->job->slot);
    session->jobs += job->last_session != session->number;
    session->tasks++;
    job->last_session = session->number;
}

void packing_fill(Master *master, Offer *offer, bool away_too) {
    const Subscription *subscription = &master->subscriptions[offer->account];
    MasterFramework *framework = subscription->framework;
    while (subscription->unbound > 0 && offer->unbound != NULL &&
           offer->bindings.count < framework->behaviour.tasks_per_offer) {
        OfferBinding binding = {find_next(master, subscription, offer), NULL};
        if (binding.stage == NULL) return;
        const Stage *stage = binding.stage->stage;
        if (!away_too && stage->spec->constraints != NULL &&
            locality_is_away(locality_on(master, stage, offer->agent))) {
            framework->session.saw_preference = true;
            return;
        }
        bag_pick(offer->unbound, stage->spec->demand, &binding.taken);
        bag_subtract(&offer->unbound, binding.taken);
        VECTOR_PUSH(offer->bindings, binding);
        subscription_bind(master, binding.stage);
        packing_count_thought(master, &framework->session, binding.stage);
    }
}
