/* `events`. */
#include "input/loader/sections.h"

#include <string.h>

static bool read_event_fields(const YamlNode *entry, KeyValue *fields, GError **error) {
    if (!expect_map(entry, "an event", error)) return false;
    const YamlNode *word = node_get(entry, "do");
    unsigned kind = 0;
    if (word == NULL)
        return fail_at(error, entry->place,
                       "the event has no `do`; add one such as do: fail_agent");
    return expect_scalar(word, "do", error) &&
           expect_choice(word->text, word->place, "do", event_names, &kind, error) &&
           fields_read(entry, &event_keys[kind], fields, error);
}

/* An agent that comes back keeps its id, and is not declared again: `*added` stays empty. */
static bool declare_added(Loader *loader, const KeyValue *fields, NameGroup *added,
                          GError **error) {
    Time at = fields[ENTRY_AT].as.time;
    NameGroup known;
    if (!names_known_agents(loader, fields, &known)) {
        if (!read_agent_entry(loader, fields, true, added, error)) return false;
        while (loader->joins_at.count < added->first + added->count)
            VECTOR_PUSH(loader->joins_at, at);
        return true;
    }
    for (AgentId id = known.first; id < known.first + known.count; id++)
        if (loader->scenario->agents.at[id].joins_later)
            loader->joins_at.at[id] = MIN(loader->joins_at.at[id], at);
    return count_named_members(loader, known.count, fields[ENTRY_NAME].place, error);
}

bool read_added_agents(Loader *loader, const YamlNode *events, GError **error) {
    loader->added_agents = ARENA_NEW(loader->arena, NameGroup, node_item_count(events));
    for (uint32_t i = 0; i < node_item_count(events); i++) {
        KeyValue fields[ENTRY_KEYS] = {0};
        if (!read_event_fields(node_item(events, i), fields, error)) return false;
        if (fields[ENTRY_DO].as.choice == EVENT_ADD_AGENT &&
            !declare_added(loader, fields, &loader->added_agents[i], error))
            return false;
    }
    return true;
}

static bool fail_unknown(const YamlNode *name, const char *noun, const Names *names,
                         GHashTable *groups, GError **error) {
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    g_autoptr(GList) group_names = g_list_sort(g_hash_table_get_keys(groups), (GCompareFunc)strcmp);
    for (const GList *at = group_names; at != NULL; at = at->next) g_ptr_array_add(known, at->data);
    for (uint32_t i = 0; i <= names_count(names); i++)
        g_ptr_array_add(known, (char *)names_list(names)[i]);
    g_autofree char *hint = suggest(name->text, (const char *const *)known->pdata);
    return fail_at(error, name->place, "there is no %s '%s'; %s", noun, name->text, hint);
}

/* Whether the agent is there when the event happens. Of two at one instant, file order decides. */
static bool has_joined(const Loader *loader, AgentId agent, const Event *event,
                       AgentId added_so_far) {
    if (!loader->scenario->agents.at[agent].joins_later) return true;
    Time joins = loader->joins_at.at[agent];
    return joins < event->at || (joins == event->at && agent < added_so_far);
}

static bool add_named_agents(Loader *loader, const YamlNode *name, const Event *event,
                             AgentId added_so_far, GArray *ids, GError **error) {
    const Scenario *scenario = loader->scenario;
    bool may_be_early = event->kind == EVENT_WHITELIST || event->framework != NO_ID;
    NameGroup group;
    RackId rack = NO_ID;
    if (!find_group(scenario->agent_names, loader->agent_groups, name->text, &group)) {
        rack = names_find(scenario->racks, name->text);
        group = (NameGroup){0, scenario->agents.count};
        if (rack == NO_ID)
            return fail_unknown(name, "agent", scenario->agent_names, loader->agent_groups, error);
    }
    guint before = ids->len;
    for (AgentId id = group.first; id < group.first + group.count; id++) {
        if (rack != NO_ID && scenario->agents.at[id].rack != rack) continue;
        if (may_be_early || has_joined(loader, id, event, added_so_far))
            g_array_append_val(ids, id);
        else if (rack == NO_ID)
            return fail_at(error, name->place,
                           "the agent '%s' has not joined yet; put this after its `add_agent`",
                           scenario->agents.at[id].name);
    }
    return count_named_members(loader, ids->len - before, name->place, error);
}

