/* The first step of a study: which variants can run, and under what keys. */
#include "study/study.h"

#include "run/simulation.h"
#include "study/model_notes.h"

#include <inttypes.h>

typedef struct {
    Study *study;
    uint32_t first;      /* The variant of piece 0. */
    bool *metric_found;  /* By wanted metric: some variant has it. */
    char **metric_error; /* Or else why not, from the first variant to say. */
} VariantCheck;

static void look_for_metrics(const Design *design, const Simulation *simulation,
                             WorkerReply *reply) {
    g_autoptr(Results) preview = simulation_preview(simulation);
    for (uint32_t m = 0; m < design->metrics.count; m++) {
        const char *wanted = design->metrics.at[m].key;
        g_autoptr(GError) trouble = NULL;
        Metric metric;
        if (results_find(preview, wanted, &metric, &trouble) && metric.kind == METRIC_TEXT)
            fail(&trouble, "%s is not a number; it is in runs.csv, but has no mean", wanted);
        g_autofree char *key = g_strdup_printf("trouble%u", m);
        if (trouble != NULL) reply_put(reply, key, trouble->message);
    }
}

/* As when it draws an empty window of a trace. */
static bool seed_gives_no_jobs(const Plan *plan) {
    g_autoptr(JobSource) jobs = loaded_jobs(plan->loaded, plan->scenario->seed);
    return jobs->fault != NULL;
}

/* Returns the variant's first run, not yet begun; or NULL. The caller frees `*loaded` after it. */
static Simulation *load_variant(const Study *study, uint32_t variant, Plan **loaded,
                                WorkerReply *reply, GError **error) {
    const Plan *plan = *loaded = cache_plan(study->cache, variant, reply, error);
    if (plan == NULL) return NULL;
    g_autofree char *seed = g_strdup_printf("%" PRIu64, plan->scenario->seed);
    if (study->cache->digests != NULL) {
        g_autofree char *digests = g_key_file_to_data(study->cache->digests, NULL, NULL);
        reply_put(reply, "digests", digests);
    }
    reply_put(reply, "seed", seed);
    reply_put(reply, "name", plan->scenario->name);
    reply_put(reply, "model", plan->scenario->model);
    g_autofree char *note = model_note(plan->scenario);
    reply_put(reply, "model_note", note);

    if (!plan_check_pairing(plan, &reply->warnings, error)) return NULL;
    Simulation *simulation =
        simulation_new(plan, (SimulationOptions){.warnings = &reply->warnings}, error);
    if (simulation != NULL)
        reply_put(reply, "checked", "yes");
    else if (seed_gives_no_jobs(plan))
        reply_put(reply, "no_jobs", "yes");
    return simulation;
}

static bool check_variant(void *context, uint32_t piece, WorkerReply *reply, GError **error) {
    const VariantCheck *check = context;
    g_autoptr(Plan) plan = NULL;
    g_autoptr(Simulation) simulation =
        load_variant(check->study, check->first + piece, &plan, reply, error);
    if (simulation != NULL) look_for_metrics(check->study->design, simulation, reply);
    return simulation != NULL;
}

bool study_check_and_run(const Study *study, uint32_t run, WorkerReply *reply, GError **error) {
    CacheEntry id = study_run_id(study, run);
    g_autoptr(Plan) plan = NULL;
    simulation_free(load_variant(study, id.variant, &plan, reply, error));
    if (!reply_has(reply, "checked")) return false;
    g_autofree char *key = reply_get(reply, "key");
    if (id.key != NULL && !g_str_equal(key, id.key)) return fail(error, INPUTS_CHANGED);
    id.key = key;
    if (cache_has(study->cache, id)) return true;
    reply_put(reply, "simulated", "yes");
    return cache_fill_from(study->cache, plan, id, error);
}

void study_take_check(Study *study, uint32_t index, const WorkerReply *reply) {
    StudyVariantState *variant = &study->variants[index];
    g_assert(variant->key == NULL && variant->error == NULL);
    g_autofree char *digests = reply_get(reply, "digests");
    if (digests != NULL)
        g_key_file_load_from_data(study->cache->digests, digests, strlen(digests), 0, NULL);
    variant->key = reply_get(reply, "key");
    variant->name = reply_get(reply, "name");
    variant->model = reply_get(reply, "model");
    variant->model_note = reply_get(reply, "model_note");
    if (reply_has(reply, "checked")) {
        study_take_warnings(study, index, reply);
        return;
    }
    variant->error = reply_error(reply);
    bool is_refused = variant->error->code == ERROR_INPUT && !reply_has(reply, "no_jobs");
    variant->status = is_refused ? RUN_SKIPPED : RUN_FAILED;
}

