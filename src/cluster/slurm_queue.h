/* Slurm's commands, run as programs. All jobs of one run share a name that no other run has, so
 * they can be found and cancelled even by a later run that never saw their numbers. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    QUEUE_ABSENT,  /* Slurm has forgotten it, or not listed it yet */
    QUEUE_PENDING, /* or held */
    QUEUE_RUNNING,
    QUEUE_COMPLETED,
    QUEUE_LOST, /* it failed, was cancelled or timed out, or its node did */
} QueueState;

typedef struct {
    QueueState state;
    char *state_name; /* Slurm's word, such as NODE_FAIL */
    char *where;      /* its node, or why it waits */
} QueueEntry;

/* Fails unless the commands are in PATH. */
bool queue_check(GError **error);

/* The most tasks to put in one array. */
guint queue_array_limit(void);

/* Submits tasks 0 to `count` - 1 of a script, each on a node of its own. `options` (or NULL) go to
 * sbatch. Returns the array's job number. */
char *queue_submit(const char *name, guint count, const char *const *options,
                   const char *const *script_and_arguments, GError **error);

/* QueueEntry by "JOB_TASK", for the jobs of that name. */
GHashTable *queue_list(const char *name, GError **error);
GHashTable *queue_parse(const char *listing);

/* Ends the jobs of that name. Running tasks first get some seconds to hand back their work. */
bool queue_cancel(const char *name, GError **error);
