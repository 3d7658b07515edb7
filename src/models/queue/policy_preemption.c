/* `preemption: policy`, the rule of Tiresias's simulator on any number of agents.
 *
 * All stages, running or not, are in one order, and the cluster is handed out from the front. A
 * waiting task that does not fit displaces tasks from the back of the order until it does, and is
 * passed over if that cannot be. A displaced task gets its own turn: it stays where it is if it
 * still fits there, and is otherwise stopped, and then waits like any other.
 *
 * Starts are only proposed until every displaced task has had its turn. So a pass stops no task
 * twice, and none that it starts; and no pass asks for another at the same instant. */
#include "engine/progress.h"
#include "models/queue/fast/failed_asks.h"
#include "models/queue/fast/reach.h"
#include "models/queue/internal.h"
#include "sched/proposal.h"

/* A running task, which stands for its gang. */
typedef struct {
    Task *task;
    const RunningStage *running;
} RankedTask;

typedef struct {
    PendingStage *pending;
    AgentId agent;
    CardSet cards;
} ProposedTask;

struct PolicyPreemption {
    PendingTest untried;
    QueueState *state;
    Proposal proposal;
    WhatIf what_if;
    VECTOR(RankedTask) displaced, candidates;
    VECTOR(ProposedTask) proposed; /* In order. The tasks of a gang are side by side. */
    uint32_t *marks;               /* By agent: scratch, and 0 between uses. */
    bool for_guarantees;           /* This round serves only what lies within a guarantee. */
    /* Of the stages, outside any guarantee, that the last pass left waiting for victims to save. */
    VECTOR(RoleId) nominated_roles;
    FailedAsks *failed;
    Reach *reach;
};

/* Goes through the tasks that a stage may displace, from the back of the order. */
typedef struct {
    const Rank *rank;
    RoleId role;
    const Ask *entitled; /* If a guarantee lets it displace tasks that are ahead of it too. */
    uint32_t position;
    Task *next;
} Cursor;

static Cursor cursor_for(const PolicyPreemption *pass, const Rank *rank, RoleId role,
                         const Ask *ask) {
    return (Cursor){rank, role, pass->for_guarantees ? ask : NULL,
                    pass->state->running->stages.count, NULL};
}

static bool may_displace(PolicyPreemption *pass, const Cursor *cursor, RankedTask candidate) {
    const Task *task = candidate.task;
    const Quotas *quotas = pass->state->quotas;
    if (!candidate.running->preemptible || proposal_has_vacated(&pass->proposal, task))
        return false;
    if (!quotas->has_guarantees) return true;
    return !quotas_protect(quotas, task, cursor->role) &&
           ((rank_before(cursor->rank, &candidate.running->rank) &&
             !quotas_let_work_first(quotas, task)) ||
            (cursor->entitled != NULL && task->start < pass->state->engine->now &&
             quotas_entitle(quotas, cursor->entitled, task->stage->job->role)));
}

static bool next_candidate(PolicyPreemption *pass, Cursor *cursor, RankedTask *candidate) {
    RunningStage *const *stages = pass->state->running->stages.at;
    do {
        if (cursor->next == NULL) {
            if (cursor->position == 0) return false;
            const RunningStage *running = stages[--cursor->position];
            if (cursor->entitled == NULL && !rank_before(cursor->rank, &running->rank))
                return false;
            cursor->next = running->first_task;
        }
        *candidate = (RankedTask){cursor->next, stages[cursor->position]};
        cursor->next = candidate->running->is_gang ? NULL : cursor->next->in_stage.next;
    } while (!may_displace(pass, cursor, *candidate));
    return true;
}

static void displace(PolicyPreemption *pass, RankedTask candidate) {
    proposal_vacate(&pass->proposal, candidate.task, 1);
    VECTOR_PUSH(pass->displaced, candidate);
}

static void undo_displacing(PolicyPreemption *pass, uint32_t first) {
    while (pass->displaced.count > first)
        proposal_vacate(&pass->proposal, pass->displaced.at[--pass->displaced.count].task, -1);
}

/* Those from `first` on that fit in what is left go back. They may be displaced again. */
static void reprieve(PolicyPreemption *pass, uint32_t first) {
    RankedTask *displaced = pass->displaced.at;
    for (uint32_t i = pass->displaced.count; i-- > first;)
        if (proposal_reinstate(&pass->proposal, displaced[i].task))
            displaced[i] = displaced[--pass->displaced.count];
}

/* A waiting stage's turn. */

/* The agents that one more task of a stage may be proposed for. */
typedef struct {
    BackfillReservation filter;
    const PolicyPreemption *pass;
    bool free_now; /* Only room that no task is still saving in. */
} ProposalFilter;

