#include "input/loader/sections.h"

#include "input/slurm/conf.h"
#include "input/yaml/packed_list.h"

#include <string.h>

struct JobReader {
    const char *last_partitions; /* Of `last_sbatch`. */
    const Sbatch *last_sbatch;
    VECTOR(StageSpec) stages; /* Of the job being read, as is `arena`. */
    Arena arena;
    VECTOR(AccountId) own_accounts; /* By FrameworkId: the default, or NO_ID. */
    const char *unknown_prefer;     /* The first. */
    Place unknown_prefer_place;
    uint64_t unknown_prefers;
};

JobReader *job_reader_new(Owner *owner) {
    JobReader *reader = OWN_NEW(owner, JobReader, 1);
    OWN_VECTOR(owner, reader->stages);
    OWN_VECTOR(owner, reader->own_accounts);
    OWN(owner, &reader->arena, arena_clear);
    return reader;
}

bool read_stage_fields(const YamlNode *node, const KeyTable *table, const KeyValue *job,
                       KeyValue *stage, GError **error) {
    if (!fields_read(node, table, stage, error)) return false;
    bool has_duration = stage[JOB_DURATION].node != NULL || stage[JOB_DURATIONS].node != NULL;
    for (unsigned key = JOB_TASKS; key <= JOB_REQUIRE; key++) {
        if (has_duration && (key == JOB_DURATION || key == JOB_DURATIONS)) continue;
        if (stage[key].node == NULL && job[key].node != NULL) stage[key] = job[key];
    }
    return true;
}

bool check_work_given(const KeyValue *fields, GError **error) {
    if (fields[JOB_DURATION].node == NULL && fields[JOB_DURATIONS].node == NULL)
        return fail_at(error, fields[JOB_DURATION].place,
                       "the tasks have no `duration`; add one such as 30s, or forever");
    return fields[JOB_RESOURCES].node != NULL ||
           fail_at(error, fields[JOB_RESOURCES].place,
                   "the tasks have no `resources`; add some such as {cpus: 1, mem: 1GB}");
}

static bool read_after(const YamlNode *after, const Names *names, uint32_t position,
                       uint32_t *waiters, StageSpec *stage, Arena *arena, GError **error) {
    uint32_t *parents = ARENA_NEW(arena, uint32_t, node_item_count(after));
    stage->after = parents;
    for (uint32_t i = 0; i < node_item_count(after); i++) {
        const YamlNode *name = node_item(after, i);
        uint32_t parent = names_find(names, name->text);
        if (parent == NO_ID) {
            g_autofree char *hint = suggest(name->text, names_list(names));
            return fail_at(error, name->place, "the job has no stage '%s'; %s", name->text, hint);
        }
        if (waiters[parent] != position + 1) parents[stage->after_count++] = parent;
        waiters[parent] = position + 1;
    }
    return true;
}

bool read_links(const YamlNode *list, StageSpec *stages, Arena *arena, GError **error) {
    uint32_t count = node_item_count(list);
    if (count == 0) return fail_at(error, list->place, "`stages` is empty; give at least one");
    g_autoptr(Names) names = names_new();
    for (uint32_t i = 0; i < count; i++) {
        const YamlNode *name = node_get(node_item(list, i), "name");
        char position[NUMBER_TEXT_SIZE];
        integer_put(position, i);
        stages[i].name = name == NULL ? NULL : name->text;
        const char *text = name == NULL ? position : name->text;
        if (names_intern(names, text) != i)
            return fail_at(error, node_item(list, i)->place,
                           "the job has a stage '%s' already; rename one", text);
    }
    /* For each stage, 1 + the position of the last one that named it. */
    uint32_t *waiters = ARENA_NEW(arena, uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        const YamlNode *after = node_get(node_item(list, i), "after");
        if (after != NULL && !read_after(after, names, i, waiters, &stages[i], arena, error))
            return false;
    }
    return true;
}

