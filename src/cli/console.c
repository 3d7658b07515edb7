#include "cli/console.h"

#include "cli/table.h"

#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"
enum { BAR_WIDTH = 24, REDRAW_MICROSECONDS = G_USEC_PER_SEC / 10 };

static bool on_terminal(void) {
    return isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

void console_say(const char *format, ...) {
    va_list values;
    va_start(values, format);
    g_autofree char *message = g_strdup_vprintf(format, values);
    va_end(values);
    g_autofree char *shown = text_printable(message, true);
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s%s\n", on_terminal() ? ERASE_LINE : "", shown);
}

static void print_warning(WarningSink *sink, const char *message) {
    (void)sink;
    console_say("warning: %s", message);
}

WarningSink console_warnings(void) {
    return (WarningSink){print_warning};
}

Progress progress_start(const char *title, bool quiet) {
    return (Progress){
        .title = title, .started = g_get_monotonic_time(), .wanted = !quiet && on_terminal()};
}

static int terminal_width(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void progress_show(Progress *progress, double fraction, const char *detail) {
    if (!progress->wanted) return;
    gint64 now = g_get_monotonic_time();
    if (now - progress->started < G_USEC_PER_SEC || now - progress->drawn < REDRAW_MICROSECONDS)
        return;
    progress->drawn = now;
    fraction = fraction > 0 ? MIN(fraction, 1) : 0;
    char bar[BAR_WIDTH + 1] = "";
    for (int i = 0; i < BAR_WIDTH; i++) bar[i] = i < (int)(fraction * BAR_WIDTH) ? '#' : '-';
    g_autofree char *line = g_strdup_printf("%s [%s] %3d%%  %s", progress->title, bar,
                                            (int)(fraction * 100), detail != NULL ? detail : "");
    /* A line that wraps could not be erased. */
    (void)fprintf(stderr, ERASE_LINE "%.*s", terminal_width() - 1, line);
}

void progress_end(Progress *progress) {
    if (progress->drawn != 0) (void)fputs(ERASE_LINE, stderr);
    progress->drawn = 0;
}

/* A signal handler can reach nothing but a global. */
static volatile sig_atomic_t caught_signal;

static void note_signal(int number) {
    caught_signal = number;
}

void interrupts_catch(void) {
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND};
    sigemptyset(&action.sa_mask);
    for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
        struct sigaction old;
        /* What nohup ignores stays ignored. */
        if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
}

bool interrupted(void) {
    return caught_signal != 0;
}

void interrupts_deliver(void) {
    if (caught_signal == 0) return;
    console_say("interrupted");
    (void)signal(caught_signal, SIG_DFL);
    (void)raise(caught_signal);
}
