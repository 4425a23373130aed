/* Modes: split the sorted logarithms where the distances to each side's median add up to the least,
 * and ask how far apart the medians are in units of those distances. Drift: rank correlation with
 * time. */
#include "stats/shape.h"

#include "stats/distribution.h"
#include "stats/sample.h"

#include <math.h>

enum {
    LEAST_COSTS = 8,
    LEAST_IN_MODE = 3
};

static const double LEAST_MODE_SHARE = 0.1;
static const double LEAST_MODE_RATIO = 1.04;
static const double LEAST_DRIFT_RATIO = 1.03;
static const double DRIFT_ALPHA = 0.002;

/* One normal mode cut in two scores about 3 and a flat one 4; small samples score more by chance.
 */
static double separation_needed(size_t count)
{
    return 5 + 45 / (double)count;
}

/* The summed distance of sorted values [from, to) to their median. `sums` are their running totals.
 */
static double group_scatter(const double *sums, size_t from, size_t to)
{
    size_t half = (to - from) / 2;
    return (sums[to] - sums[to - half]) - (sums[from + half] - sums[from]);
}

static size_t split_find(const double *sums, size_t count)
{
    size_t least = MAX(LEAST_IN_MODE, (size_t)ceil(LEAST_MODE_SHARE * (double)count));
    size_t best = least;
    double best_scatter = INFINITY;
    for (size_t split = least; split + least <= count; split++) {
        double scatter = group_scatter(sums, 0, split) + group_scatter(sums, split, count);
        if (scatter < best_scatter) {
            best_scatter = scatter;
            best = split;
        }
    }
    return best;
}

Modes modes_find(const double *costs, size_t count)
{
    if (count < LEAST_COSTS)
        return (Modes){0};
    g_autofree double *sorted = sample_sorted(costs, count);
    g_autofree double *sums = g_new0(double, count + 1);
    for (size_t i = 0; i < count; i++)
        sums[i + 1] = sums[i] + log(sorted[i]);

    size_t split = split_find(sums, count), dearer = count - split;
    Modes modes = {
        .low = sample_median(sorted, split),
        .high = sample_median(sorted + split, dearer),
        .high_share = (double)dearer / (double)count,
    };
    double width = (group_scatter(sums, 0, split) / (double)split +
                    group_scatter(sums, split, count) / (double)dearer) /
                   2;
    double ratio = modes.high / modes.low;
    modes.found = ratio >= LEAST_MODE_RATIO && log(ratio) > separation_needed(count) * width;
    return modes;
}

Drift drift_find(const double *costs, size_t count)
{
    if (count < LEAST_COSTS)
        return (Drift){.ratio = 1};
    g_autofree double *times = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        times[i] = (double)i;
    double correlation = fabs(sample_rank_correlation(times, costs, count));
    double freedom = (double)count - 2;
    double t = correlation * sqrt(freedom / fmax(1 - correlation * correlation, 1e-12));

    size_t third = count / 3;
    double ratio = sample_median(costs + count - third, third) / sample_median(costs, third);
    bool large = fmax(ratio, 1 / ratio) >= LEAST_DRIFT_RATIO;
    return (Drift){.found = large && t > -student_quantile(DRIFT_ALPHA / 2, freedom),
                   .ratio = ratio};
}
