#include "metrics/internal.h"

#include "metrics/fast/sample_lookahead.h"

/* Doubled six times it is a second. */
#define FIRST_STEP (TIME_SECOND / 64)
/* A run in which nothing happens for longer, such as a trace in epoch seconds, is not sampled from
 * time 0. */
#define LONGEST_LEAD_IN (3600 * TIME_SECOND)
enum { MAX_KEPT_SAMPLES = 1000, MAX_SAMPLES = 5000000, KEPT_BYTES_IN_MEMORY = 1 << 20 };

/* Shared by the points of the grid that fall between the same two instants. */
typedef struct {
    Sample sample;
    uint32_t references;
    int64_t offset; /* Of its demands in the spill, or -1 while they are in memory. */
} KeptSample;

struct Sampler {
    const Engine *engine;
    const Holdings *holdings;
    Spill *spill;
    SampleReceiver *receive;
    void *context;
    bool doubles;         /* There is no `sample_every`. */
    bool too_many;        /* `sample_every` would give more than MAX_SAMPLES. */
    Time origin, step;    /* The step is 0 until the first instant has settled. */
    int64_t count;        /* Of the points of the grid that have been passed. */
    double *weights;      /* Of the latest sample. */
    uint32_t events_seen; /* Only an event changes a weight. */
    KeptSample *kept[MAX_KEPT_SAMPLES];
    size_t kept_bytes;
};

static size_t demand_bytes(const Sample *sample) {
    return sample->demand_count * sample_demand_size(sample->width);
}

static double *copy_weights(const Engine *engine) {
    uint32_t roles = engine->scenario->roles.count;
    double *weights = g_rc_box_alloc0((roles + 1) * sizeof(double));
    for (RoleId id = 0; id < roles; id++) weights[id] = engine->roles[id].weight;
    return weights;
}

static void drop(Sampler *sampler, KeptSample *kept) {
    if (--kept->references > 0) return;
    if (kept->offset < 0) sampler->kept_bytes -= demand_bytes(&kept->sample);
    sample_clear(&kept->sample);
    g_free(kept);
}

static void sampler_free(Sampler *sampler) {
    for (int64_t i = 0; sampler->doubles && i < sampler->count; i++)
        drop(sampler, sampler->kept[i]);
    g_rc_box_release(sampler->weights);
    g_free(sampler);
}

Sampler *sampler_new(const Holdings *holdings, Spill *spill, SampleReceiver *receive,
                     void *context) {
    const Engine *engine = holdings->scope->engine;
    Sampler *sampler = g_new(Sampler, 1);
    *sampler = (Sampler){engine,
                         holdings,
                         spill,
                         receive,
                         context,
                         .doubles = engine->scenario->sample_every == TIME_UNSET,
                         .weights = copy_weights(engine)};
    return OWN(holdings->scope->owner, sampler, sampler_free);
}

static Sample take(Sampler *sampler) {
    const Engine *engine = sampler->engine;
    bool had_events = sampler->events_seen != engine->events_applied;
    sampler->events_seen = engine->events_applied;
    for (RoleId id = 0; had_events && id < engine->scenario->roles.count; id++) {
        if (sampler->weights[id] == engine->roles[id].weight) continue;
        g_rc_box_release(sampler->weights);
        sampler->weights = copy_weights(engine);
    }
    return sample_take(sampler->holdings, sampler->weights);
}

/* When the first job, event or window comes; 0 if none does. It is asked at the first instant. */
static Time first_activity(const Engine *engine) {
    const Scenario *scenario = engine->scenario;
    if (engine->jobs_submitted > 0 || engine_next_arrival(engine) == TIME_FOREVER) return 0;
    Time first = engine_next_arrival(engine);
    if (scenario->events.count > 0) first = MIN(first, scenario->events.at[0].at);
    Time measure_from = engine->workload->measure_from;
    if (measure_from != TIME_UNSET) first = MIN(first, measure_from);
    return first <= scenario->until ? first : 0;
}

static Time time_of(const Sampler *sampler, int64_t point) {
    return point == 0 ? sampler->origin
                      : time_add(sampler->origin + (point - 1) * sampler->step, sampler->step);
}

static int64_t points_through(const Sampler *sampler, Time time) {
    return time < sampler->origin ? 0 : (time - sampler->origin) / sampler->step + 1;
}

