/* A job's `sbatch`, as people write it. */
#include "support/simulate.h"

#include <criterion/criterion.h>
#include <string.h>

/* The job is submitted at 10:00 on the first day, and `first` has just ended. */
static Simulated *run(const char *options, const char *const *set) {
    g_autofree char *text = g_strdup_printf(
        "cluster: [{name: agent, count: 2, resources: {cpus: 4, mem: 8000, gpus: 2}, "
        "attributes: {gpu_type: a100, ib: true, cpu: epyc}}]\n"
        "scheduler: {model: slurm}\nslurm: {set: {batch_sched_delay: 0}}\n"
        "workload: {jobs: [{id: first, duration: 10h, sbatch: -n1 --mem=1}, "
        "{id: a, submit: 10h, duration: 1, sbatch: \"%s\"}]}\n",
        options);
    return SIMULATE(.text = text, .set = set, .may_fail = true);
}

static Simulated *run_well(const char *options, const char *const *set) {
    Simulated *it = run(options, set);
    cr_assert_null(it->error, "%s: %s", options, it->error != NULL ? it->error->message : "");
    return it;
}

typedef struct {
    const char *options;
    double hour;
} Begin;

static void expect_begins(const Begin *cases, size_t count, const char *const *set) {
    for (size_t i = 0; i < count; i++) {
        g_autoptr(Simulated) it = run_well(cases[i].options, set);
        /* The main pass runs at least once a minute. */
        cr_expect_float_eq(simulated_job(it, "a", "starting_time"), cases[i].hour * 3600 + 30, 30,
                           "%s", cases[i].options);
    }
}

Test(sbatch, begins_at_each_kind_of_time) {
    static const Begin cases[] = {{"-b now", 10},        {"-b now+3600", 11}, {"-b NOW+2Hours", 12},
                                  {"-b now+1week", 178}, {"-b 2d", 48},       {"--begin=16:00", 16},
                                  {"-b 9:30:00", 33.5},  {"-b 4:30pm", 16.5}, {"-b 12am", 24},
                                  {"-b noon", 12},       {"-b today", 10},    {"-b tomorrow", 24}};
    expect_begins(cases, G_N_ELEMENTS(cases), NULL);
}

Test(sbatch, begins_by_the_dates_of_a_trace) {
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "t.yaml",
                  "origin: 2024-03-01T20:00:00Z\n"
                  "jobs: [{id: t, submit: 2h, duration: 1, sbatch: --mem=1}]\n");
    g_autofree char *whole = g_strdup_printf("workload.traces=%s/t.yaml", folder);
    /* It is submitted at 06:00 on 2 March. */
    static const Begin cases[] = {{"-b 07:00", 11},      {"-b tomorrow", 28},
                                  {"-b 2024-03-03", 28}, {"-b 2024-03-02T12:30", 16.5},
                                  {"-b 03/04/24", 52},   {"-b 2020-01-01", 10}};
    expect_begins(cases, G_N_ELEMENTS(cases), WORDS(whole));
    g_autofree char *cut = g_strdup_printf("workload.traces=[{path: %s/t.yaml, from: 1h}]", folder);
    expect_begins(&(Begin){"-b 2024-03-03", 27}, 1, WORDS(cut));
}

Test(sbatch, reads_options_as_they_are_pasted) {
    static const char *const spellings[] = {
        "--nodes 2",
        "sbatch -N 2",
        "-QvN2",
        "-N 2 --gres=gres/gpu:2",
        "-N\\u00a02",
        "--no-kill=off -Q --nodes=2 --gpu-bind=closest",
        "#!/bin/sh\\r\\n#SBATCH -J x # name\\r\\n##SBATCH -N 1\\r\\n#SBATCH -N 2\\r\\n",
        "#SBATCH -J x #SBATCH -N 2",
        "--depend=afterok:first -N 2"};
    for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
        g_autoptr(Simulated) it = run_well(spellings[i], NULL);
        cr_expect_eq(simulated_job(it, "a", "tasks"), 2, "%s", spellings[i]);
    }
}

/* Three nodes of 8 cpus, 8000 MB and 2 gpus, all held by `full`. */
static char *behind_a_full_cluster(const char *options) {
    return g_strdup_printf(
        "cluster: [{name: n, count: 3, resources: {cpus: 8, mem: 8000, gpus: 2}}]\n"
        "scheduler: {model: slurm}\nslurm: {set: {DefMemPerCPU: 1}}\nuntil: 50\n"
        "workload: {jobs: [{id: full, duration: 99, sbatch: -N3 --exclusive}, "
        "{id: a, duration: 1, sbatch: %s}]}\n",
        options);
}

