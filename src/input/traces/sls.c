/* `sls`: the traces and the nodes files of Hadoop's Scheduler Load Simulator. */
#include "input/text/limits.h"
#include "input/traces/import.h"
#include "input/yaml/json_nodes.h"
#include "resource/bag_text.h"

#include <inttypes.h>
#include <string.h>

#define MILLISECOND (TIME_SECOND / 1000)
#define MAX_MILLISECONDS (TIME_LIMIT / MILLISECOND)

enum {
    MAX_COPIED = 1000000, /* The stages and dependencies that `job.count` adds to a file. */
    MAX_DEPENDENCIES = 50000000,
};

/* The first error stays in `error`, and what could not be read is its default. */
typedef struct Sls Sls;
struct Sls {
    JsonNodeSink sink;
    void (*visit)(Sls *sls, const YamlNode *object);
    Import *import;
    GError *error;
    uint64_t copied;
};

static GError **next_error(Sls *sls) {
    return sls->error == NULL ? &sls->error : NULL;
}

static const char *read_text(Sls *sls, const YamlNode *object, const char *key,
                             const char *fallback) {
    const YamlNode *value = node_get(object, key);
    if (value != NULL && value->text == NULL)
        fail_at(next_error(sls), node_member(object, key)->place,
                "\"%s\" is a list or an object; expected one value", key);
    return value != NULL && value->text != NULL ? value->text : fallback;
}

static bool check_object(Sls *sls, const YamlNode *node) {
    return node->kind == NODE_MAP ||
           fail_at(next_error(sls), node->place, "this is not an object; expected {...}");
}

/* A list of objects, which is empty if the key has none. */
static const YamlNode *read_list(Sls *sls, const YamlNode *object, const char *key) {
    static const YamlNode empty = {.kind = NODE_LIST};
    const YamlNode *list = node_get(object, key);
    if (list == NULL || list->kind != NODE_LIST) return &empty;
    NODE_FOREACH (item, list)
        if (!check_object(sls, item->value)) return &empty;
    return list;
}

static int64_t read_integer(Sls *sls, const YamlNode *object, const char *key, int64_t fallback,
                            int64_t least, int64_t most) {
    const char *text = read_text(sls, object, key, NULL);
    int64_t value = fallback;
    if (text == NULL || (integer_parse(text, &value) && value >= least && value <= most))
        return value;
    fail_at(next_error(sls), node_member(object, key)->place,
            "\"%s\" cannot be '%s'; expected a whole number from %" PRId64 " to %" PRId64, key,
            text, least, most);
    return fallback;
}

static Time read_time(Sls *sls, const YamlNode *object, const char *key) {
    int64_t milliseconds = read_integer(sls, object, key, -1, 0, MAX_MILLISECONDS);
    return milliseconds < 0 ? TIME_UNSET : milliseconds * MILLISECOND;
}

static uint32_t read_copies(Sls *sls, const YamlNode *object, const char *key, int64_t most) {
    int64_t count = read_integer(sls, object, key, 1, INT32_MIN, most);
    return (uint32_t)MAX(count, 1);
}

/* Our name for the resource that a key gives, or NULL if it gives none. */
static const char *resource_of(const char *key, const char *prefix) {
    static const char *const others[] = {
        "node",     "labels", "host",           "duration.ms",   "start.ms",      "end.ms",
        "priority", "type",   "execution.type", "allocation.id", "request.delay", NULL};
    if (!g_str_has_prefix(key, prefix)) return NULL;
    key += strlen(prefix);
    if (g_strv_contains(others, key)) return NULL;
    if (strcmp(key, "memory-mb") == 0) return "mem";
    if (strcmp(key, "vcores") == 0) return "cpus";
    return strcmp(key, "yarn.io/gpu") == 0 ? "gpus" : key;
}

static void add_resource(Sls *sls, Bag **bag, const char *resource, const char *text, Place place) {
    if (sls->error == NULL &&
        !bag_parse_item(sls->import->scenario->space, resource, text, bag, &sls->error))
        error_locate(&sls->error, place);
}

