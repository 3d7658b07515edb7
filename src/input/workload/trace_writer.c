#include "input/workload/workload.h"

#include "input/yaml/tree.h"
#include "resource/bag_text.h"

#include <inttypes.h>
#include <string.h>

/* Starts the next member of the flow mapping or list that `out` ends in. */
static void separate(GString *out) {
    char last = out->str[out->len - 1];
    if (last != '{' && last != '[') g_string_append(out, ", ");
}

static void put_key(GString *out, const char *key) {
    separate(out);
    yaml_append_key(out, key);
}

static void put_text(GString *out, const char *key, const char *text) {
    put_key(out, key);
    yaml_append_text(out, text);
}

static void put_item(GString *out, const char *text) {
    separate(out);
    yaml_append_text(out, text);
}

static void put_time(GString *out, const char *key, Time time) {
    char text[NUMBER_TEXT_SIZE];
    time_put(text, time);
    put_text(out, key, text);
}

static void put_integer(GString *out, const char *key, int64_t integer) {
    char text[NUMBER_TEXT_SIZE];
    integer_put(text, integer);
    put_text(out, key, text);
}

static void put_time_item(GString *out, Time time) {
    char text[NUMBER_TEXT_SIZE];
    time_put(text, time);
    put_item(out, text);
}

static void open_member(GString *out, const char *key, char bracket) {
    put_key(out, key);
    g_string_append_c(out, bracket);
}

/* The amount as it was written. `exact` holds that, unless it had more than 18 decimals. */
static void amount_text(char *text, const ResourceSpace *space, const BagEntry *entry) {
    if (space->arithmetic == ARITHMETIC_FLOAT && exact_to_double(entry->exact) != entry->booked) {
        g_ascii_formatd(text, NUMBER_TEXT_SIZE, "%.16g", entry->booked);
        if (g_ascii_strtod(text, NULL) != entry->booked)
            g_ascii_formatd(text, NUMBER_TEXT_SIZE, "%.17g", entry->booked);
    } else if (entry->exact == 0) {
        g_strlcpy(text, "1e-30", NUMBER_TEXT_SIZE);
    } else {
        scaled_put(text, entry->exact, EXACT_DECIMALS);
    }
}

static void put_demand(GString *out, ResourceSpace *space, const Bag *demand) {
    open_member(out, "resources", '{');
    BAG_FOREACH (entry, demand) {
        const char *name = resource_name(space, entry->resource);
        if (entry->is_scalar) {
            char text[NUMBER_TEXT_SIZE];
            amount_text(text, space, entry);
            put_text(out, name, text);
        } else {
            g_autoptr(Bag) alone = NULL;
            bag_add_entry(space, &alone, *entry);
            g_autofree char *text = bag_text(alone);
            put_text(out, name, strchr(text, ':') + 1);
        }
    }
    g_string_append_c(out, '}');
}

static void put_constraints(GString *out, const Scenario *scenario, const Constraints *wants) {
    if (wants->agent_count + wants->rack_count > 0) {
        open_member(out, "prefer", '[');
        for (uint32_t i = 0; i < wants->agent_count; i++)
            put_item(out, scenario->agents.at[wants->agents[i]].name);
        for (uint32_t i = 0; i < wants->rack_count; i++)
            put_item(out, names_text(scenario->racks, wants->racks[i]));
        g_string_append_c(out, ']');
    }
    if (wants->require.count == 0) return;
    open_member(out, "require", '{');
    for (uint32_t i = 0; i < wants->require.count; i++) {
        const Attribute *attribute = &wants->require.at[i];
        if (i == 0 || attribute[-1].name != attribute->name)
            open_member(out, names_text(scenario->words, attribute->name), '[');
        put_item(out, names_text(scenario->words, attribute->value));
        if (i + 1 == wants->require.count || attribute[1].name != attribute->name)
            g_string_append_c(out, ']');
    }
    g_string_append_c(out, '}');
}

static void put_links(GString *out, const JobSpec *job, const StageSpec *stage) {
    if (stage->name != NULL) put_text(out, "name", stage->name);
    if (stage->after_count > 0) {
        open_member(out, "after", '[');
        for (uint32_t i = 0; i < stage->after_count; i++) {
            char position[NUMBER_TEXT_SIZE];
            integer_put(position, stage->after[i]);
            const char *name = job->stages[stage->after[i]].name;
            put_item(out, name != NULL ? name : position);
        }
        g_string_append_c(out, ']');
    }
    if (stage->arrives_late)
        put_time(out, "submit", job->submit + stage->delay);
    else if (stage->delay != 0)
        put_time(out, "delay", stage->delay);
}

