/* What the program says on stderr while it works, and how it hears that it should stop. */
#pragma once

#include "base/error.h"

/* Prints each warning. `WarningSink warnings = console_warnings();` */
WarningSink console_warnings(void);
/* One line on stderr, in place of any progress bar, with control characters made visible. */
void console_say(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* A bar that shows only on a terminal, and only once the work has taken a second. */
typedef struct {
    const char *title;
    gint64 started, drawn; /* Monotonic microseconds; `drawn` is 0 while nothing shows. */
    bool wanted;
} Progress;

Progress progress_start(const char *title, bool quiet);
/* `fraction` is from 0 to 1. It reads the clock, and redraws at most ten times a second. */
void progress_show(Progress *progress, double fraction, const char *detail);
void progress_end(Progress *progress); /* Erases the bar. */
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Progress, progress_end)

/* From now on Ctrl-C, SIGTERM and SIGHUP only make `interrupted` true, and break blocking calls.
 * The command then cleans up and returns, and main dies of that signal, printing no error. A second
 * signal kills at once. */
void interrupts_catch(void);
bool interrupted(void);
void interrupts_deliver(void); /* For main: does not return if one was caught. */
