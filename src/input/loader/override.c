/* Names may hold dots (the role a.b, the metric utilization.cpus), so at each step the longest key
 * or name that is there wins. Every node on the path is copied, as an alias may share it. */
#include "input/loader/sections.h"

#include "input/text/limits.h"

#include <string.h>

typedef struct {
    Loader *loader;
    Arena *arena;
    Place place;
    YamlNode *value;
} Change;

/* A role or a framework that an override declared. */
typedef struct {
    const YamlNode *name;
    bool is_role;
} NewEntry;

/* `section` is the key of the node, or of the list that it is in. */
static YamlNode *change_node(const Change *change, const YamlNode *node, const char *section,
                             const char *path, GError **error);

static bool starts_with_step(const char *path, const char *step) {
    size_t length = strlen(step);
    return strncmp(path, step, length) == 0 && (path[length] == '\0' || path[length] == '.');
}

static const char *after_step(const char *path, size_t length) {
    return path[length] == '.' ? path + length + 1 : path + length;
}

/* The keys of an entry of the section, or NULL if it is not a list. */
static const KeyTable *entry_keys(const char *section) {
    static const struct {
        const char *section;
        const KeyTable *keys;
    } lists[] = {{"cluster", &agent_keys},
                 {"roles", &role_keys},
                 {"frameworks", &framework_keys},
                 {"events", &event_keys[EVENT_PAUSE]},
                 {"jobs", &job_keys},
                 {"generate", &generator_keys},
                 {"traces", &trace_keys},
                 {"classes", &class_keys},
                 {"stages", &stage_keys},
                 {"partitions", &partition_keys}};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        if (strcmp(lists[i].section, section) == 0) return lists[i].keys;
    return NULL;
}

static size_t new_metric_length(const char *path) {
    const char *last = strrchr(path, '.');
    return last != NULL && key_find(&bound_keys, last + 1) != NULL ? (size_t)(last - path)
                                                                   : strlen(path);
}

/* `role` and `roles` are one key, and so are `agent` and `agents`. */
static YamlMember *other_spelling(const YamlNode *map, const char *section, const char *key) {
    if (!g_strv_contains((const char *[]){"frameworks", "events", NULL}, section)) return NULL;
    g_autofree char *other =
        g_str_has_suffix(key, "s") ? g_strndup(key, strlen(key) - 1) : g_strconcat(key, "s", NULL);
    return node_member(map, other);
}

static YamlNode *change_map(const Change *change, YamlNode *map, const char *section,
                            const char *path, GError **error) {
    size_t length = strcmp(section, "expect") == 0 ? new_metric_length(path) : strcspn(path, ".");
    NODE_FOREACH (member, map)
        if (starts_with_step(path, member->key)) length = MAX(length, strlen(member->key));
    g_autofree char *key = g_strndup(path, length);
    const char *rest = after_step(path, length);
    YamlMember *old = node_member(map, key);
    if (old == NULL) old = other_spelling(map, section, key);
    if (old != NULL && *rest == '\0' && node_is_null(change->value)) {
        memmove(old, old + 1, sizeof(YamlMember) * (size_t)(map->members + --map->count - old));
        return map;
    }
    YamlNode *value = change_node(change, old == NULL ? NULL : old->value, key, rest, error);
    if (value == NULL) return NULL;
    if (old == NULL) old = node_put(change->arena, map, key, value);
    old->value = value;
    return map;
}

/* What an entry of a list goes by. A generator also goes by its framework. */
static const char *entry_name(const YamlNode *entry, const char *section) {
    if (entry->kind == NODE_SCALAR) return entry->text;
    const YamlNode *name = node_get(entry, "name");
    if (name == NULL) name = node_get(entry, "id");
    if (name == NULL && strcmp(section, "generate") == 0) name = node_get(entry, "framework");
    return name == NULL ? NULL : name->text;
}

static bool is_entry_key(const Change *change, const KeyTable *table, const char *path) {
    g_autofree char *key = g_strndup(path, strcspn(path, "."));
    if (key_find(table, key) != NULL) return true;
    for (const ModelKeys *model = change->loader->options->catalog->models; model->name; model++)
        for (const Setting *setting = model->settings; setting->name != NULL; setting++)
            if (setting_allowed_in(setting, table->scope) && starts_with_step(setting->name, key))
                return true;
    return false;
}

/* A tenant's name ends where one of its keys starts. 0 if the path holds no such key. */
static size_t tenant_name_length(const Change *change, const char *section, const char *path) {
    bool is_role = strcmp(section, "roles") == 0;
    if (!is_role && strcmp(section, "frameworks") != 0) return 0;
    for (const char *dot = strchr(path, '.'); dot != NULL; dot = strchr(dot + 1, '.'))
        if (is_entry_key(change, is_role ? &role_keys : &framework_keys, dot + 1))
            return (size_t)(dot - path);
    return 0;
}

static YamlNode *named_entry(const Change *change, YamlNode *name, const char *key) {
    YamlNode *entry = node_new(change->arena, NODE_MAP, name->place);
    node_put(change->arena, entry, key, name);
    return entry;
}

