#include "queue/pool_ends.h"

/* The order in which a sieve lists its entries. */
static bool is_up_to(const SieveNode *entry, const SieveNode *mark) {
    return entry->point[0] != mark->point[0] ? entry->point[0] < mark->point[0]
                                             : entry->id <= mark->id;
}

void pool_ends_count(PoolEnds *pool, const Task *task, int sign) {
    const RunningEnd *running = slots_at(&pool->ends->running, task->slot);
    if (pool->mark == NULL || !is_up_to(running->entry, pool->mark)) return;
    bag_accumulate(task->stage->spec->demand, sign, pool->vacated);
    if (running->entry == pool->mark) pool->mark = sieve_previous(pool->mark);
}

static void vacate(PoolEnds *pool, const SieveNode *entry, int sign) {
    bag_accumulate(end_task(pool->ends, entry)->stage->spec->demand, sign, pool->vacated);
}

static bool has_seats(const PoolEnds *pool, const Room *room, const Ask *head) {
    for (uint32_t r = 0; r < room->width; r++)
        if (head->demand[r] * head->seats > room->free[r] + pool->vacated[r]) return false;
    return true;
}

Time pool_ends_make_room(PoolEnds *pool, const Room *room, const Ask *head) {
    Ends *ends = pool->ends;
    for (; pool->mark != NULL && has_seats(pool, room, head);
         pool->mark = sieve_previous(pool->mark))
        vacate(pool, pool->mark, -1);
    Time shadow = pool->mark != NULL ? end_time(ends, pool->mark) : ends->engine->now;
    const SieveNode *entry =
        pool->mark != NULL ? sieve_next(pool->mark) : sieve_lowest(&ends->sieve);
    for (; entry != NULL; entry = sieve_next(entry)) {
        Time end = end_time(ends, entry);
        if (end > shadow && has_seats(pool, room, head)) break;
        shadow = end;
        vacate(pool, entry, 1);
        pool->mark = entry;
    }
    return shadow;
}
