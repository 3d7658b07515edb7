#include "study/search.h"

#include "metrics/results.h"

#include <math.h>

Search *search_new(const char *const *goals, const char *minimize, const char *maximize,
                   GError **error) {
    g_autoptr(Search) search = g_new(Search, 1);
    *search = (Search){.objective = minimize != NULL ? minimize : maximize,
                       .maximizes = maximize != NULL,
                       .answer = NO_ID};
    for (Goal goal; *goals != NULL; goals++) {
        if (!goal_parse(*goals, &goal, error)) return NULL;
        VECTOR_PUSH(search->goals, goal);
        VECTOR_PUSH(search->metrics, (DesignMetric){goal.metric, {.file = "--goal"}});
    }
    Place option = {.file = search->maximizes ? "--maximize" : "--minimize"};
    if (search->objective != NULL)
        VECTOR_PUSH(search->metrics, (DesignMetric){search->objective, option});
    if (minimize != NULL && maximize != NULL)
        fail(error, "a search has one objective; give --minimize or --maximize, and not both");
    else if (search->metrics.count == 0)
        fail(error, "the goal is missing; give one such as --goal 'p95_wait<1h', or --minimize");
    else
        return g_steal_pointer(&search);
    return NULL;
}

void search_free(Search *search) {
    if (search == NULL) return;
    for (uint32_t i = 0; i < search->goals.count; i++) g_free(search->goals.at[i].metric);
    for (GHashTable **ids = search->excused; ids != NULL && *ids != NULL; ids++)
        g_hash_table_unref(*ids);
    g_free(search->goals.at);
    g_free(search->metrics.at);
    g_clear_error(&search->error);
    arena_clear(&search->arena);
    g_free(search);
}

/* Of numbers, of times, or of amounts that all have one unit. */
static bool read_sizes(const DesignAxis *axis, double *sizes, GError **error) {
    Decimal number;
    const char *first_unit = decimal_scan(axis->choices.at[0].text, &number);
    bool all_figures = true;
    for (uint32_t c = 0; c < axis->choices.count; c++)
        all_figures &= figure_parse(axis->choices.at[c].text, &sizes[c]);
    for (uint32_t c = 0; !all_figures && c < axis->choices.count; c++) {
        const char *unit = decimal_scan(axis->choices.at[c].text, &number);
        if (unit == NULL || g_strcmp0(unit, first_unit) != 0)
            return fail(error,
                        "the values of %s have no order, because of '%s'; give numbers in one "
                        "unit, or pick the best with --minimize or --maximize",
                        axis->column, axis->choices.at[c].text);
        sizes[c] = decimal_to_double(number);
    }
    return true;
}

static int larger_first(const void *a, const void *b, void *sizes) {
    double left = ((const double *)sizes)[*(const uint32_t *)a];
    double right = ((const double *)sizes)[*(const uint32_t *)b];
    return (left < right) - (left > right);
}

bool search_order(Search *search, const Design *design, GError **error) {
    if (design->axes.count == 0)
        return fail(error, "nothing is varied; give an axis such as --vary cluster.0.count=8..64");
    search->order = ARENA_NEW(&search->arena, uint32_t, design->variant_count);
    search->verdicts = ARENA_NEW(&search->arena, SearchVerdict, design->variant_count);
    search->excused = ARENA_NEW(&search->arena, GHashTable *, design->seeds + 1);
    for (uint32_t v = 0; v < design->variant_count; v++) search->order[v] = v;
    if (search->objective != NULL) return true;
    if (design->axes.count > 1)
        return fail(error,
                    "the least value is of one axis, and there are %u; give one --vary, or pick "
                    "the best with --minimize or --maximize",
                    design->axes.count);
    g_autofree double *sizes = g_new(double, design->variant_count);
    if (!read_sizes(design->axes.at, sizes, error)) return false;
    g_qsort_with_data(search->order, (gint)design->variant_count, sizeof(uint32_t), larger_first,
                      sizes);
    return true;
}

uint32_t search_first_variant(const Search *search, bool uses_slurm) {
    return search->objective != NULL || uses_slurm ? NO_ID : search->order[0];
}

/* Judging. */

static GStrv rejected_ids(const Study *study, uint32_t run) {
    g_auto(WorkerReply) record = reply_new();
    (void)cache_read_record(study->cache, study_run_id(study, run), &record);
    g_autofree char *lines = reply_get(&record, "rejected");
    return g_strsplit(lines != NULL ? lines : "", "\n", 0);
}

