/* What the files that read a scenario's sections share. Every error here has its place. */
#pragma once

#include "input/loader/format.h"
#include "input/loader/load.h"
#include "input/slurm/conf_lines.h"
#include "input/slurm/sbatch.h"
#include "input/traces/trace.h"
#include "input/workload/generator.h"
#include "input/workload/trace_cut.h"

typedef struct TraceReading TraceReading;

/* What is kept after loading, for `loaded_jobs` and for run.yaml. */
struct LoadedInput {
    YamlTree *tree;         /* With the overrides applied. */
    Owner owner;            /* Also of other files' trees, into which places and nodes may point. */
    GHashTable *real_paths; /* From the node that names a file to its absolute path. */
    Workload *workload;
    uint32_t first_inline_job, inline_jobs; /* The part of `workload` that is `workload.jobs`. */
    VECTOR(TraceCut) cuts;                  /* In file order. */
    VECTOR(TraceReading) readings;          /* Of those traces that another scenario can reuse. */
    VECTOR(Generator) generators;
    uint32_t jobs_before_generators; /* In file order. */
    JobNumbers numbers;
    double arrival_scale;
    bool scales_estimates;
    Distribution estimate_factor;
};

typedef struct JobReader JobReader;

typedef struct {
    const LoadOptions *options;
    const char *path;
    Loaded *loaded;
    LoadedInput *input;
    Scenario *scenario;
    Arena *arena; /* The scenario's. */
    const ModelKeys *model;

    GHashTable *agent_groups, *framework_groups; /* From a name to a NameGroup. */
    uint64_t group_name_bytes, named_members;    /* For the limits. */
    uint32_t unnamed_entries;                    /* Of `cluster`. */

    /* Each is the business of one file. */
    VECTOR(LostDigits) lost_digits;   /* read_values.c; by file. */
    Place first_asked[MAX_RESOURCES]; /* read_values.c */
    JobReader *jobs;                  /* read_jobs.c */
    Place dated_begin;                /* read_sbatch.c; of a --begin with a date. */
    LargestAgent largest_agent;       /* read_sbatch.c */
    ConfLines slurm_conf;             /* read_slurm.c */
    NameGroup *added_agents;          /* read_events.c; by position in `events`. */
    VECTOR(Time) joins_at;            /* read_events.c; by AgentId, of those that join later. */
    GArray *setting_texts;            /* read_settings.c; NULL until it has one. */
    GArray *new_entries;              /* override.c; likewise. */
    bool adds_cluster;                /* override.c; the file has none, but a path leads into it. */
} Loader;
