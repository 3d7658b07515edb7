/* A job's `sbatch`: the options of that command, short or long. */
#pragma once

#include "scenario/scenario.h"

typedef struct {
    Sbatch options;
    VECTOR(uint32_t) indices; /* Of an array's tasks. */
    VECTOR(StageSpec) stages;
} SbatchLine;

static inline void sbatch_line_clear(SbatchLine *line) {
    g_free(line->indices.at);
    g_free(line->stages.at);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SbatchLine, sbatch_line_clear)

/* All that `line->options` points to is the scenario's. The error has no place. */
bool sbatch_parse(Scenario *scenario, const char *text, SbatchLine *line, GError **error);

/* The most of each resource that any agent has. Start from a zeroed one, and keep it. */
typedef struct {
    uint32_t agents_seen;
    double amounts[MAX_RESOURCES];
} LargestAgent;

/* Fills in the line's stages: one gang, which asks in all for just what the options do. Each is a
 * copy of `stage`, but for its tasks, demand and estimate. */
bool sbatch_describe(Scenario *scenario, LargestAgent *largest, StageSpec stage, SbatchLine *line,
                     GError **error);
