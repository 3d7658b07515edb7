/* Inputs whose meaning shows only in a run. */
#include "support/loading.h"

#include <criterion/criterion.h>

static char *jobs_with(const char *folder, const char *scenario, const char *trace) {
    g_autofree char *file = g_build_filename(folder, "s.yaml", NULL);
    g_autofree char *set = g_strconcat("workload.traces=", trace, NULL);
    g_autoptr(Loading) loading = LOAD(.text = scenario, .file = file, .set = WORDS(set));
    return loading_jobs(loading);
}

static void expect_source_and_converted(const char *scenario, const char *trace,
                                        const char *wanted) {
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "t.csv", trace);
    g_autoptr(Invocation) convert = invoke_in(folder, WORDS("convert", "t.csv", "-o", "t.yaml"));
    cr_assert_eq(convert->status, 0, "%s", convert->err);
    g_autofree char *source = jobs_with(folder, scenario, "t.csv");
    g_autofree char *converted = jobs_with(folder, scenario, "t.yaml");
    cr_expect_str_eq(source, wanted);
    cr_expect_str_eq(converted, source);
}

/* The tasks are submitted at 700 s and 740 s, which become 350 s and 370 s. */
Test(replay, arrival_scale_moves_every_task_of_a_google_job) {
    expect_source_and_converted(ONE_AGENT "workload: {arrival_scale: 0.5}",
                                "700000000,,7,0,1,1,ann,0,9,0.03125,0,0,0\n"
                                "710000000,,7,0,1,4,ann,0,9,0.03125,0,0,0\n"
                                "740000000,,7,1,1,1,ann,0,9,0.03125,0,0,0\n"
                                "750000000,,7,1,1,4,ann,0,9,0.03125,0,0,0\n",
                                "7 ann/ann @350 0:1*10(cpus:2) 1:1*10(cpus:2)+delay=20\n");
}

/* The job comes at 10 and its last stage at 30, to run for 20 s: its critical path is 40 s. */
Test(replay, arrival_scale_moves_a_stages_submit_and_not_its_delay) {
    g_autoptr(Simulated) run =
        SIMULATE(.text = ONE_AGENT "scheduler: {model: queue}\nworkload: {arrival_scale: 0.5, "
                                   "jobs: [{id: j, submit: 20, duration: 20, "
                                   "resources: {cpus: 3}, stages: [{delay: 6}, {submit: 60}]}]}");
    cr_expect_eq(simulated_number(run, "tasks.csv", 0, "ready_time"), 16);
    cr_expect_eq(simulated_number(run, "tasks.csv", 1, "ready_time"), 30);
    cr_expect_float_eq(simulated_job(run, "j", "bounded_slowdown"), 46.0 / 40, 1e-9);
}

/* As seconds since 1970 the table's job is the later one, until its date becomes time 0. */
Test(replay, a_dated_table_starts_before_a_job_that_was_listed_earlier) {
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "t.csv", "id,submit,duration,cpus\ndated,2020-01-01T00:00:00,1,1\n");
    g_autofree char *jobs = jobs_with(
        folder,
        ONE_AGENT
        "workload: {jobs: [{id: listed, submit: 100, duration: 1, resources: {cpus: 1}}]}",
        "t.csv");
    cr_expect_str_eq(jobs, "dated default/default @0 1*1(cpus:1)\n"
                           "listed default/default @100 1*1(cpus:1)\n");
}

Test(replay, a_table_may_prefer_a_group) {
    expect_source_and_converted("cluster: [{name: big, count: 2, resources: {cpus: 1}}]",
                                "id,duration,cpus,prefer\na,1,1,big\n",
                                "a default/default @0 1*1(cpus:1)+big-0+big-1\n");
}

Test(replay, a_line_break_in_a_tables_name_becomes_a_space) {
    expect_source_and_converted(ONE_AGENT, "id,framework,duration,cpus\n\"a\tb\",\"c\nd\",1,1\n",
                                "a b c d/c%20d @0 1*1(cpus:1)\n");
}

/* Two tasks of 10 s come while the agent is away. It is back at 20, for one at a time or for both.
 */
Test(replay, a_removed_agent_can_be_added_again) {
    static const char text[] =
        "cluster: [{name: n, count: 1, resources: {cpus: 1, mem: 8GB}}]\n"
        "workload: {jobs: [{id: j, submit: 5, tasks: 2, duration: 10, resources: {cpus: 1, mem: "
        "1GB}}]}\n"
        "events: [{at: 20, do: add_agent, name: n-0, resources: {cpus: 1, mem: 8GB}},\n"
        "         {at: 1, do: remove_agent, agent: n}]";
    g_autoptr(Simulated) same = SIMULATE(.text = text, .set = WORDS("scheduler.model=queue"));
    cr_expect_eq(simulated_job(same, "j", "finish_time"), 40);
    static const char *const models[] = {"scheduler.model=queue", "scheduler.model=offers",
                                         "scheduler.model=requests"};
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autoptr(Simulated) larger =
            SIMULATE(.text = text, .set = WORDS(models[i], "events.0.name=n", "events.0.count=1",
                                                "events.0.resources.cpus=2"));
        double finish = simulated_job(larger, "j", "finish_time");
        cr_expect(finish >= 30 && finish < 35, "%s: %g", models[i], finish);
    }
}
