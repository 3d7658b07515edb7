/* What a person reads after a search. */
#include "cli/summary.h"

#include "cli/console.h"

static const char *verdict_text(const Search *search, uint32_t variant) {
    const SearchVerdict *verdict = &search->verdicts[variant];
    if (variant == search->answer) return "yes: the answer";
    if (verdict->fails_by_bound && verdict->fault == NULL) return "no: only a lower bound";
    return verdict->meets_goals ? "yes" : "no";
}

static double mean_of(const Study *study, uint32_t variant, const char *metric) {
    return study_estimate(study, variant, names_find(study->metrics, metric)).mean;
}

static char *caption_of(const Search *search, bool is_cut, bool bounds, bool growing) {
    uint32_t least = search->order[search->study->design->variant_count - 1];
    bool ends_too_high = search->objective == NULL && search->answer == least;
    return g_strconcat(
        "Times are in seconds.",
        search->study->design->seeds > 1 && search->goals.count > 0
            ? " A goal is judged by the worse end of its 95% interval, or with none by "
              "the worst seed."
            : "",
        ends_too_high ? "\nEvery value meets the goals, so one below the range may do too." : "",
        is_cut ? "\nThe other values that were run are in search.csv." : "",
        bounds ? "\n" BOUND_CAPTION : "", growing ? "\n" GROWING_CAPTION : "", NULL);
}

ReportGrid *summary_of_search(const Search *search, uint32_t most_rows) {
    const Study *study = search->study;
    const Design *design = study->design;
    ReportGrid *grid = summary_begin_grid(study, "Search", search->metrics.count + 1);
    for (uint32_t m = 0; m < search->metrics.count; m++)
        report_grid_add(grid, "%s",
                        m < search->goals.count ? search->goals.at[m].text : search->objective);
    report_grid_add(grid, "meets the goals");
    /* Of a long descent, only its end is of interest. */
    uint32_t end = 0;
    while (end < design->variant_count && search->verdicts[search->order[end]].meets_goals) end++;
    end = MIN(end + 1, design->variant_count);
    bool is_cut = search->objective == NULL && search->judged > most_rows;
    bool bounds = false;
    bool growing = false;
    for (uint32_t i = is_cut ? end - MIN(end, most_rows) : 0; i < design->variant_count; i++) {
        uint32_t v = search->order[i];
        const SearchVerdict *verdict = &search->verdicts[v];
        if (!verdict->is_judged || (is_cut && i >= end)) continue;
        summary_begin_row(grid, study, v);
        for (uint32_t m = 0; m < search->metrics.count; m++) {
            bounds |= verdict->is_lower_bound[m];
            report_grid_add(grid, "%s%s", verdict->is_lower_bound[m] ? "≥" : "",
                            readable_number(verdict->values[m]).text);
        }
        growing |= mean_of(study, v, "queue_growing") > 0;
        report_grid_add(grid, "%s%s%s%s", verdict_text(search, v), verdict->fault ? ": " : "",
                        verdict->fault != NULL ? verdict->fault : "",
                        mean_of(study, v, "queue_growing") > 0 ? " (growing)" : "");
    }
    grid->caption = caption_of(search, is_cut, bounds, growing);
    return grid;
}

char *summary_of_answer(const Search *search) {
    const Design *design = search->study->design;
    GString *text = g_string_new(NULL);
    for (uint32_t a = 0; a < design->axes.count; a++)
        g_string_append_printf(text, "%s%s=%s", a > 0 ? " " : "", design->axes.at[a].column,
                               design_choice(design, search->answer, a)->text);
    return g_string_free(text, false);
}
