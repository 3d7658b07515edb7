/* Prints Y: the CPU nanoseconds that it takes to pop an event from a binary heap of 10,000 and push
 * it back at a later time. Any discrete-event simulator pays about that for each event, so costs
 * in Y carry over between machines better than seconds do. It must stay this plain. */
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { EVENTS = 10000, CYCLES = 2000000, TRIALS = 3 };

typedef struct {
    uint64_t due, subject;
} Entry;

typedef struct {
    size_t count;
    Entry at[EVENTS];
} Heap;

static uint64_t draw_delay(uint64_t *state) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return *state >> 44;
}

static void insert(Heap *heap, Entry entry) {
    size_t hole = heap->count++;
    while (hole > 0 && heap->at[(hole - 1) / 2].due > entry.due) {
        heap->at[hole] = heap->at[(hole - 1) / 2];
        hole = (hole - 1) / 2;
    }
    heap->at[hole] = entry;
}

static Entry take_earliest(Heap *heap) {
    Entry earliest = heap->at[0];
    Entry sinking = heap->at[--heap->count];
    size_t hole = 0;
    for (size_t below = 1; below < heap->count; below = 2 * hole + 1) {
        if (below + 1 < heap->count && heap->at[below + 1].due < heap->at[below].due) below++;
        if (heap->at[below].due >= sinking.due) break;
        heap->at[hole] = heap->at[below];
        hole = below;
    }
    heap->at[hole] = sinking;
    return earliest;
}

int main(void) {
    static Heap heap;
    uint64_t state = 1;
    for (uint64_t i = 0; i < EVENTS; i++) insert(&heap, (Entry){draw_delay(&state), i});
    clock_t fewest = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
        clock_t started = clock();
        for (int cycle = 0; cycle < CYCLES; cycle++) {
            Entry entry = take_earliest(&heap);
            entry.due += draw_delay(&state);
            insert(&heap, entry);
        }
        clock_t taken = clock() - started;
        if (trial == 0 || taken < fewest) fewest = taken;
    }
    printf("%.1f\n", 1e9 * (double)fewest / CLOCKS_PER_SEC / CYCLES);
    return heap.at[0].due == 0; /* The result is used, so the work cannot be optimized away. */
}
