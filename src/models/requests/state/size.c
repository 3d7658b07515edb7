#include "models/requests/state/size.h"

#include "base/inlining.h"

#include <math.h>

enum { FEWEST_TO_SWEEP = 1024 };

double round_up_to(double amount, double step) {
    double past = step > 0 ? (double)((int64_t)amount % (int64_t)step) : 0;
    return past > 0 ? amount - past + step : amount;
}

static double normalize_one(const Sizing *sizing, ResourceId r, double ask, double step) {
    return MIN(round_up_to(MAX(ask, sizing->minimum[r]), step), sizing->maximum[r]);
}

void normalize(const Sizing *sizing, const double *ask, double *container) {
    for (ResourceId r = 0; r < sizing->width; r++)
        container[r] = normalize_one(sizing, r, ask[r], sizing->increment[r]);
    if (sizing->calculator != CALCULATOR_MEMORY) return;

    ResourceId mem = sizing->mem;
    double step = sizing->increment[mem] > 0 ? sizing->increment[mem] : sizing->minimum[mem];
    container[mem] = step > 0 ? normalize_one(sizing, mem, ask[mem], step) : 0;
    if (sizing->cpus == NO_RESOURCE) return;
    bool has_vcore = container[mem] > 0 && sizing->maximum[sizing->cpus] > 0;
    container[sizing->cpus] = has_vcore ? sizing->unit : 0;
}

/* Returns how many there are: a resource that the cluster lacks has no share. */
static uint32_t descending_shares(uint32_t width, const double *cluster, const double *size,
                                  double *shares) {
    uint32_t count = 0;
    for (uint32_t r = 0; r < width; r++) {
        if (cluster[r] <= 0) continue;
        double share = size[r] / cluster[r];
        uint32_t at = count++;
        for (; at > 0 && shares[at - 1] < share; at--) shares[at] = shares[at - 1];
        shares[at] = share;
    }
    return count;
}

static int compare_numbers(double a, double b) {
    return (a > b) - (a < b);
}

OUT_OF_LINE static int compare_all_shares(uint32_t width, const double *cluster, const double *a,
                                          const double *b) {
    double of_a[MAX_RESOURCES];
    double of_b[MAX_RESOURCES];
    uint32_t count = descending_shares(width, cluster, a, of_a);
    uint32_t count_b = descending_shares(width, cluster, b, of_b);
    for (uint32_t i = 0; i < count && i < count_b; i++)
        if (of_a[i] != of_b[i]) return compare_numbers(of_a[i], of_b[i]);
    return 0;
}

int calculator_compare(const Sizing *sizing, Calculator calculator, const double *cluster,
                       const double *a, const double *b) {
    if (calculator == CALCULATOR_MEMORY) return compare_numbers(a[sizing->mem], b[sizing->mem]);
    double top_a = -INFINITY;
    double top_b = -INFINITY;
    for (uint32_t r = 0; r < sizing->width; r++) {
        if (cluster[r] <= 0) continue;
        top_a = MAX(top_a, a[r] / cluster[r]);
        top_b = MAX(top_b, b[r] / cluster[r]);
    }
    if (top_a != top_b) return compare_numbers(top_a, top_b); /* Mostly that spares the sort. */
    return compare_all_shares(sizing->width, cluster, a, b);
}

double calculator_measure(const Sizing *sizing, Calculator calculator, const double *cluster,
                          const double *size) {
    if (calculator == CALCULATOR_MEMORY) return size[sizing->mem];
    double largest = 0;
    for (uint32_t r = 0; r < sizing->width; r++)
        if (cluster[r] > 0) largest = MAX(largest, size[r] / cluster[r]);
    return largest;
}

static guint hash_size(gconstpointer key) {
    const YarnSize *size = key;
    uint64_t hash = 0;
    for (uint32_t r = 0; r < size->sizing->width; r++)
        hash = (hash + (uint64_t)size->amounts[r]) * UINT64_C(0x9e3779b97f4a7c15);
    return (guint)(hash >> 32);
}

static gboolean sizes_equal(gconstpointer a, gconstpointer b) {
    return size_compare(a, b) == 0;
}

