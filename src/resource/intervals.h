/* An immutable, shared set of whole numbers: the value of a ranges resource, and, with each item
 * numbered, of a set. NULL is the empty set, and every function takes and may return it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t first, last; /* Both included. */
} Interval;

typedef struct {
    uint32_t references, count;
    Interval at[]; /* Ascending, and neither overlapping nor adjacent. */
} Intervals;

/* The caller owns each result. `intervals_new` takes them in any order. */
Intervals *intervals_new(const Interval *intervals, uint32_t count);
Intervals *intervals_union(Intervals *a, Intervals *b);
Intervals *intervals_difference(Intervals *a, const Intervals *b);
Intervals *intervals_ref(Intervals *set);
void intervals_unref(Intervals *set);

bool intervals_contain(const Intervals *whole, const Intervals *part);
double intervals_size(const Intervals *set);
