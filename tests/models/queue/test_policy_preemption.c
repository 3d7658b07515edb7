/* Policies that preempt: the schedules of Tiresias's simulator, and cases worked out on paper. */
#include "input/yaml/tree.h"
#include "models/queue/worked.h"
#include "support/random_scenario.h"

typedef enum { ONE_POOL, WITHIN_A_LIMIT, GANGS_ON_SINGLE_GPUS } Layout;

static char *recorded_scenario(const YamlNode *recorded, Layout layout) {
    const char *gpus = node_get(recorded, "gpus")->text;
    const YamlNode *thresholds = node_get(recorded, "thresholds");
    g_autofree char *levels = thresholds != NULL ? node_flow_text(thresholds) : NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "sample_every: 1d\nscheduler: {model: queue, policy: %s, options: {%s%s}}\n",
                    node_get(recorded, "policy")->text, levels != NULL ? "thresholds: " : "",
                    levels != NULL ? levels : "");
    if (layout == ONE_POOL)
        g_string_append_printf(text, "cluster: [{resources: {gpus: %s}}]\n", gpus);
    if (layout == WITHIN_A_LIMIT)
        g_string_append_printf(text,
                               "cluster: [{name: n, count: 64, resources: {gpus: 16}}]\n"
                               "roles: [{name: default, limit: {gpus: %s}}]\n",
                               gpus);
    if (layout == GANGS_ON_SINGLE_GPUS)
        g_string_append_printf(text, "cluster: [{name: n, count: %s, resources: {gpus: 1}}]\n",
                               gpus);
    g_string_append(text, "workload:\n  jobs:\n");
    NODE_FOREACH (job, node_get(recorded, "jobs")) {
        const YamlMember *fields = job->value->members;
        bool is_gang = layout == GANGS_ON_SINGLE_GPUS;
        g_string_append_printf(
            text, "  - {submit: %s, duration: %s, gang: %s, tasks: %s, resources: {gpus: %s}}\n",
            fields[0].value->text, fields[1].value->text, is_gang ? "true" : "false",
            is_gang ? fields[2].value->text : "1", is_gang ? "1" : fields[2].value->text);
    }
    return g_string_free(text, false);
}

static double number_at(const YamlNode *recorded, const char *key, uint32_t job) {
    return g_ascii_strtod(node_get(recorded, key)->members[job].value->text, NULL);
}