/* What the object's keys give; for the rest, `defaults`; and failing that, `cpus` and `mem`. */
static Bag *read_resources(Sls *sls, const YamlNode *object, const char *prefix, const char *cpus,
                           const char *mem) {
    TracePairs defaults = sls->import->options->defaults;
    g_autoptr(Bag) bag = NULL;
    g_autofree const char **given = g_new0(const char *, object->count + defaults.count + 1);
    size_t count = 0;
    NODE_FOREACH (member, object) {
        const char *resource = resource_of(member->key, prefix);
        if (resource == NULL) continue;
        const char *text = member->value->text;
        double number = 0;
        bool is_usual = strcmp(resource, "cpus") == 0 || strcmp(resource, "mem") == 0;
        if (!is_usual && (text == NULL || !number_parse(text, &number))) continue;
        add_resource(sls, &bag, resource, read_text(sls, object, member->key, ""), member->place);
        given[count++] = resource;
    }
    for (uint32_t i = 0; i < defaults.count; i++) {
        if (g_strv_contains(given, defaults.at[i].key)) continue;
        add_resource(sls, &bag, defaults.at[i].key, defaults.at[i].value, defaults.at[i].place);
        given[count++] = defaults.at[i].key;
    }
    if (!g_strv_contains(given, "cpus")) add_resource(sls, &bag, "cpus", cpus, object->place);
    if (!g_strv_contains(given, "mem")) add_resource(sls, &bag, "mem", mem, object->place);
    if (!bag_is_plain(bag))
        fail_at(next_error(sls), object->place, "a resource names a role; leave out the brackets");
    return bag == NULL ? NULL : scenario_share_bag(sls->import->scenario, bag);
}

/* The last part of "/rack/host". */
static const char *host_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

static Time read_duration(Sls *sls, const YamlNode *task) {
    Time duration = read_time(sls, task, "container.duration.ms");
    if (duration == TIME_UNSET) duration = read_time(sls, task, "duration.ms");
    if (duration != TIME_UNSET) return duration;
    Time start = read_time(sls, task, "container.start.ms");
    Time end = read_time(sls, task, "container.end.ms");
    return start == TIME_UNSET || end == TIME_UNSET ? 0 : end - start;
}

static StageSpec read_task(Sls *sls, const YamlNode *task, const char *master) {
    Import *import = sls->import;
    StageSpec stage = stage_spec_default();
    stage.tasks = read_copies(sls, task, "count", MAX_JOB_TASKS);
    stage.duration = read_duration(sls, task);
    stage.demand = read_resources(sls, task, "container.", "1", "1024");
    const char *host = host_name(read_text(sls, task, "container.host", ""));
    if (*host != '\0') import_prefer(import, host, task->place.line);
    (void)constraint_builder_finish(&import->workload->constraints, task->place, &stage.constraints,
                                    next_error(sls));
    Time delay = read_time(sls, task, "container.request.delay");
    if (delay > 0 && strcmp(master, "dag") == 0)
        stage.delay = delay;
    else if (delay > 0)
        import_note(
            import, task->place.line,
            "container.request.delay is ignored, as in Hadoop, since am.type is not \"dag\"");
    if (strcmp(master, "mapreduce") != 0 &&
        strcmp(read_text(sls, task, "container.priority", "20"), "20") != 0)
        import_note(import, task->place.line,
                    "container.priority is ignored, and tasks are asked for in file order");
    if (g_ascii_strcasecmp(read_text(sls, task, "container.execution.type", "GUARANTEED"),
                           "GUARANTEED") != 0)
        import_note(import, task->place.line,
                    "an opportunistic container is run as a guaranteed one");
    return stage;
}

static bool is_reduce(Sls *sls, const YamlNode *task) {
    return strcmp(read_text(sls, task, "container.type", "map"), "reduce") == 0;
}

/* The MapReduce master asks for its reduces once every map has finished. `maps` has room for the
 * list of them, which the reduces share. */
static void order_stages(Sls *sls, Place place, const YamlNode *tasks, StageSpec *stages,
                         uint32_t *maps) {
    uint32_t map_count = 0;
    for (uint32_t i = 0; i < tasks->count; i++)
        if (!is_reduce(sls, tasks->members[i].value)) maps[map_count++] = i;
    if ((uint64_t)map_count * (tasks->count - map_count) > MAX_DEPENDENCIES)
        fail_at(next_error(sls), place,
                "the job lists too many maps times reduces; the limit is %d, and \"count\" makes "
                "one entry of equal tasks",
                MAX_DEPENDENCIES);
    for (uint32_t i = 0; i < tasks->count; i++) {
        if (!is_reduce(sls, tasks->members[i].value)) continue;
        stages[i].after = maps;
        stages[i].after_count = map_count;
    }
}

