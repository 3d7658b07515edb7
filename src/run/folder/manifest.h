/* manifest.yaml: which files of a folder are results, and a digest of each as it was written.
 *
 * In memory it is a table from name to digest. The digest is empty if the manifest has none. */
#pragma once

#include "base/error.h"

#define MANIFEST_NAME "manifest.yaml"

/* A digest covers the size of a table, and so much of it: it can be gigabytes long. */
enum { CSV_DIGEST_BYTES = 1 << 20 };

/* Whether a result may have this name: it leads nowhere else, and is not hidden. */
bool is_result_name(const char *name);

GHashTable *manifest_new(void); /* It owns its names and digests. */
/* Of a file in the open `folder`; NULL unless it is a plain one. The caller frees it. */
char *manifest_digest(int folder, const char *name);
char *manifest_digest_start(GMappedFile *file, size_t most); /* With the CRC of so many bytes. */

/* The files that the manifest called `name`, in the open `folder`, lists. Names that no
 * result may have are left out. NULL if the file is absent or is not one of ours. */
GHashTable *manifest_read(int folder, const char *name);
char *manifest_text(GHashTable *names); /* The caller frees it. */
