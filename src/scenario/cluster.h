/* Agents as a scenario declares them, and how a task says which of them it wants. */
#pragma once

#include "resource/bag.h"
#include "scenario/ids.h"

#include <string.h>

#define DEFAULT_RACK "default-rack"

/* Both are indices into Scenario.words. */
typedef struct {
    uint32_t name, value;
} Attribute;

typedef struct {
    const Attribute *at;
    uint32_t count;
} Attributes;

static inline bool attributes_equal(Attributes a, Attributes b) { /* And in the same order. */
    return a.count == b.count &&
           (a.count == 0 || memcmp(a.at, b.at, a.count * sizeof(Attribute)) == 0);
}

/* In pod.h. */
typedef struct Pod Pod;
typedef struct KubeNode KubeNode;

typedef struct {
    const char *name;
    RackId rack;      /* Agents that name none share DEFAULT_RACK. */
    bool joins_later; /* Through an `add_agent` event. */
    Bag *resources;   /* With its static reservations. */
    Bag *revocable;   /* On top of `resources`, and tagged as revocable. */
    Attributes attributes;
    const KubeNode *node; /* NULL unless it comes from Kubernetes. */
    Place place;
} AgentSpec;

/* Fails if the resources have a dynamic reservation. */
bool agent_may_declare(const Bag *resources, Place place, GError **error);

typedef struct {
    /* Every name here must have, on the agent, one of the values listed for it. Entries of one
     * name stand together. */
    Attributes require;
    const AgentId *agents; /* `prefer`, ascending and without repeats. */
    const RackId *racks;
    uint32_t agent_count, rack_count;
    /* Or NULL. The kubernetes model goes by it. Under any other, `require` says which agents its
     * selectors, its tolerations and `bound_to` leave it. */
    const Pod *pod;
    AgentId bound_to; /* With `pod`: the node on which it starts unscheduled, or NO_ID. */
} Constraints;

typedef enum {
    LOCALITY_NODE,        /* On a preferred agent. */
    LOCALITY_NAMED_RACK,  /* In a preferred rack. */
    LOCALITY_NEARBY,      /* In the rack of a preferred agent. This and the next are "away". */
    LOCALITY_OFF_SWITCH,  /* Anywhere else. */
    LOCALITY_INDIFFERENT, /* The task prefers nothing. */
} Locality;

/* `constraints` may be NULL in both. `agents` is the scenario's array. */
bool constraints_allow(const Constraints *constraints, Attributes attributes);
Locality constraints_locality(const Constraints *constraints, const AgentSpec *agents,
                              AgentId agent);

static inline bool locality_is_away(Locality locality) {
    return locality == LOCALITY_NEARBY || locality == LOCALITY_OFF_SWITCH;
}
