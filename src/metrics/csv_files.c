#include "metrics/internal.h"

#include "base/cache.h"
#include "metrics/job_columns.h"
#include "resource/bag_text.h"

typedef enum {
    FILE_JOBS,
    FILE_TASKS,
    FILE_AGENTS,
    FILE_EVENTS,
    FILE_UTILIZATION,
    FILE_SHARES,
    FILE_FAIRNESS,
    FILE_ROUNDING,
    FILE_GAUGES,
    FILE_WAITS, /* These three in the order of JobCdf. */
    FILE_TURNAROUNDS,
    FILE_SLOWDOWNS,
    FILE_COUNT,
} FileKind;

static const struct {
    const char *name, *columns;
    bool has_resources; /* A column for each follows. */
} formats[FILE_COUNT] = {
    [FILE_JOBS] = {"jobs.csv",
                   "job_id,framework,role,submission_time,starting_time,finish_time,waiting_time,"
                   "execution_time,turnaround_time,bounded_slowdown,tasks,status,reason,"
                   "queued_time"},
    [FILE_TASKS] = {"tasks.csv",
                    "job_id,framework,stage,task,attempt,agent,ready_time,starting_time,"
                    "finish_time,status",
                    true},
    [FILE_AGENTS] = {"agents.csv", "agent,rack", true},
    [FILE_EVENTS] = {"events.csv", "time,event,framework,role,agent,job_id,resources,detail"},
    [FILE_UTILIZATION] = {"utilization.csv", "time,resource,capacity,used,granted,offered,"
                                             "reserved_idle,pending,utilization,stranded,"
                                             "fragmentation"},
    [FILE_SHARES] = {"shares.csv",
                     "time,framework,role,dominant_share,fair_share,running_tasks,pending_tasks"},
    [FILE_FAIRNESS] = {"fairness.csv", "time,jain_index,max_share_gap,starved_frameworks,"
                                       "sharing_incentive,envy"},
    [FILE_ROUNDING] = {"rounding.csv", "time,resource,drift,quantization,normalization_waste"},
    [FILE_GAUGES] = {"gauges.csv", "time,gauge,value"},
    [FILE_WAITS] = {"waits.csv", "waiting_time,fraction"},
    [FILE_TURNAROUNDS] = {"turnarounds.csv", "turnaround_time,fraction"},
    [FILE_SLOWDOWNS] = {"slowdowns.csv", "bounded_slowdown,fraction"},
};

/* Shares take few values, so the text of each is kept, in a place that follows from its bits. */
enum { KNOWN_SHARE_BITS = 8 };
typedef struct {
    double share;
    CsvName cell; /* Its length is 0 while the place is unused. */
} KnownShare;

struct CsvFiles {
    const MetricScope *scope;
    CsvWriter *csv[FILE_COUNT]; /* NULL for one that is not written. */
    GStringChunk *texts;
    CsvName *frameworks, *roles, *agents;
    CsvName job_statuses[JOB_UNFINISHED + 1], task_statuses[TASK_PREEMPTED + 1];
    char *cards; /* Room for the text of any task's. */
    Bag *demand; /* Of an earlier task; a reference. Most ask for what the one before did. */
    CsvName demand_cells;
    KnownShare shares[1 << KNOWN_SHARE_BITS];
};

static void drop_demand(CsvFiles *files) {
    bag_unref(files->demand);
}

static size_t cards_text_size(const ResourceSpace *space) {
    size_t size = MAX_CARDS * sizeof "255" + NUMBER_TEXT_SIZE;
    DEVICE_FOREACH (device, space) size += strlen(resource_name(space, device->resource)) + 1;
    return size;
}

static CsvName *quote_all(const CsvFiles *files, const Names *names) {
    CsvName *cells = OWN_NEW(files->scope->owner, CsvName, names_count(names));
    for (uint32_t i = 0; i < names_count(names); i++)
        cells[i] = csv_name(files->texts, names_text(names, i));
    return cells;
}

static void put_amounts(const CsvFiles *files, CsvWriter *csv, const Bag *bag) {
    double amounts[MAX_RESOURCES];
    for (uint32_t i = 0; i < files->scope->reported_count; i++)
        amounts[files->scope->reported[i]] = 0;
    bag_accumulate(bag, 1, amounts);
    csv_put_amounts(csv, files->scope, amounts);
}

