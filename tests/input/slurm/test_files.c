/* slurm.conf, scontrol's listings and sacctmgr's dump, as a scenario names them. */
#include "support/simulate.h"
#include "support/trace_sample.h"

#include <criterion/criterion.h>
#include <math.h>
#include <string.h>

#define SLURM "scheduler: {model: slurm}\nslurm: {conf: slurm.conf}\n"
#define ACCOUNTS "scheduler: {model: slurm}\nslurm: {conf: slurm.conf, accounts: dump}\n"
#define JOBS(...) "workload: {jobs: [" __VA_ARGS__ "]}\n"
#define ONE_JOB JOBS("{duration: 1, sbatch: -n1}")
#define ONE_NODE "NodeName=n1 CPUs=4 RealMemory=4000\nPartitionName=p Nodes=n1 Default=YES\n"
#define LIMITED "AccountingStorageEnforce=limits,qos\nDefMemPerCPU=1\n" ONE_NODE

/* `files` has names and texts by turns. */
static Simulated *run(const char *scenario, const char *const *files, const char *const *set) {
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "s.yaml", scenario);
    for (; *files != NULL; files += 2) scratch_write(folder, files[0], files[1]);
    g_autofree char *path = g_build_filename(folder, "s.yaml", NULL);
    return SIMULATE(.file = path, .set = set, .may_fail = true);
}

static Simulated *run_well(const char *scenario, const char *const *files, const char *const *set) {
    Simulated *it = run(scenario, files, set);
    cr_assert_null(it->error, "%s", it->error != NULL ? it->error->message : "");
    return it;
}

static void expect_error(Simulated *it, const char *place, const char *words) {
    cr_assert_not_null(it->error, "no error with '%s'", words);
    cr_expect(strstr(it->error->message, place) && strstr(it->error->message, words), "%s",
              it->error->message);
    simulated_free(it);
}

static Reading *converted(const char *conf) {
    return sample_converted((Sample){.text = conf, .name = "slurm.conf"});
}

Test(slurm_conf, reads_a_file_as_sites_write_it) {
    g_autoptr(Simulated) it = run_well(
        SLURM JOBS("{id: a, duration: 1, sbatch: -p gpu --gres=gpu:a100:3}, "
                   "{id: b, duration: 1, sbatch: -t 61}, {id: c, duration: 1, sbatch: -p off}"),
        WORDS("slurm.conf",
              "\xef\xbb\xbf# Site\r\nClusterName=hpc\r\nSlurmctldHost=head(10.0.0.1)\r\n"
              "MailProg=\"/bin/my mail\" SlurmdDebug = info # \\\r\n"
              "enforcepartlimits=all\r\nINCLUDE /etc/slurm/%c/nodes.conf\r\n"
              "NodeSet=fast Feature=nvlink\r\nPartitionName=DEFAULT MaxTime=1:00:00\r\n"
              "partitionname=cpu nodes=r[1-2]n[09-10],old default=yes\r\n"
              "PartitionName=gpu \\\r\n   Nodes=fast\r\nPartitionName=off Nodes=\"\"",
              "hpc/nodes.conf",
              "NodeName=DEFAULT Sockets=2 CoresPerSocket=4 ThreadsPerCore=2 RealMemory=9000\n"
              "NodeName=r[2,1]n[09-10] MemSpecLimit=1000 CoreSpecCount=1\n"
              "NodeName=old State=DRAIN Reason=\"bad \\#2 disk\"\n"
              "NodeName=g10,g9 CPUs=8 Gres=gpu:a100:4,fpga:1 Features=nvlink,ib\n"),
        NULL);
    /* By name. g counts its 8 cores, and r has 16 threads less the 2 of one core. */
    cr_expect_str_eq(simulated_file(it, "agents.csv"),
                     "agent,rack,cpus,mem,gpus,fpga\n"
                     "g9,default-rack,8,9000,4,1\ng10,default-rack,8,9000,4,1\n"
                     "r1n09,default-rack,14,8000,0,0\nr1n10,default-rack,14,8000,0,0\n"
                     "r2n09,default-rack,14,8000,0,0\nr2n10,default-rack,14,8000,0,0\n");
    cr_expect_str_eq(simulated_cell(it, "tasks.csv", 0, "agent"), "g9");
    cr_expect_eq(simulated_metric(it, "jobs_rejected"), 2);
    cr_expect(strstr(it->warnings->str, "nodes.conf:3:1: left out 1 of the nodes"));
}

