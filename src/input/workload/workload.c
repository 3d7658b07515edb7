#include "input/workload/workload.h"

#include "input/text/limits.h"

#include <string.h>

enum { SHARED_STAGES = 4093 }; /* A prime. */

Workload *workload_new(Scenario *scenario) {
    Workload *workload = g_new0(Workload, 1);
    workload->scenario = scenario;
    workload->in_order = true;
    workload->constraints = constraint_builder(scenario);
    return workload;
}

void workload_free(Workload *workload) {
    if (workload == NULL) return;
    g_clear_pointer(&workload->ids, g_hash_table_unref);
    constraint_builder_clear(&workload->constraints);
    owner_clear(&workload->owner);
    g_free(workload->jobs.at);
    g_free(workload->traces.at);
    g_free(workload);
}

StageSpec stage_spec_default(void) {
    return (StageSpec){.tasks = 1, .estimate = TIME_UNSET, .preemptible = true};
}

/* Shorter ids come first, so that 9 is before 10 and job-9 before job-10. */
static bool id_ascends(const char *last, const char *next) {
    size_t last_length = strlen(last);
    size_t next_length = strlen(next);
    return last_length != next_length ? last_length < next_length : strcmp(last, next) < 0;
}

static bool fail_repeated_id(const Workload *workload, const JobSpec *job, GError **error) {
    JobSpec **first = workload->jobs.at;
    while (g_strcmp0((*first)->id, job->id) != 0) first++;
    return fail_at(error, job->place,
                   "the job id '%s' is taken, by the job at %s:%u; give each job its own id%s",
                   job->id, (*first)->place.file, (*first)->place.line,
                   g_strcmp0((*first)->place.file, job->place.file) == 0
                       ? ""
                       : ", or if one job has rows in both files, join them with `cat`");
}

/* Ascending ids: most traces number their jobs in order, and ids that only ever ascend cannot
 * repeat. The table is built when the order first breaks. */
static bool register_id(Workload *workload, const JobSpec *job, GError **error) {
    if (workload->ids == NULL) {
        if (workload->last_id == NULL || id_ascends(workload->last_id, job->id)) {
            workload->last_id = job->id;
            return true;
        }
        workload->ids = g_hash_table_new(g_str_hash, g_str_equal);
        for (uint32_t i = 0; i < workload->jobs.count; i++) {
            const char *id = workload->jobs.at[i]->id;
            if (id != NULL) g_hash_table_add(workload->ids, (char *)id);
        }
    }
    return g_hash_table_add(workload->ids, (char *)job->id) ||
           fail_repeated_id(workload, job, error);
}

static bool check_member(const JobSpec *job, const StageSpec *stage, GError **error) {
    if (stage->after_count > 0 || stage->delay > 0)
        return fail_at(error, job->place,
                       "stages that start `together` have no `after`, `delay` or `submit` of their "
                       "own; remove one or the other");
    return (stage->priority == job->stages->priority &&
            stage->preemptible == job->stages->preemptible) ||
           fail_at(error, job->place,
                   "stages that start `together` differ in `priority` or `preemptible`; give those "
                   "on the job");
}

static bool check_job(const JobSpec *job, GError **error) {
    if (job->id != NULL && strlen(job->id) > MAX_NAME_BYTES)
        return fail_at(error, job->place, "the job id is too long; the limit is %d bytes",
                       MAX_NAME_BYTES);
    if (job->stage_count == 0)
        return fail_at(error, job->place, "the job has no stages; give it at least one");
    uint64_t tasks = 0;
    for (uint32_t i = 0; i < job->stage_count; i++) {
        const StageSpec *stage = &job->stages[i];
        if (stage->tasks == 0)
            return fail_at(error, job->place, "the job has no tasks; give it at least one");
        if (stage->demand == NULL)
            return fail_at(error, job->place,
                           "a task asks for nothing; give it some of a resource, such as cpus: 1");
        if (job->together && !check_member(job, stage, error)) return false;
        tasks += stage->tasks;
    }
    if (tasks > MAX_JOB_TASKS)
        return fail_at(error, job->place,
                       "the job has %" G_GUINT64_FORMAT " tasks; the limit is %d", tasks,
                       MAX_JOB_TASKS);
    return true;
}

