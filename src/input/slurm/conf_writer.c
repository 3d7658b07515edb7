#include "input/slurm/conf_writer.h"

#include "base/hostlist.h"
#include "input/slurm/conf.h"
#include "input/slurm/parameters.h"
#include "input/slurm/values.h"
#include "input/workload/workload.h"
#include "input/yaml/tree.h"

#include <string.h>

static void put_text(GString *out, const char *key, const char *text) {
    if (text == NULL) return;
    g_string_append_printf(out, ", %s: ", key);
    yaml_append_text(out, text);
}

static void put_count(GString *out, const char *key, int64_t count, int64_t usual) {
    if (count != usual) g_string_append_printf(out, ", %s: %" G_GINT64_FORMAT, key, count);
}

static void put_time(GString *out, const char *key, Time time, Time usual) {
    char text[NUMBER_TEXT_SIZE];
    if (time == usual) return;
    time_put_readable(text, time);
    put_text(out, key, text);
}

static void put_names(GString *out, const char *key, SlurmNames names) {
    g_autofree char *text = names != NULL ? g_strjoinv(",", (char **)names) : NULL;
    put_text(out, key, text != NULL && *text != '\0' ? text : NULL);
}

static void put_memory(GString *out, const char *stem, SlurmMemory memory) {
    g_autofree char *key = g_strconcat(stem, memory.basis == MEMORY_PER_CPU ? "cpu" : "node", NULL);
    put_count(out, key, memory.megabytes, 0);
}

static void put_billing_weights(GString *out, const double *weights) {
    static const char *const names[] = {"cpu", "mem", "node", "billing", "gres/gpu"};
    g_autoptr(GString) text = g_string_new(NULL);
    for (Tres tres = 0; tres < G_N_ELEMENTS(names); tres++) {
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        if (weights[tres] == 0 && tres != TRES_CPU) continue;
        g_ascii_formatd(number, sizeof number, "%.15g",
                        weights[tres] * (tres == TRES_MEM ? 1024 : 1));
        g_string_append_printf(text, ",%s=%s%s", names[tres], number, tres == TRES_MEM ? "G" : "");
    }
    put_text(out, "billing_weights", text->str + 1);
}

static void put_members(GString *out, const Scenario *scenario, const SlurmPartition *partition,
                        const char *const *groups) {
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (uint32_t i = 0; i < partition->agent_count; i++) {
        AgentId id = partition->agents[i];
        const char *name = groups != NULL ? groups[id] : scenario->agents.at[id].name;
        if (name != NULL) g_ptr_array_add(names, (char *)name);
    }
    g_string_append(out, ", agents: [");
    for (guint i = 0; groups != NULL && i < names->len; i++)
        yaml_append_text(g_string_append(out, i > 0 ? ", " : ""), names->pdata[i]);
    if (groups == NULL && names->len > 0) {
        g_autoptr(GString) hosts = g_string_new(NULL);
        hostlist_append(hosts, (const char *const *)names->pdata, names->len);
        yaml_append_text(out, hosts->str);
    }
    g_string_append_c(out, ']');
}

void put_partitions(GString *out, const Scenario *scenario, const char *const *groups) {
    static const char *const states[] = {NULL, "down", "drain", "inactive"};
    static const char *const modes[] = {NULL, "off", "cancel", "requeue"};
    const SlurmPartition usual = slurm_partition_default();
    for (uint32_t i = 0; i < scenario->slurm->partitions.count; i++) {
        const SlurmPartition *it = &scenario->slurm->partitions.at[i];
        yaml_append_text(
            g_string_append(out, i == 0 ? "  partitions:\n    - {name: " : "    - {name: "),
            it->name);
        if (!it->all_agents) put_members(out, scenario, it, groups);
        put_text(out, "default", it->is_default ? "true" : NULL);
        put_text(out, "state", states[it->state]);
        put_count(out, "tier", it->tier, usual.tier);
        put_count(out, "job_factor", it->job_factor, usual.job_factor);
        put_time(out, "max_time", it->max_time, usual.max_time);
        put_time(out, "default_time", it->default_time, usual.default_time);
        put_time(out, "over_time_limit", it->over_time_limit, usual.over_time_limit);
        put_count(out, "min_nodes", it->min_nodes, usual.min_nodes);
        put_count(out, "max_nodes", it->max_nodes, usual.max_nodes);
        put_memory(out, "def_mem_per_", it->default_memory);
        put_memory(out, "max_mem_per_", it->max_memory);
        put_text(out, "preempt_mode", modes[it->preempt_mode % G_N_ELEMENTS(modes)]);
        put_text(out, "oversubscribe", it->exclusive ? "exclusive" : NULL);
        put_text(out, "qos", it->qos);
        put_names(out, "allow_accounts", it->allow_accounts);
        put_names(out, "deny_accounts", it->deny_accounts);
        put_names(out, "allow_qos", it->allow_qos);
        put_names(out, "deny_qos", it->deny_qos);
        if (it->has_billing_weights) put_billing_weights(out, it->billing_weights);
        g_string_append(out, "}\n");
    }
}

