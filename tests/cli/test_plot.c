#include "studies.h"

#define PLOT(dir, ...) invoke_in(dir, WORDS("plot", "out", __VA_ARGS__))

Test(plot, paper_has_a_column_s_width_and_no_title) {
    g_autoptr(Scratch) dir = with_scenario(CLUSTER QUEUE TWO_JOBS);
    expect_outcome(invoke_in(dir, WORDS("run", "s.yaml", "-o", "out", "--no-plots")), 0,
                   "2 finished");
    expect_outcome(PLOT(dir, "--paper"), 0, "out/turnarounds.pdf");
    /* 127 mm are 5 inches, or 480 pixels, of which 11 are 8.25 points. */
    expect_outcome(PLOT(dir, "--paper", "--width", "127mm", "--format", "svg"), 0, "out/waits.svg");
    expect_in_file(dir, "out/waits.svg", "viewBox=\"0 0 480 ");
    expect_in_file(dir, "out/waits.svg", "font-size=\"11.00\"");
    g_autofree char *svg = scratch_read(dir, "out/waits.svg");
    cr_expect(strstr(svg, "Waiting times") == NULL && strstr(svg, "Wait (s)") != NULL);

    expect_outcome(PLOT(dir, "--width", "3in"), 2, "add --paper");
    for (const char *const *width = WORDS("3.3", "wide", "0in", "nanin", "-4in", "90in", "");
         *width != NULL; width++)
        expect_outcome(PLOT(dir, "--paper", "--width", *width), 2, "is not a width");
}

/* With one cpu the second job waits 10 s, and with more it does not. */
Test(plot, a_search_shows_its_goal_and_its_answer) {
    g_autoptr(Scratch) dir = with_scenario(CLUSTER QUEUE TWO_JOBS);
    expect_outcome(
        invoke_in(dir, WORDS("search", "s.yaml", "--vary", "cluster.0.resources.cpus=1..4",
                             "--goal", "mean_wait<=1s", "-o", "out")),
        0, "cpus=2");
    for (const char *const *text =
             WORDS("goal: ≤ 1 s", "answer: 2", "misses a goal", "meets all goals");
         *text != NULL; text++)
        expect_in_file(dir, "out/search-mean_wait.svg", *text);
    expect_in_file(dir, "out/search-mean_wait.dat", "answer: 2\n2 0 NaN NaN\n");
    expect_in_file(dir, "out/waits.svg", "2; 3; 4: No job waited.");
    expect_in_file(dir, "out/turnarounds.svg", "Coinciding: 2 = 3 = 4.");
}

/* With 21 cpus to 19 the index is 0.998, and with 22 to 18 it is 0.990. */
Test(plot, jains_index_has_no_tick_above_1) {
    g_autoptr(Scratch) dir =
        with_scenario("cluster: [{name: n, resources: {cpus: 40}}]\nuntil: 5\n"
                      "scheduler: {model: queue, policy: fifo}\n"
                      "workload: {jobs: [{framework: a, duration: 10, resources: {cpus: 1}},\n"
                      "  {framework: b, tasks: 20, duration: 10, resources: {cpus: 1}}]}\n");
    expect_outcome(COMPARE(dir, "--vary", "workload.jobs.0.tasks=21,22", "-o", "out"), 0,
                   "2 variants");
    g_autofree char *svg = scratch_read(dir, "out/tradeoff.svg");
    cr_expect(strstr(svg, ">0.99") != NULL && strstr(svg, ">1.0") == NULL);
}

Test(plot, many_variants_get_panels_or_are_said_to_be_a_sample) {
    g_autoptr(Scratch) dir = with_scenario(CLUSTER QUEUE TWO_JOBS "classes: [{name: all}]\n");
    expect_outcome(COMPARE(dir, "--vary", "scheduler.policy=fifo,drf,sjf", "--vary",
                           "cluster.0.count=1..9", "--metric", "mean_wait", "-o", "out"),
                   0, "27 variants");
    for (int count = 1; count <= 9; count++) {
        g_autofree char *title = g_strdup_printf(">Number of agents: %d<", count);
        expect_in_file(dir, "out/turnarounds.svg", title);
    }
    expect_in_file(dir, "out/shares.svg", "6 of the 27 variants");
    expect_in_file(dir, "out/classes-mean_wait.svg", ">all: sjf, 9<");
}
