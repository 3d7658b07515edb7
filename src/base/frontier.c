#include "base/frontier.h"

#include <string.h>

static bool covers(const double *a, const double *b, uint32_t width) {
    for (uint32_t i = 0; i < width; i++)
        if (a[i] < b[i]) return false;
    return true;
}

bool frontier_covers(const Frontier *frontier, const double *point) {
    for (uint32_t at = 0; at < frontier->coordinates.count; at += frontier->width)
        if (covers(frontier->coordinates.at + at, point, frontier->width)) return true;
    return false;
}

void frontier_add(Frontier *frontier, const double *point) {
    if (frontier_covers(frontier, point)) return;
    uint32_t width = frontier->width;
    uint32_t count = frontier_count(frontier);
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
