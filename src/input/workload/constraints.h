/* Builds a stage's `prefer` and `require`, for the readers of every format. Equal constraints share
 * one copy in the scenario. */
#pragma once

#include "scenario/scenario.h"

/* The agents or frameworks of an entry with `count`. */
typedef struct {
    uint32_t first, count;
} NameGroup;

/* `groups`, which may be NULL, leads from a name to a NameGroup. One of `names` is a group of one.
 */
bool find_group(const Names *names, GHashTable *groups, const char *name, NameGroup *group);
/* Fails if the groups that have been named stand for too many members. */
bool check_named_members(uint64_t members, Place place, GError **error);

void sort_distinct_ids(GArray *ids);
const void *keep_array(Arena *arena, GArray *array); /* A copy in the arena; NULL if empty. */

typedef struct {
    Scenario *scenario;
    GHashTable *agent_groups;         /* Borrowed, or NULL. */
    GArray *agents, *racks, *require; /* Of the constraints at hand. */
    GHashTable *kept;                 /* From the bytes of each to the scenario's copy. */
    uint64_t kept_agents;
    bool is_used; /* Set whenever it is given a name or an attribute, even one that it lacks. */
} ConstraintBuilder;

ConstraintBuilder constraint_builder(Scenario *scenario);
void constraint_builder_clear(ConstraintBuilder *builder);

/* False if the name is no agent, group or rack. */
bool constraint_builder_prefer(ConstraintBuilder *builder, const char *name);
/* Add the values of one attribute one after another. */
void constraint_builder_require(ConstraintBuilder *builder, Attribute attribute);
/* Gives the scenario's copy of what was added, or NULL if nothing was, and starts afresh. */
bool constraint_builder_finish(ConstraintBuilder *builder, Place place,
                               const Constraints **constraints, GError **error);
