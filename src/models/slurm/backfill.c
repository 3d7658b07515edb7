/* sched/backfill: it plans a start for every job in line, on whole nodes, and starts those whose
 * plan is for now. */
#include "models/slurm/fast/last_starter.h"
#include "models/slurm/internal.h"

typedef enum { JOB_STARTED, JOB_PLANNED, JOB_PASSED_OVER, TABLE_IS_FULL } BackfillOutcome;

/* What bf_max_job_part and its kin count. */
typedef enum {
    BY_PARTITION,
    BY_USER,
    BY_USER_AND_PARTITION,
    BY_ASSOCIATION,
    PLANS_BY_PARTITION
} BackfillTally;

typedef struct {
    Controller *controller;
    const SlurmSchedulerParameters *parameters;
    Time now;
    TimeTable *table;
    NodeSet *all, *usable, *chosen; /* For the job at hand. */
    Time earlier_start;             /* Its forecast in an earlier partition, or for ever. */
    uint32_t tried, started;
    GHashTable *tallies; /* From a tally and its subject to a count. */
} Backfill;

/* Returns the count, having added to it. */
static guint add_to_tally(Backfill *pass, BackfillTally tally, const LineEntry *entry, guint more) {
    const Controller *controller = pass->controller;
    uint64_t user = controller->engine->scenario->accounts.at[entry->job->account].framework;
    uint64_t partition = entry->partition->index;
    uint64_t subjects[] = {partition, user, user * controller->partitions.count + partition,
                           (uintptr_t)entry->job->association, partition};
    gpointer key = GSIZE_TO_POINTER(subjects[tally] * G_N_ELEMENTS(subjects) + tally);
    guint count = GPOINTER_TO_UINT(g_hash_table_lookup(pass->tallies, key)) + more;
    g_hash_table_insert(pass->tallies, key, GUINT_TO_POINTER(count));
    return count;
}

/* Counts the entry toward each limit on the jobs that are looked at, unless one is reached. */
static bool is_within_tallies(Backfill *pass, const LineEntry *entry) {
    const SlurmSchedulerParameters *given = pass->parameters;
    uint32_t most[] = {given->bf_max_job_part, given->bf_max_job_user, given->bf_max_job_user_part,
                       given->bf_max_job_assoc};
    for (BackfillTally tally = 0; tally < G_N_ELEMENTS(most); tally++)
        if (most[tally] > 0 && add_to_tally(pass, tally, entry, 0) >= most[tally]) return false;
    for (BackfillTally tally = 0; tally < G_N_ELEMENTS(most); tally++)
        if (most[tally] > 0) add_to_tally(pass, tally, entry, 1);
    return true;
}

static bool may_plan(Backfill *pass, const LineEntry *entry) {
    uint32_t most = pass->parameters->bf_job_part_count_reserve;
    return may_reserve(pass->controller, entry) &&
           !(pass->parameters->bf_one_resv_per_job && pass->earlier_start != TIME_FOREVER) &&
           (most == 0 || add_to_tally(pass, PLANS_BY_PARTITION, entry, 0) < most);
}

static void report(Backfill *pass, const LineEntry *entry, Time start, bool is_planned) {
    PendingStatus *status = pending_status(entry->job);
    if (status->backfill != pass->controller->backfills) g_clear_pointer(&status->planned, g_free);
    status->backfill = pass->controller->backfills;
    status->start = MIN(start, pass->earlier_start);
    if (!is_planned || start >= pass->earlier_start) return;
    g_free(status->planned);
    status->planned = node_set_dup(pass->chosen);
}

/* The nodes are the last selection's. */
static bool breaks_limits(const Backfill *pass, const LineEntry *entry) {
    Controller *controller = pass->controller;
    if (pass->parameters->assoc_limit_stop || !limits_exist(entry->limits)) return false;
    JobSize size = selected_size(controller, entry);
    const char *limit = limits_on_resources(entry->limits, &size, pass->chosen);
    if (limit != NULL) pending_status(entry->job)->reason = limit;
    return limit != NULL;
}

static BackfillOutcome add_plan(Backfill *pass, const LineEntry *entry, Time start) {
    const SlurmSchedulerParameters *parameters = pass->parameters;
    bool is_planned = start - pass->now <= parameters->bf_window &&
                      (entry->job->qos->flags & QOS_NO_RESERVE) == 0;
    report(pass, entry, start, is_planned);
    if (!is_planned) return JOB_PASSED_OVER;
    uint32_t most_slices = parameters->bf_node_space_size > 0 ? parameters->bf_node_space_size
                                                              : parameters->bf_max_job_test;
    if (pass->table->slices_made >= most_slices) return TABLE_IS_FULL;
    if (parameters->bf_job_part_count_reserve > 0) add_to_tally(pass, PLANS_BY_PARTITION, entry, 1);
    time_table_plan(pass->table, pass->chosen, start, time_add(start, entry->size.limit));
    return JOB_PLANNED;
}

/* A job that had to preempt, or that assoc_limit_stop holds, keeps its nodes from the others. */
static BackfillOutcome start_now(Backfill *pass, LineEntry *entry) {
    Controller *controller = pass->controller;
    LaunchResult result = limits_on_jobs(entry->limits, &entry->size) != NULL
                              ? LAUNCH_OVER_LIMIT
                              : launch(controller, entry, pass->usable);
    if (result == LAUNCH_STARTED) return JOB_STARTED;
    if (result == LAUNCH_OVER_LIMIT && !pass->parameters->assoc_limit_stop) return JOB_PASSED_OVER;
    return add_plan(pass, entry, pass->now);
}

