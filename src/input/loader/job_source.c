/* Merges the listed jobs with those of the generators, which are made as they fall due. */
#include "base/cache.h"
#include "base/slots.h"
#include "input/loader/loader.h"

#include <string.h>

/* A few milliseconds of drawing. A longer run spreads the cost of its samples thinly. */
enum { LOOK_AHEAD_JOBS = 1 << 18 };

enum { SURVEYED_JOBS = 10000 }; /* Of each generator. */

/* So many jobs in a row that never start, and a backlog makes no more in their place. */
enum { MAX_FUTILE_JOBS = 1000 };

/* A listed job, or a generator's next. Ties go to the lower index, which is file order. */
typedef JobArrival Arrival;

typedef struct {
    uint64_t made;
    Time clock;
    double carry; /* The part of a microsecond that rounding has left over. */
    uint32_t futile;
} Progress;

typedef struct {
    JobSource base;
    const LoadedInput *input;
    const Scenario *scenario;
    Arrival *listed; /* By submit time; NULL if the file has them in that order. */
    uint32_t listed_count, listed_done;
    Generator *generators; /* Seeded, in `arena`. */
    Progress *progress;    /* By generator. */
    Arrival *heap;         /* Of the generators that have a job left. */
    uint32_t heap_count;
    GQueue owing; /* For each job that a backlog lacks, its generator. */
    JobNumbers numbers;
    Random estimate_factors;
    uint64_t jobs_scaled;
    Slots records;
    Arena arena;
} Source;

static Time scaled(const LoadedInput *input, Time time) {
    return input->arrival_scale == 1 ? time : time_scale(time, input->arrival_scale);
}

static bool comes_before(Arrival a, Arrival b) {
    return a.submit < b.submit || (a.submit == b.submit && a.index < b.index);
}

