#include "models/queue/fast/running_gangs.h"

#include "models/queue/state/level_ties.h"

RunningGangs running_gangs_new(const Engine *engine) {
    uint32_t agents = engine->scenario->agents.count;
    return (RunningGangs){engine, agents, .free = g_new0(double, agents)};
}

void running_gangs_clear(RunningGangs *gangs) {
    g_free(gangs->free);
    g_free(gangs->running.at);
    g_free(gangs->chosen.at);
    g_free(gangs->displaced.at);
    g_free(gangs->spare.at);
}

/* Room. */

/* Counted no further than the gang needs. */
static uint32_t places_in(double free, const Gang *gang) {
    if (free < gang->amount) return 0;
    return free >= gang->amount * gang->tasks ? gang->tasks : (uint32_t)(free / gang->amount);
}

/* It leaves its agents, or with a `sign` of -1 takes them. */
static void vacate(RunningGangs *gangs, const Gang *gang, double sign) {
    for (uint32_t i = 0; i < gang->tasks; i++) gangs->free[gang->agents[i]] += sign * gang->amount;
    gangs->total_free += sign * gang->amount * gang->tasks;
}

/* Gives its tasks the first places on the agents from `first` on, and returns how many got one. */
static uint32_t first_fit(const RunningGangs *gangs, Gang *gang, AgentId first) {
    uint32_t placed = 0;
    if (gangs->total_free < gang->amount) return 0;
    for (AgentId agent = first; agent < gangs->agents && placed < gang->tasks; agent++)
        for (uint32_t i = places_in(gangs->free[agent], gang); i > 0 && placed < gang->tasks; i--)
            gang->agents[placed++] = agent;
    gang->agent = gang->agents[0];
    return placed;
}

/* Puts a displaced gang back on its own agents, if they have room. */
static bool reinstate(RunningGangs *gangs, Gang *gang) {
    if (gangs->free[gang->agent] < gang->amount) return false;
    bool fits = true;
    vacate(gangs, gang, -1);
    for (uint32_t i = 0; i < gang->tasks; i++) fits &= gangs->free[gang->agents[i]] >= 0;
    if (!fits) vacate(gangs, gang, 1);
    gang->may_be_displaced = fits;
    return fits;
}

/* The order of those that run. */

/* An insertion sort, as few have changed places. */
static void refresh_keys(RunningGangs *gangs) {
    Gang **running = gangs->running.at;
    Time now = gangs->engine->now;
    uint64_t passes = gangs->passes;
    for (uint32_t i = 0, count = gangs->running.count; i < count; i++) {
        Gang *gang = running[i];
        double key = time_seconds(gang->attained + MAX(now - gang->works_from, 0)) * gang->rate;
        if (key != gang->rank.key) gang->rank.tie = tie_at_back(passes, gang->sequence);
        gang->rank.key = key;
        uint32_t at = i;
        for (; at > 0 && comes_before(&gang->rank, &running[at - 1]->rank); at--) {
            running[at] = running[at - 1];
            running[at]->position = at;
        }
        running[at] = gang;
        gang->position = at;
    }
    gangs->keys_are_current = true;
}

/* Merges the chosen with those that go on running. Each gets its position as its tie, which moves
 * it ahead of those that wait. */
static void merge_chosen(RunningGangs *gangs) {
    Gangs old = gangs->running;
    Gangs chosen = gangs->chosen;
    Gangs merged = gangs->spare;
    VECTOR_RESERVE(merged, old.count + chosen.count);
    merged.count = 0;
    for (uint32_t i = 0, j = 0; i < old.count || j < chosen.count;) {
        if (i < old.count && old.at[i]->is_stopped) {
            i++;
            continue;
        }
        bool is_new = i == old.count ||
                      (j < chosen.count && comes_before(&chosen.at[j]->rank, &old.at[i]->rank));
        Gang *gang = is_new ? chosen.at[j++] : old.at[i++];
        gang->rank.tie = merged.count;
        merged.at[merged.count++] = gang;
    }
    VECTOR_FOREACH (gang, chosen) {
        (*gang)->may_be_displaced = (*gang)->job->stages->spec->preemptible;
        (*gang)->is_stopped = false;
    }
    gangs->running = merged;
    gangs->spare = old;
}

void running_gangs_end_pass(RunningGangs *gangs) {
    if (gangs->chosen.count > 0 || gangs->keys_are_current) merge_chosen(gangs);
    gangs->chosen.count = gangs->ahead = 0;
    gangs->keys_are_current = gangs->is_proposing = false;
    gangs->passes++;
}

/* Only other ends have moved it since the last merge, so it lies no further back than its tie. */
void running_gangs_finished(RunningGangs *gangs, const Gang *gang) {
    vacate(gangs, gang, 1);
    uint32_t at = MIN((uint32_t)gang->rank.tie, gangs->running.count - 1);
    while (gangs->running.at[at] != gang) at--;
    VECTOR_REMOVE(gangs->running, at);
}

