/* The ideal size of every queue, and so what a round of preemption is to take from it. */
#include "models/requests/schedulers/capacity_survey.h"

/* Hadoop's defaults. */
#define IGNORED_EXCESS 0.1
#define CLUSTER_PER_ROUND 0.1F

static const double nothing[MAX_RESOURCES];

static const double *smaller(const Sizing *sizing, const double *whole, const double *a,
                             const double *b) {
    return exceeds(sizing, whole, a, b) ? b : a;
}

static const double *larger(const Sizing *sizing, const double *whole, const double *a,
                            const double *b) {
    return exceeds(sizing, whole, b, a) ? b : a;
}

static const double *or_nothing(const Sizing *sizing, const double *whole, const double *a) {
    return is_some(sizing, whole, a) ? a : larger(sizing, whole, a, nothing);
}

static double measure(const Sizing *sizing, const double *whole, const double *a) {
    return calculator_measure(sizing, sizing->calculator, whole, a);
}

/* Sums what is wanted up the tree, and finds what each queue could spare. */
static const QueuePlan *add_up(const CapacityMonitor *monitor, const YarnQueue *queue) {
    const Sizing *sizing = monitor->sizing;
    const double *cluster = monitor->cluster;
    const QueuePlan *plan = &monitor->plans[queue->index];
    uint32_t width = sizing->width;
    double below[MAX_RESOURCES];
    for (uint32_t r = 0; r < width; r++) {
        plan->spare[r] = plan->held[r] - plan->guarantee[r];
        plan->untouchable[r] = plan->ideal[r] = below[r] = 0;
    }
    amounts_copy(plan->spare, or_nothing(sizing, cluster, plan->spare), width);
    if (queue->is_leaf) return plan;
    for (YarnQueue *child = queue_first_child(queue); child; child = queue_next_sibling(child)) {
        const QueuePlan *part = add_up(monitor, child);
        amounts_add(plan->pending, part->pending, 1, width);
        amounts_add(plan->unreserved, part->unreserved, 1, width);
        amounts_add(below, part->spare, 1, width);
    }
    if (exceeds(sizing, cluster, plan->spare, below))
        for (uint32_t r = 0; r < width; r++) plan->untouchable[r] = plan->spare[r] - below[r];
    amounts_copy(plan->spare, smaller(sizing, cluster, below, plan->spare), width);
    return plan;
}

/* Ideal sizes. */

/* The children that still want more of their parent's ideal size. They are a binary heap, the
 * emptiest first. It is spelt out because the order in which it yields equals decides who gets the
 * last vcore. */
typedef struct {
    const Sizing *sizing;
    const double *whole;
    double *left;
    QueuePlan **heap, **emptiest; /* The second has those that are being served. */
    uint32_t *keys;               /* The `fullness` of each in the heap. */
    uint32_t count;
    double guarantees[MAX_RESOURCES];    /* Their sum, in steps. */
    int32_t rounded_away[MAX_RESOURCES]; /* Those with a part of the cluster, but no guarantee. */
} Wanting;

static void count_in(Wanting *wanting, const QueuePlan *plan, int change) {
    for (uint32_t r = 0; r < wanting->sizing->width; r++) {
        wanting->guarantees[r] += change * plan->queue->guarantee[r];
        if (plan->queue->guarantee[r] == 0 && *plan->part > 0) wanting->rounded_away[r] += change;
    }
}

/* The sum of their parts of the cluster, if `part_of` needs that. */
static float sum_of_parts(const Wanting *wanting) {
    bool is_needed = false;
    for (uint32_t r = 0; r < wanting->sizing->width; r++)
        is_needed |= wanting->rounded_away[r] > 0 && wanting->guarantees[r] > 0;
    float parts = 0;
    for (uint32_t i = 0; is_needed && i < wanting->count; i++)
        parts += (float)*wanting->heap[i]->part;
    return parts;
}

/* Its part of what is left, by its guarantee among the `count` that want more. */
static float part_of(const QueuePlan *plan, const Wanting *wanting, uint32_t count, float parts,
                     uint32_t r) {
    if (wanting->guarantees[r] == 0) return 1 / (float)count;
    if (wanting->rounded_away[r] > 0) return (float)*plan->part / parts;
    return (float)(plan->queue->guarantee[r] / wanting->guarantees[r]);
}

/* It takes of its offer up to its demand and its maximum; and a leaf only up to its guarantee, or
 * what it holds. Returns whether that is anything. */
