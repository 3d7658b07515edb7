/* Records of one size that are found by a small index and never move.
 *
 * As a pool, `slots_take` and `slots_give` hand out and reuse indices, so that the hot path needs
 * no malloc and memory follows what is alive. As a side table, `slots_at` holds one's own record
 * for an index that somebody else hands out, such as a Job's `slot`. */
#pragma once

#include <glib.h>
#include <stdint.h>

enum { SLOTS_PER_BLOCK = 256 };

typedef struct {
    size_t record_size;
    char **blocks;
    uint32_t block_count;
    uint32_t taken; /* Every index ever handed out is below it. */
    uint32_t *spare;
    uint32_t spare_count;
} Slots;

#define SLOTS_OF(Type) ((Slots){.record_size = sizeof(Type)})
void slots_clear(Slots *slots);
void slots_grow(Slots *slots, uint32_t index);

/* Zeroed when first seen. After that it holds what its last user left. */
static inline void *slots_at(Slots *slots, uint32_t index) {
    if (G_UNLIKELY(index / SLOTS_PER_BLOCK >= slots->block_count)) slots_grow(slots, index);
    return slots->blocks[index / SLOTS_PER_BLOCK] + index % SLOTS_PER_BLOCK * slots->record_size;
}

static inline uint32_t slots_take(Slots *slots) {
    if (slots->spare_count > 0) return slots->spare[--slots->spare_count];
    (void)slots_at(slots, slots->taken);
    return slots->taken++;
}

static inline void slots_give(Slots *slots, uint32_t index) {
    slots->spare[slots->spare_count++] = index;
}
