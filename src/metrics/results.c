#include "metrics/results.h"

#include "metrics/csv_writer.h"

#include <math.h>

/* The tables that have a row for each of some names. */
static const struct {
    const char *word, *file;
    size_t member;
    bool even_if_empty;
} kinds[] = {
    {"framework", "frameworks.csv", offsetof(Results, frameworks), true},
    {"role", "roles.csv", offsetof(Results, roles), true},
    {"class", "classes.csv", offsetof(Results, classes), false},
    {"partition", "partitions.csv", offsetof(Results, partitions), false},
};
enum { KIND_COUNT = G_N_ELEMENTS(kinds) };

static MetricTable *table_of(const Results *results, unsigned kind) {
    return (MetricTable *)((const char *)results + kinds[kind].member);
}

/* Of "KIND:NAME"; KIND_COUNT if there is none. */
static unsigned find_kind(const char *text) {
    unsigned kind = 0;
    while (kind < KIND_COUNT &&
           !(g_str_has_prefix(text, kinds[kind].word) && text[strlen(kinds[kind].word)] == ':'))
        kind++;
    return kind;
}

const char *results_file_of(const char *key) {
    const char *at = strchr(key, '@');
    if (at == NULL) return "summary.csv";
    return find_kind(at + 1) < KIND_COUNT ? kinds[find_kind(at + 1)].file : NULL;
}

Results *results_new(void) {
    Results *results = g_new0(Results, 1);
    for (unsigned kind = 0; kind <= KIND_COUNT; kind++) {
        MetricTable *table = kind < KIND_COUNT ? table_of(results, kind) : &results->summary;
        table->metrics = OWN(&results->owner, names_new(), names_free);
        table->tenants = OWN(&results->owner, names_new(), names_free);
        OWN_VECTOR(&results->owner, table->values);
    }
    return results;
}

void results_free(Results *results) {
    if (results != NULL) owner_clear(&results->owner);
    g_free(results);
}

char *metric_put(char *out, Metric metric) {
    switch (metric.kind) {
    case METRIC_COUNT: return integer_put(out, (int64_t)metric.number);
    case METRIC_TIME: return time_put(out, metric.microseconds);
    case METRIC_TEXT: return g_stpcpy(out, metric.text);
    default: return number_put(out, metric.number);
    }
}

static Metric metric_of(MetricCell cell) {
    if (cell.kind == METRIC_TEXT) return (Metric){METRIC_TEXT, NAN, .text = cell.text};
    if (cell.kind != METRIC_TIME) return (Metric){.kind = cell.kind, .number = cell.number};
    return (Metric){METRIC_TIME, time_seconds(cell.microseconds),
                    .microseconds = cell.microseconds};
}

Metric metric_at(const MetricTable *table, uint32_t tenant, uint32_t metric) {
    return metric_of(table->values.at[(size_t)tenant * names_count(table->metrics) + metric]);
}

static bool refuse_metric(const Results *results, const MetricTable *table, const char *name,
                          GError **error) {
    bool of_frameworks = names_find(results->frameworks.metrics, name) != NO_ID;
    if (table == &results->summary && of_frameworks)
        return fail(error, "'%s' is a tenant's metric; write %s@framework:NAME", name, name);
    unsigned kind = 0;
    while (kind + 1 < KIND_COUNT && table_of(results, kind) != table) kind++;
    if (names_find(results->summary.metrics, name) != NO_ID)
        return fail(error, "'%s' is not kept for a %s; write it without the @", name,
                    of_frameworks ? kinds[kind].word : "tenant");
    g_autofree char *stem = g_strconcat(name, ".", NULL);
    for (const char *const *known = names_list(table->metrics); *known != NULL; known++)
        if (g_str_has_prefix(*known, stem))
            return fail(error, "'%s' needs a resource; did you mean '%s'?", name, *known);
    g_autofree char *advice = suggest(name, names_list(table->metrics));
    return fail(error, "this run has no metric '%s'; %s", name, advice);
}

/* Finds the tenant of "KIND:NAME", and returns its table. */
static const MetricTable *find_tenant(const Results *results, const char *text, uint32_t *tenant,
                                      GError **error) {
    unsigned kind = find_kind(text);
    if (kind == KIND_COUNT)
        return fail_null(error,
                         "'@%s' names no tenant; write @framework:NAME, @role:NAME, @class:NAME or "
                         "@partition:NAME",
                         text);
    const MetricTable *table = table_of(results, kind);
    const char *name = strchr(text, ':') + 1;
    *tenant = names_find(table->tenants, name);
    if (*tenant != NO_ID) return table;
    g_autofree char *advice = names_count(table->tenants) > 0
                                  ? suggest(name, names_list(table->tenants))
                                  : g_strdup("the scenario has none");
    return fail_null(error, "there is no %s '%s'; %s", kinds[kind].word, name, advice);
}

