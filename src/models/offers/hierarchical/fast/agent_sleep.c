#include "models/offers/hierarchical/fast/agent_sleep.h"

#include "models/offers/hierarchical/state/agent_set.h"
#include "models/offers/hierarchical/state/agent_table.h"
#include "models/offers/hierarchical/state/role_quotas.h"
#include "models/offers/hierarchical/state/sorter.h"

struct AgentSleep {
    const AllocatorState *state;
    uint32_t words;
    AgentSet *awake, *asleep; /* An agent that has nothing available is in neither. */
    uint32_t awake_count;
    bool all_wake;
    Time *wake_at; /* By AgentId, for those that are asleep. */
    Time earliest; /* No later than any of those. */
};

AgentSleep *agent_sleep_new(AllocatorState *state) {
    if (!shortcut_enabled(state->options.shortcuts, SHORTCUT_AGENT_SLEEP)) return NULL;
    uint32_t words = agent_set_words(state->options.agent_count);
    AgentSleep *sleep = STATE_NEW(state, AgentSleep, 1);
    *sleep = (AgentSleep){.state = state,
                          .words = words,
                          .awake = STATE_NEW(state, AgentSet, words),
                          .asleep = STATE_NEW(state, AgentSet, words),
                          .wake_at = STATE_NEW(state, Time, state->options.agent_count),
                          .earliest = TIME_FOREVER};
    return sleep;
}

static void forget(AgentSleep *sleep, AgentId id) {
    sleep->awake_count -= agent_set_has(sleep->awake, id);
    agent_set_remove(sleep->awake, id);
    agent_set_remove(sleep->asleep, id);
}

static void wake(AgentSleep *sleep, AgentId id) {
    forget(sleep, id);
    agent_set_add(sleep->awake, id);
    sleep->awake_count++;
}

void agent_sleep_until(AgentSleep *sleep, AgentId id, Time time) {
    if (sleep == NULL || !(agent_set_has(sleep->awake, id) || agent_set_has(sleep->asleep, id)))
        return;
    forget(sleep, id);
    agent_set_add(sleep->asleep, id);
    sleep->wake_at[id] = time;
    sleep->earliest = MIN(sleep->earliest, time);
}

void agent_sleep_note_change(AgentSleep *sleep, AgentId id) {
    if (sleep == NULL) return;
    if (agent_entry_has_anything(&sleep->state->agents->at[id]))
        wake(sleep, id);
    else
        forget(sleep, id);
    sleep->all_wake |= role_quotas_exist(sleep->state->quotas);
}

void agent_sleep_after(AgentSleep *sleep, const AllocatorVisit *visit) {
    if (sleep == NULL) return;
    if (visit->grants == 0)
        agent_sleep_until(sleep, visit->agent, visit->filtered_until);
    else
        sleep->all_wake |= role_quotas_exist(sleep->state->quotas);
}

void agent_sleep_wake_all(AgentSleep *sleep) {
    if (sleep != NULL) sleep->all_wake = true;
}

static void wake_everyone(AgentSleep *sleep) {
    for (uint32_t word = 0; word < sleep->words; word++) {
        sleep->awake[word] |= sleep->asleep[word];
        sleep->asleep[word] = 0;
    }
    sleep->earliest = TIME_FOREVER;
    sleep->all_wake = false;
}

static void wake_those_due(AgentSleep *sleep) {
    Time now = sleep->state->now;
    Time earliest = TIME_FOREVER;
    for (uint32_t word = 0; word < sleep->words; word++) {
        uint64_t due = 0;
        for (uint64_t bits = sleep->asleep[word]; bits != 0; bits &= bits - 1) {
            Time time = sleep->wake_at[agent_set_first(word, bits)];
            due |= time <= now ? bits & -bits : 0;
            earliest = MIN(earliest, time <= now ? TIME_FOREVER : time);
        }
        sleep->awake[word] |= due;
        sleep->asleep[word] &= ~due;
    }
    sleep->earliest = earliest;
}

bool agent_sleep_list_awake(AgentSleep *sleep, AgentIdList *agents) {
    if (sleep == NULL) return false;
    const AllocatorState *state = sleep->state;
    bool any_due = sleep->earliest <= state->now;
    if (sleep->all_wake || (any_due && role_quotas_exist(state->quotas)))
        wake_everyone(sleep);
    else if (any_due)
        wake_those_due(sleep);
    else if (sleep->awake_count == 0)
        return shortcut_fired(state->options.shortcuts, SHORTCUT_AGENT_SLEEP);
    AgentId *next = agents->at;
    for (uint32_t word = 0; word < sleep->words; word++) {
        uint64_t bits = sleep->awake[word];
        if (bits == UINT64_MAX) /* As is common, and then it compiles to a few wide stores. */
            for (uint32_t i = 0; i < 64; i++) *next++ = 64 * word + i;
        else
            for (; bits != 0; bits &= bits - 1) *next++ = agent_set_first(word, bits);
    }
    sleep->awake_count = agents->count = (uint32_t)(next - agents->at);
    return true;
}

Time agent_sleep_idle_until(const AgentSleep *sleep, bool paused, Time next_inverse_offer) {
    if (sleep == NULL) return 0;
    if (paused) return TIME_FOREVER;
    if (sleep->state->sorter->active_count == 0) return next_inverse_offer;
    return sleep->all_wake || sleep->awake_count > 0 ? 0 : MIN(sleep->earliest, next_inverse_offer);
}
