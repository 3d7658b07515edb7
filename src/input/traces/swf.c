/* `swf`: the Standard Workload Format of the Parallel Workloads Archive. A row is 18 numbers
 * between spaces, with -1 for unknown. Lines that start with ; are the header. */
#include "input/traces/import.h"

#include "base/inlining.h"

#include <stdlib.h>
#include <string.h>

enum { ID, SUBMIT, WAIT, RUNTIME, ALLOCATED, REQUESTED = 7, ESTIMATE, STATUS = 10, USER };
enum { FIELD_COUNT = 18 };
/* The statuses of a job that was swapped out or checkpointed, and has a row for each part. */
enum { PART_CONTINUED = 2, PART_COMPLETED, PART_FAILED };
enum { REMEMBERED = 1024 };

typedef struct {
    int64_t id, processors, user;
    Time submit, wait, runtime, estimate;
    uint32_t line;
    bool is_part, is_last_part;
} SwfJob;

/* A field that is not a few bare digits and a blank is left as text until it is needed. */
typedef struct {
    char *text;
    int64_t value;
} SwfField;
enum { MOST_DIGITS = 11 };
#define STILL_TEXT INT64_MIN

typedef struct {
    Import *import;
    VECTOR(SwfJob) jobs;
    bool has_parts;
    uint32_t line;
    const char *line_start;
    SwfField fields[FIELD_COUNT];
} SwfLog;

static char *skip_blanks(char *text) {
    while (*text == ' ' || *text == '\t') text++;
    return text;
}

static bool ends_field(char letter) {
    return letter == ' ' || letter == '\n' || letter == '\t';
}

/* Returns where the digits end. */
static inline char *scan_digits(char *at, int64_t *value) {
    uint64_t sum = 0;
    for (uint64_t digit; (digit = (uint64_t)(unsigned char)*at - '0') < 10; at++)
        sum = sum * 10 + digit;
    *value = (int64_t)sum;
    return at;
}

/* Returns how many fields the line has, up to FIELD_COUNT, and moves `*cursor` past them. */
static unsigned scan_fields(char **cursor, SwfField *fields) {
    char *at = *cursor;
    SwfField *field = fields;
    while (field < fields + FIELD_COUNT) {
        field->text = at;
        if (memcmp(at, "-1 ", 3) == 0) { /* More than half of all fields. */
            field++->value = -1;
            at += 3;
            continue;
        }
        at = scan_digits(at, &field->value);
        if ((*at == ' ' || *at == '\t') && at > field->text && at - field->text <= MOST_DIGITS) {
            field++;
            at++;
        } else if (!ends_field(*field->text)) {
            field++->value = STILL_TEXT;
            while (!ends_field(*at)) at++;
        } else if (*(at = skip_blanks(at)) == '\n') {
            break;
        }
    }
    *cursor = at;
    return (unsigned)(field - fields);
}

/* The field x 10^decimals. */
OUT_OF_LINE static bool parse_field(const SwfLog *log, unsigned index, int decimals, int64_t *value,
                                    GError **error) {
    const char *text = log->fields[index].text;
    size_t length = strcspn(text, " \t\n");
    Decimal decimal = {0};
    Int128 whole = 0;
    Int128 fine = 0;
    bool is_number = decimal_scan(text, &decimal) == text + length &&
                     decimal_to_whole(decimal, decimals, &whole) && whole <= TIME_LIMIT &&
                     whole >= -TIME_LIMIT && decimal_to_whole(decimal, 6, &fine);
    *value = (int64_t)whole;
    if (is_number && (decimals > 0 || fine == whole * 1000000)) return true;
    Place place = {log->import->path, log->line, (uint32_t)(text - log->line_start) + 1};
    g_autofree char *shown = g_utf8_make_valid(text, (gssize)MIN(length, 60U));
    return fail_at(error, place, "field %u cannot be '%s'; expected %s, or -1 for unknown",
                   index + 1, shown, decimals > 0 ? "seconds up to 1e11" : "a whole number");
}

static inline bool read_integer(const SwfLog *log, unsigned index, int64_t *value, GError **error) {
    *value = log->fields[index].value;
    return *value != STILL_TEXT || parse_field(log, index, 0, value, error);
}

