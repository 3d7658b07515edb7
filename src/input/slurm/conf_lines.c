#include "input/slurm/conf_lines.h"

#include "input/text/limits.h"
#include "input/text/text_file.h"

#include <string.h>

#define BLANKS " \t"

/* One file that is being read. */
typedef struct {
    ConfLines *conf;
    Arena *paths;
    const char *encoding;
    unsigned depth;
    GString *text;  /* A line and those that continue it. */
    Place place;    /* Of its start; no line between two. */
    bool has_prose; /* scontrol's listing has begun, and that has headings. */
} ConfFile;

static void blank_out(char *line, const char *mark) {
    for (char *at = line; (at = strstr(at, mark)) != NULL;) memset(at, ' ', strlen(mark));
}

bool slurm_read_lines(const char *path, const char *encoding, LineTaker take, void *context,
                      GError **error) {
    g_autoptr(TextFile) file = text_file_open_encoded(path, encoding, error);
    TextLines lines;
    while (file != NULL && text_file_read_lines(file, &lines, error)) {
        if (lines.length == 0) return true;
        Place place = {path, lines.first_line, 1};
        for (char *line = lines.text, *end; *line != '\0'; line = end + 1, place.line++) {
            end = strchr(line, '\n');
            *end = '\0';
            blank_out(line, "\u00a0");
            blank_out(line, "\ufeff");
            if (!take(context, line, place, error)) return false;
        }
    }
    return false;
}

void conf_lines_clear(ConfLines *conf) {
    g_free(conf->lines.at);
    g_free(conf->pairs.at);
    g_free(conf->included.at);
    arena_clear(&conf->texts);
}

const ConfPair *conf_find(const ConfLines *conf, const ConfLine *line, const char *key) {
    for (uint32_t i = line->count; i-- > 0;)
        if (same_word(conf_pairs(conf, line)[i].key, key)) return &conf_pairs(conf, line)[i];
    return NULL;
}

static bool starts_with(const char *text, const char *word) {
    return g_ascii_strncasecmp(text, word, strlen(word)) == 0;
}

static size_t key_length(const char *text) {
    size_t length = 0;
    while (g_ascii_isalnum(text[length]) || (text[length] && strchr("_.[]", text[length])))
        length++;
    return length;
}

const char *const conf_line_keys[] = {[CONF_NODE] = "NodeName",
                                      [CONF_PARTITION] = "PartitionName",
                                      [CONF_NODE_SET] = "NodeSet",
                                      [CONF_DOWN_NODES] = "DownNodes",
                                      [CONF_RESERVATION] = "ReservationName",
                                      [CONF_OTHER] = "FrontendName"};

static ConfLineKind kind_of(const char *text) {
    for (ConfLineKind kind = CONF_NODE; kind <= CONF_OTHER; kind++)
        if (key_length(text) == strlen(conf_line_keys[kind]) &&
            starts_with(text, conf_line_keys[kind]))
            return kind;
    return CONF_PARAMETER;
}

static const char *keep(ConfFile *file, const char *text, size_t length) {
    return memcpy(ARENA_NEW(&file->conf->texts, char, length + 1), text, length);
}

static Place place_of(const ConfFile *file, const char *at) {
    return (Place){file->place.file, file->place.line, (uint32_t)(at - file->text->str) + 1};
}

static bool add_pair(ConfFile *file, const char *key, const char *value, size_t length,
                     bool is_parameter, GError **error) {
    ConfLines *conf = file->conf;
    if (conf->pairs.count >= MAX_CONF_VALUES)
        return fail_at(error, file->place, "too many values; the limit is %d", MAX_CONF_VALUES);
    if (is_parameter) VECTOR_PUSH(conf->lines, (ConfLine){.first = conf->pairs.count});
    VECTOR_PUSH(conf->pairs, (ConfPair){keep(file, key, key_length(key)), keep(file, value, length),
                                        place_of(file, key)});
    conf->lines.at[conf->lines.count - 1].count++;
    return true;
}

/* Where the = after a key is, or NULL. */
static const char *find_equals(const char *text) {
    size_t length = key_length(text);
    const char *after = text + length + strspn(text + length, BLANKS);
    return length > 0 && *after == '=' ? after : NULL;
}

/* scontrol does not quote, so its texts leave words behind that belong to no key. */
static bool add_pairs(ConfFile *file, const char *at, bool are_parameters, bool is_from_scontrol,
                      GError **error) {
    while (*(at += strspn(at, BLANKS)) != '\0') {
        const char *equals = find_equals(at);
        size_t length = strcspn(at, BLANKS);
        if (equals == NULL && !is_from_scontrol) {
            g_autofree char *word = g_utf8_make_valid(at, (gssize)MIN(length, 60U));
            return fail_at(error, place_of(file, at),
                           "'%s' is not Key=value; start a comment with #, and put a value that "
                           "has spaces in quotes",
                           word);
        }
        if (equals == NULL) {
            at += length;
            continue;
        }
        const char *value = equals + 1 + (is_from_scontrol ? 0 : strspn(equals + 1, BLANKS));
        bool is_quoted = *value == '"' && !is_from_scontrol;
        value += is_quoted;
        length = strcspn(value, is_quoted ? "\"" : BLANKS);
        if (is_quoted && value[length] == '\0')
            return fail_at(error, place_of(file, value - 1), "this quote is not closed; close it");
        if (!add_pair(file, at, value, length, are_parameters, error)) return false;
        at = value + length + is_quoted;
    }
    return true;
}