/* Whether each agent starts a group. select/linear tells NodeName lines apart. */
static bool *find_group_starts(const Scenario *scenario) {
    const AgentSpec *agents = scenario->agents.at;
    bool *starts = g_new0(bool, scenario->agents.count + 1);
    for (AgentId id = 0; id < scenario->agents.count; id++)
        starts[id] =
            id == 0 || !agents_are_alike(&agents[id - 1], &agents[id]) ||
            (scenario->slurm->linear && agents[id - 1].place.line != agents[id].place.line);
    for (uint32_t p = 0; p < scenario->slurm->partitions.count; p++) {
        const SlurmPartition *it = &scenario->slurm->partitions.at[p];
        for (uint32_t i = 0; i < it->agent_count; i++) {
            starts[it->agents[i]] |= i == 0 || it->agents[i - 1] + 1 != it->agents[i];
            starts[it->agents[i] + 1] |=
                i + 1 == it->agent_count || it->agents[i + 1] != it->agents[i] + 1;
        }
    }
    starts[scenario->agents.count] = true;
    return starts;
}

/* What the first and the last name start with, less any number. If a node or an earlier group is
 * called that, _2, _3 and so on follow it. */
static const char *name_group(Scenario *scenario, GHashTable *uses, const char *first,
                              const char *last) {
    size_t length = 0;
    while (first[length] != '\0' && first[length] == last[length]) length++;
    while (length > 0 && !g_ascii_isalpha(first[length - 1])) length--;
    char *stem = length > 0 ? g_strndup(first, length) : g_strdup("node");
    unsigned use = GPOINTER_TO_UINT(g_hash_table_lookup(uses, stem));
    g_autoptr(GString) name = g_string_new(stem);
    do {
        if (++use > 1) g_string_printf(name, "%s_%u", stem, use);
    } while (names_find(scenario->agent_names, name->str) != NO_ID);
    g_hash_table_insert(uses, stem, GUINT_TO_POINTER(use));
    return arena_text(&scenario->arena, name->str);
}

static void put_cluster(GString *out, Scenario *scenario, const char **groups) {
    g_autofree bool *starts = find_group_starts(scenario);
    g_autoptr(GHashTable) uses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const char *const *names = names_list(scenario->agent_names);
    g_string_append(out, "cluster:\n");
    for (AgentId first = 0, end = 1; first < scenario->agents.count; first = end++) {
        while (!starts[end]) end++;
        AgentSpec group = scenario->agents.at[first];
        group.name = groups[first] = name_group(scenario, uses, names[first], names[end - 1]);
        g_autoptr(GString) hosts = g_string_new(NULL);
        hostlist_append(hosts, names + first, end - first);
        append_agent_entry(out, scenario, &group, end - first, hosts->str);
    }
}

static void put_parameter(GString *out, Names *written, const char *name, const char *value) {
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (!slurm_parameter_matters(name, value) || names_find(written, lower) != NO_ID) return;
    (void)names_intern(written, lower);
    yaml_append_key(g_string_append(out, "    "), name);
    yaml_append_text(out, value);
    g_string_append_c(out, '\n');
}

