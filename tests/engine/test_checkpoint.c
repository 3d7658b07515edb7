/* What a preempted task keeps, and what that costs, in every model. */
#include "models/queue/worked.h"

#define COSTS "checkpoint: {save: 3s, restore: 2s}\n"
#define BY_PRIORITY "queue: {preemption: true}\n"
#define LOW_THEN_HIGH JOB(a, 0, 1, 100, "") JOB(b, 10, 1, 5, "priority: 1")

Test(checkpoint, under_the_queue_model) {
    static const Worked cases[] = {
        {"off by default", AGENT(n, 1), LOW_THEN_HIGH, BY_PRIORITY, NULL,
         .outcome = "a>115 preempted_seconds.cpus:10 overhead_seconds.cpus:0"},
        {"it spends no attempt", AGENT(n, 1), LOW_THEN_HIGH,
         BY_PRIORITY "checkpoint: true\nmax_attempts: 1", NULL,
         .outcome = "a>105 preempted_seconds.cpus:0"},
        /* a saves until 13, b runs until 18, and a restores until 20 with 90 s to go. */
        {"costs, by priority", AGENT(n, 1), LOW_THEN_HIGH, BY_PRIORITY COSTS, NULL,
         .outcome = "b=13 a>110 overhead_seconds.cpus:5 used_seconds.cpus:110"},
        {"costs, by policy", AGENT(n, 1), LOW_THEN_HIGH, "queue: {preemption: policy}\n" COSTS,
         NULL, .outcome = "b=13 a>110 overhead_seconds.cpus:5"},
        {"one cost set over `true`", AGENT(n, 1), LOW_THEN_HIGH, BY_PRIORITY "checkpoint: true",
         "checkpoint.save=3", .outcome = "b=13 a>108"},
        {"a loss falls back to the last stop", AGENT(n, 1), LOW_THEN_HIGH,
         BY_PRIORITY COSTS
         "events: [{at: 50, do: fail_agent, agent: n}, {at: 60, do: recover_agent, agent: n}]",
         NULL, .outcome = "a>152 lost_seconds.cpus:30 overhead_seconds.cpus:7"},
        {"a save that is cut short saves nothing", AGENT(n, 1), LOW_THEN_HIGH,
         BY_PRIORITY COSTS
         "events: [{at: 11, do: fail_agent, agent: n}, {at: 20, do: recover_agent, agent: n}]",
         NULL, .outcome = "b=20 a>125 lost_seconds.cpus:10 overhead_seconds.cpus:1"},
        {"work away from `prefer` counts less", AGENT(n, 1) AGENT(m, 0.5),
         JOB(a, 0, 1, 100, "prefer: [m]") JOB(b, 10, 1, 5, "priority: 1"),
         BY_PRIORITY "checkpoint: true\nremote_slowdown: 2", NULL, .outcome = "a>205"},
        /* a has 50 s left when b ends, and so ends before the head can start at 120. */
        {"backfilling counts on progress", AGENT(n, 3),
         JOB(x, 0, 2, 120, "priority: 5") JOB(a, 0, 1, 100, "") JOB(b, 50, 1, 5, "priority: 2")
             JOB(head, 51, 3, 5, "priority: 1"),
         "queue: {preemption: true, backfill: easy}\ncheckpoint: true", NULL,
         .outcome = "a>105 head=120"},
    };
    EXPECT_WORKED(cases);
}

