/* What a study compares: its axes, from the command line or the scenario's `compare:` section.
 * A variant is one choice on each axis. They are numbered with the last axis changing fastest. */
#pragma once

#include "input/yaml/tree.h"
#include "run/plan.h"

typedef struct {
    const char *text; /* Its cell in the tables. */
    VECTOR(Override) overrides;
} DesignChoice;

/* A varied PATH; or the named variants, whose column is "variant". */
typedef struct {
    const char *column;
    VECTOR(DesignChoice) choices;
} DesignAxis;

typedef struct {
    const char *key; /* METRIC or METRIC@KIND:NAME. */
    Place place;     /* From the command line it has no line, and its file is the option. */
} DesignMetric;

/* The lists are NULL-terminated. Whatever is given here replaces its part of the section, and any
 * `varies` replace the named variants too. A design borrows all of it. */
typedef struct {
    const char *path;
    const char *text; /* These two are as in PlanRequest. */
    const AllocsimBatchPolicy *const *batch_policies;
    const char *const *sets, *const *varies, *const *metrics;
    const DesignMetric *judged; /* A search's, which come before all others. */
    uint32_t judged_count;
    const char *baseline; /* VALUE or PATH=VALUE; or NULL. */
    uint32_t seeds;       /* 0 if not given. */
    bool strict, allow_plugins, verify;
    bool lends_no_traces; /* For a Slurm task, which has few runs and the memory for one. */
} DesignRequest;

typedef struct {
    DesignRequest request;
    bool path_is_scenario; /* And not a trace that stands for one. */
    VECTOR(DesignAxis) axes;
    VECTOR(DesignMetric) metrics;
    uint32_t variant_count, seeds;
    uint32_t baseline_axis, baseline_choice; /* NO_ID if no baseline was named. */
    Plan *basis;       /* The scenario before it is varied, which lends its traces; or NULL. */
    bool load_is_once; /* `load` is worked out on `basis`, and not on each variant. */
    YamlTree *tree;
    GStringChunk *texts;
} Design;

Design *design_read(const DesignRequest *request, WarningSink *warnings, GError **error);
void design_free(Design *design);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Design, design_free)

uint32_t design_choice_index(const Design *design, uint32_t variant, uint32_t axis);
const DesignChoice *design_choice(const Design *design, uint32_t variant, uint32_t axis);
/* The variant with the baseline's choice, and this one's on the other axes. */
uint32_t design_baseline_of(const Design *design, uint32_t variant);
/* "scheduler.model=queue, until=1h", for messages. The caller frees it. */
char *design_describe(const Design *design, uint32_t variant);

/* `plan_read` for a variant, without the scenario's `expect`, which is about its base run. */
Plan *design_plan(const Design *design, uint32_t variant, WarningSink *warnings, GError **error);
