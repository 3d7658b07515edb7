/* Competitive equilibrium from equal incomes (as in Ghodsi et al., NSDI 2011), which makes the
 * product of the tenants' task counts largest.
 *
 * Each tenant has an income in proportion to its weight, and would spend it on more of the mix that
 * it holds and waits for. There are prices at which no resource is oversold, and none is left over
 * unless it is free. The tenant that has spent the least at those prices goes first. */
#include "allocsim_policy.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_ROUNDS = 2000, MAX_TRIALS = 50 };
static const double TOLERANCE = 1e-6; /* Of the sum of the prices. */

/* A row for each buyer: its income, and then its whole demand as shares of the cluster. */
typedef struct {
    double *cells;
    size_t count, room;
} Buyers;

/* The search for the prices, which goes only as far as it has to. */
typedef struct {
    /* Of the whole of each resource. After the last round they add up to 1, or all are 0. */
    double prices[ALLOCSIM_MAX_RESOURCES];
    size_t scarce[ALLOCSIM_MAX_RESOURCES], scarce_count; /* Those of which more is wanted. */
    int rounds_left;
    double least, most; /* With two of those: bounds on the first one's final price. */
} Market;

struct AllocsimState {
    uint64_t revision; /* Of the cluster, when `buyers` were listed. */
    Buyers buyers, earlier;
    Market market;
};

static AllocsimState *create(const AllocsimCluster *cluster) {
    (void)cluster;
    AllocsimState *state = calloc(1, sizeof *state);
    if (state == NULL) abort();
    return state;
}

static void destroy(AllocsimState *state) {
    free(state->buyers.cells);
    free(state->earlier.cells);
    free(state);
}

static void add_buyer(Buyers *buyers, const AllocsimCluster *cluster, const AllocsimTenant *leaf,
                      double income) {
    size_t needed = buyers->count + 1 + cluster->resource_count;
    if (needed > buyers->room) {
        buyers->room = 2 * needed;
        double *cells = realloc(buyers->cells, buyers->room * sizeof(double));
        if (cells == NULL) abort();
        buyers->cells = cells;
    }
    buyers->cells[buyers->count++] = income;
    for (size_t r = 0; r < cluster->resource_count; r++) {
        double demand = leaf->held[r] + (leaf->active ? leaf->waiting[r] : 0);
        double capacity = cluster->capacity[r];
        buyers->cells[buyers->count++] = capacity > 0 ? demand / capacity : 0;
    }
}

/* A role's income is split by weight among its children that have work. */
static void list_buyers(Buyers *buyers, const AllocsimCluster *cluster,
                        const AllocsimTenant *tenant, double income) {
    if (tenant->first_child == NULL) add_buyer(buyers, cluster, tenant, income);
    const AllocsimTenant *first = allocsim_next_engaged(cluster, tenant->first_child);
    double weights = 0;
    for (const AllocsimTenant *child = first; child != NULL;
         child = allocsim_next_engaged(cluster, child->next_sibling))
        weights += child->weight;
    for (const AllocsimTenant *child = first; child != NULL;
         child = allocsim_next_engaged(cluster, child->next_sibling))
        list_buyers(buyers, cluster, child, income * (child->weight / weights));
}

static inline void add_up_sales(const Buyers *buyers, const double *prices, size_t count,
                                double *restrict sold) {
    for (size_t r = 0; r < count; r++) sold[r] = 0;
    for (size_t row = 0; row < buyers->count; row += 1 + count) {
        double income = buyers->cells[row];
        const double *demand = buyers->cells + row + 1;
        double cost = 0;
#pragma GCC unroll 4
        for (size_t r = 0; r < count; r++) cost += prices[r] * demand[r];
        double afforded = income / (cost > income ? cost : income);
#pragma GCC unroll 4
        for (size_t r = 0; r < count; r++) sold[r] += afforded * demand[r];
    }
}