static void replay(Layout layout, unsigned every) {
    g_autofree char *file = NULL;
    cr_assert(g_file_get_contents("tests/data/preemptive.jsonl", &file, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(file), "\n", -1);
    cr_assert_eq(g_strv_length(lines), 65);
    for (unsigned i = 0; i < 65; i += every) {
        g_autoptr(YamlTree) tree = yaml_tree_parse(lines[i], "case", NULL);
        const char *name = node_get(tree->root, "name")->text;
        g_autofree char *text = recorded_scenario(tree->root, layout);
        g_autoptr(Simulated) run = SIMULATE(.text = text);
        for (uint32_t job = 0; job < node_get(tree->root, "jobs")->count; job++) {
            g_autofree char *id = g_strdup_printf("%u", job + 1);
            cr_assert_eq(simulated_job(run, id, "starting_time"),
                         number_at(tree->root, "starts", job), "%s: job %s", name, id);
            cr_assert_eq(simulated_job(run, id, "finish_time"),
                         number_at(tree->root, "finishes", job), "%s: job %s", name, id);
        }
        if (layout == GANGS_ON_SINGLE_GPUS) continue; /* There each stop is of several tasks. */
        cr_expect_eq(simulated_metric(run, "tasks_preempted"),
                     g_ascii_strtod(node_get(tree->root, "preemptions")->text, NULL), "%s", name);
    }
}

Test(policy_preemption, gives_the_schedules_of_tiresias) {
    replay(ONE_POOL, 1);
}

/* Neither can fragment, so each is the same pool. */
Test(policy_preemption, gives_them_within_a_limit_and_with_gangs) {
    replay(WITHIN_A_LIMIT, 3);
    replay(GANGS_ON_SINGLE_GPUS, 3);
}

#define SRTF "scheduler.policy=srtf"
#define LAS "scheduler.policy=las"
#define LONG_THEN_SHORT JOB(a, 0, 1, 100, "") JOB(b, 10, 1, 5, "")

Test(policy_preemption, on_several_agents) {
    static const Worked cases[] = {
        {"the last in the order is stopped, and the other stays", AGENT(n, 1) AGENT(m, 1),
         JOB(a, 0, 1, 50, "") JOB(b, 0, 1, 100, "") JOB(c, 10, 1, 5, ""), NULL, SRTF,
         .outcome = "c@m c=10 a>50 b>105 tasks_preempted:1"},
        {"free room comes before a stop", AGENT(n, 1) AGENT(m, 1), LONG_THEN_SHORT, NULL, SRTF,
         .outcome = "b@m tasks_preempted:0"},
        /* c fits only on n. From there a moves to m, whose job has longer to go. */
        {"one that is stopped moves, and may stop another", AGENT(n, 2) AGENT(m, 1),
         JOB(a, 0, 1, 50, "") JOB(b, 0, 1, 100, "prefer: [m]") JOB(c, 10, 2, 5, ""), NULL, SRTF,
         .outcome = "c=10 a@m a>50 b@n b>105 tasks_preempted:2"},
        {"a gang is stopped whole", AGENT(n, 1) AGENT(m, 1),
         JOB(a, 0, 1, 100, "tasks: 2, gang: true") JOB(b, 10, 1, 5, ""), NULL, SRTF,
         .outcome = "a>105 tasks_preempted:2"},
        {"of other stages, only as many tasks as it takes", AGENT(n, 3),
         JOB(a, 0, 1, 100, "tasks: 3") JOB(b, 10, 1, 5, "tasks: 2"), NULL, SRTF,
         .outcome = "b>15 a>105 tasks_preempted:2"},
        /* Until 20 each agent has a task that is ahead of c. Then one of b's moves to the other. */
        {"nothing is stopped in vain", AGENT(n, 2) AGENT(m, 2),
         JOB(a, 0, 1, 20, "tasks: 2, spread: true") JOB(b, 0, 1, 100, "tasks: 2")
             JOB(c, 10, 2, 50, ""),
         NULL, SRTF, .outcome = "c=20 tasks_preempted:1 b>100"},
        {"tasks that spread", AGENT(n, 2) AGENT(m, 2),
         JOB(a, 0, 1, 100, "tasks: 4") JOB(b, 10, 1, 5, "tasks: 2, spread: true"), NULL, SRTF,
         .outcome = "b>15 tasks_preempted:2"},
    };
    EXPECT_WORKED(cases);
}

Test(policy_preemption, what_comes_before_the_policy) {
    static const Worked cases[] = {
        {"a priority", AGENT(n, 1), JOB(a, 0, 1, 100, "priority: 1") JOB(b, 10, 1, 5, ""), NULL,
         SRTF, .outcome = "b=100"},
        {"not being preemptible", AGENT(n, 1),
         JOB(a, 0, 1, 100, "preemptible: false") JOB(b, 10, 1, 5, ""), NULL, SRTF,
         .outcome = "b=100"},
        {"a guarantee is taken back, and kept", AGENT(n, 2),
         JOB(a, 0, 1, 50, "tasks: 2") JOB(b, 10, 1, 100, "role: r, tasks: 2") JOB(c, 20, 2, 1, ""),
         "roles: [{name: r, guarantee: {cpus: 1}}]", SRTF, .outcome = "b=10 a>90 c=190"},
        {"the setting", AGENT(n, 1), LONG_THEN_SHORT, "queue: {preemption: no}", SRTF,
         .outcome = "b=100"},
    };
    EXPECT_WORKED(cases);
}

Test(policy_preemption, a_guarantee_and_a_save_make_no_endless_stops) {
#define SAVE_AND(guarantee)                                                                        \
    "until: 1h\ncheckpoint: {save: 5}\nroles: [{name: r, guarantee: " guarantee "}]"
    static const Worked cases[] = {
        {"a victim does not take back the room that it has left to its own role", AGENT(n, 3),
         JOB(a, 0, 1, 100, "role: r") JOB(b, 10, 3, 5, "role: r"), SAVE_AND("{cpus: 1}"), SRTF,
         .outcome = "b=15 a>110 tasks_preempted:1"},
        /* `m` keeps r below its guarantee, so a resumes at 15 ahead of b, with 90 s left. It is
         * stopped every 10 s up to 170. At 180 it has no more left than b. */
        {"one that has resumed ahead of its turn works before it is stopped again",
         "{name: n, resources: {cpus: 3, mem: 2}}",
         JOB(a, 0, 1, 100, "role: r")
             JOB(b, 10, 3, 5, "") "{id: m, role: r, duration: 1000, preemptible: false, resources: "
                                  "{cpus: 3, mem: 2}}",
         SAVE_AND("{mem: 1}"), SRTF, .outcome = "a>185 tasks_preempted:17"},
        /* a is stopped at 10, and resumes on m at 15. c comes while it restores, until 55. The next
         * pass is at 60, and a comes back at 70 with 85 s left. */
        {"and before a priority stops it again", AGENT(n, 1) "{name: m, resources: {cpus: 1}}",
         JOB(a, 0, 1, 100, "role: r") JOB(x, 0, 1, 12, "preemptible: false")
             JOB(b, 10, 1, 500, "role: r, priority: 1, preemptible: false")
                 JOB(c, 20, 1, 5, "role: r, priority: 1"),
         "checkpoint: {save: 5, restore: 40}\nqueue: {preemption: true}\nroles: [{name: r, "
         "guarantee: {cpus: 1}}]",
         .outcome = "c=65 a>195 tasks_preempted:2"},
    };
    EXPECT_WORKED(cases);
}

/* b displaces a, so c's tasks are all given agents before one starts. That 12 draws among 10 agents
 * come upon no more than 3 has a chance below 120 * 0.3^12, or 1 in 15,000. */
Test(policy_preemption, each_proposed_task_has_a_draw_of_its_own) {
    g_autoptr(Simulated) run =
        SIMULATE(.text = "scheduler: {model: queue, policy: srtf, placement: random}\n"
                         "cluster: [{name: big, resources: {cpus: 20}}, {name: n, count: 10, "
                         "resources: {cpus: 16}}]\n"
                         "workload: {jobs: [" JOB(a, 0, 20, 100, "") JOB(b, 10, 20, 5, "")
                             JOB(c, 10, 1, 9, "tasks: 12") "]}");
    g_autoptr(GHashTable) agents = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t row = 0; row < simulated_rows(run, "tasks.csv"); row++)
        if (strcmp(simulated_cell(run, "tasks.csv", row, "job_id"), "c") == 0)
            g_hash_table_add(agents, (char *)simulated_cell(run, "tasks.csv", row, "agent"));
    cr_expect_gt(g_hash_table_size(agents), 3);
}

