#include "models/slurm/state/time_table.h"

static Time round_down(const TimeTable *table, Time time) {
    return time - time % table->resolution;
}

static TimeSlice *copy_slice(TimeTable *table, TimeSlice slice) {
    size_t size = node_set_size(slice.unplanned);
    TimeSlice *copy = arena_take(&table->arena, sizeof slice + size, _Alignof(TimeSlice));
    slice.unplanned = memcpy(copy + 1, slice.unplanned, size);
    *copy = slice;
    return copy;
}

void time_table_reset(TimeTable *table, Time now, Time window, Time resolution,
                      const NodeSet *nodes) {
    arena_reset(&table->arena);
    *table = (TimeTable){.resolution = resolution, .slices_made = 1, .arena = table->arena};
    TimeSlice slice = {.begin = round_down(table, now), .unplanned = (NodeSet *)nodes};
    slice.previous = table->first = table->cursor = copy_slice(table, slice);
    slice.begin = MAX(round_down(table, time_add(now, window)), time_add(slice.begin, resolution));
    table->first->next = copy_slice(table, slice);
    node_set_clear(table->first->next->unplanned);
}

static TimeSlice *slice_at(TimeTable *table, Time time) {
    TimeSlice *slice = table->cursor->begin <= time ? table->cursor : table->first;
    while (slice->next != NULL && slice->next->begin <= time) slice = slice->next;
    return table->cursor = slice;
}

bool time_table_narrow(TimeTable *table, NodeSet *nodes, Time from, Time to) {
    for (const TimeSlice *slice = slice_at(table, from); slice->next != NULL && slice->begin <= to;
         slice = slice->next)
        if (!node_set_intersect(nodes, slice->unplanned)) return false;
    return true;
}

Time time_table_next_opening(TimeTable *table, const NodeSet *nodes, Time from, Time to) {
    for (const TimeSlice *slice = slice_at(table, from); slice->next != NULL; slice = slice->next) {
        for (size_t i = 0; i < nodes->words; i++)
            if ((nodes->bits[i] & slice->next->unplanned->bits[i] & ~slice->unplanned->bits[i]) !=
                0)
                return slice->next->begin;
        if (slice->begin > to) break;
    }
    return TIME_FOREVER;
}

bool time_table_is_free(TimeTable *table, const NodeSet *nodes, Time from, Time to) {
    to = round_down(table, to);
    for (const TimeSlice *slice = slice_at(table, from); slice->next != NULL && slice->begin < to;
         slice = slice->next)
        if (!node_set_within(nodes, slice->unplanned)) return false;
    return true;
}

/* Returns the slice that begins at `time`, or the last. */
static TimeSlice *split_at(TimeTable *table, Time time) {
    TimeSlice *slice = slice_at(table, time);
    if (slice->next == NULL || slice->begin == time) return slice;
    TimeSlice *later = copy_slice(table, *slice);
    later->begin = time;
    later->previous = slice;
    table->slices_made++;
    return slice->next = slice->next->previous = later;
}

/* As in Slurm, it merges only the first pair of neighbours that have become equal. */
void time_table_plan(TimeTable *table, const NodeSet *nodes, Time from, Time to) {
    from = round_down(table, from);
    TimeSlice *first = split_at(table, from);
    TimeSlice *end = split_at(table, MAX(round_down(table, to), time_add(from, table->resolution)));
    table->cursor = table->first;
    for (TimeSlice *slice = first; slice != end; slice = slice->next)
        node_set_subtract(slice->unplanned, nodes);
    for (TimeSlice *slice = first->previous != NULL ? first->previous : first;
         slice != end && slice->next->next != NULL; slice = slice->next) {
        if (memcmp(slice->unplanned, slice->next->unplanned, node_set_size(nodes)) != 0) continue;
        slice->next = slice->next->next;
        slice->next->previous = slice;
        return;
    }
}
