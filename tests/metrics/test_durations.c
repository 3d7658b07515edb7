#include "base/random.h"
#include "metrics/state/durations.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { ACCOUNTS = 3, MOST_VALUES = 30000, MOST_TIMES = 20 };

static int ascending(const void *a, const void *b) {
    return (*(const Time *)a > *(const Time *)b) - (*(const Time *)a < *(const Time *)b);
}

/* Zeros, repeats, a narrow band and a wide range, by turns. */
static Time draw(Random *random, uint64_t seed) {
    if (random_below(random, 4) == 0) return 0;
    if (seed % 3 == 0) return 7 * TIME_SECOND * random_below(random, 5);
    if (seed % 3 == 1) return TIME_LIMIT - random_below(random, 100000);
    return (Time)(random_next(random) >> (8 + random_below(random, 56)));
}

static void check_cdf(Durations *durations, const AccountGroup *group, const Time *sorted,
                      size_t count) {
    CdfPoint points[MAX_CDF_POINTS];
    uint32_t point_count = durations_cdf(durations, group, points);
    cr_assert_eq(point_count == 0, count == 0);
    size_t below = 0;
    for (uint32_t i = 0; i < point_count; i++) {
        while (below < count && sorted[below] <= points[i].value) below++;
        cr_assert_eq(points[i].fraction, (double)below / (double)count);
    }
    cr_assert_eq(below, count, "the last point is the largest value");
}

Test(durations, percentiles_and_cdf_agree_with_sorting_in_memory_or_not) {
    static const unsigned percents[] = {1, 50, 95, 99, 100, 0};
    static const size_t sizes[] = {0, 1, 2, 20, 101, MOST_VALUES};
    g_autofree Time *sorted = g_new(Time, (size_t)MOST_VALUES * MOST_TIMES);
    AccountId members[] = {0, 2};
    AccountGroup group = {.members = {members, 2, 2}};
    for (uint64_t seed = 0; seed < 54; seed++) {
        static const uint32_t budgets[] = {16, 25000, 1 << 20};
        Random random = random_stream(seed, "durations");
        Spill spill = {.folder = g_get_tmp_dir()};
        g_auto(Owner) owner = {0};
        Durations *durations = durations_new(&owner, ACCOUNTS, budgets[seed / 18], &spill);
        size_t count = 0;
        for (size_t i = 0; i < sizes[seed / 3 % 6]; i++) {
            AccountId account = random_below(&random, 8) < 6 ? 0 : 1 + random_below(&random, 2);
            Time value = draw(&random, seed);
            uint32_t times = i % 17 == 1 ? 1 + random_below(&random, MOST_TIMES) : 1;
            if (i == sizes[seed / 3 % 6] / 2) { /* The copy goes its own way from here. */
                Durations *original = durations;
                durations = durations_copy(&owner, original);
                durations_add(original, 0, 1, 1);
            }
            durations_add(durations, account, value, times);
            while (account != 1 && times-- > 0) sorted[count++] = value;
        }
        qsort(sorted, count, sizeof *sorted, ascending);
        Time found[G_N_ELEMENTS(percents)];
        durations_percentiles(durations, &group, percents, found);
        for (size_t i = 0; percents[i] != 0; i++) {
            size_t rank = 0;
            while (rank * 100 < count * percents[i]) rank++;
            cr_assert_eq(found[i], count == 0 ? TIME_UNSET : sorted[rank - 1], "seed %d, p%u",
                         (int)seed, percents[i]);
        }
        double seconds = 0;
        for (size_t i = 0; i < count; i++) seconds += time_seconds(sorted[i]) / (double)count;
        if (count > 0)
            cr_assert_float_eq(durations_mean(durations, &group), seconds, 1e-9 * seconds);
        check_cdf(durations, &group, sorted, count);
        cr_assert(spill_check(&spill, NULL));
        spill_clear(&spill);
    }
}

Test(durations, a_temporary_file_that_cannot_be_made_is_reported) {
    Spill spill = {.folder = "tests/no-such-folder"};
    g_auto(Owner) owner = {0};
    Durations *durations = durations_new(&owner, 1, 2, &spill);
    for (Time value = 1; value <= 10; value++) durations_add(durations, 0, value, 1);
    AccountId only = 0;
    Time median = 0;
    durations_percentiles(durations, &(AccountGroup){.members = {&only, 1, 1}}, (unsigned[]){50, 0},
                          &median);
    g_autoptr(GError) error = NULL;
    cr_assert_not(spill_check(&spill, &error));
    cr_expect_eq(error->code, ERROR_SYSTEM);
}
