/* The runs of a study as they are settled, and what it has to say of them. */
#include "study/study.h"

#include <inttypes.h>

CacheEntry study_run_id(const Study *study, uint32_t run) {
    g_assert(run < study->run_count);
    uint32_t variant = run / study->design->seeds;
    return (CacheEntry){variant, study->first_seed + run % study->design->seeds,
                        study->variants[variant].key};
}

const GError *study_run_error(const Study *study, uint32_t run) {
    const GError *own = study->runs[run].error;
    return own != NULL ? own : study->variants[run / study->design->seeds].error;
}

char *study_run_note(const Study *study, uint32_t run) {
    const GError *error = study_run_error(study, run);
    CacheEntry id = study_run_id(study, run);
    bool stalled = study->runs[run].status == RUN_STALLED;
    bool own = stalled || study->runs[run].error != NULL;
    if (study->runs[run].status == RUN_WAITING) return NULL;
    if (!own && (error == NULL || id.seed != study->first_seed)) return NULL;
    g_autofree char *variant = design_describe(study->design, id.variant);
    if (stalled)
        return g_strdup_printf("stalled: %s, seed %" PRIu64 ": " STALLED_NOTE, variant, id.seed);
    if (study->runs[run].error != NULL)
        return g_strdup_printf("failed: %s, seed %" PRIu64 ": %s", variant, id.seed,
                               error->message);
    return g_strdup_printf("%s: %s: %s",
                           study->runs[run].status == RUN_SKIPPED ? "skipped" : "failed", variant,
                           error->message);
}

static void tell(Study *study, uint32_t run) {
    g_autofree char *note = study_run_note(study, run);
    if (note != NULL) study->monitor->note(study->monitor, note);
}

bool study_go_on(void *context) {
    Study *study = context;
    return study->monitor->go_on(study->monitor, study->over_count, study->runnable_count);
}

/* One that a worker has just found or stored `is_whole`. */
static bool take_from_cache(Study *study, uint32_t run, bool is_whole) {
    CacheEntry id = study_run_id(study, run);
    g_auto(WorkerReply) record = reply_new();
    if (!is_whole && !cache_has(study->cache, id)) return false;
    if (!cache_read_record(study->cache, id, &record)) return false;
    study_take_warnings(study, id.variant, &record);
    StudyVariantState *variant = &study->variants[id.variant];
    g_autofree char *end = reply_get(&record, "end");
    bool stalled = g_strcmp0(end, "stalled") == 0;
    study->runs[run].status = stalled ? RUN_STALLED : RUN_DONE;
    variant->drew_random |= reply_has(&record, "random");
    variant->workload_varies |= reply_has(&record, "varied");
    variant->done_count += !stalled;
    variant->stalled_count += stalled;
    study->done_count += !stalled;
    study->stalled_count += stalled;
    study->over_count++;
    tell(study, run);
    return true;
}

void study_settle(Study *study, uint32_t run, const GError *error) {
    g_assert(study->runs[run].status == RUN_WAITING);
    study->runs[run].status = study->variants[run / study->design->seeds].status;
    if (study->runs[run].status != RUN_WAITING) {
        tell(study, run);
        return;
    }
    if (take_from_cache(study, run, error == NULL)) return;
    study->runs[run].status = RUN_FAILED;
    if (error != NULL)
        study->runs[run].error = g_error_copy(error);
    else
        fail_with(&study->runs[run].error, ERROR_SYSTEM, "it left no results");
    study->over_count++;
    tell(study, run);
}

void study_resume(Study *study) {
    const Design *design = study->design;
    study->pending.count = 0;
    /* Seed by seed, so that a slow variant does not leave one core to finish alone. */
    for (uint32_t seed = 0; seed < design->seeds; seed++) {
        for (uint32_t v = 0; v < design->variant_count; v++) {
            uint32_t run = v * design->seeds + seed;
            if (study->runs[run].status != RUN_WAITING) continue;
            if (study->variants[v].status != RUN_WAITING)
                study_settle(study, run, NULL);
            else if (take_from_cache(study, run, false))
                study->reused_count++;
            else
                VECTOR_PUSH(study->pending, run);
        }
    }
}

