/* Foreign files as YAML: a trace as `jobs`, a list of nodes as `cluster`, a YARN queue file as
 * `roles`. Amounts are written as they were read, so a run of the result is a run of the source. */
#pragma once

#include "input/traces/trace.h"

#include <stdio.h>

/* With `wants_cluster`, the file's agents are written even if it holds jobs too. Nothing is written
 * on an error. The caller checks `out` for errors. */
bool convert_file(const TraceOptions *options, bool wants_cluster, WarningSink *warnings, FILE *out,
                  GError **error);
