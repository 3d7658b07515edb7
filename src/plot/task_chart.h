/* Tasks on agents over time. */
#pragma once

#include "base/error.h"
#include "plot/figure.h"

/* Adds a figure with a box for each task of tasks.csv, or, if there are too many, with how many
 * run on each agent. `end` is when the run ended. A framework takes its pen from `shares`. */
bool add_task_chart(GPtrArray *figures, const char *folder, double end, const Figure *shares,
                    GError **error);
