#include "input/loader/sections.h"

#include "base/hostlist.h"
#include "input/text/limits.h"

#include <string.h>

static bool read_agent_bag(Loader *loader, const YamlNode *node, bool revocable, Bag **shared,
                           GError **error) {
    g_autoptr(Bag) bag = NULL;
    if (node == NULL) return true;
    if (!read_bag(loader, node, &bag, error) || !agent_may_declare(bag, node->place, error))
        return false;
    if (revocable) bag_replace(&bag, bag_revocable(bag));
    *shared = scenario_share_bag(loader->scenario, bag);
    return true;
}

static bool read_attributes(Loader *loader, const YamlNode *node, Attributes *attributes,
                            GError **error) {
    if (node == NULL) return true;
    const YamlNode *pairs = read_pairs(loader, node, "attributes", error);
    if (pairs == NULL) return false;
    Attribute *next = ARENA_NEW(loader->arena, Attribute, pairs->count);
    *attributes = (Attributes){next, pairs->count};
    NODE_FOREACH (member, pairs)
        *next++ = scenario_attribute(loader->scenario, member->key, member->value->text);
    return true;
}

bool read_supply(Loader *loader, const KeyValue *fields, AgentSpec *agent, GError **error) {
    return read_agent_bag(loader, fields[ENTRY_RESOURCES].node, false, &agent->resources, error) &&
           read_agent_bag(loader, fields[ENTRY_REVOCABLE].node, true, &agent->revocable, error) &&
           read_attributes(loader, fields[ENTRY_ATTRIBUTES].node, &agent->attributes, error);
}

/* Entries without a name are agent, agent2, agent3 and so on. */
static char *entry_name(Loader *loader, const KeyValue *name) {
    if (name->text != NULL) return g_strdup(name->text);
    return ++loader->unnamed_entries == 1 ? g_strdup("agent")
                                          : g_strdup_printf("agent%u", loader->unnamed_entries);
}

bool names_known_agents(const Loader *loader, const KeyValue *fields, NameGroup *known) {
    const char *name = fields[ENTRY_NAME].text;
    const KeyValue *count = &fields[ENTRY_COUNT];
    if (name == NULL) return false;
    if (count->node == NULL) return find_group(loader->scenario->agent_names, NULL, name, known);
    const NameGroup *group = g_hash_table_lookup(loader->agent_groups, name);
    if (group == NULL || count->as.integer > group->count) return false;
    *known = (NameGroup){group->first, (uint32_t)count->as.integer};
    return true;
}

/* A group's agents have the names in `hosts`, if that is not NULL, for as long as those last. */
static bool add_agents(Loader *loader, const KeyValue *fields, const GPtrArray *hosts,
                       bool joins_later, NameGroup *added, GError **error) {
    Scenario *scenario = loader->scenario;
    const KeyValue *count = &fields[ENTRY_COUNT];
    *added =
        (NameGroup){scenario->agents.count, count->node != NULL ? (uint32_t)count->as.integer : 1};
    if (added->first + added->count > MAX_AGENTS)
        return fail_at(error, count->place, "there are too many agents; the limit is %d",
                       MAX_AGENTS);
    AgentSpec agent = {
        .rack = NO_ID, .joins_later = joins_later, .place = fields[ENTRY_NAME].place};
    if (fields[ENTRY_RACK].text != NULL)
        agent.rack = names_intern(scenario->racks, fields[ENTRY_RACK].text);
    if (!read_supply(loader, fields, &agent, error)) return false;

    g_autofree char *stem = entry_name(loader, &fields[ENTRY_NAME]);
    if (count->node != NULL &&
        !add_group(loader, loader->agent_groups, stem, *added, agent.place, error))
        return false;
    g_autofree char *name = g_malloc(strlen(stem) + sizeof "-extra-" + NUMBER_TEXT_SIZE);
    char *end = g_stpcpy(name, stem);
    VECTOR_RESERVE(scenario->agents, added->first + added->count);
    uint32_t named = hosts != NULL ? hosts->len : 0;
    for (uint32_t i = 0; i < added->count; i++) {
        if (count->node != NULL && i >= named)
            integer_put(g_stpcpy(end, hosts != NULL ? "-extra-" : "-"), i - named);
        agent.name = i < named ? hosts->pdata[i] : name;
        if (scenario_add_agent(scenario, agent, error) == NO_ID) return false;
    }
    return true;
}

