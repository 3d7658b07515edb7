/* Gangs, `spread` and `together`. */
#include "runs.h"
#include "support/random_scenario.h"

#define FOUR_NODES REQUESTS "cluster: [{name: n, count: 4, resources: {cpus: 4, mem: 4GB}}]\n"
#define WHOLE_NODES "gang: true, duration: 100, resources: {cpus: 4, mem: 1GB}"

static const char *const schedulers[] = {"requests.scheduler=fair", "requests.scheduler=capacity",
                                         "requests.scheduler=fifo"};

static const char *const two_gangs =
    FOUR_NODES "workload: {jobs: [{id: a, framework: a, tasks: 3, " WHOLE_NODES "},\n"
               "  {id: b, framework: b, tasks: 3, " WHOLE_NODES "}]}";

/* Each is granted two nodes at 0 s, collects them at 1 s and sends its new count at 2 s. Then all
 * is at rest. b keeps one node, is granted two more as a ends at 102 s, and collects them at 103 s.
 */
Test(requests_gangs, the_later_one_gives_way) {
    g_autoptr(Simulated) run = SIMULATE(.text = two_gangs);
    EXPECT_START(run, "a", 2);
    EXPECT_START(run, "b", 103);
}

Test(requests_gangs, that_hoard_deadlock_and_say_so) {
    g_autoptr(Simulated) run = SIMULATE(.text = two_gangs, .set = WORDS("requests.hoard=true"));
    cr_expect_str_eq(simulated_end_reason(run), "stalled");
    EXPECT_REASON(run, "a", wait_cause_text(WAIT_GANG));
    EXPECT_REASON(run, "b", wait_cause_text(WAIT_GANG));
}

/* wide holds three nodes from 1 s, and the fourth once `first` has ended at 101 s. */
Test(requests_gangs, one_that_waits_for_running_tasks_keeps_what_it_has) {
    g_autoptr(Simulated) run =
        SIMULATE(.text = FOUR_NODES "workload: {jobs: [{id: first, " WHOLE_NODES "},\n"
                                    "  {id: wide, tasks: 4, " WHOLE_NODES "},\n"
                                    "  {id: late, submit: 10, tasks: 2, " WHOLE_NODES "}]}");
    EXPECT_START(run, "wide", 102);
    EXPECT_START(run, "late", 203);
}

/* wide gives its three nodes back at 2 s. It asks again at the heartbeat after the recovery. */
Test(requests_gangs, one_that_cannot_fit_withdraws_until_it_can) {
    g_autoptr(Simulated) run =
        SIMULATE(.text = FOUR_NODES "events: [{at: 0, do: fail_agent, agent: n-0},\n"
                                    "  {at: 500, do: recover_agent, agent: n-0}]\n"
                                    "workload: {jobs: [{id: wide, tasks: 4, " WHOLE_NODES "},\n"
                                    "  {id: plain, submit: 10, duration: 5, " ONE_GB "}]}");
    EXPECT_START(run, "plain", 11);
    EXPECT_START(run, "wide", 502);
}

/* It withdraws at 2 s, and would fit from 200 s. It asks again at the heartbeat after 500 s. */
Test(requests_gangs, one_that_has_withdrawn_returns_with_its_framework) {
    g_autoptr(Simulated) run =
        SIMULATE(.text = FOUR_NODES
                 "events: [{at: 0, do: fail_agent, agent: n-0},\n"
                 "  {at: 100, do: deactivate_framework, framework: f},\n"
                 "  {at: 200, do: recover_agent, agent: n-0},\n"
                 "  {at: 500, do: activate_framework, framework: f}]\n"
                 "workload: {jobs: [{id: wide, framework: f, tasks: 4, " WHOLE_NODES "}]}");
    EXPECT_START(run, "wide", 502);
}

/* wide withdraws at 12 s, as the service would never end. One task of that is warned at 10.5 s, is
 * stopped at 20.5 s and saves until 50.5 s. wide has asked again by then, and collects its node. */
Test(requests_gangs, one_that_has_withdrawn_returns_when_a_service_begins_to_save) {
    g_autoptr(Simulated) run =
        SIMULATE(.text =
                     FOUR_NODES "until: 60\ncheckpoint: {save: 30}\n"
                                "requests: {preemption: true, preemption_wait: 10,\n"
                                "  preemption_threshold: 1}\n"
                                "workload: {jobs: [{framework: a, tasks: 3, duration: forever,\n"
                                "    resources: {cpus: 4, mem: 1GB}},\n"
                                "  {id: wide, submit: 10, tasks: 2, " WHOLE_NODES "}]}");
    EXPECT_START(run, "wide", 51);
}

/* The master is placed on the first node, where it leaves no room for the task. */
Test(requests_gangs, a_master_moves_out_of_the_way) {
    g_autoptr(Simulated) run =
        SIMULATE(.text = REQUESTS "requests: {application_master: {mem: 1GB}}\n"
                                  "cluster: [{name: big, resources: {cpus: 4, mem: 4GB}},\n"
                                  "  {name: small, " ONE_GB "}]\n"
                                  "workload: {jobs: [{id: j, " WHOLE_NODES "}]}");
    EXPECT_METRIC(run, "jobs_finished", 1);
}

