/* The summary figures of one run: for the whole cluster, each framework and each role. It owns all
 * that it holds, and may outlive the run. */
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "base/vector.h"

typedef enum { METRIC_NUMBER, METRIC_COUNT, METRIC_TIME, METRIC_TEXT } MetricKind;

typedef struct {
    MetricKind kind;
    double number; /* A time is in seconds. NAN if it is undefined, or a text. */
    union {
        int64_t microseconds; /* Of a defined METRIC_TIME. */
        const char *text;     /* Of a METRIC_TEXT; static. */
    };
} Metric;

/* As in a CSV file, so empty if it is undefined. It writes at most NUMBER_TEXT_SIZE bytes, and
 * returns where the NUL is. */
char *metric_put(char *out, Metric metric);

typedef struct {
    Names *metrics, *tenants;
    VECTOR(Metric) values; /* Tenant by tenant. */
} MetricTable;

static inline Metric metric_at(const MetricTable *table, uint32_t tenant, uint32_t metric) {
    return table->values.at[(size_t)tenant * names_count(table->metrics) + metric];
}

typedef struct {
    MetricTable summary; /* Of one nameless tenant, 0. */
    MetricTable frameworks, roles;
} Results;

Results *results_new(void);
void results_free(Results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Results, results_free)

/* `key` is METRIC, METRIC@framework:NAME or METRIC@role:NAME. The error suggests a name. */
bool results_find(const Results *results, const char *key, Metric *metric, GError **error);
/* Writes summary.csv, frameworks.csv and roles.csv. */
bool results_write(const Results *results, const char *folder, GError **error);
