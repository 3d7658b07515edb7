#include "study/catalog.h"

#include "offers/offers.h"
#include "policy/registry.h"
#include "queue/queue.h"
#include "requests/requests.h"

#include <string.h>

const Model *const model_catalog[] = {
    &offers_model,
    &requests_model,
    &queue_model,
    NULL,
};

const Model *model_find(const char *name) {
    for (const Model *const *at = model_catalog; *at != NULL; at++)
        if (strcmp((*at)->name, name) == 0) return *at;
    return NULL;
}

static void append_name(GString *list, const char *separator, const char *name) {
    g_string_append_printf(list, "%s%s", list->len > 0 ? separator : "", name);
}

bool model_check_policy(const Model *model, const AllocsimPolicy *policy, GError **error) {
    if (model->can_use(policy)) return true;
    g_autoptr(GString) policies = g_string_new(NULL);
    for (const AllocsimPolicy *const *at = builtin_policies; *at != NULL; at++)
        if (model->can_use(*at)) append_name(policies, ", ", (*at)->name);
    g_autoptr(GString) models = g_string_new(NULL);
    for (const Model *const *at = model_catalog; *at != NULL; at++)
        if ((*at)->can_use(policy)) append_name(models, " or ", (*at)->name);
    return fail(error, "the %s model cannot run the policy '%s'; choose one of %s%s%s", model->name,
                policy->name, policies->str, models->len > 0 ? ", or the model " : "", models->str);
}
