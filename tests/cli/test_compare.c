#include "studies.h"

#include <math.h>
#include <signal.h>
#include <sys/wait.h>

static void expect_same_folders(const char *folder, const char *a, const char *b) {
    g_autofree char *difference = NULL;
    int status = 1;
    g_spawn_sync(folder, (char **)WORDS("diff", "-r", a, b), NULL, G_SPAWN_SEARCH_PATH, NULL, NULL,
                 &difference, NULL, &status, NULL);
    cr_expect_eq(status, 0, "%.2000s", difference);
}

Test(compare, without_randomness_the_means_are_exact_and_have_no_interval) {
    g_autoptr(Scratch) dir = with_scenario(CLUSTER QUEUE TWO_JOBS "expect: {mean_wait: 5}\n");
    expect_outcome(COMPARE(dir, "--vary", "cluster.0.count=1,2", "--seeds", "2", "--metric",
                           "mean_wait@framework:b", QUICK),
                   0, "nothing random was drawn");
    expect_in_file(dir, "out/runs.csv", "cluster.0.count,seed,end_reason,");
    expect_in_file(dir, "out/runs.csv", "\n2,2,done,");
    expect_in_file(
        dir, "out/comparison.csv",
        "cluster.0.count,metric,runs,mean,stddev,ci95_low,ci95_high,bound,rejected,stalled\n");
    expect_in_file(dir, "out/comparison.csv", "\n1,mean_wait,2,5,0,,,,0,0\n");
    expect_in_file(dir, "out/comparison.csv", "\n1,mean_wait@framework:b,2,10,0,,,,0,0\n");
    expect_in_file(dir, "out/differences.csv", "\n2,mean_wait,2,-5,0,,,,0,0\n");
}

Test(compare, differences_are_paired_by_seed_on_the_same_workload) {
    g_autoptr(Scratch) dir = with_scenario(CLUSTER RANDOM_JOBS "seed: 7\n");
    expect_outcome(COMPARE(dir, "--vary", "scheduler.model=queue,offers", "--seeds", "3", QUICK), 0,
                   "seeds 7 to 9");
    const char *model = "scheduler.model";
    g_autoptr(GArray) queue = numbers(dir, "out/runs.csv", model, "queue", "mean_wait");
    g_autoptr(GArray) offers = numbers(dir, "out/runs.csv", model, "offers", "mean_wait");
    cr_assert(queue->len == 3 && offers->len == 3);
    double sum = 0;
    double squares = 0;
    for (guint s = 0; s < 3; s++) {
        double gap = g_array_index(offers, double, s) - g_array_index(queue, double, s);
        sum += gap, squares += gap * gap;
    }
    double margin = 4.30265273 * sqrt((squares - sum * sum / 3) / 2 / 3);
    g_autoptr(GArray) high =
        numbers(dir, "out/differences.csv", "metric", "mean_wait", "ci95_high");
    cr_expect_gt(margin, 0);
    cr_expect_float_eq(g_array_index(high, double, 0), sum / 3 + margin, 1e-6);
    expect_in_file(dir, "out/differences.csv", "\noffers,used_seconds.cpus,3,0,0,0,0,,0,0\n");
}

Test(compare, any_number_of_workers_writes_the_same_bytes) {
    g_autoptr(Scratch) dir =
        with_scenario(CLUSTER RANDOM_JOBS
                      "compare: {vary: {scheduler.model: [offers, requests, queue]}, seeds: 2}");
    expect_outcome(COMPARE(dir, "-j", "1", "-o", "one"), 0, "3 variants");
    expect_outcome(COMPARE(dir, "-j", "4", "-o", "four"), 0, "3 variants");
    expect_same_folders(dir, "one", "four");
}