static bool may_propose(BackfillReservation *filter, const Ask *ask, AgentId agent, Bag *granted) {
    (void)granted;
    const ProposalFilter *own = (ProposalFilter *)filter;
    const Engine *engine = own->pass->state->engine;
    for (uint32_t i = own->pass->proposed.count; ask->spread && i-- > 0;) {
        const ProposedTask *task = &own->pass->proposed.at[i];
        if (task->agent == agent && task->pending->ask.stage == ask->stage) return false;
    }
    return !own->free_now ||
           (point_within(ask->demand, engine->agents[agent].free, engine->width) &&
            (ask->cards == NULL ||
             cards_hold(engine_cards(engine, agent), ask->stage->spec->demand, ask->cards)));
}

static void charge_nothing(BackfillReservation *filter G_GNUC_UNUSED, const Ask *ask G_GNUC_UNUSED,
                           AgentId agent G_GNUC_UNUSED, Bag *granted G_GNUC_UNUSED,
                           int sign G_GNUC_UNUSED) {}

static bool choose_agents(const PolicyPreemption *pass, const Ask *ask) {
    Placer *placer = pass->state->placer;
    ProposalFilter now = {{.allows = may_propose, .charge = charge_nothing}, pass, true};
    ProposalFilter later = {now.filter, pass, false};
    return (pass->state->engine->tasks_saving > 0 && placer_choose(placer, ask, &now.filter)) ||
           placer_choose(placer, ask, ask->spread ? &later.filter : NULL);
}

static void suppose_gone(PolicyPreemption *pass, RankedTask candidate, int sign) {
    bool is_lone = candidate.running->is_lone;
    for (const Task *peer = is_lone ? candidate.task : gang_first_task(candidate.task);
         peer != NULL; peer = is_lone ? NULL : gang_next_task(peer))
        what_if_vacate(&pass->what_if, peer, sign, pass->state->engine->now);
}

/* Its agent has no place even without it. */
static bool is_no_help(const PolicyPreemption *pass, RankedTask candidate) {
    return candidate.running->is_lone && what_if_fits(&pass->what_if) &&
           what_if_places_on(&pass->what_if, candidate.task->agent) == 0;
}

/* Goes forward until the ask's own tasks would have places enough. Of the tasks that it came upon,
 * it lets off each that is not needed for that, the first in the order first. */
static bool displace_for_places(PolicyPreemption *pass, const Ask *ask, Cursor *cursor) {
    what_if_begin(&pass->what_if, ask);
    pass->candidates.count = 0;
    for (RankedTask candidate; !what_if_fits(&pass->what_if);) {
        if (!next_candidate(pass, cursor, &candidate)) return false;
        suppose_gone(pass, candidate, 1);
        VECTOR_PUSH(pass->candidates, candidate);
    }
    for (uint32_t i = pass->candidates.count; i-- > 0;) {
        RankedTask candidate = pass->candidates.at[i];
        if (is_no_help(pass, candidate)) continue;
        suppose_gone(pass, candidate, -1);
        if (what_if_fits(&pass->what_if) || !may_displace(pass, cursor, candidate)) continue;
        suppose_gone(pass, candidate, 1);
        displace(pass, candidate);
    }
    return true;
}

/* If it succeeds, the placer has the agents. */
static bool make_room(PolicyPreemption *pass, const PendingStage *pending) {
    const Ask *ask = &pending->ask;
    const Quotas *quotas = pass->state->quotas;
    const Cursor from_back = cursor_for(pass, &pending->rank, ask->role, ask);
    RankedTask candidate;
    for (Cursor cursor = from_back; !quotas_allow(quotas, ask);) {
        if (!next_candidate(pass, &cursor, &candidate)) return false;
        if (quotas_hold_back(quotas, ask, candidate.task->stage->job->role))
            displace(pass, candidate);
    }
    if (choose_agents(pass, ask)) return true;
    Cursor cursor = from_back;
    if (ask->next == NULL && !displace_for_places(pass, ask, &cursor)) return false;
    /* Places cannot be counted for unlike tasks, nor beside proposed ones that spread. */
    for (cursor = from_back; !choose_agents(pass, ask); displace(pass, candidate))
        if (!next_candidate(pass, &cursor, &candidate)) return false;
    return true;
}

/* What is being saved is as good as free. */
static void vacate_saving(PolicyPreemption *pass) {
    const Engine *engine = pass->state->engine;
    for (AgentId id = 0; engine->tasks_saving > 0 && id < pass->state->cluster->count; id++)
        for (Task *task = engine->agents[id].tasks.first; task != NULL; task = task->on_agent.next)
            if (task_is_saving(task) && !proposal_has_vacated(&pass->proposal, task))
                proposal_vacate(&pass->proposal, task, 1);
}

/* A guarantee does not put a stage ahead of a nominated one that it covers too. Else a victim would
 * take back its room as soon as it had saved, and be displaced again, for ever. */
