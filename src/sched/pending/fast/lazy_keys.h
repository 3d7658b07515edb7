/* Replaces: asking for every waiting tenant's key before each choice, under a policy whose keys
 * follow others or are drawn.
 * Applies: with bounded_search.h, where all tenants are siblings and the policy has no `score`.
 * Exact: a tenant stands in the index at the least that its key can be, which lasts like any kept
 * key. Each tenant that, by that, could still be first is then truly compared with the first so
 * far. Where those are many and keys fall with the draw, the draws of all are compared instead. */
#pragma once

#include "sched/pending/state/pending_queue.h"

typedef struct LazyKeys LazyKeys;

LazyKeys *lazy_keys_new(const PendingQueue *queue); /* Or NULL. The engine owns it. */

/* The group is being ranked. Returns what stands for its key in the index. */
double lazy_keys_list(LazyKeys *keys, const PendingGroup *group);

/* `search` has found the first of the root's children by those. Afterwards it has the first by the
 * true keys. */
void lazy_keys_correct(LazyKeys *keys, DominanceSearch *search);
