#include "input/kubernetes/fields.h"

#include "input/text/limits.h"
#include "input/text/spelling.h"

#include <string.h>

static const char *const kind_names[] = {
    [NODE_SCALAR] = "a single value", [NODE_LIST] = "a list", [NODE_MAP] = "a mapping"};

static const YamlNode nothing = {.kind = NODE_MAP};

void kube_refuse(KubeReader *reader, Feature feature, const char *field, Place place) {
    bool is_ignored = (reader->scenario->ignored & FEATURE_BIT(feature)) != 0;
    if (!is_ignored && reader->refusals[feature].field == NULL)
        reader->refusals[feature] = (KubeRefusal){field, place};
}

bool kube_reader_finish(KubeReader *reader, GError **error) {
    if (!error_pass_on(error, &reader->error)) return false;
    g_autoptr(GString) others = g_string_new(NULL);
    g_autoptr(GString) keys = g_string_new(NULL);
    const KubeRefusal *first = NULL;
    for (unsigned feature = 0; feature < FEATURE_COUNT; feature++) {
        const KubeRefusal *it = &reader->refusals[feature];
        if (it->field == NULL) continue;
        g_string_append_printf(keys, "%s%s", first != NULL ? ", " : "", feature_keys[feature]);
        if (first == NULL)
            first = it;
        else
            g_string_append_printf(others, ", nor is '%s' on line %u", it->field, it->place.line);
    }
    return first == NULL ||
           fail_at(error, first->place,
                   "'%s' changes how Kubernetes schedules, and is not modelled%s; to run without, "
                   "add `ignore: [%s]`",
                   first->field, others->str, keys->str);
}

static const YamlNode *member_named(const YamlNode *map, const char *key, size_t length) {
    NODE_FOREACH (member, map)
        if (member->key[0] == key[0] && strncmp(member->key, key, length) == 0 &&
            member->key[length] == '\0')
            return node_is_null(member->value) ? NULL : member->value;
    return NULL;
}

static const YamlNode *follow(KubeReader *reader, const YamlNode *node, const char *path) {
    for (const char *key = path; node != NULL; key++) {
        size_t length = strcspn(key, ".");
        if (node->kind != NODE_MAP) {
            kube_fail(reader, node->place, "this is %s; expected a mapping with `%.*s`",
                      kind_names[node->kind], (int)length, key);
            return NULL;
        }
        node = member_named(node, key, length);
        key += length;
        if (*key == '\0') break;
    }
    return node;
}

void kube_refuse_given(KubeReader *reader, Feature feature, const YamlNode *node,
                       const char *path) {
    const YamlNode *value = follow(reader, node, path);
    if (value == NULL) return;
    if (value->kind == NODE_SCALAR ? strcmp(value->text, "false") != 0 : value->count > 0)
        kube_refuse(reader, feature, path, value->place);
}

static bool is_of_kind(KubeReader *reader, const YamlNode *node, const char *part, const char *path,
                       YamlKind kind) {
    if (node->kind != kind)
        kube_fail(reader, node->place, "%s`%s` is %s; expected %s", part, path,
                  kind_names[node->kind], kind_names[kind]);
    return node->kind == kind;
}

const YamlNode *kube_field(KubeReader *reader, const YamlNode *node, const char *path,
                           YamlKind kind) {
    node = follow(reader, node, path);
    return node != NULL && is_of_kind(reader, node, "", path, kind) ? node : NULL;
}

static const YamlNode *with_members(KubeReader *reader, const YamlNode *node, const char *path,
                                    YamlKind kind) {
    if (node == NULL) return &nothing;
    if (node->count > MAX_KUBE_ITEMS) {
        kube_fail(reader, node->place, "`%s` has too many entries; the limit is %d", path,
                  MAX_KUBE_ITEMS);
        return &nothing;
    }
    NODE_FOREACH (member, node)
        if (!is_of_kind(reader, member->value, "an entry of ", path, kind)) return &nothing;
    return node;
}

const YamlNode *kube_pairs(KubeReader *reader, const YamlNode *node, const char *path) {
    return with_members(reader, kube_field(reader, node, path, NODE_MAP), path, NODE_SCALAR);
}

