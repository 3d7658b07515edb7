#include "support/trace_sample.h"

#include <criterion/criterion.h>
#include <string.h>

#define PROPERTY(name, value)                                                                      \
    "<property><name>yarn.scheduler.capacity." name " </name>"                                     \
    "<value>" value "</value></property>\n"

static Reading *convert(const char *text) {
    return sample_converted((Sample){.text = text});
}

static void expect_roles(Reading *reading, const char *expected) {
    const char *roles = strstr(reading->read->str, "roles:\n");
    if (roles != NULL) g_string_erase(reading->read, 0, roles - reading->read->str);
    expect_read(reading, expected);
}

Test(convert, turns_capacities_into_guarantees) {
    static const char *const properties[][2] = {
        {"root.queues", "eng, ops"},
        {"root.eng.capacity", "70"},
        {"root.ops.capacity", "30"},
        {"root.eng.maximum-capacity", "80"},
        {"root.ops.maximum-capacity", "[memory=2Gi,vcores=3]"},
        {"root.eng.queues", "a,b"},
        {"root.eng.a.capacity", "3w"},
        {"root.eng.b.capacity", "1w"},
        {"root.eng.a.maximum-capacity", "-1"},
        {"root.eng.a.ordering-policy", "fair"},
        {"root.ops.user-limit-factor", "2"},
        {"maximum-am-resource-percent", "0.2"},
        {"root.ops.acl_submit_applications", "ann"},
        {"queue-mappings", ""},
    };
    g_autoptr(GString) xml = g_string_new("\uFEFF<?xml version='1.0'?><configuration>\n");
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        g_string_append_printf(xml, PROPERTY("%s", "%s"), properties[i][0], properties[i][1]);
    Reading *reading = convert(g_string_append(xml, "</configuration>")->str);
    expect_warning(
        reading,
        "sample:14:1: not carried over: yarn.scheduler.capacity.root.ops.acl_submit_applications");
    expect_roles(
        reading,
        "roles:\n"
        "  - {name: eng, guarantee: 70%, limit: 80%}\n"
        "  - {name: eng/a, weight: 3, guarantee: 75%, master_share: 0.2, policy: fair}\n"
        "  - {name: eng/b, weight: 1, guarantee: 25%, master_share: 0.2}\n"
        "  - {name: ops, guarantee: 30%, limit: {cpus: 3, mem: 2048}, user_limit_factor: 2, "
        "master_share: 0.2}\n"
        "# Line 14, not carried over: yarn.scheduler.capacity.root.ops.acl_submit_applications\n");
}

Test(convert, turns_fair_queues_into_roles) {
    /* a/b may have 25% of the cluster's cpus, which is half of a's 50%. */
    Reading *reading = convert(
        "<allocations><queue name='root'>\n"
        "<queue name='a'><weight>2.0</weight><maxResources>50%</maxResources>"
        "<schedulingPolicy>DRF</schedulingPolicy>\n"
        " <pool name='b'><maxResources>25% cpu, 60.0% memory</maxResources>"
        "<maxAMShare>-1.0</maxAMShare>\n"
        "  <minResources>2vcores, 1024 MB</minResources>"
        "<maxRunningApps>3</maxRunningApps></pool></queue>\n"
        "<queue name='c d'><weight>0</weight><maxResources>memory-mb=4096</maxResources></queue>\n"
        "</queue><queueMaxAMShareDefault>0.3</queueMaxAMShareDefault>\n"
        "<user name='u'/></allocations>");
    expect_roles(reading,
                 "roles:\n"
                 "  - {name: a, weight: 2, limit: 50%, policy: drf}\n"
                 "  - {name: a/b, guarantee: {cpus: 2, mem: 1024}, limit: {cpus: 50%, mem: 100%}, "
                 "master_share: -1, max_applications: 3}\n"
                 "  - {name: c%20d, weight: 1e-06, limit: {mem: 4096}, master_share: 0.3}\n"
                 "# Line 5, not carried over: weight (it is 0, and 0.000001 stands in)\n"
                 "# Line 7, not carried over: user\n");
}

Test(convert, refuses_bad_queue_files) {
    static const char *const cases[][3] = {
        {"<allocations>\n</queue>\n</allocations>", "sample:2:", "not well-formed"},
        {"<allocations>\n<queue name='a'>", "sample:2:", "not well-formed"},
        {"<html/>", "sample:1:", "no queue file"},
        {"<allocations><queue name='a'/>\n<queue name='a'/></allocations>", "sample:2:", "twice"},
        {"<allocations><queue/></allocations>", "sample:1:", "give it a name"},
        {"<allocations><queue name='a'>\n<weight>NaN</weight></queue></allocations>",
         "sample:2:", "'NaN'"},
        {"<allocations><queue name='a'><minResources>lots</minResources></queue></allocations>",
         "sample:1:", "'lots'"},
        {"<configuration/>", "sample:1:", "root.queues"},
        {"<configuration>" PROPERTY("root.queues", "a") "</configuration>",
         "sample:1:", "no capacity"},
        {"<configuration>" PROPERTY("root.queues", "a")
             PROPERTY("root.a.capacity", "90") "</configuration>",
         "sample:1:", "add up to 90"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect_refused(convert(cases[i][0]), cases[i][1], cases[i][2]);
}

Test(convert, writes_a_list_of_nodes_as_a_cluster) {
    expect_read(convert("{\"rack\": \"r: 1\", \"nodes\": [{\"node\": \"n\", \"vcores\": 0.0625, "
                        "\"labels\": \"x\"}]}"),
                "cluster:\n  - {name: n, rack: \"r: 1\", resources: \"cpus:0.0625;mem:10240\", "
                "attributes: {x: true}}\n");
}

Test(convert, keeps_the_order_of_a_clusters_resources) {
    expect_read(convert("{\"nodes\": [{\"node\": \"n\", \"memory-mb\": 1}]}"),
                "cluster:\n  - {name: n, resources: \"mem:1;cpus:10\"}\n");
}

Test(convert, keeps_the_digits_and_the_places_that_a_run_may_need) {
    Reading *reading = convert("id,duration,cpus,prefer\nx,1.5,0.00012,node-3\n");
    cr_expect_str_empty(reading->warnings->str);
    expect_read(reading,
                "jobs:\n  - {id: x, framework: default, submit: 0, tasks: 1, duration: 1.5, "
                "resources: {cpus: 0.00012}, prefer: [node-3]}\n");
}