/* Displacing. */

/* The position in `running` of the first that comes after the gang whose turn it is. */
static uint32_t first_behind(RunningGangs *gangs, const Gang *gang) {
    if (!gangs->keys_are_current) refresh_keys(gangs);
    uint32_t at = gangs->ahead;
    while (at < gangs->running.count && !comes_before(&gang->rank, &gangs->running.at[at]->rank))
        at++;
    return gangs->ahead = at;
}

static void displace(RunningGangs *gangs, Gang *victim) {
    vacate(gangs, victim, 1);
    victim->may_be_displaced = false;
    VECTOR_PUSH(gangs->displaced, victim);
}

/* The displaced from `first` on that fit in what is left go back. */
static void reprieve(RunningGangs *gangs, uint32_t first) {
    Gang **displaced = gangs->displaced.at;
    for (uint32_t i = gangs->displaced.count; i-- > first;)
        if (reinstate(gangs, displaced[i])) displaced[i] = displaced[--gangs->displaced.count];
}

/* Returns the change in the places of `asker` on that agent. */
static inline int64_t change_free(double *free, double change, const Gang *asker) {
    double before = *free;
    *free += change;
    if (MAX(before, *free) < asker->amount) return 0;
    return (int64_t)places_in(*free, asker) - places_in(before, asker);
}

/* As `vacate`, but leaves `total_free` alone. Returns the change in the places of `asker`. */
static inline int64_t suppose_gone(double *free, const Gang *victim, double sign,
                                   const Gang *asker) {
    int64_t gained = change_free(&free[victim->agent], sign * victim->amount, asker);
    for (uint32_t i = 1; i < victim->tasks; i++)
        gained += change_free(&free[victim->agents[i]], sign * victim->amount, asker);
    return gained;
}

/* For a gang that has only so many `places`. It goes forward from the back until there would be
 * enough, and on its way back displaces those that are needed for that: none, if it fails. */
static bool displace_for_places(RunningGangs *gangs, const Gang *gang, int64_t places) {
    uint32_t first = first_behind(gangs, gang);
    Gangs running = gangs->running;
    uint32_t at = running.count;
    while (places < gang->tasks && at > first)
        if (running.at[--at]->may_be_displaced)
            places += suppose_gone(gangs->free, running.at[at], 1, gang);
    bool fits = places >= gang->tasks;
    for (; at < running.count; at++) {
        if (!running.at[at]->may_be_displaced) continue;
        int64_t left = places + suppose_gone(gangs->free, running.at[at], -1, gang);
        if (fits && left < gang->tasks)
            displace(gangs, running.at[at]);
        else
            places = left;
    }
    return fits;
}

static bool share_an_agent(const Gang *a, const Gang *b) {
    if (a->tasks + b->tasks == 2) return a->agent == b->agent;
    for (uint32_t i = 0, j = 0; i < a->tasks && j < b->tasks;) {
        if (a->agents[i] == b->agents[j]) return true;
        if (a->agents[i] < b->agents[j])
            i++;
        else
            j++;
    }
    return false;
}

bool running_gangs_keep_in_place(RunningGangs *gangs, Gang *gang) {
    uint32_t first = gangs->displaced.count;
    bool stays = reinstate(gangs, gang);
    for (uint32_t at = gangs->running.count - 1; !stays && at > gang->position; at--) {
        Gang *candidate = gangs->running.at[at];
        if (!share_an_agent(candidate, gang) || !candidate->may_be_displaced) continue;
        displace(gangs, candidate);
        stays = reinstate(gangs, gang);
    }
    reprieve(gangs, first); /* If it does not stay, they all fit. */
    gang->is_stopped = !stays;
    return stays;
}

Gang *running_gangs_take_displaced(RunningGangs *gangs, const Gang *waiting) {
    if (gangs->displaced.count == 0) return NULL;
    Gang **first = gangs->displaced.at;
    VECTOR_FOREACH (other, gangs->displaced)
        if ((*other)->position < (*first)->position) first = other;
    Gang *gang = *first;
    if (waiting != NULL && comes_before(&waiting->rank, &gang->rank)) return NULL;
    *first = gangs->displaced.at[--gangs->displaced.count];
    return gang;
}

bool running_gangs_choose(RunningGangs *gangs, Gang *gang) {
    uint32_t first = gangs->displaced.count;
    uint32_t places = first_fit(gangs, gang, 0);
    if (places < gang->tasks) {
        if (!displace_for_places(gangs, gang, places)) return false;
        AgentId lowest = places > 0 ? gang->agent : NO_ID; /* No agent before it has a place. */
        for (uint32_t i = first; i < gangs->displaced.count; i++)
            lowest = MIN(lowest, gangs->displaced.at[i]->agent);
        first_fit(gangs, gang, lowest);
        gangs->is_proposing = true;
    }
    vacate(gangs, gang, -1);
    reprieve(gangs, first);
    VECTOR_PUSH(gangs->chosen, gang);
    return true;
}
