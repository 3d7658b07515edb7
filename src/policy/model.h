/* What study/ needs to know of a model. Each exports one: offers_model in offers/offers.h,
 * requests_model in requests/requests.h and queue_model in queue/queue.h. */
#pragma once

#include "engine/engine.h"
#include "policy/policy.h"

#define FEATURE_BIT(feature) (1U << (feature))

typedef struct {
    const char *name, *help; /* `name` is also the key of its section. */
    const Setting *settings;
    unsigned ignores; /* Features that it runs without, with a warning. */
    unsigned refuses; /* Features that are an input error under it. */
    bool (*can_use)(const AllocsimPolicy *policy);
    /* Reads `engine->scenario`, warns of whatever else it cannot honour, and registers its
     * counters. It borrows both arguments. Agents and frameworks arrive later, through hooks. */
    Scheduler *(*create)(Engine *engine, Policy *policy, GError **error);
} Model;