static bool read_durations(Loader *loader, const KeyValue *fields, StageSpec *stage,
                           GError **error) {
    const YamlNode *list = fields[JOB_DURATIONS].node;
    if (fields[JOB_DURATION].node != NULL)
        return fail_at(error, list->place, "`duration` and `durations` are both given; keep one");
    if (fields[JOB_TASKS].node != NULL && stage->tasks != node_item_count(list))
        return fail_at(error, list->place, "there are %u durations for %u tasks; give one for each",
                       node_item_count(list), stage->tasks);
    stage->tasks = node_item_count(list);
    Time *durations = ARENA_NEW(&loader->jobs->arena, Time, stage->tasks);
    stage->durations = durations;
    for (uint32_t i = 0; i < stage->tasks; i++)
        if (!duration_parse(node_item(list, i)->text, &durations[i], error))
            return error_locate(error, node_item(list, i)->place);
    return true;
}

static void read_prefer(Loader *loader, const YamlNode *list, ConstraintBuilder *builder) {
    for (uint32_t i = 0; i < node_item_count(list); i++) {
        const YamlNode *name = node_item(list, i);
        if (constraint_builder_prefer(builder, name->text) || loader->jobs->unknown_prefers++ > 0)
            continue;
        loader->jobs->unknown_prefer = arena_text(loader->arena, name->text);
        loader->jobs->unknown_prefer_place = name->place;
    }
}

static bool read_require(Loader *loader, const YamlNode *node, ConstraintBuilder *builder,
                         GError **error) {
    if (node->kind == NODE_SCALAR) node = read_pairs(loader, node, "require", error);
    if (node == NULL || !expect_map(node, "require", error)) return false;
    NODE_FOREACH (member, node) {
        if (!expect_value(member, error)) return false;
        if (node_item_count(member->value) == 0)
            return fail_at(error, member->value->place, "`%s` allows no value; list at least one",
                           member->key);
        for (uint32_t i = 0; i < node_item_count(member->value); i++) {
            const YamlNode *value = node_item(member->value, i);
            if (!expect_scalar(value, member->key, error)) return false;
            constraint_builder_require(
                builder, scenario_attribute(loader->scenario, member->key, value->text));
        }
    }
    return true;
}

bool read_constraints(Loader *loader, const KeyValue *fields, const Constraints **constraints,
                      GError **error) {
    ConstraintBuilder *builder = &loader->input->workload->constraints;
    const YamlNode *require = fields[JOB_REQUIRE].node;
    read_prefer(loader, fields[JOB_PREFER].node, builder);
    return (require == NULL || read_require(loader, require, builder, error)) &&
           constraint_builder_finish(builder, fields[JOB_PREFER].place, constraints, error);
}

void warn_of_unknown_prefers(const Loader *loader) {
    if (loader->jobs->unknown_prefers == 0) return;
    g_autofree char *hint =
        suggest(loader->jobs->unknown_prefer, names_list(loader->scenario->agent_names));
    warn_at(loader->options->warnings, loader->jobs->unknown_prefer_place,
            "`prefer` names '%s', which is no agent or rack, so it is left out (%" G_GUINT64_FORMAT
            " in all); %s",
            loader->jobs->unknown_prefer, loader->jobs->unknown_prefers, hint);
}

static bool add_stage(Loader *loader, const KeyValue *fields, GError **error) {
    g_autoptr(Bag) demand = NULL;
    if (!check_work_given(fields, error) ||
        !read_demand(loader, fields[JOB_RESOURCES].node, &demand, error))
        return false;
    StageSpec stage = {
        .demand = scenario_share_bag(loader->scenario, demand),
        .duration = fields[JOB_DURATION].as.time,
        .estimate = fields[JOB_ESTIMATE].node != NULL ? fields[JOB_ESTIMATE].as.time : TIME_UNSET,
        .delay = fields[JOB_DELAY].as.time,
        .tasks = (uint32_t)fields[JOB_TASKS].as.integer,
        .priority = (int32_t)fields[JOB_PRIORITY].as.integer,
        .gang = fields[JOB_GANG].as.flag,
        .spread = fields[JOB_SPREAD].as.flag,
        .preemptible = fields[JOB_PREEMPTIBLE].as.flag,
    };
    if (fields[JOB_DURATIONS].node != NULL && !read_durations(loader, fields, &stage, error))
        return false;
    if (!read_constraints(loader, fields, &stage.constraints, error)) return false;
    VECTOR_PUSH(loader->jobs->stages, stage);
    return true;
}

