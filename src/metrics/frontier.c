#include "metrics/frontier.h"

#include <stdbool.h>
#include <string.h>

static bool covers(const double *a, const double *b, uint32_t width) {
    for (uint32_t i = 0; i < width; i++)
        if (a[i] < b[i]) return false;
    return true;
}

void frontier_add(Frontier *frontier, const double *point) {
    uint32_t width = frontier->width;
    uint32_t count = frontier_count(frontier);
    for (uint32_t i = 0; i < count; i++)
        if (covers(frontier_point(frontier, i), point, width)) return;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++)
        if (!covers(point, frontier_point(frontier, i), width))
            memmove(frontier_point(frontier, kept++), frontier_point(frontier, i),
                    width * sizeof(double));
    frontier->coordinates.count = (kept + 1) * width;
    VECTOR_RESERVE(frontier->coordinates, frontier->coordinates.count);
    memcpy(frontier_point(frontier, kept), point, width * sizeof(double));
}

void frontier_clear(Frontier *frontier) {
    g_free(frontier->coordinates.at);
}
