/* What a run shows to those who watch it: the log, counters, readings and words for states. */
#include "engine/internal.h"

void engine_observe(Engine *engine, Observer *observer) {
    g_assert(internal(engine)->scheduler == NULL); /* The run has not begun. */
    AnyHook hooks[G_N_ELEMENTS(internal(engine)->listeners)];
    memcpy(hooks, observer, sizeof hooks);
    for (size_t i = 0; i < G_N_ELEMENTS(hooks); i++) {
        if (hooks[i] == NULL) continue;
        Observer **listeners = internal(engine)->listeners[i];
        size_t count = 0;
        while (listeners[count] != NULL) count++;
        g_assert(count < MAX_OBSERVERS);
        listeners[count] = observer;
    }
    engine->logging |= observer->logged != NULL;
}

void engine_log(Engine *engine, const LogEntry *entry) {
    g_assert(entry->kind != NULL);
    NOTIFY(engine, logged, observer, entry);
}

Counter *engine_add_counter(Engine *engine, const char *name, unsigned flags) {
    static const bool always = true;
    Counter *counter = OWN_NEW(engine->owner, Counter, 1);
    *counter = (Counter){
        .name = name,
        .flags = flags,
        .width = (flags & COUNTER_PER_RESOURCE) != 0 ? MAX(engine->width, 1) : 1,
        .open = (flags & COUNTER_GAUGE) != 0 ? &always : &internal(engine)->measuring,
        .rows = (flags & COUNTER_PER_TENANT) != 0 ? engine->scenario->accounts.count + 1 : 1,
    };
    counter->values = OWN_NEW(engine->owner, double, (size_t)counter->rows * counter->width);
    if ((flags & COUNTER_PER_PARTITION) != 0)
        counter->of_partition =
            OWN_NEW(engine->owner, double, names_count(engine->scenario->slurm->partition_names));
    VECTOR_PUSH(engine->counters, counter);
    return counter;
}

double engine_measured_seconds(const Engine *engine, Time from, Time to) {
    from = MAX(from, engine->workload->measure_from);
    to = MIN(to, measure_end(engine));
    return to > from ? time_seconds(to - from) : 0;
}

void engine_read(const Engine *engine, Readings *readings) {
    *readings = (Readings){0};
    TELL(engine, ask.read, readings);
    accounting_read_drift(engine, readings->drift);
}

const char *wait_cause_text(WaitCause cause) {
    static const char *const texts[] = {WAIT_CAUSE_LIST(AS_WORD)};
    return texts[cause];
}

const char *job_status_text(JobStatus status) {
    static const char *const texts[] = {"alive", "finished", "timeout", "rejected", "unfinished"};
    return texts[status];
}

const char *task_status_text(TaskStatus status) {
    static const char *const texts[] = {"running", "finished", "timeout", "lost", "preempted"};
    return texts[status];
}
