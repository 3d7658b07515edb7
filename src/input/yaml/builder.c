#include "input/yaml/builder.h"

#include "base/inlining.h"
#include "input/text/limits.h"

#include <string.h>

enum { BYTES_PER_WEIGHT = 64, FEW_KEYS = 24 };

/* Stands for the key `<<` until it is merged. It is told from a quoted "<<" by its address. */
static const char merge_key[] = "<<";

/* `path` is what is left of the sink's path, or NULL if this node is not on it. */
static inline YamlNode *build(YamlBuilder *builder, const char *const *path, GError **error);

static inline Place here(const YamlBuilder *builder) {
    return yaml_events_place(&builder->events);
}

static inline bool hold(YamlBuilder *builder, uint64_t weight, GError **error) {
    builder->held += weight;
    return builder->held <= MAX_TREE_NODES ||
           fail_at(error, here(builder),
                   "this holds more than %d values, with its aliases expanded; use `count`, "
                   "`tasks` or a trace for things that repeat",
                   MAX_TREE_NODES);
}

static inline YamlNode *new_node(YamlBuilder *builder, YamlKind kind) {
    YamlNode *node = ARENA_NEW(builder->arena, YamlNode, 1);
    node->kind = kind;
    node->place = here(builder);
    node->lasting = builder->arena == builder->lasting;
    return node;
}

/* No-break spaces come with text that is copied from a web page or a word processor, and YAML takes
 * one for a letter. This gives an unquoted text as it looks: with none at its ends, and with plain
 * spaces if it starts with a digit. It fails, with no place, if YAML itself needs a space there. */
static bool mend_no_break_spaces(char *text, bool is_key, GError **error) {
    enum { WIDTH = sizeof NO_BREAK_SPACE - 1 };
    size_t word = strspn(text, "abcdefghijklmnopqrstuvwxyz_");
    bool follows_key = word > 0 && g_str_has_prefix(text + word, ":" NO_BREAK_SPACE);
    if (follows_key || g_str_has_prefix(text, "-" NO_BREAK_SPACE) ||
        (is_key && g_str_has_prefix(text, NO_BREAK_SPACE)))
        return fail(error, "YAML takes a no-break space (U+00A0) for a letter; retype the spaces "
                           "on this line");
    while (g_str_has_suffix(text, NO_BREAK_SPACE)) text[strlen(text) - WIDTH] = '\0';
    const char *from = text;
    while (g_str_has_prefix(from, NO_BREAK_SPACE)) from += WIDTH;
    bool is_amount = g_ascii_isdigit(*from);
    for (char *to = text; (*to = *from) != '\0'; to++, from++) {
        if (!is_amount || strncmp(from, NO_BREAK_SPACE, WIDTH) != 0) continue;
        *to = ' ';
        from += WIDTH - 1;
    }
    g_strstrip(text);
    return true;
}

static inline const char *scalar_text(YamlBuilder *builder, bool is_key, GError **error) {
    const char *text = (const char *)builder->events.event.data.scalar.value;
    size_t length = builder->events.event.data.scalar.length;
    yaml_scalar_style_t style = builder->events.event.data.scalar.style;
    if (length > MAX_VALUE_BYTES)
        return fail_null_at(error, here(builder), "a value is too long; the limit is %d bytes",
                            MAX_VALUE_BYTES);
    /* Only an escape can write one. */
    if (style == YAML_DOUBLE_QUOTED_SCALAR_STYLE && strlen(text) != length)
        return fail_null_at(error, here(builder), "a value holds a NUL character; remove it");
    if (builder->events.file != NULL && !builder->holds_secrets &&
        text_file_garbled(builder->events.file, text))
        return fail_null_at(error, here(builder),
                            "'%s' is not UTF-8; save the file as UTF-8, or name the `encoding:` of "
                            "a trace or a cluster file",
                            text);
    builder->held += length / BYTES_PER_WEIGHT;
    char *kept = memcpy(arena_take(builder->arena, length + 1, 1), text, length);
    if (G_UNLIKELY(builder->events.may_have_no_break) && style == YAML_PLAIN_SCALAR_STYLE &&
        !mend_no_break_spaces(kept, is_key, error)) {
        error_locate(error, here(builder));
        return NULL;
    }
    return kept;
}

static inline YamlNode *build_scalar(YamlBuilder *builder, GError **error) {
    const yaml_event_t *event = &builder->events.event;
    const char *tag = (const char *)event->data.scalar.tag;
    YamlNode *node = new_node(builder, NODE_SCALAR);
    node->quoted = event->data.scalar.style != YAML_PLAIN_SCALAR_STYLE ||
                   (tag != NULL && strcmp(tag, YAML_STR_TAG) == 0);
    node->text = scalar_text(builder, false, error);
    return node->text == NULL ? NULL : node;
}