const YamlNode *kube_list(KubeReader *reader, const YamlNode *node, const char *path,
                          YamlKind items) {
    return with_members(reader, kube_field(reader, node, path, NODE_LIST), path, items);
}

const char *kube_text(KubeReader *reader, const YamlNode *node, const char *path,
                      const char *if_absent) {
    node = kube_field(reader, node, path, NODE_SCALAR);
    return node != NULL && node->text[0] != '\0' ? node->text : if_absent;
}

const char *kube_required(KubeReader *reader, const YamlNode *node, const char *path) {
    const char *text = kube_text(reader, node, path, "");
    if (*text == '\0' && node != NULL)
        kube_fail(reader, node->place, "`%s` is missing; Kubernetes needs it here", path);
    return text;
}

bool kube_flag(KubeReader *reader, const YamlNode *node, const char *path) {
    bool flag = false;
    node = kube_field(reader, node, path, NODE_SCALAR);
    if (node != NULL && !bool_parse(node->text, &flag, NULL))
        kube_fail(reader, node->place, "`%s` cannot be '%s'; write true or false", path,
                  node->text);
    return flag;
}

int32_t kube_integer(KubeReader *reader, const YamlNode *node, const char *path, int32_t least,
                     int32_t most, int32_t if_absent) {
    int64_t number = 0;
    node = kube_field(reader, node, path, NODE_SCALAR);
    if (node == NULL) return if_absent;
    if (integer_parse(node->text, &number) && number >= least && number <= most)
        return (int32_t)number;
    kube_fail(reader, node->place, "`%s` cannot be '%s'; give a whole number from %d to %d", path,
              node->text, least, most);
    return if_absent;
}

int kube_choice(KubeReader *reader, const YamlNode *node, const char *path,
                const char *const *choices, int if_absent) {
    const char *text =
        if_absent < 0 ? kube_required(reader, node, path) : kube_text(reader, node, path, "");
    for (int i = 0; choices[i] != NULL; i++)
        if (strcmp(text, choices[i]) == 0) return i;
    if (*text != '\0') {
        g_autofree char *hint = suggest(text, choices);
        kube_fail(reader, follow(reader, node, path)->place, "`%s` cannot be '%s'; %s", path, text,
                  hint);
    }
    return MAX(if_absent, 0);
}

Time kube_date(KubeReader *reader, const YamlNode *node, const char *path) {
    DateReadings date = {0};
    node = kube_field(reader, node, path, NODE_SCALAR);
    if (node == NULL) return TIME_UNSET;
    if (date_parse(node->text, &date) && date.day_first == date.month_first) return date.day_first;
    kube_fail(reader, node->place, "`%s` cannot be '%s'; write a date such as 2024-01-31T12:00:00Z",
              path, node->text);
    return TIME_UNSET;
}

void kube_check_name(KubeReader *reader, const char *text, Place place) {
    if (text_file_garbled(reader->file, text) || !g_utf8_validate(text, -1, NULL))
        kube_fail(reader, place, "a name here is not UTF-8; " GARBLED_ADVICE);
    if (strlen(text) > MAX_NAME_BYTES)
        kube_fail(reader, place, "a name is too long; the limit is %d bytes", MAX_NAME_BYTES);
}

uint32_t kube_word(KubeReader *reader, const char *text, Place place) {
    kube_check_name(reader, text, place);
    return names_intern(reader->scenario->words, text);
}

Attributes kube_labels(KubeReader *reader, const YamlNode *node, const char *path) {
    const YamlNode *pairs = kube_pairs(reader, node, path);
    Attribute *labels = KUBE_NEW(reader, Attribute, pairs->count);
    for (uint32_t i = 0; i < pairs->count; i++) {
        const YamlMember *pair = &pairs->members[i];
        labels[i].name = kube_word(reader, pair->key, pair->place);
        labels[i].value =
            kube_word(reader, node_is_null(pair->value) ? "" : pair->value->text, pair->place);
    }
    return (Attributes){labels, pairs->count};
}
