/* Files on disk or in memory, by path.
 *
 * A memory folder lets the library keep a result with the code that writes it to a disk, and read
 * it back with the code that plots it. Its path leads nowhere on any disk, so whatever does not go
 * through these functions fails, and writes nothing. Threads may use different files at once. */
#pragma once

#include "base/error.h"

#include <stdio.h>

#define MEMORY_PATH_PREFIX "/dev/null/memory-"

/* The path of a new, empty folder. Its subfolders need no making. */
typedef char MemoryFolder;
MemoryFolder *memory_folder_new(void);
void memory_folder_free(MemoryFolder *folder); /* With its files, none of which may be open. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MemoryFolder, memory_folder_free)

GStrv memory_folder_list(const char *folder); /* Those of subfolders too, as "a/b". Sorted. */
/* In one step. A file that `to` has already stays as it is. */
void memory_folder_move(const char *from, const char *to);

static inline bool path_is_in_memory(const char *path) {
    return g_str_has_prefix(path, MEMORY_PATH_PREFIX);
}

/* As fopen, with errno on failure. A file in memory is read only after it has been closed. */
FILE *file_open_to_read(const char *path);
FILE *file_open_to_write(const char *path);

bool file_exists(const char *path); /* Or a folder. */
/* NULL if it cannot be read. Those of a file in memory last until it is replaced or freed. */
GBytes *file_read(const char *path);

/* In place and with no sync, so only for a folder that is not in use yet. */
bool file_write(const char *folder, const char *name, const char *bytes, size_t size,
                GError **error);
bool file_copy(const char *path, const char *folder, GError **error); /* Under its own name. */
bool file_fail_to_write(const char *path, GError **error);            /* For the reason in errno. */
