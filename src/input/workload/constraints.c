#include "input/workload/constraints.h"

#include "input/text/limits.h"

#include <stddef.h>
#include <string.h>

bool find_group(const Names *names, GHashTable *groups, const char *name, NameGroup *group) {
    *group = (NameGroup){names_find(names, name), 1};
    if (group->first != NO_ID) return true;
    const NameGroup *found = groups != NULL ? g_hash_table_lookup(groups, name) : NULL;
    if (found != NULL) *group = *found;
    return found != NULL;
}

bool check_named_members(uint64_t members, Place place, GError **error) {
    return members <= MAX_NAMED_MEMBERS ||
           fail_at(error, place,
                   "the groups named up to here stand for over %d members; name fewer or "
                   "smaller ones",
                   MAX_NAMED_MEMBERS);
}

static int compare_ids(gconstpointer a, gconstpointer b) {
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

void sort_distinct_ids(GArray *ids) {
    uint32_t *at = (uint32_t *)ids->data;
    guint kept = MIN(ids->len, 1);
    while (kept < ids->len && at[kept - 1] < at[kept]) kept++;
    if (kept == ids->len) return;
    g_array_sort(ids, compare_ids);
    kept = 1;
    for (guint i = 1; i < ids->len; i++)
        if (at[i] != at[kept - 1]) at[kept++] = at[i];
    g_array_set_size(ids, kept);
}

const void *keep_array(Arena *arena, GArray *array) {
    if (array->len == 0) return NULL;
    size_t size = (size_t)array->len * g_array_get_element_size(array);
    return memcpy(arena_take(arena, size, _Alignof(max_align_t)), array->data, size);
}

ConstraintBuilder constraint_builder(Scenario *scenario) {
    return (ConstraintBuilder){
        .scenario = scenario,
        .agents = g_array_new(false, false, sizeof(AgentId)),
        .racks = g_array_new(false, false, sizeof(RackId)),
        .require = g_array_new(false, false, sizeof(Attribute)),
        .kept =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL),
    };
}

void constraint_builder_clear(ConstraintBuilder *builder) {
    g_clear_pointer(&builder->agents, g_array_unref);
    g_clear_pointer(&builder->racks, g_array_unref);
    g_clear_pointer(&builder->require, g_array_unref);
    g_clear_pointer(&builder->kept, g_hash_table_unref);
}

bool constraint_builder_prefer(ConstraintBuilder *builder, const char *name) {
    const Scenario *scenario = builder->scenario;
    builder->is_used = true;
    RackId rack = names_find(scenario->racks, name);
    /* A group is often named after its rack, and then the rack is meant. */
    if (rack != NO_ID && names_find(scenario->agent_names, name) == NO_ID) {
        g_array_append_val(builder->racks, rack);
        return true;
    }
    NameGroup group;
    if (!find_group(scenario->agent_names, builder->agent_groups, name, &group)) return false;
    guint before = builder->agents->len;
    g_array_set_size(builder->agents, before + group.count);
    for (uint32_t i = 0; i < group.count; i++)
        g_array_index(builder->agents, AgentId, before + i) = group.first + i;
    if (builder->agents->len > 2 * scenario->agents.count) sort_distinct_ids(builder->agents);
    return true;
}

void constraint_builder_require(ConstraintBuilder *builder, Attribute attribute) {
    builder->is_used = true;
    g_array_append_val(builder->require, attribute);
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

static const Constraints *keep_constraints(ConstraintBuilder *builder) {
    Arena *arena = &builder->scenario->arena;
    Constraints *kept = ARENA_NEW(arena, Constraints, 1);
    *kept = (Constraints){.require = {keep_array(arena, builder->require), builder->require->len},
                          .agents = keep_array(arena, builder->agents),
                          .racks = keep_array(arena, builder->racks),
                          .agent_count = builder->agents->len,
                          .rack_count = builder->racks->len};
    builder->kept_agents += kept->agent_count;
    return kept;
}

bool constraint_builder_finish(ConstraintBuilder *builder, Place place,
                               const Constraints **constraints, GError **error) {
    GArray *const parts[] = {builder->agents, builder->racks, builder->require};
    *constraints = NULL;
    if (builder->agents->len + builder->racks->len + builder->require->len == 0) return true;
    sort_distinct_ids(builder->agents);
    sort_distinct_ids(builder->racks);
    g_autoptr(GBytes) identity = identity_of(parts);
    *constraints = g_hash_table_lookup(builder->kept, identity);
    if (*constraints == NULL) {
        *constraints = keep_constraints(builder);
        g_hash_table_insert(builder->kept, g_steal_pointer(&identity), (Constraints *)*constraints);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) g_array_set_size(parts[i], 0);
    return check_named_members(builder->kept_agents, place, error);
}
