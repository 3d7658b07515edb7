#include "queue/shadow.h"

#include "queue/sieve.h"

Time shadow_move(MovingShadow *shadow, const double *lacking) {
    const Ends *ends = shadow->ends;
    uint32_t width = ends->engine->width;
    EndCursor cursor = ends_after(ends, shadow->mark);
    while (point_within(lacking, shadow->vacated, width))
        bag_accumulate(ends_previous(&cursor)->task->stage->spec->demand, -1, shadow->vacated);

    Time time = ends->engine->now;
    for (const End *end; (end = ends_next(&cursor)) != NULL;) {
        if (end_time(ends, end->time) > time && point_within(lacking, shadow->vacated, width))
            break;
        time = end_time(ends, end->time);
        shadow->mark = end->time;
        bag_accumulate(end->task->stage->spec->demand, 1, shadow->vacated);
    }
    return time;
}
