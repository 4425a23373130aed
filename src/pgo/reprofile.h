/* Has methods of a running process profiled and optimised afresh: attaches, samples, chooses, and
 * tries new code until nothing is stale or nothing more can be done. */
#pragma once

#include "pgo/renewal.h"

typedef struct {
    pid_t pid;
    const char *const *patterns; /* METHOD arguments. With none, the stale methods are chosen. */
    bool dry_run;
    RenewalOptions renewal;
} ReprofileOptions;

typedef struct {
    pid_t pid;
    bool dry_run, through_tiers;
    uint64_t samples; /* Before. */
    GArray *entries;  /* RenewalEntry: the chosen methods first. */
    Gain gain;        /* Of the code that was kept. */
    Doubts *notes;
    Profile *profile; /* Which the entries point into. */
} Reprofile;

/* The two halves of reprofile_run, for a caller that has a stay and chooses the entries itself.
 * `window` holds samples of the code that the process has. The result has no profile of its own. */
Reprofile *reprofile_new(pid_t pid);
bool reprofile_mend_listed(Attachment *attachment, RenewalOptions options,
                           const SampleFilter *window, Reprofile *result, GError **error);

Reprofile *reprofile_run(const ReprofileOptions *options, GError **error);
void reprofile_free(Reprofile *reprofile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reprofile, reprofile_free)

/* How many of the stale or named methods are left as they were, or still stale. */
guint reprofile_count_unmended(const Reprofile *reprofile);
