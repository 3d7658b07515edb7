#include "input/slurm/sbatch.h"

#include "base/hostlist.h"
#include "input/slurm/conf.h"
#include "input/slurm/values.h"
#include "input/text/limits.h"
#include "input/workload/constraints.h"

#include <math.h>
#include <string.h>

typedef struct {
    Scenario *scenario;
    SbatchLine *line;
    Sbatch *options;
    GresRequest gres[MAX_RESOURCES];
} Reader;

static bool parse_positive(const char *text, uint32_t *count, GError **error) {
    int64_t number;
    if (!integer_parse(text, &number) || number < 1 || number > MAX_JOB_TASKS)
        return fail(error, "'%s' is not a whole number from 1 to %d", text, MAX_JOB_TASKS);
    *count = (uint32_t)number;
    return true;
}

static bool read_partitions(Reader *reader, const char *text, GError **error) {
    sbatch_set_partitions(reader->scenario, reader->options, text);
    return reader->options->partition_count > 0 || fail(error, "it names no partition");
}

static bool read_nodes(Reader *reader, const char *text, GError **error) {
    Sbatch *options = reader->options;
    g_auto(GStrv) ends = g_strsplit(text, "-", 2);
    return parse_positive(ends[0], &options->min_nodes, error) &&
           parse_positive(ends[ends[1] != NULL], &options->max_nodes, error) &&
           (options->min_nodes <= options->max_nodes || fail(error, "the least is above the most"));
}

static bool read_tasks(Reader *reader, const char *text, GError **error) {
    return parse_positive(text, &reader->options->tasks, error);
}

static bool read_tasks_per_node(Reader *reader, const char *text, GError **error) {
    return parse_positive(text, &reader->options->tasks_per_node, error);
}

static bool read_cpus(Reader *reader, const char *text, GError **error) {
    return parse_positive(text, &reader->options->cpus_per_task, error);
}

static bool read_memory(SlurmMemory *memory, MemoryBasis basis, const char *text, GError **error) {
    if (memory->basis != MEMORY_BY_DEFAULT && memory->basis != basis)
        return fail(error, "--mem and --mem-per-cpu are both given; keep one");
    if (!slurm_parse_megabytes(text, &memory->megabytes, error)) return false;
    memory->basis = memory->megabytes > 0 ? basis : MEMORY_PER_NODE;
    return true;
}

static bool read_node_memory(Reader *reader, const char *text, GError **error) {
    return read_memory(&reader->options->memory, MEMORY_PER_NODE, text, error);
}

static bool read_cpu_memory(Reader *reader, const char *text, GError **error) {
    return read_memory(&reader->options->memory, MEMORY_PER_CPU, text, error);
}

static bool read_limit(Reader *reader, const char *text, GError **error) {
    if (!slurm_parse_minutes(text, &reader->options->limit, error)) return false;
    if (reader->options->limit == 0) reader->options->limit = TIME_FOREVER;
    return true;
}

static bool set_type(Reader *reader, const char *resource, const char *type, GError **error) {
    const char **known = &reader->options->gpu_type;
    if (strcmp(resource, "gpus") != 0 || (*known != NULL && strcmp(*known, type) != 0))
        return slurm_refuse(reader->scenario, FEATURE_SLURM_OPTIONS,
                            "a second type of gpu, or a type of another resource,", error);
    *known = arena_text(&reader->scenario->arena, type);
    return true;
}

/* "[type:]count", or only a type. Returns the resource's entry, and the count in `*count`. */
static GresRequest *read_typed_count(Reader *reader, const char *name, const char *text,
                                     int64_t *count, GError **error) {
    const char *colon = strrchr(text, ':');
    double amount = 1;
    bool has_count = slurm_parse_gres_count(name, colon != NULL ? colon + 1 : text, &amount);
    if ((colon != NULL && !has_count) || *text == '-' || amount > MAX_AMOUNT) {
        fail(error, "'%s' is no count; expected one such as 2, 100G or a100:2", text);
        return NULL;
    }
    *count = (int64_t)ceil(amount);
    g_autofree char *type = g_strndup(text, colon       ? (size_t)(colon - text)
                                            : has_count ? 0
                                                        : strlen(text));
    name = resource_usual_name(name);
    if (*type != '\0' && !set_type(reader, name, type, error)) return NULL;
    if (strcmp(name, "cpus") == 0 || strcmp(name, "mem") == 0) {
        fail(error, "%s is no generic resource; ask with -c or --mem", name);
        return NULL;
    }
    ResourceId resource = space_resource(reader->scenario->space, name, TYPE_SCALAR, error);
    return resource == NO_RESOURCE ? NULL : &reader->gres[resource];
}

