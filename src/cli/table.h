/* Text for people to read: aligned tables, and rounded figures. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Table Table;

/* `alignment` has an 'l' or an 'r' for each column. A heading is a row like any other. */
Table *table_new(const char *alignment);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Each adds the next cell; a full row starts a new one. */
void table_add(Table *table, const char *text);
void table_addf(Table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);
void table_print(const Table *table, int indent); /* To stdout. */

/* Returned by value, so that `readable_count(n).text` can be an argument. */
typedef struct {
    char text[48];
} Readable;

/* Each gives "-" for nan. */
Readable readable_count(double count);     /* "12,345" */
Readable readable_number(double number);   /* "0.6667", "12.35", "12,345", "6.4e-16" */
Readable readable_percent(double share);   /* "66.7%" */
Readable readable_seconds(double seconds); /* "250ms", "12.5s", "3m20s", "2h5m", "3d4h" */

const char *plural(double count); /* The "s" of a noun, or nothing. */

/* With control characters and bytes that are not UTF-8 escaped, so that a user's text cannot
 * command the terminal. The caller frees it. */
char *text_printable(const char *text, bool keep_newlines);
