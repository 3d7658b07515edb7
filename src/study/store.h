/* Where a study's runs are kept: on a disk, or for the library in memory. A run appears at its
 * path only when it is whole. */
#pragma once

#include "run/simulation.h"
#include "study/workers.h"

typedef struct {
    bool (*has)(const char *path); /* With all its tables as they were written. */
    /* Does the run. Another worker may be putting the same one there. */
    bool (*put)(const char *path, const Plan *plan, SimulationOptions options, GError **error);
    /* Workers that can reach it: processes for a disk, threads for memory. */
    bool (*run_pool)(WorkerPool *work, uint32_t count, uint32_t at_once, GError **error);
} RunStore;

extern const RunStore disk_store, memory_store;

/* Of a run that is there. `record` gets its warnings, and the facts "random" if it drew a random
 * number, "varied" if that was for its jobs, "end" with its end_reason, and "rejected" with the ids
 * of such jobs, a line each. */
bool store_read_record(const char *path, WorkerReply *record);

/* Makes a hidden folder among the runs in `folder`, on a disk. The caller frees the path. */
char *store_scratch(const char *folder, GError **error);
void store_tidy(const char *folder); /* Removes those, and so what killed runs left behind. */
