#include "models/requests/fast/queue_walk.h"

#include "base/shortcut.h"

#include <float.h>

/* An application with more keys than this is taken to want anything, which is always safe. */
enum { KEYS_WORTH_READING = 32 };

struct QueueWalks {
    uint64_t begun;
    uint64_t *barred_in; /* By AccountId: the last walk that found the user over its limit. */
};

QueueWalks *queue_walks_new(ResourceManager *rm) {
    if (!shortcut_enabled(rm->engine->shortcuts, SHORTCUT_FILTERED_WALK)) return NULL;
    QueueWalks *walks = ARENA_NEW(&rm->arena, QueueWalks, 1);
    walks->barred_in = ARENA_NEW(&rm->arena, uint64_t, rm->engine->scenario->accounts.count + 1);
    return walks;
}

static void summarize_application(const ResourceManager *rm, const YarnApp *app,
                                  DemandSummary *summary) {
    uint32_t width = rm->width;
    double *smallest = summary->smallest;
    double largest[MAX_RESOURCES];
    const SchedulerKey *key = app->live.first;
    summary->classes = CLASS_ANY;
    amounts_copy(smallest, key->size->amounts, width);
    amounts_copy(largest, smallest, width);
    for (int read = 0; key != NULL; key = key->among_live.next) {
        if (++read > KEYS_WORTH_READING) {
            amounts_copy(smallest, rm->least->amounts, width);
            summary->requirements |= REQUIREMENT_OTHER;
            summary->any_node = true;
            break;
        }
        amounts_lower(smallest, key->size->amounts, width);
        for (uint32_t r = 0; r < width; r++) largest[r] = MAX(largest[r], key->size->amounts[r]);
        summary->requirements |= key->require.bit;
        if (!rm->scheduler->summarize(rm, key, summary)) break;
    }
    for (uint32_t r = 0; rm->scheduler->has_headroom && r < width; r++) {
        smallest[PART_RESERVERS * width + r] = app->reservations > 0 ? smallest[r] : INFINITY;
        smallest[PART_SLACK * width + r] = app->member.reserved[r] - largest[r];
    }
}

static void summarize_queue(ResourceManager *rm, YarnQueue *queue, DemandSummary *summary) {
    const QueueOrder *order = &queue->order;
    double *amounts = summary->smallest;
    if (order->root == NULL) { /* Only applications that are not active ask. */
        for (uint32_t i = 0; i < order_length(order); i++) amounts[i] = INFINITY;
        summary->classes = CLASS_ANY;
        return;
    }
    *summary = order->root->below;
    if (queue->is_leaf) summary->classes = CLASS_ANY | (summary->classes & CLASS_SATISFIED);
    if (queue->limited && order->has_headroom) { /* It may have less than its parent. */
        amounts_copy(amounts, summary->smallest, order_length(order));
        for (uint32_t r = 0; r < rm->width; r++) amounts[PART_SLACK * rm->width + r] = -DBL_MAX;
        summary->smallest = amounts;
    }
    if (rm->walks != NULL && !queue->is_user && rm->scheduler->is_held_back(rm, queue))
        summary->classes = CLASS_HELD_BACK | (summary->classes & CLASS_SATISFIED);
}

void summarize_member(ResourceManager *rm, Schedulable *member, DemandSummary *summary) {
    const YarnApp *app = member->is_queue ? ((YarnQueue *)member)->head : (YarnApp *)member;
    if (member->is_queue)
        summarize_queue(rm, (YarnQueue *)member, summary);
    else
        summarize_application(rm, app, summary);
    if (summary->reserves && rm->scheduler->is_starved != NULL && member == app->tenant &&
        !rm->scheduler->is_starved(rm, app)) {
        summary->reserves = false;
        summary->classes |= CLASS_SATISFIED;
    }
}

bool limit_keeps_out(const ResourceManager *rm, const YarnQueue *queue, const double *smallest) {
    for (uint32_t r = 0; queue->limited && r < rm->width; r++)
        if (smallest[r] > 0 && queue->member.used[r] + smallest[r] > queue->limit[r]) return true;
    return false;
}

QueueWalk walk_begin_unfiltered(NodeHeartbeat *heartbeat, const YarnQueue *queue) {
    heartbeat->limit_mattered = true;
    return (QueueWalk){.heartbeat = heartbeat, .queue = queue};
}