/* Gives the copy of a stage its own copies of what it points to. */
static void keep_stage(Scenario *scenario, StageSpec *stage) {
    Arena *arena = &scenario->arena;
    stage->name = arena_text(arena, stage->name);
    stage->demand = scenario_share_bag(scenario, stage->demand);
    uint32_t *after =
        stage->after_count > 0 ? ARENA_NEW(arena, uint32_t, stage->after_count) : NULL;
    for (uint32_t i = 0; i < stage->after_count; i++) after[i] = stage->after[i];
    stage->after = after;
    if (stage->durations != NULL) {
        Time *durations = ARENA_NEW(arena, Time, stage->tasks);
        stage->durations = memcpy(durations, stage->durations, sizeof(Time) * stage->tasks);
        stage->duration = 0;
        for (uint32_t i = 0; i < stage->tasks; i++)
            stage->duration = MAX(stage->duration, durations[i]);
    }
    if (stage->estimate == TIME_UNSET) stage->estimate = stage->duration;
}

static void note_stage(Workload *workload, const StageSpec *stage, Place place) {
    scenario_note_stage(workload->scenario, stage, place);
    BAG_FOREACH (entry, stage->demand)
        if (workload->first_asked[entry->resource].file == NULL)
            workload->first_asked[entry->resource] = place;
}

static bool keep_stages(Workload *workload, JobSpec *job, bool all_gang, GError **error) {
    const StageSpec *given = job->stages;
    job->stages = ARENA_NEW(&workload->scenario->arena, StageSpec, job->stage_count);
    for (uint32_t i = 0; i < job->stage_count; i++) {
        job->stages[i] = given[i];
        keep_stage(workload->scenario, &job->stages[i]);
        job->stages[i].gang |= all_gang;
        note_stage(workload, &job->stages[i], job->place);
    }
    return job_spec_measure(job, error) || error_locate(error, job->place);
}

static bool can_share_stage(const JobSpec *job) {
    const StageSpec *stage = job->stages;
    return job->stage_count == 1 && !job->together && stage->name == NULL &&
           stage->durations == NULL && stage->delay == 0 && !stage->arrives_late &&
           stage->constraints == NULL && stage->after_count == 0;
}

/* The inverse of `listed_job_unpack`. A stage that is not found costs only its memory. */
static void share_stage(Workload *workload, JobSpec *job) {
    const StageSpec *given = job->stages;
    Bag *demand = scenario_share_bag(workload->scenario, given->demand);
    Time estimate = given->estimate != given->duration ? given->estimate : TIME_UNSET;
    if (workload->shared_stages == NULL)
        workload->shared_stages = OWN_NEW(&workload->owner, StageSpec *, SHARED_STAGES);
    uint64_t key = (uintptr_t)demand + (uint64_t)estimate + ((uint64_t)given->tasks << 32);
    StageSpec **place = &workload->shared_stages[key % SHARED_STAGES];
    const StageSpec *it = *place;
    if (it == NULL || it->demand != demand || it->estimate != estimate ||
        it->tasks != given->tasks || it->priority != given->priority || it->gang != given->gang ||
        it->preemptible != given->preemptible || it->spread != given->spread) {
        StageSpec *stage = *place = ARENA_NEW(&workload->scenario->arena, StageSpec, 1);
        *stage = *given;
        stage->demand = demand;
        stage->duration = TIME_UNSET;
        stage->estimate = estimate;
        stage->after = NULL;
        note_stage(workload, stage, job->place);
    }
    job->critical_path = given->duration;
    job->stages = *place;
}

bool workload_add_job(Workload *workload, const JobSpec *job, GError **error) {
    if (!check_job(job, error)) return false;
    JobSpec kept = *job;
    kept.together &= job->stage_count > 1;
    workload->scenario->has_divisible_jobs |= job->stage_count > 1;
    if (kept.together) scenario_note_feature(workload->scenario, FEATURE_TOGETHER, job->place);
    if (can_share_stage(job))
        share_stage(workload, &kept);
    else if (!keep_stages(workload, &kept, job->together, error))
        return false;
    kept.id = arena_text(&workload->scenario->arena, job->id);
    return workload_add_like_job(workload, &kept, error);
}

bool workload_add_like_job(Workload *workload, const JobSpec *job, GError **error) {
    if (workload->jobs.count >= MAX_LISTED_JOBS)
        return fail_at(error, job->place, "there are more than %d jobs; read a part with `limit`",
                       MAX_LISTED_JOBS);
    if (job->id != NULL && !register_id(workload, job, error)) return false;
    JobSpec *kept = ARENA_NEW(&workload->scenario->arena, JobSpec, 1);
    *kept = *job;
    workload->scenario->has_recorded_waits |= job->has_recorded_wait;
    uint32_t before = workload->jobs.count;
    workload->in_order &= before == 0 || workload->jobs.at[before - 1]->submit <= job->submit;
    workload->unnamed += job->id == NULL;
    VECTOR_PUSH(workload->jobs, kept);
    return true;
}

static Time earliest_submit(const Workload *workload, TraceJobs trace) {
    Time earliest = TIME_FOREVER;
    for (uint32_t i = 0; i < trace.count; i++)
        earliest = MIN(earliest, workload->jobs.at[trace.first + i]->submit);
    return earliest;
}

