#include "sched/pending/fast/lazy_keys.h"

#include "base/shortcut.h"

typedef struct {
    uint64_t round;
    double key;
} AskedKey;

struct LazyKeys {
    DominanceSearch search;
    DominanceSearch *by_least; /* The caller's. */
    const PendingQueue *queue;
    uint64_t round;
    uint32_t may_judge; /* So many more entries of the index, before it turns to a scan. */
    uint64_t stream;    /* Of the draws, where keys fall with them. */

    /* By group. The last two are all that a scan of the draws reads. */
    AskedKey *asked;
    uint32_t *tenant_ids;
    double *weights;
};

LazyKeys *lazy_keys_new(const PendingQueue *queue) {
    const AllocsimPolicy *hooks = queue->policy->hooks;
    uint32_t count = queue->groups.count;
    if (!shortcut_enabled(queue->engine->shortcuts, SHORTCUT_LAZY_KEYS) ||
        queue->bounded_search == NULL || count == 1 || hooks->tenant_key == NULL ||
        hooks->score != NULL ||
        (hooks->flags & (ALLOCSIM_KEYS_FOLLOW_OTHERS | ALLOCSIM_KEYS_ARE_DRAWN)) == 0)
        return NULL;
    for (uint32_t i = 1; i < count; i++)
        if (!queue->groups.at[i]->is_leaf) return NULL;
    Owner *owner = queue->engine->owner;
    LazyKeys *keys = OWN_NEW(owner, LazyKeys, 1);
    *keys = (LazyKeys){.queue = queue,
                       .asked = OWN_NEW(owner, AskedKey, count),
                       .tenant_ids = OWN_NEW(owner, uint32_t, count),
                       .weights = OWN_NEW(owner, double, count)};
    return keys;
}

static AllocsimKeyRange range_of(const LazyKeys *keys, uint32_t group) {
    Policy *policy = keys->queue->policy;
    if (policy->hooks->tenant_key_range == NULL) return (AllocsimKeyRange){-INFINITY, INFINITY};
    AllocsimKeyRange range = policy->hooks->tenant_key_range(
        policy->state, &policy->cluster, &keys->queue->groups.at[group]->top->view);
    return range.least <= range.most ? range : (AllocsimKeyRange){-INFINITY, INFINITY};
}

double lazy_keys_list(LazyKeys *keys, const PendingGroup *group) {
    keys->tenant_ids[group->id] = group->top->view.id;
    keys->weights[group->id] = group->top->view.weight;
    return range_of(keys, group->id).least;
}

static double true_key(LazyKeys *keys, uint32_t group) {
    AskedKey *asked = &keys->asked[group];
    if (asked->round == keys->round) return asked->key;
    const PendingQueue *queue = keys->queue;
    *asked = (AskedKey){keys->round,
                        policy_tenant_key(queue->policy, &queue->groups.at[group]->top->view)};
    return asked->key;
}

/* Most keys are quicker to ask for than a test is to make, so an entry is left to the judge. */
static bool admits(DominanceSearch *search, const DominanceNode *node) {
    const LazyKeys *keys = (LazyKeys *)search;
    DominanceSearch *by_least = keys->by_least;
    return keys->may_judge > 0 && (dominance_is_entry(node) || by_least->admits == NULL ||
                                   by_least->admits(by_least, node));
}

static int compare(LazyKeys *keys, uint32_t a, uint32_t b) {
    const PendingQueue *queue = keys->queue;
    const Policy *policy = queue->policy;
    if (policy->hooks->compare_tenants == NULL)
        return (true_key(keys, a) > true_key(keys, b)) - (true_key(keys, a) < true_key(keys, b));
    return policy->hooks->compare_tenants(policy->state, &policy->cluster,
                                          &queue->groups.at[a]->top->view,
                                          &queue->groups.at[b]->top->view);
}

/* The search has the first so far, at the most that its key can be. This keeps that up itself, as
 * the order of two tenants need not be that of their bounds. */
