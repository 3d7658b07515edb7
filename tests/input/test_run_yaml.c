#include "support/loading.h"

#include <criterion/criterion.h>

Test(run_yaml, gives_the_same_jobs_from_its_own_folder) {
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "in/t.yaml",
                  "- {" ONE_CPU "}\n- {id: 2, framework: t, " ONE_CPU "}\n- {}");
    scratch_write(folder, "in/nodes.yaml", "- {name: n, count: 9, rack: r, resources: {cpus: 4}}");
    scratch_write(
        folder, "in/s.yaml",
        "cluster: [{path: nodes.yaml, limit: 2}]\n"
        "scheduler: {policy: ./mine.so, arithmetic: float}\n"
        "compare: {seeds: 3}\n"
        "frameworks: [{name: 'null', roles: [a, b]}]\n"
        "workload:\n"
        "  traces: [{path: t.yaml, limit: 2}]\n"
        "  generate: {jobs: 2, interarrival: 0, tasks: {uniform: [1, 9]}, " ONE_CPU "}\n"
        "  jobs:\n"
        "  - {id: '\"a\", b: #', framework: 'null', role: b, durations: [1us, forever],\n"
        "     resources: {cpus: 0.00012345678901234567, ports: [1-2]}, prefer: [n-1, r]}\n"
        "  - {role: x, priority: -3, gang: true, require: {a: [1, 2], b: c}, " ONE_CPU ",\n"
        "     stages: [{estimate: 5}, {name: z, after: [0], delay: 1.5, preemptible: no}]}\n"
        "  - {" ONE_CPU "}\n");
    g_autofree char *path = g_build_filename(folder, "in/s.yaml", NULL);
    g_autofree char *out = g_build_filename(folder, "out/deep", NULL);
    g_autoptr(Loading) first = LOAD(.file = path);
    cr_expect_eq(first->scenario->agents.count, 2);
    cr_expect_eq(first->loaded->files->len, 4);
    g_autofree char *text = loading_run_yaml(first, out);
    cr_expect(strstr(text, "path: ../../in/t.yaml") && strstr(text, "policy: ../../in/mine.so"),
              "%s", text);
    cr_expect_null(strstr(text, "compare"));

    scratch_write(out, "run.yaml", text);
    g_autofree char *again_path = g_build_filename(out, "run.yaml", NULL);
    g_autoptr(Loading) again = LOAD(.file = again_path);
    g_autofree char *jobs = loading_jobs(first);
    g_autofree char *jobs_again = loading_jobs(again);
    g_autofree char *text_again = loading_run_yaml(again, out);
    cr_expect_str_eq(jobs, jobs_again, "%s\n%s", jobs, jobs_again);
    cr_expect_str_eq(text, text_again);
    cr_expect_str_eq(again->scenario->name, "s");
}

Test(run_yaml, fills_in_the_defaults_and_what_a_preset_sets) {
    g_autoptr(Loading) plain = LOAD(.text = ONE_AGENT "beta: {share: 2}");
    g_autofree char *text = loading_run_yaml(plain, NULL);
    const char *const *wanted =
        WORDS("seed: 1\n", "  policy: drf\n", "  wait: 5s\n", "  most: none\n",
              "  colours: [red]\n", "beta:\n  share: 2\n");
    for (; *wanted != NULL; wanted++) cr_expect(strstr(text, *wanted), "%s in\n%s", *wanted, text);

    g_autoptr(Loading) preset =
        LOAD(.text = ONE_AGENT, .set = WORDS("scheduler.model=beta", "beta.preset=red"));
    g_autofree char *preset_text = loading_run_yaml(preset, NULL);
    cr_expect(g_str_has_suffix(preset_text, "beta:\n  preset: red\n  share: 3\n"), "%s",
              preset_text);
}

Test(run_yaml, keeps_a_key_that_is_too_long_to_stand_bare) {
    g_autofree char *name = g_strnfill(1500, 'k');
    g_autofree char *text =
        g_strdup_printf("cluster: [{name: n, resources: {cpus: 1}, attributes: {? %s : 1}}]\n"
                        "workload: {jobs: [{" ONE_CPU ", require: {? %s : 1}}]}",
                        name, name);
    g_autoptr(Loading) first = LOAD(.text = text);
    g_autofree char *written = loading_run_yaml(first, NULL);
    g_autoptr(Loading) again = LOAD(.text = written);
    Attribute attribute = again->scenario->agents.at[0].attributes.at[0];
    cr_expect_str_eq(names_text(again->scenario->words, attribute.name), name);
    cr_expect_eq(names_count(again->scenario->words), 2);
}
