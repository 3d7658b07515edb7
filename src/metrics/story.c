#include "metrics/story.h"

#include "engine/progress.h"

#include <string.h>

/* How far back an entry of the same instant is looked for. */
enum { ENTRIES_SEARCHED = 16 };

/* Its stages are only its nodes of each size, and change when it starts. */
static bool is_told_as_one(const Job *job) {
    return sbatch_has_shape(job->spec->sbatch);
}

static void job_submitted(Observer *observer, const Job *job) {
    Story *story = (Story *)observer;
    if (story->submitted || strcmp(job->spec->id, story->id) != 0) return;
    story->submitted = true;
    story->job = job;
    story->engine->followed = job;
    story->submit = job->spec->submit;
    story->last_waits = OWN_NEW(story->engine->owner, uint32_t, job->spec->stage_count);
    for (uint32_t i = 0; i < (is_told_as_one(job) ? 1 : job->spec->stage_count); i++)
        g_ptr_array_add(story->stage_names, g_strdup(job->spec->stages[i].name));
}

static uint32_t position_of(const Stage *stage) {
    return is_told_as_one(stage->job) ? 0 : stage->index;
}

static void describe(const Story *story, const Stage *stage, StoryEntry *entry) {
    GString *state = g_string_new(NULL);
    GString *details = g_string_new(NULL);
    engine_describe(story->engine, stage, state, details);
    entry->state = g_string_free(state, state->len == 0);
    entry->details = g_string_free(details, details->len == 0);
}

static void note(Story *story, const Stage *stage, StoryEntry entry) {
    entry.stage = position_of(stage);
    entry.time = entry.until = story->engine->now;
    uint32_t count = story->entries.count;
    for (uint32_t back = 1; back <= MIN(count, (uint32_t)ENTRIES_SEARCHED); back++) {
        StoryEntry *old = &story->entries.at[count - back];
        if (old->time != entry.time) break;
        if (old->stage != entry.stage) continue;
        if (old->kind != entry.kind || old->status != entry.status) break;
        old->tasks += entry.tasks;
        old->more_agents |= old->agent != entry.agent;
        return;
    }
    if (entry.kind == STORY_STARTED) describe(story, stage, &entry);
    VECTOR_PUSH(story->entries, entry);
}

static void tasks_withdrawn(Observer *observer, const Stage *stage) {
    Story *story = (Story *)observer;
    story->is_reshaping |= stage->job == story->job;
}

static void tasks_ready(Observer *observer, const Stage *stage, uint32_t count) {
    Story *story = (Story *)observer;
    if (stage->job == story->job && !story->is_reshaping)
        note(story, stage, (StoryEntry){.kind = STORY_READY, .tasks = count});
}

static void note_task(Story *story, StoryKind kind, const Task *task) {
    if (task->stage->job != story->job) return;
    story->is_reshaping = false;
    note(story, task->stage,
         (StoryEntry){.kind = kind,
                      .tasks = 1,
                      .status = task->status,
                      .agent = task->agent,
                      .done = task->past != NULL ? task->past->progress.done : 0,
                      .restore = restore_time(story->engine, task->past)});
}

static void task_started(Observer *observer, const Task *task) {
    note_task((Story *)observer, STORY_STARTED, task);
}

static void task_saving(Observer *observer, const Task *task) {
    note_task((Story *)observer, STORY_SAVING, task);
}

static void task_ended(Observer *observer, const Task *task) {
    note_task((Story *)observer, STORY_ENDED, task);
}

static void job_ended(Observer *observer, const Job *job) {
    Story *story = (Story *)observer;
    if (job != story->job) return;
    story->outcome = *job;
    story->end = story->engine->now;
    story->job = story->engine->followed = NULL;
    engine_interrupt(story->engine);
}

static void note_wait(Story *story, const Stage *stage, WaitCause cause, Time next) {
    Time now = story->engine->now;
    story->task_waits[cause] += (Int128)(next - now) * stage->waiting;
    if (position_of(stage) != stage->index) return;
    StoryEntry entry = {.kind = STORY_WAITED,
                        .time = now,
                        .until = next,
                        .stage = stage->index,
                        .tasks = is_told_as_one(stage->job) ? gang_waiting(stage) : stage->waiting,
                        .cause = cause};
    describe(story, stage, &entry);
    uint32_t last = story->last_waits[stage->index];
    StoryEntry *old = last > 0 ? &story->entries.at[last - 1] : NULL;
    if (last > 0 && old->until == now && old->cause == cause && old->tasks == entry.tasks &&
        g_strcmp0(old->state, entry.state) == 0) {
        g_free(old->state);
        g_free(old->details);
        entry.time = old->time;
        *old = entry;
        return;
    }
    VECTOR_PUSH(story->entries, entry);
    story->last_waits[stage->index] = story->entries.count;
}

static void settled(Observer *observer, Time next) {
    Story *story = (Story *)observer;
    if (story->job == NULL) return;
    WaitCause first = WAIT_CAUSE_COUNT;
    for (const Stage *stage = story->job->stages; stage != NULL; stage = stage->next_in_job) {
        if (stage->waiting == 0) continue;
        WaitCause cause = engine_why_waiting(story->engine, stage);
        note_wait(story, stage, cause, next);
        if (first == WAIT_CAUSE_COUNT) first = cause;
    }
    Time length = next - story->engine->now;
    bool queued = first != WAIT_CAUSE_COUNT;
    if (queued) story->queued[first] += length;
    if (story->job->start == TIME_UNSET)
        *(queued ? &story->job_waits[first] : &story->job_delay) += length;
}

static void free_entries(Story *story) {
    for (uint32_t i = 0; i < story->entries.count; i++) {
        g_free(story->entries.at[i].state);
        g_free(story->entries.at[i].details);
    }
    g_free(story->entries.at);
}

Story *story_follow(Engine *engine, const char *id) {
    Story *story = OWN_NEW(engine->owner, Story, 1);
    story->observer = (Observer){.job_submitted = job_submitted,
                                 .tasks_ready = tasks_ready,
                                 .tasks_withdrawn = tasks_withdrawn,
                                 .task_started = task_started,
                                 .task_saving = task_saving,
                                 .task_ended = task_ended,
                                 .job_ended = job_ended,
                                 .settled = settled};
    story->engine = engine;
    story->id = id;
    story->stage_names =
        OWN(engine->owner, g_ptr_array_new_with_free_func(g_free), g_ptr_array_unref);
    engine_observe(engine, &story->observer);
    return OWN(engine->owner, story, free_entries);
}