/* Returns why Hadoop would skip the job, or NULL. */
static const char *read_job(Sls *sls, const YamlNode *object) {
    Import *import = sls->import;
    const YamlNode *tasks = read_list(sls, object, "job.tasks");
    uint32_t count = tasks->count;
    JobSpec job = {.submit = read_time(sls, object, "job.start.ms"),
                   .stage_count = count,
                   .place = object->place};
    const char *queue = read_text(sls, object, "job.queue.name", "");
    if (job.submit == TIME_UNSET) return "the job has no job.start.ms";
    if (*queue == '\0') return "the job has no job.queue.name";
    if (count == 0) return "the job has no job.tasks";

    const char *master = read_text(sls, object, "am.type", "mapreduce");
    if (node_get(object, "am.memory-mb") != NULL || node_get(object, "am.vcores") != NULL)
        import_note(
            import, job.place.line,
            "a master's size is ignored; `requests.application_master` sets one for all jobs");
    g_autofree StageSpec *stages = g_new(StageSpec, count);
    g_autofree uint32_t *maps = g_new(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        stages[i] = read_task(sls, tasks->members[i].value, master);
        if (stages[i].duration <= 0) return "a task of the job has no duration above 0";
    }
    if (strcmp(master, "mapreduce") == 0) order_stages(sls, job.place, tasks, stages, maps);
    job.stages = stages;

    g_autofree char *role = g_strdelimit(
        g_strdup(g_str_has_prefix(queue, "root.") ? queue + strlen("root.") : queue), ".", '/');
    const char *user = read_text(sls, object, "job.user", "default");
    uint32_t copies = read_copies(sls, object, "job.count", MAX_COPIED);
    for (uint32_t i = 0; i < count; i++)
        sls->copied += (uint64_t)(copies - 1) * (1 + stages[i].after_count);
    if (sls->copied > MAX_COPIED)
        fail_at(next_error(sls), job.place,
                "job.count makes too many copies; the limit is %d stages and dependencies",
                MAX_COPIED);
    if (copies == 1) job.id = read_text(sls, object, "job.id", NULL);
    for (uint32_t i = 0; i < copies && sls->error == NULL && !import_is_full(import); i++)
        (void)import_add_job(import, &job, user, role, &sls->error);
    return NULL;
}

static bool is_job(const YamlNode *object) {
    NODE_FOREACH (member, object)
        if (g_str_has_prefix(member->key, "job.")) return true;
    return false;
}

static void fail_unfamiliar(Sls *sls, const YamlNode *object, const char *expected) {
    fail_at(next_error(sls), object->place, "this object is not one of SLS's; expected %s",
            expected);
}

static void visit_for_jobs(Sls *sls, const YamlNode *object) {
    if (import_is_full(sls->import) || node_get(object, "num.nodes") != NULL) return;
    if (!is_job(object))
        fail_unfamiliar(sls, object,
                        "a job with \"job.start.ms\", \"job.queue.name\" and \"job.tasks\"");
    const char *fault = read_job(sls, object);
    if (fault != NULL && sls->error == NULL)
        (void)import_skip(sls->import, object->place.line, fault, &sls->error);
}

/* "a, b(exclusive=false)" becomes the attributes a: true and b: true. */
static Attributes read_labels(Sls *sls, const YamlNode *node) {
    Scenario *scenario = sls->import->scenario;
    g_autoptr(GString) text = g_string_new(read_text(sls, node, "labels", ""));
    (void)import_check_text(sls->import, text->str, node->place, next_error(sls));
    (void)g_string_replace(text, "\u00A0", " ", 0);
    g_auto(GStrv) labels = g_strsplit(text->str, ",", -1);
    if (labels[0] == NULL) return (Attributes){0};
    Attribute *attributes = ARENA_NEW(&scenario->arena, Attribute, g_strv_length(labels));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    uint32_t count = 0;
    for (char **label = labels; *label != NULL; label++) {
        (*label)[strcspn(*label, "(")] = '\0';
        if (*g_strstrip(*label) == '\0' || g_hash_table_contains(seen, *label)) continue;
        g_hash_table_add(seen, *label);
        attributes[count++] = scenario_attribute(scenario, *label, "true");
    }
    return (Attributes){attributes, count};
}

