/* A percentile is found by narrowing a range with histograms, until few enough values are left to
 * select from. So they are only ever read in order, and need not fit in memory. */
#include "metrics/state/durations.h"

#include "base/cache.h"
#include "base/inlining.h"
#include "metrics/state/sum.h"

enum { CHUNK_VALUES = 4096, MOST_SELECTED = 1024, MIN_BIN_BITS = 4, MAX_BIN_BITS = 12 };

typedef struct {
    int64_t offset;
    uint32_t count;
} Extent;

typedef struct {
    Time value;
    uint32_t times;
} Repeat;

typedef struct {
    uint64_t zeros; /* The commonest wait is only counted. */
    uint64_t count; /* Of the other values. */
    Time longest;
    Int128 sum;
} Totals;

/* What the usual value changes, in little room. */
typedef struct {
    uint64_t zeros;
    VECTOR(Time) values;
} Held;

typedef struct {
    Totals totals; /* But for the held values from `summed` on, and the zeros. */
    uint32_t summed;
    VECTOR(Extent) spilled;
    VECTOR(Repeat) repeats;
} List;

struct Durations {
    Held *held; /* Both by account. */
    List *lists;
    uint32_t list_count, held_count, most_in_memory;
    Spill *spill;
    Time candidates[MOST_SELECTED];
};

static void free_lists(Durations *durations) {
    for (uint32_t i = 0; i < durations->list_count; i++) {
        g_free(durations->held[i].values.at);
        g_free(durations->lists[i].spilled.at);
        g_free(durations->lists[i].repeats.at);
    }
}

Durations *durations_new(Owner *owner, uint32_t accounts, uint32_t most_in_memory, Spill *spill) {
    Durations *durations = OWN_NEW(owner, Durations, 1);
    durations->held = OWN_NEW(owner, Held, accounts);
    durations->lists = OWN_NEW(owner, List, accounts);
    durations->list_count = accounts;
    durations->most_in_memory = most_in_memory;
    durations->spill = spill;
    return OWN(owner, durations, free_lists);
}

#define COPY_VECTOR(vector)                                                                        \
    ((vector).room = (vector).count,                                                               \
     (vector).at = g_memdup2((vector).at, (vector).count * sizeof *(vector).at))

OUT_OF_LINE Durations *durations_copy(Owner *owner, const Durations *from) {
    Durations *copy = durations_new(owner, from->list_count, from->most_in_memory, from->spill);
    copy->held_count = from->held_count;
    for (uint32_t i = 0; i < from->list_count; i++) {
        copy->held[i] = from->held[i];
        copy->lists[i] = from->lists[i];
        COPY_VECTOR(copy->held[i].values);
        COPY_VECTOR(copy->lists[i].spilled);
        COPY_VECTOR(copy->lists[i].repeats);
    }
    return copy;
}

static const Totals *totals_of_account(Durations *durations, AccountId account) {
    const Held *held = &durations->held[account];
    List *list = &durations->lists[account];
    Totals totals = list->totals;
    for (uint32_t i = list->summed; i < held->values.count; i++) {
        totals.sum += (uint64_t)held->values.at[i];
        totals.longest = MAX(totals.longest, held->values.at[i]);
    }
    totals.count += held->values.count - list->summed;
    totals.zeros = held->zeros;
    list->summed = held->values.count;
    list->totals = totals;
    return &list->totals;
}

OUT_OF_LINE static void spill_all(Durations *durations) {
    for (uint32_t i = 0; i < durations->list_count; i++) {
        Held *held = &durations->held[i];
        if (held->values.count == 0) continue;
        (void)totals_of_account(durations, i);
        int64_t offset =
            spill_append(durations->spill, held->values.at, held->values.count * sizeof(Time));
        VECTOR_PUSH(durations->lists[i].spilled, (Extent){offset, held->values.count});
        g_clear_pointer(&held->values.at, g_free);
        held->values.count = held->values.room = durations->lists[i].summed = 0;
    }
    durations->held_count = 0;
}

static void add_repeat(List *list, Repeat repeat) {
    list->totals.count += repeat.times;
    list->totals.sum += (Int128)repeat.value * repeat.times;
    list->totals.longest = MAX(list->totals.longest, repeat.value);
    VECTOR_PUSH(list->repeats, repeat);
}

void durations_add(Durations *durations, AccountId account, Time duration, uint32_t times) {
    Held *held = &durations->held[account];
    if (duration == 0) {
        held->zeros += times;
    } else if (times > 1) {
        add_repeat(&durations->lists[account], (Repeat){duration, times});
    } else {
        VECTOR_PUSH(held->values, duration);
        if (++durations->held_count >= durations->most_in_memory) spill_all(durations);
    }
}

