/* A generator: the pattern of a job, with distributions in place of its values. */
#pragma once

#include "input/workload/distribution.h"
#include "input/workload/made_job.h"
#include "input/workload/workload.h"

typedef struct {
    const char *name; /* As it was written. */
    ResourceId resource;
    Distribution amount;
} DrawnResource;

typedef struct {
    StageSpec fixed; /* What is not drawn. Its demand, the constant amounts, may be NULL. */
    Distribution tasks, duration, priority, delay, estimate;
    bool has_estimate;
    bool splits; /* Resources are drawn for each task, which makes each a stage of its own. */
    uint32_t drawn_count;
    const DrawnResource *drawn;
    /* If all of `drawn` are short choices, the scenario's bag for every combination; else NULL. */
    Bag *const *demands;
} StagePattern;

typedef struct {
    const char *name;
    Distribution interarrival, account;
    const AccountId *accounts; /* Once it is seeded: the outcomes of `account`, in less room. */
    uint64_t jobs;             /* Or UINT64_MAX. */
    uint32_t backlog; /* In place of `interarrival`, the jobs that it keeps waiting; or 0. */
    Time from, until;
    uint32_t stage_count;
    const StagePattern *stages;
    const uint32_t *order; /* Of the stages, each after those that it waits for. */
    double full_load_gap;  /* The mean interarrival at a `load` of 1; 0 if it has no `load`. */
    double expected_jobs;
    bool is_random;
    Place place;
} Generator;

/* A copy that draws from the streams of `seed`. Each stream follows from the seed, the generator's
 * name, the stage's position and the key, so that editing one value leaves the others' draws. */
Generator generator_seeded(const Generator *generator, uint64_t seed, Arena *arena);

/* Makes a seeded generator's job of this index, except for its id and its submit time. */
void generator_make(const Generator *generator, ResourceSpace *space, uint64_t index, MadeJob *job);
