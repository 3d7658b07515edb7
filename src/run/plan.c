#include "run/plan.h"

#include "run/catalog.h"
#include "run/steering/batch_policy.h"

static const AllocsimBatchPolicy *find_batch_policy(const Plan *plan, const char *name) {
    for (const AllocsimBatchPolicy *const *at = plan->batch_policies; at != NULL && *at != NULL;
         at++)
        if (g_strcmp0((*at)->name, name) == 0) return *at;
    return NULL;
}

static bool find_policy(LoadCatalog *catalog, const char *name, const char *folder,
                        PolicyKeys *keys, GError **error) {
    Plan *plan = (Plan *)catalog;
    found_policy_free(plan->policy);
    plan->batch_policy = find_batch_policy(plan, name);
    if (plan->batch_policy != NULL) {
        plan->policy = g_new0(FoundPolicy, 1);
        plan->policy->hooks = &plan->policy->plugin;
        return batch_policy_hooks(plan->batch_policy, &plan->policy->plugin, error);
    }
    plan->policy = policy_find(name, folder, error);
    if (plan->policy == NULL) return false;
    *keys = (PolicyKeys){plan->policy->options, plan->policy->file};
    return true;
}

static bool allow_from_file(LoadCatalog *catalog, const char *name, GError **error) {
    return ((Plan *)catalog)->allow_plugins || !plugin_is_path(name) ||
           fail(error,
                "the policy '%s' is a plug-in, and loading it would run its code; if you trust it, "
                "add --allow-plugins",
                name);
}

Plan *plan_new(void) {
    VECTOR(ModelKeys) models = {0};
    for (const Model *const *at = model_catalog; *at != NULL; at++)
        VECTOR_PUSH(models, (ModelKeys){(*at)->name, (*at)->settings, (*at)->has_own_order});
    VECTOR_PUSH(models, (ModelKeys){0});
    VECTOR(const char *) policies = {0};
    for (const AllocsimPolicy *const *at = builtin_policies; *at != NULL; at++)
        VECTOR_PUSH(policies, (*at)->name);
    VECTOR_PUSH(policies, NULL);
    Plan *plan = g_new(Plan, 1);
    *plan = (Plan){.catalog = {.models = models.at,
                               .placements = placement_names,
                               .policies = policies.at,
                               .find_policy = find_policy,
                               .allow_from_file = allow_from_file}};
    return plan;
}

void plan_free(Plan *plan) {
    if (plan == NULL) return;
    loaded_free(plan->loaded);
    found_policy_free(plan->policy);
    g_free((void *)plan->catalog.models);
    g_free((void *)plan->catalog.policies);
    g_free(plan);
}

/* A model that is told to run without fractions of a card sees a pool. */
static void pool_unshared_cards(const Model *model, Scenario *scenario) {
    FeatureSet dropped = scenario->ignored & ~model->supports(scenario);
    if (scenario->space->devices.shared && (dropped & FEATURE_BIT(FEATURE_CARD_FRACTIONS)) != 0)
        scenario->space->devices = (Devices){0};
}

Plan *plan_read(const PlanRequest *request, GError **error) {
    VECTOR(Override) overrides = {0};
    for (const char *const *set = request->sets; set != NULL && *set != NULL; set++)
        VECTOR_PUSH(overrides, (Override){.assignment = *set});
    for (size_t i = 0; i < request->override_count; i++)
        VECTOR_PUSH(overrides, request->overrides[i]);
    g_autoptr(Plan) plan = plan_new();
    plan->allow_plugins = request->allow_plugins;
    plan->batch_policies = request->batch_policies;
    LoadOptions options = {.catalog = &plan->catalog,
                           .overrides = overrides.at,
                           .override_count = overrides.count,
                           .strict = request->strict,
                           .warnings = request->warnings,
                           .load_basis = request->load_basis,
                           .trace_source = request->trace_source};
    plan->loaded = request->text != NULL ? load_text(request->text, request->path, &options, error)
                                         : load_file(request->path, &options, error);
    g_free(overrides.at);
    if (plan->loaded == NULL) return NULL;
    plan->scenario = plan->loaded->scenario;
    plan->model = model_find(plan->scenario->model);
    if (plan->model == NULL)
        return fail_null_at(error, plan->scenario->model_place,
                            "there is no model '%s'; see 'allocsim list'", plan->scenario->model);
    pool_unshared_cards(plan->model, plan->loaded->scenario);
    if (plan->batch_policy != NULL) batch_policy_suit(&plan->policy->plugin, plan->model);
    return g_steal_pointer(&plan);
}

