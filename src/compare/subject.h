/* A comparison of a real subject: the runner that starts its processes, and its place in the store.
 */
#pragma once

#include "compare/compare.h"
#include "run/run.h"

typedef struct {
    CompareOptions schedule;
    guint load_runs;        /* for each start of a server; else 0 */
    const GArray *counters; /* EventSpec, or NULL */
    bool without_agent;     /* observe nothing */
    bool echo;
    double timeout_s;
    Store *store;
    bool fresh;
} SubjectComparison;

/* Fails only as compare_measure does. */
Comparison *compare_subject(Subject *subject, const SubjectComparison *options, GError **error);

/* The figures of a run that has ended. */
RunSummary run_summarise(const Run *run);
