#include "base/time.h"

#include "base/number.h"

#include <string.h>

#define MINUTE (60 * TIME_SECOND)
#define HOUR (60 * MINUTE)
#define DAY (24 * HOUR)

/* `ms` must be tried before `m`. Each is `factor` x 10^`power` microseconds. */
static const struct {
    const char *name;
    int factor, power;
} units[] = {{"us", 1, 0}, {"ms", 1, 3},   {"s", 1, 6},
             {"m", 60, 6}, {"h", 3600, 6}, {"d", 86400, 6}};

Time time_scale(Time time, double factor) {
    if (time == TIME_FOREVER || factor == 1) return time;
    double microseconds = (double)time * factor;
    if (!(microseconds < (double)TIME_LIMIT)) return TIME_LIMIT;
    return microseconds <= 0 ? 0 : nearest_whole(microseconds);
}

Time time_from_seconds(double seconds) {
    return time_scale(TIME_SECOND, seconds);
}

/* Adds one part to the total, which stops growing just past the limit. */
static void add_part(Int128 *total, Decimal part, int factor, int power) {
    Int128 microseconds = 0;
    part.digits *= factor;
    if (!decimal_to_whole(part, power, &microseconds)) microseconds = TIME_LIMIT + 1;
    *total = MIN(*total + microseconds, TIME_LIMIT + 1);
}

static const char *scan_unsigned(const char *text, Decimal *part) {
    return *text == '-' || *text == '+' ? NULL : decimal_scan(text, part);
}

static bool read_units(const char *text, Int128 *total) {
    do {
        Decimal part;
        text = scan_unsigned(text, &part);
        if (text == NULL) return false;
        text += strspn(text, " ");
        size_t unit = 0;
        while (unit < G_N_ELEMENTS(units) && !g_str_has_prefix(text, units[unit].name)) unit++;
        if (unit == G_N_ELEMENTS(units)) return false;
        add_part(total, part, units[unit].factor, units[unit].power);
        text += strlen(units[unit].name);
        text += strspn(text, " ");
    } while (*text != '\0');
    return true;
}

static bool read_clock(const char *text, Int128 *total) {
    static const struct {
        char ending;
        int seconds;
        bool below_sixty;
    } fields[] = {{'-', 86400, false}, {':', 3600, false}, {':', 60, true}, {'\0', 1, true}};
    for (size_t i = strchr(text, '-') != NULL ? 0 : 1; i < G_N_ELEMENTS(fields); i++) {
        Decimal part;
        text = scan_unsigned(text, &part);
        if (text == NULL || *text++ != fields[i].ending) return false;
        if (fields[i].below_sixty && decimal_to_double(part) >= 60) return false;
        add_part(total, part, fields[i].seconds, 6);
    }
    return true;
}

bool time_parse(const char *text, Time *time, GError **error) {
    Decimal seconds;
    Int128 total = 0;
    const char *rest = decimal_scan(text, &seconds);
    if (rest != NULL && seconds.digits < 0)
        return fail(error, "the time '%s' is negative; give 0 or more", text);
    if (rest != NULL && *rest == '\0' && seconds.exponent == 0 && seconds.digits <= INT64_MAX) {
        total = seconds.digits * TIME_SECOND;
    } else if (rest != NULL && *rest == '\0') {
        add_part(&total, seconds, 1, 6);
    } else if (!(strchr(text, ':') != NULL ? read_clock(text, &total) : read_units(text, &total))) {
        if (strcmp(text, "forever") == 0)
            return fail(error, "'forever' is not allowed here; give a time such as 90 or 1h30m");
        return fail(error,
                    "'%s' is not a time; write seconds, units (us, ms, s, m, h, d) as in 1h30m, "
                    "or HH:MM:SS",
                    text);
    }
    if (total > TIME_LIMIT)
        return fail(error, "the time '%s' is out of range; the most is 1e11 seconds", text);
    *time = (Time)total;
    return true;
}

bool duration_parse(const char *text, Time *time, GError **error) {
    if (*text != 'f' || strcmp(text, "forever") != 0) return time_parse(text, time, error);
    *time = TIME_FOREVER;
    return true;
}

char *time_put(char *out, Time time) {
    if (time == TIME_FOREVER) return g_stpcpy(out, "forever");
    return time < 0 ? scaled_put(out, time, 6) : millionths_put(out, (uint64_t)time);
}

char *time_put_readable(char *out, Time time) {
    static const struct {
        Time length;
        const char *name;
    } parts[] = {{DAY, "d"}, {HOUR, "h"}, {MINUTE, "m"}};
    if (time == TIME_FOREVER) return time_put(out, time);
    const char *start = out;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
        if (time < parts[i].length) continue;
        out = g_stpcpy(integer_put(out, time / parts[i].length), parts[i].name);
        time %= parts[i].length;
    }
    return time == 0 && out != start ? out : g_stpcpy(time_put(out, time), "s");
}
