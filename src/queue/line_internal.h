/* How the line is kept: a tree of groups, in which siblings compete.
 *
 * A leaf group is a tenant, and has its claims in sieves, each at the point of what it asks for.
 * Every other group has a sieve of its children. There a child stands at a few points, its floors,
 * such that each of its claims is at or above one of them. So a search passes over a tenant, or a
 * whole branch of tenants, with nothing that could pass. Floors are lowered as soon as a claim
 * needs it, and raised only after they have misled a search. */
#pragma once

#include "queue/line.h"

enum { MAX_LINE_AXES = MAX_RESOURCES + 2 };

/* A tier is minus the priority, in one of two bands. */
enum { TIER_ORDINARY = MAX_PRIORITY, TIER_OWED = -MAX_PRIORITY - 1 };

static inline bool tier_is_owed(int32_t tier) {
    return tier < 0;
}

static inline int32_t tier_as_owed(int32_t tier) {
    return tier_is_owed(tier) ? tier : tier - TIER_ORDINARY + TIER_OWED;
}

/* Claims of one requirement, or a group's children. */
typedef struct {
    uint32_t requirement;
    Sieve sieve;
} Lane;

struct Group {
    Group *parent;
    /* A tenant and its only child make one group, which competes as `top`. */
    Tenant *top, *bottom;
    uint32_t id;
    bool is_leaf;
    uint32_t claims;    /* In line below it. */
    VECTOR(Lane) lanes; /* Above a leaf, just one. */

    VECTOR(SieveNode *) floors; /* Its entries in its parent's sieve; none while it is empty. */
    Rank rank;                  /* Theirs. No claim below it gives it a better one. */
    bool owed;                  /* One of its roles is below its guarantee. */
    bool loose;                 /* Claims have left since its floors were laid. */

    bool stale; /* Its rank may be out of date, and then so may its parent's. */
    Group *first_stale, *next_stale;

    uint64_t searched; /* The last search that came to it, and what that found. */
    Claim *found;
};

struct Line {
    Engine *engine;
    Policy *policy;
    Quotas *quotas;

    /* A point has a coordinate for each resource, and then for these, unless they are 0. */
    uint32_t seats_axis, estimate_axis;
    SievePool pool;
    Slots claims; /* By the stage's slot. */

    VECTOR(Group *) groups; /* The root is the first. */
    Group **by_account;     /* NULL if nothing tells tenants apart, and the root is the one leaf. */
    VECTOR(Claim *) aside;
    VECTOR(Group *) misleading, listed;
    uint64_t searches;

    bool keys_stale;         /* All of them. */
    Time keyed_at;           /* When all were last asked for, */
    uint64_t keyed_occasion; /* and on what occasion. */
};

static inline Group *line_root(const Line *line) {
    return line->groups.at[0];
}

/* The lowest rank in its lanes. It must not be empty. */
const Rank *group_best(const Group *group);
void group_mark_stale(Group *group);
void group_tighten(Line *line, Group *group); /* Lays its floors afresh. */
