/* SHORTCUT_DRY_RUNS. It replaces choosing the victims on a node with a look at the sums of its pods
 * by priority. It applies under `fixed`, to a node that is no candidate, and to one that cannot be
 * as good as the best so far. It is exact, as the sums are those that NodeResourcesFit would make,
 * and victims can be no less important than the least important pods that make room. */
#pragma once

#include "models/kubernetes/state/cycle.h"

typedef struct DryRuns DryRuns;
typedef enum {
    DRY_RUN_NEEDED,
    DRY_RUN_NO_CANDIDATE,
    DRY_RUN_WORSE, /* It is a candidate if it passes the filters that do not depend on its pods. */
} DryRunOutlook;

/* NULL if it is disabled. The engine owns it. */
DryRuns *dry_runs_new(const SchedulingCycle *cycle);

/* For the pod of the cycle, which no node accepts as it is. `best` are the victims of the
 * best candidate, most important first; with none so far it is empty. It takes NULL. */
DryRunOutlook dry_runs_foresee(DryRuns *runs, AgentId node, const VictimList *best);
