/* capacity-scheduler.xml: properties whose names hold the dotted path of a queue. Its percentages
 * are of the parent queue, as a role's are. */
#include "input/traces/queue_file.h"

#include <math.h>
#include <string.h>

#define PREFIX "yarn.scheduler.capacity."

typedef struct {
    QueueFile *file;
    GHashTable *values; /* From a name without PREFIX to its <value>. */
    GHashTable *used;   /* The <value> elements that were asked for. */
} Properties;

/* `path` is NULL for a property of the whole scheduler. NULL if it is absent or empty. */
static const XmlElement *find(Properties *properties, const char *path, const char *key) {
    g_autofree char *name = path != NULL ? g_strconcat(path, ".", key, NULL) : g_strdup(key);
    XmlElement *value = g_hash_table_lookup(properties->values, name);
    if (value != NULL) g_hash_table_add(properties->used, value);
    return value != NULL && *value->text != '\0' ? value : NULL;
}

static const XmlElement *find_or_global(Properties *properties, const char *path, const char *key) {
    const XmlElement *global = find(properties, NULL, key);
    const XmlElement *own = find(properties, path, key);
    return own != NULL ? own : global;
}

/* The number in a capacity such as 2w; negative for any other. */
static double weight_in(const XmlElement *capacity) {
    Decimal weight = {0};
    const char *rest = capacity != NULL ? decimal_scan(capacity->text, &weight) : NULL;
    if (rest == NULL || strcmp(rest, "w") != 0) return -1;
    double value = decimal_to_double(weight);
    return value <= 1e9 ? value : -1;
}

/* Returns the percentage that the queue takes of its parent, or nan for amounts. */
static double put_capacity(Properties *properties, const char *path, double all_weights,
                           Place place) {
    QueueFile *file = properties->file;
    const XmlElement *capacity = find(properties, path, "capacity");
    if (capacity == NULL) {
        fail_at(queue_file_error(file), place,
                "the queue %s has no capacity; add the property " PREFIX "%s.capacity", path, path);
        return NAN;
    }
    if (*capacity->text == '[') {
        queue_put_share(file, "guarantee", queue_share(file, "capacity", capacity));
        return NAN;
    }
    double weight = weight_in(capacity);
    if (weight > 0) queue_put_number(file, "weight", weight);
    double percent = weight > 0 ? 100 * weight / all_weights : 0;
    if (weight < 0) percent = queue_number(file, "capacity", capacity, 0, 100);
    queue_put_share(file, "guarantee", queue_share_of_percent(percent));
    return percent;
}

static void put_maximum(Properties *properties, const char *path) {
    QueueFile *file = properties->file;
    const XmlElement *maximum = find(properties, path, "maximum-capacity");
    if (maximum == NULL) return;
    if (*maximum->text == '[') {
        queue_put_share(file, "limit", queue_share(file, "maximum-capacity", maximum));
        return;
    }
    double percent = queue_number(file, "maximum-capacity", maximum, -1, 100);
    if (percent >= 0 && percent < 100)
        queue_put_share(file, "limit", queue_share_of_percent(percent));
}

static void put_leaf_settings(Properties *properties, const char *path) {
    static const struct {
        const char *property, *key;
        double least, most;
        const char *unit;
    } numbers[] = {{"user-limit-factor", "user_limit_factor", -1, 1e9, ""},
                   {"minimum-user-limit-percent", "minimum_user_limit", 0, 100, "%"},
                   {"maximum-am-resource-percent", "master_share", 0, 1, ""},
                   {"max-parallel-apps", "max_running", 0, INT32_MAX, ""}};
    QueueFile *file = properties->file;
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
        const XmlElement *value = find_or_global(properties, path, numbers[i].property);
        if (value == NULL) continue;
        queue_put_number(
            file, numbers[i].key,
            queue_number(file, numbers[i].property, value, numbers[i].least, numbers[i].most));
        g_string_append(file->roles, numbers[i].unit);
    }
    /* The scheduler's own maximum-applications is of all queues together, and no default. */
    const XmlElement *most = find(properties, path, "maximum-applications");
    if (most != NULL)
        queue_put_number(file, "max_applications",
                         queue_number(file, "maximum-applications", most, 0, INT32_MAX));
    const XmlElement *order = find(properties, path, "ordering-policy");
    if (order == NULL) return;
    if (strcmp(order->text, "fifo") == 0 || strcmp(order->text, "fair") == 0)
        queue_put_text(file, "policy", order->text);
    else
        queue_drop(file, "ordering-policy", "only fifo and fair are known", order->place);
}

