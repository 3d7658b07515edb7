#include "study/design.h"

#include "input/loader/keys.h"
#include "input/text/limits.h"
#include "study/range.h"

static const char *keep(Design *design, const char *text) {
    return g_string_chunk_insert(design->texts, text);
}

static bool check_keys(const YamlNode *map, const char *const *known, const char *what,
                       GError **error) {
    if (map->kind != NODE_MAP) {
        g_autofree char *keys = g_strjoinv(", ", (char **)known);
        return fail_at(error, map->place, "%s is not a mapping; expected the keys %s", what, keys);
    }
    NODE_FOREACH (member, map) {
        if (g_strv_contains(known, member->key)) continue;
        g_autofree char *advice = suggest(member->key, known);
        return fail_at(error, member->place, "%s has no key '%s'; %s", what, member->key, advice);
    }
    return true;
}

static bool assigns(const char *assignment, const char *path) {
    return g_str_has_prefix(assignment, path) && assignment[strlen(path)] == '=';
}

static bool is_set(const Design *design, const char *path) {
    for (const char *const *set = design->request.sets; *set != NULL; set++)
        if (assigns(*set, path)) return true;
    return false;
}

/* `place` is where the path was written. */
static bool add_override(Design *design, DesignChoice *choice, const char *path, Place place,
                         const YamlNode *value, bool from_file, GError **error) {
    if (g_str_equal(path, "seed"))
        return fail_at(error, place, "the seed cannot be varied; give the number of `seeds`");
    g_autofree char *text = node_flow_text(value);
    g_autofree char *assignment = g_strconcat(path, "=", text, NULL);
    VECTOR_PUSH(choice->overrides, (Override){keep(design, assignment),
                                              from_file ? value->place : (Place){0}, "--vary"});
    return true;
}

static DesignAxis *add_axis(Design *design, const char *column, Place place, GError **error) {
    for (uint32_t a = 0; a < design->axes.count; a++)
        if (g_str_equal(design->axes.at[a].column, column))
            return fail_null_at(error, place,
                                "%s is varied twice; list all its values in one place", column);
    VECTOR_PUSH(design->axes, (DesignAxis){.column = keep(design, column)});
    return &design->axes.at[design->axes.count - 1];
}

static DesignChoice *add_choice(Design *design, DesignAxis *axis, Names *seen,
                                const YamlNode *value, GError **error) {
    g_autofree char *text = value->text != NULL ? g_strdup(value->text) : node_flow_text(value);
    if (names_intern(seen, text) < axis->choices.count)
        return fail_null_at(error, value->place, "%s is '%s' twice; give each once", axis->column,
                            text);
    VECTOR_PUSH(axis->choices, (DesignChoice){.text = keep(design, text)});
    return &axis->choices.at[axis->choices.count - 1];
}

static bool is_range(const YamlNode *value) {
    return value->kind == NODE_SCALAR && !value->quoted && range_is_meant(value->text);
}

/* A range stands for each of its values. */
static bool add_value(Design *design, DesignAxis *axis, Names *seen, Place place,
                      const YamlNode *value, bool from_file, GError **error) {
    if (!is_range(value)) {
        DesignChoice *choice = add_choice(design, axis, seen, value, error);
        return choice != NULL &&
               add_override(design, choice, axis->column, place, value, from_file, error);
    }
    g_auto(GStrv) texts = range_values(value->text, error);
    if (texts == NULL) return error_locate(error, value->place);
    for (char **text = texts; *text != NULL; text++) {
        YamlNode one = {.kind = NODE_SCALAR, .place = value->place, .text = *text};
        if (!add_value(design, axis, seen, place, &one, from_file, error)) return false;
    }
    return true;
}

static bool read_axis(Design *design, const char *path, Place place, const YamlNode *values,
                      bool from_file, GError **error) {
    if (!is_range(values) && (values->kind != NODE_LIST || values->count == 0))
        return fail_at(error, values->place, "%s has no list of values; expected one such as %s",
                       path, from_file ? "[drf, fifo]" : "scheduler.policy=drf,fifo");
    DesignAxis *axis = add_axis(design, path, place, error);
    if (axis == NULL) return false;
    g_autoptr(Names) seen = names_new();
    for (uint32_t i = 0; i < node_item_count(values); i++)
        if (!add_value(design, axis, seen, place, node_item(values, i), from_file, error))
            return false;
    return true;
}

static bool read_vary_option(Design *design, const char *vary, GError **error) {
    const char *equals = strchr(vary, '=');
    if (equals == NULL || equals == vary)
        return fail(error, "--vary %s: this is not PATH=V1,V2; try scheduler.policy=drf,fifo",
                    vary);
    g_autofree char *path = g_strndup(vary, (size_t)(equals - vary));
    g_autofree char *option = g_strconcat("--vary ", path, NULL);
    g_autofree char *list = g_strconcat("[", equals + 1, "]", NULL);
    Place place = {.file = option};
    g_autoptr(YamlTree) values = yaml_tree_parse_at(list, place, error);
    return values != NULL && read_axis(design, path, place, values->root, false, error);
}

