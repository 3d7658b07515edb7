/* Reads a small foreign file, given as text, and tells in words what came of it. */
#pragma once

#include "input/traces/trace.h"

#define PAIRS(...)                                                                                 \
    ((TracePairs){(const TracePair[]){__VA_ARGS__},                                                \
                  sizeof((const TracePair[]){__VA_ARGS__}) / sizeof(TracePair)})
#define PAIR(name, text)                                                                           \
    { .key = (name), .value = (text) }

typedef struct {
    const char *text;
    size_t length;        /* 0 for all of `text`. */
    const char *name;     /* The file's; "sample" if NULL. */
    const char *format;   /* Guessed if NULL. */
    const char *cluster;  /* A CSV file of agents that is read first, or NULL. */
    TraceOptions options; /* All but the path and the format. */
} Sample;

typedef struct {
    WarningSink sink;
    /* A line for each job, "id framework@role submit: stage, stage", where a stage is
     * "name= tasks x duration demand" and what else it has. Or for each agent, "name rack
     * resources attributes". */
    GString *read;
    GString *warnings; /* A line each. */
    char *error;       /* Or NULL. In both, the file is called by its name alone. */
    const char *format;
    uint64_t skipped, repaired;
} Reading;

Reading *sample_jobs(Sample sample);
Reading *sample_agents(Sample sample);
Reading *sample_converted(Sample sample); /* `read` is what `convert` writes. */
void reading_free(Reading *reading);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reading, reading_free)

/* These take over the reading, unless they say otherwise. */
void expect_read(Reading *reading, const char *expected);
void expect_refused(Reading *reading, const char *place, const char *words);
void expect_warning(const Reading *reading, const char *words); /* Borrows it. */

GByteArray *gzip_text(const char *text);
