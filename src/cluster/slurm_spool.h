/* The folder through which one run and its tasks exchange stores, on the file system that they
 * share.
 *
 *   STORE/slurm/NAME/lock            held by the run; NAME is also the name of its jobs
 *   STORE/slurm/NAME/task.sh         data/slurm-task.sh
 *   STORE/slurm/NAME/ARRAY/TASK/     shard and seed/ from the run; log and result/ from the task
 *
 * Every attempt at a benchmark has a folder of its own, so a task that Slurm gave up for lost, but
 * that still runs, cannot disturb the one that replaced it. */
#pragma once

#include "store/store.h"

typedef struct Spool Spool;

/* First cancels the jobs of runs that were killed, and merges what they had measured. */
Spool *spool_new(Store *store, GError **error);

/* Cancels the jobs that remain, merges what they hand back, and removes the folder. If any of that
 * fails, the folder stays for the next run. */
bool spool_close(Spool *spool, GError **error);
void spool_free(Spool *spool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spool, spool_free)

const char *spool_name(const Spool *spool);
/* The caller frees these. */
char *spool_script(const Spool *spool);
char *spool_array_folder(const Spool *spool, guint array);

/* Makes a task's folder. With a `seed_key`, it gets a copy of what the store has under that key. */
bool spool_task_prepare(Spool *spool, const char *folder, const char *shard, const char *seed_key,
                        GError **error);
/* false until the task has handed back its store. `status` is that of its jitscope. */
bool spool_task_ended(const char *folder, int *status);
bool spool_task_merge(Spool *spool, const char *folder, MergeCounts *counts, GError **error);
/* The end of what it printed; NULL if it never reached its folder. */
char *spool_task_log(const char *folder);
