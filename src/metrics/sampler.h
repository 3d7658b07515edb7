/* Decides when to take samples, and hands them on in order of time.
 *
 * Samples fall on a grid, and the last is at the end of the run. With `sample_every` each is handed
 * on at once. Otherwise they are kept until the end, and whenever there would be too many the step
 * doubles and every other one is dropped, so that those which remain are evenly spaced. */
#pragma once

#include "metrics/sample.h"
#include "metrics/spill.h"

enum { MAX_KEPT_SAMPLES = 1000, MAX_SAMPLES = 5000000 };

/* Embed it as the first member of whatever takes the samples. */
typedef struct SampleSink SampleSink;
struct SampleSink {
    /* `repeated` means that the state is that of the call before. */
    void (*receive)(SampleSink *sink, Time time, const Sample *sample, bool repeated);
};

typedef struct KeptSample KeptSample;

typedef struct {
    const Holdings *holdings;
    SampleSink *sink;
    Spill *spill;
    Time origin, step; /* The step is 0 until the first instant has settled. */
    Time due;
    int64_t count; /* Of the points of the grid that have been passed. */
    bool too_many; /* `sample_every` would give more than MAX_SAMPLES. */
    double *weights;
    bool weights_stale;
    KeptSample *kept[MAX_KEPT_SAMPLES];
    size_t kept_bytes;
} Sampler;

void sampler_init(Sampler *sampler, const Holdings *holdings, SampleSink *sink, Spill *spill);
void sampler_clear(Sampler *sampler);

/* The state holds from now until just before `next`, which is after `due`. */
void sampler_advance(Sampler *sampler, Time next);
void sampler_finish(Sampler *sampler);
bool sampler_check(const Sampler *sampler, GError **error);
