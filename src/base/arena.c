#include "base/arena.h"

#include "base/inlining.h"

#include <string.h>

enum { BLOCK_SIZE = 64 * 1024 };

static char *add_block(Arena *arena, size_t size) {
    if (arena->blocks == NULL) arena->blocks = g_ptr_array_new_with_free_func(g_free);
    char *block = g_malloc0(size);
    g_ptr_array_add(arena->blocks, block);
    return block;
}

/* Out of line, so that `arena_take` stays small enough to be inlined. */
OUT_OF_LINE void *arena_take_fresh(Arena *arena, size_t size, size_t alignment) {
    if (size > BLOCK_SIZE / 8) return add_block(arena, size);
    char *block = add_block(arena, BLOCK_SIZE);
    size_t padding = -(uintptr_t)block & (alignment - 1);
    arena->next = block + padding + size;
    arena->left = BLOCK_SIZE - padding - size;
    return block + padding;
}

const char *arena_text(Arena *arena, const char *text) {
    if (text == NULL) return NULL;
    size_t size = strlen(text) + 1;
    return memcpy(arena_take(arena, size, 1), text, size);
}

void arena_clear(Arena *arena) {
    if (arena->blocks != NULL) g_ptr_array_unref(arena->blocks);
    *arena = (Arena){0};
}

void arena_reset(Arena *arena) {
    if (arena->next == NULL || arena->blocks->len > 1) {
        arena_clear(arena);
        return;
    }
    size_t used = BLOCK_SIZE - arena->left;
    arena->next = memset(arena->next - used, 0, used);
    arena->left = BLOCK_SIZE;
}