static bool fail_no_cluster(const Loader *loader, Place place, GError **error) {
    const YamlNode *conf = node_get(node_get(loader->input->tree->root, "slurm"), "conf");
    if (conf != NULL && conf->kind == NODE_SCALAR)
        return fail_at(error, place,
                       "the scenario has no `cluster` to change, as its nodes come from %s; "
                       "`allocsim convert %s` writes a scenario with them in groups",
                       conf->text, conf->text);
    return fail_at(error, place,
                   "the scenario has no `cluster` to change; write one, or get that of a log with "
                   "`allocsim convert LOG --cluster`");
}

bool check_added_cluster(const Loader *loader, const YamlNode *cluster, GError **error) {
    const YamlNode *entry = node_item_count(cluster) > 0 ? node_item(cluster, 0) : NULL;
    return !loader->adds_cluster || entry == NULL || entry->kind != NODE_MAP ||
           node_get(entry, "resources") != NULL || node_get(entry, "path") != NULL ||
           fail_no_cluster(loader, entry->place, error);
}

static bool fail_no_entry(const Change *change, const YamlNode *list, const char *section,
                          const char *step, GError **error) {
    if (list->count == 0 && strcmp(section, "cluster") == 0)
        return fail_no_cluster(change->loader, change->place, error);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    NODE_FOREACH (member, list)
        if (entry_name(member->value, section) != NULL)
            g_ptr_array_add(names, (char *)entry_name(member->value, section));
    g_ptr_array_add(names, NULL);
    g_autofree char *hint = names->len > 1 && !g_ascii_isdigit(step[0])
                                ? suggest(step, (const char *const *)names->pdata)
                                : g_strdup_printf("it has %u, counted from 0", list->count);
    return fail_at(error, change->place, "`%s` has no entry '%s'; %s", section, step, hint);
}

/* As in cluster.count, which needs no position if the list has one entry. */
static bool names_key_of_entry(const Change *change, const YamlNode *list, const char *section,
                               const char *path) {
    const KeyTable *keys = entry_keys(section);
    if (keys == NULL || list->count == 0) return false;
    g_autofree char *key = g_strndup(path, strcspn(path, "."));
    if (keys == &agent_keys && key_find(&file_keys, key) != NULL) return true;
    return is_entry_key(change, keys, path) || node_get(list->members->value, key) != NULL;
}

/* Finds the entry that `path` starts with, or adds it. Position `count` is a new one. */
static bool find_entry(const Change *change, YamlNode *list, const char *section, const char *path,
                       uint32_t *index, size_t *length, GError **error) {
    size_t tenant = tenant_name_length(change, section, path);
    *length = strcspn(path, ".");
    g_autofree char *step = g_strndup(path, tenant > 0 ? tenant : *length);
    guint64 position = 0;
    if (g_ascii_string_to_unsigned(step, 10, 0, list->count, &position, NULL)) {
        *index = (uint32_t)position;
        return true;
    }
    uint32_t matches = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const char *name = entry_name(list->members[i].value, section);
        if (name == NULL || !starts_with_step(path, name) || strlen(name) < MAX(*length, tenant))
            continue;
        matches = strlen(name) > *length ? 1 : matches + 1;
        *length = strlen(name);
        *index = i;
    }
    if (matches > 1)
        return fail_at(error, change->place, "`%s` has %u entries '%s'; choose one by its position",
                       section, matches, step);
    if (matches == 1) return true;
    if (tenant == 0 && names_key_of_entry(change, list, section, path)) {
        *index = 0;
        *length = 0;
        return list->count == 1 ||
               fail_at(error, change->place,
                       "'%s' is a key of an entry, and `%s` has %u; say which, as in %s.0.%s", step,
                       section, list->count, section, path);
    }
    if (tenant == 0 || g_ascii_isdigit(step[0]))
        return fail_no_entry(change, list, section, step, error);
    YamlNode *name = node_new_text(change->arena, step, change->place);
    Loader *loader = change->loader;
    if (loader->new_entries == NULL)
        loader->new_entries = g_array_new(false, false, sizeof(NewEntry));
    g_array_append_vals(loader->new_entries, &(NewEntry){name, strcmp(section, "roles") == 0}, 1);
    *index = list->count;
    *length = tenant;
    node_put(change->arena, list, NULL, named_entry(change, name, "name"));
    return true;
}

