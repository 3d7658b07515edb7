/* slurmctld refuses every key that it does not know. Here most are passed over, as each version of
 * Slurm has others. But none of those is within one slip of a key that bears on scheduling. */
#include "input/slurm/conf.h"

#include "input/slurm/parameter_table.h"

static bool same_letter(char a, char b) {
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* Whether a letter is missing, extra or wrong, or two are swapped. The words differ. */
static bool is_one_slip_from(const char *a, const char *b) {
    for (; same_letter(*a, *b); a++) b++;
    if (*a == '\0' || *b == '\0') return strlen(a) + strlen(b) == 1;
    return same_word(a + 1, b) || same_word(a, b + 1) || same_word(a + 1, b + 1) ||
           (same_letter(a[0], b[1]) && same_letter(a[1], b[0]) && same_word(a + 2, b + 2));
}

static bool is_among(const GPtrArray *keys, const char *key) {
    for (guint i = 0; i < keys->len; i++)
        if (same_word(keys->pdata[i], key)) return true;
    return false;
}

static GPtrArray *keys_of(const Parameter *table) {
    GPtrArray *keys = g_ptr_array_new();
    for (; table->name != NULL; table++)
        if (table->reading != AS_NOTHING) g_ptr_array_add(keys, (char *)table->name);
    return keys;
}

static bool check_line(const ConfLines *conf, const ConfLine *line, const GPtrArray *keys,
                       GError **error) {
    const ConfPair *pairs = conf_pairs(conf, line);
    for (const ConfPair *it = pairs; it < pairs + line->count && !line->is_from_scontrol; it++) {
        if (is_among(keys, it->key)) continue;
        for (guint i = 0; i < keys->len; i++)
            if (is_one_slip_from(it->key, keys->pdata[i]))
                return fail_at(error, it->place, "Slurm has no key '%s'; did you mean '%s'?",
                               it->key, (char *)keys->pdata[i]);
    }
    return true;
}

bool conf_check_spelling(const ConfLines *conf, GError **error) {
    g_autoptr(GPtrArray) of_cluster = keys_of(cluster_parameters);
    g_autoptr(GPtrArray) of_partition = keys_of(partition_parameters);
    g_autoptr(GPtrArray) options = keys_of(scheduler_parameters);
    g_autoptr(GPtrArray) of_node = g_ptr_array_new();
    for (ConfLineKind kind = CONF_NODE; kind < CONF_OTHER; kind++)
        g_ptr_array_add(of_cluster, (char *)conf_line_keys[kind]);
    g_ptr_array_add(of_partition, "Nodes");
    g_ptr_array_add(of_partition, "Priority");
    conf_list_node_keys(of_node);
    VECTOR_FOREACH (line, conf->lines) {
        const GPtrArray *keys = line->kind == CONF_PARAMETER   ? of_cluster
                                : line->kind == CONF_PARTITION ? of_partition
                                                               : of_node;
        if (!check_line(conf, line, keys, error)) return false;
        const ConfPair *first = conf_pairs(conf, line);
        if (line->kind != CONF_PARAMETER || is_among(of_cluster, first->key)) continue;
        if (is_among(options, first->key))
            return fail_at(error, first->place,
                           "'%s' is no parameter by itself; put it in SchedulerParameters",
                           first->key);
        if (is_among(of_node, first->key) || is_among(of_partition, first->key))
            return fail_at(error, first->place,
                           "'%s' is of a node or a partition; put it on that line, or end the line "
                           "before with \\",
                           first->key);
    }
    return true;
}
