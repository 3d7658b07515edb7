/* The NodeName and DownNodes lines of a slurm.conf. */
#include "input/slurm/conf.h"

#include "base/hostlist.h"
#include "input/slurm/values.h"
#include "input/text/limits.h"

#include <string.h>

#define DIGITS "0123456789"

/* clang-format off */
enum {
    BOARDS, SOCKETS, SOCKETS_PER_BOARD, CORES, THREADS, CPUS, SPECIAL_CORES, MEMORY, SPECIAL_MEMORY,
    WEIGHT, COUNTS, SPECIAL_CPUS = COUNTS, GRES, FEATURES, STATE, NODE_KEYS
};
static const char *const node_keys[NODE_KEYS][3] = {
    {"Boards"}, {"Sockets"}, {"SocketsPerBoard"}, {"CoresPerSocket"}, {"ThreadsPerCore"},
    {"CPUs", "Procs", "CPUTot"}, {"CoreSpecCount"}, {"RealMemory"}, {"MemSpecLimit"}, {"Weight"},
    {"CpuSpecList"}, {"Gres"}, {"Features", "Feature", "AvailableFeatures"}, {"State"}};
/* clang-format on */

typedef struct {
    const ConfPair *of[NODE_KEYS]; /* NULL where nothing was said. */
} NodeValues;

typedef struct {
    const ConfLines *conf;
    Scenario *scenario;
    VECTOR(AgentSpec) nodes;
    VECTOR(Attribute) attributes; /* Of the line at hand. */
    Names *down;
    Arena names;
    uint64_t named, name_bytes, left_out;
    Place first_left_out;
} NodeReader;

int slurm_compare_node_names(const char *a, const char *b) {
    while (*a != '\0') {
        size_t digits = strspn(a, DIGITS);
        size_t others = strspn(b, DIGITS);
        if (digits > 0 && others > 0 && digits != others) return digits < others ? -1 : 1;
        size_t step = MAX(digits, 1U);
        int order = strncmp(a, b, step);
        if (order != 0) return order;
        a += step;
        b += step;
    }
    return *b != '\0' ? -1 : 0;
}

static int by_name(const void *left, const void *right) {
    const AgentSpec *a = left;
    const AgentSpec *b = right;
    int order = slurm_compare_node_names(a->name, b->name);
    return order != 0 ? order : (a->place.line > b->place.line) - (a->place.line < b->place.line);
}

void conf_list_node_keys(GPtrArray *keys) {
    for (unsigned key = 0; key < NODE_KEYS; key++)
        for (unsigned i = 0; i < 3 && node_keys[key][i] != NULL; i++)
            g_ptr_array_add(keys, (char *)node_keys[key][i]);
}

static NodeValues values_of(const ConfLines *conf, const ConfLine *line, NodeValues values) {
    for (unsigned key = 0; key < NODE_KEYS; key++) {
        for (unsigned i = 0; i < 3 && node_keys[key][i] != NULL; i++) {
            const ConfPair *pair = conf_find(conf, line, node_keys[key][i]);
            if (pair != NULL) values.of[key] = slurm_is_unset(pair->value) ? NULL : pair;
        }
    }
    return values;
}

static bool blame(const ConfPair *pair, GError **error) {
    g_prefix_error(error, "%s: ", pair->key);
    return error_locate(error, pair->place);
}

static bool read_counts(const NodeValues *values, double *counts, GError **error) {
    for (unsigned key = 0; key < COUNTS; key++) {
        const ConfPair *pair = values->of[key];
        uint32_t count = key != SPECIAL_CORES && key != SPECIAL_MEMORY;
        if (pair != NULL && !slurm_parse_count(pair->value, &count, error))
            return blame(pair, error);
        counts[key] = key <= CPUS ? MAX(count, 1) : count;
    }
    return true;
}

