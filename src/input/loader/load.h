/* From a scenario file to a sealed Scenario and its jobs. */
#pragma once

#include "scenario/scenario.h"

#include <stdio.h>

typedef struct {
    const char *name; /* Also the key of its section. */
    const Setting *settings;
    bool has_own_order; /* It goes by a policy only if the scenario names one. */
} ModelKeys;

/* What the loader learns of a policy. Both must outlive the Loaded. */
typedef struct {
    const Setting *options; /* NULL if it has none. */
    const char *file;       /* Of a plug-in, else NULL. */
} PolicyKeys;

/* The names and keys that models and policies bring. Embed it as the first member of whatever
 * keeps the policy that was found. The arrays and tables must outlive the Loaded. */
typedef struct LoadCatalog LoadCatalog;
struct LoadCatalog {
    const ModelKeys *models;       /* Ends with a row that has no name. */
    const char *const *placements; /* NULL-terminated, with the default first. */
    const char *const *policies;   /* The built-in names, NULL-terminated; for the JSON Schema. */
    /* Called once per load. A plug-in's path is relative to `folder`. The error has no place. */
    bool (*find_policy)(LoadCatalog *catalog, const char *name, const char *folder,
                        PolicyKeys *keys, GError **error);
    /* Called before that if a file, and not the command line, names the policy. May be NULL. */
    bool (*allow_from_file)(LoadCatalog *catalog, const char *name, GError **error);
};

/* One change to the scenario as it is written. */
typedef struct {
    const char *assignment; /* "PATH=VALUE", where VALUE is YAML. */
    /* Where it was written, for messages and for the paths in VALUE. With no file it is from the
     * command line, as `option`, or as "--set" if that is NULL. */
    Place place;
    const char *option;
} Override;

typedef struct Loaded Loaded;

typedef struct {
    LoadCatalog *catalog;
    const Override *overrides; /* Applied in order. */
    size_t override_count;
    bool strict; /* A trace row that would be skipped or repaired is an error. */
    WarningSink *warnings;
    /* If not NULL, the generators' `load` is worked out on this scenario, and run.yaml has the
     * `interarrival` that comes of it. */
    const Loaded *load_basis;
    /* If not NULL, a trace that would be read as it was there is taken from there, with the same
     * result. It is left as it is, and must outlive what is loaded. */
    const Loaded *trace_source;
} LoadOptions;

typedef struct LoadedInput LoadedInput;

struct Loaded {
    Scenario *scenario; /* Sealed. */
    GPtrArray *files;   /* The path of every file that was read: the scenario, then the others. */
    LoadedInput *input; /* The loader's own. */
};

/* `path` is a scenario, or a trace that describes its own cluster. */
Loaded *load_file(const char *path, const LoadOptions *options, GError **error);
/* As if `text` were the contents of `path`, which need not exist and is left out of `files`. */
Loaded *load_text(const char *text, const char *path, const LoadOptions *options, GError **error);
void loaded_free(Loaded *loaded);
bool loaded_can_lend_traces(const Loaded *loaded); /* Whether it is of use as `trace_source`. */

/* The listed and the generated jobs, from the start. They are those of the scenario loaded with
 * that seed: nothing else in loading depends on it, unless the scenario `is_shuffled`. Free the
 * source before `loaded`. */
JobSource *loaded_jobs(const Loaded *loaded, uint64_t seed);
/* Passes over so many of such a source's jobs that come by `until`, without making them. Returns
 * how many there were. The source must keep no backlog. */
uint64_t loaded_jobs_skip(JobSource *jobs, uint64_t count);

/* Writes run.yaml: the scenario with every default and override filled in, and without `compare`.
 * `seed` is the run's. A `policy` other than NULL replaces the scenario's, and has no options.
 * Paths are relative to `folder`, where the file will lie, and which need not exist yet; with NULL
 * or one in memory they are absolute. With any folder, a file in memory is named as if it lay
 * there. The caller checks `out` for errors. */
void loaded_write_yaml(const Loaded *loaded, uint64_t seed, const char *policy, const char *folder,
                       FILE *out);

/* What the workload holds, for describing it. */
typedef struct {
    uint64_t listed_jobs, listed_tasks; /* Written out, or read from traces. */
    Time first_submit, last_submit;     /* Of those, with `arrival_scale` applied. */
    uint32_t generators;
    double generated_jobs; /* An estimate, unless each generator ends by its `jobs`. */
} WorkloadOutline;

WorkloadOutline loaded_outline(const Loaded *loaded);

/* As `expect` reads a value: a number, a percentage, or a time in seconds. */
bool figure_parse(const char *text, double *figure);

/* The JSON Schema of scenario files. The caller frees it. */
char *scenario_schema(const LoadCatalog *catalog);