/* Tries one time after another, each being when the table next has more nodes for the job. */
static BackfillOutcome plan_job(Backfill *pass, LineEntry *entry) {
    Controller *controller = pass->controller;
    Time limit = entry->size.limit;
    bool is_now_or_never = !may_plan(pass, entry);
    bool is_counted = false;
    node_set_copy(pass->all, entry->partition->nodes);
    node_set_intersect(pass->all, controller->nodes.open);
    pending_keep_apart(entry->job, pass->all);
    for (Time from = pass->now, next; from != TIME_FOREVER;
         from = is_now_or_never ? TIME_FOREVER : next) {
        next = time_table_next_opening(pass->table, pass->all, from, time_add(from, limit));
        node_set_copy(pass->usable, pass->all);
        if (!time_table_narrow(pass->table, pass->usable, from, time_add(from, limit))) continue;
        Time reopening =
            slurm_nodes_avoid_maintenance(&controller->nodes, pass->usable, from, limit);
        next = MIN(next, reopening);
        uint32_t count = node_set_count(pass->usable);
        if (count < entry->request.min_nodes) continue;
        pass->tried += !is_counted;
        is_counted = true;
        if (count < entry->request.components->fewest_nodes) continue;
        node_set_intersect(pass->usable, entry->request.eligible);
        Time start =
            forecast_start(controller, entry, pass->usable, is_now_or_never ? pass->now : next);
        if (start == TIME_FOREVER) continue;
        start = MAX(start, from);
        node_set_copy(pass->chosen, selected_nodes(controller->selector));
        if (start == pass->now) return start_now(pass, entry);
        if (start > next || is_now_or_never) continue;
        if (start - pass->now <= pass->parameters->bf_window &&
            !time_table_is_free(pass->table, pass->chosen, start, time_add(start, limit))) {
            next = start;
            continue;
        }
        if (!breaks_limits(pass, entry)) return add_plan(pass, entry, start);
        report(pass, entry, start, false);
        return JOB_PASSED_OVER;
    }
    report(pass, entry, TIME_FOREVER, false);
    return JOB_PASSED_OVER;
}

static bool is_looked_at(Backfill *pass, const LineEntry *entry) {
    if (!controller_serves(pass->controller, entry->job)) return false;
    const char *limit = limits_on_jobs(entry->limits, &entry->size);
    if (limit != NULL) pending_status(entry->job)->reason = limit;
    return (limit == NULL || pass->parameters->assoc_limit_stop) && is_within_tallies(pass, entry);
}

static Time forecast_so_far(const Backfill *pass, SlurmJob *job) {
    const PendingStatus *status = pending_status(job);
    return status->backfill == pass->controller->backfills ? status->start : TIME_FOREVER;
}

/* An array is planned once for each task that waits, up to bf_max_job_array_resv. Once one of its
 * tasks has been passed over, so are the rest. */
static void walk_line(Backfill *pass) {
    Controller *controller = pass->controller;
    LastStarter last_starter = {controller, pass->table, pass->usable, .too_long = TIME_FOREVER};
    const LineEntry *previous = NULL;
    uint32_t plans = 0; /* Of its array. */
    bool is_done = false;
    for (LineEntry *entry = line_first(controller); entry != NULL;) {
        if (!entries_are_alike(entry, previous)) {
            if (pass->tried >= pass->parameters->bf_max_job_test) return;
            pass->earlier_start = forecast_so_far(pass, entry->job);
            plans = 0;
            is_done = false;
        }
        if (last_starter_is_past(&last_starter, entry)) return;
        LinePlace place = entry->place;
        BackfillOutcome outcome =
            !is_done && is_looked_at(pass, entry) ? plan_job(pass, entry) : JOB_PASSED_OVER;
        if (outcome == TABLE_IS_FULL) return;
        if (outcome == JOB_STARTED) {
            if (++pass->started == pass->parameters->bf_max_job_start) return;
            last_starter.candidate = NULL;
            previous = NULL;
            entry = line_from(controller, &place);
            continue;
        }
        is_done = outcome != JOB_PLANNED || ++plans >= pass->parameters->bf_max_job_array_resv;
        previous = entry;
        if (is_done || plans >= entry->job->waiting) entry = line_next(entry);
    }
}

void backfill_pass(Controller *controller) {
    const SlurmSchedulerParameters *parameters = &controller->config->scheduler;
    const NodeSet *open = controller->nodes.open;
    g_autoptr(NodeSet) all = node_set_dup(open);
    g_autoptr(NodeSet) usable = node_set_dup(open);
    g_autoptr(NodeSet) chosen = node_set_dup(open);
    Time now = controller->engine->now;
    g_autoptr(GHashTable) tallies = g_hash_table_new(NULL, NULL);
    TimeTable *table = &controller->time_table;
    time_table_reset(table, now, parameters->bf_window, parameters->bf_resolution, open);
    controller->backfills++;
    controller->is_backfilling = true;
    walk_line(
        &(Backfill){controller, parameters, now, table, all, usable, chosen, .tallies = tallies});
    controller->is_backfilling = false;
}
