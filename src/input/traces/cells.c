#include "input/traces/sheet.h"

#include "input/text/spelling.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { SHOWN_CHARACTERS = 60 };
/* As a spreadsheet numbers its dates. */
enum { DAY_OF_1970 = 25569, DAY_OF_1990 = 32874, DAY_OF_2050 = 54789, DAY_OF_3000 = 401769 };

static bool sheet_is_defaulted(TraceSheet *sheet, const SheetColumn *column) {
    return column->fallback != NULL && sheet_text(sheet, column) == column->fallback->value;
}

void sheet_blame(TraceSheet *sheet, const SheetColumn *column, GError *error) {
    if (sheet_is_defaulted(sheet, column))
        fail_at(sheet_error(sheet), column->fallback->place, "the default of %s: %s", column->key,
                error->message);
    else
        fail_at(sheet_error(sheet), row_reader_place(&sheet->rows, column->index),
                "column '%s': %s",
                column->index != NO_ID ? (const char *)sheet->headers->pdata[column->index]
                                       : column->key,
                error->message);
    g_error_free(error);
}

void sheet_refuse(TraceSheet *sheet, const SheetColumn *column, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *complaint = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const char *text = sheet_text(sheet, column);
    bool is_long = g_utf8_strlen(text, -1) > SHOWN_CHARACTERS;
    g_autofree char *shown = is_long ? g_utf8_substring(text, 0, SHOWN_CHARACTERS) : g_strdup(text);
    GError *error = NULL;
    if (*text == '\0')
        fail(&error, "the cell is empty; fill it in, or give a value in `defaults`");
    else
        fail(&error, "'%s%s' %s", shown, is_long ? "..." : "", complaint);
    sheet_blame(sheet, column, error);
}

/* A second reading of the file, for cells that show how a doubtful one is meant. */
typedef struct {
    TextFile *file; /* NULL for a pipe, which cannot be read twice. */
    RowReader rows;
} Survey;

static Survey survey_start(const TraceSheet *sheet) {
    const char *path = sheet->import->path;
    Survey survey = {0};
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
        survey.file = text_file_open_encoded(path, sheet->import->options->encoding.text, NULL);
    row_reader_from_file(&survey.rows, survey.file, path, sheet->rows.separator);
    return survey;
}

static bool survey_next(Survey *survey, const TraceSheet *sheet) {
    while (survey->file != NULL && row_reader_next(&survey->rows, NULL))
        if (survey->rows.line >= sheet->first_line) return true;
    return false;
}

static const char *survey_text(Survey *survey, const SheetColumn *column) {
    RowReader *rows = &survey->rows;
    return column->index < rows->cells.count ? cell_text(&rows->cells.at[column->index]) : "";
}

