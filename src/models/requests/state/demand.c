/* Applications' keys, and the nodes that are reserved for them. */
#include "models/requests/state/manager.h"

SchedulerKey *demand_find(const YarnApp *app, RequestAddress address) {
    address.location = ANYWHERE;
    return address_index_find(&app->key_index, &address);
}

static SchedulerKey *add_key(ResourceManager *rm, YarnApp *app, RequestAddress address) {
    uint32_t slot = slots_take(&rm->demand.keys);
    SchedulerKey *key = slots_at(&rm->demand.keys, slot);
    *key = (SchedulerKey){.address = address,
                          .app = app,
                          .slot = slot,
                          .relax = true,
                          .allowed = LEVEL_NONE,
                          .require = {.bit = REQUIREMENT_OTHER},
                          .places = {key->places.at, 0, key->places.room}};
    address_index_add(&app->key_index, &key->address);
    LIST_APPEND(app->keys, key, in_app);
    return key;
}

static void free_key(ResourceManager *rm, SchedulerKey *key) {
    address_index_remove(&key->app->key_index, &key->address);
    LIST_REMOVE(key->app->keys, key, in_app);
    slots_give(&rm->demand.keys, key->slot);
}

static bool key_before(const SchedulerKey *a, const SchedulerKey *b) {
    if (a->address.priority != b->address.priority)
        return a->address.priority < b->address.priority;
    return a->address.id < b->address.id;
}

/* Asks arrive sorted, so the search starts from where the last one went. */
static void link_live(YarnApp *app, SchedulerKey *key) {
    SchedulerKey *before = app->last_linked != NULL ? app->last_linked : app->live.last;
    while (before != NULL && key_before(key, before)) before = before->among_live.previous;
    for (SchedulerKey *next = before != NULL ? before->among_live.next : app->live.first;
         next != NULL && key_before(next, key); next = next->among_live.next)
        before = next;
    LIST_INSERT_AFTER(app->live, before, key, among_live);
    app->last_linked = key;
}

static void unlink_live(YarnApp *app, SchedulerKey *key) {
    if (app->last_linked == key) app->last_linked = NULL;
    LIST_REMOVE(app->live, key, among_live);
}

static void note_counting(ResourceManager *rm, SchedulerKey *key) {
    const YarnScheduler *scheduler = rm->scheduler;
    /* Any offer is counted, but that matters only to a key that may ever name a place. */
    bool counting = key->count > 0 && key->app->has_preferences &&
                    key->address.priority != PRIORITY_MASTER && scheduler->is_counting != NULL &&
                    scheduler->is_counting(rm, key);
    if (counting == key->counting) return;
    key->counting = counting;
    rm->demand.counting += counting ? 1 : UINT32_MAX;
    rank_invalidate(&key->app->member);
}

void demand_note_offer(ResourceManager *rm, SchedulerKey *key) {
    note_counting(rm, key);
    demand_announce(rm, key->app);
}

bool demand_is_seen(const ResourceManager *rm, const YarnApp *app) {
    return app->live.first != NULL && !app->suspended &&
           (rm->scheduler->sees_demand == NULL || rm->scheduler->sees_demand(rm, app));
}

static void announce(ResourceManager *rm, YarnApp *app) {
    account_asking(rm, app, demand_is_seen(rm, app));
    rank_invalidate(&app->member);
    if (app->member.asking > 0)
        demand_announce(rm, app);
    else if (rm->listener != NULL)
        rm->listener->demand_ended(rm->listener, app);
}

void demand_recheck(ResourceManager *rm, YarnApp *app) {
    if (demand_is_seen(rm, app) != (app->member.asking > 0)) announce(rm, app);
}

void key_wake_reserved_nodes(ResourceManager *rm, const SchedulerKey *key) {
    if (key->reservations == 0) return;
    for (YarnNode *node = key->app->reserved_nodes.first; node; node = node->among_reserved.next)
        if (node->reserved_for == key) node_invalidate(rm, node);
}

/* Nodes must look at the application again, and so must those that the key reserved. */
static void note_new_shape(ResourceManager *rm, SchedulerKey *key) {
    note_counting(rm, key);
    announce(rm, key->app);
    key_wake_reserved_nodes(rm, key);
}

static void set_demand(ResourceManager *rm, SchedulerKey *key, YarnSize *size, uint64_t count) {
    YarnApp *app = key->app;
    bool was_live = key->count > 0;
    bool resized = size != key->size;
    /* With more to come, it may reserve more. */
    bool has_grown = key->reservations > 0 && count > key->count;
    rm->demand.reservable -= was_live && key->reservable;
    if (resized && was_live) account_pending(rm, app, key->size, -(double)key->count);
    account_pending(rm, app, size, (double)count - (resized ? 0 : (double)key->count));
    key->size = size;
    key->count = count;
    if (resized && rm->scheduler->is_reservable != NULL)
        key->reservable = rm->scheduler->is_reservable(rm, key);
    rm->demand.reservable += count > 0 && key->reservable;
    if (count > 0 && !was_live) link_live(app, key);
    if (count == 0 && was_live) unlink_live(app, key);
    if (count > 0 && !was_live) scheduler_note(rm, app, APP_BEGAN_ASKING);
    if (resized || was_live != (count > 0) || key->places.count > 0)
        note_new_shape(rm, key);
    else if (has_grown)
        demand_announce(rm, app);
}

