/* A comparison of a real subject: the runner that starts its processes, and its place in the store.
 */
#pragma once

#include "compare/compare.h"
#include "compare/server.h"

typedef struct {
    CompareOptions schedule;
    const Server *server;   /* or NULL */
    const GArray *counters; /* EventSpec, or NULL */
    bool without_agent;     /* observe nothing */
    bool echo;
    double timeout_s;
    Store *store;
    bool fresh;
} SubjectComparison;

/* Fails only as compare_measure does. */
Comparison *compare_subject(Subject *subject, const SubjectComparison *options, GError **error);
