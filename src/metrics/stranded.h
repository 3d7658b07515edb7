/* What is free on agents where no waiting task can use it, for lack of another resource. */
#pragma once

#include "metrics/sample.h"

/* Fills in `stranded` of a sample of the present state that has its demands. */
void stranded_measure(const Engine *engine, Sample *sample);
