/* The summary figures of one run: for the whole cluster, each framework and each role. It owns all
 * that it holds, and may outlive the run. */
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "base/owner.h"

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

/* A Metric as a table keeps it: a large run has 100,000. */
typedef struct {
    MetricKind kind;
    union {
        double number;
        int64_t microseconds;
        const char *text;
    };
} MetricCell;

typedef struct {
    Names *metrics, *tenants;
    VECTOR(MetricCell) values; /* Tenant by tenant. */
} MetricTable;

Metric metric_at(const MetricTable *table, uint32_t tenant, uint32_t metric);

typedef struct {
    MetricTable summary; /* Of one nameless tenant, 0. */
    MetricTable frameworks, roles, classes, partitions;
    Owner owner;
} Results;

Results *results_new(void);
void results_free(Results *results);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Results, results_free)

/* The file that has the metric of that key; NULL if what follows its @ names no table. */
const char *results_file_of(const char *key);
/* `key` is METRIC, or METRIC@KIND:NAME for a framework, role, class or partition. The error
 * suggests a name. */
bool results_find(const Results *results, const char *key, Metric *metric, GError **error);
double results_number(const Results *results, const char *key); /* NAN if there is none. */
/* Writes summary.csv, frameworks.csv, roles.csv, and any classes.csv and partitions.csv. */
bool results_write(const Results *results, const char *folder, GError **error);

/* Which values are only lower bounds. Work that is unfinished when a run ends counts with the time
 * that it has so far, and would have had more. A key is METRIC or METRIC@KIND:NAME. */
/* The value of `key` in one run, or its mean over several; NAN if there is none. */
typedef double (*MetricLookup)(const void *context, const char *key);

/* Whether it is a wait, a queued time, a turnaround, a slowdown or the makespan: a figure that
 * counts unfinished jobs and leaves out rejected ones. */
bool metric_times_jobs(const char *key);

/* False for results without `jobs_unstarted`, whose figures are of finished jobs alone. */
bool metric_is_lower_bound(const char *key, MetricLookup lookup, const void *context);
bool results_is_lower_bound(const Results *results, const char *key); /* The same, of one run. */
/* How many rejected jobs the value leaves out; 0 unless `metric_times_jobs`. */
double metric_jobs_rejected(const char *key, MetricLookup lookup, const void *context);
/* How many unfinished jobs it leaves out, which only results without `jobs_unstarted` do. */
double metric_jobs_omitted(const char *key, MetricLookup lookup, const void *context);

/* What those look up, for the tenant of `key`. NULL-terminated. */
extern const char *const metric_companions[];
char *metric_of_same_tenant(const char *key, const char *metric); /* The caller frees it. */