static Totals totals_of(Durations *durations, const AccountGroup *group) {
    Totals all = {0};
    for (uint32_t i = 0; i < group->members.count; i++) {
        const Totals *own = totals_of_account(durations, group->members.at[i]);
        all = (Totals){all.zeros + own->zeros, all.count + own->count,
                       MAX(all.longest, own->longest), all.sum + own->sum};
    }
    return all;
}

double durations_mean(Durations *durations, const AccountGroup *group) {
    Totals all = totals_of(durations, group);
    return ratio((double)all.sum, (double)(all.zeros + all.count) * (double)TIME_SECOND);
}

/* Each of the values stands for `times` of them. */
typedef void Visitor(void *context, const Time *values, uint32_t count, uint32_t times);

/* Shows all the group's values other than zero. */
static void visit_all(Durations *durations, const AccountGroup *group, Visitor *visit,
                      void *context) {
    Time chunk[CHUNK_VALUES];
    for (uint32_t m = 0; m < group->members.count; m++) {
        const List *list = &durations->lists[group->members.at[m]];
        const Held *held = &durations->held[group->members.at[m]];
        visit(context, held->values.at, held->values.count, 1);
        for (uint32_t i = 0; i < list->repeats.count; i++)
            visit(context, &list->repeats.at[i].value, 1, list->repeats.at[i].times);
        for (uint32_t i = 0; i < list->spilled.count; i++) {
            Extent extent = list->spilled.at[i];
            for (uint32_t done = 0; done < extent.count; done += CHUNK_VALUES) {
                uint32_t count = MIN(extent.count - done, (uint32_t)CHUNK_VALUES);
                spill_read(durations->spill, extent.offset + (int64_t)(done * sizeof(Time)), chunk,
                           count * sizeof(Time));
                visit(context, chunk, count, 1);
            }
        }
    }
}

static unsigned bit_length(uint64_t number) {
    return number == 0 ? 0 : 64 - (unsigned)__builtin_clzll(number);
}

/* The `count` values that lie within 2^bits from `low`. */
typedef struct {
    uint64_t low, count;
    unsigned bits;
} Range;

typedef struct {
    uint64_t low, bin_count;
    unsigned shift; /* A bin is 2^shift wide. */
    uint64_t bins[1 << MAX_BIN_BITS];
} Histogram;

static void histogram_add(void *context, const Time *values, uint32_t count, uint32_t times) {
    Histogram *histogram = context;
    uint64_t low = histogram->low;
    uint64_t bin_count = histogram->bin_count;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t bin = ((uint64_t)values[i] - low) >> histogram->shift;
        if (bin < bin_count) histogram->bins[bin] += times;
    }
}

static void histogram_fill(Histogram *histogram, Durations *durations, const AccountGroup *group,
                           Range range) {
    unsigned bin_bits = bit_length(range.count / 4);
    bin_bits = MIN(CLAMP(bin_bits, MIN_BIN_BITS, MAX_BIN_BITS), range.bits);
    histogram->low = range.low;
    histogram->shift = range.bits - bin_bits;
    histogram->bin_count = UINT64_C(1) << bin_bits;
    memset(histogram->bins, 0, histogram->bin_count * sizeof(uint64_t));
    visit_all(durations, group, histogram_add, histogram);
}

/* The bin of the value of that rank, from 1, which becomes its rank within the bin. */
static Range histogram_find(const Histogram *histogram, uint64_t *rank) {
    uint64_t bin = 0;
    while (bin + 1 < histogram->bin_count && histogram->bins[bin] < *rank)
        *rank -= histogram->bins[bin++];
    return (Range){histogram->low + (bin << histogram->shift), histogram->bins[bin],
                   histogram->shift};
}

typedef struct {
    Range range;
    uint32_t count;
    Time *values;
} Candidates;

static void gather(void *context, const Time *values, uint32_t count, uint32_t times) {
    Candidates *kept = context;
    Range range = kept->range;
    uint64_t width = UINT64_C(1) << range.bits;
    Time *next = kept->values + kept->count;
    const Time *full = kept->values + range.count;
    for (const Time *end = values + count; values < end; values++) {
        if (G_LIKELY((uint64_t)*values - range.low >= width)) continue;
        for (uint32_t n = 0; n < times && next < full; n++) *next++ = *values;
    }
    kept->count = (uint32_t)(next - kept->values);
}

