/* The formats, each in a file of its own. trace.c lists them. */
#pragma once

#include "input/traces/import.h"

extern const TraceFormat csv_format, swf_format, google_format, sacct_format, sls_format,
    alibaba_format;
