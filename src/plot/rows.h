/* Reads back the CSV files that allocsim wrote, a row at a time. Unlike the reader of traces it
 * guesses and repairs nothing. A cell's text is the name as it was before the writer put an
 * apostrophe in front of it. */
#pragma once

#include "base/error.h"

typedef struct Rows Rows;

bool rows_exist(const char *folder, const char *file);

/* Opens folder/file and reads its header. `wanted`, NULL-terminated, are the columns that the
 * indices below then mean. With NULL they mean the file's own columns. */
Rows *rows_open(const char *folder, const char *file, const char *const *wanted, GError **error);
void rows_free(Rows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rows, rows_free)

const char *const *rows_header(const Rows *rows); /* NULL-terminated. */

/* False at the end, and after any fault, which `rows_finish` then reports. */
bool rows_next(Rows *rows);
bool rows_finish(Rows *rows, GError **error);

const char *rows_text(const Rows *rows, unsigned column); /* Until the next row. */
double rows_number(Rows *rows, unsigned column);          /* NAN if empty. Other text is a fault. */
