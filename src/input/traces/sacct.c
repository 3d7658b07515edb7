/* `sacct`: Slurm's accounting records as jobs. Their stages are for every model. The slurm model
 * goes by what sbatch would have been told, and the others find only the partition there. */
#include "input/traces/sacct_log.h"

#include "input/slurm/conf.h"

#include <string.h>

typedef struct {
    SacctLog log;
    VECTOR(StageSpec) stages; /* Of the job at hand. */
    GHashTable *known;        /* A log repeats few requests: from a key to its Sbatch. */
} JobMaker;

static int64_t divide_up(Exact amount, Exact divisor) {
    return (int64_t)((amount + divisor - 1) / divisor);
}

static void set_shape(Scenario *scenario, Sbatch *sbatch, SacctAllocation given) {
    sbatch->min_nodes = sbatch->max_nodes = given.nodes;
    sbatch->tasks = MAX(given.cpus, given.nodes);
    Exact parts = (given.has_mem_per_node ? given.nodes : given.cpus) * EXACT_ONE;
    if (given.mem > 0)
        sbatch->memory = (SlurmMemory){given.has_mem_per_node ? MEMORY_PER_NODE : MEMORY_PER_CPU,
                                       divide_up(given.mem, parts)};
    size_t others = (size_t)(bag_end(given.gres) - bag_begin(given.gres));
    GresRequest *gres = ARENA_NEW(&scenario->arena, GresRequest, others + 1);
    sbatch->gres = gres;
    if (given.gpus > 0) {
        bool is_even = given.gpus % given.nodes == 0;
        gres[sbatch->gres_count++] =
            (GresRequest){space_find_resource(scenario->space, "gpus"),
                          .per_node = is_even ? given.gpus / given.nodes : 0,
                          .per_job = is_even ? 0 : given.gpus};
    }
    BAG_FOREACH (entry, given.gres)
        gres[sbatch->gres_count++] = (GresRequest){
            entry->resource, .per_node = divide_up(entry->exact, given.nodes * EXACT_ONE)};
}

static const char *kept_name(SacctLog *log, uint32_t name) {
    const char *text = names_text(log->names, name);
    return *text != '\0' ? arena_text(&log->rows.sheet.import->scenario->arena, text) : NULL;
}

/* Otherwise the model goes by the job's stages. Without its memory it would get whole nodes' worth
 * by default, and nodes that were measured by the stages may hold no other deal. */
static bool has_shape(const Scenario *scenario, const SacctRecord *record) {
    SacctAllocation given = record->allocation;
    return record->cancelled_after != TIME_UNSET ||
           (given.mem > 0 && given.cpus > 0 && !scenario->slurm->nodes_from_log);
}

static const Sbatch *new_sbatch(SacctLog *log, const SacctRecord *record, bool is_alone) {
    Scenario *scenario = log->rows.sheet.import->scenario;
    Sbatch *sbatch = ARENA_NEW(&scenario->arena, Sbatch, 1);
    *sbatch = SBATCH_DEFAULTS;
    sbatch_set_partitions(scenario, sbatch, names_text(log->names, record->partition));
    if (!log->is_for_slurm) return sbatch;
    sbatch->account = kept_name(log, record->account);
    sbatch->qos = kept_name(log, record->qos);
    sbatch->cancelled_after = record->cancelled_after;
    if (!is_alone) return sbatch;
    Time limit = record->estimate != TIME_UNSET ? record->estimate : record->duration;
    sbatch->limit =
        limit == TIME_FOREVER ? LONGEST_LIMIT : time_round_up(MAX(limit, 1), 60 * TIME_SECOND);
    if (has_shape(scenario, record)) set_shape(scenario, sbatch, record->allocation);
    return sbatch;
}

static const Sbatch *sbatch_of(JobMaker *maker, const SacctRecord *record, bool is_alone) {
    SacctAllocation given = record->allocation;
    bool is_for_slurm = maker->log.is_for_slurm;
    if (!is_for_slurm && *names_text(maker->log.names, record->partition) == '\0') return NULL;
    const int64_t members[] = {record->partition,
                               record->account,
                               record->qos,
                               is_alone,
                               record->estimate,
                               record->estimate == TIME_UNSET ? record->duration : 0,
                               record->cancelled_after,
                               given.nodes,
                               given.cpus,
                               given.gpus,
                               divide_up(given.mem, EXACT_ONE),
                               given.has_mem_per_node,
                               (intptr_t)given.gres};
    g_autoptr(GBytes) key = g_bytes_new(members, is_for_slurm ? sizeof members : sizeof *members);
    const Sbatch *sbatch = g_hash_table_lookup(maker->known, key);
    if (sbatch != NULL) return sbatch;
    sbatch = new_sbatch(&maker->log, record, is_alone);
    g_hash_table_insert(maker->known, g_steal_pointer(&key), (Sbatch *)sbatch);
    return sbatch;
}