static bool read_arrival(const KeyValue *fields, Time job_submit, StageSpec *stage,
                         GError **error) {
    const KeyValue *submit = &fields[JOB_SUBMIT];
    if (submit->node == NULL) return true;
    if (fields[JOB_AFTER].node != NULL || fields[JOB_DELAY].node != NULL)
        return fail_at(error, submit->place,
                       "a stage with `after` or `delay` has no `submit` of its own; remove one");
    if (submit->as.time < job_submit)
        return fail_at(error, submit->place,
                       "the stage is submitted before its job; `submit` is a time of the run, "
                       "and `delay` counts from the job's");
    stage->delay = submit->as.time - job_submit;
    stage->arrives_late = stage->delay > 0;
    return true;
}

static bool read_stages(Loader *loader, const KeyValue *job, GError **error) {
    const YamlNode *list = job[JOB_STAGES].node;
    loader->jobs->stages.count = 0;
    arena_reset(&loader->jobs->arena);
    if (list == NULL) return add_stage(loader, job, error);
    for (uint32_t i = 0; i < node_item_count(list); i++) {
        KeyValue fields[JOB_KEYS];
        if (!read_stage_fields(node_item(list, i), &stage_keys, job, fields, error) ||
            !add_stage(loader, fields, error) ||
            !read_arrival(fields, job[JOB_SUBMIT].as.time, &loader->jobs->stages.at[i], error))
            return false;
    }
    return read_links(list, loader->jobs->stages.at, &loader->jobs->arena, error);
}

AccountId job_account(Loader *loader, FrameworkId framework, RoleId role) {
    Scenario *scenario = loader->scenario;
    const FrameworkSpec *spec = &scenario->frameworks.at[framework];
    if (role != NO_ID) return scenario_subscribe(scenario, framework, role);
    if (spec->declared) return spec->accounts.at[0];
    /* Its own role, whichever others its earlier jobs have named. */
    while (loader->jobs->own_accounts.count <= framework)
        VECTOR_PUSH(loader->jobs->own_accounts, NO_ID);
    AccountId *own = &loader->jobs->own_accounts.at[framework];
    if (*own == NO_ID) {
        g_autofree char *name = role_escape(spec->name);
        *own = scenario_subscribe(scenario, framework, scenario_role(scenario, name, NULL));
    }
    return *own;
}

/* `role`, which may be NO_ID, stands in if the job names none. */
static AccountId read_account(Loader *loader, const KeyValue *fields, RoleId role, GError **error) {
    const char *name = fields[JOB_FRAMEWORK].text;
    FrameworkId framework = names_find(loader->scenario->framework_names, name);
    if (framework == NO_ID && g_hash_table_contains(loader->framework_groups, name)) {
        fail_at(error, fields[JOB_FRAMEWORK].place,
                "'%s' is a group of frameworks; name one of them, such as %s-0", name, name);
        return NO_ID;
    }
    if (framework == NO_ID) framework = scenario_framework(loader->scenario, name);
    if (fields[JOB_ROLE].node == NULL) return job_account(loader, framework, role);
    role = read_role_name(loader, fields[JOB_ROLE].node, error);
    return role == NO_ID ? NO_ID : job_account(loader, framework, role);
}

