#include "run/simulation.h"

#include "input/loader/episode.h"
#include "models/queue/queue.h"
#include "run/expect.h"
#include "run/steering/batch_policy.h"

#include <inttypes.h>

enum { GO_ON_MICROSECONDS = 50000, MAX_VISIBLE_JOBS = 1 << 20 };

typedef struct {
    Simulation visible;
    Plan *reseeded; /* If the seed gives the agents another order than the plan has. */
    JobSource *source;
    Policy *policy;
    Scheduler *scheduler;
    Recorder *recorder; /* While it is being measured. */
    SimulationOptions options;
    int64_t go_on_due; /* By the monotonic clock. */
    bool begun, in_pass;
} SimulationState;

static bool check_options(const Plan *plan, const SimulationOptions *options, GError **error) {
    /* Or else its run.yaml would not load. */
    if (options->seed != NULL && *options->seed > INT64_MAX)
        return fail(error, "the seed is out of range; the most is %" PRId64, INT64_MAX);
    if (options->visible_jobs > MAX_VISIBLE_JOBS)
        return fail(error, "too many jobs are visible; the limit is %d", MAX_VISIBLE_JOBS);
    const AllocsimPolicy *policy = options->policy != NULL ? options->policy : plan->policy->hooks;
    bool has_fixed_line = plan->model == &queue_model && policy->tenant_key == NULL &&
                          policy->score == NULL && policy_keys_are_fixed(policy) &&
                          (options->policy != NULL || plan->batch_policy == NULL);
    if (options->visible_jobs > 0 && !has_fixed_line)
        return fail(error, "the head of the line can be chosen only in the model queue, under a "
                           "policy of jobs whose keys stay, such as fifo");
    return options->policy == NULL || plan_check_other_policy(plan, options->policy, error);
}

static bool make_policy(SimulationState *own, const Scenario *scenario, uint64_t seed,
                        GError **error) {
    const AllocsimPolicy *other = own->options.policy;
    const AllocsimPolicy *hooks = other != NULL ? other : own->visible.plan->policy->hooks;
    const Settings *settings = other != NULL ? NULL : scenario->policy_options;
    if (!policy_check_resources(hooks, settings, scenario, error)) return false;
    own->policy = policy_new(hooks, settings, scenario->space, seed, error);
    if (own->policy != NULL && other != NULL && other->create == NULL)
        own->policy->state = own->options.policy_state;
    return own->policy != NULL;
}

static bool make_scheduler(SimulationState *own, const Scenario *scenario, uint64_t seed,
                           GError **error) {
    Simulation *simulation = &own->visible;
    const Plan *plan = simulation->plan;
    const SimulationOptions *options = &own->options;
    const AllocsimBatchPolicy *batch = options->policy == NULL ? plan->batch_policy : NULL;
    EngineOptions how = {.seed = seed,
                         .verify = options->verify,
                         .disabled_shortcuts = options->disabled_shortcuts,
                         .warnings = options->warnings};
    if (batch != NULL) how.disabled_shortcuts |= SHORTCUTS_WITH_OWN_ORDER;
    if (options->visible_jobs > 0) how.disabled_shortcuts |= SHORTCUTS_WITHOUT_DECISIONS;
    Engine *engine = simulation->engine = engine_new(scenario, own->source, how);
    policy_attach(own->policy, engine);
    if (batch != NULL) batch_policy_attach(batch, own->policy, engine);
    own->scheduler = plan->model->create(engine, own->policy, error);
    if (own->scheduler == NULL) return false;
    if (batch != NULL) batch_policy_begin(own->policy, plan->model, own->scheduler);
    if (options->visible_jobs == 0) return true;
    simulation->decisions =
        decisions_new(engine, own->scheduler, (uint32_t)options->visible_jobs, error);
    return simulation->decisions != NULL;
}