Test(policy_preemption, each_policy_has_its_order) {
    static const char waiting[] =
        JOB(a, 0, 2, 100, "") JOB(b, 1, 2, 100, "") JOB(c, 2, 2, 50, "") JOB(d, 3, 1, 45, "");
    static const char wide_or_long[] = JOB(a, 0, 1, 30, "") JOB(b, 0, 2, 20, "");
    static const Worked cases[] = {
        {"sjf goes by the whole estimate", AGENT(n, 1), JOB(a, 0, 1, 100, "") JOB(b, 90, 1, 50, ""),
         "queue: {preemption: policy}", "scheduler.policy=sjf", .outcome = "b=90 a>150"},
        {"srtf by what is left", AGENT(n, 1), JOB(a, 0, 1, 100, "") JOB(b, 90, 1, 50, ""), NULL,
         SRTF, .outcome = "b=100"},
        {"of the estimate", AGENT(n, 1), JOB(a, 0, 1, 100, "estimate: 12") JOB(b, 10, 1, 5, ""),
         NULL, SRTF, .outcome = "b=100"},
        {"srtf sees no size", AGENT(n, 2), wide_or_long, NULL, SRTF, .outcome = "b=0 a=20"},
        {"srsf does", AGENT(n, 2), wide_or_long, NULL, "scheduler.policy=srsf",
         .outcome = "a=0 b=30"},
        {"las takes turns each quantum", AGENT(n, 1), JOB(a, 0, 1, 90, "") JOB(b, 0, 1, 90, ""),
         NULL, LAS, .outcome = "b=60 a>150 b>180"},
        {"and lets a newcomer in at once", AGENT(n, 1), LONG_THEN_SHORT, NULL, LAS,
         .outcome = "b=10 a>105"},
        {"weighted, 2 cpus pass a threshold in half the time", AGENT(n, 2),
         JOB(a, 0, 2, 100, "") JOB(b, 1, 1, 5, ""), NULL,
         LAS " scheduler.options.thresholds=20s scheduler.options.weighted=true",
         .outcome = "b=10"},
        /* At 100, (wait / estimate)^3 x size is 1.9 for b, 15.1 for c and 10.0 for d. */
        {"wfp3", AGENT(n, 2), waiting, NULL, "scheduler.policy=wfp3",
         .outcome = "c=100 d=150 b=195"},
        /* 2 x 4 + 870 log10(1000) is 2,618, and 2 x 1 + 870 log10(1010) is 2,615.8; at 1020,
           2,619.5. */
        {"f1", AGENT(n, 2),
         JOB(a, 0, 2, 2000, "") JOB(b, 1000, 2, 10000, "") JOB(c, 1010, 2, 10, "")
             JOB(d, 1020, 2, 10, ""),
         NULL, "scheduler.policy=f1", .outcome = "c=2000 b=2010 d=12010"},
    };
    EXPECT_WORKED(cases);
}