/* Sees to it that the grid has room for all up to `time`. */
static void extend_grid(Sampler *sampler, Time time) {
    if (!sampler->doubles) {
        sampler->too_many |= points_through(sampler, time) > MAX_SAMPLES;
        return;
    }
    while (points_through(sampler, time) > MAX_KEPT_SAMPLES) {
        for (int64_t i = 1; i < sampler->count; i += 2) drop(sampler, sampler->kept[i]);
        for (int64_t i = 2; i < sampler->count; i += 2) sampler->kept[i / 2] = sampler->kept[i];
        sampler->count = (sampler->count + 1) / 2;
        sampler->step *= 2;
    }
}

static void lay_grid(Sampler *sampler) {
    const Engine *engine = sampler->engine;
    Time first = first_activity(engine);
    sampler->step = sampler->doubles ? FIRST_STEP : engine->scenario->sample_every;
    if (first > LONGEST_LEAD_IN && first / sampler->step > MAX_KEPT_SAMPLES)
        sampler->origin = sampler->doubles ? first : first - first % sampler->step;
    extend_grid(sampler, sample_lookahead(engine, sampler->origin + MAX_KEPT_SAMPLES * FIRST_STEP));
}

static void keep(Sampler *sampler, int64_t count) {
    KeptSample *kept = g_new(KeptSample, 1);
    *kept = (KeptSample){take(sampler), (uint32_t)(count - sampler->count), -1};
    size_t bytes = demand_bytes(&kept->sample);
    if (sampler->kept_bytes + bytes > KEPT_BYTES_IN_MEMORY) {
        kept->offset = spill_append(sampler->spill, kept->sample.demands, bytes);
        g_clear_pointer(&kept->sample.demands, g_free);
    } else {
        sampler->kept_bytes += bytes;
    }
    do sampler->kept[sampler->count++] = kept;
    while (sampler->count < count);
}

static void hand_on(Sampler *sampler, int64_t count) {
    Sample sample = take(sampler);
    for (int64_t first = sampler->count; sampler->count < count; sampler->count++)
        sampler->receive(sampler->context, time_of(sampler, sampler->count), &sample,
                         sampler->count > first);
    sample_clear(&sample);
}

Time sampler_advance(Sampler *sampler, Time next) {
    g_assert(next >= sampler->engine->now);
    if (sampler->step == 0) lay_grid(sampler);
    extend_grid(sampler, next - 1);
    if (sampler->too_many) return 0;
    int64_t count = points_through(sampler, next - 1);
    if (count > sampler->count && sampler->doubles) keep(sampler, count);
    if (count > sampler->count) hand_on(sampler, count);
    return time_of(sampler, sampler->count);
}

static void hand_on_kept(Sampler *sampler) {
    g_autofree char *restored = NULL;
    for (int64_t i = 0; i < sampler->count; i++) {
        const KeptSample *kept = sampler->kept[i];
        bool repeated = i > 0 && kept == sampler->kept[i - 1];
        Sample sample = kept->sample;
        if (kept->offset >= 0 && !repeated) {
            restored = g_realloc(restored, demand_bytes(&sample));
            spill_read(sampler->spill, kept->offset, restored, demand_bytes(&sample));
        }
        if (sampler->spill->failure != 0) return;
        if (kept->offset >= 0) sample.demands = restored;
        sampler->receive(sampler->context, time_of(sampler, i), &sample, repeated);
    }
}

void sampler_finish(Sampler *sampler) {
    Time now = sampler->engine->now;
    sampler_advance(sampler, time_add(now, 1));
    if (sampler->too_many) return;
    if (sampler->doubles) hand_on_kept(sampler);
    if (sampler->count > 0 && time_of(sampler, sampler->count - 1) == now) return;
    Sample last = take(sampler);
    sampler->receive(sampler->context, now, &last, false);
    sample_clear(&last);
}

bool sampler_check(const Sampler *sampler, GError **error) {
    if (!sampler->too_many) return true;
    char step[NUMBER_TEXT_SIZE];
    time_put_readable(step, sampler->step);
    return fail_at(error, sampler->engine->scenario->sample_every_place,
                   "a `sample_every` of %s gives this run more than %d samples; raise it, or leave "
                   "it out for a step that follows the length of the run",
                   step, MAX_SAMPLES);
}
