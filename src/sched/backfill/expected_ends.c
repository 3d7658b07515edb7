#include "sched/backfill/expected_ends.h"

#include "base/inlining.h"

#include <string.h>

ExpectedEnds *ends_new(const Engine *engine) {
    ExpectedEnds *ends = g_new0(ExpectedEnds, 1);
    ends->engine = engine;
    VECTOR_PUSH(ends->pages, g_new0(ExpectedEndPage, 1));
    return ends;
}

void ends_free(ExpectedEnds *ends) {
    for (uint32_t i = 0; i < ends->pages.count; i++) g_free(ends->pages.at[i]);
    g_free(ends->pages.at);
    g_free(ends->planned.at);
    g_free(ends);
}

static bool is_no_later(const ExpectedEnd *a, const ExpectedEnd *b) {
    return a->time - (a->id <= b->id) < b->time;
}

/* Behind the ends that do not come after `end`, and on the page of the last of them. Neither search
 * has a branch to mispredict. */
static inline ExpectedEndCursor seek(const ExpectedEnds *ends, ExpectedEnd end) {
    uint32_t page = 0;
    for (uint32_t count = ends->pages.count; count > 1; count -= count / 2)
        page += is_no_later(ends->pages.at[page + count / 2]->at, &end) ? count / 2 : 0;
    const ExpectedEndPage *found = ends->pages.at[page];
    const ExpectedEnd *behind = found->at;
    for (size_t count = found->count + 1; count > 1; count -= count / 2) {
        const ExpectedEnd *middle = behind + count / 2;
        behind = is_no_later(middle - 1, &end) ? middle : behind;
    }
    return (ExpectedEndCursor){ends, page, (uint32_t)(behind - found->at)};
}

ExpectedEndCursor ends_after(const ExpectedEnds *ends, Time time) {
    return seek(ends, (ExpectedEnd){.time = time, .id = UINT32_MAX});
}

OUT_OF_LINE static void split_page(ExpectedEnds *ends, uint32_t page) {
    ExpectedEndPage *front = ends->pages.at[page];
    ExpectedEndPage *back = g_new(ExpectedEndPage, 1);
    front->count = back->count = ENDS_PER_PAGE / 2;
    memcpy(back->at, front->at + front->count, back->count * sizeof(ExpectedEnd));
    VECTOR_PUSH(ends->pages, back);
    ExpectedEndPage **place = ends->pages.at + page + 1;
    memmove(place + 1, place, (ends->pages.count - page - 2) * sizeof(ExpectedEndPage *));
    *place = back;
}

static void drop_page(ExpectedEnds *ends, uint32_t page) {
    ExpectedEndPage **place = ends->pages.at + page;
    g_free(*place);
    memmove(place, place + 1, (--ends->pages.count - page) * sizeof(ExpectedEndPage *));
}

static void insert(ExpectedEnds *ends, ExpectedEnd end) {
    ExpectedEndCursor cursor = seek(ends, end);
    ExpectedEndPage *page = ends->pages.at[cursor.page];
    ExpectedEnd *place = page->at + cursor.index;
    memmove(place + 1, place, (page->count++ - cursor.index) * sizeof(ExpectedEnd));
    *place = end;
    if (page->count == ENDS_PER_PAGE) split_page(ends, cursor.page);
}

static void erase(ExpectedEnds *ends, ExpectedEnd end) {
    ExpectedEndCursor cursor = seek(ends, end);
    ExpectedEndPage *page = ends->pages.at[cursor.page];
    ExpectedEnd *behind = page->at + cursor.index;
    memmove(behind - 1, behind, (page->count-- - cursor.index) * sizeof(ExpectedEnd));
    if (page->count == 0 && ends->pages.count > 1) drop_page(ends, cursor.page);
}

static ExpectedEnd end_of(const ExpectedEnds *ends, const Task *task) {
    return (ExpectedEnd){task_expected_end(ends, task), task->slot, task->agent, task};
}

void ends_add(ExpectedEnds *ends, const Task *task) {
    insert(ends, end_of(ends, task));
}

void ends_remove(ExpectedEnds *ends, const Task *task) {
    erase(ends, end_of(ends, task));
}

/* Their ids count down from the top, clear of the tasks' slots. */
void ends_plan(ExpectedEnds *ends, AgentId agent, Time end) {
    ExpectedEnd planned = {end, UINT32_MAX - ends->planned.count, agent, NULL};
    VECTOR_PUSH(ends->planned, planned);
    insert(ends, planned);
}

void ends_drop_planned(ExpectedEnds *ends) {
    for (uint32_t i = 0; i < ends->planned.count; i++) erase(ends, ends->planned.at[i]);
    ends->planned.count = 0;
}

void profile_begin(Profile *profile, NodeSnapshots *snapshots, const NodeFree *node, Time now) {
    profile->count = 0;
    VECTOR_PUSH(*profile, (ProfileStep){now, node_snapshot(snapshots, node)});
}

NodeFree *profile_extend(Profile *profile, NodeSnapshots *snapshots, Time time) {
    ProfileStep last = profile->at[profile->count - 1];
    if (last.from == time) return last.node;
    NodeFree *node = node_snapshot(snapshots, last.node);
    VECTOR_PUSH(*profile, (ProfileStep){time, node});
    return node;
}

uint32_t profile_step_at(const Profile *profile, Time time) {
    if (time == profile->at[0].from) return 0;
    uint32_t low = 0;
    for (uint32_t count = profile->count; count > 1;) {
        uint32_t half = count / 2;
        if (profile->at[low + half].from <= time) low += half;
        count -= half;
    }
    return low;
}

uint32_t profile_cut_at(Profile *profile, NodeSnapshots *snapshots, Time time) {
    if (time == TIME_FOREVER) return profile->count;
    uint32_t i = profile_step_at(profile, time);
    if (profile->at[i].from == time) return i;
    ProfileStep step = {time, node_snapshot(snapshots, profile->at[i].node)};
    VECTOR_PUSH(*profile, step);
    ProfileStep *after = profile->at + i + 1;
    memmove(after + 1, after, (profile->count - i - 2) * sizeof(ProfileStep));
    *after = step;
    return i + 1;
}
