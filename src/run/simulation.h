/* One run of a plan: the jobs, the engine, the policy and the model, wired together. */
#pragma once

#include "base/shortcut.h"
#include "metrics/recorder.h"
#include "run/folder/result_folder.h"
#include "run/plan.h"
#include "run/steering/decisions.h"

#define RUN_FILE "run.yaml"

typedef struct {
    const uint64_t *seed;         /* NULL for the scenario's. */
    const AllocsimPolicy *policy; /* NULL for the scenario's. Borrowed, like the state. */
    void *policy_state;           /* For that policy, if it has no `create`. */
    bool verify;
    ShortcutSet disabled_shortcuts;
    WarningSink *warnings;
    /* These are as in AllocsimRunOptions. */
    size_t episode_jobs, visible_jobs;
    AllocsimGoOn go_on;
    void *context;
} SimulationOptions;

typedef struct {
    const Plan *plan;
    Engine *engine;       /* Before the run, a caller may add its own observers. */
    Results *results;     /* Once a recorded run has ended. */
    ResultFolder *folder; /* If it is recorded into one, until that is saved. */
    Decisions *decisions; /* With `visible_jobs`. */
} Simulation;

/* Borrows the plan, which may serve any number of simulations at once. It fails, or warns, where
 * the model objects to its settings. */
Simulation *simulation_new(const Plan *plan, SimulationOptions options, GError **error);
void simulation_free(Simulation *simulation); /* Drops files that were not saved. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Simulation, simulation_free)

/* Before the end: every metric that the run will have, with its counts so far. */
Results *simulation_preview(const Simulation *simulation);
/* Fails if `expect` names what the run will not have. `simulation_record` checks this too. */
bool simulation_check_expect(const Simulation *simulation, GError **error);

/* Before the run, if it is to be measured. With a folder, it stages run.yaml and the CSV files.
 * One in memory gets them at once, and needs no saving. */
bool simulation_record(Simulation *simulation, RecorderOptions options, GError **error);
/* Processes each instant up to and at `until`; TIME_FOREVER runs to the end. It also returns at a
 * decision. Not once it has ended or failed. */
bool simulation_advance(Simulation *simulation, Time until, GError **error);
bool simulation_save(Simulation *simulation, GError **error); /* After the end: commits `folder`. */

/* Fails if committing the folder would replace one of a run's `files`, as Loaded has them. */
bool run_inputs_survive(const GPtrArray *files, const ResultFolder *folder, GError **error);
