/* From noisy costs to a ratio with an interval, and a verdict.
 *
 * Costs are compared as logarithms, so that noise which scales with the cost is the same at every
 * size. An Estimate is a trimmed mean of such logarithms with its standard error; a Ratio is an
 * Estimate turned back into "variant over baseline" at a chosen confidence.
 *
 *     Estimate effect = estimate_paired(variant, baseline, pairs);
 *     Ratio fixed = estimate_ratio(effect, 0.05);            // the count was chosen first
 *     Ratio watched = estimate_ratio_anytime(effect, 0.05);  // looked at after every pair
 *
 * `alpha` is always two-sided: half of it is the chance of a false win. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* A ratio whose whole interval lies this close to 1 is "the same". */
#define RATIO_SAME_WITHIN 0.02

typedef struct {
    double value;    /* 0 when count is 0 */
    double error;    /* the standard error; INFINITY when count is below 2 */
    double freedom;  /* degrees of freedom of the error */
    size_t count;    /* observations, or pairs, before trimming */
    size_t agreeing; /* those beyond half of `value` */
} Estimate;

typedef struct {
    double ratio;
    double low;  /* 0 when the data set no bound */
    double high; /* INFINITY when the data set no bound */
} Ratio;

typedef enum {
    RATIO_UNCLEAR,
    RATIO_FASTER,
    RATIO_SLOWER,
    RATIO_SAME
} RatioVerdict;

/* The mean of what is left after the outer fifth on each side is set aside. At least five values
 * are always kept, so samples of up to six are not trimmed. Values that are not finite are ignored.
 */
Estimate estimate_centre(const double *values, size_t count);

/* The logarithm of variant over baseline, from costs measured side by side: element i of each is a
 * pair. A pair with a cost that is not positive and finite is ignored. */
Estimate estimate_paired(const double *variant, const double *baseline, size_t pairs);

/* Half the width of the interval that misses the truth with probability alpha, for one look at a
 * sample whose size did not depend on its values. */
double estimate_margin(Estimate estimate, double alpha);

/* The same, but the chance that the interval *ever* misses is alpha, however often it is looked at
 * as the sample grows and whatever decides when to stop. A resumed measurement therefore needs no
 * record of its earlier looks. Infinite for the first two to four observations. */
double estimate_margin_anytime(Estimate estimate, double alpha);

/* Where processes fall into two narrow modes, a run of lucky pairs has almost no spread, and passes
 * any t test. This is the most that the chance of so many agreeing pairs can be with no effect. */
double estimate_luck(Estimate estimate);

/* exp() of an estimate of a logarithm, with the margins above. The anytime interval also reaches 1
 * for as long as estimate_luck exceeds half of alpha. */
Ratio estimate_ratio(Estimate estimate, double alpha);
Ratio estimate_ratio_anytime(Estimate estimate, double alpha);

/* What every command means by these words. Same: the interval lies within 2% of 1. Faster or
 * slower: it excludes 1, and the ratio is 2% or more from 1, so that no narrower interval around it
 * could say "same". */
RatioVerdict ratio_verdict(Ratio ratio);

/* "unclear", "faster", "slower" or "same". */
const char *ratio_verdict_name(RatioVerdict verdict);

/* The part of `alpha` for attempt number `look` (from 1) in an open-ended series of separate tests,
 * such as one confirmation after another. The parts add up to alpha: a half, a sixth, a twelfth and
 * so on. */
double alpha_for_look(double alpha, unsigned look);

/* The part of `alpha` for each of `comparisons` tests, however they depend on each other. */
double alpha_for_each(double alpha, size_t comparisons);
