/* `workload.traces`, with the keys that say which of a file's jobs and columns are wanted. */
#include "input/loader/sections.h"

#include "input/text/limits.h"
#include "input/text/spelling.h"

/* A job holds a text for every kept column of every trace, so all are named before any is read. */
static bool name_kept_columns(Loader *loader, const YamlNode *list, GError **error) {
    Names *names = loader->scenario->kept_columns;
    for (uint32_t i = 0; i < node_item_count(list); i++) {
        KeyValue fields[TRACE_KEYS];
        if (!fields_read(node_item(list, i), &trace_keys, fields, error)) return false;
        const YamlNode *keep = fields[TRACE_KEEP].node;
        for (uint32_t k = 0; k < node_item_count(keep); k++)
            if (names_intern(names, node_item(keep, k)->text) >= MAX_KEPT_COLUMNS)
                return fail_at(error, keep->place, "too many kept columns; the limit is %d",
                               MAX_KEPT_COLUMNS);
    }
    return true;
}

static TraceWords read_kept(Loader *loader, const YamlNode *keep) {
    TraceWord *words = ARENA_NEW(loader->arena, TraceWord, node_item_count(keep) + 1);
    for (uint32_t i = 0; i < node_item_count(keep); i++)
        words[i] = (TraceWord){node_item(keep, i)->text, node_item(keep, i)->place};
    return (TraceWords){words, node_item_count(keep)};
}

static bool read_one(Loader *loader, const YamlNode *entry, GError **error) {
    KeyValue fields[TRACE_KEYS];
    TraceOptions options;
    if (!read_file_options(loader, entry, &options, error) ||
        !fields_read(entry, &trace_keys, fields, error))
        return false;
    if (fields[FILE_SHUFFLE].node != NULL)
        return fail_at(error, fields[FILE_SHUFFLE].place,
                       "`shuffle` is for a `cluster`; remove it here");
    const Workload *workload = loader->input->workload;
    TraceCut cut = {.first = workload->jobs.count,
                    .window = fields[TRACE_WINDOW].as.time,
                    .resample = fields[TRACE_RESAMPLE].as.time,
                    .place = entry->place};
    if (fields[TRACE_FROM].node != NULL) {
        cut.limit = options.limit;
        options.limit = 0;
    }
    options.keep = read_kept(loader, fields[TRACE_KEEP].node);
    if (!read_or_reuse_trace(loader, entry, &options, error)) return false;
    for (ResourceId r = 0; r < MAX_RESOURCES; r++) note_asked(loader, r, workload->first_asked[r]);
    cut.count = workload->jobs.count - cut.first;
    VECTOR_PUSH(loader->input->cuts, cut);
    return true;
}

bool read_traces(Loader *loader, const YamlNode *list, GError **error) {
    if (!name_kept_columns(loader, list, error)) return false;
    for (uint32_t i = 0; i < node_item_count(list); i++)
        if (!read_one(loader, node_item(list, i), error)) return false;
    return true;
}

/* The date of the time 0 of the cut's jobs; TIME_UNSET if they have none. */
static Time origin_of(const Workload *workload, const TraceCut *cut) {
    for (uint32_t i = 0; i < workload->traces.count; i++)
        if (workload->traces.at[i].first == cut->first)
            return workload_trace_origin(workload, workload->traces.at[i]);
    return TIME_UNSET;
}

/* A date before the origin gives a time below 0. */
static bool read_end(const KeyValue *field, const char *name, Time origin, Time *time,
                     GError **error) {
    DateReadings date = {0};
    *time = TIME_UNSET;
    if (field->node == NULL || time_parse(field->text, time, NULL)) return true;
    if (!date_parse(field->text, &date) || date.day_first != date.month_first)
        return fail_at(error, field->place,
                       "%s: '%s' is neither a time nor a date; write 21d or 2024-01-31T12:00:00Z",
                       name, field->text);
    *time = date.day_first - origin;
    return origin != TIME_UNSET ||
           fail_at(error, field->place,
                   "`%s` is a date, but the trace has no dates; write a time such as 21d", name);
}

/* So that `from` may be a date before the first job, which is at time 0. */
static void start_earlier(const Workload *workload, TraceCut *cut) {
    for (uint32_t i = 0; i < cut->count; i++)
        workload->jobs.at[cut->first + i]->submit -= cut->from;
    if (cut->to != TIME_UNSET) cut->to -= cut->from;
    cut->from = 0;
}

static bool read_fill(Loader *loader, const YamlNode *node, TraceCut *cut, GError **error) {
    if (node == NULL) return true;
    const YamlNode *pairs = read_pairs(loader, node, "fill", error);
    if (pairs == NULL) return false;
    double share = 0;
    if (pairs->count != 1 || !read_percentage(pairs->members->value->text, &share) || share <= 0)
        return fail_at(error, node->place,
                       "`fill` takes one resource and a percentage above 0, such as {gpus: 130%%}");
    if (cut->window > 0 || cut->resample > 0)
        return fail_at(error, node->place,
                       "`fill` draws the jobs itself; remove `window` and `resample`");
    double capacity[MAX_RESOURCES];
    cluster_capacity(loader->scenario, false, capacity);
    cut->filled = space_find_resource(loader->scenario->space, pairs->members->key);
    cut->fill = cut->filled != NO_RESOURCE ? share * capacity[cut->filled] : 0;
    return cut->fill > 0 || fail_at(error, pairs->members->place,
                                    "no agent has any '%s' to fill; name a resource of the cluster",
                                    pairs->members->key);
}

bool read_trace_cuts(Loader *loader, const YamlNode *list, GError **error) {
    LoadedInput *input = loader->input;
    uint32_t kept = 0;
    Time *start_date = &loader->scenario->slurm->start_date;
    *start_date = MAX(workload_origin(input->workload), 0);
    if (*start_date == 0 && loader->dated_begin.file != NULL)
        return fail_at(error, loader->dated_begin,
                       "--begin is a date, but no trace has dates; write a time such as 21d");
    for (uint32_t i = 0; i < input->cuts.count; i++) {
        TraceCut cut = input->cuts.at[i];
        KeyValue fields[TRACE_KEYS];
        if (!fields_read(node_item(list, i), &trace_keys, fields, error)) return false;
        const KeyValue *from = &fields[TRACE_FROM];
        const KeyValue *to = &fields[TRACE_TO];
        if (!read_fill(loader, fields[TRACE_FILL].node, &cut, error)) return false;
        if (from->node == NULL && to->node == NULL && cut.window == 0 && cut.resample == 0 &&
            cut.fill == 0)
            continue;
        Time origin = origin_of(input->workload, &cut);
        if (!read_end(from, "from", origin, &cut.from, error) ||
            !read_end(to, "to", origin, &cut.to, error))
            return false;
        if (from->node != NULL && to->node != NULL && cut.to <= cut.from)
            return fail_at(error, to->place, "`to` is not after `from`; make it later");
        if (from->node != NULL && origin != TIME_UNSET) *start_date = origin + cut.from;
        if (from->node != NULL && cut.from < 0) start_earlier(input->workload, &cut);
        if (!trace_cut_check(&cut, input->workload, error)) return false;
        input->cuts.at[kept++] = cut;
    }
    input->cuts.count = kept;
    return true;
}
