/* Every shortcut against the plain path, with every invariant checked at every instant. */
#include "support/random_scenario.h"
#include "support/simulate.h"

#include "base/random.h"
#include "policy/registry.h"

#include <criterion/criterion.h>

static void expect_same(const char *text, uint64_t seed) {
    static const char *const backfills[] = {"queue.backfill=greedy", "queue.backfill=none",
                                            "queue.backfill=easy", "queue.backfill=conservative"};
    const char *const *set =
        WORDS(backfills[seed % 4],
              seed / 4 % 2 == 0 ? "queue.preemption=true" : "queue.preemption=false");
    g_autoptr(Simulated) quick = SIMULATE(.text = text, .set = set, .may_fail = true);
    g_autoptr(Simulated) plain =
        SIMULATE(.text = text, .set = set, .may_fail = true, .no_shortcuts = true);
    const GError *error = quick->error != NULL ? quick->error : plain->error;
    cr_assert_null(error, "%s with %s and %s:\n%s", error->message, set[0], set[1], text);
    const char *file = simulated_difference(quick, plain);
    cr_assert_null(file, "%s differs with %s and %s:\n%s", file, set[0], set[1], text);
}

Test(queue_shortcuts, change_nothing_with_every_feature) {
    for (uint64_t seed = 0; seed < seeds_to_try(48); seed++) {
        g_autofree char *text = random_scenario("queue", seed);
        expect_same(text, seed);
    }
}

static const char *one_of(Random *random, const char *const *words) {
    return words[random_below(random, g_strv_length((char **)words))];
}

static void add_unlike_gangs(GString *text, Random *random) {
    const char *const *stages =
        WORDS("duration: 5s, resources: {cpus: 5}",
              "duration: 20s, tasks: 2, spread: true, resources: {cpus: 1, mem: 5GB}",
              "duration: 10s, spread: true, require: {ssd: true}, resources: {cpus: 3}",
              "duration: 30s, estimate: 10s, tasks: 3, resources: {cpus: 0.5, mem: 2GB}");
    g_string_append(text, "  jobs:\n");
    for (unsigned i = 0; i < 12; i++) {
        unsigned framework = random_below(random, 6);
        g_string_append_printf(
            text,
            "    - {id: u%u, submit: %u, framework: f%u, priority: %u, together: true, stages: [",
            i, 4 * i, framework, i % 3);
        for (unsigned stage = 0; stage < 2 + i % 2; stage++)
            g_string_append_printf(text, "{%s},", one_of(random, stages));
        g_string_append(text, "]}\n");
    }
}

/* Long lines of many shapes and tenants, which the small scenarios above never have. */
static char *crowded_scenario(uint64_t seed, bool room_decides) {
    Random random = random_stream(seed, "crowded");
    GString *text = g_string_new(NULL);
    const char *policy = builtin_policies[seed % 10]->name;
    const char *placement = one_of(&random, placement_names);
    const char *arithmetic = one_of(&random, WORDS("fixed", "fixed", "float"));
    const char *reserved = one_of(&random, WORDS("", "", ", cpus(a): 2"));
    const char *quota =
        one_of(&random, WORDS("", ", guarantee: {cpus: 8}", ", limit: {cpus: 12, mem: 20GB}"));
    if (room_decides) {
        arithmetic = "fixed";
        quota = "";
    }
    g_string_printf(text,
                    "scheduler: {model: queue, policy: %s, placement: %s, arithmetic: %s}\n"
                    "seed: %u\n"
                    "cluster:\n"
                    "  - {name: wide, count: 3, resources: {cpus: 8, mem: 8GB%s}}\n"
                    "  - {name: deep, count: 4, resources: {cpus: 4, mem: 16GB}, "
                    "attributes: {ssd: true}}\n"
                    "roles: [{name: a, weight: 2%s}, {name: a/x%s}, {name: b%s}]\n"
                    "frameworks: [{name: f0, role: a/x}, {name: f1, role: a/y}, "
                    "{name: f2, role: a}, {name: f3, role: b}, {name: f4, role: b}, {name: f5}]\n"
                    "workload:\n  generate:\n",
                    policy, placement, arithmetic, (unsigned)seed, reserved, quota, quota, quota);
    for (int i = 0; i < 4; i++) {
        const char *cpus = one_of(&random, WORDS("{uniform: [0.1, 4]}", "{choice: [0.1, 1, 3]}"));
        const char *wish = one_of(
            &random, WORDS("", "", ", gang: true", ", priority: 1", ", priority: 2, gang: true",
                           ", estimate: 20s", ", require: {ssd: true}", ", spread: true",
                           ", spread: true, gang: true", ", priority: 1, spread: true"));
        g_string_append_printf(text,
                               "    - {framework: {choice: [f0, f1, f2, f3, f4, f5]}, jobs: 20, "
                               "interarrival: {exponential: 2s}, tasks: {uniform: [1, 3]}, "
                               "duration: {choice: [5s, 10s, 40s]}, "
                               "resources: {cpus: %s, mem: {uniform: [100, 7000]}}%s}\n",
                               cpus, wish);
    }
    if (seed % 3 == 1) add_unlike_gangs(text, &random);
    return g_string_free(text, false);
}

