#include "support/trace_sample.h"

#include <criterion/criterion.h>

#define HEADER "JobID|JobName|User|Submit|Elapsed|Timelimit|NNodes|NCPUS|ReqMem|AllocTRES\n"
#define NOON "2024-03-01T12:00:00"

static Reading *jobs(const char *text) {
    return sample_jobs((Sample){.text = text});
}

Test(sacct, a_job_is_a_gang_with_a_task_per_node) {
    Reading *reading =
        jobs(HEADER "7|\"sim|ann|2024-03-01T12:01:00|1-00:00:26|1-00:00:00|2|16|1Gn|billing=9,cpu="
                    "16,gres/gpu:a100=4,gres/gpu=4,gres/gpumem=9G,mem=62.50G,node=2\n"
                    "7.batch|batch||2024-03-01T12:01:00|1-00:00:26||1|8||cpu=8\n"
                    "8_1|b|bob|" NOON
                    "|05:30|UNLIMITED|1|1||cpu=1,gres/gpu:a=1,gres/gpu:b=2,mem=512K\n");
    cr_expect(reading->skipped == 1 && reading->repaired == 0);
    expect_read(reading, "7 ann 60: 2x86426 cpus:8;gpus:2;mem:32000 estimate 86400 gang\n"
                         "8_1 bob 0: 1x330 cpus:1;gpus:3;mem:0.5 gang\n");
}

Test(sacct, reads_every_form_of_requested_memory) {
    /* For 8 cpus on 2 nodes; the amounts are one node's. 2147486648 is 2^31 + 3000. */
    static const char *const cases[][2] = {{"1000Mc", "4000"},
                                           {"62.50Gn", "64000"},
                                           {"4G", "2048"},
                                           {"2048K", "1"},
                                           {"2147486648Mn", "12000"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text =
            g_strdup_printf(HEADER "1|a|u|" NOON "|00:00:01||2|8|%s|\n", cases[i][0]);
        g_autofree char *expected = g_strdup_printf("1 u 0: 2x1 cpus:4;mem:%s gang\n", cases[i][1]);
        expect_read(jobs(text), expected);
    }
}

Test(sacct, repairs_a_bar_in_a_name_and_a_repeated_id) {
    Sample sample = {.text = HEADER "1|a|b|ann|" NOON "|00:00:10||1|2||\n"
                                    "1|again|ann|" NOON "|00:00:20||1|2||\n"};
    Reading *reading = sample_jobs(sample);
    cr_expect_eq(reading->repaired, 2);
    expect_warning(reading, "sample:2:1: repaired 1 row: the job's name");
    expect_warning(reading, "sample:3:1: repaired 1 row: an earlier row has the same JobID");
    expect_read(reading, "1 ann 0: 1x10 cpus:2 gang\n1#2 ann 0: 1x20 cpus:2 gang\n");
    sample.options.strict = true;
    expect_refused(sample_jobs(sample), "sample:2:1: ", "--strict");
}

Test(sacct, finds_which_text_holds_the_bar) {
    expect_read(
        jobs("JobID|JobName|Submit|Elapsed|NCPUS|SubmitLine\n1|a|" NOON "|00:00:10|2|ls | wc\n"),
        "1 default 0: 1x10 cpus:2 gang\n");
    expect_refused(jobs("JobID|Submit|Elapsed|NCPUS\n1|x|" NOON "|00:00:10|2\n"),
                   "sample:2:1: ", "too many");
}

Test(sacct, reads_a_file_without_a_header_by_its_fields) {
    Sample sample = {.text = "1|lab|ann|100|160|190|2|4|\n"};
    sample.format = "sacct";
    expect_refused(sample_jobs(sample), "sample:1:1: ", "`fields`");
    sample.options.fields.text = "jobid%20, Account,User,Submit,Start,End,TimelimitRaw,AllocCPUS";
    sample.options.columns = PAIRS(PAIR("role", "Account"));
    sample.options.strict = true;
    expect_read(sample_jobs(sample), "1 ann@lab 100: 1x30 cpus:4 estimate 120 gang\n");
}

Test(sacct, refuses_what_it_cannot_read) {
    expect_refused(jobs("JobID|Elapsed|NCPUS\n1|00:00:01|1\n"), "sample:1:1: ", "no column Submit");
    expect_refused(jobs(HEADER "1|a|u|" NOON "|00:00:01||1|1||cpu=x\n"),
                   "sample:2:", "bad amount of cpu");
    expect_refused(jobs(HEADER "1|a|u|" NOON "|1 hour||1|1||\n"), "sample:2:27: ", "HH:MM:SS");
    expect_refused(jobs(HEADER "1|a|u|" NOON "|00:00:01||1|-1||\n"), "sample:2:", "not a count");
    expect_refused(
        jobs("JobID     JobName  AllocCPUS\n--------- -------- ---------\n1         a        1\n"),
        "sample:1:1: ", "--parsable2");
}