Simulation *simulation_new(const Plan *plan, SimulationOptions options, GError **error) {
    if (!check_options(plan, &options, error)) return NULL;
    uint64_t seed = options.seed != NULL ? *options.seed : plan->scenario->seed;
    SimulationState *own = g_new0(SimulationState, 1);
    g_autoptr(Simulation) simulation = &own->visible;
    simulation->plan = plan;
    own->options = options;
    /* Episodes keep the plan's order of agents, so that a new one reads no file. */
    if (plan->scenario->is_shuffled && seed != plan->scenario->seed && options.episode_jobs == 0) {
        plan = own->reseeded = plan_reseed(plan, seed, error);
        if (plan == NULL) return NULL;
    }
    if (!make_policy(own, plan->scenario, seed, error)) return NULL;
    own->source = options.episode_jobs > 0 ? episode_new(plan->loaded, seed, options.episode_jobs)
                                           : loaded_jobs(plan->loaded, seed);
    bool made = error_pass_on(error, &own->source->fault) &&
                make_scheduler(own, plan->scenario, seed, error);
    return made ? g_steal_pointer(&simulation) : NULL;
}

void simulation_free(Simulation *simulation) {
    if (simulation == NULL) return;
    SimulationState *own = (SimulationState *)simulation;
    recorder_free(own->recorder);
    result_folder_free(simulation->folder);
    results_free(simulation->results);
    if (own->scheduler != NULL) own->scheduler->hooks->destroy(own->scheduler);
    engine_free(simulation->engine);
    policy_free(own->policy);
    job_source_free(own->source);
    plan_free(own->reseeded);
    g_free(own);
}

Results *simulation_preview(const Simulation *simulation) {
    const SimulationState *own = (const SimulationState *)simulation;
    g_assert(simulation->engine->end_reason == END_NOT_YET);
    if (own->recorder != NULL) return recorder_preview(own->recorder);
    g_autoptr(Recorder) recorder =
        recorder_new(simulation->engine, own->scheduler, (RecorderOptions){0});
    return recorder_preview(recorder);
}

bool run_inputs_survive(const GPtrArray *files, const ResultFolder *folder, GError **error) {
    for (guint i = 0; i < files->len; i++) {
        const char *path = files->pdata[i];
        g_autofree char *name = g_path_get_basename(path);
        /* A run may replace the run.yaml that it repeats, as the new one says the same. */
        if ((i == 0 && strcmp(name, RUN_FILE) == 0) || !result_folder_owns(folder, path)) continue;
        return fail(error,
                    "the results would replace %s, which this run reads; choose another "
                    "folder with -o",
                    path);
    }
    return true;
}

/* An input that lies in memory goes beside it, or it could not be run again. */
static bool write_run_file(const Simulation *simulation, const char *target, GError **error) {
    const Plan *plan = simulation->plan;
    for (guint i = 0; i < plan->loaded->files->len; i++) {
        const char *input = plan->loaded->files->pdata[i];
        if (path_is_in_memory(input) && !file_copy(input, target, error)) return false;
    }
    const AllocsimPolicy *policy = ((const SimulationState *)simulation)->options.policy;
    g_autofree char *path = g_build_filename(target, RUN_FILE, NULL);
    FILE *out = file_open_to_write(path);
    if (out != NULL) {
        loaded_write_yaml(plan->loaded, simulation->engine->seed,
                          policy != NULL && policy != plan->policy->hooks ? policy->name : NULL,
                          simulation->folder != NULL ? simulation->folder->path : target, out);
        bool written = !ferror(out);
        if (fclose(out) == 0 && written) return true;
    }
    return file_fail_to_write(path, error);
}

bool simulation_check_expect(const Simulation *simulation, GError **error) {
    const Scenario *scenario = simulation->plan->scenario;
    bool is_episode = ((const SimulationState *)simulation)->options.episode_jobs > 0;
    if (scenario->expectations.count == 0 || is_episode) return true;
    g_autoptr(Results) preview = simulation_preview(simulation);
    return expectations_check_names(scenario, preview, error);
}