Test(queue_shortcuts, change_nothing_in_a_crowded_cluster) {
    for (uint64_t seed = 0; seed < seeds_to_try(16); seed++) {
        g_autofree char *text = crowded_scenario(seed + seed / 20, false);
        expect_same(text, seed);
    }
}

Test(queue_shortcuts, change_nothing_under_easy_in_a_settled_queue) {
    enum { EASY_WITHOUT_PREEMPTION = 6 };
    for (uint64_t seed = 0; seed < seeds_to_try(12); seed++) {
        g_autofree char *text = crowded_scenario(seed, true);
        expect_same(text, EASY_WITHOUT_PREEMPTION);
    }
}

/* More users than tasks that run, and some of them heavier than others. */
static char *many_users_scenario(uint64_t seed) {
    static const char *const policies[] = {"random", "ceei", "hdrf", "tetris", "drf"};
    Random random = random_stream(seed, "users");
    const char *wish = one_of(&random, WORDS("", ", priority: {choice: [0, 1, 2]}",
                                             ", gang: true, priority: {choice: [0, 1, 2]}",
                                             ", priority: {uniform: [-6, 6]}"));
    return g_strdup_printf(
        "scheduler: {model: queue, policy: %s}\nseed: %u\nsample_every: 1d\n"
        "cluster: [{name: n, count: 4, resources: {cpus: 8, mem: 16GB}}]\n"
        "roles: [{name: heavy, weight: 3}]\n"
        "frameworks: [{name: big, role: heavy}, {name: user, count: 50}]\n"
        "events: [{at: 60s, do: set_weight, role: heavy, weight: 0.5}]\n"
        "workload:\n  generate:\n"
        "    - {framework: user, jobs: 90, load: 4, tasks: {uniform: [1, 2]}, "
        "duration: {exponential: 20s}, "
        "resources: {cpus: {uniform: [1, 4]}, mem: {uniform: [1GB, 8GB]}}%s}\n"
        "    - {framework: big, jobs: 10, interarrival: 5s, duration: 20s, preemptible: false, "
        "resources: {cpus: 2, mem: 1GB}}\n",
        policies[seed % 5], (unsigned)seed, wish);
}

Test(queue_shortcuts, change_nothing_among_many_users) {
    enum { GREEDY_WITH_PREEMPTION = 0 };
    for (uint64_t seed = 0; seed < seeds_to_try(10); seed++) {
        g_autofree char *text = many_users_scenario(seed);
        expect_same(text, seed / 5 % 2 == 0 ? GREEDY_WITH_PREEMPTION : seed / 2);
    }
}