static void put_parameters(GString *out, const ConfLines *conf, const SlurmConfig *config) {
    g_autoptr(Names) written = names_new();
    g_autoptr(GPtrArray) pairs = conf_parameters(conf);
    g_string_append(out, "slurm:\n  set:\n");
    /* These have other defaults without a file. */
    put_parameter(out, written, "PriorityType",
                  config->multifactor ? "priority/multifactor" : "priority/basic");
    if (config->enforce == 0) put_parameter(out, written, "AccountingStorageEnforce", "0");
    char number[NUMBER_TEXT_SIZE];
    integer_put(number, config->max_array_size);
    put_parameter(out, written, "MaxArraySize", number);
    integer_put(number, config->max_job_count);
    put_parameter(out, written, "MaxJobCount", number);
    for (guint i = 0; i < pairs->len; i++) {
        const ConfPair *pair = pairs->pdata[i];
        bool is_list = same_word(pair->key, "SchedulerParameters") ||
                       same_word(pair->key, "PreemptParameters") ||
                       same_word(pair->key, "DependencyParameters");
        if (!is_list) put_parameter(out, written, pair->key, pair->value);
        g_auto(GStrv) options = g_strsplit(is_list ? pair->value : "", ",", -1);
        for (char **option = options; *option != NULL; option++) {
            g_auto(GStrv) parts = g_strsplit(g_strstrip(*option), "=", 2);
            if (parts[0] != NULL)
                put_parameter(out, written, parts[0], parts[1] != NULL ? parts[1] : "yes");
        }
    }
}

static Scenario *scenario_of(const ConfLines *conf, FeatureSet ignored, WarningSink *warnings,
                             GError **error) {
    g_autoptr(Scenario) scenario = scenario_new(ARITHMETIC_FLOAT, 0);
    scenario->model = "slurm";
    scenario->ignored = ignored;
    bool read = conf_add_nodes(conf, scenario, warnings, error) &&
                conf_set_parameters(conf, scenario, warnings, error) &&
                conf_add_partitions(conf, scenario, NULL, error);
    return read ? g_steal_pointer(&scenario) : NULL;
}

/* The file needs a feature ignored if it is refused with all the others ignored. Under a merge
 * key, these give way to those of a scenario that the text is appended to. */
static void put_model(GString *out, const ConfLines *conf, WarningSink *warnings) {
    g_autoptr(GString) ignored = g_string_new(NULL);
    for (Feature feature = FEATURE_TOPOLOGY; feature <= FEATURE_SLURM_OPTIONS; feature++) {
        g_autoptr(GError) refusal = NULL;
        g_autoptr(Scenario) scenario = scenario_of(conf, ~FEATURE_BIT(feature), NULL, &refusal);
        if (scenario != NULL) continue;
        warn_at(warnings, (Place){0}, "%.*s; the result has `ignore: [%s]`",
                (int)(strrchr(refusal->message, ';') - refusal->message), refusal->message,
                feature_keys[feature]);
        g_string_append_printf(ignored, ", %s", feature_keys[feature]);
    }
    g_string_append(out, "<<:\n  scheduler: {model: slurm}\n");
    if (ignored->len > 0) g_string_append_printf(out, "  ignore: [%s]\n", ignored->str + 2);
}

bool conf_convert(const char *path, const char *encoding, WarningSink *warnings, GString *out,
                  GError **error) {
    g_auto(Arena) paths = {0};
    g_auto(ConfLines) conf = {0};
    if (!conf_lines_read(&conf, path, encoding, &paths, error) ||
        !conf_check_spelling(&conf, error))
        return false;
    g_autoptr(Scenario) scenario = scenario_of(&conf, ~(FeatureSet)0, warnings, error);
    if (scenario == NULL) return false;
    g_autofree const char **groups = g_new0(const char *, scenario->agents.count + 1);
    if (scenario->agents.count > 0) put_cluster(out, scenario, groups);
    put_parameters(out, &conf, scenario->slurm);
    put_partitions(out, scenario, groups);
    put_model(out, &conf, warnings);
    return true;
}
