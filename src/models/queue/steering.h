/* For a caller that orders the queue model's line itself, between its passes. The scheduler must be
 * this model's, and made without the shortcuts named here. */
#pragma once

#include "base/rank.h"
#include "base/shortcut.h"
#include "engine/engine.h"

/* These keep waiting stages, or their ranks, outside the pending queue. */
#define SHORTCUTS_WITH_OWN_ORDER                                                                   \
    (SHORTCUT_BIT(SHORTCUT_POOL) | SHORTCUT_BIT(SHORTCUT_TIME_SLICING) |                           \
     SHORTCUT_BIT(SHORTCUT_LONE_ARRIVAL) | SHORTCUT_BIT(SHORTCUT_LAZY_PLAN) |                      \
     SHORTCUT_BIT(SHORTCUT_LIKE_STAGES))

bool queue_preempts(const Scheduler *scheduler);
bool queue_ranks_running_stages(const Scheduler *scheduler); /* The policy is asked about them. */
const double *queue_free(const Scheduler *scheduler);        /* Over the open agents. */

/* Whether some stage could start now without preempting, if it were the head of the line. */
bool queue_could_start_any(Scheduler *scheduler);

/* The rest are about a stage with waiting tasks, or its gang. */

bool queue_has_room_for(Scheduler *scheduler, const Stage *stage); /* For its next task. */
Rank queue_rank_of(Scheduler *scheduler, const Stage *stage);
void queue_rerank(Scheduler *scheduler, const Stage *stage, Rank rank);
#define QUEUE_HEAD_RANK ((Rank){.tier = INT32_MIN, .key = -INFINITY})
/* Starts its tasks while it is first in the line and they fit. Returns whether none is left. */
bool queue_start_head(Scheduler *scheduler, const Stage *stage);
