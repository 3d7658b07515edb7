#include "input/traces/cells.h"

#include "input/traces/spelling.h"

#include <inttypes.h>
#include <string.h>

enum { SHOWN_CHARACTERS = 60 };
enum { DAY_OF_2000 = 36526, DAY_OF_2050 = 54789 }; /* As a spreadsheet numbers its dates. */

static bool is_defaulted(Sheet *sheet, const Column *column) {
    return column->fallback != NULL && sheet_text(sheet, column) == column->fallback->value;
}

void sheet_blame(Sheet *sheet, const Column *column, GError *error) {
    if (is_defaulted(sheet, column))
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

void sheet_refuse(Sheet *sheet, const Column *column, const char *format, ...) {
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

static Survey survey_start(const Sheet *sheet) {
    const char *path = sheet->import->path;
    Survey survey = {0};
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR)) survey.file = text_file_open(path, NULL);
    row_reader_from_file(&survey.rows, survey.file, path, sheet->rows.separator);
    return survey;
}

static bool survey_next(Survey *survey, const Sheet *sheet) {
    while (survey->file != NULL && row_reader_next(&survey->rows, NULL))
        if (survey->rows.line >= sheet->first_line) return true;
    return false;
}

static const char *survey_text(Survey *survey, const Column *column) {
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
static char survey_marks(const Sheet *sheet, char mark) {
    char found = 0;
    g_auto(Survey) survey = survey_start(sheet);
    while (found != mark && survey_next(&survey, sheet)) {
        for (uint32_t i = 0; i < sheet->columns->len && found != mark; i++) {
            const Column *column = sheet->columns->pdata[i];
            if (column->kind != COLUMN_NUMBER) continue;
            NumberSpelling spelling = number_spelling(survey_text(&survey, column));
            if (spelling.mark != 0 && !spelling.doubtful) found = spelling.mark;
        }
    }
    return found;
}

/* The decimal mark of a number such as 1,234, whose only mark is `mark`. */
static char decide_mark(Sheet *sheet, const Column *column, char mark) {
    const char *option = sheet->import->options->decimal.text;
    if (option != NULL) return strcmp(option, "comma") == 0 ? ',' : '.';
    char found = survey_marks(sheet, mark);
    if (found == mark) return mark;

    /* Spreadsheets turn to semicolons where the comma is the decimal mark. */
    bool has_semicolons = sheet->rows.separator == ';';
    if (found == 0 && mark == (has_semicolons ? ',' : '.')) return mark;
    if (found == 0 && mark == ',') {
        sheet_refuse(sheet, column,
                     "is ambiguous, as the comma may be a decimal mark or set thousands apart; say "
                     "which with `decimal: comma` or `decimal: point`");
        return mark;
    }
    warn_at(sheet->import->warnings, row_reader_place(&sheet->rows, column->index),
            "the %s in numbers such as '%s' is read as %s; `decimal: point` or `decimal: comma` "
            "says which the file uses",
            mark == ',' ? "comma" : "point", sheet_text(sheet, column),
            found == 0 ? "a decimal mark" : "setting thousands apart");
    if (found == 0) return mark;
    return found;
}

const char *sheet_number_text(Sheet *sheet, const Column *column) {
    const char *text = sheet_text(sheet, column);
    NumberSpelling spelling = number_spelling(text);
    if ((spelling.is_plain && !spelling.doubtful) || is_defaulted(sheet, column)) return text;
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

/* Nearly every integer is a few bare digits. */
static bool read_digits(const char *text, int64_t *integer) {
    int64_t value = 0;
    size_t count = 0;
    for (; count < 18 && text[count] >= '0' && text[count] <= '9'; count++)
        value = value * 10 + (text[count] - '0');
    *integer = value;
    return count > 0 && text[count] == '\0';
}

int64_t sheet_integer(Sheet *sheet, const Column *column, int64_t least, int64_t most) {
    int64_t integer = 0;
    bool is_whole = read_digits(sheet_text(sheet, column), &integer) ||
                    integer_parse(sheet_number_text(sheet, column), &integer);
    if (is_whole && integer >= least && integer <= most) return integer;
    sheet_refuse(sheet, column, "is %s; expected a whole number from %" PRId64 " to %" PRId64,
                 is_whole ? "out of range" : "not a whole number", least, most);
    return 0;
}

Decimal sheet_decimal(Sheet *sheet, const Column *column) {
    Decimal decimal = {0};
    const char *rest = decimal_scan(sheet_number_text(sheet, column), &decimal);
    if (rest != NULL && *rest == '\0') return decimal;
    sheet_refuse(sheet, column, "is not a number; expected one such as 0.25");
    return (Decimal){0};
}

bool sheet_bool(Sheet *sheet, const Column *column) {
    const char *text = sheet_text(sheet, column);
    bool value = strcmp(text, "1") == 0;
    if (!value && strcmp(text, "0") != 0 && !bool_parse(text, &value, NULL))
        sheet_refuse(sheet, column,
                     "is neither true nor false; write true, false, yes, no, 1 or 0");
    return value;
}

Time sheet_duration(Sheet *sheet, const Column *column) {
    Time time = 0;
    GError *error = NULL;
    if (!sheet_has(sheet, column))
        sheet_refuse(sheet, column, "is empty");
    else if (!duration_parse(sheet_number_text(sheet, column), &time, &error))
        sheet_blame(sheet, column, error);
    return time;
}

static DateOrder decide_date_order(Sheet *sheet, const Column *column) {
    const char *option = sheet->import->options->dates.text;
    if (option != NULL)
        return strcmp(option, "day-first") == 0 ? DATES_DAY_FIRST : DATES_MONTH_FIRST;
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

static Time choose_date(Sheet *sheet, const Column *column, DateReadings readings) {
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

/* A bare number is a time, even 20240131. */
static bool may_be_date(const char *text) {
    while (g_ascii_isdigit(*text)) text++;
    if (*text == '.' || *text == ',') text++;
    while (g_ascii_isdigit(*text)) text++;
    return *text != '\0';
}

Time sheet_instant(Sheet *sheet, const Column *column) {
    const char *text = sheet_text(sheet, column);
    Time time = 0;
    DateReadings readings = {0};
    GError *error = NULL;
    if (may_be_date(text) && date_parse(text, &readings)) {
        sheet->has_dates = true;
        time = choose_date(sheet, column, readings);
    } else if (*text != '\0' && time_parse(sheet_number_text(sheet, column), &time, &error)) {
        sheet->has_times = true;
        sheet->has_fractions |= time % TIME_SECOND != 0;
        sheet->has_other_than_days |=
            time < DAY_OF_2000 * TIME_SECOND || time > DAY_OF_2050 * TIME_SECOND;
    } else if (error != NULL && !may_be_date(text + (*text == '-'))) {
        sheet_blame(sheet, column, g_steal_pointer(&error));
    } else {
        g_clear_error(&error);
        sheet_refuse(sheet, column,
                     "is neither a time nor a date; write seconds, 1h30m or 2024-01-31 12:00:00");
    }
    if (sheet->has_dates && sheet->has_times)
        sheet_refuse(sheet, column,
                     "mixes dates with plain times; use one kind all through the file");
    return time;
}

void sheet_rebase_dates(Sheet *sheet) {
    Import *import = sheet->import;
    if (sheet->has_fractions && !sheet->has_other_than_days)
        import_note(import, sheet->first_line,
                    "the times are read as seconds, but look like a spreadsheet's dates as numbers "
                    "of days; "
                    "if they are, format the column as dates and save it again");
    if (!sheet->has_dates || !sheet_ok(sheet) || import->added == 0) return;
    workload_start_at_zero(import->workload, (uint32_t)import->added);
}