#define STAGE(name, cpus, duration, more)                                                          \
    "{name: " #name ", resources: {cpus: " #cpus "}, duration: " #duration ", " more "},"
#define STAGED(id, submit, stages) "{id: " #id ", submit: " #submit ", stages: [" stages "]},"
#define LEVELS LAS " scheduler.options.thresholds=[50]"

Test(policy_preemption, time_left_is_the_whole_jobs) {
    static const char many[] = JOB(a, 0, 1, 10, "tasks: 10") JOB(b, 0, 1, 50, "");
    static const Worked cases[] = {
        {"ten tasks of 10 s take 100 s on one cpu", AGENT(n, 1), many, NULL, SRTF,
         .outcome = "b>50 a>150"},
        {"and 10 s on ten", AGENT(n, 10), many, NULL, SRTF, .outcome = "a>10 b=10"},
        {"where they are still the more service", AGENT(n, 10), many, NULL, "scheduler.policy=srsf",
         .outcome = "b=0 a>20"},
        {"at 60 there are 40 s to go, as a task ends", AGENT(n, 1),
         JOB(a, 0, 1, 10, "tasks: 10") JOB(b, 60, 1, 45, ""), NULL, SRTF, .outcome = "b=100"},
        {"also where nothing is stopped", AGENT(n, 1),
         JOB(a, 0, 1, 10, "tasks: 10") JOB(b, 55, 1, 42, ""), "queue: {preemption: no}", SRTF,
         .outcome = "b=100"},
        {"the last task has all its time to go", AGENT(n, 1),
         JOB(a, 0, 1, 10, "tasks: 10") JOB(b, 91, 1, 5, ""), NULL, SRTF, .outcome = "b=91 a>105"},
        {"later stages count, in whatever order they are written", AGENT(n, 2),
         STAGED(a, 0,
                STAGE(z, 1, 30, "after: [y]") STAGE(x, 1, 10, "") STAGE(y, 1, 30, "after: [x]"))
             JOB(b, 0, 2, 65, ""),
         NULL, SRTF, .outcome = "b>65 a>135"},
        {"stages side by side take as long as the longest", AGENT(n, 2),
         STAGED(a, 0, STAGE(x, 1, 40, "") STAGE(y, 1, 30, "")) JOB(b, 0, 2, 45, ""), NULL, SRTF,
         .outcome = "a>40 b=40"},
        /* At 30 there are 50 s to go, for y as for x. */
        {"a stage that waits gains by one that runs", AGENT(n, 1),
         STAGED(a, 0, STAGE(x, 1, 40, "") STAGE(y, 1, 40, "")) JOB(b, 30, 1, 55, ""), NULL, SRTF,
         .outcome = "a>80 b=80"},
        /* a has 10 x 1 + 20 x 2 = 50 to go, and b 2 x 24. */
        {"service adds up over stages", AGENT(n, 2),
         STAGED(a, 0, STAGE(x, 1, 10, "") STAGE(y, 2, 20, "after: [x]")) JOB(b, 0, 2, 24, ""), NULL,
         "scheduler.policy=srsf", .outcome = "b=0 a=24"},
    };
    EXPECT_WORKED(cases);
}

