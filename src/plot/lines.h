/* Makes long step lines readable, and small. A point's y holds until the next point. */
#pragma once

#include "plot/figure.h"

/* If any line jumps about too much to be followed, averages all of them over equal windows of x,
 * and says so in the note. */
void lines_calm(Figure *figure);

/* Drops the points that would not show on this scale. */
void line_thin(Curve *curve, const Scale *scale);
