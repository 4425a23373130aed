/* Descriptions of a sample of numbers, and the randomness that designs and simulations need.
 * No function changes the values it is given. An empty sample is described by NAN. */
#pragma once

#include <glib.h>
#include <stddef.h>

/* An ascending copy, which the caller frees. */
double *sample_sorted(const double *values, size_t count);

/* Interpolates between neighbours. `fraction` runs from 0 (the least) to 1 (the greatest). */
double sample_quantile(const double *values, size_t count, double fraction);
double sample_median(const double *values, size_t count);
double sample_mean(const double *values, size_t count);

/* The median absolute deviation, scaled to equal the standard deviation of normal data. */
double sample_spread(const double *values, size_t count);

/* Spearman's correlation, with tied values sharing their ranks. NAN if either side is constant. */
double sample_rank_correlation(const double *x, const double *y, size_t count);

/* Fills `order` with 0 .. count-1 in a uniformly random order. */
void random_order(GRand *random, guint *order, size_t count);

/* One draw from the standard normal distribution. */
double random_normal(GRand *random);
