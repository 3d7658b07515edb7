/* Builds nodes from JSON, several times faster than libyaml does, and hands the items of one long
 * list over as they are read. No message quotes a value. */
#pragma once

#include "input/text/text_file.h"
#include "input/yaml/tree.h"

/* Embed it as the first member of whatever takes the nodes. */
typedef struct JsonNodeSink JsonNodeSink;
struct JsonNodeSink {
    const char *list_key;       /* In a document, or NULL. A document may be such a list itself. */
    const char *const *skipped; /* Keys, anywhere, whose lists and objects are left empty. */
    /* Takes each item, with what has been read of its document; and then the document, with NULL
     * and with that list empty. Both are valid for the call. False ends the reading. */
    bool (*take)(JsonNodeSink *sink, const YamlNode *node, const YamlNode *document,
                 GError **error);
    bool checks_texts; /* Otherwise one may be cut at a NUL, or hold half a character. */
    bool drops_nulls;
};

/* Places name `path`. */
bool json_read_nodes(TextFile *file, const char *path, JsonNodeSink *sink, GError **error);
