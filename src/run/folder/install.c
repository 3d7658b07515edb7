#define _GNU_SOURCE /* NOLINT: for renameat2 */
#include "run/folder/install.h"

#include "run/folder/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define INCOMING ".allocsim-incoming" /* The staging folder, once there is no way back. */
#define OLD_MANIFEST ".old"           /* In it. */
enum { MOST_LINKS = 256 };

static bool move_if_there(Directory from, const char *name, Directory to, const char *new_name) {
    return renameat(from, name, to, new_name) == 0 || errno == ENOENT;
}

/* `kept` may be NULL, and so may `names`. */
static void remove_files(Directory folder, GHashTable *names, GHashTable *kept) {
    g_autoptr(GList) all = names != NULL ? g_hash_table_get_keys(names) : NULL;
    for (const GList *at = all; at != NULL; at = at->next)
        if (kept == NULL || !g_hash_table_contains(kept, at->data)) unlinkat(folder, at->data, 0);
}

/* It may be stopped anywhere, and run again. */
static bool move_in(Directory folder) {
    g_auto(Directory) incoming = directory_open(folder, INCOMING);
    if (incoming < 0) return errno == ENOENT;
    g_autoptr(GHashTable) fresh = manifest_read(incoming, MANIFEST_NAME);
    if (fresh != NULL) {
        if (!directory_sync(folder, NULL)) return false;
        if (!move_if_there(folder, MANIFEST_NAME, incoming, OLD_MANIFEST)) return false;
        g_autoptr(GHashTable) old = manifest_read(incoming, OLD_MANIFEST);
        remove_files(folder, old, fresh);
        g_autoptr(GList) names = g_hash_table_get_keys(fresh);
        for (const GList *at = names; at != NULL; at = at->next)
            if (!move_if_there(incoming, at->data, folder, at->data)) return false;
        if (!directory_sync(folder, NULL) ||
            renameat(incoming, MANIFEST_NAME, folder, MANIFEST_NAME) != 0 ||
            !directory_sync(folder, NULL))
            return false;
    }
    directory_remove(folder, INCOMING);
    return true;
}

static char *stand_in_path(const char *path) {
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    return g_strdup_printf("%s/.%s.allocsim-swap", parent, name);
}

static bool exchange(const char *a, const char *b) {
#ifdef RENAME_EXCHANGE
    return renameat2(AT_FDCWD, a, AT_FDCWD, b, RENAME_EXCHANGE) == 0;
#else
    (void)a, (void)b;
    return false;
#endif
}

/* Links what the folder is to hold. It fails on a subfolder, as one cannot be linked. */
static bool fill_stand_in(Directory stand_in, Directory folder, const char *staging) {
    g_auto(Directory) staged = directory_open(folder, staging);
    g_autoptr(GHashTable) old = manifest_read(folder, MANIFEST_NAME);
    g_autoptr(GHashTable) fresh = manifest_read(staged, MANIFEST_NAME);
    g_auto(GStrv) present = directory_list(folder, ".");
    if (fresh == NULL || g_strv_length(present) > MOST_LINKS) return false;
    for (char **name = present; *name != NULL; name++) {
        bool goes = old != NULL && g_hash_table_contains(old, *name) &&
                    !g_hash_table_contains(fresh, *name);
        bool replaced = faccessat(staged, *name, F_OK, 0) == 0;
        if (goes || replaced || strcmp(*name, staging) == 0) continue;
        if (linkat(folder, *name, stand_in, *name, 0) != 0) return false;
    }
    /* The manifest first: by it, a stand-in that was left half made can be cleared away. */
    if (linkat(staged, MANIFEST_NAME, stand_in, MANIFEST_NAME, 0) != 0) return false;
    g_auto(GStrv) new_files = directory_list(staged, ".");
    for (char **name = new_files; *name != NULL; name++)
        if (g_hash_table_contains(fresh, *name) && linkat(staged, *name, stand_in, *name, 0) != 0)
            return false;
    return true;
}

/* Removes only results, and second names of files that the folder has. */
static void clear_stand_in(const char *path, Directory stand_in, Directory folder) {
    g_autoptr(GHashTable) results = manifest_read(stand_in, MANIFEST_NAME);
    remove_files(stand_in, results, NULL);
    if (results != NULL) unlinkat(stand_in, MANIFEST_NAME, 0);
    g_auto(GStrv) names = directory_list(stand_in, ".");
    for (char **name = names; *name != NULL; name++) {
        if (is_same_file(stand_in, *name, folder, *name))
            unlinkat(stand_in, *name, 0);
        else if (g_str_has_prefix(*name, STAGING_PREFIX))
            directory_remove(stand_in, *name);
    }
    rmdir(path);
}

/* Nobody looks into a staging folder, and one that is left unfinished is thrown away. Whoever
 * keeps it goes by its digests, so only a file that is longer than those reach is synced. */
static bool move_into_staging(Directory staged, Directory folder, const char *staging) {
    g_auto(GStrv) names = directory_list(staged, ".");
    for (char **name = names; *name != NULL; name++) {
        struct stat status;
        if (fstatat(staged, *name, &status, 0) != 0 ||
            (status.st_size > CSV_DIGEST_BYTES && !directory_sync(staged, *name)) ||
            renameat(staged, *name, folder, *name) != 0)
            return false;
    }
    directory_remove(folder, staging);
    return true;
}

bool install_result(const char *path, Directory folder, const char *staging) {
    g_auto(Directory) staged = directory_open(folder, staging);
    if (g_str_has_prefix(strrchr(path, '/') + 1, STAGING_PREFIX))
        return move_into_staging(staged, folder, staging);
    if (!directory_sync_all(staged)) return false;
    g_autofree char *aside = stand_in_path(path);
    struct stat status;
    bool made = fstat(folder, &status) == 0 && mkdir(aside, status.st_mode & 07777) == 0;
    g_auto(Directory) stand_in = made ? directory_open_locked(aside) : -1;
    bool hidden = stand_in >= 0 && fill_stand_in(stand_in, folder, staging) &&
                  directory_sync(stand_in, NULL) && exchange(path, aside);
    bool done = renameat(folder, staging, folder, INCOMING) == 0 && move_in(folder);
    int failure = errno;
    bool back = !hidden || exchange(path, aside);
    /* The folder must have its name again before the stand-in is emptied. The parent need not be
     * ours to read. */
    (void)directory_sync(folder, "..");
    if (stand_in >= 0 && back) clear_stand_in(aside, stand_in, folder);
    errno = failure;
    return done;
}

void install_recover(const char *path, Directory folder) {
    move_in(folder);
    g_autofree char *aside = stand_in_path(path);
    g_auto(Directory) left = directory_open(AT_FDCWD, aside);
    if (left >= 0 && move_in(left)) clear_stand_in(aside, left, folder);
}
