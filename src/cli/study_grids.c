#include "cli/study_grids.h"

#include "cli/table.h"
#include "study/compare/tables.h"

#include <math.h>
#include <stdio.h>

static const char *const left_out[] = {"jobs_rejected", "jobs_unfinished"};

static Grid *begin_grid(const Study *study, const char *title, guint more_columns) {
    const Design *design = study->design;
    Grid *grid = grid_new(title, design->axes.count + more_columns, design->axes.count);
    for (uint32_t a = 0; a < design->axes.count; a++)
        grid_add(grid, "%s", design->axes.at[a].column);
    return grid;
}

static void begin_row(Grid *grid, const Study *study, uint32_t variant) {
    for (uint32_t a = 0; a < study->design->axes.count; a++)
        grid_add(grid, "%s", design_choice(study->design, variant, a)->text);
}

static void add_metric_headings(Grid *grid, const Study *study) {
    for (uint32_t f = 0; f < study->featured.count; f++)
        grid_add(grid, "%s", study->featured.at[f]);
}

static uint32_t featured_metric(const Study *study, uint32_t index) {
    return names_find(study->metrics, study->featured.at[index]);
}

static void add_estimate(Grid *grid, const char *sign, Estimate estimate, const char *mark) {
    Readable mean = readable_number(estimate.mean);
    if (isnan(estimate.margin) || estimate.margin == 0) {
        grid_add(grid, "%s%s%s", sign, mean.text, mark);
        return;
    }
    double unit = pow(10, floor(log10(estimate.margin)) - 1); /* Of its second digit. */
    grid_add(grid, "%s%s ± %s%s", sign, mean.text,
             readable_number(round(estimate.margin / unit) * unit).text, mark);
}

Grid *means_grid(const Study *study) {
    Grid *grid = begin_grid(study, "Results", 3 + study->featured.count);
    grid_add(grid, "runs");
    add_metric_headings(grid, study);
    grid_add(grid, "rejected");
    grid_add(grid, "unfinished");
    bool intervals = false;
    for (uint32_t v = 0; v < study->design->variant_count; v++) {
        if (study->variants[v].done_count == 0) continue;
        begin_row(grid, study, v);
        grid_add(grid, "%u", study->variants[v].done_count);
        for (uint32_t f = 0; f < study->featured.count; f++) {
            Estimate estimate = study_estimate(study, v, featured_metric(study, f));
            intervals |= !isnan(estimate.margin);
            add_estimate(grid, "", estimate, "");
        }
        for (size_t i = 0; i < G_N_ELEMENTS(left_out); i++) {
            double jobs = study_estimate(study, v, names_find(study->metrics, left_out[i])).mean;
            grid_add(grid, "%s", readable_number(jobs).text);
        }
    }
    grid->caption =
        g_strconcat(intervals ? "Means over the seeds, ± their 95% intervals. " : "",
                    "Times are in seconds. Rejected and unfinished jobs are per run.", NULL);
    return grid;
}

Grid *differences_grid(const Study *study) {
    uint32_t baseline = study_baseline(study);
    if (study->variants[baseline].done_count == study->done_count) return NULL;
    g_autofree char *name = design_describe(study->design, baseline);
    g_autofree char *title = g_strconcat("Differences from ", name, NULL);
    Grid *grid = begin_grid(study, title, study->featured.count);
    add_metric_headings(grid, study);
    bool intervals = false;
    for (uint32_t v = baseline + 1; v < study->design->variant_count; v++) {
        if (study->variants[v].done_count == 0) continue;
        begin_row(grid, study, v);
        for (uint32_t f = 0; f < study->featured.count; f++) {
            Estimate gap = study_difference(study, v, featured_metric(study, f));
            intervals |= !isnan(gap.margin);
            add_estimate(grid, gap.mean > 0 ? "+" : "", gap,
                         fabs(gap.mean) > gap.margin ? " *" : "");
        }
    }
    if (intervals)
        grid->caption = g_strdup("Paired by seed. * marks a gap whose 95% interval excludes 0.");
    return grid;
}

static char *path_of(const Override *override) {
    return g_strndup(override->assignment, strcspn(override->assignment, "="));
}

/* The value that a variant gives each of `paths`, to which it adds its own. */
static GPtrArray *values_set(const Design *design, uint32_t variant, Names *paths) {
    GPtrArray *values = g_ptr_array_new();
    for (uint32_t a = 0; a < design->axes.count; a++) {
        const Choice *choice = design_choice(design, variant, a);
        for (uint32_t i = 0; i < choice->overrides.count; i++) {
            g_autofree char *path = path_of(&choice->overrides.at[i]);
            uint32_t index = names_intern(paths, path);
            g_ptr_array_set_size(values, (gint)names_count(paths));
            values->pdata[index] = (char *)choice->overrides.at[i].assignment + strlen(path) + 1;
        }
    }
    g_ptr_array_set_size(values, (gint)names_count(paths));
    return values;
}

Grid *settings_grid(const Study *study) {
    const Design *design = study->design;
    g_autoptr(Names) paths = names_new();
    for (uint32_t v = 0; v < design->variant_count; v++)
        g_ptr_array_unref(values_set(design, v, paths));
    if (names_count(paths) == 0) return NULL;

    bool named = g_str_equal(design->axes.at[0].column, "variant");
    guint columns = names_count(paths) + named;
    Grid *grid = grid_new("Settings that differ", columns, columns);
    if (named) grid_add(grid, "variant");
    for (uint32_t p = 0; p < names_count(paths); p++) grid_add(grid, "%s", names_text(paths, p));
    for (uint32_t v = 0; v < design->variant_count; v++) {
        if (named) grid_add(grid, "%s", design_choice(design, v, 0)->text);
        g_autoptr(GPtrArray) values = values_set(design, v, paths);
        for (guint p = 0; p < values->len; p++)
            grid_add(grid, "%s",
                     values->pdata[p] != NULL ? (char *)values->pdata[p] : "as in the scenario");
    }
    return grid;
}

/* A tenant goes on a second line, to keep its column narrow. */
static void add_headings(Table *table, const Grid *grid) {
    bool tenants = false;
    for (guint c = 0; c < grid->columns; c++) {
        const char *heading = grid->cells->pdata[c];
        table_addf(table, "%.*s", (int)strcspn(heading, "@"), heading);
        tenants |= strchr(heading, '@') != NULL;
    }
    for (guint c = 0; tenants && c < grid->columns; c++) {
        const char *heading = grid->cells->pdata[c];
        table_add(table, heading + strcspn(heading, "@"));
    }
}

void grid_print(const Grid *grid) {
    if (grid == NULL) return;
    g_autofree char *alignment = g_strnfill(grid->columns, 'r');
    memset(alignment, 'l', grid->key_columns);
    g_autoptr(Table) table = table_new(alignment);
    add_headings(table, grid);
    for (guint i = grid->columns; i < grid->cells->len; i++)
        table_add(table, grid->cells->pdata[i]);
    g_autofree char *title = text_printable(grid->title, false);
    printf("\n%s\n", title);
    table_print(table, 2);
    if (grid->caption != NULL) printf("  %s\n", grid->caption);
}
