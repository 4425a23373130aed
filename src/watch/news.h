/* What `watch` has to tell, as plain data. */
#pragma once

#include "stats/estimate.h"

#include <sys/types.h>

typedef enum {
    NEWS_PHASE,
    NEWS_STALE,
    NEWS_UNOPTIMISED,
    NEWS_MENDED,
    NEWS_REVERTED,
} NewsKind;

/* Its strings last for the call that tells it. */
typedef struct {
    NewsKind kind;
    const char *method;
    double share; /* the method's, of the process's samples */
    const char *text;
    Ratio ratio; /* of a trial: the CPU time of the same work, after over before; or NaN */
    pid_t pid;
    double time_s; /* since the watch began */
} News;

typedef struct {
    void (*tell)(const News *news, void *data);
    void (*note)(const char *text, void *data); /* about the watch, and not about the program */
    void *data;
} NewsSink;
