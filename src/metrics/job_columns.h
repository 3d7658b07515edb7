/* The columns of jobs.csv that tell what kind of job it was: `duration`, `estimate`, `priority`,
 * `preemptions` and `class`; its total of each resource; the kept columns of its trace; and its
 * partition and recorded wait. */
#pragma once

#include "metrics/csv_writer.h"
#include "metrics/state/scope.h"

/* `before` are the file's other columns, joined by commas. A resource or a kept column whose name
 * is taken gets "total." or "keep." in front. */
void job_columns_put_header(CsvWriter *csv, const MetricScope *scope, const char *before);
void job_columns_put(CsvWriter *csv, const MetricScope *scope, const Job *job,
                     uint32_t preemptions);

/* A cell for each reported resource, of which `amounts` has the booked one. */
void csv_put_amounts(CsvWriter *csv, const MetricScope *scope, const double *amounts);
