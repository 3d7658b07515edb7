/* What no recorded case shows: the queue in time, grace periods, quotas and gangs. */
#include "support/simulate.h"
#include "support/timeline.h"

#include <criterion/criterion.h>

#define MODEL "scheduler.model=kubernetes"
#define UNEVEN "cluster: [{name: a, resources: 'cpus:4'}, {name: b, resources: 'cpus:2'}]\n"

/* clang-format off */
Test(kubernetes, queue) {
    static const Timeline cases[] = {
        {"a parked pod blocks nobody",
         ONE JOBS JOB("x", "1", "duration: 10") JOB("big", "2", "submit: 1, duration: 5")
         JOB("small", "1", "submit: 2, duration: 3"),
         "small@a:2-5 x@a:0-10 big@a:10-15"},
        /* `old` fails again at 330 s, which puts it behind `new`, which failed at 100 s. */
        {"a retry after five minutes resets the time in the queue",
         ONE JOBS JOB("x", "2", "duration: 400") JOB("old", "2", "submit: 1, duration: 5")
         JOB("new", "2", "submit: 100, duration: 5"),
         "x@a:0-400 new@a:400-405 old@a:405-410"},
        {"before that retry the older goes first",
         ONE JOBS JOB("x", "2", "duration: 330") JOB("old", "2", "submit: 1, duration: 5")
         JOB("new", "2", "submit: 100, duration: 5"),
         "x@a:0-330 old@a:330-335 new@a:335-340"},
        /* `high` failed half a second ago. */
        {"a pod that is backing off comes after the others, whatever its priority",
         "kubernetes: {preemption: false}\n" ONE JOBS JOB("x", "2", "duration: 10")
         JOB("low", "2", "submit: 1, duration: 5")
         JOB("high", "2", "submit: 9.5, duration: 5, priority: 9"),
         "x@a:0-10 low@a:10-15 high@a:15-20"},
        {"an idle scheduler does not wait for the back-off",
         ONE JOBS JOB("x", "2", "duration: 10") JOB("y", "2", "submit: 9.5, duration: 5"),
         "x@a:0-10 y@a:10-15"},
        /* It fails at 0, 2 and 5, for back-offs of 1, 2 and 4 s, each seen a second later. */
        {"unless it is told to",
         "kubernetes: {pop_from_backoff: false}\n" ONE JOBS JOB("x", "1", "duration: 6")
         JOB("p", "0.5", "duration: 1") JOB("q", "0.5", "duration: 3") JOB("y", "2", "duration: 5"),
         "p@a:0-1 q@a:0-3 x@a:0-6 y@a:10-15"},
        {"a policy that is named gives the order",
         "scheduler: {policy: sjf}\n" ONE JOBS JOB("x", "2", "duration: 10")
         JOB("long", "2", "submit: 1, duration: 9") JOB("short", "2", "submit: 9.5, duration: 1"),
         "x@a:0-10 short@a:10-11 long@a:11-20"},
        /* `y` fails at 1 s, and its back-off of 1 s is seen to have ended at 3 s. */
        {"under a policy too, a pod backs off if its only victims are on nodes that it may not use",
         "scheduler: {policy: sjf}\nkubernetes: {pop_from_backoff: false}\n"
         "cluster: [{name: a, resources: 'cpus:2'}, {name: b, resources: 'cpus:2', attributes: {ssd: true}}]\n"
         JOBS JOB("x", "2", "duration: 2, priority: 5, require: {ssd: true}") JOB("low", "2", "duration: 9")
         JOB("y", "2", "submit: 1, duration: 5, priority: 5, require: {ssd: true}"),
         "x@b:0-2 y@b:3-8 low@a:0-9"},
        {"a new node wakes a pod that its selector kept off all others",
         ONE JOBS JOB("x", "1", "duration: 5, require: {ssd: true}")
         EVENTS EVENT("at: 7, do: add_agent, name: b, resources: 'cpus:2', attributes: {ssd: true}"),
         "x@b:7-12"},
    };
    expect_timelines(cases, G_N_ELEMENTS(cases), WORDS(MODEL));
}