static void free_size(gpointer key) {
    YarnSize *size = key;
    bag_unref(size->bag);
    g_free(size->amounts);
    g_free(size);
}

void sizes_init(YarnSizes *sizes, const Sizing *sizing) {
    *sizes = (YarnSizes){sizing, g_hash_table_new_full(hash_size, sizes_equal, free_size, NULL),
                         FEWEST_TO_SWEEP};
}

void sizes_clear(YarnSizes *sizes) {
    g_clear_pointer(&sizes->known, g_hash_table_destroy);
}

static gboolean drop_if_unused(gpointer key, gpointer value, gpointer unused) {
    (void)value;
    (void)unused;
    YarnSize *size = key;
    if (size->references > 0) return false;
    if (size->normalized != NULL && size->normalized != size) size_release(size->normalized);
    return true;
}

YarnSize *sizes_get(YarnSizes *sizes, const double *amounts) {
    double wanted[MAX_RESOURCES];
    amounts_copy(wanted, amounts, sizes->sizing->width);
    YarnSize probe = {.sizing = sizes->sizing, .amounts = wanted};
    YarnSize *size = g_hash_table_lookup(sizes->known, &probe);
    if (size == NULL) {
        if (g_hash_table_size(sizes->known) >= sizes->sweep_at) {
            g_hash_table_foreach_remove(sizes->known, drop_if_unused, NULL);
            sizes->sweep_at = 2 * g_hash_table_size(sizes->known) + FEWEST_TO_SWEEP;
        }
        size = g_memdup2(&probe, sizeof probe);
        size->amounts = g_memdup2(amounts, sizes->sizing->width * sizeof(double));
        g_hash_table_add(sizes->known, size);
    }
    size->references++;
    return size;
}

void size_release(YarnSize *size) {
    g_assert(size->references > 0);
    size->references--;
}

YarnSize *size_normalized(YarnSizes *sizes, YarnSize *size) {
    if (size->normalized != NULL) return size->normalized;
    double container[MAX_RESOURCES];
    normalize(sizes->sizing, size->amounts, container);
    size->normalized = sizes_get(sizes, container);
    if (size->normalized == size) size_release(size); /* It must not keep itself alive. */
    return size->normalized;
}

Bag *size_bag(YarnSize *size, ResourceSpace *space) {
    if (size->bag != NULL) return size->bag;
    Exact per_step = EXACT_ONE / (int64_t)size->sizing->unit;
    for (ResourceId r = 0; r < size->sizing->width; r++) {
        if (size->amounts[r] == 0) continue;
        Amount amount = {size->amounts[r], (int64_t)size->amounts[r] * per_step};
        if (space->arithmetic == ARITHMETIC_FLOAT) amount.booked = exact_to_double(amount.exact);
        bag_add_scalar(space, &size->bag, r, amount);
    }
    return size->bag;
}

double amount_steps(const ResourceSpace *space, Amount amount, StepRounding rounding) {
    if (space->arithmetic == ARITHMETIC_FIXED) return amount.booked;
    Exact per_step = EXACT_ONE / 1000000;
    Exact steps = (amount.exact + (rounding == STEPS_UP ? per_step - 1 : 0)) / per_step;
    return (double)steps;
}

void bag_steps(const ResourceSpace *space, const Bag *bag, StepRounding rounding, uint32_t width,
               double *steps) {
    for (uint32_t r = 0; r < width; r++) steps[r] = 0;
    BAG_FOREACH_SCALAR (entry, bag)
        steps[entry->resource] +=
            amount_steps(space, (Amount){entry->booked, entry->exact}, rounding);
}

static int compare_in(const YarnSize *a, const YarnSize *b, ResourceId r) {
    return r == NO_RESOURCE ? 0 : compare_numbers(a->amounts[r], b->amounts[r]);
}

int size_compare(const YarnSize *a, const YarnSize *b) {
    const Sizing *sizing = a->sizing;
    int order = compare_in(a, b, sizing->mem);
    if (order == 0) order = compare_in(a, b, sizing->cpus);
    for (ResourceId r = 0; order == 0 && r < sizing->width; r++) order = compare_in(a, b, r);
    return order;
}