static void note_if_served(ResourceManager *rm, YarnApp *app) {
    if (app->live.first == NULL) scheduler_note(rm, app, APP_ENDED_ASKING);
}

/* A key outlives its demand until the nodes that it reserved have sent a heartbeat, and for good if
 * its counter of offers may matter again. */
static void free_if_spent(ResourceManager *rm, SchedulerKey *key) {
    if (key->cancelled && key->reservations == 0 && !key->app->has_preferences) free_key(rm, key);
}

void demand_receive(ResourceManager *rm, YarnApp *app, const ResourceAsk *ask,
                    KeyRequirement require) {
    SchedulerKey *key = demand_find(app, ask->address);
    if (ask->address.location != ANYWHERE) {
        if (key == NULL || key->cancelled) return;
        key_set_place(key, (PlaceRow){ask->address.location, ask->relax, ask->count});
        note_new_shape(rm, key);
    } else if (ask->count > 0) {
        if (key == NULL) key = add_key(rm, app, ask->address);
        key->cancelled = false;
        key->relax = ask->relax;
        key->require = require;
        set_demand(rm, key, size_normalized(&rm->sizes, ask->size), ask->count);
    } else if (key != NULL) {
        if (key->count > 0) set_demand(rm, key, key->size, 0);
        key->places.count = 0;
        key->cancelled = true;
        free_if_spent(rm, key);
        note_if_served(rm, app);
    }
}

void demand_ask_for_master(ResourceManager *rm, YarnApp *app) {
    RequestAddress address = {.owner = app->job->slot, .priority = PRIORITY_MASTER};
    set_demand(rm, add_key(rm, app, address), rm->master, 1);
}

void demand_consume(ResourceManager *rm, SchedulerKey *key, const YarnNode *node,
                    LocalityLevel level) {
    if (level != LEVEL_ANYWHERE) {
        NodeSite site = site_of(node);
        key_use_places(key, &site, level);
        note_new_shape(rm, key);
    }
    set_demand(rm, key, key->size, key->count - 1);
    note_if_served(rm, key->app);
}

void demand_restore(ResourceManager *rm, SchedulerKey *key, const YarnNode *node,
                    LocalityLevel level) {
    NodeSite site = site_of(node);
    key_restore_places(key, &site, level);
    set_demand(rm, key, key->size, key->count + 1);
}

static void count_reservation(ResourceManager *rm, const YarnNode *node, SchedulerKey *key,
                              int change) {
    key->app->reservations += (uint32_t)change;
    account_reserved(rm, key->app, node->reserved_size, change);
    key->reservations += (uint32_t)change;
    key->retries = 0;
    if (key->is_patient) key_wake_reserved_nodes(rm, key);
    key->is_patient = false;
    log_container(rm, change > 0 ? "reserve_node" : "unreserve_node", key->app, node,
                  node->reserved_size, NULL);
}

void node_reserve(ResourceManager *rm, YarnNode *node, SchedulerKey *key) {
    g_assert(node->reserved_for == NULL);
    node->reserved_for = key;
    node->reserved_size = key->size;
    node->reserved_serial = ++rm->cluster.serials;
    LIST_APPEND(key->app->reserved_nodes, node, among_reserved);
    count_reservation(rm, node, key, 1);
    scheduler_note(rm, key->app, APP_HOLDINGS_CHANGED);
}

void node_end_reservation(ResourceManager *rm, YarnNode *node) {
    SchedulerKey *key = g_steal_pointer(&node->reserved_for);
    LIST_REMOVE(key->app->reserved_nodes, node, among_reserved);
    demand_announce(rm, key->app);
    count_reservation(rm, node, key, -1);
    free_if_spent(rm, key);
    node_invalidate(rm, node);
}

void node_unreserve(ResourceManager *rm, YarnNode *node) {
    if (node->reserved_for == NULL) return;
    YarnApp *app = node->reserved_for->app;
    node_end_reservation(rm, node);
    scheduler_note(rm, app, APP_HOLDINGS_CHANGED);
}

static void drop_reservations(ResourceManager *rm, YarnApp *app) {
    while (app->reserved_nodes.first != NULL) node_unreserve(rm, app->reserved_nodes.first);
}

void demand_clear(ResourceManager *rm, YarnApp *app) {
    drop_reservations(rm, app);
    for (SchedulerKey *key; (key = app->keys.first) != NULL; free_key(rm, key))
        if (key->count > 0) set_demand(rm, key, key->size, 0);
}

void demand_suspend(ResourceManager *rm, YarnApp *app, bool suspended) {
    app->suspended = suspended;
    rm_invalidate(rm); /* Even if it asks for nothing: its gang may have withdrawn. */
    if (suspended) drop_reservations(rm, app);
    if (app->live.first == NULL) return;
    scheduler_note(rm, app, suspended ? APP_ENDED_ASKING : APP_BEGAN_ASKING);
    note_new_shape(rm, app->live.first);
}
