/* The allocator's shortcuts, on clusters that are large enough for them to come into play. */
#include "base/random.h"
#include "support/random_scenario.h"
#include "support/simulate.h"
#include "support/timeline.h"

#include <criterion/criterion.h>

/* Each job's revive offers all 300 agents, of which one is accepted. */
Test(offers_shortcuts, skipped_offers_are_counted) {
    g_autoptr(Simulated) run =
        SIMULATE(.text = "cluster: [{name: n, count: 300, resources: 'cpus:2'}]\n" JOBS JOB(
                     "j", "1", "duration: 1") JOB("k", "1", "submit: 3650d, duration: 1"));
    cr_expect_eq(simulated_metric(run, "offers_made"), 600);
    cr_expect_eq(simulated_metric(run, "offers_declined"), 598);
}

/* Enough agents and frameworks for every shortcut of the allocator to come into play, with more
 * frameworks at times than the filter cache has rows. */
Test(offers_shortcuts, change_nothing_in_a_crowd) {
    static const char *const crowds[][3] = {
        {"frameworks.f.count=2", "offers.refuse=5", "scheduler.policy=drf"},
        {"frameworks.f.count=12", "offers.refuse=1", "scheduler.policy=fifo"},
        {"frameworks.f.count=9", "frameworks.f.role=shared", "scheduler.policy=asset"},
        {"frameworks.f.count=60", "offers.refuse=20", "scheduler.policy=drf"},
        {"frameworks.f.count=70", "offers.refuse=2m", "frameworks.f.role=shared"},
        {"frameworks.f.count=40", "offers.suppress=false", "scheduler.policy=fair-share"}};
    const char *text =
        "cluster: [{name: n, count: 40, resources: {cpus: 4, mem: 8GB}}]\nframeworks: [{name: f, "
        "count: 1}]\n"
        "workload: {generate: {framework: f, jobs: 300, load: 1.5, tasks: {uniform: [1, 6]},\n"
        "  duration: {exponential: 30}, resources: {cpus: {choice: [0.5, 1, 3]}, mem: {choice: "
        "[512, 3GB]}}}}\n"
        "events: [{at: 20, do: fail_agent, agent: n-3}, {at: 30, do: recover_agent, agent: n-3},\n"
        "  {at: 25, do: deactivate_framework, framework: f-1}, {at: 27, do: activate_framework, "
        "framework: f-1}]";
    for (size_t i = 0; i < G_N_ELEMENTS(crowds); i++) {
        const char *const *set = WORDS(crowds[i][0], crowds[i][1], crowds[i][2]);
        g_autoptr(Simulated) run = SIMULATE(.text = text, .set = set, .no_verify = true);
        g_autoptr(Simulated) plain =
            SIMULATE(.text = text, .set = set, .no_verify = true, .no_shortcuts = true);
        cr_expect_gt(simulated_metric(run, "tasks_finished"), 100); /* Idle ones starve some. */
        cr_expect_null(simulated_difference(run, plain), "%s", crowds[i][0]);
    }
}

/* Many more agents than frameworks, all of which go on declining. The long `refuse` leaves more
 * groups of filters than the cache holds, and the 40 frameworks are too many for the batch pass. */
Test(offers_shortcuts, change_nothing_on_many_agents) {
    static const char *const crowds[][3] = {
        {"frameworks.f.count=7", "offers.refuse=3", "until=40"},
        {"frameworks.f.count=30", "offers.refuse=1m", "until=70"},
        {"frameworks.f.count=40", "offers.refuse=2", "until=60"}};
    const char *text =
        "cluster: [{name: n, count: 70, resources: {cpus: 4, mem: 8GB}},\n"
        "  {name: m, count: 30, resources: {cpus: 3, mem: 20GB}}]\n"
        "frameworks: [{name: f, count: 1}]\noffers: {suppress: false}\n"
        "workload: {generate: {framework: f, jobs: 300, load: 0.3, duration: {exponential: 9},\n"
        "  resources: {cpus: {uniform: [1, 4]}, mem: {uniform: [512, 3GB]}}}}\n";
    for (size_t i = 0; i < G_N_ELEMENTS(crowds); i++) {
        const char *const *set = WORDS(crowds[i][0], crowds[i][1], crowds[i][2]);
        g_autoptr(Simulated) run = SIMULATE(.text = text, .set = set, .no_verify = true);
        g_autoptr(Simulated) plain =
            SIMULATE(.text = text, .set = set, .no_verify = true, .no_shortcuts = true);
        cr_expect_gt(simulated_metric(run, "offers_declined"), 1000);
        cr_expect_null(simulated_difference(run, plain), "%s", crowds[i][0]);
    }
}

/* At 0 g fills a, and f takes part of c and refuses the rest until 10; g declines that at 1. At 2 f
 * declines b until 10 as well, and g declines it at 3. So both of f's filters expire together,
 * and it is offered both agents at 10, 18 and 26. That makes 2 + 3 + 6 offers. */
