/* Reads a scenario's sections in the order in which they depend on each other. */
#include "input/loader/sections.h"

#include "input/kubernetes/pod_set.h"
#include "input/kubernetes/profile.h"

#include <string.h>

static Loaded *loaded_new(YamlTree *tree) {
    LoadedInput *input = g_new0(LoadedInput, 1);
    Owner *owner = &input->owner;
    input->tree = OWN(owner, tree, yaml_tree_free);
    input->real_paths =
        OWN(owner, g_hash_table_new_full(NULL, NULL, NULL, g_free), g_hash_table_unref);
    OWN_VECTOR(owner, input->generators);
    OWN_VECTOR(owner, input->cuts);
    OWN_VECTOR(owner, input->readings);
    GPtrArray *files = OWN(owner, g_ptr_array_new_with_free_func(g_free), g_ptr_array_unref);
    return g_memdup2(&(Loaded){.files = files, .input = input}, sizeof(Loaded));
}

void loaded_free(Loaded *loaded) {
    if (loaded == NULL) return;
    owner_clear(&loaded->input->owner);
    g_free(loaded->input);
    g_free(loaded);
}

static void loader_clear(Loader *loader) {
    g_free(loader->lost_digits.at);
    conf_lines_clear(&loader->slurm_conf);
    g_free(loader->joins_at.at);
    g_clear_pointer(&loader->setting_texts, g_array_unref);
    g_clear_pointer(&loader->new_entries, g_array_unref);
    loaded_free(loader->loaded);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Loader, loader_clear)

static bool check_top_keys(const Loader *loader, const YamlNode *root, GError **error) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    key_names(&scenario_keys, known);
    for (const ModelKeys *model = loader->options->catalog->models; model->name != NULL; model++)
        g_ptr_array_add(known, (char *)model->name);
    NODE_FOREACH (member, root) {
        if (key_holds_anchors(member->key) ||
            g_ptr_array_find_with_equal_func(known, member->key, g_str_equal, NULL))
            continue;
        bool of_workload = key_find(&workload_keys, member->key) != NULL;
        if (of_workload || key_find(&scheduler_keys, member->key) != NULL)
            return fail_at(error, member->place, "unknown key '%s' in the scenario; put it in `%s`",
                           member->key, of_workload ? "workload" : "scheduler");
        return fail_unknown_key(member, scenario_keys.noun, known, error);
    }
    return true;
}

static char *name_of_file(const char *path) {
    char *name = g_filename_display_basename(path);
    if (g_str_has_suffix(name, ".gz") && strlen(name) > 3) name[strlen(name) - 3] = '\0';
    char *dot = strrchr(name, '.');
    if (dot != NULL && dot != name) *dot = '\0';
    for (char *c = name; *c != '\0'; c++)
        if (g_ascii_iscntrl(*c)) *c = '_';
    return name;
}

static bool read_ignored(Scenario *scenario, const YamlNode *list, GError **error) {
    for (uint32_t i = 0; i < node_item_count(list); i++) {
        const YamlNode *name = node_item(list, i);
        unsigned feature = 0;
        if (!expect_scalar(name, "ignore", error) ||
            !expect_choice(name->text, name->place, "ignore", feature_keys, &feature, error))
            return false;
        scenario->ignored |= FEATURE_BIT(feature);
    }
    return true;
}

static bool read_checkpoint(Scenario *scenario, const YamlNode *node, GError **error) {
    KeyValue fields[CHECKPOINT_KEYS];
    if (node == NULL) return true;
    if (!fields_read(node, &checkpoint_keys, fields, error)) return false;
    scenario->checkpoint = (Checkpoint){.given = true};
    if (fields[CHECKPOINT_ENABLED].as.flag)
        scenario->checkpoint = (Checkpoint){true, true, fields[CHECKPOINT_SAVE].as.time,
                                            fields[CHECKPOINT_RESTORE].as.time};
    return true;
}

