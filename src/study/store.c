#include "study/store.h"

#include "run/folder/install.h"
#include "run/folder/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib/gstdio.h>

#define RECORD "record.ini"

bool store_read_record(const char *path, WorkerReply *record) {
    g_autofree char *file = g_build_filename(path, RECORD, NULL);
    g_autoptr(GBytes) text = file_read(file);
    return text != NULL && g_key_file_load_from_bytes(record->keys, text, 0, NULL);
}

typedef struct {
    Observer observer;
    GString *ids;
} Rejections;

static void note_rejection(Observer *observer, const Job *job) {
    GString *ids = ((Rejections *)observer)->ids;
    if (job->status == JOB_REJECTED)
        g_string_append_printf(ids, "%s%s", ids->len > 0 ? "\n" : "", job->spec->id);
}

static bool simulate_into(const Plan *plan, SimulationOptions options, const char *path,
                          GError **error) {
    g_auto(WorkerReply) record = reply_new();
    options.warnings = &record.warnings;
    g_autoptr(GString) rejected = g_string_new(NULL);
    Rejections rejections = {{.job_ended = note_rejection}, rejected};
    g_autoptr(Simulation) simulation = simulation_new(plan, options, error);
    if (simulation == NULL) return false;
    engine_observe(simulation->engine, &rejections.observer);
    if (!simulation_record(simulation, (RecorderOptions){path, .no_tasks = true}, error) ||
        !simulation_advance(simulation, TIME_FOREVER, error))
        return false;
    if (simulation->engine->drew_random) reply_put(&record, "random", "yes");
    if (simulation->engine->workload->is_random) reply_put(&record, "varied", "yes");
    if (rejected->len > 0) reply_put(&record, "rejected", rejected->str);
    reply_put(&record, "end", end_reason_text(simulation->engine->end_reason));
    g_autofree char *text = g_key_file_to_data(record.keys, NULL, NULL);
    if (simulation->folder == NULL) return file_write(path, RECORD, text, strlen(text), error);
    return file_write(simulation->folder->staging, RECORD, text, strlen(text), error) &&
           simulation_save(simulation, error);
}

/* In memory. */

static bool put_in_memory(const char *path, const Plan *plan, SimulationOptions options,
                          GError **error) {
    g_autoptr(MemoryFolder) scratch = memory_folder_new();
    if (!simulate_into(plan, options, scratch, error)) return false;
    memory_folder_move(scratch, path);
    return true;
}

const RunStore memory_store = {file_exists, put_in_memory, thread_pool_run};

/* On a disk. Runs are not synced, which could take longer than they do, so a power cut may leave
 * any of their files empty, short or full of zeros. */

/* The user may edit run.yaml, so its digest does not tell. */
static bool has_run_file(Directory folder) {
    g_autoptr(GMappedFile) file = directory_map(folder, RUN_FILE);
    size_t size = file != NULL ? g_mapped_file_get_length(file) : 0;
    return size > 0 && memchr(g_mapped_file_get_contents(file), '\0', size) == NULL;
}

static bool is_on_disk(const char *path) {
    g_auto(Directory) folder = directory_open(AT_FDCWD, path);
    g_autoptr(GHashTable) digests = manifest_read(folder, MANIFEST_NAME);
    if (digests == NULL || !g_hash_table_contains(digests, RECORD)) return false;
    g_autoptr(GList) names = g_hash_table_get_keys(digests);
    for (const GList *at = names; at != NULL; at = at->next) {
        if (!g_str_has_suffix(at->data, ".csv") && !g_str_equal(at->data, RECORD)) continue;
        g_autofree char *digest = manifest_digest(folder, at->data);
        if (g_strcmp0(digest, g_hash_table_lookup(digests, at->data)) != 0) return false;
    }
    return has_run_file(folder);
}

char *store_scratch(const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, STAGING_PREFIX "XXXXXX", NULL);
    if (g_mkdir_with_parents(folder, 0777) == 0 && g_mkdtemp_full(path, 0777) != NULL)
        return g_steal_pointer(&path);
    fail_with(error, ERROR_SYSTEM, "cannot write in %s: %s", folder, g_strerror(errno));
    return NULL;
}

static bool move_file(const char *name, const char *from, const char *to, GError **error) {
    g_autofree char *source = g_build_filename(from, name, NULL);
    g_autofree char *target = g_build_filename(to, name, NULL);
    return g_rename(source, target) == 0 || file_fail_to_write(target, error);
}

/* Moves a whole run into place, in one step unless a damaged copy is in the way. */
static bool publish(const char *scratch, const char *path, GError **error) {
    if (g_rename(scratch, path) == 0 || is_on_disk(path)) return true;
    g_autofree char *record = g_build_filename(path, RECORD, NULL);
    (void)g_remove(record);
    /* File by file, since the user may have put something there; the record goes last. */
    g_auto(GStrv) names = directory_list(AT_FDCWD, scratch);
    for (char **name = names; *name != NULL; name++)
        if (!g_str_equal(*name, RECORD) && !move_file(*name, scratch, path, error)) return false;
    return move_file(RECORD, scratch, path, error);
}

static bool put_on_disk(const char *path, const Plan *plan, SimulationOptions options,
                        GError **error) {
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *scratch = store_scratch(folder, error);
    return scratch != NULL && simulate_into(plan, options, scratch, error) &&
           publish(scratch, path, error);
}

const RunStore disk_store = {is_on_disk, put_on_disk, worker_pool_run};

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *walk G_GNUC_UNUSED) {
    (void)g_remove(path);
    return 0;
}

void store_tidy(const char *folder) {
    g_auto(GStrv) names = directory_list(AT_FDCWD, folder);
    for (char **name = names; *name != NULL; name++) {
        if (!g_str_has_prefix(*name, STAGING_PREFIX)) continue;
        /* Renamed first, so that a run that is somehow still alive cannot publish half of it. */
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        g_autofree char *doomed = g_strconcat(path, "~", NULL);
        if (g_rename(path, doomed) == 0) nftw(doomed, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    }
}
