/* A metric against a study's numeric axis. */
#include "plot/variants.h"

#include "plot/words.h"

#include <math.h>

enum { MAX_NAMED_TICKS = 12, MAX_COMPARED = 60 };

static double smallest_gap(const double *numbers, guint count, double (*scale)(double)) {
    double gap = INFINITY;
    double low = INFINITY;
    double high = -INFINITY;
    for (guint i = 0; i < count; i++) {
        double at = scale(numbers[i]);
        low = fmin(low, at), high = fmax(high, at);
        for (guint j = 0; j < MIN(i, MAX_COMPARED); j++)
            gap = fmin(gap, fabs(at - scale(numbers[j])));
    }
    return isfinite(high - low) && high > low ? gap / (high - low) : 0;
}

static double unchanged(double number) {
    return number;
}

/* Where each choice lies: on the scale that spreads them best, or else evenly, in order. */
static double *place_choices(Figure *figure, const PlotStudy *study, bool may_space_evenly) {
    guint count = study->places->len;
    double *at = g_memdup2(study->numbers, count * sizeof *at);
    double linear = smallest_gap(at, count, unchanged);
    double logarithmic = smallest_gap(at, count, log);
    PlotExtent all = {NAN, NAN};
    for (guint i = 0; i < count; i++) extent_add(&all, &figure->x, at[i]);
    if (all.low <= 0 || all.high < 4 * all.low) logarithmic = 0;
    PlotScale *x = &figure->x;
    x->log = logarithmic > 1.5 * linear;
    x->label = study->across;
    bool crowded = fmax(linear, logarithmic) < 0.06;
    if (count > MAX_NAMED_TICKS || (crowded && !may_space_evenly)) {
        x->quantity = study->quantity;
        return at;
    }
    if (crowded) x->label = figure_text(figure, "%s (evenly spaced)", x->label), x->log = false;
    for (guint i = 0; i < count; i++) {
        if (crowded) at[i] = 0;
        for (guint j = 0; crowded && j < count; j++) at[i] += study->numbers[j] < study->numbers[i];
        figure_tick(figure, x, study->places->pdata[i], at[i]);
    }
    return at;
}

static void add_point(PlotPanel *panel, uint32_t pen, double x, PlotMean mean) {
    VECTOR_PUSH(panel_curve(panel, pen)->points,
                (PlotPoint){x, mean.mean, mean.low, mean.high, NAN, NAN});
}

static void add_mark(PlotPanel *panel, uint32_t pen, double x, PlotMean mean, PlotCaveats caveats) {
    VECTOR_PUSH(panel->marks, (PlotMark){"", caveats, x, fmax(mean.mean, mean.high), pen, NULL});
}

/* A logarithmic scale has no place for 0, so with one it takes a wider spread to be worth it. It
 * is also for a limit that would be lost at the foot of a linear one. */
static void choose_scale(Figure *figure, PlotScale scale) {
    PlotExtent positive = {NAN, NAN};
    bool has_zero = false;
    double lowest = NAN; /* That an interval should be followed to. */
    for (uint32_t p = 0; p < figure->panels.count; p++) {
        for (uint32_t c = 0; c < figure->panels.at[p]->curves.count; c++) {
            PlotCurve *curve = figure->panels.at[p]->curves.at[c];
            curve_sort(curve);
            for (uint32_t i = 0; i < curve->points.count; i++) {
                double y = curve->points.at[i].y;
                extent_add(&positive, &(PlotScale){.log = true}, y);
                has_zero |= y == 0;
                if (y > 0) lowest = fmin(lowest, fmax(curve->points.at[i].y_low, y / 3));
                scale.low = fmin(scale.low, y);
            }
        }
    }
    bool is_wide = positive.high > positive.low * (has_zero ? 1000 : 50);
    for (uint32_t i = 0; i < figure->limits.count; i++) {
        double limit = figure->limits.at[i].value;
        is_wide |= limit > 0 && positive.high > 15 * limit;
        extent_add(&positive, &(PlotScale){.log = true}, limit);
    }
    scale.log = is_wide && scale.low == 0;
    if (scale.log) scale.low = fmin(lowest / 1.1, positive.low / (has_zero ? 4 : 1.5));
    if (scale.log && has_zero) figure_caveat(figure, "Points on the lower axis are 0.");
    for (uint32_t p = 0; p < figure->panels.count; p++) figure->panels.at[p]->y = scale;
}

