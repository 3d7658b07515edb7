/* Finds the first stage that passes a test. Each tenant puts forward its own first such stage, and
 * the best of the siblings goes up to compete at the next level. */
#include "sched/pending/internal.h"

typedef struct {
    PendingStage *pending; /* Or NULL. */
    Rank rank;
} Nominee;

static void keep_first(Nominee *first, Nominee other) {
    if (first->pending == NULL || rank_before(&other.rank, &first->rank)) *first = other;
}

static Nominee first_of_tenant(PendingQueue *queue, PendingTest *test, const PendingGroup *leaf) {
    Nominee first = {0};
    for (uint32_t i = 0; i < leaf->buckets.count; i++) {
        const DominanceNode *entry = dominance_begin(&leaf->buckets.at[i].index);
        for (; entry != NULL; entry = dominance_next(entry)) {
            PendingStage *pending = slots_at(&queue->stages, entry->id);
            if (pending_passes(queue, test, pending))
                keep_first(&first, (Nominee){pending, entry->rank});
        }
    }
    return first;
}

static Nominee first_below(PendingQueue *queue, PendingTest *test, const PendingGroup *group) {
    if (group->is_leaf) return first_of_tenant(queue, test, group);
    Nominee first = {0};
    for (const PendingGroup *child = pending_first_child(group); child != NULL;
         child = pending_next_sibling(child)) {
        Nominee own = first_below(queue, test, child);
        if (own.pending != NULL)
            keep_first(&first, (Nominee){own.pending, pending_group_rank(queue, child, own.rank)});
    }
    return first;
}

PendingStage *pending_search_below(PendingQueue *queue, PendingTest *test, PendingGroup *group,
                                   bool any) {
    if (queue->bounded_search == NULL) return first_below(queue, test, group).pending;
    return bounded_search_run(queue->bounded_search, test, group, any);
}

static PendingStage *search_queue(PendingQueue *queue, PendingTest *test, bool any) {
    PendingGroup *root = pending_root(queue);
    pending_rerank_stale(queue, root);
    PendingStage *first = pending_search_below(queue, test, root, any);
    queue->engine->drew_random |= first != NULL && !any && !root->is_leaf &&
                                  (queue->policy->hooks->flags & ALLOCSIM_KEYS_ARE_DRAWN) != 0;
    return first;
}

PendingStage *pending_first(PendingQueue *queue, PendingTest *test) {
    if (pending_is_empty(queue)) return NULL;
    bool job_keys_hold =
        queue->job_keys_asked == queue->now || !policy_job_keys_follow_time(queue->policy->hooks);
    if (job_keys_hold && (pending_root(queue)->is_leaf ||
                          kept_keys_hold(queue->kept_keys, queue->now, queue->occasion)))
        return search_queue(queue, test, false);
    /* Old keys are enough to tell that nothing passes. Old tiers could hide a priority, but tiers
     * change only where there are guarantees. */
    if (queue->kept_keys != NULL && test != NULL && !queue->quotas->in_use &&
        search_queue(queue, test, true) == NULL)
        return NULL;
    if (!job_keys_hold) pending_renew_job_keys(queue);
    pending_mark_all_stale(pending_root(queue));
    kept_keys_renew(queue->kept_keys, queue->now, queue->occasion);
    return search_queue(queue, test, false);
}

bool pending_any(PendingQueue *queue, PendingTest *test) {
    /* As above, old keys will do only where there are no guarantees. */
    if (queue->quotas->in_use) return pending_first(queue, test) != NULL;
    return !pending_is_empty(queue) && search_queue(queue, test, true) != NULL;
}
