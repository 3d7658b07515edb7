#include "models/slurm/fast/known_requests.h"

#include "base/shortcut.h"

enum { MOST_KNOWN = 4096 };

typedef struct {
    NodeSet *eligible, *eligible_to_plan;
    int64_t trial_cpus;
    uint32_t fewest_nodes;
} Trial;

static void trial_free(void *trial) {
    g_free(((Trial *)trial)->eligible);
    g_free(((Trial *)trial)->eligible_to_plan);
    g_free(trial);
}

GHashTable *known_requests_new(const Engine *engine) {
    return OWN(engine->owner,
               g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                     trial_free),
               g_hash_table_unref);
}

/* NULL if the shortcut does not apply. */
static GBytes *key_of(const LineEntry *entry) {
    const Sbatch *sbatch = entry->job->sbatch;
    const Component *it = entry->request.components;
    if (entry->request.count > 1 || sbatch->constraint != NULL || sbatch->gpu_type != NULL ||
        sbatch->required_count + sbatch->excluded_count > 0 ||
        (it->stage != NULL && it->stage->constraints != NULL))
        return NULL;
    /* clang-format off */
    int64_t words[] = {
        entry->partition->index, it->min_nodes, it->max_nodes, it->wanted_nodes, it->cpus,
        it->cpus_per_task, it->node_cpus, it->least_offer, it->tasks_per_node, it->mem_per_cpu,
        it->least_memory, it->least_memory_is_per_cpu, it->gpus, it->all_memory, it->exclusive,
        it->stage != NULL};
    /* clang-format on */
    GByteArray *key = g_byte_array_append(g_byte_array_new(), (guint8 *)words, sizeof words);
    VECTOR_FOREACH (need, it->needs) {
        int64_t more[] = {need->column, need->per_node, need->per_task};
        g_byte_array_append(key, (guint8 *)more, sizeof more);
    }
    return g_byte_array_free_to_bytes(key);
}

void known_requests_try(Controller *controller, LineEntry *entry,
                        void (*trial)(Controller *controller, LineEntry *entry)) {
    Shortcuts *shortcuts = controller->engine->shortcuts;
    GHashTable *trials = controller->known_requests;
    Component *component = entry->request.components;
    g_autoptr(GBytes) key =
        shortcut_enabled(shortcuts, SHORTCUT_KNOWN_REQUESTS) ? key_of(entry) : NULL;
    const Trial *known = key != NULL ? g_hash_table_lookup(trials, key) : NULL;
    if (known != NULL && shortcut_fired(shortcuts, SHORTCUT_KNOWN_REQUESTS)) {
        node_set_copy(component->eligible, known->eligible);
        node_set_copy(entry->request.eligible, known->eligible_to_plan);
        component->fewest_nodes = known->fewest_nodes;
        entry->trial_cpus = known->trial_cpus;
        return;
    }
    trial(controller, entry);
    if (key == NULL) return;
    if (g_hash_table_size(trials) == MOST_KNOWN) g_hash_table_remove_all(trials);
    Trial result = {node_set_dup(component->eligible), node_set_dup(entry->request.eligible),
                    entry->trial_cpus, component->fewest_nodes};
    g_hash_table_insert(trials, g_steal_pointer(&key), g_memdup2(&result, sizeof result));
}
