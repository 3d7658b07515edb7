/* Replaces: looking at every agent for those that have room for a task.
 * Applies: always. When it is disabled, each search does look at every open agent.
 * Exact: it passes over only agents with too little, or that cannot rank before one already found.
 *
 * It keeps dominance indexes of agents, at the point of minus their room, so that "has at least"
 * becomes "is at most". There is one for each kind of question, built when that is first asked and
 * brought up to date when it is asked again. */
#pragma once

#include "base/dominance_index.h"
#include "sched/cluster/cluster_state.h"

typedef struct AgentIndex AgentIndex;

/* The order of the entries. It may depend on the agent's room, and on nothing else that changes. */
typedef Rank AgentOrder(const void *context, AgentId agent);

AgentIndex *agent_index_new(ClusterState *cluster, AgentOrder *order, const void *context);

/* The first agent in that order that `cluster_accepts`; or NO_ID. */
AgentId agent_index_first(AgentIndex *index, const Ask *ask, BackfillReservation *reservation);
/* Whether `cluster_tally` finds places enough for the ask's own tasks. */
bool agent_index_has_places(AgentIndex *index, const Ask *ask, BackfillReservation *reservation);

/* These set the search's `ceiling` and `exhaustive`. An entry's id is its agent. They may come upon
 * agents that do not suit, which the search's `judge` must turn down.
 *
 * Those with room, whoever it is reserved for. */
void agent_index_search(AgentIndex *index, const Ask *ask, DominanceSearch *search);
/* Those that run preemptible tasks of a priority below `level`, and would have room without them.
 * An entry's tier is the lowest such priority, its key the fewest tasks that go with one victim of
 * that priority, and its tie its agent. It may also find agents that miss the ask's requirement, or
 * that have room only without tasks of a higher priority. */
void agent_index_search_evictable(AgentIndex *index, const Ask *ask, int32_t level,
                                  DominanceSearch *search);

void agent_index_prefetch(const AgentIndex *index, AgentId agent);
bool agent_index_verify(AgentIndex *index, GError **error);
