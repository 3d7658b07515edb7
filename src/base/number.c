#include "base/number.h"

#include "base/inlining.h"

#include <glib.h>
#include <math.h>
#include <string.h>

enum { KEPT_DIGITS = 30, WORD_DIGITS = 18, EXACT_POWERS = 22, EXPONENT_LIMIT = 100000 };

/* The powers of ten that a double holds exactly. */
static const double powers[EXACT_POWERS + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                                1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* For a power from 0 to 36. */
static Int128 power_of_ten(int power) {
    if (power <= WORD_DIGITS) return (int64_t)powers[power];
    return (Int128)(int64_t)powers[WORD_DIGITS] * (int64_t)powers[power - WORD_DIGITS];
}

static const char *scan_exponent(const char *text, int *exponent) {
    if (*text != 'e' && *text != 'E') return text;
    const char *at = text + 1 + (text[1] == '-' || text[1] == '+');
    if (!g_ascii_isdigit(*at)) return text;
    int written = 0;
    for (; g_ascii_isdigit(*at); at++) written = MIN(written * 10 + (*at - '0'), EXPONENT_LIMIT);
    *exponent += text[1] == '-' ? -written : written;
    return at;
}

const char *decimal_scan(const char *text, Decimal *decimal) {
    const char *at = text + (*text == '-' || *text == '+');
    if (!g_ascii_isdigit(*at) && !(*at == '.' && g_ascii_isdigit(at[1]))) return NULL;

    /* Most numbers are short and whole, and never need the wide arithmetic below. */
    int64_t leading = 0;
    for (const char *stop = at; g_ascii_isdigit(*at) && at - stop < WORD_DIGITS; at++)
        leading = leading * 10 + (*at - '0');

    const Int128 full = power_of_ten(KEPT_DIGITS - 1);
    Int128 digits = leading;
    int exponent = 0;
    for (; g_ascii_isdigit(*at); at++) {
        if (digits < full)
            digits = digits * 10 + (*at - '0');
        else if (exponent < EXPONENT_LIMIT)
            exponent++;
    }
    if (*at == '.') {
        for (at++; g_ascii_isdigit(*at); at++) {
            if (digits >= full || exponent < -EXPONENT_LIMIT) continue;
            digits = digits * 10 + (*at - '0');
            exponent--;
        }
    }
    at = scan_exponent(at, &exponent);
    *decimal = (Decimal){*text == '-' ? -digits : digits, exponent};
    return at;
}

static Int128 magnitude(Int128 value) {
    return value < 0 ? -value : value;
}

double decimal_to_double(Decimal decimal) {
    /* Both operands are exact, so the one operation rounds correctly. */
    if (magnitude(decimal.digits) <= (INT64_C(1) << 53) && ABS(decimal.exponent) <= EXACT_POWERS) {
        double digits = (double)(int64_t)decimal.digits;
        return decimal.exponent < 0 ? digits / powers[-decimal.exponent]
                                    : digits * powers[decimal.exponent];
    }
    char text[2 * NUMBER_TEXT_SIZE];
    char *end = scaled_put(text, decimal.digits, 0);
    *end++ = 'e';
    integer_put(end, decimal.exponent);
    return g_ascii_strtod(text, NULL);
}

bool decimal_to_whole(Decimal decimal, int power, Int128 *whole) {
    int shift = decimal.exponent + power;
    Int128 size = magnitude(decimal.digits);
    if (size == 0 || shift < -38) {
        size = 0;
    } else if (shift >= 0) {
        if (shift > 36 || size > 10 * power_of_ten(36 - shift)) return false;
        size *= power_of_ten(shift);
    } else {
        /* In two steps, as the divisor itself may be beyond 128 bits. */
        int first = MIN(-shift - 1, 36);
        size = size / power_of_ten(first) / power_of_ten(-shift - 1 - first);
        size = (size + 5) / 10;
    }
    *whole = decimal.digits < 0 ? -size : size;
    return true;
}

bool is_bare_number(const char *text, Decimal *number) {
    const char *rest = decimal_scan(text, number);
    return rest != NULL && *rest == '\0';
}

bool number_parse(const char *text, double *number) {
    Decimal decimal;
    if (!is_bare_number(text, &decimal)) return false;
    *number = decimal_to_double(decimal);
    return isfinite(*number);
}

bool integer_parse(const char *text, int64_t *integer) {
    Decimal decimal;
    if (!is_bare_number(text, &decimal)) return false;
    for (; decimal.exponent < 0 && decimal.digits != 0; decimal.exponent++) {
        if (decimal.digits % 10 != 0) return false;
        decimal.digits /= 10;
    }
    Int128 whole = decimal.digits;
    if (decimal.exponent != 0 && !decimal_to_whole(decimal, 0, &whole)) return false;
    if (magnitude(whole) > INT64_MAX) return false;
    *integer = (int64_t)whole;
    return true;
}

/* Writes exactly `count` digits. */
static char *digits_put(char *out, uint64_t value, int count) {
    for (int i = count; i-- > 0; value /= 10) out[i] = (char)('0' + value % 10);
    out[count] = '\0';
    return out + count;
}

enum { MILLION = 1000000 };

#define TEN(a) a "0", a "1", a "2", a "3", a "4", a "5", a "6", a "7", a "8", a "9"
#define HUNDRED(a)                                                                                 \
    TEN(a "0"), TEN(a "1"), TEN(a "2"), TEN(a "3"), TEN(a "4"), TEN(a "5"), TEN(a "6"),            \
        TEN(a "7"), TEN(a "8"), TEN(a "9")
static const char triples[1000][4] = {HUNDRED("0"), HUNDRED("1"), HUNDRED("2"), HUNDRED("3"),
                                      HUNDRED("4"), HUNDRED("5"), HUNDRED("6"), HUNDRED("7"),
                                      HUNDRED("8"), HUNDRED("9")};

/* The text of a value below a million: a byte for each digit, with the first in the lowest. So the
 * zeros at either end are found by counting bits, with no branch. */
typedef uint64_t SixDigits;
#define SIX_ZEROS UINT64_C(0x303030303030)

static inline SixDigits six_digits(uint32_t value) {
    uint32_t high = 0;
    uint32_t low = 0;
    memcpy(&high, triples[value / 1000], sizeof high);
    memcpy(&low, triples[value % 1000], sizeof low);
    return GUINT32_FROM_LE(high) | (uint64_t)GUINT32_FROM_LE(low) << 24;
}

/* Writes eight bytes, with a NUL after the last digit. */
static inline void six_put(char *out, SixDigits digits) {
    uint64_t text = GUINT64_TO_LE(digits);
    memcpy(out, &text, sizeof text);
}

/* How many are left without the zeros at their end. Not all are zero. */
static inline unsigned count_to_last_nonzero(SixDigits digits) {
    return (63 - (unsigned)__builtin_clzll(digits ^ SIX_ZEROS)) / 8 + 1;
}

static inline char *short_put(char *out, uint32_t value) {
    SixDigits digits = six_digits(value);
    /* The sixth counts as a digit even if it is 0. */
    unsigned zero_bits =
        (unsigned)__builtin_ctzll(digits ^ (SIX_ZEROS & ~(UINT64_C(255) << 40))) & 56;
    six_put(out, digits >> zero_bits);
    return out + 6 - zero_bits / 8;
}

OUT_OF_LINE static char *long_put(char *out, uint64_t value) {
    uint64_t high = value / MILLION;
    out = high < MILLION ? short_put(out, (uint32_t)high) : long_put(out, high);
    six_put(out, six_digits((uint32_t)(value % MILLION)));
    return out + 6;
}

static inline char *unsigned_put(char *out, uint64_t value) {
    return value < MILLION ? short_put(out, (uint32_t)value) : long_put(out, value);
}

char *integer_put(char *out, int64_t integer) {
    if (integer >= 0 && integer < 10) {
        six_put(out, (uint64_t)integer + '0');
        return out + 1;
    }
    if (integer < 0) *out++ = '-';
    return unsigned_put(out, integer < 0 ? -(uint64_t)integer : (uint64_t)integer);
}

char *millionths_put(char *out, uint64_t millionths) {
    out = unsigned_put(out, millionths / MILLION);
    if (millionths % MILLION == 0) return out;
    SixDigits digits = six_digits((uint32_t)(millionths % MILLION));
    *out++ = '.';
    six_put(out, digits);
    out += count_to_last_nonzero(digits);
    *out = '\0';
    return out;
}

/* A point and `decimals` digits, less trailing zeros; nothing if `fraction` is 0. */
static char *fraction_put(char *out, uint64_t fraction, int decimals) {
    if (fraction == 0) return out;
    *out = '.';
    char *end = digits_put(out + 1, fraction, decimals);
    while (end[-1] == '0') end--;
    *end = '\0';
    return end;
}

char *scaled_put(char *out, Int128 value, int decimals) {
    if (value < 0) *out++ = '-';
    Int128 size = magnitude(value);
    uint64_t unit = (uint64_t)powers[decimals];
    if (size <= UINT64_MAX)
        return fraction_put(unsigned_put(out, (uint64_t)size / unit), (uint64_t)size % unit,
                            decimals);

    Int128 whole = size / unit;
    const Int128 word = (Int128)power_of_ten(WORD_DIGITS) * 10;
    if (whole >= word)
        out = digits_put(unsigned_put(out, (uint64_t)(whole / word)), (uint64_t)(whole % word),
                         WORD_DIGITS + 1);
    else
        out = unsigned_put(out, (uint64_t)whole);
    return fraction_put(out, (uint64_t)(size % unit), decimals);
}

enum { SIGNIFICANT = 12 };

/* Writes twelve digits, of which the first is not 0, and returns the end of those that are needed.
 */
static char *significant_put(char *out, uint64_t digits) {
    SixDigits high = six_digits((uint32_t)(digits / MILLION));
    SixDigits low = six_digits((uint32_t)(digits % MILLION));
    six_put(out, high);
    six_put(out + 6, low);
    return out + (low != SIX_ZEROS ? 6 + count_to_last_nonzero(low) : count_to_last_nonzero(high));
}

/* Lays out 0.DIGITS x 10^whole_digits as "%g" does, for `whole_digits` from -10 to 11. */
static char *rounded_put(char *out, uint64_t digits, int whole_digits) {
    char *end = NULL;
    if (whole_digits <= 0 && whole_digits > -4) {
        memcpy(out, "0.00000", 8);
        end = significant_put(out + 2 - whole_digits, digits);
    } else {
        int before_point = MAX(whole_digits, 1);
        end = significant_put(out + 1, digits);
        for (int i = 0; i < before_point; i++) out[i] = out[i + 1];
        out[before_point] = '.';
        if (end <= out + before_point + 1) end = out + before_point;
        if (whole_digits <= 0)
            end = digits_put(g_stpcpy(end, "e-"), (uint64_t)(1 - whole_digits), 2);
    }
    *end = '\0';
    return end;
}

/* The power of ten that gives `size`, from 1e-10 to 1e11, twelve digits before the point. */
static int decimals_for(double size) {
    uint64_t bits = 0;
    memcpy(&bits, &size, sizeof bits);
    /* 1233 / 4096 is log10(2). The guess is right, or one too many. */
    int guess = SIGNIFICANT - 1 - (((int)(bits >> 52) - 1023) * 1233 + 4096 * 20) / 4096 + 20;
    return guess - (size * powers[guess] >= 1e12);
}

char *number_put(char *out, double number) {
    double size = fabs(number);
    if (size < 1e12 && number == (double)(int64_t)number) return integer_put(out, (int64_t)number);
    if (size >= 1e-10 && size < 1e11) {
        int decimals = decimals_for(size);
        double scaled = size * powers[decimals];
        int64_t digits = (int64_t)(scaled + 0.5);
        *out = '-';
        /* The product is off by less than 0.001, which matters only close to a half. */
        if (fabs(scaled - (double)digits) < 0.499 && scaled >= 1e11 && (double)digits < 1e12)
            return rounded_put(out + (number < 0), (uint64_t)digits, SIGNIFICANT - decimals);
    }
    *out = '\0';
    if (isfinite(number)) g_ascii_formatd(out, NUMBER_TEXT_SIZE, "%.12g", number);
    return out + strlen(out);
}

NumberText number_shown(double number) {
    NumberText written;
    number_put(written.text, number);
    return written;
}
