#include "input/workload/distribution.h"

#include <math.h>

uint32_t distribution_pick(const Distribution *choice, Random *random) {
    if (!choice->weighted) return random_below(random, choice->count);
    double chance = random_unit(random);
    uint32_t low = 0;
    uint32_t high = choice->count - 1;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (chance < choice->outcomes[middle].up_to)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* Box and Muller's transform. */
static double standard_normal(Random *random) {
    double radius = sqrt(-2 * log(random_unit(random)));
    return radius * cos(2 * G_PI * random_unit(random));
}

double distribution_draw(const Distribution *distribution, Random *random) {
    double first = distribution->first;
    double second = distribution->second;
    switch (distribution->kind) {
    case DISTRIBUTION_CHOICE:
        return distribution->outcomes[distribution_pick(distribution, random)].value;
    case DISTRIBUTION_UNIFORM: return first + (second - first) * random_unit(random);
    case DISTRIBUTION_WHOLE_UNIFORM:
        return first + random_below(random, (uint32_t)(second - first + 1));
    case DISTRIBUTION_EXPONENTIAL: return -first * log(random_unit(random));
    case DISTRIBUTION_LOGNORMAL: return first * exp(second * standard_normal(random));
    case DISTRIBUTION_PARETO: return first * pow(random_unit(random), -1 / second);
    }
    g_assert_not_reached();
}

int64_t distribution_draw_whole(const Distribution *distribution, Random *random, int64_t least,
                                int64_t most) {
    if (distribution->kind == DISTRIBUTION_CHOICE)
        return distribution->outcomes[distribution_pick(distribution, random)].whole;
    double value = distribution_draw(distribution, random);
    if (value >= (double)most) return most;
    int64_t whole =
        distribution->kind == DISTRIBUTION_WHOLE_UNIFORM ? (int64_t)value : nearest_whole(value);
    return MAX(whole, least);
}

double distribution_mean(const Distribution *distribution) {
    double first = distribution->first;
    double second = distribution->second;
    switch (distribution->kind) {
    case DISTRIBUTION_UNIFORM:
    case DISTRIBUTION_WHOLE_UNIFORM: return (first + second) / 2;
    case DISTRIBUTION_EXPONENTIAL: return first;
    case DISTRIBUTION_LOGNORMAL: return first * exp(second * second / 2);
    case DISTRIBUTION_PARETO: return second > 1 ? first * second / (second - 1) : INFINITY;
    case DISTRIBUTION_CHOICE: break;
    }
    double mean = 0;
    for (uint32_t i = 0; i < distribution->count; i++) {
        const DistributionOutcome *outcome = &distribution->outcomes[i];
        double chance = 1.0 / distribution->count;
        if (distribution->weighted) chance = outcome->up_to - (i > 0 ? outcome[-1].up_to : 0);
        if (chance > 0) mean += chance * outcome->value;
    }
    return mean;
}

static double normal_tail(double z) {
    return erfc(z / G_SQRT2) / 2;
}

/* P(X > x), for the three distributions that have no upper end. */
static double tail(const Distribution *distribution, double x) {
    double ratio = x / distribution->first;
    if (distribution->kind == DISTRIBUTION_EXPONENTIAL) return exp(-ratio);
    if (distribution->kind == DISTRIBUTION_PARETO) return MIN(1, pow(ratio, -distribution->second));
    return distribution->second == 0 ? ratio <= 1 : normal_tail(log(ratio) / distribution->second);
}

/* E[max(X - x, 0)], for the same three. */
static double excess(const Distribution *distribution, double x) {
    double mean = distribution_mean(distribution);
    double shape = distribution->second;
    if (distribution->kind == DISTRIBUTION_EXPONENTIAL) return mean * tail(distribution, x);
    if (tail(distribution, x) == 1 || isinf(mean)) return mean - x;
    if (distribution->kind == DISTRIBUTION_PARETO) return x * tail(distribution, x) / (shape - 1);
    if (shape == 0) return 0;
    return mean * normal_tail(log(x / distribution->first) / shape - shape) -
           x * tail(distribution, x);
}

double distribution_mean_count(const Distribution *distribution) {
    if (distribution->kind < DISTRIBUTION_EXPONENTIAL) return distribution_mean(distribution);
    /* The mean of a count is the sum of P(count >= k). Far out, rounding no longer matters. */
    enum { ROUNDING_MATTERS = 1000 };
    double mean = 1;
    for (int k = 2; k <= ROUNDING_MATTERS; k++) mean += tail(distribution, k - 0.5);
    return mean + excess(distribution, ROUNDING_MATTERS);
}
