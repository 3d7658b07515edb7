/* Hadoop's ProportionalCapacityPreemptionPolicy. Each round works out every queue's ideal size, and
 * picks victims, bit by bit, in the leaves that are well above both that and their guarantee. It
 * pays no heed to nodes. A victim is warned, and is killed if it is picked again after the wait. */
#include "models/requests/schedulers/capacity_round.h"
#include "models/requests/schedulers/ranking.h"

#include <stdlib.h>

/* Hadoop's defaults. */
#define PERIOD (3 * TIME_SECOND)
#define EXCESS_PER_ROUND 0.2

/* Victims. `wanted` is what their leaf has yet to give in this round. */

static bool wants_more(const CapacityMonitor *monitor, const double *wanted) {
    return is_some(monitor->sizing, monitor->cluster, wanted);
}

/* Returns whether the container helps, and the round can afford it; and if so, counts it. */
static bool take(CapacityMonitor *monitor, double *wanted, const YarnSize *container) {
    const Sizing *sizing = monitor->sizing;
    double size[MAX_RESOURCES];
    double before[MAX_RESOURCES];
    double after[MAX_RESOURCES];
    to_grains(sizing, container->amounts, size);
    if (!amounts_fit(size, monitor->allowed, sizing->width)) return false;
    for (uint32_t r = 0; r < sizing->width; r++) {
        before[r] = MAX(wanted[r], 0);
        after[r] = MAX(wanted[r] - size[r], 0);
    }
    if (!exceeds(sizing, monitor->cluster, before, after)) return false;
    amounts_add(wanted, size, -1, sizing->width);
    amounts_add(monitor->allowed, size, -1, sizing->width);
    return true;
}

static bool pick(CapacityMonitor *monitor, double *wanted, Container *container) {
    if (!wants_more(monitor, wanted) || !container_is_preemptible(container) ||
        !take(monitor, wanted, container->size))
        return false;
    VECTOR_PUSH(monitor->picked, (Victim){container, container->serial});
    return true;
}

static int compare_addresses(const RequestAddress *a, const RequestAddress *b) {
    if (a->priority != b->priority) return a->priority < b->priority ? -1 : 1;
    return (a->id > b->id) - (a->id < b->id);
}

static int compare_reservations(const void *left, const void *right) {
    const YarnNode *a = *(YarnNode *const *)left;
    const YarnNode *b = *(YarnNode *const *)right;
    int order = compare_addresses(&a->reserved_for->address, &b->reserved_for->address);
    return order != 0 ? order : (a->id > b->id) - (a->id < b->id);
}

static int compare_containers(const void *left, const void *right) {
    const Container *a = *(Container *const *)left;
    const Container *b = *(Container *const *)right;
    int order = compare_addresses(&b->address, &a->address);
    return order != 0 ? order : (b->serial > a->serial) - (b->serial < a->serial);
}

/* Its reservations, which go at once; then its containers of the lowest priority, newest first. */
static void pick_in_application(CapacityMonitor *monitor, double *wanted, const YarnApp *app) {
    GPtrArray *items = monitor->holdings;
    g_ptr_array_set_size(items, 0);
    for (YarnNode *node = app->reserved_nodes.first; node; node = node->among_reserved.next)
        g_ptr_array_add(items, node);
    g_ptr_array_sort(items, compare_reservations);
    for (unsigned i = 0; i < items->len && wants_more(monitor, wanted); i++) {
        YarnNode *node = items->pdata[i];
        take(monitor, wanted, node->reserved_size);
        VECTOR_PUSH(monitor->unreserved, node);
    }
    g_ptr_array_set_size(items, 0);
    for (Container *at = app->containers.first; at != NULL; at = at->in_app.next)
        if (at != app->master) g_ptr_array_add(items, at);
    g_ptr_array_sort(items, compare_containers);
    for (unsigned i = 0; i < items->len; i++) pick(monitor, wanted, items->pdata[i]);
}

static int compare_last_first(const void *left, const void *right, void *rm) {
    SortKey a = ranking_sort_key(rm, &(*(YarnApp *const *)left)->member);
    SortKey b = ranking_sort_key(rm, &(*(YarnApp *const *)right)->member);
    return sort_key_before(&a, &b) - sort_key_before(&b, &a);
}

