/* Does numbered pieces of work in other processes, each of which does one at a time, so that a
 * piece that crashes, in a plug-in for instance, takes no other with it. */
#pragma once

#include "base/error.h"

/* What a piece has to say. It is a key file so that it can cross a pipe, or lie on a disk. */
typedef struct {
    WarningSink warnings; /* They go into the group "warnings", in order. */
    GKeyFile *keys;
    unsigned warning_count;
} WorkerReply;

WorkerReply reply_new(void);
void reply_clear(WorkerReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WorkerReply, reply_clear)

void reply_put(WorkerReply *reply, const char *key, const char *text);
void reply_put_error(WorkerReply *reply, const GError *error);
char *reply_get(const WorkerReply *reply, const char *key); /* Or NULL. The caller frees it. */
bool reply_has(const WorkerReply *reply, const char *key);
GError *reply_error(const WorkerReply *reply); /* Or NULL. The caller frees it. */

#define RAN_FOREIGN_CODE "foreign"

typedef struct {
    void *context; /* For the hooks. */
    /* In a child, which has the parent's memory as it was at some time since the pool began. The
     * child does no further piece if this fails, or gives the fact RAN_FOREIGN_CODE. */
    bool (*perform)(void *context, uint32_t piece, WorkerReply *reply, GError **error);
    /* In the parent, as pieces end. After a crash the reply holds an error that says so. */
    void (*receive)(void *context, uint32_t piece, const WorkerReply *reply);
    /* At least ten times a second. False stops the work and kills the children. May be NULL. */
    bool (*go_on)(void *context);
} WorkerPool;

/* Pieces 0 to count - 1, at most `at_once` at a time. Fails only if it was stopped, or if no
 * process can be made. */
bool worker_pool_run(WorkerPool *work, uint32_t count, uint32_t at_once, GError **error);
/* The same in threads, so `perform` shares our memory. When it is stopped, it waits for the pieces
 * that have begun. */
bool thread_pool_run(WorkerPool *work, uint32_t count, uint32_t at_once, GError **error);
