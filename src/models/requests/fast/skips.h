/* Shortcuts that skip work whose answer is known. Each is a YarnSkip, which is NULL if it is
 * disabled, and then skips nothing. They apply to every scenario unless they say otherwise. */
#pragma once

#include "base/shortcut.h"
#include "models/requests/state/manager.h"

typedef struct YarnSkip YarnSkip;
YarnSkip *skip_new(ResourceManager *rm, Shortcut shortcut);
void skip_free(YarnSkip *skip);

/* Silent applications, for the heartbeats of all but `demand.due`: one with nothing to send or
 * collect changes nothing. */
bool skip_silent_applications(YarnSkip *skip);

/* Quiet rounds, for a round of preemption or a review of gangs: each changes the state whenever it
 * does something, so with no change since the last one began, it would do nothing again. */
void skip_note_round(YarnSkip *skip);
bool skip_quiet_round(YarnSkip *skip);
/* For the plan of a round that is not quiet, as when it warns the same victims again: that follows
 * from its survey alone, whose length is always the same. */
bool skip_same_plan(YarnSkip *skip, const double *survey, size_t length);

/* Kept order, for ranking everybody at each choice. Sort keys change only with what marks a member
 * as stale, unless a policy's `flags` say that they follow time, chance or others. */
bool skip_ranking_all(YarnSkip *skip, unsigned flags);

/* Shared surveys, for `survey`: with no place, reservation or requirement its answer depends on the
 * size alone, until something changes. A run may end with a million such keys waiting. */
WaitCause skip_survey(YarnSkip *skip, const ResourceManager *rm, const SchedulerKey *key,
                      WaitCause (*survey)(const ResourceManager *, const SchedulerKey *));
