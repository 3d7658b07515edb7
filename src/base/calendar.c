/* Entries of one time keep the order of their pushes, in a bucket as among the sorted. Those in the
 * heap were pushed after any of their time that is sorted. So only times are compared here. */
#include "base/calendar.h"

#include "base/inlining.h"

/* A heap of SMALL_HEAP entries is quicker than any bucket. */
enum { BATCH = 24, SMALL_HEAP = 128, MOST_ROOM_KEPT = 256 };

static const Due nothing = {.time = TIME_FOREVER};

Calendar *calendar_new(void) {
    Calendar *calendar = g_new0(Calendar, 1);
    calendar->first = nothing;
    calendar->horizon = TIME_FOREVER;
    return calendar;
}

void calendar_free(Calendar *calendar) {
    for (unsigned level = 0; level < CALENDAR_LEVELS; level++)
        for (unsigned digit = 0; digit < CALENDAR_DIGITS; digit++)
            g_free(calendar->buckets[level][digit].at);
    time_heap_clear(&calendar->near);
    g_free(calendar->sorted.at);
    g_free(calendar);
}

static uint32_t sorted_left(const Calendar *calendar) {
    return calendar->sorted.count - calendar->passed;
}

static inline void put_in_bucket(Calendar *calendar, Due due) {
    unsigned bit = 63 - (unsigned)__builtin_clzll((uint64_t)(due.time ^ calendar->horizon));
    unsigned level = bit / CALENDAR_DIGIT_BITS;
    uint64_t digit = ((uint64_t)due.time >> level * CALENDAR_DIGIT_BITS) % CALENDAR_DIGITS;
    VECTOR_PUSH(calendar->buckets[level][digit], due);
    calendar->occupied[level] |= UINT64_C(1) << digit;
    calendar->far_count++;
}

/* After the horizon has moved. Few of those within it are out of order. */
static void file_again(Calendar *calendar, const DueList *list) {
    DueList *sorted = &calendar->sorted;
    for (uint32_t i = 0, count = list->count; i < count; i++) {
        const Due *due = &list->at[i];
        if (due->time > calendar->horizon) {
            put_in_bucket(calendar, *due);
            continue;
        }
        VECTOR_RESERVE(*sorted, sorted->count + 1);
        Due *place = sorted->at + sorted->count++;
        for (; place > sorted->at && place[-1].time > due->time; place--) *place = place[-1];
        *place = *due;
    }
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

static Time earliest(const DueList *bucket) {
    Time time = TIME_FOREVER;
    for (uint32_t i = 0; i < bucket->count; i++) time = MIN(time, bucket->at[i].time);
    return time;
}

/* A horizon anywhere within the first bucket leaves every other bucket as it is. At its end, the
 * bucket is sorted; at its earliest entry, the later ones go to the levels below. */
OUT_OF_LINE static void move_horizon_on(Calendar *calendar) {
    DueList *sorted = &calendar->sorted;
    sorted->count -= calendar->passed;
    for (uint32_t i = 0; i < sorted->count; i++) sorted->at[i] = sorted->at[calendar->passed + i];
    calendar->passed = 0;
    while (sorted->count < BATCH && calendar->far_count > 0) {
        Time span = 0;
        DueList *bucket = take_first_bucket(calendar, &span);
        calendar->horizon = bucket->count <= BATCH ? bucket->at[0].time | span : earliest(bucket);
        file_again(calendar, bucket);
        empty(bucket);
    }
}

static bool first_is_sorted(const Calendar *calendar) {
    return sorted_left(calendar) > 0 &&
           calendar->sorted.at[calendar->passed].time <= time_heap_next(&calendar->near);
}

static inline void find_first(Calendar *calendar) {
    if (calendar->far_count > 0 && sorted_left(calendar) < CALENDAR_AHEAD)
        move_horizon_on(calendar);
    calendar->first = first_is_sorted(calendar)          ? calendar->sorted.at[calendar->passed]
                      : calendar->near.entries.count > 0 ? calendar->near.entries.at[0]
                                                         : nothing;
}

void calendar_pop(Calendar *calendar) {
    if (first_is_sorted(calendar))
        calendar->passed++;
    else
        (void)time_heap_pop(&calendar->near);
    find_first(calendar);
}

/* It also draws the horizon in, to the first entry. */
OUT_OF_LINE void calendar_filter(Calendar *calendar,
                                 bool (*is_wanted)(void *context, const Due *due), void *context) {
    DueList all = {0};
    while (calendar->passed < calendar->sorted.count)
        VECTOR_PUSH(all, calendar->sorted.at[calendar->passed++]);
    while (calendar->near.entries.count > 0) VECTOR_PUSH(all, time_heap_pop(&calendar->near));
    while (calendar->far_count > 0) {
        DueList *bucket = take_first_bucket(calendar, &(Time){0});
        VECTOR_FOREACH (due, *bucket) VECTOR_PUSH(all, *due);
        empty(bucket);
    }
    uint32_t kept = 0;
    VECTOR_FOREACH (due, all)
        if (is_wanted == NULL || is_wanted(context, due)) all.at[kept++] = *due;
    all.count = kept;
    calendar->sorted.count = calendar->passed = 0;
    calendar->horizon = calendar->first.time;
    file_again(calendar, &all);
    g_free(all.at);
    find_first(calendar);
}

uint64_t calendar_push(Calendar *calendar, Time time, uint32_t subject) {
    Due due = {time, calendar->near.pushed++, 0, subject};
    if (time < calendar->first.time) calendar->first = due;
    if (time > calendar->horizon) {
        put_in_bucket(calendar, due);
        if (sorted_left(calendar) == 0) move_horizon_on(calendar);
        return due.order;
    }
    time_heap_insert(&calendar->near, due);
    /* The horizon is too far off. The pushes that it takes to get here pay for filing all again. */
    if (calendar->near.entries.count >
        SMALL_HEAP + (calendar->far_count + sorted_left(calendar)) / 8)
        calendar_filter(calendar, NULL, NULL);
    return due.order;
}
