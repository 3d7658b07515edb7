#include "input/traces/queue_file.h"

#include "input/yaml/text.h"

#include <string.h>

static const char *const resource_names[QUEUE_RESOURCES] = {"cpus", "mem"};

const char *queue_begin(QueueFile *file, const char *parent, const char *name, Place place) {
    g_autofree char *escaped = role_escape(name);
    g_autofree char *path = g_strconcat(parent, *parent != '\0' ? "/" : "", escaped, NULL);
    if (*name == '\0' || strchr(name, '.') != NULL)
        fail_at(queue_file_error(file), place,
                "a queue cannot be called '%s'; give it a name without dots", name);
    if (names_find(file->written, path) != NO_ID)
        fail_at(queue_file_error(file), place, "the queue %s is declared twice; keep one", path);
    if (file->error == NULL && scenario_role(file->import->scenario, path, &file->error) == NO_ID)
        error_locate(&file->error, place);
    g_string_append(file->roles, "  - {name: ");
    yaml_append_text(file->roles, path);
    return names_text(file->written, names_intern(file->written, path));
}

void queue_put_text(QueueFile *file, const char *key, const char *text) {
    g_string_append_printf(file->roles, ", %s: %s", key, text);
}

void queue_put_number(QueueFile *file, const char *key, double number) {
    char text[NUMBER_TEXT_SIZE];
    (void)number_put(text, number);
    queue_put_text(file, key, text);
}

void queue_put_share(QueueFile *file, const char *key, QueueShare share) {
    bool is_one_percent = share.of[QUEUE_CPUS].is_percent && share.of[QUEUE_MEM].is_percent &&
                          share.of[QUEUE_CPUS].value == share.of[QUEUE_MEM].value;
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned r = 0; r < (is_one_percent ? 1 : QUEUE_RESOURCES); r++) {
        if (!share.of[r].is_set) continue;
        char number[NUMBER_TEXT_SIZE];
        (void)number_put(number, share.of[r].value);
        if (!is_one_percent)
            g_string_append_printf(text, "%s%s: ", text->len > 0 ? ", " : "{", resource_names[r]);
        g_string_append_printf(text, "%s%s", number, share.of[r].is_percent ? "%" : "");
    }
    if (text->len == 0) return;
    if (!is_one_percent) g_string_append_c(text, '}');
    queue_put_text(file, key, text->str);
}

void queue_end(QueueFile *file) {
    g_string_append(file->roles, "}\n");
}

void queue_drop(QueueFile *file, const char *setting, const char *why, Place place) {
    g_autoptr(GString) reason = g_string_new("not carried over: ");
    yaml_append_text(reason, setting);
    if (why != NULL) g_string_append_printf(reason, " (%s)", why);
    import_note(file->import, place.line, arena_text(&file->import->scenario->arena, reason->str));
}

double queue_number(QueueFile *file, const char *what, const XmlElement *value, double least,
                    double most) {
    double number = 0;
    if (number_parse(value->text, &number) && number >= least && number <= most) return number;
    char bounds[2][NUMBER_TEXT_SIZE];
    (void)number_put(bounds[0], least);
    (void)number_put(bounds[1], most);
    fail_at(queue_file_error(file), value->place,
            "%s cannot be '%s'; expected a number from %s to %s", what, value->text, bounds[0],
            bounds[1]);
    return 0;
}

QueueShare queue_share_of_percent(double percent) {
    return (QueueShare){{{true, true, percent}, {true, true, percent}}};
}

/* What a unit such as Gi makes of memory, in MB; 0 if it is no unit. */
static double megabytes_in(const char *unit) {
    static const char prefixes[] = "kmgt";
    if (*unit == '\0') return 1;
    const char *prefix = strchr(prefixes, *unit);
    if (prefix == NULL || (unit[1] != '\0' && strcmp(unit + 1, "i") != 0)) return 0;
    double megabytes = 1.0 / 1024;
    for (; prefix > prefixes; prefix--) megabytes *= 1024;
    return megabytes;
}

/* One lower-case part of a share: "memory-mb=50%", "1024 mb" or "25% cpu". */
static bool read_part(QueueFile *file, char *part, QueueShare *share, Place place) {
    static const char *const cpu_words[] = {"vcores", "cpu", NULL};
    static const char *const mem_words[] = {"mb", "memory", "memory-mb", NULL};
    char *equals = strchr(part, '=');
    if (equals != NULL) *equals = '\0';
    Decimal decimal = {0};
    const char *rest = decimal_scan(g_strstrip(equals != NULL ? equals + 1 : part), &decimal);
    if (rest == NULL) return false;
    rest += strspn(rest, " ");
    bool is_percent = *rest == '%';
    rest += is_percent + strspn(rest + is_percent, " ");
    const char *word = equals != NULL ? g_strstrip(part) : rest;
    double value = decimal_to_double(decimal);
    if (!(value >= 0 && value <= (is_percent ? 100 : MAX_AMOUNT))) return false;
    if (*word == '\0') {
        *share = queue_share_of_percent(value);
        return is_percent;
    }
    bool is_mem = g_strv_contains(mem_words, word);
    if (!is_mem && !g_strv_contains(cpu_words, word)) {
        if (equals != NULL) queue_drop(file, word, "only memory and vcores are read", place);
        return equals != NULL;
    }
    if (equals != NULL && *rest != '\0') {
        if (!is_mem || is_percent || megabytes_in(rest) == 0) return false;
        value *= megabytes_in(rest);
    }
    unsigned resource = is_mem ? QUEUE_MEM : QUEUE_CPUS;
    share->of[resource].is_set = true;
    share->of[resource].is_percent = is_percent;
    share->of[resource].value = value;
    return true;
}

QueueShare queue_share(QueueFile *file, const char *what, const XmlElement *value) {
    QueueShare share = {0};
    g_autofree char *text = g_strdelimit(g_ascii_strdown(value->text, -1), "[]", ' ');
    g_auto(GStrv) parts = g_strsplit(text, ",", -1);
    for (char **part = parts; *part != NULL; part++)
        if (!read_part(file, *part, &share, value->place))
            fail_at(queue_file_error(file), value->place,
                    "%s cannot be '%s'; expected amounts such as memory-mb=4096, vcores=2", what,
                    value->text);
    return share;
}
