#include "metrics/internal.h"

#include "base/cache.h"
#include "base/inlining.h"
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

/* Tasks end in runs of like ones, so three parts of a row can often be copied from the last. */
typedef struct {
    uint64_t job; /* Its sequence. */
    uint32_t stage;
    const char *stage_name;
    Time times[3];
    Bag *demand; /* A reference. */
    CsvSpan stage_cells, time_cells, demand_cells;
} LastTask;

struct CsvFiles {
    const MetricScope *scope;
    CsvWriter *csv[FILE_COUNT]; /* NULL for one that is not written. */
    GStringChunk *texts;
    CsvName *frameworks, *roles, *agents;
    CsvName job_statuses[JOB_UNFINISHED + 1], task_statuses[TASK_PREEMPTED + 1];
    LastTask last;
    KnownShare shares[1 << KNOWN_SHARE_BITS];
};

static void drop_demand(CsvFiles *files) {
    bag_unref(files->last.demand);
}

static CsvName *quote_all(const CsvFiles *files, const Names *names) {
    CsvName *cells = OWN_NEW(files->scope->owner, CsvName, names_count(names));
    for (uint32_t i = 0; i < names_count(names); i++)
        cells[i] = csv_name(files->texts, names_text(names, i));
    return cells;
}

static void put_amounts(const CsvFiles *files, CsvWriter *csv, const Bag *bag) {
    double amounts[MAX_RESOURCES];
    bag_amounts(bag, files->scope->engine->width, amounts);
    csv_put_amounts(csv, files->scope, amounts);
}

/* "0 1". It writes at most CARDS_TEXT_SIZE bytes, and returns their end. */
enum { CARDS_TEXT_SIZE = MAX_CARDS * sizeof "255" + NUMBER_TEXT_SIZE };
static inline char *cards_put(char *out, const CardSet *cards, const Device *device) {
    char *end = out;
    Device own = *device; /* It stays in registers, whatever is written. */
    CARD_FOREACH (card, cards, &own) {
        end = integer_put(end, card - own.first);
        *end++ = ' ';
    }
    return end > out ? end - 1 : out;
}

/* "gpus:0 1;fpgas:0" */
OUT_OF_LINE static void put_named_cards(CsvWriter *csv, const ResourceSpace *space,
                                        const CardSet *cards) {
    g_autoptr(GString) text = g_string_new(NULL);
    DEVICE_FOREACH (device, space) {
        char numbers[CARDS_TEXT_SIZE];
        *cards_put(numbers, cards, device) = '\0';
        if (*numbers == '\0') continue;
        if (text->len > 0) g_string_append_c(text, ';');
        g_string_append(text, resource_name(space, device->resource));
        g_string_append(g_string_append_c(text, ':'), numbers);
    }
    csv_put_text(csv, text->str);
}

static void put_cards(CsvWriter *csv, const ResourceSpace *space, const CardSet *cards) {
    if (cards == NULL)
        csv_put_text(csv, NULL);
    else if (space->devices.count == 1)
        csv_end_cell(csv, cards_put(csv_room(csv, CARDS_TEXT_SIZE), cards, space->devices.at));
    else
        put_named_cards(csv, space, cards);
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

static void put_stage(CsvFiles *files, CsvWriter *csv, const Stage *stage) {
    LastTask *last = &files->last;
    if (stage->job->sequence == last->job && stage->index == last->stage &&
        stage->spec->name == last->stage_name && csv_put_again(csv, last->stage_cells))
        return;
    uint64_t start = csv_position(csv);
    csv_put_text(csv, stage->job->spec->id);
    csv_put_name(csv, &files->frameworks[stage->job->framework]);
    if (stage->spec->name != NULL)
        csv_put_text(csv, stage->spec->name);
    else
        csv_put_integer(csv, stage->index);
    last->job = stage->job->sequence;
    last->stage = stage->index;
    last->stage_name = stage->spec->name;
    last->stage_cells = (CsvSpan){start, csv_position(csv)};
}

static void put_task_times(LastTask *last, CsvWriter *csv, const Task *task) {
    Time finish = task->status == TASK_RUNNING ? TIME_UNSET : task->finish;
    if (task->ready == last->times[0] && task->start == last->times[1] &&
        finish == last->times[2] && csv_put_again(csv, last->time_cells))
        return;
    last->times[0] = task->ready;
    last->times[1] = task->start;
    last->times[2] = finish;
    uint64_t start = csv_position(csv);
    csv_put_times(csv, last->times, G_N_ELEMENTS(last->times));
    last->time_cells = (CsvSpan){start, csv_position(csv)};
}

static void put_demand(CsvFiles *files, CsvWriter *csv, Bag *demand) {
    LastTask *last = &files->last;
    if (demand == last->demand && csv_put_again(csv, last->demand_cells)) return;
    uint64_t start = csv_position(csv);
    put_amounts(files, csv, demand);
    bag_replace(&last->demand, bag_ref(demand));
    last->demand_cells = (CsvSpan){start, csv_position(csv)};
}

OUT_OF_LINE void csv_files_write_task(CsvFiles *files, const Task *task) {
    CsvWriter *csv = files->csv[FILE_TASKS];
    put_stage(files, csv, task->stage);
    csv_put_integer(csv, task->index);
    csv_put_integer(csv, task->attempt);
    csv_put_name(csv, &files->agents[task->agent]);
    put_task_times(&files->last, csv, task);
    csv_put_name(csv, &files->task_statuses[task->status]);
    put_demand(files, csv, task->stage->spec->demand);
    put_cards(csv, files->scope->engine->space, task->cards);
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
