#include "models/offers/state/backlog.h"

#include "base/slots.h"

struct BacklogShape {
    const Backlog *backlog; /* These three are its key. */
    const Bag *demand;
    const Constraints *constraints;
    BacklogBucket *bucket;
    DominanceNode *entry; /* Whose id is the shape's slot. */
    Time earliest_ready;  /* Of all the stages that it has had. */
    VECTOR(BacklogStage *) heap;
};

struct BacklogStore {
    DominancePool pool;
    Slots shapes;
    Arena buckets;
    BacklogBucket *spare_buckets;
    GHashTable *by_key;
};

static guint shape_hash(gconstpointer key) {
    const BacklogShape *shape = key;
    uint64_t bits = ((uintptr_t)shape->backlog * 31 + (uintptr_t)shape->demand) * 31;
    return (guint)(((bits + (uintptr_t)shape->constraints) * UINT64_C(0x9e3779b97f4a7c15)) >> 32);
}

static gboolean shape_equal(gconstpointer a, gconstpointer b) {
    const BacklogShape *left = a;
    const BacklogShape *right = b;
    return left->backlog == right->backlog && left->demand == right->demand &&
           left->constraints == right->constraints;
}

BacklogStore *backlog_store_new(uint32_t width) {
    BacklogStore *store = g_new(BacklogStore, 1);
    *store = (BacklogStore){.pool = {.width = width},
                            .shapes = SLOTS_OF(BacklogShape),
                            .by_key = g_hash_table_new(shape_hash, shape_equal)};
    return store;
}

void backlog_store_free(BacklogStore *store) {
    for (uint32_t slot = 0; slot < store->shapes.taken; slot++)
        g_free(((BacklogShape *)slots_at(&store->shapes, slot))->heap.at);
    slots_clear(&store->shapes);
    arena_clear(&store->buckets);
    dominance_pool_clear(&store->pool);
    g_hash_table_unref(store->by_key);
    g_free(store);
}

Backlog backlog_empty(BacklogStore *store) {
    return (Backlog){{.shapes.pool = &store->pool}, store};
}

static void put(BacklogShape *shape, uint32_t position, BacklogStage *stage) {
    shape->heap.at[position] = stage;
    stage->position = position;
}

static void settle(BacklogShape *shape, uint32_t hole, BacklogStage *stage) {
    BacklogStage **heap = shape->heap.at;
    uint32_t count = shape->heap.count;
    for (; hole > 0 && backlog_before(stage, heap[(hole - 1) / 2]); hole = (hole - 1) / 2)
        put(shape, hole, heap[(hole - 1) / 2]);
    for (uint32_t child = 2 * hole + 1; child < count; child = 2 * hole + 1) {
        if (child + 1 < count && backlog_before(heap[child + 1], heap[child])) child++;
        if (!backlog_before(heap[child], stage)) break;
        put(shape, hole, heap[child]);
        hole = child;
    }
    put(shape, hole, stage);
}

/* Like constraints are one record, so preferences go by their addresses. */
static bool same_constraints(const Constraints *a, const Constraints *b) {
    return a->agents == b->agents && a->agent_count == b->agent_count && a->racks == b->racks &&
           a->rack_count == b->rack_count && attributes_equal(a->require, b->require);
}

/* Each costs a little at every offer, so there are only so many. */
static BacklogBucket *bucket_for(Backlog *backlog, const Constraints *all, bool insists) {
    enum { MOST_BUCKETS = 32 };
    if (all == NULL) return &backlog->any;
    Constraints binding = insists ? *all : (Constraints){.require = all->require};
    uint32_t count = 0;
    for (BacklogBucket *at = &backlog->any; at != NULL; at = at->next, count++)
        if (same_constraints(&at->constraints, &binding)) return at;
    if (count == MOST_BUCKETS) return &backlog->any;
    BacklogStore *store = backlog->store;
    BacklogBucket *bucket = store->spare_buckets;
    if (bucket != NULL)
        store->spare_buckets = bucket->next;
    else
        bucket = ARENA_NEW(&store->buckets, BacklogBucket, 1);
    *bucket = (BacklogBucket){binding, {.pool = &store->pool}, backlog->any.next};
    return backlog->any.next = bucket;
}

static void drop_bucket(Backlog *backlog, BacklogBucket *bucket) {
    BacklogBucket *before = &backlog->any;
    while (before->next != bucket) before = before->next;
    before->next = bucket->next;
    bucket->next = backlog->store->spare_buckets;
    backlog->store->spare_buckets = bucket;
}

