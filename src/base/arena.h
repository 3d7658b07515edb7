/* Memory that is handed out piece by piece and freed all at once. A zeroed Arena is empty. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    GPtrArray *blocks;
    char *next;
    size_t left;
} Arena;

void *arena_take_fresh(Arena *arena, size_t size, size_t alignment); /* For `arena_take` alone. */

/* Zeroed. */
static inline void *arena_take(Arena *arena, size_t size, size_t alignment) {
    size_t padding = -(uintptr_t)arena->next & (alignment - 1);
    if (G_UNLIKELY(size >= arena->left || padding >= arena->left - size))
        return arena_take_fresh(arena, size, alignment);
    char *piece = arena->next + padding;
    arena->next = piece + size;
    arena->left -= padding + size;
    return piece;
}

#define ARENA_NEW(arena, Type, count)                                                              \
    ((Type *)arena_take((arena), sizeof(Type) * (count), _Alignof(Type)))
const char *arena_text(Arena *arena, const char *text); /* A copy; NULL for NULL. */
/* Takes everything back, but keeps the block in use: for memory that is filled again and again. */
void arena_reset(Arena *arena);
void arena_clear(Arena *arena);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arena, arena_clear)
