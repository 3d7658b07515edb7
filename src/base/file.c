#include "base/file.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* As open_memstream keeps them. */
typedef struct {
    char *bytes;
    size_t size;
} MemoryFile;

static GMutex lock;
static GTree *memory_files; /* By path, so that a folder's files lie side by side. */

static void memory_file_free(void *data) {
    free(((MemoryFile *)data)->bytes);
    g_free(data);
}

static int compare_paths(const void *a, const void *b, void *unused G_GNUC_UNUSED) {
    return strcmp(a, b);
}

static GMutexLocker *lock_files(void) {
    GMutexLocker *locker = g_mutex_locker_new(&lock);
    if (memory_files == NULL)
        memory_files = g_tree_new_full(compare_paths, NULL, g_free, memory_file_free);
    return locker;
}

#define WITH_FILES_LOCKED G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = lock_files()

static const MemoryFile *find_in_memory(const char *path) {
    WITH_FILES_LOCKED;
    return g_tree_lookup(memory_files, path);
}

MemoryFolder *memory_folder_new(void) {
    g_autofree char *name = g_uuid_string_random();
    return g_strconcat(MEMORY_PATH_PREFIX, name, NULL);
}

GStrv memory_folder_list(const char *folder) {
    g_autofree char *prefix = g_strconcat(folder, "/", NULL);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    WITH_FILES_LOCKED;
    for (GTreeNode *node = g_tree_lower_bound(memory_files, prefix);
         node != NULL && g_str_has_prefix(g_tree_node_key(node), prefix);
         node = g_tree_node_next(node))
        g_strv_builder_add(names, (const char *)g_tree_node_key(node) + strlen(prefix));
    return g_strv_builder_end(names);
}

/* With a `to` of NULL, the files are only dropped. */
static void take_files(const char *from, const char *to) {
    g_auto(GStrv) names = memory_folder_list(from);
    WITH_FILES_LOCKED;
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *source = g_build_filename(from, *name, NULL);
        g_autofree char *target = to != NULL ? g_build_filename(to, *name, NULL) : NULL;
        MemoryFile *file = g_tree_lookup(memory_files, source);
        if (target != NULL && g_tree_lookup(memory_files, target) == NULL) {
            g_tree_insert(memory_files, g_steal_pointer(&target), g_memdup2(file, sizeof *file));
            file->bytes = NULL;
        }
        g_tree_remove(memory_files, source);
    }
}

void memory_folder_move(const char *from, const char *to) {
    g_assert(path_is_in_memory(from) && path_is_in_memory(to));
    take_files(from, to);
}

void memory_folder_free(MemoryFolder *folder) {
    if (folder != NULL) take_files(folder, NULL);
    g_free(folder);
}

FILE *file_open_to_read(const char *path) {
    if (!path_is_in_memory(path)) return fopen(path, "rbe");
    const MemoryFile *file = find_in_memory(path);
    errno = ENOENT;
    return file != NULL ? fmemopen(file->bytes, file->size, "r") : NULL;
}

FILE *file_open_to_write(const char *path) {
    if (!path_is_in_memory(path)) return fopen(path, "we");
    MemoryFile *file = g_new0(MemoryFile, 1);
    WITH_FILES_LOCKED;
    g_tree_replace(memory_files, g_strdup(path), file);
    return open_memstream(&file->bytes, &file->size);
}

bool file_exists(const char *path) {
    if (!path_is_in_memory(path)) return g_file_test(path, G_FILE_TEST_EXISTS);
    g_auto(GStrv) names = memory_folder_list(path);
    return *names != NULL || find_in_memory(path) != NULL;
}

GBytes *file_read(const char *path) {
    if (path_is_in_memory(path)) {
        const MemoryFile *file = find_in_memory(path);
        return file != NULL ? g_bytes_new_static(file->bytes, file->size) : NULL;
    }
    char *bytes = NULL;
    gsize size = 0;
    return g_file_get_contents(path, &bytes, &size, NULL) ? g_bytes_new_take(bytes, size) : NULL;
}

bool file_write(const char *folder, const char *name, const char *bytes, size_t size,
                GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    unlink(path); /* It may be a link to a file that is not ours to change. */
    FILE *out = file_open_to_write(path);
    if (out == NULL) return file_fail_to_write(path, error);
    bool whole = size == 0 || fwrite(bytes, 1, size, out) == size;
    return (fclose(out) == 0 && whole) || file_fail_to_write(path, error);
}

bool file_copy(const char *path, const char *folder, GError **error) {
    g_autoptr(GBytes) bytes = file_read(path);
    g_autofree char *name = g_path_get_basename(path);
    if (bytes == NULL) return fail_with(error, ERROR_SYSTEM, "cannot read %s", path);
    return file_write(folder, name, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

bool file_fail_to_write(const char *path, GError **error) {
    return fail_with(error, ERROR_SYSTEM, "cannot write %s: %s", path, g_strerror(errno));
}
