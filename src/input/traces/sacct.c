/* `sacct`: Slurm's accounting records, as `sacct --parsable2` prints them. */
#include "input/limits.h"
#include "input/traces/cells.h"
#include "input/traces/formats.h"
#include "input/traces/spelling.h"

#include <string.h>

/* Slurm marks memory per cpu with this bit, and some versions print it as part of the number. */
#define PER_CPU_FLAG ((Int128)1 << 31)

#define EXPORT                                                                                     \
    "`sacct --parsable2 --allocations "                                                            \
    "--format=JobID,User,Submit,Elapsed,Timelimit,NNodes,NCPUS,AllocTRES`"

typedef enum {
    JOB_ID,
    JOB_ID_RAW,
    USER,
    SUBMIT,
    START,
    END,
    ELAPSED,
    ELAPSED_RAW,
    TIMELIMIT,
    TIMELIMIT_RAW,
    NNODES,
    ALLOC_NODES,
    REQ_NODES,
    NCPUS,
    ALLOC_CPUS,
    REQ_CPUS,
    REQ_MEM,
    ALLOC_TRES,
    REQ_TRES,
    JOB_NAME,
    COMMENT,
    SUBMIT_LINE,
    WORK_DIR,
    CONSTRAINTS, /* Users' text, which may hold a |. */
    FIELD_COUNT,
} Field;

static const char *const field_names[FIELD_COUNT + 1] = {
    "JobID",      "JobIDRaw",  "User",         "Submit",    "Start",      "End",      "Elapsed",
    "ElapsedRaw", "Timelimit", "TimelimitRaw", "NNodes",    "AllocNodes", "ReqNodes", "NCPUS",
    "AllocCPUS",  "ReqCPUS",   "ReqMem",       "AllocTRES", "ReqTRES",    "JobName",  "Comment",
    "SubmitLine", "WorkDir",   "Constraints",  NULL};

typedef struct {
    Sheet sheet;
    const Column *columns[FIELD_COUNT];
    const Column *framework, *role;
    Names *ids;
    VECTOR(uint32_t) uses; /* Of each id. */
} Records;

/* For the whole job, over all of its nodes. */
typedef struct {
    Decimal cpus, mem, gpus, nodes;
} Usage;

static const char *text_of(Records *records, Field field) {
    return sheet_text(&records->sheet, records->columns[field]);
}

/* Slurm writes a word where it has no value: Unknown, None, UNLIMITED, Partition_Limit. */
static bool is_known(Records *records, Field field) {
    return strpbrk(text_of(records, field), "0123456789") != NULL;
}

static bool has_column(const Records *records, Field field) {
    return column_has_values(records->columns[field]);
}

/* [D-]HH:MM:SS, or MM:SS, which is how Slurm reads two fields. */
static bool parse_span(const char *text, Time *span) {
    const char *colon = strchr(text, ':');
    if (colon == NULL) return false;
    if (colon != strrchr(text, ':')) return time_parse(text, span, NULL);
    g_autofree char *whole =
        strchr(text, '-') != NULL ? g_strconcat(text, ":00", NULL) : g_strconcat("00:", text, NULL);
    return time_parse(whole, span, NULL);
}

/* From the field or from its Raw twin, which counts in `raw_unit`. TIME_UNSET if neither tells. */
static Time read_span(Records *records, Field field, Field raw, Time raw_unit) {
    Sheet *sheet = &records->sheet;
    Time span = TIME_UNSET;
    if (is_known(records, field) && !parse_span(text_of(records, field), &span))
        sheet_refuse(sheet, records->columns[field],
                     "is not a length of time; expected [D-]HH:MM:SS");
    if (span == TIME_UNSET && is_known(records, raw))
        span = sheet_integer(sheet, records->columns[raw], 0, TIME_LIMIT / raw_unit) * raw_unit;
    return span;
}

static Time read_elapsed(Records *records) {
    Time elapsed = read_span(records, ELAPSED, ELAPSED_RAW, TIME_SECOND);
    if (elapsed != TIME_UNSET || !is_known(records, START) || !is_known(records, END))
        return elapsed;
    Time start = sheet_instant(&records->sheet, records->columns[START]);
    Time end = sheet_instant(&records->sheet, records->columns[END]);
    return end >= start ? end - start : TIME_UNSET;
}

/* A number that may end in K, M, G, T or P, counted in `unit`: 'M' for memory, and ' ' for things.
 * Returns what follows, or NULL. */
