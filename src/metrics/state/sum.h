/* Sums that do not drift, however many terms come and go, and the means that are made of them. */
#pragma once

#include "resource/bag.h"

#include <math.h>

/* A compensated sum of doubles. A zeroed Sum is 0. */
typedef struct {
    double high, low;
} Sum;

static inline void sum_add(Sum *sum, double term) {
    double high = sum->high + term;
    double kept = high - sum->high;
    sum->low += (sum->high - (high - kept)) + (term - kept);
    sum->high = high;
}

static inline double sum_value(Sum sum) {
    return sum.high + sum.low;
}

/* A part of nothing is undefined. */
static inline double ratio(double part, double whole) {
    return whole > 0 ? part / whole : NAN;
}

/* The mean of a figure over the samples in which it is defined. */
typedef struct {
    Sum sum;
    uint64_t count;
} SampledMean;

static inline void sampled_mean_add(SampledMean *mean, double value) {
    if (isnan(value)) return;
    sum_add(&mean->sum, value);
    mean->count++;
}

static inline double sampled_mean(SampledMean mean) {
    return ratio(sum_value(mean.sum), (double)mean.count);
}

/* An amount as a whole number: steps under `fixed`, and the exact amount under `float`. It is
 * unsigned so that an absurd backlog wraps around, and comes back right. */
__extension__ typedef unsigned __int128 WholeAmount;

static inline WholeAmount whole_amount(Arithmetic arithmetic, const BagEntry *entry) {
    return arithmetic == ARITHMETIC_FLOAT ? (WholeAmount)entry->exact
                                          : (WholeAmount)(int64_t)entry->booked;
}

static inline double whole_to_double(WholeAmount amount) {
    /* Converting 64 bits is one instruction, and 128 a call. */
    return G_LIKELY((int64_t)amount == (Int128)amount) ? (double)(int64_t)amount
                                                       : (double)(Int128)amount;
}

/* In cpus or MB. */
static inline double whole_value(const ResourceSpace *space, WholeAmount amount) {
    return whole_to_double(amount) /
           (space->arithmetic == ARITHMETIC_FLOAT ? (double)EXACT_ONE : space->steps_per_unit);
}