static void survey_clear(Survey *survey) {
    row_reader_clear(&survey->rows);
    text_file_free(survey->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

/* `mark` if any number has it as a sure decimal mark; else the other mark if any has that; else 0.
 */
static char survey_marks(const TraceSheet *sheet, char mark) {
    char found = 0;
    g_auto(Survey) survey = survey_start(sheet);
    while (found != mark && survey_next(&survey, sheet)) {
        for (uint32_t i = 0; i < sheet->columns->len && found != mark; i++) {
            const SheetColumn *column = sheet->columns->pdata[i];
            if (column->kind != COLUMN_NUMBER) continue;
            NumberSpelling spelling = number_spelling(survey_text(&survey, column));
            if (spelling.mark != 0 && !spelling.doubtful) found = spelling.mark;
        }
    }
    return found;
}

/* The decimal mark of a number such as 1,234, whose only mark is `mark`. */
static char decide_mark(TraceSheet *sheet, const SheetColumn *column, char mark) {
    const char *option = sheet->import->options->decimal.text;
    if (option != NULL) return strcmp(option, "comma") == 0 ? ',' : '.';
    char found = survey_marks(sheet, mark);
    if (found != 0) return found;
    /* Spreadsheets turn to semicolons where the comma is the decimal mark. */
    if (mark != (sheet->rows.separator == ';' ? ',' : '.'))
        sheet_refuse(sheet, column,
                     "is ambiguous, as the %s may be a decimal mark or set thousands apart; say "
                     "which is the decimal mark with `decimal: comma` or `decimal: point`",
                     mark == ',' ? "comma" : "point");
    return mark;
}

static const char *respell(TraceSheet *sheet, const SheetColumn *column) {
    const char *text = sheet_text(sheet, column);
    NumberSpelling spelling = number_spelling(text);
    if ((spelling.is_plain && !spelling.doubtful) || sheet_is_defaulted(sheet, column)) return text;
    char mark = spelling.mark;
    if (spelling.doubtful) {
        char *decided = mark == '.' ? &sheet->mark_if_point : &sheet->mark_if_comma;
        if (*decided == 0) *decided = decide_mark(sheet, column, mark);
        if (*decided == '.' && mark == '.') return text;
        mark = *decided;
    }
    number_respell(text, mark, sheet->respelled);
    return sheet->respelled->str;
}

/* Exact, unless the product has more than 38 digits. */
static Decimal multiply(Decimal a, Decimal b) {
    Decimal product = {0};
    for (; __builtin_mul_overflow(a.digits, b.digits, &product.digits); a.exponent++)
        a.digits /= 10;
    product.exponent = a.exponent + b.exponent;
    return product;
}

const char *sheet_number_text(TraceSheet *sheet, const SheetColumn *column) {
    const char *text = respell(sheet, column);
    Decimal number = {0};
    if (column->unit.digits == 0 || sheet_is_defaulted(sheet, column) ||
        !is_bare_number(text, &number) || number.digits < 0)
        return text;
    number = multiply(number, column->unit);
    char digits[NUMBER_TEXT_SIZE];
    (void)scaled_put(digits, number.digits, 0);
    g_string_printf(sheet->respelled, "%se%d", digits, number.exponent);
    return sheet->respelled->str;
}

/* As a spreadsheet shows a long number in a narrow column, and then saves it: 1.71041E+09. */
static bool has_lost_digits(const char *text) {
    Decimal number = {0};
    return strpbrk(text, "eE") != NULL && is_bare_number(text, &number) && number.exponent > 0 &&
           number.digits >= 10 && decimal_to_double(number) > 1e8;
}

#define LOST_DIGITS "has lost its last digits, as in a spreadsheet's narrow column; "

/* Nearly every integer is a few bare digits. */
static bool read_digits(const char *text, int64_t *integer) {
    int64_t value = 0;
    size_t count = 0;
    for (; count < 18 && text[count] >= '0' && text[count] <= '9'; count++)
        value = value * 10 + (text[count] - '0');
    *integer = value;
    return count > 0 && text[count] == '\0';
}

int64_t sheet_integer(TraceSheet *sheet, const SheetColumn *column, int64_t least, int64_t most) {
    int64_t integer = 0;
    bool is_whole = read_digits(sheet_text(sheet, column), &integer);
    if (!is_whole && has_lost_digits(respell(sheet, column)) && most > INT32_MAX)
        sheet_refuse(sheet, column, LOST_DIGITS "export the column again with every digit");
    is_whole = is_whole || integer_parse(sheet_number_text(sheet, column), &integer);
    if (is_whole && integer >= least && integer <= most) return integer;
    sheet_refuse(sheet, column, "is %s; expected a whole number from %" PRId64 " to %" PRId64,
                 is_whole ? "out of range" : "not a whole number", least, most);
    return 0;
}

bool sheet_bool(TraceSheet *sheet, const SheetColumn *column) {
    const char *text = sheet_text(sheet, column);
    bool value = strcmp(text, "1") == 0;
    if (!value && strcmp(text, "0") != 0 && !bool_parse(text, &value, NULL))
        sheet_refuse(sheet, column,
                     "is neither true nor false; write true, false, yes, no, 1 or 0");
    return value;
}

/* Most times are whole seconds in bare digits, which have only one reading. */
static bool read_bare_seconds(TraceSheet *sheet, const SheetColumn *column, Time *time) {
    int64_t seconds = 0;
    if (column->unit.digits != 0 || !read_digits(sheet_text(sheet, column), &seconds) ||
        seconds > TIME_LIMIT / TIME_SECOND)
        return false;
    *time = seconds * TIME_SECOND;
    return true;
}

Time sheet_duration(TraceSheet *sheet, const SheetColumn *column) {
    Time time = 0;
    if (read_bare_seconds(sheet, column, &time)) return time;
    GError *error = NULL;
    if (!sheet_has(sheet, column))
        sheet_refuse(sheet, column, "is empty");
    else if (!duration_parse(sheet_number_text(sheet, column), &time, &error))
        sheet_blame(sheet, column, error);
    return time;
}

static bool dates_are(const TraceSheet *sheet, const char *choice) {
    return g_strcmp0(sheet->import->options->dates.text, choice) == 0;
}

static DateOrder decide_date_order(TraceSheet *sheet, const SheetColumn *column) {
    if (dates_are(sheet, "day-first")) return DATES_DAY_FIRST;
    if (dates_are(sheet, "month-first")) return DATES_MONTH_FIRST;
    g_auto(Survey) survey = survey_start(sheet);
    while (survey_next(&survey, sheet)) {
        DateReadings readings = {0};
        if (!date_parse(survey_text(&survey, column), &readings)) continue;
        if (readings.month_first == TIME_UNSET) return DATES_DAY_FIRST;
        if (readings.day_first == TIME_UNSET) return DATES_MONTH_FIRST;
    }
    sheet_refuse(sheet, column,
                 "is ambiguous, as the day or the month may come first; say which with "
                 "`dates: day-first` or `dates: month-first`");
    return DATES_DAY_FIRST;
}

static Time choose_date(TraceSheet *sheet, const SheetColumn *column, DateReadings readings) {
    if (readings.day_first == readings.month_first) return readings.day_first;
    if (sheet->date_order == DATES_UNDECIDED) sheet->date_order = decide_date_order(sheet, column);
    bool is_day_first = sheet->date_order == DATES_DAY_FIRST;
    Time date = is_day_first ? readings.day_first : readings.month_first;
    if (date != TIME_UNSET) return date;
    sheet_refuse(sheet, column,
                 "is no date with the %s first, as this file's are read; write all dates alike",
                 is_day_first ? "day" : "month");
    return 0;
}

static bool may_be_date(const char *text) {
    while (g_ascii_isdigit(*text)) text++;
    if (*text == '.' || *text == ',') text++;
    while (g_ascii_isdigit(*text)) text++;
    return *text != '\0';
}

/* 20240131, 202401311200 or 20240131120000, from 1990 to 2099. */
static bool parse_compact_date(const char *text, Time *date) {
    size_t digits = strspn(text, "0123456789");
    if ((digits != 8 && digits != 12 && digits != 14) || strncmp(text, "1990", 4) < 0 ||
        strncmp(text, "2100", 4) >= 0)
        return false;
    if (digits == 8 && strcmp(text + digits, ".0") != 0 && text[digits] != '\0') return false;
    g_autofree char *spaced = g_strdup_printf("%.8s %s", text, digits > 8 ? text + 8 : "");
    DateReadings readings = {0};
    bool is_date = date_parse(spaced, &readings);
    *date = readings.day_first;
    return is_date;
}

/* A day has 86,400 s, so fewer than nine decimals tell no more than the second. */
static Time read_spreadsheet_date(TraceSheet *sheet, const SheetColumn *column) {
    Decimal written = {0};
    if (!is_bare_number(sheet_number_text(sheet, column), &written))
        sheet_refuse(sheet, column, "is not a number; expected one such as 0.25");
    double day = decimal_to_double(written);
    if (day < 1 || day >= DAY_OF_3000) {
        sheet_refuse(sheet, column, "is no spreadsheet's date; expected one such as 45352.25");
        return 0;
    }
    Time step = written.exponent > -9 ? TIME_SECOND : TIME_SECOND / 1000;
    return UNIX_EPOCH + step * llround((day - DAY_OF_1970) * 86400 / time_seconds(step));
}

/* Whole tens, such as 43200, are what people write for seconds. */
static void note_likeness_to_dates(TraceSheet *sheet, const SheetColumn *column, Time time) {
    Time date = 0;
    sheet->unlike_days |= time < DAY_OF_1990 * TIME_SECOND || time > DAY_OF_2050 * TIME_SECOND;
    sheet->has_uneven_times |= time % (10 * TIME_SECOND) != 0;
    sheet->unlike_compact =
        sheet->unlike_compact || !parse_compact_date(respell(sheet, column), &date);
}

static Time read_plain_time(TraceSheet *sheet, const SheetColumn *column) {
    const char *text = sheet_text(sheet, column);
    bool is_seconds = column->unit.digits != 0 || dates_are(sheet, "seconds") ||
                      sheet_is_defaulted(sheet, column);
    Time time = 0;
    GError *error = NULL;
    if (*text != '\0' && time_parse(sheet_number_text(sheet, column), &time, &error)) {
        if (is_seconds ||
            (may_be_date(text) && !is_bare_number(respell(sheet, column), &(Decimal){0})))
            sheet->unlike_days = sheet->unlike_compact = true;
        if (!sheet->unlike_days || !sheet->unlike_compact)
            note_likeness_to_dates(sheet, column, time);
        if (time > 100000000 * TIME_SECOND && !dates_are(sheet, "seconds") &&
            has_lost_digits(respell(sheet, column)))
            sheet_refuse(sheet, column,
                         LOST_DIGITS
                         "export it again with every digit, or accept it with `dates: seconds`");
    } else if (parse_compact_date(text, &time)) {
        sheet_refuse(sheet, column,
                     "is too large for seconds; if it is a date, say `dates: compact`");
    } else if (!is_seconds && strspn(text, "0123456789") > 11) {
        sheet_refuse(
            sheet, column,
            "is too large for seconds; a csv file can give its unit with `scale: {%s: 1ms}`",
            column->key);
    } else if (error != NULL && !may_be_date(text + (*text == '-'))) {
        sheet_blame(sheet, column, g_steal_pointer(&error));
    } else {
        sheet_refuse(sheet, column,
                     "is neither a time nor a date; write seconds, 1h30m or 2024-01-31 12:00:00");
    }
    g_clear_error(&error);
    return time;
}

Time sheet_instant(TraceSheet *sheet, const SheetColumn *column) {
    Time time = 0;
    bool has_plain_times = sheet->has_times && sheet->unlike_days && sheet->unlike_compact &&
                           !sheet->import->has_dates;
    if (has_plain_times && read_bare_seconds(sheet, column, &time)) return time;
    const char *text = sheet_text(sheet, column);
    DateReadings readings = {0};
    bool is_date = true;
    if (may_be_date(text) && date_parse(text, &readings)) {
        time = choose_date(sheet, column, readings);
    } else if (dates_are(sheet, "spreadsheet")) {
        time = read_spreadsheet_date(sheet, column);
    } else if (dates_are(sheet, "compact")) {
        if (!parse_compact_date(respell(sheet, column), &time))
            sheet_refuse(sheet, column, "is no compact date; expected 20240131 or 20240131120000");
    } else {
        time = read_plain_time(sheet, column);
        is_date = false;
    }
    *(is_date ? &sheet->import->has_dates : &sheet->has_times) = true;
    if (sheet->import->has_dates && sheet->has_times)
        sheet_refuse(sheet, column,
                     "mixes dates with plain times; use one kind all through the file");
    return time;
}

void sheet_check_instants(TraceSheet *sheet) {
    bool like_days = !sheet->unlike_days && sheet->has_uneven_times;
    if (!sheet->has_times || (!like_days && sheet->unlike_compact)) return;
    fail_at(sheet_error(sheet), import_place(sheet->import, sheet->first_line),
            "the times may be seconds, but all look like %s; say which with `dates: %s` or "
            "`dates: seconds`",
            like_days ? "a spreadsheet's dates, in days since 1899" : "dates written as 20240131",
            like_days ? "spreadsheet" : "compact");
}
