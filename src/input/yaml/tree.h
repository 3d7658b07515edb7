/* A YAML document as a small tree that knows where everything was written.
 *
 * Aliases are resolved and share their anchor's node, `<<` is merged, and no mapping repeats a key.
 * Every scalar is a text; what it means is up to its reader. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

typedef enum { NODE_SCALAR, NODE_LIST, NODE_MAP } YamlKind;

typedef struct YamlNode YamlNode;
typedef struct PackedList PackedList;

typedef struct {
    const char *key; /* NULL in a list. */
    Place place;     /* Of the key, or else of the value. */
    YamlNode *value;
} YamlMember;

struct YamlNode {
    YamlKind kind;
    bool quoted;     /* A scalar that is text whatever it looks like. */
    bool lasting;    /* It lives as long as the tree, and not only while its job is read. */
    uint32_t count;  /* Of `members`. */
    uint32_t weight; /* Of an anchored node: the nodes in it, with aliases expanded. */
    Place place;
    const char *text; /* Of a scalar, else NULL. */
    YamlMember *members;
    PackedList *packed; /* In place of `members`, for a scenario's `workload.jobs`. */
};

typedef struct {
    YamlNode *root; /* An empty file is a null scalar. */
    Arena arena;
    GPtrArray *packed_lists;
} YamlTree;

/* Each reads one document. Places name a copy of `path` or `name`, which lives in the tree. */
YamlTree *yaml_tree_read_encoded(const char *path, const char *encoding, GError **error);
static inline YamlTree *yaml_tree_read(const char *path, GError **error) {
    return yaml_tree_read_encoded(path, NULL, error);
}
YamlTree *yaml_tree_parse(const char *text, const char *name, GError **error);
/* For a value from the command line: everything in it, and any error, has this one place. */
YamlTree *yaml_tree_parse_at(const char *text, Place place, GError **error);
void yaml_tree_free(YamlTree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlTree, yaml_tree_free)

/* NOLINTBEGIN(bugprone-macro-parentheses): `member` is being declared. */
#define NODE_FOREACH(member, node)                                                                 \
    for (const YamlMember *member = (node)->members;                                               \
         (node)->count > 0 && member != (node)->members + (node)->count; member++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* The value of `key`; NULL if it is absent or null, or if `map` is NULL or is no mapping. */
YamlNode *node_get(const YamlNode *map, const char *key);

bool text_is_null(const char *text); /* Nothing at all, `~` or `null`. */
static inline bool node_is_null(const YamlNode *node) {
    if (node->kind != NODE_SCALAR || node->quoted) return false;
    char first = node->text[0];
    return (first == '\0' || first == '~' || first == 'n' || first == 'N') &&
           text_is_null(node->text);
}

/* The node on one line, as YAML that reads back the same: {cpus: 1, mem: [2, "a, b"]}. The caller
 * frees it. */
char *node_flow_text(const YamlNode *node);

/* For changing a tree. Nodes may be shared, so change only new ones and copies. */

YamlMember *node_member(const YamlNode *map, const char *key); /* As `node_get`, but a null too. */
YamlNode *node_new(Arena *arena, YamlKind kind, Place place);
YamlNode *node_new_text(Arena *arena, const char *text, Place place); /* "" makes a null. */
YamlNode *node_copy(Arena *arena, const YamlNode *node); /* Unpacked, and shares the values. */
/* Sets a key of a mapping, or with a NULL key appends to a list. */
YamlMember *node_put(Arena *arena, YamlNode *node, const char *key, YamlNode *value);
/* The text "a:1;b:2" as a mapping. NULL if an item has no colon, or a name is there twice. */
YamlNode *node_split_pairs(Arena *arena, const YamlNode *scalar);

/* Writing YAML. */
/* Appends any UTF-8 text as a scalar that reads back the same in a block or between brackets. It is
 * quoted only if it has to be. */
void yaml_append_text(GString *out, const char *text);
/* The same in double quotes, which makes it a JSON string too. */
void yaml_append_quoted(GString *out, const char *text);
/* The key of a member of a mapping in braces, with its colon and a space. */
void yaml_append_key(GString *out, const char *key);
void yaml_append_flow(GString *out, const YamlNode *node);
