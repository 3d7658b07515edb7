#include "base/calendar.h"

/* A heap of SMALL_HEAP entries is quicker than any bucket. */
enum { BATCH = 24, SMALL_HEAP = 256, MOST_ROOM_KEPT = 256 };

Calendar *calendar_new(void) {
    Calendar *calendar = g_new0(Calendar, 1);
    calendar->horizon = TIME_FOREVER;
    calendar->crowd = SMALL_HEAP;
    return calendar;
}

void calendar_free(Calendar *calendar) {
    for (unsigned level = 0; level < CALENDAR_LEVELS; level++)
        for (unsigned digit = 0; digit < CALENDAR_DIGITS; digit++)
            g_free(calendar->buckets[level][digit].at);
    time_heap_clear(&calendar->near);
    g_free(calendar);
}

static inline void file(Calendar *calendar, Due due) {
    if (due.time <= calendar->horizon) {
        time_heap_insert(&calendar->near, due);
        return;
    }
    unsigned bit = 63 - (unsigned)__builtin_clzll((uint64_t)(due.time ^ calendar->horizon));
    unsigned level = bit / CALENDAR_DIGIT_BITS;
    uint64_t digit = ((uint64_t)due.time >> level * CALENDAR_DIGIT_BITS) % CALENDAR_DIGITS;
    VECTOR_PUSH(calendar->buckets[level][digit], due);
    calendar->occupied[level] |= UINT64_C(1) << digit;
    calendar->far_count++;
}

/* The earliest bucket that has entries, which no longer count. Its times differ only in `*span`. */
static DueList *take_first_bucket(Calendar *calendar, Time *span) {
    unsigned level = 0;
    while (calendar->occupied[level] == 0) level++;
    DueList *bucket = &calendar->buckets[level][__builtin_ctzll(calendar->occupied[level])];
    calendar->occupied[level] &= calendar->occupied[level] - 1;
    calendar->far_count -= bucket->count;
    *span = (INT64_C(1) << level * CALENDAR_DIGIT_BITS) - 1;
    return bucket;
}

/* Memory follows what is due, so a large bucket does not keep its room. */
static void empty(DueList *bucket) {
    bucket->count = 0;
    if (bucket->room <= MOST_ROOM_KEPT) return;
    g_free(bucket->at);
    *bucket = (DueList){0};
}

/* A horizon anywhere within the first bucket leaves every other bucket as it is. At its end, the
 * bucket goes to the heap; at its start, to the levels below. */
void calendar_refill(Calendar *calendar) {
    while (calendar->near.entries.count < BATCH && calendar->far_count > 0) {
        Time span = 0;
        DueList *bucket = take_first_bucket(calendar, &span);
        Time start = bucket->at[0].time & ~span;
        calendar->horizon = bucket->count <= BATCH ? start | span : start;
        for (uint32_t i = 0; i < bucket->count; i++) file(calendar, bucket->at[i]);
        empty(bucket);
    }
    calendar->crowd = 2 * (uint64_t)calendar->near.entries.count + SMALL_HEAP;
}

/* For a horizon that has turned out too far off. It files every entry anew. */
static void draw_in_horizon(Calendar *calendar) {
    TimeHeap all = calendar->near;
    calendar->near = (TimeHeap){.pushed = all.pushed};
    calendar->horizon = time_heap_next(&all);
    while (calendar->far_count > 0) {
        Time span = 0;
        DueList *bucket = take_first_bucket(calendar, &span);
        for (uint32_t i = 0; i < bucket->count; i++) VECTOR_PUSH(all.entries, bucket->at[i]);
        empty(bucket);
    }
    for (uint32_t i = 0; i < all.entries.count; i++) file(calendar, all.entries.at[i]);
    time_heap_clear(&all);
    calendar->crowd = 2 * (uint64_t)calendar->near.entries.count + SMALL_HEAP;
}

uint64_t calendar_push(Calendar *calendar, Time time, uint32_t subject) {
    file(calendar, (Due){time, calendar->near.pushed, 0, subject});
    /* The pushes that it takes to get here pay for filing everything again. */
    if (calendar->near.entries.count > calendar->crowd + calendar->far_count / 8)
        draw_in_horizon(calendar);
    return calendar->near.pushed++;
}
