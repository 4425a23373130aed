/* The normal and t distributions are symmetric, so everything is computed in the lower tail, where
 * doubles keep their precision, and mirrored. A quantile is found by Newton's method on the tail's
 * logarithm. */
#include "stats/distribution.h"

#include <glib.h>
#include <math.h>

enum {
    FRACTION_TERMS = 500,
    NEWTON_STEPS = 100
};

/* Beyond this the t distribution is the normal one to five digits, and the fraction converges
 * slowly. */
static const double NORMAL_FREEDOM = 1e6;

double normal_cdf(double z)
{
    return 0.5 * erfc(-z / G_SQRT2);
}

static double log_gamma(double x)
{
    int sign = 0;
    return lgamma_r(x, &sign);
}

static double log_beta(double a, double b)
{
    return log_gamma(a) + log_gamma(b) - log_gamma(a + b);
}

static double away_from_zero(double x)
{
    return fabs(x) < 1e-300 ? 1e-300 : x;
}

/* The regularised incomplete beta function as a continued fraction, evaluated front to back.
 * It converges quickly for x below (a + 1) / (a + b + 2). `rest` is 1 - x. */
static double beta_fraction(double a, double b, double x, double rest)
{
    double value = 1, upper = 1, lower = 0;
    for (int term = 1; term <= FRACTION_TERMS; term++) {
        double m = floor(term / 2.0);
        double numerator = term % 2 ? -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
                                    : m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m));
        lower = 1 / away_from_zero(1 + numerator * lower);
        upper = away_from_zero(1 + numerator / upper);
        value *= upper * lower;
        if (fabs(upper * lower - 1) < 1e-15)
            break;
    }
    return exp(a * log(x) + b * log(rest) - log_beta(a, b)) / (a * value);
}

static double beta_incomplete(double a, double b, double x, double rest)
{
    return x < (a + 1) / (a + b + 2) ? beta_fraction(a, b, x, rest)
                                     : 1 - beta_fraction(b, a, rest, x);
}

double binomial_tail(size_t least, size_t tries, double p)
{
    if (least == 0 || least > tries)
        return least == 0;
    return beta_incomplete((double)least, (double)(tries - least + 1), p, 1 - p);
}

/* The probability of a value above t, for t >= 0. */
static double student_tail(double t, double freedom)
{
    if (freedom > NORMAL_FREEDOM)
        return normal_cdf(-t);
    if (isinf(t * t))
        return 0;
    double x = freedom / (freedom + t * t), rest = t * t / (freedom + t * t);
    return beta_incomplete(freedom / 2, 0.5, x, rest) / 2;
}

static double student_density(double t, double freedom)
{
    if (freedom > NORMAL_FREEDOM)
        return exp(-t * t / 2) / sqrt(2 * G_PI);
    return exp(-(freedom + 1) / 2 * log1p(t * t / freedom) - log_beta(freedom / 2, 0.5)) /
           sqrt(freedom);
}

double student_cdf(double t, double freedom)
{
    double tail = student_tail(fabs(t), freedom);
    return t > 0 ? 1 - tail : tail;
}

/* The t >= 0 above which lies `wanted`. A step that leaves the bracket is replaced by a halving. */
static double student_tail_inverse(double wanted, double freedom)
{
    double low = 0, high = 1;
    while (student_tail(high, freedom) > wanted) {
        low = high;
        high *= 2;
    }
    double t = (low + high) / 2;
    for (int step = 0; step < NEWTON_STEPS; step++) {
        double tail = student_tail(t, freedom);
        double next = t + log(tail / wanted) * tail / student_density(t, freedom);
        if (fabs(next - t) <= 1e-11 * (1 + t))
            return next;
        *(tail > wanted ? &low : &high) = t;
        t = next > low && next < high ? next : (low + high) / 2;
    }
    return t;
}

double student_quantile(double p, double freedom)
{
    if (p <= 0 || p >= 1)
        return p <= 0 ? -INFINITY : INFINITY;
    if (p == 0.5)
        return 0;
    return p < 0.5 ? -student_tail_inverse(p, freedom) : student_tail_inverse(1 - p, freedom);
}

double normal_quantile(double p)
{
    return student_quantile(p, INFINITY);
}