Test(offers_shortcuts, an_agent_wakes_when_an_older_filter_expires_with_a_new_one) {
    g_autoptr(Simulated) run = SIMULATE(
            .text =
                "until: 30\noffers: {suppress: false, agent_order: declared}\n"
                "cluster: [{name: a, resources: 'cpus:4'}, {name: b, resources: 'cpus:1'},\n"
                "  {name: c, resources: 'cpus:2'}]\n"
                "frameworks: [{name: g, role: r, refuse: 100}, {name: f, role: s, refuse: 10}]\n"
                "workload: {jobs: [{framework: g, duration: 100, resources: {cpus: 4}},\n"
                "  {framework: f, duration: 100, resources: {cpus: 1.5}}]}\n"
                "events: [{at: 0, do: deactivate_agent, agent: b},\n"
                "  {at: 1.5, do: update_framework, framework: f, refuse: 8},\n"
                "  {at: 1.5, do: activate_agent, agent: b}]");
    cr_expect_eq(simulated_metric(run, "offers_made"), 11);
}

/* The task fits only on b, which is declined at 0 and filtered until 20, so no tick between has
 * anything to offer. It would do after the delay of 3 s. From the first tick after 10 s, the task
 * would reach into a window that begins at 50. */
Test(offers_shortcuts, explain_sees_causes_change_while_all_agents_sleep) {
    static const char *const cases[][2] = {
        {"events=[]", "0s  1 task waited 3s: .*\n +3s  1 task waited 17s: "},
        {"events=[{at: 0, do: maintenance, agent: b, start: 50, duration: 1}]",
         "3s  1 task waited 8s: .*\n +11s  1 task waited .*maintenance"}};
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "s.yaml",
                  "cluster: [{name: a, resources: 'cpus:1'}, {name: b, resources: 'cpus:2'}]\n"
                  "offers: {refuse: 20}\n" JOBS JOB("j", "2", "duration: 40, prefer: a"));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Invocation) told =
            invoke_in(folder, WORDS("explain", "s.yaml", "--job", "j", "--set", cases[i][0]));
        cr_expect(g_regex_match_simple(cases[i][1], told->out, 0, 0), "%s%s", told->out, told->err);
    }
}

/* Without sleep, the ten years would take 300 million ticks. */
Test(offers_shortcuts, a_role_at_its_limit_costs_no_ticks) {
    g_autoptr(Simulated) run =
        SIMULATE(.text = ONE "roles: [{name: default, limit: 50%}]\n" JOBS JOB(
                     "j", "1", "tasks: 2, duration: 3650d"));
    cr_expect_eq(simulated_metric(run, "makespan"), 2 * 3650 * 86400);
    cr_expect_eq(simulated_metric(run, "offers_made"), 2);
}

/* The three agents with a reservation for another role are offered without it, and the one that is
 * all reserved is not offered at all. */
Test(offers_shortcuts, a_sole_bidder_is_not_offered_what_is_reserved) {
    g_autoptr(Simulated) run =
        SIMULATE(.text =
                     "cluster: [{name: n, count: 300, resources: 'cpus:2'},\n"
                     "  {name: part, count: 3, resources: 'cpus:2;cpus(x):2'},\n"
                     "  {name: all, resources: 'cpus(x):2'}]\n" JOBS JOB("j", "1", "duration: 1"));
    cr_expect_eq(simulated_metric(run, "offers_made"), 303);
}

/* 101 of the 600 cpus are held back, so the other 499 make 249 whole offers and one of 1 cpu. */
Test(offers_shortcuts, declined_offers_use_up_the_headroom) {
    g_autoptr(Simulated) run =
        SIMULATE(.text = "cluster: [{name: n, count: 300, resources: 'cpus:2'}]\n"
                         "roles: [{name: idle, guarantee: {cpus: 101}}]\n" JOBS JOB("j", "1",
                                                                                    "duration: 1"));
    cr_expect_eq(simulated_metric(run, "offers_made"), 250);
}

/* f is offered a, which is too small; g is offered b; and f, with the lower share, c. So g is the
 * first with an offer to think about, and its task starts and ends first. */
Test(offers_shortcuts, a_declined_offer_gives_no_place_in_the_order_of_acting) {
#define B_AND_C "{name: b, resources: 'cpus:2'}, {name: c, resources: 'cpus:2'}]\n"
#define F_AND_G                                                                                    \
    JOBS JOB("j", "2", "framework: f, duration: 1") JOB("k", "2", "framework: g, duration: 1")
    static const Timeline timelines[] = {
        {"a reservation", "cluster: [{name: a, resources: 'cpus:1;cpus(x):1'}, " B_AND_C F_AND_G,
         "k@b:0-1 j@c:0-1"},
        {"a window",
         "cluster: [{name: a, resources: 'cpus:1'}, " B_AND_C F_AND_G EVENTS EVENT(
             "at: 0, do: maintenance, agent: a, start: 9, duration: 1"),
         "k@b:0-1 j@c:0-1"},
    };
    expect_timelines(timelines, G_N_ELEMENTS(timelines), WORDS("offers.agent_order=declared"));
}