/* Nearly all the time goes here. With a constant count, the sums stay in registers. */
static void find_sales(const Buyers *buyers, const double *prices, size_t count, double *sold) {
    switch (count) {
    case 2: add_up_sales(buyers, prices, 2, sold); break;
    case 3: add_up_sales(buyers, prices, 3, sold); break;
    case 4: add_up_sales(buyers, prices, 4, sold); break;
    default: add_up_sales(buyers, prices, count, sold); break;
    }
}

/* The search always starts from the same prices, so its result does not depend on when it was last
 * run. With fewer than two scarce resources there is nothing to search for. */
static void open_market(Market *market, const Buyers *buyers, size_t count) {
    *market = (Market){.most = 1};
    double sold[ALLOCSIM_MAX_RESOURCES];
    find_sales(buyers, market->prices, count, sold);
    for (size_t r = 0; r < count; r++) {
        market->prices[r] = sold[r] > 1;
        if (sold[r] > 1) market->scarce[market->scarce_count++] = r;
    }
    market->rounds_left = market->scarce_count > 1 ? MAX_ROUNDS : 0;
}

/* One round: multiplies each price by the share that is sold at it. */
static void adjust_prices(Market *market, const Buyers *buyers, size_t count) {
    double sold[ALLOCSIM_MAX_RESOURCES];
    find_sales(buyers, market->prices, count, sold);
    double moved = 0;
    double sum = 0;
    for (size_t r = 0; r < count; r++) {
        moved += market->prices[r] * fabs(sold[r] - 1);
        market->prices[r] *= sold[r];
        sum += market->prices[r];
    }
    market->rounds_left = moved <= TOLERANCE * sum ? 0 : market->rounds_left - 1;
    for (size_t r = 0; market->rounds_left == 0 && r < count; r++) market->prices[r] /= sum;
}

/* Starting a task changes no tenant's whole demand, and so no price. */
static void update_market(AllocsimState *state, const AllocsimCluster *cluster,
                          const AllocsimTenant *tenant) {
    if (state->revision == cluster->revision) return;
    while (tenant->parent != NULL) tenant = tenant->parent;
    Buyers earlier = state->buyers;
    state->buyers = (Buyers){state->earlier.cells, 0, state->earlier.room};
    state->earlier = earlier;
    state->revision = cluster->revision;
    list_buyers(&state->buyers, cluster, tenant, 1);
    bool same = state->buyers.count == earlier.count;
    for (size_t i = 0; same && i < earlier.count; i++)
        same = state->buyers.cells[i] == earlier.cells[i];
    if (!same) open_market(&state->market, &state->buyers, cluster->resource_count);
}

/* Where nothing is scarce there are no prices, and the order is that of DRF. */
static double weighted_spending(AllocsimState *state, const AllocsimCluster *cluster,
                                const AllocsimTenant *tenant) {
    if (allocsim_dominant_share(cluster, tenant->held) == 0) return 0; /* At any prices. */
    update_market(state, cluster, tenant);
    Market *market = &state->market;
    if (market->scarce_count == 0) return allocsim_drf_key(state, cluster, tenant);
    while (market->rounds_left > 0) adjust_prices(market, &state->buyers, cluster->resource_count);
    double spent = 0;
    for (size_t i = 0; i < market->scarce_count; i++) {
        size_t r = market->scarce[i];
        spent += market->prices[r] * (tenant->held[r] / cluster->capacity[r]);
    }
    return spent / tenant->weight;
}

/* That is the rule. The rest tells who has spent less without the prices, or in fewer rounds. */

/* The prices add up to 1, but for rounding, so its spending lies among its shares. */
static AllocsimKeyRange spending_range(AllocsimState *state, const AllocsimCluster *cluster,
                                       const AllocsimTenant *tenant) {
    (void)state;
    double most = allocsim_dominant_share(cluster, tenant->held);
    double least = most;
    for (size_t r = 0; r < cluster->resource_count; r++)
        if (cluster->capacity[r] > 0) least = fmin(least, tenant->held[r] / cluster->capacity[r]);
    return (AllocsimKeyRange){least * (1 - 1e-9) / tenant->weight,
                              most * (1 + 1e-9) / tenant->weight};
}

