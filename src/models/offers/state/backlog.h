/* A framework's waiting stages, which finds the first that fits an offer without looking at the
 * rest. Stages of one shape, the same demand and constraints, are a heap; the shapes are the
 * entries of a dominance index, each with the rank of its first stage. Shapes that the same
 * constraints keep off agents have an index of their own, which is passed over as a whole. */
#pragma once

#include "base/dominance_index.h"
#include "engine/work.h"

#include <math.h>

typedef struct BacklogShape BacklogShape;
typedef struct BacklogStore BacklogStore; /* What all the backlogs of a run share. */
typedef struct WaitingGang WaitingGang;

/* The model's record of a stage. */
typedef struct {
    Stage *stage;
    Rank rank;           /* Its job's, and then the order in which the job's stages became ready. */
    BacklogShape *shape; /* NULL while it is in no backlog. */
    uint32_t position;
    uint32_t unbound;  /* Its waiting tasks that are bound to no offer yet. */
    WaitingGang *gang; /* Or NULL. */
} BacklogStage;

typedef struct BacklogBucket {
    Constraints constraints; /* What all its shapes have. */
    DominanceIndex shapes;
    struct BacklogBucket *next;
} BacklogBucket;

typedef struct {
    BacklogBucket any; /* It has no constraints, and heads the list. No other is empty. */
    BacklogStore *store;
} Backlog;

BacklogStore *backlog_store_new(uint32_t width);
void backlog_store_free(BacklogStore *store);
Backlog backlog_empty(BacklogStore *store);

/* `insists` is a hint that the stage goes only where it prefers. */
void backlog_add(Backlog *backlog, BacklogStage *stage, bool insists);
void backlog_remove(Backlog *backlog, BacklogStage *stage);
const BacklogStage *backlog_first(const Backlog *backlog); /* Or NULL. */
const BacklogStage *backlog_first_like(const BacklogStage *stage);

static inline bool backlog_before(const BacklogStage *a, const BacklogStage *b) {
    return rank_before(&a->rank, &b->rank);
}

/* The least that any stage asks for of the resource; INFINITY if there is none. */
static inline double backlog_least(const Backlog *backlog, ResourceId r) {
    double least = backlog->any.shapes.root == NULL ? INFINITY : backlog->any.shapes.root->point[r];
    for (const BacklogBucket *bucket = backlog->any.next; bucket != NULL; bucket = bucket->next)
        least = MIN(least, bucket->shapes.root->point[r]);
    return least;
}

/* Whether the least of every resource is within `amounts`, as it is if any stage's demand is. A
 * closer test would change results: an offer that fails this is declined before the others. */
static inline bool backlog_may_fit(const Backlog *backlog, const double *amounts) {
    const DominanceIndex *any = &backlog->any.shapes;
    if (backlog->any.next == NULL)
        return any->root != NULL && point_within(any->root->point, amounts, any->pool->width);
    for (ResourceId r = 0; r < any->pool->width; r++)
        if (backlog_least(backlog, r) > amounts[r]) return false;
    return true;
}

typedef struct BacklogJudge BacklogJudge;
struct BacklogJudge {
    /* False only if it would turn down every shape that has these constraints, or more. */
    bool (*suits)(BacklogJudge *judge, const Constraints *constraints);
    /* Has the last word on a shape, whose stages are given as a binary heap. None was ready before
     * `earliest_ready`. It returns the one to take, or NULL. */
    BacklogStage *(*choose)(BacklogJudge *judge, BacklogStage *const *heap, uint32_t count,
                            Time earliest_ready);
};

/* The judge's choice from the first shape within `amounts` from which it makes one; or NULL. It is
 * asked once about each such shape that suits it up to that one, in any order, and perhaps about
 * others. */
BacklogStage *backlog_search(const Backlog *backlog, const double *amounts, BacklogJudge *judge);
