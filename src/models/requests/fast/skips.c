#include "models/requests/fast/skips.h"

struct YarnSkip {
    ResourceManager *rm;
    Shortcut shortcut;
    uint64_t changes; /* `rm->changes` and the time, when the work was last done. */
    Time time;
    GHashTable *by_size;
    double *survey; /* Of the last plan, or NULL. */
};

YarnSkip *skip_new(ResourceManager *rm, Shortcut shortcut) {
    if (!shortcut_enabled(rm->engine->shortcuts, shortcut)) return NULL;
    YarnSkip *skip = ARENA_NEW(&rm->arena, YarnSkip, 1);
    *skip = (YarnSkip){rm, shortcut, .by_size = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return skip;
}

void skip_free(YarnSkip *skip) {
    if (skip != NULL) g_hash_table_destroy(skip->by_size);
}

static bool fired(const YarnSkip *skip) {
    return shortcut_fired(skip->rm->engine->shortcuts, skip->shortcut);
}

bool skip_silent_applications(YarnSkip *skip) {
    return skip != NULL && fired(skip);
}

void skip_note_round(YarnSkip *skip) {
    if (skip != NULL) skip->changes = skip->rm->changes;
}

bool skip_quiet_round(YarnSkip *skip) {
    if (skip == NULL) return false;
    return skip->changes == skip->rm->changes && fired(skip);
}

bool skip_same_plan(YarnSkip *skip, const double *survey, size_t length) {
    if (skip == NULL) return false;
    if (skip->survey == NULL)
        skip->survey = ARENA_NEW(&skip->rm->arena, double, length);
    else if (memcmp(skip->survey, survey, length * sizeof *survey) == 0)
        return fired(skip);
    memcpy(skip->survey, survey, length * sizeof *survey);
    return false;
}

bool skip_ranking_all(YarnSkip *skip, unsigned flags) {
    if (skip == NULL) return false;
    unsigned moved = ALLOCSIM_KEYS_ARE_DRAWN;
    if (skip->time != skip->rm->engine->now) moved |= ALLOCSIM_KEYS_FOLLOW_TIME;
    if (skip->changes != skip->rm->changes) moved |= ALLOCSIM_KEYS_FOLLOW_OTHERS;
    if ((flags & moved) == 0) return fired(skip);
    skip->time = skip->rm->engine->now;
    skip->changes = skip->rm->changes;
    return false;
}

WaitCause skip_survey(YarnSkip *skip, const ResourceManager *rm, const SchedulerKey *key,
                      WaitCause (*survey)(const ResourceManager *, const SchedulerKey *)) {
    if (skip == NULL || key->places.count + key->reservations > 0 ||
        !requirement_is_none(&key->require) || !key->relax)
        return survey(rm, key);
    if (skip->changes != rm->changes) g_hash_table_remove_all(skip->by_size);
    skip->changes = rm->changes;
    const WaitCause *known = g_hash_table_lookup(skip->by_size, key->size);
    if (known != NULL && fired(skip)) return *known;
    WaitCause cause = survey(rm, key);
    g_hash_table_insert(skip->by_size, key->size, g_memdup2(&cause, sizeof cause));
    return cause;
}
