/* What the user asks of a lab. */
#pragma once

#include "host/progress.h"
#include "profile/tally.h"
#include "symbols/catalog.h"

#include <stdbool.h>

#define LAB_MOST_METHODS 24
#define LAB_DEFAULT_TIMEOUT 30.0

/* Whether two processes of the program may be alive at once. */
typedef enum {
    OVERLAP_IF_SAFE, /* for as long as they touch nothing that they share */
    OVERLAP_ALWAYS,
    OVERLAP_NEVER
} OverlapRule;

typedef struct {
    const char *method; /* the user's choice, whatever its share; NULL for the hottest */
    /* Of the samples, for the hottest; the others need a quarter of it. 0: any that is hot. */
    double min_share;
    guint top;      /* how many methods at most; 0 for all that are hot */
    double budget;  /* seconds for the whole exploration; the survey takes a part of it */
    double timeout; /* seconds without a timing after which a program counts as hung; 0: default */
    guint kinds;    /* from vary_parse; 0 for whichever there are */
    guint32 seed;
    bool show_output;
    OverlapRule overlap;
    /* Only code is wanted: the program need neither end nor yield timings, and a confirmation stops
     * at the code and has no cost. */
    bool untimed;

    /* Workload.preparation of an earlier lab for the same subject and the same choice of methods,
     * or NULL. With it, opening runs nothing. */
    GBytes *preparation;

    Progress *progress; /* told of long waits; or NULL */

    /* Both are optional. The first narrows the choice of methods, and the second is shown the
     * profile that they were chosen from. */
    bool (*admits)(const Method *method, void *data);
    void (*surveyed)(const Profile *profile, const SampleFilter *filter, Catalog *catalog,
                     void *data);
    void *data;
} LabOptions;