static bool read_targets(Loader *loader, const YamlNode *list, NameGroup added,
                         AgentId added_so_far, Event *event, GError **error) {
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(AgentId));
    for (AgentId id = added.first; id < added.first + added.count; id++)
        g_array_append_val(ids, id);
    for (uint32_t i = 0; i < node_item_count(list); i++)
        if (!add_named_agents(loader, node_item(list, i), event, added_so_far, ids, error))
            return false;
    sort_distinct_ids(ids);
    event->agents = keep_array(loader->arena, ids);
    event->agent_count = ids->len;
    event->all_agents = event->kind == EVENT_WHITELIST && list == NULL;
    return true;
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const YamlMember *)a)->key, ((const YamlMember *)b)->key);
}

static bool read_labels(Loader *loader, const YamlNode *node, const char **labels, GError **error) {
    const YamlNode *pairs = read_pairs(loader, node, "labels", error);
    if (pairs == NULL) return false;
    YamlNode *sorted = node_copy(loader->arena, pairs);
    qsort(sorted->members, sorted->count, sizeof(YamlMember), by_key);
    g_autoptr(GString) text = g_string_new(NULL);
    NODE_FOREACH (member, sorted)
        g_string_append_printf(text, "%s%s=%s", text->len > 0 ? "," : "", member->key,
                               member->value->text);
    *labels = text->len > 0 ? arena_text(loader->arena, text->str) : NULL;
    return true;
}

static bool read_operation(Loader *loader, const KeyValue *fields, Event *event, GError **error) {
    static const OperationKind kinds[] = {
        [EVENT_RESERVE] = OPERATION_RESERVE,
        [EVENT_UNRESERVE] = OPERATION_UNRESERVE,
        [EVENT_CREATE_VOLUME] = OPERATION_CREATE_VOLUME,
        [EVENT_DESTROY_VOLUME] = OPERATION_DESTROY_VOLUME,
    };
    Scenario *scenario = loader->scenario;
    if (event->framework == NO_ID && fields[ENTRY_AGENT].node == NULL)
        return fail_at(
            error, event->place,
            "`%s` has no `agent`; name one, or a `framework` that makes it from an offer",
            event_names[event->kind]);
    g_autoptr(Bag) resources = NULL;
    const YamlNode *written = fields[ENTRY_RESOURCES].node;
    if (written != NULL && !read_bag(loader, written, &resources, error)) return false;
    BAG_FOREACH (entry, resources) note_asked(loader, entry->resource, written->place);
    Operation *operation = &event->operation;
    *operation = (Operation){.kind = kinds[event->kind],
                             .resources = scenario_share_bag(scenario, resources),
                             .role = NO_ID,
                             .principal = arena_text(loader->arena, fields[ENTRY_PRINCIPAL].text),
                             .volume = arena_text(loader->arena, fields[ENTRY_VOLUME].text)};
    if (fields[ENTRY_ROLE].node != NULL) {
        operation->role = read_role_name(loader, fields[ENTRY_ROLE].node, error);
        if (operation->role == NO_ID) return false;
    } else if (event->framework != NO_ID && bag_is_plain(resources)) {
        AccountId first = scenario_subscribe(scenario, event->framework, NO_ID);
        operation->role = scenario->accounts.at[first].role;
    }
    if (fields[ENTRY_LABELS].node != NULL &&
        !read_labels(loader, fields[ENTRY_LABELS].node, &operation->labels, error))
        return false;
    return operation_check(scenario->space, operation, error) || error_locate(error, event->place);
}

