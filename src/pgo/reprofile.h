/* Has methods of a running process profiled and optimised afresh.
 *
 * Recompiling a method with unchanged IL sends it through the tiers again, so Dynamic PGO sees how
 * it is used now. The runtime does that by itself once asked: nothing depends on our staying. */
#pragma once

#include "host/doubts.h"
#include "profile/profile.h"

#include <sys/types.h>

typedef struct {
    pid_t pid;
    const char *const *patterns; /* METHOD arguments. With none, the stale methods are chosen. */
    bool dry_run;
    double sample_seconds; /* Before, and again after. */
    double wait_seconds;   /* For the methods to be optimised again. */
} ReprofileOptions;

typedef enum {
    CAUSE_NAMED,
    CAUSE_STALE,
    CAUSE_INLINER, /* It holds a copy of a chosen method. */
    CAUSE_INLINEE, /* Its profile shapes the copy of it in a chosen method. */
} ReprofileCause;

typedef enum {
    OUTCOME_LISTED, /* A dry run. */
    OUTCOME_NOT_CALLED,
    OUTCOME_WARMING,
    OUTCOME_OPTIMISED,
    OUTCOME_STILL_STALE,
} ReprofileOutcome;

typedef struct {
    const CodeVersion *code; /* NULL if there is none. */
    double share;            /* The method's, of the samples. */
} ReprofileState;

typedef struct {
    const Method *method;
    ReprofileCause cause;
    char *reason;
    ReprofileOutcome outcome;
    ReprofileState before, after;
    uint64_t replaced_id; /* The rejit_id of the code that the last request replaces. */
    double seconds;       /* From the first request to the new optimised code. */
} ReprofileEntry;

typedef struct {
    pid_t pid;
    bool dry_run;
    uint64_t samples; /* Before. */
    GArray *entries;  /* ReprofileEntry: the chosen methods first. */
    Doubts *notes;
    Profile *profile; /* Which the entries point into. */
} Reprofile;

Reprofile *reprofile_run(const ReprofileOptions *options, GError **error);
void reprofile_free(Reprofile *reprofile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reprofile, reprofile_free)