static bool perform_run(void *context, uint32_t piece, WorkerReply *reply, GError **error) {
    const Study *study = context;
    return cache_fill(study->cache, study_run_id(study, study->pending.at[piece]), reply, error);
}

static void receive_run(void *context, uint32_t piece, const WorkerReply *reply) {
    Study *study = context;
    g_autoptr(GError) error = reply_error(reply);
    study_settle(study, study->pending.at[piece], error);
}

bool study_run(Study *study, GError **error) {
    WorkerPool pool = {study, perform_run, receive_run, study_go_on};
    return study->cache->store->run_pool(&pool, study->pending.count, study->workers, error);
}

bool study_verdict(const Study *study, GError **error) {
    uint32_t failed = 0;
    int code = 0;
    for (uint32_t run = 0; run < study->run_count; run++) {
        if (study->runs[run].status != RUN_FAILED) continue;
        failed++;
        code = MAX(code, study_run_error(study, run)->code);
    }
    return failed == 0 || fail_with(error, (ErrorCode)code, "%u of %u runs failed", failed,
                                    failed + study->done_count + study->stalled_count);
}

/* Warnings: the first few for the terminal, and all of them for the report. */

enum { MOST_SHOWN_WARNINGS = 30, MOST_NAMED_VARIANTS = 4 };

void study_pass_on_warning(WarningSink *sink, const char *message) {
    Study *study = (Study *)sink;
    uint32_t before = names_count(study->warned);
    if (names_intern(study->warned, message) < before || before > MOST_SHOWN_WARNINGS) return;
    WarningSink *listener = &study->monitor->warnings;
    listener->receive(listener, before < MOST_SHOWN_WARNINGS
                                    ? message
                                    : "there are more warnings, in report.html");
}

void study_take_warnings(Study *study, uint32_t variant, const WorkerReply *reply) {
    Names **kept = &study->variants[variant].warnings;
    g_auto(GStrv) keys = g_key_file_get_keys(reply->keys, "warnings", NULL, NULL);
    for (char **key = keys; key != NULL && *key != NULL; key++) {
        g_autofree char *message = g_key_file_get_string(reply->keys, "warnings", *key, NULL);
        if (message == NULL) continue;
        if (*kept == NULL) *kept = names_new();
        names_intern(*kept, message);
        study_pass_on_warning(&study->warnings, message);
    }
}

/* The variants that gave one warning. */
typedef struct {
    uint32_t count, first[MOST_NAMED_VARIANTS];
} WarningSources;

static char *attributed(const Study *study, const char *message, const WarningSources *sources) {
    GString *text = g_string_new(message);
    if (sources->count == 0 || sources->count >= study->over_count / study->design->seeds)
        return g_string_free(text, false);
    for (uint32_t i = 0; i < MIN(sources->count, MOST_NAMED_VARIANTS); i++) {
        g_autofree char *name = design_describe(study->design, sources->first[i]);
        g_string_append_printf(text, "%s%s", i == 0 ? " (under " : "; ", name);
    }
    if (sources->count > MOST_NAMED_VARIANTS)
        g_string_append_printf(text, "; and %u more", sources->count - MOST_NAMED_VARIANTS);
    return g_string_free(g_string_append_c(text, ')'), false);
}

GPtrArray *study_warnings(const Study *study) {
    uint32_t count = names_count(study->warned);
    g_autofree WarningSources *sources = g_new0(WarningSources, count + 1);
    for (uint32_t v = 0; v < study->design->variant_count; v++) {
        const Names *own = study->variants[v].warnings;
        for (uint32_t i = 0; own != NULL && i < names_count(own); i++) {
            WarningSources *of = &sources[names_find(study->warned, names_text(own, i))];
            if (of->count < MOST_NAMED_VARIANTS) of->first[of->count] = v;
            of->count++;
        }
    }
    GPtrArray *texts = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t i = 0; i < count; i++)
        g_ptr_array_add(texts, attributed(study, names_text(study->warned, i), &sources[i]));
    g_ptr_array_sort(texts, names_compare);
    return texts;
}
