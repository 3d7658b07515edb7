/* Rejects the jobs that no agent could ever hold: not now, and not after any event to come. */
#include "engine/internal.h"

#include "base/arena.h"

/* Agents that are alike. One that an event updates counts once for each of its forms. */
typedef struct {
    const Bag *resources, *revocable;
    Attributes attributes;
    uint64_t agents;
    Exact *capacity;
    Bag *items; /* Its resources with no regard to reservations. */
} Profile;

struct Admission {
    VECTOR(Profile *) profiles;
    Arena arena;
};

static guint profile_hash(gconstpointer key) {
    const Profile *profile = key;
    return g_direct_hash(profile->resources) * 31 + g_direct_hash(profile->attributes.at);
}

static gboolean profile_equal(gconstpointer a, gconstpointer b) {
    const Profile *left = a;
    const Profile *right = b;
    return left->resources == right->resources && left->revocable == right->revocable &&
           left->attributes.at == right->attributes.at &&
           left->attributes.count == right->attributes.count;
}

static void count_form(Admission *admission, const Engine *engine, GHashTable *known,
                       const AgentSpec *form) {
    Profile key = {.resources = form->resources,
                   .revocable = engine->scheduler->uses_revocable ? form->revocable : NULL,
                   .attributes = form->attributes};
    Profile *profile = g_hash_table_lookup(known, &key);
    if (profile == NULL) {
        profile = ARENA_NEW(&admission->arena, Profile, 1);
        *profile = key;
        profile->capacity = ARENA_NEW(&admission->arena, Exact, engine->width);
        profile->items = bag_unreserved(form->resources);
        books_add_truth(engine, key.resources, 1, profile->capacity);
        books_add_truth(engine, key.revocable, 1, profile->capacity);
        g_hash_table_add(known, profile);
        VECTOR_PUSH(admission->profiles, profile);
    }
    profile->agents++;
}

Admission *admission_new(const Engine *engine) {
    const Scenario *scenario = engine->scenario;
    Admission *admission = g_new0(Admission, 1);
    g_autoptr(GHashTable) known = g_hash_table_new(profile_hash, profile_equal);
    for (AgentId id = 0; id < scenario->agents.count; id++)
        count_form(admission, engine, known, &scenario->agents.at[id]);

    g_autofree AgentSpec *forms = NULL;
    for (uint32_t i = 0; i < scenario->events.count; i++) {
        const Event *event = &scenario->events.at[i];
        if (event->kind != EVENT_UPDATE_AGENT) continue;
        if (forms == NULL)
            forms = g_memdup2(scenario->agents.at, scenario->agents.count * sizeof(AgentSpec));
        for (uint32_t j = 0; j < event->agent_count; j++) {
            AgentSpec *form = &forms[event->agents[j]];
            if (event->sets_resources) form->resources = event->resources;
            if (event->sets_revocable) form->revocable = event->revocable;
            if (event->sets_attributes) form->attributes = event->attributes;
            count_form(admission, engine, known, form);
        }
    }
    return admission;
}

void admission_free(Admission *admission) {
    if (admission == NULL) return;
    for (uint32_t i = 0; i < admission->profiles.count; i++)
        bag_unref(admission->profiles.at[i]->items);
    g_free(admission->profiles.at);
    arena_clear(&admission->arena);
    g_free(admission);
}

uint64_t tasks_that_fit(const Engine *engine, const Exact *room, const Bag *demand,
                        uint64_t enough) {
    uint64_t tasks = enough;
    BAG_FOREACH_SCALAR (entry, demand) {
        if (!is_counted(engine, entry->resource)) continue;
        Exact need = amount_truth(engine->space, entry->booked, entry->exact);
        if (need > room[entry->resource]) return 0;
        if (tasks > 1 && room[entry->resource] / need < tasks)
            tasks = (uint64_t)(room[entry->resource] / need);
    }
    return tasks;
}

static uint64_t seats_on(const Engine *engine, const Profile *profile, const Bag *demand,
                         uint64_t enough) {
    BAG_FOREACH (entry, demand) {
        if (entry->is_scalar) continue;
        const BagEntry *offered = bag_find(profile->items, TAG_PLAIN, entry->resource);
        if (offered == NULL || !intervals_contain(offered->members, entry->members)) return 0;
        enough = 1; /* No two tasks on one agent can have the same port. */
    }
    return tasks_that_fit(engine, profile->capacity, demand, enough);
}

static const char *refuses_stage(const Engine *engine, const StageSpec *stage) {
    const Admission *admission = engine->admission;
    uint64_t needed = stage->gang ? stage->tasks : 1;
    uint64_t seats = 0;
    bool any_allowed = admission->profiles.count == 0;
    for (uint32_t i = 0; i < admission->profiles.count && seats < needed; i++) {
        const Profile *profile = admission->profiles.at[i];
        if (!constraints_allow(stage->constraints, profile->attributes)) continue;
        any_allowed = true;
        seats += seats_on(engine, profile, stage->demand, needed) * profile->agents;
    }
    if (seats >= needed) return NULL;
    if (!any_allowed) return "no agent has the attributes that a task requires";
    return seats == 0 ? "a task fits no agent" : "a gang does not fit in the cluster";
}

const char *admission_refuses(const Engine *engine, const JobSpec *job) {
    for (uint32_t i = 0; i < job->stage_count; i++) {
        const char *reason = refuses_stage(engine, &job->stages[i]);
        if (reason != NULL) return reason;
    }
    return NULL;
}