/* Appends one of the alternatives, which have " | " between them. */
static void say(GString *text, Random *random, const char *alternatives) {
    g_auto(GStrv) words = g_strsplit(alternatives, " | ", -1);
    g_string_append(text, words[random_below(random, g_strv_length(words))]);
}

static void say_tenants(GString *text, Random *random) {
    static const char *const quotas[] = {
        " | ", " |  |  |  |  |  | , guarantee: 10% | , limit: 20%",
        ", limit: 8% | , guarantee: {cpus: 3} | , guarantee: 2%, limit: {cpus: 6, mem: 9GB}"};
    const char *quota = quotas[random_below(random, G_N_ELEMENTS(quotas))];
    uint32_t roles = 3 + random_below(random, 12);
    g_string_append(text, "roles:\n");
    for (uint32_t i = 0; i < roles; i++) {
        g_string_append_printf(text, "- {name: r%u, weight: %u", i, 1 + i % 3);
        say(text, random, quota);
        g_string_append(text, "}\n");
    }
    bool shares_roles = random_below(random, 2) == 0;
    uint32_t frameworks = shares_roles ? 4 + random_below(random, 40) : roles;
    bool are_alike = random_below(random, 3) > 0;
    g_string_append(text, "frameworks:\n");
    for (uint32_t i = 0; i < frameworks; i++) {
        uint32_t role = shares_roles ? random_below(random, roles) : i;
        g_string_append_printf(text, "- {name: f%u, role: r%u", i, role);
        say(text, random, " |  |  |  | /x | /y/z");
        if (!are_alike)
            say(text, random,
                " |  |  | , think: {job: 0.3} | , suppress: false | , refuse: 0 | "
                ", min_allocatable: 'cpus:1' | , capabilities: [revocable]");
        g_string_append(text, "}\n");
    }
    g_string_append(text, "workload: {generate: {framework: {choice: [f0");
    for (uint32_t i = 1; i < frameworks; i++) g_string_append_printf(text, ", f%u", i);
}

static char *random_crowd(uint64_t seed) {
    Random random = random_stream(seed, "crowd");
    GString *text =
        g_string_new("until: 5m\nignore: [limit, nested_quota, parent_quota]\nscheduler: {");
    say(text, &random,
        " |  |  | policy: fifo | policy: hdrf | policy: fair-share | arithmetic: float");
    g_string_append(text, "}\ncluster:\n- {name: n, count: 24, resources: 'cpus:4;mem:8192");
    say(text, &random, " |  | ;disk:9 | ;cpus(r1):1");
    g_string_append(text, "'}\n- {name: odd, count: 3, resources: 'cpus:2;mem:4096");
    say(text, &random, "' | ;gpus:1' | ;cpus(r0):2;mem(r2/y):512' | ', revocable: 'cpus:2'");
    g_string_append(text, "}\n");
    say_tenants(text, &random);
    g_string_append(
        text, "]},\n  jobs: 80, tasks: {uniform: [1, 6]}, duration: {exponential: 20},\n"
              "  resources: {cpus: {choice: [0.5, 1, 2]}, mem: {choice: [512, 2GB]}}, load: ");
    say(text, &random, "0.3 | 0.9 | 4");
    g_string_append(text, "}}\nevents:\n");
    for (int at = 5; at < 50; at += 15) {
        g_string_append_printf(text, "- {at: %d, do: ", at);
        say(text, &random,
            "maintenance, agent: n-1, start: 60, duration: 9 | fail_agent, agent: n-2 | "
            "reserve, agent: n-3, role: r1, resources: 'cpus:1' | "
            "update_agent, agent: n-4, resources: 'cpus:2;mem:4096' | "
            "set_quota, role: r2, guarantee: 15% | set_quota, role: r0 | resume");
        g_string_append(text, "}\n");
    }
    return g_string_free(text, false);
}

Test(offers_shortcuts, change_nothing_among_quotas_reservations_and_windows) {
    for (uint64_t seed = 1; seed <= seeds_to_try(20); seed++) {
        g_autofree char *text = random_crowd(seed);
        g_autoptr(Simulated) run = SIMULATE(.text = text, .no_verify = true);
        g_autoptr(Simulated) plain =
            SIMULATE(.text = text, .no_verify = true, .no_shortcuts = true);
        cr_expect_gt(simulated_metric(run, "tasks_started"), 0, "%s", text);
        cr_expect_null(simulated_difference(run, plain), "%s", text);
    }
}
