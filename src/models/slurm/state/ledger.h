/* The limits of QOS and associations. Of limits of one kind, that of the partition's QOS holds,
 * then that of the job's QOS, and only then the associations'. A function that returns a text
 * returns Slurm's reason for the first limit that is broken, or NULL. */
#pragma once

#include "models/slurm/state/accounts.h"
#include "models/slurm/state/request.h"

typedef struct LimitSet LimitSet; /* The limits that one job is under. */

/* The engine owns it. `partition_qos` may be NULL. */
LimitSet *ledger_limits(SlurmAccounts *accounts, Association *association, const SlurmQos *qos,
                        const SlurmQos *partition_qos);
void ledger_decay(SlurmAccounts *accounts, double factor); /* All usage, Fair Tree's too. */

/* What a job asks for, or would hold. */
typedef struct {
    int64_t tres[TRES_COUNT];
    double billing; /* Not cut to a whole number. */
    Time limit;
} JobSize;

bool limits_exist(const LimitSet *set);
const char *limits_on_submission(const LimitSet *set, const JobSize *size, uint32_t jobs);
const char *limits_on_jobs(const LimitSet *set, const JobSize *size);
/* `nodes` are those that were chosen, or NULL. One that is held already counts once. */
const char *limits_on_resources(const LimitSet *set, const JobSize *size, const NodeSet *nodes);
bool limits_end_running_jobs(const LimitSet *set); /* Its minutes are used up. */

Time limits_longest_time(const LimitSet *set, const JobSize *size); /* Or for ever. */
uint32_t limits_most_nodes(const LimitSet *set);

/* `jobs` and `sign` are negative to take away. Seconds are weighted by the QOS's UsageFactor. */
void limits_count_submitted(LimitSet *set, int64_t jobs);
void limits_count_running(LimitSet *set, const JobSize *size, const SlurmAllocation *allocation,
                          int sign);
void limits_count_seconds(LimitSet *set, const JobSize *size, double used, double still_to_run);