static bool read_run_keys(Loader *loader, const KeyValue *top, GError **error) {
    Scenario *scenario = loader->scenario;
    if (!read_checkpoint(scenario, top[TOP_CHECKPOINT].node, error) ||
        !read_ignored(scenario, top[TOP_IGNORE].node, error))
        return false;
    g_autofree char *file_name = name_of_file(loader->path);
    scenario->name =
        arena_text(loader->arena, top[TOP_NAME].text != NULL ? top[TOP_NAME].text : file_name);
    scenario->seed = (uint64_t)top[TOP_SEED].as.integer;
    scenario->until = top[TOP_UNTIL].as.time;
    scenario->sample_every =
        top[TOP_SAMPLE_EVERY].node != NULL ? top[TOP_SAMPLE_EVERY].as.time : TIME_UNSET;
    scenario->sample_every_place = top[TOP_SAMPLE_EVERY].place;
    scenario->stall_after = top[TOP_STALL_AFTER].as.time;
    scenario->max_attempts = (uint32_t)top[TOP_MAX_ATTEMPTS].as.integer;
    scenario->remote_slowdown = top[TOP_REMOTE_SLOWDOWN].as.number;
    return read_measure(loader, top[TOP_MEASURE].node, error);
}

/* With no value it is the first of the choices. */
static bool read_catalog_choice(const KeyValue *field, const char *name, const char *const *choices,
                                unsigned *choice, GError **error) {
    const char *text = field->text;
    if (text == NULL) text = choices[0] != NULL ? choices[0] : "";
    return expect_choice(text, field->place, name, choices, choice, error);
}

static bool read_policy(Loader *loader, const KeyValue *fields, GError **error) {
    const KeyValue *policy = &fields[SCHEDULER_POLICY];
    LoadCatalog *catalog = loader->options->catalog;
    loader->scenario->policy = policy->text;
    loader->scenario->policy_place = policy->place;
    loader->scenario->in_own_order = loader->model->has_own_order && policy->node == NULL;
    g_autofree char *folder = policy->node != NULL ? folder_of(loader, policy->node) : NULL;
    bool from_file = policy->node != NULL && policy->node->place.line != 0;
    if (from_file && catalog->allow_from_file != NULL &&
        !catalog->allow_from_file(catalog, policy->text, error))
        return error_locate(error, policy->place);
    PolicyKeys keys = {0};
    if (!catalog->find_policy(catalog, policy->text, folder != NULL ? folder : ".", &keys, error))
        return error_locate(error, policy->place);
    if (keys.file != NULL) note_file(loader, policy->node, keys.file);
    return read_policy_options(loader, keys.options, fields[SCHEDULER_OPTIONS].node, error);
}

/* This comes first: the arithmetic decides how every amount is read. */
static bool read_scheduler(Loader *loader, const YamlNode *node, GError **error) {
    const LoadCatalog *catalog = loader->options->catalog;
    KeyValue fields[SCHEDULER_KEYS];
    if (!fields_read(node, &scheduler_keys, fields, error)) return false;
    for (unsigned i = 0; node == NULL && i < SCHEDULER_KEYS; i++)
        fields[i].place = loader->input->tree->root->place;
    Scenario *scenario = scenario_new((Arithmetic)fields[SCHEDULER_ARITHMETIC].as.choice,
                                      (int)fields[SCHEDULER_PRECISION].as.integer);
    loader->scenario = loader->loaded->scenario =
        OWN(&loader->input->owner, scenario, scenario_free);
    loader->arena = &scenario->arena;
    loader->input->workload = OWN(&loader->input->owner, workload_new(scenario), workload_free);
    loader->input->workload->constraints.agent_groups = loader->agent_groups;

    g_autoptr(GPtrArray) models = g_ptr_array_new();
    for (const ModelKeys *model = catalog->models; model->name != NULL; model++)
        g_ptr_array_add(models, (char *)model->name);
    g_ptr_array_add(models, NULL);
    unsigned model = 0;
    unsigned placement = 0;
    if (!read_catalog_choice(&fields[SCHEDULER_MODEL], "model", (const char *const *)models->pdata,
                             &model, error) ||
        !read_catalog_choice(&fields[SCHEDULER_PLACEMENT], "placement", catalog->placements,
                             &placement, error))
        return false;
    loader->model = &catalog->models[model];
    scenario->model = loader->model->name;
    scenario->model_place = fields[SCHEDULER_MODEL].place;
    scenario->placement = catalog->placements[placement];
    scenario->placement_place = fields[SCHEDULER_PLACEMENT].place;
    if (placement != 0)
        scenario_note_feature(scenario, FEATURE_PLACEMENT, scenario->placement_place);
    return read_policy(loader, fields, error);
}

/* Under another model the file is only noted, for run.yaml. */
static bool read_kubernetes_config(Loader *loader, const YamlNode *root, GError **error) {
    const YamlNode *node = node_get(node_get(root, "kubernetes"), "config");
    if (node == NULL || node->kind != NODE_SCALAR || strcmp(node->text, "none") == 0) return true;
    const char *path = read_path(loader, node, error);
    return path != NULL && (strcmp(loader->scenario->model, "kubernetes") != 0 ||
                            kube_profile_read(path, loader->scenario, error));
}

