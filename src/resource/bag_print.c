/* The writing half of bag_text.h. */
#include "resource/bag_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char *reservation;
    const char *name;
    const BagEntry *entry;
} Item;

static void append_reservation(GString *text, const ResourceSpace *space, const Tag *tag) {
    if (tag->role == NO_ID) return;
    append_reservation(text, space, &space->tags.at[tag->below]);
    if (text->len > 0) g_string_append_c(text, '>');
    g_string_append(text, role_name(&space->roles, tag->role));
    if (tag->dynamic) g_string_append_printf(text, ",%s", tag->principal ? tag->principal : "");
    if (tag->labels != NULL) g_string_append_printf(text, ",{%s}", tag->labels);
}

static int by_reservation_then_name(const void *a, const void *b) {
    const Item *left = a;
    const Item *right = b;
    int order = strcmp(left->reservation, right->reservation);
    if (order == 0) order = strcmp(left->name, right->name);
    return order != 0 ? order : (left->entry > right->entry) - (left->entry < right->entry);
}

static void append_set(GString *text, const ResourceSpace *space, const Intervals *members) {
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (uint32_t i = 0; i < members->count; i++)
        for (uint64_t word = members->at[i].first; word <= members->at[i].last; word++)
            g_ptr_array_add(words, (char *)names_text(space->words, (uint32_t)word));
    g_ptr_array_sort(words, names_compare);
    for (guint i = 0; i < words->len; i++)
        g_string_append_printf(text, "%c%s", i == 0 ? '{' : ',', (const char *)words->pdata[i]);
    g_string_append_c(text, '}');
}

static void append_ranges(GString *text, const Intervals *members) {
    for (uint32_t i = 0; i < members->count; i++)
        g_string_append_printf(text, "%c%" PRIu64 "-%" PRIu64, i == 0 ? '[' : ',',
                               members->at[i].first, members->at[i].last);
    g_string_append_c(text, ']');
}

static void append_scalar(GString *text, const ResourceSpace *space, const BagEntry *entry,
                          bool as_written) {
    char number[NUMBER_TEXT_SIZE];
    if (!as_written && space->arithmetic == ARITHMETIC_FIXED)
        scaled_put(number, (int64_t)entry->booked, space->precision);
    else if (as_written || entry->booked == exact_to_double(entry->exact))
        scaled_put(number, entry->exact, EXACT_DECIMALS);
    else
        g_ascii_dtostr(number, sizeof number, entry->booked); /* Show the drift. */
    g_string_append(text, number);
}

static void append_item(GString *text, const ResourceSpace *space, const Item *item,
                        bool as_written) {
    const BagEntry *entry = item->entry;
    const Tag *tag = &space->tags.at[entry->tag];
    g_string_append(text, item->name);
    if (tag->role != NO_ID) g_string_append_printf(text, "(%s)", item->reservation);
    if (tag->volume != NULL) g_string_append_printf(text, "[%s]", tag->volume);
    g_string_append(text, tag->revocable ? "{REV}:" : ":");
    if (entry->is_scalar)
        append_scalar(text, space, entry, as_written);
    else if (space->types[entry->resource] == TYPE_SET)
        append_set(text, space, entry->members);
    else
        append_ranges(text, entry->members);
}

static char *print(const Bag *bag, bool as_written) {
    if (bag == NULL) return g_strdup("");
    g_autofree Item *items = g_new(Item, bag->count);
    for (uint32_t i = 0; i < bag->count; i++) {
        const BagEntry *entry = &bag->entries[i];
        GString *reservation = g_string_new("");
        append_reservation(reservation, bag->space, &bag->space->tags.at[entry->tag]);
        items[i] = (Item){g_string_free(reservation, FALSE),
                          resource_name(bag->space, entry->resource), entry};
    }
    qsort(items, bag->count, sizeof(Item), by_reservation_then_name);
    GString *text = g_string_new("");
    for (uint32_t i = 0; i < bag->count; i++) {
        if (i > 0) g_string_append_c(text, ';');
        append_item(text, bag->space, &items[i], as_written);
        g_free(items[i].reservation);
    }
    return g_string_free(text, FALSE);
}

char *bag_text(const Bag *bag) {
    return print(bag, false);
}

char *bag_text_as_written(const Bag *bag) {
    return print(bag, true);
}