bool read_agent_entry(Loader *loader, const KeyValue *fields, bool joins_later, NameGroup *added,
                      GError **error) {
    return add_agents(loader, fields, NULL, joins_later, added, error);
}

/* Without a `count`, the group has as many agents as it has hosts. */
static bool read_hosts(Loader *loader, KeyValue *fields, GPtrArray **hosts, GError **error) {
    const KeyValue *field = &fields[ENTRY_HOSTS];
    if (field->node == NULL) return true;
    *hosts = hostlist_expand(field->text, MAX_AGENTS, error);
    if (*hosts == NULL) return blame_key("hosts", field->place, error);
    if (fields[ENTRY_COUNT].node == NULL)
        fields[ENTRY_COUNT] = (KeyValue){field->node, field->place, .as.integer = (*hosts)->len};
    return count_named_members(loader, (*hosts)->len, field->place, error);
}

/* With a `limit` other than 0, it stops after that many agents. */
static bool read_written_entries(Loader *loader, const YamlNode *list, uint64_t limit,
                                 GError **error) {
    uint64_t left = limit == 0 ? UINT64_MAX : limit;
    for (uint32_t i = 0; i < node_item_count(list) && left > 0; i++) {
        KeyValue fields[ENTRY_KEYS];
        NameGroup added;
        g_autoptr(GPtrArray) hosts = NULL;
        if (!fields_read(node_item(list, i), &agent_keys, fields, error) ||
            !read_hosts(loader, fields, &hosts, error))
            return false;
        fields[ENTRY_COUNT].as.integer =
            (int64_t)MIN((uint64_t)fields[ENTRY_COUNT].as.integer, left);
        if (!add_agents(loader, fields, hosts, false, &added, error)) return false;
        left -= added.count;
    }
    return true;
}

static bool read_file_agents(Loader *loader, const YamlNode *entry, GError **error) {
    TraceOptions options;
    const TraceFormat *format = read_file_entry(loader, entry, &options, error);
    if (format == NULL) return false;
    if (options.split.count > 0)
        return fail_at(error, options.split.at->place, "`split` is for jobs; remove it here");
    if (!trace_format_is_yaml(format))
        return trace_read_agents(format, &options, loader->scenario, loader->options->warnings,
                                 error);

    YamlTree *tree = yaml_tree_read_encoded(options.path, options.encoding.text, error);
    if (tree == NULL) return false;
    OWN(&loader->input->owner, tree, yaml_tree_free);
    const YamlNode *section = node_get(tree->root, "cluster");
    return read_written_entries(loader, section != NULL ? section : tree->root, options.limit,
                                error);
}

static gboolean is_group_from(gpointer name G_GNUC_UNUSED, gpointer group, gpointer first) {
    return ((const NameGroup *)group)->first >= *(const AgentId *)first;
}

static bool read_cluster_file(Loader *loader, const YamlNode *entry, GError **error) {
    KeyValue fields[FILE_KEYS]; /* Without those that only a trace has. */
    AgentId first = loader->scenario->agents.count;
    const YamlNode *count = node_get(entry, "count");
    if (count != NULL)
        return fail_at(error, count->place,
                       "a file of agents has no `count`; `limit` takes its first so many, and "
                       "`allocsim convert FILE --cluster` writes them in groups");
    if (!fields_read(entry, &file_keys, fields, error) || !read_file_agents(loader, entry, error))
        return false;
    if (!fields[FILE_SHUFFLE].as.flag) return true;
    /* A group is a range of ids, which its members no longer are. */
    g_hash_table_foreach_remove(loader->agent_groups, is_group_from, &first);
    scenario_shuffle_agents(loader->scenario, first);
    return true;
}

bool read_cluster(Loader *loader, const YamlNode *cluster, GError **error) {
    for (uint32_t i = 0; i < node_item_count(cluster); i++) {
        const YamlNode *entry = node_item(cluster, i);
        bool is_file = entry->kind == NODE_SCALAR || node_member(entry, "path") != NULL;
        if (entry->kind == NODE_LIST) return expect_map(entry, "a cluster entry", error);
        if (!(is_file ? read_cluster_file(loader, entry, error)
                      : read_written_entries(loader, entry, 0, error)))
            return false;
    }
    return true;
}
