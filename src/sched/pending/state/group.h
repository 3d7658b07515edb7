/* The pending queue is a tree of groups, in which siblings compete. A leaf is a tenant, and has its
 * stages in dominance indexes, each at the point of what it asks for. Every other group has one
 * index, of its children. */
#pragma once

#include "base/dominance_index.h"
#include "base/list.h"
#include "sched/tenant_tree.h"

/* A point has a coordinate for each resource, and perhaps for the tasks of a gang and the estimate.
 * The first few requirements may have one each too, which is 1 for a stage that has it. So it is 1
 * in a lower bound only if all that it stands for have it. */
enum { REQUIREMENT_AXES = 4, PENDING_MAX_AXES = MAX_RESOURCES + 2 + REQUIREMENT_AXES };

/* Stages of one requirement, or a group's children. */
typedef struct {
    uint32_t requirement;
    DominanceIndex index;
    int32_t priority; /* That all its stages have, unless it is 0. */
} ConstraintBucket;

/* One of the points at which a group stands in its parent's index: see fast/lower_bounds.h. */
typedef struct {
    DominanceNode *entry;
    const DominanceNode *source; /* The first that it covers in the group's own buckets, */
    Rank rank;                   /* and the rank of that, if it is a stage. */
    bool merged;                 /* Its point is also that of later ones. */
} LowerBound;

typedef struct PendingGroup PendingGroup;
struct PendingGroup {
    PendingGroup *parent;
    Tenant *top, *bottom; /* A tenant and its only child make one group, which competes as `top`. */
    uint32_t id;
    uint32_t width;     /* Of its points, */
    uint32_t size_axes; /* and the same without the axes of requirements. */
    bool is_leaf;
    uint32_t stages;           /* In the queue below it. */
    uint32_t active_children;  /* Those with stages, */
    LIST(PendingGroup) active; /* and a list of them. */
    LINK(PendingGroup) in_active;
    VECTOR(ConstraintBucket) buckets; /* Above a leaf, just one. */

    VECTOR(LowerBound) bounds; /* None while it is empty. */
    Rank rank;                 /* Among its siblings. No stage below it gives it a better one. */
    bool owed;                 /* One of its roles is below its guarantee. */

    bool stale; /* Its rank may be out of date, and then so may its parent's. */
    PendingGroup *first_stale, *next_stale;

    uint64_t searched; /* The last search that came to it from above, and what was last found. */
    struct PendingStage *found;
    Rank found_rank;
    uint32_t place; /* Of a leaf: among the contenders, if it is one. */
};

static inline void group_mark_stale(PendingGroup *group) {
    for (; group->parent != NULL && !group->stale; group = group->parent) {
        group->stale = true;
        group->next_stale = group->parent->first_stale;
        group->parent->first_stale = group;
    }
}
