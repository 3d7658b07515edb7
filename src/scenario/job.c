#include "scenario/job.h"

/* A stage in the search for the longest chain. */
typedef struct {
    enum { UNSEEN, ON_PATH, MEASURED } state;
    uint32_t next_parent, reached_from;
    Time end; /* While it is on the path, the latest end among its parents so far. */
} Visit;

static Time stage_length(const StageSpec *stage) {
    return time_add(stage->delay, stage->duration);
}

static bool fail_on_cycle(const JobSpec *job, uint32_t stage, GError **error) {
    g_autofree char *position = g_strdup_printf("%u", stage);
    const char *name = job->stages[stage].name;
    return fail(error, "stage '%s' waits for itself through `after`; break the cycle",
                name != NULL ? name : position);
}

/* Depth first without recursion, as a chain may be a million stages long. */
static bool measure_from(const JobSpec *job, Visit *visits, uint32_t at, GError **error) {
    visits[at] = (Visit){.state = ON_PATH, .reached_from = NO_ID};
    while (at != NO_ID) {
        Visit *visit = &visits[at];
        const StageSpec *stage = &job->stages[at];
        if (visit->next_parent == stage->after_count) {
            visit->state = MEASURED;
            visit->end = time_add(visit->end, stage_length(stage));
            at = visit->reached_from;
            continue;
        }
        uint32_t parent = stage->after[visit->next_parent];
        if (visits[parent].state == ON_PATH) return fail_on_cycle(job, parent, error);
        if (visits[parent].state == UNSEEN) {
            visits[parent] = (Visit){.state = ON_PATH, .reached_from = at};
            at = parent;
            continue;
        }
        visit->end = MAX(visit->end, visits[parent].end);
        visit->next_parent++;
    }
    return true;
}

bool job_spec_measure(JobSpec *job, GError **error) {
    bool has_chains = false;
    job->critical_path = 0;
    for (uint32_t i = 0; i < job->stage_count; i++) {
        job->critical_path = MAX(job->critical_path, stage_length(&job->stages[i]));
        has_chains |= job->stages[i].after_count > 0;
    }
    if (!has_chains) return true;

    g_autofree Visit *visits = g_new0(Visit, job->stage_count);
    for (uint32_t i = 0; i < job->stage_count; i++) {
        if (visits[i].state == UNSEEN && !measure_from(job, visits, i, error)) return false;
        job->critical_path = MAX(job->critical_path, visits[i].end);
    }
    return true;
}