Test(sbatch, a_job_that_waits_has_its_totals_on_the_fewest_nodes) {
    static const char *const columns[] = {"tasks", "cpus", "mem", "gpus"};
    static const struct {
        const char *options;
        double expected[G_N_ELEMENTS(columns)];
    } cases[] = {{"-n 7 --mem=1000", {1, 7, 1000, 0}},
                 {"-n 17 --mem=1000", {3, 17, 3000, 0}},
                 {"-n 5 -c 3", {3, 15, 0, 0}}, /* Two tasks fit on a node. */
                 {"-n 3 --mem-per-cpu=3000", {2, 3, 9000, 0}},
                 {"-n 3 --gpus-per-task=1", {2, 3, 0, 3}},
                 {"-N 3 -n 7 --gpus=5 --mem-per-cpu=10", {3, 7, 70, 5}},
                 {"-n 5 --ntasks-per-node=2 --gres=gpu:1", {3, 5, 0, 3}}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = behind_a_full_cluster(cases[i].options);
        g_autoptr(Simulated) it = SIMULATE(.text = text);
        cr_expect_eq(simulated_metric(it, "jobs_rejected"), 0, "%s", cases[i].options);
        for (size_t j = 0; j < G_N_ELEMENTS(columns); j++)
            cr_expect_eq(simulated_job(it, "a", columns[j]), cases[i].expected[j], "%s: %s",
                         cases[i].options, columns[j]);
    }
}

Test(sbatch, other_models_run_just_its_totals) {
    g_autofree char *text = behind_a_full_cluster("-N 3 -n 7 --gpus=5 --mem-per-cpu=10");
    g_autoptr(Simulated) it = SIMULATE(.text = text, .set = WORDS("scheduler.model=queue",
                                                                  "ignore=[sbatch]", "until=999"));
    cr_expect_eq(simulated_metric(it, "jobs_finished"), 2);
    cr_expect_eq(simulated_job(it, "a", "cpus"), 7);
    cr_expect_eq(simulated_job(it, "a", "gpus"), 5);
}

Test(sbatch, explain_counts_the_nodes_of_a_job_that_waits) {
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *text = behind_a_full_cluster("-n 17");
    scratch_write(folder, "s.yaml", text);
    g_autoptr(Invocation) said = invoke_in(folder, WORDS("explain", "s.yaml", "--job", "a"));
    cr_expect(strstr(said->out, "0s  3 tasks ready") && strstr(said->out, "0s  3 tasks waited") &&
                  !strstr(said->out, "stage"),
              "%s", said->out);
}

Test(sbatch, a_type_of_gpu_is_no_other_attribute) {
    static const char *const options[] = {"--gres=gpu:a100:1", "--gres=gpu:ib:1", "-G epyc:1"};
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        g_autoptr(Simulated) it = run_well(options[i], NULL);
        cr_expect_eq(simulated_metric(it, "jobs_rejected"), i > 0, "%s", options[i]);
    }
}

Test(sbatch, counts_resources_as_a_node_line_does) {
    const char *const *disk =
        WORDS("cluster.agent.resources={cpus: 4, mem: 8000, tmp: 8589934592, disk: 8GB}");
    g_autoptr(Simulated) it = run_well("--gres=tmp:5G,disk:5G", disk);
    cr_expect_eq(simulated_number(it, "tasks.csv", 1, "tmp"), 5.0 * (1 << 30));
    cr_expect_eq(simulated_number(it, "tasks.csv", 1, "disk"), 5 * 1024);
}

Test(sbatch, a_job_may_choose_what_an_invalid_dependency_does) {
    static const char *const cases[][2] = {
        {"-d afternotok:first --kill-on-invalid-dep=yes", "slurm.set.kill_invalid_depend=no"},
        {"-d afternotok:first", "slurm.set.kill_invalid_depend=yes"},
        {"-d afternotok:first --kill-on-invalid-dep=no", "slurm.set.kill_invalid_depend=yes"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *jobs = g_strdup_printf("workload.jobs=[{id: first, duration: 1, sbatch: "
                                                "-n1}, {id: a, duration: 1, sbatch: %s}, "
                                                "{duration: 1, sbatch: -d afterany:a}]",
                                                cases[i][0]);
        g_autoptr(Simulated) it = run_well("", WORDS(cases[i][1], jobs));
        cr_expect_eq(simulated_metric(it, "jobs_finished"), i < 2 ? 2 : 1, "%s", cases[i][0]);
    }
}

Test(sbatch, says_truly_why_it_refuses) {
    static const char *const cases[][2] = {
        {"--no-kill", "not modelled"},           {"--clusters=other", "not modelled"},
        {"--gres=fpga:x:1", "not modelled"},     {"--gres=gpu:a:1,gpu:b:1", "not modelled"},
        {"--nod=1", "several options"},          {"--partiton=a", "'--partition'?"},
        {"-b 25:00", "is not a time"},           {"-b now+", "is not a time"},
        {"-b 2024-03-01", "no trace has dates"}, {"-J 'x", "not closed"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Simulated) it = run(cases[i][0], NULL);
        cr_assert_not_null(it->error, "%s", cases[i][0]);
        cr_expect(strstr(it->error->message, cases[i][1]), "%s", it->error->message);
    }
}
