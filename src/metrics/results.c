#include "metrics/results.h"

#include "metrics/csv_writer.h"

static MetricTable metric_table_new(void) {
    return (MetricTable){.metrics = names_new(), .tenants = names_new()};
}

static void metric_table_clear(MetricTable *table) {
    names_free(table->metrics);
    names_free(table->tenants);
    g_free(table->values.at);
}

Results *results_new(void) {
    Results *results = g_new(Results, 1);
    *results = (Results){metric_table_new(), metric_table_new(), metric_table_new()};
    return results;
}

void results_free(Results *results) {
    if (results == NULL) return;
    metric_table_clear(&results->summary);
    metric_table_clear(&results->frameworks);
    metric_table_clear(&results->roles);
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

static bool refuse_metric(const Results *results, const MetricTable *table, const char *name,
                          GError **error) {
    bool of_frameworks = names_find(results->frameworks.metrics, name) != NO_ID;
    if (table == &results->summary && of_frameworks)
        return fail(error, "'%s' is a tenant's metric; write %s@framework:NAME", name, name);
    if (names_find(results->summary.metrics, name) != NO_ID)
        return fail(error, "'%s' is not kept for a %s; write it without the @", name,
                    of_frameworks ? "role" : "tenant");
    g_autofree char *stem = g_strconcat(name, ".", NULL);
    for (const char *const *known = names_list(table->metrics); *known != NULL; known++)
        if (g_str_has_prefix(*known, stem))
            return fail(error, "'%s' needs a resource; did you mean '%s'?", name, *known);
    g_autofree char *advice = suggest(name, names_list(table->metrics));
    return fail(error, "this run has no metric '%s'; %s", name, advice);
}

/* Finds the tenant of "framework:NAME" or "role:NAME", and returns its table. */
static const MetricTable *find_tenant(const Results *results, const char *text, uint32_t *tenant,
                                      GError **error) {
    bool is_role = g_str_has_prefix(text, "role:");
    if (!is_role && !g_str_has_prefix(text, "framework:")) {
        fail(error, "'@%s' names no tenant; write @framework:NAME or @role:NAME", text);
        return NULL;
    }
    const MetricTable *table = is_role ? &results->roles : &results->frameworks;
    const char *name = strchr(text, ':') + 1;
    *tenant = names_find(table->tenants, name);
    if (*tenant != NO_ID) return table;
    g_autofree char *advice = names_count(table->tenants) > 0
                                  ? suggest(name, names_list(table->tenants))
                                  : g_strdup("the scenario has none");
    fail(error, "there is no %s '%s'; %s", is_role ? "role" : "framework", name, advice);
    return NULL;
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

static void put_metric(CsvWriter *csv, Metric metric) {
    csv_end_cell(csv, metric_put(csv_room(csv, NUMBER_TEXT_SIZE), metric));
}

static bool write_summary(const MetricTable *table, const char *folder, GError **error) {
    g_autofree char *path = g_build_filename(folder, "summary.csv", NULL);
    g_autoptr(CsvWriter) csv = csv_writer_open(path, "metric,value", error);
    if (csv == NULL) return false;
    csv_end_row(csv);
    for (uint32_t i = 0; i < names_count(table->metrics); i++) {
        csv_put_text(csv, names_text(table->metrics, i));
        put_metric(csv, metric_at(table, 0, i));
        csv_end_row(csv);
    }
    return csv_writer_close(csv, error);
}

static bool write_tenants(const MetricTable *table, const char *folder, const char *name,
                          const char *column, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(CsvWriter) csv = csv_writer_open(path, column, error);
    if (csv == NULL) return false;
    uint32_t metrics = names_count(table->metrics);
    for (uint32_t i = 0; i < metrics; i++) csv_put_text(csv, names_text(table->metrics, i));
    csv_end_row(csv);
    for (uint32_t tenant = 0; tenant < names_count(table->tenants); tenant++) {
        csv_put_text(csv, names_text(table->tenants, tenant));
        for (uint32_t i = 0; i < metrics; i++) put_metric(csv, metric_at(table, tenant, i));
        csv_end_row(csv);
    }
    return csv_writer_close(csv, error);
}

bool results_write(const Results *results, const char *folder, GError **error) {
    return write_summary(&results->summary, folder, error) &&
           write_tenants(&results->frameworks, folder, "frameworks.csv", "framework", error) &&
           write_tenants(&results->roles, folder, "roles.csv", "role", error);
}
