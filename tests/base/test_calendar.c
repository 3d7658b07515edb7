#include "base/calendar.h"
#include "base/random.h"

#include <criterion/criterion.h>

/* Returns the time of the entry that both gave up. */
static Time pop_both(Calendar *calendar, TimeHeap *heap) {
    Due expected = time_heap_pop(heap);
    Due due = calendar->first;
    calendar_pop(calendar);
    if (due.time != expected.time || due.order != expected.order || due.subject != expected.subject)
        cr_assert_fail("entry %u came before %u", due.subject, expected.subject);
    return due.time;
}

/* It fills and drains in turn. Delays of few bits make ties, and those of many a far horizon. */
static void compare_with_heap(uint64_t seed, uint32_t most_bits) {
    Random random = {seed};
    Calendar *calendar = calendar_new();
    TimeHeap heap = {0};
    Time now = 0;
    uint64_t most_far = 0;
    for (uint32_t step = 0; step < 40000; step++) {
        bool filling = step / 4000 % 2 == 0;
        if (heap.entries.count > 0 && random_below(&random, 10) < (filling ? 2U : 8U)) {
            now = pop_both(calendar, &heap);
            continue;
        }
        Time delay = (Time)(random_next(&random) >> (63 - random_below(&random, most_bits)));
        Time time = now + MIN(delay, TIME_FOREVER - 1 - now);
        calendar_push(calendar, time, step);
        time_heap_push(&heap, time, 0, step);
        most_far = MAX(most_far, calendar->far_count);
    }
    while (heap.entries.count > 0) pop_both(calendar, &heap);
    cr_assert_gt(most_far, 0);
    cr_assert_eq(calendar->first.time, TIME_FOREVER);
    time_heap_clear(&heap);
    calendar_free(calendar);
}

Test(calendar, has_the_order_of_a_heap) {
    for (uint32_t bits = 2; bits <= 62; bits += 6) compare_with_heap(bits, bits);
}

Test(calendar, keeps_its_heap_small_after_a_far_horizon) {
    Calendar *calendar = calendar_new();
    for (uint32_t i = 0; i < 1000; i++) calendar_push(calendar, (INT64_C(1) << 50) + i, i);
    for (uint32_t i = 0; i < 10000; i++) calendar_push(calendar, i, i);
    cr_assert_lt(calendar->near.entries.count, 1000);
    cr_assert_eq(calendar->first.time, 0);
    calendar_free(calendar);
}

static bool is_odd(void *context G_GNUC_UNUSED, const Due *due) {
    return due->subject % 2 == 1;
}

Test(calendar, keeps_the_order_of_what_a_filter_leaves) {
    Random random = {1};
    Calendar *calendar = calendar_new();
    TimeHeap heap = {0};
    for (uint32_t i = 0; i < 20000; i++) {
        Time time = random_below(&random, 5000);
        uint64_t order = calendar_push(calendar, time, i);
        if (i % 2 == 1) time_heap_insert(&heap, (Due){time, order, 0, i});
        if (i % 100 < 99) continue;
        calendar_filter(calendar, is_odd, NULL);
        for (int popped = 0; popped < 40; popped++) pop_both(calendar, &heap);
    }
    while (heap.entries.count > 0) pop_both(calendar, &heap);
    cr_assert_eq(calendar->first.time, TIME_FOREVER);
    time_heap_clear(&heap);
    calendar_free(calendar);
}