static void move_origin(Workload *workload, TraceJobs *trace, Time origin) {
    if (origin == trace->origin) return;
    for (uint32_t i = 0; i < trace->count; i++)
        workload->jobs.at[trace->first + i]->submit += trace->origin - origin;
    trace->origin = origin;
    workload->in_order &= trace->count == workload->jobs.count;
}

void workload_end_trace(Workload *workload, uint32_t count, Time origin) {
    if (count > 0)
        VECTOR_PUSH(workload->traces, (TraceJobs){workload->jobs.count - count, count, origin});
}

static void count_from_earliest(Workload *workload, TraceJobs *trace) {
    move_origin(workload, trace, trace->origin + earliest_submit(workload, *trace));
}

void workload_end_dated_trace(Workload *workload, uint32_t count) {
    workload_end_trace(workload, count, 0);
    if (count > 0) count_from_earliest(workload, &workload->traces.at[workload->traces.count - 1]);
}

Time workload_origin(const Workload *workload) {
    Time earliest = TIME_FOREVER;
    for (uint32_t i = 0; i < workload->traces.count; i++)
        if (workload->traces.at[i].origin != TIME_UNSET)
            earliest = MIN(earliest, workload->traces.at[i].origin);
    return earliest == TIME_FOREVER ? TIME_UNSET : earliest;
}

Time workload_trace_origin(const Workload *workload, TraceJobs trace) {
    const Time twenty_years = TIME_SECOND * 86400 * 7305;
    if (trace.origin != TIME_UNSET) return trace.origin;
    return earliest_submit(workload, trace) < twenty_years ? TIME_UNSET : UNIX_EPOCH;
}

static void share_origin(Workload *workload) {
    if (workload_origin(workload) == TIME_UNSET) return;
    for (uint32_t i = 0; i < workload->traces.count; i++) {
        TraceJobs *trace = &workload->traces.at[i];
        if (trace->origin != TIME_UNSET || workload_trace_origin(workload, *trace) == TIME_UNSET)
            continue;
        trace->origin = UNIX_EPOCH;
        count_from_earliest(workload, trace);
    }
    Time origin = workload_origin(workload);
    for (uint32_t i = 0; i < workload->traces.count; i++)
        if (workload->traces.at[i].origin != TIME_UNSET)
            move_origin(workload, &workload->traces.at[i], origin);
}

/* The running number that would be written as `id`, or 0. */
static uint64_t id_as_number(const char *id) {
    size_t digits = strspn(id, "0123456789");
    if (id[digits] != '\0' || id[0] == '0' || digits > 18) return 0;
    return g_ascii_strtoull(id, NULL, 10);
}

static int compare_numbers(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a;
    uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static JobNumbers free_numbers(Workload *workload, uint32_t named) {
    uint64_t *taken = ARENA_NEW(&workload->scenario->arena, uint64_t, named + 1);
    size_t count = 0;
    for (uint32_t i = 0; i < workload->jobs.count; i++) {
        const char *id = workload->jobs.at[i]->id;
        uint64_t number = id == NULL ? 0 : id_as_number(id);
        if (number != 0) taken[count++] = number;
    }
    qsort(taken, count, sizeof *taken, compare_numbers);
    taken[count] = UINT64_MAX;
    return (JobNumbers){.taken = taken};
}

void workload_finish(Workload *workload, JobNumbers *rest) {
    share_origin(workload);
    constraint_builder_clear(&workload->constraints);
    g_clear_pointer(&workload->ids, g_hash_table_unref);
    if (workload->unnamed == 0 && rest == NULL) return;

    JobNumbers numbers = free_numbers(workload, workload->jobs.count - workload->unnamed);
    for (uint32_t i = 0; i < workload->jobs.count; i++) {
        JobSpec *job = workload->jobs.at[i];
        if (job->id != NULL) continue;
        char id[NUMBER_TEXT_SIZE];
        integer_put(id, (int64_t)job_numbers_next(&numbers));
        job->id = arena_text(&workload->scenario->arena, id);
    }
    if (rest != NULL) *rest = numbers;
}

void lost_digits_warn(const LostDigits *lost, const ResourceSpace *space, WarningSink *warnings) {
    if (lost->count == 0) return;
    warn_at(warnings, lost->first,
            "%" G_GUINT64_FORMAT " %s lost digits when rounded to %d %s, the first here; "
            "`scheduler.precision` keeps up to %d",
            lost->count, lost->count == 1 ? "amount" : "amounts", space->precision,
            space->precision == 1 ? "decimal" : "decimals", MAX_PRECISION);
}