static const char *scan_size(const char *text, char unit, Decimal *size) {
    static const char units[] = " KMGTP";
    const char *rest = decimal_scan(text, size);
    if (rest == NULL || size->digits < 0 || size->digits > INT64_MAX) return NULL;
    const char *written = *rest != '\0' ? strchr(units + 1, *rest) : NULL;
    if (written == NULL) return rest;
    ptrdiff_t steps = written - strchr(units, unit);
    if (steps < 0) *size = (Decimal){size->digits * 9765625, size->exponent - 10}; /* 1/1024 */
    for (; steps > 0; steps--) size->digits *= 1024;
    return rest + 1;
}

static void fill_from(Decimal *amount, Decimal more) {
    if (amount->digits == 0) *amount = more;
}

/* "cpu=8,mem=62.50G,node=2,gres/gpu=2". It fills in only what is still unknown. */
static void read_tres(Records *records, Field field, Usage *usage) {
    g_auto(GStrv) items = g_strsplit(text_of(records, field), ",", -1);
    Decimal typed_gpus = {0}; /* gres/gpu:a100=2 repeats gres/gpu, where a site counts both. */
    for (char **item = items; *item != NULL; item++) {
        char *value = strchr(g_strstrip(*item), '=');
        if (value == NULL) continue;
        *value++ = '\0';
        Decimal *amount = NULL;
        Decimal size = {0};
        if (strcmp(*item, "cpu") == 0)
            amount = &usage->cpus;
        else if (strcmp(*item, "mem") == 0)
            amount = &usage->mem;
        else if (strcmp(*item, "node") == 0)
            amount = &usage->nodes;
        else if (strcmp(*item, "gres/gpu") == 0)
            amount = &usage->gpus;
        else if (!g_str_has_prefix(*item, "gres/gpu:"))
            continue;
        const char *rest = scan_size(value, amount == &usage->mem ? 'M' : ' ', &size);
        if (rest == NULL || *rest != '\0')
            sheet_refuse(&records->sheet, records->columns[field],
                         "has a bad amount of %s; expected a list such as cpu=8,mem=16G", *item);
        else if (amount != NULL)
            fill_from(amount, size);
        else if (size.exponent == 0)
            typed_gpus.digits += size.digits;
    }
    fill_from(&usage->gpus, typed_gpus);
}

static void read_count(Records *records, Field field, Decimal *count) {
    if (count->digits != 0 || *text_of(records, field) == '\0') return;
    const char *rest =
        scan_size(sheet_number_text(&records->sheet, records->columns[field]), ' ', count);
    if (rest != NULL && (*rest == '\0' || *rest == '-')) return; /* A job may ask for 2-4 nodes. */
    *count = (Decimal){0};
    sheet_refuse(&records->sheet, records->columns[field],
                 "is not a count; expected a number such as 8");
}

/* A count as a whole number up to `most`; -1 if it is more. */
static int64_t whole_count(Decimal count, int64_t most) {
    Int128 whole = 0;
    return decimal_to_whole(count, 0, &whole) && whole <= most ? (int64_t)whole : -1;
}

/* 4000Mc is per cpu and 62.50Gn per node. Since Slurm 21.08 it has no letter, and is the job's. */
static void read_requested_memory(Records *records, Usage *usage, int64_t nodes) {
    const Column *column = records->columns[REQ_MEM];
    if (usage->mem.digits != 0 || !is_known(records, REQ_MEM)) return;
    Decimal size = {0};
    const char *per = scan_size(sheet_number_text(&records->sheet, column), 'M', &size);
    if (per == NULL || strlen(per) > 1 || strchr("cn?", *per) == NULL) {
        sheet_refuse(&records->sheet, column,
                     "is not a size; expected one such as 4G, 4000Mc or 62.50Gn");
        return;
    }
    if (size.exponent == 0 && size.digits >= PER_CPU_FLAG && size.digits < 2 * PER_CPU_FLAG) {
        sheet_repair(&records->sheet,
                     "ReqMem holds Slurm's flag for memory per cpu, and is read as that");
        size.digits -= PER_CPU_FLAG;
        per = "c";
    }
    int64_t times = *per == 'n' ? nodes : 1;
    if (*per == 'c') times = whole_count(usage->cpus, INT32_MAX);
    if (times < 0 || __builtin_mul_overflow(size.digits, times, &size.digits))
        sheet_refuse(&records->sheet, column, "is too large for a job; check the row");
    else
        usage->mem = size;
}