/* Four run from 1 s, and the other two from 12 s, though one node could hold four. */
Test(requests_gangs, tasks_that_spread_wait_for_a_node_of_their_own) {
    for (size_t i = 0; i < G_N_ELEMENTS(schedulers); i++) {
        g_autoptr(Simulated) run =
            SIMULATE(.text = FOUR_NODES
                     "workload: {jobs: [{tasks: 6, spread: true, duration: 10, " ONE_GB "}]}",
                     .set = WORDS(schedulers[i]));
        EXPECT_METRIC(run, "makespan", 22);
    }
}

/* The small part is granted the first node, which alone can hold the large one. */
Test(requests_gangs, parts_start_together_wherever_they_were_granted) {
    for (size_t i = 0; i < G_N_ELEMENTS(schedulers); i++) {
        g_autoptr(Simulated) run =
            SIMULATE(.text = REQUESTS "cluster: [{name: big, resources: {cpus: 4, mem: 4GB}},\n"
                                      "  {name: small, " ONE_GB "}]\n"
                                      "workload: {jobs: [{together: true, stages: [\n"
                                      "  {duration: 5, " ONE_GB "}, {" WHOLE_NODES "}]}]}",
                     .set = WORDS(schedulers[i]));
        EXPECT_METRIC(run, "jobs_finished", 1);
        cr_expect_eq(simulated_number(run, "tasks.csv", 0, "starting_time"),
                     simulated_number(run, "tasks.csv", 1, "starting_time"));
    }
}

/* No job needs more than three large nodes and a master, or 13 cpus and 13 GB, which the cluster
 * has once the agent is back, and which every limit allows. */
static const char *const contended =
    "stall_after: 2m\n" IGNORE
    "scheduler: {model: requests, policy: <drf|fifo|max-min|sjf|random>}\n"
    "requests: {scheduler: <fair|fair|capacity|capacity|fifo>, matching: <best-fit|id|fits>,\n"
    "  application_master: <none|{mem: 1GB}>, master_share: <0.5|-1>, reservations: <true|false>,\n"
    "  preemption: <false|true>, preemption_wait: 2s, minimum_user_limit: <100|30>,\n"
    "  policy: <none|drf>, locality_delay: <none|1>, assign_multiple: <true|false>,\n"
    "  node_heartbeat: <1s|1s|3s>, app_heartbeat: <1s|1s|2s>, max_running_total: <none|none|3>}\n"
    "cluster:\n"
    "  - {name: a, count: <3|4|7>, resources: {cpus: 4, mem: 4GB}}\n"
    "  - {name: b, count: <1|2>, resources: {cpus: 1, mem: 1GB}}\n"
    "roles:\n"
    "  - {name: p<|, limit: {cpus: 13}|, weight: 3>}\n"
    "  - {name: q<|, limit: {mem: 14GB}|, guarantee: {cpus: 7, mem: 7GB}, user_limit_factor: 2>}\n"
    "events:\n"
    "  - {at: <3|20>, do: <fail_agent|deactivate_agent>, agent: a-1}\n"
    "  - {at: 70, do: recover_agent, agent: a-1}\n"
    "  - {at: 70, do: activate_agent, agent: a-1}\n"
    "  - {at: <2|15>, do: deactivate_framework, framework: w}\n"
    "  - {at: 40, do: activate_framework, framework: w}\n"
    "frameworks: [{name: w}]\n"
    "workload:\n  jobs:\n";
#define PART                                                                                       \
    "duration: <3|7.5|30>, resources: {cpus: <1|2|3|4>, mem: <1|2|4>GB}<||, spread: true><|||, "   \
    "prefer: [a-0]>"
static const char *const contenders[] = {
    "gang: true, tasks: <1|2|3|3>, " PART "}\n",
    "gang: true, tasks: <5|9|12>, duration: 10, " ONE_GB "}\n",
    "together: true, stages: [{" PART "}, {tasks: <1|2>, " PART "}]}\n",
    "stages: [{gang: true, tasks: 3, " PART "}, {gang: true, tasks: 2, delay: <0|5>, " PART "}]}\n",
    "tasks: <1|6>, duration: 10, " ONE_GB "<|, spread: true>}\n",
};

Test(requests_gangs, every_gang_that_fits_runs) {
    for (unsigned seed = 1; seed <= seeds_to_try(40); seed++) {
        Random random = random_stream(seed, "gangs");
        g_autoptr(GString) text = g_string_new(NULL);
        expand(text, &random, contended);
        uint32_t jobs = 2 + random_below(&random, 8);
        for (uint32_t i = 0; i < jobs; i++) {
            expand(text, &random,
                   "  - {submit: <0|0|1.5|9>, framework: <u|v|w>, role: <p/x|p/y|q>, priority: "
                   "<0|0|0|1>, ");
            expand(text, &random, contenders[random_below(&random, G_N_ELEMENTS(contenders))]);
        }
        g_autoptr(Simulated) quick = SIMULATE(.text = text->str, .log_events = true);
        cr_assert_eq(simulated_metric(quick, "jobs_finished"), jobs, "seed %u:\n%s", seed,
                     text->str);
        g_autoptr(Simulated) plain = SIMULATE(.text = text->str, .log_events = true,
                                              .no_shortcuts = true, .no_verify = true);
        cr_assert_null(simulated_difference(quick, plain), "seed %u:\n%s", seed, text->str);
    }
}
