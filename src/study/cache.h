/* A study's finished runs, each an ordinary result folder under runs/, named KEY-SEED. The key is
 * a digest of all else that decides the results, so a folder that is there can be reused. */
#pragma once

#include "study/design.h"
#include "study/store.h"

typedef struct {
    const Design *design; /* Borrowed. */
    char *folder;         /* runs/; keys need none, but all else does. */
    char *program;        /* The path of this program. */
    char *program_digest;
    GKeyFile *digests; /* Of the inputs read so far. Workers pass them on, to spare later ones. */
    int lock;          /* The file that `cache_claim` holds, or -1. */
    const RunStore *store;
    AllocsimGoOn go_on; /* NULL where workers are processes, which are killed instead. */
    gint is_stopped;    /* Atomic. */
} Cache;

/* `program_name` is argv[0], for systems that cannot say where the program lies. */
Cache *cache_new(const Design *design, const char *program_name, GError **error);
/* One that starts empty, in a memory folder. It serves one study, so its keys leave out the program
 * and the inputs' bytes, and it has no `digests`. */
Cache *cache_new_in_memory(const Design *design, const char *study_folder);
void cache_stop(Cache *cache); /* Makes the runs that its threads are doing fail soon. */
/* Makes the folder, and keeps other studies out of it until the cache is freed, since each would
 * tidy away the other's unfinished runs. Fails only if one is there: a file system without locks
 * goes unguarded. */
bool cache_claim(Cache *cache, const char *study_folder, GError **error);
void cache_free(Cache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cache, cache_free)

/* In a worker: `design_plan`, with its warnings in the reply. So is the fact "key": a digest of the
 * resolved scenario less its seed, and of the bytes of its input files, its plug-in with the
 * libraries that it links, and this program. */
Plan *cache_plan(const Cache *cache, uint32_t variant, WorkerReply *reply, GError **error);

typedef struct {
    uint32_t variant;
    uint64_t seed;
    const char *key;
} CacheEntry;

/* The name of its folder, and the path. The caller frees them. */
char *cache_run_name(CacheEntry run);
char *cache_path(const Cache *cache, CacheEntry run);

/* These two are as in store.h. */
bool cache_has(const Cache *cache, CacheEntry run);
bool cache_read_record(const Cache *cache, CacheEntry run, WorkerReply *record);

#define INPUTS_CHANGED                                                                             \
    "the scenario, an input or the program has changed since the study began; start it again"

/* Simulates the run and stores it. Fails with that if its inputs no longer give its key. */
bool cache_fill(const Cache *cache, CacheEntry run, WorkerReply *reply, GError **error);
/* The same for the plan that the key was made of. */
bool cache_fill_from(const Cache *cache, const Plan *plan, CacheEntry run, GError **error);
