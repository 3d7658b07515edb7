/* SHORTCUT_KNOWN_REQUESTS. It replaces the two walks over a partition's nodes that each submission
 * makes, for the eligible nodes and for the trial on the empty partition, with their results for an
 * equal request. It applies to requests of one component that name no node and no feature. It is
 * exact, as those results hang only on the request and on the nodes' sizes. */
#pragma once

#include "models/slurm/state/controller.h"

/* The engine owns it. Empty it when a node's size has changed. */
GHashTable *known_requests_new(const Engine *engine);

/* Gives the entry its eligible nodes, `fewest_nodes` and `trial_cpus`, as `trial` does. */
void known_requests_try(Controller *controller, LineEntry *entry,
                        void (*trial)(Controller *controller, LineEntry *entry));