/* One task for each node, with an equal part of what the job had. */
static void read_tasks(Records *records, StageSpec *stage) {
    Sheet *sheet = &records->sheet;
    Usage usage = {0};
    read_tres(records, ALLOC_TRES, &usage);
    for (Field field = NNODES; field <= REQ_NODES; field++)
        read_count(records, field, &usage.nodes);
    for (Field field = NCPUS; field <= REQ_CPUS; field++) read_count(records, field, &usage.cpus);
    if (*text_of(records, ALLOC_TRES) == '\0') read_tres(records, REQ_TRES, &usage);
    int64_t nodes = whole_count(usage.nodes, MAX_AGENTS);
    if (nodes < 0) {
        fail_at(sheet_error(sheet), sheet_row_place(sheet),
                "the job has too many nodes; the limit is %d", MAX_AGENTS);
        return;
    }
    stage->tasks = (uint32_t)MAX(nodes, 1);
    read_requested_memory(records, &usage, stage->tasks);
    if (!sheet_ok(sheet)) return;

    Import *import = sheet->import;
    g_autoptr(Bag) demand = NULL;
    if (!import_add_amount(import, &demand, "cpus", usage.cpus, stage->tasks, &sheet->error) ||
        !import_add_amount(import, &demand, "mem", usage.mem, stage->tasks, &sheet->error) ||
        !import_add_amount(import, &demand, "gpus", usage.gpus, stage->tasks, &sheet->error))
        error_locate(&sheet->error, sheet_row_place(sheet));
    else if (demand != NULL)
        stage->demand = scenario_share_bag(import->scenario, demand);
}

/* Whether the cells make sense if the `extra` ones belong to the text in column `index`. */
static bool fits_if_merged(Records *records, uint32_t index, uint32_t extra) {
    static const Field timed[] = {SUBMIT, START, END, ELAPSED};
    for (size_t i = 0; i < G_N_ELEMENTS(timed); i++) {
        uint32_t at = records->columns[timed[i]]->index;
        if (at == NO_ID) continue;
        const char *text = cell_text(&records->sheet.rows.cells.at[at > index ? at + extra : at]);
        DateReadings date = {0};
        Time time = 0;
        bool fits = timed[i] == ELAPSED ? parse_span(text, &time)
                                        : date_parse(text, &date) || time_parse(text, &time, NULL);
        if (!fits && strcmp(text, "Unknown") != 0 && strcmp(text, "None") != 0) return false;
    }
    return true;
}

/* sacct does not quote, so a | in a job's name makes its row too wide. */
static void mend_wide_row(Records *records, uint32_t extra) {
    RowReader *rows = &records->sheet.rows;
    for (Field field = JOB_NAME; field < FIELD_COUNT; field++) {
        uint32_t index = records->columns[field]->index;
        if (index == NO_ID || !fits_if_merged(records, index, extra)) continue;
        Cell *rest = rows->cells.at + index + 1;
        rows->cells.count -= extra;
        memmove(rest, rest + extra, (rows->cells.count - index - 1) * sizeof(Cell));
        sheet_repair(&records->sheet,
                     "the job's name or other text holds the separator, and is read as one field");
        return;
    }
    fail_at(sheet_error(&records->sheet), sheet_row_place(&records->sheet),
            "the row has %u fields too many for its %u columns; check `fields`, and that no text "
            "holds the separator",
            extra, records->sheet.headers->len);
}

/* `sacct --parsable` ends every row in a separator. */
static uint32_t count_extra_cells(Records *records) {
    Sheet *sheet = &records->sheet;
    RowReader *rows = &sheet->rows;
    uint32_t extra = rows->cells.count - sheet->headers->len;
    bool ends_empty = *cell_text(&rows->cells.at[rows->cells.count - 1]) == '\0';
    bool may_trail = !sheet->has_header || sheet->header_cells > sheet->headers->len;
    return extra > 0 && ends_empty && may_trail ? extra - 1 : extra;
}

/* The attempts of a requeued job share its id, and so do jobs from before and after a wrap. */
static char *make_unique_id(Records *records, const char *id) {
    uint32_t index = names_intern(records->ids, id);
    if (index == records->uses.count) VECTOR_PUSH(records->uses, 0);
    uint32_t use = ++records->uses.at[index];
    if (use == 1) return g_strdup(id);
    sheet_repair(&records->sheet,
                 "an earlier row has the same JobID, and this one becomes ID#2, ID#3 and so on");
    return g_strdup_printf("%s#%u", id, use);
}

