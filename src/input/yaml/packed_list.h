/* A long list, kept as bytes until it can be read. A scenario's jobs can be understood only once
 * the rest of the file has been, and as nodes they would take five times the memory. */
#pragma once

#include "input/yaml/tree.h"

PackedList *packed_list_new(void);
void packed_list_free(PackedList *list);
/* Copies the item. Of its `lasting` parts only the address is kept. */
void packed_list_add(PackedList *list, const Node *item);
/* Turns a packed list into an ordinary one, with its items in `arena`. */
void packed_list_unpack(Node *list, Arena *arena);

/* Walks a list, packed or not. */
typedef struct {
    const Node *list;
    bool consumes;
    uint32_t done, block;
    size_t offset;
    Arena scratch;
} ListCursor;

/* With `consume`, a packed list gives its memory back on the way, and cannot be walked again. */
ListCursor list_cursor(const Node *list, bool consume);
const Node *list_cursor_next(ListCursor *cursor); /* Valid until the next call; NULL at the end. */
void list_cursor_clear(ListCursor *cursor);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ListCursor, list_cursor_clear)
