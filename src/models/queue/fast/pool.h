/* Replaces: the whole model, for the classic batch machine.
 * Applies: to one agent and no events, under `fixed` and a policy that ranks only jobs, with
 * neither preemption nor conservative backfilling, and with the features that pool.c lists.
 * Exact: with one agent that never changes there is nothing to place, and with a policy of jobs and
 * no quota tenants play no part. A task then fits if its amounts do, and the order of the queue is
 * fixed, so the general rules come down to the textbook's. */
#pragma once

#include "models/queue/state/queue_state.h"

/* NULL if it does not apply. The caller has checked that there is no preemption. */
Scheduler *pool_new(Engine *engine, Policy *policy, QueueBackfill backfill,
                    const Counter *backfilled);