bool simulation_record(Simulation *simulation, RecorderOptions options, GError **error) {
    SimulationState *own = (SimulationState *)simulation;
    g_assert(!own->begun && own->recorder == NULL);
    if (options.folder != NULL && !path_is_in_memory(options.folder)) {
        simulation->folder = result_folder_open(options.folder, RESULT_REPLACE, error);
        if (simulation->folder == NULL) return false;
        options.folder = simulation->folder->staging;
    }
    own->recorder = recorder_new(simulation->engine, own->scheduler, options);
    if (!simulation_check_expect(simulation, error) || !recorder_start(own->recorder, error))
        return false;
    if (options.folder == NULL) return true;
    if (!write_run_file(simulation, options.folder, error)) return false;
    /* Refuses now what saving would refuse after the run. */
    static const char *const last_files[] = {"summary.csv", "frameworks.csv", "roles.csv", NULL};
    return simulation->folder == NULL ||
           (run_inputs_survive(simulation->plan->loaded->files, simulation->folder, error) &&
            result_folder_check_names(simulation->folder, last_files, error));
}

static void warn_of_empty_window(const Engine *engine, const Results *results) {
    const Scenario *scenario = engine->scenario;
    const JobSource *jobs = engine->workload;
    bool has_from = jobs->measure_from != TIME_UNSET;
    /* The loader has warned of a window after `until`. Jobs of many tasks may well be measured long
     * after they arrive. */
    if ((!has_from && jobs->measure_to == TIME_UNSET) || jobs->measure_from > scenario->until ||
        results_number(results, "tasks_started") != 0 ||
        results_number(results, "jobs_submitted") != 0)
        return;
    warn_at(engine->options.warnings,
            (has_from ? scenario->measure_start : scenario->measure_end).place,
            "no job arrives and no task starts in the `measure` window, so the figures of jobs are "
            "empty");
}

static bool may_go_on(SimulationState *own, GError **error) {
    const AllocsimPolicy *hooks = own->policy->hooks;
    const char *failure = hooks->failure != NULL ? hooks->failure(own->policy->state) : NULL;
    if (failure != NULL) return fail(error, "the policy '%s' failed: %s", hooks->name, failure);
    if (own->options.go_on == NULL || g_get_monotonic_time() < own->go_on_due) return true;
    bool goes_on = own->options.go_on(own->options.context);
    own->go_on_due = g_get_monotonic_time() + GO_ON_MICROSECONDS;
    return goes_on || fail_with(error, ERROR_SYSTEM, "the run was stopped");
}

bool simulation_advance(Simulation *simulation, Time until, GError **error) {
    SimulationState *own = (SimulationState *)simulation;
    Engine *engine = simulation->engine;
    g_assert(until >= 0 && engine->end_reason == END_NOT_YET);
    if (!own->begun) engine_begin(engine, own->scheduler);
    own->begun = true;
    Step step = STEP_SETTLED;
    while (step == STEP_SETTLED && engine->next_instant <= until) {
        if (own->in_pass && decisions_ask(simulation->decisions)) return true;
        step = engine_step(engine, error);
        own->in_pass = step == STEP_DECISION;
        if (own->in_pass) step = STEP_SETTLED;
        if (step != STEP_FAILED && !may_go_on(own, error)) return false;
    }
    if (step != STEP_ENDED || own->recorder == NULL) return step != STEP_FAILED;
    simulation->results = recorder_finish(own->recorder, error);
    g_clear_pointer(&own->recorder, recorder_free);
    if (simulation->results != NULL) warn_of_empty_window(engine, simulation->results);
    return simulation->results != NULL;
}

bool simulation_save(Simulation *simulation, GError **error) {
    g_assert(simulation->results != NULL && simulation->folder != NULL);
    g_autoptr(ResultFolder) folder = g_steal_pointer(&simulation->folder);
    return result_folder_commit(folder, simulation->engine->options.warnings, error);
}
