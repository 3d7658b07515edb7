/* Submission: what Slurm refuses, what it lets wait for ever, and how a job comes to wait. */
#include "models/slurm/internal.h"

#include "models/slurm/fast/known_requests.h"

#define REQUEUE_DELAY (121 * TIME_SECOND)

/* Why a partition keeps a job out: as a reason for waiting, and as an error of sbatch. */
typedef struct {
    const char *reason, *error;
} Objection;

/* An account stands for all below it. */
static bool allows_account(const SlurmPartition *partition, const Association *association) {
    SlurmNames allowed = partition->allow_accounts;
    for (const Association *it = association; it != NULL; it = it->parent)
        if (slurm_names_hold(allowed != NULL ? allowed : partition->deny_accounts,
                             it->spec.account))
            return allowed != NULL;
    return allowed == NULL;
}

static bool allows_qos(const SlurmPartition *partition, const SlurmQos *qos) {
    return partition->allow_qos != NULL ? slurm_names_hold(partition->allow_qos, qos->name)
                                        : !slurm_names_hold(partition->deny_qos, qos->name);
}

static Objection partition_objection(const LineEntry *entry) {
    const SlurmPartition *partition = &entry->partition->spec;
    const double *totals = entry->partition->totals;
    const SlurmJob *job = entry->job;
    unsigned lifted = job->qos->flags;
    uint32_t nodes = entry->request.min_nodes;
    if ((double)entry->size.tres[TRES_CPU] > totals[TRES_CPU])
        return (Objection){"PartitionConfig", "More processors requested than permitted"};
    if (nodes > totals[TRES_NODE] ||
        (nodes < partition->min_nodes && (lifted & QOS_PARTITION_MIN_NODES) == 0) ||
        (MAX(nodes, job->sbatch->max_nodes) > partition->max_nodes &&
         (lifted & QOS_PARTITION_MAX_NODES) == 0))
        return (Objection){"PartitionNodeLimit", "Node count specification invalid"};
    if ((entry->is_unlimited ? TIME_FOREVER : entry->size.limit) > partition->max_time &&
        (lifted & QOS_PARTITION_TIME_LIMIT) == 0)
        return (Objection){"PartitionTimeLimit",
                           "Requested time limit is invalid (missing or exceeds some limit)"};
    if (!allows_account(partition, job->association))
        return (Objection){"Job's account not permitted to use this partition",
                           "Invalid account or account/partition combination specified"};
    if (!allows_qos(partition, job->qos))
        return (Objection){"Job's QOS not permitted to use this partition",
                           "Invalid qos specification"};
    return (Objection){.reason = partition->state == PARTITION_DOWN ? "PartitionDown" : NULL};
}

static void try_on_empty_partition(Controller *controller, LineEntry *entry) {
    request_find_eligible(controller, entry);
    entry->trial_cpus = 0;
    if (select_nodes(controller->selector, &entry->request, entry->partition->nodes,
                     &controller->nodes.empty, SELECT_TO_TEST))
        entry->trial_cpus = selected_size(controller, entry).tres[TRES_CPU];
}

static uint32_t count_preemptors(const SlurmConfig *config, const SlurmQos *qos) {
    uint32_t count = 0;
    VECTOR_FOREACH (other, config->qos) count += slurm_names_hold(other->preempt, qos->name);
    return config->preempt_type == PREEMPT_BY_QOS ? count : 0;
}

/* Returns why the job could not be submitted to this partition alone, or NULL. */
static const char *add_entry(Controller *controller, SlurmJob *job, LivePartition *partition) {
    LineEntry *entry = &job->entries.at[job->entries.count];
    *entry = (LineEntry){
        .place = {.preemptors = count_preemptors(controller->config, job->qos),
                  .tier = partition->spec.tier,
                  .stage_priority = job->parts.at->spec->priority,
                  .sequence = job->number.sequence,
                  .position = job->entries.count++,
                  .serial = ++controller->serials},
        .job = job,
        .partition = partition,
        .limits = ledger_limits(&controller->accounts, job->association, job->qos, partition->qos)};
    Objection objection = {"MaxMemPerLimit", "Memory required by task is not available"};
    bool has_memory = request_build(controller, entry);
    if (has_memory) objection = partition_objection(entry);
    entry->barred = objection.reason;
    if (partition->spec.state >= PARTITION_DRAIN) {
        entry->barred = "PartitionInactive";
        return "Required partition not available (inactive or drain)";
    }
    if (objection.error != NULL)
        return has_memory && controller->config->partition_limits == ENFORCE_NO ? NULL
                                                                                : objection.error;
    known_requests_try(controller, entry, try_on_empty_partition);
    return entry->trial_cpus > 0 ? NULL : "Requested node configuration is not available";
}