static BacklogShape *shape_for(Backlog *backlog, const BacklogStage *stage, bool insists) {
    BacklogStore *store = backlog->store;
    const StageSpec *spec = stage->stage->spec;
    BacklogShape key = {backlog, spec->demand, spec->constraints, .earliest_ready = TIME_FOREVER};
    BacklogShape *shape = g_hash_table_lookup(store->by_key, &key);
    if (shape != NULL) return shape;

    uint32_t slot = slots_take(&store->shapes);
    double demand[MAX_RESOURCES];
    bag_amounts(spec->demand, store->pool.width, demand);
    shape = slots_at(&store->shapes, slot);
    key.bucket = bucket_for(backlog, spec->constraints, insists);
    key.entry = dominance_add(&key.bucket->shapes, demand, slot, stage->rank);
    key.heap = shape->heap; /* Empty, but with its memory. */
    *shape = key;
    g_hash_table_add(store->by_key, shape);
    return shape;
}

void backlog_add(Backlog *backlog, BacklogStage *stage, bool insists) {
    g_assert(stage->shape == NULL);
    BacklogShape *shape = stage->shape = shape_for(backlog, stage, insists);
    shape->earliest_ready = MIN(shape->earliest_ready, stage->stage->ready);
    VECTOR_PUSH(shape->heap, stage);
    settle(shape, shape->heap.count - 1, stage);
    if (stage->position == 0) dominance_rerank(shape->entry, stage->rank);
}

void backlog_remove(Backlog *backlog, BacklogStage *stage) {
    BacklogShape *shape = g_steal_pointer(&stage->shape);
    g_assert(shape != NULL && shape->backlog == backlog);
    BacklogStage *last = shape->heap.at[--shape->heap.count];
    if (last != stage) settle(shape, stage->position, last);
    if (shape->heap.count == 0) {
        slots_give(&backlog->store->shapes, shape->entry->id);
        dominance_remove(&shape->bucket->shapes, shape->entry);
        if (shape->bucket != &backlog->any && shape->bucket->shapes.root == NULL)
            drop_bucket(backlog, shape->bucket);
        g_hash_table_remove(backlog->store->by_key, shape);
    } else if (stage->position == 0) {
        dominance_rerank(shape->entry, shape->heap.at[0]->rank);
    }
}

static const BacklogShape *shape_of(const Backlog *backlog, const DominanceNode *entry) {
    return slots_at(&backlog->store->shapes, entry->id);
}

const BacklogStage *backlog_first(const Backlog *backlog) {
    const DominanceNode *first = NULL;
    for (const BacklogBucket *bucket = &backlog->any; bucket != NULL; bucket = bucket->next) {
        const DominanceNode *root = bucket->shapes.root;
        if (root != NULL && (first == NULL || rank_before(&root->first->rank, &first->rank)))
            first = root->first;
    }
    return first == NULL ? NULL : shape_of(backlog, first)->heap.at[0];
}

const BacklogStage *backlog_first_like(const BacklogStage *stage) {
    return stage->shape->heap.at[0];
}

typedef struct {
    DominanceSearch search;
    const Backlog *backlog;
    BacklogJudge *judge;
    const DominanceNode *turned_down;
    BacklogStage *chosen;
} ShapeSearch;

/* NOLINTNEXTLINE(readability-non-const-parameter): the index's signature. */
static bool judge_shape(DominanceSearch *search, const DominanceNode *entry, Rank *rank) {
    ShapeSearch *own = (ShapeSearch *)search;
    if (entry == own->turned_down || (search->found != NULL && !rank_before(rank, &search->rank)))
        return false;
    const BacklogShape *shape = shape_of(own->backlog, entry);
    BacklogStage *chosen =
        own->judge->choose(own->judge, shape->heap.at, shape->heap.count, shape->earliest_ready);
    if (chosen != NULL) own->chosen = chosen;
    return chosen != NULL;
}

static void search_buckets(const Backlog *backlog, BacklogJudge *judge, DominanceSearch *search) {
    dominance_search(&backlog->any.shapes, search);
    for (const BacklogBucket *bucket = backlog->any.next; bucket != NULL; bucket = bucket->next)
        if (judge->suits(judge, &bucket->constraints)) dominance_search(&bucket->shapes, search);
}

/* Judging is dear and the first shape by amounts alone nearly always passes, so that is tried
 * first. */
BacklogStage *backlog_search(const Backlog *backlog, const double *amounts, BacklogJudge *judge) {
    if (!backlog_may_fit(backlog, amounts)) return NULL;
    DominanceSearch first = {.ceiling = amounts};
    search_buckets(backlog, judge, &first);
    ShapeSearch rest = {{.ceiling = amounts, .judge = judge_shape}, backlog, .judge = judge};
    if (first.found == NULL || judge_shape(&rest.search, first.found, &first.rank))
        return rest.chosen;
    rest.turned_down = first.found;
    search_buckets(backlog, judge, &rest.search);
    return rest.chosen;
}