Test(slurm_conf, scontrol_shows_the_same_cluster) {
    g_autoptr(Reading) shown = converted(
        "Configuration data as of 2024-03-01T12:00:00\nBOOT_TIME               = "
        "2024-03-01T09:00:00\n"
        "Epilog                  = (null)\nMessageTimeout          = 10 sec\nPrologFlags   = \n"
        "CompleteWait            = 0 sec\nMaxArraySize  = 1001\nMaxJobCount  = 10000\n"
        "JobSubmitPlugins        = (null)\nSuspendTime  = INFINITE\n"
        "SchedulerParameters     = bf_window=60,nohold_on_prolog_fail\n"
        "SlurmctldHost[0]        = head(10.0.0.1)\n\nCgroup Support Configuration:\n"
        "ConstrainCores          = yes\n\nSlurmctld(primary) at head is UP\n"
        "NodeName=n1 Arch=x86_64 CoresPerSocket=2 \n   CPUAlloc=0 CPUTot=4 CPULoad=0.01\n"
        "   AvailableFeatures=(null)\n   Gres=gpu:2(S:0,1)\n   OS=Linux 6.1.0 #1 SMP\n"
        "   RealMemory=4000 Sockets=2 Boards=1\n   State=IDLE+POWERED_DOWN ThreadsPerCore=1\n"
        "   CfgTRES=cpu=4,mem=4000M\n   AllocTRES=\n   Comment=a \"spare one\n\n"
        "NodeName=n2 CoresPerSocket=2 CPUAlloc=4 CPUTot=4 Gres=gpu:2 AllocTRES= RealMemory=4000 "
        "Sockets=2 State=ALLOCATED\n"
        "PartitionName=p\n   AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL\n   Default=YES "
        "QoS=N/A\n"
        "   DefaultTime=NONE GraceTime=0 MaxNodes=UNLIMITED MaxTime=02:00:00 MinNodes=0 LLN=NO\n"
        "   Nodes=n[1-2]\n   RootOnly=NO State=UP TotalCPUs=8 SelectTypeParameters=NONE\n");
    cr_assert_null(shown->error, "%s", shown->error);
    expect_read(converted("SchedulerParameters=bf_window=60\n"
                          "NodeName=n[1-2] CPUs=4 RealMemory=4000 Gres=gpu:2\n"
                          "PartitionName=p Nodes=n[1-2] Default=YES MaxTime=120\n"),
                shown->read->str);
}

