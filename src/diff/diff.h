/* Tells whether one build is slower than another, and why.
 *
 *     survey    a sampled process of each side shows how long it takes to warm up
 *     rounds    compare's, of a fresh process of each side, until the verdict or the gate is
 * decided survey    again, if there is something to explain blame     shares from the surveys,
 * times the ratio from the rounds, give each method's part
 */
#pragma once

#include "diff/result.h"
#include "host/progress.h"
#include "profile/profile.h"
#include "run/subject.h"
#include "symbols/catalog.h"

typedef struct {
    double budget_s, timeout_s;
    double max_ratio; /* 0 for no gate */
    guint benchmarks; /* how many share the chance of a false verdict */
    guint32 seed;
    bool echo;
    Catalog *catalog;
    const char *const *also_own; /* see ownership_new */
    Progress *progress;
} DiffOptions;

/* A failure of the program is recorded in the result. An error is for what should stop a whole
 * suite, such as Ctrl-C. `name` is the benchmark's, or NULL. */
Difference *diff_subjects(const char *name, Subject *const subjects[SIDES],
                          const DiffOptions *options, GError **error);

/* Compares shares. Takes over the profiles. */
Difference *diff_recordings(Profile *const profiles[SIDES], const DiffOptions *options);
