/* Exploring one subject from start to end: find its stored exploration or begin one, measure for as
 * long as the budget has left, and leave everything in the store. Reports are made from the store
 * alone (explore/result.h), so a rerun, an export and a merged store all say the same. */
#pragma once

#include "explore/exploration.h"
#include "explore/leads/leads.h"
#include "host/progress.h"
#include "plan/plan.h"
#include "run/inputs.h"
#include "store/store.h"

typedef struct {
    /* These make part of an exploration's key. */
    Goal goal;
    guint kinds;        /* as vary_parse gives them; 0 for all that the runtime supports */
    const char *method; /* or NULL for the hottest */
    guint top;          /* how many methods; 0 for all that are hot */
    double threshold;   /* the least share of a hot method; 0 for the usual */
    const Plan *from;   /* whose entries are proved again first; or NULL */

    double budget; /* seconds, earlier runs included */
    guint32 seed;
    guint family; /* how many benchmarks the user asked for, in all shards: verdicts allow for it */
    bool fresh;
} ExploreOptions;

typedef struct {
    const char *name;
    const char *key; /* the part of the subject's cache key that does not depend on the machine */
    const char *machine;
    const char *doubt; /* about the subject, or NULL */

    /* Called only if there is something to measure. As lab_open: NULL with `*skipped` set and no
     * error means that there is nothing to explore. */
    Workload *(*open)(GBytes *preparation, char **skipped, void *data, GError **error);
    void *data;
    Progress *progress; /* of the budget; or NULL */
    Inputs *inputs;     /* that the workload fills; NULL if the key says all */
    const Leads *leads; /* which `open` may fill; or NULL. Exclusive ones are part of the key */
} ExploreJob;

typedef struct {
    gint64 id;    /* of the exploration, for result_load */
    guint trials; /* that this call ran */
} ExploreOutcome;

/* A subject that fails is no error: it is stored as failed, and tried again next time. The errors
 * are those of the store, and Ctrl-C. Waits while another process explores the same into this
 * store. */
bool explore_run(Store *store, const ExploreJob *job, const ExploreOptions *options,
                 ExploreOutcome *outcome, GError **error);

/* The key under which the exploration of a subject is stored. */
char *explore_key(const char *subject_key, const ExploreOptions *options);

/* Whether the latest exploration under a key, from whichever machine, still holds and leaves these
 * options nothing to measure. */
bool explore_is_done(Store *store, const char *key, Inputs *inputs, const ExploreOptions *options,
                     bool *done, GError **error);
