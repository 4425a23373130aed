/* Exploring a suite on a Slurm cluster. Each benchmark is one task of a job array, on a node that
 * it has to itself, so no ratio spans two machines. A task is an ordinary `jitscope explore` of one
 * shard into a store of its own, which this machine alone merges into the real one. */
#pragma once

#include "explore/explore.h"

typedef struct {
    Store *store;
    const GPtrArray *subjects; /* the whole suite, as a task will load it */
    const ExploreOptions *options;
    const char *const *task_argv;      /* lacks only --shard and --store */
    const char *const *sbatch_options; /* may be NULL */
    Progress *progress;
} SlurmRequest;

/* Explores every subject that the store does not have in full, from whichever machine. Appends the
 * id (gint64) of each subject's exploration, and adds the trials that were run. A subject for which
 * no task brought a result is stored as failed. On any error, Ctrl-C included, the jobs are
 * cancelled and what they had measured is kept. */
bool slurm_explore(const SlurmRequest *request, GArray *ids, guint *trials, GError **error);
