#include "queue/conservative.h"

#include <stdlib.h>

/* An agent's room from one time until the next step's. */
typedef struct {
    Time from;
    Room *room;
} Step;

typedef struct {
    VECTOR(Step) steps; /* The first is from now. */
    uint64_t pass;      /* In which they were laid. */

    /* For the stage that is being planned, if `sweep` is the current one. */
    uint64_t sweep;
    Time hopeless_until;
    uint32_t seats; /* As last counted. Above 0 while it is among the hopefuls. */
    Time since;     /* When it became one. */
    AgentId agent;
} Timeline;

typedef struct {
    Time end;
    const Task *task;
} Departure;

struct ConservativePlan {
    Guard guard;
    Fleet *fleet;
    AgentIndex *index;
    Ends *ends;
    Quotas *quotas;

    Timeline *timelines; /* By agent. Each is laid when a pass first needs it. */
    RoomDrafts drafts;
    uint64_t pass, sweep;
    VECTOR(Departure) departures;
    VECTOR(Timeline *) hopefuls;
};

static int by_end(const void *a, const void *b) {
    const Departure *left = a;
    const Departure *right = b;
    if (left->end != right->end) return left->end < right->end ? -1 : 1;
    return left->task->slot < right->task->slot ? -1 : 1;
}

static void lay(ConservativePlan *plan, Timeline *timeline) {
    const Engine *engine = plan->fleet->engine;
    plan->departures.count = 0;
    for (const Task *task = engine->agents[timeline->agent].tasks; task;
         task = task->next_on_agent) {
        Time end = end_time(plan->ends, task_expected_end(plan->ends, task));
        VECTOR_PUSH(plan->departures, (Departure){end, task});
    }
    if (plan->departures.count > 1)
        qsort(plan->departures.at, plan->departures.count, sizeof(Departure), by_end);

    Step step = {engine->now, room_draft(&plan->drafts, fleet_room(plan->fleet, timeline->agent))};
    timeline->steps.count = 0;
    VECTOR_PUSH(timeline->steps, step);
    for (uint32_t i = 0; i < plan->departures.count; i++) {
        const Departure *departure = &plan->departures.at[i];
        if (departure->end == TIME_FOREVER) break;
        if (departure->end > step.from) {
            step = (Step){departure->end, room_draft(&plan->drafts, step.room)};
            VECTOR_PUSH(timeline->steps, step);
        }
        room_vacate(step.room, departure->task, 1);
    }
    timeline->pass = plan->pass;
}

static Timeline *timeline_of(ConservativePlan *plan, AgentId agent) {
    Timeline *timeline = &plan->timelines[agent];
    if (timeline->pass != plan->pass) lay(plan, timeline);
    return timeline;
}

/* The index of the step that is in force at `time`. */
static uint32_t step_at(const Timeline *timeline, Time time) {
    uint32_t low = 0;
    for (uint32_t count = timeline->steps.count; count > 1;) {
        uint32_t half = count / 2;
        if (timeline->steps.at[low + half].from <= time) low += half;
        count -= half;
    }
    return low;
}

/* The index of a step that begins at `time`, which this makes if there is none. */
static uint32_t cut_at(ConservativePlan *plan, Timeline *timeline, Time time) {
    if (time == TIME_FOREVER) return timeline->steps.count;
    uint32_t i = step_at(timeline, time);
    if (timeline->steps.at[i].from == time) return i;
    Step step = {time, room_draft(&plan->drafts, timeline->steps.at[i].room)};
    VECTOR_PUSH(timeline->steps, step);
    Step *after = timeline->steps.at + i + 1;
    memmove(after + 1, after, (timeline->steps.count - i - 2) * sizeof(Step));
    *after = step;
    return i + 1;
}

static bool allows(Guard *guard, const Ask *ask, AgentId agent, Bag *granted) {
    ConservativePlan *plan = (ConservativePlan *)guard;
    const Engine *engine = plan->fleet->engine;
    const Timeline *timeline = timeline_of(plan, agent);
    Time end = ask_end(engine, ask, agent, engine->now);
    for (uint32_t i = 0; i < timeline->steps.count && timeline->steps.at[i].from < end; i++)
        if (!room_holds(timeline->steps.at[i].room, ask, granted)) return false;
    return true;
}

