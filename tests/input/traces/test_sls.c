#include "support/trace_sample.h"

#include <criterion/criterion.h>

/* The samples have ' for ". */
static Reading *read_json(Reading *(*read)(Sample), const char *text, const char *cluster) {
    g_autofree char *json = g_strdelimit(g_strdup(text), "'", '"');
    return read((Sample){.text = json, .format = "sls", .cluster = cluster});
}

static const char trace[] =
    "{'num.nodes': 3, 'num.racks': 2}\n"
    "{'job.start.ms': '1500', 'job.queue.name': 'root.eng.etl', 'job.id': 'mr', 'job.user': 'ann', "
    "'other': [{'a': [1]}],\n"
    " 'job.tasks': [{'container.type': 'reduce', 'container.start.ms': 10, 'container.end.ms': "
    "30},\n"
    "  {'count': 3, 'duration.ms': 2000, 'container.host': '/r9/n1', 'container.vcores': 2, "
    "'container.fpga': 1},\n"
    "  {'container.duration.ms': 1000, 'duration.ms': 9, 'container.request.delay': 5, "
    "'container.host': '/rack1/node1'}]}\n"
    "{'am.type': 'dag', 'job.start.ms': 0, 'job.queue.name': 'q', 'job.id': 'x', 'job.count': 2,\n"
    " 'job.tasks': [{'container.type': 'reduce', 'duration.ms': 1000, 'container.request.delay': "
    "250, 'container.memory-mb': 512}]}\n"
    "{'job.start.ms': 0, 'job.queue.name': 'q', 'job.tasks': [{'duration.ms': 0}]}";

Test(sls, reads_jobs) {
    Reading *reading = read_json(sample_jobs, trace, "name,cpus\nn1,1\n");
    cr_expect_eq(reading->skipped, 1);
    expect_warning(reading, "sample:5:1: a preferred place is no agent or rack");
    expect_warning(reading, "sample:5:1: container.request.delay is ignored");
    expect_warning(reading, "sample:8:1: skipped 1 row");
    expect_read(reading, "mr ann@eng/etl 1.5: 1x0.02 cpus:1;mem:1024 after 1 after 2, 3x2 "
                         "cpus:2;fpga:1;mem:1024 on n1, 1x1 cpus:1;mem:1024\n"
                         "1 default@q 0: 1x1 cpus:1;mem:512 delay 0.25\n2 default@q 0: 1x1 "
                         "cpus:1;mem:512 delay 0.25\n");
}

Test(sls, a_trace_implies_the_hosts_that_it_names) {
    expect_read(read_json(sample_agents, trace, NULL),
                "node0 rack0 cpus:10;mem:10240\nnode1 rack1 cpus:10;mem:10240\nnode2 rack0 "
                "cpus:10;mem:10240\nn1 r9 cpus:10;mem:10240\n");
}

Test(sls, reads_a_nodes_file_in_a_row_or_in_an_array) {
    static const char *const files[] = {
        "{'rack': 'a', 'nodes': [{'node': 'n', 'vcores': 6, 'labels': 'x, y(exclusive=false)'}, "
        "{}]}{'nodes': [{'node': 'm', 'memory-mb': '2048'}], 'rack': 'b'}",
        "[{'rack': 'a', 'nodes': [{'node': 'n', 'vcores': 6.0, 'labels': 'x,y,x'}, {'node': "
        "null}, null]}, null, // Two racks.\n{'nodes': [{'node': 'm', 'memory-mb': 2048}], 'rack': "
        "'b'}]"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        Reading *reading = read_json(sample_agents, files[i], NULL);
        cr_expect_eq(reading->skipped, 1);
        expect_read(reading, "n a cpus:6;mem:10240 x=true y=true\nm b cpus:10;mem:2048\n");
    }
}

Test(sls, repairs_the_name_of_a_rack) {
    expect_read(read_json(sample_agents, "{'rack': 'a\\tb', 'nodes': [{'node': 'n'}]}", NULL),
                "n a b cpus:10;mem:10240\n");
}

Test(sls, refuses_bad_json_with_its_line) {
    static const char *const cases[][3] = {
        {"{'job.id': 1,\n 'job.id': 2}", "sample:2:2: ", "written twice"},
        {"{'job.id': 1,\n\n 'job.user' 2}", "sample:3:", "not JSON"},
        {"{'job.tasks': [\n", "sample:2:", "not JSON"},
        {"{\n'job.start.ms': -5}", "sample:2:1: ", "whole number"},
        {"{'job.start.ms': [5]}", "sample:1:2: ", "one value"},
        {"{'job.id': 'a\\u0000b'}", "sample:1:", "NUL"},
        {"\n{'jobID': 'rumen'}", "sample:2:1: ", "not one of SLS's"},
        {"{'job.start.ms': 0, 'job.queue.name': 'q', 'job.count': 600000, 'job.tasks': "
         "[{'duration.ms': 1}, {'duration.ms': 1}]}",
         "sample:1:1: ", "too many copies"},
        {"5", "sample:1:", "not an object"},
        {"[[]]", "sample:1:2: ", "not an object"},
        {"{'job.tasks': [{},\n 5]}", "sample:2:2: ", "not an object"},
        {"{'a':[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[",
         "sample:1:", "nested too deeply"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_refused(read_json(sample_jobs, cases[i][0], NULL), cases[i][1], cases[i][2]);
}
