/* A role's limit as a smaller machine. A stage that the limit holds back keeps its place against
 * later work under that limit, and against no other.
 *
 * Of nested limits, the innermost that stops a stage is its holder. It has a reservation within
 * that one and those inside it, and nothing beyond: not in an outer limit, nor on an agent.
 * Reservations last for one scheduling pass. A NULL `LimitPlan` forbids nothing. */
#pragma once

#include "sched/quotas.h"

typedef struct LimitPlan LimitPlan;

/* What may start under a limit while it holds a stage back. */
typedef enum {
    LIMIT_BLOCKS,         /* Nothing. */
    LIMIT_RESERVES_FIRST, /* What does not delay the first such stage. */
    LIMIT_RESERVES_EACH,  /* What delays none of the first `depth`; and nothing behind the next. */
} LimitRule;

/* NULL if no role ever has a limit. The engine owns it. */
LimitPlan *limit_plan_new(const Quotas *quotas, LimitRule rule, double depth);

/* For a task that starts, or with a `sign` of -1 ends. After an end, the reservations are stale. */
void limit_plan_count_running(LimitPlan *limits, const Task *task, int sign);
void limit_plan_forget(LimitPlan *limits);

/* The role with the outermost limit over `role`, or NO_ID. */
RoleId limit_plan_outermost(const LimitPlan *limits, RoleId role);
/* The role whose limit keeps the ask out of the queue for agents, or NO_ID: the ask is over it, or
 * would delay a stage that is. A lower bound has one only if all that it stands for do. */
RoleId limit_plan_holder(const LimitPlan *limits, const Ask *ask);
/* Whether it may start now: it has no holder, and delays no stage that waits for agents either. */
bool limit_plan_let_start(const LimitPlan *limits, const Ask *ask);
/* Whether an ask of this role would start ahead of a stage that a limit holds back. */
bool limit_plan_is_holding(const LimitPlan *limits, RoleId role);

/* Whether it has a holder that would still keep a place for it. */
bool limit_plan_owe_place(const LimitPlan *limits, const Ask *ask);
/* A stage under this limit is owed a place only if its own tasks together ask for more than one of
 * these amounts. They are negative where size does not decide. */
void limit_plan_most_unowed(const LimitPlan *limits, RoleId outermost, double *amounts);
void limit_plan_keep_place(LimitPlan *limits, const Ask *ask);

/* The rest is for a stage that waits for agents. */

/* How many times, up to `enough`, its next task or its gang could start at `start` within all its
 * limits. If never, `*retry` is the next time that is worth trying, or TIME_UNSET. */
uint32_t limit_plan_count_starts(LimitPlan *limits, const Ask *ask, Time start, uint32_t enough,
                                 Time *retry);
void limit_plan_reserve(LimitPlan *limits, const Ask *ask, Time start, uint32_t starts);
/* No later work may put it over a limit, however briefly: it would lose its agents. */
void limit_plan_keep_within(LimitPlan *limits, const Ask *ask);
