/* Explorations in the store. Saving writes only what is new, in one transaction. Loading checks
 * every number that refers to another row, since a store may come from anywhere. */
#pragma once

#include "explore/exploration.h"
#include "store/store.h"

/* Gives a new exploration its id, and lets go of the listings that it has written. */
bool exploration_save(Store *store, Exploration *exploration, GError **error);

typedef enum {
    LOAD_TO_REPORT,
    LOAD_TO_RESUME, /* with the workload's preparation and the inputs, which can be large */
} StoredUse;

Exploration *exploration_load(Store *store, gint64 id, StoredUse use, GError **error);

/* The listing of a code, as listing_save wrote it. Sets no error if there is none. */
GBytes *exploration_load_listing(Store *store, gint64 id, guint study, guint64 code_hash,
                                 GError **error);

/* The id of the exploration under a key that was saved last, or 0. `machine` may be NULL for any.
 */
bool exploration_find(Store *store, const char *key, const char *machine, gint64 *id,
                      GError **error);

/* The ids (gint64) of the explorations whose name holds `text` in any letter case, in order of
 * name. Without `all`, only the latest of each name. `text` may be NULL. */
GArray *exploration_list(Store *store, const char *text, bool all, GError **error);
