/* Backfill's table: slices of time that cover bf_window, each with the nodes that no plan has
 * taken. Running jobs are not in it. */
#pragma once

#include "base/arena.h"
#include "base/time.h"
#include "models/slurm/state/node_set.h"

/* It ends where the next begins. The last one only marks the end of the window. */
typedef struct TimeSlice {
    struct TimeSlice *next, *previous;
    Time begin;
    NodeSet *unplanned;
} TimeSlice;

typedef struct {
    TimeSlice *first;
    TimeSlice *cursor; /* The last that was looked up, as a job tries one time after another. */
    Time resolution;
    uint32_t slices_made;
    Arena arena;
} TimeTable;

/* Drops all plans. At first the table is zeroed, and in the end its arena is to be cleared. */
void time_table_reset(TimeTable *table, Time now, Time window, Time resolution,
                      const NodeSet *nodes);

/* Takes out the nodes that are planned in a slice that touches `from` to `to`. Returns whether any
 * is left. */
bool time_table_narrow(TimeTable *table, NodeSet *nodes, Time from, Time to);
/* The first end of one of those slices, or of the next, at which a plan for one of the nodes ends;
 * or for ever. */
Time time_table_next_opening(TimeTable *table, const NodeSet *nodes, Time from, Time to);

/* For these two, both times are rounded down to the resolution. */
bool time_table_is_free(TimeTable *table, const NodeSet *nodes, Time from, Time to);
void time_table_plan(TimeTable *table, const NodeSet *nodes, Time from, Time to);