static inline bool read_time(const SwfLog *log, unsigned index, Time *time, GError **error) {
    if (log->fields[index].value == STILL_TEXT) return parse_field(log, index, 6, time, error);
    *time = log->fields[index].value * TIME_SECOND;
    return true;
}

static int compare_jobs(const void *a, const void *b) {
    const SwfJob *left = a;
    const SwfJob *right = b;
    if (left->submit != right->submit) return left->submit < right->submit ? -1 : 1;
    if (left->id != right->id) return left->id < right->id ? -1 : 1;
    return (left->line > right->line) - (left->line < right->line);
}

static bool read_row(SwfLog *log, GError **error) {
    SwfJob job = {.line = log->line};
    int64_t allocated = 0;
    int64_t status = 0;
    if (!read_integer(log, ID, &job.id, error) || !read_time(log, SUBMIT, &job.submit, error) ||
        !read_time(log, RUNTIME, &job.runtime, error) ||
        !read_integer(log, ALLOCATED, &allocated, error) ||
        !read_integer(log, REQUESTED, &job.processors, error) ||
        !read_time(log, ESTIMATE, &job.estimate, error) ||
        !read_integer(log, USER, &job.user, error))
        return false;
    if (!read_time(log, WAIT, &job.wait, NULL)) job.wait = -1;
    if (job.processors <= 0) job.processors = allocated;
    job.is_part = read_integer(log, STATUS, &status, NULL) && status >= PART_CONTINUED &&
                  status <= PART_FAILED;
    job.is_last_part = job.is_part && status != PART_CONTINUED;
    log->has_parts |= job.is_part;
    VECTOR_PUSH(log->jobs, job);
    return true;
}

/* The rows of a job come together, with any summary before the parts. */
static int compare_parts(const void *a, const void *b) {
    const SwfJob *left = a;
    const SwfJob *right = b;
    if (left->id != right->id) return left->id < right->id ? -1 : 1;
    if (left->is_part != right->is_part) return left->is_part ? 1 : -1;
    return (left->line > right->line) - (left->line < right->line);
}

/* One job for the rows from `first` to `end`, all of which but the first are parts. */
static SwfJob join_rows(const SwfJob *first, const SwfJob *end) {
    SwfJob job = *first;
    Time sum = 0;
    bool is_complete = false;
    for (const SwfJob *part = first + !first->is_part; part < end; part++) {
        sum = MIN(sum + MAX(part->runtime, 0), TIME_LIMIT);
        is_complete |= part->is_last_part;
        if (part->submit >= 0 && (job.submit < 0 || part->submit < job.submit))
            job.submit = part->submit;
        if (job.user < 0) job.user = part->user;
        job.processors = MAX(job.processors, part->processors);
        job.estimate = MAX(job.estimate, part->estimate);
    }
    if (sum == 0) return job;
    job.runtime = is_complete ? sum : MAX(sum, job.runtime);
    job.estimate = MAX(job.estimate, job.runtime); /* A limit binds each part, not their sum. */
    return job;
}

static void join_parts(SwfLog *log) {
    qsort(log->jobs.at, log->jobs.count, sizeof(SwfJob), compare_parts);
    const SwfJob *end = log->jobs.at + log->jobs.count;
    log->jobs.count = 0;
    for (const SwfJob *first = log->jobs.at, *next = first; first < end; first = next) {
        for (next++; next < end && next->id == first->id && next->is_part;) next++;
        log->jobs.at[log->jobs.count++] = join_rows(first, next);
    }
}

static const char *fault_of(const SwfJob *job) {
    if (job->runtime <= 0) return "the runtime is not positive";
    if (job->processors <= 0) return "the job has no processors";
    return job->submit < 0 ? "the submit time is negative" : NULL;
}

