/* `google-2011`: the task events and the machine events of Google's clusterdata-2011.
 *
 * The file has no durations. A run is what lies between a task's schedule event and the event
 * that ends it, and becomes a stage of one task that arrives at the last submit event before it. */
#include "input/traces/sheet.h"

#include <stdlib.h>

#define WINDOW_OPENS (600 * TIME_SECOND) /* An event at time 0 happened some time before this. */
#define AFTER_WINDOW INT64_MAX

enum { TASK_SUBMIT, TASK_SCHEDULE, TASK_LAST_END = 6, TASK_LAST_UPDATE = 8 };
enum { MACHINE_ADD, MACHINE_REMOVE, MACHINE_UPDATE };

typedef struct {
    Bag *demand;
    int32_t priority;
} TaskRequest;

/* All are held until the file ends, so they are kept small. */
typedef struct {
    Time time;
    uint32_t task; /* Its index within the job. */
    uint32_t line;
    uint32_t request; /* Of a schedule event: its place in the trace's `requests`. */
    uint32_t kind;
} TaskEvent;

typedef struct {
    int64_t id;
    char *user;
    VECTOR(TaskEvent) events;
    uint32_t last_request;
} GoogleJob;

typedef struct {
    Time arrival, duration;
    const TaskEvent *scheduled;
    uint32_t attempt; /* Among the task's runs that are kept, from 1. */
} Run;

typedef struct {
    Import *import;
    bool includes_cut_runs;
    GPtrArray *jobs; /* In order of first mention. */
    GHashTable *jobs_by_id;
    Time opens, closes;                  /* The window. */
    double cpu_seconds, cut_cpu_seconds; /* Of all runs, and of those that are left out. */
    uint64_t cut_runs;
    VECTOR(TaskRequest) requests;
    VECTOR(Run) runs; /* Of the job at hand. */
} GoogleTrace;

static void free_job(void *job) {
    g_free(((GoogleJob *)job)->user);
    g_free(((GoogleJob *)job)->events.at);
    g_free(job);
}

static void open_sheet(TraceSheet *sheet, Import *import, const char *fields,
                       AmountColumns *amounts, const char *cpus, const char *mem) {
    static const char *const resources[] = {"cpus", "mem", NULL};
    Decimal scale[] = {{64, 0}, {(Int128)256 * 1024, 0}};
    sheet_open(sheet, import, (const char *const[]){NULL}, fields);
    (void)import_scale(import, resources, scale, sheet_error(sheet));
    amounts_require(amounts, sheet, cpus, "cpus", scale[0]);
    amounts_require(amounts, sheet, mem, "mem", scale[1]);
}

static GoogleJob *find_job(GoogleTrace *trace, int64_t id, const char *user) {
    GoogleJob *job = g_hash_table_lookup(trace->jobs_by_id, &id);
    if (job != NULL) return job;
    job = g_new0(GoogleJob, 1);
    job->id = id;
    job->user = g_strdup(user);
    g_ptr_array_add(trace->jobs, job);
    g_hash_table_insert(trace->jobs_by_id, &job->id, job);
    return job;
}

/* The tasks of a job mostly ask for the same. */
static uint32_t keep_request(GoogleTrace *trace, GoogleJob *job, TaskRequest request) {
    const TaskRequest *last =
        trace->requests.count > 0 ? &trace->requests.at[job->last_request] : NULL;
    if (last == NULL || last->demand != request.demand || last->priority != request.priority) {
        job->last_request = trace->requests.count;
        VECTOR_PUSH(trace->requests, request);
    }
    return job->last_request;
}

