#include "run/folder/manifest.h"

#include "input/yaml/tree.h"
#include "run/folder/directory.h"

#include <string.h>
#include <zlib.h>

enum { MANIFEST_FORMAT = 1, LARGEST_MANIFEST = 1 << 22 };

bool is_result_name(const char *name) {
    return name[0] != '\0' && name[0] != '.' && strchr(name, '/') == NULL;
}

GHashTable *manifest_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

char *manifest_digest_start(GMappedFile *file, size_t most) {
    size_t size = g_mapped_file_get_length(file);
    const Bytef *bytes = (const Bytef *)g_mapped_file_get_contents(file);
    return g_strdup_printf("%zu-%08lx", size, crc32_z(0, bytes, MIN(size, most)));
}

char *manifest_digest(int folder, const char *name) {
    g_autoptr(GMappedFile) file = directory_map(folder, name);
    size_t most = g_str_has_suffix(name, ".csv") ? CSV_DIGEST_BYTES : SIZE_MAX;
    return file != NULL ? manifest_digest_start(file, most) : NULL;
}

static const char *text_of(const YamlNode *node) {
    return node != NULL && node->kind == NODE_SCALAR ? node->text : "";
}

GHashTable *manifest_read(int folder, const char *name) {
    g_autoptr(GMappedFile) file = directory_map(folder, name);
    size_t size = file != NULL ? g_mapped_file_get_length(file) : 0;
    if (size == 0 || size > LARGEST_MANIFEST) return NULL;
    g_autofree char *text = g_strndup(g_mapped_file_get_contents(file), size);
    g_autoptr(YamlTree) tree = yaml_tree_parse(text, name, NULL);
    if (tree == NULL || !g_str_equal(text_of(node_get(tree->root, "program")), "allocsim"))
        return NULL;
    GHashTable *names = manifest_new();
    const YamlNode *files = node_get(tree->root, "files");
    for (uint32_t i = 0; files != NULL && i < files->count; i++) {
        const char *listed = text_of(files->members[i].value);
        if (is_result_name(listed) && !g_str_equal(listed, MANIFEST_NAME))
            g_hash_table_insert(names, g_strdup(listed), g_strdup(""));
    }
    const YamlNode *digests = node_get(tree->root, "digests");
    if (digests == NULL || digests->kind != NODE_MAP) return names;
    NODE_FOREACH (member, digests)
        if (g_hash_table_contains(names, member->key))
            g_hash_table_insert(names, g_strdup(member->key), g_strdup(text_of(member->value)));
    return names;
}

static void append_name(GString *text, const char *name) {
    if (strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-") == strlen(name) &&
        g_ascii_isalpha(name[0])) {
        g_string_append(text, name);
        return;
    }
    g_string_append_c(text, '"');
    for (; *name != '\0'; name++) {
        if (g_ascii_iscntrl(*name) || *name == '"' || *name == '\\')
            g_string_append_printf(text, "\\x%02x", *name);
        else
            g_string_append_c(text, *name);
    }
    g_string_append_c(text, '"');
}

char *manifest_text(GHashTable *names) {
    GString *text = g_string_new(NULL);
    g_string_printf(
        text,
        "# The next run into this folder replaces the files listed here, and no others.\n"
        "program: allocsim\nversion: " ALLOCSIM_VERSION "\nformat: %d\nfiles:\n",
        MANIFEST_FORMAT);
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp);
    for (const GList *at = sorted; at != NULL; at = at->next) {
        append_name(g_string_append(text, "  - "), at->data);
        g_string_append_c(text, '\n');
    }
    g_string_append(text,
                    "# By these it tells which you have edited, and keeps those.\ndigests:\n");
    for (const GList *at = sorted; at != NULL; at = at->next) {
        const char *digest = g_hash_table_lookup(names, at->data);
        if (*digest == '\0') continue;
        append_name(g_string_append(text, "  "), at->data);
        append_name(g_string_append(text, ": "), digest);
        g_string_append_c(text, '\n');
    }
    return g_string_free(text, false);
}
