#include "base/dominance_index.h"

#include "base/random.h"

#include <criterion/criterion.h>

enum { IDS = 200, WIDTH = 3, STEPS = 4000 };

/* Few values, of both signs, so that many entries share a point. */
static void draw_point(Random *random, double *point) {
    for (int axis = 0; axis < WIDTH; axis++) point[axis] = 0.7 * random_below(random, 5) - 1;
}

Test(dominance_index, finds_what_a_scan_finds) {
    DominancePool pool = {.width = WIDTH};
    DominanceIndex index = {.pool = &pool};
    DominanceNode *entries[IDS] = {0};
    Random random = random_stream(1, "index");
    for (int step = 0; step < STEPS; step++) {
        uint32_t id = random_below(&random, IDS);
        Rank rank = {.key = random_below(&random, 20), .tie = id};
        double point[WIDTH];
        draw_point(&random, point);
        if (entries[id] == NULL) {
            entries[id] = dominance_add(&index, point, id, rank);
        } else if (step % 2 == 0) {
            dominance_rerank(entries[id], rank);
        } else {
            dominance_remove(&index, g_steal_pointer(&entries[id]));
        }

        const DominanceNode *first = NULL;
        uint64_t count = 0;
        draw_point(&random, point);
        for (id = 0; id < IDS; id++) {
            count += entries[id] != NULL;
            if (entries[id] != NULL && point_within(entries[id]->point, point, WIDTH) &&
                (first == NULL || entries[id]->rank.key < first->rank.key))
                first = entries[id];
        }
        DominanceSearch search = {.ceiling = point};
        dominance_search(&index, &search);
        uint64_t counted = 0;
        if (search.found != first || !dominance_is_sound(&index, &counted) || counted != count)
            cr_assert_fail("at step %d", step);
    }
    dominance_pool_clear(&pool);
}

Test(dominance_index, no_entry_exceeds_the_upper_bound_of_a_fork_above_it) {
    DominancePool pool = {.width = WIDTH};
    DominanceIndex index = {.pool = &pool};
    Random random = random_stream(1, "upper");
    for (uint32_t id = 0; id < IDS; id++) {
        double point[WIDTH] = {random_below(&random, 3), random_below(&random, 9),
                               1e6 * random_unit(&random)};
        dominance_add(&index, point, id, (Rank){0});
    }
    for (const DominanceNode *entry = dominance_begin(&index); entry != NULL;
         entry = dominance_next(entry))
        for (const DominanceNode *node = entry; node != NULL; node = node->parent)
            for (uint32_t axis = 0; axis < WIDTH; axis++)
                if (entry->point[axis] > dominance_upper_bound(node, axis))
                    cr_assert_fail("entry %u on axis %u", entry->id, axis);
    dominance_pool_clear(&pool);
}

Test(dominance_index, lists_every_entry_once) {
    DominancePool pool = {.width = 1};
    DominanceIndex index = {.pool = &pool};
    cr_expect_null(dominance_begin(&index));
    for (uint32_t id = 0; id < 101; id++) dominance_add(&index, &(double){id % 37}, id, (Rank){0});
    uint32_t listed[101] = {0};
    for (const DominanceNode *entry = dominance_begin(&index); entry != NULL;
         entry = dominance_next(entry))
        listed[entry->id]++;
    for (uint32_t id = 0; id < 101; id++) cr_expect_eq(listed[id], 1, "%u", id);
    dominance_pool_clear(&pool);
}

Test(dominance_index, keeps_one_axis_in_order) {
    DominancePool pool = {.width = 1};
    DominanceIndex index = {.pool = &pool};
    /* Ids 0, 1, 2... stand at 9, 9, 8, 8..., and rank in the order of their ids. */
    for (uint32_t id = 0; id < 20; id++)
        dominance_add(&index, &(double){9 - (id >> 1)}, id, (Rank){.tie = id});
    cr_expect_eq(dominance_begin(&index)->id, 18);
    cr_expect_eq(dominance_begin_before(&index, &(Rank){.tie = 8})->id, 6);
    cr_expect_eq(dominance_begin_before(&index, &(Rank){.tie = 9})->id, 8);
    cr_expect_null(dominance_begin_before(&index, &(Rank){.tie = 0}));
    cr_expect(dominance_has(&index, &(double){8}, 3));
    cr_expect_not(dominance_has(&index, &(double){8}, 4));
    cr_expect_not(dominance_has(&index, &(double){8.5}, 3));
    cr_expect_eq(dominance_at(&index, &(double){8})->point[0], 8);
    cr_expect_null(dominance_at(&index, &(double){8.5}));
    dominance_empty(&index);
    cr_expect_null(dominance_at(&index, &(double){8}));
    cr_expect_not(dominance_has(&index, &(double){8}, 3));
    dominance_pool_clear(&pool);
}