static bool read_events(GoogleTrace *trace, GError **error) {
    TraceSheet sheet;
    g_auto(AmountColumns) amounts = {0};
    open_sheet(&sheet, trace->import,
               "time,missing_info,job_id,task_index,machine_id,event_type,user,scheduling_class,"
               "priority,cpu_request,memory_request,disk_space_request,different_machines",
               &amounts, "cpu_request", "memory_request");
    const SheetColumn *time = sheet_required_column(&sheet, "time", COLUMN_NUMBER);
    const SheetColumn *job_id = sheet_required_column(&sheet, "job_id", COLUMN_NUMBER);
    const SheetColumn *task = sheet_required_column(&sheet, "task_index", COLUMN_NUMBER);
    const SheetColumn *kind = sheet_required_column(&sheet, "event_type", COLUMN_NUMBER);
    const SheetColumn *user = sheet_required_column(&sheet, "user", COLUMN_TEXT);
    const SheetColumn *priority = sheet_column(&sheet, "priority", COLUMN_NUMBER);
    /* Priority comes before any policy, so with it a study would hardly compare policies. */
    bool keeps_priority = priority->is_mapped;
    sheet_check_keys(&sheet);

    GoogleJob *job = NULL;
    while (sheet_next(&sheet)) {
        TaskEvent event = {.line = sheet.rows.line};
        event.time = sheet_integer(&sheet, time, 0, AFTER_WINDOW);
        if (event.time == AFTER_WINDOW) continue;
        if (event.time > TIME_LIMIT) (void)sheet_integer(&sheet, time, 0, TIME_LIMIT);
        if (event.time > 0) trace->opens = MIN(trace->opens, event.time);
        trace->closes = MAX(trace->closes, event.time);
        int64_t id = sheet_integer(&sheet, job_id, 0, INT64_MAX);
        event.task = (uint32_t)sheet_integer(&sheet, task, 0, UINT32_MAX);
        event.kind = (uint32_t)sheet_integer(&sheet, kind, 0, TASK_LAST_UPDATE);
        if (event.kind > TASK_LAST_END) continue;
        if (job == NULL || job->id != id) job = find_job(trace, id, sheet_text(&sheet, user));
        if (event.kind == TASK_SCHEDULE) {
            TaskRequest request = {.demand = amounts_read(&amounts, &sheet)};
            if (keeps_priority && sheet_has(&sheet, priority))
                request.priority =
                    (int32_t)sheet_integer(&sheet, priority, -MAX_PRIORITY, MAX_PRIORITY);
            event.request = keep_request(trace, job, request);
        }
        VECTOR_PUSH(job->events, event);
    }
    return sheet_close(&sheet, error);
}

static int compare_events(const void *a, const void *b) {
    const TaskEvent *left = a;
    const TaskEvent *right = b;
    if (left->task != right->task) return left->task < right->task ? -1 : 1;
    if (left->time != right->time) return left->time < right->time ? -1 : 1;
    return (left->line > right->line) - (left->line < right->line);
}

static int compare_runs(const void *a, const void *b) {
    const Run *left = a;
    const Run *right = b;
    if (left->arrival != right->arrival) return left->arrival < right->arrival ? -1 : 1;
    return compare_events(left->scheduled, right->scheduled);
}

/* `end` is TIME_UNSET if the run outlasts the file. */
static bool close_run(GoogleTrace *trace, Run run, Time end, GError **error) {
    const TaskEvent *scheduled = run.scheduled;
    g_assert(scheduled->request < trace->requests.count && trace->requests.at != NULL);
    const Bag *demand = trace->requests.at[scheduled->request].demand;
    Time start = MAX(scheduled->time, trace->opens);
    run.arrival = MAX(run.arrival, trace->opens);
    run.duration = MAX(end == TIME_UNSET ? trace->closes : end, start) - start;
    if (!trace->includes_cut_runs) {
        double work = demand_cpus(demand) * time_seconds(run.duration);
        trace->cpu_seconds += work;
        if (scheduled->time == 0 || end == TIME_UNSET) {
            trace->cut_cpu_seconds += work;
            trace->cut_runs++;
            return true;
        }
    }
    if (demand == NULL)
        return import_skip(trace->import, scheduled->line, "the run asks for no cpus and no memory",
                           error);
    const Run *last = trace->runs.count > 0 ? &trace->runs.at[trace->runs.count - 1] : NULL;
    run.attempt = last != NULL && last->scheduled->task == scheduled->task ? last->attempt + 1 : 1;
    VECTOR_PUSH(trace->runs, run);
    return true;
}

