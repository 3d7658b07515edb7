/* SHORTCUT_BACKLOG. It replaces waking, trying and parking every pending pod at every deletion. It
 * applies to pods that wait for a deletion alone, whose back-off has stopped growing, and that last
 * failed at one instant. It is exact, as from then on they are woken together and fail together, so
 * they can share one record of their attempts. Their turns then differ by priority and arrival
 * alone, which is the order of sched/'s PendingQueue, and only those with Prospects, on
 * nodes that they are eligible for, are tried. One that had none in the last round can have them
 * now only by a node that has gained room since. */
#pragma once

#include "models/kubernetes/state/prospects.h"
#include "models/kubernetes/state/queued.h"

typedef struct Backlog Backlog;

/* NULL if it is disabled, which the functions below allow. The engine owns it. */
Backlog *backlog_new(PendingQueue *queue, Prospects prospects, const KubeProfile *profile);

void backlog_wake(Backlog *backlog);
const Attempts *backlog_woken(const Backlog *backlog); /* NULL while it is parked, or empty. */

void backlog_begin_round(Backlog *backlog); /* Only if it is woken and takes part. */
/* Takes out the member that is to be tried before `rival`, and gives its attempts; or returns NULL,
 * and takes the rival to be tried. A `rival` without a stage is none. */
PendingStage *backlog_take(Backlog *backlog, Turn rival, bool room_was_freed, Attempts *attempts);
void backlog_end_round(Backlog *backlog);
/* Whether it has taken in a stage that failed in the round that has just ended. */
bool backlog_admit(Backlog *backlog, const QueuedStage *queued);
void backlog_leave(Backlog *backlog); /* A member waits no more. */
