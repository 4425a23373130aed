/* The trimmed mean's standard error comes from the winsorised sample, in which the trimmed values
 * are pulled in to the nearest kept one. It is then treated as the mean of the kept values would
 * be. docs/internals/statistics.md gives the reasons and the formulas. */
#include "stats/estimate.h"

#include "stats/distribution.h"
#include "stats/sample.h"

#include <math.h>
#include <stdbool.h>

/* Whole-process times often have two narrow modes. Among fewer kept values, "all in the same mode
 * by chance" is common enough to pass for a precise effect. */
enum {
    LEAST_KEPT = 5,
    TRIMMED_ONE_IN = 5
};

/* The anytime interval is tightest for effects of about this many standard deviations. Large,
 * because runs are dear: a plain difference should be settled by four or five of them. */
static const double EXPECTED_EFFECT = 4;

/* Of pairs from two modes that are the same on both sides, at most this share has one given side in
 * the quick mode and the other in the slow. */
static const double MOST_LUCKY_PAIRS = 0.25;

static Estimate estimate_sorted(const double *sorted, size_t count)
{
    size_t trimmed = count > LEAST_KEPT ? MIN(count / TRIMMED_ONE_IN, (count - LEAST_KEPT) / 2) : 0;
    double kept = (double)(count - 2 * trimmed);
    double least = sorted[trimmed], greatest = sorted[count - 1 - trimmed];
    double centre = sample_mean(sorted + trimmed, count - 2 * trimmed);
    double winsorised = (centre * kept + (least + greatest) * (double)trimmed) / (double)count;
    double squares = 0;
    size_t agreeing = 0;
    for (size_t i = 0; i < count; i++) {
        agreeing += sorted[i] * centre > centre * centre / 2;
        double distance = CLAMP(sorted[i], least, greatest) - winsorised;
        squares += distance * distance;
    }
    double error = count > 1 ? sqrt(squares / (kept * (kept - 1))) : INFINITY;
    return (Estimate){centre, error, .freedom = kept - 1, .count = count, .agreeing = agreeing};
}

Estimate estimate_centre(const double *values, size_t count)
{
    g_autofree double *finite = g_new(double, count);
    size_t usable = 0;
    for (size_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            finite[usable++] = values[i];
    if (usable == 0)
        return (Estimate){.error = INFINITY};
    g_autofree double *sorted = sample_sorted(finite, usable);
    return estimate_sorted(sorted, usable);
}

Estimate estimate_paired(const double *variant, const double *baseline, size_t pairs)
{
    g_autofree double *logarithms = g_new(double, pairs);
    for (size_t i = 0; i < pairs; i++)
        logarithms[i] = log(variant[i]) - log(baseline[i]);
    return estimate_centre(logarithms, pairs);
}

static bool estimate_is_bounded(Estimate estimate)
{
    return isfinite(estimate.error) && estimate.freedom > 0;
}

double estimate_margin(Estimate estimate, double alpha)
{
    if (!estimate_is_bounded(estimate) || alpha <= 0)
        return INFINITY;
    return -student_quantile(alpha / 2, estimate.freedom) * estimate.error;
}

/* The likelihood ratio of the t statistic, averaged over a normal spread of effect sizes, is a
 * martingale when there is no effect, so it ever exceeds 1/alpha with probability at most alpha.
 * This solves for the t at which it does. */
double estimate_margin_anytime(Estimate estimate, double alpha)
{
    if (!estimate_is_bounded(estimate))
        return INFINITY;
    double count = estimate.freedom + 1;
    double shrinkage = 1 / (1 + count * EXPECTED_EFFECT * EXPECTED_EFFECT);
    double threshold = pow(alpha * alpha * shrinkage, 1 / count);
    if (threshold <= shrinkage)
        return INFINITY;
    return sqrt(estimate.freedom * (1 - threshold) / (threshold - shrinkage)) * estimate.error;
}

static Ratio ratio_around(double logarithm, double margin)
{
    return (Ratio){
        .ratio = exp(logarithm), .low = exp(logarithm - margin), .high = exp(logarithm + margin)};
}

Ratio estimate_ratio(Estimate estimate, double alpha)
{
    return ratio_around(estimate.value, estimate_margin(estimate, alpha));
}

double estimate_luck(Estimate estimate)
{
    return binomial_tail(estimate.agreeing, estimate.count, MOST_LUCKY_PAIRS);
}

Ratio estimate_ratio_anytime(Estimate estimate, double alpha)
{
    Ratio ratio = ratio_around(estimate.value, estimate_margin_anytime(estimate, alpha));
    if (estimate_luck(estimate) > alpha / 2) {
        ratio.low = fmin(ratio.low, 1);
        ratio.high = fmax(ratio.high, 1);
    }
    return ratio;
}

RatioVerdict ratio_verdict(Ratio ratio)
{
    if (ratio.low >= 1 - RATIO_SAME_WITHIN && ratio.high <= 1 + RATIO_SAME_WITHIN)
        return RATIO_SAME;
    if (ratio.high < 1 && ratio.ratio <= 1 - RATIO_SAME_WITHIN)
        return RATIO_FASTER;
    return ratio.low > 1 && ratio.ratio >= 1 + RATIO_SAME_WITHIN ? RATIO_SLOWER : RATIO_UNCLEAR;
}

const char *ratio_verdict_name(RatioVerdict verdict)
{
    static const char *const names[] = {
        [RATIO_UNCLEAR] = "unclear",
        [RATIO_FASTER] = "faster",
        [RATIO_SLOWER] = "slower",
        [RATIO_SAME] = "same",
    };
    return names[verdict];
}

double alpha_for_look(double alpha, unsigned look)
{
    double number = MAX(look, 1);
    return alpha / (number * (number + 1));
}

double alpha_for_each(double alpha, size_t comparisons)
{
    return alpha / (double)MAX(comparisons, 1);
}