static bool read_vary(Design *design, const YamlNode *vary, GError **error) {
    if (vary == NULL) return true;
    if (vary->kind != NODE_MAP)
        return fail_at(error, vary->place, "`vary` is not a mapping; expected PATH: [V1, V2]");
    NODE_FOREACH (member, vary) {
        /* --set holds an axis of the file at one value. */
        if (is_set(design, member->key)) continue;
        if (!read_axis(design, member->key, member->place, member->value, true, error))
            return false;
    }
    return true;
}

static bool read_variant(Design *design, DesignAxis *axis, Names *seen, const YamlNode *variant,
                         WarningSink *warnings, GError **error) {
    if (!check_keys(variant, (const char *const[]){"name", "set", NULL}, "a variant", error))
        return false;
    const YamlNode *name = node_get(variant, "name");
    const YamlNode *set = node_get(variant, "set");
    if (name == NULL || name->kind != NODE_SCALAR || name->text[0] == '\0')
        return fail_at(error, variant->place, "the variant has no name; give it a `name`");
    DesignChoice *choice = add_choice(design, axis, seen, name, error);
    if (choice == NULL || set == NULL) return choice != NULL;
    if (set->kind != NODE_MAP)
        return fail_at(error, set->place, "`set` is not a mapping; expected PATH: VALUE");
    NODE_FOREACH (member, set) {
        if (is_set(design, member->key))
            warn_at(warnings, member->place, "the variant '%s' keeps its own %s, despite --set",
                    name->text, member->key);
        if (!add_override(design, choice, member->key, member->place, member->value, true, error))
            return false;
    }
    return true;
}

static bool read_variants(Design *design, const YamlNode *variants, WarningSink *warnings,
                          GError **error) {
    if (variants == NULL) return true;
    if (variants->kind != NODE_LIST || variants->count == 0)
        return fail_at(error, variants->place,
                       "`variants` lists nothing; expected [{name: NAME, set: {PATH: VALUE}}]");
    DesignAxis *axis = add_axis(design, "variant", variants->place, error);
    g_autoptr(Names) seen = names_new();
    NODE_FOREACH (member, variants)
        if (!read_variant(design, axis, seen, member->value, warnings, error)) return false;
    return true;
}

static bool read_axes(Design *design, const YamlNode *section, WarningSink *warnings,
                      GError **error) {
    const char *const *varies = design->request.varies;
    if (*varies == NULL)
        return read_variants(design, node_get(section, "variants"), warnings, error) &&
               read_vary(design, node_get(section, "vary"), error);
    for (; *varies != NULL; varies++)
        if (!read_vary_option(design, *varies, error)) return false;
    return true;
}

static void want_metric(Design *design, const char *key, Place place) {
    for (uint32_t m = 0; m < design->metrics.count; m++)
        if (g_str_equal(design->metrics.at[m].key, key)) return;
    VECTOR_PUSH(design->metrics, (DesignMetric){key, place});
}

static bool read_metrics(Design *design, const YamlNode *metrics, GError **error) {
    for (uint32_t m = 0; m < design->request.judged_count; m++)
        want_metric(design, design->request.judged[m].key, design->request.judged[m].place);
    for (const char *const *key = design->request.metrics; *key != NULL; key++)
        want_metric(design, *key, (Place){.file = "--metric"});
    if (*design->request.metrics != NULL || metrics == NULL) return true;
    const char *advice = "`metrics` is not a list of names; expected one such as [mean_wait]";
    if (metrics->kind != NODE_LIST) return fail_at(error, metrics->place, "%s", advice);
    NODE_FOREACH (member, metrics) {
        if (member->value->kind != NODE_SCALAR) return fail_at(error, member->place, "%s", advice);
        want_metric(design, member->value->text, member->place);
    }
    return true;
}

static bool count_runs(Design *design, const YamlNode *seeds, GError **error) {
    int64_t count = MAX(design->request.seeds, 1);
    if (design->request.seeds == 0 && seeds != NULL &&
        (seeds->kind != NODE_SCALAR || !integer_parse(seeds->text, &count) || count < 1 ||
         count > MAX_SWEEP_RUNS))
        return fail_at(error, seeds->place,
                       "`seeds` is how many to run; expected a whole number from 1 to %d",
                       MAX_SWEEP_RUNS);
    double variants = 1;
    for (uint32_t a = 0; a < design->axes.count; a++) variants *= design->axes.at[a].choices.count;
    if (variants * (double)count > MAX_SWEEP_RUNS)
        return fail(error, "%s: the study has %.0f runs; the limit is %d, so split it up",
                    design->request.path, variants * (double)count, MAX_SWEEP_RUNS);
    design->seeds = (uint32_t)count;
    design->variant_count = (uint32_t)variants;
    return true;
}

