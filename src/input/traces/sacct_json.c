/* `sacct --json`: each job is made into the row that `--parsable2` would have printed. Since Slurm
 * 23.02 a number may be {"set": true, "infinite": false, "number": 5}, and a state is a list. */
#include "input/traces/json_paths.h"
#include "input/traces/sacct_log.h"

#include <string.h>

/* What is no cell as it stands, after those that are. */
enum {
    ARRAY_ID = SACCT_FRAMEWORK,
    ARRAY_TASK,
    HET_ID,
    HET_OFFSET,
    TRES_TYPE,
    TRES_NAME,
    TRES_AMOUNT,
    MEMBERS,
};

#define NO_VAL "4294967294" /* Slurm's mark for a number that is not set. */

/* clang-format off */
static const struct {
    const char *path; /* Within a job. */
    unsigned member;
} paths[] = {
    {"job_id", SACCT_JOB_ID}, {"user", SACCT_USER}, {"account", SACCT_ACCOUNT}, {"qos", SACCT_QOS},
    {"partition", SACCT_PARTITION}, {"reservation.name", SACCT_RESERVATION},
    {"state.current", SACCT_STATE}, {"nodes", SACCT_NODE_LIST}, {"allocation_nodes", SACCT_NNODES},
    {"required.CPUs", SACCT_REQ_CPUS}, {"time.submission", SACCT_SUBMIT},
    {"time.eligible", SACCT_ELIGIBLE}, {"time.start", SACCT_START}, {"time.end", SACCT_END},
    {"time.elapsed", SACCT_ELAPSED_RAW}, {"time.limit", SACCT_TIMELIMIT_RAW},
    {"array.job_id", ARRAY_ID}, {"array.task_id", ARRAY_TASK},
    {"het.job_id", HET_ID}, {"het.job_offset", HET_OFFSET},
    {"tres.allocated.type", TRES_TYPE}, {"tres.requested.type", TRES_TYPE},
    {"tres.allocated.name", TRES_NAME}, {"tres.requested.name", TRES_NAME},
    {"tres.allocated.count", TRES_AMOUNT}, {"tres.requested.count", TRES_AMOUNT},
};
/* clang-format on */

typedef struct {
    SacctRows *rows;
    void (*take)(void *context);
    void *context;
    GString *texts[MEMBERS];
    bool is_unset[MEMBERS], is_infinite[MEMBERS];
    uint32_t line; /* Of the job's first value. */
    bool has_jobs;
} JsonLog;

static void keep_value(JsonLog *log, const char *path, const char *text) {
    for (size_t i = 0; i < G_N_ELEMENTS(paths); i++) {
        if (*path != *paths[i].path || !g_str_has_prefix(path, paths[i].path)) continue;
        const char *rest = path + strlen(paths[i].path);
        unsigned member = paths[i].member;
        if (strcmp(rest, ".set") == 0) log->is_unset[member] = *text == 'f';
        if (strcmp(rest, ".infinite") == 0) log->is_infinite[member] = *text == 't';
        if ((*rest == '\0' || strcmp(rest, ".number") == 0) && log->texts[member]->len == 0)
            g_string_assign(log->texts[member], text);
    }
}

static void forget(JsonLog *log, unsigned first) {
    for (unsigned member = first; member < MEMBERS; member++) {
        g_string_truncate(log->texts[member], 0);
        log->is_unset[member] = log->is_infinite[member] = false;
    }
}

/* A negative count is Slurm's way to say that it has none. */
static void end_tres(JsonLog *log, GString *list) {
    const GString *name = log->texts[TRES_NAME];
    if (g_ascii_isdigit(*log->texts[TRES_AMOUNT]->str) && list->len < MAX_ROW_LENGTH)
        g_string_append_printf(list, "%s%s%s%s=%s", list->len > 0 ? "," : "",
                               log->texts[TRES_TYPE]->str, name->len > 0 ? "/" : "", name->str,
                               log->texts[TRES_AMOUNT]->str);
    forget(log, TRES_TYPE);
}

static bool is_given(const JsonLog *log, unsigned member) {
    const char *text = log->texts[member]->str;
    return *text != '\0' && !log->is_unset[member] && strcmp(text, NO_VAL) != 0;
}

