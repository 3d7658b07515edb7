/* `workload.generate`. */
#include "input/loader/sections.h"
#include "input/text/limits.h"

#include <math.h>
#include <string.h>

/* Up to so many combinations of choices are made at load, so that equal demands share one bag. */
enum { MAX_SHARED_DEMANDS = 256 };

static bool is_distribution(const YamlNode *node) {
    for (uint32_t i = 0; node->kind == NODE_MAP && i < node->count; i++)
        if (!node_is_null(node->members[i].value)) return true;
    return false;
}

static bool read_drawn_resource(Loader *loader, const YamlMember *member, bool per_task,
                                DrawnResource *drawn, GError **error) {
    drawn->resource = space_resource(loader->scenario->space, member->key, TYPE_SCALAR, error);
    if (drawn->resource == NO_RESOURCE) return error_locate(error, member->place);
    note_asked(loader, drawn->resource, member->place);
    scenario_note_demand(loader->scenario, drawn->resource);
    drawn->name = arena_text(loader->arena, member->key);
    DrawnValue what = {member->key, QUANTITY_AMOUNT, drawn->resource, true, per_task};
    return read_distribution(loader, &(KeyValue){.node = member->value}, what, &drawn->amount,
                             error);
}

static bool can_be_zero(const Distribution *amount) {
    for (uint32_t i = 0; i < amount->count; i++)
        if (amount->outcomes[i].amount.exact == 0) return true;
    return false;
}

static void share_demands(Loader *loader, StagePattern *pattern) {
    uint64_t combinations = 1;
    for (uint32_t i = 0; i < pattern->drawn_count; i++) {
        combinations *= pattern->drawn[i].amount.count;
        if (combinations == 0 || combinations > MAX_SHARED_DEMANDS) return;
    }
    Bag **demands = ARENA_NEW(loader->arena, Bag *, combinations);
    for (uint32_t combination = 0; combination < combinations; combination++) {
        g_autoptr(Bag) demand = bag_ref(pattern->fixed.demand);
        uint32_t rest = combination;
        for (uint32_t i = pattern->drawn_count; i-- > 0;) {
            const Distribution *choice = &pattern->drawn[i].amount;
            bag_add_scalar(loader->scenario->space, &demand, pattern->drawn[i].resource,
                           choice->outcomes[rest % choice->count].amount);
            rest /= choice->count;
        }
        demands[combination] = scenario_share_bag(loader->scenario, demand);
    }
    pattern->demands = demands;
}

static bool read_resources(Loader *loader, const KeyValue *fields, StagePattern *pattern,
                           GError **error) {
    const YamlNode *node = fields[JOB_RESOURCES].node;
    YamlNode *constants = node_copy(loader->arena, node);
    DrawnResource *drawn = ARENA_NEW(loader->arena, DrawnResource, node->count + 1);
    pattern->drawn = drawn;
    bool never_empty = false;
    constants->count = 0;
    for (uint32_t i = 0; i < node->count; i++) {
        const YamlMember *member = &node->members[i];
        if (node->kind != NODE_MAP || !is_distribution(member->value)) {
            constants->members[constants->count++] = *member;
            continue;
        }
        DrawnResource *next = &drawn[pattern->drawn_count++];
        if (!read_drawn_resource(loader, member, fields[JOB_PER].as.choice == PER_TASK, next,
                                 error))
            return false;
        never_empty = never_empty || !can_be_zero(&next->amount);
        pattern->splits = pattern->splits || next->amount.per_task;
    }
    g_autoptr(Bag) demand = NULL;
    if (!read_demand(loader, constants, &demand, error)) return false;
    if (demand == NULL && !never_empty)
        return fail_at(error, node->place,
                       "a task could ask for nothing; give it a resource that is never 0");
    if (pattern->splits && (pattern->fixed.gang || pattern->fixed.spread))
        return fail_at(error, node->place,
                       "the tasks of a %s all ask for the same; draw their resources per job",
                       pattern->fixed.gang ? "gang" : "stage with `spread`");
    pattern->fixed.demand = scenario_share_bag(loader->scenario, demand);
    share_demands(loader, pattern);
    return true;
}

/* The most that the scenario says it can be. A tail is cut when it is drawn. */
static double largest_stated(const Distribution *distribution) {
    double largest = distribution->kind == DISTRIBUTION_WHOLE_UNIFORM ? distribution->second : 0;
    for (uint32_t i = 0; i < distribution->count; i++)
        largest = MAX(largest, distribution->outcomes[i].value);
    return largest;
}