static YamlNode *follow_alias(YamlBuilder *builder, GError **error) {
    const char *name = (const char *)builder->events.event.data.alias.anchor;
    YamlNode *node = builder->anchors == NULL ? NULL : g_hash_table_lookup(builder->anchors, name);
    if (builder->holds_secrets) name = "NAME";
    if (node == NULL)
        return fail_null_at(error, here(builder),
                            "*%s has no anchor that ends before it; write &%s on an earlier value, "
                            "or put the text in quotes",
                            name, name);
    builder->aliased += node->weight;
    if (builder->aliased > MAX_ALIAS_NODES + builder->written * MAX_ALIAS_GROWTH)
        return fail_null_at(error, here(builder),
                            "aliases expand to more than %d values and %d times the file; use "
                            "`tasks` or a generator for things that repeat",
                            MAX_ALIAS_NODES, MAX_ALIAS_GROWTH);
    return hold(builder, node->weight, error) ? node : NULL;
}

/* Moves the open members from `first` on into the node. */
static YamlNode *close_node(YamlBuilder *builder, YamlNode *node, uint32_t first) {
    node->count = builder->open_members.count - first;
    node->members = ARENA_NEW(builder->arena, YamlMember, MAX(node->count, 1));
    if (node->count > 0)
        memcpy(node->members, builder->open_members.at + first, sizeof(YamlMember) * node->count);
    builder->open_members.count = first;
    return node;
}

static bool hand_over_item(YamlBuilder *builder, YamlNode *list, GError **error) {
    Arena *outer = builder->arena;
    uint64_t held = builder->held;
    arena_reset(&builder->scratch);
    builder->arena = &builder->scratch;
    builder->held = 0;
    const YamlNode *item = build(builder, NULL, error);
    builder->arena = outer;
    builder->held = held;
    return item != NULL && builder->sink->take(builder->sink, list, item, error);
}

static YamlNode *build_list(YamlBuilder *builder, const char *const *path, GError **error) {
    bool streams =
        path != NULL && (*path == NULL || (builder->depth == 1 && builder->sink->takes_root));
    YamlNode *list = new_node(builder, NODE_LIST);
    uint32_t first = builder->open_members.count;
    while (yaml_events_next(&builder->events, error)) {
        if (builder->events.event.type == YAML_SEQUENCE_END_EVENT)
            return close_node(builder, list, first);
        if (streams) {
            if (!hand_over_item(builder, list, error)) return NULL;
            continue;
        }
        YamlNode *item = build(builder, NULL, error);
        if (item == NULL) return NULL;
        VECTOR_PUSH(builder->open_members, (YamlMember){.place = item->place, .value = item});
    }
    return NULL;
}

static bool fail_repeated_key(const YamlMember *first, const YamlMember *again, GError **error) {
    if (first->place.line == again->place.line)
        return fail_at(error, again->place, "the key '%s' is written twice; keep one", again->key);
    return fail_at(error, again->place, "the key '%s' is written twice, first on line %u; keep one",
                   again->key, first->place.line);
}

static bool check_few_keys(const YamlMember *members, uint32_t count, GError **error) {
    for (const YamlMember *b = members; b < members + count; b++)
        for (const YamlMember *a = members; a < b; a++)
            if (a->key[0] == b->key[0] && strcmp(a->key, b->key) == 0)
                return fail_repeated_key(a, b, error);
    return true;
}

static bool merge_into(YamlBuilder *builder, const YamlNode *source, GHashTable *keys,
                       GError **error) {
    if (source->kind != NODE_MAP)
        return fail_at(error, source->place, "`<<` merges mappings; write `<<: *name`");
    NODE_FOREACH (member, source) {
        if (g_hash_table_contains(keys, member->key)) continue;
        g_hash_table_insert(keys, (char *)member->key, (YamlMember *)member);
        VECTOR_PUSH(builder->open_members, *member);
    }
    return true;
}

/* The mapping's own keys win over merged ones, and those of an earlier mapping over a later. */
static bool merge_and_check_keys(YamlBuilder *builder, YamlNode *map, GError **error) {
    g_autoptr(GHashTable) keys = g_hash_table_new(g_str_hash, g_str_equal);
    NODE_FOREACH (member, map) {
        const YamlMember *earlier = g_hash_table_lookup(keys, member->key);
        if (earlier != NULL) return fail_repeated_key(earlier, member, error);
        g_hash_table_insert(keys, (char *)member->key, (YamlMember *)member);
    }
    uint32_t first = builder->open_members.count;
    NODE_FOREACH (member, map) {
        if (member->key != merge_key) {
            VECTOR_PUSH(builder->open_members, *member);
        } else if (member->value->kind != NODE_LIST) {
            if (!merge_into(builder, member->value, keys, error)) return false;
        } else {
            NODE_FOREACH (source, member->value)
                if (!merge_into(builder, source->value, keys, error)) return false;
        }
    }
    close_node(builder, map, first);
    return true;
}