Test(kubernetes, preemption) {
    static const Timeline cases[] = {
        {"a victim keeps its room for 30 s",
         ONE JOBS JOB("v", "2", "duration: 100") JOB("p", "2", "submit: 5, duration: 10, priority: 5"),
         "v@a:0-35! p@a:35-45 v@a:45-145"},
        {"or for no time",
         "kubernetes: {grace_period: 0}\n" ONE JOBS JOB("v", "2", "duration: 100")
         JOB("p", "2", "submit: 5, duration: 10, priority: 5"),
         "v@a:0-5! p@a:5-15 v@a:15-115"},
        {"a task that is not preemptible is safe",
         ONE JOBS JOB("v", "2", "duration: 100, preemptible: false")
         JOB("p", "2", "submit: 5, duration: 10, priority: 5"),
         "v@a:0-100 p@a:100-110"},
        {"the nominee's room is held against an equal priority",
         ONE JOBS JOB("v", "1", "duration: 100") JOB("p", "2", "submit: 5, duration: 10, priority: 5")
         JOB("e", "1", "submit: 6, duration: 1, priority: 5"),
         "v@a:0-35! p@a:35-45 e@a:45-46 v@a:45-145"},
        {"but not against a higher one",
         ONE JOBS JOB("v", "1", "duration: 100") JOB("p", "2", "submit: 5, duration: 10, priority: 5")
         JOB("h", "1", "submit: 6, duration: 1, priority: 6"),
         "h@a:6-7 v@a:0-35! p@a:35-45 v@a:45-145"},
        {"a nominee takes another node that comes free",
         TWO JOBS JOB("x", "2", "duration: 10, priority: 9, prefer: b") JOB("v", "2", "duration: 100")
         JOB("p", "2", "submit: 5, duration: 50, priority: 5"),
         "x@b:0-10 v@a:0-35! p@b:10-60 v@a:35-135"},
        {"a higher pod takes over the victims and the node",
         ONE JOBS JOB("v", "2", "duration: 100") JOB("p", "2", "submit: 5, duration: 10, priority: 5")
         JOB("h", "2", "submit: 6, duration: 10, priority: 6"),
         "v@a:0-35! h@a:35-45 p@a:45-55 v@a:55-155"},
        {"each pod of a stage preempts for itself",
         ONE JOBS JOB("v", "1", "tasks: 2, duration: 100")
         JOB("p", "1", "tasks: 2, submit: 5, duration: 10, priority: 5"),
         "v@a:0-35! v@a:0-35! p@a:35-45 p@a:35-45 v@a:45-145 v@a:45-145"},
    };
    expect_timelines(cases, G_N_ELEMENTS(cases), WORDS(MODEL));
}

Test(kubernetes, plain_tasks) {
    static const Timeline cases[] = {
        /* Of a's cpus 75% would be left, and of b's 50%. */
        {"least-allocated", UNEVEN JOBS JOB("x", "1", "duration: 5"), "x@a:0-5"},
        {"most-allocated",
         "kubernetes: {scoring: most-allocated}\n" UNEVEN JOBS JOB("x", "1", "duration: 5"), "x@b:0-5"},
        {"prefer outweighs that", UNEVEN JOBS JOB("x", "1", "duration: 5, prefer: b"), "x@b:0-5"},
        {"spread", UNEVEN JOBS JOB("x", "0.1", "tasks: 3, durations: [5, 6, 7], spread: true"),
         "x@a:0-5 x@b:0-6 x@a:5-12"},
        {"a task takes a pod slot",
         "cluster: [{name: a, resources: 'cpus:8;pods:1'}]\n" JOBS JOB("x", "1", "tasks: 2, duration: 5"),
         "x@a:0-5 x@a:5-10"},
        {"a limit holds pods back, and refuses one that exceeds it",
         "roles: [{name: r, limit: {cpus: 1}}]\n" ONE JOBS JOB("x", "1", "role: r, tasks: 2, duration: 5")
         JOB("y", "2", "role: r, duration: 5"),
         "x@a:0-5 x@a:5-10 | y:a task exceeds its role's limit"},
        {"a pod preempts for no more than its limit lets it start",
         "roles: [{name: r, limit: {cpus: 1}}]\n" ONE JOBS JOB("v", "1", "duration: 100")
         JOB("w", "1", "submit: 1, duration: 100")
         JOB("p", "1", "role: r, tasks: 2, submit: 5, duration: 10, priority: 5")
         "kubernetes: {grace_period: 0}\nmax_attempts: 1\n",
         "w@a:1-5! p@a:5-15 p@a:15-25 v@a:0-100 | w:a task used up its max_attempts"},
    };
    expect_timelines(cases, G_N_ELEMENTS(cases), WORDS(MODEL));
}