/* "0 1", or among several devices "gpus:0 1;fpgas:0". */
__attribute__((noinline)) static void put_cards(const CsvFiles *files, CsvWriter *csv,
                                                const Task *task) {
    const ResourceSpace *space = files->scope->engine->space;
    char *text = files->cards;
    char *end = text;
    DEVICE_FOREACH (device, space) {
        bool is_first = true;
        CARD_FOREACH (card, task->cards, device) {
            if (end > text) *end++ = is_first ? ';' : ' ';
            if (is_first && space->devices.count > 1)
                end = g_stpcpy(g_stpcpy(end, resource_name(space, device->resource)), ":");
            is_first = false;
            end = integer_put(end, card - device->first);
        }
    }
    *end = '\0';
    if (space->devices.count > 1)
        csv_put_text(csv, text);
    else
        csv_put_cells(csv, text);
}

static void write_agents(CsvFiles *files) {
    const Scenario *scenario = files->scope->engine->scenario;
    CsvWriter *csv = files->csv[FILE_AGENTS];
    for (AgentId id = 0; id < scenario->agents.count; id++) {
        csv_put_name(csv, &files->agents[id]);
        csv_put_text(csv, names_text(scenario->racks, scenario->agents.at[id].rack));
        put_amounts(files, csv, scenario->agents.at[id].resources);
        csv_end_row(csv);
    }
}

static bool open_file(CsvFiles *files, const char *folder, FileKind kind, GError **error) {
    const MetricScope *scope = files->scope;
    g_autofree char *path = g_build_filename(folder, formats[kind].name, NULL);
    CsvWriter *csv = files->csv[kind] = csv_writer_open(path, formats[kind].columns, error);
    if (OWN(scope->owner, csv, csv_writer_free) == NULL) return false;
    for (uint32_t i = 0; formats[kind].has_resources && i < scope->reported_count; i++)
        csv_put_text(csv, resource_name(scope->engine->space, scope->reported[i]));
    for (uint32_t i = 0; kind == FILE_SHARES && i < scope->reported_count; i++) {
        g_autofree char *name =
            g_strconcat("share.", resource_name(scope->engine->space, scope->reported[i]), NULL);
        csv_put_text(csv, name);
    }
    if (kind == FILE_TASKS) csv_put_cells(csv, "devices");
    if (kind == FILE_JOBS) job_columns_put_header(csv, scope, formats[kind].columns);
    csv_end_row(csv);
    return true;
}

CsvFiles *csv_files_open(const MetricScope *scope, const char *folder, bool tasks, bool events,
                         GError **error) {
    const Engine *engine = scope->engine;
    CsvFiles *files = OWN_NEW(scope->owner, CsvFiles, 1);
    files->scope = scope;
    OWN(scope->owner, files, drop_demand);
    files->cards = OWN_NEW(scope->owner, char, cards_text_size(engine->space));
    files->texts = OWN(scope->owner, g_string_chunk_new(1 << 12), g_string_chunk_free);
    for (JobStatus status = 0; status <= JOB_UNFINISHED; status++)
        files->job_statuses[status] = csv_name(files->texts, job_status_text(status));
    for (TaskStatus status = 0; status <= TASK_PREEMPTED; status++)
        files->task_statuses[status] = csv_name(files->texts, task_status_text(status));
    files->frameworks = quote_all(files, engine->scenario->framework_names);
    files->roles = quote_all(files, engine->space->roles.names);
    if (tasks || events) files->agents = quote_all(files, engine->scenario->agent_names);
    bool left_out[FILE_COUNT] = {[FILE_TASKS] = !tasks,
                                 [FILE_AGENTS] = !tasks,
                                 [FILE_EVENTS] = !events,
                                 [FILE_GAUGES] = true};
    for (uint32_t i = 0; i < engine->counters.count; i++)
        if (engine->counters.at[i]->flags & COUNTER_GAUGE) left_out[FILE_GAUGES] = false;
    for (FileKind kind = 0; kind < FILE_COUNT; kind++)
        if (!left_out[kind] && !open_file(files, folder, kind, error)) return NULL;
    if (tasks) write_agents(files);
    return files;
}

bool csv_files_failed(const CsvFiles *files) {
    for (int kind = 0; kind < FILE_COUNT; kind++)
        if (files->csv[kind] != NULL && files->csv[kind]->failure != 0) return true;
    return false;
}

bool csv_files_close(CsvFiles *files, GError **error) {
    for (int kind = 0; kind < FILE_COUNT; kind++)
        if (files->csv[kind] != NULL && !csv_writer_close(files->csv[kind], error)) return false;
    return true;
}

void csv_files_prefetch(const CsvFiles *files, const Job *job) {
    prefetch_bytes(&files->frameworks[job->framework], sizeof(CsvName));
    prefetch_bytes(&files->roles[job->role], sizeof(CsvName));
}