static const char *build_key(YamlBuilder *builder, GError **error) {
    const yaml_event_t *event = &builder->events.event;
    if (event->type == YAML_SCALAR_EVENT && event->data.scalar.anchor == NULL) {
        const char *text = (const char *)event->data.scalar.value;
        bool merges = text[0] == '<' && strcmp(text, merge_key) == 0 &&
                      event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
        return merges ? merge_key : scalar_text(builder, true, error);
    }
    const YamlNode *key = build(builder, NULL, error);
    if (key != NULL && key->kind != NODE_SCALAR)
        fail_at(error, key->place, "a key is a list or a mapping; write `key: value`");
    return key == NULL ? NULL : key->text;
}

static YamlNode *build_map(YamlBuilder *builder, const char *const *path, GError **error) {
    YamlNode *map = new_node(builder, NODE_MAP);
    uint32_t first = builder->open_members.count;
    bool merges = false;
    for (;;) {
        if (!yaml_events_next(&builder->events, error)) return NULL;
        if (builder->events.event.type == YAML_MAPPING_END_EVENT) break;
        Place place = here(builder);
        const char *key = build_key(builder, error);
        if (key == NULL) return NULL;
        VECTOR_PUSH(builder->open_members, (YamlMember){key, place, NULL});
        if (!yaml_events_next(&builder->events, error)) return NULL;
        bool on_path = path != NULL && *path != NULL && strcmp(*path, key) == 0;
        YamlNode *value = build(builder, on_path ? path + 1 : NULL, error);
        if (value == NULL) return NULL;
        builder->open_members.at[builder->open_members.count - 1].value = value;
        merges = merges || key == merge_key;
    }
    close_node(builder, map, first);
    bool sound = merges || map->count > FEW_KEYS ? merge_and_check_keys(builder, map, error)
                                                 : check_few_keys(map->members, map->count, error);
    return sound ? map : NULL;
}

/* Out of line, so that a scalar, which most nodes are, is built without a call. */
OUT_OF_LINE static YamlNode *build_nested(YamlBuilder *builder, const char *const *path,
                                          GError **error) {
    if (++builder->depth > MAX_NESTING)
        return fail_null_at(error, here(builder),
                            "lists and mappings are nested too deep; the limit is %d", MAX_NESTING);
    bool is_list = builder->events.event.type == YAML_SEQUENCE_START_EVENT;
    YamlNode *node = is_list ? build_list(builder, path, error) : build_map(builder, path, error);
    builder->depth--;
    return node;
}

static inline YamlNode *build_written(YamlBuilder *builder, const char *const *path,
                                      GError **error) {
    builder->written++;
    if (!hold(builder, 1, error)) return NULL;
    return builder->events.event.type == YAML_SCALAR_EVENT ? build_scalar(builder, error)
                                                           : build_nested(builder, path, error);
}

static YamlNode *build_anchored(YamlBuilder *builder, const char *anchor, GError **error) {
    const char *name = arena_text(builder->lasting, anchor);
    Arena *outer = builder->arena;
    uint64_t held = builder->held;
    builder->arena = builder->lasting;
    YamlNode *node = build_written(builder, NULL, error);
    builder->arena = outer;
    if (node == NULL) return NULL;
    node->weight = (uint32_t)(builder->held - held);
    if (builder->anchors == NULL) builder->anchors = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_replace(builder->anchors, (char *)name, node);
    return node;
}

static inline YamlNode *build(YamlBuilder *builder, const char *const *path, GError **error) {
    const yaml_event_t *event = &builder->events.event;
    if (event->type == YAML_ALIAS_EVENT) return follow_alias(builder, error);
    /* Scalars, lists and mappings all start with these two members. */
    const char *anchor = (const char *)event->data.scalar.anchor;
    const char *tag = (const char *)event->data.scalar.tag;
    if (tag != NULL && !g_str_has_prefix(tag, "tag:yaml.org,2002:"))
        return fail_null_at(error, here(builder),
                            "the tag %s is not supported; quote a value that starts with !",
                            builder->holds_secrets ? "here" : tag);
    return anchor != NULL ? build_anchored(builder, anchor, error)
                          : build_written(builder, path, error);
}

bool yaml_builder_next(YamlBuilder *builder, Arena *arena, YamlNode **root, GError **error) {
    *root = NULL;
    do {
        if (!yaml_events_next(&builder->events, error)) return false;
        if (builder->events.event.type == YAML_STREAM_END_EVENT) return true;
    } while (builder->events.event.type != YAML_DOCUMENT_START_EVENT);
    if (!yaml_events_next(&builder->events, error)) return false;
    builder->arena = arena;
    builder->held = 0;
    *root = build(builder, builder->sink == NULL ? NULL : builder->sink->path, error);
    return *root != NULL;
}

void yaml_builder_clear(YamlBuilder *builder) {
    yaml_events_clear(&builder->events);
    arena_clear(&builder->scratch);
    g_clear_pointer(&builder->anchors, g_hash_table_unref);
    g_free(builder->open_members.at);
}