/* Gives the job its association, its QOS and its entries. Returns why it is refused, or NULL. */
static const char *examine(Controller *controller, SlurmJob *job) {
    const Sbatch *sbatch = job->sbatch;
    const PartitionTable *partitions = &controller->partitions;
    for (uint32_t i = 0; i < sbatch->partition_count; i++)
        if (partitions->by_name[sbatch->partitions[i]] == NULL)
            return "Invalid partition name specified";
    if (sbatch->partition_count == 0 && partitions->by_default == NULL)
        return "No partition specified or system default partition";
    job->association = slurm_accounts_find(&controller->accounts, job->account, sbatch->account);
    if (job->association == NULL)
        return "Invalid account or account/partition combination specified";
    job->qos = slurm_accounts_qos(&controller->accounts, job->association, sbatch->qos);
    if (job->qos == NULL) return "Invalid qos specification";

    uint32_t count = partitions->count > 1 ? MAX(sbatch->partition_count, 1) : 1;
    job->entries.at = OWN_NEW(&job->owner, LineEntry, count);
    const char *refusal = NULL;
    bool is_taken = false;
    for (uint32_t i = 0; i < count; i++) {
        LivePartition *partition = sbatch->partition_count > 0
                                       ? partitions->by_name[sbatch->partitions[i]]
                                       : partitions->by_default;
        const char *error = add_entry(controller, job, partition);
        if (error != NULL && job->entries.at[i].barred != NULL &&
            controller->config->partition_limits == ENFORCE_ALL)
            return error;
        is_taken |= error == NULL;
        if (refusal == NULL) refusal = error;
    }
    return is_taken ? NULL : refusal;
}

static const Sbatch *options_of(const JobSpec *job) {
    static const Sbatch no_options = {.limit = TIME_UNSET, .cancelled_after = TIME_UNSET};
    return job->sbatch != NULL ? job->sbatch : &no_options;
}

/* Of the stages from `first` to before `end`. `jobs` is how many it adds to those submitted. */
static const char *refusal_of(Controller *controller, const JobSpec *spec, uint32_t first,
                              uint32_t end, uint32_t jobs) {
    g_autoptr(SlurmJob) job = slurm_job_new(options_of(spec), spec->account);
    for (const StageSpec *stage = spec->stages + first; stage < spec->stages + end; stage++)
        VECTOR_PUSH(job->parts, (JobPart){stage, stage->gang ? stage->tasks : 1});
    const char *refusal = examine(controller, job);
    const LineEntry *entry = job->entries.at;
    const char *limit = entry ? limits_on_submission(entry->limits, &entry->size, jobs) : NULL;
    if (limit == NULL) return refusal;
    g_autofree char *text = g_strconcat(limit, ": Job violates accounting/QOS policy", NULL);
    return g_intern_string(text);
}

const char *submission_refusal(Scheduler *scheduler, const JobSpec *spec) {
    Controller *controller = controller_of(scheduler);
    const Sbatch *sbatch = options_of(spec);
    if (g_hash_table_contains(controller->arrays, sbatch)) return NULL;
    if (!dependencies_exist(controller, sbatch)) return "Job dependency problem";
    uint32_t step = spec->together || sbatch_has_shape(sbatch) ? spec->stage_count : 1;
    uint32_t jobs = 0;
    uint64_t alive = controller->engine->jobs_submitted - controller->engine->jobs_ended;
    const char *refusal = slurm_size_refusal(controller->config, sbatch, alive);
    for (uint32_t i = 0; refusal == NULL && i < spec->stage_count; i += step) {
        jobs += spec->stages[i].gang ? MAX(sbatch->array_size, 1) : spec->stages[i].tasks;
        refusal = refusal_of(controller, spec, i, i + step, jobs);
    }
    return refusal;
}

/* Under priority/basic, each job has a lower priority than the last. */
static JobNumber next_number(Controller *controller, int32_t nice) {
    int64_t priority = CLAMP((int64_t)controller->last_basic_priority - 1 - nice, 1, UINT32_MAX);
    controller->last_basic_priority = MIN(controller->last_basic_priority, (uint32_t)priority);
    return (JobNumber){++controller->serials, (uint32_t)priority};
}

