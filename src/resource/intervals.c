#include "resource/intervals.h"

#include <glib.h>
#include <stdlib.h>
#include <string.h>

static Intervals *allocate(size_t room) {
    Intervals *set = g_malloc(sizeof(Intervals) + room * sizeof(Interval));
    set->references = 1;
    set->count = 0;
    return set;
}

/* `next` must start no earlier than the last interval. */
static void append(Intervals *set, Interval next) {
    Interval *last = set->count > 0 ? &set->at[set->count - 1] : NULL;
    if (last != NULL && (next.first <= last->last || next.first - 1 == last->last))
        last->last = MAX(last->last, next.last);
    else
        set->at[set->count++] = next;
}

static int by_first(const void *a, const void *b) {
    uint64_t left = ((const Interval *)a)->first;
    uint64_t right = ((const Interval *)b)->first;
    return (left > right) - (left < right);
}

Intervals *intervals_new(const Interval *intervals, uint32_t count) {
    if (count == 0) return NULL;
    Intervals *set = allocate(count);
    memcpy(set->at, intervals, count * sizeof(Interval));
    qsort(set->at, count, sizeof(Interval), by_first);
    for (uint32_t i = 0; i < count; i++) append(set, set->at[i]);
    return set;
}

Intervals *intervals_ref(Intervals *set) {
    if (set != NULL) set->references++;
    return set;
}

void intervals_unref(Intervals *set) {
    if (set != NULL && --set->references == 0) g_free(set);
}

Intervals *intervals_union(Intervals *a, Intervals *b) {
    if (a == NULL || a == b) return intervals_ref(b);
    if (b == NULL) return intervals_ref(a);
    Intervals *set = allocate((size_t)a->count + b->count);
    for (uint32_t i = 0, j = 0; i < a->count || j < b->count;) {
        bool from_a = j == b->count || (i < a->count && a->at[i].first < b->at[j].first);
        append(set, from_a ? a->at[i++] : b->at[j++]);
    }
    return set;
}

/* Appends what is left of `piece` without `cuts`, from `*next_cut` on. */
static void append_uncut(Intervals *set, Interval piece, const Intervals *cuts,
                         uint32_t *next_cut) {
    for (; *next_cut < cuts->count && cuts->at[*next_cut].first <= piece.last; (*next_cut)++) {
        Interval cut = cuts->at[*next_cut];
        if (cut.last < piece.first) continue;
        if (cut.first > piece.first) append(set, (Interval){piece.first, cut.first - 1});
        if (cut.last >= piece.last) return;
        piece.first = cut.last + 1;
    }
    append(set, piece);
}

Intervals *intervals_difference(Intervals *a, const Intervals *b) {
    if (a == NULL || a == b) return NULL;
    if (b == NULL) return intervals_ref(a);
    Intervals *set = allocate((size_t)a->count + b->count);
    uint32_t next_cut = 0;
    for (uint32_t i = 0; i < a->count; i++) append_uncut(set, a->at[i], b, &next_cut);
    if (set->count > 0) return set;
    g_free(set);
    return NULL;
}

bool intervals_contain(const Intervals *whole, const Intervals *part) {
    if (part == NULL || whole == part) return true;
    if (whole == NULL) return false;
    uint32_t at = 0;
    for (uint32_t i = 0; i < part->count; i++) {
        while (at < whole->count && whole->at[at].last < part->at[i].last) at++;
        if (at == whole->count || whole->at[at].first > part->at[i].first) return false;
    }
    return true;
}

double intervals_size(const Intervals *set) {
    double size = 0;
    for (uint32_t i = 0; set != NULL && i < set->count; i++)
        size += (double)(set->at[i].last - set->at[i].first) + 1;
    return size;
}
