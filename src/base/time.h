/* Simulated time: whole microseconds, for instants and for durations. */
#pragma once

#include "base/error.h"

typedef int64_t Time;

#define TIME_SECOND INT64_C(1000000)
#define TIME_FOREVER INT64_MAX
#define TIME_UNSET INT64_C(-1)
#define TIME_LIMIT (INT64_C(100000000000) * TIME_SECOND) /* The most that input may say. */

/* For times that are not negative. A sum that would overflow is for ever. */
static inline Time time_add(Time a, Time b) {
    Time sum = 0;
    return G_UNLIKELY(__builtin_add_overflow(a, b, &sum)) ? TIME_FOREVER : sum;
}

static inline double time_seconds(Time time) {
    return (double)time / (double)TIME_SECOND;
}

/* The first multiple of `step` at or after `time`. */
static inline Time time_round_up(Time time, Time step) {
    Time past = time % step;
    return past == 0 ? time : time_add(time, step - past);
}

/* To the nearest microsecond, and at most TIME_LIMIT. Only `forever` scales to for ever. */
Time time_from_seconds(double seconds);
Time time_scale(Time time, double factor);

/* Reads seconds, units (us ms s m h d, which may be chained: 1h30m) and [D-]HH:MM:SS.
 * `duration_parse` takes `forever` too. Neither takes a negative time. */
bool time_parse(const char *text, Time *time, GError **error);
bool duration_parse(const char *text, Time *time, GError **error);

/* Each writes at most NUMBER_TEXT_SIZE bytes, and returns where the NUL is. */
char *time_put(char *out, Time time);          /* Exact seconds, "90.5"; or "forever". */
char *time_put_readable(char *out, Time time); /* Exact too, with units: "1m30.5s". */