Test(slurm_conf, refuses_by_name_what_is_not_modelled) {
    static const char *const cases[][3] = {
        {"TopologyPlugin=topology/tree", "TopologyPlugin", "topology"},
        {"Licenses=matlab:4", "Licenses", "licenses"},
        {"PartitionName=q Nodes=n1 OverSubscribe=FORCE:4", "OverSubscribe", "oversubscription"},
        {"PreemptMode=SUSPEND,GANG", "PreemptMode", "suspension"},
        {"ReservationName=m StartTime=now\n   Nodes=n1", "ReservationName", "slurm_reservations"},
        {"PartitionName=q Nodes=n1 Alternate=p", "Alternate", "slurm_options"},
        {"PartitionName=q Nodes=n1 RootOnly=YES", "RootOnly", "slurm_options"},
        {"PartitionName=q Nodes=n1 AllowGroups=staff", "AllowGroups", "slurm_options"},
        {"JobSubmitPlugins=lua", "JobSubmitPlugins", "slurm_options"},
        {"CliFilterPlugins=cli_filter/lua", "CliFilterPlugins", "slurm_options"},
        {"SuspendTime=600", "SuspendTime", "slurm_options"},
        {"CompleteWait=32", "CompleteWait", "slurm_options"},
        {"SchedulerParameters=bf_hetjob_prio=min", "bf_hetjob_prio", "slurm_options"},
        {"SchedulerParameters=bf_hetjob_immediate", "bf_hetjob_immediate", "slurm_options"},
        {"NodeName=m Gres=gpu:a100:1,gpu:v100:1", "gpu:v100:1", "slurm_options"},
        {"NodeName=m Gres=bw:no_consume:4G", "no_consume", "slurm_options"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *conf = g_strconcat(ONE_NODE, cases[i][0], NULL);
        g_autofree char *ignore = g_strconcat("ignore=[", cases[i][2], "]", NULL);
        expect_error(run(SLURM ONE_JOB, WORDS("slurm.conf", conf), NULL),
                     "slurm.conf:3:", cases[i][1]);
        simulated_free(run_well(SLURM ONE_JOB, WORDS("slurm.conf", conf), WORDS(ignore)));
        /* Other models take only the nodes. */
        simulated_free(run_well(SLURM JOBS("{duration: 1, resources: {cpus: 1}}"),
                                WORDS("slurm.conf", conf), WORDS("scheduler.model=queue")));
        g_autoptr(Reading) yaml = converted(conf);
        expect_warning(yaml, cases[i][1]);
        cr_expect(strstr(yaml->read->str, ignore + strlen("ignore=")));
    }
}

Test(slurm_conf, bad_files_are_refused_at_their_place) {
    static const char *const cases[][3] = {
        {"# nothing\n", ":1:1", "sets nothing"},
        {"NodeName=n[1-99999999999]", ":1:1", "the limit is 1000000"},
        {"NodeName=a[1-2000]b[1-2000]", ":1:1", "the limit is 1000000"},
        {"NodeName=n[1-", ":1:1", "not a list of hosts"},
        {"NodeName=n1 CPUs=four", ":1:13", "CPUs"},
        {"NodeName=n1\nCPUs 4", ":2:1", "'CPUs' is not Key=value"},
        {"NodeName=n1 Features=\"a", ":1:22", "not closed"},
        {"NodeName=n[1-2]\nNodeName=n2", ":2:1", "n2"},
        {"NodeName=n1 CPUs=2 CoreSpecCount=2", ":1:1", "keeps all"},
        {"NodeName=n1\nPartitionName=p Nodes=n[1-2]", ":2:17", "no node or NodeSet 'n2'"},
        {"NodeName=n1\nInclude nodes.conf", ":2:1", "no file 'nodes.conf'"},
        {"Include slurm.conf", ":1:1", "include itself"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_error(run(SLURM ONE_JOB, WORDS("slurm.conf", cases[i][0]), NULL), cases[i][1],
                     cases[i][2]);
}

Test(slurm_conf, a_slip_in_a_key_that_matters_is_refused) {
    static const char *const cases[][3] = {
        {"PriorityWeightFairshar=1000", ":3:1", "'PriorityWeightFairshare'?"},
        {"schedulerparamaters=defer", ":3:1", "'SchedulerParameters'?"},
        {"KillWait=30 SelectTpye=select/linear", ":3:13", "'SelectType'?"},
        {"Licensess=a:1", ":3:1", "'Licenses'?"},
        {"PartitonName=q Nodes=n1", ":3:1", "'PartitionName'?"},
        {"PartitionName=q Node=n1", ":3:17", "'Nodes'?"},
        {"PartitionName=q MaxTme=5", ":3:17", "'MaxTime'?"},
        {"NodeName=m RealMemroy=8000", ":3:12", "'RealMemory'?"},
        {"PartitionName=q Nodes=n1\n MaxTime=5", ":4:2", "end the line before"},
        {"bf_window=60", ":3:1", "put it in SchedulerParameters"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *conf = g_strconcat(ONE_NODE, cases[i][0], NULL);
        expect_error(run(SLURM ONE_JOB, WORDS("slurm.conf", conf), NULL), cases[i][1], cases[i][2]);
        g_autoptr(Reading) yaml = converted(conf);
        cr_expect(yaml->error != NULL && strstr(yaml->error, cases[i][2]), "%s", cases[i][0]);
    }
}

/* The real keys that are most like those that matter, one that is yet to come, and a slip in one
 * that does not matter. */
Test(slurm_conf, other_keys_pass_in_silence) {
    g_autoptr(Simulated) it = run_well(
        SLURM ONE_JOB,
        WORDS(
            "slurm.conf",
            "SuspendRate=1 SuspendTimeout=9 RoutePlugin=x MaxJobId=9 MaxNodeCount=9 SwitchType=x\n"
            "SchedulerPort=1 PrEpParameters=x PriorityParameters=x DisableRootJobs=NO\n"
            "NewestKey=1 KilWait=30\n"
            "NodeName=n1 Port=1 CpuBind=core TRESWeights=CPU=1 TmpDisk=1 NodeAddr=a\n"
            "PartitionName=p Nodes=n1 Hidden=NO AllocNodes=ALL SuspendTimeout=9 Priority=2\n"),
        NULL);
    cr_expect_str_empty(it->warnings->str);
}

Test(slurm_conf, set_and_partitions_win_over_the_file) {
    const char *scenario =
        SLURM JOBS("{duration: 10, sbatch: -n1}, {id: b, duration: 1, sbatch: -n1}");
    const char *const *files = WORDS("slurm.conf", "DefMemPerCPU=4000\n" ONE_NODE);
    g_autoptr(Simulated) whole = run_well(scenario, files, NULL);
    cr_expect_eq(simulated_job(whole, "b", "waiting_time"), 10);
    g_autoptr(Simulated) shared = run_well(
        scenario, files, WORDS("slurm.set.DefMemPerCPU=1000", "slurm.partitions=[{name: other}]"));
    cr_expect_eq(simulated_job(shared, "b", "waiting_time"), 0);
    cr_expect_eq(simulated_metric(shared, "jobs_finished@partition:other"), 2);
}

Test(slurm_conf, converts_to_groups_that_run_the_same) {
    const char *conf =
        "PriorityWeightJobSize=1000\nSchedulerParameters=bf_interval=5,defer\n"
        "NodeName=n[1-3] CPUs=4 RealMemory=8000\nNodeName=n[4-6] CPUs=4 RealMemory=8000\n"
        "PartitionName=all Nodes=n[1-6] Default=YES DefMemPerCPU=500 MaxTime=1-0 "
        "TRESBillingWeights=CPU=1,Mem=0.25G\n"
        "PartitionName=top Nodes=n[5-6] PriorityTier=2 OverSubscribe=EXCLUSIVE\n";
    g_autoptr(Reading) yaml = converted(conf);
    cr_expect(strstr(yaml->read->str, "{name: n, count: 4,") &&
                  strstr(yaml->read->str, "{name: n_2, count: 2,"),
              "%s", yaml->read->str);
#define WORK                                                                                       \
    JOBS("{id: a, duration: 50, sbatch: -n8 -a1-4}, {duration: 9, sbatch: -n20}, "                 \
         "{duration: 70, sbatch: -p top -n1}, {submit: 2, duration: 5, sbatch: -n2 -t1}, "         \
         "{id: there, duration: 5, sbatch: -w n3}")
    g_autofree char *scenario = g_strconcat(WORK, yaml->read->str, NULL);
    g_autoptr(Simulated) source = run_well(SLURM WORK, WORDS("slurm.conf", conf), NULL);
    g_autoptr(Simulated) result = run_well(scenario, WORDS(NULL), NULL);
    cr_expect_str_eq(simulated_file(source, "jobs.csv"), simulated_file(result, "jobs.csv"));
    cr_expect_str_eq(simulated_file(source, "tasks.csv"), simulated_file(result, "tasks.csv"));
    g_autoptr(Simulated) larger = run_well(scenario, WORDS(NULL), WORDS("cluster.n.count=40"));
    cr_expect_lt(simulated_metric(larger, "makespan"), simulated_metric(result, "makespan"));
}

Test(slurm_conf, converted_groups_keep_clear_of_the_names_of_nodes) {
    g_autoptr(Reading) yaml =
        converted("NodeName=big CPUs=2\nNodeName=n-[0-1]\nNodeName=n-2 CPUs=2\n");
    g_autofree char *scenario = g_strconcat(ONE_JOB, yaml->read->str, NULL);
    g_autoptr(Simulated) it =
        run_well(scenario, WORDS(NULL), WORDS("cluster.n.count=3", "cluster.big_2.count=0"));
    const char *const *names = WORDS("n-0", "n-1", "n-extra-0", "n-2");
    for (unsigned i = 0; names[i] != NULL; i++)
        cr_expect_str_eq(simulated_cell(it, "agents.csv", i, "agent"), names[i]);
}

Test(slurm_conf, a_misspelt_option_draws_a_warning) {
    g_autoptr(Simulated) it = run_well(
        SLURM ONE_JOB,
        WORDS("slurm.conf", ONE_NODE "SchedulerParameters=enable_user_top,bf_windw=60"), NULL);
    cr_expect(strstr(it->warnings->str, "slurm.conf:3:1: the option 'bf_windw'") &&
                  strstr(it->warnings->str, "'bf_window'?") &&
                  !strstr(it->warnings->str, "user_top"),
              "%s", it->warnings->str);
}

Test(slurm_conf, limits_the_size_of_arrays_and_the_number_of_jobs) {
    static const struct {
        const char *conf, *array;
        double rejected;
    } cases[] = {{"", "1000", 0},
                 {"", "1001", 1},
                 {"MaxArraySize=4", "1-3", 0},
                 {"MaxArraySize=4", "4,1", 2},
                 {"MaxArraySize=0", "0", 1},
                 {"SchedulerParameters=max_array_tasks=2", "7-8", 0},
                 {"SchedulerParameters=max_array_tasks=2", "7-9", 3},
                 /* One job is there before the array, and one comes after it. */
                 {"MaxJobCount=5", "1-3", 0},
                 {"MaxJobCount=4", "1-3", 1},
                 {"MaxJobCount=3", "1-3", 3}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *conf = g_strconcat(ONE_NODE, cases[i].conf, NULL);
        g_autofree char *scenario = g_strdup_printf(
            SLURM JOBS("{duration: 9, sbatch: -n1}, {id: a, duration: 9, sbatch: '-a %s'}, "
                       "{duration: 9, sbatch: -n1}"),
            cases[i].array);
        g_autoptr(Simulated) it = run_well(scenario, WORDS("slurm.conf", conf), NULL);
        cr_expect_eq(simulated_metric(it, "jobs_rejected"), cases[i].rejected, "case %zu", i);
    }
}

Test(slurm_conf, list_and_the_schema_have_the_parameters) {
    g_autoptr(Scratch) folder = scratch_new();
    g_autoptr(Invocation) list = invoke_in(folder, WORDS("list", "slurm"));
    g_autoptr(Invocation) schema = invoke_in(folder, WORDS("schema"));
    cr_expect(strstr(list->out,
                     "slurm.set.MaxJobCount\n      A whole number; default: unlimited, or 10000"));
    cr_expect(strstr(schema->out, "\"bf_window\"") && strstr(schema->out, "\"PriorityWeightAge\""));
}

#define TREE(options)                                                                              \
    "# To edit this file\nCluster - 'c':Fairshare=1:QOS='normal,fast'\nParent - 'root'\n"          \
    "Account - 'lab':Description='ann's: lab':Fairshare=2147483647\nParent - 'lab'\n"              \
    "User - 'ann':DefaultAccount='lab'" options "\n"
#define TWO_OF_ANN(options)                                                                        \
    JOBS("{framework: ann, duration: 100, sbatch: -n2 -t9 " options "}, "                          \
         "{id: b, framework: ann, duration: 1, sbatch: -n2 -t9 " options "}")

Test(sacctmgr_dump, limits_hold_in_each_spelling) {
    /* Each lets only one of two jobs of 2 cpus, 2 MB and 9 minutes run at a time. */
    /* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
    static const char *const dumps[] = {
        TREE(":MaxJobs=1"), TREE(":GrpTRES='cpu=3,gres/gpu:a100=-1':MaxWallDurationPerJob=1:00:00"),
        TREE(":GrpTRESRunMins=cpu=20"), "QOS - 'fast':MaxTRESPerUser=mem=3M:GraceTime=0\n" TREE(""),
        TREE("") "Name|Priority|GraceTime|PreemptMode|UsageFactor|MaxWall|MaxJobsPU|\n"
                 "fast|5|00:00:00|cluster|1.000000|1-00:00:00|1|\n"};
    for (size_t i = 0; i < G_N_ELEMENTS(dumps); i++) {
        g_autoptr(Simulated) it = run_well(ACCOUNTS TWO_OF_ANN("-q fast"),
                                           WORDS("slurm.conf", LIMITED, "dump", dumps[i]), NULL);
        cr_expect_gt(simulated_job(it, "b", "waiting_time"), 30, "%s", dumps[i]);
        cr_expect_eq(strstr(it->warnings->str, "'fast' is not described") != NULL, i < 3);
    }
    /* NOLINTEND(bugprone-suspicious-missing-comma) */
    g_autoptr(Simulated) free = run_well(ACCOUNTS TWO_OF_ANN("-q fast"),
                                         WORDS("slurm.conf", LIMITED, "dump", TREE("")), NULL);
    cr_expect_eq(simulated_job(free, "b", "waiting_time"), 0);
}

Test(sacctmgr_dump, bad_files_are_refused_at_their_place) {
    static const char *const cases[][3] = {
        {"", "dump:1:", "no account"},
        {"NodeName=n1", "dump:1:", "no line of `sacctmgr dump`"},
        {"Cluster - c\nParent - lab", "dump:2:", "no account 'lab' yet"},
        {"Account - a\nAccount - A", "dump:2:", "already"},
        {TREE(":MaxJobs=few"), "dump:6:", "MaxJobs=few"},
        {TREE(":GrpTRES=8"), "dump:6:", "cpu=8"},
        {TREE(":Partition='p'"), "dump:6:", "ignore: [slurm_options]"},
        {TREE(":GrpTRES=license/x=1"), "dump:6:", "ignore: [licenses]"},
        {"QOS - q:PreemptMode=suspend", "dump:1:", "ignore: [suspension]"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_error(
            run(ACCOUNTS ONE_JOB, WORDS("slurm.conf", ONE_NODE, "dump", cases[i][0]), NULL),
            cases[i][1], cases[i][2]);
}

#define LOG "workload: {traces: [jobs.txt]}\n"
#define HEADER                                                                                     \
    "JobID|User|Account|Partition|QOS|State|Submit|Start|End|Timelimit|ReqTRES|AllocTRES|"         \
    "NodeList\n"
#define AT "2024-03-01T00:"
#define ROW(id, partition, state, submit, start, end, tres, nodes)                                 \
    id "|ann|lab|" partition "|fast|" state "|" AT submit "|" AT start "|" AT end "|00:30:00|"     \
       "cpu=1,mem=1M,node=1|" tres "|" nodes "\n"
#define RAN(id, partition, submit, start, end, tres, nodes)                                        \
    ROW(id, partition, "COMPLETED", submit, start, end, tres, nodes)

/* n2 holds jobs 1 and 2 at once: 2 + 3 cpus. Job 3 starts there as they end. */
static const char small_log[] =
    HEADER RAN("1", "a", "00:00", "00:00", "10:00", "cpu=4,mem=2G,node=2", "n[10,2]")
        RAN("2", "a", "00:00", "00:00", "10:00", "cpu=3,mem=1G,node=1", "n2")
            RAN("3", "a", "01:00", "10:00", "11:00", "cpu=4,mem=1G,node=1", "n2")
                RAN("4", "b", "02:00", "22:00", "23:00", "cpu=1,gres/gpu=2,mem=1G,node=1", "g");

Test(sacct_replay, a_log_is_its_own_cluster) {
    g_autoptr(Simulated) it =
        run_well("scheduler: {model: slurm}\n" LOG, WORDS("jobs.txt", small_log), NULL);
    cr_expect_str_eq(simulated_file(it, "agents.csv"),
                     "agent,rack,cpus,mem,gpus\ng,default-rack,1,1024,2\n"
                     "n2,default-rack,5,2048,0\nn10,default-rack,2,1024,0\n");
    cr_expect_eq(simulated_job(it, "3", "waiting_time"), 540);
    cr_expect_eq(simulated_metric(it, "jobs_finished@role:lab"), 4);
    cr_expect_eq(simulated_metric(it, "wait_bias@partition:a"), 0);
    cr_expect_eq(simulated_metric(it, "wait_bias@partition:b"), -1200);

    g_autoptr(Simulated) two = run_well(
        "scheduler: {model: slurm}\nworkload: {traces: [jobs.txt, more.txt]}",
        WORDS("jobs.txt", small_log, "more.txt",
              HEADER RAN("5", "c", "30:00", "30:00", "31:00", "cpu=6,mem=1G,node=2", "n[10-11]")),
        NULL);
    cr_expect_eq(simulated_metric(two, "jobs_finished"), 5);
    cr_expect_eq(simulated_number(two, "agents.csv", 2, "cpus"), 3);
}

Test(sacct_replay, every_model_is_held_against_the_record) {
    static const char *const models[] = {"scheduler.model=queue", "scheduler.model=offers",
                                         "scheduler.model=requests", "scheduler.model=slurm"};
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autoptr(Simulated) it = run_well(
            "cluster: [{count: 4, resources: {cpus: 4, mem: 8GB, gpus: 2}}]\n"
            "workload: {traces: [jobs.txt], jobs: [{id: mine, duration: 1, resources: {cpus: 1}}]}",
            WORDS("jobs.txt", small_log), WORDS(models[i]));
        /* 0, 0, 9 and 20 minutes; here nobody waits for more than a heartbeat or two. */
        cr_expect_eq(simulated_metric(it, "recorded_mean_wait"), 435);
        cr_expect_eq(simulated_metric(it, "recorded_p95_wait"), 1200);
        cr_expect_float_eq(simulated_metric(it, "wait_error"), 435, 5, "%s", models[i]);
        cr_expect_eq(simulated_job(it, "3", "recorded_wait"), 540);
        cr_expect(isnan(simulated_job(it, "mine", "recorded_wait")));
    }
    g_autoptr(Simulated) swf =
        run_well("workload: {traces: [log.swf]}\nscheduler: {model: queue}",
                 WORDS("log.swf", "; MaxProcs: 1\n1 0 30 10 1 -1 -1 1 10 -1 1 1 1 1 1 1 -1 -1\n"
                                  "2 0 4 10 1 -1 -1 1 10 -1 1 1 1 1 1 1 -1 -1\n"
                                  "3 0 -1 10 1 -1 -1 1 10 -1 1 1 1 1 1 1 -1 -1\n"),
                 NULL);
    cr_expect_eq(simulated_metric(swf, "wait_error"), (30 + 6) / 2.0);
    cr_expect_eq(simulated_metric(swf, "wait_bias"), (-30 + 6) / 2.0);
}

Test(sacct_replay, the_summary_names_the_partitions_that_are_off) {
    g_autoptr(Scratch) folder = scratch_new();
    scratch_write(folder, "jobs.txt", small_log);
    g_autoptr(Invocation) far = invoke_in(folder, WORDS("run", "jobs.txt", "--no-plots"));
    cr_expect(strstr(far->out, "far from the record: mean wait 2m15s, recorded 7m15s\n"
                               "The partitions that are furthest off:\n"
                               "  b: mean wait 0s, recorded 20m\n\n"),
              "%s%s", far->out, far->err);
    g_autoptr(Invocation) near =
        invoke_in(folder, WORDS("run", "jobs.txt", "--no-plots", "--set", "measure.to=90"));
    cr_expect(strstr(near->out, "Recorded wait") && !strstr(near->out, "far from"), "%s",
              near->out);
}

Test(sacct_replay, a_cancelled_job_stands_in_line_until_its_end) {
    /* 2 wants the whole node, so that 3 cannot start before it without delaying it. */
    g_autoptr(Simulated) it =
        run_well(SLURM LOG,
                 WORDS("slurm.conf", ONE_NODE, "jobs.txt",
                       HEADER RAN("1", "p", "00:00", "00:00", "20:00", "cpu=2,mem=1M,node=1",
                                  "n1") "2|ann|lab|p|fast|CANCELLED by 7|" AT "05:00|None|" AT
                                        "10:00|00:30:00|cpu=4,mem=1M,node=1||None assigned\n" RAN(
                                            "3", "p", "06:00", "10:00", "11:00",
                                            "cpu=2,mem=1M,node=1", "n1")),
                 NULL);
    cr_expect_float_eq(simulated_job(it, "3", "starting_time"), 600, 3);
    cr_expect_eq(simulated_metric(it, "jobs_submitted"), 2);
    cr_expect_eq(simulated_metric(it, "rows_skipped"), 0);
}

Test(sacct_replay, a_converted_log_runs_as_the_log_does) {
    /* 2 is in the way of 3 until it is cancelled, and then the QOS holds 4 back. */
    const char *log =
        HEADER RAN("1", "p", "00:00", "00:00", "20:00", "cpu=2,mem=2M,node=1",
                   "n1") "2|ann|lab|p|fast|CANCELLED|" AT "05:00|None|" AT
                         "10:00|00:30:00|cpu=4,mem=4M,node=1||\n" RAN(
                             "3", "p", "06:00", "10:00", "11:00", "cpu=1,mem=1M,node=1", "n1")
                             RAN("4", "p", "06:00", "11:00", "12:00", "cpu=1,mem=1M,node=1", "n1");
    g_autoptr(Reading) yaml = sample_converted((Sample){.text = log});
    const char *const *files =
        WORDS("slurm.conf", LIMITED, "dump", "QOS - fast:MaxJobsPerUser=2\n" TREE(""), "jobs.txt",
              log, "jobs.yaml", yaml->read->str);
    static const char *const models[] = {"scheduler.model=slurm", "scheduler.model=queue"};
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autoptr(Simulated) source = run_well(ACCOUNTS LOG, files, WORDS(models[i]));
        g_autoptr(Simulated) result =
            run_well(ACCOUNTS LOG, files, WORDS(models[i], "workload.traces=jobs.yaml"));
        cr_expect_str_eq(simulated_file(source, "jobs.csv"), simulated_file(result, "jobs.csv"));
        cr_expect_float_eq(simulated_job(result, "4", "starting_time"), i == 0 ? 660 : 360, 30);
    }
}

Test(sacct_replay, jobs_keep_their_qos_and_what_they_asked_for) {
    /* Each asked for one cpu, and got the node. */
    const char *const *files =
        WORDS("slurm.conf", "SelectType=select/linear\n" LIMITED, "dump",
              "QOS - fast:MaxJobsPerUser=2\n" TREE(""), "jobs.txt",
              HEADER RAN("1", "p", "00:00", "00:00", "01:00", "cpu=4,mem=1M,node=1", "n1")
                  RAN("2", "p", "00:00", "01:00", "02:00", "cpu=4,mem=1M,node=1", "n1")
                      RAN("3", "p", "00:00", "02:00", "03:00", "cpu=4,mem=1M,node=1", "n1"));
    g_autoptr(Simulated) as_it_was = run_well(ACCOUNTS LOG, files, NULL);
    cr_expect_eq(simulated_metric(as_it_was, "wait_error"), 0);
    g_autoptr(Simulated) shared =
        run_well(ACCOUNTS LOG, files, WORDS("slurm.set.SelectType=cons_tres"));
    cr_expect_eq(simulated_job(shared, "2", "waiting_time"), 0);
    cr_expect_eq(simulated_job(shared, "3", "waiting_time"), 60);
}

Test(sacct_replay, json_of_old_and_new_versions_reads_as_the_table) {
    g_autoptr(Reading) table = sample_converted(
        (Sample){.text = "JobID|User|Partition|Submit|Start|Elapsed|Timelimit|AllocTRES\n"
                         "7_0|ann|p|" AT "00:00|" AT
                         "00:05|00:01:00|00:10:00|cpu=2,mem=9M,node=1,gres/gpu=1\n"
                         "9|bob|p|" AT "00:10|" AT "00:10|00:00:30|UNLIMITED|cpu=1,node=1\n"});
    /* 1709251200 is that day's start. */
    Reading *json = sample_converted((Sample){
        .text =
            "{\"meta\": {}, \"jobs\": [{\"allocation_nodes\": 1, \"job_id\": 8, \"user\": \"ann\","
            "\"array\": {\"job_id\": 7, \"task_id\": 0}, \"het\": {\"job_id\": 0, \"job_offset\": "
            "null},"
            "\"partition\": \"p\", \"state\": {\"current\": \"COMPLETED\"}, \"nodes\": \"n1\","
            "\"steps\": [{\"time\": {\"elapsed\": 5}}], \"time\": {\"elapsed\": 60, \"limit\": 10,"
            "\"submission\": 1709251200, \"eligible\": 1709251200, \"start\": 1709251205},"
            "\"tres\": {\"allocated\": [{\"type\": \"cpu\", \"name\": null, \"count\": 2},"
            "{\"type\": \"mem\", \"count\": 9}, {\"type\": \"energy\", \"count\": -2},"
            "{\"type\": \"gres\", \"name\": \"gpu\", \"count\": 1}]}},\n"
            "{\"job_id\": 9, \"user\": \"bob\", \"partition\": \"p\", \"nodes\": \"n1\","
            "\"array\": {\"job_id\": 0, \"task_id\": {\"set\": false, \"infinite\": false, "
            "\"number\": 0}},"
            "\"state\": {\"current\": [\"COMPLETED\"]}, \"time\": {\"elapsed\": 30,"
            "\"limit\": {\"set\": false, \"infinite\": true, \"number\": 0}, \"submission\": "
            "1709251210,"
            "\"start\": 1709251210}, \"tres\": {\"allocated\": [{\"type\": \"cpu\", \"name\": "
            "\"\", \"count\": 1}]}},\n"
            "{\"job_id\": 10, \"state\": {\"current\": [\"PENDING\"]}, \"time\": {\"start\": "
            "0}}]}"});
    cr_expect(strstr(table->read->str, "recorded_wait: 5, partition: p"), "%s", table->read->str);
    expect_read(json, table->read->str);
    expect_refused(sample_jobs((Sample){.text = "{\"errors\": []}", .format = "sacct"}),
                   "sample:1:", "nothing under \"jobs\"");
}
