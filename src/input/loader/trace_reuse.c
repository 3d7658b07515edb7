/* Spares the variants of a study the reading of their traces. Each reading leaves a record of all
 * that it went by and all that it added. A later scenario in which the first is the same gets the
 * second from there. A file whose jobs refer to more than that, such as to agents, is read anew. */
#include "input/loader/sections.h"

#include <glib/gstdio.h>

struct TraceReading {
    WarningSink sink; /* While it is read: keeps each warning, and passes it on. */
    WarningSink *listener;
    GPtrArray *warnings;
    const char *inputs; /* From `describe_inputs`. */
    TraceJobs jobs;
    Time first_submit; /* As it was read. Finishing a workload moves all of a file's jobs alike. */
    uint32_t unnamed;  /* And it numbers these. */
    uint32_t resources, partitions; /* How many names of each there were afterwards. */
    ResourceType types[MAX_RESOURCES];
    uint64_t rows_skipped, rows_repaired;
};

static void append_word(GString *text, const char *word) {
    g_string_append_printf(text, "%zu:%s", strlen(word), word);
}

static void append_names(GString *text, const Names *names) {
    for (const char *const *name = names_list(names); *name != NULL; name++)
        append_word(text, *name);
    g_string_append_c(text, '\n');
}

/* What readers ask of the scenario so far. */
static void append_scenario(GString *text, const Scenario *scenario) {
    const ResourceSpace *space = scenario->space;
    const SlurmConfig *slurm = scenario->slurm;
    g_string_append_printf(text, "%d %d %d %d\n", space->arithmetic, space->precision,
                           scenario_is_slurm(scenario), slurm->nodes_from_log);
    for (uint32_t r = 0; r < scenario_width(scenario); r++)
        g_string_append_printf(text, "%d ", space->types[r]);
    append_names(text, space->resources);
    append_names(text, scenario->kept_columns);
    append_names(text, slurm->partition_names);
    for (uint32_t i = 0; i < slurm->partitions.count; i++) {
        const SlurmPartition *it = &slurm->partitions.at[i];
        append_word(text, it->name);
        g_string_append_printf(text, " %d %d\n", it->is_default, it->logs_whole_nodes);
    }
    for (FrameworkId id = 0; id < scenario->frameworks.count; id++) {
        const FrameworkSpec *it = &scenario->frameworks.at[id];
        if (it->accounts.count == 0) continue;
        append_word(text, it->name);
        append_word(text, role_name(&space->roles, scenario->accounts.at[it->accounts.at[0]].role));
    }
}

/* All that the reading of an entry goes by; NULL for a pipe. The caller frees it. */
static char *describe_inputs(const Loader *loader, const YamlNode *entry,
                             const TraceOptions *options) {
    static const char *const cut_later[] = {"from", "to", "window", "resample", "fill", NULL};
    GStatBuf file = {0};
    if (g_stat(options->path, &file) == 0 && !S_ISREG(file.st_mode)) return NULL;
    GString *text = g_string_new(NULL);
    append_word(text, options->path);
    g_string_append_printf(text, " %ju %jd %jd.%ld %ju %d\n", (uintmax_t)file.st_ino,
                           (intmax_t)file.st_size, (intmax_t)file.st_ctim.tv_sec,
                           file.st_ctim.tv_nsec, (uintmax_t)options->limit, options->strict);
    for (uint32_t i = 0; i < entry->count; i++) {
        if (g_strv_contains(cut_later, entry->members[i].key)) continue;
        yaml_append_key(text, entry->members[i].key);
        yaml_append_flow(text, entry->members[i].value);
        g_string_append_c(text, '\n');
    }
    append_scenario(text, loader->scenario);
    return g_string_free(text, false);
}

static void keep_warning(WarningSink *sink, const char *message) {
    TraceReading *reading = (TraceReading *)sink;
    g_ptr_array_add(reading->warnings, g_strdup(message));
    warn_at(reading->listener, (Place){0}, "%s", message);
}

static bool read_and_record(Loader *loader, const TraceFormat *format, const TraceOptions *options,
                            const char *inputs, GError **error) {
    Workload *workload = loader->input->workload;
    const Scenario *scenario = loader->scenario;
    TraceReading reading = {.sink = {keep_warning},
                            .listener = loader->options->warnings,
                            .warnings = g_ptr_array_new_with_free_func(g_free),
                            .inputs = arena_text(loader->arena, inputs),
                            .unnamed = workload->unnamed,
                            .rows_skipped = scenario->rows_skipped,
                            .rows_repaired = scenario->rows_repaired};
    OWN(&loader->input->owner, reading.warnings, g_ptr_array_unref);
    uint32_t before = workload->jobs.count;
    workload->constraints.is_used = false;
    if (!trace_read_jobs(format, options, workload, &reading.sink, error)) return false;
    uint32_t count = workload->jobs.count - before;
    reading.unnamed = workload->unnamed - reading.unnamed;
    if (inputs == NULL || count == 0 || workload->constraints.is_used ||
        scenario_uses(scenario, FEATURE_TASK_ITEMS) ||
        (reading.unnamed != 0 && reading.unnamed != count))
        return true;
    reading.jobs = workload->traces.at[workload->traces.count - 1];
    reading.first_submit = workload->jobs.at[before]->submit;
    reading.resources = scenario_width(scenario);
    memcpy(reading.types, scenario->space->types, sizeof reading.types);
    reading.partitions = names_count(scenario->slurm->partition_names);
    reading.rows_skipped = scenario->rows_skipped - reading.rows_skipped;
    reading.rows_repaired = scenario->rows_repaired - reading.rows_repaired;
    VECTOR_PUSH(loader->input->readings, reading);
    return true;
}