static void add_node(Sls *sls, const YamlNode *node, const char *name, const char *rack) {
    if (import_is_full(sls->import)) return;
    AgentSpec agent = {.name = name, .place = node->place};
    (void)import_set_rack(sls->import, &agent, rack + (*rack == '/'), next_error(sls));
    agent.resources = read_resources(sls, node, "", "10", "10240");
    agent.attributes = read_labels(sls, node);
    if (sls->error == NULL) (void)import_add_agent(sls->import, agent, &sls->error);
}

/* A host that a trace mentions, as "/rack/host", has the default size. */
static void add_host(Sls *sls, const char *path, Place place) {
    const char *name = host_name(path);
    if (*name == '\0' || names_find(sls->import->scenario->agent_names, name) != NO_ID) return;
    g_autofree char *rack = g_strndup(path, name > path ? (size_t)(name - path) - 1 : 0);
    add_node(sls, &(YamlNode){NODE_MAP, .place = place}, name, rack);
}

static void read_rack(Sls *sls, const YamlNode *rack) {
    const char *rack_name = read_text(sls, rack, "rack", "");
    const YamlNode *nodes = read_list(sls, rack, "nodes");
    for (uint32_t i = 0; i < nodes->count && sls->error == NULL; i++) {
        const YamlNode *node = nodes->members[i].value;
        const char *name = read_text(sls, node, "node", "");
        if (*name != '\0')
            add_node(sls, node, name, rack_name);
        else
            (void)import_skip(sls->import, node->place.line, "the node has no name",
                              next_error(sls));
    }
}

static void read_numbered_nodes(Sls *sls, const YamlNode *object) {
    int64_t nodes = read_integer(sls, object, "num.nodes", 0, 0, MAX_AGENTS);
    int64_t racks = MIN(read_copies(sls, object, "num.racks", INT32_MAX), MAX(nodes, 1));
    for (int64_t i = 0; i < nodes && sls->error == NULL; i++) {
        g_autofree char *path = g_strdup_printf("/rack%" PRId64 "/node%" PRId64, i % racks, i);
        add_host(sls, path, object->place);
    }
}

static void visit_for_agents(Sls *sls, const YamlNode *object) {
    if (node_get(object, "nodes") != NULL)
        read_rack(sls, object);
    else if (node_get(object, "num.nodes") != NULL)
        read_numbered_nodes(sls, object);
    else if (!is_job(object))
        fail_unfamiliar(sls, object, "a rack with \"rack\" and \"nodes\"");
    const YamlNode *tasks = read_list(sls, object, "job.tasks");
    NODE_FOREACH (task, tasks)
        add_host(sls, read_text(sls, task->value, "container.host", ""), task->place);
}

/* The objects follow each other, or stand in a list, which comes after them and is empty. */
static bool take(JsonNodeSink *sink, const YamlNode *node, const YamlNode *list, GError **error) {
    Sls *sls = (Sls *)sink;
    bool is_the_list = list == NULL && node->kind == NODE_LIST;
    if (!is_the_list && check_object(sls, node)) sls->visit(sls, node);
    return error_pass_on(error, &sls->error);
}

static bool read_objects(Sls sls, GError **error) {
    sls.sink = (JsonNodeSink){
        .skipped = (const char *[]){NULL}, .take = take, .checks_texts = true, .drops_nulls = true};
    return json_read_nodes(sls.import->file, sls.import->path, &sls.sink, error);
}

static bool read_jobs(Import *import, GError **error) {
    return read_objects((Sls){.visit = visit_for_jobs, .import = import}, error);
}

static bool read_agents(Import *import, GError **error) {
    return read_objects((Sls){.visit = visit_for_agents, .import = import}, error);
}

#define NODES "\"nodes\"\\s*:\\s*\\[\\s*\\{[^}]*\"node\"\\s*:"

const TraceFormat sls_format = {
    .name = "sls",
    .summary = "Jobs for Hadoop's Scheduler Load Simulator; as a cluster, its nodes file",
    .options = "defaults",
    .content_pattern = "\"(job\\.(start\\.ms|tasks)|num\\.nodes)\"\\s*:|" NODES,
    .cluster_pattern = NODES,
    .implies_cluster = true,
    .read_jobs = read_jobs,
    .read_agents = read_agents,
};