/* Pairs the events of one task, which are in order of time. */
static bool find_runs(GoogleTrace *trace, const TaskEvent *event, const TaskEvent *end,
                      GError **error) {
    Run open = {0};
    Time submitted = TIME_UNSET;
    for (; event < end; event++) {
        if (event->kind == TASK_SUBMIT) {
            submitted = event->time;
        } else if (event->kind == TASK_SCHEDULE) {
            if (open.scheduled != NULL &&
                !import_skip(trace->import, open.scheduled->line,
                             "the task is scheduled again before this run ends", error))
                return false;
            open = (Run){.arrival = submitted != TIME_UNSET ? submitted : event->time,
                         .scheduled = event};
        } else if (open.scheduled != NULL) {
            if (!close_run(trace, open, event->time, error)) return false;
            open.scheduled = NULL;
        }
    }
    return open.scheduled == NULL || close_run(trace, open, TIME_UNSET, error);
}

static bool add_runs(GoogleTrace *trace, const GoogleJob *source, GError **error) {
    enum { NAME_SIZE = 24 };
    uint32_t count = trace->runs.count;
    qsort(trace->runs.at, count, sizeof(Run), compare_runs);
    g_autofree StageSpec *stages = g_new(StageSpec, count);
    g_autofree char *names = g_malloc((size_t)count * NAME_SIZE + NUMBER_TEXT_SIZE);
    char id[NUMBER_TEXT_SIZE];
    (void)integer_put(id, source->id);
    JobSpec job = {.id = id,
                   .submit = trace->runs.at[0].arrival,
                   .stages = stages,
                   .stage_count = count,
                   .place = import_place(trace->import, trace->runs.at[0].scheduled->line)};
    for (uint32_t i = 0; i < count; i++) {
        const Run *run = &trace->runs.at[i];
        char *name = names + (size_t)i * NAME_SIZE;
        char *end = integer_put(name, run->scheduled->task);
        if (run->attempt > 1) {
            *end++ = '-';
            (void)integer_put(end, run->attempt);
        }
        stages[i] = stage_spec_default();
        stages[i].name = name;
        stages[i].demand = trace->requests.at[run->scheduled->request].demand;
        stages[i].duration = run->duration;
        stages[i].delay = run->arrival - job.submit;
        stages[i].arrives_late = stages[i].delay > 0;
        stages[i].priority = trace->requests.at[run->scheduled->request].priority;
    }
    return import_add_job(trace->import, &job, source->user, "", error);
}

static bool add_job(GoogleTrace *trace, GoogleJob *job, GError **error) {
    qsort(job->events.at, job->events.count, sizeof(TaskEvent), compare_events);
    trace->runs.count = 0;
    const TaskEvent *end = job->events.at + job->events.count;
    for (const TaskEvent *first = job->events.at, *next = first; first < end; first = next) {
        while (next < end && next->task == first->task) next++;
        if (!find_runs(trace, first, next, error)) return false;
    }
    return trace->runs.count == 0 || add_runs(trace, job, error);
}

static bool read_jobs(Import *import, GError **error) {
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(free_job);
    g_autoptr(GHashTable) jobs_by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    GoogleTrace trace = {.import = import,
                         .includes_cut_runs =
                             g_strcmp0(import->options->include.text, "whole") != 0,
                         .jobs = jobs,
                         .jobs_by_id = jobs_by_id,
                         .opens = WINDOW_OPENS};
    bool ok = read_events(&trace, error);
    for (uint32_t i = 0; ok && i < jobs->len; i++) ok = add_job(&trace, jobs->pdata[i], error);
    g_free(trace.requests.at);
    g_free(trace.runs.at);
    if (ok && trace.cut_runs > 0)
        warn_at(import->warnings, import_place(import, 1),
                "`include: whole` leaves out %.1f%% of the work, in cpu-seconds: %" G_GUINT64_FORMAT
                " of the runs began before the trace or outlast it",
                trace.cpu_seconds > 0 ? 100 * trace.cut_cpu_seconds / trace.cpu_seconds : 0,
                trace.cut_runs);
    return ok;
}