/* From now on only jobs that this variant rejects too may be rejected. */
static void narrow_excuses(Search *search, uint32_t variant) {
    const Study *study = search->study;
    for (uint32_t s = 0; s < study->design->seeds; s++) {
        uint32_t run = variant * study->design->seeds + s;
        GHashTable **excused = &search->excused[s];
        if (!run_has_results(&study->runs[run])) continue;
        GHashTable *both = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_auto(GStrv) ids = rejected_ids(study, run);
        for (char **id = ids; *id != NULL; id++)
            if (*excused == NULL || g_hash_table_contains(*excused, *id))
                g_hash_table_add(both, g_strdup(*id));
        g_clear_pointer(excused, g_hash_table_unref);
        *excused = both;
    }
}

static const char *find_fault(const Search *search, uint32_t variant) {
    const Study *study = search->study;
    for (uint32_t s = 0; s < study->design->seeds; s++) {
        uint32_t run = variant * study->design->seeds + s;
        if (study->runs[run].status == RUN_STALLED) return "it stalls";
        if (study->runs[run].status != RUN_DONE) return "it cannot be run";
        g_auto(GStrv) ids = rejected_ids(study, run);
        for (char **id = ids; *id != NULL; id++)
            if (!g_hash_table_contains(search->excused[s], *id))
                return search->objective == NULL ? "it rejects a job that the largest runs"
                                                 : "it rejects a job that another runs";
    }
    return NULL;
}

typedef struct {
    Search *search;
    uint32_t run;
} JudgedRun;

static double value_in_run(const void *context, const char *key) {
    const JudgedRun *of = context;
    double value = NAN;
    if (of->search->study->runs[of->run].status == RUN_DONE && of->search->error == NULL)
        (void)study_read_value(of->search->study, of->run, key, &value, &of->search->error);
    return value;
}

/* Where seeds do not vary the workload there is no interval, and the worst seed counts. */
static double judged_value(Search *search, uint32_t variant, uint32_t nth) {
    const Study *study = search->study;
    uint32_t seeds = study->design->seeds;
    g_autofree double *values = g_new(double, seeds);
    double low = NAN;
    double high = NAN;
    for (uint32_t s = 0; s < seeds; s++) {
        values[s] =
            value_in_run(&(JudgedRun){search, variant * seeds + s}, search->metrics.at[nth].key);
        low = fmin(low, values[s]);
        high = fmax(high, values[s]);
    }
    MeanEstimate estimate = estimate_mean(values, seeds);
    if (nth == search->goals.count) return estimate.mean;
    if (study->variants[variant].workload_varies && !isnan(estimate.margin)) {
        low = estimate.mean - estimate.margin;
        high = estimate.mean + estimate.margin;
    }
    return goal_worse_end(&search->goals.at[nth], low, high);
}

static bool is_lower_bound(Search *search, uint32_t variant, const char *key) {
    uint32_t seeds = search->study->design->seeds;
    for (uint32_t s = 0; s < seeds; s++)
        if (metric_is_lower_bound(key, value_in_run, &(JudgedRun){search, variant * seeds + s}))
            return true;
    return false;
}

/* Tasks of earlier jobs, such as a backlog's, do for metrics that are not of jobs. */
static void require_jobs(Search *search, uint32_t variant) {
    bool of_jobs = false;
    for (uint32_t m = 0; m < search->metrics.count; m++) {
        const char *key = search->metrics.at[m].key;
        of_jobs |=
            g_str_has_prefix(key, "jobs_") || (metric_times_jobs(key) && !strstr(key, "task_wait"));
    }
    const Design *design = search->study->design;
    for (uint32_t s = 0; s < design->seeds; s++) {
        JudgedRun run = {search, variant * design->seeds + s};
        if (value_in_run(&run, "jobs_submitted") != 0 ||
            (!of_jobs && value_in_run(&run, "tasks_started") != 0))
            continue;
        g_autofree char *name = design_describe(design, variant);
        fail(&search->error,
             "under %s no job arrives in the measured window, so there is nothing to judge; "
             "check `measure` and `until`",
             name);
    }
}

static bool judge(Search *search, uint32_t variant) {
    require_jobs(search, variant);
    SearchVerdict *verdict = &search->verdicts[variant];
    *verdict = (SearchVerdict){.is_judged = true,
                               .fault = find_fault(search, variant),
                               .values = ARENA_NEW(&search->arena, double, search->metrics.count)};
    verdict->is_lower_bound = ARENA_NEW(&search->arena, bool, search->metrics.count);
    verdict->meets_goals = verdict->fault == NULL;
    for (uint32_t m = 0; m < search->metrics.count; m++) {
        const Goal *goal = m < search->goals.count ? &search->goals.at[m] : NULL;
        double value = verdict->values[m] = judged_value(search, variant, m);
        bool bound = is_lower_bound(search, variant, search->metrics.at[m].key);
        bool met = goal != NULL ? goal_is_met(goal, value, bound) : search->maximizes || !bound;
        verdict->is_lower_bound[m] = bound;
        verdict->fails_by_bound |= !met && (goal == NULL || goal_is_met(goal, value, false));
        verdict->meets_goals &= met;
    }
    search->judged++;
    return verdict->meets_goals && search->error == NULL;
}

