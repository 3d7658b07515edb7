/* The statistics of a gathered study, and its CSV files. */
#pragma once

#include "study/compare/statistics.h"
#include "study/compare/study.h"

/* Over the runs in which the metric is defined. If nothing random was drawn, the margin is NAN. */
Estimate study_estimate(const Study *study, uint32_t variant, uint32_t metric);

uint32_t study_baseline(const Study *study); /* The first variant with a finished run. */
/* The variant less the baseline, paired by seed. */
Estimate study_difference(const Study *study, uint32_t variant, uint32_t metric);

extern const char *const study_table_names[]; /* NULL-terminated. */
bool study_write_tables(const Study *study, const char *folder, GError **error);