/* A count of rejected jobs that every variant shares is said once, and not at every point. */
static double say_shared_rejections(Figure *figure, const PlotStudy *study, const char *metric) {
    double shared = 0;
    for (guint v = 0; v < study->variants->len; v++) {
        double rejected = variant_caveats(study->variants->pdata[v], metric).rejected;
        if (rejected == 0 || (v > 0 && rejected != shared)) return 0;
        shared = rejected;
    }
    if (shared > 0)
        figure_caveat(figure, figure_text(figure, "Rejected jobs are left out: %s at each point.",
                                          number_text(&figure->owner, shared)));
    return shared;
}

/* Where colours tell the lines apart, a verdict has none, or it would seem to be a line's. */
static void add_verdict(Figure *figure, PlotPanel *panel, const PlotVariant *variant, double x,
                        PlotMean mean, bool is_answer, bool in_colour) {
    PlotStyle cross = {in_colour ? 2 : 0, 0, SYMBOL_CROSS};
    PlotStyle dot = {in_colour ? 1 : 5, 0, SYMBOL_DOT};
    if (isnan(mean.mean)) return;
    uint32_t pen = variant->misses_goal ? figure_pen(figure, "misses a goal", cross)
                                        : figure_pen(figure, "meets all goals", dot);
    add_point(panel, pen, x, mean);
    if (!is_answer) return;
    const char *label = figure_text(figure, "answer: %s", variant->label);
    add_point(panel, figure_pen(figure, label, (PlotStyle){5, 0, SYMBOL_RING}), x,
              (PlotMean){mean.mean, NAN, NAN});
}

void sweep_draw(Figure *figure, const PlotStudy *study, const char *metric, bool verdicts) {
    uint32_t groups = names_count(study->groups);
    bool has_legend = groups > 1 && groups <= STYLE_COUNT;
    if (has_legend) figure->legend_title = study->group_axes;
    if (groups > MAX_PANELS)
        figure_caveat(figure,
                      figure_text(figure, "The first %d of %u panels.", MAX_PANELS, groups));
    g_autofree double *at = place_choices(figure, study, !verdicts);
    double said = say_shared_rejections(figure, study, metric);
    for (guint v = 0; v < study->variants->len; v++) {
        const PlotVariant *variant = study->variants->pdata[v];
        if (variant->group >= MAX_PANELS) continue;
        const char *group = names_text(study->groups, variant->group);
        const char *title =
            groups > STYLE_COUNT ? choice_title(&figure->owner, study->group_axes, group) : NULL;
        PlotPanel *panel = figure_panel(figure, "", title);
        PlotStyle style = style_numbered(has_legend ? variant->group : 0);
        if (verdicts) style = (PlotStyle){has_legend ? style.colour : 0, style.dash, 0};
        uint32_t pen = figure_pen(figure, has_legend ? group : "", style);
        double x = at[variant->place];
        PlotMean mean = variant_mean(variant, metric);
        add_point(panel, pen, x, verdicts ? (PlotMean){mean.mean, NAN, NAN} : mean);
        if (verdicts) add_verdict(figure, panel, variant, x, mean, v == study->answer, !has_legend);
        PlotCaveats caveats = variant_caveats(variant, metric);
        caveats.rejected -= said;
        add_mark(panel, pen, x, mean, caveats);
    }
    choose_scale(figure, metric_scale(&figure->owner, metric));
}

void sweep_draw_members(Figure *figure, const PlotStudy *study, const char *metric,
                        const GPtrArray *members, const GPtrArray *labels) {
    g_assert(members->len <= STYLE_COUNT);
    g_autofree double *at = place_choices(figure, study, true);
    PlotPanel *panel = figure_panel(figure, "", NULL);
    for (guint m = 0; m < members->len; m++) {
        uint32_t pen = figure_pen(figure, labels->pdata[m], style_numbered(m));
        for (guint v = 0; v < study->variants->len; v++) {
            const PlotVariant *variant = study->variants->pdata[v];
            PlotMean mean = variant_mean(variant, members->pdata[m]);
            add_point(panel, pen, at[variant->place], mean);
            add_mark(panel, pen, at[variant->place], mean,
                     variant_caveats(variant, members->pdata[m]));
        }
    }
    choose_scale(figure, metric_scale(&figure->owner, metric));
}
