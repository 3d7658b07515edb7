/* The figures of a study that show means with their intervals. */
#include "plot/variants.h"

#include "plot/words.h"

#include <math.h>

/* Beyond this, a sweep says all that bars would. */
enum { MAX_SWEPT_BARS = 40 };

static void note_intervals(Figure *figure, const PlotStudy *study, const char *metric) {
    for (guint v = 0; v < study->variants->len && figure->note == NULL; v++)
        if (!isnan(variant_mean(study->variants->pdata[v], metric).low))
            figure->note =
                figure_text(figure, "Means of %u seeds, with 95%% intervals.", study->most_seeds);
}

static Figure *add_figure(GPtrArray *figures, const PlotStudy *study, PlotChart chart,
                          const char *kind, const char *metric) {
    g_autofree char *name = g_strconcat(kind, "-", metric, NULL);
    Figure *figure = figure_add(figures, chart, name, "");
    PlotScale scale = metric_scale(&figure->owner, metric);
    figure->heading = scale.label;
    if (chart == CHART_BARS) figure->x = scale;
    note_intervals(figure, study, metric);
    return figure;
}

static void draw_variant_bars(Figure *figure, const PlotStudy *study, const char *metric,
                              bool verdicts) {
    PlotBars bars = {0};
    for (guint v = 0; v < study->variants->len; v++) {
        const PlotVariant *variant = study->variants->pdata[v];
        const char *verdict = variant->misses_goal ? ", fails" : NULL;
        if (v == study->answer) verdict = " ← answer";
        VECTOR_PUSH(bars, (PlotBar){study->places->pdata[variant->place],
                                    names_text(study->groups, variant->group),
                                    variant_mean(variant, metric), variant_caveats(variant, metric),
                                    verdicts ? verdict : NULL});
    }
    figure->legend_title = study->group_axes;
    bars_draw(figure, study->across, &bars);
}

static void add_search(GPtrArray *figures, const PlotStudy *study, const char *metric) {
    Figure *figure =
        add_figure(figures, study, study->numbers ? CHART_SWEEP : CHART_BARS, "search", metric);
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    PlotScale scale = metric_scale(&figure->owner, metric);
    for (uint32_t g = 0; g < study->goals.count; g++) {
        const PlotGoal *goal = &study->goals.at[g];
        if (!g_str_equal(goal->metric, metric) || isnan(goal->limit)) continue;
        VECTOR_PUSH(figure->limits, (PlotLimit){.value = goal->limit});
        g_ptr_array_add(labels,
                        g_strdup_printf("goal: %s %s", goal->relation,
                                        quantity_text(&figure->owner, &scale, goal->limit)));
    }
    if (study->answer == NO_ID) figure_caveat(figure, "The search found no answer.");
    if (study->numbers != NULL)
        sweep_draw(figure, study, metric, true);
    else
        draw_variant_bars(figure, study, metric, true);
    /* They come last in the legend, whose title is of the variants. */
    for (guint i = 0; i < labels->len; i++)
        figure->limits.at[i].pen = figure_pen(figure, labels->pdata[i], (PlotStyle){5, 8, 0});
}

/* One metric for several classes or tenants, which are those of `metrics` that apply. */
static void add_breakdown(GPtrArray *figures, const PlotStudy *study, const char *name,
                          const Names *metrics, bool by_class) {
    g_autofree char *prefix = g_strconcat(name, "@", NULL);
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);
    for (uint32_t m = 0; m < names_count(metrics); m++) {
        const char *metric = names_text(metrics, m);
        if (!g_str_has_prefix(metric, prefix)) continue;
        const char *kind = metric + strlen(prefix);
        const char *colon = strchr(kind, ':');
        if (colon == NULL || g_str_has_prefix(kind, "class:") != by_class) continue;
        bool is_plain = by_class || g_str_has_prefix(kind, "framework:");
        g_ptr_array_add(members, (char *)metric);
        g_ptr_array_add(
            labels, is_plain ? g_strdup(colon + 1)
                             : g_strdup_printf("%.*s %s", (int)(colon - kind), kind, colon + 1));
    }
    if (members->len < (by_class ? 1 : 2)) return;
    bool is_sweep = study->numbers != NULL && names_count(study->groups) == 1 &&
                    study->variants->len > STYLE_COUNT && members->len <= STYLE_COUNT;
    Figure *figure = add_figure(figures, study, is_sweep ? CHART_SWEEP : CHART_BARS,
                                by_class ? "classes" : "tenants", name);
    figure->heading =
        figure_text(figure, "%s, by %s", figure->heading, by_class ? "class" : "tenant");
    note_intervals(figure, study, members->pdata[0]);
    const char *title = by_class ? "Class" : "Tenant";
    figure->legend_title = is_sweep ? title : study->axes;
    if (is_sweep) {
        sweep_draw_members(figure, study, name, members, labels);
        return;
    }
    PlotBars bars = {0};
    for (guint m = 0; m < members->len; m++) {
        for (guint v = 0; v < study->variants->len; v++) {
            const PlotVariant *variant = study->variants->pdata[v];
            VECTOR_PUSH(bars, (PlotBar){labels->pdata[m], variant->label,
                                        variant_mean(variant, members->pdata[m]),
                                        variant_caveats(variant, members->pdata[m]), NULL});
        }
    }
    bars_draw(figure, title, &bars);
}