/* The cleaning rules that docs/traces.md gives. */
static bool clean_jobs(SwfLog *log, GError **error) {
    if (log->has_parts) join_parts(log);
    uint32_t kept = 0;
    bool is_sorted = true;
    for (uint32_t i = 0; i < log->jobs.count; i++) {
        SwfJob job = log->jobs.at[i];
        if (job.estimate <= 0) job.estimate = job.runtime;
        double processors = (double)MAX(job.processors, 0);
        log->import->work += processors * time_seconds(MAX(job.runtime, 0));
        const char *fault = fault_of(&job);
        if (fault != NULL) {
            if (!import_skip(log->import, job.line, fault, error)) return false;
            import_lose(log->import, processors * time_seconds(MAX(job.runtime, 0)));
            continue;
        }
        if (job.runtime > job.estimate) {
            if (!import_repair(log->import, job.line,
                               "the runtime is above the estimate, and is cut to it", error))
                return false;
            import_lose(log->import, processors * time_seconds(job.runtime - job.estimate));
            job.runtime = job.estimate;
        }
        is_sorted = is_sorted && (kept == 0 || compare_jobs(&log->jobs.at[kept - 1], &job) <= 0);
        log->jobs.at[kept++] = job;
    }
    log->jobs.count = kept;
    if (!is_sorted) qsort(log->jobs.at, kept, sizeof(SwfJob), compare_jobs);
    return true;
}

static bool is_header(const char *line) {
    return *line == ';' || *line == '#';
}

static bool find_kept_fields(Import *import, GError **error) {
    static const char *const names[FIELD_COUNT + 1] = {"job",
                                                       "submit",
                                                       "wait",
                                                       "runtime",
                                                       "processors",
                                                       "cpu_time",
                                                       "memory",
                                                       "requested_processors",
                                                       "requested_time",
                                                       "requested_memory",
                                                       "status",
                                                       "user",
                                                       "group",
                                                       "executable",
                                                       "queue",
                                                       "partition",
                                                       "preceding_job",
                                                       "think_time"};
    TraceWords keep = import->options->keep;
    import->kept_positions = g_new(uint32_t, keep.count);
    for (uint32_t i = 0; i < keep.count; i++) {
        if (choice_parse(keep.at[i].text, names, &import->kept_positions[i], error)) continue;
        g_prefix_error(error, "keep: ");
        return error_locate(error, keep.at[i].place);
    }
    return true;
}

static bool keep_fields(const SwfLog *log, GError **error) {
    for (uint32_t i = 0; i < log->import->options->keep.count; i++) {
        const char *field = log->line_start + strspn(log->line_start, " \t");
        for (uint32_t skipped = 0; skipped < log->import->kept_positions[i]; skipped++) {
            field += strcspn(field, " \t");
            field += strspn(field, " \t");
        }
        g_autofree char *text = g_strndup(field, strcspn(field, " \t\n"));
        if (!import_keep_cell(log->import, log->line, i, text, error)) return false;
    }
    return true;
}

static bool read_lines(SwfLog *log, TextLines lines, GError **error) {
    log->line = lines.first_line;
    for (char *at = lines.text; *at != '\0'; log->line++) {
        log->line_start = at;
        at = skip_blanks(at);
        unsigned count = is_header(at) ? 0 : scan_fields(&at, log->fields);
        if (count > 0 && count < FIELD_COUNT)
            return fail_at(error, import_place(log->import, log->line),
                           "the row has %u of the %d fields of swf; write all of them, between "
                           "spaces, with -1 for unknown",
                           count, FIELD_COUNT);
        if (count > 0 && (!keep_fields(log, error) || !read_row(log, error))) return false;
        at = (*at == '\n' ? at : strchr(at, '\n')) + 1;
    }
    return true;
}

static bool read_log(SwfLog *log, GError **error) {
    TextLines lines = {0};
    while (text_file_read_lines(log->import->file, &lines, error)) {
        if (lines.length == 0) return true;
        if (!read_lines(log, lines, error)) return false;
    }
    return false;
}

static Bag *make_demand(Import *import, int64_t processors, GError **error) {
    g_autoptr(Bag) bag = NULL;
    if (!import_add_amount(import, &bag, "cpus", (Decimal){processors, 0}, error)) return NULL;
    return scenario_share_bag(import->scenario, bag);
}

/* A log has few widths and few users, so what was last made of each is kept by its number. */
typedef struct {
    struct {
        int64_t processors;
        Bag *demand;
    } widths[REMEMBERED];
    struct {
        bool is_known;
        int64_t number;
        AccountId account;
    } users[REMEMBERED];
} Memory;

