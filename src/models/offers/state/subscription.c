#include "models/offers/state/subscription.h"

void subscription_measure(const Master *master, const Bag *offered, double *amounts) {
    const Engine *engine = master->engine;
    bag_amounts(offered, engine->width, amounts);
    for (uint32_t r = 0; engine->space->arithmetic == ARITHMETIC_FLOAT && r < engine->width; r++)
        amounts[r] += amounts[r] * 1e-6 + 1e-6;
}

static const BacklogStage *earlier(const BacklogStage *a, const BacklogStage *b) {
    return a == NULL || (b != NULL && backlog_before(b, a)) ? b : a;
}

/* Only a policy of jobs needs to know which comes first. */
static JobRank first_rank(const Master *master, const Subscription *subscription) {
    if (master->policy->hooks->tenant_key != NULL) return NO_JOB_RANK;
    const BacklogStage *first =
        earlier(backlog_first(&subscription->tasks), backlog_first(&subscription->gangs));
    for (const WaitingGang *gang = subscription->holders.first; gang != NULL;
         gang = gang->in_subscription.next)
        first = earlier(first, gang->first);
    if (first == NULL) return NO_JOB_RANK;
    return (JobRank){-first->rank.tier, first->rank.key, first->rank.tie};
}

void subscription_announce(Master *master, AccountId account, const Bag *demand, double change) {
    const Subscription *subscription = &master->subscriptions[account];
    if (!subscription->subscribed) return;
    allocator_request_resources(master->allocator, account, demand, change,
                                first_rank(master, subscription));
}

RoleId operation_owner(const ResourceSpace *space, const Operation *operation) {
    if (operation->role != NO_ID || operation->resources == NULL) return operation->role;
    return space->tags.at[operation->resources->entries[0].tag].role;
}

/* A framework reserves only for the role that an offer was made to. For the other operations the
 * offer need only be able to hold the reserved resources. */
bool subscription_suits(const Master *master, AccountId account, const Event *operation) {
    const ResourceSpace *space = master->engine->space;
    RoleId offered_to = master_role_of(master, account);
    RoleId owner = operation_owner(space, &operation->operation);
    if (operation->kind == EVENT_RESERVE) return owner == offered_to;
    return owner == NO_ID || role_within(&space->roles, offered_to, owner);
}

void subscription_review_suppression(Master *master, AccountId account) {
    Subscription *subscription = &master->subscriptions[account];
    const MasterFramework *framework = subscription->framework;
    if (!subscription->subscribed) return;
    bool suppressed =
        framework->behaviour.suppresses && subscription->waiting == subscription->deferred;
    for (uint32_t i = 0; suppressed && i < framework->operations.count; i++)
        suppressed = !subscription_suits(master, account, framework->operations.at[i]);
    if (suppressed == subscription->suppressed) return;
    subscription->suppressed = suppressed;
    master_log(master, suppressed ? "suppress" : "revive", account, NO_ID, NULL, NULL);
    (suppressed ? allocator_suppress : allocator_revive)(allocator_now(master), account);
}

/* Gangs. Each is in just one place: its subscription's backlog, the holders, or the deferred. */

typedef enum { IN_BACKLOG, AMONG_HOLDERS, AMONG_DEFERRED } GangPlace;

BacklogStage *gang_next_member(Master *master, const BacklogStage *member) {
    for (const Stage *stage = gang_next(member->stage); stage != NULL; stage = gang_next(stage))
        if (stage->waiting > 0) return slots_at(&master->stages, stage->slot);
    return NULL;
}

/* Under a policy of tenants, the offer that gave a gang its first binding was the policy's choice.
 */
bool gang_precedes(const Master *master, const WaitingGang *a, const WaitingGang *b) {
    if (master->policy->hooks->tenant_key == NULL) return backlog_before(a->first, b->first);
    return a->ticket < b->ticket;
}

static void gang_enter(Master *master, WaitingGang *gang, GangPlace place) {
    Subscription *subscription = subscription_of(master, gang->first);
    WaitingGangs *gangs = master->gangs;
    gang->is_holder = place == AMONG_HOLDERS;
    gang->is_deferred = place == AMONG_DEFERRED;
    if (gang->is_holder) {
        gang->since = master->engine->now;
        gang->ticket = gangs->tickets++;
        LIST_APPEND(subscription->holders, gang, in_subscription);
        WaitingGang *before = gangs->holders.last;
        while (before != NULL && gang_precedes(master, gang, before))
            before = before->in_master.previous;
        LIST_INSERT_AFTER(gangs->holders, before, gang, in_master);
    } else if (gang->is_deferred) {
        LIST_APPEND(gangs->deferred, gang, in_master);
        subscription->deferred += gang->tasks;
    } else {
        for (BacklogStage *member = gang->first; member; member = gang_next_member(master, member))
            backlog_add(&subscription->gangs, member, subscription_insists(subscription));
    }
}

static void gang_leave(Master *master, WaitingGang *gang) {
    Subscription *subscription = subscription_of(master, gang->first);
    if (gang->is_holder) {
        LIST_REMOVE(subscription->holders, gang, in_subscription);
        LIST_REMOVE(master->gangs->holders, gang, in_master);
    } else if (gang->is_deferred) {
        LIST_REMOVE(master->gangs->deferred, gang, in_master);
        subscription->deferred -= gang->tasks;
    } else {
        for (BacklogStage *member = gang->first; member; member = gang_next_member(master, member))
            backlog_remove(&subscription->gangs, member);
    }
}

