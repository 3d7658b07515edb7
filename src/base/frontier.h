/* Of a set of points, those that no other matches or exceeds in every coordinate. Whatever grows
 * with every coordinate has its maximum among them, and they are usually few. */
#pragma once

#include "base/vector.h"

#include <stdbool.h>

typedef struct {
    uint32_t width; /* Coordinates of a point; at least 1. Zero the rest. */
    VECTOR(double) coordinates;
} Frontier;

/* Whether one of its points matches or exceeds this one in every coordinate. */
bool frontier_covers(const Frontier *frontier, const double *point);
void frontier_add(Frontier *frontier, const double *point);
void frontier_clear(Frontier *frontier);

static inline uint32_t frontier_count(const Frontier *frontier) {
    return frontier->coordinates.count == 0 ? 0 : frontier->coordinates.count / frontier->width;
}

static inline double *frontier_point(const Frontier *frontier, uint32_t index) {
    return &frontier->coordinates.at[(size_t)index * frontier->width];
}
