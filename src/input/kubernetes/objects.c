#include "input/kubernetes/objects.h"

#include "input/yaml/builder.h"
#include "input/yaml/json_nodes.h"

#include <string.h>

typedef struct {
    union {
        YamlItemSink yaml;
        JsonNodeSink json;
    };
    const YamlBuilder *builder;
    KubeReader *reader;
    KubeVisit *visit;
    void *context;
} ObjectStream;

/* The API server leaves `kind` out of the items of a PodList, and writes the list's before them. */
static char *kind_of(const YamlNode *object, const YamlNode *list) {
    const YamlNode *own = node_get(object, "kind");
    const YamlNode *of_list = node_get(list, "kind");
    if (own != NULL) return g_strdup(own->text);
    if (node_member(object, "items") != NULL)
        return node_member(object, "apiVersion") == NULL ? g_strdup("List") : NULL;
    if (of_list == NULL || of_list->text == NULL || !g_str_has_suffix(of_list->text, "List"))
        return NULL;
    return g_strndup(of_list->text, strlen(of_list->text) - strlen("List"));
}

static void take_node(ObjectStream *stream, const YamlNode *node, const YamlNode *list) {
    KubeReader *reader = stream->reader;
    if (reader->error != NULL || node_is_null(node)) return;
    g_autofree char *kind = kind_of(node, list);
    if (node->kind == NODE_LIST) {
        NODE_FOREACH (item, node) take_node(stream, item->value, list);
    } else if (kind == NULL && node_member(node, "items") != NULL) {
        kube_fail(reader, node->place,
                  "this list lacks the `kind: List` that kubectl prints last, so the file seems to "
                  "be cut short; save it again");
    } else if (node->kind != NODE_MAP || kind == NULL || *kind == '\0') {
        kube_fail(reader, node->place,
                  "this is no Kubernetes object, as it has no `kind`; save what `kubectl get` "
                  "prints with `-o json` or `-o yaml`");
    } else if (g_str_has_suffix(kind, "List")) {
        const YamlNode *items = kube_field(reader, node, "items", NODE_LIST);
        if (items != NULL) take_node(stream, items, node);
    } else {
        stream->visit(stream->context, kind, node);
    }
}

static bool take_json(JsonNodeSink *sink, const YamlNode *node, const YamlNode *list,
                      GError **error) {
    ObjectStream *stream = (ObjectStream *)sink;
    take_node(stream, node, list);
    return error_pass_on(error, &stream->reader->error);
}

static bool read_json(ObjectStream *stream, const char *path, const char *encoding,
                      GError **error) {
    static const char *const bulky[] = {"managedFields", "annotations", "conditions", "images",
                                        "volumeMounts",  "env",         "data",       NULL};
    stream->json = (JsonNodeSink){"items", bulky, .take = take_json};
    g_autoptr(TextFile) file = text_file_open_encoded(path, encoding, error);
    stream->reader->file = file;
    return file != NULL && json_read_nodes(file, path, &stream->json, error);
}

static bool take_yaml(YamlItemSink *sink, YamlNode *list G_GNUC_UNUSED, const YamlNode *item,
                      GError **error) {
    ObjectStream *stream = (ObjectStream *)sink;
    const YamlNode so_far = {.kind = NODE_MAP,
                             .members = stream->builder->open_members.at,
                             .count = stream->builder->open_members.count};
    take_node(stream, item, &so_far);
    return error_pass_on(error, &stream->reader->error);
}

static bool read_yaml(ObjectStream *stream, const char *path, const char *encoding,
                      GError **error) {
    static const char *const items_path[] = {"items", NULL};
    stream->yaml = (YamlItemSink){items_path, true, take_yaml};
    g_auto(Arena) anchored = {0};
    g_auto(Arena) document = {0};
    g_auto(YamlBuilder)
        builder = {.lasting = &anchored, .sink = &stream->yaml, .holds_secrets = true};
    if (!yaml_events_open(&builder.events, path, encoding, error)) return false;
    stream->builder = &builder;
    stream->reader->file = builder.events.file;
    YamlNode *root = NULL;
    bool read = true;
    while (read && (read = yaml_builder_next(&builder, &document, &root, error)) && root != NULL) {
        take_node(stream, root, NULL);
        read = error_pass_on(error, &stream->reader->error);
        arena_reset(&document);
    }
    stream->builder = NULL;
    return read;
}

void kube_read_objects(KubeReader *reader, const char *path, const char *encoding, KubeVisit *visit,
                       void *context) {
    ObjectStream stream = {.reader = reader, .visit = visit, .context = context};
    bool is_json = g_str_has_suffix(path, ".json") || g_str_has_suffix(path, ".json.gz");
    GError *error = NULL;
    (void)(is_json ? read_json : read_yaml)(&stream, path, encoding, &error);
    reader->error = error;
    reader->file = NULL;
}