static bool read_pattern(Loader *loader, const KeyValue *fields, StagePattern *pattern,
                         GError **error) {
    const struct {
        unsigned key;
        DrawnValue drawn;
        Distribution *distribution;
    } values[] = {
        {JOB_TASKS, {.name = "tasks", .quantity = QUANTITY_TASKS}, &pattern->tasks},
        {JOB_DURATION,
         {"duration", QUANTITY_DURATION, 0, true, fields[JOB_PER].as.choice == PER_TASK},
         &pattern->duration},
        {JOB_ESTIMATE, {.name = "estimate", .quantity = QUANTITY_DURATION}, &pattern->estimate},
        {JOB_PRIORITY, {.name = "priority", .quantity = QUANTITY_PRIORITY}, &pattern->priority},
        {JOB_DELAY, {.name = "delay", .quantity = QUANTITY_TIME}, &pattern->delay},
    };
    if (!check_work_given(fields, error)) return false;
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (!read_distribution(loader, &fields[values[i].key], values[i].drawn,
                               values[i].distribution, error))
            return false;
    pattern->has_estimate = fields[JOB_ESTIMATE].node != NULL;
    pattern->fixed.gang = fields[JOB_GANG].as.flag;
    pattern->fixed.spread = fields[JOB_SPREAD].as.flag;
    pattern->fixed.preemptible = fields[JOB_PREEMPTIBLE].as.flag;
    if (!read_resources(loader, fields, pattern, error) ||
        !read_constraints(loader, fields, &pattern->fixed.constraints, error))
        return false;
    StageSpec sample = pattern->fixed; /* Uses each feature that a drawn stage could. */
    sample.tasks =
        distribution_is_constant(&pattern->tasks) ? (uint32_t)pattern->tasks.constant : 2;
    sample.priority =
        !distribution_is_constant(&pattern->priority) || pattern->priority.constant != 0;
    scenario_note_stage(loader->scenario, &sample, fields[JOB_TASKS].place);
    return true;
}

/* Each stage after those that it waits for. There is no cycle. */
static const uint32_t *order_stages(Loader *loader, const StageSpec *stages, uint32_t count) {
    uint32_t *order = ARENA_NEW(loader->arena, uint32_t, count);
    g_autofree bool *placed = g_new0(bool, count);
    for (uint32_t done = 0; done < count;) {
        for (uint32_t i = 0; i < count; i++) {
            bool ready = !placed[i];
            for (uint32_t j = 0; ready && j < stages[i].after_count; j++)
                ready = placed[stages[i].after[j]];
            if (ready) order[done++] = i;
            placed[i] = placed[i] || ready;
        }
    }
    return order;
}

/* How many stages a pattern can become. */
static double most_stages(const StagePattern *pattern) {
    return pattern->splits ? MAX(largest_stated(&pattern->tasks), 1) : 1;
}

static bool check_size(const Generator *generator, GError **error) {
    double tasks = 0;
    double drawn_tasks = 0;
    double links = 0;
    for (uint32_t i = 0; i < generator->stage_count; i++) {
        const StagePattern *pattern = &generator->stages[i];
        tasks += largest_stated(&pattern->tasks);
        if (pattern->splits || pattern->duration.per_task)
            drawn_tasks += largest_stated(&pattern->tasks);
        for (uint32_t j = 0; j < pattern->fixed.after_count; j++)
            links +=
                most_stages(pattern) * most_stages(&generator->stages[pattern->fixed.after[j]]);
    }
    if (tasks > MAX_JOB_TASKS || drawn_tasks > MAX_DRAWN_TASKS)
        return fail_at(error, generator->place,
                       "a job could have too many tasks; the limit is %d, or %d with `per: task`",
                       MAX_JOB_TASKS, MAX_DRAWN_TASKS);
    return links <= MAX_PATTERN_LINKS ||
           fail_at(error, generator->place,
                   "`after` could join more than %d pairs of tasks; draw the resources of one of "
                   "its stages per job",
                   MAX_PATTERN_LINKS);
}

