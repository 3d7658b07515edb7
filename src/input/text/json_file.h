/* Feeds a file to yajl, and knows the place of each token. */
#pragma once

#include "input/text/text_file.h"

#include <yajl/yajl_parse.h>

/* Set `error` and `place`, which is the file's start. */
typedef struct {
    yajl_handle parser;
    GError **error; /* A callback that returns false has set it. */

    char chunk[64 << 10];
    size_t length;
    size_t counted; /* `place` is that of this offset in the chunk. */
    Place place;
} JsonFile;

/* To its end, through any number of values. `options` are further yajl_option flags to turn on. */
bool json_file_parse(JsonFile *json, TextFile *file, const yajl_callbacks *callbacks, void *context,
                     unsigned options);
/* In a callback: where the token that was just read starts, if it is `length` bytes long. */
Place json_token_place(JsonFile *json, size_t length);
/* In a callback, of the text that was just read; and of a list or object within `depth` others. */
bool json_check_text(JsonFile *json, const char *text, size_t length);
bool json_check_depth(JsonFile *json, uint32_t depth);