static bool read_gres(Reader *reader, const char *text, GError **error) {
    g_auto(GStrv) items = g_strsplit(slurm_is_unset(text) ? "" : text, ",", -1);
    for (char **item = items; *item != NULL; item++) {
        bool has_prefix = g_str_has_prefix(*item, "gres/") || g_str_has_prefix(*item, "gres:");
        char *name = *item + (has_prefix ? strlen("gres/") : 0);
        char *rest = name + strcspn(name, ":");
        if (*rest != '\0') *rest++ = '\0';
        int64_t count;
        GresRequest *gres = read_typed_count(reader, name, rest, &count, error);
        if (gres == NULL) return false;
        gres->per_node = count;
    }
    return true;
}

static bool read_gpus(Reader *reader, const char *text, GError **error) {
    int64_t count;
    GresRequest *gres = read_typed_count(reader, "gpus", text, &count, error);
    if (gres != NULL) gres->per_job = count;
    return gres != NULL;
}

static bool read_gpus_per_node(Reader *reader, const char *text, GError **error) {
    g_autofree char *gres = g_strconcat("gpus:", text, NULL);
    return read_gres(reader, gres, error);
}

static bool read_gpus_per_task(Reader *reader, const char *text, GError **error) {
    int64_t count;
    GresRequest *gres = read_typed_count(reader, "gpus", text, &count, error);
    if (gres != NULL) gres->per_task = MIN(count, UINT32_MAX);
    return gres != NULL;
}

static bool read_hosts(Scenario *scenario, const char *text, const AgentId **agents,
                       uint32_t *count, GError **error) {
    g_autoptr(GPtrArray) names = hostlist_expand(text, MAX_AGENTS, error);
    if (names == NULL) return false;
    for (guint i = 0; i < names->len; i++)
        if (names_find(scenario->agent_names, names->pdata[i]) == NO_ID)
            return fail(error, "the cluster has no node '%s'", (char *)names->pdata[i]);
    g_ptr_array_sort(names, names_compare);
    AgentId *ids = ARENA_NEW(&scenario->arena, AgentId, names->len + 1);
    *count = 0;
    for (guint i = 0; i < names->len; i++) {
        ids[*count] = names_find(scenario->agent_names, names->pdata[i]);
        *count += *count == 0 || ids[*count] != ids[*count - 1];
    }
    *agents = ids;
    return true;
}

static bool read_required(Reader *reader, const char *text, GError **error) {
    Sbatch *options = reader->options;
    return read_hosts(reader->scenario, text, &options->required, &options->required_count, error);
}

static bool read_excluded(Reader *reader, const char *text, GError **error) {
    Sbatch *options = reader->options;
    return read_hosts(reader->scenario, text, &options->excluded, &options->excluded_count, error);
}

static bool read_nice(Reader *reader, const char *text, GError **error) {
    int64_t nice = 100;
    if (*text != '\0' && (!integer_parse(text, &nice) || nice < -INT32_MAX || nice > INT32_MAX))
        return fail(error, "'%s' is not a whole number within +-%d", text, INT32_MAX);
    reader->options->nice = (int32_t)nice;
    return true;
}

static bool read_begin(Reader *reader, const char *text, GError **error) {
    return slurm_parse_begin(text, &reader->options->begin, &reader->options->begin_basis, error);
}

static bool read_kill_on_invalid(Reader *reader, const char *text, GError **error) {
    return bool_parse(text, &reader->options->kills_on_invalid_dependency, error);
}