/* Job a has 37 stages of 10 s on one cpu, as a chain or side by side. */
Test(policy_preemption, progress_adds_up_over_many_stages) {
    static const struct {
        const char *name, *other, *settings, *outcome;
    } rows[] = {
        {"at 195 there are 175 s to go", JOB(b, 195, 1, 174, ""), SRTF, "b=195 a>544"},
        {"and no more", JOB(b, 195, 1, 176, ""), SRTF, "a>370 b=370"},
        {"as service too", JOB(b, 195, 1, 174, ""), "scheduler.policy=srsf", "b=195 a>544"},
        {"and no more of that", JOB(b, 195, 1, 176, ""), "scheduler.policy=srsf", "a>370 b=370"},
        {"it drops a level within its 26th stage", JOB(b, 5, 1, 20, ""),
         LAS " scheduler.options.thresholds=[255] scheduler.options.weighted=true", "b=255 a>390"},
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(rows); i++) {
        g_autoptr(GString) jobs = g_string_new("{id: a, stages: [");
        for (int stage = 0; stage < 37; stage++) {
            g_string_append_printf(jobs, "{name: s%d, resources: {cpus: 1}, duration: 10", stage);
            if (i % 2 == 1 && stage > 0) g_string_append_printf(jobs, ", after: [s%d]", stage - 1);
            g_string_append(jobs, "},");
        }
        g_string_append_printf(jobs, "]},%s", rows[i / 2].other);
        const Worked cases[] = {{rows[i / 2].name, AGENT(n, 1), jobs->str, NULL,
                                 rows[i / 2].settings, .outcome = rows[i / 2].outcome}};
        EXPECT_WORKED(cases);
    }
}

Test(policy_preemption, service_is_the_whole_jobs) {
    static const char chain[] =
        STAGED(a, 0, STAGE(x, 1, 40, "") STAGE(y, 1, 40, "after: [x]")) JOB(b, 5, 1, 20, "");
    static const Worked cases[] = {
        {"a job keeps its place from stage to stage, and drops after 50 s in all", AGENT(n, 1),
         chain, NULL, LEVELS, .outcome = "b=50 a>100"},
        {"or from task to task", AGENT(n, 1), JOB(a, 0, 1, 20, "tasks: 4") JOB(b, 5, 1, 20, ""),
         NULL, LEVELS, .outcome = "b=50 a>100"},
        {"a stage that waits drops with it", AGENT(n, 1),
         STAGED(a, 0, STAGE(x, 1, 60, "") STAGE(y, 1, 40, "")) JOB(b, 5, 1, 20, ""), NULL, LEVELS,
         .outcome = "b=50 a>120"},
        /* When c comes and goes, b has had 10 s, and a 90. */
        {"a new stage is no newcomer", AGENT(n, 1),
         STAGED(a, 0, STAGE(x, 1, 90, "") STAGE(y, 1, 30, "after: [x]")) JOB(b, 90, 1, 20, "")
             JOB(c, 100, 1, 1, ""),
         NULL, LAS, .outcome = "b=90 b>111 a>141"},
        /* 20 s of one cpu and then 15 s of two make 50. */
        {"weighted, by the size of each stage", AGENT(n, 2),
         STAGED(a, 0, STAGE(x, 1, 20, "") STAGE(y, 2, 40, "after: [x]")) JOB(b, 5, 2, 10, ""), NULL,
         LEVELS " scheduler.options.weighted=true", .outcome = "b=35 a>70"},
        /* Two cpus for 10 s, and one for 30 s. */
        {"and of all that run", AGENT(n, 2),
         STAGED(a, 0, STAGE(x, 1, 10, "") STAGE(y, 1, 90, "")) JOB(b, 5, 2, 10, ""), NULL,
         LEVELS " scheduler.options.weighted=true", .outcome = "b=40 a>100"},
    };
    EXPECT_WORKED(cases);
}