static bool is_served(const PolicyPreemption *pass, const Ask *ask) {
    if (!pass->for_guarantees) return true;
    VECTOR_FOREACH (role, pass->nominated_roles)
        if (!quotas_entitle(pass->state->quotas, ask, *role)) return false;
    return quotas_entitle(pass->state->quotas, ask, NO_ID);
}

static void nominate(PolicyPreemption *pass, PendingStage *pending) {
    const QueueState *state = pass->state;
    pending->nominated_until = time_add(state->engine->now, state->engine->checkpoint.save);
    if (!state->quotas->has_guarantees || state->engine->tasks_saving == 0 ||
        quotas_entitle(state->quotas, &pending->ask, NO_ID))
        return;
    VECTOR_PUSH(pass->nominated_roles, pending->ask.role);
}

static bool propose_start(PolicyPreemption *pass, PendingStage *pending) {
    const Placer *placer = pass->state->placer;
    uint32_t first = pass->displaced.count;
    if (!is_served(pass, &pending->ask) || !make_room(pass, pending)) {
        undo_displacing(pass, first);
        return false;
    }
    proposal_place(&pass->proposal, &pending->ask, placer->bindings.at);
    for (uint32_t i = 0; i < placer->bindings.count; i++)
        VECTOR_PUSH(pass->proposed, (ProposedTask){pending, placer->bindings.at[i].agent,
                                                   placer->bindings.at[i].cards});
    reprieve(pass, first);
    return true;
}

/* Returns false if it is passed over, with tasks that still wait. */
static bool serve_waiting(PolicyPreemption *pass, PendingStage *pending) {
    QueueState *state = pass->state;
    if (!proposal_is_open(&pass->proposal)) {
        /* Nothing ahead of it is undecided, so it need not wait for the end of the pass. */
        if (quotas_allow(state->quotas, &pending->ask) && queue_start(state, pending, NULL))
            return true;
        running_order_refresh(state->running);
        vacate_saving(pass);
    }
    uint32_t starts = ask_starts(&pending->ask);
    for (; starts > 0 && propose_start(pass, pending); starts--) state->placer->proposed++;
    state->placer->proposed = 0;
    if (starts == 0 || !failed_asks_add(pass->failed, &pending->ask, &pass->proposal))
        running_order_set_aside(state->running, pending);
    return starts == 0;
}

/* A displaced task's turn. */

static void mark_agents(PolicyPreemption *pass, const Task *task, uint32_t mark) {
    GANG_FOREACH_TASK (peer, task) pass->marks[peer->agent] = mark;
}

static bool is_in_the_way(const PolicyPreemption *pass, const Task *task, RoleId role) {
    GANG_FOREACH_TASK (peer, task)
        if (pass->marks[peer->agent] != 0) return true;
    return quotas_share_limit(pass->state->quotas, role, task->stage->job->role);
}

static bool keep_in_place(PolicyPreemption *pass, RankedTask own) {
    RoleId role = own.task->stage->job->role;
    uint32_t first = pass->displaced.count;
    Cursor cursor = cursor_for(pass, &own.running->rank, role, NULL);
    bool stays = proposal_reinstate(&pass->proposal, own.task);
    mark_agents(pass, own.task, 1);
    for (RankedTask candidate; !stays && next_candidate(pass, &cursor, &candidate);) {
        if (!is_in_the_way(pass, candidate.task, role)) continue;
        displace(pass, candidate);
        stays = proposal_reinstate(&pass->proposal, own.task);
    }
    mark_agents(pass, own.task, 0);
    (stays ? reprieve : undo_displacing)(pass, first);
    return stays;
}

static void stop(PolicyPreemption *pass, Task *task) {
    const Stage *stage = task->stage;
    proposal_preempt(&pass->proposal, task);
    if (pass->state->engine->checkpoint.save > 0)
        running_order_stopped(pass->state->running, stage);
}

/* Serves the first of the displaced, unless `waiting`, which may be NULL, comes before it. */
static bool serve_displaced(PolicyPreemption *pass, const PendingStage *waiting) {
    RankedTask *first = pass->displaced.at;
    for (uint32_t i = 1; i < pass->displaced.count; i++)
        if (rank_before(&pass->displaced.at[i].running->rank, &first->running->rank))
            first = &pass->displaced.at[i];
    if (pass->displaced.count == 0 ||
        (waiting != NULL && rank_before(&waiting->rank, &first->running->rank)))
        return false;
    RankedTask own = *first;
    *first = pass->displaced.at[--pass->displaced.count];
    Rank rank = own.running->rank;
    if (!keep_in_place(pass, own)) stop(pass, own.task);
    reach_task_served(pass->reach, rank);
    return true;
}

