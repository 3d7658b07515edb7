#include "metrics/csv_writer.h"

#include "base/file.h"
#include "base/inlining.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Most files are short, so a buffer starts small and doubles. */
enum {
    FIRST_BUFFER_SIZE = 1 << 12,
    BUFFER_SIZE = 1 << 16,
    SHORT_TEXT = 64,
    WRITE_BACK_BYTES = 1 << 21
};

static bool fail_to_write(GError **error, const char *path, int failure) {
    return fail_with(error, ERROR_SYSTEM, "cannot write %s: %s", path, g_strerror(failure));
}

CsvWriter *csv_writer_open(const char *path, const char *columns, GError **error) {
    FILE *file = file_open_to_write(path);
    if (file == NULL) {
        fail_to_write(error, path, errno);
        return NULL;
    }
    CsvWriter *csv = g_new0(CsvWriter, 1);
    csv->file = file;
    /* The buffer of a file in memory is the file. */
    if (!path_is_in_memory(path)) (void)setvbuf(file, NULL, _IONBF, 0);
    csv->path = g_strdup(path);
    csv->next = csv->buffer = g_malloc(FIRST_BUFFER_SIZE);
    csv->end = csv->buffer + FIRST_BUFFER_SIZE;
    if (*columns != '\0') csv_put_cells(csv, columns);
    return csv;
}

/* Has Linux start to write the file to the disk, so that the sync at the end of a run need not wait
 * for all of a long one. */
static void start_write_back(FILE *file G_GNUC_UNUSED) {
#ifdef SYS_sync_file_range
    enum { START_WRITING = 2 }; /* SYNC_FILE_RANGE_WRITE, for which glibc wants _GNU_SOURCE. */
    (void)syscall(SYS_sync_file_range, fileno(file), 0L, 0L, START_WRITING);
#endif
}

static void flush(CsvWriter *csv) {
    size_t size = (size_t)(csv->next - csv->buffer);
    if (csv->failure == 0 && fwrite(csv->buffer, 1, size, csv->file) < size) csv->failure = errno;
    csv->next = csv->buffer;
    uint64_t part = csv->written / WRITE_BACK_BYTES;
    csv->written += size;
    if (csv->written / WRITE_BACK_BYTES > part) start_write_back(csv->file);
}

OUT_OF_LINE void csv_writer_make_room(CsvWriter *csv, size_t size) {
    flush(csv);
    size_t room = (size_t)(csv->end - csv->buffer);
    size = MAX(size, MIN(2 * room, BUFFER_SIZE));
    if (size <= room) return;
    csv->next = csv->buffer = g_realloc(csv->buffer, size);
    csv->end = csv->buffer + size;
}

bool csv_writer_close(CsvWriter *csv, GError **error) {
    flush(csv);
    g_clear_pointer(&csv->buffer, g_free);
    if (fclose(g_steal_pointer(&csv->file)) != 0 && csv->failure == 0) csv->failure = errno;
    return csv->failure == 0 || fail_to_write(error, csv->path, csv->failure);
}

void csv_writer_free(CsvWriter *csv) {
    if (csv == NULL) return;
    if (csv->file != NULL) (void)fclose(csv->file);
    g_free(csv->buffer);
    g_free(csv->path);
    g_free(csv);
}

static bool starts_formula(char letter) {
    return letter == '=' || letter == '+' || letter == '-' || letter == '@';
}

/* A spreadsheet may trim what cannot be seen before it looks. A text with apostrophes in front is
 * given one too, so that taking one away always gives the text back. */
bool csv_needs_apostrophe(const char *text) {
    for (;; text = g_utf8_next_char(text)) {
        gunichar letter = g_utf8_get_char_validated(text, -1);
        bool unseen = g_unichar_isspace(letter) || g_unichar_iscntrl(letter) ||
                      g_unichar_type(letter) == G_UNICODE_FORMAT;
        if (*text == '\0' || !(unseen || letter == '\'')) return starts_formula(*text);
    }
}

static bool needs_quotes(char letter) {
    return letter == ',' || letter == '"' || letter == '\n' || letter == '\r';
}

/* Writes at most twice the text's length and three bytes. */
static char *quote(char *out, const char *text) {
    bool quoted = false;
    for (const char *at = text; *at != '\0'; at++) quoted |= needs_quotes(*at);
    if (quoted) *out++ = '"';
    if (csv_needs_apostrophe(text)) *out++ = '\'';
    for (; *text != '\0'; text++) {
        if (*text == '"') *out++ = '"';
        *out++ = *text;
    }
    if (quoted) *out++ = '"';
    return out;
}

OUT_OF_LINE static void put_quoted(CsvWriter *csv, const char *text) {
    csv_end_cell(csv, quote(csv_room(csv, 2 * strlen(text) + 4), text));
}

static bool is_plain(char letter) {
    return letter > ',' && letter <= '~';
}

/* Nearly every text is short, printable ASCII that needs no care, and is copied in one pass. */
static void put_text(CsvWriter *csv, const char *text) {
    char *out = csv_room(csv, SHORT_TEXT + 1);
    size_t length = 0;
    for (; length < SHORT_TEXT && is_plain(text[length]); length++) out[length] = text[length];
    if (text[length] == '\0' && !starts_formula(*text))
        csv_end_cell(csv, out + length);
    else
        put_quoted(csv, text);
}

void csv_put_text(CsvWriter *csv, const char *text) {
    if (text != NULL)
        put_text(csv, text);
    else
        csv_end_cell(csv, csv_room(csv, 1));
}

FLATTENED void csv_put_times(CsvWriter *csv, const Time *times, size_t count) {
    char *out = csv_room(csv, count * NUMBER_TEXT_SIZE);
    for (const Time *end = times + count; times < end; times++) {
        if (*times >= 0 && *times != TIME_FOREVER) out = millionths_put(out, (uint64_t)*times);
        *out++ = ',';
    }
    csv->next = out;
}

void csv_quote(GString *cells, const char *text) {
    size_t start = cells->len;
    g_string_set_size(cells, start + 2 * strlen(text) + 3);
    g_string_truncate(cells, (size_t)(quote(cells->str + start, text) - cells->str));
}

CsvName csv_name(GStringChunk *texts, const char *text) {
    g_autoptr(GString) cell = g_string_new(NULL);
    csv_quote(cell, text);
    CsvName name = {(uint32_t)cell->len, .text = g_string_chunk_insert(texts, cell->str)};
    memcpy(name.start, cell->str, MIN(cell->len, sizeof name.start));
    return name;
}