/* CPUs may count sockets, cores or threads. Slurm corrects one that counts none of them. */
static void settle_cpus(const NodeValues *values, double *counts) {
    double per_socket = counts[CORES] * counts[THREADS];
    double sockets = counts[BOARDS] * counts[SOCKETS_PER_BOARD];
    if (values->of[SOCKETS_PER_BOARD] == NULL && values->of[SOCKETS] != NULL)
        sockets = counts[SOCKETS];
    else if (values->of[SOCKETS_PER_BOARD] == NULL && counts[CPUS] >= per_socket)
        sockets = (uint32_t)(counts[CPUS] / per_socket);
    if (values->of[CPUS] != NULL &&
        (counts[CPUS] == sockets || counts[CPUS] == sockets * counts[CORES]))
        counts[THREADS] = 1;
    else
        counts[CPUS] = sockets * per_socket;
}

static bool add_amount(Scenario *scenario, Bag **bag, const char *name, double count,
                       GError **error) {
    ResourceId id = space_resource(scenario->space, name, TYPE_SCALAR, error);
    Amount amount = {0};
    Decimal decimal = {(int64_t)CLAMP(count, 0, 0x1p62), 0};
    if (id == NO_RESOURCE || !amount_from_decimal(scenario->space, decimal, &amount, error))
        return false;
    if (count > 0) bag_add_scalar(scenario->space, bag, id, amount);
    return true;
}

/* Of two with one name, the first is kept. Returns whether this one is. */
static bool add_attribute(NodeReader *reader, const char *name, const char *value) {
    Attribute attribute = scenario_attribute(reader->scenario, name, value);
    for (uint32_t i = 0; i < reader->attributes.count; i++)
        if (reader->attributes.at[i].name == attribute.name)
            return reader->attributes.at[i].value == attribute.value;
    VECTOR_PUSH(reader->attributes, attribute);
    return true;
}

static void add_count_attribute(NodeReader *reader, const char *name, double count) {
    char text[NUMBER_TEXT_SIZE];
    integer_put(text, (int64_t)count);
    if (count != 1) (void)add_attribute(reader, name, text);
}

/* The items of a list, without what scontrol adds in brackets: gpu:2(S:0,1). NULL on an error. */
static GStrv split_items(const ConfPair *pair, GError **error) {
    g_autoptr(GString) plain = g_string_new(NULL);
    bool is_inside = false;
    for (const char *at = pair != NULL ? pair->value : ""; *at != '\0'; at++) {
        if (!is_inside && *at != '(') g_string_append_c(plain, g_ascii_iscntrl(*at) ? ' ' : *at);
        is_inside = *at == '(' || (is_inside && *at != ')');
    }
    g_auto(GStrv) items = g_strsplit(plain->str, ",", MAX_NODE_ITEMS + 1);
    if (g_strv_length(items) <= MAX_NODE_ITEMS && plain->len <= (size_t)4 * MAX_NAME_BYTES)
        return g_steal_pointer(&items);
    fail(error, "the list is too long; the limit is %d items, in %d bytes", MAX_NODE_ITEMS,
         4 * MAX_NAME_BYTES);
    return NULL;
}

/* Other models take only the nodes, and make no claim to schedule as Slurm does. */
static bool refuse_gres(const NodeReader *reader, const char *kind, const char *item,
                        GError **error) {
    g_autofree char *what = g_strconcat(kind, item, NULL);
    return !scenario_is_slurm(reader->scenario) ||
           slurm_refuse(reader->scenario, FEATURE_SLURM_OPTIONS, what, error);
}

static bool add_gpu_type(NodeReader *reader, const char *type, const char *item, GError **error) {
    char name[sizeof SLURM_GPU_TYPE + NUMBER_TEXT_SIZE] = SLURM_GPU_TYPE;
    int64_t nth = 1;
    while (!add_attribute(reader, name, type)) integer_put(name + strlen(SLURM_GPU_TYPE), ++nth);
    return nth == 1 || refuse_gres(reader, "the node's second type of gpu ", item, error);
}

