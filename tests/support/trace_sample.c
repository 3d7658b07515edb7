#include "support/trace_sample.h"

#include "input/traces/trace.h"
#include "resource/bag_text.h"

#include <criterion/criterion.h>
#include <glib/gstdio.h>
#include <string.h>
#include <zlib.h>

typedef enum { AS_JOBS, AS_AGENTS, AS_YAML } Goal;

static void keep_warning(WarningSink *sink, const char *message) {
    g_string_append_printf(((Reading *)sink)->warnings, "%s\n", message);
}

static void put_time(GString *out, const char *label, Time time) {
    char text[NUMBER_TEXT_SIZE];
    (void)time_put(text, time);
    g_string_append_printf(out, "%s%s", label, text);
}

static void put_bag(GString *out, const Bag *bag) {
    g_autofree char *text = bag_text_as_written(bag);
    if (bag != NULL) g_string_append_printf(out, " %s", text);
}

static void put_attributes(GString *out, const Scenario *scenario, Attributes attributes) {
    for (uint32_t i = 0; i < attributes.count; i++)
        g_string_append_printf(out, " %s=%s", names_text(scenario->words, attributes.at[i].name),
                               names_text(scenario->words, attributes.at[i].value));
}

static void put_stage(GString *out, const Scenario *scenario, const StageSpec *stage) {
    if (stage->name != NULL) g_string_append_printf(out, " %s=", stage->name);
    g_string_append_printf(out, " %u", stage->tasks);
    put_time(out, "x", stage->duration);
    put_bag(out, stage->demand);
    if (stage->estimate != stage->duration) put_time(out, " estimate ", stage->estimate);
    if (stage->delay != 0) put_time(out, " delay ", stage->delay);
    for (uint32_t i = 0; i < stage->after_count; i++)
        g_string_append_printf(out, " after %u", stage->after[i]);
    if (stage->priority != 0) g_string_append_printf(out, " priority %d", stage->priority);
    if (stage->gang) g_string_append(out, " gang");
    if (!stage->preemptible) g_string_append(out, " unpreemptible");
    const Constraints *wants = stage->constraints;
    if (wants == NULL) return;
    for (uint32_t i = 0; i < wants->agent_count; i++)
        g_string_append_printf(out, " on %s", scenario->agents.at[wants->agents[i]].name);
    for (uint32_t i = 0; i < wants->rack_count; i++)
        g_string_append_printf(out, " in %s", names_text(scenario->racks, wants->racks[i]));
    put_attributes(out, scenario, wants->require);
}

static void put_job(GString *out, const Scenario *scenario, const JobSpec *listed) {
    JobSpec unpacked = *listed;
    listed_job_unpack(&unpacked, &(StageSpec){0});
    const JobSpec *job = &unpacked;
    Account account = scenario->accounts.at[job->account];
    const char *framework = scenario->frameworks.at[account.framework].name;
    const char *role = role_name(&scenario->space->roles, account.role);
    g_string_append_printf(out, "%s %s", job->id, framework);
    if (strcmp(role, framework) != 0) g_string_append_printf(out, "@%s", role);
    put_time(out, " ", job->submit);
    for (uint32_t i = 0; i < job->stage_count; i++) {
        g_string_append_c(out, i == 0 ? ':' : ',');
        put_stage(out, scenario, &job->stages[i]);
    }
    g_string_append_c(out, '\n');
}

static void read_file(Reading *reading, const TraceOptions *options, Scenario *scenario, Goal goal,
                      GError **error) {
    const TraceFormat *format = trace_format_of(options, error);
    if (format == NULL) return;
    reading->format = format->name;
    if (trace_format_is_yaml(format)) return;
    g_autoptr(Workload) workload = workload_new(scenario);
    if (goal == AS_JOBS && trace_read_jobs(format, options, workload, &reading->sink, error)) {
        workload_finish(workload, NULL);
        for (uint32_t i = 0; i < workload->jobs.count; i++)
            put_job(reading->read, scenario, workload->jobs.at[i]);
    }
    if (goal != AS_AGENTS || !trace_read_agents(format, options, scenario, &reading->sink, error))
        return;
    for (uint32_t i = 0; i < scenario->agents.count; i++) {
        const AgentSpec *agent = &scenario->agents.at[i];
        g_string_append_printf(reading->read, "%s %s", agent->name,
                               names_text(scenario->racks, agent->rack));
        put_bag(reading->read, agent->resources);
        put_attributes(reading->read, scenario, agent->attributes);
        g_string_append_c(reading->read, '\n');
    }
}