static bool read_patterns(Loader *loader, const KeyValue *job, Generator *generator,
                          GError **error) {
    const YamlNode *list = job[JOB_STAGES].node;
    uint32_t count = list == NULL ? 1 : node_item_count(list);
    if (count > MAX_PATTERN_STAGES)
        return fail_at(error, list->place, "a generator has too many stages; the limit is %d",
                       MAX_PATTERN_STAGES);
    StagePattern *patterns = ARENA_NEW(loader->arena, StagePattern, count);
    g_autofree StageSpec *linked = g_new0(StageSpec, count + 1);
    generator->stages = patterns;
    generator->stage_count = count;
    for (uint32_t i = 0; i < count; i++) {
        KeyValue fields[JOB_KEYS];
        if (list != NULL &&
            !read_stage_fields(node_item(list, i), &generator_stage_keys, job, fields, error))
            return false;
        if (!read_pattern(loader, list != NULL ? fields : job, &patterns[i], error)) return false;
        linked[i] = patterns[i].fixed;
    }
    if (list != NULL && !read_links(list, linked, loader->arena, error)) return false;
    if (!job_spec_measure(&(JobSpec){.stages = linked, .stage_count = count}, error))
        return error_locate(error, generator->place);
    for (uint32_t i = 0; i < count; i++) patterns[i].fixed = linked[i];
    loader->scenario->has_divisible_jobs |= count != 1 || patterns->duration.per_task;
    generator->order = order_stages(loader, linked, count);
    return check_size(generator, error);
}

/* A name stands for its framework, or with equal chances for each member of its group. */
static bool add_accounts(Loader *loader, const YamlNode *name, RoleId role, double from, double to,
                         GArray *outcomes, GError **error) {
    Scenario *scenario = loader->scenario;
    NameGroup group;
    if (!find_group(scenario->framework_names, loader->framework_groups, name->text, &group))
        group = (NameGroup){scenario_framework(scenario, name->text), 1};
    if (group.count == 0)
        return fail_at(error, name->place, "the group '%s' is empty; raise its `count`",
                       name->text);
    for (uint32_t i = 0; i < group.count; i++) {
        DistributionOutcome outcome = {.whole = job_account(loader, group.first + i, role),
                                       .up_to = from + (to - from) * (i + 1) / group.count};
        g_array_append_val(outcomes, outcome);
    }
    return count_named_members(loader, (uint64_t)group.count * 4, name->place, error);
}

static bool read_accounts(Loader *loader, const KeyValue *fields, Distribution *choice,
                          GError **error) {
    const KeyValue *field = &fields[JOB_FRAMEWORK];
    RoleId role = NO_ID;
    if (fields[JOB_ROLE].node != NULL) {
        role = read_role_name(loader, fields[JOB_ROLE].node, error);
        if (role == NO_ID) return false;
    }
    if (!read_distribution(loader, field,
                           (DrawnValue){.name = "framework", .quantity = QUANTITY_NAME}, choice,
                           error))
        return false;
    const YamlNode *names =
        field->node != NULL ? field->node : node_new_text(loader->arena, field->text, field->place);
    if (names->kind == NODE_MAP)
        names = node_get(names, node_get(names, "choice") != NULL ? "choice" : "constant");
    g_autoptr(GArray) outcomes = g_array_new(false, false, sizeof(DistributionOutcome));
    double from = 0;
    for (uint32_t i = 0; i < choice->count; i++) {
        double to = choice->weighted ? choice->outcomes[i].up_to : (i + 1.0) / choice->count;
        if (!add_accounts(loader, node_item(names, i), role, from, to, outcomes, error))
            return false;
        from = to;
    }
    choice->weighted = choice->weighted || (choice->count > 1 && outcomes->len > choice->count);
    choice->count = outcomes->len;
    choice->outcomes = keep_array(loader->arena, outcomes);
    choice->constant = choice->outcomes[0].whole;
    return true;
}

static bool check_backlog(const Loader *loader, Generator *generator, bool has_no_until,
                          GError **error) {
    const Scenario *scenario = loader->scenario;
    if (has_no_until && (scenario->measure_start.is_relative || scenario->measure_end.is_relative))
        return fail_at(error, generator->place,
                       "`measure` goes by the last arrival, which only the run could tell; give "
                       "the `backlog` an `until`");
    bool takes_time = false;
    for (uint32_t i = 0; i < generator->stage_count; i++)
        takes_time |= distribution_mean(&generator->stages[i].duration) >= 1;
    bool is_counted = generator->jobs != UINT64_MAX;
    generator->expected_jobs = is_counted ? (double)generator->jobs : generator->backlog;
    return takes_time || is_counted ||
           fail_at(error, generator->place,
                   "a `backlog` of jobs that take no time never ends; give them a `duration`");
}

