/* Writing YAML. */
#pragma once

#include "input/yaml_tree.h"

/* Appends any UTF-8 text as a scalar that reads back the same in a block or between brackets. It is
 * quoted only if it has to be. */
void yaml_append_text(GString *out, const char *text);
/* The same in double quotes, which makes it a JSON string too. */
void yaml_append_quoted(GString *out, const char *text);
void yaml_append_flow(GString *out, const Node *node);
