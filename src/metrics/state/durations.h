/* Lengths of time, a list for each account, from which any group's mean and exact percentiles can
 * be had in bounded memory. */
#pragma once

#include "metrics/state/scope.h"
#include "metrics/state/spill.h"

typedef struct Durations Durations;

/* Borrows `spill`, and moves the values there whenever `most_in_memory` of them are held. */
Durations *durations_new(Owner *owner, uint32_t accounts, uint32_t most_in_memory, Spill *spill);
Durations *durations_copy(Owner *owner, const Durations *from);

/* The same `times` over, which is not 0, in the room of one. */
void durations_add(Durations *durations, AccountId account, Time duration, uint32_t times);

double durations_mean(Durations *durations, const AccountGroup *group); /* In seconds, or NAN. */

/* By nearest rank: the least value that so many in a hundred are at or below, for each of the
 * `percents`, which are from 1 to 100 and end with a 0. TIME_UNSET if the group has no value. */
void durations_percentiles(Durations *durations, const AccountGroup *group,
                           const unsigned *percents, Time *values);

typedef struct {
    Time value;
    double fraction; /* Exactly this share of the values is at or below it. */
} CdfPoint;

enum { MAX_CDF_POINTS = 320 };

/* Ascending points of the distribution, denser in the tail, up to the largest value. Returns how
 * many. */
uint32_t durations_cdf(Durations *durations, const AccountGroup *group,
                       CdfPoint points[MAX_CDF_POINTS]);
void durations_prefetch(const Durations *durations, AccountId account);