/* Of equals, the first. */
static void pick_best(Search *search) {
    uint32_t variants = search->study->design->variant_count;
    for (uint32_t v = 0; v < variants; v++) narrow_excuses(search, v);
    double best = INFINITY;
    for (uint32_t v = 0; v < variants; v++) {
        if (!judge(search, v)) continue;
        double cost =
            search->verdicts[v].values[search->goals.count] * (search->maximizes ? -1 : 1);
        if (cost < best) search->answer = v;
        best = fmin(best, cost);
    }
}

/* Going down from the largest value. Runs end in any order, but are settled in this one, and none
 * below the first value that fails: so the results are the same with any number of workers. */

typedef struct {
    Search *search;
    WorkerReply *replies; /* By piece; no keys until it is over. */
    uint32_t first;       /* The piece that the pool calls 0. */
    uint32_t settled;     /* Of the pieces, which are the runs of `order`, seed by seed. */
    bool has_failed;
} Descent;

static bool is_decided(const Descent *descent) {
    return descent->has_failed || descent->settled == descent->search->study->run_count;
}

static uint32_t run_of(const Search *search, uint32_t piece) {
    uint32_t seeds = search->study->design->seeds;
    return search->order[piece / seeds] * seeds + piece % seeds;
}

/* A range may begin with what makes no scenario, such as 0 agents. Further up that is a mistake,
 * and would hide the values below it. */
static void require_valid(Search *search, uint32_t variant) {
    const Study *study = search->study;
    if (study->variants[variant].status != RUN_SKIPPED || search->error != NULL ||
        variant == search->order[study->design->variant_count - 1])
        return;
    g_autofree char *name = design_describe(study->design, variant);
    fail(&search->error, "%s is not valid, so the search cannot go below it: %s", name,
         study->variants[variant].error->message);
}

/* Returns whether the search goes on below this variant. */
static bool judge_next(Search *search) {
    uint32_t variant = search->order[search->judged];
    if (search->judged == 0) narrow_excuses(search, variant);
    require_valid(search, variant);
    if (!judge(search, variant)) return false;
    search->answer = variant;
    return true;
}

static void settle(Descent *descent, uint32_t piece) {
    Study *study = descent->search->study;
    uint32_t seeds = study->design->seeds;
    uint32_t run = run_of(descent->search, piece);
    WorkerReply *reply = &descent->replies[piece];
    if (piece >= seeds && piece % seeds == 0) study_take_check(study, run / seeds, reply);
    g_autoptr(GError) error = reply_error(reply);
    /* The worker may be older than our knowledge of the key. */
    g_autofree char *key = reply_get(reply, "key");
    if (error == NULL && g_strcmp0(key, study_run_id(study, run).key) != 0)
        fail(&error, INPUTS_CHANGED);
    study_settle(study, run, error);
    study->reused_count += run_has_results(&study->runs[run]) && !reply_has(reply, "simulated");
    reply_clear(reply);
}

static void settle_next(Descent *descent) {
    settle(descent, descent->settled++);
    if (descent->settled % descent->search->study->design->seeds == 0)
        descent->has_failed = !judge_next(descent->search);
}

static bool perform_run(void *context, uint32_t piece, WorkerReply *reply, GError **error) {
    const Descent *descent = context;
    uint32_t run = run_of(descent->search, descent->first + piece);
    return study_check_and_run(descent->search->study, run, reply, error);
}

static void receive_run(void *context, uint32_t piece, const WorkerReply *reply) {
    Descent *descent = context;
    descent->replies[descent->first + piece].keys = g_key_file_ref(reply->keys);
    while (!is_decided(descent) && descent->replies[descent->settled].keys != NULL)
        settle_next(descent);
}

static bool go_on(void *context) {
    Descent *descent = context;
    return !is_decided(descent) && study_go_on(descent->search->study);
}

static void receive_recheck(void *context, uint32_t piece G_GNUC_UNUSED, const WorkerReply *reply) {
    Search *search = ((Descent *)context)->search;
    if (search->error == NULL && study_verdict(search->study, NULL))
        search->error = reply_error(reply);
}