/* Few shapes make scores tie, within a tenant and between them. */
static char *packing_scenario(uint64_t seed) {
    Random random = random_stream(seed, "packing");
    const char *fairness = one_of(&random, WORDS("0", "0.25", "0.8"));
    const char *memory =
        one_of(&random, WORDS("2GB", "{choice: [1GB, 4GB]}", "{uniform: [1, 8000]}"));
    const char *wish = one_of(&random, WORDS("", ", priority: {choice: [0, 1]}", ", gang: true",
                                             ", require: {ssd: true}", ", prefer: n-1"));
    const char *quota = one_of(&random, WORDS("", "", ", guarantee: 30%", ", limit: 40%"));
    return g_strdup_printf(
        "scheduler: {model: queue, policy: tetris, options: {fairness: %s}}\nseed: %u\n"
        "sample_every: 1d\ncluster: [{name: n, count: 2, resources: {cpus: 8, mem: 16GB}},\n"
        "  {name: s, resources: {cpus: 6, mem: 20GB}, attributes: {ssd: true}}]\n"
        "roles: [{name: team%s}]\n"
        "frameworks: [{name: member, count: 4, role: team}, {name: user, count: 8}]\n"
        "workload:\n  generate:\n"
        "    - {framework: user, jobs: 50, load: 3, duration: {exponential: 20s}, "
        "resources: {cpus: {choice: [1, 2, 3]}, mem: %s}}\n"
        "    - {framework: member, jobs: 30, load: 2, tasks: {uniform: [1, 2]}, duration: 20s, "
        "resources: {cpus: {choice: [1, 2]}, mem: %s}%s}\n",
        fairness, (unsigned)seed, quota, memory, memory, wish);
}

Test(queue_shortcuts, change_nothing_where_tenants_compete_on_score) {
    for (uint64_t seed = 0; seed < seeds_to_try(12); seed++) {
        g_autofree char *text = packing_scenario(seed);
        expect_same(text, seed % 3 == 0 ? 6 : 4); /* EASY or greedy. */
    }
}

/* One agent, with estimates that tie, that are too long and that are outlasted. */
static char *pool_scenario(uint64_t seed) {
    Random random = random_stream(seed, "pool");
    const char *policy = one_of(&random, WORDS("fifo", "fifo", "drf"));
    const char *wish = one_of(&random, WORDS("", "", ", gang: true", ", priority: 1"));
    const char *event = one_of(&random, WORDS("", "{at: 90s, do: fail_agent, agent: pool}, "
                                                  "{at: 120s, do: recover_agent, agent: pool}"));
    return g_strdup_printf(
        "scheduler: {model: queue, policy: %s}\nseed: %u\n"
        "cluster: [{name: pool, resources: {cpus: 24, mem: 24GB}}]\n"
        "frameworks: [{name: f, count: 3}]\nevents: [%s]\n"
        "workload:\n  generate:\n"
        "    - {framework: f, jobs: 80, interarrival: {choice: [0s, 1s, 5s]}, "
        "duration: {uniform: [1s, 30s]}, estimate: {choice: [5s, 20s, 60s]}, "
        "resources: {cpus: {choice: [1, 2, 5, 17]}}}\n"
        "    - {framework: f, jobs: 30, interarrival: {exponential: 6s}, tasks: {uniform: [1, 3]}, "
        "duration: {choice: [5s, 40s]}, resources: {cpus: 0.7, mem: {uniform: [100, 8000]}}%s}\n",
        policy, (unsigned)seed, event, wish);
}

Test(queue_shortcuts, change_nothing_under_easy_on_one_agent) {
    for (uint64_t seed = 0; seed < seeds_to_try(24); seed++) {
        g_autofree char *text = pool_scenario(seed);
        expect_same(text, 4 * seed + 2);
    }
}

/* A batch machine. Every fourth has a queue too long for an array, and pages of running tasks. */
static char *batch_scenario(uint64_t seed) {
    Random random = random_stream(seed, "batch");
    bool is_large = seed % 4 == 0;
    const char *policy = one_of(&random, WORDS("fifo", "sjf"));
    const char *estimates = one_of(&random, WORDS("5s, 20s, 60s", "0s, 20s, forever", "30s"));
    const char *priority = one_of(&random, WORDS("0", "{uniform: [-1, 1]}"));
    const char *memory = one_of(&random, WORDS("0", "{uniform: [100, 8000]}"));
    return g_strdup_printf(
        "scheduler: {model: queue, policy: %s}\nseed: %u\nuntil: %s\n"
        "cluster: [{name: pool, resources: {cpus: %d, mem: 24GB}}]\n"
        "workload:\n  generate:\n"
        "    - {framework: a, jobs: %d, interarrival: {choice: [0s, 0s, %s]}, priority: %s, "
        "duration: {uniform: [1s, 30s]}, estimate: {choice: [%s]}, "
        "resources: {cpus: {choice: [0.1, 2, 5, 17, 24]}}}\n"
        "    - {framework: b, jobs: 30, interarrival: {exponential: 3s}, tasks: {uniform: [1, "
        "%d]}, "
        "duration: {choice: [0s, 5s, 40s]}, resources: {cpus: 0.2, mem: %s}, "
        "stages: [{name: map}, {after: map, delay: 1s}]}\n",
        policy, (unsigned)seed, is_large ? "200s" : "forever", is_large ? 60 : 24,
        is_large ? 400 : 80, is_large ? "0.1s" : "5s", priority, estimates, is_large ? 40 : 3,
        memory);
}

