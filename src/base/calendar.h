/* A TimeHeap for very many entries, with the same order. Those that are due after a `horizon` lie
 * unsorted in buckets, by the highest digit in which their time differs from it, as in a radix
 * heap. As the horizon moves on they are sorted, a few dozen at a time. Only what is pushed within
 * the horizon goes to a heap, which so stays small. Times are not negative, and not for ever. */
#pragma once

#include "base/time_heap.h"

enum { CALENDAR_DIGIT_BITS = 6, CALENDAR_DIGITS = 1 << CALENDAR_DIGIT_BITS, CALENDAR_LEVELS = 11 };

typedef VECTOR(Due) DueList;

/* Only `first` is for others to read. */
typedef struct {
    Due first; /* Its time is for ever if there is none. */
    TimeHeap near;
    DueList sorted;
    uint32_t passed; /* Of the sorted: so many have been popped. */
    Time horizon;
    uint64_t far_count;
    uint64_t occupied[CALENDAR_LEVELS]; /* A bit for each bucket. */
    DueList buckets[CALENDAR_LEVELS][CALENDAR_DIGITS];
} Calendar;

Calendar *calendar_new(void);
void calendar_free(Calendar *calendar);

/* Returns the entry's `order`. */
uint64_t calendar_push(Calendar *calendar, Time time, uint32_t subject);
void calendar_pop(Calendar *calendar); /* There must be a first. */
/* Drops the entries that `is_wanted`, unless NULL, turns down. It looks at all. */
void calendar_filter(Calendar *calendar, bool (*is_wanted)(void *context, const Due *due),
                     void *context);

enum { CALENDAR_AHEAD = 8 };

/* CALENDAR_AHEAD of the entries that come soon, in order; or NULL. For prefetching. */
static inline const Due *calendar_ahead(const Calendar *calendar) {
    bool has_enough = calendar->sorted.count - calendar->passed >= CALENDAR_AHEAD;
    return has_enough ? &calendar->sorted.at[calendar->passed] : NULL;
}
