#include "input/loader/read_sbatch.h"

static bool check_sbatch_keys(const KeyValue *fields, GError **error) {
    static const unsigned replaced[] = {JOB_TASKS,    JOB_RESOURCES, JOB_ESTIMATE, JOB_GANG,
                                        JOB_SPREAD,   JOB_PREFER,    JOB_REQUIRE,  JOB_STAGES,
                                        JOB_TOGETHER, JOB_PARTITION, JOB_ACCOUNT,  JOB_QOS};
    for (size_t i = 0; i < G_N_ELEMENTS(replaced); i++)
        if (fields[replaced[i]].node != NULL)
            return fail_at(error, fields[replaced[i]].place,
                           "`sbatch` stands in place of `%s`; keep one",
                           job_keys.keys[replaced[i]].name);
    if (fields[JOB_DURATION].node != NULL && fields[JOB_DURATIONS].node != NULL)
        return fail_at(error, fields[JOB_DURATIONS].place,
                       "`duration` and `durations` are both given; keep one");
    return fields[JOB_DURATION].node != NULL || fields[JOB_DURATIONS].node != NULL ||
           fields[JOB_CANCELLED_AFTER].node != NULL ||
           fail_at(error, fields[JOB_DURATION].place,
                   "the job has no `duration`; add one such as 30m, or forever");
}

/* An array's `durations` are those of its jobs. */
bool hand_over_sbatch_jobs(const KeyValue *fields, const SbatchLine *line, JobSpec job,
                           JobSink sink, void *context, GError **error) {
    const YamlNode *durations = fields[JOB_DURATIONS].node;
    uint32_t count = MAX(line->indices.count, 1);
    if (durations != NULL && node_item_count(durations) != count)
        return fail_at(error, durations->place,
                       "there are %u durations for %u job%s; give one for each",
                       node_item_count(durations), count, count == 1 ? "" : "s");
    g_autoptr(GString) id = g_string_new(NULL);
    for (uint32_t i = 0; i < count; i++) {
        if (durations != NULL &&
            !duration_parse(node_item(durations, i)->text, &job.stages->duration, error))
            return error_locate(error, node_item(durations, i)->place);
        VECTOR_FOREACH (stage, line->stages) stage->duration = job.stages->duration;
        if (line->indices.count > 0) {
            g_string_printf(id, "%s_%u", job.sbatch->array_id, line->indices.at[i]);
            job.id = id->str;
        }
        if (!sink(context, &job, error)) return false;
    }
    return true;
}

bool read_sbatch(Loader *loader, const KeyValue *fields, SbatchLine *line, JobSpec *job,
                 GError **error) {
    Scenario *scenario = loader->scenario;
    const KeyValue *field = &fields[JOB_SBATCH];
    if (!check_sbatch_keys(fields, error) || !expect_scalar(field->node, "sbatch", error))
        return false;
    StageSpec stage = {.duration = fields[JOB_DURATION].as.time,
                       .priority = (int32_t)fields[JOB_PRIORITY].as.integer,
                       .preemptible = fields[JOB_PREEMPTIBLE].as.flag};
    Sbatch *options = &line->options;
    if (!sbatch_parse(scenario, field->node->text, line, error) ||
        !sbatch_describe(scenario, &loader->largest_agent, stage, line, error))
        return error_locate(error, field->place);
    job->stages = line->stages.at;
    job->stage_count = line->stages.count;
    job->together = job->stage_count > 1;
    if (fields[JOB_CANCELLED_AFTER].node != NULL) {
        options->cancelled_after = fields[JOB_CANCELLED_AFTER].as.time;
        if (options->array_size + options->dependency_count > 0 || options->begin > 0)
            return fail_at(error, field->place,
                           "a job with `cancelled_after` stands in line from its `submit`; "
                           "leave out --array, --dependency and --begin");
    }
    if (options->begin_basis == BEGIN_AT_DATE) loader->dated_begin = field->place;
    if (options->array_size > 0 && job->id == NULL)
        return fail_at(error, field->place,
                       "an array's jobs are named after its `id`; give it one");
    if (options->array_size > 0) options->array_id = arena_text(loader->arena, job->id);
    scenario_note_feature(scenario, FEATURE_SBATCH, field->place);
    job->sbatch = memcpy(ARENA_NEW(loader->arena, Sbatch, 1), options, sizeof *options);
    return true;
}
