#include "models/requests/schedulers/capacity_survey.h"

size_t survey_length(const ResourceManager *rm) {
    return rm->width + rm->tree.queues.count * (5 * (size_t)rm->width + 1);
}

void round_set_up(CapacityMonitor *monitor) {
    ResourceManager *rm = monitor->rm;
    size_t width = rm->width;
    size_t queues = rm->tree.queues.count;
    monitor->plans = ARENA_NEW(&rm->arena, QueuePlan, queues);
    monitor->heap = ARENA_NEW(&rm->arena, QueuePlan *, 2 * queues);
    monitor->heap_keys = ARENA_NEW(&rm->arena, uint32_t, queues);
    monitor->cluster = monitor->survey = ARENA_NEW(&rm->arena, double, survey_length(rm));
    double *next = monitor->survey + width;
    for (size_t i = 0; i < queues; i++, next++) {
        QueuePlan *plan = &monitor->plans[i];
        plan->queue = rm->tree.queues.at[i];
        double **surveyed[] = {&plan->held, &plan->guarantee, &plan->maximum, &plan->pending,
                               &plan->unreserved};
        double **derived[] = {&plan->spare, &plan->untouchable, &plan->ideal, &plan->to_take,
                              &plan->offer};
        for (size_t j = 0; j < G_N_ELEMENTS(surveyed); j++, next += width) *surveyed[j] = next;
        plan->part = next;
        for (size_t j = 0; j < G_N_ELEMENTS(derived); j++)
            *derived[j] = ARENA_NEW(&rm->arena, double, width + 1);
    }
}

static void count_pending(const CapacityMonitor *monitor, const QueuePlan *plan) {
    const ResourceManager *rm = monitor->rm;
    const Sizing *sizing = monitor->sizing;
    double limit[MAX_RESOURCES];
    if (plan->queue->active > 0) recount_waiting_users(rm, plan->queue);
    bool has_limit = find_user_limit(rm, plan->queue, limit);
    if (has_limit) to_grains(sizing, limit, limit);
    const UserClaim *claim = capacity_first_claim(monitor->claims, plan->queue);
    for (; claim != NULL; claim = claim->in_leaf.next) {
        double held[MAX_RESOURCES];
        double pending[MAX_RESOURCES];
        double unreserved[MAX_RESOURCES];
        find_user_held(rm, claim->user, held);
        to_grains(sizing, held, held);
        to_grains(sizing, claim->pending, pending);
        to_grains(sizing, claim->unreserved, unreserved);
        for (uint32_t r = 0; r < sizing->width; r++) {
            double room = MAX((has_limit ? limit : monitor->cluster)[r] - held[r], 0);
            plan->pending[r] += MIN(pending[r], room);
            plan->unreserved[r] += MIN(unreserved[r], room);
        }
    }
}

static void survey_queue(const CapacityMonitor *monitor, const QueuePlan *plan) {
    const ResourceManager *rm = monitor->rm;
    const Sizing *sizing = monitor->sizing;
    const YarnQueue *queue = plan->queue;
    find_held(rm, &queue->member, plan->held);
    to_grains(sizing, plan->held, plan->held);
    to_grains(sizing, queue->guarantee, plan->guarantee);
    to_grains(sizing, capacity_of(rm, queue)->maximum, plan->maximum);
    *plan->part = capacity_of(rm, queue)->part;
    for (uint32_t r = 0; r < sizing->width; r++) plan->pending[r] = plan->unreserved[r] = 0;
    if (queue->is_leaf) count_pending(monitor, plan);
}

void survey_take(CapacityMonitor *monitor) {
    const ResourceManager *rm = monitor->rm;
    to_grains(monitor->sizing, rm->cluster.total, monitor->survey);
    for (uint32_t i = 0; i < rm->tree.queues.count; i++) survey_queue(monitor, &monitor->plans[i]);
}