static bool go_on_to_baseline(void *context) {
    return study_go_on(((Descent *)context)->search->study);
}

/* The ratios need a named baseline, even one below where the descent stopped. It is not judged. */
static bool run_baseline(Descent descent, GError **error) {
    const Search *search = descent.search;
    const Design *design = search->study->design;
    if (design->baseline_axis == NO_ID || search->error != NULL) return true;
    uint32_t baseline = design_baseline_of(design, 0);
    if (study_has_tried(search->study, baseline)) return true;
    while (run_of(search, descent.first) != baseline * design->seeds) descent.first++;
    WorkerPool pool = {&descent, perform_run, receive_run, go_on_to_baseline};
    bool ran = worker_pool_run(&pool, design->seeds, search->study->workers, error);
    for (uint32_t piece = descent.first; piece < descent.first + design->seeds; piece++) {
        if (ran) settle(&descent, piece);
        reply_clear(&descent.replies[piece]);
    }
    return ran;
}

static bool descend(Search *search, GError **error) {
    Study *study = search->study;
    g_autofree WorkerReply *replies = g_new0(WorkerReply, study->run_count);
    Descent descent = {.search = search, .replies = replies};
    WorkerPool pool = {&descent, perform_run, receive_run, go_on};
    (void)worker_pool_run(&pool, study->run_count, study->workers, error);
    for (uint32_t piece = 0; piece < study->run_count; piece++) reply_clear(&replies[piece]);
    if (!is_decided(&descent)) return false;
    g_clear_error(error);
    if (!run_baseline(descent, error)) return false;
    /* The first run once more, from the cache, tells whether the inputs are still the same. */
    return worker_pool_run(&(WorkerPool){&descent, perform_run, receive_recheck, NULL}, 1, 1,
                           error);
}

/* Slurm gets every value in one array, since each further one would wait in its queue again. */
static bool run_all(Search *search, const SlurmDispatch *slurm, GError **error) {
    Study *study = search->study;
    /* As in a descent, a range may reach below what makes a scenario, such as 0 agents. */
    for (uint32_t v = 0; search->objective == NULL && v < study->design->variant_count; v++)
        if (study->variants[v].key == NULL &&
            g_error_matches(study->variants[v].error, ALLOCSIM_ERROR, ERROR_INPUT))
            study->variants[v].status = RUN_SKIPPED;
    study_resume(study);
    if (!(slurm != NULL ? slurm_run(study, slurm, error) : study_run(study, error))) return false;
    if (search->objective != NULL) pick_best(search);
    while (search->judged < study->design->variant_count && judge_next(search)) continue;
    while (search->judged < study->design->variant_count)
        (void)judge(search, search->order[search->judged]);
    return true;
}

bool search_run(Search *search, Study *study, const SlurmDispatch *slurm, GError **error) {
    g_assert(search->order != NULL && search->study == NULL);
    search->study = study;
    bool descends = search_first_variant(search, slurm != NULL) != NO_ID;
    if (!(descends ? descend(search, error) : run_all(search, slurm, error))) return false;
    if (!study_verdict(study, NULL)) search->answer = NO_ID;
    if (search->error == NULL) return true;
    g_propagate_error(error, g_steal_pointer(&search->error));
    return false;
}

bool search_write_table(const Search *search, const char *folder, GError **error) {
    const Study *study = search->study;
    g_autoptr(CsvWriter) csv = study_open_table(study, folder, SEARCH_TABLE,
                                                "metric,relation,limit,value,met,answer", error);
    if (csv == NULL) return false;
    csv_end_row(csv);
    for (uint32_t v = 0; v < study->design->variant_count; v++) {
        const SearchVerdict *verdict = &search->verdicts[v];
        for (uint32_t m = 0; verdict->is_judged && m < search->metrics.count; m++) {
            const Goal *goal = m < search->goals.count ? &search->goals.at[m] : NULL;
            const char *objective = search->maximizes ? "max" : "min";
            study_put_choices(csv, study, v);
            csv_put_text(csv, search->metrics.at[m].key);
            csv_put_text(csv, goal != NULL ? goal_signs[goal->relation] : objective);
            csv_put_number(csv, goal != NULL ? goal->limit : NAN);
            csv_put_number(csv, verdict->values[m]);
            csv_put_integer(csv, goal == NULL ? verdict->meets_goals
                                              : verdict->fault == NULL &&
                                                    goal_is_met(goal, verdict->values[m],
                                                                verdict->is_lower_bound[m]));
            csv_put_integer(csv, v == search->answer);
            csv_end_row(csv);
        }
    }
    return csv_writer_close(csv, error);
}
