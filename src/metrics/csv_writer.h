/* A buffered writer of CSV files. Put a row's cells in order, then end the row. A failed write is
 * remembered, and reported when the file is closed. */
#pragma once

#include "base/number.h"
#include "base/time.h"

#include <stdio.h>

typedef struct {
    char *next, *end; /* The free part of `buffer`. Every cell is followed by a comma. */
    char *buffer;
    uint64_t written; /* The bytes that came before those in `buffer`. */
    char *path;
    FILE *file;
    int failure; /* The errno of the first failed write, or 0. */
} CsvWriter;

/* `columns` starts the header row, as "a,b"; the caller may add cells, and ends the row. */
CsvWriter *csv_writer_open(const char *path, const char *columns, GError **error);
bool csv_writer_close(CsvWriter *csv, GError **error); /* Fails with ERROR_SYSTEM. */
void csv_writer_free(CsvWriter *csv);                  /* Closed or not. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CsvWriter, csv_writer_free)

/* Quoted if need be, and with ' before what a spreadsheet would take for a formula. NULL is an
 * empty cell. */
void csv_put_text(CsvWriter *csv, const char *text);
/* Whether it gets that apostrophe: for a reader, which takes it away again. */
bool csv_needs_apostrophe(const char *text);
/* Appends what `csv_put_text` would write, less the comma, for cells that are prepared once. */
void csv_quote(GString *cells, const char *text);

void csv_writer_make_room(CsvWriter *csv, size_t size); /* For `csv_room` alone. */

/* Where the next `size` bytes go. */
static inline char *csv_room(CsvWriter *csv, size_t size) {
    if (G_UNLIKELY((size_t)(csv->end - csv->next) < size)) csv_writer_make_room(csv, size);
    return csv->next;
}

static inline void csv_end_cell(CsvWriter *csv, char *end) {
    *end = ',';
    csv->next = end + 1;
}

/* One or more cells that are in their final form. */
static inline void csv_put_cells(CsvWriter *csv, const char *cells) {
    size_t length = strlen(cells);
    csv_end_cell(csv, (char *)memcpy(csv_room(csv, length + 1), cells, length) + length);
}

/* A text that many rows have, quoted once. A short one is copied with no call and no loop. */
typedef struct {
    uint32_t length;
    char start[20];
    const char *text;
} CsvName;

CsvName csv_name(GStringChunk *texts, const char *text); /* It points into `texts`. */

static inline void csv_put_name(CsvWriter *csv, const CsvName *name) {
    if (name->length > sizeof name->start) {
        csv_put_cells(csv, name->text);
        return;
    }
    char *out = csv_room(csv, sizeof name->start + 1);
    csv_end_cell(csv, (char *)memcpy(out, name->start, sizeof name->start) + name->length);
}

/* Whole cells that were put earlier, by their positions in the file. */
typedef struct {
    uint64_t start, end;
} CsvSpan;

static inline uint64_t csv_position(const CsvWriter *csv) {
    return csv->written + (uint64_t)(csv->next - csv->buffer);
}

/* Copies them, unless they have left the buffer or would not fit in it. None may have ended a row.
 */
static inline bool csv_put_again(CsvWriter *csv, CsvSpan cells) {
    size_t length = cells.end - cells.start;
    if (length == 0 || cells.start < csv->written || length > (size_t)(csv->end - csv->next))
        return false;
    memcpy(csv->next, csv->buffer + (cells.start - csv->written), length);
    csv->next += length;
    return true;
}

static inline void csv_put_integer(CsvWriter *csv, int64_t integer) {
    csv_end_cell(csv, integer_put(csv_room(csv, NUMBER_TEXT_SIZE), integer));
}

/* Empty for nan and infinities. */
static inline void csv_put_number(CsvWriter *csv, double number) {
    csv_end_cell(csv, number_put(csv_room(csv, NUMBER_TEXT_SIZE), number));
}

/* Empty for TIME_UNSET and TIME_FOREVER. No other is negative. */
void csv_put_times(CsvWriter *csv, const Time *times, size_t count);

static inline void csv_put_time(CsvWriter *csv, Time time) {
    csv_put_times(csv, &time, 1);
}

/* The row must have a cell. */
static inline void csv_end_row(CsvWriter *csv) {
    csv->next[-1] = '\n';
}
