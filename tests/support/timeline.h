/* Checks a small scenario against a schedule that was derived from the rules. */
#pragma once

#include <stddef.h>

/* Pieces of scenario text. */
#define ONE "cluster: [{name: a, resources: 'cpus:2'}]\n"
#define TWO "cluster: [{name: a, resources: 'cpus:2'}, {name: b, resources: 'cpus:2'}]\n"
#define JOBS "workload:\n jobs:\n"
#define JOB(id, cpus, rest) " - {id: " id ", resources: {cpus: " cpus "}, " rest "}\n"
#define EVENTS "events:\n"
#define EVENT(rest) "- {" rest "}\n"

/* `schedule` lists the attempts in the order in which they end, as JOB@AGENT:START-FINISH, with
 * "!" after one that was lost or preempted. Then, after "|", come the jobs that did not finish, as
 * JOB:REASON. */
typedef struct {
    const char *name, *scenario, *schedule;
} Timeline;

/* `settings` are for --set, and NULL-terminated. Each runs with and without shortcuts. */
void expect_timelines(const Timeline *timelines, size_t count, const char *const *settings);