/* Here all 8 cpus count as the 2 gpus. */
Test(policy_preemption, a_job_without_gpus_has_a_size) {
    static const char node[] = "{name: n, resources: {cpus: 8, gpus: 2}}";
    static const char waiting[] = JOB(a, 0, 8, 100, "") JOB(b, 1, 8, 100, "") JOB(c, 1, 8, 10, "");
    static const Worked cases[] = {
        {"srsf", node, JOB(a, 0, 8, 100, "") JOB(b, 10, 8, 5, ""), NULL, "scheduler.policy=srsf",
         .outcome = "b=10"},
        {"90 s of 2 is more than 170 s of 1", node,
         JOB(a, 0, 8, 100, "") "{id: b, submit: 10, resources: {cpus: 1, gpus: 1}, duration: 170}",
         NULL, "scheduler.policy=srsf", .outcome = "b=10"},
        {"and less than 190 s", node,
         JOB(a, 0, 8, 100, "") "{id: b, submit: 10, resources: {cpus: 1, gpus: 1}, duration: 190}",
         NULL, "scheduler.policy=srsf", .outcome = "b=100"},
        {"las", node, JOB(a, 0, 8, 100, "") JOB(b, 10, 8, 5, ""), NULL,
         LEVELS " scheduler.options.weighted=true", .outcome = "b=25"},
        {"wfp3", node, waiting, NULL, "scheduler.policy=wfp3", .outcome = "c=100"},
        {"f1", node, waiting, NULL, "scheduler.policy=f1", .outcome = "c=100"},
    };
    EXPECT_WORKED(cases);
}

Test(policy_preemption, always_comes_to_an_end) {
    static const char two[] = JOB(a, 0, 1, 100, "") JOB(b, 0, 1, 100, "");
    static const Worked cases[] = {
        {"restoring is no service, so a job that restores for longer than a quantum gets on",
         AGENT(n, 1), two, "checkpoint: {restore: 90s}", LAS, .outcome = "jobs_finished:2"},
        {"without checkpoints, attempts run out", AGENT(n, 1), two,
         "checkpoint: false\nmax_attempts: 3", LAS, .outcome = "a~max_attempts"},
        {"jobs without end take turns until the run stalls", AGENT(n, 1),
         JOB(a, 0, 1, forever, "") JOB(b, 0, 1, forever, ""), NULL, LAS,
         .outcome = "jobs_unfinished:2"},
    };
    EXPECT_WORKED(cases);
}

/* Returns the shortcuts that fired. */
static ShortcutSet expect_as_without_shortcuts(const char *text) {
    g_autoptr(Simulated) quick = SIMULATE(.text = text, .no_verify = true);
    g_autoptr(Simulated) plain = SIMULATE(.text = text, .no_verify = true, .no_shortcuts = true);
    const char *file = simulated_difference(quick, plain);
    cr_expect_null(file, "%s differs in:\n%s", file, text);
    return quick->fired;
}

#define UNLIKE_JOBS                                                                                \
    "framework: {choice: [x, y, z]}, jobs: 40, interarrival: {exponential: 2s}, "                  \
    "duration: {exponential: 30s}, resources: {cpus: {uniform: [1, 4]}, mem: {uniform: [100, "     \
    "7000]}}"