Test(kubernetes, gangs) {
    static const Timeline cases[] = {
        {"a gang holds nothing while it waits",
         ONE JOBS JOB("x", "1", "duration: 10") JOB("g", "1", "submit: 1, tasks: 2, gang: true, duration: 5")
         JOB("y", "1", "submit: 2, duration: 3"),
         "y@a:2-5 x@a:0-10 g@a:10-15 g@a:10-15"},
        {"it preempts if all of it then fits",
         ONE JOBS JOB("v", "1", "duration: 100")
         JOB("g", "1", "submit: 5, tasks: 2, gang: true, duration: 10, priority: 5"),
         "v@a:0-35! g@a:35-45 g@a:35-45 v@a:45-145"},
        {"and otherwise does not",
         ONE JOBS JOB("v", "1", "duration: 90") JOB("x", "1", "duration: 100, priority: 9")
         JOB("g", "1", "submit: 5, tasks: 2, gang: true, duration: 10, priority: 5"),
         "v@a:0-90 x@a:0-100 g@a:100-110 g@a:100-110"},
        /* By the scores the small pod would go to a, and leave the large one no node. */
        {"unlike pods are packed",
         UNEVEN JOBS " - {id: g, together: true, stages: [{duration: 5, resources: {cpus: 1}},"
         " {duration: 6, resources: {cpus: 4}}]}\n",
         "g@b:0-5 g@a:0-6"},
    };
    expect_timelines(cases, G_N_ELEMENTS(cases), WORDS(MODEL));
}
/* clang-format on */

#define MANY_NODES                                                                                 \
    "cluster: [{name: n, count: 250, resources: 'cpus:4'}]\n" JOBS JOB("x", "1",                   \
                                                                       "tasks: 3, duration: 5")

/* 120 of 250 nodes are scored: the third search takes 240 to 249, and 0 to 109. */
Test(kubernetes, each_search_goes_on_from_the_last) {
    g_autoptr(Simulated) run =
        SIMULATE(.text = MANY_NODES, .set = WORDS(MODEL), .log_events = true);
    cr_assert_eq(simulated_rows(run, "events.csv"), 360);
    for (size_t row = 0; row < 360; row++) {
        g_autofree char *wanted = g_strdup_printf("n-%zu", row % 250);
        cr_expect_str_eq(simulated_cell(run, "events.csv", row, "agent"), wanted);
    }
}

Test(kubernetes, ties_are_drawn_by_the_seed) {
    g_autoptr(Simulated) one = SIMULATE(.text = MANY_NODES, .set = WORDS(MODEL, "seed=1"));
    g_autoptr(Simulated) two = SIMULATE(.text = MANY_NODES, .set = WORDS(MODEL, "seed=2"));
    cr_expect_str_neq(simulated_file(one, "tasks.csv"), simulated_file(two, "tasks.csv"));
}

Test(kubernetes, explain_counts_the_nodes_that_each_filter_refused) {
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "s.yaml",
                  "scheduler: {model: kubernetes}\n"
                  "cluster: [{name: a, resources: 'cpus:2', attributes: {ssd: true}},"
                  " {name: b, count: 2, resources: 'cpus:2'}]\n" JOBS JOB(
                      "x", "2", "duration: 10, require: {ssd: true}")
                      JOB("y", "1", "submit: 1, duration: 5, require: {ssd: true}"));
    g_autoptr(Invocation) told = invoke_in(folder, WORDS("explain", "s.yaml", "--job", "y"));
    cr_expect_not_null(strstr(told->out, "0/3 nodes are available: 1 Insufficient cpu, 2 node(s) "
                                         "didn't match Pod's node affinity/selector"),
                       "%s%s", told->out, told->err);
    cr_expect_not_null(strstr(told->out, "started on a (the only feasible node)"), "%s", told->out);
}

#define NODE(name, zone, cpus)                                                                     \
    "- {kind: Node, metadata: {name: " name ", labels: {zone: " zone "}},"                         \
    " status: {allocatable: {cpu: " cpus ", pods: 9}}}\n"
#define POD(name, app, second, spec)                                                               \
    "- {kind: Pod, metadata: {name: " name ", creationTimestamp: '2025-01-01T00:00:0" second "Z'," \
    " labels: {app: " app "}, ownerReferences: [{kind: Job, name: j, controller: true}]},"         \
    " spec: {terminationGracePeriodSeconds: 0, " spec                                              \
    " containers: [{name: c, resources: {requests: {cpu: 2}}}]}}\n"
#define AGAINST_W "topologyKey: zone, labelSelector: {matchLabels: {app: w}}"

static Simulated *simulate_dump(const char *items) {
    g_autoptr(Scratch) folder = scratch_new();
    g_autofree char *dump = g_strconcat("kind: List\nitems:\n", items, NULL);
    scratch_write(folder, "dump.yaml", dump);
    scratch_write(folder, "s.yaml",
                  "cluster: [{path: dump.yaml, format: kubernetes}]\n"
                  "workload: {traces: [{path: dump.yaml, format: kubernetes}]}\n");
    g_autofree char *path = g_build_filename(folder, "s.yaml", NULL);
    return SIMULATE(.file = path, .set = WORDS(MODEL, "checkpoint=true"));
}

