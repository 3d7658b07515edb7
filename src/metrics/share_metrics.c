#include "base/cache.h"
#include "base/inlining.h"
#include "metrics/internal.h"

/* Of one group. */
typedef struct {
    double share; /* As it has stood `since`. */
    Time since;
    Sum share_time;
    double contended_time;
    bool is_framework;
} Share;

/* Over the frameworks that contend. */
typedef struct {
    uint32_t count, above_zero;
    Sum shares, squares;
    Time since;
    Sum index_time;
    double defined_time, contended_time;
} JainIndex;

struct ShareMetrics {
    const MetricScope *scope;
    Holdings *holdings;
    Share *shares; /* By group. */
    JainIndex jain;
    double capacity[MAX_RESOURCES]; /* By `whole_capacity`. */
};

ShareMetrics *share_metrics_new(Holdings *holdings) {
    const MetricScope *scope = holdings->scope;
    ShareMetrics *metrics = OWN_NEW(scope->owner, ShareMetrics, 1);
    *metrics = (ShareMetrics){scope, holdings,
                              .shares = OWN_NEW(scope->owner, Share, scope->groups.count)};
    for (FrameworkId id = 0; id < scope->engine->scenario->frameworks.count; id++)
        metrics->shares[scope->of_framework[id]].is_framework = true;
    return metrics;
}

static double dominant_share(const ShareMetrics *metrics, AccountGroupId group) {
    const HeldAmount *amounts = holdings_amounts(metrics->holdings, group);
    double share = 0;
    for (uint32_t r = 0; r < metrics->holdings->width; r++) {
        double capacity = metrics->capacity[r];
        double part = capacity > 0 ? whole_to_double(amounts[r].used) / capacity : 0;
        share = MAX(share, part);
    }
    return share;
}

OUT_OF_LINE static bool wants_to_start(const Holdings *holdings, const AccountGroup *group) {
    for (uint32_t i = 0; i < group->members.count; i++)
        if (holdings_wanted(holdings, group->members.at[i]) > 0) return true;
    return false;
}

static bool contends(const Holdings *holdings, AccountGroupId id) {
    return holdings->may_abstain ? wants_to_start(holdings, &holdings->scope->groups.at[id])
                                 : holdings->groups[id].waiting > 0;
}

/* Adds a share to the index, or with a `sign` of -1 takes it out. */
static inline void jain_count(JainIndex *jain, double share, int sign) {
    jain->count += (uint32_t)sign;
    if (share == 0) return;
    jain->above_zero += (uint32_t)sign;
    sum_add(&jain->shares, sign * share);
    sum_add(&jain->squares, sign * share * share);
    if (jain->above_zero == 0) jain->shares = jain->squares = (Sum){0};
}

static void jain_integrate(JainIndex *jain, const MeasureWindow *window, Time now) {
    Time since = jain->since;
    jain->since = now;
    if (jain->count == 0) return;
    double length = window_overlap(window, since, now);
    jain->contended_time += length;
    if (jain->above_zero == 0) return;
    double shares = sum_value(jain->shares);
    double index = shares * shares / (jain->count * sum_value(jain->squares));
    sum_add(&jain->index_time, index * length);
    jain->defined_time += length;
}

static void settle_group(ShareMetrics *metrics, AccountGroupId group, Time now) {
    GroupHolding *holding = &metrics->holdings->groups[group];
    Share *own = &metrics->shares[group];
    double length = window_overlap(&metrics->scope->window, own->since, now);
    if (own->share > 0) sum_add(&own->share_time, own->share * length);
    if (holding->contends) {
        own->contended_time += length;
        jain_count(&metrics->jain, own->share, -1);
    }
    own->share = dominant_share(metrics, group);
    own->since = now;
    holding->is_changed = false;
    holding->contends = own->is_framework && contends(metrics->holdings, group);
    if (holding->contends) jain_count(&metrics->jain, own->share, 1);
}

void share_metrics_settle(ShareMetrics *metrics) {
    Holdings *holdings = metrics->holdings;
    if (holdings->changed.count == 0) return;
    Time now = metrics->scope->engine->now;
    jain_integrate(&metrics->jain, &metrics->scope->window, now);
    for (uint32_t i = 0; i < holdings->changed.count; i++)
        settle_group(metrics, holdings->changed.at[i], now);
    holdings->changed.count = 0;
}

void share_metrics_settle_capacity(ShareMetrics *metrics) {
    /* The events that make a framework abstain are told as changes of the cluster too. */
    bool changed = metrics->holdings->may_abstain;
    for (ResourceId r = 0; r < metrics->holdings->width; r++) {
        double capacity = whole_capacity(metrics->scope->engine, r);
        changed |= capacity != metrics->capacity[r];
        metrics->capacity[r] = capacity;
    }
    if (changed) holdings_change_all(metrics->holdings);
}

double share_metrics_contended_time(const ShareMetrics *metrics, const SummaryRow *row) {
    g_assert(row->kind != SUMMARY_OF_ROLE);
    return row->kind == SUMMARY_OF_RUN ? metrics->jain.contended_time
                                       : metrics->shares[row->group].contended_time;
}

void share_metrics_summarize(const ShareMetrics *metrics, const SummaryRow *row) {
    const MetricScope *scope = metrics->scope;
    if (row->kind == SUMMARY_OF_RUN)
        summary_number(row, "jain_dominant_share",
                       ratio(sum_value(metrics->jain.index_time), metrics->jain.defined_time));
    else
        summary_number(row, "mean_dominant_share",
                       ratio(sum_value(metrics->shares[row->group].share_time),
                             window_overlap(&scope->window, 0, scope->engine->now)));
}

void share_metrics_prefetch(const ShareMetrics *metrics, AccountId account) {
    const Holdings *holdings = metrics->holdings;
    prefetch_bytes(&holdings->groups[account], sizeof(GroupHolding));
    prefetch_bytes(&metrics->shares[account], sizeof(Share));
    prefetch_bytes(holdings_amounts(holdings, account), holdings->width * sizeof(HeldAmount));
}
