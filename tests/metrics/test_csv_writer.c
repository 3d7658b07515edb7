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
                 {"@SUM(1,2)", "\"'@SUM(1,2)\""}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) cell = g_string_new(NULL);
        csv_quote(cell, cases[i].text);
        cr_expect_str_eq(cell->str, cases[i].cell);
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