static void book(Guard *guard, const Ask *ask, AgentId agent, Bag *granted, int sign) {
    ConservativePlan *plan = (ConservativePlan *)guard;
    const Engine *engine = plan->fleet->engine;
    Timeline *timeline = timeline_of(plan, agent);
    uint32_t end = cut_at(plan, timeline, ask_end(engine, ask, agent, engine->now));
    for (uint32_t i = 0; i < end; i++) room_seat(timeline->steps.at[i].room, ask, granted, sign);
}

ConservativePlan *conservative_new(Fleet *fleet, AgentIndex *index, Ends *ends, Quotas *quotas) {
    ConservativePlan *plan = g_new(ConservativePlan, 1);
    *plan = (ConservativePlan){.guard = {allows, book, NULL},
                               .fleet = fleet,
                               .index = index,
                               .ends = ends,
                               .quotas = quotas,
                               .timelines = g_new0(Timeline, fleet->count),
                               .drafts = room_drafts_new(fleet->width),
                               .pass = 1};
    for (AgentId agent = 0; agent < fleet->count; agent++) plan->timelines[agent].agent = agent;
    return plan;
}

void conservative_free(ConservativePlan *plan) {
    if (plan == NULL) return;
    for (AgentId agent = 0; agent < plan->fleet->count; agent++)
        g_free(plan->timelines[agent].steps.at);
    g_free(plan->timelines);
    g_free(plan->departures.at);
    g_free(plan->hopefuls.at);
    room_drafts_clear(&plan->drafts);
    g_free(plan);
}

Guard *conservative_guard(ConservativePlan *plan) {
    return &plan->guard;
}

void conservative_forget(ConservativePlan *plan) {
    plan->pass++;
    room_drafts_drop(&plan->drafts);
    ends_drop_planned(plan->ends);
}

/* The planning of one stage. It goes through the times at which room comes free, and keeps as
 * hopefuls the agents that had seats when they were last counted. */
typedef struct {
    SieveSearch search;
    ConservativePlan *plan;
    const Ask *ask;
    uint32_t left; /* Tasks with no promise yet. */
    Time time;
    uint64_t seats; /* Of the hopefuls. A count can only have been too high. */
} Sweep;

/* How many tasks fit for the whole of their estimate if they start at the sweep's time. */
static uint32_t seats_throughout(const Sweep *sweep, Timeline *timeline) {
    const Fleet *fleet = sweep->plan->fleet;
    const Step *steps = timeline->steps.at;
    if (!fleet_suits(fleet, sweep->ask, timeline->agent, sweep->time)) return 0;
    Time end = ask_end(fleet->engine, sweep->ask, timeline->agent, sweep->time);
    uint32_t seats = sweep->left;
    uint32_t i = step_at(timeline, sweep->time);
    for (; i < timeline->steps.count && steps[i].from < end && seats > 0; i++)
        seats = room_seats(steps[i].room, sweep->ask, seats);
    if (seats > 0) return seats;
    /* Any start before the end of the steps that have no room would run into them too. */
    while (i < timeline->steps.count && room_seats(steps[i].room, sweep->ask, 1) == 0) i++;
    timeline->hopeless_until = i < timeline->steps.count ? steps[i].from : TIME_FOREVER;
    return 0;
}

static void look_at(Sweep *sweep, AgentId agent) {
    ConservativePlan *plan = sweep->plan;
    Timeline *timeline = timeline_of(plan, agent);
    if (timeline->sweep != plan->sweep) {
        timeline->sweep = plan->sweep;
        timeline->hopeless_until = 0;
        timeline->seats = 0;
    }
    if (sweep->time < timeline->hopeless_until) return;
    uint32_t seats = seats_throughout(sweep, timeline);
    if (seats <= timeline->seats) return;
    if (timeline->seats == 0) {
        timeline->since = sweep->time;
        VECTOR_PUSH(plan->hopefuls, timeline);
    }
    sweep->seats += seats - timeline->seats;
    timeline->seats = seats;
}