static void put_work(GString *out, const Scenario *scenario, const StageSpec *stage) {
    put_integer(out, "tasks", stage->tasks);
    if (stage->durations == NULL) {
        put_time(out, "duration", stage->duration);
    } else {
        open_member(out, "durations", '[');
        for (uint32_t i = 0; i < stage->tasks; i++) put_time_item(out, stage->durations[i]);
        g_string_append_c(out, ']');
    }
    if (stage->estimate != stage->duration) put_time(out, "estimate", stage->estimate);
    put_demand(out, scenario->space, stage->demand);
    if (stage->priority != 0) put_integer(out, "priority", stage->priority);
    if (stage->gang) put_text(out, "gang", "true");
    if (stage->spread) put_text(out, "spread", "true");
    if (!stage->preemptible) put_text(out, "preemptible", "false");
    if (stage->constraints != NULL) put_constraints(out, scenario, stage->constraints);
}

/* The role is left out where it is the default, so that a scenario can give the framework one. */
static void put_account(GString *out, const Scenario *scenario, AccountId id) {
    Account account = scenario->accounts.at[id];
    const FrameworkSpec *framework = &scenario->frameworks.at[account.framework];
    const char *role = role_name(&scenario->space->roles, account.role);
    put_text(out, "framework", framework->name);
    g_autofree char *own = framework->declared ? NULL : role_escape(framework->name);
    bool is_default = framework->accounts.at[0] == id && (own == NULL || strcmp(own, role) == 0);
    if (!is_default) put_text(out, "role", role);
}

/* An array is written once, from its first job. `jobs` holds all of them. */
static Time first_duration(const JobSpec *job) {
    return job->stages->duration != TIME_UNSET ? job->stages->duration : job->critical_path;
}

static void put_sbatch(GString *out, JobSpec *const *jobs) {
    const Sbatch *sbatch = (*jobs)->sbatch;
    const StageSpec *stage = (*jobs)->stages;
    bool are_alike = true;
    for (uint32_t i = 1; i < sbatch->array_size; i++)
        are_alike &= first_duration(jobs[i]) == first_duration(*jobs);
    if (are_alike) put_time(out, "duration", first_duration(*jobs));
    if (!are_alike) open_member(out, "durations", '[');
    for (uint32_t i = 0; !are_alike && i < sbatch->array_size; i++)
        put_time_item(out, first_duration(jobs[i]));
    if (!are_alike) g_string_append_c(out, ']');
    put_text(out, "sbatch", sbatch->text);
    if (stage->priority != 0) put_integer(out, "priority", stage->priority);
    if (!stage->preemptible) put_text(out, "preemptible", "false");
}

/* Of the job's partitions. The caller frees it. */
static char *partition_list(const Scenario *scenario, const Sbatch *sbatch) {
    GString *list = g_string_new(NULL);
    for (uint32_t i = 0; i < sbatch->partition_count; i++)
        g_string_append_printf(list, "%s%s", i > 0 ? "," : "",
                               names_text(scenario->slurm->partition_names, sbatch->partitions[i]));
    return g_string_free(list, false);
}

static void put_standing(GString *out, const Scenario *scenario, const Sbatch *sbatch) {
    g_autofree char *partitions = partition_list(scenario, sbatch);
    if (*partitions != '\0') put_text(out, "partition", partitions);
    if (sbatch->account != NULL) put_text(out, "account", sbatch->account);
    if (sbatch->qos != NULL) put_text(out, "qos", sbatch->qos);
}

static void put_option(GString *options, const char *name, const char *value) {
    if (value == NULL || *value == '\0') return;
    g_autofree char *quoted = g_shell_quote(value);
    bool is_plain = strpbrk(value, " '\"\\#") == NULL;
    g_string_append_printf(options, " %s %s", name, is_plain ? value : quoted);
}

/* What a job of a log, which has no text, must have told sbatch. */
static void put_logged_options(GString *out, const Scenario *scenario, const Sbatch *sbatch) {
    g_autoptr(GString) options = g_string_new(NULL);
    g_autofree char *partitions = partition_list(scenario, sbatch);
    g_string_printf(options, "-N %u -n %u", sbatch->min_nodes, sbatch->tasks);
    if (sbatch->memory.basis != MEMORY_BY_DEFAULT)
        g_string_append_printf(options, " --mem%s=%" PRId64,
                               sbatch->memory.basis == MEMORY_PER_CPU ? "-per-cpu" : "",
                               sbatch->memory.megabytes);
    for (const GresRequest *it = sbatch->gres; it < sbatch->gres + sbatch->gres_count; it++) {
        const char *name = resource_name(scenario->space, it->resource);
        g_autofree char *gres = g_strdup_printf("%s:%" PRId64 "%s", name, it->per_node,
                                                strcmp(name, "disk") == 0 ? "M" : "");
        if (it->per_job > 0)
            g_string_append_printf(options, " --gpus=%" PRId64, it->per_job);
        else
            put_option(options, "--gres", gres);
    }
    if (sbatch->limit < TIME_LIMIT)
        g_string_append_printf(options, " -t %" PRId64, sbatch->limit / (60 * TIME_SECOND));
    put_option(options, "-p", partitions);
    put_option(options, "-A", sbatch->account);
    put_option(options, "-q", sbatch->qos);
    put_text(out, "sbatch", options->str);
}