static bool check_bounded(const Loader *loader, Generator *generator, GError **error) {
    double scale = loader->input->arrival_scale;
    double end = generator->until == TIME_FOREVER ? INFINITY : (double)generator->until;
    if (loader->scenario->until != TIME_FOREVER && scale > 0)
        end = MIN(end, (double)loader->scenario->until / scale);
    if (generator->jobs == UINT64_MAX && isinf(end))
        return fail_at(error, generator->place,
                       "the generator never ends; give it `jobs` or `until`, or give the "
                       "scenario an `until`");
    if (generator->backlog > 0) return check_backlog(loader, generator, isinf(end), error);
    const Distribution *gap = &generator->interarrival;
    double mean = distribution_mean(gap);
    if (isinf(mean)) mean = gap->first;
    double span = end - (double)generator->from;
    double in_time = mean > 0 ? MAX(span, 0) / mean : INFINITY;
    generator->expected_jobs = MIN((double)generator->jobs, in_time);
    return generator->expected_jobs <= MAX_GENERATED_JOBS ||
           fail_at(error, generator->place,
                   "the generator would make more than %d jobs; give it `jobs`, or a longer "
                   "`interarrival`",
                   MAX_GENERATED_JOBS);
}

static bool draws_anything(const Generator *generator) {
    bool constant = distribution_is_constant(&generator->interarrival) &&
                    distribution_is_constant(&generator->account);
    for (uint32_t i = 0; i < generator->stage_count; i++) {
        const StagePattern *at = &generator->stages[i];
        const Distribution *all[] = {&at->tasks, &at->duration, &at->priority, &at->delay,
                                     &at->estimate};
        for (size_t j = 0; j < G_N_ELEMENTS(all); j++)
            constant = constant && distribution_is_constant(all[j]);
        for (uint32_t j = 0; j < at->drawn_count; j++)
            constant = constant && distribution_is_constant(&at->drawn[j].amount);
    }
    return !constant && generator->jobs > 0;
}

static bool read_generator(Loader *loader, const YamlNode *entry, Names *names,
                           const LoadCapacity *capacity, GError **error) {
    KeyValue fields[JOB_KEYS];
    if (!fields_read(entry, &generator_keys, fields, error)) return false;
    uint32_t position = loader->input->generators.count;
    g_autofree char *name = fields[JOB_NAME].text != NULL ? g_strdup(fields[JOB_NAME].text)
                                                          : g_strdup_printf("%u", position);
    if (names_intern(names, name) != position)
        return fail_at(error, entry->place, "there is a generator '%s' already; rename one", name);
    if (!!fields[JOB_LOAD].node + !!fields[JOB_INTERARRIVAL].node + !!fields[JOB_BACKLOG].node != 1)
        return fail_at(error, entry->place,
                       "a generator has `interarrival`, `load` or `backlog`; give exactly one");
    Generator generator = {
        .name = arena_text(loader->arena, name),
        .jobs =
            fields[JOB_COUNT].node != NULL ? (uint64_t)fields[JOB_COUNT].as.integer : UINT64_MAX,
        .backlog = (uint32_t)fields[JOB_BACKLOG].as.integer,
        .from = fields[JOB_FROM].as.time,
        .until = fields[JOB_UNTIL].node != NULL ? fields[JOB_UNTIL].as.time : TIME_FOREVER,
        .place = entry->place,
    };
    if (generator.until < generator.from)
        return fail_at(error, fields[JOB_UNTIL].place, "`until` is before `from`; make it later");
    DrawnValue gap = {.name = "interarrival", .quantity = QUANTITY_TIME};
    if (!read_distribution(loader, &fields[JOB_INTERARRIVAL], gap, &generator.interarrival,
                           error) ||
        !read_accounts(loader, fields, &generator.account, error) ||
        !read_patterns(loader, fields, &generator, error))
        return false;
    if (fields[JOB_LOAD].node != NULL &&
        !arrivals_from_load(loader, &fields[JOB_LOAD], capacity, &generator, error))
        return false;
    generator.is_random = draws_anything(&generator);
    if (!check_bounded(loader, &generator, error)) return false;
    VECTOR_PUSH(loader->input->generators, generator);
    return true;
}

bool read_generators(Loader *loader, const YamlNode *list, GError **error) {
    g_autoptr(Names) names = names_new();
    LoadCapacity capacity = load_capacity(loader);
    for (uint32_t i = 0; i < node_item_count(list); i++)
        if (!read_generator(loader, node_item(list, i), names, &capacity, error)) return false;
    return true;
}
