#include "support/simulate.h"

#include <criterion/criterion.h>
#include <string.h>

static void expect_status(const char *folder, const char *const *words, int status,
                          const char *said) {
    g_autoptr(Invocation) done = invoke_in(folder, words);
    cr_expect(done->status == status && strstr(done->err, said) != NULL, "%s %s: %d, %s", words[0],
              words[1], done->status, done->err);
}

static Simulated *run_trace(const char *folder, const char *trace) {
    g_autofree char *text =
        g_strdup_printf("cluster: [{name: n, count: 3, resources: {cpus: 4, gpus: 8}}]\n"
                        "scheduler: {model: queue}\nworkload: {traces: [%s]}\n",
                        trace);
    scratch_write(folder, "scenario.yaml", text);
    g_autofree char *path = g_build_filename(folder, "scenario.yaml", NULL);
    return SIMULATE(.file = path);
}

Test(convert_command, a_converted_trace_runs_as_its_source) {
    g_autoptr(Scratch) folder = scratch_new();
    /* The second job names the role that its framework would have had if the first had not. */
    scratch_write(folder, "jobs.csv",
                  "When;duration;n;framework;role;prefer\n"
                  "02/01/2024 00:01;1,5;16;web;prod;n-2\n"
                  "01/01/2024 23:59;200;12;web;web;\n"
                  "01/01/2024 23:59;30;1;\"a: #b\";;\n");
    expect_status(folder,
                  WORDS("convert", "jobs.csv", "-o", "jobs.yaml", "--columns",
                        "submit=when, gpus=n", "--defaults", "{cpus: 0.0625}", "--split", "gpus=8",
                        "--dates", "day-first"),
                  0, "");
    g_autoptr(Simulated) source =
        run_trace(folder, "{path: jobs.csv, columns: {submit: when, gpus: n}, "
                          "defaults: {cpus: 0.0625}, split: {gpus: 8}, dates: day-first}");
    g_autoptr(Simulated) converted = run_trace(folder, "{path: jobs.yaml}");
    cr_expect_eq(simulated_metric(source, "used_seconds.gpus"), 1.5 * 16 + 200 * 12 + 30);
    cr_expect_null(simulated_difference(source, converted));
}

Test(convert_command, a_failure_leaves_every_file_as_it_was) {
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "good.csv", "duration,cpus\n1,1\n");
    scratch_write(folder, "bad.csv", "duration,cpus\n1,1\n1,x\n");
    scratch_write(folder, "old.yaml", "old");
    expect_status(folder, WORDS("convert", "bad.csv", "-o", "old.yaml"), 2, "bad.csv:3:3: ");
    expect_status(folder, WORDS("convert", "good.csv", "-o", "./good.csv"), 2, "being converted");
    expect_status(folder, WORDS("convert", "good.csv", "-o", "none/x.yaml"), 2, "no folder");
    expect_status(folder, WORDS("convert", "good.csv", "--split", "gpus"), 2, "--split: ");
    expect_status(folder, WORDS("convert", "good.csv", "--from", "fair"), 2, "fair-scheduler");
    g_autofree char *old = scratch_read(folder, "old.yaml");
    g_autofree char *good = scratch_read(folder, "good.csv");
    cr_expect_str_eq(old, "old");
    cr_expect_str_eq(good, "duration,cpus\n1,1\n");
}
