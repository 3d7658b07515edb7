#include "plot/bars.h"

#include "base/names.h"

#include <math.h>

static void choose_scale(PlotScale *x, const PlotBars *bars) {
    double least = NAN;
    bool has_zero = false;
    for (uint32_t i = 0; i < bars->count; i++) {
        double mean = bars->at[i].value.mean;
        if (mean > 0) least = fmin(least, mean);
        has_zero |= mean <= 0;
        x->typical = fmax(x->typical, mean);
        x->low = fmin(x->low, mean);
    }
    x->log = x->low == 0 && x->typical > least * (has_zero ? 1e4 : 1000);
    if (x->log) x->low = pow(10, floor(log10(least / 3)));
    /* The unit should suit the short bars too. */
    x->typical = x->typical > 0 ? fmax(sqrt(least * x->typical), x->typical / 2) : 1;
}

static void give_each_a_row(Figure *figure, PlotBars *bars) {
    for (uint32_t i = 0; i < bars->count; i++) {
        PlotBar *bar = &bars->at[i];
        bar->row = figure_text(figure, "%s: %s", bar->row, bar->series);
        bar->series = "";
    }
}

void bars_draw(Figure *figure, const char *row_title, PlotBars *bars) {
    if (bars->count > MAX_BARS)
        figure_caveat(figure,
                      figure_text(figure, "The first %d of %u bars.", MAX_BARS, bars->count));
    bars->count = MIN(bars->count, MAX_BARS);
    g_autoptr(Names) rows = names_new();
    g_autoptr(Names) series = names_new();
    for (uint32_t i = 0; i < bars->count; i++) names_intern(series, bars->at[i].series);
    bool in_groups = names_count(series) <= STYLE_COUNT;
    if (!in_groups) give_each_a_row(figure, bars);
    uint32_t per_row = in_groups ? MAX(names_count(series), 1) : 1;

    choose_scale(&figure->x, bars);
    for (uint32_t i = 0; i < figure->limits.count; i++)
        figure->x.typical = fmax(figure->x.typical, figure->limits.at[i].value / 10);
    PlotPanel *panel = figure_panel(figure, row_title, NULL);
    double pitch = 1.15 * per_row + 0.55;
    double thickness = 1.15 / pitch;
    for (uint32_t i = 0; i < bars->count; i++) {
        const PlotBar *bar = &bars->at[i];
        uint32_t row = names_intern(rows, bar->row);
        if (row == panel->y.ticks.count) figure_tick(figure, &panel->y, bar->row, row);
        uint32_t slot = in_groups ? names_find(series, bar->series) : 0;
        uint32_t pen = figure_pen(figure, bar->series, style_numbered(slot));
        double y = row + (slot + 0.5 - per_row / 2.0) * thickness;
        PlotMean value = bar->value;
        VECTOR_PUSH(panel_curve(panel, pen)->points,
                    (PlotPoint){value.mean, y, y - 0.43 * thickness, y + 0.43 * thickness,
                                value.low, value.high});
        const char *number = isnan(value.mean) ? (bar->caveats.stalled > 0 ? "" : "no value")
                                               : scale_text(&figure->owner, &figure->x, value.mean);
        VECTOR_PUSH(panel->marks, (PlotMark){number, bar->caveats, fmax(value.mean, value.high), y,
                                             pen, bar->verdict});
    }
    panel->y.low = -0.55;
    panel->y.high = names_count(rows) - 0.45;
    figure->panel_height = fmax(5, names_count(rows) * pitch);
    g_clear_pointer(&bars->at, g_free);
}
