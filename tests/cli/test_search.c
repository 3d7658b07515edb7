#include "studies.h"

#include <math.h>

#define SEARCH(folder, ...) invoke_in(folder, WORDS("search", "s.yaml", __VA_ARGS__))

/* Nodes of one cpu. On two, the gang does not fit beside the first job, so `web` slips in at once.
 * On three the gang starts, and `web` waits 99 s. From four on, all fit. On one the gang is
 * rejected. */
#define ANOMALY                                                                                    \
    CLUSTER QUEUE "workload: {jobs: [{duration: 100, resources: {cpus: 1}},\n"                     \
                  "  {tasks: 2, gang: true, duration: 100, resources: {cpus: 1}},\n"               \
                  "  {framework: web, submit: 1, duration: 10, resources: {cpus: 1}}]}\n"
#define WEB_GOAL "--goal", "mean_wait@framework:web < 1m"

static void expect_answer(Invocation *invocation, const char *answer) {
    g_autofree char *line = g_strconcat(answer, "\n", NULL);
    cr_expect(g_str_has_suffix(invocation->out, line), "%s%s", invocation->out, invocation->err);
    expect_outcome(invocation, 0, answer);
}

/* The mean wait of M/M/c, for one arrival a second. */
static double erlang_c_wait(unsigned servers, double service) {
    double blocking = 1;
    for (unsigned n = 1; n <= servers; n++)
        blocking = service * blocking / (n + service * blocking);
    double delayed = servers * blocking / (servers - service * (1 - blocking));
    return delayed * service / (servers - service);
}

Test(search, finds_the_number_of_servers_that_erlang_c_gives, .timeout = 300) {
    g_autoptr(Scratch) dir = with_scenario(
        CLUSTER QUEUE "sample_every: 1h\nmeasure: {from: 5%}\n"
                      "workload: {generate: [{jobs: 3000, interarrival: {exponential: 1s},\n"
                      "  duration: {exponential: 2s}, resources: {cpus: 1}}]}\n");
    /* The waits on 3, 4 and 5 servers are 0.89, 0.17 and 0.04 s, and each limit lies between two.
     */
    const char *const goals[] = {"mean_wait<400ms", "mean_wait<=0.09"};
    const double limits[] = {0.4, 0.09};
    for (size_t i = 0; i < G_N_ELEMENTS(goals); i++) {
        unsigned servers = 3;
        while (erlang_c_wait(servers, 2) >= limits[i]) servers++;
        g_autofree char *answer = g_strdup_printf("cluster.0.count=%u", servers);
        expect_answer(SEARCH(dir, "--vary", "cluster.0.count=1..5", "--goal", goals[i], "--seeds",
                             "4", QUICK),
                      answer);
    }
    g_autoptr(GArray) means = numbers(dir, "out/comparison.csv", "metric", "mean_wait", "mean");
    g_autoptr(GArray) highs =
        numbers(dir, "out/comparison.csv", "metric", "mean_wait", "ci95_high");
    g_autoptr(GArray) judged = numbers(dir, "out/search.csv", "metric", "mean_wait", "value");
    cr_assert(means->len == 2 && judged->len == 2);
    for (guint i = 0; i < 2; i++) {
        double theory = erlang_c_wait(4 + i, 2);
        cr_expect_float_eq(g_array_index(means, double, i), theory, 0.3 * theory);
        cr_expect_eq(g_array_index(judged, double, i), g_array_index(highs, double, i));
    }
}

Test(search, a_small_value_that_passes_is_no_answer_if_a_larger_fails, .timeout = 300) {
    g_autoptr(Scratch) dir = with_scenario(ANOMALY);
    expect_answer(SEARCH(dir, "--vary", "cluster.0.count=2,6,3..5", WEB_GOAL, "-j", "1", QUICK),
                  "cluster.0.count=4");
    expect_in_file(
        dir, "out/search.csv",
        "\n3,mean_wait@framework:web,<,60,99,0,0\n4,mean_wait@framework:web,<,60,0,1,1\n");
    g_autofree char *alone = scratch_read(dir, "out/index.csv");
    Invocation *again =
        SEARCH(dir, "--vary", "cluster.0.count=2,6,3..5", WEB_GOAL, "-j", "5", QUICK);
    expect_in(again->out, "4 of 4 runs kept");
    cr_expect_null(strstr(again->out, "below the range"));
    expect_answer(again, "cluster.0.count=4");
    g_autofree char *together = scratch_read(dir, "out/index.csv");
    cr_expect_str_eq(alone, together);
    expect_outcome(SEARCH(dir, "--vary", "cluster.0.count=5..6", WEB_GOAL, QUICK), 0,
                   "one below the range may do too");
    expect_outcome(SEARCH(dir, "--vary", "cluster.0.count=1..3", WEB_GOAL, QUICK), 1,
                   "the largest value, cluster.0.count=3, does not meet");
}

