/* A job that is written with `sbatch`. */
#pragma once

#include "input/loader/loader.h"

/* Takes a job, which is valid during the call. */
typedef bool (*JobSink)(void *context, JobSpec *job, GError **error);

/* Fills in the job's `sbatch` and its stages, which lie in `line`. */
bool read_sbatch(Loader *loader, const KeyValue *fields, SbatchLine *line, JobSpec *job,
                 GError **error);
/* Hands over the job, or one for each task of its array. */
bool hand_over_sbatch_jobs(const KeyValue *fields, const SbatchLine *line, JobSpec job,
                           JobSink sink, void *context, GError **error);