Test(policy_preemption, shortcuts_change_nothing_among_unlike_jobs) {
    static const char *const policies[] = {"srtf", "srsf", "las, options: {thresholds: [20s]}"};
    static const char *const settings[] = {"", "roles: [{name: a, limit: {cpus: 10}}]",
                                           "roles: [{name: a/x, limit: {mem: 12GB}}]",
                                           "checkpoint: {save: 2s}"};
    static const char *const wishes[] = {"require: {ssd: true}", "gang: true", "preemptible: false",
                                         "gang: true, spread: true", "spread: true, priority: 1"};
    for (unsigned seed = 0; seed < seeds_to_try(7); seed++) {
        g_autofree char *text = g_strdup_printf(
            "seed: %u\nscheduler: {model: queue, policy: %s}\n%s\n"
            "cluster: [{name: n, count: 3, resources: {cpus: 8, mem: 8GB}},\n"
            "  {name: m, count: 2, resources: {cpus: 4, mem: 16GB}, attributes: {ssd: true}}]\n"
            "frameworks: [{name: x, role: a/x}, {name: y, role: a/y}, {name: z}]\n"
            "workload:\n  generate:\n"
            "    - {" UNLIKE_JOBS "}\n    - {" UNLIKE_JOBS ", tasks: {uniform: [1, 5]}, %s}\n",
            seed, policies[seed % 3], settings[seed % 4], wishes[seed % 5]);
        cr_expect(expect_as_without_shortcuts(text) & SHORTCUT_BIT(SHORTCUT_REACH), "%s", text);
    }
}

/* All that ask for memory fail. `held` first displaces `long` for their limit, so the tasks of
 * `many` are only proposed, and draw other agents than if they had started at once. */
Test(policy_preemption, shortcuts_try_a_stage_that_displaces_before_it_fails) {
    for (unsigned others = 0; others <= 6; others += 6) {
        g_autoptr(GString) text = g_string_new(
            "scheduler: {model: queue, policy: srtf, placement: random}\n"
            "cluster: [{name: n, count: 4, resources: {cpus: 16, mem: 20}}]\n"
            "roles: [{name: a, limit: {cpus: 4}}]\n"
            "workload:\n  jobs:\n"
            "  - {id: fixed, duration: 50, tasks: 4, preemptible: false, resources: {mem: 19}}\n"
            "  - {id: long, framework: a, duration: 100, resources: {cpus: 1}}\n"
            "  - {id: small, framework: a, submit: 1, duration: 8, resources: {cpus: 1, mem: 2}}\n"
            "  - {id: held, framework: a, submit: 1, duration: 9, resources: {cpus: 4, mem: 2}}\n"
            "  - {id: many, submit: 1, duration: 20, tasks: 8, resources: {cpus: 1}}\n");
        for (unsigned i = 1; i <= others; i++)
            g_string_append_printf(text, "  - {submit: 1, duration: %u, resources: {mem: %u}}\n", i,
                                   10 - i);
        expect_as_without_shortcuts(text->str);
    }
}

Test(policy_preemption, names_the_pairings_that_work) {
    static const struct {
        const char *text, *message;
    } cases[] = {
        {"scheduler: {model: queue}\nqueue: {preemption: policy}",
         "choose one of fifo, sjf, srtf, srsf, las, wfp3, f1"},
        {"scheduler: {model: queue, policy: las}\nqueue: {backfill: easy}",
         "set `queue.backfill` to greedy"},
        {"scheduler: {model: offers, policy: srtf}", "or the model queue"},
        {"scheduler: {model: requests, policy: wfp3}", "or the model queue"},
        {"scheduler: {model: queue, policy: las, options: {quantum: 0}}",
         "quantum: 0 is too small"},
        {"scheduler: {model: queue, policy: las, options: {thresholds: [1h, soon]}}",
         "thresholds: 'soon'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat("cluster: [" AGENT(n, 1) "]\n", cases[i].text, NULL);
        g_autoptr(Simulated) run = SIMULATE(.text = text, .may_fail = true);
        cr_assert_not_null(run->error, "%s", text);
        cr_expect_not_null(strstr(run->error->message, cases[i].message), "%s",
                           run->error->message);
    }
}
