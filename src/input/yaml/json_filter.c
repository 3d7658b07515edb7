#include "input/yaml/json_filter.h"

#include <string.h>

#define HEX "0123456789abcdefABCDEF"

/* What each byte of a pair such as \ud83d\ude00 may be. */
static const char *const pair_bytes[] = {"\\", "u", "dD", "89abAB",   HEX, HEX,
                                         "\\", "u", "dD", "cdefCDEF", HEX, HEX};
enum { PAIR_LENGTH = G_N_ELEMENTS(pair_bytes), JOINED_LENGTH = sizeof "\\U0001F600" - 1 };

struct JsonFilter {
    TextFile *file;
    GString *pending;
    size_t used;    /* Of `pending`. */
    size_t matched; /* The bytes at the end of `pending` that may be the start of a pair. */
    size_t saved;   /* By joining pairs in this string. It is made up with spaces after it. */
    bool is_lines, at_line_start, after_backslash, at_end;
};

bool is_json_lines(const char *start) {
    if (start[strspn(start, " \n")] != '{') return false;
    const char *second = strstr(strchr(start, '{'), "\n{");
    if (second == NULL) return false;
    while (g_ascii_isspace(*second)) second--;
    return *second == '}';
}

JsonFilter *json_filter_new(TextFile *file, const char *start) {
    char first = start[strspn(start, " \t\n")];
    if (first != '{' && first != '[') return NULL;
    JsonFilter *filter = g_new(JsonFilter, 1);
    *filter = (JsonFilter){.file = file,
                           .pending = g_string_new(NULL),
                           .is_lines = is_json_lines(start),
                           .at_line_start = true};
    return filter;
}

void json_filter_free(JsonFilter *filter) {
    g_string_free(filter->pending, true);
    g_free(filter);
}

static void join_pair(JsonFilter *filter) {
    size_t start = filter->pending->len - PAIR_LENGTH;
    const char *pair = filter->pending->str + start;
    unsigned high = (unsigned)g_ascii_strtoull(pair + 2, NULL, 16);
    unsigned low = (unsigned)g_ascii_strtoull(pair + 8, NULL, 16);
    g_string_truncate(filter->pending, start);
    g_string_append_printf(filter->pending, "\\U%08X",
                           0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00));
    filter->matched = 0;
    filter->saved += PAIR_LENGTH - JOINED_LENGTH;
}

static void put_byte(JsonFilter *filter, char byte) {
    /* YAML wants "---" between documents. */
    if (filter->is_lines && filter->at_line_start && byte == '{')
        g_string_append(filter->pending, "--- ");
    g_string_append_c(filter->pending, byte);
    filter->at_line_start = byte == '\n';
    for (; filter->saved > 0 && byte == '"' && !filter->after_backslash; filter->saved--)
        g_string_append_c(filter->pending, ' ');

    filter->after_backslash = byte == '\\' && !filter->after_backslash;
    if (filter->matched > 0 && strchr(pair_bytes[filter->matched], byte) != NULL)
        filter->matched++;
    else
        filter->matched = filter->after_backslash ? 1 : 0;
    if (filter->matched == PAIR_LENGTH) join_pair(filter);
}

static size_t bytes_ready(const JsonFilter *filter) {
    return filter->pending->len - filter->used - (filter->at_end ? 0 : filter->matched);
}

bool json_filter_read(JsonFilter *filter, char *buffer, size_t size, size_t *length,
                      GError **error) {
    while (bytes_ready(filter) == 0 && !filter->at_end) {
        if (!text_file_read(filter->file, buffer, size, length, error)) return false;
        g_string_erase(filter->pending, 0, (gssize)filter->used);
        filter->used = 0;
        filter->at_end = *length == 0;
        for (size_t i = 0; i < *length; i++) put_byte(filter, buffer[i]);
    }
    *length = MIN(size, bytes_ready(filter));
    memcpy(buffer, filter->pending->str + filter->used, *length);
    filter->used += *length;
    return true;
}