/* From the last application in its order; and then masters, down to their share. */
static void pick_in_leaf(CapacityMonitor *monitor, const YarnQueue *leaf, const double *to_take) {
    ResourceManager *rm = monitor->rm;
    const Sizing *sizing = monitor->sizing;
    double wanted[MAX_RESOURCES] = {0};
    for (uint32_t r = 0; r < sizing->width; r++)
        wanted[r] = to_whole(sizing, (float)(to_take[r] * EXCESS_PER_ROUND));
    GPtrArray *apps = monitor->holders;
    g_ptr_array_set_size(apps, 0);
    for (YarnApp *app = NULL; (app = capacity_next_holder(monitor->claims, leaf, app)) != NULL;)
        g_ptr_array_add(apps, app);
    g_ptr_array_sort_with_data(apps, compare_last_first, rm);
    for (unsigned i = 0; i < apps->len && wants_more(monitor, wanted); i++)
        pick_in_application(monitor, wanted, apps->pdata[i]);
    if (!admission_limits_masters(rm, leaf)) return;
    double kept[MAX_RESOURCES];
    double all[MAX_RESOURCES];
    to_grains(sizing, leaf->guarantee, kept);
    times(sizing, kept, (float)leaf->config.master_share, kept);
    uint32_t masters = leaf->masters;
    for (unsigned i = 0; i < apps->len; i++) {
        Container *master = ((YarnApp *)apps->pdata[i])->master;
        to_grains(sizing, rm->master->amounts, all);
        times(sizing, all, masters, all);
        if (master != NULL && exceeds(sizing, monitor->cluster, all, kept))
            masters -= pick(monitor, wanted, master);
    }
}

/* A warning lapses at the end of the first round after twice the wait. */
static void warn_or_kill(ResourceManager *rm, Victim victim, Victims *victims) {
    Time wait = rm->config.preemption_wait;
    Time since = rm->engine->now - victim.container->warned_at;
    if (victim.container->warned_at == TIME_UNSET || since - PERIOD - wait > wait)
        container_warn(rm, victim.container, NULL);
    else if (since >= wait)
        VECTOR_PUSH(*victims, victim);
}

CapacityMonitor *capacity_monitor_new(ResourceManager *rm) {
    CapacityMonitor *monitor = ARENA_NEW(&rm->arena, CapacityMonitor, 1);
    monitor->rm = rm;
    monitor->sizing = &rm->config.sizing;
    monitor->claims = capacity_claims_new(rm);
    monitor->quiet_rounds = skip_new(rm, SHORTCUT_QUIET_ROUNDS);
    monitor->holders = g_ptr_array_new();
    monitor->holdings = g_ptr_array_new();
    round_set_up(monitor);
    return monitor;
}

void capacity_monitor_free(CapacityMonitor *monitor) {
    capacity_claims_free(monitor->claims);
    skip_free(monitor->quiet_rounds);
    g_ptr_array_unref(monitor->holders);
    g_ptr_array_unref(monitor->holdings);
    g_free(monitor->picked.at);
    g_free(monitor->unreserved.at);
}

void capacity_monitor_note(CapacityMonitor *monitor, YarnApp *app) {
    capacity_claims_note(monitor->claims, app);
}

static YarnSkip *quiet_rounds(const ResourceManager *rm) {
    return ((CapacityState *)rm->scheduler_state)->monitor->quiet_rounds;
}

static void find_victims(ResourceManager *rm, Victims *victims) {
    if (skip_quiet_round(quiet_rounds(rm))) return;
    const YarnQueueTree *tree = &rm->tree;
    CapacityMonitor *monitor = ((CapacityState *)rm->scheduler_state)->monitor;
    monitor->picked.count = monitor->unreserved.count = 0;
    round_plan(monitor);
    for (uint32_t i = 0; i < tree->queues.count; i++) {
        capacity_of(rm, tree->queues.at[i])->visits++;
        const double *to_take = round_to_take(monitor, tree->queues.at[i]);
        if (to_take != NULL) pick_in_leaf(monitor, tree->queues.at[i], to_take);
    }
    if (monitor->picked.count == 0) skip_note_round(quiet_rounds(rm));
    for (uint32_t i = 0; i < monitor->unreserved.count; i++)
        node_unreserve(rm, monitor->unreserved.at[i]);
    for (uint32_t i = 0; i < monitor->picked.count; i++)
        warn_or_kill(rm, monitor->picked.at[i], victims);
}

static Time next_round(const ResourceManager *rm, Time next) {
    return rm->config.preemption && !skip_quiet_round(quiet_rounds(rm)) ? next : TIME_FOREVER;
}

const PeriodicRules capacity_monitor = {PERIOD, find_victims, NULL, next_round};