static bool model_check_policy(const Model *model, const AllocsimPolicy *policy, GError **error) {
    if (model->can_use(policy)) return true;
    g_autofree char *policies = policies_run_by(model, ", ");
    g_autofree char *models = models_that_run(policy, " or ");
    return fail(error, "the %s model cannot run the policy '%s'; choose one of %s%s%s", model->name,
                policy->name, policies, *models != '\0' ? ", or the model " : "", models);
}

static bool refuse_feature(const Plan *plan, Feature feature, FeatureSet refused, GError **error) {
    const Model *model = plan->model;
    g_autoptr(GString) names = g_string_new(NULL);
    for (Feature other = 0; other < FEATURE_COUNT; other++)
        if ((refused | plan->scenario->ignored) & FEATURE_BIT(other))
            g_string_append_printf(names, "%s%s", names->len > 0 ? ", " : "", feature_keys[other]);
    g_autofree char *others = models_that_honour(feature, " or ");
    bool by_default = model->supports(NULL) & FEATURE_BIT(feature);
    return fail_at(error, plan->scenario->first_use[feature],
                   "the %s model cannot honour %s%s; %s%s, or run without by adding `ignore: [%s]`",
                   model->name, feature_names[feature], by_default ? " with these settings" : "",
                   by_default ? "change them" : "use the model ", by_default ? "" : others,
                   names->str);
}

bool plan_check_pairing(const Plan *plan, WarningSink *warnings, GError **error) {
    const Model *model = plan->model;
    const Scenario *scenario = plan->scenario;
    if (!model_check_policy(model, plan->policy->hooks, error))
        return error_locate(error, scenario->policy_place);
    AllocsimPolicy of_jobs = *plan->policy->hooks;
    of_jobs.tenant_key = NULL;
    /* A batch policy is watched for this as it runs. */
    if (plan->batch_policy == NULL && policy_job_keys_follow_time(&of_jobs) &&
        !model->can_use(&of_jobs))
        warn_at(warnings, scenario->policy_place,
                "the %s model asks for a job's key only once; if that follows the time too, use "
                "the model queue",
                model->name);
    FeatureSet lacked = 0;
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        if (scenario_uses(scenario, feature)) lacked |= FEATURE_BIT(feature);
    lacked &= ~(model->supports(scenario) | scenario->ignored);
    FeatureSet refused = lacked & ~FEATURE_HINTS;
    if (refused != 0)
        return refuse_feature(plan, (Feature)__builtin_ctzll(refused), refused, error);
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++) {
        if ((lacked & FEATURE_BIT(feature)) == 0) continue;
        g_autofree char *others = models_that_honour(feature, " or ");
        warn_at(warnings, scenario->first_use[feature],
                "the %s model ignores %s; leave that out, or use the model %s", model->name,
                feature_names[feature], others);
    }
    return true;
}

Plan *plan_load(const PlanRequest *request, GError **error) {
    g_autoptr(Plan) plan = plan_read(request, error);
    if (plan == NULL || !plan_check_pairing(plan, request->warnings, error)) return NULL;
    return g_steal_pointer(&plan);
}

Plan *plan_reseed(const Plan *plan, uint64_t seed, GError **error) {
    g_autofree char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (out != NULL) loaded_write_yaml(plan->loaded, seed, NULL, NULL, out);
    if (out == NULL || fclose(out) != 0) return fail_null(error, "out of memory");
    return plan_read(&(PlanRequest){.path = "run.yaml",
                                    .text = text,
                                    .allow_plugins = true,
                                    .batch_policies = plan->batch_policies},
                     error);
}

bool plan_check_other_policy(const Plan *plan, const AllocsimPolicy *policy, GError **error) {
    if (!model_check_policy(plan->model, policy, error)) return false;
    /* A model may accept the scenario's policy only as another name for its own order. */
    Scenario changed = *plan->scenario;
    changed.policy = "";
    return (plan->model->supports(&changed) & FEATURE_BIT(FEATURE_POLICY)) ||
           fail(error,
                "the %s model cannot honour the policy '%s' with these settings; change them",
                plan->model->name, policy->name);
}