/* Were the replacement to go first, it could take the zone's other node, and be evicted again. */
/* clang-format off */
Test(kubernetes, a_nominee_goes_before_the_replacement_of_its_victim) {
    g_autoptr(Simulated) run = simulate_dump(
        NODE("a", "z", "2") NODE("b", "z", "2") POD("v", "w", "0", "nodeName: a,")
        POD("p", "p", "5", "priority: 9, affinity: {podAntiAffinity:"
            " {requiredDuringSchedulingIgnoredDuringExecution: [{" AGAINST_W "}]}},"));
    cr_expect_eq(simulated_metric(run, "tasks_preempted"), 1);
    cr_expect_eq(simulated_job(run, "p", "waiting_time"), 0);
}

/* `p` needs zone z to have one pod of `w` at most. Whenever it evicts one, another starts there. */
Test(kubernetes, preemption_that_goes_in_a_circle_ends) {
    g_autoptr(Simulated) run = simulate_dump(
        NODE("a", "z", "2") NODE("b", "z", "2") NODE("c", "z", "2") NODE("small", "other", "1")
        POD("u", "w", "0", "") POD("v", "w", "0", "") POD("w", "w", "5", "")
        POD("p", "p", "5", "priority: 9, topologySpreadConstraints:"
            " [{maxSkew: 1, whenUnsatisfiable: DoNotSchedule, " AGAINST_W "}],"));
    cr_expect_eq(simulated_metric(run, "tasks_preempted"), 100);
}

/* Node c has room all along, and by 70 s the tasks that end there have woken the others often
 * enough for the backlog. Each must start as soon as a node that it may use has room. */
Test(kubernetes, pods_that_long_wait_for_some_nodes_start_when_one_has_room) {
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "dump.yaml", "kind: List\nitems:\n"
        POD("on-a", "p", "0", "nodeSelector: {zone: a},")
        POD("on-b", "p", "0", "nodeSelector: {zone: b},")
        POD("on-d", "p", "0", "nodeSelector: {zone: d},"));
    scratch_write(folder, "s.yaml",
        "cluster:\n"
        "- {name: a, resources: 'cpus:3;pods:9', attributes: {zone: a}}\n"
        "- {name: b, resources: 'cpus:3;pods:9', attributes: {zone: b}}\n"
        "- {name: c, resources: 'cpus:4;pods:9', attributes: {zone: c}}\n"
        "- {name: d, resources: 'cpus:1;pods:9', attributes: {zone: d}}\n"
        "events: [{at: 300, do: update_agent, agent: c, attributes: {zone: d}}]\n"
        "workload:\n  traces: [{path: dump.yaml, format: kubernetes}]\n  jobs:\n"
        "  - {resources: 'cpus:2', duration: 200, priority: 1, require: {zone: a}}\n"
        "  - {resources: 'cpus:3', duration: 100, priority: 1, require: {zone: b}}\n"
        "  - {resources: 'cpus:1', duration: 10, tasks: 7, spread: true, require: {zone: c}}\n"
        "  - {id: plain, resources: 'cpus:1', duration: 5, require: {zone: b}}\n");
    g_autofree char *path = g_build_filename(folder, "s.yaml", NULL);
    g_autoptr(Simulated) run = SIMULATE(.file = path, .set = WORDS(MODEL));
    cr_expect(run->fired & SHORTCUT_BIT(SHORTCUT_BACKLOG));
    cr_expect_eq(simulated_job(run, "plain", "waiting_time"), 100);
    cr_expect_eq(simulated_job(run, "on-b", "waiting_time"), 100);
    cr_expect_eq(simulated_job(run, "on-a", "waiting_time"), 200);
    cr_expect_eq(simulated_job(run, "on-d", "waiting_time"), 300);
}

Test(kubernetes, a_bound_pod_overbooks_its_node_until_enough_are_evicted) {
    g_autoptr(Simulated) run = simulate_dump(
        NODE("a", "z", "2") POD("u", "w", "0", "nodeName: a,") POD("v", "w", "1", "nodeName: a,")
        POD("p", "p", "5", "priority: 9,"));
    cr_expect_eq(simulated_job(run, "v", "waiting_time"), 0);
    cr_expect_not_null(strstr(run->warnings->str, "pod 'v' is bound to node 'a'"));
    cr_expect_eq(simulated_metric(run, "tasks_preempted"), 2);
    cr_expect_eq(simulated_job(run, "p", "waiting_time"), 0);
}
/* clang-format on */