void csv_files_write_job(CsvFiles *files, const Job *job, const JobTimes *times) {
    CsvWriter *csv = files->csv[FILE_JOBS];
    csv_put_text(csv, job->spec->id);
    csv_put_name(csv, &files->frameworks[job->framework]);
    csv_put_name(csv, &files->roles[job->role]);
    Time execution = job->start != TIME_UNSET ? times->turnaround - times->wait : TIME_UNSET;
    const Time cells[] = {job->spec->submit, job->start, job->end,
                          times->wait,       execution,  times->turnaround};
    csv_put_times(csv, cells, G_N_ELEMENTS(cells));
    csv_put_number(csv, times->bounded_slowdown);
    csv_put_integer(csv, (int64_t)job->tasks);
    csv_put_name(csv, &files->job_statuses[job->status]);
    csv_put_text(csv, job->reason);
    csv_put_time(csv, times->queued);
    job_columns_put(csv, files->scope, job, times->preemptions);
    csv_end_row(csv);
}

static void put_demand(CsvFiles *files, CsvWriter *csv, Bag *demand) {
    CsvName *cells = &files->demand_cells;
    if (demand == files->demand) {
        csv_put_name(csv, cells);
        return;
    }
    const char *start = csv_room(csv, (size_t)MAX_RESOURCES * NUMBER_TEXT_SIZE);
    put_amounts(files, csv, demand);
    size_t length = (size_t)(csv->next - start) - 1;
    if (length > sizeof cells->start) return;
    cells->length = (uint32_t)length;
    memcpy(cells->start, start, sizeof cells->start);
    bag_replace(&files->demand, bag_ref(demand));
}

__attribute__((noinline)) void csv_files_write_task(CsvFiles *files, const Task *task) {
    CsvWriter *csv = files->csv[FILE_TASKS];
    const Stage *stage = task->stage;
    csv_put_text(csv, stage->job->spec->id);
    csv_put_name(csv, &files->frameworks[stage->job->framework]);
    if (stage->spec->name != NULL)
        csv_put_text(csv, stage->spec->name);
    else
        csv_put_integer(csv, stage->index);
    csv_put_integer(csv, task->index);
    csv_put_integer(csv, task->attempt);
    csv_put_name(csv, &files->agents[task->agent]);
    const Time times[] = {task->ready, task->start,
                          task->status == TASK_RUNNING ? TIME_UNSET : task->finish};
    csv_put_times(csv, times, G_N_ELEMENTS(times));
    csv_put_name(csv, &files->task_statuses[task->status]);
    put_demand(files, csv, stage->spec->demand);
    if (task->cards != NULL)
        put_cards(files, csv, task);
    else
        csv_put_cells(csv, "");
    csv_end_row(csv);
}

void csv_files_write_event(CsvFiles *files, const LogEntry *entry) {
    CsvWriter *csv = files->csv[FILE_EVENTS];
    g_assert(csv != NULL);
    AccountId id =
        entry->account == NO_ID && entry->job != NULL ? entry->job->account : entry->account;
    const Account *account = id == NO_ID ? NULL : &files->scope->engine->scenario->accounts.at[id];
    g_autofree char *resources = entry->resources != NULL ? bag_text(entry->resources) : NULL;
    csv_put_time(csv, files->scope->engine->now);
    csv_put_text(csv, entry->kind);
    csv_put_cells(csv, account != NULL ? files->frameworks[account->framework].text : "");
    csv_put_cells(csv, account != NULL ? files->roles[account->role].text : "");
    csv_put_cells(csv, entry->agent != NO_ID ? files->agents[entry->agent].text : "");
    csv_put_text(csv, entry->job != NULL ? entry->job->spec->id : NULL);
    csv_put_text(csv, resources);
    csv_put_text(csv, entry->detail);
    csv_end_row(csv);
}

void csv_files_write_cdf(CsvFiles *files, JobCdf kind, const CdfPoint *points, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        csv_put_time(files->csv[FILE_WAITS + kind], points[i].value);
        csv_put_number(files->csv[FILE_WAITS + kind], points[i].fraction);
        csv_end_row(files->csv[FILE_WAITS + kind]);
    }
}

/* A row of a series: the time, a `name` unless it is NULL, and numbers. */
static void put_series_row(CsvWriter *csv, const char *time, const char *name,
                           const double *numbers, size_t count) {
    csv_put_cells(csv, time);
    if (name != NULL) csv_put_text(csv, name);
    for (size_t i = 0; i < count; i++) csv_put_number(csv, numbers[i]);
    csv_end_row(csv);
}

