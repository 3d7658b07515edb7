#include "scenario/cluster.h"

bool agent_may_declare(const Bag *resources, Place place, GError **error) {
    BAG_FOREACH (entry, resources)
        if (resources->space->tags.at[entry->tag].dynamic)
            return fail_at(error, place,
                           "an agent is declared with a dynamic reservation; drop the principal, "
                           "or make it with a `reserve` event");
    return true;
}

static bool has_attribute(Attributes attributes, Attribute wanted) {
    for (uint32_t i = 0; i < attributes.count; i++)
        if (attributes.at[i].name == wanted.name && attributes.at[i].value == wanted.value)
            return true;
    return false;
}

bool constraints_allow(const Constraints *constraints, Attributes attributes) {
    if (constraints == NULL) return true;
    Attributes require = constraints->require;
    for (uint32_t i = 0; i < require.count;) {
        bool met = false;
        for (uint32_t name = require.at[i].name; i < require.count && require.at[i].name == name;)
            met |= has_attribute(attributes, require.at[i++]);
        if (!met) return false;
    }
    return true;
}

Locality constraints_locality(const Constraints *constraints, const AgentSpec *agents,
                              AgentId agent) {
    if (constraints == NULL || constraints->agent_count + constraints->rack_count == 0)
        return LOCALITY_INDIFFERENT;
    RackId rack = agents[agent].rack;
    Locality locality = LOCALITY_OFF_SWITCH;
    for (uint32_t i = 0; i < constraints->agent_count; i++) {
        if (constraints->agents[i] == agent) return LOCALITY_NODE;
        if (agents[constraints->agents[i]].rack == rack) locality = LOCALITY_NEARBY;
    }
    for (uint32_t i = 0; i < constraints->rack_count; i++)
        if (constraints->racks[i] == rack) return LOCALITY_NAMED_RACK;
    return locality;
}
