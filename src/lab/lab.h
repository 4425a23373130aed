/* The Workload of a real program.
 *
 * Opening a lab surveys the subject once under the user's own settings: which methods are hot, and
 * the PGO profile that they were compiled with. Variants are then built and sliced under that
 * pinned profile, inside one live process where that works and in a process each where it does
 * not, and confirmed in fresh processes. docs/measurement.md has the rules. */
#pragma once

#include "host/progress.h"
#include "lab/workload.h"
#include "run/subject.h"

#define LAB_DEFAULT_MIN_SHARE 0.2
#define LAB_DEFAULT_TIMEOUT 30.0

typedef struct {
    const char *method; /* the user's choice, whatever its share; NULL for the hottest */
    double
        min_share;  /* of the samples, for the hottest; the others of `top` need a quarter of it */
    guint top;      /* how many methods at most; 0 means 1 */
    double budget;  /* seconds for the whole exploration; the survey takes a part of it */
    double timeout; /* seconds without a timing after which a program counts as hung; 0: default */
    guint kinds;    /* from vary_parse; 0 for whichever there are */
    bool show_output;
    bool overlap; /* two processes of the program may be alive at once */
    /* Only code is wanted: the program need neither end nor yield timings, and a confirmation stops
     * at the code and has no cost. */
    bool untimed;

    /* Workload.preparation of an earlier lab for the same subject and the same choice of methods,
     * or NULL. With it, opening runs nothing. */
    GBytes *preparation;

    Progress *progress; /* told of long waits; or NULL */
} LabOptions;

/* The subject must outlive the workload. NULL with `*skipped` set, and no error, means that the
 * subject ran but has nothing to explore: the sentence says why and names its top methods. */
Workload *lab_open(Subject *subject, const LabOptions *options, char **skipped, GError **error);