/* The end of a round. */

typedef struct {
    BackfillReservation filter;
    uint32_t *tasks; /* By agent. */
    const ProposedTask *first, *end;
} ProposedAgents;

static bool is_proposed(BackfillReservation *filter, const Ask *ask, AgentId agent,
                        Bag *granted G_GNUC_UNUSED) {
    const ProposedAgents *own = (ProposedAgents *)filter;
    if (own->tasks[agent] == 0 || ask->cards == NULL) return own->tasks[agent] > 0;
    CardSet cards = {0};
    for (const ProposedTask *task = own->first; task < own->end; task++)
        if (task->agent == agent) card_set_merge(&cards, &task->cards);
    return card_set_within(ask->cards, &cards);
}

static void use_proposed(BackfillReservation *filter, const Ask *ask G_GNUC_UNUSED, AgentId agent,
                         Bag *granted G_GNUC_UNUSED, int sign) {
    ((ProposedAgents *)filter)->tasks[agent] -= (uint32_t)sign;
}

/* What has to wait for a save is proposed again in the pass at which that ends. */
static void start_proposed(PolicyPreemption *pass) {
    QueueState *state = pass->state;
    ProposedAgents agents = {{.allows = is_proposed, .charge = use_proposed}, .tasks = pass->marks};
    for (uint32_t at = 0, count; at < pass->proposed.count; at += count) {
        const ProposedTask *tasks = &pass->proposed.at[at];
        PendingStage *pending = tasks->pending;
        count = ask_tasks(&pending->ask);
        agents.first = tasks;
        agents.end = tasks + count;
        for (uint32_t i = 0; i < count; i++) pass->marks[tasks[i].agent]++;
        if (!quotas_allow(state->quotas, &pending->ask) ||
            !queue_start(state, pending, &agents.filter))
            nominate(pass, pending);
        for (uint32_t i = 0; i < count; i++) pass->marks[tasks[i].agent] = 0;
    }
    pass->proposed.count = 0;
}

static bool may_be_untried(PendingTest *test, const Ask *ask, int32_t priority) {
    (void)priority;
    const PolicyPreemption *pass = (PolicyPreemption *)test;
    return is_served(pass, ask) && !failed_asks_cover(pass->failed, ask) &&
           !reach_excludes(pass->reach, ask);
}

static bool is_untried(PendingTest *test, const PendingStage *pending) {
    return !reach_has_passed(((PolicyPreemption *)test)->reach, pending) &&
           may_be_untried(test, &pending->ask, 0);
}

static void run_round(PolicyPreemption *pass, bool for_guarantees) {
    QueueState *state = pass->state;
    pass->for_guarantees = for_guarantees;
    for (;;) {
        PendingStage *waiting = pending_first(state->queue, &pass->untried);
        if (serve_displaced(pass, waiting)) continue;
        if (waiting == NULL) break;
        if (reach_passes_over(pass->reach, waiting)) continue;
        Rank rank = waiting->rank;
        if (serve_waiting(pass, waiting))
            reach_stage_served(pass->reach, rank);
        else
            reach_stage_failed(pass->reach, rank);
    }
    bool was_open = proposal_is_open(&pass->proposal);
    failed_asks_forget(pass->failed);
    reach_forget(pass->reach);
    proposal_close(&pass->proposal);
    pending_put_back(state->queue);
    start_proposed(pass);
    /* A guarantee, or `float`, may have left room that was not foreseen. */
    if (for_guarantees || !was_open || state->engine->tasks_saving > 0) return;
    queue_start_what_fits(state);
    pending_put_back(state->queue);
}

void policy_preemption_run(PolicyPreemption *pass) {
    if (pass->state->quotas->has_guarantees) run_round(pass, true);
    pass->nominated_roles.count = 0;
    run_round(pass, false);
}

PolicyPreemption *policy_preemption_new(QueueState *state) {
    PolicyPreemption *pass = g_new(PolicyPreemption, 1);
    *pass = (PolicyPreemption){.untried = {is_untried, may_be_untried, .over_limits = true},
                               .state = state,
                               .proposal = proposal_new(state->cluster, state->quotas),
                               .what_if = what_if_new(state->placer),
                               .marks = g_new0(uint32_t, state->cluster->count),
                               .failed = failed_asks_new(state),
                               .reach = reach_new(state, &pass->proposal)};
    return pass;
}

void policy_preemption_free(PolicyPreemption *pass) {
    if (pass == NULL) return;
    proposal_clear(&pass->proposal);
    what_if_clear(&pass->what_if);
    g_free(pass->displaced.at);
    g_free(pass->candidates.at);
    g_free(pass->proposed.at);
    g_free(pass->nominated_roles.at);
    g_free(pass->marks);
    g_free(pass->failed);
    g_free(pass);
}
