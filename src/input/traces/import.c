#include "input/traces/import.h"

#include "input/limits.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

bool import_open(Import *import, const TraceOptions *options, Scenario *scenario,
                 WarningSink *warnings, GError **error) {
    *import = (Import){.options = options,
                       .path = arena_text(&scenario->arena, options->path),
                       .scenario = scenario,
                       .warnings = warnings,
                       .has_cluster = scenario->agents.count > 0};
    if (!split_parse(scenario, options->split, &import->split, error)) return false;
    import->file = text_file_open(import->path, error);
    return import->file != NULL || error_locate(error, options->place);
}

void import_clear(Import *import) {
    text_file_free(import->file);
    g_free(import->tallies.at);
}

static void tally(Import *import, RowFate fate, uint32_t line, const char *reason) {
    for (uint32_t i = 0; i < import->tallies.count; i++) {
        Tally *known = &import->tallies.at[i];
        if (known->fate != fate || strcmp(known->reason, reason) != 0) continue;
        known->count++;
        known->first_line = MIN(known->first_line, line);
        return;
    }
    VECTOR_PUSH(import->tallies, (Tally){fate, reason, 1, line});
}

bool import_skip(Import *import, uint32_t line, const char *reason, GError **error) {
    if (import->options->strict)
        return fail_at(error, import_place(import, line),
                       "%s; correct or remove the row, or leave out --strict to skip it", reason);
    tally(import, ROW_SKIPPED, line, reason);
    import->scenario->rows_skipped++;
    return true;
}

bool import_repair(Import *import, uint32_t line, const char *reason, GError **error) {
    if (import->options->strict)
        return fail_at(error, import_place(import, line),
                       "%s; correct the row, or leave out --strict to allow that repair", reason);
    tally(import, ROW_REPAIRED, line, reason);
    if (line != import->last_repaired_line) import->scenario->rows_repaired++;
    import->last_repaired_line = line;
    return true;
}

void import_note(Import *import, uint32_t line, const char *reason) {
    tally(import, ROW_NOTED, line, reason);
}

void import_report(const Import *import) {
    for (uint32_t i = 0; i < import->tallies.count; i++) {
        const Tally *it = &import->tallies.at[i];
        Place place = import_place(import, it->first_line);
        const char *verb = it->fate == ROW_SKIPPED ? "skipped" : "repaired";
        if (it->fate == ROW_NOTED && it->count == 1)
            warn_at(import->warnings, place, "%s", it->reason);
        else if (it->fate == ROW_NOTED)
            warn_at(import->warnings, place, "%s (%" PRIu64 " times, first here)", it->reason,
                    it->count);
        else if (it->count == 1)
            warn_at(import->warnings, place, "%s 1 row: %s", verb, it->reason);
        else
            warn_at(import->warnings, place, "%s %" PRIu64 " rows, the first here: %s", verb,
                    it->count, it->reason);
    }
    if (import->rounded > 0)
        warn_at(import->warnings, import_place(import, import->first_rounded_line),
                "%" PRIu64 " %s digits when rounded to %d decimals, the first here; "
                "`scheduler.precision` keeps up to %d",
                import->rounded, import->rounded == 1 ? "amount loses" : "amounts lose",
                import->scenario->space->precision, MAX_PRECISION);
}

static void count_rounded(Import *import, const Bag *bag, uint32_t line) {
    uint32_t count = bag_count_rounded(bag);
    if (count == 0) return;
    if (import->rounded == 0 || line < import->first_rounded_line)
        import->first_rounded_line = line;
    import->rounded += count;
}

static bool find_account(Scenario *scenario, const char *framework, const char *role,
                         AccountId *account, GError **error) {
    if (strlen(framework) > MAX_NAME_BYTES)
        return fail(error, "the framework's name is too long; the limit is %d bytes",
                    MAX_NAME_BYTES);
    FrameworkId id = scenario_framework(scenario, *framework != '\0' ? framework : "default");
    if (id >= MAX_FRAMEWORKS)
        return fail(error, "too many frameworks; the limit is %d", MAX_FRAMEWORKS);
    RoleId named = *role != '\0' ? scenario_role(scenario, role, error) : NO_ID;
    if (*role != '\0' && named == NO_ID) return false;
    *account = scenario_subscribe(scenario, id, named);
    return true;
}

bool import_add_job(Import *import, JobSpec *job, const char *framework, const char *role,
                    GError **error) {
    if (framework != NULL && !find_account(import->scenario, framework, role, &job->account, error))
        return error_locate(error, job->place);
    for (uint32_t i = 0; i < job->stage_count; i++) {
        if (!split_stage(&import->split, import->scenario, &job->stages[i], error))
            return error_locate(error, job->place);
        count_rounded(import, job->stages[i].demand, job->place.line);
    }
    import->added++;
    return workload_add_job(import->workload, job, error);
}