static YamlNode *change_list(const Change *change, YamlNode *list, const char *section,
                             const char *path, GError **error) {
    uint32_t index = 0;
    size_t length = 0;
    if (!find_entry(change, list, section, path, &index, &length, error)) return NULL;
    if (index == list->count)
        node_put(change->arena, list, NULL, node_new(change->arena, NODE_MAP, change->place));
    YamlMember *member = &list->members[index];
    const char *rest = after_step(path, length);
    if (*rest == '\0' && node_is_null(change->value)) {
        memmove(member, member + 1, sizeof(YamlMember) * (--list->count - index));
        return list;
    }
    YamlNode *entry = member->value;
    if (entry->kind == NODE_SCALAR && *rest != '\0') {
        bool is_file = strcmp(section, "cluster") == 0 || strcmp(section, "traces") == 0;
        entry = named_entry(change, entry, is_file ? "path" : "name");
    }
    if (*rest == '\0')
        member->value = change->value;
    else if (entry->kind == NODE_MAP)
        member->value = change_map(change, node_copy(change->arena, entry), section, rest, error);
    else
        member->value = change_node(change, entry, "", rest, error);
    return member->value == NULL ? NULL : list;
}

static YamlNode *change_node(const Change *change, const YamlNode *node, const char *section,
                             const char *path, GError **error) {
    if (*path == '\0') return change->value;
    if (node != NULL && node_is_null(node)) node = NULL;
    if (node != NULL && node->kind == NODE_LIST)
        return change_list(change, node_copy(change->arena, node), section, path, error);
    if (entry_keys(section) != NULL) {
        YamlNode *list = node_new(change->arena, NODE_LIST, change->place);
        if (node != NULL) node_put(change->arena, list, NULL, (YamlNode *)node);
        change->loader->adds_cluster |= node == NULL && strcmp(section, "cluster") == 0;
        return change_list(change, list, section, path, error);
    }
    if (node != NULL && node->kind == NODE_SCALAR) node = node_split_pairs(change->arena, node);
    YamlNode *map = node != NULL ? node_copy(change->arena, node)
                                 : node_new(change->arena, NODE_MAP, change->place);
    return change_map(change, map, section, path, error);
}

bool apply_override(Loader *loader, const Override *override, GError **error) {
    YamlTree *tree = loader->input->tree;
    g_autofree char *option = g_strconcat(override->option != NULL ? override->option : "--set",
                                          " ", override->assignment, NULL);
    Change change = {.loader = loader, .arena = &tree->arena, .place = override->place};
    change.place.file =
        arena_text(&tree->arena, change.place.file != NULL ? change.place.file : option);

    const char *equals = strchr(override->assignment, '=');
    g_autofree char *path = g_strndup(override->assignment,
                                      equals == NULL ? 0 : (size_t)(equals - override->assignment));
    g_strstrip(path);
    if (*path == '\0' || *path == '.' || g_str_has_suffix(path, ".") || strstr(path, "..") != NULL)
        return fail_at(error, change.place,
                       "this is not PATH=VALUE; write one such as scheduler.policy=fifo");
    g_auto(GStrv) steps = g_strsplit(path, ".", MAX_NESTING + 1);
    if (g_strv_length(steps) > MAX_NESTING)
        return fail_at(error, change.place, "the path is too deep; the limit is %d", MAX_NESTING);
    YamlTree *value = yaml_tree_parse_at(equals + 1, change.place, error);
    if (value == NULL) return false;
    OWN(&loader->input->owner, value, yaml_tree_free);
    change.value = value->root;
    YamlNode *root = change_node(&change, tree->root, "", path, error);
    if (root != NULL) tree->root = root;
    return root != NULL;
}

static bool role_is_used(const Scenario *scenario, RoleId role) {
    for (uint32_t i = 0; i < scenario->accounts.count; i++)
        if (role_within(&scenario->space->roles, scenario->accounts.at[i].role, role)) return true;
    return false;
}

static bool framework_is_used(const LoadedInput *input, const Scenario *scenario, FrameworkId id) {
    for (uint32_t i = 0; i < input->workload->jobs.count; i++)
        if (scenario->accounts.at[input->workload->jobs.at[i]->account].framework == id)
            return true;
    for (uint32_t i = 0; i < input->generators.count; i++) {
        const Generator *generator = &input->generators.at[i];
        for (uint32_t j = 0; j < generator->account.count; j++)
            if (scenario->accounts.at[generator->account.outcomes[j].whole].framework == id)
                return true;
    }
    return false;
}

bool check_new_entries(const Loader *loader, GError **error) {
    const Scenario *scenario = loader->scenario;
    for (uint32_t i = 0; loader->new_entries != NULL && i < loader->new_entries->len; i++) {
        NewEntry entry = g_array_index(loader->new_entries, NewEntry, i);
        const Names *names =
            entry.is_role ? scenario->space->roles.names : scenario->framework_names;
        uint32_t id = names_find(names, entry.name->text);
        if (id == NO_ID || (entry.is_role ? role_is_used(scenario, id)
                                          : framework_is_used(loader->input, scenario, id)))
            continue;
        g_autoptr(GPtrArray) others = g_ptr_array_new();
        for (uint32_t other = 0; other <= names_count(names); other++)
            if (other != id) g_ptr_array_add(others, (char *)names_list(names)[other]);
        g_autofree char *hint = suggest(entry.name->text, (const char *const *)others->pdata);
        return fail_at(error, entry.name->place, "the scenario has no %s '%s'; %s",
                       entry.is_role ? "role" : "framework", entry.name->text, hint);
    }
    return true;
}
