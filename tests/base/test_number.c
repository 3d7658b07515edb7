#include "base/number.h"
#include "base/random.h"

#include <criterion/criterion.h>
#include <glib.h>
#include <math.h>
#include <stdio.h>

/* The C library is the reference. */
Test(number, prints_as_printf_does) {
    Random random = random_stream(1, "print");
    for (int i = 0; i < 50000; i++) {
        double number = (random_unit(&random) - 0.5) * pow(10, (int)random_below(&random, 36) - 20);
        if (i % 4 == 0) number = round(number * 2000) / 2000 + 0.0;
        char expected[NUMBER_TEXT_SIZE];
        char text[NUMBER_TEXT_SIZE];
        g_ascii_formatd(expected, sizeof expected, "%.12g", number);
        number_put(text, number);
        if (strcmp(text, expected) != 0) cr_assert_fail("%s is not %s", text, expected);
    }
}

/* Where rounding adds a digit, and where the layout changes. */
Test(number, prints_as_printf_does_around_powers_of_ten) {
    static const double factors[] = {1,         1 - 1e-16, 1 - 4e-13, 1 - 6e-13,
                                     1 + 4e-12, 1 + 6e-12, -1.5};
    for (int power = -14; power <= 14; power++) {
        for (size_t i = 0; i < G_N_ELEMENTS(factors); i++) {
            char expected[NUMBER_TEXT_SIZE];
            char text[NUMBER_TEXT_SIZE];
            g_ascii_formatd(expected, sizeof expected, "%.12g", pow(10, power) * factors[i]);
            char *end = number_put(text, pow(10, power) * factors[i]);
            cr_expect_str_eq(text, expected);
            cr_expect_eq(end, text + strlen(text));
        }
    }
}

Test(number, reads_as_strtod_does) {
    Random random = random_stream(1, "read");
    for (int i = 0; i < 50000; i++) {
        char text[64];
        (void)snprintf(text, sizeof text, i % 2 == 0 ? "%.*f" : "%.*e",
                       (int)random_below(&random, 18),
                       random_unit(&random) * pow(10, (int)random_below(&random, 20) - 10));
        double number = NAN;
        if (!number_parse(text, &number) || number != g_ascii_strtod(text, NULL))
            cr_assert_fail("%s gave %.17g", text, number);
    }
}

Test(number, refuses_what_is_not_a_plain_number) {
    static const char *const texts[] = {"",    "nan", "inf", "0x10", "1e999",
                                        "1,5", "1 ",  ".",   "-",    "1e"};
    double number = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        cr_expect_not(number_parse(texts[i], &number), "'%s'", texts[i]);
}

Test(number, whole_numbers_keep_every_digit) {
    int64_t integer = 0;
    cr_expect(integer_parse("9223372036854775807", &integer) && integer == INT64_MAX);
    cr_expect(integer_parse("371.0", &integer) && integer == 371);
    cr_expect(integer_parse("-2e3", &integer) && integer == -2000);
    cr_expect_not(integer_parse("9223372036854775808", &integer));
    cr_expect_not(integer_parse("1.5", &integer));
    cr_expect_not(integer_parse("1e-400", &integer));

    char text[NUMBER_TEXT_SIZE];
    integer_put(text, INT64_MIN);
    cr_expect_str_eq(text, "-9223372036854775808");
    scaled_put(text, (Int128)INT64_MAX * 1000 + 50, 2);
    cr_expect_str_eq(text, "92233720368547758070.5");
    number_put(text, NAN);
    cr_expect_str_empty(text);
}

Test(number, prints_integers_and_millionths_as_printf_does) {
    Random random = {1};
    for (int i = 0; i < 20000; i++) {
        /* Of any length, with any number of zeros at the end. */
        int64_t value = (int64_t)(random_next(&random) >> (1 + random_below(&random, 63)));
        value -= value % (int64_t)pow(10, random_below(&random, 13));
        char text[NUMBER_TEXT_SIZE];
        char wanted[NUMBER_TEXT_SIZE];
        int length = g_snprintf(wanted, sizeof wanted, "%" G_GINT64_FORMAT, -value);
        if (integer_put(text, -value) != text + length || strcmp(text, wanted) != 0)
            cr_assert_fail("%s became %s", wanted, text);
        length = g_snprintf(wanted, sizeof wanted, "%" G_GINT64_FORMAT ".%06d", value / 1000000,
                            (int)(value % 1000000));
        while (wanted[length - 1] == '0') length--;
        length -= wanted[length - 1] == '.';
        wanted[length] = '\0';
        if (millionths_put(text, (uint64_t)value) != text + length || strcmp(text, wanted) != 0)
            cr_assert_fail("%s became %s", wanted, text);
    }
}

Test(number, rounds_as_llround_does) {
    static const double cases[] = {0,   0.49999999999999994, 0.5,        1.5,
                                   2.5, 0x1p52 - 0.5,        0x1p52 + 1, 0x1p62};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        cr_expect_eq(nearest_whole(cases[i]), llround(cases[i]), "%.17g", cases[i]);
        cr_expect_eq(nearest_whole(-cases[i]), llround(-cases[i]), "-%.17g", cases[i]);
    }
}