/* With two scarce resources, x and y, finds on which side of `price` that of x will end.
 *
 * A round's new price rises with the old one, and falls as the other's rises. Take trial prices at
 * which x is oversold and y is not: once the search has x as dear and y as cheap as those, every
 * later round has them beyond what a round makes of the trial. The same holds with x and y swapped.
 * Trial prices are of one kind or the other when they add up to about what is spent at them. */
static void narrow_price(Market *market, const Buyers *buyers, size_t count, double price) {
    const double margin = 1e-7; /* Far more than the rounding of a round. */
    size_t x = market->scarce[0];
    size_t y = market->scarce[1];
    double trial[ALLOCSIM_MAX_RESOURCES] = {0};
    double sold[ALLOCSIM_MAX_RESOURCES];
    double spent = 1;
    for (int trials = 0;; trials++) {
        if (trials == MAX_TRIALS) return;
        trial[x] = spent * price;
        trial[y] = spent * (1 - price);
        find_sales(buyers, trial, count, sold);
        spent = trial[x] * sold[x] + trial[y] * sold[y];
        if (fmax(sold[x], sold[y]) > 1 + margin && fmin(sold[x], sold[y]) < 1 - margin) break;
    }
    size_t rising = sold[x] > 1 ? x : y;
    size_t falling = rising == x ? y : x;
    while (market->rounds_left > 0 &&
           (market->prices[rising] < trial[rising] || market->prices[falling] > trial[falling]))
        adjust_prices(market, buyers, count);
    *(rising == x ? &market->least : &market->most) = trial[x] * sold[x] / spent;
}

/* What `a` has spent more than `b` is linear in the price of x. Returns its sign, or 0 if only the
 * final prices can tell. */
static int compare_before_prices(AllocsimState *state, const AllocsimCluster *cluster,
                                 const AllocsimTenant *a, const AllocsimTenant *b) {
    Market *market = &state->market;
    double lead[2];
    double margin = 0;
    for (size_t i = 0; i < 2; i++) {
        size_t r = market->scarce[i];
        double of_a = a->held[r] / cluster->capacity[r] / a->weight;
        double of_b = b->held[r] / cluster->capacity[r] / b->weight;
        lead[i] = of_a - of_b;
        margin += 1e-9 * (of_a + of_b);
    }
    double slope = lead[0] - lead[1];
    double even = -lead[1] / slope;
    if (market->rounds_left > 0 && even > market->least && even < market->most)
        narrow_price(market, &state->buyers, cluster->resource_count, even);
    if (market->rounds_left == 0) return 0;
    double at_least = lead[1] + slope * market->least;
    double at_most = lead[1] + slope * market->most;
    return (fmin(at_least, at_most) > margin) - (fmax(at_least, at_most) < -margin);
}

static int compare_spending(AllocsimState *state, const AllocsimCluster *cluster,
                            const AllocsimTenant *a, const AllocsimTenant *b) {
    if (a->weight == b->weight &&
        memcmp(a->held, b->held, cluster->resource_count * sizeof(double)) == 0)
        return 0;
    update_market(state, cluster, a);
    int sign = state->market.scarce_count == 2 ? compare_before_prices(state, cluster, a, b) : 0;
    if (sign != 0) return sign;
    double of_a = weighted_spending(state, cluster, a);
    double of_b = weighted_spending(state, cluster, b);
    return (of_a > of_b) - (of_a < of_b);
}

const AllocsimPolicy ceei_policy = {
    ALLOCSIM_POLICY_HEADER,
    .name = "ceei",
    .help = "the tenant that has spent the least at market-clearing prices goes first",
    .flags = ALLOCSIM_KEYS_FOLLOW_OTHERS,
    .create = create,
    .destroy = destroy,
    .tenant_key = weighted_spending,
    .tenant_key_range = spending_range,
    .compare_tenants = compare_spending,
};
