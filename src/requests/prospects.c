/* What no state of the cluster could ever run, once its tasks are rounded up to containers. The
 * engine has already rejected what does not fit as it was asked. */
#include "requests/manager.h"

/* Agents that are alike, at the start or after an `update_agent`. */
typedef struct {
    const Bag *resources;
    Attributes attributes;
    double *total;
    uint32_t count;
} Shape;

struct Prospects {
    uint32_t width;
    VECTOR(Shape) shapes;
    double largest[MAX_RESOURCES], cluster[MAX_RESOURCES];
};

/* `most` is the most of each resource that this agent has had so far. */
static void add_shape(Prospects *prospects, const Engine *engine, const AgentSpec *agent,
                      double *most) {
    uint32_t at = prospects->shapes.count;
    /* Looking back a little finds the few shapes of most clusters, and a repeat does no harm. */
    uint32_t stop = at > 64 ? at - 64 : 0;
    while (at > stop && !(prospects->shapes.at[at - 1].resources == agent->resources &&
                          prospects->shapes.at[at - 1].attributes.at == agent->attributes.at))
        at--;
    if (at == stop) {
        double *total = g_new(double, prospects->width + 1);
        bag_steps(engine->space, agent->resources, STEPS_DOWN, prospects->width, total);
        VECTOR_PUSH(prospects->shapes, (Shape){agent->resources, agent->attributes, total, 0});
        at = prospects->shapes.count;
    }
    Shape *shape = &prospects->shapes.at[at - 1];
    shape->count++;
    for (uint32_t r = 0; r < prospects->width; r++) {
        prospects->largest[r] = MAX(prospects->largest[r], shape->total[r]);
        prospects->cluster[r] += MAX(shape->total[r] - most[r], 0);
        most[r] = MAX(most[r], shape->total[r]);
    }
}

Prospects *prospects_new(const Engine *engine) {
    const Scenario *scenario = engine->scenario;
    size_t width = engine->width;
    Prospects *prospects = g_new0(Prospects, 1);
    prospects->width = engine->width;
    g_autofree double *most = g_new0(double, scenario->agents.count *width + 1);
    g_autofree AgentSpec *agents =
        g_memdup2(scenario->agents.at, scenario->agents.count * sizeof(AgentSpec));
    for (AgentId id = 0; id < scenario->agents.count; id++)
        add_shape(prospects, engine, &agents[id], most + id * width);
    for (uint32_t i = 0; i < scenario->events.count; i++) {
        const Event *event = &scenario->events.at[i];
        for (uint32_t j = 0; event->kind == EVENT_UPDATE_AGENT && j < event->agent_count; j++) {
            AgentId id = event->agents[j];
            if (event->sets_resources) agents[id].resources = event->resources;
            if (event->sets_attributes) agents[id].attributes = event->attributes;
            add_shape(prospects, engine, &agents[id], most + id * width);
        }
    }
    return prospects;
}

void prospects_free(Prospects *prospects) {
    for (uint32_t i = 0; i < prospects->shapes.count; i++) g_free(prospects->shapes.at[i].total);
    g_free(prospects->shapes.at);
    g_free(prospects);
}

const double *prospects_largest(const Prospects *prospects) {
    return prospects->largest;
}

const double *prospects_cluster(const Prospects *prospects) {
    return prospects->cluster;
}

static bool is_counted(const Manager *manager, uint32_t r) {
    return (manager->scheduler.uncounted & RESOURCE_BIT(r)) == 0;
}

static bool agents_hold(const Manager *manager, const Size *container, uint32_t containers,
                        const Constraints *constraints) {
    const Prospects *prospects = manager->prospects;
    double held = 0;
    for (uint32_t i = 0; i < prospects->shapes.count && held < containers; i++) {
        const Shape *shape = &prospects->shapes.at[i];
        double each = containers;
        for (uint32_t r = 0; r < manager->width; r++)
            if (container->amounts[r] > 0 && is_counted(manager, r))
                each = MIN(each, floor(shape->total[r] / container->amounts[r]));
        if (each > 0 && constraints_allow(constraints, shape->attributes))
            held += each * shape->count;
    }
    return held >= containers;
}

static const char *size_refusal(Manager *manager, const Queue *leaf, const StageSpec *stage,
                                Size *asked) {
    if (!size_fits_in(asked, manager->config.sizing.maximum))
        return "a task asks for more than the maximum container";
    const Size *container = size_normalized(&manager->sizes, asked);
    uint32_t at_once = stage->gang ? stage->tasks : 1;
    if (!agents_hold(manager, container, at_once, stage->constraints))
        return at_once > 1 ? "the agents cannot hold a gang's containers, once rounded up"
                           : "no agent can hold a task's container, once rounded up";
    for (uint32_t r = 0; r < manager->width; r++) {
        double needed = at_once * container->amounts[r];
        if (manager->master != NULL) needed += manager->master->amounts[r];
        if (needed > leaf->ceiling[r]) return "it needs more at once than its queue's limit";
        if (needed > manager->prospects->cluster[r] && is_counted(manager, r))
            return "the cluster cannot hold a task beside the application master";
    }
    return NULL;
}

const char *prospects_refusal(Manager *manager, const JobSpec *job) {
    const Config *config = &manager->config;
    if (manager->master != NULL &&
        !(amounts_fit(config->master, config->sizing.maximum, manager->width) &&
          agents_hold(manager, manager->master, 1, NULL)))
        return "the application master is above the maximum container, or fits no agent";
    RoleId role = manager->engine->scenario->accounts.at[job->account].role;
    const char *refusal = NULL;
    for (uint32_t i = 0; i < job->stage_count && refusal == NULL; i++) {
        Size *asked = manager_size_of(manager, job->stages[i].demand);
        refusal = size_refusal(manager, manager->leaf_of_role[role], &job->stages[i], asked);
        size_release(asked);
    }
    return refusal;
}
