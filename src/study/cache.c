#include "study/cache.h"

#include "base/file.h"
#include "run/folder/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <inttypes.h>
#include <unistd.h>

#define LOCK ".lock"

enum { KEY_DIGITS = 20 };

/* The caller frees it. */
static char *digest_file(const char *path, GError **error) {
    FILE *file = fopen(path, "rb");
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    guchar bytes[1 << 16];
    for (size_t size = 0; file != NULL && (size = fread(bytes, 1, sizeof bytes, file)) > 0;)
        g_checksum_update(checksum, bytes, (gssize)size);
    bool whole = (file != NULL && !ferror(file)) ||
                 fail(error, "%s: cannot be read: %s", path, g_strerror(errno));
    if (file != NULL) (void)fclose(file);
    return whole ? g_strdup(g_checksum_get_string(checksum)) : NULL;
}

/* A text that any later write to the file will change; NULL if it was written so lately, or its
 * clock is so coarse, that a write could go unseen. The caller frees it. */
static char *stamp_file(const char *path) {
    GStatBuf status;
    if (g_stat(path, &status) != 0 || status.st_ctim.tv_nsec == 0) return NULL;
    int64_t changed = status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000;
    if (g_get_real_time() - changed < G_USEC_PER_SEC / 20) return NULL;
    return g_strdup_printf("%ju-%ju-%jd-%" PRId64, (uintmax_t)status.st_dev,
                           (uintmax_t)status.st_ino, (intmax_t)status.st_size, changed);
}

static bool add_file(const Cache *cache, GChecksum *checksum, const char *path, GError **error) {
    if (cache->digests == NULL) return true;
    g_autofree char *stamp = stamp_file(path);
    g_autofree char *digest =
        stamp != NULL ? g_key_file_get_string(cache->digests, "files", stamp, NULL) : NULL;
    if (digest == NULL) digest = digest_file(path, error);
    if (digest == NULL) return false;
    if (stamp != NULL) g_key_file_set_string(cache->digests, "files", stamp, digest);
    g_checksum_update(checksum, (const guchar *)digest, -1);
    return true;
}

Cache *cache_new(const Design *design, const char *program_name, GError **error) {
    g_autoptr(Cache) cache = g_new0(Cache, 1);
    cache->design = design;
    cache->lock = -1;
    cache->store = &disk_store;
    cache->digests = g_key_file_new();
    /* This link leads to the bytes that are running, even after a rebuild has replaced them. */
    const char *running = "/proc/self/exe";
    cache->program = g_file_read_link(running, NULL);
    if (cache->program == NULL) running = cache->program = g_find_program_in_path(program_name);
    if (cache->program == NULL) {
        fail_with(error, ERROR_SYSTEM, "cannot find the program %s; call it by its path",
                  program_name);
        return NULL;
    }
    g_autoptr(GError) cause = NULL;
    g_autoptr(GMappedFile) bytes = g_mapped_file_new(running, false, &cause);
    if (bytes == NULL) return fail_null(error, "%s", cause->message);
    /* It only has to tell one build from the next, and SHA-256 would delay every study. */
    cache->program_digest = manifest_digest_start(bytes, SIZE_MAX);
    return g_steal_pointer(&cache);
}

static bool is_wanted(void *cache) {
    return !g_atomic_int_get(&((Cache *)cache)->is_stopped);
}

Cache *cache_new_in_memory(const Design *design, const char *study_folder) {
    g_assert(path_is_in_memory(study_folder));
    Cache cache = {design,
                   g_build_filename(study_folder, "runs", NULL),
                   .program_digest = g_strdup(""),
                   .lock = -1,
                   .store = &memory_store,
                   .go_on = is_wanted};
    return g_memdup2(&cache, sizeof cache);
}

void cache_stop(Cache *cache) {
    g_atomic_int_set(&cache->is_stopped, true);
}