Test(search, rejecting_a_job_or_stalling_meets_no_goal, .timeout = 300) {
    g_autoptr(Scratch) dir = with_scenario(ANOMALY);
    Invocation *search =
        SEARCH(dir, "--vary", "cluster.0.count=0..2", "--goal", "max_wait<1d", QUICK);
    expect_in(search->out, "rejects a job that the largest runs");
    expect_answer(search, "cluster.0.count=2");
    /* The largest rejects the gang too, and no cluster has no agents. */
    expect_answer(SEARCH(dir, "--vary", "cluster.0.count=0..1", "--goal", "max_wait<1d", QUICK),
                  "cluster.0.count=1");
    expect_outcome(SEARCH(dir, "--vary", "cluster.0.count=4", "--set",
                          "events=[{at: 0, do: pause}]", "--goal", "max_wait<1d", QUICK),
                   1, "it stalls");
}

Test(search, an_objective_picks_the_best_of_those_that_meet_the_goals, .timeout = 300) {
    g_autoptr(Scratch) dir = with_scenario(ANOMALY);
    /* 310 cpu-seconds: 78% of two nodes for 200 s, 94% of three for 110 s, 62% of five for 100 s.
     */
#define AXES "--vary", "cluster.0.count=1,2,3,5", "--vary", "scheduler.policy=drf"
    expect_answer(SEARCH(dir, AXES, "--maximize", "utilization.cpus", QUICK),
                  "cluster.0.count=3 scheduler.policy=drf");
    expect_answer(SEARCH(dir, AXES, "--maximize", "utilization.cpus", WEB_GOAL, QUICK),
                  "cluster.0.count=2 scheduler.policy=drf");
    expect_answer(
        SEARCH(dir, AXES, "--minimize", "makespan", "--goal", "utilization.cpus>=70%", QUICK),
        "cluster.0.count=3 scheduler.policy=drf");
}

/* On one node the jobs wait 0, 100, 200 and 210 s; on two 0, 0, 100 and 100; on three the last
 * waits 10 s. */
#define FOUR_JOBS                                                                                  \
    CLUSTER QUEUE                                                                                  \
        "workload: {jobs: [{duration: 100, resources: {cpus: 1}},\n"                               \
        "  {duration: 100, resources: {cpus: 1}}, {duration: 10, resources: {cpus: 1}},\n"         \
        "  {duration: 10, resources: {cpus: 1}}]}\n"

Test(search, a_lower_bound_meets_no_upper_limit, .timeout = 300) {
    g_autoptr(Scratch) dir = with_scenario(FOUR_JOBS "until: 50\n");
    Invocation *search =
        SEARCH(dir, "--vary", "cluster.0.count=1..4", "--goal", "max_wait<60", QUICK);
    expect_in(search->out, "no: only a lower bound");
    expect_answer(search, "cluster.0.count=3");
    expect_in_file(dir, "out/search.csv", "\n2,max_wait,<,60,50,0,0\n");
    expect_answer(SEARCH(dir, "--vary", "cluster.0.count=1..2", "--goal", "max_wait>40", QUICK),
                  "cluster.0.count=1");
    expect_outcome(SEARCH(dir, "--vary", "cluster.0.count=1..2", "--minimize", "max_wait", QUICK),
                   1, "a value is only a lower bound");
}

Test(search, a_window_without_arrivals_is_no_result, .timeout = 300) {
    g_autoptr(Scratch) dir = with_scenario(FOUR_JOBS "measure: {from: 1d}\n");
    expect_outcome(
        SEARCH(dir, "--vary", "cluster.0.count=1..2", "--goal", "jobs_rejected=0", QUICK), 2,
        "nothing to judge");
    expect_outcome(invoke_in(dir, WORDS("run", "s.yaml", "-q", "--no-plots", "-o", "run")), 2,
                   "all jobs have ended by");
    Invocation *run = invoke_in(dir, WORDS("run", "s.yaml", "--set", "measure={from: 5, to: 6}",
                                           "-q", "--no-plots", "-o", "run"));
    expect_in(run->err, "no job arrives and no task starts");
    expect_outcome(run, 0, "");
}

