#include "metrics/series.h"

static void put_numbers(CsvWriter *csv, const double *numbers, size_t count) {
    for (size_t i = 0; i < count; i++) csv_put_number(csv, numbers[i]);
    csv_end_row(csv);
}

static double fraction_of(double part, double whole) {
    return whole > 0 ? part / whole : NAN;
}

static void write_resources(const Files *files, Cell time, const Sample *sample) {
    for (uint32_t i = 0; i < files->reported_count; i++) {
        const char *name = resource_name(files->engine->space, files->reported[i]);
        const ResourceSample *at = &sample->resources[files->reported[i]];
        const double use[] = {at->capacity,
                              at->used,
                              at->granted,
                              at->offered,
                              at->reserved_idle,
                              at->pending,
                              fraction_of(at->used, at->capacity),
                              at->stranded};
        csv_put_cell(files->csv[FILE_UTILIZATION], time);
        csv_put_text(files->csv[FILE_UTILIZATION], name);
        put_numbers(files->csv[FILE_UTILIZATION], use, G_N_ELEMENTS(use));
        const double errors[] = {at->drift, at->quantization, at->waste};
        csv_put_cell(files->csv[FILE_ROUNDING], time);
        csv_put_text(files->csv[FILE_ROUNDING], name);
        put_numbers(files->csv[FILE_ROUNDING], errors, G_N_ELEMENTS(errors));
    }
}

static void write_gauges(const Files *files, Cell time, const double *values) {
    const Engine *engine = files->engine;
    CsvWriter *csv = files->csv[FILE_GAUGES];
    for (uint32_t i = 0; i < engine->counters.count; i++) {
        const Counter *gauge = engine->counters.at[i];
        if (!(gauge->flags & COUNTER_GAUGE)) continue;
        bool per_resource = gauge->flags & COUNTER_PER_RESOURCE;
        for (uint32_t j = 0; j < (per_resource ? files->reported_count : 1); j++) {
            ResourceId r = per_resource ? files->reported[j] : 0;
            g_autofree char *name =
                g_strconcat(gauge->name, per_resource ? "." : NULL,
                            per_resource ? resource_name(engine->space, r) : NULL, NULL);
            csv_put_cell(csv, time);
            csv_put_text(csv, name);
            put_numbers(csv, &values[r], 1);
        }
        values += gauge->width;
    }
}

/* The roles in which a framework has demand. No role's name holds a space. */
static void put_roles(const Files *files, const Sample *sample, const Standing *standing) {
    const Scenario *scenario = files->engine->scenario;
    const Account *accounts = scenario->accounts.at;
    if (standing->demand_count == 1) {
        RoleId role = accounts[sample_demand(sample, standing->first_demand)->account].role;
        csv_put_cell(files->csv[FILE_SHARES], files->roles[role]);
        return;
    }
    g_autoptr(GString) roles = g_string_new(NULL);
    for (uint32_t i = 0; i < standing->demand_count; i++) {
        RoleId role = accounts[sample_demand(sample, standing->first_demand + i)->account].role;
        if (i > 0) g_string_append_c(roles, ' ');
        g_string_append(roles, role_name(&scenario->space->roles, role));
    }
    csv_put_text(files->csv[FILE_SHARES], roles->str);
}

static void write_verdict(const Files *files, Cell time, const Sample *sample,
                          const Verdict *verdict) {
    CsvWriter *csv = files->csv[FILE_SHARES];
    for (uint32_t i = 0; i < verdict->standings.count; i++) {
        const Standing *standing = &verdict->standings.at[i];
        csv_put_cell(csv, time);
        csv_put_cell(csv, files->frameworks[standing->framework]);
        put_roles(files, sample, standing);
        csv_put_number(csv, standing->dominant_share);
        csv_put_number(csv, standing->fair_share);
        csv_put_integer(csv, (int64_t)standing->running);
        csv_put_integer(csv, (int64_t)standing->waiting);
        csv_end_row(csv);
    }
    const double figures[] = {verdict->jain_index, verdict->max_gap, verdict->starved,
                              verdict->min_sharing_incentive, verdict->max_envy};
    csv_put_cell(files->csv[FILE_FAIRNESS], time);
    put_numbers(files->csv[FILE_FAIRNESS], figures, G_N_ELEMENTS(figures));
}

static void mean_add(Mean *mean, double value) {
    if (isnan(value)) return;
    sum_add(&mean->sum, value);
    mean->count++;
}

static void add_fairness(FairnessMeans *means, double gap, double sharing_incentive, double envy) {
    mean_add(&means->gap, gap);
    mean_add(&means->sharing_incentive, sharing_incentive);
    mean_add(&means->envy, envy);
}

static void add_to_means(Series *series, const Sample *sample) {
    const Verdict *verdict = series->verdict;
    for (uint32_t r = 0; r < sample->width; r++)
        mean_add(&series->stranded[r],
                 fraction_of(sample->resources[r].stranded, sample->resources[r].capacity));
    mean_add(&series->jain_index, verdict->jain_index);
    add_fairness(&series->worst, verdict->max_gap, verdict->min_sharing_incentive,
                 verdict->max_envy);
    for (uint32_t i = 0; i < verdict->standings.count; i++) {
        const Standing *standing = &verdict->standings.at[i];
        add_fairness(&series->frameworks[standing->framework], standing->gap,
                     standing->sharing_incentive, standing->envy);
    }
}

static void add_starvation(Series *series, Time until) {
    const Verdict *verdict = series->verdict;
    if (verdict == NULL || verdict->starved == 0) return;
    double length = window_overlap(series->window, series->latest, until);
    series->worst.starved_time += length;
    for (uint32_t i = 0; i < verdict->standings.count; i++)
        if (verdict->standings.at[i].starved)
            series->frameworks[verdict->standings.at[i].framework].starved_time += length;
}

static void receive(SampleSink *sink, Time time, const Sample *sample, bool repeated) {
    Series *series = (Series *)sink;
    add_starvation(series, time);
    series->latest = time;
    if (!repeated) series->verdict = judge_sample(series->judge, sample);
    if (window_holds(series->window, time)) add_to_means(series, sample);
    const Files *files = series->files;
    if (files->csv[FILE_SHARES] == NULL) return;
    char text[NUMBER_TEXT_SIZE];
    Cell cell = {text, (size_t)(time_put(text, time) - text)};
    write_resources(files, cell, sample);
    write_verdict(files, cell, sample, series->verdict);
    if (files->csv[FILE_GAUGES] != NULL) write_gauges(files, cell, sample->gauges);
}

void series_init(Series *series, Files *files, const Window *window) {
    const Scenario *scenario = files->engine->scenario;
    *series = (Series){.sink = {receive},
                       .files = files,
                       .window = window,
                       .judge = judge_new(scenario),
                       .frameworks = g_new0(FairnessMeans, scenario->frameworks.count + 1)};
}

void series_clear(Series *series) {
    judge_free(series->judge);
    g_free(series->frameworks);
}
