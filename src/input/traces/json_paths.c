#include "input/traces/json_paths.h"

#include "input/text/json_file.h"
#include "input/text/limits.h"

typedef struct {
    JsonFile json;
    JsonPathVisit *visit;
    void *context;
    GString *path, *text;
    uint32_t depth;
    size_t lengths[MAX_NESTING + 1]; /* Of the path of each open object or array. */
} PathReader;

static bool hand_over(PathReader *reader, const char *text) {
    return reader->visit(reader->context, reader->path->str, text,
                         json_token_place(&reader->json, 1), reader->json.error);
}

static int on_value(void *context, const char *text, size_t length) {
    PathReader *reader = context;
    if (!json_check_text(&reader->json, text, length)) return false;
    g_string_append_len(g_string_truncate(reader->text, 0), text, (gssize)length);
    return hand_over(reader, reader->text->str);
}

static int on_string(void *reader, const unsigned char *text, size_t length) {
    return on_value(reader, (const char *)text, length);
}

static int on_boolean(void *reader, int value) {
    return hand_over(reader, value ? "true" : "false");
}

static int on_key(void *context, const unsigned char *text, size_t length) {
    PathReader *reader = context;
    g_string_truncate(reader->path, reader->lengths[reader->depth]);
    if (reader->path->len > 0) g_string_append_c(reader->path, '.');
    g_string_append_len(reader->path, (const char *)text, (gssize)MIN(length, MAX_NAME_BYTES));
    return true;
}

static int on_start(void *context) {
    PathReader *reader = context;
    if (!json_check_depth(&reader->json, reader->depth)) return false;
    reader->lengths[++reader->depth] = reader->path->len;
    return true;
}

static int on_array_end(void *context) {
    PathReader *reader = context;
    g_string_truncate(reader->path, reader->lengths[reader->depth--]);
    return true;
}

static int on_object_end(void *reader) {
    return on_array_end(reader) && hand_over(reader, NULL);
}

bool json_read_paths(Import *import, JsonPathVisit *visit, void *context, GError **error) {
    static const yajl_callbacks callbacks = {.yajl_boolean = on_boolean,
                                             .yajl_number = on_value,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_start,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_object_end,
                                             .yajl_start_array = on_start,
                                             .yajl_end_array = on_array_end};
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GString) text = g_string_new(NULL);
    PathReader reader = {
        {.error = error, .place = import_place(import, 1)}, visit, context, path, .text = text};
    return json_file_parse(&reader.json, import->file, &callbacks, &reader, 0);
}
