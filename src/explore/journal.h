/* Explorations in the store. Saving writes only what is new, in one transaction. Loading checks
 * every number that refers to another row, since a store may come from anywhere. */
#pragma once

#include "explore/exploration.h"
#include "store/store.h"

/* Gives a new exploration its id, and lets go of the listings that it has written. */
gboolean journal_save(Store *store, Exploration *exploration, GError **error);

typedef enum {
    JOURNAL_TO_REPORT,
    JOURNAL_TO_RESUME, /* with the workload's preparation, which can be large */
} JournalUse;

Exploration *journal_load(Store *store, gint64 id, JournalUse use, GError **error);

/* The listing of a code, as listing_save wrote it. Sets no error if there is none. */
GBytes *journal_listing(Store *store, gint64 id, guint study, guint64 code_hash, GError **error);

typedef struct {
    gint64 id; /* 0 if there is none */
    Status status;
    double budget, spent;
} JournalEntry;

/* The exploration under a key that was saved last. `machine` may be NULL for any. */
gboolean journal_find(Store *store, const char *key, const char *machine, JournalEntry *entry,
                      GError **error);

/* The ids (gint64) of the explorations whose name holds `text` in any letter case, in order of
 * name. Without `all`, only the latest of each name. `text` may be NULL. */
GArray *journal_list(Store *store, const char *text, gboolean all, GError **error);
