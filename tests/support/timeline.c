#include "support/timeline.h"

#include "support/simulate.h"

#include <criterion/criterion.h>

static char *schedule_of(Simulated *run) {
    GString *text = g_string_new("");
    for (size_t row = 0; row < simulated_rows(run, "tasks.csv"); row++) {
        const char *status = simulated_cell(run, "tasks.csv", row, "status");
        g_string_append_printf(text, "%s@%s:%s-%s%s ",
                               simulated_cell(run, "tasks.csv", row, "job_id"),
                               simulated_cell(run, "tasks.csv", row, "agent"),
                               simulated_cell(run, "tasks.csv", row, "starting_time"),
                               simulated_cell(run, "tasks.csv", row, "finish_time"),
                               g_strv_contains(WORDS("lost", "preempted"), status) ? "!" : "");
    }
    for (size_t row = 0; row < simulated_rows(run, "jobs.csv"); row++) {
        const char *reason = simulated_cell(run, "jobs.csv", row, "reason");
        if (*reason != '\0')
            g_string_append_printf(text, "| %s:%s ", simulated_cell(run, "jobs.csv", row, "job_id"),
                                   reason);
    }
    return g_strchomp(g_string_free(text, FALSE));
}

void expect_timelines(const Timeline *timelines, size_t count, const char *const *settings) {
    for (const Timeline *timeline = timelines; timeline < timelines + count; timeline++) {
        g_autoptr(Simulated) run = SIMULATE(.text = timeline->scenario, .set = settings);
        g_autoptr(Simulated) plain =
            SIMULATE(.text = timeline->scenario, .set = settings, .no_shortcuts = true);
        g_autofree char *schedule = schedule_of(run);
        cr_expect_str_eq(schedule, timeline->schedule, "%s:\n  got  %s\n  want %s", timeline->name,
                         schedule, timeline->schedule);
        cr_expect_null(simulated_difference(run, plain), "%s: a shortcut shows", timeline->name);
    }
}
