/* Any JSON, as it comes, for a file that is one large object. A path is the keys that lead
 * somewhere, joined by points; an array adds nothing to it. */
#pragma once

#include "input/traces/import.h"

/* Gets each value but null, and a NULL text at the end of each object. */
typedef bool JsonPathVisit(void *context, const char *path, const char *text, Place place,
                           GError **error);

bool json_read_paths(Import *import, JsonPathVisit *visit, void *context, GError **error);
