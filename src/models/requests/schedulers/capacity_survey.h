/* What the queues hold and want at a round of preemption, which is all that its plan goes by. */
#pragma once

#include "models/requests/schedulers/capacity_round.h"

struct QueuePlan {
    const YarnQueue *queue;
    /* In the survey. */
    double *held, *guarantee, *maximum;
    double *pending, *unreserved; /* Within the user limit; and that, less what is reserved. */
    double *part;                 /* One number: its guarantee in the cluster. */

    /* For capacity_ideal.c to work out. */
    double *spare;       /* Above its guarantee, and above that of a leaf below it. */
    double *untouchable; /* The rest of what is above its guarantee. */
    double *ideal, *to_take;
    double *offer;         /* The last that it was made. */
    const double *ceiling; /* The most that a leaf's ideal may be. */
    double guaranteed;     /* The measure of its guarantee. */
    uint32_t fullness;     /* See `fullness_of`. */
    bool gives;
};

size_t survey_length(const ResourceManager *rm); /* Of the monitor's `survey`. */
void survey_take(CapacityMonitor *monitor);      /* A parent's `pending` and `unreserved` are 0. */
