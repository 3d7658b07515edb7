/* Numbers to and from text, whatever the locale, and much faster than the C library's. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

__extension__ typedef __int128 Int128;

/* For a balance that only drift takes below 0. Unlike MAX it does not branch on whether it is 0. */
static inline double not_below_zero(double amount) {
    return __builtin_expect(amount < 0, 0) ? 0 : amount;
}

/* As `llround`, with no call, for a number that an int64_t can hold. */
static inline int64_t nearest_whole(double number) {
    int64_t whole = (int64_t)number;
    double rest = number - (double)whole;
    return whole + (rest >= 0.5) - (rest <= -0.5);
}

/* A number as it was written: digits x 10^exponent. Digits past the 30th are dropped. */
typedef struct {
    Int128 digits; /* Carries the sign. */
    int exponent;
} Decimal;

/* Reads [+-]digits[.digits][e[+-]digits] and returns what follows it, or NULL if `text` does
 * not start with a number. There is no nan, inf or hexadecimal. */
const char *decimal_scan(const char *text, Decimal *decimal);
double decimal_to_double(Decimal decimal); /* The nearest double; infinite if there is none. */
/* decimal x 10^power to the nearest whole number, halves away from 0. False past 10^37. */
bool decimal_to_whole(Decimal decimal, int power, Int128 *whole);

/* The whole text must be the number. `integer_parse` takes "371.0" and "1e6" too. */
bool is_bare_number(const char *text, Decimal *number);
bool number_parse(const char *text, double *number);
bool integer_parse(const char *text, int64_t *integer);

/* Each writes at most NUMBER_TEXT_SIZE bytes, the NUL included, and returns where the NUL is. */
enum { NUMBER_TEXT_SIZE = 48 };
char *integer_put(char *out, int64_t integer);
/* value / 10^decimals in plain digits, with no trailing zeros. `decimals` is at most 18. */
char *scaled_put(char *out, Int128 value, int decimals);
char *millionths_put(char *out, uint64_t millionths); /* The same for 6 decimals, and sooner. */
/* 12 significant digits, as "%.12g" gives. Writes an empty text for nan and infinities. */
char *number_put(char *out, double number);

/* The same by value, so that `number_shown(x).text` can be an argument. */
typedef struct {
    char text[NUMBER_TEXT_SIZE];
} NumberText;
NumberText number_shown(double number);
