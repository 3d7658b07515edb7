/* An array heap of things that are due. Of two due at once, the one pushed first comes first, so
 * the order is total. A zeroed TimeHeap is empty. */
#pragma once

#include "base/time.h"
#include "base/vector.h"

typedef struct {
    Time time;
    uint64_t order;
    uint32_t kind, subject; /* The owner's: what is due, and for which slot or id. */
} Due;

typedef struct {
    VECTOR(Due) entries;
    uint64_t pushed;
} TimeHeap;

void time_heap_clear(TimeHeap *heap);
/* Returns the entry's `order`, by which an owner can tell a live entry from one it cancelled. */
uint64_t time_heap_push(TimeHeap *heap, Time time, uint32_t kind, uint32_t subject);
void time_heap_insert(TimeHeap *heap, Due due); /* One that has its `order` already. */
Due time_heap_pop(TimeHeap *heap);              /* The heap must not be empty. */

/* When the first entry is due; for ever if there is none. */
static inline Time time_heap_next(const TimeHeap *heap) {
    return heap->entries.count > 0 ? heap->entries.at[0].time : TIME_FOREVER;
}
