#include "base/vector.h"

#include "base/inlining.h"

OUT_OF_LINE void *vector_grow(void *items, uint32_t *room, uint32_t wanted, size_t item_size) {
    uint32_t doubled = *room > UINT32_MAX / 2 ? UINT32_MAX : *room * 2;
    /* A smaller block would take as much memory. */
    uint32_t least = (uint32_t)(24 / item_size);
    *room = MAX(wanted, MAX(doubled, least));
    return g_realloc_n(items, *room, item_size);
}
