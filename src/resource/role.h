/* The tree of roles. `a/b` is a child of `a`, and a parent's id is below its children's. */
#pragma once

#include "base/error.h"
#include "base/names.h"
#include "base/vector.h"

typedef uint32_t RoleId;

enum { MAX_ROLE_DEPTH = 64 };

typedef struct {
    Names *names;
    VECTOR(RoleId) parents; /* NO_ID for a top-level role. */
} RoleTree;

/* Finds or adds a role, with its ancestors. NO_ID if Mesos would refuse the name. */
RoleId role_intern(RoleTree *roles, const char *name, GError **error);
/* Any text as the name of a top-level role, with %XX for each byte that one cannot hold.
 * Different texts give different names. The caller frees it. */
char *role_escape(const char *text);

static inline const char *role_name(const RoleTree *roles, RoleId role) {
    return names_text(roles->names, role);
}

static inline RoleId role_parent(const RoleTree *roles, RoleId role) {
    return roles->parents.at[role];
}

/* Whether `role` is `ancestor` or lies below it. */
static inline bool role_within(const RoleTree *roles, RoleId role, RoleId ancestor) {
    while (role != NO_ID && role != ancestor) role = role_parent(roles, role);
    return role != NO_ID;
}

static inline RoleId role_top(const RoleTree *roles, RoleId role) {
    while (role_parent(roles, role) != NO_ID) role = role_parent(roles, role);
    return role;
}