static bool read_resize(Loader *loader, const KeyValue *fields, Event *event, GError **error) {
    AgentSpec agent = {0};
    if (!read_supply(loader, fields, &agent, error)) return false;
    event->resources = agent.resources;
    event->revocable = agent.revocable;
    event->attributes = agent.attributes;
    event->sets_resources = fields[ENTRY_RESOURCES].node != NULL;
    event->sets_revocable = fields[ENTRY_REVOCABLE].node != NULL;
    event->sets_attributes = fields[ENTRY_ATTRIBUTES].node != NULL;
    return event->sets_resources || event->sets_revocable || event->sets_attributes ||
           fail_at(error, event->place,
                   "`update_agent` changes nothing; give `resources`, `revocable` or `attributes`");
}

static bool read_window(const KeyValue *fields, Event *event, GError **error) {
    event->start = fields[ENTRY_START].node != NULL ? fields[ENTRY_START].as.time : event->at;
    event->duration = fields[ENTRY_DURATION].as.time;
    return event->start >= event->at ||
           fail_at(error, fields[ENTRY_START].place,
                   "the maintenance starts before it is announced; `start` is a time of the run, "
                   "at or after `at`");
}

static bool read_role_change(Loader *loader, const KeyValue *fields, Event *event, GError **error) {
    const KeyValue *name = &fields[ENTRY_ROLE];
    const Names *roles = loader->scenario->space->roles.names;
    if (names_find(roles, name->text) == NO_ID) {
        g_autofree char *hint = suggest(name->text, names_list(roles));
        warn_at(loader->options->warnings, name->place, "nothing else names the role '%s'; %s",
                name->text, hint);
    }
    event->role = read_role_name(loader, name->node, error);
    event->weight = fields[ENTRY_WEIGHT].as.number;
    return event->role != NO_ID &&
           read_quotas(loader, fields, &event->guarantee, &event->limit, error);
}

static bool read_new_roles(Loader *loader, const YamlNode *roles, Event *event, GError **error) {
    AccountId *accounts = ARENA_NEW(loader->arena, AccountId, node_item_count(roles));
    event->accounts = accounts;
    for (uint32_t i = 0; i < node_item_count(roles); i++) {
        RoleId role = read_role_name(loader, node_item(roles, i), error);
        if (role == NO_ID) return false;
        AccountId account = scenario_account(loader->scenario, event->framework, role);
        uint32_t seen = 0;
        while (seen < event->account_count && accounts[seen] != account) seen++;
        if (seen == event->account_count) accounts[event->account_count++] = account;
    }
    return true;
}

/* An event that names several frameworks becomes an event for each. */
static bool add_event(Loader *loader, const KeyValue *fields, Event event, NameGroup added,
                      AgentId added_so_far, GError **error) {
    bool read = read_targets(loader, fields[ENTRY_AGENT].node, added, added_so_far, &event, error);
    if (!read) return false;
    if (event_is_operation(&event))
        read = read_operation(loader, fields, &event, error);
    else if (event.kind == EVENT_UPDATE_AGENT)
        read = read_resize(loader, fields, &event, error);
    else if (event.kind == EVENT_MAINTENANCE)
        read = read_window(fields, &event, error);
    else if (event.kind == EVENT_SET_WEIGHT || event.kind == EVENT_SET_QUOTA)
        read = read_role_change(loader, fields, &event, error);
    else if (event.kind == EVENT_UPDATE_FRAMEWORK)
        read = read_new_roles(loader, fields[ENTRY_ROLE].node, &event, error);
    if (read) VECTOR_PUSH(loader->scenario->events, event);
    return read;
}

