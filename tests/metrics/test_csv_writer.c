#include "metrics/csv_reader.h"
#include "metrics/csv_writer.h"
#include "support/simulate.h"

#include <criterion/criterion.h>
#include <math.h>

Test(csv_writer, keeps_any_name_text) {
    static const struct {
        const char *text, *cell;
    } cases[] = {{"plain name", "plain name"},
                 {"", ""},
                 {"a,b", "\"a,b\""},
                 {"say \"hi\"", "\"say \"\"hi\"\"\""},
                 {"two\nlines", "\"two\nlines\""},
                 {"=1+2", "'=1+2"},
                 {"+x", "'+x"},
                 {"-x", "'-x"},
                 {" =1+2", "' =1+2"},
                 {"\t\u00a0\ufeff@x", "'\t\u00a0\ufeff@x"},
                 {"\r\n-x", "\"'\r\n-x\""},
                 {"'=x", "''=x"},
                 {" x=1", " x=1"},
                 {"\xff=", "\xff="},
                 {"@SUM(1,2)", "\"'@SUM(1,2)\""}};
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *path = g_build_filename(folder, "t.csv", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) cell = g_string_new(NULL);
        csv_quote(cell, cases[i].text);
        cr_expect_str_eq(cell->str, cases[i].cell);

        g_autoptr(CsvWriter) csv = csv_writer_open(path, "a,b", NULL);
        csv_end_row(csv);
        csv_put_text(csv, cases[i].text);
        csv_put_integer(csv, 1);
        csv_end_row(csv);
        cr_assert(csv_writer_close(csv, NULL));
        g_autofree char *written = scratch_read(folder, "t.csv");
        g_autofree char *wanted = g_strconcat("a,b\n", cases[i].cell, ",1\n", NULL);
        cr_expect_str_eq(written, wanted);
        g_autoptr(CsvReader) rows = csv_reader_open(folder, "t.csv", NULL, NULL);
        cr_assert(csv_reader_next(rows));
        cr_expect_str_eq(csv_reader_text(rows, 0), cases[i].text);
    }
}

Test(csv_writer, leaves_undefined_values_empty_and_takes_cells_larger_than_its_buffer) {
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *path = g_build_filename(folder, "t.csv", NULL);
    g_autofree char *huge = g_strnfill(200000, 'x');
    g_autoptr(CsvWriter) csv = csv_writer_open(path, "a,b", NULL);
    csv_end_row(csv);
    csv_put_number(csv, NAN);
    csv_put_time(csv, TIME_UNSET);
    csv_put_time(csv, 1500001);
    csv_put_number(csv, 2.0 / 3);
    csv_put_text(csv, huge);
    csv_end_row(csv);
    cr_assert(csv_writer_close(csv, NULL));
    g_autofree char *text = scratch_read(folder, "t.csv");
    g_autofree char *wanted = g_strconcat("a,b\n,,1.500001,0.666666666667,", huge, "\n", NULL);
    cr_expect(strcmp(text, wanted) == 0);
}

Test(csv_writer, copies_earlier_cells_only_while_its_buffer_has_them) {
    enum { ROWS = 20000 }; /* Several buffers. */
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *path = g_build_filename(folder, "t.csv", NULL);
    g_autoptr(CsvWriter) csv = csv_writer_open(path, "", NULL);
    g_autoptr(GString) wanted = g_string_new(NULL);
    CsvSpan cells = {0};
    int copied = 0;
    for (int row = 0; row < ROWS; row++) {
        if (csv_put_again(csv, cells)) {
            copied++;
        } else {
            cells.start = csv_position(csv);
            csv_put_times(csv, (Time[]){1500000, TIME_FOREVER, 0}, 3);
            cells.end = csv_position(csv);
        }
        csv_put_integer(csv, row);
        csv_end_row(csv);
        g_string_append_printf(wanted, "1.5,,0,%d\n", row);
    }
    cr_assert(csv_writer_close(csv, NULL));
    g_autofree char *written = scratch_read(folder, "t.csv");
    cr_expect(strcmp(written, wanted->str) == 0);
    cr_expect(copied > ROWS / 2 && copied < ROWS - 1);
}
