#include "study/workers.h"

#include <criterion/criterion.h>
#include <signal.h>

/* A letter for each piece: it crashes, exits, fails, runs foreign code, or just replies. */
static const char pieces[] = "..c..e..f..p..";

/* Only the child's copy counts. */
static unsigned done_here;

static bool perform(void *context G_GNUC_UNUSED, uint32_t piece, WorkerReply *reply,
                    GError **error) {
    if (pieces[piece] == 'c') (void)raise(SIGKILL);
    if (pieces[piece] == 'e') _Exit(7);
    if (pieces[piece] == 'p') reply_put(reply, RAN_FOREIGN_CODE, "yes");
    /* Longer than one read. */
    g_autofree char *text = g_strnfill(10000, (char)('1' + done_here++));
    reply_put(reply, "nth", text);
    return pieces[piece] != 'f' || fail(error, "as asked");
}

static void receive(void *log, uint32_t piece G_GNUC_UNUSED, const WorkerReply *reply) {
    g_autoptr(GError) error = reply_error(reply);
    g_autofree char *nth = reply_get(reply, "nth");
    if (error != NULL)
        g_string_append_printf(log, "(%s)", error->message);
    else
        g_string_append_c(log, nth[9999]);
}

Test(workers, a_process_goes_on_until_a_piece_may_have_harmed_it) {
    g_autoptr(GString) log = g_string_new(NULL);
    cr_assert(
        worker_pool_run(&(WorkerPool){log, perform, receive, NULL}, sizeof pieces - 1, 1, NULL));
    cr_expect_str_eq(log->str, "12(its process died: Killed)"
                               "12(its process ended early, with status 7)"
                               "12(as asked)"
                               "123"
                               "12");
}
