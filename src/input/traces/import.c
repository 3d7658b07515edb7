#include "input/traces/import.h"

#include "base/inlining.h"
#include "input/text/limits.h"
#include "input/text/spelling.h"
#include "input/traces/headers.h"

#include <inttypes.h>
#include <string.h>

bool import_open(Import *import, const TraceOptions *options, Scenario *scenario,
                 WarningSink *warnings, GError **error) {
    *import = (Import){.options = options,
                       .path = arena_text(&scenario->arena, options->path),
                       .scenario = scenario,
                       .warnings = warnings,
                       .has_cluster = scenario->agents.count > 0,
                       .earliest = {.limit = options->limit},
                       .origin = TIME_UNSET};
    if (!split_parse(scenario, options->split, &import->split, error)) return false;
    import->file = text_file_open_encoded(import->path, options->encoding.text, error);
    if (import->file == NULL) return error_locate(error, options->place);
    const char *start = text_file_peek(import->file, error);
    return start != NULL &&
           (start[strspn(start, " \t\n")] != '\0' ||
            fail_at(error, import_place(import, 1), "the file is empty; check how it was made"));
}

void import_clear(Import *import) {
    text_file_free(import->file);
    earliest_clear(&import->earliest);
    g_free(import->tallies.at);
    g_free(import->kept_positions);
    g_free(import->kept_rows.at);
}

bool import_check_text(const Import *import, const char *text, Place place, GError **error) {
    return !text_file_garbled(import->file, text) ||
           fail_at(error, place, "'%s' is not UTF-8; " GARBLED_ADVICE, text);
}

bool import_explain_error(const Import *import, GError **error) {
    if (error == NULL || !text_file_garbled(import->file, (*error)->message) ||
        strstr((*error)->message, GARBLED_ADVICE) != NULL)
        return false;
    g_autoptr(GError) cause = g_steal_pointer(error);
    return fail(error, "%s. This text is not UTF-8; " GARBLED_ADVICE, cause->message);
}

static void tally(Import *import, RowFate fate, uint32_t line, const char *reason) {
    uint32_t i = 0;
    while (i < import->tallies.count && (import->tallies.at[i].fate != fate ||
                                         strcmp(import->tallies.at[i].reason, reason) != 0))
        i++;
    if (i == import->tallies.count)
        VECTOR_PUSH(import->tallies, (ImportTally){fate, reason, .first_line = line});
    import->tallies.at[i].count++;
    import->tallies.at[i].first_line = MIN(import->tallies.at[i].first_line, line);
    import->last_tally = i;
}

void import_lose(Import *import, double cpu_seconds) {
    g_assert(import->tallies.count > 0);
    import->tallies.at[import->last_tally].lost_work += cpu_seconds;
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
        const ImportTally *it = &import->tallies.at[i];
        Place place = import_place(import, it->first_line);
        const char *verb = it->fate == ROW_SKIPPED ? "skipped" : "repaired";
        double percent = it->lost_work > 0 ? 100 * it->lost_work / import->work : 0;
        char share[64] = "";
        if (percent > 0)
            g_snprintf(share, sizeof share, "; that loses %s%.1f%% of the work, in cpu-seconds",
                       percent < 0.1 ? "under " : "", MAX(percent, 0.1));
        if (it->fate == ROW_NOTED && it->count == 1)
            warn_at(import->warnings, place, "%s", it->reason);
        else if (it->fate == ROW_NOTED)
            warn_at(import->warnings, place, "%s (%" PRIu64 " times, first here)", it->reason,
                    it->count);
        else if (it->count == 1)
            warn_at(import->warnings, place, "%s 1 row: %s%s", verb, it->reason, share);
        else
            warn_at(import->warnings, place, "%s %" PRIu64 " rows, the first here: %s%s", verb,
                    it->count, it->reason, share);
    }
    lost_digits_warn(&import->lost_digits, import->scenario->space, import->warnings);
}

