/* DefaultPreemption: for a pod that fits nowhere, the node on which the least would be evicted. */
#pragma once

#include "models/kubernetes/picker.h"

typedef struct Preemptor Preemptor;

Preemptor *preemptor_new(NodePicker *picker); /* The engine owns it. */

/* For the pod of the picker's cycle, which no node accepts. Returns the node and appends its
 * victims, or returns NO_ID. It changes nothing else but the picker's `search`. */
AgentId preemptor_choose(Preemptor *preemptor, VictimList *victims);

/* A pod does not preempt again while lower pods are terminating on its nominated node. */
bool awaits_victims(const Engine *engine, const Stage *stage, AgentId nominated);