/* The utilization metric that best tells the variants apart; or NULL. */
static const char *telling_utilization(const PlotStudy *study) {
    const char *best = NULL;
    double widest = -1;
    for (uint32_t m = 0; m < names_count(study->all_metrics); m++) {
        const char *metric = names_text(study->all_metrics, m);
        if (!g_str_has_prefix(metric, "utilization.") || strchr(metric, '@') != NULL) continue;
        PlotExtent extent = {NAN, NAN};
        for (guint v = 0; v < study->variants->len; v++)
            extent_add(&extent, &(PlotScale){0},
                       variant_mean(study->variants->pdata[v], metric).mean);
        if (extent.high - extent.low > widest) best = metric, widest = extent.high - extent.low;
    }
    return best;
}

/* The interval of a few seeds can reach far beyond what a share can be. */
static PlotMean within_whole(PlotMean share) {
    if (share.low < 0) share.low = 0;
    if (share.high > 1) share.high = fmax(share.mean, 1);
    return share;
}

/* Just above 1, with room for a point there, however close together the indices lie. */
static double top_of_fairness(const PlotStudy *study) {
    double low = 1;
    double high = 0;
    for (guint v = 0; v < study->as_lines->len; v++) {
        PlotMean index = variant_mean(study->as_lines->pdata[v], "jain_index");
        low = fmin(low, fmin(index.mean, index.low));
        high = fmax(high, index.mean);
    }
    /* Points that are all alike get a wide scale. */
    return 1 + (high - low > 1e-4 ? fmin(0.01, (1 - low) / 10) : 0.01);
}

/* Variants that would have a panel each share one here, and are named beside their points. */
static void add_tradeoff(GPtrArray *figures, const PlotStudy *study) {
    const char *efficiency = telling_utilization(study);
    if (efficiency == NULL) return;
    Figure *figure = figure_add(figures, CHART_SCATTER, "tradeoff", "Fairness against efficiency");
    figure->x = metric_scale(&figure->owner, efficiency);
    figure->x.low = NAN;
    note_intervals(figure, study, efficiency);
    double top = top_of_fairness(study);
    for (guint v = 0; v < study->as_lines->len; v++) {
        const PlotVariant *variant = study->as_lines->pdata[v];
        bool is_named = variant->panel != NULL && *variant->line == '\0';
        PlotPanel *panel =
            figure_panel(figure, "Jain's index (1 is fair)", is_named ? NULL : variant->panel);
        panel->y.low = NAN;
        panel->y.high = top;
        PlotMean x = within_whole(variant_mean(variant, efficiency));
        PlotMean y = within_whole(variant_mean(variant, "jain_index"));
        uint32_t pen = variant_pen(figure, variant);
        figure->pens.at[pen].style.dash = 0;
        VECTOR_PUSH(panel_curve(panel, pen)->points,
                    (PlotPoint){x.mean, y.mean, y.low, y.high, x.low, x.high});
        if (is_named && !isnan(x.mean + y.mean))
            VECTOR_PUSH(panel->marks,
                        (PlotMark){variant->label, variant_caveats(variant, efficiency), x.mean,
                                   fmax(y.mean, y.high), pen, NULL});
        else if (isnan(x.mean + y.mean) && variant->stalled == 0)
            panel_remark(figure, panel, figure_text(figure, "No value for %s.", variant->label));
    }
    multiples_explain(figure, study, efficiency);
}

void add_metric_figures(GPtrArray *figures, const PlotStudy *study) {
    if (study->variants->len == 0) return;
    g_autoptr(Names) searched = names_new();
    for (uint32_t g = 0; g < study->goals.count; g++)
        names_intern(searched, study->goals.at[g].metric);
    for (uint32_t m = 0; m < names_count(searched); m++)
        add_search(figures, study, names_text(searched, m));

    g_autoptr(Names) families = names_new();
    for (const char *const *metric = names_list(study->plotted); *metric != NULL; metric++) {
        g_autofree char *family = g_strndup(*metric, strcspn(*metric, "@"));
        names_intern(families, family);
        if (study->numbers != NULL)
            sweep_draw(add_figure(figures, study, CHART_SWEEP, "sweep", *metric), study, *metric,
                       false);
    }
    for (uint32_t f = 0; f < names_count(families); f++) {
        add_breakdown(figures, study, names_text(families, f), study->all_metrics, true);
        add_breakdown(figures, study, names_text(families, f), study->plotted, false);
    }
    bool has_bars = study->numbers == NULL || study->variants->len <= MAX_SWEPT_BARS;
    for (const char *const *metric = names_list(study->plotted); has_bars && *metric != NULL;
         metric++)
        draw_variant_bars(add_figure(figures, study, CHART_BARS, "bars", *metric), study, *metric,
                          false);
    add_tradeoff(figures, study);
}
