/* The applications' side of the protocol: the tasks that each job wants to run, and its requests
 * for them. It changes its own table at once, and talks to the resource manager at heartbeats. */
#pragma once

#include "models/requests/client/request_table.h"
#include "models/requests/state/manager.h"

typedef struct OpenRequest OpenRequest;
typedef struct StageDemand StageDemand;

/* The tasks of an application that are asked for at one priority; in Slider, a role. */
typedef struct {
    RequestAddress kind;      /* The tasks' priority, size and `require`; or their stage. */
    RequestPriority priority; /* Of its strict requests. */
    KeyRequirement require;
    uint32_t slot;
    LIST(StageDemand) wanting;  /* Oldest first. */
    LIST(OpenRequest) requests; /* Likewise. */
} RequestGroup;

/* What an application knows of a stage that has been ready. */
struct StageDemand {
    Stage *stage;
    RequestGroup *group; /* NULL until then. */
    YarnSize *size;
    Containers held;
    LINK(StageDemand) in_group;
    StageDemand *next_in_app;
    uint32_t wanted; /* Waiting tasks that have no container. */

    /* For gangs.c. All but `withdrawn` are those of a gang's first member. */
    bool withdrawn, is_holder;
    uint64_t kept_in; /* The last review in which it kept what it holds. */
    LINK(StageDemand) among_holders;
};

/* Requests that were added together are alike, and are kept as one record with a count. */
struct OpenRequest {
    ContainerRequest request;
    StageDemand *want;
    uint32_t copies, slot;
    uint64_t escalation; /* Tells its timer. */
    LINK(OpenRequest) in_group;
};

/* All of them, and the records that they share. */
typedef struct {
    ResourceManager *rm;
    Slots clients, wants; /* By the slot of a job and of a stage. */
    Slots groups, requests;
    RowStore rows;
    GHashTable *group_addresses;
    Names *requirements; /* Numbers each distinct `require`. */
    TimeHeap escalations;
    VECTOR(Binding) gang_bindings;
} AppClients;

typedef struct {
    AppClients *all;
    YarnApp *app;
    RequestTable table;
    VECTOR(RequestGroup *) groups;
    AddressIndex group_index;
    StageDemand *wants;
    uint64_t open_requests, wanted, last_id;
    bool gives_way;   /* For gangs.c, */
    uint64_t kept_in; /* as is the last review in which it kept its master. */
} AppClient;

void clients_init(AppClients *all, ResourceManager *rm);
void clients_clear(AppClients *all);
void clients_escalate(AppClients *all); /* Relaxes the strict requests that are overdue. */

static inline AppClient *client_of(AppClients *all, const Job *job) {
    return slots_at(&all->clients, job->slot);
}

static inline StageDemand *want_of(AppClients *all, const Stage *stage) {
    return slots_at(&all->wants, stage->slot);
}

/* Of a stage that has been ready. */
static inline YarnSize *container_size(AppClients *all, const Stage *stage) {
    return size_normalized(&all->rm->sizes, want_of(all, stage)->size);
}

static inline RequestGroup *group_at(const AppClient *client, RequestPriority priority) {
    return client->groups.at[priority % PRIORITY_RELAXED];
}

void client_start(AppClients *all, YarnApp *app);
void client_end(AppClient *client); /* Gives up all its containers and demand. */
void client_want(AppClients *all, Stage *stage, uint32_t tasks); /* Adds requests for that many. */
void client_wake(AppClient *client);                             /* After a change to its table. */
void client_suspend(AppClient *client, bool suspended); /* It loses its uncollected containers. */
void client_count_stale(const AppClient *client);
/* Takes back a container that runs no task, as if its node had failed. */
void container_revoke(AppClients *all, Container *container);

void want_set(AppClient *client, StageDemand *want, uint32_t wanted); /* It touches no request. */
void want_withdraw(AppClient *client, StageDemand *want); /* A gang's, with its requests. */
void want_revoke_held(AppClients *all, StageDemand *want);
void requests_close(AppClient *client, OpenRequest *open, uint32_t copies);
void requests_forget(AppClients *all, RequestGroup *group); /* Their rows keep their counts. */

/* heartbeat.c */

/* It asks, collects its containers, and runs tasks in them. It must be running. */
void client_heartbeat(AppClient *client);
void want_hold(StageDemand *want, Container *container); /* For its gang. */
void client_start_gang(AppClients *all, Stage *first);   /* In the containers that it holds. */

/* prefetch.c. In a large run an application is out of the cache from one heartbeat to the next, and
 * so is a container by the end of its task. These fetch the memory early, and change nothing. */

void prefetch_task_end(AppClients *all, const Task *task);
/* For the `count` applications that are next. Call it before each heartbeat. */
void prefetch_heartbeats(AppClients *all, YarnApp *const *next, uint32_t count);