static void read_children(Properties *properties, const char *path, const char *role) {
    QueueFile *file = properties->file;
    const XmlElement *list = find(properties, path, "queues");
    if (list == NULL) return;
    g_auto(GStrv) names = g_strsplit(list->text, ",", -1);
    double all_weights = 0;
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *child = g_strconcat(path, ".", g_strstrip(*name), NULL);
        all_weights += MAX(weight_in(find(properties, child, "capacity")), 0);
    }
    double total = 0;
    for (char **name = names; *name != NULL && file->error == NULL; name++) {
        if (**name == '\0') continue;
        g_autofree char *child = g_strconcat(path, ".", *name, NULL);
        const char *child_role = queue_begin(file, role, *name, list->place);
        total += put_capacity(properties, child, all_weights, list->place);
        put_maximum(properties, child);
        if (find(properties, child, "queues") == NULL) put_leaf_settings(properties, child);
        queue_end(file);
        const XmlElement *state = find(properties, child, "state");
        if (state != NULL && g_ascii_strcasecmp(state->text, "RUNNING") != 0)
            queue_drop(file, "state", "the queue takes jobs", state->place);
        if (file->error == NULL) read_children(properties, child, child_role);
    }
    if (total != 0 && fabs(total - 100) > 0.05) {
        char text[NUMBER_TEXT_SIZE];
        (void)number_put(text, total);
        fail_at(queue_file_error(file), list->place,
                "the capacities of the queues in %s add up to %s; YARN wants 100", path, text);
    }
}

static void read_section(Properties *properties) {
    QueueFile *file = properties->file;
    const XmlElement *calculator = find(properties, NULL, "resource-calculator");
    bool is_dominant =
        calculator != NULL && g_str_has_suffix(calculator->text, "DominantResourceCalculator");
    g_string_printf(file->section, "scheduler: capacity, calculator: %s",
                    is_dominant ? "dominant" : "memory");
    const XmlElement *delay = find(properties, NULL, "node-locality-delay");
    if (delay != NULL)
        g_string_append_printf(
            file->section, ", locality_delay: %d",
            (int)queue_number(file, "node-locality-delay", delay, -1, INT32_MAX));
    (void)find(properties, "root", "capacity"); /* It can only be 100. */
}

void capacity_file_read(QueueFile *file, const XmlElement *root) {
    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    Properties properties = {file, values, used};
    for (const XmlElement *property = root->first_child; property != NULL;
         property = property->next) {
        const XmlElement *name = xml_child(property, "name");
        if (name != NULL && g_str_has_prefix(name->text, PREFIX))
            g_hash_table_insert(values, (char *)name->text + strlen(PREFIX),
                                (XmlElement *)xml_child(property, "value"));
    }
    if (find(&properties, "root", "queues") == NULL)
        fail_at(queue_file_error(file), root->place,
                "the file declares no queue; expected the property " PREFIX "root.queues");
    read_section(&properties);
    read_children(&properties, "root", "");

    for (const XmlElement *property = root->first_child; property != NULL;
         property = property->next) {
        const XmlElement *name = xml_child(property, "name");
        const XmlElement *value = xml_child(property, "value");
        if (name == NULL)
            queue_drop(file, property->tag, NULL, property->place);
        else if (value != NULL && *value->text != '\0' && !g_hash_table_contains(used, value))
            queue_drop(file, name->text, NULL, name->place);
    }
}