static bool accept(const Wanting *wanting, const QueuePlan *plan) {
    const Sizing *sizing = wanting->sizing;
    const double *whole = wanting->whole;
    double *offer = plan->offer;
    double wanted[MAX_RESOURCES];
    double room[MAX_RESOURCES];
    double taken[MAX_RESOURCES];
    for (uint32_t r = 0; r < sizing->width; r++) {
        offer[r] = MIN(offer[r], wanting->left[r]);
        wanted[r] = plan->held[r] + plan->unreserved[r] - plan->ideal[r];
        room[r] = plan->ceiling[r] - plan->ideal[r];
    }
    const double *most = smaller(sizing, whole, offer, wanted);
    for (uint32_t r = 0; r < sizing->width; r++)
        taken[r] = MIN(MAX(plan->maximum[r] - plan->ideal[r], 0), most[r]);
    most = plan->queue->is_leaf ? smaller(sizing, whole, taken, or_nothing(sizing, whole, room))
                                : taken;
    for (uint32_t r = 0; r < sizing->width; r++) {
        taken[r] = MIN(MAX(most[r], 0), offer[r]);
        plan->ideal[r] += taken[r];
        wanting->left[r] = MAX(wanting->left[r] - taken[r], 0);
    }
    return is_some(sizing, whole, taken);
}

/* Its ideal size in its guarantee, as the bits of a float. That is never negative, so they have its
 * order, and they are quicker to compare. */
static uint32_t fullness_of(const Wanting *wanting, const QueuePlan *plan) {
    float fullness = INFINITY;
    if (plan->guaranteed > 0)
        fullness =
            (float)(measure(wanting->sizing, wanting->whole, plan->ideal) / plan->guaranteed);
    uint32_t bits = 0;
    memcpy(&bits, &fullness, sizeof bits);
    return bits;
}

static void heap_put(Wanting *wanting, size_t at, QueuePlan *plan, uint32_t key) {
    wanting->heap[at] = plan;
    wanting->keys[at] = key;
}

static void heap_push(Wanting *wanting, QueuePlan *plan) {
    const uint32_t *keys = wanting->keys;
    uint32_t key = plan->fullness;
    size_t at = wanting->count++;
    for (; at > 0 && key < keys[(at - 1) / 2]; at = (at - 1) / 2)
        heap_put(wanting, at, wanting->heap[(at - 1) / 2], keys[(at - 1) / 2]);
    heap_put(wanting, at, plan, key);
}

static QueuePlan *heap_pop(Wanting *wanting) {
    const uint32_t *keys = wanting->keys;
    QueuePlan *first = wanting->heap[0];
    size_t last = --wanting->count;
    uint32_t key = keys[last];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < last; at = child) {
        child += keys[child + 1] < keys[child]; /* If that is the last itself, it stops here. */
        if (key <= keys[child]) break;
        heap_put(wanting, at, wanting->heap[child], keys[child]);
    }
    heap_put(wanting, at, wanting->heap[last], key);
    return first;
}

/* Takes out those that have least for their guarantee, each with its offer. Returns how many. */
static uint32_t offer_to_emptiest(Wanting *wanting) {
    const Sizing *sizing = wanting->sizing;
    uint32_t count = wanting->count;
    float parts = sum_of_parts(wanting);
    uint32_t served = 0;
    for (uint32_t least = wanting->keys[0]; wanting->count > 0 && wanting->keys[0] == least;)
        wanting->emptiest[served++] = heap_pop(wanting);
    for (uint32_t r = 0; r < sizing->width; r++) {
        float last_part = NAN;
        double offer = 0;
        for (uint32_t i = 0; i < served; i++) {
            float part = part_of(wanting->emptiest[i], wanting, count, parts, r);
            if (part != last_part) offer = to_whole(sizing, wanting->left[r] * part);
            last_part = part;
            wanting->emptiest[i]->offer[r] = offer;
        }
    }
    return served;
}

/* Whoever takes nothing is dropped. */
static void serve_emptiest(Wanting *wanting) {
    uint32_t served = offer_to_emptiest(wanting);
    uint32_t takers = 0;
    for (uint32_t i = 0; i < served; i++) {
        QueuePlan *plan = wanting->emptiest[i];
        if (accept(wanting, plan)) {
            plan->fullness = fullness_of(wanting, plan);
            wanting->emptiest[takers++] = plan;
        } else {
            count_in(wanting, plan, -1);
        }
    }
    for (uint32_t i = 0; i < takers; i++) heap_push(wanting, wanting->emptiest[i]);
}

static const double *held_and_pending(const Sizing *sizing, const QueuePlan *plan, double *sum) {
    for (uint32_t r = 0; r < sizing->width; r++) sum[r] = plan->held[r] + plan->pending[r];
    return sum;
}

/* Each child with a guarantee, or each with none, starts from what it holds of that, and the rest
 * of `left` is handed out. */
