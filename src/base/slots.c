#include "base/slots.h"

#include "base/inlining.h"

void slots_clear(Slots *slots) {
    for (uint32_t i = 0; i < slots->block_count; i++) g_free(slots->blocks[i]);
    g_free(slots->blocks);
    g_free(slots->spare);
    *slots = (Slots){.record_size = slots->record_size};
}

/* The arrays double, so their room is the block count rounded up to a power of two. */
static void add_block(Slots *slots) {
    size_t count = slots->block_count;
    if ((count & (count - 1)) == 0) {
        size_t room = MAX(2 * count, 1);
        slots->blocks = g_renew(char *, slots->blocks, room);
        slots->spare = g_renew(uint32_t, slots->spare, room * SLOTS_PER_BLOCK);
    }
    slots->blocks[slots->block_count++] = g_malloc0_n(SLOTS_PER_BLOCK, slots->record_size);
}

OUT_OF_LINE void slots_grow(Slots *slots, uint32_t index) {
    while (index / SLOTS_PER_BLOCK >= slots->block_count) add_block(slots);
}
