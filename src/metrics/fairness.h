/* How fair a sample is, framework by framework and as a whole. */
#pragma once

#include "metrics/fair_share.h"

/* A framework with demand. */
typedef struct {
    FrameworkId framework;
    uint32_t first_demand, demand_count; /* Its part of the sample. */
    uint64_t running, waiting;
    double dominant_share, fair_share;
    double gap;               /* The fair less the dominant share. */
    double sharing_incentive; /* What it runs, over what its own slice could run; or NAN. */
    double envy;              /* The most tasks that it would gain with another's resources. */
    bool starved;
} Standing;

typedef struct {
    VECTOR(Standing) standings;
    /* NAN where nobody has a value. */
    double jain_index, max_gap, min_sharing_incentive, max_envy;
    uint32_t starved;
} Verdict;

typedef struct Judge Judge;

Judge *judge_new(const Scenario *scenario); /* Borrows it. */
void judge_free(Judge *judge);
const Verdict *judge_sample(Judge *judge, const Sample *sample); /* Valid until the next call. */
