/* Watches one run, writes its CSV files, and gives its summary. */
#pragma once

#include "engine/engine.h"
#include "metrics/results.h"

typedef struct {
    const char *folder; /* Gets the files, and holds temporary ones. NULL for no files. */
    bool no_tasks, log_events;
} RecorderOptions;

typedef struct Recorder Recorder;

/* Borrows all that it is given. The model has registered its counters. */
Recorder *recorder_new(Engine *engine, const Scheduler *scheduler, RecorderOptions options);
void recorder_free(Recorder *recorder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Recorder, recorder_free)

Results *recorder_preview(const Recorder *recorder); /* Before the run: the metrics' names. */

/* Opens the files and starts to observe. If it cannot go on, it interrupts the run, and
 * `recorder_finish` says why. */
bool recorder_start(Recorder *recorder, GError **error);
Results *recorder_finish(Recorder *recorder, GError **error); /* After the run. */
