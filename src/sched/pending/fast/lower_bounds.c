#include "sched/pending/fast/lower_bounds.h"

#include <string.h>

/* All of a group's lower bounds are moved whenever its rank changes, but merged ones let a search
 * into groups that have nothing for it. The more siblings there are, the more the second costs. */
static bool has_bounds_enough(const PendingGroup *group) {
    enum { FEWEST = 8, MOST = 48 };
    uint32_t count = group->bounds.count;
    return count >= MOST ||
           (count >= FEWEST && FEWEST * count * count >= group->parent->active_children);
}

/* The ranks of a group's children keep changing, so above a leaf only points count. */
static const Rank *lasting_rank(const PendingGroup *group, const DominanceNode *node) {
    static const Rank lowest = {.tier = INT32_MIN};
    return group->is_leaf ? &node->first->rank : &lowest;
}

static bool is_covered(const PendingGroup *group, const DominanceNode *node) {
    const Rank *rank = lasting_rank(group, node);
    for (uint32_t i = 0; i < group->bounds.count; i++) {
        const LowerBound *bound = &group->bounds.at[i];
        if (point_within(bound->entry->point, node->point, group->width) &&
            !rank_before(rank, &bound->rank))
            return true;
    }
    return false;
}

static bool are_ordered(const double *a, const double *b, uint32_t width) {
    return point_within(a, b, width) || point_within(b, a, width);
}

/* The lower bound that differs least from the point, in proportion. One that is wholly above or
 * below it counts as much nearer, as merging those two makes no point that neither has. NULL if
 * none has its requirement. */
static const LowerBound *nearest_bound(const PendingGroup *group, const double *point) {
    const LowerBound *nearest = NULL;
    double least = INFINITY;
    uint32_t sizes = group->size_axes;
    for (uint32_t i = 0; i < group->bounds.count; i++) {
        const double *other = group->bounds.at[i].entry->point;
        if (memcmp(other + sizes, point + sizes, (group->width - sizes) * sizeof(double)) != 0)
            continue;
        double distance = 0;
        for (uint32_t axis = 0; axis < group->width; axis++)
            if (other[axis] != point[axis])
                distance += fabs(other[axis] - point[axis]) / (other[axis] + point[axis]);
        if (are_ordered(point, other, group->width)) distance /= 1000;
        if (nearest == NULL || distance < least) nearest = &group->bounds.at[i];
        least = MIN(least, distance);
    }
    return nearest;
}

static DominanceIndex *siblings_of(const PendingGroup *group) {
    return &group->parent->buckets.at[0].index;
}

static LowerBound unlist_bound(PendingGroup *group, uint32_t i) {
    LowerBound bound = group->bounds.at[i];
    group->bounds.at[i] = group->bounds.at[--group->bounds.count];
    return bound;
}

static void retire(PendingGroup *group, DominanceNode *entry) {
    group_remove_entry(group->parent, siblings_of(group), entry);
}

/* A lower bound at the same point keeps its entry, which is returned. Others that `bound` makes
 * needless go. */
static DominanceNode *supersede(PendingGroup *group, const double *point, LowerBound *bound) {
    uint32_t width = group->width;
    DominanceNode *kept = NULL;
    for (uint32_t i = group->bounds.count; i-- > 0;) {
        const LowerBound *other = &group->bounds.at[i];
        if (!point_within(point, other->entry->point, width)) continue;
        if (point_within(other->entry->point, point, width)) {
            if (rank_before(&other->rank, &bound->rank)) *bound = *other;
            kept = unlist_bound(group, i).entry;
        } else if (!rank_before(&other->rank, &bound->rank)) {
            retire(group, unlist_bound(group, i).entry);
        }
    }
    return kept;
}

/* For an entry of one of the group's buckets that no lower bound covers. */
static void add_bound(PendingGroup *group, const DominanceNode *source) {
    uint32_t width = group->width;
    LowerBound bound = {.source = source, .rank = *lasting_rank(group, source)};
    double point[PENDING_MAX_AXES];
    memcpy(point, source->point, width * sizeof(double));
    const LowerBound *nearest = has_bounds_enough(group) ? nearest_bound(group, point) : NULL;
    if (nearest != NULL) {
        LowerBound merged = unlist_bound(group, (uint32_t)(nearest - group->bounds.at));
        for (uint32_t axis = 0; axis < width; axis++)
            point[axis] = MIN(point[axis], merged.entry->point[axis]);
        if (rank_before(&merged.rank, &bound.rank)) bound = merged;
        bound.merged = true;
        retire(group, merged.entry);
    }
    DominanceNode *kept = supersede(group, point, &bound);
    bound.entry = kept != NULL ? kept
                               : group_add_entry(group->parent, siblings_of(group), point,
                                                 group->id, group->rank);
    VECTOR_PUSH(group->bounds, bound);
}

DominanceNode *group_add_entry(PendingGroup *group, DominanceIndex *bucket, const double *point,
                               uint32_t id, Rank rank) {
    DominanceNode *entry = dominance_add(bucket, point, id, rank);
    if (group->parent != NULL && !is_covered(group, entry)) add_bound(group, entry);
    return entry;
}

/* Trying the first entry before the branches makes few lower bounds that a later one supersedes. */
static void cover_below(PendingGroup *group, const DominanceNode *node,
                        const DominanceNode *tried) {
    if (node == NULL || is_covered(group, node)) return;
    const DominanceNode *first = node->first;
    if (first != tried && (first == node || !is_covered(group, first))) add_bound(group, first);
    if (dominance_is_one_point(node)) return;
    unsigned side = node->branches[1]->first == first;
    cover_below(group, node->branches[side], first);
    cover_below(group, node->branches[1 - side], NULL);
}

/* A merged one would otherwise stay as low as stages that have long started. */
static bool rests_on(const PendingGroup *group, const LowerBound *bound,
                     const DominanceNode *entry) {
    if (bound->source == entry) return true;
    if (!bound->merged || !point_within(bound->entry->point, entry->point, group->width))
        return false;
    for (uint32_t axis = 0; axis < group->size_axes; axis++)
        if (bound->entry->point[axis] == entry->point[axis]) return true;
    return false;
}

void group_remove_entry(PendingGroup *group, DominanceIndex *bucket, DominanceNode *entry) {
    uint32_t count = group->bounds.count;
    for (uint32_t i = count; i-- > 0;)
        if (rests_on(group, &group->bounds.at[i], entry))
            retire(group, unlist_bound(group, i).entry);
    dominance_remove(bucket, entry);
    if (count == group->bounds.count) return;
    for (uint32_t i = 0; i < group->buckets.count; i++)
        cover_below(group, group->buckets.at[i].index.root, NULL);
}

bool group_covers(const PendingGroup *group, const DominanceNode *node) {
    if (node == NULL || is_covered(group, node)) return true;
    return !dominance_is_entry(node) && group_covers(group, node->branches[0]) &&
           group_covers(group, node->branches[1]);
}