static void convert(Reading *reading, const TraceOptions *options, GError **error) {
    g_autofree char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    (void)convert_file(options, false, &reading->sink, out, error);
    cr_assert_eq(fclose(out), 0);
    g_string_append(reading->read, text);
}

static void save(const char *path, const char *text, size_t length) {
    cr_assert(g_file_set_contents_full(path, text, (gssize)(length > 0 ? length : strlen(text)),
                                       G_FILE_SET_CONTENTS_NONE, 0600, NULL));
}

static Reading *read_sample(Sample sample, Goal goal) {
    Reading *reading = g_new(Reading, 1);
    *reading =
        (Reading){{keep_warning}, .read = g_string_new(NULL), .warnings = g_string_new(NULL)};
    g_autofree char *folder = g_dir_make_tmp("allocsim-XXXXXX", NULL);
    g_autofree char *prefix = g_strconcat(folder, "/", NULL);
    g_autofree char *path = g_strconcat(prefix, sample.name != NULL ? sample.name : "sample", NULL);
    g_autoptr(Scenario) scenario = scenario_new(ARITHMETIC_FIXED, 3);
    if (sample.cluster != NULL) {
        save(path, sample.cluster, 0);
        TraceOptions options = {.path = path, .format = {.text = "csv"}};
        cr_assert(
            trace_read_agents(trace_format_of(&options, NULL), &options, scenario, NULL, NULL));
    }
    save(path, sample.text, sample.length);
    sample.options.path = path;
    sample.options.format.text = sample.format;
    g_autoptr(GError) error = NULL;
    if (goal == AS_YAML)
        convert(reading, &sample.options, &error);
    else
        read_file(reading, &sample.options, scenario, goal, &error);
    reading->skipped = scenario->rows_skipped;
    reading->repaired = scenario->rows_repaired;
    g_string_replace(reading->warnings, prefix, "", 0);
    if (error != NULL) {
        cr_expect_eq(error->code, ERROR_INPUT, "%s", error->message);
        GString *message = g_string_new(error->message);
        g_string_replace(message, prefix, "", 0);
        reading->error = g_string_free(message, false);
    }
    cr_assert(g_remove(path) == 0 && g_rmdir(folder) == 0);
    return reading;
}

Reading *sample_jobs(Sample sample) {
    return read_sample(sample, AS_JOBS);
}

Reading *sample_agents(Sample sample) {
    return read_sample(sample, AS_AGENTS);
}

Reading *sample_converted(Sample sample) {
    return read_sample(sample, AS_YAML);
}

void reading_free(Reading *reading) {
    g_string_free(reading->read, true);
    g_string_free(reading->warnings, true);
    g_free(reading->error);
    g_free(reading);
}

void expect_read(Reading *reading, const char *expected) {
    cr_expect(reading->error == NULL && strcmp(reading->read->str, expected) == 0,
              "expected\n%s\nbut got\n%s", expected,
              reading->error != NULL ? reading->error : reading->read->str);
    reading_free(reading);
}

void expect_refused(Reading *reading, const char *place, const char *words) {
    const char *error = reading->error != NULL ? reading->error : "no error";
    cr_expect(g_str_has_prefix(error, place) && strstr(error, words) != NULL,
              "expected '%s...%s' but got: %s", place, words, error);
    reading_free(reading);
}

void expect_warning(const Reading *reading, const char *words) {
    cr_expect(strstr(reading->warnings->str, words) != NULL, "no '%s' in: %s", words,
              reading->warnings->str);
}

GByteArray *gzip_text(const char *text) {
    enum { WITH_GZIP_HEADER = 16 + MAX_WBITS };
    z_stream stream = {.next_in = (Bytef *)text, .avail_in = (uInt)strlen(text)};
    cr_assert_eq(deflateInit2(&stream, 1, Z_DEFLATED, WITH_GZIP_HEADER, 8, Z_DEFAULT_STRATEGY),
                 Z_OK);
    GByteArray *bytes = g_byte_array_set_size(g_byte_array_new(),
                                              (guint)deflateBound(&stream, stream.avail_in) + 32);
    stream.next_out = bytes->data;
    stream.avail_out = bytes->len;
    cr_assert_eq(deflate(&stream, Z_FINISH), Z_STREAM_END);
    g_byte_array_set_size(bytes, (guint)stream.total_out);
    (void)deflateEnd(&stream);
    return bytes;
}
