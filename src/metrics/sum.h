/* Sums that do not drift, however many terms come and go. */
#pragma once

#include "resource/bag.h"

/* A sum of doubles, with what rounding took from it. A zeroed Sum is 0. */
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

/* An amount as a whole number: steps under `fixed`, and the exact twin under `float`. It is
 * unsigned so that an absurd backlog wraps around, and comes back right. */
__extension__ typedef unsigned __int128 Units;

static inline Units units_of(const ResourceSpace *space, const BagEntry *entry) {
    return space->arithmetic == ARITHMETIC_FLOAT ? (Units)entry->exact
                                                 : (Units)(int64_t)entry->booked;
}

static inline double units_double(Units units) {
    /* Converting 64 bits is one instruction, and 128 a call. */
    return units <= INT64_MAX ? (double)(int64_t)units : (double)(Int128)units;
}

/* In cpus or MB. */
static inline double units_value(const ResourceSpace *space, Units units) {
    return units_double(units) /
           (space->arithmetic == ARITHMETIC_FLOAT ? (double)EXACT_ONE : space->steps_per_unit);
}