Test(checkpoint, a_preemptor_waits_for_its_own_victims) {
    for (int by_policy = 0; by_policy < 2; by_policy++) {
        const char *set = by_policy ? "queue.preemption=policy" : "queue.preemption=true";
        const Worked cases[] = {
            {"it takes no more in the meantime", AGENT(n, 3),
             JOB(a, 0, 1, 100, "tasks: 3") JOB(b, 10, 1, 50, "priority: 1") JOB(c, 11, 1, 5, ""),
             COSTS, set, .outcome = "b=13 tasks_preempted:1"},
            {"each of its tasks has its own at once", AGENT(n, 3),
             JOB(a, 0, 1, 100, "tasks: 3") JOB(b, 10, 1, 5, "priority: 1, tasks: 2"), COSTS, set,
             .outcome = "b>18 tasks_preempted:2"},
            {"nobody takes the free room that it counts on", AGENT(n, 2),
             JOB(a, 0, 1, 100, "") JOB(b, 10, 2, 5, "priority: 1") JOB(c, 11, 1, 50, ""), COSTS,
             set, .outcome = "b=13 c=18 tasks_preempted:1"},
        };
        EXPECT_WORKED(cases);
    }
}

/* One of a's two tasks is stopped once, whenever the model gets round to it. */
static void expect_one_resumed(const char *text) {
    g_autoptr(Simulated) run = SIMULATE(.text = text);
    cr_expect_eq(simulated_metric(run, "jobs_unfinished"), 0);
    cr_expect_eq(simulated_metric(run, "tasks_preempted"), 1);
    cr_expect_eq(simulated_metric(run, "overhead_seconds.cpus"), 3 + 2);
    cr_expect_eq(simulated_metric(run, "used_seconds.cpus@framework:f"), 2 * 100 + 3 + 2);
}

#define TWO_AGENTS                                                                                 \
    COSTS "max_attempts: 1\ncluster: [{name: n, count: 2, resources: {cpus: 1, mem: 1GB}}]\n"      \
          "workload: {jobs: [{framework: f, tasks: 2, duration: 100, resources: {cpus: 1, mem: "   \
          "1GB}}"

Test(checkpoint, under_the_other_models) {
    expect_one_resumed(TWO_AGENTS
                       ", {framework: g, submit: 10, duration: 5, sbatch: -p high}]}\n"
                       "scheduler: {model: slurm}\n"
                       "slurm: {set: {PreemptType: partition_prio, PreemptMode: requeue},\n"
                       "        partitions: [{name: low, default: true}, {name: high, tier: 2}]}");
    expect_one_resumed(TWO_AGENTS
                       "]}\nscheduler: {model: offers}\nframeworks: [{name: f, drain: true}]\n"
                       "events: [{at: 10, do: maintenance, agent: n-0, start: 50, duration: 5}]");
    expect_one_resumed(
        TWO_AGENTS ", {framework: g, submit: 10, duration: 5, resources: {cpus: 1, mem: 1GB}}]}\n"
                   "scheduler: {model: requests}\nrequests: {scheduler: fair, preemption: true, "
                   "application_master: none, preemption_threshold: 1}");
}

#define LEND(time, what) "{at: " #time ", do: update_agent, agent: n, revocable: " what "},"
#define LEND_AGAIN(time) LEND(time, "{cpus: 2}")
#define REVOCABLE(events)                                                                          \
    COSTS "offers: {capabilities: [revocable]}\nevents: [" LEND(10, "{}") events "]"

Test(checkpoint, a_revoked_task_saves) {
    static const char node[] = "{name: n, resources: {cpus: 1}, revocable: {cpus: 2}}";
    static const Worked cases[] = {
        /* It saves until 13, and from 20 restores for 2 s and has 90 s to go. */
        {"on what it holds", node, JOB(a, 0, 2, 100, ""), REVOCABLE(LEND_AGAIN(20)),
         "scheduler.model=offers",
         .outcome = "a>112 overhead_seconds.cpus:10 used_seconds.cpus:210"},
        {"which nobody else gets", node, JOB(a, 0, 2, 100, "") JOB(b, 11, 2, 1, "priority: 1"),
         REVOCABLE(LEND_AGAIN(20)), "scheduler.model=offers", .outcome = "b=20"},
        {"unless it is lent again", node, JOB(a, 0, 2, 100, ""), REVOCABLE(LEND_AGAIN(11)),
         "scheduler.model=offers", .outcome = "a>105"},
        {"a failure spoils the save", node, JOB(a, 0, 2, 100, ""),
         REVOCABLE("{at: 12, do: fail_agent, agent: n}, {at: 15, do: recover_agent, agent: "
                   "n}," LEND_AGAIN(20)),
         "scheduler.model=offers", .outcome = "a>120 tasks_lost:1"},
    };
    EXPECT_WORKED(cases);
}