QueueWalk walk_begin(NodeHeartbeat *heartbeat, const YarnQueue *queue, const double *room) {
    QueueWalks *walks = heartbeat->rm->walks;
    const YarnNode *node = heartbeat->node;
    if (walks == NULL || queue->order.root == NULL)
        return (QueueWalk){.heartbeat = heartbeat, .queue = queue};
    uint64_t barred = CLASS_HELD_BACK | CLASS_SATISFIED;
    heartbeat->limit_mattered |= (queue->order.root->below.classes & barred) != 0;
    NodeFilter filter = {.free = node->free,
                         .room = room,
                         .barred = barred,
                         .unmet = node->unmet,
                         .none_reserves = queue->is_user && !queue->member.entry.own.reserves};
    return (QueueWalk){heartbeat, queue, filter, ++walks->begun, 0};
}

static bool is_barred(const QueueWalk *walk, const OrderEntry *entry) {
    const ResourceManager *rm = walk->heartbeat->rm;
    return rm->walks->barred_in[((const YarnApp *)entry)->user - rm->tree.users] == walk->number;
}

Schedulable *walk_next(QueueWalk *walk, const Schedulable *previous) {
    const QueueOrder *order = &walk->queue->order;
    NodeHeartbeat *heartbeat = walk->heartbeat;
    NodeFilter *filter = &walk->filter;
    if (walk->barred_users > 0 && walk->barred_users == walk->queue->users_asking) return NULL;
    OrderEntry *entry =
        previous == NULL ? order_first(order, filter) : order_next(order, &previous->entry, filter);
    while (walk->barred_users > 0 && entry != NULL && is_barred(walk, entry))
        entry = order_next(order, entry, filter);
    heartbeat->node_mattered |= filter->lacked_node;
    heartbeat->limit_mattered |= filter->lacked_room;
    if (!filter->lacked_node) return (Schedulable *)entry;
    shortcut_fired(heartbeat->rm->engine->shortcuts, SHORTCUT_FILTERED_WALK);
    /* With no room for anybody, and no requirement unmet, the filter knew no more of the node. */
    const double *smallest = order->root->below.smallest;
    if (entry == NULL && previous == NULL && walk->queue->member.parent == NULL &&
        filter->unmet == 0 && !amounts_fit(smallest, filter->free, order->width))
        heartbeat->lacked = smallest;
    return (Schedulable *)entry;
}

YarnApp *walk_next_within(const ResourceManager *rm, const YarnQueue *user, const YarnApp *previous,
                          Calculator calculator, const double *most) {
    const Sizing *sizing = &rm->config.sizing;
    const double *total = rm->cluster.total;
    /* The rule divides the two measures as floats, which may round up to 1. */
    double measure = calculator_measure(sizing, calculator, total, most) * (1 + FLT_EPSILON);
    double room[MAX_RESOURCES];
    for (uint32_t r = 0; r < rm->width; r++)
        room[r] = calculator == CALCULATOR_DOMINANT && total[r] > 0 ? measure * total[r] : INFINITY;
    if (calculator == CALCULATOR_MEMORY) room[sizing->mem] = measure;
    NodeFilter filter = {.room = rm->walks != NULL ? room : NULL};
    return (YarnApp *)(previous == NULL
                           ? order_first(&user->order, &filter)
                           : order_next(&user->order, &previous->member.entry, &filter));
}

void walk_note_headroom(QueueWalk *walk, const double *headroom, bool is_at_limit) {
    if (walk->number == 0) return;
    walk->filter.headroom = headroom;
    if (is_at_limit) walk->filter.reservers_only = walk->filter.lacked_room = true;
    walk->filter.only_reservers_count = is_at_limit && walk->queue->is_leaf;
}

void walk_note_no_masters(QueueWalk *walk) {
    if (walk->number != 0) walk->filter.barred |= CLASS_MASTER;
}

void walk_note_user_over(QueueWalk *walk, const YarnApp *app) {
    const ResourceManager *rm = walk->heartbeat->rm;
    if (walk->number == 0) return;
    walk->filter.barred |= app->user->class_bit;
    rm->walks->barred_in[app->user - rm->tree.users] = walk->number;
    walk->barred_users++;
}

void walk_note_satisfied(YarnApp *app) {
    if (app->tenant->entry.own.reserves) rank_invalidate(app->tenant);
}

void walk_note_unsuited(ResourceManager *rm, const SchedulerKey *key, YarnNode *node) {
    if (key->require.bit != REQUIREMENT_OTHER && !demand_allows(rm, key, node))
        node->unmet |= key->require.bit;
}