/* "KillWait                = 30 sec", from `scontrol show config`. */
static bool is_listed_parameter(const char *text) {
    const char *equals = find_equals(text);
    if (equals == NULL || equals[-1] != ' ' || (equals[1] != ' ' && equals[1] != '\0'))
        return false;
    const char *value = equals + 1 + strspn(equals + 1, BLANKS);
    return *value != '"' && strchr(value + strcspn(value, BLANKS), '=') == NULL;
}

static bool read_file(ConfFile file, const char *path, GError **error);

/* The name in an Include may have %c for the cluster's. */
static char *included_name(const ConfLines *conf, const char *text) {
    GString *name = g_string_new(text + strspn(text, BLANKS "\""));
    g_string_truncate(name, strcspn(name->str, BLANKS "\""));
    CONF_FOREACH(line, conf, CONF_PARAMETER)
    if (same_word(conf_pairs(conf, line)->key, "ClusterName") && strstr(name->str, "%c"))
        g_string_replace(name, "%c", conf_pairs(conf, line)->value, 1);
    return g_string_free(name, false);
}

/* Files that were copied from a cluster still name its folders, so the last resort is beside. */
static bool include(ConfFile *file, const char *text, GError **error) {
    g_autofree char *name = included_name(file->conf, text);
    g_autofree char *folder = g_path_get_dirname(file->place.file);
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    for (const char *rest = name; !g_file_test(path, G_FILE_TEST_IS_REGULAR);) {
        rest = strchr(rest, '/');
        if (rest == NULL)
            return fail_at(error, file->place,
                           "there is no file '%s' to include; put a copy beside this one", name);
        g_free(path);
        path = g_build_filename(folder, ++rest, NULL);
    }
    if (file->depth == MAX_INCLUDE_DEPTH || file->conf->included.count == MAX_INCLUDES)
        return fail_at(error, file->place,
                       "too many Includes; the limit is %d, and %d inside each other. Does a file "
                       "include itself?",
                       MAX_INCLUDES, MAX_INCLUDE_DEPTH);
    const char *kept = arena_text(file->paths, path);
    VECTOR_PUSH(file->conf->included, kept);
    return read_file((ConfFile){file->conf, file->paths, file->encoding, .depth = file->depth + 1},
                     kept, error);
}

/* scontrol gives a node, a partition or a reservation several lines, and indents all but one. */
static bool continues_listing(ConfFile *file, const char *text) {
    ConfLines *conf = file->conf;
    if (text == file->text->str || conf->lines.count == 0) return false;
    ConfLine *last = &conf->lines.at[conf->lines.count - 1];
    last->is_from_scontrol |=
        (last->kind == CONF_NODE && g_str_has_prefix(text, "CPUAlloc=")) ||
        (last->kind == CONF_PARTITION && g_str_has_prefix(text, "AllowGroups="));
    return last->is_from_scontrol;
}

static bool add_line(ConfFile *file, GError **error) {
    ConfLines *conf = file->conf;
    const char *text = file->text->str + strspn(file->text->str, BLANKS);
    ConfLineKind kind = kind_of(text);
    if (*text == '\0') return true;
    if (kind != CONF_PARAMETER && find_equals(text) != NULL) {
        bool is_listed = strstr(text, " CPUAlloc=") != NULL ||
                         strstr(text, " TotalCPUs=") != NULL || kind == CONF_RESERVATION;
        VECTOR_PUSH(conf->lines, (ConfLine){kind, conf->pairs.count, 0, is_listed});
        return add_pairs(file, text, false, is_listed, error);
    }
    if (starts_with(text, "Include ") || starts_with(text, "Include\t"))
        return include(file, text + strlen("Include"), error);
    if (is_listed_parameter(text)) {
        const char *value = find_equals(text) + 1;
        value += strspn(value, BLANKS);
        file->has_prose = true;
        return add_pair(file, text, value, strlen(value), true, error);
    }
    if (continues_listing(file, text)) return add_pairs(file, text, false, true, error);
    file->has_prose |= starts_with(text, "Configuration ");
    if (file->has_prose && find_equals(text) == NULL) return true;
    return add_pairs(file, text, true, false, error);
}

static bool end_line(ConfFile *file, GError **error) {
    bool added = add_line(file, error);
    g_string_truncate(file->text, 0);
    file->place.line = 0;
    return added;
}

static bool take_line(void *context, char *line, Place place, GError **error) {
    ConfFile *file = context;
    GString *text = file->text;
    if (file->place.line == 0) file->place = place;
    for (; *line != '\0' && *line != '#'; line++) {
        line += line[0] == '\\' && line[1] == '#';
        g_string_append_c(text, *line);
    }
    while (text->len > 0 && g_ascii_isspace(text->str[text->len - 1]))
        g_string_truncate(text, text->len - 1);
    if (text->len > MAX_ROW_LENGTH)
        return fail_at(error, file->place, "the line is too long; the limit is %d bytes",
                       MAX_ROW_LENGTH);
    if (text->len == 0 || text->str[text->len - 1] != '\\') return end_line(file, error);
    g_string_truncate(text, text->len - 1);
    return true;
}

static bool read_file(ConfFile file, const char *path, GError **error) {
    g_autoptr(GString) text = g_string_new(NULL);
    file.text = text;
    return slurm_read_lines(path, file.encoding, take_line, &file, error) && end_line(&file, error);
}

bool conf_lines_read(ConfLines *conf, const char *path, const char *encoding, Arena *paths,
                     GError **error) {
    path = arena_text(paths, path);
    if (!read_file((ConfFile){conf, paths, .encoding = encoding}, path, error)) return false;
    return conf->lines.count > 0 ||
           fail_at(error, (Place){path, 1, 1},
                   "the file sets nothing; expected a slurm.conf, or what scontrol shows");
}