Test(queue_shortcuts, change_nothing_in_a_plain_pool) {
    static const uint64_t variants[] = {2, 0, 2, 1, 2}; /* EASY, greedy and none. */
    for (uint64_t seed = 0; seed < seeds_to_try(20); seed++) {
        g_autofree char *text = batch_scenario(seed);
        expect_same(text, variants[seed % G_N_ELEMENTS(variants)]);
    }
}

/* Tasks that end as expected keep a plan for long; the other estimates cut it short. Round times
 * and sizes make ties, and the longest estimate takes a plan beyond the digits of a double. */
static char *planned_scenario(uint64_t seed) {
    Random random = random_stream(seed, "planned");
    const char *policy = one_of(&random, WORDS("fifo", "fifo", "sjf"));
    const char *duration = one_of(&random, WORDS("{exponential: 20s}", "{choice: [5s, 10s, 40s]}"));
    const char *cpus = one_of(&random, WORDS("{uniform: [0.5, 4]}", "{choice: [1, 2, 4]}"));
    const char *wish =
        one_of(&random, WORDS("", ", priority: 1", ", require: {ssd: true}", ", estimate: 10s",
                              ", estimate: {choice: [0s, 1m, 400000d, forever]}",
                              ", stages: [{name: map}, {after: map, delay: 1s}]"));
    const char *arrivals = one_of(&random, WORDS("interarrival: 10s", "backlog: 2"));
    return g_strdup_printf(
        "scheduler: {model: queue, policy: %s}\nseed: %u\n"
        "cluster: [{name: wide, count: 2, resources: {cpus: 8, mem: 8GB}},\n"
        "          {name: deep, count: 2, resources: {cpus: 4, mem: 16GB}, "
        "attributes: {ssd: true}}]\n"
        "workload:\n  generate:\n"
        "    - {framework: a, jobs: %d, interarrival: {choice: [0s, 1s, 5s]}, duration: %s, "
        "tasks: {choice: [1, 1, 3]}, resources: {cpus: %s, mem: {uniform: [100, 9000]}}}\n"
        "    - {framework: b, jobs: 10, %s, tasks: {uniform: [1, 6]}, "
        "duration: {choice: [5s, 30s]}, resources: {cpus: 1, mem: 2GB}%s}\n",
        policy, (unsigned)seed, seed % 8 == 0 ? 300 : 50, duration, cpus, arrivals, wish);
}

Test(queue_shortcuts, change_nothing_in_a_lazy_plan) {
    enum { CONSERVATIVE_WITHOUT_PREEMPTION = 7 };
    for (uint64_t seed = 0; seed < seeds_to_try(12); seed++) {
        g_autofree char *text = planned_scenario(seed);
        expect_same(text, CONSERVATIVE_WITHOUT_PREEMPTION);
    }
}