static bool read_dependencies(Reader *reader, const char *text, GError **error) {
    static const char *const kinds[] = {"after", "afterany", "afterok", "afternotok", NULL};
    Scenario *scenario = reader->scenario;
    Sbatch *options = reader->options;
    options->any_dependency = strchr(text, '?') != NULL;
    if (options->any_dependency && strchr(text, ',') != NULL)
        return fail(error, "it has both `,` and `?`; keep to one");
    Dependency *all = ARENA_NEW(&scenario->arena, Dependency, strlen(text));
    options->dependencies = all;
    options->dependency_count = 0;
    g_auto(GStrv) terms = g_strsplit_set(text, ",?", -1);
    for (char **term = terms; *term != NULL; term++) {
        g_auto(GStrv) words = g_strsplit(*term, ":", -1);
        if (**term == '\0') return fail(error, "a term is empty; write one such as afterok:ID");
        if (strcmp(*term, "singleton") == 0 || g_str_has_prefix(*term, "aftercorr:") ||
            (g_str_has_prefix(*term, "after:") && strchr(*term, '+') != NULL)) {
            if (!slurm_refuse(scenario, FEATURE_SLURM_OPTIONS, *term, error)) return false;
            continue;
        }
        unsigned kind = AFTER_ANY;
        if (words[1] != NULL && !choice_parse(words[0], kinds, &kind, error)) return false;
        for (char **id = words + (words[1] != NULL); *id != NULL; id++)
            all[options->dependency_count++] =
                (Dependency){kind, names_intern(scenario->slurm->awaited, *id)};
    }
    return true;
}

/* "0-15", "1,4-10:2" and so on, then perhaps "%4". */
static bool read_array(Reader *reader, const char *text, GError **error) {
    SbatchLine *line = reader->line;
    g_auto(GStrv) parts = g_strsplit(text, "%", 2);
    g_auto(GStrv) ranges = g_strsplit(parts[0], ",", -1);
    if (parts[1] != NULL && !slurm_parse_count(parts[1], &line->options.array_throttle, error))
        return false;
    g_autoptr(GArray) indices = g_array_new(false, false, sizeof(uint32_t));
    for (char **range = ranges; *range != NULL; range++) {
        g_auto(GStrv) words = g_strsplit_set(*range, "-:", 3);
        guint count = g_strv_length(words);
        uint32_t first;
        uint32_t last;
        uint32_t step = 1;
        if (!slurm_parse_count(count > 0 ? words[0] : "", &first, error) ||
            !slurm_parse_count(words[count > 1], &last, error) ||
            (count > 2 && !parse_positive(words[2], &step, error)))
            return false;
        if (first > last) return fail(error, "the range %s is empty", *range);
        if (last > MAX_ARRAY_INDEX || indices->len + (last - first) / step > MAX_ARRAY_INDEX)
            return fail(error, "the array is too large; its indices end at %d", MAX_ARRAY_INDEX);
        for (uint32_t index = first; index <= last; index += step)
            g_array_append_val(indices, index);
    }
    sort_distinct_ids(indices);
    line->indices.count = 0;
    for (guint i = 0; i < indices->len; i++) {
        line->options.array_last_index = g_array_index(indices, uint32_t, i);
        VECTOR_PUSH(line->indices, line->options.array_last_index);
    }
    line->options.array_size = line->indices.count;
    return line->indices.count > 0 || fail(error, "it has no task; give a range such as 0-9");
}

static bool read_account(Reader *reader, const char *text, G_GNUC_UNUSED GError **error) {
    reader->options->account = arena_text(&reader->scenario->arena, text);
    return true;
}

static bool read_qos(Reader *reader, const char *text, G_GNUC_UNUSED GError **error) {
    reader->options->qos = arena_text(&reader->scenario->arena, text);
    return true;
}

static bool read_constraint(Reader *reader, const char *text, GError **error) {
    if (strpbrk(text, "[]()*") != NULL)
        return slurm_refuse(reader->scenario, FEATURE_SLURM_OPTIONS,
                            "a constraint with brackets or counts", error);
    reader->options->constraint = arena_text(&reader->scenario->arena, text);
    return true;
}

static bool read_exclusive(Reader *reader, const char *text, GError **error) {
    reader->options->exclusive = *text == '\0';
    return *text == '\0' || slurm_refuse(reader->scenario, FEATURE_SLURM_OPTIONS, text, error);
}

static bool read_no_requeue(Reader *reader, G_GNUC_UNUSED const char *text,
                            G_GNUC_UNUSED GError **error) {
    reader->options->no_requeue = true;
    return true;
}

static bool read_requeue(Reader *reader, G_GNUC_UNUSED const char *text, GError **error) {
    reader->options->no_requeue = false;
    return reader->scenario->slurm->job_requeue ||
           slurm_refuse(reader->scenario, FEATURE_SLURM_OPTIONS, "its use under JobRequeue=0",
                        error);
}

