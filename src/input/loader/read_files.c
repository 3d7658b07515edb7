#include "input/loader/sections.h"

#include "base/file.h"
#include "input/text/spelling.h"
#include "input/traces/earliest.h"
#include "input/traces/split.h"
#include "input/yaml/builder.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

char *folder_of(const Loader *loader, const YamlNode *path) {
    if (path->place.line != 0) return g_path_get_dirname(path->place.file);
    /* From the command line: the current folder, or failing that the scenario's. */
    g_autofree char *folder = g_path_get_dirname(loader->path);
    g_autofree char *beside = g_build_filename(folder, path->text, NULL);
    bool only_beside = access(path->text, F_OK) != 0 && access(beside, F_OK) == 0;
    return only_beside ? g_steal_pointer(&folder) : g_strdup(".");
}

void note_file(Loader *loader, const YamlNode *node, const char *path) {
    GPtrArray *files = loader->loaded->files;
    if (!g_ptr_array_find_with_equal_func(files, path, g_str_equal, NULL))
        g_ptr_array_add(files, g_strdup(path));
    /* The file keeps its own name, which tells its format, even if it is a link. */
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *real_folder =
        path_is_in_memory(path) ? g_strdup(folder) : realpath(folder, NULL);
    g_hash_table_insert(loader->input->real_paths, (YamlNode *)node,
                        g_canonicalize_filename(name, real_folder));
}

const char *read_path(Loader *loader, const YamlNode *node, GError **error) {
    g_autofree char *folder = folder_of(loader, node);
    g_autofree char *path = g_path_is_absolute(node->text) || strcmp(folder, ".") == 0
                                ? g_strdup(node->text)
                                : g_build_filename(folder, node->text, NULL);
    if (!path_is_in_memory(path) && access(path, R_OK) != 0)
        return fail_null_at(error, node->place,
                            "cannot read '%s': %s; a path is relative to the file that names it",
                            path, g_strerror(errno));
    note_file(loader, node, path);
    return arena_text(loader->arena, path);
}

/* `defaults: {resources: {cpus: 1}}` means the same as `defaults: {cpus: 1}`. */
static const YamlNode *lift_resources(Loader *loader, const YamlNode *node) {
    const YamlNode *resources = node_get(node, "resources");
    if (resources == NULL || resources->kind != NODE_MAP) return node;
    YamlNode *lifted = node_copy(loader->arena, resources);
    NODE_FOREACH (member, node)
        if (member->value != resources) node_put(loader->arena, lifted, member->key, member->value);
    return lifted;
}

static bool read_option_pairs(Loader *loader, const KeyValue *fields, unsigned key,
                              TracePairs *pairs, GError **error) {
    if (fields[key].node == NULL) return true;
    const YamlNode *map = read_pairs(loader, lift_resources(loader, fields[key].node),
                                     file_keys.keys[key].name, error);
    if (map == NULL) return false;
    TracePair *next = ARENA_NEW(loader->arena, TracePair, map->count);
    *pairs = (TracePairs){next, map->count};
    NODE_FOREACH (member, map)
        *next++ = (TracePair){member->key, member->value->text, member->place};
    return true;
}

static TraceWord word_of(const KeyValue *field) {
    return (TraceWord){field->text, field->place};
}

bool read_file_options(Loader *loader, const YamlNode *entry, TraceOptions *options,
                       GError **error) {
    KeyValue fields[TRACE_KEYS];
    if (!fields_read(entry, &trace_keys, fields, error)) return false;
    g_autoptr(GString) columns = g_string_new(NULL);
    for (uint32_t i = 0; i < node_item_count(fields[FILE_FIELDS].node); i++)
        g_string_append_printf(columns, "%s%s", i > 0 ? "," : "",
                               node_item(fields[FILE_FIELDS].node, i)->text);
    *options = (TraceOptions){
        .path = read_path(loader, fields[FILE_PATH].node, error),
        .place = fields[FILE_PATH].place,
        .format = word_of(&fields[FILE_FORMAT]),
        .fields = {columns->len == 0 ? NULL : arena_text(loader->arena, columns->str),
                   fields[FILE_FIELDS].place},
        .include = word_of(&fields[FILE_INCLUDE]),
        .bound = word_of(&fields[TRACE_BOUND]),
        .dates = word_of(&fields[FILE_DATES]),
        .decimal = word_of(&fields[FILE_DECIMAL]),
        .encoding = word_of(&fields[FILE_ENCODING]),
        .limit = (uint64_t)fields[FILE_LIMIT].as.integer,
        .strict = loader->options->strict,
    };
    return options->path != NULL &&
           read_option_pairs(loader, fields, FILE_COLUMNS, &options->columns, error) &&
           read_option_pairs(loader, fields, FILE_DEFAULTS, &options->defaults, error) &&
           read_option_pairs(loader, fields, FILE_SCALE, &options->scale, error) &&
           read_option_pairs(loader, fields, FILE_SPLIT, &options->split, error);
}

const TraceFormat *read_file_entry(Loader *loader, const YamlNode *entry, TraceOptions *options,
                                   GError **error) {
    return read_file_options(loader, entry, options, error) ? trace_format_of(options, error)
                                                            : NULL;
}

