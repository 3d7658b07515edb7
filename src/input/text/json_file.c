#include "input/text/json_file.h"

#include "input/text/limits.h"

#include <string.h>

static Place place_at(JsonFile *json, size_t offset) {
    const char *end = json->chunk + MIN(offset, json->length);
    const char *at = json->chunk + json->counted;
    if (at >= end) return json->place;
    for (const char *line_end; (line_end = memchr(at, '\n', (size_t)(end - at))) != NULL;) {
        json->place.line++;
        json->place.column = 1;
        at = line_end + 1;
    }
    json->place.column += (uint32_t)(end - at);
    json->counted = (size_t)(end - json->chunk);
    return json->place;
}

Place json_token_place(JsonFile *json, size_t length) {
    size_t end = yajl_get_bytes_consumed(json->parser);
    return place_at(json, end - MIN(end, length));
}

bool json_check_text(JsonFile *json, const char *text, size_t length) {
    return (length <= MAX_VALUE_BYTES && g_utf8_validate_len(text, length, NULL)) ||
           fail_at(json->error, json_token_place(json, 1),
                   "the text that ends here is too long, or holds a NUL or half a character; "
                   "shorten or correct it");
}

bool json_check_depth(JsonFile *json, uint32_t depth) {
    return depth < MAX_NESTING || fail_at(json->error, json_token_place(json, 1),
                                          "nested too deeply; the limit is %d levels", MAX_NESTING);
}

static bool check_status(JsonFile *json, yajl_status status) {
    if (status != yajl_status_error) return status == yajl_status_ok;
    unsigned char *message = yajl_get_error(json->parser, false, NULL, 0);
    fail_at(json->error, json_token_place(json, 1),
            "this is not JSON (%s); check the commas, quotes and brackets",
            g_strstrip((char *)message));
    yajl_free_error(json->parser, message);
    return false;
}

static bool feed(JsonFile *json, TextFile *file) {
    for (;;) {
        if (!text_file_read(file, json->chunk, sizeof json->chunk, &json->length, json->error))
            return false;
        json->counted = 0;
        if (json->length == 0) return check_status(json, yajl_complete_parse(json->parser));
        const unsigned char *bytes = (const unsigned char *)json->chunk;
        if (!check_status(json, yajl_parse(json->parser, bytes, json->length))) return false;
        (void)place_at(json, json->length);
    }
}

bool json_file_parse(JsonFile *json, TextFile *file, const yajl_callbacks *callbacks, void *context,
                     unsigned options) {
    json->parser = yajl_alloc(callbacks, NULL, context);
    for (options |= yajl_allow_multiple_values; options != 0; options &= options - 1)
        (void)yajl_config(json->parser, (yajl_option)(options & -options), 1);
    bool parsed = feed(json, file);
    g_clear_pointer(&json->parser, yajl_free);
    return parsed;
}
