/* The state of the queue model, shared by its hooks, its passes and its checks. */
#pragma once

#include "queue/backfill.h"
#include "queue/conservative.h"
#include "queue/easy.h"
#include "queue/line.h"
#include "queue/placement.h"
#include "queue/preemption.h"
#include "queue/refusal.h"
#include "queue/settled.h"

typedef struct {
    Scheduler scheduler;
    Engine *engine;
    Policy *policy;
    Backfill backfill;
    double backfill_depth;

    TenantTree *tenants;
    Tenant **leaves; /* By account. */
    Quotas *quotas;
    Refusals *refusals;
    Fleet *fleet;
    Placer *placer;
    Line *line;

    /* Each is NULL unless the settings call for it. */
    Ends *ends;
    EasyPlan *easy;
    ConservativePlan *conservative;
    Preemption *preemption;

    Claim *newcomer; /* Not in line yet: the one claim that has come since the last pass. */
    Settled settled;
    bool cluster_changed;
    Time clock; /* As the policy was last shown it. */
    Contenders contenders;
    Counter *backfilled, *operations_ok, *operations_conflict;
} Central;

/* central.c: the books of waiting and running tasks. */
void central_enqueue(Central *central, Claim *claim);
void central_line_up_newcomer(Central *central);
void central_count_waiting(Central *central, const Stage *stage, double tasks);
void central_count_running(Central *central, const Task *task, int sign);
/* Starts the claim's next task, or its gang, if it has seats that `guard`, which may be NULL,
 * allows. A claim with nothing more waiting leaves the line. */
bool central_start(Central *central, Claim *claim, Guard *guard);

/* pass.c: starts all that should start now. */
void central_run_pass(Central *central);

/* checks.c */
WaitCause central_why_waiting(Central *central, const Stage *stage);
bool central_verify(Central *central, GError **error);
