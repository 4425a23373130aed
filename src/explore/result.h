/* What an exploration found, as plain data for the renderers. It is derived from the stored
 * observations alone, and the same observations always give the same result.
 *
 * A ratio is of the goal's cost: time, or code size. NAN stands for "not measured" throughout. */
#pragma once

#include "explore/effects.h"
#include "host/doubts.h"
#include "listing/listing.h"
#include "store/store.h"

typedef enum {
    VERDICT_NONE,
    VERDICT_FASTER,
    VERDICT_SMALLER
} Verdict;

typedef struct {
    guint index;
    const Experiment *experiment;
    Ratio ratio;        /* the confirmed figure for a winner, and otherwise the search's */
    Ratio search_ratio; /* under the pinned profile, and flattering for whatever came out best */
    /* The two above are of the whole program. This is of the method alone, by the search's samples.
     */
    Ratio method_ratio;
    guint slices; /* of its code */
    double cost;  /* the default's median time, times the ratio */
    double perf_score_ratio;
    int same_code_as; /* the first experiment with this code, if that is another; or NO_EXPERIMENT
                       */
    bool confirmed;
    bool pareto; /* no other code is both as fast and as small */
    bool has_mask;
    guint64 mask;     /* the default's CSEs that it performs */
    Listing *listing; /* NULL until result_load_listings */
} ExperimentResult;

typedef struct {
    const Confirmation *confirmation; /* NULL if there is none */
    int experiment;                   /* NO_EXPERIMENT for a joint one */
    Ratio ratio;
} ConfirmationResult;

typedef struct {
    const Study *study;
    Evidence *evidence;
    Status status;
    char *reason;
    GArray *experiments;   /* ExperimentResult, the default first */
    GArray *confirmations; /* ConfirmationResult, in the order tried */
    GArray *effects;       /* Effect; NULL until result_find_effects */

    Verdict verdict;
    /* Without a winner: the default, with a ratio of 1. For one that won only together with other
     * methods', the confirmation and the ratio are the joint ones. */
    ConfirmationResult best;

    int unconfirmed; /* the experiment that a larger budget would confirm next, or NO_EXPERIMENT */
    int too_small;   /* a nominee whose gain, with all others', is too small to confirm; likewise */

    guint judged, voids;   /* variants that have a ratio, and that could not be applied */
    guint codes, failures; /* distinct codes; experiments that harmed the program */
    guint cses;            /* that the default performs and that can be refused */
    bool exhaustive;       /* every subset of those was judged */
    double default_cost;
    double noise;      /* of one slice's ratio */
    double undetected; /* the largest gain of the whole that a measured variant may be hiding */
    double perf_score_correlation; /* by rank, with measured time */
    Doubts *doubts;
    char *conclusion; /* one sentence */
} MethodResult;

typedef struct {
    Exploration *exploration;
    GPtrArray *methods; /* MethodResult; empty if it was skipped or failed before choosing any */
    /* With several methods: the winners together, or else the last attempt at that. */
    ConfirmationResult combined;
    Verdict combined_verdict;
    char *conclusion;
} Result;

/* Takes the exploration, and gives the figures alone: explore/conclusion.h adds the words. */
Result *result_derive(Exploration *exploration);
void result_free(Result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Result, result_free)

static inline MethodResult *result_method(const Result *result, guint index)
{
    return g_ptr_array_index(result->methods, index);
}

static inline ExperimentResult *result_experiment(const MethodResult *method, guint index)
{
    return &g_array_index(method->experiments, ExperimentResult, index);
}

/* The method with the best winner, or else the hottest. NULL if there is no method. */
const MethodResult *result_best_method(const Result *result);

void result_find_effects(Result *result);
/* Loads the listings of the default and of one experiment, where the store has them. */
bool result_load_listings(Result *result, Store *store, guint method, guint experiment,
                          GError **error);

/* The labels of an experiment's changes, joined by "; ". "default" for none. */
char *result_changes_text(const MethodResult *method, guint experiment);
/* "faster", "smaller" or "none". */
const char *verdict_name(Verdict verdict);
