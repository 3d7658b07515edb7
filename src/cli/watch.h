/* Keeps a progress bar moving through all the steps of one run, from a thread of its own, and
 * stops the simulation when the user interrupts. */
#pragma once

#include "engine/engine.h"

typedef struct Watch Watch;

Watch *watch_start(bool quiet); /* It begins with "reading". */
void watch_stop(Watch *watch);  /* Erases the bar. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Watch, watch_stop)

void watch_engine(Watch *watch, Engine *engine);  /* Before its run. */
void watch_step(Watch *watch, const char *title); /* A static text for what follows the run. */
