/* The models by name. */
#pragma once

#include "policy/model.h"

/* NULL-terminated, with the default first. */
extern const Model *const model_catalog[];

const Model *model_find(const char *name); /* Or NULL. */

/* Whether the model can run the policy. The error names the policies that it can run, and the
 * models that can run this one. */
bool model_check_policy(const Model *model, const AllocsimPolicy *policy, GError **error);