/* Hoare's selection of the value that would be at `place` in ascending order. */
static Time select_value(Time *values, int count, int place) {
    for (int low = 0, high = count - 1; low < high;) {
        Time pivot = values[place];
        int left = low;
        int right = high;
        while (left <= right) {
            while (values[left] < pivot) left++;
            while (values[right] > pivot) right--;
            if (left > right) break;
            Time swapped = values[left];
            values[left++] = values[right];
            values[right--] = swapped;
        }
        if (right < place) low = left;
        if (left > place) high = right;
    }
    return values[place];
}

static Time value_of_rank(Durations *durations, const AccountGroup *group, Range range,
                          uint64_t rank, Candidates *kept) {
    while (range.bits > 0 && range.count > MOST_SELECTED) {
        Histogram histogram;
        histogram_fill(&histogram, durations, group, range);
        range = histogram_find(&histogram, &rank);
    }
    if (range.bits == 0) return (Time)range.low;
    if (range.low != kept->range.low || range.bits != kept->range.bits) {
        *kept = (Candidates){range, 0, kept->values};
        visit_all(durations, group, gather, kept);
    }
    /* The rank is among them, unless the spill has failed. */
    return rank <= kept->count ? select_value(kept->values, (int)kept->count, (int)rank - 1) : 0;
}

void durations_percentiles(Durations *durations, const AccountGroup *group,
                           const unsigned *percents, Time *values) {
    Totals all = totals_of(durations, group);
    Histogram whole; /* Made when it is first needed, for all of the percentiles. */
    whole.bin_count = 0;
    /* They are kept for the next percentile, which finds them nearly in order. */
    Candidates kept = {.values = durations->candidates};
    for (; *percents != 0; percents++, values++) {
        g_assert(*percents <= 100);
        uint64_t rank = ((all.zeros + all.count) * *percents + 99) / 100;
        *values = rank == 0 ? TIME_UNSET : rank <= all.zeros ? 0 : all.longest;
        if (rank <= all.zeros || rank == all.zeros + all.count) continue;
        rank -= all.zeros;
        Range range = {0, all.count, bit_length((uint64_t)all.longest)};
        if (all.count > MOST_SELECTED) {
            if (whole.bin_count == 0) histogram_fill(&whole, durations, group, range);
            range = histogram_find(&whole, &rank);
        }
        *values = value_of_rank(durations, group, range, rank, &kept);
    }
}

/* Values that agree in their length and their leading bits share a bucket. */
enum { LEADING_BITS = 9, CDF_STEPS = 250 };

static size_t bucket_of(Time value) {
    unsigned length = bit_length((uint64_t)value);
    unsigned dropped = length > LEADING_BITS ? length - LEADING_BITS : 0;
    return ((size_t)dropped << (LEADING_BITS - 1)) + (size_t)(value >> dropped);
}

typedef struct {
    uint64_t count;
    Time longest;
} Bucket;

static void fill_buckets(void *buckets, const Time *values, uint32_t count, uint32_t times) {
    for (uint32_t i = 0; i < count; i++) {
        Bucket *bucket = (Bucket *)buckets + bucket_of(values[i]);
        *bucket = (Bucket){bucket->count + times, MAX(bucket->longest, values[i])};
    }
}

uint32_t durations_cdf(Durations *durations, const AccountGroup *group,
                       CdfPoint points[MAX_CDF_POINTS]) {
    Totals all = totals_of(durations, group);
    uint64_t total = all.zeros + all.count;
    size_t bucket_count = bucket_of(all.longest) + 1;
    g_autofree Bucket *buckets = g_new0(Bucket, bucket_count);
    buckets[0].count = all.zeros;
    visit_all(durations, group, fill_buckets, buckets);
    uint32_t count = 0;
    uint64_t below = 0;
    uint64_t shown = 0;
    for (size_t i = 0; i < bucket_count; i++) {
        below += buckets[i].count;
        uint64_t fresh = below - shown;
        /* A step of the whole, or half of what was left: at most CDF_STEPS + 65 points. */
        bool due = count == 0 || fresh * CDF_STEPS >= total || fresh >= total - below;
        if (buckets[i].count == 0 || !due) continue;
        points[count++] = (CdfPoint){buckets[i].longest, (double)below / (double)total};
        shown = below;
    }
    return count;
}

void durations_prefetch(const Durations *durations, AccountId account) {
    prefetch_bytes(&durations->held[account], sizeof(Held));
}