void submit_job(Scheduler *scheduler, Job *job) {
    Controller *controller = controller_of(scheduler);
    const Sbatch *sbatch = options_of(job->spec);
    JobArray *array = g_hash_table_lookup(controller->arrays, sbatch);
    JobNumber number = array != NULL ? array->number : next_number(controller, sbatch->nice);
    if (array == NULL && sbatch->array_size > 0) {
        array = g_new(JobArray, 1);
        *array = (JobArray){.number = number};
        g_hash_table_insert(controller->arrays, (Sbatch *)sbatch, array);
    }
    *controller_record(controller, job) = (JobRecord){number, .array = array};
    if (job->partition == NO_ID && controller->partitions.by_default != NULL)
        engine_set_partition(controller->engine, job, controller->partitions.by_default->name);
    awaited_count(controller, job, (AwaitedJobs){.submitted = 1});
}

/* It has its parts and its number, and is not refused. */
static void begin_waiting(Controller *controller, SlurmJob *job) {
    priority_catch_up(controller);
    (void)examine(controller, job);
    job->submit = job->eligible = controller->engine->now;
    pending_add(controller, job);
    priority_set(controller, job);
    policy_order_place(controller->policy_order, job);
    hold_or_enqueue(controller, job);
    controller->job_submitted = true;
}

void submit_tasks(Scheduler *scheduler, Stage *stage, uint32_t count) {
    for (const Stage *member = gang_first(stage); member != stage; member = gang_next(member))
        if (member->waiting > 0) return; /* It has been heard of, for the whole gang. */
    Controller *controller = controller_of(scheduler);
    Time now = controller->engine->now;
    const JobRecord *record = controller_record(controller, stage->job);
    SlurmJob *job = slurm_job_new(options_of(stage->job->spec), stage->job->account);
    job->number = record->number;
    job->array = record->array;
    job->stage = gang_first(stage);
    job->waiting = stage->spec->gang ? 1 : count;
    job->is_requeued = stage->first_retry != NULL;
    job->begin = job->is_requeued ? time_add(now, REQUEUE_DELAY)
                                  : slurm_begin_time(controller->config, job->sbatch, now);
    GANG_FOREACH (member, stage)
        if (member->waiting > 0)
            VECTOR_PUSH(job->parts,
                        (JobPart){member->spec, member->spec->gang ? member->waiting : 1});
    begin_waiting(controller, job);
    if (job->is_requeued && !may_requeue(controller, job)) cancel_at(controller, job, now);
}

void submit_cancelled_job(Scheduler *scheduler, const JobSpec *spec) {
    Controller *controller = controller_of(scheduler);
    if (!sbatch_has_shape(spec->sbatch) || submission_refusal(scheduler, spec) != NULL) return;
    SlurmJob *job = slurm_job_new(options_of(spec), spec->account);
    job->number = next_number(controller, spec->sbatch->nice);
    job->waiting = 1;
    VECTOR_PUSH(job->parts, (JobPart){spec->stages, 1});
    begin_waiting(controller, job);
    cancel_at(controller, job, time_add(job->submit, spec->sbatch->cancelled_after));
}

/* To be cancelled is as good as to start, for those that depend on it. */
void withdraw_job(Scheduler *scheduler, Job *job) {
    Controller *controller = controller_of(scheduler);
    const JobRecord *record = controller_record(controller, job);
    for (SlurmJob *it; (it = record->pending.first) != NULL;) {
        policy_order_count_waiting(controller->policy_order, it, -(int64_t)it->waiting);
        pending_take(controller, it, it->waiting);
    }
    awaited_count(controller, job,
                  (AwaitedJobs){.started = job->start == TIME_UNSET,
                                .ended = 1,
                                .failed = job->status != JOB_FINISHED});
    controller->job_ended = true;
}

void review_pending(Controller *controller) {
    g_hash_table_remove_all(controller->known_requests);
    partitions_add_up(&controller->partitions, &controller->nodes);
    for (SlurmJob *job = controller->pending.first; job != NULL; job = job->among_pending.next)
        VECTOR_FOREACH (entry, job->entries)
            known_requests_try(controller, entry, try_on_empty_partition);
}
