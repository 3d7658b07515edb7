/* From figures to scripts and data, and through gnuplot to images. */
#pragma once

#include "plot/figure.h"
#include "plot/plot.h"

/* Finishes and draws each Figure of the list. */
bool gnuplot_draw(GPtrArray *figures, const PlotRequest *request, GError **error);
