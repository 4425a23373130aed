/* `explore --slurm`: the command line that each task runs, and progress while they do. */
#pragma once

#include "explore/explore.h"

/* What tasks must be told beyond ExploreOptions, and what sbatch is. */
typedef struct {
    const char *vary; /* may be NULL */
    double timeout;
    bool no_overlap;
    const char *const *sbatch_options; /* may be NULL */
    const char *from;                  /* the plan's path, or NULL */
} SlurmFlags;

/* As slurm_explore. `subjects` is a whole suite, prepared in a folder that the nodes share. */
bool explore_on_slurm(Store *store, const GPtrArray *subjects, const SlurmFlags *flags,
                      const ExploreOptions *options, GArray *ids, guint *trials, GError **error);
