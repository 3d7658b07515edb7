#include "metrics/fairness.h"

#include "base/frontier.h"

#include <math.h>
#include <string.h>

/* A framework's accounts together. */
typedef struct {
    double *used, *wanted; /* `wanted` is running plus waiting. */
    double slice;
} Bundle;

struct Judge {
    const Scenario *scenario;
    uint32_t width;
    FairShare *solver;
    Bundle *bundles; /* By standing. */
    double *amounts;
    Frontier richest; /* What the frameworks use, each divided by its slice. */
    Verdict verdict;
};

Judge *judge_new(const Scenario *scenario) {
    Judge *judge = g_new0(Judge, 1);
    judge->scenario = scenario;
    judge->richest.width = judge->width = scenario_width(scenario);
    judge->solver = fair_share_new(scenario);
    judge->bundles = g_new(Bundle, scenario->frameworks.count);
    judge->amounts = g_new(double, 2 * (size_t)judge->width * scenario->frameworks.count);
    return judge;
}

void judge_free(Judge *judge) {
    if (judge == NULL) return;
    fair_share_free(judge->solver);
    g_free(judge->bundles);
    g_free(judge->amounts);
    frontier_clear(&judge->richest);
    g_free(judge->verdict.standings.at);
    g_free(judge);
}

/* a - b, or 0 if they differ by less than results show. */
static double difference(double a, double b) {
    return fabs(a - b) <= 1e-12 * MAX(a, b) ? 0 : a - b;
}

static double dominant_share(const Sample *sample, const double *amounts) {
    double share = 0;
    for (uint32_t r = 0; r < sample->width; r++) {
        double capacity = sample->resources[r].capacity;
        double part = capacity > 0 ? amounts[r] / capacity : 0;
        share = MAX(share, part);
    }
    return share;
}

/* The fraction of the bundle's demand that `scale` times `amounts` could run. */
static double supported(const Bundle *bundle, const double *amounts, double scale, uint32_t width) {
    double fraction = 1;
    for (uint32_t r = 0; r < width; r++)
        if (amounts[r] * scale < bundle->wanted[r] * fraction)
            fraction = amounts[r] * scale / bundle->wanted[r];
    return fraction;
}

/* Adds the standing of the framework whose demands start at `first`, and returns where they end. */
static uint32_t add_standing(Judge *judge, const Sample *sample, const Portion *portions,
                             uint32_t first) {
    const Account *accounts = judge->scenario->accounts.at;
    uint32_t width = sample->width;
    uint32_t index = judge->verdict.standings.count;
    double *used = &judge->amounts[2 * (size_t)index * width];
    Bundle bundle = {used, used + width, 0};
    Standing standing = {.framework = accounts[sample_demand(sample, first)->account].framework,
                         .first_demand = first};
    double fair[MAX_RESOURCES];
    for (uint32_t r = 0; r < width; r++) fair[r] = bundle.used[r] = bundle.wanted[r] = 0;
    for (uint32_t i = first; i < sample->demand_count; i++) {
        const Demand *demand = sample_demand(sample, i);
        if (accounts[demand->account].framework != standing.framework) break;
        standing.demand_count++;
        standing.running += demand->running;
        standing.waiting += demand->waiting;
        bundle.slice += portions[i].slice;
        for (uint32_t r = 0; r < width; r++) {
            double wanted = demand->amounts[r] + demand->amounts[width + r];
            bundle.used[r] += demand->amounts[r];
            bundle.wanted[r] += wanted;
            fair[r] += wanted * portions[i].met;
        }
    }
    standing.dominant_share = dominant_share(sample, bundle.used);
    standing.fair_share = dominant_share(sample, fair);
    standing.gap = difference(standing.fair_share, standing.dominant_share);
    standing.starved =
        standing.waiting > 0 && difference(standing.fair_share / 2, standing.dominant_share) > 0;
    judge->bundles[index] = bundle;
    VECTOR_PUSH(judge->verdict.standings, standing);
    return first + standing.demand_count;
}

static void find_richest(Judge *judge) {
    judge->richest.coordinates.count = 0;
    for (uint32_t i = 0; i < judge->verdict.standings.count; i++) {
        const Bundle *bundle = &judge->bundles[i];
        if (judge->verdict.standings.at[i].running == 0 || judge->width == 0) continue;
        double point[MAX_RESOURCES];
        for (uint32_t r = 0; r < judge->width; r++) point[r] = bundle->used[r] / bundle->slice;
        frontier_add(&judge->richest, point);
    }
}

static void weigh_alternatives(const Judge *judge, const double *capacity, const Bundle *bundle,
                               Standing *standing) {
    double own = supported(bundle, bundle->used, 1, judge->width);
    double alone = supported(bundle, capacity, bundle->slice, judge->width);
    standing->sharing_incentive = alone > 0 ? own / alone : NAN;
    double best = own;
    for (uint32_t i = 0; standing->waiting > 0 && i < frontier_count(&judge->richest); i++) {
        double swapped =
            supported(bundle, frontier_point(&judge->richest, i), bundle->slice, judge->width);
        best = MAX(best, swapped);
    }
    standing->envy = difference(best, own) * (double)(standing->running + standing->waiting);
}

static void sum_up(Verdict *verdict) {
    double ratios = 0;
    double squares = 0;
    uint32_t rated = 0;
    for (uint32_t i = 0; i < verdict->standings.count; i++) {
        const Standing *standing = &verdict->standings.at[i];
        verdict->starved += standing->starved;
        verdict->max_gap = fmax(verdict->max_gap, standing->gap);
        verdict->max_envy = fmax(verdict->max_envy, standing->envy);
        verdict->min_sharing_incentive =
            fmin(verdict->min_sharing_incentive, standing->sharing_incentive);
        if (standing->fair_share == 0) continue;
        double ratio = standing->dominant_share / standing->fair_share;
        ratios += ratio;
        squares += ratio * ratio;
        rated++;
    }
    verdict->jain_index = squares > 0 ? ratios * ratios / (rated * squares) : NAN;
}

const Verdict *judge_sample(Judge *judge, const Sample *sample) {
    Verdict *verdict = &judge->verdict;
    verdict->standings.count = verdict->starved = 0;
    verdict->max_gap = verdict->min_sharing_incentive = verdict->max_envy = NAN;
    const Portion *portions = fair_share_solve(judge->solver, sample);
    for (uint32_t next = 0; next < sample->demand_count;)
        next = add_standing(judge, sample, portions, next);
    find_richest(judge);
    double capacity[MAX_RESOURCES] = {0};
    for (uint32_t r = 0; r < judge->width; r++) capacity[r] = sample->resources[r].capacity;
    for (uint32_t i = 0; i < verdict->standings.count; i++)
        weigh_alternatives(judge, capacity, &judge->bundles[i], &verdict->standings.at[i]);
    sum_up(verdict);
    return verdict;
}