/* The components start together, once the last of them is eligible. */
static void add_job(JobMaker *maker, const SacctRecord *components, uint32_t count) {
    SacctLog *log = &maker->log;
    TraceSheet *sheet = &log->rows.sheet;
    Import *import = sheet->import;
    JobSpec job = {.place = import_place(import, components->line)};
    VECTOR_RESERVE(maker->stages, count * MAX_NODE_SIZES);
    job.stages = maker->stages.at;
    Time start = TIME_UNSET;
    for (const SacctRecord *it = components; it < components + count; it++) {
        StageSpec stage = stage_spec_default();
        stage.duration = it->duration;
        stage.estimate = it->estimate;
        stage.gang = true;
        job.submit = MAX(job.submit, it->arrival);
        start = MAX(start, it->start);
        job.stage_count += allocation_deal(it->allocation, stage, import,
                                           job.stages + job.stage_count, &sheet->error);
        if (sheet_ok(sheet)) continue;
        error_locate(&sheet->error, job.place);
        return;
    }
    job.together = job.stage_count > 1;
    job.has_recorded_wait = start >= job.submit;
    job.recorded_wait = start - job.submit;
    job.sbatch = sbatch_of(maker, components, count == 1);
    if (components->id != NO_ID) job.id = names_text(log->ids, components->id);
    g_autofree char *numbered = NULL;
    if (components->attempt > 1) {
        numbered = g_strdup_printf("%s#%u", job.id, components->attempt);
        job.id = numbered;
        import_note(
            import, components->line,
            "an earlier attempt has the same JobID, and this one is the job ID#2, ID#3 and so on");
    }
    /* To the slurm model, roles are accounts. */
    bool is_by_account = scenario_is_slurm(import->scenario) &&
                         !sacct_has_column(&log->rows, SACCT_ROLE) &&
                         !log->rows.columns[SACCT_ROLE]->is_mapped;
    g_autofree char *account = is_by_account && job.sbatch != NULL && job.sbatch->account != NULL
                                   ? role_escape(job.sbatch->account)
                                   : NULL;
    if (sheet_ok(sheet))
        (void)import_add_job(import, &job, names_text(log->names, components->framework),
                             account != NULL ? account : names_text(log->names, components->role),
                             &sheet->error);
}

static bool read_jobs(Import *import, GError **error) {
    g_autoptr(GHashTable) known =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    JobMaker maker = {.known = known};
    sacct_log_read(&maker.log, import,
                   scenario_is_slurm(import->scenario) || import->options->for_any_model);
    const SacctRecord *records = maker.log.records.at;
    uint32_t count = maker.log.records.count;
    for (uint32_t first = 0, end = 1; first < count && sheet_ok(&maker.log.rows.sheet);
         first = end++) {
        while (end < count && records[end].id == records[first].id && records[end].id != NO_ID &&
               records[end].attempt == records[first].attempt)
            end++;
        add_job(&maker, records + first, end - first);
    }
    g_free(maker.stages.at);
    return sacct_log_close(&maker.log, error);
}

const TraceFormat sacct_format = {
    .name = "sacct",
    .summary = "Slurm's accounting records, from `sacct --parsable2` or `--json`",
    .options = "fields columns defaults dates decimal",
    .content_pattern =
        "^(?=.*\\bJob.?ID)(?=.*(NCPUS|Alloc.?CPUS|Req.?CPUS|TRES\\b))"
        "(?=.*(\\||\\bElapsed|\\bSubmit\\b(?![ -]time)|Alloc.?CPUS|TRES\\b))[^:\\n]*$"
        "|^\\A\\s*\\d[\\w.+\\[\\]-]*\\|(.*\\|)?\\d{4}-\\d\\d-\\d\\dT"
        "|^\\A\\s*\\{[\\s\\S]*\"(allocation_nodes|submission|data_parser)\"\\s*:",
    .implies_cluster = true,
    .read_jobs = read_jobs,
    .read_agents = sacct_read_cluster,
};
