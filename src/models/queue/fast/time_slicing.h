/* Replaces: the whole model, where `las` without thresholds has jobs take turns. A real trace then
 * has millions of stops.
 * Applies: to jobs of one task, or of one gang whose tasks end together, that ask for one resource;
 * on a few thousand agents at most; with checkpoints that take no time to save, `first-fit`,
 * `fixed`, no events, and the features that time_slicing.c lists.
 * Exact: it is the pass of policy_preemption.c, step for step. Here a job either runs or waits, a
 * task fits if its amount does, and a key grows evenly while its job works. So the pass is one
 * merge of the jobs that wait with those that are displaced, and needs no view of tenants or
 * agents. */
#pragma once

#include "models/queue/state/queue_state.h"

/* NULL if it does not apply. The caller has checked that `preemption` is `policy`. */
Scheduler *time_slicing_new(Engine *engine, Policy *policy);