/* Starts a study in the background, and returns once out/runs has so many entries. */
static GPid start_study(const char *folder, const char *set, int wanted_entries) {
    g_autofree char *program = g_canonicalize_filename("build/test/allocsim", NULL);
    GPid process = 0;
    cr_assert(g_spawn_async(
        folder, (char **)WORDS(program, "compare", "s.yaml", "--set", set, "-j", "1", QUICK), NULL,
        G_SPAWN_DO_NOT_REAP_CHILD, NULL, NULL, &process, NULL));
    g_autofree char *runs = g_build_filename(folder, "out", "runs", NULL);
    for (int entries = 0; entries < wanted_entries; g_usleep(500)) {
        g_autoptr(GDir) listing = g_dir_open(runs, 0, NULL);
        for (entries = 0; listing != NULL && g_dir_read_name(listing) != NULL;) entries++;
    }
    return process;
}

static void kill_study(GPid process) {
    kill(process, SIGKILL);
    waitpid(process, NULL, 0);
}

Test(compare, a_folder_takes_one_study_at_a_time, .timeout = 120) {
    g_autoptr(Scratch) dir = with_scenario(CLUSTER QUEUE RANDOM_JOBS);
    /* Its lock, and the folder of its one run. */
    GPid endless = start_study(dir, "workload.generate.0.jobs=1000000000", 2);
    expect_outcome(COMPARE(dir, QUICK), 2, "another study is using out/runs");
    kill_study(endless);
    expect_outcome(COMPARE(dir, QUICK), 0, "1 variant");
}

Test(compare, a_killed_study_resumes_to_the_same_bytes, .timeout = 120) {
    g_autoptr(Scratch) dir =
        with_scenario(CLUSTER RANDOM_JOBS "compare: {vary: {cluster.0.count: [1, 2]}, seeds: 12}");
    kill_study(start_study(dir, "seed=1", 5));
    /* As a kill leaves it while a run is being installed. */
    scratch_write(dir, "out/runs/.allocsim-partial-AAAAAA/summary.csv", "");
    cr_expect_not(csv_exists(dir, "out/runs.csv"));

    expect_outcome(COMPARE(dir, QUICK), 0, "of 24 runs kept");
    expect_outcome(COMPARE(dir, "--no-plots", "-o", "whole"), 0, "seeds 1 to 12\n");
    expect_same_folders(dir, "out", "whole");
}

Test(compare, a_run_is_redone_only_if_something_that_it_read_has_changed) {
#define TRACED CLUSTER QUEUE "workload: {traces: [{path: t.csv}]}\n"
    g_autoptr(Scratch) dir = with_scenario(TRACED);
    scratch_write(dir, "t.csv", "duration,cpus\n10,1\n");
    expect_outcome(COMPARE(dir, "--seeds", "2", QUICK), 0, "seeds 1 to 2\n");

    scratch_write(dir, "s.yaml", TRACED "# A comment.\nseed: 2\ncompare: {seeds: 3}\n");
    expect_outcome(COMPARE(dir, QUICK), 0, "1 of 3 runs kept");

    scratch_write(dir, "t.csv", "duration,cpus\n20,1\n");
    expect_outcome(COMPARE(dir, QUICK), 0, "seeds 2 to 4\n");
    expect_in_file(dir, "out/comparison.csv", "\nmakespan,3,20,");

    g_autoptr(CsvReader) index = csv_reader_open(dir, "out/index.csv", WORDS("folder"), NULL);
    cr_assert(csv_reader_next(index));
    g_autofree char *summary =
        g_build_filename("out", csv_reader_text(index, 0), "summary.csv", NULL);
    /* As a power cut may leave it: of the right size, with other bytes. */
    g_autofree char *whole = scratch_read(dir, summary);
    scratch_write(dir, summary, g_strdelimit(whole, "2", '7'));
    expect_outcome(COMPARE(dir, QUICK), 0, "2 of 3 runs kept");
    expect_in_file(dir, "out/comparison.csv", "\nmakespan,3,20,");

    /* Its run.yaml may be edited, but not lost. */
    g_autofree char *run = g_build_filename("out", csv_reader_text(index, 0), "run.yaml", NULL);
    scratch_write(dir, run, "# Mine.\n");
    expect_outcome(COMPARE(dir, QUICK), 0, "3 of 3 runs kept");
    scratch_write(dir, run, "");
    expect_outcome(COMPARE(dir, QUICK), 0, "2 of 3 runs kept");
    expect_in_file(dir, run, "\nseed: 2\n");

    expect_outcome(COMPARE(dir, "--set", "until=5", QUICK), 0, "seeds 2 to 4\n");
}