/* NAME[:TYPE][:no_consume][:COUNT] */
static bool add_gres(NodeReader *reader, const char *item, Bag **bag, GError **error) {
    g_auto(GStrv) parts = g_strsplit(item, ":", -1);
    guint length = g_strv_length(parts);
    if (length == 0) return true;
    double count = 1;
    if (length > 1 && slurm_parse_gres_count(*parts, parts[length - 1], &count)) length--;
    if (g_strv_contains((const char *const *)parts, "no_consume")) {
        if (!refuse_gres(reader, "the resource ", item, error)) return false;
        length--;
    }
    if (length > 2 || length == 0 || *parts[length - 1] == '\0' || *parts[length - 1] == '-')
        return fail(error, "'%s' is no generic resource; expected one such as gpu:a100:4", item);
    bool is_gpu = same_word(*parts, "gpu");
    if (is_gpu && length == 2 && !add_gpu_type(reader, parts[1], item, error)) return false;
    return add_amount(reader->scenario, bag, is_gpu ? "gpus" : *parts, count, error);
}

static bool add_cpus_and_memory(NodeReader *reader, const NodeValues *values, Place place,
                                Bag **bag, GError **error) {
    double counts[COUNTS] = {0};
    if (!read_counts(values, counts, error)) return false;
    settle_cpus(values, counts);
    double special = counts[SPECIAL_CORES] * counts[THREADS];
    if (values->of[SPECIAL_CPUS] != NULL) {
        g_autofree char *list = g_strdup_printf("[%s]", values->of[SPECIAL_CPUS]->value);
        g_autoptr(GPtrArray) cpus = hostlist_expand(list, MAX_NODE_ITEMS, error);
        if (cpus == NULL) return blame(values->of[SPECIAL_CPUS], error);
        special = cpus->len;
    }
    if (special >= counts[CPUS] || counts[SPECIAL_MEMORY] > counts[MEMORY])
        return fail_at(error, place,
                       "the node keeps all its cpus or memory for the system; lower CoreSpecCount, "
                       "CpuSpecList or MemSpecLimit");
    add_count_attribute(reader, SLURM_WEIGHT, counts[WEIGHT]);
    add_count_attribute(reader, SLURM_THREADS, counts[THREADS]);
    return (add_amount(reader->scenario, bag, "cpus", counts[CPUS] - special, error) &&
            add_amount(reader->scenario, bag, "mem", counts[MEMORY] - counts[SPECIAL_MEMORY],
                       error)) ||
           error_locate(error, place);
}

static bool describe_node(NodeReader *reader, const NodeValues *values, AgentSpec *agent,
                          GError **error) {
    g_autoptr(Bag) bag = NULL;
    reader->attributes.count = 0;
    if (!add_cpus_and_memory(reader, values, agent->place, &bag, error)) return false;
    g_auto(GStrv) gres = split_items(values->of[GRES], error);
    if (gres == NULL) return blame(values->of[GRES], error);
    for (char **item = gres; *item != NULL; item++)
        if (!add_gres(reader, g_strstrip(*item), &bag, error))
            return blame(values->of[GRES], error);
    g_auto(GStrv) features = split_items(values->of[FEATURES], error);
    if (features == NULL) return blame(values->of[FEATURES], error);
    for (char **item = features; *item != NULL; item++)
        if (*g_strstrip(*item) != '\0') (void)add_attribute(reader, *item, "true");

    agent->resources = scenario_share_bag(reader->scenario, bag);
    Attribute *kept = ARENA_NEW(&reader->scenario->arena, Attribute, reader->attributes.count + 1);
    for (uint32_t i = 0; i < reader->attributes.count; i++) kept[i] = reader->attributes.at[i];
    agent->attributes = (Attributes){kept, reader->attributes.count};
    return true;
}

