/* What a framework has waiting in one role, and when it suppresses and revives offers. */
#include "offers/master.h"

static Backlog *backlog_of(Desk *desk, const Waiter *waiter) {
    return waiter->stage->spec->gang ? &desk->gangs : &desk->tasks;
}

static const Waiter *earlier(const Waiter *a, const Waiter *b) {
    return a == NULL || (b != NULL && waiter_before(b, a)) ? b : a;
}

/* Only a policy of jobs needs to know which comes first. */
static JobRank first_rank(const Master *master, const Desk *desk) {
    if (master->policy->hooks->tenant_key != NULL) return NO_JOB_RANK;
    const Waiter *first = earlier(backlog_first(&desk->tasks), backlog_first(&desk->gangs));
    for (const GList *link = desk->seating.head; link != NULL; link = link->next)
        first = earlier(first, link->data);
    return first == NULL ? NO_JOB_RANK : first->rank;
}

void desk_announce(Master *master, const Desk *desk, const Bag *demand, double change) {
    if (!desk->subscribed) return;
    allocator_request_resources(master->allocator, (AccountId)(desk - master->desks), demand,
                                change, first_rank(master, desk));
}

void desk_review_suppression(Master *master, AccountId account) {
    Desk *desk = &master->desks[account];
    if (!desk->subscribed) return;
    bool is_idle = desk->waiting == 0 && !operations_await_offer(master, account);
    bool suppressed = is_idle && desk->framework->behaviour.suppresses;
    if (suppressed == desk->suppressed) return;
    desk->suppressed = suppressed;
    log_offer(master, suppressed ? "suppress" : "revive", account, NO_ID, NULL, NULL);
    (suppressed ? allocator_suppress : allocator_revive)(allocator_now(master), account);
}

static void add_unseated(Master *master, Desk *desk, Waiter *waiter, uint32_t count) {
    waiter->unseated += count;
    desk->unseated += count;
    if (waiter->queue == NULL && waiter->seating_link.data == NULL)
        backlog_add(&master->backlogs, backlog_of(desk, waiter), waiter);
}

static void remove_unseated(Master *master, Desk *desk, Waiter *waiter, uint32_t count) {
    waiter->unseated -= count;
    desk->unseated -= count;
    if (waiter->unseated == 0 && waiter->queue != NULL)
        backlog_remove(&master->backlogs, backlog_of(desk, waiter), waiter);
}

void desk_tasks_ready(Scheduler *scheduler, Stage *stage, uint32_t count) {
    Master *master = as_master(scheduler);
    Desk *desk = &master->desks[stage->job->account];
    Waiter *waiter = slots_at(&master->waiters, stage->slot);
    if (stage->waiting == count) {
        allocator_now(master); /* The policy reads the time too. */
        *waiter = (Waiter){.stage = stage,
                           .rank = policy_rank_stage(master->policy, stage),
                           .serial = master->stages_seen++};
    }
    desk->waiting += count;
    add_unseated(master, desk, waiter, count);
    desk_announce(master, desk, stage->spec->demand, count);
    desk_review_suppression(master, stage->job->account);
}

void desk_seat(Master *master, Desk *desk, Waiter *waiter) {
    if (waiter->stage->spec->gang && waiter->queue != NULL) {
        backlog_remove(&master->backlogs, &desk->gangs, waiter);
        waiter->seating_link.data = waiter;
        g_queue_push_tail_link(&desk->seating, &waiter->seating_link);
    }
    remove_unseated(master, desk, waiter, 1);
}

static void stop_seating(Desk *desk, Waiter *waiter) {
    if (waiter->seating_link.data == NULL) return;
    g_queue_unlink(&desk->seating, &waiter->seating_link);
    waiter->seating_link.data = NULL;
}

void desk_unseat(Master *master, Desk *desk, Waiter *waiter) {
    /* A gang that has lost every seat gives the others their turn. */
    if (waiter->unseated + 1 == waiter->stage->waiting) stop_seating(desk, waiter);
    add_unseated(master, desk, waiter, 1);
    desk_announce(master, desk, NULL, 0);
}

void desk_tasks_started(Master *master, Desk *desk, Waiter *waiter, uint32_t count) {
    stop_seating(desk, waiter);
    desk->waiting -= count;
    desk_announce(master, desk, waiter->stage->spec->demand, -(double)count);
}

/* Tasks still wait only if the framework is being removed. */
void desk_job_ended(Scheduler *scheduler, Job *job) {
    if (job->status == JOB_FINISHED) return;
    Master *master = as_master(scheduler);
    Desk *desk = &master->desks[job->account];
    for (Stage *stage = job->stages; stage != NULL; stage = stage->next_in_job) {
        if (stage->waiting == 0) continue;
        Waiter *waiter = slots_at(&master->waiters, stage->slot);
        if (waiter->unseated < stage->waiting)
            offers_rescind_of_account(master, job->account, "framework removed");
        remove_unseated(master, desk, waiter, stage->waiting);
        desk_tasks_started(master, desk, waiter, stage->waiting);
    }
}
