/* A finding is one cost with its cause, at a line of the user's code. An explanation is the
 * findings of one profile, as plain data. It borrows methods and code versions from that profile.
 */
#pragma once

#include "host/doubts.h"
#include "profile/profile.h"
#include "stats/estimate.h"

typedef enum {
    CERTAINTY_LIKELY, /* inferred, or the cost is real but may not be avoidable */
    CERTAINTY_CERTAIN,
} Certainty;

const char *certainty_name(Certainty certainty);

/* An instruction of the user's code that pays, or that makes the call that does. */
typedef struct {
    const CodeVersion *code;
    uint32_t offset;
    double share;
} FindingSpot;

/* What a part of the cost goes to, such as "collecting". */
typedef struct {
    const char *name;
    double share;
} FindingPart;

typedef enum {
    PROOF_UNASKED,
    PROOF_UNTRIED, /* no decision addresses the cost */
    PROOF_NO_GAIN,
    PROOF_UNDECIDED,
    PROOF_FASTER,
} ProofVerdict;

/* What came of the experiments that a finding points at. */
typedef struct {
    ProofVerdict verdict;
    Ratio ratio;         /* of the whole program, in fresh processes; NAN if it came to none */
    bool shared;         /* the ratio is that of other findings' changes too */
    const char *changes; /* of the best experiment, or NULL */
    const char *text;    /* all of it as a sentence, to follow a colon */
} Proof;

/* Shares are of all the samples, and no sample counts for two findings. */
typedef struct {
    const char *kind;
    Certainty certainty;
    double share;
    bool matters; /* one of the few to show unasked */

    const Method *method; /* that holds the line; NULL for a cost of the whole program */
    bool own;             /* the method is the user's */
    const char *file;     /* NULL without a PDB */
    uint32_t line;
    const char *source;  /* the line's text, or NULL */
    const char *through; /* what the line calls, if the cost lies in foreign code; else NULL */

    const char *text, *remedy;
    const char *evidence;  /* may be NULL */
    const char *cause;     /* with `kind` and `method`, the same for this finding in another run */
    const Method *subject; /* the other method that it is about, such as a callee; or NULL */
    GArray *parts;         /* FindingPart, largest first */
    GArray *spots;         /* FindingSpot, largest first */
    Proof proof;
} Finding;

void finding_free(Finding *finding);

/* The hottest instruction of the finding in that code version, or NULL. */
const FindingSpot *finding_spot_in(const Finding *finding, const CodeVersion *code);

/* Where time goes: to a method of the user's with the foreign code that it calls, or else to an
 * assembly or a part of the runtime that ran under none. */
typedef struct {
    const char *name;
    bool is_method;
    double share;
} HotSpot;

typedef struct {
    const Profile *profile;
    const Method *focus; /* only samples in or under it were looked at; or NULL */
    uint64_t samples;
    const char *event;
    GPtrArray *findings; /* Finding, largest first */
    GArray *hot_methods; /* HotSpot, hottest first */
    Doubts *doubts;
    GStringChunk *strings; /* of the findings */
} Explanation;

void explanation_free(Explanation *explanation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Explanation, explanation_free)

static inline const Finding *explanation_finding(const Explanation *explanation, guint index)
{
    return explanation->findings->pdata[index];
}

/* How many findings there are, or how many of them matter, and their share together. */
guint explanation_count(const Explanation *explanation, bool all, double *share);
