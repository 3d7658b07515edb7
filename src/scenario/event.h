/* What a scenario's `events` do to the cluster while it runs. */
#pragma once

#include "resource/operation.h"
#include "scenario/cluster.h"
#include "scenario/tenant.h"

typedef enum {
    EVENT_RESERVE,
    EVENT_UNRESERVE,
    EVENT_CREATE_VOLUME,
    EVENT_DESTROY_VOLUME,
    EVENT_ADD_AGENT,
    EVENT_UPDATE_AGENT,
    EVENT_REMOVE_AGENT,
    EVENT_FAIL_AGENT,
    EVENT_RECOVER_AGENT,
    EVENT_DEACTIVATE_AGENT,
    EVENT_ACTIVATE_AGENT,
    EVENT_MAINTENANCE,
    EVENT_WHITELIST,
    EVENT_SET_WEIGHT,
    EVENT_SET_QUOTA,
    EVENT_UPDATE_FRAMEWORK,
    EVENT_DEACTIVATE_FRAMEWORK,
    EVENT_ACTIVATE_FRAMEWORK,
    EVENT_REMOVE_FRAMEWORK,
    EVENT_PAUSE,
    EVENT_RESUME,
    EVENT_KIND_COUNT,
} EventKind;

/* The words of `do:`, by EventKind, and NULL-terminated. */
extern const char *const event_names[EVENT_KIND_COUNT + 1];

/* Only the members that its kind uses are set. The scenario owns all that they point to. */
typedef struct {
    Time at;
    EventKind kind;
    Place place;

    const AgentId *agents; /* It happens to each in turn. For `whitelist`, those that are listed. */
    uint32_t agent_count;
    bool all_agents; /* A `whitelist` with no list. */
    /* Or NO_ID. With an operation: the framework that makes it, from the first offer that allows
     * it, of one of `agents` if there are any. Otherwise the operator makes it at once. */
    FrameworkId framework;
    RoleId role; /* set_weight, set_quota */

    Operation operation;

    /* update_agent replaces what it names. */
    bool sets_resources, sets_revocable, sets_attributes;
    Bag *resources, *revocable;
    Attributes attributes;

    /* maintenance: announced at `at`; the agents are down from `start` (>= at) for `duration`. */
    Time start, duration;

    double weight;
    Quota guarantee, limit; /* set_quota replaces both. */

    /* update_framework: its roles from now on, unless there are none; and the keys that change,
     * which are those that are `settings_given_here`. `settings` may be NULL. */
    const AccountId *accounts;
    uint32_t account_count;
    const Settings *settings;
} Event;

static inline bool event_is_operation(const Event *event) {
    return event->kind <= EVENT_DESTROY_VOLUME;
}