static bool read_agents(Import *import, GError **error) {
    TraceSheet sheet;
    g_auto(AmountColumns) amounts = {0};
    open_sheet(&sheet, import, "time,machine_id,event_type,platform_id,cpus,memory", &amounts,
               "cpus", "memory");
    const SheetColumn *time = sheet_required_column(&sheet, "time", COLUMN_NUMBER);
    const SheetColumn *id = sheet_required_column(&sheet, "machine_id", COLUMN_NUMBER);
    const SheetColumn *kind = sheet_required_column(&sheet, "event_type", COLUMN_NUMBER);
    sheet_check_keys(&sheet);

    g_autoptr(Names) ids = names_new();
    VECTOR(AgentSpec) machines = {0}; /* By `ids`. One that was removed has no resources. */
    while (sheet_next(&sheet)) {
        if (sheet_integer(&sheet, time, 0, AFTER_WINDOW) != 0) continue;
        bool is_removed =
            sheet_integer(&sheet, kind, MACHINE_ADD, MACHINE_UPDATE) == MACHINE_REMOVE;
        Bag *resources = is_removed ? NULL : amounts_read(&amounts, &sheet);
        if (!is_removed && resources == NULL) {
            sheet_skip(&sheet, "the machine has no capacity");
            continue;
        }
        char name[NUMBER_TEXT_SIZE];
        (void)integer_put(name, sheet_integer(&sheet, id, 0, INT64_MAX));
        uint32_t index = names_intern(ids, name);
        if (index == machines.count) VECTOR_PUSH(machines, (AgentSpec){0});
        g_assert(index < machines.count);
        machines.at[index] = (AgentSpec){.name = names_text(ids, index),
                                         .rack = import_rack(import, ""),
                                         .resources = resources,
                                         .place = sheet_row_place(&sheet)};
    }
    for (uint32_t i = 0; i < machines.count && sheet_ok(&sheet) && !import_is_full(import); i++)
        if (machines.at[i].resources != NULL)
            (void)import_add_agent(import, machines.at[i], &sheet.error);
    g_free(machines.at);
    return sheet_close(&sheet, error);
}

/* The rows of the two files, as regular expressions. */
#define NEXT "\"?[,;\\t] ?\"?"
#define ANY NEXT "[^,;\\t\\n]*"
#define TASK_ROW "^\"?\\d+" NEXT "\\d*(" NEXT "\\d+){2}" NEXT "\\d*" NEXT "[0-8](" ANY "){7}"
#define MACHINE_ROW "^\"?0" NEXT "\\d+" NEXT "0" ANY "(" NEXT "[01]([.,]\\d+)?){2}\"?[,;]?$"
#define HASHED_MACHINE_ROW "^\"?0" ANY ANY NEXT "[\\w+/]{43}=" ANY ANY "[,;]?$"

const TraceFormat google_format = {
    .name = "google-2011",
    .summary = "Google's task_events of 2011; as a cluster, its machine_events",
    .options = "scale include columns fields decimal",
    /* Further down, a table of numbers could look like these; but not with a hashed name. */
    .content_pattern = "^\\A\\s*(" TASK_ROW "|" MACHINE_ROW ")|^time[^:\\n]*event.type"
                       "|^\\d+(" ANY "){5}" NEXT "[\\w+/]{43}=(" ANY "){6}|" HASHED_MACHINE_ROW,
    .cluster_pattern = MACHINE_ROW "|platform.id|" HASHED_MACHINE_ROW,
    .read_jobs = read_jobs,
    .read_agents = read_agents,
};
