/* Which process a tuner works on, and how. */
#pragma once

#include "run/subject.h"

typedef struct {
    pid_t pid;        /* of a running process; or 0 for */
    Subject *subject; /* a server with a load, which must outlive the workload */
    bool keep;        /* leave the winners in the running process */
    guint loads;      /* with a metric: for each side of a pair, of which the last third count */
} TunerOptions;