static bool read_no_kill(Reader *reader, const char *text, GError **error) {
    return strcmp(text, "off") == 0 ||
           slurm_refuse(reader->scenario, FEATURE_SLURM_OPTIONS, "outliving a failed node", error);
}

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): in the order that a row reads. */
typedef struct {
    const char *name;
    char letter;
    bool (*read)(Reader *reader, const char *text, GError **error); /* NULL: passed over. */
    bool is_flag; /* A value, if it has one, follows `=`. */
    Feature refused;
} SbatchOption;

/* Each row ends with its last member that is not 0. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
/* clang-format off */
#define FLAG .is_flag = true
#define OTHER .refused = FEATURE_SLURM_OPTIONS
static const SbatchOption sbatch_options[] = {
    {"partition", 'p', read_partitions}, {"nodes", 'N', read_nodes}, {"ntasks", 'n', read_tasks},
    {"ntasks-per-node", 0, read_tasks_per_node}, {"tasks-per-node", 0, read_tasks_per_node},
    {"cpus-per-task", 'c', read_cpus}, {"mem", 0, read_node_memory},
    {"mem-per-cpu", 0, read_cpu_memory}, {"time", 't', read_limit}, {"gres", 0, read_gres},
    {"gpus", 'G', read_gpus}, {"gpus-per-node", 0, read_gpus_per_node},
    {"gpus-per-task", 0, read_gpus_per_task}, {"nodelist", 'w', read_required},
    {"exclude", 'x', read_excluded}, {"nice", 0, read_nice, true}, {"begin", 'b', read_begin},
    {"dependency", 'd', read_dependencies}, {"array", 'a', read_array},
    {"account", 'A', read_account}, {"qos", 'q', read_qos}, {"constraint", 'C', read_constraint},
    {"exclusive", 0, read_exclusive, true}, {"no-requeue", 0, read_no_requeue, true},
    {"requeue", 0, read_requeue, true}, {"no-kill", 'k', read_no_kill, true},
    {"kill-on-invalid-dep", 0, read_kill_on_invalid},

    {"job-name", 'J'}, {"output", 'o'}, {"error", 'e'}, {"input", 'i'}, {"chdir", 'D'}, {"wrap"},
    {"comment"}, {"export"}, {"mail-type"}, {"mail-user"}, {"open-mode"}, {"signal"}, {"wckey"},
    {"acctg-freq"}, {"batch"}, {"container"}, {"container-id"}, {"cpu-freq"}, {"delay-boot"},
    {"export-file"}, {"gid"}, {"gpu-bind"}, {"gpu-freq"}, {"mcs-label"}, {"mem-bind"}, {"network"},
    {"power"}, {"profile"}, {"tres-bind"}, {"wait-all-nodes"}, {"parsable", FLAG},
    {"wait", 'W', FLAG}, {"quiet", 'Q', FLAG}, {"verbose", 'v', FLAG}, {"get-user-env", FLAG},
    {"ignore-pbs", FLAG}, {"propagate", FLAG}, {"oom-kill-step", FLAG}, {"stepmgr", FLAG},

    {"reservation", .refused = FEATURE_SLURM_RESERVATIONS},
    {"licenses", 'L', .refused = FEATURE_LICENSES}, {"switches", .refused = FEATURE_TOPOLOGY},
    {"contiguous", FLAG, .refused = FEATURE_TOPOLOGY},
    {"oversubscribe", 's', FLAG, .refused = FEATURE_OVERSUBSCRIPTION},
    {"overcommit", 'O', FLAG, .refused = FEATURE_OVERSUBSCRIPTION},
    {"hold", 'H', FLAG, OTHER}, {"spread-job", FLAG, OTHER},
    {"use-min-nodes", FLAG, OTHER}, {"time-min", OTHER}, {"deadline", OTHER},
    {"priority", OTHER}, {"prefer", OTHER}, {"distribution", 'm', OTHER}, {"hint", OTHER},
    {"mincpus", OTHER}, {"tmp", OTHER}, {"ntasks-per-core", OTHER}, {"ntasks-per-socket", OTHER},
    {"ntasks-per-gpu", OTHER}, {"threads-per-core", OTHER}, {"cores-per-socket", OTHER},
    {"sockets-per-node", OTHER}, {"cpus-per-gpu", OTHER}, {"mem-per-gpu", OTHER},
    {"clusters", 'M', OTHER}, {"cluster", OTHER}, {"cluster-constraint", OTHER}, {"bb", OTHER},
    {"bbf", OTHER}, {"core-spec", 'S', OTHER}, {"thread-spec", OTHER}, {"extra", OTHER},
    {"extra-node-info", 'B', OTHER}, {"gpus-per-socket", OTHER}, {"gres-flags", OTHER},
    {"tres-per-task", OTHER}, {"nodefile", 'F', OTHER}, {"uid", OTHER}, {"resv-ports", FLAG, OTHER},
    {"reboot", FLAG, OTHER}, {"test-only", FLAG, OTHER}, {"segment", .refused = FEATURE_TOPOLOGY},
    {0},
};
/* clang-format on */