Test(compare, an_invalid_pairing_is_skipped_but_a_mistake_fails) {
    g_autoptr(Scratch) dir = with_scenario(CLUSTER TWO_JOBS);
    expect_outcome(COMPARE(dir, "--vary", "scheduler.model=offers,queue", "--vary",
                           "scheduler.policy=tetris,fifo", QUICK),
                   0, "skipped: scheduler.model=offers, scheduler.policy=tetris: ");
    expect_in_file(dir, "out/runs.csv", "\nqueue,tetris,1,");
    expect_in_file(dir, "out/report.html", "skipped: ");
    expect_outcome(COMPARE(dir, "--vary", "scheduler.policy=drf,fiffo", QUICK), 2, "'fifo'");
    expect_in_file(dir, "out/runs.csv", "\ndrf,1,");

    /* Nearly every second of this trace is empty. */
    scratch_write(dir, "s.yaml", TRACED);
    scratch_write(dir, "t.csv", "submit,duration,cpus\n0,1,1\n999d,1,1\n");
    expect_outcome(COMPARE(dir, "--vary", "workload.traces.0.window=1s,999d", QUICK), 2,
                   "failed: workload.traces.0.window=1s: ");
    expect_in_file(dir, "out/runs.csv", "\n999d,1,");
}

Test(compare, the_command_line_replaces_parts_of_the_section) {
    g_autoptr(Scratch) dir = with_scenario(
        CLUSTER QUEUE TWO_JOBS
        "compare:\n"
        "  variants: [{name: small}, {name: big, set: {cluster.0.resources: {cpus: 2}}}]\n"
        "  vary: {scheduler.policy: [drf, fifo]}\n");
    expect_outcome(COMPARE(dir, QUICK), 0, "4 variants");
    expect_in_file(dir, "out/comparison.csv", "\nbig,fifo,mean_wait,1,0,");
    expect_outcome(COMPARE(dir, "--set", "scheduler.policy=fifo", QUICK), 0, "2 of 2 runs kept");
    expect_outcome(COMPARE(dir, "--vary", "cluster.0.resources={cpus: 1},{cpus: 4, mem: 1}", QUICK),
                   0, "2 variants");
    expect_in_file(dir, "out/comparison.csv", "\n\"{cpus: 4, mem: 1}\",mean_wait,1,0,");
}

