/* Order statistics by sorting a copy: samples here are small beside the cost of taking them. */
#include "stats/sample.h"

#include <math.h>
#include <stdlib.h>

#include "host/order.h"

static const double DEVIATIONS_PER_MAD = 1.4826;

ORDER_RISING(number_compare, double, *it);

double *sample_sorted(const double *values, size_t count)
{
    double *sorted = g_memdup2(values, count * sizeof *values);
    if (count > 1)
        qsort(sorted, count, sizeof *sorted, number_compare);
    return sorted;
}

double sample_quantile(const double *values, size_t count, double fraction)
{
    if (count == 0)
        return NAN;
    g_autofree double *sorted = sample_sorted(values, count);
    double position = CLAMP(fraction, 0, 1) * (double)(count - 1);
    size_t below = (size_t)position;
    if (position == (double)below)
        return sorted[below];
    return sorted[below] + (position - (double)below) * (sorted[below + 1] - sorted[below]);
}

double sample_median(const double *values, size_t count)
{
    return sample_quantile(values, count, 0.5);
}

double sample_mean(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return count ? sum / (double)count : NAN;
}

double sample_spread(const double *values, size_t count)
{
    double median = sample_median(values, count);
    g_autofree double *distances = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        distances[i] = fabs(values[i] - median);
    return DEVIATIONS_PER_MAD * sample_median(distances, count);
}

/* How many of the sorted values lie below `limit`. */
static size_t count_below(const double *sorted, size_t count, double limit)
{
    return COUNT_WHILE(count, i, sorted[i] < limit);
}

/* Ranks about a mean of zero: half of (values below, less values above). */
static double *centred_ranks(const double *values, size_t count)
{
    g_autofree double *sorted = sample_sorted(values, count);
    double *ranks = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        size_t below = count_below(sorted, count, values[i]);
        size_t above = count - count_below(sorted, count, nextafter(values[i], INFINITY));
        ranks[i] = ((double)below - (double)above) / 2;
    }
    return ranks;
}

double sample_rank_correlation(const double *x, const double *y, size_t count)
{
    g_autofree double *a = centred_ranks(x, count);
    g_autofree double *b = centred_ranks(y, count);
    double ab = 0, aa = 0, bb = 0;
    for (size_t i = 0; i < count; i++) {
        ab += a[i] * b[i];
        aa += a[i] * a[i];
        bb += b[i] * b[i];
    }
    return aa > 0 && bb > 0 ? ab / sqrt(aa * bb) : NAN;
}

void random_order(GRand *random, guint *order, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        size_t place = (size_t)g_rand_int_range(random, 0, (gint32)i + 1);
        order[i] = place == i ? 0 : order[place];
        order[place] = (guint)i;
    }
}

double random_normal(GRand *random)
{
    double radius = sqrt(-2 * log(1 - g_rand_double(random)));
    return radius * cos(2 * G_PI * g_rand_double(random));
}