typedef struct {
    YamlItemSink sink;
    Loader *loader;
    SplitRule split;
    EarliestJobs earliest; /* Of nodes, if there is a `limit`. */
    Time origin;           /* Or TIME_UNSET. */
} YamlTrace;

static bool keep_job(void *context, JobSpec *job, GError **error) {
    YamlTrace *trace = context;
    for (uint32_t i = 0; trace->split.widest != NULL && i < job->stage_count; i++)
        if (!split_stage(&trace->split, trace->loader->scenario, &job->stages[i], error))
            return error_locate(error, job->place);
    return workload_add_job(trace->loader->input->workload, job, error);
}

static YamlNode *hold_node(HeldJob *held, const YamlNode *node) {
    if (node->lasting) return (YamlNode *)node;
    YamlNode *copy = held_job_copy(held, node, sizeof *node);
    copy->text = held_job_copy_text(held, node->text);
    copy->members = held_job_copy(held, node->members, sizeof(YamlMember) * node->count);
    for (uint32_t i = 0; i < node->count; i++) {
        copy->members[i].key = held_job_copy_text(held, node->members[i].key);
        copy->members[i].value = hold_node(held, node->members[i].value);
    }
    return copy;
}

static bool take_job(YamlItemSink *sink, YamlNode *list G_GNUC_UNUSED, const YamlNode *item,
                     GError **error) {
    YamlTrace *trace = (YamlTrace *)sink;
    if (trace->earliest.limit == 0) return read_job(trace->loader, item, keep_job, trace, error);
    KeyValue fields[JOB_KEYS];
    if (!fields_read(item, &job_keys, fields, error)) return false;
    HeldJob *held = earliest_offer(&trace->earliest, fields[JOB_SUBMIT].as.time);
    if (held != NULL) held->job = hold_node(held, item);
    return true;
}

static bool read_origin(YamlTrace *trace, const YamlNode *node, GError **error) {
    DateReadings date = {0};
    if (node == NULL) return true;
    if (!expect_scalar(node, "origin", error)) return false;
    if (!date_parse(node->text, &date) || date.day_first != date.month_first)
        return fail_at(error, node->place, "`origin` is no date; write 2024-01-31T12:00:00Z");
    if (trace->origin != TIME_UNSET && trace->origin != date.day_first)
        return fail_at(error, node->place,
                       "the file has another `origin` above; give each part a file of its own");
    trace->origin = date.day_first;
    return true;
}

/* A document is a list of jobs, a mapping with `jobs`, or one job. Most lists are empty by now. */
static bool take_document(YamlTrace *trace, const YamlNode *root, GError **error) {
    const YamlNode *jobs = node_is_null(root) ? NULL : root;
    if (node_member(root, "jobs") != NULL) {
        jobs = node_get(root, "jobs");
        NODE_FOREACH (member, root)
            if (strcmp(member->key, "jobs") != 0 && strcmp(member->key, "format") != 0 &&
                strcmp(member->key, "origin") != 0 && !key_holds_anchors(member->key))
                return fail_at(error, member->place,
                               "unknown key '%s' in a trace; it holds only `jobs` and `origin`",
                               member->key);
        if (!read_origin(trace, node_get(root, "origin"), error)) return false;
    }
    for (uint32_t i = 0; i < node_item_count(jobs); i++)
        if (!take_job(&trace->sink, NULL, node_item(jobs, i), error)) return false;
    return true;
}

static bool read_documents(YamlTrace *trace, YamlBuilder *builder, GError **error) {
    g_auto(Arena) document = {0};
    for (bool is_first = true;; is_first = false, arena_reset(&document)) {
        YamlNode *root = NULL;
        if (!yaml_builder_next(builder, &document, &root, error)) return false;
        if (root == NULL && is_first)
            return fail_at(error, (Place){builder->events.origin.file, 1, 1},
                           "the file is empty; expected jobs, or `jobs: []` for none");
        if (root == NULL) break;
        if (!take_document(trace, root, error)) return false;
    }
    earliest_finish(&trace->earliest);
    for (uint32_t i = 0; i < trace->earliest.held.count; i++)
        if (!read_job(trace->loader, trace->earliest.held.at[i].job, keep_job, trace, error))
            return false;
    return true;
}

bool read_yaml_trace(Loader *loader, const TraceOptions *options, GError **error) {
    static const char *const jobs_path[] = {"jobs", NULL};
    YamlTrace trace = {.sink = {jobs_path, true, take_job},
                       .loader = loader,
                       .earliest = {.limit = options->limit},
                       .origin = TIME_UNSET};
    g_auto(Arena) anchored = {0};
    g_auto(YamlBuilder) builder = {.lasting = &anchored, .sink = &trace.sink};
    Workload *workload = loader->input->workload;
    uint32_t before = workload->jobs.count;
    bool read = split_parse(loader->scenario, options->split, &trace.split, error) &&
                yaml_events_open(&builder.events, options->path, options->encoding.text, error) &&
                read_documents(&trace, &builder, error);
    earliest_clear(&trace.earliest);
    if (!read) return false;
    workload_end_trace(workload, workload->jobs.count - before, trace.origin);
    if (workload->jobs.count == before)
        warn_at(loader->options->warnings, options->place, "'%s' holds no jobs", options->path);
    return true;
}