/* The section's baseline goes with its axes, so it lapses quietly where options replace those. */
static bool read_baseline(Design *design, const YamlNode *node, GError **error) {
    const char *wanted = design->request.baseline;
    Place place = wanted != NULL || node == NULL ? (Place){.file = "--baseline"} : node->place;
    design->baseline_axis = design->baseline_choice = NO_ID;
    if (wanted == NULL && node == NULL) return true;
    if (wanted == NULL && !expect_scalar(node, "baseline", error)) return false;
    bool may_lapse =
        wanted == NULL && (*design->request.varies != NULL || *design->request.sets != NULL);
    if (wanted == NULL) wanted = node->text;
    g_autoptr(Names) known = names_new();
    for (uint32_t a = 0; a < design->axes.count; a++) {
        const DesignAxis *axis = &design->axes.at[a];
        const char *value = wanted + (assigns(wanted, axis->column) ? strlen(axis->column) + 1 : 0);
        for (uint32_t c = 0; c < axis->choices.count; c++) {
            names_intern(known, axis->choices.at[c].text);
            if (!g_str_equal(value, axis->choices.at[c].text)) continue;
            if (design->baseline_axis != NO_ID)
                return fail_at(error, place, "'%s' is on two axes; write %s=%s", wanted,
                               axis->column, wanted);
            design->baseline_axis = a;
            design->baseline_choice = c;
        }
    }
    if (design->baseline_axis != NO_ID || may_lapse) return true;
    g_autofree char *advice =
        design->axes.count > 0 ? suggest(wanted, names_list(known)) : g_strdup("add a --vary");
    return fail_at(error, place, "no axis has the value '%s'; %s", wanted, advice);
}

static bool check_sets(const char *const *sets, GError **error) {
    for (; *sets != NULL; sets++)
        if (assigns(*sets, "compare") || g_str_has_prefix(*sets, "compare."))
            return fail(error,
                        "--set %s: the study is not a setting; use --vary, --seeds or --metric",
                        *sets);
    return true;
}

/* `variant` is NO_ID for the scenario before it is varied. */
static Plan *read_plan(const Design *design, uint32_t variant, bool with_policy,
                       WarningSink *warnings, GError **error) {
    VECTOR(Override) overrides = {0};
    for (uint32_t a = 0; variant != NO_ID && a < design->axes.count; a++) {
        const DesignChoice *choice = design_choice(design, variant, a);
        for (uint32_t i = 0; i < choice->overrides.count; i++)
            VECTOR_PUSH(overrides, choice->overrides.at[i]);
    }
    VECTOR_PUSH(overrides, (Override){.assignment = "expect=null"});
    if (!with_policy) {
        VECTOR_PUSH(overrides, (Override){.assignment = "scheduler.policy=null"});
        VECTOR_PUSH(overrides, (Override){.assignment = "scheduler.options=null"});
    }

    const Loaded *basis = design->basis != NULL ? design->basis->loaded : NULL;
    Plan *plan = plan_read(&(PlanRequest){.path = design->request.path,
                                          .text = design->request.text,
                                          .batch_policies = design->request.batch_policies,
                                          .sets = design->request.sets,
                                          .overrides = overrides.at,
                                          .override_count = overrides.count,
                                          .strict = design->request.strict,
                                          .allow_plugins = design->request.allow_plugins,
                                          .warnings = warnings,
                                          .load_basis = design->load_is_once ? basis : NULL,
                                          .trace_source = basis},
                           error);
    g_free(overrides.at);
    return plan;
}

/* Whether any variant may have this part of `workload`. */
static bool may_have(const Design *design, const char *part) {
    const YamlNode *root = design->tree != NULL ? design->tree->root : NULL;
    bool may = node_get(node_get(root, "workload"), part) != NULL;
    for (const char *const *set = design->request.sets; *set != NULL; set++)
        may |= strstr(*set, part) != NULL;
    for (uint32_t a = 0; a < design->axes.count; a++)
        for (uint32_t c = 0; c < design->axes.at[a].choices.count; c++) {
            const DesignChoice *choice = &design->axes.at[a].choices.at[c];
            for (uint32_t i = 0; i < choice->overrides.count; i++)
                may |= strstr(choice->overrides.at[i].assignment, part) != NULL;
        }
    return may;
}

