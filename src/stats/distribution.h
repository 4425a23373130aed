/* The normal, Student's t and binomial distributions. */
#pragma once

#include <stddef.h>

double normal_cdf(double z);

/* The z for which normal_cdf(z) is p. Infinite at 0 and 1. */
double normal_quantile(double p);

/* `freedom` is positive and need not be whole. */
double student_cdf(double t, double freedom);

/* The t for which student_cdf(t, freedom) is p. Infinite at 0 and 1. */
double student_quantile(double p, double freedom);

/* The chance of `least` or more successes in `tries`, each with the chance p between 0 and 1. */
double binomial_tail(size_t least, size_t tries, double p);