static void replace_top(Source *source, Arrival arrival) {
    Arrival *heap = source->heap;
    uint32_t at = 0;
    for (uint32_t child = 1; child < source->heap_count; child = 2 * at + 1) {
        child += child + 1 < source->heap_count && comes_before(heap[child + 1], heap[child]);
        if (!comes_before(heap[child], arrival)) break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = arrival;
}

static void pass_gap(const Distribution *gaps, Progress *progress) {
    Random random = distribution_stream(gaps, progress->made);
    if (gaps->kind == DISTRIBUTION_CHOICE) {
        progress->clock += distribution_draw_whole(gaps, &random, 0, TIME_LIMIT);
    } else {
        double gap = distribution_draw(gaps, &random) + progress->carry;
        Time whole = gap < (double)TIME_LIMIT ? (Time)gap : TIME_LIMIT;
        progress->clock += whole;
        progress->carry = gap - (double)whole;
    }
    progress->clock = MIN(progress->clock, TIME_LIMIT);
}

/* Draws when the generator's next job comes. False if it has no more. */
static bool advance(Source *source, uint32_t index, Arrival *arrival) {
    const Generator *generator = &source->generators[index];
    Progress *progress = &source->progress[index];
    if (progress->made == generator->jobs) return false;
    if (generator->backlog > 0 && progress->made == generator->backlog) return false;
    if (generator->backlog == 0) pass_gap(&generator->interarrival, progress);
    *arrival = (Arrival){scaled(source->input, progress->clock), index, 0};
    /* At the end of time only a count ends a generator. */
    bool overruns = progress->clock == TIME_LIMIT && generator->jobs == UINT64_MAX;
    if (progress->clock > generator->until || overruns) return false;
    source->base.cut_short |= arrival->submit > source->scenario->until;
    return arrival->submit <= source->scenario->until;
}

/* One factor for all the stages of a job. It follows from the job's place among the arrivals. */
static const JobSpec *scale_estimates(Source *source, MadeJob *job) {
    if (!source->input->scales_estimates) return &job->spec;
    Random random = random_fork(source->estimate_factors, source->jobs_scaled++);
    double factor = distribution_draw(&source->input->estimate_factor, &random);
    made_job_own_stages(job);
    for (uint32_t i = 0; i < job->spec.stage_count; i++)
        job->spec.stages[i].estimate = time_scale(job->spec.stages[i].estimate, factor);
    return &job->spec;
}

static MadeJob *take_record(Source *source) {
    uint32_t slot = slots_take(&source->records);
    MadeJob *job = slots_at(&source->records, slot);
    job->slot = slot;
    job->generator = NO_ID;
    return job;
}

static MadeJob *generate(Source *source, Arrival arrival) {
    MadeJob *job = take_record(source);
    job->generator = arrival.index;
    generator_make(&source->generators[arrival.index], source->scenario->space,
                   source->progress[arrival.index].made++, job);
    char id[NUMBER_TEXT_SIZE] = "";
    integer_put(id, (int64_t)job_numbers_next(&source->numbers));
    job->spec.id = memcpy(job->id, id, sizeof job->id);
    job->spec.submit = arrival.submit;
    return job;
}

static void pass_top(Source *source) {
    Arrival arrival = source->heap[0];
    if (!advance(source, arrival.index, &arrival)) arrival = source->heap[--source->heap_count];
    replace_top(source, arrival);
}

static const JobSpec *next_generated(Source *source) {
    MadeJob *job = generate(source, source->heap[0]);
    pass_top(source);
    return scale_estimates(source, job);
}

static Time backlog_end(const Source *source, const Generator *generator) {
    return MIN(scaled(source->input, generator->until), source->scenario->until);
}

/* A job that could not run is replaced only if the next may be different. */
static void left_backlog(JobSource *base, const JobSpec *job, Time now, bool started) {
    Source *source = (Source *)base;
    uint32_t index = ((const MadeJob *)job)->generator;
    if (index == NO_ID || source->generators[index].backlog == 0) return;
    const Generator *generator = &source->generators[index];
    Progress *progress = &source->progress[index];
    progress->futile = started ? 0 : progress->futile + 1;
    if (now > backlog_end(source, generator) ||
        progress->futile > (generator->is_random ? MAX_FUTILE_JOBS : 0))
        return;
    g_queue_push_tail(&source->owing, &source->generators[index]);
    base->owes_jobs = true;
}

static const JobSpec *next_owed(JobSource *base, Time now) {
    Source *source = (Source *)base;
    const Generator *generator = g_queue_pop_head(&source->owing);
    uint32_t index = (uint32_t)(generator - source->generators);
    base->owes_jobs = source->owing.length > 0;
    if (source->progress[index].made == generator->jobs) return NULL;
    return scale_estimates(source, generate(source, (Arrival){now, index, 0}));
}

static void scale_late_arrivals(const LoadedInput *input, const JobSpec *listed, MadeJob *job) {
    for (uint32_t i = 0; i < listed->stage_count; i++) {
        if (!listed->stages[i].arrives_late) continue;
        made_job_own_stages(job);
        job->spec.stages[i].delay =
            scaled(input, listed->submit + listed->stages[i].delay) - scaled(input, listed->submit);
    }
    if (job->spec.stages != listed->stages) (void)job_spec_measure(&job->spec, NULL);
}

static Arrival listed_at(const Source *source, uint32_t position) {
    if (source->listed != NULL) return source->listed[position];
    const LoadedInput *input = source->input;
    return (Arrival){scaled(input, input->workload->jobs.at[position]->submit), position, 0};
}

/* How many listed jobs come by `until`. */
static uint32_t listed_by_until(const Source *source) {
    uint32_t listed = source->listed_count;
    while (listed > 0 && listed_at(source, listed - 1).submit > source->scenario->until) listed--;
    return listed;
}

static bool fills(const LoadedInput *input, uint32_t job) {
    for (const TraceCut *cut = input->cuts.at; cut < input->cuts.at + input->cuts.count; cut++)
        if (job >= cut->first && job - cut->first < cut->count) return cut->fill > 0;
    return false;
}

static bool next_is_generated(const Source *source) {
    if (source->heap_count == 0) return false;
    if (source->listed_done == source->listed_count) return true;
    Arrival listed = listed_at(source, source->listed_done);
    Time generated = source->heap[0].submit;
    bool listed_later = listed.index >= source->input->jobs_before_generators;
    return generated < listed.submit || (generated == listed.submit && listed_later);
}

uint64_t loaded_jobs_skip(JobSource *jobs, uint64_t count) {
    Source *source = (Source *)jobs;
    uint32_t listed_end = listed_by_until(source);
    uint64_t left = count;
    while (left > 0 && (source->heap_count > 0 || source->listed_done < listed_end)) {
        uint32_t passed = 1;
        if (next_is_generated(source)) {
            source->progress[source->heap[0].index].made++;
            (void)job_numbers_next(&source->numbers);
            pass_top(source);
        } else {
            if (source->heap_count == 0)
                passed = (uint32_t)MIN(left, listed_end - source->listed_done);
            source->listed_done += passed;
        }
        left -= passed;
    }
    source->jobs_scaled += count - left;
    return count - left;
}

static const JobSpec *next_job(JobSource *base) {
    Source *source = (Source *)base;
    const Workload *workload = source->input->workload;
    if (next_is_generated(source)) return next_generated(source);
    if (source->listed_done == source->listed_count) return NULL;
    Arrival listed = listed_at(source, source->listed_done++);
    if (listed.index + 4 < workload->jobs.count) {
        prefetch_bytes(workload->jobs.at[listed.index + 4], sizeof(JobSpec));
        prefetch_bytes(workload->jobs.at[listed.index + 1]->stages, sizeof(StageSpec));
    }
    MadeJob *job = take_record(source);
    job->spec = *workload->jobs.at[listed.index];
    job->spec.submit = listed.submit;
    listed_job_unpack(&job->spec, &job->only_stage);
    if (listed.copy > 0) made_job_name_copy(job, listed.copy);
    if (G_UNLIKELY(base->ends_run) && fills(source->input, listed.index))
        made_job_make_endless(job);
    else if (source->input->arrival_scale != 1)
        scale_late_arrivals(source->input, workload->jobs.at[listed.index], job);
    return scale_estimates(source, job);
}

static bool draws_sizes(const Generator *generator) {
    for (uint32_t i = 0; i < generator->stage_count; i++)
        if (generator->stages[i].drawn_count > 0 ||
            !distribution_is_constant(&generator->stages[i].tasks))
            return true;
    return false;
}

static void survey(JobSource *base, StageVisitor *visitor) {
    const Source *source = (Source *)base;
    const Workload *workload = source->input->workload;
    for (uint32_t i = 0; i < workload->jobs.count; i++)
        for (uint32_t j = 0; j < workload->jobs.at[i]->stage_count; j++)
            visitor->visit(visitor, &workload->jobs.at[i]->stages[j]);
    MadeJob job = {0};
    for (uint32_t i = 0; i < source->input->generators.count; i++) {
        const Generator *generator = &source->generators[i];
        double jobs = MAX(generator->expected_jobs, 1);
        uint32_t sampled = draws_sizes(generator) ? (uint32_t)MIN(jobs, SURVEYED_JOBS) : 1;
        for (uint32_t index = 0; index < sampled; index++) {
            generator_make(generator, source->scenario->space, index, &job);
            for (uint32_t j = 0; j < job.spec.stage_count; j++) {
                StageSpec stage = job.spec.stages[j];
                stage.tasks = (uint32_t)MIN(stage.tasks * jobs / sampled + 0.5, UINT32_MAX);
                visitor->visit(visitor, &stage);
            }
            made_job_release(&job);
        }
    }
    made_job_clear(&job);
}

static void release_job(JobSource *base, const JobSpec *job) {
    MadeJob *record = (MadeJob *)job;
    made_job_release(record);
    slots_give(&((Source *)base)->records, record->slot);
}

static void destroy_source(JobSource *base) {
    Source *source = (Source *)base;
    for (uint32_t slot = 0; slot < source->records.taken; slot++)
        made_job_clear(slots_at(&source->records, slot));
    slots_clear(&source->records);
    arena_clear(&source->arena);
    g_free(source->listed);
    g_queue_clear(&source->owing);
    g_clear_error(&base->fault);
    g_free(source);
}

static void arrange_listed(Source *source, uint64_t seed) {
    const LoadedInput *input = source->input;
    source->listed_count = input->workload->jobs.count;
    if (input->workload->in_order && input->cuts.count == 0) return;
    JobArrivals listed = {0};
    uint32_t next = 0;
    for (uint32_t c = 0; c <= input->cuts.count; c++) {
        const TraceCut *cut = c < input->cuts.count ? &input->cuts.at[c] : NULL;
        for (; next < (cut != NULL ? cut->first : input->workload->jobs.count); next++)
            VECTOR_PUSH(listed, (Arrival){input->workload->jobs.at[next]->submit, next, 0});
        if (cut == NULL) break;
        GError **fault = source->base.fault == NULL ? &source->base.fault : NULL;
        (void)trace_cut_draw(cut, input->workload, seed, &listed, fault);
        source->base.is_random |= cut->is_random;
        source->base.ends_run |= cut->fill > 0;
        next += cut->count;
    }
    for (uint32_t i = 0; i < listed.count; i++)
        listed.at[i].submit = scaled(input, listed.at[i].submit);
    if (listed.count > 0) qsort(listed.at, listed.count, sizeof(Arrival), job_arrival_compare);
    source->listed = listed.at;
    source->listed_count = listed.count;
}

/* Draws the times of a generator's first jobs, and leaves all as it was. Returns the last of them,
 * or 0. */
static Time look_ahead(Source *source, uint32_t index, uint64_t jobs) {
    Progress *progress = &source->progress[index];
    Progress start = *progress;
    bool cut_short = source->base.cut_short;
    Time last = 0;
    for (Arrival arrival; progress->made < jobs && advance(source, index, &arrival);
         progress->made++)
        last = arrival.submit;
    *progress = start;
    source->base.cut_short = cut_short;
    return last;
}

/* Of the jobs that come by `until`. A backlog counts as arriving to its end. */
static Time last_arrival(Source *source) {
    uint32_t listed = listed_by_until(source);
    Time last = listed > 0 ? listed_at(source, listed - 1).submit : 0;
    for (uint32_t i = 0; i < source->input->generators.count; i++) {
        const Generator *generator = &source->generators[i];
        Time own = generator->backlog > 0 ? backlog_end(source, generator)
                                          : look_ahead(source, i, UINT64_MAX);
        last = MAX(last, own);
    }
    return last;
}

/* `first` is the first arrival, if there is any. No generator has drawn yet. */
static void place_window(Source *source, Time first) {
    MeasureEdge from = source->scenario->measure_start;
    MeasureEdge to = source->scenario->measure_end;
    Time last = from.is_relative || to.is_relative ? last_arrival(source) : 0;
    first = MIN(first, last);
    if (from.is_relative) from.time = first + time_scale(last - first, from.share);
    if (to.is_relative) to.time = to.share == 1 ? last : first + time_scale(last - first, to.share);
    source->base.measure_from = from.time = from.is_relative ? MIN(from.time, last) : from.time;
    source->base.measure_to = to.time;
    if (to.time == TIME_UNSET || to.time >= from.time || source->base.fault != NULL) return;
    char texts[2][NUMBER_TEXT_SIZE];
    time_put_readable(texts[0], from.time);
    time_put_readable(texts[1], to.time);
    fail_at(&source->base.fault, to.place,
            "the window is empty: `from` comes to %s, and `to` to %s; start it earlier", texts[0],
            texts[1]);
}

JobSource *loaded_jobs(const Loaded *loaded, uint64_t seed) {
    const LoadedInput *input = loaded->input;
    Source *source = g_new(Source, 1);
    *source = (Source){
        .base = {next_job, release_job, destroy_source, survey, .next_owed = next_owed},
        .input = input,
        .scenario = loaded->scenario,
        .numbers = input->numbers,
        .records = SLOTS_OF(MadeJob),
    };
    if (input->scales_estimates) {
        source->base.is_random = !distribution_is_constant(&input->estimate_factor);
        source->estimate_factors = random_stream(seed, "estimate_factor");
    }
    source->generators = ARENA_NEW(&source->arena, Generator, input->generators.count + 1);
    source->progress = ARENA_NEW(&source->arena, Progress, input->generators.count + 1);
    source->heap = ARENA_NEW(&source->arena, Arrival, input->generators.count + 1);
    arrange_listed(source, seed);
    uint32_t listed = source->listed_count;
    source->base.expected_jobs = listed;
    Time first = listed > 0 ? listed_at(source, 0).submit : TIME_FOREVER;
    if (listed > 0) source->base.last_submit = listed_at(source, listed - 1).submit;
    for (uint32_t i = 0; i < input->generators.count; i++) {
        const Generator *generator = &input->generators.at[i];
        source->generators[i] = generator_seeded(generator, seed, &source->arena);
        source->base.expected_jobs += (uint64_t)generator->expected_jobs;
        source->base.is_random = source->base.is_random || generator->is_random;
        source->progress[i] = (Progress){.clock = generator->from, .carry = 0.5};
        if (generator->backlog > 0) source->base.left_backlog = left_backlog;
        Time reached = look_ahead(source, i, LOOK_AHEAD_JOBS / input->generators.count);
        source->base.last_submit = MAX(source->base.last_submit, reached);
        Progress start = source->progress[i];
        Arrival arrival;
        if (advance(source, i, &arrival)) first = MIN(first, arrival.submit);
        source->progress[i] = start;
    }
    place_window(source, first);
    for (uint32_t i = 0; i < input->generators.count; i++)
        source->heap_count += advance(source, i, &source->heap[source->heap_count]);
    /* A sorted array is a heap. */
    qsort(source->heap, source->heap_count, sizeof(Arrival), job_arrival_compare);
    return &source->base;
}

WorkloadOutline loaded_outline(const Loaded *loaded) {
    const LoadedInput *input = loaded->input;
    Source source = {.input = input};
    arrange_listed(&source, loaded->scenario->seed);
    WorkloadOutline outline = {.listed_jobs = source.listed_count,
                               .first_submit = TIME_FOREVER,
                               .generators = input->generators.count};
    for (uint32_t i = 0; i < source.listed_count; i++) {
        const JobSpec *job = input->workload->jobs.at[listed_at(&source, i).index];
        Time submit = listed_at(&source, i).submit;
        outline.first_submit = MIN(outline.first_submit, submit);
        outline.last_submit = MAX(outline.last_submit, submit);
        for (uint32_t j = 0; j < job->stage_count; j++)
            outline.listed_tasks += job->stages[j].tasks;
    }
    for (uint32_t i = 0; i < input->generators.count; i++)
        outline.generated_jobs += input->generators.at[i].expected_jobs;
    g_free(source.listed);
    g_clear_error(&source.base.fault);
    return outline;
}
