/* What a person reads after a run (run_summary.c) or a study (study_summary.c). */
#pragma once

#include "cli/reasons.h"
#include "metrics/results.h"
#include "plot/report.h"
#include "study/search.h"

#define GROWING_NOTE                                                                               \
    "the queue was still growing at the window's last arrival, so waits depend on its length"

void summary_print_run(const Engine *engine, const Results *results, const Reasons *reasons);
/* "model queue, policy fifo, backfill easy": the rules that order the work, and none that is
 * unused. The caller frees it. */
char *summary_of_scheduler(const Scenario *scenario);

/* The tables of a gathered study, which the terminal and the report both show. */
ReportGrid *summary_of_means(const Study *study);
ReportGrid *summary_of_classes(const Study *study); /* NULL without any. */
/* NULL if no variant has a baseline; and for ratios, unless one was named. */
ReportGrid *summary_of_gaps(const Study *study, StudyGap kind);
ReportGrid *summary_of_settings(const Study *study); /* NULL if nothing is varied. */
void summary_print_grid(const ReportGrid *grid);     /* NULL prints nothing. */
/* A booktabs `tabular`, with its headings in words. The caller frees it. */
char *summary_as_latex(const ReportGrid *grid, bool with_units);

/* Of the least value, it has the last `most_rows` values that were judged. */
ReportGrid *summary_of_search(const Search *search, uint32_t most_rows);
/* "PATH=VALUE" for each axis. The caller frees it. */
char *summary_of_answer(const Search *search);

/* For a table with a row for each variant: its heading and each row start with the axes. */
ReportGrid *summary_begin_grid(const Study *study, const char *title, guint more_columns);
void summary_begin_row(ReportGrid *grid, const Study *study, uint32_t variant);
#define BOUND_CAPTION "≥ marks a lower bound: unfinished jobs count with their time so far."
#define GROWING_CAPTION "Growing: " GROWING_NOTE "."