/* A record lock, since the workers do not inherit one: it goes the moment that the study dies. */
bool cache_claim(Cache *cache, const char *study_folder, GError **error) {
    cache->folder = g_build_filename(study_folder, "runs", NULL);
    g_autofree char *path = g_build_filename(cache->folder, LOCK, NULL);
    (void)g_mkdir_with_parents(cache->folder, 0777);
    cache->lock = open(path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    struct flock whole = {.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (cache->lock < 0 || fcntl(cache->lock, F_SETLK, &whole) == 0) return true;
    if (errno != EACCES && errno != EAGAIN) return true;
    return fail(error, "another study is using %s; wait for it, or choose another folder with -o",
                cache->folder);
}

void cache_free(Cache *cache) {
    if (cache == NULL) return;
    if (cache->lock >= 0) close(cache->lock);
    if (cache->digests != NULL) g_key_file_unref(cache->digests);
    g_free(cache->folder);
    g_free(cache->program);
    g_free(cache->program_digest);
    g_free(cache);
}

static bool digest_scenario(GChecksum *checksum, const Loaded *loaded, GError **error) {
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out != NULL) loaded_write_yaml(loaded, 0, NULL, NULL, out); /* One key for every seed. */
    bool written = out != NULL && fclose(out) == 0;
    if (written) g_checksum_update(checksum, (const guchar *)text, (gssize)size);
    free(text);
    return written || fail_with(error, ERROR_SYSTEM, "out of memory");
}

static char *make_key(const Cache *cache, const Plan *plan, GError **error) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)cache->program_digest, -1);
    g_checksum_update(checksum, (const guchar *)(cache->design->request.verify ? "v" : "-"), 1);
    if (!digest_scenario(checksum, plan->loaded, error)) return NULL;
    /* The scenario's own file counts only as resolved, so that a new comment redoes nothing. */
    const GPtrArray *files = plan->loaded->files;
    for (guint i = cache->design->path_is_scenario ? 1 : 0; i < files->len; i++)
        if (!add_file(cache, checksum, files->pdata[i], error)) return NULL;
    for (char **library = plan->policy->libraries; library != NULL && *library != NULL; library++)
        if (!add_file(cache, checksum, *library, error)) return NULL;
    return g_strndup(g_checksum_get_string(checksum), KEY_DIGITS);
}

Plan *cache_plan(const Cache *cache, uint32_t variant, WorkerReply *reply, GError **error) {
    g_autoptr(Plan) plan = design_plan(cache->design, variant, &reply->warnings, error);
    g_autofree char *key = plan == NULL ? NULL : make_key(cache, plan, error);
    if (key == NULL) return NULL;
    reply_put(reply, "key", key);
    if (plan->policy->file != NULL) reply_put(reply, RAN_FOREIGN_CODE, "yes");
    return g_steal_pointer(&plan);
}

char *cache_run_name(CacheEntry run) {
    return g_strdup_printf("%s-%" PRIu64, run.key, run.seed);
}

char *cache_path(const Cache *cache, CacheEntry run) {
    g_assert(cache->folder != NULL && run.key != NULL);
    g_autofree char *name = cache_run_name(run);
    return g_build_filename(cache->folder, name, NULL);
}

bool cache_read_record(const Cache *cache, CacheEntry run, WorkerReply *record) {
    g_autofree char *path = cache_path(cache, run);
    return store_read_record(path, record);
}

bool cache_has(const Cache *cache, CacheEntry run) {
    g_autofree char *path = cache_path(cache, run);
    return cache->store->has(path);
}

bool cache_fill(const Cache *cache, CacheEntry run, WorkerReply *reply, GError **error) {
    g_autoptr(Plan) plan = cache_plan(cache, run.variant, reply, error);
    if (plan == NULL) return false;
    g_autofree char *key = reply_get(reply, "key");
    if (!g_str_equal(key, run.key)) return fail(error, INPUTS_CHANGED);
    return cache_fill_from(cache, plan, run, error);
}

bool cache_fill_from(const Cache *cache, const Plan *plan, CacheEntry run, GError **error) {
    SimulationOptions options = {.seed = &run.seed,
                                 .verify = cache->design->request.verify,
                                 .go_on = cache->go_on,
                                 .context = (Cache *)cache};
    g_autofree char *path = cache_path(cache, run);
    return cache->store->put(path, plan, options, error);
}