/* Returns why the row is no job, or NULL. */
static const char *read_row(Records *records) {
    Sheet *sheet = &records->sheet;
    const char *written_id = text_of(records, has_column(records, JOB_ID) ? JOB_ID : JOB_ID_RAW);
    if (strchr(written_id, '.') != NULL)
        return "the row is a step of a job, which its own row covers";
    if (!is_known(records, SUBMIT)) return "the job has no submit time";
    StageSpec stage = stage_spec_default();
    JobSpec job = {.stages = &stage, .stage_count = 1, .place = sheet_row_place(sheet)};
    job.submit = sheet_instant(sheet, records->columns[SUBMIT]);
    stage.gang = true;
    stage.duration = read_elapsed(records);
    if (stage.duration == TIME_UNSET) return "the job has no elapsed time";
    stage.estimate = read_span(records, TIMELIMIT, TIMELIMIT_RAW, 60 * TIME_SECOND);
    read_tasks(records, &stage);
    if (stage.demand == NULL) return "the job asks for no cpus, memory or gpus";

    g_autofree char *id = *written_id != '\0' ? make_unique_id(records, written_id) : NULL;
    job.id = id;
    const Column *framework =
        column_has_values(records->framework) ? records->framework : records->columns[USER];
    if (sheet_ok(sheet))
        (void)import_add_job(sheet->import, &job, sheet_text(sheet, framework),
                             sheet_text(sheet, records->role), &sheet->error);
    return NULL;
}

static void find_columns(Records *records) {
    Sheet *sheet = &records->sheet;
    for (Field field = 0; field < FIELD_COUNT; field++) {
        ColumnKind kind = field >= NNODES && field <= REQ_MEM ? COLUMN_NUMBER : COLUMN_TEXT;
        records->columns[field] = sheet_column(sheet, field_names[field], kind);
    }
    records->framework = sheet_column(sheet, "framework", COLUMN_TEXT);
    records->role = sheet_column(sheet, "role", COLUMN_TEXT);
    sheet_check_keys(sheet);

    bool has_size = false;
    for (Field field = NCPUS; field <= REQ_TRES; field++)
        has_size |= field != REQ_MEM && has_column(records, field);
    const char *missing = NULL;
    if (!has_size) missing = "AllocTRES or NCPUS";
    if (!has_column(records, ELAPSED) && !has_column(records, ELAPSED_RAW) &&
        !(has_column(records, START) && has_column(records, END)))
        missing = "Elapsed";
    if (!has_column(records, SUBMIT)) missing = "Submit";
    if (missing != NULL)
        fail_at(sheet_error(sheet), import_place(sheet->import, MAX(sheet->rows.line, 1U)),
                "there is no column %s; export with " EXPORT, missing);
}

static bool read_jobs(Import *import, GError **error) {
    g_autoptr(Names) ids = names_new();
    Records records = {.ids = ids};
    Sheet *sheet = &records.sheet;
    if (trace_starts_like(import->options, "^-{4,} -{4,}"))
        return fail_at(
            error, import_place(import, 1),
            "this is sacct's aligned table, which cuts long values off; export with " EXPORT);
    sheet_open(sheet, import, field_names, NULL);
    sheet->allows_wide_rows = true;
    find_columns(&records);
    while (!import_is_full(import) && sheet_next(sheet)) {
        uint32_t extra = count_extra_cells(&records);
        if (extra > 0) mend_wide_row(&records, extra);
        const char *fault = read_row(&records);
        if (fault != NULL) sheet_skip(sheet, fault);
    }
    sheet_rebase_dates(sheet);
    g_free(records.uses.at);
    return sheet_close(sheet, error);
}

const TraceFormat sacct_format = {
    .name = "sacct",
    .summary = "Slurm's accounting records, from `sacct --parsable2`",
    .options = "fields columns defaults dates decimal",
    .content_pattern = "^(?=.*\\bJob.?ID)(?=.*(NCPUS|Alloc.?CPUS|Req.?CPUS|TRES\\b))[^:\\n]*$"
                       "|\\A\\s*\\d[\\w.+\\[\\]-]*\\|(.*\\|)?\\d{4}-\\d\\d-\\d\\dT",
    .read_jobs = read_jobs,
};
