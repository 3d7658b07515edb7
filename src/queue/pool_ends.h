/* Shortcut, "moving shadow": on a cluster of one agent, EASY needs of the running tasks only the
 * sum of those that end first. That sum is kept from pass to pass, with a mark in the list of ends
 * that moves as far as the next head needs. Under `fixed`, sums are the same in any order. */
#pragma once

#include "queue/ends.h"
#include "queue/room.h"

typedef struct {
    Ends *ends;
    const SieveNode *mark; /* The last end that counts, or NULL. */
    double *vacated;       /* What the tasks up to there ask for. */
} PoolEnds;

/* After a task has joined `ends`; or, with a `sign` of -1, before it leaves them. */
void pool_ends_count(PoolEnds *pool, const Task *task, int sign);

/* Moves the mark to the first time at which `room` with `vacated` has seats for `head`, and returns
 * that time; or, failing that, to the last end. */
Time pool_ends_make_room(PoolEnds *pool, const Room *room, const Ask *head);