static bool is_format(const TraceFormat *format, const char *name) {
    return format != NULL && strcmp(format->name, name) == 0;
}

static bool is_sacct(const TraceFormat *format) {
    return is_format(format, "sacct");
}

/* Without a `cluster`, the first trace that says what it ran on gives the agents. Each of sacct's
 * logs shows only a part of that. */
static bool read_implied_cluster(Loader *loader, const YamlNode *traces, GError **error) {
    const TraceFormat *first = NULL;
    for (uint32_t i = 0; i < node_item_count(traces); i++) {
        TraceOptions options;
        const TraceFormat *format = read_file_entry(loader, node_item(traces, i), &options, error);
        if (format == NULL) return false;
        options.limit = 0;
        options.keep.count = 0;
        bool is_wanted =
            first == NULL ? format->implies_cluster : format == first && is_sacct(format);
        if (!is_wanted) continue;
        first = format;
        if (!trace_read_agents(format, &options, loader->scenario, loader->options->warnings,
                               error))
            return false;
    }
    return first != NULL ||
           fail_at(error, loader->input->tree->root->place,
                   "the scenario has no `cluster`; add one such as "
                   "cluster: [{name: node, count: 10, resources: {cpus: 16, mem: 64GB}}]");
}

static bool read_agents(Loader *loader, const KeyValue *top, const KeyValue *workload,
                        GError **error) {
    const YamlNode *cluster = top[TOP_CLUSTER].node;
    if (!check_added_cluster(loader, cluster, error) ||
        !read_slurm_conf(loader, top[TOP_SLURM].node, cluster == NULL, error))
        return false;
    bool read = cluster != NULL
                    ? read_cluster(loader, cluster, error)
                    : loader->scenario->agents.count > 0 ||
                          read_implied_cluster(loader, workload[WORKLOAD_TRACES].node, error);
    if (!read || !read_added_agents(loader, top[TOP_EVENTS].node, error)) return false;
    return loader->scenario->agents.count > 0 ||
           fail_at(error, top[TOP_CLUSTER].place,
                   "the cluster has no agents; give it at least one");
}

static bool read_workload_part(Loader *loader, const YamlMember *part, GError **error) {
    LoadedInput *input = loader->input;
    uint32_t before = input->workload->jobs.count;
    switch (key_find(&workload_keys, part->key) - workload_keys.keys) {
    case WORKLOAD_JOBS:
        if (!read_listed_jobs(loader, part->value, error)) return false;
        input->first_inline_job = before;
        input->inline_jobs = input->workload->jobs.count - before;
        return true;
    case WORKLOAD_GENERATE:
        input->jobs_before_generators = before;
        return read_generators(loader, part->value, error);
    case WORKLOAD_TRACES: return read_traces(loader, part->value, error);
    default: return true;
    }
}

/* The parts are read as they stand in the file, whose order breaks ties between arrivals. */
static bool read_workload(Loader *loader, const YamlNode *node, const KeyValue *fields,
                          GError **error) {
    LoadedInput *input = loader->input;
    input->arrival_scale = fields[WORKLOAD_ARRIVAL_SCALE].as.number;
    const KeyValue *factor = &fields[WORKLOAD_ESTIMATE_FACTOR];
    input->scales_estimates = factor->node != NULL;
    if (input->scales_estimates &&
        !read_distribution(loader, factor,
                           (DrawnValue){.name = "estimate_factor", .quantity = QUANTITY_FACTOR},
                           &input->estimate_factor, error))
        return false;
    for (uint32_t i = 0; node != NULL && i < node->count; i++)
        if (!node_is_null(node->members[i].value) &&
            !read_workload_part(loader, &node->members[i], error))
            return false;
    workload_finish(input->workload, input->generators.count > 0 ? &input->numbers : NULL);
    return read_trace_cuts(loader, fields[WORKLOAD_TRACES].node, error);
}