static void receive_variant(void *context, uint32_t piece, const WorkerReply *reply) {
    VariantCheck *check = context;
    Study *study = check->study;
    study_take_check(study, check->first + piece, reply);
    if (!reply_has(reply, "checked")) return;
    g_autofree char *seed = reply_get(reply, "seed");
    study->first_seed = g_ascii_strtoull(seed, NULL, 10);
    for (uint32_t m = 0; m < study->design->metrics.count; m++) {
        g_autofree char *key = g_strdup_printf("trouble%u", m);
        if (!reply_has(reply, key))
            check->metric_found[m] = true;
        else if (check->metric_error[m] == NULL)
            check->metric_error[m] = reply_get(reply, key);
    }
}

static bool check_go_on(void *context) {
    return study_go_on(((VariantCheck *)context)->study);
}

/* A variant is an invalid pairing, and not a mistake, if each of its choices can be read in some
 * variant: a policy under a model that cannot run it, or an option of another policy. */
static void tell_skips_from_failures(Study *study) {
    const Design *design = study->design;
    for (uint32_t a = 0; a < design->axes.count; a++) {
        g_autofree bool *readable = g_new0(bool, design->axes.at[a].choices.count);
        for (uint32_t v = 0; v < design->variant_count; v++)
            readable[design_choice_index(design, v, a)] |= study->variants[v].key != NULL;
        for (uint32_t v = 0; v < design->variant_count; v++)
            if (!readable[design_choice_index(design, v, a)])
                study->variants[v].status = RUN_FAILED;
    }
}

static bool find_runnable(Study *study, uint32_t only, GError **error) {
    const Design *design = study->design;
    for (uint32_t v = 0; v < design->variant_count; v++) {
        if (study->variants[v].status != RUN_WAITING) continue;
        if (study->name == NULL) study->name = study->variants[v].name;
        study->runnable_count += design->seeds;
    }
    if (only == NO_ID ? study->runnable_count > 0 : study->variants[only].error == NULL)
        return true;
    g_propagate_error(error, g_error_copy(study->variants[only == NO_ID ? 0 : only].error));
    return false;
}

static bool choose_metrics(const VariantCheck *check, GError **error) {
    Study *study = check->study;
    const DesignRequest *request = &study->design->request;
    bool as_written = *request->varies == NULL && *request->sets == NULL;
    for (uint32_t m = 0; m < study->design->metrics.count; m++) {
        const DesignMetric *wanted = &study->design->metrics.at[m];
        const char *trouble = check->metric_error[m];
        if (check->metric_found[m])
            VECTOR_PUSH(study->plotted, wanted->key);
        else if (as_written || wanted->place.line == 0)
            return fail_at(error, wanted->place, "%s", trouble);
        else
            warn_at(&study->warnings, wanted->place, "no variant has %s", wanted->key);
    }
    return true;
}

Study *study_prepare(const Cache *cache, StudyMonitor *monitor, uint32_t workers, uint32_t only,
                     GError **error) {
    const Design *design = cache->design;
    g_autoptr(Study) study = g_new(Study, 1);
    *study = (Study){.warnings = {study_pass_on_warning},
                     .design = design,
                     .cache = cache,
                     .monitor = monitor,
                     .workers = workers,
                     .variants = g_new0(StudyVariantState, design->variant_count),
                     .runs = g_new0(StudyRun, (size_t)design->variant_count * design->seeds),
                     .run_count = design->variant_count * design->seeds,
                     .metrics = names_new(),
                     .classes = names_new(),
                     .warned = names_new(),
                     .texts = g_string_chunk_new(1 << 16)};

    g_autofree bool *found = g_new0(bool, design->metrics.count);
    g_autoptr(GPtrArray) troubles = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(troubles, (gint)design->metrics.count);
    VariantCheck check = {study, only == NO_ID ? 0 : only, found, (char **)troubles->pdata};
    WorkerPool pool = {&check, check_variant, receive_variant, check_go_on};
    if (!cache->store->run_pool(&pool, only == NO_ID ? design->variant_count : 1, workers, error))
        return NULL;
    if (only == NO_ID) tell_skips_from_failures(study);
    if (!find_runnable(study, only, error) || !choose_metrics(&check, error)) return NULL;
    return g_steal_pointer(&study);
}

void study_free(Study *study) {
    if (study == NULL) return;
    for (uint32_t v = 0; v < study->design->variant_count; v++) {
        g_clear_error(&study->variants[v].error);
        g_free(study->variants[v].key);
        g_free(study->variants[v].name);
        g_free(study->variants[v].model);
        g_free(study->variants[v].model_note);
        g_clear_pointer(&study->variants[v].warnings, names_free);
    }
    for (uint32_t r = 0; r < study->run_count; r++) {
        g_clear_error(&study->runs[r].error);
        g_free(study->runs[r].cells.at);
    }
    g_free(study->variants);
    g_free(study->runs);
    g_free(study->pending.at);
    g_free(study->plotted.at);
    names_free(study->metrics);
    names_free(study->classes);
    names_free(study->warned);
    g_string_chunk_free(study->texts);
    g_free(study);
}
