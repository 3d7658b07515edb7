#include "support/simulate.h"

#include <criterion/criterion.h>

Test(main, answers_each_command_line_with_its_status_and_advice) {
    static const struct {
        const char *words[5];
        int status;
        const char *text; /* On stdout if all went well, else on stderr. */
    } cases[] = {
        {{"--version"}, 0, "allocsim " ALLOCSIM_VERSION "\n"},
        {{"--help"}, 0, "explain SCENARIO"},
        {{"run", "--help"}, 0, "-o, --output DIR"},
        {{"help", "explain"}, 0, "--job ID"},
        {{"list"}, 0, "queue: drf, fifo, sjf"},
        {{"list", "queue"}, 0, "queue.backfill: greedy"},
        {{"list", "max-min"}, 0, "scheduler.options.resource"},
        {{NULL}, 2, "a command is missing"},
        {{"rnu"}, 2, "did you mean 'run'?"},
        {{"Makefile"}, 2, "did you mean 'allocsim run Makefile'?"},
        {{"run"}, 2, "SCENARIO is missing"},
        {{"run", "a", "b"}, 2, "'b' is one argument too many"},
        {{"run", "a", "--verfy"}, 2, "did you mean '--verify'?"},
        {{"run", "a", "-x"}, 2, "no option -x"},
        {{"run", "a", "-o"}, 2, "--output needs a value"},
        {{"run", "a", "--quiet=1"}, 2, "--quiet takes no value"},
        {{"run", "--", "-absent.yaml"}, 2, "-absent.yaml"},
        {{"run", "\033[31m"}, 2, "\\x1b[31m"},
        {{"explain", "a"}, 2, "--job ID"},
        {{"list", "qeueu"}, 2, "queue"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Invocation) run = invoke_in(NULL, cases[i].words);
        const char *said = cases[i].status == 0 ? run->out : run->err;
        cr_expect_eq(run->status, cases[i].status, "case %zu: %s", i, run->err);
        cr_expect(strstr(said, cases[i].text) != NULL, "case %zu: %s", i, said);
    }
}