Test(checkpoint, explain_tells_of_it) {
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "s.yaml",
                  COSTS "scheduler: {model: queue, policy: srtf}\ncluster: [" AGENT(
                      n, 1) "]\nworkload: {jobs: [" LOW_THEN_HIGH "]}");
    g_autoptr(Invocation) victim = invoke_in(folder, WORDS("explain", "s.yaml", "--job", "a"));
    static const char *const lines[] = {
        "10s  1 task stopped, and began to save, on n",
        "13s  1 task preempted, with progress kept, on n",
        "18s  1 task resumed on n, with 10s done; restoring takes 2s"};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        cr_expect_not_null(strstr(victim->out, lines[i]), "%s", victim->out);
    g_autoptr(Invocation) preemptor = invoke_in(folder, WORDS("explain", "s.yaml", "--job", "b"));
    cr_expect_not_null(strstr(preemptor->out, "waited 3s: tasks that it preempted are saving"),
                       "%s", preemptor->out);
}

Test(estimate_factor, changes_what_the_policy_believes_and_not_the_work) {
    static const Worked cases[] = {
        /* At 60, a seems to have 50 - 60 s left, and then 200 - 60, against b's 15 and then 100. */
        {"too low", AGENT(n, 1), JOB(a, 0, 1, 100, "") JOB(b, 60, 1, 30, ""), NULL,
         "scheduler.policy=srtf workload.estimate_factor=0.5", .outcome = "b=100 b>130"},
        {"too high", AGENT(n, 1), JOB(a, 0, 1, 100, "") JOB(b, 60, 1, 50, ""), NULL,
         "scheduler.policy=srtf workload.estimate_factor=2", .outcome = "b=60 a>150"},
    };
    EXPECT_WORKED(cases);
    /* With exact estimates, sjf has the least mean wait of all orders of jobs that come at once. */
    const char *text = "scheduler: {model: queue, policy: sjf}\ncluster: [" AGENT(
        n, 1) "]\n"
              "workload: {generate: [{jobs: 50, interarrival: 0, duration: {uniform: [1, 9]}, "
              "resources: {cpus: 1}}]}";
    g_autoptr(Simulated) exact = SIMULATE(.text = text);
    g_autoptr(Simulated) noisy =
        SIMULATE(.text = text,
                 .set = WORDS("workload.estimate_factor={lognormal: {median: 1, sigma: 1}}"));
    cr_expect_gt(simulated_metric(noisy, "mean_wait"), simulated_metric(exact, "mean_wait"));
    cr_expect_eq(simulated_metric(noisy, "makespan"), simulated_metric(exact, "makespan"));
}

/* So many finishes are cancelled at once that the calendar is filtered, and the 200 that stand must
 * survive it. `a` saves from 10 to 13, `b` runs until 18, and `a` restores for 2 s and has 90 s to
 * go. */
Test(checkpoint, of_a_wide_gang) {
    static const Worked cases[] = {
        {"beside other tasks", "{name: n, resources: {cpus: 3200}}",
         JOB(c, 0, 1, 50, "tasks: 200, priority: 2") JOB(a, 0, 1, 100, "tasks: 3000, gang: true")
             JOB(b, 10, 1, 5, "priority: 1"),
         COSTS BY_PRIORITY, .outcome = "a>110 b>18 c>50 tasks_preempted:3000"},
    };
    EXPECT_WORKED(cases);
}
