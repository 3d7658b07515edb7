#include "input/kubernetes/arrivals.h"

#include "input/kubernetes/eligible.h"
#include "input/workload/trace_cut.h"

#include <stdlib.h>

typedef VECTOR(const JobSpec *) NodeJobs;

typedef struct {
    const Scenario *scenario;
    uint32_t width;
    NodeJobs *bound; /* By agent, in the order of their arrival. */
    double *free;    /* By agent and resource, once they have all come. */
    Time last;       /* That is then. */
} FinalState;

static FinalState final_state(const Workload *workload, Owner *owner) {
    const Scenario *scenario = workload->scenario;
    size_t agents = scenario->agents.count;
    uint32_t width = scenario_width(scenario);
    FinalState state = {scenario, width, OWN_NEW(owner, NodeJobs, agents),
                        OWN_NEW(owner, double, agents *width), 0};
    for (size_t id = 0; id < agents; id++) {
        OWN_VECTOR(owner, state.bound[id]);
        bag_accumulate(scenario->agents.at[id].resources, 1, state.free + id * width);
    }
    JobArrivals arrivals = {0};
    for (uint32_t i = 0; i < workload->jobs.count; i++) {
        const JobSpec *job = workload->jobs.at[i];
        if (job_spec_is_lasting_pod(job) && job->stages->constraints->bound_to != NO_ID)
            VECTOR_PUSH(arrivals, (JobArrival){job->submit, i, 0});
    }
    if (arrivals.count > 0)
        qsort(arrivals.at, arrivals.count, sizeof(JobArrival), job_arrival_compare);
    for (uint32_t i = 0; i < arrivals.count; i++) {
        const JobSpec *job = workload->jobs.at[arrivals.at[i].index];
        size_t node = job->stages->constraints->bound_to;
        VECTOR_PUSH(state.bound[node], job);
        bag_accumulate(job->stages->demand, -(double)job->stages->tasks, state.free + node * width);
        state.last = job->submit;
    }
    g_free(arrivals.at);
    return state;
}

static bool has_room(const double *free, const Bag *demand) {
    BAG_FOREACH_SCALAR (entry, demand)
        if (entry->booked > free[entry->resource]) return false;
    return true;
}

/* When bound pods take the node's last room for `demand`: TIME_FOREVER if they leave some, and 0 if
 * it never had any. */
static Time node_full_at(const FinalState *state, AgentId node, const Bag *demand) {
    double free[MAX_RESOURCES];
    bag_amounts(state->scenario->agents.at[node].resources, state->width, free);
    if (!has_room(free, demand)) return 0;
    memcpy(free, state->free + (size_t)node * state->width, state->width * sizeof *free);
    Time full_at = TIME_FOREVER;
    for (uint32_t i = state->bound[node].count; i > 0 && !has_room(free, demand); i--) {
        const JobSpec *job = state->bound[node].at[i - 1];
        bag_accumulate(job->stages->demand, job->stages->tasks, free);
        full_at = job->submit;
    }
    return full_at;
}

/* The same of all the nodes that the pod may go to. */
static Time cluster_full_at(const FinalState *state, const StageSpec *stage) {
    const Scenario *scenario = state->scenario;
    Time full_at = 0;
    for (AgentId id = 0; id < scenario->agents.count && full_at != TIME_FOREVER; id++)
        if (node_is_eligible(stage->constraints->pod, &scenario->agents.at[id], scenario->words))
            full_at = MAX(full_at, node_full_at(state, id, stage->demand));
    return full_at;
}

void kube_yield_to_bound_pods(Workload *workload) {
    g_auto(Owner) owner = {0};
    FinalState state = final_state(workload, &owner);
    g_autoptr(GHashTable) full_at = g_hash_table_new_full(NULL, NULL, NULL, g_free); /* By Pod. */
    for (uint32_t i = 0; i < workload->jobs.count; i++) {
        JobSpec *job = workload->jobs.at[i];
        StageSpec *stage = job->stages;
        if (job->submit >= state.last || !job_spec_is_lasting_pod(job) ||
            stage->constraints->bound_to != NO_ID)
            continue;
        const Pod *pod = stage->constraints->pod;
        if (!pod->has_date) {
            job->submit = state.last;
            workload->in_order = false;
            continue;
        }
        Time *full = g_hash_table_lookup(full_at, pod);
        if (full == NULL) {
            full = g_memdup2(&(Time){cluster_full_at(&state, stage)}, sizeof *full);
            g_hash_table_insert(full_at, (Pod *)pod, full);
        }
        if (*full != TIME_FOREVER) stage->delay = MAX(*full - job->submit, 0);
    }
}
