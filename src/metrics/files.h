/* The CSV files that a run writes as it goes, and the cells that many of their rows share. */
#pragma once

#include "engine/engine.h"
#include "metrics/csv_writer.h"

typedef enum {
    FILE_JOBS,
    FILE_TASKS,
    FILE_AGENTS,
    FILE_EVENTS,
    FILE_UTILIZATION,
    FILE_SHARES,
    FILE_FAIRNESS,
    FILE_ROUNDING,
    FILE_GAUGES,
    FILE_WAITS,
    FILE_COUNT,
} FileKind;

/* A name as a CSV cell. */
enum { SHORT_CELL = 16 };
typedef struct {
    const char *text; /* At least SHORT_CELL bytes can be read there. */
    size_t length;
} Cell;

typedef struct {
    const Engine *engine;
    CsvWriter *csv[FILE_COUNT]; /* NULL for one that is not written. */
    Cell *frameworks, *roles, *agents;
    Cell job_statuses[JOB_UNFINISHED + 1], task_statuses[TASK_PREEMPTED + 1];
    ResourceId reported[MAX_RESOURCES];
    uint32_t reported_count;
    Arena arena;
} Files;

/* Opens no file yet. */
void files_init(Files *files, const Engine *engine);
void files_clear(Files *files);

bool files_open(Files *files, const char *folder, bool tasks, bool events, GError **error);
bool files_failed(const Files *files); /* Whether a write has failed so far. */
bool files_close(Files *files, GError **error);

static inline void csv_put_cell(CsvWriter *csv, Cell cell) {
    if (cell.length > SHORT_CELL) {
        csv_put_cells(csv, cell.text, cell.length);
        return;
    }
    /* A copy of a fixed size needs no call. */
    char *out = memcpy(csv_room(csv, SHORT_CELL + 1), cell.text, SHORT_CELL);
    csv_end_cell(csv, out + cell.length);
}
