/* Replaces: the visits of the pass for everyone, wherever an agent is declined at once. It works on
 * a small summary of each agent, kept from run to run, where a visit would miss the cache.
 * Applies: when the sorted list does, to at most 32 accounts that each take any ordinary agent.
 * Exact: an ordinary agent goes whole to the first account that has no filter on it, and what is
 * decided on one agent changes no filter on another. An agent that is special, may be wanted, or is
 * cut down by quota gets the rule's own visit, in its turn. */
#pragma once

#include "models/offers/hierarchical/fast/agent_sleep.h"
#include "models/offers/hierarchical/fast/immediate_decline.h"

typedef struct BatchPass BatchPass;

BatchPass *batch_pass_new(AllocatorState *state, ImmediateDecline *decline, SortedClients *sorted,
                          AgentSleep *sleep);
void batch_pass_clear(BatchPass *batch);

void batch_pass_note_change(BatchPass *batch, AgentId id);
/* A framework may have been given filters while it was inactive. */
void batch_pass_note_activation(BatchPass *batch);
/* Hands back the agent's filters and last grant, before they are read or changed. */
void batch_pass_release(BatchPass *batch, AgentId id);

/* Makes the pass that has begun; or returns false, and has granted nothing. */
bool batch_pass_try(BatchPass *batch, OfferAgentRule *offer_agent, Allocator *allocator);