/* `partition`, `account` and `qos`; NULL with none of them. Jobs in a row mostly have the same. */
static const Sbatch *read_standing(Loader *loader, const KeyValue *fields) {
    JobReader *reader = loader->jobs;
    const char *list = fields[JOB_PARTITION].text;
    const char *account = fields[JOB_ACCOUNT].text;
    const char *qos = fields[JOB_QOS].text;
    if (list == NULL && account == NULL && qos == NULL) return NULL;
    const Sbatch *last = reader->last_sbatch;
    if (last != NULL && g_strcmp0(list, reader->last_partitions) == 0 &&
        g_strcmp0(account, last->account) == 0 && g_strcmp0(qos, last->qos) == 0)
        return last;
    Sbatch *sbatch = ARENA_NEW(loader->arena, Sbatch, 1);
    *sbatch = SBATCH_DEFAULTS;
    sbatch_set_partitions(loader->scenario, sbatch, list != NULL ? list : "");
    sbatch->account = arena_text(loader->arena, account);
    sbatch->qos = arena_text(loader->arena, qos);
    reader->last_partitions = arena_text(loader->arena, list);
    return reader->last_sbatch = sbatch;
}

/* To the slurm model a job's account is its role, unless it names one. */
static bool set_account(Loader *loader, const KeyValue *fields, JobSpec *job, GError **error) {
    RoleId role = NO_ID;
    if (job->sbatch != NULL && job->sbatch->account != NULL && fields[JOB_ROLE].node == NULL &&
        (job->sbatch->text != NULL || scenario_is_slurm(loader->scenario))) {
        g_autofree char *name = role_escape(job->sbatch->account);
        role = scenario_role(loader->scenario, name, error);
        if (role == NO_ID) return error_locate(error, job->place);
    }
    job->account = read_account(loader, fields, role, error);
    return job->account != NO_ID;
}

static bool read_sbatch_job(Loader *loader, const KeyValue *fields, JobSpec job, JobSink sink,
                            void *context, GError **error) {
    g_auto(SbatchLine) line = {0};
    if (fields[JOB_CANCELLED_AFTER].node != NULL && !scenario_is_slurm(loader->scenario))
        return true;
    return read_sbatch(loader, fields, &line, &job, error) &&
           set_account(loader, fields, &job, error) &&
           hand_over_sbatch_jobs(fields, &line, job, sink, context, error);
}

bool read_job(Loader *loader, const YamlNode *node, JobSink sink, void *context, GError **error) {
    KeyValue fields[JOB_KEYS];
    if (!fields_read(node, &job_keys, fields, error)) return false;
    JobSpec job = {.id = fields[JOB_ID].text,
                   .submit = fields[JOB_SUBMIT].as.time,
                   .place = node->place,
                   .has_recorded_wait = fields[JOB_RECORDED_WAIT].node != NULL,
                   .recorded_wait = fields[JOB_RECORDED_WAIT].as.time};
    if (fields[JOB_SBATCH].node != NULL)
        return read_sbatch_job(loader, fields, job, sink, context, error);
    if (fields[JOB_CANCELLED_AFTER].node != NULL)
        return fail_at(error, fields[JOB_CANCELLED_AFTER].place,
                       "`cancelled_after` is for a job with `sbatch`; say there what it asks for");
    if (!read_stages(loader, fields, error)) return false;
    job.stages = loader->jobs->stages.at;
    job.stage_count = loader->jobs->stages.count;
    job.sbatch = read_standing(loader, fields);
    job.together = fields[JOB_TOGETHER].as.flag;
    return set_account(loader, fields, &job, error) && sink(context, &job, error);
}

static bool keep_job(void *workload, JobSpec *job, GError **error) {
    return workload_add_job(workload, job, error);
}

bool read_listed_jobs(Loader *loader, const YamlNode *jobs, GError **error) {
    Workload *workload = loader->input->workload;
    if (jobs->kind != NODE_LIST) return read_job(loader, jobs, keep_job, workload, error);
    g_auto(PackedListCursor) cursor = list_cursor(jobs, true);
    for (const YamlNode *item; (item = list_cursor_next(&cursor)) != NULL;)
        if (!read_job(loader, item, keep_job, workload, error)) return false;
    return true;
}