/* `*value` becomes what is joined to the option, or NULL. As for sbatch, the start of a long name
 * will do if no other has it. */
static const SbatchOption *find_option(const char *word, const char **value, GError **error) {
    bool is_long = g_str_has_prefix(word, "--");
    size_t length = is_long ? strcspn(word, "=") : MIN(strlen(word), 2);
    *value = word[length] == '\0' ? NULL : word + length + is_long;
    g_autofree char *name = g_strndup(word, length);
    const SbatchOption *longer = NULL;
    unsigned matches = 0;
    for (const SbatchOption *option = sbatch_options; option->name != NULL; option++) {
        if (is_long ? strcmp(option->name, name + 2) == 0
                    : length == 2 && word[0] == '-' && word[1] == option->letter)
            return option;
        if (is_long && g_str_has_prefix(option->name, name + 2) && matches++ == 0) longer = option;
    }
    if (matches == 1) return longer;
    g_autoptr(GPtrArray) known = g_ptr_array_new_null_terminated(1, g_free, true);
    for (const SbatchOption *option = sbatch_options; option->name != NULL; option++)
        if (option->read != NULL) g_ptr_array_add(known, g_strconcat("--", option->name, NULL));
    g_autofree char *hint = suggest(name, (const char *const *)known->pdata);
    fail(error, "'%s' is %s of sbatch; %s", word,
         matches > 1 ? "the start of several options" : "no known option", hint);
    return NULL;
}

static bool read_words(Reader *reader, char **words, GError **error) {
    for (char **word = words; *word != NULL;) {
        const char *value;
        const SbatchOption *option = find_option(*word, &value, error);
        if (option == NULL) return false;
        if (option->is_flag && value != NULL && (*word)[1] != '-') {
            memmove(*word + 1, value, strlen(value) + 1); /* Of -QN2, -N2 is left. */
            value = "";
        } else {
            word++;
        }
        if (value == NULL) value = option->is_flag ? "" : *word++;
        g_autofree char *name = g_strconcat("--", option->name, NULL);
        if (value == NULL || (*value == '\0' && !option->is_flag))
            return fail(error, "%s has no value; give one", name);
        if (option->refused != 0 && !slurm_refuse(reader->scenario, option->refused, name, error))
            return false;
        if (option->read == NULL || option->read(reader, value, error)) continue;
        g_prefix_error(error, "%s: ", name);
        return false;
    }
    return true;
}

bool sbatch_parse(Scenario *scenario, const char *text, SbatchLine *line, GError **error) {
    *line = (SbatchLine){SBATCH_DEFAULTS};
    Sbatch *options = &line->options;
    Reader reader = {scenario, line, options};
    options->kills_on_invalid_dependency = scenario->slurm->scheduler.kill_invalid_depend;
    g_auto(GStrv) words = slurm_split_options(text, error);
    if (words == NULL || !read_words(&reader, words, error)) return false;
    if (sbatch_extent(options).tasks > MAX_JOB_TASKS / MAX(options->cpus_per_task, 1))
        return fail(error, "the job asks for more than %d cpus", MAX_JOB_TASKS);
    options->text = arena_text(&scenario->arena, text);
    for (ResourceId r = 0; r < scenario_width(scenario); r++) {
        GresRequest gres = reader.gres[r];
        gres.resource = r;
        if (gres.per_node + gres.per_task + gres.per_job > 0)
            reader.gres[options->gres_count++] = gres;
    }
    GresRequest *kept = ARENA_NEW(&scenario->arena, GresRequest, options->gres_count);
    options->gres = memcpy(kept, reader.gres, options->gres_count * sizeof *kept);
    return true;
}
