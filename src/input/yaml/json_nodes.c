#include "input/yaml/json_nodes.h"

#include "base/vector.h"
#include "input/text/json_file.h"
#include "input/text/limits.h"

#include <string.h>

typedef struct {
    YamlNode *node;
    YamlMember member; /* Its own key and place, in the node around it. */
    uint32_t first;    /* Of its members, in `open_members`. */
} OpenNode;

typedef struct {
    JsonFile json;
    JsonNodeSink *sink;
    Arena document, item;
    OpenNode open[MAX_NESTING];
    VECTOR(YamlMember) open_members;
    YamlMember next; /* The key that was read last. */
    uint32_t depth, values;
    uint32_t list_depth;    /* At which the items lie, while their list is open; else 0. */
    uint64_t skipped_depth; /* Within a value that is left empty. */
} JsonBuilder;

static Arena *arena_of(JsonBuilder *builder) {
    return builder->list_depth > 0 ? &builder->item : &builder->document;
}

/* NULL if it is refused. */
static const char *copy_text(JsonBuilder *builder, const void *text, size_t length) {
    if (builder->sink->checks_texts && !json_check_text(&builder->json, text, length)) return NULL;
    return memcpy(arena_take(arena_of(builder), length + 1, 1), text, length);
}

static YamlNode *new_node(JsonBuilder *builder, YamlKind kind, size_t token_length) {
    YamlNode *node = ARENA_NEW(arena_of(builder), YamlNode, 1);
    node->kind = kind;
    node->place = json_token_place(&builder->json, token_length);
    if (++builder->values <= MAX_TREE_NODES) return node;
    return fail_null_at(builder->json.error, node->place,
                        "the object is too large; the limit is %d values", MAX_TREE_NODES);
}

static bool finish_node(JsonBuilder *builder, YamlNode *node, YamlMember member) {
    if (builder->depth > builder->list_depth) {
        if (builder->open[builder->depth - 1].node->kind == NODE_LIST)
            member = (YamlMember){.place = node->place};
        member.value = node;
        VECTOR_PUSH(builder->open_members, member);
        return true;
    }
    const YamlNode so_far = {.kind = NODE_MAP,
                             .members = builder->open_members.at,
                             .count = builder->open_members.count};
    bool taken = builder->sink->take(builder->sink, node, builder->depth > 0 ? &so_far : NULL,
                                     builder->json.error);
    arena_reset(arena_of(builder));
    builder->values = 0;
    return taken;
}

static bool add_scalar(JsonBuilder *builder, const void *text, size_t length, bool quoted) {
    if (builder->skipped_depth > 0) return true;
    YamlNode *node = new_node(builder, NODE_SCALAR, quoted ? length + 2 : length);
    if (node == NULL) return false;
    node->text = copy_text(builder, text, length);
    node->quoted = quoted;
    return node->text != NULL && finish_node(builder, node, builder->next);
}

static int on_null(void *builder) {
    return ((JsonBuilder *)builder)->sink->drops_nulls || add_scalar(builder, "null", 4, false);
}

static int on_boolean(void *builder, int value) {
    return add_scalar(builder, value ? "true" : "false", value ? 4 : 5, false);
}

static int on_number(void *builder, const char *text, size_t length) {
    return add_scalar(builder, text, length, false);
}

static int on_string(void *builder, const unsigned char *text, size_t length) {
    return add_scalar(builder, text, length, true);
}

static int on_key(void *context, const unsigned char *text, size_t length) {
    JsonBuilder *builder = context;
    if (builder->skipped_depth > 0) return true;
    const char *key = copy_text(builder, text, length);
    if (key == NULL) return false;
    Place place = json_token_place(&builder->json, length + 2);
    builder->next = (YamlMember){key, place, NULL};
    uint32_t first = builder->open[builder->depth - 1].first;
    for (uint32_t i = first; i < builder->open_members.count; i++) {
        const char *earlier = builder->open_members.at[i].key;
        if (earlier[0] == key[0] && strcmp(earlier, key) == 0)
            return fail_at(builder->json.error, place, "the key '%s' is written twice; keep one",
                           key);
    }
    return builder->open_members.count - first < MAX_KUBE_ITEMS ||
           fail_at(builder->json.error, place, "too many keys in one object; the limit is %d",
                   MAX_KUBE_ITEMS);
}

static bool open_node(JsonBuilder *builder, YamlKind kind) {
    if (builder->skipped_depth > 0) return ++builder->skipped_depth;
    YamlNode *node = new_node(builder, kind, 1);
    if (node == NULL || !json_check_depth(&builder->json, builder->depth)) return false;
    bool has_key = builder->depth > 0 && builder->open[builder->depth - 1].node->kind == NODE_MAP;
    const char *key = has_key ? builder->next.key : "";
    builder->open[builder->depth++] = (OpenNode){node, builder->next, builder->open_members.count};
    bool is_the_list = builder->depth == 1 ||
                       (builder->depth == 2 && g_strcmp0(key, builder->sink->list_key) == 0);
    if (kind == NODE_LIST && is_the_list) builder->list_depth = builder->depth;
    for (const char *const *skipped = builder->sink->skipped; *skipped != NULL; skipped++)
        if (**skipped == *key && strcmp(*skipped, key) == 0) builder->skipped_depth = 1;
    return true;
}

static int on_object(void *builder) {
    return open_node(builder, NODE_MAP);
}

static int on_array(void *builder) {
    return open_node(builder, NODE_LIST);
}

static int on_end(void *context) {
    JsonBuilder *builder = context;
    if (builder->skipped_depth > 0 && --builder->skipped_depth > 0) return true;
    if (builder->depth == builder->list_depth) builder->list_depth = 0;
    OpenNode open = builder->open[--builder->depth];
    open.node->count = builder->open_members.count - open.first;
    open.node->members = ARENA_NEW(arena_of(builder), YamlMember, open.node->count + 1);
    for (uint32_t i = 0; i < open.node->count; i++)
        open.node->members[i] = builder->open_members.at[open.first + i];
    builder->open_members.count = open.first;
    return finish_node(builder, open.node, open.member);
}

bool json_read_nodes(TextFile *file, const char *path, JsonNodeSink *sink, GError **error) {
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_boolean = on_boolean,
                                             .yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_end,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_end};
    g_autofree JsonBuilder *builder = g_new0(JsonBuilder, 1);
    builder->sink = sink;
    builder->json.error = error;
    builder->json.place = (Place){path, 1, 1};
    /* The file comes as UTF-8, and not validating it lets yajl pass over a text in one go. */
    bool read = json_file_parse(&builder->json, file, &callbacks, builder,
                                yajl_allow_comments | yajl_dont_validate_strings);
    arena_clear(&builder->document);
    arena_clear(&builder->item);
    g_free(builder->open_members.at);
    return read;
}
