/* What the parts of the tuner share. */
#pragma once

#include "service/options.h"
#include "service/survey.h"
#include "service/witness.h"

enum {
    SLICE_SAMPLES = 500
};

typedef struct {
    Workload workload;
    TunerOptions subject;
    LabOptions options;
    Swapper swapper;
    Preparation *preparation;
    Variant *none;
    double opened_at;
    double *scales;        /* by method: from samples for each of the rest to the workload's unit */
    bool *differs;         /* by method: compiled again, it is not the code that the process has */
    GHashTable *strikes;   /* a method and its variant -> how often that was withdrawn */
    GHashTable *witnesses; /* variants' text -> Witness */
    guint mishaps;         /* of a server, that no variant could be blamed for */
    bool has_left;
} Tuner;

/* Arrays of variants are by method, with NULL for one that is left alone. */

static inline guint tuner_method_count(const Tuner *tuner)
{
    return tuner->preparation->methods->len;
}

static inline HotMethod *tuner_method(const Tuner *tuner, guint method)
{
    return tuner->preparation->methods->pdata[method];
}

static inline const Variant **tuner_variants_of_one(const Tuner *tuner, guint method,
                                                    const Variant *variant)
{
    const Variant **variants = g_new0(const Variant *, tuner_method_count(tuner));
    variants[method] = variant;
    return variants;
}

bool tuner_open_service(Tuner *tuner, GError **error);
void tuner_stop_service(Tuner *tuner);

/* prepare.c. False also if there is nothing to explore, and then `*skipped` says why. */
bool tuner_prepare(Tuner *tuner, char **skipped, GError **error);

/* Starts a server unless one runs, and with `fresh` in place of the one that runs. The
 * result is void if the methods that have variants are never optimised there. */
bool tuner_start(Tuner *tuner, bool fresh, const Variant *const *variants, Measurement *result,
                 GError **error);

/* slices.c. swap_slice, with a second look at what was withdrawn, and a cost. */
bool tuner_slice(Tuner *tuner, const Variant *const *variants, Stretch *stretch,
                 Measurement *result, GError **error);
double tuner_cost(const Tuner *tuner, const Variant *const *variants, SampleReading samples);
/* One slice for the search, with a result for each method. */
bool tuner_slice_each(Tuner *tuner, const Variant *const *variants, Measurement *results,
                      GError **error);
/* The bytes that swaps have left in a running process. At the limit, the result becomes void. */
double tuner_memory(const Tuner *tuner);
bool tuner_check_memory(const Tuner *tuner, Measurement *result);

/* pairs.c. A server's crash is an error here. */
bool pair_measure(Tuner *tuner, const Variant *const *const sides[2], Measurement results[2],
                  GError **error);
bool winner_check(Tuner *tuner, const Variant *const *variants, Measurement *result,
                  GError **error);
