/* Exploring one subject from start to end: find its stored exploration or begin one, measure for as
 * long as the budget has left, and leave everything in the store. Reports are made from the store
 * alone (explore/result.h), so a rerun, an export and a merged store all say the same. */
#pragma once

#include "measure/workload.h"
#include "store/store.h"

typedef enum { GOAL_SPEED, GOAL_SIZE } Goal;

/* What is asked. All but the last four make part of an exploration's key. */
typedef struct {
    Goal goal;
    guint kinds;        /* a bit for each DecisionKind to vary; 0 for all that the runtime supports */
    const char *method; /* or NULL for the hottest */
    guint top;
    double threshold; /* the least share of a hot method */

    double budget; /* seconds, earlier runs included */
    guint32 seed;
    guint family; /* how many benchmarks the user asked for, in all shards: verdicts allow for it */
    gboolean fresh;
} ExploreOptions;

/* The key under which the exploration of a subject is stored. `subject_key` is the part of the
 * subject's cache key that does not depend on the machine. */
char *explore_key(const char *subject_key, const ExploreOptions *options);

/* Finds the latest exploration under a key. A NULL `machine` means whichever machine measured it.
 * `id` is 0 if there is none. `done` says that these options would measure nothing more. */
gboolean explore_find(Store *store, const char *key, const char *machine,
                      const ExploreOptions *options, gint64 *id, gboolean *done, GError **error);