static bool add_job(Import *import, const SwfJob *row, Memory *memory, GError **error) {
    char id[NUMBER_TEXT_SIZE];
    (void)integer_put(id, row->id);
    StageSpec stage = stage_spec_default();
    JobSpec job = {.id = id,
                   .submit = row->submit,
                   .stages = &stage,
                   .stage_count = 1,
                   .place = import_place(import, row->line),
                   .has_recorded_wait = row->wait >= 0,
                   .recorded_wait = row->wait};
    size_t width = (size_t)row->processors % REMEMBERED;
    if (memory->widths[width].processors != row->processors) {
        memory->widths[width].processors = row->processors;
        memory->widths[width].demand = make_demand(import, row->processors, error);
        if (memory->widths[width].demand == NULL) return error_locate(error, job.place);
    }
    stage.demand = memory->widths[width].demand;
    stage.duration = row->runtime;
    stage.estimate = row->estimate;

    size_t user = (size_t)row->user % REMEMBERED;
    job.account = memory->users[user].account;
    if (memory->users[user].is_known && memory->users[user].number == row->user)
        return import_add_job(import, &job, NULL, NULL, error);
    g_autofree char *framework = row->user < 0
                                     ? g_strdup("user-unknown")
                                     : g_strdup_printf("user-%" G_GINT64_FORMAT, row->user);
    if (!import_add_job(import, &job, framework, "", error)) return false;
    memory->users[user].is_known = true;
    memory->users[user].number = row->user;
    memory->users[user].account = job.account;
    return true;
}

/* The number of a header line such as "; MaxProcs: 100", and its line; 0 if there is none. */
static int64_t header_number(const char *text, const char *key, uint32_t *line) {
    for (*line = 1;; ++*line, text++) {
        const char *word = text + strspn(text, "; \t");
        if (g_ascii_strncasecmp(word, key, strlen(key)) == 0) {
            word += strlen(key);
            return g_ascii_strtoll(word + strspn(word, ": \t"), NULL, 10);
        }
        text = strchr(text, '\n');
        if (text == NULL) return 0;
    }
}

static bool read_jobs(Import *import, GError **error) {
    const char *start = text_file_peek(import->file, error);
    if (start == NULL) return false;
    int64_t origin = header_number(start, "UnixStartTime", &(uint32_t){0});
    if (origin > 0 && origin <= UINT32_MAX) import->origin = UNIX_EPOCH + origin * TIME_SECOND;
    SwfLog log = {.import = import};
    bool ok = find_kept_fields(import, error) && read_log(&log, error) && clean_jobs(&log, error);
    import->is_sorted = true;
    Memory memory = {0};
    for (uint32_t i = 0; ok && i < log.jobs.count && !import_is_full(import); i++)
        ok = add_job(import, &log.jobs.at[i], &memory, error);
    g_free(log.jobs.at);
    return ok;
}

static bool read_agents(Import *import, GError **error) {
    const char *start = text_file_peek(import->file, error);
    if (start == NULL) return false;
    uint32_t line = 0;
    int64_t processors = header_number(start, "MaxProcs", &line);
    if (processors <= 0) {
        processors = header_number(start, "MaxNodes", &line);
        if (processors <= 0)
            return fail_at(
                error, import_place(import, 1),
                "the header does not give the machine's size; add a line such as "
                "'; MaxProcs: 128', or name the file in a scenario that has a `cluster`");
        import_note(import, line, "there is no MaxProcs, so each of MaxNodes counts as one cpu");
    }
    AgentSpec pool = {
        .name = "pool", .rack = import_rack(import, ""), .place = import_place(import, line)};
    pool.resources = make_demand(import, processors, error);
    if (pool.resources == NULL) return error_locate(error, pool.place);
    return import_add_agent(import, pool, error);
}

const TraceFormat swf_format = {
    .name = "swf",
    .summary = "The Standard Workload Format of the Parallel Workloads Archive",
    .options = "",
    .content_pattern =
        "^; *(Version|Computer|MaxProcs|MaxNodes) *:|^[ \\t]*\\d+( +-?[\\d.]+){17} *$",
    .implies_cluster = true,
    .read_jobs = read_jobs,
    .read_agents = read_agents,
};