/* DRAIN, or from scontrol IDLE+DRAIN or DOWN*. A node that only saves power is not down. */
static bool is_down(const ConfPair *state) {
    return state != NULL && g_regex_match_simple("(^|\\+)(DOWN|DRAIN|FAIL|FUTURE)", state->value,
                                                 G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

static GPtrArray *expand_names(NodeReader *reader, const ConfPair *pair, GError **error) {
    g_autoptr(GPtrArray) names = hostlist_expand(pair->value, MAX_AGENTS, error);
    bool is_good = names != NULL;
    for (guint i = 0; is_good && i < names->len; i++) reader->name_bytes += strlen(names->pdata[i]);
    if (is_good &&
        ((reader->named += names->len) > MAX_AGENTS || reader->name_bytes > MAX_GROUP_NAME_BYTES))
        is_good = fail(error, "too many nodes; the limit is %d, with %d MB of names", MAX_AGENTS,
                       MAX_GROUP_NAME_BYTES >> 20);
    if (is_good && (names->len == 0 || !g_regex_match_simple("^[!-~]*$", pair->value, 0, 0)))
        is_good = fail(error, "this names no host; expected a list such as n[01-16],login");
    if (!is_good) blame(pair, error);
    return is_good ? g_steal_pointer(&names) : NULL;
}

static bool read_down_nodes(NodeReader *reader, GError **error) {
    CONF_FOREACH(line, reader->conf, CONF_DOWN_NODES) {
        const ConfPair *state = conf_find(reader->conf, line, "State");
        if (state != NULL && !is_down(state)) continue;
        g_autoptr(GPtrArray) names = expand_names(reader, conf_pairs(reader->conf, line), error);
        if (names == NULL) return false;
        for (guint i = 0; i < names->len; i++) (void)names_intern(reader->down, names->pdata[i]);
    }
    reader->named = reader->name_bytes = 0;
    return true;
}

static bool read_nodes(NodeReader *reader, GError **error) {
    NodeValues defaults = {0};
    CONF_FOREACH(line, reader->conf, CONF_NODE) {
        const ConfPair *name = conf_pairs(reader->conf, line);
        NodeValues values = values_of(reader->conf, line, defaults);
        if (same_word(name->value, "DEFAULT")) {
            defaults = values;
            continue;
        }
        AgentSpec agent = {.rack = NO_ID, .place = name->place};
        g_autoptr(GPtrArray) names = expand_names(reader, name, error);
        if (names == NULL || !describe_node(reader, &values, &agent, error)) return false;
        /* scontrol has a line for each node, where slurm.conf had one for all that are alike. */
        if (line->is_from_scontrol && reader->nodes.count > 0) {
            const AgentSpec *last = &reader->nodes.at[reader->nodes.count - 1];
            if (agents_are_alike(last, &agent)) agent.place = last->place;
        }
        bool is_out = is_down(values.of[STATE]);
        for (guint i = 0; i < names->len; i++) {
            agent.name = arena_text(&reader->names, names->pdata[i]);
            if (!is_out && names_find(reader->down, agent.name) == NO_ID)
                VECTOR_PUSH(reader->nodes, agent);
            else if (reader->left_out++ == 0)
                reader->first_left_out = name->place;
        }
    }
    return true;
}

bool agents_are_alike(const AgentSpec *a, const AgentSpec *b) {
    return a->resources == b->resources && attributes_equal(a->attributes, b->attributes);
}

bool conf_add_nodes(const ConfLines *conf, Scenario *scenario, WarningSink *warnings,
                    GError **error) {
    g_autoptr(Names) down = names_new();
    NodeReader reader = {.conf = conf, .scenario = scenario, .down = down};
    bool ok = read_down_nodes(&reader, error) && read_nodes(&reader, error);
    if (reader.nodes.count > 0)
        qsort(reader.nodes.at, reader.nodes.count, sizeof(AgentSpec), by_name);
    for (uint32_t i = 0; ok && i < reader.nodes.count; i++)
        ok = scenario_add_agent(scenario, reader.nodes.at[i], error) != NO_ID;
    if (ok && reader.left_out > 0)
        warn_at(warnings, reader.first_left_out,
                "left out %" G_GUINT64_FORMAT " of the nodes, the first here, for being down, "
                "drained or yet to come",
                reader.left_out);
    g_free(reader.nodes.at);
    g_free(reader.attributes.at);
    arena_clear(&reader.names);
    return ok;
}
