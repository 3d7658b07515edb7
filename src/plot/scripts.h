/* The files of plots/, which mk/plots.mk compiles into the program. */
#pragma once

extern const char script_style[], script_lines[], script_sweep[], script_scatter[], script_bars[],
    script_tasks[], script_occupancy[];
