#include "base/number.h"
#include "base/random.h"
#include "base/time_heap.h"

#include <criterion/criterion.h>

Test(time, reads_every_spelling) {
    static const struct {
        const char *text;
        Time time; /* TIME_UNSET means refused. */
    } cases[] = {
        {"0", 0},
        {"1.001", 1001000},
        {"1e3", 1000000000},
        {"250ms", 250000},
        {"7us", 7},
        {"1h30m", 5400000000},
        {"1.5 h", 5400000000},
        {"2d", 172800000000},
        {"01:02:03.5", 3723500000},
        {"1-00:00:01", 86401000000},
        {"0.0000005", 1},
        {"forever", TIME_FOREVER},
        {"-1", TIME_UNSET},
        {"1h-5m", TIME_UNSET},
        {"1h30", TIME_UNSET},
        {"10:30", TIME_UNSET},
        {"00:61:00", TIME_UNSET},
        {"5min", TIME_UNSET},
        {"", TIME_UNSET},
        {"1e12", TIME_UNSET},
        {"1e400d", TIME_UNSET},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Time time = TIME_UNSET;
        bool parsed = duration_parse(cases[i].text, &time, NULL);
        cr_expect_eq(time, cases[i].time, "'%s'", cases[i].text);
        cr_expect_eq(parsed, cases[i].time != TIME_UNSET, "'%s'", cases[i].text);
    }
    Time time = 0;
    cr_expect_not(time_parse("forever", &time, NULL));
}

Test(time, both_written_forms_read_back_exactly) {
    Random random = random_stream(1, "times");
    for (int i = 0; i < 2000; i++) {
        Time time = (Time)(random_next(&random) >> (8 + random_below(&random, 56)));
        char text[NUMBER_TEXT_SIZE];
        Time read = 0;
        (i % 2 == 0 ? time_put : time_put_readable)(text, time);
        cr_assert(time_parse(text, &read, NULL) && read == time, "%s", text);
    }
}

Test(time_heap, gives_the_earliest_and_of_equals_the_oldest) {
    Random random = random_stream(1, "heap");
    TimeHeap heap = {0};
    Due last = {0};
    uint32_t popped = 0;
    for (uint32_t i = 1; i <= 3000 || heap.entries.count > 0; i++) {
        if (i <= 3000) time_heap_push(&heap, last.time + random_below(&random, 20), 0, i);
        if (i <= 3000 && i % 3 != 0) continue;
        Due due = time_heap_pop(&heap);
        cr_assert(due.time > last.time || (due.time == last.time && due.subject > last.subject));
        last = due;
        popped++;
    }
    cr_expect_eq(popped, 3000);
    time_heap_clear(&heap);
}
