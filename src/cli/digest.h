/* The few lines that a person reads after a run. */
#pragma once

#include "engine/engine.h"
#include "metrics/results.h"

void digest_print(const Engine *engine, const Results *results);