static bool is_above_zero(const JsonLog *log, unsigned member) {
    return is_given(log, member) && strcmp(log->texts[member]->str, "0") != 0;
}

static void write_date(JsonLog *log, SacctField field) {
    int64_t seconds = 0;
    if (!is_above_zero(log, field)) g_string_assign(log->texts[field], "Unknown");
    if (!integer_parse(log->texts[field]->str, &seconds)) return;
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(CLAMP(seconds, 0, UINT32_MAX));
    g_autofree char *text = g_date_time_format_iso8601(date);
    g_string_assign(log->texts[field], text);
}

static void end_job(JsonLog *log) {
    GString **texts = log->texts;
    if (is_above_zero(log, ARRAY_ID) && is_given(log, ARRAY_TASK))
        g_string_printf(texts[SACCT_JOB_ID], "%s_%s", texts[ARRAY_ID]->str, texts[ARRAY_TASK]->str);
    else if (is_above_zero(log, HET_ID) && is_given(log, HET_OFFSET))
        g_string_printf(texts[SACCT_JOB_ID], "%s+%s", texts[HET_ID]->str, texts[HET_OFFSET]->str);
    if (!is_above_zero(log, SACCT_RESERVATION)) g_string_truncate(texts[SACCT_RESERVATION], 0);
    for (SacctField field = SACCT_SUBMIT; field <= SACCT_END; field++) write_date(log, field);
    if (log->is_infinite[SACCT_TIMELIMIT_RAW] ||
        g_str_equal(texts[SACCT_TIMELIMIT_RAW]->str, "4294967295"))
        g_string_assign(texts[SACCT_TIMELIMIT_RAW], "UNLIMITED");
    else if (!is_above_zero(log, SACCT_TIMELIMIT_RAW))
        g_string_assign(texts[SACCT_TIMELIMIT_RAW], "Partition_Limit");

    RowReader *reader = &log->rows->sheet.rows;
    reader->line = log->line;
    reader->cells.count = 0;
    for (SacctField field = 0; field < SACCT_FRAMEWORK; field++)
        VECTOR_PUSH(reader->cells, (RowCell){texts[field]->str, (uint32_t)texts[field]->len});
    log->take(log->context);
    forget(log, 0);
    log->line = 0;
}

static bool visit(void *context, const char *path, const char *text, Place place, GError **error) {
    (void)error; /* That is the sheet's. */
    JsonLog *log = context;
    bool ends_job = text == NULL && strcmp(path, "jobs") == 0;
    if (!ends_job && !g_str_has_prefix(path, "jobs.")) return true;
    log->has_jobs = true;
    if (log->line == 0) log->line = place.line;
    if (ends_job)
        end_job(log);
    else if (text != NULL)
        keep_value(log, path + strlen("jobs."), text);
    else if (strcmp(path, "jobs.tres.allocated") == 0)
        end_tres(log, log->texts[SACCT_ALLOC_TRES]);
    else if (strcmp(path, "jobs.tres.requested") == 0)
        end_tres(log, log->texts[SACCT_REQ_TRES]);
    return sheet_ok(&log->rows->sheet);
}

void sacct_json_read(SacctRows *rows, Import *import, void (*take)(void *context), void *context) {
    JsonLog log = {rows, take, .context = context};
    sacct_open(rows, import, true);
    if (import->options->keep.count > 0)
        fail_at(sheet_error(&rows->sheet), import->options->keep.at->place,
                "JSON has no columns to keep; export with --parsable2");
    if (!sheet_ok(&rows->sheet)) return;
    row_reader_from_file(&rows->sheet.rows, import->file, import->path, '|');
    for (unsigned i = 0; i < MEMBERS; i++) log.texts[i] = g_string_new(NULL);
    if (json_read_paths(import, visit, &log, &rows->sheet.error) && !log.has_jobs)
        fail_at(&rows->sheet.error, import_place(import, 1),
                "this JSON has nothing under \"jobs\"; expected what `sacct --json` prints");
    for (unsigned i = 0; i < MEMBERS; i++) g_string_free(log.texts[i], true);
}