/* The engine adds an agent as it was first declared, so an update follows if the entry differs. */
static bool add_return(Loader *loader, const KeyValue *fields, Event event, NameGroup known,
                       GError **error) {
    Scenario *scenario = loader->scenario;
    const KeyValue *rack = &fields[ENTRY_RACK];
    const AgentSpec *first = &scenario->agents.at[known.first];
    const char *first_rack = names_text(scenario->racks, first->rack);
    if (rack->node != NULL && strcmp(rack->text, first_rack) != 0)
        return fail_at(error, rack->place,
                       "the agent '%s' is in the rack '%s' already; keep that, or use a new name",
                       first->name, first_rack);
    if (!read_targets(loader, NULL, known, 0, &event, error)) return false;
    VECTOR_PUSH(scenario->events, event);
    if (!read_resize(loader, fields, &event, error)) return false;
    if (bag_equal(event.resources, first->resources) &&
        bag_equal(event.revocable, first->revocable) &&
        attributes_equal(event.attributes, first->attributes))
        return true;
    event.kind = EVENT_UPDATE_AGENT;
    event.sets_resources = event.sets_revocable = event.sets_attributes = true;
    VECTOR_PUSH(scenario->events, event);
    return true;
}

static bool read_event(Loader *loader, const YamlNode *entry, NameGroup added, AgentId added_so_far,
                       GError **error) {
    const Names *names = loader->scenario->framework_names;
    KeyValue fields[ENTRY_KEYS] = {0};
    if (!read_event_fields(entry, fields, error)) return false;
    Event event = {.at = fields[ENTRY_AT].as.time,
                   .kind = (EventKind)fields[ENTRY_DO].as.choice,
                   .place = entry->place,
                   .framework = NO_ID,
                   .role = NO_ID};
    const KeyTable *table = &event_keys[event.kind];
    if (table->open && !read_entry_settings(loader, entry, table, &event.settings, error))
        return false;
    if (event.kind == EVENT_ADD_AGENT && added.count == 0 &&
        names_known_agents(loader, fields, &added) && added.count > 0)
        return add_return(loader, fields, event, added, error);
    const YamlNode *frameworks = fields[ENTRY_FRAMEWORK].node;
    if (frameworks == NULL) return add_event(loader, fields, event, added, added_so_far, error);
    for (uint32_t i = 0; i < node_item_count(frameworks); i++) {
        const YamlNode *name = node_item(frameworks, i);
        NameGroup group;
        if (!find_group(names, loader->framework_groups, name->text, &group))
            return fail_unknown(name, "framework", names, loader->framework_groups, error);
        /* Each is a whole event, and so weighs as much as many names. */
        if (!count_named_members(loader, (uint64_t)group.count * 20, name->place, error))
            return false;
        for (event.framework = group.first; event.framework < group.first + group.count;
             event.framework++)
            if (!add_event(loader, fields, event, added, added_so_far, error)) return false;
    }
    return true;
}

bool read_events(Loader *loader, const YamlNode *events, GError **error) {
    g_assert(loader->added_agents != NULL);
    AgentId added_so_far = 0;
    for (uint32_t i = 0; i < node_item_count(events); i++) {
        NameGroup added = loader->added_agents[i];
        if (!read_event(loader, node_item(events, i), added, added_so_far, error)) return false;
        added_so_far = MAX(added_so_far, added.first + added.count);
    }
    return true;
}

bool check_added_agents(const Scenario *scenario, GError **error) {
    g_autofree bool *present = g_new(bool, scenario->agents.count);
    for (AgentId id = 0; id < scenario->agents.count; id++)
        present[id] = !scenario->agents.at[id].joins_later;
    for (uint32_t i = 0; i < scenario->events.count; i++) {
        const Event *event = &scenario->events.at[i];
        bool adds = event->kind == EVENT_ADD_AGENT;
        if (!adds && event->kind != EVENT_REMOVE_AGENT) continue;
        for (uint32_t j = 0; j < event->agent_count; j++) {
            AgentId id = event->agents[j];
            if (adds && present[id])
                return fail_at(error, event->place,
                               "there is an agent '%s' already at that time; rename one, or put a "
                               "`remove_agent` before this",
                               scenario->agents.at[id].name);
            present[id] = adds;
        }
    }
    return true;
}