static void write_resource(const CsvFiles *files, const char *time, ResourceId r,
                           SampleResource at) {
    const char *name = resource_name(files->scope->engine->space, r);
    double utilization = ratio(at.used, at.capacity);
    const double use[] = {at.capacity, at.used,     at.granted,  at.offered,      at.reserved_idle,
                          at.pending,  utilization, at.stranded, at.fragmentation};
    put_series_row(files->csv[FILE_UTILIZATION], time, name, use, G_N_ELEMENTS(use));
    const double errors[] = {at.drift, at.quantization, at.waste};
    put_series_row(files->csv[FILE_ROUNDING], time, name, errors, G_N_ELEMENTS(errors));
}

static void write_gauges(const CsvFiles *files, const char *time, const double *values) {
    const Engine *engine = files->scope->engine;
    for (uint32_t i = 0; i < engine->counters.count; i++) {
        const Counter *gauge = engine->counters.at[i];
        if (!(gauge->flags & COUNTER_GAUGE)) continue;
        bool per_resource = gauge->flags & COUNTER_PER_RESOURCE;
        if (!per_resource) put_series_row(files->csv[FILE_GAUGES], time, gauge->name, values, 1);
        for (uint32_t j = 0; per_resource && j < files->scope->reported_count; j++) {
            ResourceId r = files->scope->reported[j];
            g_autofree char *name =
                g_strconcat(gauge->name, ".", resource_name(engine->space, r), NULL);
            put_series_row(files->csv[FILE_GAUGES], time, name, &values[r], 1);
        }
        values += gauge->width;
    }
}

/* The roles in which a framework has demand. No role's name holds a space. */
static void put_roles(const CsvFiles *files, const Sample *sample, const FairnessOfFramework *own) {
    const Scenario *scenario = files->scope->engine->scenario;
    const Account *accounts = scenario->accounts.at;
    if (own->demand_count == 1) {
        RoleId role = accounts[sample_demand(sample, own->first_demand)->account].role;
        csv_put_name(files->csv[FILE_SHARES], &files->roles[role]);
        return;
    }
    g_autoptr(GString) roles = g_string_new(NULL);
    for (uint32_t i = 0; i < own->demand_count; i++) {
        RoleId role = accounts[sample_demand(sample, own->first_demand + i)->account].role;
        if (i > 0) g_string_append_c(roles, ' ');
        g_string_append(roles, role_name(&scenario->space->roles, role));
    }
    csv_put_text(files->csv[FILE_SHARES], roles->str);
}

static void put_share(CsvFiles *files, double share) {
    uint64_t bits = 0;
    memcpy(&bits, &share, sizeof bits);
    KnownShare *known =
        &files->shares[bits * UINT64_C(0x9e3779b97f4a7c15) >> (64 - KNOWN_SHARE_BITS)];
    if (known->share != share || known->cell.length == 0) {
        char text[NUMBER_TEXT_SIZE] = "";
        *known = (KnownShare){share, {.length = (uint32_t)(number_put(text, share) - text)}};
        memcpy(known->cell.start, text, sizeof known->cell.start); /* It holds any number. */
    }
    csv_put_name(files->csv[FILE_SHARES], &known->cell);
}

void csv_files_write_sample(CsvFiles *files, Time time, const Sample *sample,
                            const FairnessOfSample *fairness) {
    char when[NUMBER_TEXT_SIZE];
    time_put(when, time);
    for (uint32_t i = 0; i < files->scope->reported_count; i++) {
        ResourceId r = files->scope->reported[i];
        write_resource(files, when, r, sample->resources[r]);
    }
    CsvWriter *csv = files->csv[FILE_SHARES];
    for (uint32_t i = 0; i < fairness->frameworks.count; i++) {
        const FairnessOfFramework *own = &fairness->frameworks.at[i];
        csv_put_cells(csv, when);
        csv_put_name(csv, &files->frameworks[own->framework]);
        put_roles(files, sample, own);
        put_share(files, own->dominant_share);
        put_share(files, own->fair_share);
        csv_put_integer(csv, (int64_t)own->running);
        csv_put_integer(csv, (int64_t)own->waiting);
        for (uint32_t nth = 0; nth < files->scope->reported_count; nth++) {
            ResourceId r = files->scope->reported[nth];
            put_share(files, ratio(own->used[r], sample->resources[r].capacity));
        }
        csv_end_row(csv);
    }
    const double figures[] = {fairness->jain_index, fairness->max_gap, fairness->starved,
                              fairness->min_sharing_incentive, fairness->max_envy};
    put_series_row(files->csv[FILE_FAIRNESS], when, NULL, figures, G_N_ELEMENTS(figures));
    write_gauges(files, when, sample->gauges);
}
