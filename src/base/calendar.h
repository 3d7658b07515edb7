/* A TimeHeap for very many entries, with the same order. Only those that are due by a `horizon` are
 * in the heap, which so stays small. The others lie unsorted in buckets, by the highest digit in
 * which their time differs from the horizon, as in a radix heap. Times are not negative. */
#pragma once

#include "base/time_heap.h"

enum { CALENDAR_DIGIT_BITS = 6, CALENDAR_DIGITS = 1 << CALENDAR_DIGIT_BITS, CALENDAR_LEVELS = 11 };

typedef VECTOR(Due) DueList;

typedef struct {
    TimeHeap near; /* Read and pop it, after `calendar_refill`. */
    Time horizon;
    uint64_t far_count;
    uint64_t crowd;                     /* How many `near` may hold without a new horizon. */
    uint64_t occupied[CALENDAR_LEVELS]; /* A bit for each bucket. */
    DueList buckets[CALENDAR_LEVELS][CALENDAR_DIGITS];
} Calendar;

Calendar *calendar_new(void);
void calendar_free(Calendar *calendar);

/* Returns the entry's `order`. */
uint64_t calendar_push(Calendar *calendar, Time time, uint32_t subject);

static inline bool calendar_needs_refill(const Calendar *calendar) {
    return calendar->near.entries.count == 0 && calendar->far_count > 0;
}

/* When it needs that: moves the next few dozen entries to `near`. */
void calendar_refill(Calendar *calendar);
