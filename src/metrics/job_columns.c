#include "metrics/job_columns.h"

#include "base/inlining.h"

static const char *const own_columns[] = {"duration",    "estimate", "priority",
                                          "preemptions", "class",    NULL};

static void put_new_name(CsvWriter *csv, Names *taken, const char *prefix, const char *name) {
    g_autoptr(GString) free_name = g_string_new(name);
    while (names_find(taken, free_name->str) != NO_ID) g_string_prepend(free_name, prefix);
    names_intern(taken, free_name->str);
    csv_put_text(csv, free_name->str);
}

void job_columns_put_header(CsvWriter *csv, const MetricScope *scope, const char *before) {
    g_autoptr(Names) taken = names_new();
    g_auto(GStrv) earlier = g_strsplit(before, ",", 0);
    for (char **name = earlier; *name != NULL; name++) names_intern(taken, *name);
    names_intern(taken, "partition");
    names_intern(taken, "recorded_wait");
    for (const char *const *name = own_columns; *name != NULL; name++)
        put_new_name(csv, taken, "job.", *name);
    for (uint32_t i = 0; i < scope->reported_count; i++)
        put_new_name(csv, taken, "total.", resource_name(scope->engine->space, scope->reported[i]));
    const Names *kept = scope->engine->scenario->kept_columns;
    for (uint32_t i = 0; i < names_count(kept); i++)
        put_new_name(csv, taken, "keep.", names_text(kept, i));
    csv_put_text(csv, "partition");
    if (scope->engine->scenario->has_recorded_waits) csv_put_text(csv, "recorded_wait");
}

void csv_put_amounts(CsvWriter *csv, const MetricScope *scope, const double *amounts) {
    static const uint64_t millionths_per_step[MAX_PRECISION + 1] = {1000000, 100000, 10000, 1000,
                                                                    100,     10,     1};
    const ResourceSpace *space = scope->engine->space;
    for (uint32_t i = 0; i < scope->reported_count; i++) {
        double booked = amounts[scope->reported[i]];
        /* Steps of up to 12 digits are written in full, with no exponent. */
        if (space->arithmetic == ARITHMETIC_FIXED && booked < 1e12)
            csv_end_cell(csv, millionths_put(csv_room(csv, NUMBER_TEXT_SIZE),
                                             (uint64_t)(int64_t)booked *
                                                 millionths_per_step[space->precision]));
        else
            csv_put_number(csv, booked_value(space, booked));
    }
}

/* Its critical path, were the estimates right. */
OUT_OF_LINE static Time estimate_of_stages(const JobSpec *job) {
    g_autofree StageSpec *stages = g_memdup2(job->stages, job->stage_count * sizeof(StageSpec));
    for (uint32_t i = 0; i < job->stage_count; i++) stages[i].duration = stages[i].estimate;
    JobSpec as_told = {.stages = stages, .stage_count = job->stage_count};
    (void)job_spec_measure(&as_told, NULL);
    return as_told.critical_path;
}

static Time estimate_of(const JobSpec *job) {
    return job->stage_count == 1 ? time_add(job->stages->delay, job->stages->estimate)
                                 : estimate_of_stages(job);
}

/* A number stays one: -1 gets no apostrophe. */
OUT_OF_LINE static void put_kept(CsvWriter *csv, const char *text) {
    if (text != NULL && number_parse(text, &(double){0}))
        csv_put_cells(csv, text);
    else
        csv_put_text(csv, text);
}

void job_columns_put(CsvWriter *csv, const MetricScope *scope, const Job *job,
                     uint32_t preemptions) {
    const Scenario *scenario = scope->engine->scenario;
    const JobSpec *spec = job->spec;
    int32_t priority = spec->stages->priority;
    double totals[MAX_RESOURCES];
    for (uint32_t i = 0; i < scope->reported_count; i++) totals[scope->reported[i]] = 0;
    for (const StageSpec *stage = spec->stages; stage < spec->stages + spec->stage_count; stage++) {
        priority = MAX(priority, stage->priority);
        bag_accumulate(stage->demand, stage->tasks, totals);
    }
    csv_put_times(csv, (Time[]){spec->critical_path, estimate_of(spec)}, 2);
    csv_put_integer(csv, priority);
    csv_put_integer(csv, preemptions);
    csv_put_text(csv, job->size_class != NO_ID ? names_text(scenario->class_names, job->size_class)
                                               : NULL);
    csv_put_amounts(csv, scope, totals);
    for (uint32_t i = 0; i < names_count(scenario->kept_columns); i++)
        put_kept(csv, spec->kept != NULL ? spec->kept[i] : NULL);
    const Names *partitions = scenario->slurm->partition_names;
    csv_put_text(csv, job->partition != NO_ID ? names_text(partitions, job->partition) : NULL);
    if (scenario->has_recorded_waits)
        csv_put_time(csv, spec->has_recorded_wait ? spec->recorded_wait : TIME_UNSET);
}
