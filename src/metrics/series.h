/* Turns samples into the rows of the series, and into the figures that are means over samples. */
#pragma once

#include "metrics/fairness.h"
#include "metrics/files.h"
#include "metrics/sampler.h"

#include <math.h>

typedef struct {
    Sum sum;
    uint64_t count;
} Mean;

static inline double mean_value(Mean mean) {
    return mean.count > 0 ? sum_value(mean.sum) / (double)mean.count : NAN;
}

/* Of one framework, or of the worst off in each sample. */
typedef struct {
    Mean gap, sharing_incentive, envy;
    double starved_time; /* In microseconds. A sample stands for the time until the next. */
} FairnessMeans;

typedef struct {
    SampleSink sink;
    Files *files;
    const Window *window;
    Judge *judge;
    const Verdict *verdict; /* Of the latest sample, or NULL. */
    Time latest;

    Mean jain_index, stranded[MAX_RESOURCES];
    FairnessMeans worst;
    FairnessMeans *frameworks; /* Never NULL, even with no framework. */
} Series;

void series_init(Series *series, Files *files, const Window *window);
void series_clear(Series *series);