/* Whole seconds make equal keys, and jobs that take no time make several passes at one instant. */
static char *time_slicing_scenario(uint64_t seed) {
    Random random = random_stream(seed, "slices");
    const char *options = one_of(&random, WORDS("quantum: 5s", "quantum: 3s, weighted: true"));
    const char *checkpoint = one_of(&random, WORDS("true", "{restore: 2s}", "{restore: 7s}"));
    const char *gap = one_of(&random, WORDS("{choice: [0, 1, 2]}", "{exponential: 2s}", "0"));
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "scheduler: {model: queue, policy: las, options: {%s}}\n"
                    "checkpoint: %s\n"
                    "seed: %u\n"
                    "cluster:\n"
                    "  - {name: small, count: 2, resources: {gpus: 4, cpus: 8}}\n"
                    "  - {name: large, count: %u, resources: {gpus: 8, cpus: 8}}\n"
                    "workload:\n  generate:\n",
                    options, checkpoint, (unsigned)seed, 1 + random_below(&random, 4));
    for (int i = 0; i < 3; i++)
        g_string_append_printf(
            text,
            "    - {framework: f%d, jobs: 30, interarrival: %s, duration: {choice: [0, 4, 10, "
            "25]}, "
            "%s%s}\n",
            i, gap,
            one_of(&random,
                   WORDS("resources: {gpus: {choice: [1, 1, 1, 2, 8]}}", "resources: {gpus: 1}",
                         "gang: true, tasks: {uniform: [1, 4]}, resources: {gpus: {choice: [1, 2, "
                         "3]}}")),
            one_of(&random, WORDS("", "", ", priority: {choice: [0, 1]}", ", preemptible: false")));
    return g_string_free(text, false);
}

Test(queue_shortcuts, change_nothing_where_jobs_take_turns) {
    for (uint64_t seed = 0; seed < seeds_to_try(8); seed++) {
        g_autofree char *text = time_slicing_scenario(seed);
        g_autoptr(Simulated) quick = SIMULATE(.text = text);
        g_autoptr(Simulated) plain = SIMULATE(.text = text, .no_shortcuts = true);
        cr_assert(quick->fired & SHORTCUT_BIT(SHORTCUT_TIME_SLICING), "it does not apply:\n%s",
                  text);
        const char *file = simulated_difference(quick, plain);
        cr_assert_null(file, "%s differs:\n%s", file, text);
    }
}

#define LISTED(job) "jobs: [{submit: 1, " job "}], generate: [" RIVALS "]"
#define DRAWN(job) "generate: [{name: b, jobs: 5, interarrival: 2, " job "}, " RIVALS "]"
#define RIVALS "{name: a, jobs: 12, interarrival: 1, duration: 9, resources: {cpus: 2}}"

Test(queue_shortcuts, jobs_take_turns_only_if_whole_and_of_one_resource) {
    static const struct {
        const char *workload;
        bool applies;
    } cases[] = {
        {LISTED("duration: forever, resources: {cpus: 3}"), true},
        {LISTED("duration: 7, resources: {cpus: 5}"), true},      /* It is rejected. */
        {LISTED("duration: 7, resources: {cpus: 0.0001}"), true}, /* It is booked as 0. */
        {LISTED("duration: 7, resources: {cpus: 1, mem: 0}"), true},
        {LISTED("stages: [{delay: 4, duration: 7, resources: {cpus: 1}}]"), true},
        {DRAWN("duration: 7, resources: {cpus: {exponential: 1}}"), true},
        {LISTED("duration: 7, resources: {mem: 1}"), false},
        {LISTED("tasks: 3, duration: 7, resources: {cpus: 2}"), false},
        {LISTED("gang: true, durations: [3, 8], resources: {cpus: 2}"), false},
        {LISTED("duration: 7, resources: {cpus: 2}, stages: [{name: x}, {name: y}]"), false},
        {DRAWN("duration: 7, resources: {cpus: 1, mem: {choice: [0, 8]}}"), false},
        {DRAWN("tasks: {choice: [1, 3]}, duration: 7, resources: {cpus: 1}"), false},
        {DRAWN("gang: true, tasks: 2, per: task, duration: {exponential: 7}, resources: {cpus: 1}"),
         false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            g_strdup_printf("scheduler: {model: queue, policy: las, options: {quantum: 2s}}\n"
                            "cluster: [{name: n, count: 2, resources: {cpus: 4, mem: 8}}]\n"
                            "until: 2m\n"
                            "workload: {%s}\n",
                            cases[i].workload);
        g_autoptr(Simulated) quick = SIMULATE(.text = text);
        g_autoptr(Simulated) plain = SIMULATE(.text = text, .no_shortcuts = true);
        bool fired = (quick->fired & SHORTCUT_BIT(SHORTCUT_TIME_SLICING)) != 0;
        cr_expect_eq(fired, cases[i].applies, "%s", text);
        const char *file = simulated_difference(quick, plain);
        cr_expect_null(file, "%s differs:\n%s", file, text);
    }
}
