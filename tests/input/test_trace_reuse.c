/* A scenario that takes its traces from another gives the files that it would give by itself. */
#include "base/file.h"
#include "run/simulation.h"
#include "support/simulate.h"

#include <criterion/criterion.h>

static const char *const files[][2] = {
    {"s.yaml", "cluster: [{name: n, count: 2, resources: {cpus: 4, mem: 8GB}}]\n"
               "scheduler: {model: queue}\nworkload: {traces: [{path: t.csv}]}\n"},
    /* With a resource that no agent has, an amount that loses digits, and a name to repair. */
    {"t.csv", "user,role,submit,duration,cpus,gpus,note\n"
              "a,,2024-01-02T00:00:00Z,50,3.00049,,x\nb,r/s,2024-01-02T00:00:10Z,70,4,,y\n"
              "a\tb,,2024-01-02T00:00:20Z,5,1,,\nb,,2024-01-02T00:00:05Z,30,2,,z\n"
              "c,,2024-01-02T00:00:30Z,30,1,1,\nd,,2024-01-02T00:00:31Z,45,2,,\n"},
    {"early.csv", "id,user,submit,duration,cpus\n2,d,2024-01-01T23:59:00Z,90,4\n"},
    {"mixed.csv", "id,duration,cpus\n2,10,1\n,20,1\n"},
    {"prefer.csv", "duration,cpus,prefer\n10,1,n-2\n"},
    {"t.swf", "; MaxProcs: 8\n1 0 3 50 2 -1 -1 2 60 -1 1 7 1 -1 -1 -1 -1 -1\n"
              "2 5 0 20 4 -1 -1 4 60 -1 1 8 1 -1 -1 -1 -1 -1\n"},
    {"t.sacct", "JobID|User|Account|Partition|Submit|Start|End|State|NNodes|AllocTRES\n"
                "1|a|x|p|2024-01-02T00:00:00|2024-01-02T00:00:01|2024-01-02T00:02:00|COMPLETED|2|"
                "cpu=8,mem=2G,node=2\n"
                "2|b|y|q|2024-01-02T00:00:05|2024-01-02T00:02:00|2024-01-02T00:03:00|COMPLETED|1|"
                "cpu=1,mem=1G,node=1\n"},
};

typedef struct {
    WarningSink sink;
    GString *text;
} Outcome;

static void add_warning(WarningSink *sink, const char *message) {
    g_string_append_printf(((Outcome *)sink)->text, "%s\n", message);
}

/* Its warnings and its files. One that has read no trace itself has none to lend. */
static char *run(PlanRequest request, bool *reused) {
    Outcome outcome = {{add_warning}, g_string_new(NULL)};
    request.warnings = &outcome.sink;
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan = plan_load(&request, &error);
    cr_assert_not_null(plan, "%s", error->message);
    g_autoptr(MemoryFolder) folder = memory_folder_new();
    g_autoptr(Simulation) simulation = simulation_new(plan, (SimulationOptions){0}, NULL);
    cr_assert(simulation_record(simulation, (RecorderOptions){.folder = folder}, NULL) &&
              simulation_advance(simulation, TIME_FOREVER, NULL));
    g_auto(GStrv) names = memory_folder_list(folder);
    for (char **name = names; *name != NULL; name++) {
        g_autofree char *path = g_build_filename(folder, *name, NULL);
        g_autoptr(GBytes) bytes = file_read(path);
        g_string_append_len(outcome.text, g_bytes_get_data(bytes, NULL),
                            (gssize)g_bytes_get_size(bytes));
    }
    *reused = !loaded_can_lend_traces(plan->loaded);
    return g_string_free(outcome.text, false);
}

static Scratch *with_files(void) {
    Scratch *folder = scratch_new();
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        scratch_write(folder, files[i][0], files[i][1]);
    return folder;
}

#define TRACES(list) "workload.traces=" list
#define MORE_NODES "cluster.0.count=3"

Test(trace_reuse, changes_no_result_and_no_warning) {
    static const struct {
        const char *both, *variant;
        enum { READ, REUSED, NEVER_LENT } fate;
    } cases[] = {
        {"seed=1", MORE_NODES, REUSED},
        {"seed=1", "scheduler.model=offers", REUSED},
        {"seed=1", "roles=[{name: other}, {name: r, weight: 2}]", REUSED},
        {"seed=1", "workload.traces.0.window=20s", REUSED},
        {"seed=1", "workload.jobs=[{id: 2, framework: b, duration: 5, resources: {cpus: 1}}]",
         REUSED},
        {"workload.traces.0.from=2024-01-01T00:00:00Z", "workload.traces.0.from=5s", REUSED},
        {"workload.traces.0.keep=[note]", MORE_NODES, REUSED},
        {TRACES("[t.csv, early.csv]"), TRACES("[t.csv]"), REUSED},
        {TRACES("[t.csv, early.csv]"), MORE_NODES, REUSED},
        {TRACES("[{path: t.swf, split: {cpus: 2}}]"), MORE_NODES, REUSED},
        {TRACES("[t.sacct]"), MORE_NODES, REUSED},
        {TRACES("[t.sacct]"), "scheduler.model=slurm", READ},
        {"seed=1", "frameworks=[{name: a, role: other}]", READ},
        {"seed=1", "scheduler.precision=5", READ},
        {"seed=1", "cluster.0.resources={gpus: 1, cpus: 4}", READ},
        {"seed=1", "workload.traces.0.limit=2", READ},
        {"workload.traces.0.limit=2", "workload.traces.0.from=8s", READ},
        {TRACES("[mixed.csv]"), MORE_NODES, NEVER_LENT},
        {TRACES("[prefer.csv]"), MORE_NODES, NEVER_LENT},
    };
    g_autoptr(Scratch) folder = with_files();
    g_autofree char *path = g_build_filename(folder, "s.yaml", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Plan) source =
            plan_load(&(PlanRequest){.path = path, .sets = WORDS(cases[i].both)}, &error);
        cr_assert_not_null(source, "row %zu: %s", i, error->message);
        PlanRequest request = {.path = path, .sets = WORDS(cases[i].both, cases[i].variant)};
        bool reused = false;
        g_autofree char *alone = run(request, &reused);
        request.trace_source = source->loaded;
        g_autofree char *helped = run(request, &reused);
        cr_expect(g_str_equal(alone, helped), "row %zu", i);
        bool lends = loaded_can_lend_traces(source->loaded);
        cr_expect_eq(!lends ? NEVER_LENT : reused ? REUSED : READ, cases[i].fate, "row %zu", i);
    }
}

Test(trace_reuse, a_file_that_has_changed_is_read_again) {
    g_autoptr(Scratch) folder = with_files();
    g_autofree char *path = g_build_filename(folder, "s.yaml", NULL);
    g_autoptr(Plan) source = plan_load(&(PlanRequest){.path = path}, NULL);
    scratch_write(folder, "t.csv", "duration,cpus\n123,1\n");
    bool reused = true;
    g_autofree char *text =
        run((PlanRequest){.path = path, .trace_source = source->loaded}, &reused);
    cr_expect(!reused && strstr(text, "\nmakespan,123\n") != NULL);
}
