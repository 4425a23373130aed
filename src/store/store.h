/* The results database: one SQLite file in a folder of its own, described in
 * docs/internals/store.md.
 *
 * Every write is a transaction, so a kill or a full disk loses at most the write under way. Several
 * processes may share a store. Results are filed under two keys: `key` covers what
 * was measured (binaries, arguments, settings) and `machine` covers where (runtime, JIT, CPU). */
#pragma once

#include "store/query.h"

#define STORE_DEFAULT_FOLDER ".jitscope"
#define STORE_DATABASE "results.sqlite"

/* Refuses a store from a newer version, and a file that is not a store. */
Store *store_open(const char *folder, StoreAccess access, GError **error);
void store_close(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_close)

const char *store_folder(const Store *store);

/* Claims the work filed under a key, so that two processes never measure the same thing into one
 * store. false if another process has it. A claim ends with store_release or with its process. */
bool store_claim(Store *store, const char *key);
void store_release(Store *store, const char *key);

/* The cache of runs: under each key, a list of documents (JSON by convention). */
bool store_runs_append(Store *store, const char *key, const char *machine, const char *document,
                       GError **error);

/* The documents (char *), oldest first. Empty if there are none; NULL on error. */
GPtrArray *store_runs_load(Store *store, const char *key, const char *machine, GError **error);

/* Leaves the key with this one document, or with none if it is NULL. */
bool store_runs_replace(Store *store, const char *key, const char *machine, const char *document,
                        GError **error);

typedef struct {
    guint added;     /* explorations that the store did not have */
    guint updated;   /* that it had, with less work in them */
    guint unchanged; /* that it had already */
    guint runs;      /* cached runs added */
} MergeCounts;

/* How another store's copy of an exploration stands to ours. */
typedef enum {
    COPY_BEHIND,
    COPY_LEVEL, /* with the same observations, so the one that was saved more often counts */
    COPY_AHEAD,
    COPY_JOINED,    /* each had some that the other lacked, and ours now has all */
    COPY_UNRELATED, /* they cannot be joined, so both are kept */
} Reconciled;
typedef Reconciled (*Reconcile)(Store *store, gint64 id, Store *other, gint64 other_id);

/* Copies in whatever the store in `other_folder` has and this one lacks, all or nothing, and adds
 * to `counts`. With a `key`, only what is filed under it: that seeds a task's private store so that
 * the task can resume. The other store is only read. Merging twice changes nothing. Fails rather
 * than replace an exploration that another process has claimed. */
bool store_merge(Store *store, const char *other_folder, const char *key, Reconcile reconcile,
                 MergeCounts *counts, GError **error);