Test(compare, bad_studies_are_refused_before_anything_is_written) {
    static const char *const cases[][4] = {
        {"", "--vary", "scheduler.policy", "not PATH=V1,V2"},
        {"", "--vary", "until=", "no list of values"},
        {"", "--vary", "until=1,1", "'1' twice"},
        {"", "--vary", "seed=1,2", "cannot be varied"},
        {"", "--vary", "scheduler.polcy=drf,fifo", "'policy'"},
        {"", "--metric", "mean_wat", "'mean_wait'"},
        {"", "--metric", "end_reason", "not a number"},
        {"", "--seeds", "0", "--seeds"},
        {"", "--sbatch-arg", "-N1", "add --slurm"},
        {"compare: {seed: 3}", "-j", "1", "s.yaml:4:11: `compare` has no key 'seed'; did you mean"},
        {"compare: {variants: [{set: {}}]}", "-j", "1", "s.yaml:4:22: the variant has no name"},
        {"compare: {metrics: [wait]}", "-j", "1", "s.yaml:4:21: "},
        {"compare: {vary: {until: [1, 2]}}", "--seeds", "1000000", "the limit is 1000000"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(CLUSTER TWO_JOBS, cases[i][0], NULL);
        g_autoptr(Scratch) dir = with_scenario(text);
        expect_outcome(COMPARE(dir, cases[i][1], cases[i][2], QUICK), 2, cases[i][3]);
        cr_expect_not(csv_exists(dir, "out"), "row %zu", i);
    }
}

Test(compare, names_stay_text_in_the_tables_and_the_report) {
    g_autoptr(Scratch) dir =
        with_scenario(CLUSTER TWO_JOBS "name: </title><script>\n"
                                       "compare: {variants: [{name: '=1+1'}, {name: '<i>,\"'}]}\n");
    expect_outcome(COMPARE(dir, "-o", "out"), 0, "2 variants");
    expect_in_file(dir, "out/runs.csv", "\n'=1+1,1,");
    expect_in_file(dir, "out/runs.csv", "\n\"<i>,\"\"\",1,");
    expect_in_file(dir, "out/bars-mean_wait.svg", ">=1+1<");
    g_autofree char *report = scratch_read(dir, "out/report.html");
    expect_in(report, "&lt;i&gt;,&quot;");
    expect_in(report, "<pre>allocsim compare s.yaml</pre>");
    cr_expect(strstr(report, "<script") == NULL && strstr(report, "<i>") == NULL);
}

/* The units are those of the definitions in docs/outputs.md. */
Test(compare, an_axis_has_the_unit_of_its_metric) {
    static const char *const cases[][2] = {
        {"bars-starved_seconds.gp", "'Time starved (s)'"},
        {"bars-stranded-mem.gp", "'Stranded memory (%)'"},
        {"bars-used_seconds-mem.gp", "'Memory use (MB-seconds)'"},
        {"bars-quantization-cpus.gp", "'Quantization in CPUs'"},
        {"bars-mean_dominant_share-framework-a.gp", "'Mean dominant share of a (%)'"},
    };
    g_autoptr(Scratch) dir =
        with_scenario(CLUSTER QUEUE TWO_JOBS
                      "compare: {metrics: [starved_seconds, stranded.mem, used_seconds.mem,"
                      "  quantization.cpus, 'mean_dominant_share@framework:a']}");
    expect_outcome(COMPARE(dir, "-o", "out"), 0, "1 variant");
    g_autofree char *out = g_build_filename(dir, "out", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) expect_in_file(out, cases[i][0], cases[i][1]);
}

Test(compare, plot_redraws_a_sweep_in_which_variants_keep_their_pens) {
    g_autoptr(Scratch) dir = with_scenario(CLUSTER QUEUE TWO_JOBS);
    expect_outcome(COMPARE(dir, "--vary", "cluster.0.resources={cpus: 1},{cpus: 2}", "--metric",
                           "mean_wait", QUICK),
                   0, "2 variants");
    expect_outcome(invoke_in(dir, WORDS("plot", "out", "--format", "pdf")), 0,
                   "out/sweep-mean_wait.pdf");
    expect_in_file(dir, "out/sweep-mean_wait.dat", "\n1 5 NaN NaN\n2 0 NaN NaN\n");
    expect_in_file(dir, "out/manifest.yaml", "waits.pdf");
    expect_in_file(dir, "out/manifest.yaml", "runs.csv");
    expect_in_file(dir, "out/waits.gp",
                   "pen_colour[2] = 2; pen_dash[2] = 2; pen_symbol[2] = 2 # '2'");
    expect_in_file(dir, "out/tradeoff.gp",
                   "pen_colour[2] = 2; pen_dash[2] = 0; pen_symbol[2] = 2 # '2'");
    expect_outcome(invoke_in(dir, WORDS("plot", "out", "--format", "gif")), 2, "svg, png or pdf");
    expect_outcome(invoke_in(dir, WORDS("plot", ".")), 2, "no results here");
}
