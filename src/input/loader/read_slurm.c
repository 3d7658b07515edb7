/* The `slurm` section. */
#include "base/hostlist.h"
#include "input/loader/sections.h"
#include "input/slurm/conf.h"
#include "input/slurm/dump.h"
#include "input/slurm/parameters.h"
#include "input/text/limits.h"

#include <string.h>

/* The text of a scalar, or of a list of them joined by commas. The caller frees it. */
static char *parameter_text(const YamlNode *value, const char *name, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (uint32_t i = 0; i < node_item_count(value); i++) {
        if (!expect_scalar(node_item(value, i), name, error)) return NULL;
        g_string_append_printf(text, "%s%s", i > 0 ? "," : "", node_item(value, i)->text);
    }
    return g_string_free(g_steal_pointer(&text), false);
}

static bool read_set(Loader *loader, const YamlNode *set, GError **error) {
    if (set == NULL) return true;
    if (!expect_map(set, "set", error)) return false;
    NODE_FOREACH (member, set) {
        if (node_is_null(member->value)) continue;
        g_autofree char *text = parameter_text(member->value, member->key, error);
        if (text == NULL) return false;
        if (!slurm_set(loader->scenario, member->key, text, error))
            return error_locate(error, member->value->place);
    }
    return true;
}

static bool add_named_agents(Loader *loader, const char *name, GArray *agents) {
    const Scenario *scenario = loader->scenario;
    NameGroup group;
    if (!find_group(scenario->agent_names, loader->agent_groups, name, &group)) return false;
    for (AgentId id = group.first; id < group.first + group.count; id++)
        g_array_append_val(agents, id);
    return true;
}

/* Agents, groups of them, and host ranges. */
static bool read_partition_agents(Loader *loader, const YamlNode *names, SlurmPartition *partition,
                                  GError **error) {
    g_autoptr(GArray) agents = g_array_new(false, false, sizeof(AgentId));
    partition->all_agents = names == NULL;
    for (uint32_t i = 0; i < node_item_count(names); i++) {
        const YamlNode *item = node_item(names, i);
        uint32_t before = agents->len;
        if (add_named_agents(loader, item->text, agents)) {
            if (!count_named_members(loader, agents->len - before, item->place, error))
                return false;
            continue;
        }
        if (g_ascii_strcasecmp(item->text, "ALL") == 0) {
            partition->all_agents = true;
            continue;
        }
        g_autoptr(GPtrArray) hosts = hostlist_expand(item->text, MAX_AGENTS, error);
        if (hosts == NULL) return error_locate(error, item->place);
        for (guint j = 0; j < hosts->len; j++) {
            if (add_named_agents(loader, hosts->pdata[j], agents)) continue;
            g_autofree char *hint =
                suggest(hosts->pdata[j], names_list(loader->scenario->agent_names));
            return fail_at(error, item->place, "there is no agent or group '%s'; %s",
                           (char *)hosts->pdata[j], hint);
        }
        if (!count_named_members(loader, agents->len - before, item->place, error)) return false;
    }
    sort_distinct_ids(agents);
    partition->agent_count = agents->len;
    partition->agents = keep_array(loader->arena, agents);
    return true;
}

/* Each key from PARTITION_DEFAULT on has Slurm's name for it as its other spelling. */
static bool read_partition(Loader *loader, const YamlNode *node, GError **error) {
    KeyValue fields[PARTITION_KEYS];
    SlurmPartition partition = slurm_partition_default();
    if (!fields_read(node, &partition_keys, fields, error) ||
        !read_partition_agents(loader, fields[PARTITION_AGENTS].node, &partition, error))
        return false;
    partition.name = fields[PARTITION_NAME].text;
    partition.place = node->place;
    for (unsigned key = PARTITION_DEFAULT; key < PARTITION_KEYS; key++) {
        const KeySpec *spec = &partition_keys.keys[key];
        if (fields[key].node == NULL) continue;
        g_autofree char *text = parameter_text(fields[key].node, spec->name, error);
        if (text == NULL) return false;
        if (!slurm_set_on_partition(loader->scenario, &partition, spec->also[0], text, error))
            return error_locate(error, fields[key].place);
    }
    return slurm_add_partition(loader->scenario, partition, error) ||
           error_locate(error, node->place);
}

bool read_slurm_conf(Loader *loader, const YamlNode *section, bool wants_nodes, GError **error) {
    Scenario *scenario = loader->scenario;
    ConfLines *conf = &loader->slurm_conf;
    KeyValue fields[SLURM_KEYS];
    if (!fields_read(section, &slurm_keys, fields, error)) return false;
    if (fields[SLURM_CONF].node == NULL) return true;
    const char *path = read_path(loader, fields[SLURM_CONF].node, error);
    if (path == NULL || !conf_lines_read(conf, path, NULL, loader->arena, error) ||
        !conf_check_spelling(conf, error))
        return false;
    for (uint32_t i = 0; i < conf->included.count; i++)
        g_ptr_array_add(loader->loaded->files, g_strdup(conf->included.at[i]));
    return !wants_nodes || conf_add_nodes(conf, scenario, loader->options->warnings, error);
}

static bool read_partitions(Loader *loader, const YamlNode *partitions, GError **error) {
    Scenario *scenario = loader->scenario;
    if (partitions == NULL)
        return conf_add_partitions(&loader->slurm_conf, scenario, loader->agent_groups, error);
    scenario->slurm->partitions.count = 0;
    for (uint32_t i = 0; i < node_item_count(partitions); i++)
        if (!read_partition(loader, node_item(partitions, i), error)) return false;
    return true;
}

bool read_slurm(Loader *loader, const YamlNode *section, GError **error) {
    Scenario *scenario = loader->scenario;
    SlurmConfig *config = scenario->slurm;
    KeyValue fields[SLURM_KEYS];
    if (!fields_read(section, &slurm_keys, fields, error)) return false;
    const KeyValue *accounts = &fields[SLURM_ACCOUNTS];
    const char *path = accounts->node != NULL ? read_path(loader, accounts->node, error) : "";
    if (path == NULL) return false;
    if (!scenario_is_slurm(scenario)) return true;
    if (accounts->node != NULL &&
        !sacctmgr_dump_read(path, scenario, loader->options->warnings, error))
        return false;
    if ((fields[SLURM_CONF].node != NULL &&
         !conf_set_parameters(&loader->slurm_conf, scenario, loader->options->warnings, error)) ||
        !read_partitions(loader, fields[SLURM_PARTITIONS].node, error))
        return false;
    for (uint32_t i = 0; i < config->partitions.count; i++)
        config->partitions.at[i].logs_whole_nodes =
            config->linear || config->partitions.at[i].exclusive;
    return read_set(loader, fields[SLURM_SET].node, error);
}
