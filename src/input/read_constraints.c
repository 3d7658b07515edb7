/* `prefer` and `require`. Equal constraints share one copy in the scenario. */
#include "input/loader.h"

#include <stddef.h>
#include <string.h>

static int compare_ids(gconstpointer a, gconstpointer b) {
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

void sort_distinct_ids(GArray *ids) {
    g_array_sort(ids, compare_ids);
    uint32_t *at = (uint32_t *)ids->data;
    guint kept = 0;
    for (guint i = 0; i < ids->len; i++)
        if (kept == 0 || at[i] != at[kept - 1]) at[kept++] = at[i];
    g_array_set_size(ids, kept);
}

static void read_prefer(Loader *loader, const Node *list, GArray *agents, GArray *racks) {
    const Scenario *scenario = loader->scenario;
    for (uint32_t i = 0; i < node_item_count(list); i++) {
        const Node *name = node_item(list, i);
        RackId rack = names_find(scenario->racks, name->text);
        Group group;
        bool found = find_group(scenario->agent_names, loader->agent_groups, name->text, &group);
        /* A group is often named after its rack, and then the rack is meant. */
        if (rack != NO_ID && names_find(scenario->agent_names, name->text) == NO_ID) {
            g_array_append_val(racks, rack);
        } else if (found) {
            for (AgentId id = group.first; id < group.first + group.count; id++)
                g_array_append_val(agents, id);
            if (agents->len > scenario->agents.count) sort_distinct_ids(agents);
        } else if (loader->unknown_prefers++ == 0) {
            loader->unknown_prefer = arena_text(loader->arena, name->text);
            loader->unknown_prefer_place = name->place;
        }
    }
    sort_distinct_ids(agents);
    sort_distinct_ids(racks);
}

static bool read_require(Loader *loader, const Node *node, GArray *require, GError **error) {
    if (node->kind == NODE_SCALAR) node = read_pairs(loader, node, "require", error);
    if (node == NULL || !expect_map(node, "require", error)) return false;
    NODE_FOREACH (member, node) {
        if (!expect_value(member, error)) return false;
        if (node_item_count(member->value) == 0)
            return fail_at(error, member->value->place, "`%s` allows no value; list at least one",
                           member->key);
        for (uint32_t i = 0; i < node_item_count(member->value); i++) {
            const Node *value = node_item(member->value, i);
            if (!expect_scalar(value, member->key, error)) return false;
            Attribute attribute = {.name = names_intern(loader->scenario->words, member->key)};
            attribute.value = names_intern(loader->scenario->words, value->text);
            g_array_append_val(require, attribute);
        }
    }
    return true;
}

const void *keep_array(Loader *loader, GArray *array) {
    if (array->len == 0) return NULL;
    size_t size = (size_t)array->len * g_array_get_element_size(array);
    return memcpy(arena_take(loader->arena, size, _Alignof(max_align_t)), array->data, size);
}

static GBytes *identity_of(GArray *const parts[3]) {
    GByteArray *bytes = g_byte_array_new();
    for (size_t i = 0; i < 3; i++) {
        g_byte_array_append(bytes, (const guint8 *)&parts[i]->len, sizeof parts[i]->len);
        g_byte_array_append(bytes, (const guint8 *)parts[i]->data,
                            parts[i]->len * g_array_get_element_size(parts[i]));
    }
    return g_byte_array_free_to_bytes(bytes);
}

bool read_constraints(Loader *loader, const Field *fields, const Constraints **constraints,
                      GError **error) {
    *constraints = NULL;
    if (fields[JOB_PREFER].node == NULL && fields[JOB_REQUIRE].node == NULL) return true;
    g_autoptr(GArray) agents = g_array_new(false, false, sizeof(AgentId));
    g_autoptr(GArray) racks = g_array_new(false, false, sizeof(RackId));
    g_autoptr(GArray) require = g_array_new(false, false, sizeof(Attribute));
    read_prefer(loader, fields[JOB_PREFER].node, agents, racks);
    if (fields[JOB_REQUIRE].node != NULL &&
        !read_require(loader, fields[JOB_REQUIRE].node, require, error))
        return false;
    if (agents->len + racks->len + require->len == 0) return true;

    g_autoptr(GBytes) identity = identity_of((GArray *[]){agents, racks, require});
    *constraints = g_hash_table_lookup(loader->constraints, identity);
    if (*constraints != NULL) return true;
    if (!count_named_members(loader, agents->len, fields[JOB_PREFER].place, error)) return false;
    Constraints *kept = ARENA_NEW(loader->arena, Constraints, 1);
    *kept = (Constraints){.require = {keep_array(loader, require), require->len},
                          .agents = keep_array(loader, agents),
                          .racks = keep_array(loader, racks),
                          .agent_count = agents->len,
                          .rack_count = racks->len};
    g_hash_table_insert(loader->constraints, g_steal_pointer(&identity), kept);
    *constraints = kept;
    return true;
}

void warn_of_unknown_prefers(const Loader *loader) {
    if (loader->unknown_prefers == 0) return;
    g_autofree char *hint =
        suggest(loader->unknown_prefer, names_list(loader->scenario->agent_names));
    warn_at(loader->options->warnings, loader->unknown_prefer_place,
            "`prefer` names '%s', which is no agent or rack, so it is left out (%" G_GUINT64_FORMAT
            " in all); %s",
            loader->unknown_prefer, loader->unknown_prefers, hint);
}