static void gang_move(Master *master, WaitingGang *gang, GangPlace place) {
    gang_leave(master, gang);
    gang_enter(master, gang, place);
}

/* Once the last of its members is ready. They all take the largest key among them. */
static void gang_open(Master *master, const Stage *last) {
    const Stage *stage = gang_first(last);
    while (stage->waiting == 0) stage = gang_next(stage);
    WaitingGang *gang = slots_at(&master->gangs->records, stage->slot);
    *gang = (WaitingGang){.first = slots_at(&master->stages, stage->slot)};
    double key = gang->first->rank.key;
    for (BacklogStage *member = gang->first; member; member = gang_next_member(master, member)) {
        member->gang = gang;
        gang->unbound = gang->tasks += member->unbound;
        key = MAX(key, member->rank.key);
    }
    for (BacklogStage *member = gang->first; member; member = gang_next_member(master, member))
        member->rank.key = key;
    gang_enter(master, gang, IN_BACKLOG);
    master->gangs->count++;
    gangs_note_change(master, false);
    master->scheduler.longest_timer =
        MAX(master->scheduler.longest_timer, master->gangs->quiet_time);
}

/* The others cannot count on what a gang hoards. */
void gang_note_bindings(Master *master, const WaitingGang *gang) {
    master->gangs->stale |= STALE_HOLDERS | (gang_gives_way(master, gang) ? 0 : STALE_FORECAST);
}

void gang_set_deferred(Master *master, WaitingGang *gang, bool deferred) {
    g_assert(!gang->is_holder);
    AccountId account = gang->first->stage->job->account;
    gang_move(master, gang, deferred ? AMONG_DEFERRED : IN_BACKLOG);
    subscription_announce(master, account, NULL, 0);
    subscription_review_suppression(master, account);
}

void gang_close(Master *master, WaitingGang *gang) {
    master->gangs->count--;
    gang_note_bindings(master, gang);
    gang_leave(master, gang);
}

/* Tasks. */

static void add_unbound(Subscription *subscription, BacklogStage *stage, uint32_t count) {
    stage->unbound += count;
    subscription->unbound += count;
    if (stage->shape == NULL && !stage->stage->spec->gang)
        backlog_add(&subscription->tasks, stage, subscription_insists(subscription));
}

static void remove_unbound(Subscription *subscription, BacklogStage *stage, uint32_t count) {
    g_assert(count <= stage->unbound);
    stage->unbound -= count;
    subscription->unbound -= count;
    if (stage->unbound == 0 && stage->shape != NULL) backlog_remove(&subscription->tasks, stage);
}

void subscription_add_tasks(Master *master, Stage *stage, uint32_t count) {
    AccountId account = stage->job->account;
    BacklogStage *record = slots_at(&master->stages, stage->slot);
    if (stage->waiting == count) {
        allocator_now(master); /* The policy reads the time too. */
        JobRank rank = policy_job_rank(master->policy, stage, NULL);
        MasterJob *job = slots_at(&master->jobs, stage->job->slot);
        *record = (BacklogStage){.stage = stage,
                                 .rank = {.tier = -rank.priority,
                                          .key = rank.key,
                                          .tie = rank.sequence,
                                          .order = job->stages_ready++}};
    }
    master->subscriptions[account].waiting += count;
    add_unbound(&master->subscriptions[account], record, count);
    if (stage->spec->gang && gang_next_member(master, record) == NULL) gang_open(master, stage);
    subscription_announce(master, account, stage->spec->demand, count);
    subscription_review_suppression(master, account);
}

void subscription_bind(Master *master, BacklogStage *stage) {
    WaitingGang *gang = stage->gang;
    if (gang != NULL) {
        gang_note_bindings(master, gang);
        if (gang->unbound-- == gang->tasks) gang_move(master, gang, AMONG_HOLDERS);
    }
    remove_unbound(subscription_of(master, stage), stage, 1);
}

void subscription_unbind(Master *master, BacklogStage *stage) {
    WaitingGang *gang = stage->gang;
    add_unbound(subscription_of(master, stage), stage, 1);
    if (gang != NULL) {
        gang_note_bindings(master, gang);
        if (++gang->unbound == gang->tasks) gang_move(master, gang, IN_BACKLOG);
    }
    subscription_announce(master, stage->stage->job->account, NULL, 0);
}

static void remove_waiting(Master *master, const Stage *stage, uint32_t count) {
    master->subscriptions[stage->job->account].waiting -= count;
    subscription_announce(master, stage->job->account, stage->spec->demand, -(double)count);
}

void subscription_note_start(Master *master, BacklogStage *stage) {
    if (stage->stage->spec->duration == TIME_FOREVER) gangs_note_change(master, true);
    remove_waiting(master, stage->stage, 1);
}

void subscription_drop_stage(Master *master, BacklogStage *stage) {
    if (stage->gang != NULL && stage->gang->first == stage) gang_close(master, stage->gang);
    remove_unbound(subscription_of(master, stage), stage, stage->stage->waiting);
    remove_waiting(master, stage->stage, stage->stage->waiting);
}
