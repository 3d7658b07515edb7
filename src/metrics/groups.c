#include "metrics/groups.h"

/* Takes over the group's members. */
static GroupId settle(Groups *groups, Group group, bool is_tenant) {
    if (group.members.count == 1) {
        AccountId only = group.members.at[0];
        g_free(group.members.at);
        return only;
    }
    GroupId id = groups->all.count;
    VECTOR_PUSH(groups->all, group);
    for (uint32_t i = 0; is_tenant && i < group.members.count; i++)
        VECTOR_PUSH(groups->all.at[group.members.at[i]].within, id);
    return id;
}

static GroupId *settle_tenants(Groups *groups, const Group *tenants, uint32_t count) {
    GroupId *ids = g_new(GroupId, count);
    for (uint32_t i = 0; i < count; i++) ids[i] = settle(groups, tenants[i], true);
    return ids;
}

void groups_init(Groups *groups, const Scenario *scenario) {
    *groups = (Groups){0};
    g_autofree Group *frameworks = g_new0(Group, scenario->frameworks.count);
    g_autofree Group *roles = g_new0(Group, scenario->roles.count);
    Group everyone = {0};
    for (AccountId id = 0; id < scenario->accounts.count; id++) {
        Account account = scenario->accounts.at[id];
        Group alone = {0};
        VECTOR_PUSH(alone.members, id);
        VECTOR_PUSH(groups->all, alone);
        VECTOR_PUSH(everyone.members, id);
        VECTOR_PUSH(frameworks[account.framework].members, id);
        for (RoleId role = account.role; role != NO_ID;
             role = role_parent(&scenario->space->roles, role))
            VECTOR_PUSH(roles[role].members, id);
    }
    groups->of_framework = settle_tenants(groups, frameworks, scenario->frameworks.count);
    groups->of_role = settle_tenants(groups, roles, scenario->roles.count);
    groups->everyone = settle(groups, everyone, false);
}

void groups_clear(Groups *groups) {
    for (uint32_t i = 0; i < groups->all.count; i++) {
        g_free(groups->all.at[i].members.at);
        g_free(groups->all.at[i].within.at);
    }
    g_free(groups->all.at);
    g_free(groups->of_framework);
    g_free(groups->of_role);
}
