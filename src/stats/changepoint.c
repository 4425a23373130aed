/* Optimal partitioning: the best way to cut the first n rows is the best way to cut some shorter
 * prefix, plus one segment. Running sums give any segment's cost in one pass over the columns. */
#include "stats/changepoint.h"

#include "stats/sample.h"

#include <math.h>
#include <stdbool.h>

/* Row r holds the column totals of the series' first r rows. */
static double *running_sums(Series series)
{
    double *sums = g_new0(double, (series.rows + 1) * series.columns);
    for (size_t i = 0; i < series.rows * series.columns; i++)
        sums[i + series.columns] = sums[i] + series.values[i];
    return sums;
}

/* The squared distances to the mean, less the squares of the values, which every partition shares.
 */
static double segment_cost(const double *sums, size_t columns, size_t from, size_t to)
{
    double squares = 0;
    for (size_t column = 0; column < columns; column++) {
        double sum = sums[to * columns + column] - sums[from * columns + column];
        squares += sum * sum;
    }
    return -squares / (double)(to - from);
}

GArray *changepoints_find(Series series, double penalty, size_t least_rows)
{
    size_t least = MAX(least_rows, 1);
    g_autofree double *sums = running_sums(series);
    g_autofree double *best = g_new0(double, series.rows + 1);
    g_autofree size_t *last_cut = g_new0(size_t, series.rows + 1);
    for (size_t to = least; to <= series.rows; to++) {
        best[to] = segment_cost(sums, series.columns, 0, to);
        for (size_t from = least; from + least <= to; from++) {
            double cost = best[from] + penalty + segment_cost(sums, series.columns, from, to);
            if (cost < best[to]) {
                best[to] = cost;
                last_cut[to] = from;
            }
        }
    }
    GArray *cuts = g_array_new(false, false, sizeof(size_t));
    for (size_t cut = last_cut[series.rows]; cut > 0; cut = last_cut[cut])
        g_array_prepend_val(cuts, cut);
    return cuts;
}

double series_noise(Series series)
{
    if (series.rows < 2)
        return 0;
    g_autofree double *steps = g_new0(double, series.rows - 1);
    for (size_t i = 0; i < (series.rows - 1) * series.columns; i++)
        steps[i / series.columns] += pow(series.values[i + series.columns] - series.values[i], 2);
    /* A step holds the noise of two rows. The upper quartile of the steps is 1.3 times their mean
     * or a little less, whatever the number of columns; their median varies twofold. */
    return sample_quantile(steps, series.rows - 1, 0.75) / (2 * 1.3);
}