static void put_cancelled(GString *out, const Scenario *scenario, const Sbatch *sbatch) {
    put_time(out, "cancelled_after", sbatch->cancelled_after);
    if (sbatch->text != NULL)
        put_text(out, "sbatch", sbatch->text);
    else
        put_logged_options(out, scenario, sbatch);
}

static void put_job(GString *out, const Scenario *scenario, JobSpec *const *jobs,
                    const char *indent) {
    JobSpec unpacked = **jobs;
    StageSpec room;
    listed_job_unpack(&unpacked, &room);
    const JobSpec *job = &unpacked;
    bool has_sbatch = job->sbatch != NULL && job->sbatch->text != NULL;
    const char *id = has_sbatch && job->sbatch->array_size > 0 ? job->sbatch->array_id : job->id;
    g_string_append(out, "- {");
    if (id != NULL) put_text(out, "id", id);
    put_account(out, scenario, job->account);
    put_time(out, "submit", job->submit);
    if (job->has_recorded_wait) put_time(out, "recorded_wait", job->recorded_wait);
    bool is_cancelled = job->sbatch != NULL && job->sbatch->cancelled_after != TIME_UNSET;
    if (!has_sbatch && !is_cancelled && job->sbatch != NULL)
        put_standing(out, scenario, job->sbatch);
    if (is_cancelled) {
        put_cancelled(out, scenario, job->sbatch);
    } else if (has_sbatch) {
        put_sbatch(out, jobs);
    } else if (job->stage_count == 1 && job->stages->name == NULL && job->stages->delay == 0) {
        put_work(out, scenario, job->stages);
    } else {
        if (job->together) put_text(out, "together", "true");
        open_member(out, "stages", '[');
        for (uint32_t i = 0; i < job->stage_count; i++) {
            g_string_append_printf(out, "%s\n%s    {", i == 0 ? "" : ",", indent);
            put_links(out, job, &job->stages[i]);
            put_work(out, scenario, &job->stages[i]);
            g_string_append_c(out, '}');
        }
        g_string_append_c(out, ']');
    }
    g_string_append(out, "}\n");
}

void workload_write_jobs(const Workload *workload, uint32_t first, uint32_t count,
                         const char *indent, FILE *out) {
    g_autoptr(GString) line = g_string_new(NULL);
    for (uint32_t i = first; i < first + count; i++) {
        g_string_assign(line, indent);
        put_job(line, workload->scenario, &workload->jobs.at[i], indent);
        const Sbatch *sbatch = workload->jobs.at[i]->sbatch;
        if (sbatch != NULL && sbatch->array_size > 0) i += sbatch->array_size - 1;
        (void)fwrite(line->str, 1, line->len, out);
    }
}

/* In the order in which the source named them, since results list resources in that order. */
static void put_resources(GString *out, const Bag *resources) {
    g_autoptr(GString) text = g_string_new(NULL);
    BAG_FOREACH (entry, resources) {
        g_autoptr(Bag) alone = NULL;
        bag_add_entry(resources->space, &alone, *entry);
        g_autofree char *item = bag_text_as_written(alone);
        g_string_append_printf(text, "%s%s", text->len > 0 ? ";" : "", item);
    }
    if (resources != NULL)
        yaml_append_quoted(out, text->str);
    else
        g_string_append(out, "{}");
}

void append_agent_entry(GString *out, const Scenario *scenario, const AgentSpec *agent,
                        uint32_t count, const char *hosts) {
    g_string_append(out, "  - {");
    put_text(out, "name", agent->name);
    if (count > 0) g_string_append_printf(out, ", count: %u", count);
    if (hosts != NULL) put_text(out, "hosts", hosts);
    const char *rack = names_text(scenario->racks, agent->rack);
    if (strcmp(rack, DEFAULT_RACK) != 0) put_text(out, "rack", rack);
    g_string_append(out, ", resources: ");
    put_resources(out, agent->resources);
    if (agent->attributes.count > 0) open_member(out, "attributes", '{');
    for (uint32_t i = 0; i < agent->attributes.count; i++)
        put_text(out, names_text(scenario->words, agent->attributes.at[i].name),
                 names_text(scenario->words, agent->attributes.at[i].value));
    g_string_append(out, agent->attributes.count > 0 ? "}}\n" : "}\n");
}