Test(search, runs_a_baseline_below_where_it_stops, .timeout = 300) {
    g_autoptr(Scratch) dir = with_scenario(FOUR_JOBS);
    expect_answer(SEARCH(dir, "--vary", "cluster.0.count=1..4", "--goal", "max_wait<60",
                         "--baseline", "1", "--seeds", "2", QUICK),
                  "cluster.0.count=3");
    g_autoptr(GArray) ratios = numbers(dir, "out/ratios.csv", "metric", "max_wait", "mean");
    cr_assert_eq(ratios->len, 3);
    cr_expect_float_eq(g_array_index(ratios, double, 0), 100.0 / 210, 1e-5);
}

Test(search, the_tradeoff_keeps_utilization_within_a_whole, .timeout = 300) {
    g_autoptr(Scratch) dir = with_scenario(
        CLUSTER QUEUE "workload: {generate: [{jobs: 3, interarrival: {exponential: 10s},\n"
                      "  duration: {exponential: 10s}, resources: {cpus: 1}}]}\n");
    expect_outcome(invoke_in(dir, WORDS("compare", "s.yaml", "--vary", "cluster.0.count=1,2",
                                        "--seeds", "2", "--metric", "mean_wait", "-o", "out")),
                   0, "2 variants");
    expect_in_file(dir, "out/tradeoff.gp", "xrange [0:1]");
}

Test(search, refuses_what_it_cannot_read, .timeout = 300) {
    g_autoptr(Scratch) dir = with_scenario(ANOMALY);
    static const char *const cases[][3] = {
        {"cluster.0.count=1..2", "p95_wait", "is not a metric, one of"},
        {"cluster.0.count=1..2", "p95_wait=<1h", "is not a metric, one of"},
        {"cluster.0.count=1..2", "p95_wait<soon", "'soon' is not a limit"},
        {"cluster.0.count=1..2", "p95_wiat<1h", "--goal: this run has no metric"},
        {"cluster.0.count=1..2", "p95_wait<5%", "p95_wait is not a share"},
        {"cluster.0.count=1..2", "jobs_rejected<5%", "jobs_rejected is not a share"},
        {"cluster.0.count=1..2", "utilization.cpus<1h", "utilization.cpus is not a time"},
        {"cluster.0.count=1..6:0.5", "p95_wait<1h", "cluster.0.count=5.5 is not valid"},
        {"cluster.0.count=2..1", "p95_wait<1h", "is empty"},
        {"scheduler.policy=drf,fifo", "p95_wait<1h", "have no order"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_outcome(SEARCH(dir, "--vary", cases[i][0], "--goal", cases[i][1], QUICK), 2,
                       cases[i][2]);
    expect_outcome(SEARCH(dir, "--vary", "cluster.0.count=1..2", QUICK), 2, "the goal is missing");
    expect_outcome(SEARCH(dir, WEB_GOAL, QUICK), 2, "nothing is varied");
}

Test(search, a_cluster_from_another_file_points_to_convert) {
#define FROM_CONF "scheduler: {model: slurm}\nslurm: {conf: slurm.conf}\n" TWO_JOBS
    static const char *const cases[][3] = {
        {FROM_CONF, "cluster.0.count=1..3", "`allocsim convert slurm.conf`"},
        {FROM_CONF, "cluster.n.count=1..3", "`allocsim convert slurm.conf`"},
        {"workload: {traces: [log.swf]}", "cluster.count=1..3", "`allocsim convert LOG --cluster`"},
        {"cluster: [nodes.csv]\n" TWO_JOBS, "cluster.0.count=1..3", "`limit` takes its first"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Scratch) dir = with_scenario(cases[i][0]);
        scratch_write(dir, "slurm.conf", "NodeName=n[1-4] CPUs=8\n");
        expect_outcome(invoke_in(dir, WORDS("search", "s.yaml", "--vary", cases[i][1], "--goal",
                                            "p95_wait<1h")),
                       2, cases[i][2]);
    }
}