bool results_find(const Results *results, const char *key, Metric *metric, GError **error) {
    const char *at = names_find(results->summary.metrics, key) == NO_ID ? strchr(key, '@') : NULL;
    uint32_t tenant = 0;
    const MetricTable *table =
        at == NULL ? &results->summary : find_tenant(results, at + 1, &tenant, error);
    if (table == NULL) return false;
    g_autofree char *name = at == NULL ? g_strdup(key) : g_strndup(key, (size_t)(at - key));
    uint32_t index = names_find(table->metrics, name);
    if (index == NO_ID) return refuse_metric(results, table, name, error);
    *metric = metric_at(table, tenant, index);
    return true;
}

/* A row for each tenant; or, of the summary, for each metric. */
static bool write_table(const MetricTable *table, bool by_tenant, const char *folder,
                        const char *name, const char *header, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(CsvWriter) csv = csv_writer_open(path, header, error);
    if (csv == NULL) return false;
    const Names *rows = by_tenant ? table->tenants : table->metrics;
    uint32_t columns = by_tenant ? names_count(table->metrics) : 1;
    for (uint32_t i = 0; by_tenant && i < columns; i++)
        csv_put_text(csv, names_text(table->metrics, i));
    csv_end_row(csv);
    const MetricCell *value = table->values.at;
    for (uint32_t row = 0; row < names_count(rows); row++) {
        csv_put_text(csv, names_text(rows, row));
        for (uint32_t i = 0; i < columns; i++)
            csv_end_cell(csv, metric_put(csv_room(csv, NUMBER_TEXT_SIZE), metric_of(*value++)));
        csv_end_row(csv);
    }
    return csv_writer_close(csv, error);
}

bool results_write(const Results *results, const char *folder, GError **error) {
    for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
        const MetricTable *table = table_of(results, kind);
        if ((kinds[kind].even_if_empty || names_count(table->tenants) > 0) &&
            !write_table(table, true, folder, kinds[kind].file, kinds[kind].word, error))
            return false;
    }
    return write_table(&results->summary, false, folder, "summary.csv", "metric,value", error);
}

const char *const metric_companions[] = {"jobs_rejected", "jobs_unfinished", "jobs_unstarted",
                                         "tasks_waiting", "jobs_timed_out",  NULL};

/* The metric that counts the work whose time was cut short in `key`; or NULL. */
static const char *cut_short_count(const char *key) {
    static const struct {
        const char *count, *metrics[10];
    } families[] = {
        {"jobs_unstarted", {"mean_wait", "p50_wait", "p95_wait", "p99_wait", "max_wait"}},
        {"tasks_waiting", {"mean_task_wait", "p95_task_wait"}},
        {"jobs_unfinished",
         {"mean_queued_time", "p95_queued_time", "mean_turnaround", "p50_turnaround",
          "p95_turnaround", "p99_turnaround", "mean_bounded_slowdown", "makespan"}},
    };
    g_autofree char *name = g_strndup(key, strcspn(key, "@"));
    for (size_t i = 0; i < G_N_ELEMENTS(families); i++)
        if (g_strv_contains(families[i].metrics, name)) return families[i].count;
    return NULL;
}

bool metric_times_jobs(const char *key) {
    return cut_short_count(key) != NULL;
}

char *metric_of_same_tenant(const char *key, const char *metric) {
    return g_strconcat(metric, key + strcspn(key, "@"), NULL);
}

static double beside(const char *key, const char *metric, MetricLookup lookup,
                     const void *context) {
    g_autofree char *companion = metric_of_same_tenant(key, metric);
    return lookup(context, companion);
}

bool metric_is_lower_bound(const char *key, MetricLookup lookup, const void *context) {
    const char *count = cut_short_count(key);
    return count != NULL && !isnan(beside(key, "jobs_unstarted", lookup, context)) &&
           beside(key, count, lookup, context) > 0;
}

double results_number(const Results *results, const char *key) {
    Metric metric = {.number = NAN};
    (void)results_find(results, key, &metric, NULL);
    return metric.number;
}

static double look_up(const void *results, const char *key) {
    return results_number(results, key);
}

bool results_is_lower_bound(const Results *results, const char *key) {
    return metric_is_lower_bound(key, look_up, results);
}

double metric_jobs_rejected(const char *key, MetricLookup lookup, const void *context) {
    return metric_times_jobs(key) ? fmax(beside(key, "jobs_rejected", lookup, context), 0) : 0;
}

double metric_jobs_omitted(const char *key, MetricLookup lookup, const void *context) {
    bool omits = metric_times_jobs(key) && isnan(beside(key, "jobs_unstarted", lookup, context));
    return omits ? fmax(beside(key, "jobs_unfinished", lookup, context), 0) : 0;
}
