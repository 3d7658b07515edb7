/* The limits on input. Each lies well above real use, and docs/limits.md lists them all. Those on
 * amounts, resource names, roles and times stand beside their types. */
#pragma once

enum {
    MAX_NESTING = 64,          /* Lists and mappings inside each other. */
    MAX_ALIAS_NODES = 1000000, /* What one alias may stand for. */
    MAX_ALIAS_GROWTH = 1000,   /* Past MAX_ALIAS_NODES: values from aliases per value written. */
    MAX_TREE_NODES = 5000000,  /* Values in one job, or in a scenario apart from its jobs. */
    MAX_LINE_BYTES = 1 << 20,  /* A line of a table, or one YAML value. */
    MAX_NAME_BYTES = 4096,     /* Of a job, a stage, an agent or a framework. */
    MAX_AGENTS = 1000000,      /* Those that join later included. */
    MAX_FRAMEWORKS = 1000000,
    MAX_JOB_TASKS = 100000000,       /* In one job. */
    MAX_DRAWN_TASKS = 1000000,       /* In a generated job that draws for each task. */
    MAX_LISTED_JOBS = 100000000,     /* Listed or read from traces, and so held in memory. */
    MAX_GENERATED_JOBS = 2000000000, /* From one generator. */
    MAX_SWEEP_RUNS = 1000000,
};