/* The source is only read, since other threads copy from it too. */
typedef struct {
    const Scenario *from;
    Scenario *to;
    AccountId *accounts;      /* By the source's: ours plus 1, or 0 before its first job. */
    GHashTable *ours;         /* For the source's bags, and for the stages that its jobs share. */
    VECTOR(StageSpec) stages; /* Scratch. */
} JobCopier;

static AccountId copy_account(const JobCopier *copier, AccountId id) {
    if (copier->accounts[id] == 0) {
        Account account = copier->from->accounts.at[id];
        FrameworkId framework =
            scenario_framework(copier->to, copier->from->frameworks.at[account.framework].name);
        RoleId role =
            scenario_role(copier->to, role_name(&copier->from->space->roles, account.role), NULL);
        copier->accounts[id] = scenario_subscribe(copier->to, framework, role) + 1;
    }
    return copier->accounts[id] - 1;
}

static Bag *copy_demand(const JobCopier *copier, Bag *demand) {
    Bag *shared = g_hash_table_lookup(copier->ours, demand);
    if (shared != NULL) return shared;
    g_autoptr(Bag) own = NULL;
    BAG_FOREACH (entry, demand) bag_add_entry(copier->to->space, &own, *entry);
    shared = scenario_share_bag(copier->to, own);
    g_hash_table_insert(copier->ours, demand, shared);
    return shared;
}

static bool copy_job(JobCopier *copier, Workload *workload, JobSpec job, GError **error) {
    StageSpec *theirs = job.stages;
    job.account = copy_account(copier, job.account);
    job.stages = g_hash_table_lookup(copier->ours, theirs);
    if (job.stages != NULL) return workload_add_like_job(workload, &job, error);

    VECTOR_RESERVE(copier->stages, job.stage_count);
    job.stages = copier->stages.at;
    g_assert(job.stages != NULL);
    for (uint32_t s = 0; s < job.stage_count; s++) {
        job.stages[s] = theirs[s];
        job.stages[s].demand = copy_demand(copier, theirs[s].demand);
    }
    StageSpec room;
    listed_job_unpack(&job, &room);
    if (!workload_add_job(workload, &job, error)) return false;
    if (job.stages == &room)
        g_hash_table_insert(copier->ours, theirs,
                            workload->jobs.at[workload->jobs.count - 1]->stages);
    return true;
}

static bool copy_jobs(Workload *workload, const Workload *source, const TraceReading *reading,
                      GError **error) {
    g_autofree AccountId *accounts = g_new0(AccountId, source->scenario->accounts.count);
    g_autoptr(GHashTable) ours = g_hash_table_new(NULL, NULL);
    JobCopier copier = {source->scenario, workload->scenario, accounts, ours, {0}};
    JobSpec *const *jobs = source->jobs.at + reading->jobs.first;
    bool copied = true;
    for (uint32_t i = 0; copied && i < reading->jobs.count; i++) {
        JobSpec job = *jobs[i];
        if (reading->unnamed > 0) job.id = NULL;
        job.submit += reading->first_submit - jobs[0]->submit;
        copied = copy_job(&copier, workload, job, error);
    }
    g_free(copier.stages.at);
    if (copied) workload_end_trace(workload, reading->jobs.count, reading->jobs.origin);
    return copied;
}

static bool repeat(Loader *loader, const Loaded *source, const TraceReading *reading,
                   GError **error) {
    Scenario *scenario = loader->scenario;
    const Scenario *from = source->scenario;
    for (ResourceId r = 0; r < reading->resources; r++)
        (void)space_resource(scenario->space, resource_name(from->space, r), reading->types[r],
                             NULL);
    for (uint32_t id = 0; id < reading->partitions; id++)
        (void)names_intern(scenario->slurm->partition_names,
                           names_text(from->slurm->partition_names, id));
    if (!copy_jobs(loader->input->workload, source->input->workload, reading, error)) return false;
    scenario->rows_skipped += reading->rows_skipped;
    scenario->rows_repaired += reading->rows_repaired;
    for (guint i = 0; i < reading->warnings->len; i++)
        warn_at(loader->options->warnings, (Place){0}, "%s", (char *)reading->warnings->pdata[i]);
    return true;
}

bool loaded_can_lend_traces(const Loaded *loaded) {
    /* Pods change the jobs of every file once all are read. */
    return loaded->input->readings.count > 0 && loaded->input->workload->pods == NULL;
}

bool read_or_reuse_trace(Loader *loader, const YamlNode *entry, const TraceOptions *options,
                         GError **error) {
    g_autofree char *inputs = describe_inputs(loader, entry, options);
    const Loaded *source = loader->options->trace_source;
    bool may_reuse = source != NULL && loaded_can_lend_traces(source);
    for (uint32_t i = 0; may_reuse && i < source->input->readings.count; i++)
        if (g_strcmp0(source->input->readings.at[i].inputs, inputs) == 0)
            return repeat(loader, source, &source->input->readings.at[i], error);
    const TraceFormat *format = trace_format_of(options, error);
    if (format == NULL) return false;
    if (!trace_format_is_yaml(format))
        return read_and_record(loader, format, options, inputs, error);
    return options->keep.count > 0 ? trace_refuse_keep(format, options, error)
                                   : read_yaml_trace(loader, options, error);
}