static bool read_basis(Design *design, const YamlNode *load, GError **error) {
    enum { ONCE, PER_VARIANT };
    static const char *const ways[] = {[ONCE] = "once", [PER_VARIANT] = "per-variant", NULL};
    unsigned way = ONCE;
    if (load != NULL && (!expect_scalar(load, "load", error) ||
                         !expect_choice(load->text, load->place, "load", ways, &way, error)))
        return false;
    design->load_is_once = way == ONCE && design->axes.count > 0 && may_have(design, "generate");
    bool lends = !design->request.lends_no_traces && design->variant_count * design->seeds > 1 &&
                 (!design->path_is_scenario || may_have(design, "traces"));
    if (!design->load_is_once && !lends) return true;
    /* Only the workers load plug-ins. */
    design->basis = read_plan(design, NO_ID, false, NULL, NULL);
    /* A scenario may be whole only with what its variants add. */
    uint32_t tries = design->load_is_once ? design->variant_count : 1;
    for (uint32_t v = 0; design->basis == NULL && v < tries; v++)
        design->basis = read_plan(design, v, false, NULL, NULL);
    if (design->basis != NULL && !design->load_is_once &&
        !loaded_can_lend_traces(design->basis->loaded))
        g_clear_pointer(&design->basis, plan_free);
    return true;
}

Design *design_read(const DesignRequest *request, WarningSink *warnings, GError **error) {
    g_autoptr(Design) design = g_new0(Design, 1);
    design->request = *request;
    design->texts = g_string_chunk_new(1024);
    if (request->text == NULL && g_file_test(request->path, G_FILE_TEST_EXISTS) &&
        !g_file_test(request->path, G_FILE_TEST_IS_REGULAR))
        return fail_null(error, "%s: every run reads the scenario anew; expected a plain file",
                         request->path);
    /* What is not YAML may be a trace. If it is neither, the loader will say why. */
    design->tree = request->text != NULL ? yaml_tree_parse(request->text, request->path, NULL)
                                         : yaml_tree_read(request->path, NULL);
    const YamlNode *root = design->tree != NULL ? design->tree->root : NULL;
    design->path_is_scenario = node_get(root, "cluster") || node_get(root, "workload");

    static const char *const keys[] = {"vary",     "variants", "seeds", "metrics",
                                       "baseline", "load",     NULL};
    const YamlNode *section = node_get(root, "compare");
    bool read = check_sets(request->sets, error) &&
                (section == NULL || check_keys(section, keys, "`compare`", error)) &&
                read_axes(design, section, warnings, error) &&
                read_metrics(design, node_get(section, "metrics"), error) &&
                count_runs(design, node_get(section, "seeds"), error) &&
                read_baseline(design, node_get(section, "baseline"), error) &&
                read_basis(design, node_get(section, "load"), error);
    return read ? g_steal_pointer(&design) : NULL;
}

void design_free(Design *design) {
    if (design == NULL) return;
    for (uint32_t a = 0; a < design->axes.count; a++) {
        DesignAxis *axis = &design->axes.at[a];
        for (uint32_t c = 0; c < axis->choices.count; c++) g_free(axis->choices.at[c].overrides.at);
        g_free(axis->choices.at);
    }
    g_free(design->axes.at);
    g_free(design->metrics.at);
    plan_free(design->basis);
    yaml_tree_free(design->tree);
    g_string_chunk_free(design->texts);
    g_free(design);
}

uint32_t design_choice_index(const Design *design, uint32_t variant, uint32_t axis) {
    g_assert(variant < design->variant_count && axis < design->axes.count);
    for (uint32_t a = axis + 1; a < design->axes.count; a++)
        variant /= design->axes.at[a].choices.count;
    return variant % design->axes.at[axis].choices.count;
}

const DesignChoice *design_choice(const Design *design, uint32_t variant, uint32_t axis) {
    return &design->axes.at[axis].choices.at[design_choice_index(design, variant, axis)];
}

uint32_t design_baseline_of(const Design *design, uint32_t variant) {
    g_assert(design->baseline_axis != NO_ID);
    uint32_t baseline = 0;
    for (uint32_t a = 0; a < design->axes.count; a++)
        baseline = baseline * design->axes.at[a].choices.count +
                   (a == design->baseline_axis ? design->baseline_choice
                                               : design_choice_index(design, variant, a));
    return baseline;
}

char *design_describe(const Design *design, uint32_t variant) {
    GString *text = g_string_new(design->axes.count == 0 ? "the scenario" : NULL);
    for (uint32_t a = 0; a < design->axes.count; a++)
        g_string_append_printf(text, "%s%s=%s", a > 0 ? ", " : "", design->axes.at[a].column,
                               design_choice(design, variant, a)->text);
    return g_string_free(text, false);
}

Plan *design_plan(const Design *design, uint32_t variant, WarningSink *warnings, GError **error) {
    return read_plan(design, variant, true, warnings, error);
}
