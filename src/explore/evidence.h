/* What a study's experiments and slices say, code by code.
 *
 * Experiments that made identical code are one Code, and share its timings. A slice counts as the
 * logarithm of its cost over that of the default's slice in the same block, so drift cancels, and a
 * code that is no different is as likely to look faster as slower.
 *
 * A slice may have been measured by two gauges: the program's timings, and the sample clock. Either
 * gives a ratio of the whole program's cost. A study goes by the one that proves steadier, except
 * for a code that changes how much is allocated: the collector's time is in the timings alone. */
#pragma once

#include "explore/exploration.h"
#include "stats/estimate.h"

enum {
    DEFAULT_CODE = 0,
    NO_CODE = -1
};

/* The least gain of the whole program that is worth looking for in one of many methods. */
#define LEAST_WHOLE_GAIN 0.003

typedef enum {
    GAUGE_TIMINGS,
    GAUGE_SAMPLES,
    GAUGE_COUNT
} Gauge;

typedef struct {
    GArray *steps; /* double: distances between successive ratios of one code */
    double value;  /* the standard deviation of one ratio */
    guint judged;  /* how many steps that was judged from */
} Noise;

typedef struct {
    guint experiment; /* the safest that gets this code, with the fewest changes */
    Trust trust;      /* of that one */
    bool barred;      /* from winning: it is withdrawn, or includes a miscompile */
    bool failed;      /* a trial of it went wrong, or it is barred and this is a search */
    bool dismissed;   /* as a nominee: it held a passenger, or did not pay */
    GArray *series[GAUGE_COUNT];   /* double: logarithms, one for each of its blocks */
    Gauge gauge;                   /* that it is judged by */
    GArray *ratios;                /* that series */
    Estimate own;                  /* from it alone */
    GArray *method_ratios;         /* like the series of samples, but of the method's own cost */
    SampleReading sampled, beside; /* the sums of its readings, and of the default's beside them */
} Code;

typedef struct {
    const Study *study;
    Goal goal;
    GArray *codes;
    GArray *code_of;     /* int: for each experiment, its code or NO_CODE */
    GHashTable *by_hash; /* code hash -> code */
    guint blocks;
    GArray *default_costs; /* double: one for each block that has timings */
    Noise noises[GAUGE_COUNT];
    Gauge gauge;
    double noise; /* of that gauge */
    /* What a gain in the method is worth to the whole: its share once it has samples, and else 1.
     */
    double scale;
    bool in_company; /* other methods were varied in some of its blocks */
    guint slices_seen;
    bool searching; /* a report still gives the figures of barred codes */
} Evidence;

/* That of its least trusted change. */
Trust experiment_trust(const Study *study, guint experiment);

/* The study must outlive it. */
Evidence *evidence_new(const Study *study, Goal goal);
void evidence_free(Evidence *evidence);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Evidence, evidence_free)

/* Takes in what the study has gained: experiments, whole blocks and failures. */
void evidence_update(Evidence *evidence);

static inline Code *evidence_code(const Evidence *evidence, guint index)
{
    return &g_array_index(evidence->codes, Code, index);
}

static inline int evidence_code_of(const Evidence *evidence, guint experiment)
{
    return g_array_index(evidence->code_of, int, experiment);
}

/* The logarithm of the whole cost with a code over the default's; `count` is 0 if it has not been
 * measured. Sizes and the default itself are exact. A code with few slices borrows the noise of the
 * others.
 */
Estimate evidence_estimate(const Evidence *evidence, guint code);

/* The same for the method's own cost. `count` is 0 without samples, or if allocation changed. */
Estimate evidence_method_estimate(const Evidence *evidence, guint code);

/* Whether the study goes by samples, whose noise is large beside what most decisions do. */
static inline bool evidence_is_coarse(const Evidence *evidence)
{
    return evidence->gauge == GAUGE_SAMPLES;
}

/* Whether a code's own slices show a gain that is worth having, beyond the luck of being the best
 * of many. Only coarse evidence is asked for that. */
bool evidence_stands_out(const Evidence *evidence, guint code);

/* The 95% interval of such an estimate; all NAN without a measurement. */
Ratio evidence_ratio(Estimate estimate);