bool import_add_agent(Import *import, AgentSpec agent, GError **error) {
    if (import->scenario->agents.count >= MAX_AGENTS)
        return fail_at(error, agent.place, "too many agents; the limit is %d", MAX_AGENTS);
    if (strlen(agent.name) > MAX_NAME_BYTES)
        return fail_at(error, agent.place, "the name is too long; the limit is %d bytes",
                       MAX_NAME_BYTES);
    count_rounded(import, agent.resources, agent.place.line);
    import->added++;
    return scenario_add_agent(import->scenario, agent, error) != NO_ID;
}

RackId import_rack(Import *import, const char *name) {
    return names_intern(import->scenario->racks, *name != '\0' ? name : "default-rack");
}

bool import_add_amount(Import *import, Bag **bag, const char *resource, Decimal number,
                       uint32_t parts, GError **error) {
    ResourceSpace *space = import->scenario->space;
    ResourceId id = space_resource(space, resource, TYPE_SCALAR, error);
    Amount amount = {0};
    if (id == NO_RESOURCE || !amount_from_decimal(space, number, &amount, error)) return false;
    if (amount.exact > 0) bag_add_scalar(space, bag, id, split_amount(space, amount, parts));
    return true;
}

bool import_scale(Import *import, const char *const *resources, Decimal *amounts, GError **error) {
    ResourceSpace *space = import->scenario->space;
    for (uint32_t i = 0; i < import->options->scale.count; i++) {
        const TracePair *pair = &import->options->scale.at[i];
        size_t index = 0;
        while (resources[index] != NULL && strcmp(resources[index], pair->key) != 0) index++;
        if (resources[index] == NULL) {
            g_autofree char *hint = suggest(pair->key, resources);
            return fail_at(error, pair->place, "this format cannot scale '%s'; %s", pair->key,
                           hint);
        }
        ResourceId id = space_resource(space, pair->key, TYPE_SCALAR, error);
        Amount amount = {0};
        if (id == NO_RESOURCE || !amount_parse(space, id, pair->value, &amount, error))
            return error_locate(error, pair->place);
        if (amount.exact == 0)
            return fail_at(error, pair->place, "the scale of %s is 0; it must be above 0",
                           pair->key);
        Decimal scale = {amount.exact, -EXACT_DECIMALS};
        for (; scale.digits % 10 == 0; scale.exponent++) scale.digits /= 10;
        amounts[index] = scale;
    }
    return true;
}

static int compare_ids(const void *a, const void *b) {
    uint32_t left = *(const uint32_t *)a;
    uint32_t right = *(const uint32_t *)b;
    return (left > right) - (left < right);
}

/* Sorts, drops repeats, and returns how many are left. */
static uint32_t make_ascending(uint32_t *ids, uint32_t count) {
    qsort(ids, count, sizeof *ids, compare_ids);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (kept == 0 || ids[i] != ids[kept - 1]) ids[kept++] = ids[i];
    return kept;
}

void import_prefer(Import *import, const char *const *names, uint32_t line,
                   Constraints *constraints) {
    Scenario *scenario = import->scenario;
    size_t count = 0;
    while (names[count] != NULL) count++;
    AgentId *agents = ARENA_NEW(&scenario->arena, AgentId, count + 1);
    RackId *racks = ARENA_NEW(&scenario->arena, RackId, count + 1);
    uint32_t agent_count = 0;
    uint32_t rack_count = 0;
    for (size_t i = 0; i < count; i++) {
        AgentId agent = names_find(scenario->agent_names, names[i]);
        RackId rack = names_find(scenario->racks, names[i]);
        if (agent == NO_ID && !import->has_cluster) {
            AgentSpec stand_in = {.name = names[i], .rack = import_rack(import, "")};
            agent = scenario_add_agent(scenario, stand_in, NULL);
        }
        if (agent != NO_ID)
            agents[agent_count++] = agent;
        else if (rack != NO_ID)
            racks[rack_count++] = rack;
        else
            import_note(import, line, "a preferred place is no agent or rack, and is ignored");
    }
    constraints->agents = agents;
    constraints->agent_count = make_ascending(agents, agent_count);
    constraints->racks = racks;
    constraints->rack_count = make_ascending(racks, rack_count);
}

const Constraints *import_constraints(Import *import, Constraints constraints) {
    if (constraints.require.count + constraints.agent_count + constraints.rack_count == 0)
        return NULL;
    Constraints *copy = ARENA_NEW(&import->scenario->arena, Constraints, 1);
    *copy = constraints;
    return copy;
}
