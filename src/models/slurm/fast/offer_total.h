/* SHORTCUT_OFFER_TOTAL. It replaces the selections that a forecast makes in vain, each of which
 * looks at every node. It is exact, as no selection succeeds unless the offers to the job's first
 * component add up to its cpus and come from enough nodes, and that is all it tests. */
#pragma once

#include "base/shortcut.h"
#include "models/slurm/state/request.h"

/* Only one can be in use at a time. */
typedef struct {
    const SlurmNodes *nodes;
    const Component *component;
    int64_t cpus, offers;
} OfferTotal;

/* After more of a usable node has become free. */
static inline void offer_total_update(OfferTotal *total, const Vacancy *vacancy, AgentId node) {
    int64_t *counted = &total->nodes->offers[node];
    int64_t offer = node_offer(total->nodes, vacancy, total->component, node);
    total->cpus += offer - *counted;
    total->offers += (offer > 0) - (*counted > 0);
    *counted = offer;
}

static inline OfferTotal offer_total_now(const SlurmNodes *nodes, const SlurmRequest *request,
                                         const NodeSet *usable) {
    OfferTotal total = {.nodes = nodes, .component = request->components};
    NODE_SET_FOREACH (node, usable) {
        nodes->offers[node] = 0;
        offer_total_update(&total, &nodes->now, node);
    }
    return total;
}

static inline bool offer_total_is_short(const OfferTotal *total) {
    Shortcuts *shortcuts = total->nodes->engine->shortcuts;
    return (total->cpus < total->component->cpus || total->offers < total->component->min_nodes) &&
           shortcut_enabled(shortcuts, SHORTCUT_OFFER_TOTAL) &&
           shortcut_fired(shortcuts, SHORTCUT_OFFER_TOTAL);
}