static void count_rounded(Import *import, const Bag *bag, uint32_t line) {
    lost_digits_add(&import->lost_digits, bag_count_rounded(bag), import_place(import, line));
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

static bool has_control(const char *name) {
    for (; name != NULL && *name != '\0'; name++)
        if (g_ascii_iscntrl(*name)) return true;
    return false;
}

OUT_OF_LINE static bool repair_name(Import *import, const char **name, uint32_t line,
                                    GError **error) {
    char *copy = (char *)arena_text(&import->scenario->arena, *name);
    for (*name = copy; *copy != '\0'; copy++)
        if (g_ascii_iscntrl(*copy)) *copy = ' ';
    return import_repair(import, line, "a name holds a control character, which becomes a space",
                         error);
}

/* A scenario could not hold such a name, nor could a converted trace. If it has to change, `*name`
 * becomes the scenario's copy. */
static inline bool make_printable(Import *import, const char **name, Place place, GError **error) {
    return import_check_text(import, *name, place, error) &&
           (!has_control(*name) || repair_name(import, name, place.line, error));
}

/* Other stages find it by its name, so that is not repaired. */
static bool check_stage_name(const char *name, GError **error) {
    if (has_control(name))
        return fail(error, "a task's name holds a control character; use printable text");
    return name == NULL || strlen(name) <= MAX_NAME_BYTES ||
           fail(error, "a task's name is too long; the limit is %d bytes", MAX_NAME_BYTES);
}

bool import_keep_cell(Import *import, uint32_t line, uint32_t nth, const char *text,
                      GError **error) {
    Scenario *scenario = import->scenario;
    while (import->kept_rows.count <= line) VECTOR_PUSH(import->kept_rows, NULL);
    const char ***row = &import->kept_rows.at[line];
    if (*row == NULL)
        *row = ARENA_NEW(&scenario->arena, const char *, names_count(scenario->kept_columns));
    (*row)[names_find(scenario->kept_columns, import->options->keep.at[nth].text)] =
        arena_text(&scenario->arena, text);
    return import_check_text(import, text, import_place(import, line), error);
}

static bool add_job(Import *import, JobSpec *job, const char *framework, const char *role,
                    GError **error) {
    if (!make_printable(import, &job->id, job->place, error) ||
        !import_check_text(import, role, job->place, error) ||
        !make_printable(import, &framework, job->place, error))
        return false;
    if (framework != NULL && !find_account(import->scenario, framework, role, &job->account, error))
        return error_locate(error, job->place);
    for (uint32_t i = 0; i < job->stage_count; i++) {
        if (!import_check_text(import, job->stages[i].name, job->place, error)) return false;
        if (!check_stage_name(job->stages[i].name, error) ||
            !split_stage(&import->split, import->scenario, &job->stages[i], error))
            return error_locate(error, job->place);
        count_rounded(import, job->stages[i].demand, job->place.line);
    }
    if (job->place.line < import->kept_rows.count)
        job->kept = import->kept_rows.at[job->place.line];
    import->added++;
    return workload_add_job(import->workload, job, error);
}

typedef struct {
    JobSpec spec;
    const char *framework, *role;
} NamedJob;

bool import_add_job(Import *import, JobSpec *job, const char *framework, const char *role,
                    GError **error) {
    if (import->options->limit == 0 || import->is_sorted)
        return add_job(import, job, framework, role, error);
    HeldJob *held = earliest_offer(&import->earliest, job->submit);
    if (held == NULL) return true;
    NamedJob copy = {*job, held_job_copy_text(held, framework), held_job_copy_text(held, role)};
    copy.spec.id = held_job_copy_text(held, job->id);
    copy.spec.stages = held_job_copy(held, job->stages, sizeof(StageSpec) * job->stage_count);
    for (uint32_t i = 0; i < job->stage_count; i++) {
        StageSpec *stage = &copy.spec.stages[i];
        stage->name = held_job_copy_text(held, stage->name);
        stage->demand = scenario_share_bag(import->scenario, stage->demand);
        stage->durations = held_job_copy(held, stage->durations, sizeof(Time) * stage->tasks);
        stage->after = held_job_copy(held, stage->after, sizeof(uint32_t) * stage->after_count);
    }
    held->job = held_job_copy(held, &copy, sizeof copy);
    return true;
}

static bool check_rows_left(const Import *import, GError **error) {
    const ImportTally *commonest = NULL;
    for (uint32_t i = 0; i < import->tallies.count; i++) {
        const ImportTally *it = &import->tallies.at[i];
        if (it->fate == ROW_SKIPPED && (commonest == NULL || it->count > commonest->count))
            commonest = it;
    }
    return import->added > 0 || commonest == NULL ||
           fail_at(error, import_place(import, commonest->first_line),
                   "every row is skipped, this one because %s; correct the rows, or check the "
                   "file's `format` and columns",
                   commonest->reason);
}

bool import_finish(Import *import, GError **error) {
    earliest_finish(&import->earliest);
    for (uint32_t i = 0; i < import->earliest.held.count; i++) {
        NamedJob *job = import->earliest.held.at[i].job;
        if (!add_job(import, &job->spec, job->framework, job->role, error)) return false;
    }
    if (!check_rows_left(import, error)) return false;
    if (import->workload != NULL && import->has_dates)
        workload_end_dated_trace(import->workload, (uint32_t)import->added);
    else if (import->workload != NULL)
        workload_end_trace(import->workload, (uint32_t)import->added, import->origin);
    import_report(import);
    return true;
}

bool import_add_agent(Import *import, AgentSpec agent, GError **error) {
    if (import->scenario->agents.count >= MAX_AGENTS)
        return fail_at(error, agent.place, "too many agents; the limit is %d", MAX_AGENTS);
    if (strlen(agent.name) > MAX_NAME_BYTES)
        return fail_at(error, agent.place, "the name is too long; the limit is %d bytes",
                       MAX_NAME_BYTES);
    if (!agent_may_declare(agent.resources, agent.place, error)) return false;
    if (!make_printable(import, &agent.name, agent.place, error)) return false;
    count_rounded(import, agent.resources, agent.place.line);
    import->added++;
    return scenario_add_agent(import->scenario, agent, error) != NO_ID;
}

RackId import_rack(Import *import, const char *name) {
    return names_intern(import->scenario->racks, *name != '\0' ? name : DEFAULT_RACK);
}

bool import_set_rack(Import *import, AgentSpec *agent, const char *name, GError **error) {
    if (strlen(name) > MAX_NAME_BYTES)
        return fail_at(error, agent->place, "the rack's name is too long; the limit is %d bytes",
                       MAX_NAME_BYTES);
    if (!make_printable(import, &name, agent->place, error)) return false;
    agent->rack = import_rack(import, name);
    return true;
}

bool import_add_amount(Import *import, Bag **bag, const char *resource, Decimal number,
                       GError **error) {
    ResourceSpace *space = import->scenario->space;
    ResourceId id = space_resource(space, resource, TYPE_SCALAR, error);
    Amount amount = {0};
    if (id == NO_RESOURCE || !amount_from_decimal(space, number, &amount, error)) return false;
    if (amount.exact > 0) bag_add_scalar(space, bag, id, amount);
    return true;
}

static bool parse_scale(ResourceSpace *space, const TracePair *pair, Decimal *scale,
                        GError **error) {
    Time time = 0;
    Amount amount = {0};
    if (is_bare_number(pair->value, scale)) return true;
    if (key_is_time(pair->key)) {
        if (!time_parse(pair->value, &time, error)) return false;
        *scale = (Decimal){time, -6};
        return true;
    }
    ResourceId id = space_resource(space, pair->key, TYPE_SCALAR, error);
    if (id == NO_RESOURCE || !amount_parse(space, id, pair->value, &amount, error)) return false;
    *scale = (Decimal){amount.exact, -EXACT_DECIMALS};
    return true;
}

bool import_scale(Import *import, const char *const *keys, Decimal *amounts, GError **error) {
    for (uint32_t i = 0; i < import->options->scale.count; i++) {
        const TracePair *pair = &import->options->scale.at[i];
        size_t index = 0;
        while (keys[index] != NULL && strcmp(keys[index], pair->key) != 0) index++;
        if (keys[index] == NULL) {
            g_autofree char *hint = suggest(pair->key, keys);
            return fail_at(error, pair->place, "this file has no '%s' to scale; %s", pair->key,
                           hint);
        }
        Decimal *scale = &amounts[index];
        if (!parse_scale(import->scenario->space, pair, scale, error))
            return error_locate(error, pair->place);
        if (scale->digits <= 0)
            return fail_at(error, pair->place, "the scale of %s is %s; it must be above 0",
                           pair->key, pair->value);
        for (; scale->digits % 10 == 0; scale->exponent++) scale->digits /= 10;
    }
    return true;
}

void import_prefer(Import *import, const char *name, uint32_t line) {
    Scenario *scenario = import->scenario;
    bool is_name = !has_control(name) && !text_file_garbled(import->file, name) &&
                   strlen(name) <= MAX_NAME_BYTES;
    if (!import->has_cluster && is_name && names_find(scenario->agent_names, name) == NO_ID) {
        AgentSpec stand_in = {.name = name, .rack = import_rack(import, "")};
        (void)scenario_add_agent(scenario, stand_in, NULL);
    }
    if (!constraint_builder_prefer(&import->workload->constraints, name))
        import_note(import, line, "a preferred place is no agent or rack, and is ignored");
}