static bool look_at_entry(SieveSearch *search, const SieveNode *entry, Rank *rank) {
    (void)rank;
    look_at((Sweep *)search, entry->id);
    return false;
}

static void recount(Sweep *sweep) {
    ConservativePlan *plan = sweep->plan;
    sweep->seats = 0;
    for (uint32_t i = plan->hopefuls.count; i-- > 0;) {
        Timeline *timeline = plan->hopefuls.at[i];
        timeline->seats = seats_throughout(sweep, timeline);
        sweep->seats += timeline->seats;
        if (timeline->seats == 0) plan->hopefuls.at[i] = plan->hopefuls.at[--plan->hopefuls.count];
    }
}

static void promise_seats(const Sweep *sweep, Timeline *timeline, uint32_t seats) {
    ConservativePlan *plan = sweep->plan;
    Time end = ask_end(plan->fleet->engine, sweep->ask, timeline->agent, sweep->time);
    uint32_t first = cut_at(plan, timeline, sweep->time);
    uint32_t last = cut_at(plan, timeline, end);
    for (uint32_t i = first; i < last; i++) {
        for (uint32_t seat = 0; seat < seats; seat++) {
            Room *room = timeline->steps.at[i].room;
            g_autoptr(Bag) granted = NULL;
            if (room_pick(room, sweep->ask, &granted)) room_seat(room, sweep->ask, granted, 1);
        }
    }
    ends_plan(plan->ends, timeline->agent, end);
}

/* Agents that have room the latest are taken first, which leaves the longest gaps to others. */
static int by_latest(const void *a, const void *b) {
    const Timeline *left = *(Timeline *const *)a;
    const Timeline *right = *(Timeline *const *)b;
    if (left->since != right->since) return left->since > right->since ? -1 : 1;
    return left->agent < right->agent ? -1 : 1;
}

static void promise_if_enough(Sweep *sweep) {
    ConservativePlan *plan = sweep->plan;
    if (sweep->seats < sweep->ask->seats) return;
    recount(sweep);
    if (sweep->seats < sweep->ask->seats) return;
    qsort(plan->hopefuls.at, plan->hopefuls.count, sizeof(Timeline *), by_latest);
    uint32_t before = sweep->left;
    for (uint32_t i = 0; i < plan->hopefuls.count; i++) {
        Timeline *timeline = plan->hopefuls.at[i];
        uint32_t seats = MIN(timeline->seats, sweep->left);
        if (seats > 0) promise_seats(sweep, timeline, seats);
        sweep->left -= seats;
        timeline->seats = 0;
    }
    quotas_pledge(plan->quotas, sweep->ask, before - sweep->left, sweep->time);
    plan->hopefuls.count = 0;
    sweep->seats = 0;
}

void conservative_promise(ConservativePlan *plan, const Ask *ask) {
    Sweep sweep = {{.judge = look_at_entry}, plan, ask, ask->stage->waiting,
                   plan->fleet->engine->now, 0};
    plan->sweep++;
    plan->hopefuls.count = 0;
    agent_index_search_all(plan->index, ask, &sweep.search);
    promise_if_enough(&sweep);

    EndCursor cursor = ends_after(plan->ends, TIME_UNSET);
    const End *end = ends_next(&cursor);
    while (sweep.left > 0 && end != NULL && end->time != TIME_FOREVER) {
        sweep.time = end_time(plan->ends, end->time);
        for (; end != NULL && end->time <= sweep.time; end = ends_next(&cursor))
            look_at(&sweep, end->agent);
        uint32_t before = sweep.left;
        promise_if_enough(&sweep);
        if (sweep.left == before) continue;
        cursor = ends_after(plan->ends, sweep.time); /* The promise has added its own ends. */
        end = ends_next(&cursor);
    }
}
