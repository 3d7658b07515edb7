/* What each policy gives its tenants, against the examples of the papers. */
#include "models/queue/worked.h"

#include "base/random.h"
#include "policy/registry.h"

#include <math.h>

typedef struct {
    double cpus, mem;
} Pair;

/* The tasks that frameworks f0, f1... come to run on one agent, when each has more than enough. */
static void fill(const char *policy, Pair agent, const Pair *demands, size_t count, double *tasks) {
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text,
                    "until: 1\nscheduler: {model: queue, policy: %s}\n"
                    "cluster: [{name: n, resources: {cpus: %g, mem: %g}}]\nworkload:\n  jobs:\n",
                    policy, agent.cpus, agent.mem);
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text,
                               "    - {framework: f%zu, tasks: 100000, duration: 1h, "
                               "resources: {cpus: %g, mem: %g}}\n",
                               i, demands[i].cpus, demands[i].mem);
    g_autoptr(Simulated) run = SIMULATE(.text = text->str);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *key = g_strdup_printf("tasks_started@framework:f%zu", i);
        tasks[i] = simulated_metric(run, key);
    }
}

/* Tasks are small when the agent is `scale` times as large. */
Test(policies, give_the_allocations_of_the_drf_paper) {
    static const struct {
        const char *policy;
        double scale;
        Pair agent, demands[2];
        double tasks[2];
    } cases[] = {
        {"drf", 1, {9, 18}, {{1, 4}, {3, 1}}, {3, 2}},
        {"drf", 100, {9, 18}, {{1, 4}, {3, 1}}, {3, 2}},
        {"hdrf", 100, {9, 18}, {{1, 4}, {3, 1}}, {3, 2}},
        {"tetris, options: {fairness: 1}", 100, {9, 18}, {{1, 4}, {3, 1}}, {3, 2}},
        {"asset", 100, {9, 18}, {{1, 4}, {3, 1}}, {2.52, 2.16}},
        {"ceei", 100, {9, 18}, {{1, 4}, {3, 1}}, {45.0 / 11, 18.0 / 11}},
        /* Equal memory, 4x = y, until x + 3y = 9. */
        {"max-min", 400, {9, 18}, {{1, 4}, {3, 1}}, {9.0 / 13, 36.0 / 13}},
        /* Equal cpus, x = 3y, until 4x + y = 18. */
        {"max-min, options: {resource: cpus}",
         400,
         {9, 18},
         {{1, 4}, {3, 1}},
         {54.0 / 13, 18.0 / 13}},
        /* The second tenant would run 15 on half of the agent: no sharing incentive. */
        {"asset", 20, {30, 30}, {{1, 3}, {1, 1}}, {6, 12}},
        /* The first tenant gains by asking for memory that it does not need. */
        {"ceei", 50, {100, 100}, {{16, 1}, {1, 2}}, {100.0 / 31, 1500.0 / 31}},
        {"ceei", 50, {100, 100}, {{16, 8}, {1, 2}}, {25.0 / 6, 100.0 / 3}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        double scale = cases[i].scale;
        double tasks[2];
        Pair agent = {cases[i].agent.cpus * scale, cases[i].agent.mem * scale};
        fill(cases[i].policy, agent, cases[i].demands, 2, tasks);
        for (size_t j = 0; j < 2; j++)
            cr_expect_leq(fabs(tasks[j] / scale / cases[i].tasks[j] - 1), 0.01,
                          "case %zu, %s: f%zu runs %g", i, cases[i].policy, j, tasks[j] / scale);
    }
}

static double tasks_in(Pair bundle, Pair demand) {
    return floor(MIN(bundle.cpus / demand.cpus, bundle.mem / demand.mem));
}

Test(policies, drf_gives_sharing_incentive_and_no_envy_up_to_one_task) {
    enum { MOST = 6 };
    for (uint64_t seed = 0; seed < 30; seed++) {
        Random random = random_stream(seed, "tenants");
        size_t count = 2 + random_below(&random, MOST - 1);
        Pair agent = {0};
        agent.cpus = 20 + random_below(&random, 200);
        agent.mem = 20 + random_below(&random, 200);
        Pair demands[MOST];
        for (size_t i = 0; i < count; i++) {
            demands[i].cpus = 1 + random_below(&random, 9);
            demands[i].mem = 1 + random_below(&random, 9);
        }
        double tasks[MOST];
        fill("drf", agent, demands, count, tasks);
        Pair slice = {agent.cpus / (double)count, agent.mem / (double)count};
        for (size_t i = 0; i < count; i++) {
            cr_expect_geq(tasks[i] + 1, tasks_in(slice, demands[i]), "seed %d", (int)seed);
            for (size_t j = 0; j < count; j++) {
                Pair others = {(tasks[j] - 1) * demands[j].cpus, (tasks[j] - 1) * demands[j].mem};
                cr_expect_geq(tasks[i], tasks_in(others, demands[i]), "seed %d: f%zu envies f%zu",
                              (int)seed, i, j);
            }
        }
    }
}

Test(policies, drf_starves_a_nested_role_and_hdrf_does_not) {
    const char *file = "scenarios/hdrf-starvation.yaml";
    g_autoptr(Simulated) fair = SIMULATE(.file = file, .no_verify = true);
    g_autoptr(Simulated) starved =
        SIMULATE(.file = file, .set = WORDS("scheduler.policy=drf", "expect={}"),
                 .no_verify = true);
    cr_expect_float_eq(simulated_metric(fair, "mean_dominant_share@framework:n22"), 0.5, 0.01);
    cr_expect_lt(simulated_metric(starved, "mean_dominant_share@framework:n22"), 0.11);
}

#define BACKLOG(framework, resource)                                                               \
    "{framework: " #framework ", tasks: 9999, duration: {uniform: [5, 15], per: task}, jobs: 1, "  \
    "interarrival: 0, resources: {" #resource ": 1}},"

/* Three roles share the cpus. Were those not left out of n3's share once they are used up, its gpu
 * leaf would be scaled down to a third, and would take two thirds of the gpus. */
Test(policies, hdrf_leaves_out_what_is_used_up) {
    g_autoptr(Simulated) run =
        SIMULATE(.text = "until: 100\nscheduler: {model: queue, policy: hdrf}\n"
                         "cluster: [{name: n, resources: {cpus: 30, gpus: 30}}]\n"
                         "frameworks: [{name: n31, role: n3/cpu}, {name: n32, role: n3/gpu}]\n"
                         "measure: {from: 30}\nworkload: {generate: [" BACKLOG(n1, cpus)
                             BACKLOG(n2, cpus) BACKLOG(n31, cpus) BACKLOG(n32, gpus)
                                 BACKLOG(n4, gpus) "]}");
    cr_expect_float_eq(simulated_metric(run, "mean_dominant_share@framework:n32"), 0.5, 0.02);
    cr_expect_float_eq(simulated_metric(run, "mean_dominant_share@framework:n31"), 1.0 / 3, 0.02);
}

/* 800 draws at 3 to 1: 600, with a standard deviation of 12. */
Test(policies, random_goes_by_weight) {
    g_autoptr(Simulated) run =
        simulate_worked(&(Worked){.cluster = AGENT(n, 800),
                                  .jobs = JOB(a, 0, 1, 9, "framework: f, role: x, tasks: 999")
                                      JOB(b, 0, 1, 9, "framework: g, tasks: 999"),
                                  .more = "until: 1\nroles: [{name: x, weight: 3}]",
                                  .set = "scheduler.policy=random"});
    cr_expect_float_eq(simulated_metric(run, "tasks_started@framework:f"), 600, 40);
}

/* clang-format off */
/* At 130 s, f has used 100 s long ago and g 30 s just now. With a half-life of 10 s those count as
 * 14.4 x (1 - 2^-10) x 2^-3 = 1.8 and 14.4 x (1 - 2^-3) = 12.6. */
#define PAST_USE JOB(f1, 0, 1, 100, "framework: f") JOB(g1, 100, 1, 30, "framework: g")
#define RIVALS(first, second) \
    JOB(first, 110, 1, 1, "framework: " #first) JOB(second, 120, 1, 1, "framework: " #second)

Test(policies, fair_share_remembers_and_forgets) {
    static const Worked cases[] = {
        {.why = "a week's half-life forgets little",
         .cluster = AGENT(n, 1),
         .jobs = PAST_USE RIVALS(f, g),
         .set = "scheduler.policy=fair-share",
         .outcome = "g=130 f=131"},
        {.why = "a short one forgets",
         .cluster = AGENT(n, 1),
         .jobs = PAST_USE RIVALS(g, f),
         .set = "scheduler.policy=fair-share scheduler.options.half_life=10s",
         .outcome = "f=130 g=131"},
    };
    EXPECT_WORKED(cases);
}

/* f holds 2 cpus, and leaves (2, 8). As shares of (4, 8), f's next task scores 1/8 + 6/8, and g's,
 * which came first, 2/8 + 1/8. They do not fit together. */
#define PACKING \
    JOB(held, 0, 2, 99, "framework: f") \
    "{id: g, framework: g, submit: 1, duration: 9, resources: {cpus: 2, mem: 1}}," \
    "{id: f, framework: f, submit: 1, duration: 9, resources: {cpus: 1, mem: 6}},"

Test(policies, tetris_trades_fairness_for_packing) {
    static const Worked cases[] = {
        {.why = "the better fit wins",
         .cluster = "{name: n, resources: {cpus: 4, mem: 8}}",
         .jobs = PACKING,
         .set = "scheduler.policy=tetris",
         .outcome = "f=1 g=10"},
        {.why = "unless the richer half sits out",
         .cluster = "{name: n, resources: {cpus: 4, mem: 8}}",
         .jobs = PACKING,
         .set = "scheduler.policy=tetris scheduler.options.fairness=0.5",
         .outcome = "g=1 f=10"},
    };
    EXPECT_WORKED(cases);
}

enum { BUYERS = 12, GOODS = 3 };

typedef struct {
    AllocsimTenant root, tenants[BUYERS];
    double held[BUYERS][GOODS], waiting[BUYERS][GOODS];
} Market;

/* Shares of a cluster, so that none, some or all of its resources are scarce. Some tenants hold the
 * same, and some nothing. */
static void draw_market(Market *market, Random *random) {
    double wanted[GOODS] = {4 * random_unit(random), 4 * random_unit(random),
                            2 * random_unit(random)};
    market->root = (AllocsimTenant){.first_child = market->tenants};
    for (uint32_t i = 0; i < BUYERS; i++) {
        for (size_t r = 0; r < GOODS; r++) {
            market->held[i][r] = 0.02 * random_below(random, 4);
            market->waiting[i][r] = 2 * wanted[r] * random_unit(random) / BUYERS;
        }
        market->tenants[i] =
            (AllocsimTenant){.id = i,
                             .weight = 1 + random_below(random, 2),
                             .held = market->held[i],
                             .waiting = market->waiting[i],
                             .active = true,
                             .parent = &market->root,
                             .next_sibling = i + 1 < BUYERS ? &market->tenants[i + 1] : NULL};
    }
}

/* Each comparison is made with fresh state, and with that which the ones before it have left. */
Test(policies, ceei_compares_tenants_as_their_keys_do) {
    const AllocsimPolicy *ceei = policy_find_builtin("ceei");
    const AllocsimCluster cluster = {
        GOODS, .capacity = (double[]){1, 1, 1}, .steps_per_unit = 1, .revision = 1};
    for (uint64_t seed = 0; seed < 100; seed++) {
        Random random = random_stream(seed, "market");
        Market market;
        draw_market(&market, &random);
        AllocsimState *solved = ceei->create(&cluster);
        AllocsimState *used = ceei->create(&cluster);
        for (const AllocsimTenant *a = market.tenants; a->next_sibling != NULL; a++) {
            const AllocsimTenant *b = a->next_sibling;
            double lead =
                ceei->tenant_key(solved, &cluster, a) - ceei->tenant_key(solved, &cluster, b);
            int sign = (lead > 0) - (lead < 0);
            AllocsimState *fresh = ceei->create(&cluster);
            cr_assert(ceei->compare_tenants(fresh, &cluster, a, b) == sign &&
                          ceei->compare_tenants(used, &cluster, b, a) == -sign,
                      "seed %u, tenant %u", (unsigned)seed, a->id);
            ceei->destroy(fresh);
        }
        ceei->destroy(solved);
        ceei->destroy(used);
    }
}
