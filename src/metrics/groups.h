/* The sets of accounts that results are shown for: each framework's, each role's with all below it,
 * and everyone's. Figures are kept by account and added up by group. A tenant with one account is
 * that account's own group, so the usual framework in a role of its own costs one set of books. */
#pragma once

#include "scenario/scenario.h"

typedef uint32_t GroupId; /* An AccountId is the GroupId of that account alone. */

typedef struct {
    VECTOR(AccountId) members;
    VECTOR(GroupId) within; /* Of an account: its tenants' groups, other than its own. */
} Group;

typedef struct {
    VECTOR(Group) all;
    GroupId *of_framework, *of_role;
    GroupId everyone;
} Groups;

void groups_init(Groups *groups, const Scenario *scenario);
void groups_clear(Groups *groups);