static bool judge_by_comparison(DominanceSearch *search, const DominanceNode *entry, Rank *rank) {
    LazyKeys *keys = (LazyKeys *)search;
    if (entry->id == search->found->id || !keys->by_least->judge(keys->by_least, entry, rank) ||
        !rank_before(rank, &search->rank))
        return false;
    double most = search->rank.key;
    rank->key = most;
    int sign = compare(keys, entry->id, search->found->id);
    if (sign > 0 || (sign == 0 && !rank_before(rank, &search->rank))) return false;
    search->found = entry;
    search->rank = *rank;
    search->rank.key = MIN(most, range_of(keys, entry->id).most);
    return false;
}

static bool judge_by_true_key(DominanceSearch *search, const DominanceNode *entry, Rank *rank) {
    LazyKeys *keys = (LazyKeys *)search;
    double key = rank->key = true_key(keys, entry->id);
    if (!rank_before(rank, &search->rank) || !keys->by_least->judge(keys->by_least, entry, rank))
        return false;
    rank->key = key;
    return true;
}

/* One with a lower draw than the first so far, and no more weight, comes after it. A draw rises
 * with the bits that it is made of, and the margin is for keys that rounding makes equal. Returns
 * the first group from `id` on that may not come after, or `end`. */
static uint32_t pass_lower_draws(const LazyKeys *keys, uint32_t id, uint32_t end) {
    uint32_t first = keys->search.found->id;
    const uint64_t margin = UINT64_C(1) << 34;
    uint64_t bits = MAX(allocsim_mix(keys->stream, keys->tenant_ids[first]), margin) - margin;
    double weight = keys->weights[first];
    while (id < end && allocsim_mix(keys->stream, keys->tenant_ids[id]) < bits &&
           keys->weights[id] <= weight)
        id++;
    return id;
}

static bool judge_by_draw(DominanceSearch *search, const DominanceNode *entry, Rank *rank) {
    LazyKeys *keys = (LazyKeys *)search;
    keys->may_judge -= keys->may_judge > 0;
    return pass_lower_draws(keys, entry->id, entry->id + 1) == entry->id &&
           judge_by_true_key(search, entry, rank);
}

/* For one that comes before the caller's would with this key. */
static void search_again(LazyKeys *keys, double key,
                         bool (*judge)(DominanceSearch *, const DominanceNode *, Rank *)) {
    keys->search = *keys->by_least;
    keys->search.rank.key = key;
    keys->search.admits = admits;
    keys->search.judge = judge;
    dominance_search(&pending_root(keys->queue)->buckets.at[0].index, &keys->search);
}

static void scan_draws(LazyKeys *keys) {
    const PendingQueue *queue = keys->queue;
    DominanceSearch *search = &keys->search;
    for (uint32_t id = 1, count = queue->groups.count; id < count; id++) {
        id = pass_lower_draws(keys, id, count);
        if (id == count || queue->groups.at[id]->bounds.count == 0) continue;
        const DominanceNode *entry = queue->groups.at[id]->bounds.at[0].entry;
        Rank rank = {.tier = INT32_MIN};
        if (!judge_by_true_key(search, entry, &rank) || !rank_before(&rank, &search->rank))
            continue;
        search->found = entry;
        search->rank = rank;
    }
}

void lazy_keys_correct(LazyKeys *keys, DominanceSearch *search) {
    const PendingQueue *queue = keys->queue;
    shortcut_fired(queue->engine->shortcuts, SHORTCUT_LAZY_KEYS);
    uint32_t first = search->found->id;
    AllocsimKeyRange range = range_of(keys, first);
    if (range.most == range.least) return;
    keys->by_least = search;
    keys->may_judge = UINT32_MAX;
    keys->round++;
    if (range.most < INFINITY) {
        search_again(keys, range.most, judge_by_comparison);
    } else if ((queue->policy->hooks->flags & ALLOCSIM_KEYS_FALL_WITH_DRAW) == 0) {
        search_again(keys, true_key(keys, first), judge_by_true_key);
    } else {
        keys->stream = allocsim_draw_stream(&queue->policy->cluster);
        keys->may_judge = 16 + queue->groups.count / 64;
        search_again(keys, true_key(keys, first), judge_by_draw);
        if (keys->may_judge == 0) scan_draws(keys);
    }
    search->found = keys->search.found;
    search->rank = keys->search.rank;
}
