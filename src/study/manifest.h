/* manifest.yaml: which files of a folder are results. */
#pragma once

#include "base/error.h"

#define MANIFEST_NAME "manifest.yaml"

/* Whether a result may have this name: it leads nowhere else, and is not hidden. */
bool is_result_name(const char *name);

/* A set of names that owns them. */
GHashTable *name_set_new(void);

/* The set of files that the manifest called `name`, in the open `folder`, lists. Names that no
 * result may have are left out. NULL if the file is absent or is not one of ours. */
GHashTable *manifest_read(int folder, const char *name);
char *manifest_text(GHashTable *names); /* The caller frees it. */
