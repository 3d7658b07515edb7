/* SHORTCUT_LAST_STARTER. It ends a pass once no job from here on could start now, in place of
 * giving reasons or plans to the rest of the line.
 *
 * Those are made afresh in each pass, so they matter only to the jobs that start in it, and to
 * `explain`. Hence it does not apply while a job that is followed waits. It is exact because a pass
 * only ever takes open partitions, free nodes, unplanned nodes and room under limits away: a job
 * that is ruled out once stays so. */
#pragma once

#include "base/shortcut.h"
#include "models/slurm/state/controller.h"
#include "models/slurm/state/time_table.h"

/* For a main pass. `is_closed` is by partition. */
bool last_starter_all_closed(Controller *controller, const bool *is_closed);

/* For a backfill pass, unless the line is too long to be searched before bf_max_job_test ends that.
 * Set `candidate` to NULL at first, and whenever a job has started. */
typedef struct {
    Controller *controller;
    TimeTable *table;
    NodeSet *scratch;
    Time too_long; /* For ever at first. No node with a free cpu is unplanned for so long. */
    const LineEntry *candidate; /* None between the pass's entry and this could start. */
} LastStarter;

bool last_starter_is_past(LastStarter *search, const LineEntry *entry); /* For each, in order. */