static bool read_scenario(Loader *loader, const YamlNode *root, GError **error) {
    KeyValue top[TOP_KEYS];
    KeyValue workload[WORKLOAD_KEYS];
    bool read =
        fields_read(root, &scenario_keys, top, error) && check_top_keys(loader, root, error) &&
        fields_read(top[TOP_WORKLOAD].node, &workload_keys, workload, error) &&
        read_scheduler(loader, top[TOP_SCHEDULER].node, error) &&
        read_run_keys(loader, top, error) && read_sections(loader, root, error) &&
        read_kubernetes_config(loader, root, error) &&
        read_expectations(loader, top[TOP_EXPECT].node, error) &&
        read_agents(loader, top, workload, error) &&
        read_slurm(loader, top[TOP_SLURM].node, error) &&
        read_roles(loader, top[TOP_ROLES].node, error) &&
        read_frameworks(loader, top[TOP_FRAMEWORKS].node, error) &&
        read_workload(loader, top[TOP_WORKLOAD].node, workload, error) &&
        read_classes(loader, top[TOP_CLASSES].node, error) &&
        read_events(loader, top[TOP_EVENTS].node, error) &&
        pod_set_finish(loader->input->workload, error) &&
        add_resources_of_settings(loader, error) && scenario_seal(loader->scenario, error) &&
        check_added_agents(loader->scenario, error) && check_quotas(loader->scenario, error) &&
        check_new_entries(loader, error) && check_resource_names(loader, error) &&
        read_devices(loader, top, error);
    if (!read) return false;
    warn_of_amounts(loader);
    warn_of_unknown_prefers(loader);
    return true;
}

/* Takes the tree, which may be NULL after an error. */
static Loaded *load_tree(YamlTree *tree, const char *path, bool from_file,
                         const LoadOptions *options, GError **error) {
    if (tree == NULL) return NULL;
    g_auto(Owner) scratch = {0};
    g_auto(Loader) loader = {
        .options = options,
        .path = path,
        .loaded = loaded_new(tree),
        .jobs = job_reader_new(&scratch),
        .agent_groups =
            OWN(&scratch, g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_unref),
        .framework_groups =
            OWN(&scratch, g_hash_table_new(g_str_hash, g_str_equal), g_hash_table_unref),
    };
    loader.input = loader.loaded->input;
    if (from_file) g_ptr_array_add(loader.loaded->files, g_strdup(path));
    if (node_is_null(tree->root)) tree->root = node_new(&tree->arena, NODE_MAP, tree->root->place);
    if (tree->root->kind != NODE_MAP)
        return fail_null_at(
            error, tree->root->place,
            "this is not a scenario; write one with a `cluster`, and name a file of jobs in "
            "its `workload.traces`");
    for (size_t i = 0; i < options->override_count; i++)
        if (!apply_override(&loader, &options->overrides[i], error)) return NULL;
    return read_scenario(&loader, tree->root, error) ? g_steal_pointer(&loader.loaded) : NULL;
}

/* A pipe can be read only once, so it is taken for a scenario without a look. */
static bool is_foreign_trace(const char *path) {
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR)) return false;
    const TraceFormat *format = trace_format_of(&(TraceOptions){.path = path}, NULL);
    if (format == NULL || trace_format_is_yaml(format)) return false;
    if (format->implies_cluster && !is_sacct(format)) return true;
    g_autoptr(YamlTree) tree = yaml_tree_read(path, NULL);
    return tree == NULL || node_member(tree->root, "cluster") == NULL;
}

/* A log of a batch system is replayed as such systems schedule, and a dump as Kubernetes does. */
static YamlTree *scenario_around_trace(const char *path, GError **error) {
    const TraceFormat *format = trace_format_of(&(TraceOptions){.path = path}, NULL);
    const char *text =
        is_format(format, "kubernetes")
            ? "{scheduler: {model: kubernetes}, cluster: [dump], workload: {traces: [dump]}}"
        : is_sacct(format) ? "{scheduler: {model: slurm}, workload: {traces: [trace]}}"
                           : "{scheduler: {model: queue, policy: fifo}, queue: {backfill: easy}, "
                             "workload: {traces: [trace]}}";
    YamlTree *tree = yaml_tree_parse_at(text, (Place){path, 1, 1}, error);
    g_autofree char *name = g_path_get_basename(path);
    YamlNode *trace = node_get(node_get(tree->root, "workload"), "traces")->members[0].value;
    trace->text = arena_text(&tree->arena, name);
    const YamlNode *cluster = node_get(tree->root, "cluster");
    if (cluster != NULL) cluster->members[0].value->text = trace->text;
    return tree;
}

Loaded *load_file(const char *path, const LoadOptions *options, GError **error) {
    YamlTree *tree =
        is_foreign_trace(path) ? scenario_around_trace(path, error) : yaml_tree_read(path, error);
    return load_tree(tree, path, true, options, error);
}

Loaded *load_text(const char *text, const char *path, const LoadOptions *options, GError **error) {
    return load_tree(yaml_tree_parse(text, path, error), path, false, options, error);
}