static void hand_out(const CapacityMonitor *monitor, const YarnQueue *parent, bool guaranteed,
                     double *left) {
    const Sizing *sizing = monitor->sizing;
    const double *whole = monitor->plans[parent->index].ideal;
    Wanting wanting = {sizing,
                       whole,
                       left,
                       monitor->heap,
                       monitor->heap + monitor->rm->tree.queues.count,
                       .keys = monitor->heap_keys};
    for (YarnQueue *child = queue_first_child(parent); child; child = queue_next_sibling(child)) {
        QueuePlan *plan = &monitor->plans[child->index];
        if (is_some(sizing, whole, plan->guarantee) != guaranteed) continue;
        bool is_over = exceeds(sizing, whole, plan->held, plan->guarantee);
        for (uint32_t r = 0; r < sizing->width; r++) {
            plan->ideal[r] = is_over ? MIN(plan->guarantee[r], plan->held[r]) + plan->untouchable[r]
                                     : plan->held[r];
            left[r] -= plan->ideal[r];
        }
        double sum[MAX_RESOURCES];
        if (!exceeds(sizing, whole, held_and_pending(sizing, plan, sum), plan->ideal)) continue;
        plan->ceiling = is_over ? plan->held : larger(sizing, whole, plan->held, plan->guarantee);
        count_in(&wanting, plan, 1);
        plan->guaranteed = measure(sizing, whole, plan->guarantee);
        plan->fullness = fullness_of(&wanting, plan);
        heap_push(&wanting, plan);
    }
    while (wanting.count > 0 && is_some(sizing, whole, left)) serve_emptiest(&wanting);
}

/* What a leaf holds above both its ideal size and its guarantee, if it is well above that. */
static bool find_to_take(const CapacityMonitor *monitor, const QueuePlan *plan, float scale) {
    const Sizing *sizing = monitor->sizing;
    const double *whole = monitor->plans[plan->queue->member.parent->index].ideal;
    double amounts[MAX_RESOURCES];
    times(sizing, plan->guarantee, 1 + IGNORED_EXCESS, amounts);
    if (!exceeds(sizing, monitor->cluster, plan->held, amounts)) return false;
    const double *due =
        smaller(sizing, whole, held_and_pending(sizing, plan, amounts), plan->guarantee);
    const double *kept = larger(sizing, whole, due, plan->ideal);
    if (!exceeds(sizing, whole, plan->held, kept)) return false;
    for (uint32_t r = 0; r < sizing->width; r++)
        plan->to_take[r] = trunc((plan->held[r] - kept[r]) * scale);
    return is_some(sizing, monitor->cluster, plan->to_take);
}

/* Sets the children's `ideal` and `to_take`, scaled down to what one round allows. */
static void divide(const CapacityMonitor *monitor, const YarnQueue *parent) {
    const Sizing *sizing = monitor->sizing;
    const double *whole = monitor->plans[parent->index].ideal;
    double left[MAX_RESOURCES];
    amounts_copy(left, whole, sizing->width);
    hand_out(monitor, parent, true, left);
    if (is_some(sizing, whole, left)) hand_out(monitor, parent, false, left);
    double excess[MAX_RESOURCES] = {0};
    for (YarnQueue *child = queue_first_child(parent); child; child = queue_next_sibling(child)) {
        const QueuePlan *plan = &monitor->plans[child->index];
        if (!exceeds(sizing, whole, plan->held, plan->ideal)) continue;
        for (uint32_t r = 0; r < sizing->width; r++) excess[r] += plan->held[r] - plan->ideal[r];
    }
    float scale = 1;
    if (exceeds(sizing, whole, excess, monitor->allowed))
        scale = (float)(measure(sizing, whole, monitor->allowed) / measure(sizing, whole, excess));
    for (YarnQueue *child = queue_first_child(parent); child; child = queue_next_sibling(child)) {
        QueuePlan *plan = &monitor->plans[child->index];
        plan->gives = child->is_leaf && find_to_take(monitor, plan, scale);
    }
}

void round_plan(CapacityMonitor *monitor) {
    const ResourceManager *rm = monitor->rm;
    const YarnQueueTree *tree = &rm->tree;
    survey_take(monitor);
    times(monitor->sizing, monitor->cluster, CLUSTER_PER_ROUND, monitor->allowed);
    if (skip_same_plan(monitor->quiet_rounds, monitor->survey, survey_length(rm))) return;
    add_up(monitor, tree->root);
    amounts_copy(monitor->plans[tree->root->index].ideal, monitor->cluster, rm->width);
    for (uint32_t i = 0; i < tree->queues.count; i++)
        if (!tree->queues.at[i]->is_leaf) divide(monitor, tree->queues.at[i]);
}

const double *round_to_take(const CapacityMonitor *monitor, const YarnQueue *leaf) {
    const QueuePlan *plan = &monitor->plans[leaf->index];
    return plan->gives ? plan->to_take : NULL;
}
