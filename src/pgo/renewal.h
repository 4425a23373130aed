/* One trial of new code: has methods profiled and optimised afresh, checks that this helped, and
 * else has their old code put back. */
#pragma once

#include "listing/stale.h"
#include "pgo/attachment.h"
#include "pgo/gain.h"

typedef enum {
    CAUSE_NAMED,
    CAUSE_STALE,
    CAUSE_INLINER, /* It holds a copy of a named method. */
    CAUSE_INLINEE, /* Its profile made another stale. */
} RenewalCause;

/* Unless it says otherwise, the method has its old code. */
typedef enum {
    OUTCOME_LISTED, /* Not tried yet. */
    OUTCOME_REFUSED,
    OUTCOME_IRREVERSIBLE, /* Not tried, as its old code could not be put back. */
    OUTCOME_NOT_CALLED,
    OUTCOME_LONG_CALLS, /* Not profiled, as a call might keep the counters for good. */
    OUTCOME_WARMING,
    OUTCOME_PROFILED, /* For the sake of its inliners. */
    OUTCOME_SLOWER,
    OUTCOME_STILL_STALE, /* It keeps the new code if that is faster all the same. */
    OUTCOME_OPTIMISED,   /* It keeps the new code. */
} RenewalOutcome;

typedef struct {
    const CodeVersion *code; /* NULL if there is none. */
    double share;            /* The method's, of the samples. */
} RenewalState;

typedef struct {
    const Method *method; /* Stands for all its instantiations. */
    RenewalCause cause;
    char *reason;
    bool is_stale;
    StaleKind stale_kind;
    double stale_share; /* Of the samples, those on the path that its code did not expect. */
    bool profile_only;  /* It runs inlined, and needs no new code of its own. */
    RenewalOutcome outcome;
    bool is_kept;
    RenewalState before, after;
    double seconds; /* From the trial's start to the new optimised code. */
} RenewalEntry;

/* An array of RenewalEntry, which owns the reasons. */
GArray *renewal_entries_new(void);
RenewalEntry *renewal_entry_find(const GArray *entries, const Method *method);
/* Takes the reason. Returns NULL if the method is there already, or is a dynamic one. */
RenewalEntry *renewal_entry_add(GArray *entries, const Method *method, RenewalCause cause,
                                char *reason);
/* The hottest body and the share of all the method's instantiations. */
RenewalState renewal_state(const Tally *tally, const Method *method);

typedef struct {
    double sample_seconds; /* With the new code. */
    double wait_seconds;   /* For a first call, for calls to end, or for the tiers. */
    bool through_tiers;    /* Set by the trial too, where the JIT cannot be hooked. */
} RenewalOptions;

/* Tries the entries that are OUTCOME_LISTED, and adds those that have to go with them. `window`
 * holds samples of the code that the process has; if new code is kept, it is moved on to that. */
bool renewal_try(Attachment *attachment, RenewalOptions *options, GArray *entries,
                 SampleFilter *window, GError **error);

/* The CPU time of the same work in one window over that in another. */
Gain renewal_gain(const Profile *profile, const GArray *entries, const SampleFilter *before,
                  const SampleFilter *after);
