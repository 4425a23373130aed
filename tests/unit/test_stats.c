/* The statistics against printed tables, and against simulations in which the truth is known. */
#include "unit.h"

#include <math.h>

#include "stats/changepoint.h"
#include "stats/distribution.h"
#include "stats/estimate.h"
#include "stats/sample.h"
#include "stats/shape.h"

#define assert_near(value, expected, tolerance)                                                    \
    assert_true(fabs((value) - (expected)) <= (tolerance))

TEST(quantiles_match_the_tables)
{
    assert_near(normal_quantile(0.975), 1.959964, 1e-6);
    assert_near(normal_quantile(1e-9), -5.997807, 1e-6);
    assert_near(student_quantile(0.975, 1), 12.706205, 1e-6);
    assert_near(student_quantile(0.995, 4), 4.604095, 1e-6);
    assert_near(student_quantile(0.025, 30), -2.042272, 1e-6);
    assert_near(student_cdf(1, 1), 0.75, 1e-12);
    assert_near(binomial_tail(7, 8, 0.25), 25.0 / 65536, 1e-12);
    assert_near(binomial_tail(1, 8, 0.25), 1 - pow(0.75, 8), 1e-12);
    assert_true(isinf(student_quantile(1, 3)) && student_quantile(0.5, 3) == 0);
}

TEST(quantile_inverts_the_distribution)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int i = 0; i < 500; i++) {
        double p = pow(10, g_rand_double_range(random, -12, 0));
        double freedom = pow(10, g_rand_double_range(random, 0, 7));
        assert_near(student_cdf(student_quantile(p, freedom), freedom) / p, 1, 1e-6);
    }
}

TEST(samples_are_described)
{
    const double values[] = {9, 1, 4, 2}, ties[] = {1, 1, 2, 3}, rising[] = {1, 2, 3, 4};
    assert_near(sample_median(values, 4), 3, 0);
    assert_near(sample_quantile(values, 4, 1), 9, 0);
    assert_near(sample_spread(values, 4), 1.5 * 1.4826, 1e-12);
    assert_near(sample_rank_correlation(rising, values, 4), -0.4, 1e-12);
    assert_near(sample_rank_correlation(rising, ties, 4), 0.948683, 1e-6);
    assert_true(isnan(sample_median(NULL, 0)) && isnan(sample_rank_correlation(ties, ties, 2)));
}

TEST(every_order_is_as_likely)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    int seen[3][3] = {0};
    for (int i = 0; i < 6000; i++) {
        guint order[3];
        random_order(random, order, 3);
        seen[order[0]][order[1]]++;
    }
    for (int first = 0; first < 3; first++)
        for (int second = 0; second < 3; second++)
            assert_near(seen[first][second], first == second ? 0.0 : 1000.0, 100);
}

TEST(outliers_and_unusable_pairs_do_not_move_a_ratio)
{
    double variant[22], baseline[22];
    for (int i = 0; i < 22; i++) {
        baseline[i] = 100 + 10 * i;
        variant[i] = baseline[i] * (i % 7 == 3 ? 9 : 0.5 + 0.001 * (i % 3));
    }
    variant[0] = 0;
    baseline[1] = NAN;
    Estimate effect = estimate_paired(variant, baseline, 22);
    Ratio ratio = estimate_ratio(effect, 0.05);
    assert_int_equal(effect.count, 20);
    assert_true(ratio.low > 0.49 && ratio.high < 0.51);
}

TEST(too_little_data_sets_no_bound)
{
    const double values[] = {1, 1.001, 1.002};
    for (size_t count = 0; count < 2; count++)
        assert_int_equal(ratio_verdict(estimate_ratio(estimate_centre(values, count), 0.05)),
                         RATIO_UNCLEAR);
    assert_true(isinf(estimate_margin_anytime(estimate_centre(values, 3), 0.01)));
}

TEST(verdicts_follow_the_interval)
{
    assert_int_equal(ratio_verdict((Ratio){0.99, 0.985, 0.995}), RATIO_SAME);
    assert_int_equal(ratio_verdict((Ratio){0.98, 0.97, 0.99}), RATIO_FASTER);
    assert_int_equal(ratio_verdict((Ratio){0.985, 0.975, 0.995}), RATIO_UNCLEAR);
    assert_int_equal(ratio_verdict((Ratio){1.015, 1.005, 1.025}), RATIO_UNCLEAR);
    assert_int_equal(ratio_verdict((Ratio){1.2, 1.01, 1.4}), RATIO_SLOWER);
    assert_int_equal(ratio_verdict((Ratio){1, 0.97, 1.01}), RATIO_UNCLEAR);
}

TEST(the_parts_of_alpha_add_up)
{
    double spent = 0;
    for (unsigned look = 1; look <= 999; look++)
        spent += alpha_for_look(0.05, look);
    assert_near(spent, 0.05 * 0.999, 1e-12);
}

enum {
    NORMAL,
    TWO_MODES,
    OUTLIERS,
    NOISE_KINDS
};

static double cost_draw(GRand *random, int kind)
{
    double cost = exp(0.02 * random_normal(random));
    if (kind == TWO_MODES && g_rand_boolean(random))
        return 1.5 * cost;
    return kind == OUTLIERS && g_rand_double(random) < 0.1
               ? cost * g_rand_double_range(random, 1, 3)
               : cost;
}

/* The fixed-count interval is shown to fail the same test, or the test would prove nothing. */
TEST(looking_after_every_pair_keeps_the_error_rate)
{
    enum {
        SERIES = 400,
        PAIRS = 30
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    for (int kind = 0; kind < NOISE_KINDS; kind++) {
        int anytime_misses = 0, fixed_misses = 0;
        for (int series = 0; series < SERIES; series++) {
            double a[PAIRS], b[PAIRS];
            bool anytime = false, fixed = false;
            for (size_t i = 0; i < PAIRS; i++) {
                a[i] = cost_draw(random, kind);
                b[i] = cost_draw(random, kind);
                Estimate effect = estimate_paired(a, b, i + 1);
                Ratio ratio = estimate_ratio_anytime(effect, 0.05);
                anytime |= ratio.high < 1 || ratio.low > 1;
                fixed = fixed || fabs(effect.value) > estimate_margin(effect, 0.05);
            }
            anytime_misses += anytime;
            fixed_misses += fixed;
        }
        assert_in_range(anytime_misses, 0, SERIES * 6 / 100);
        assert_in_range(fixed_misses, SERIES * 12 / 100, SERIES);
    }
}

TEST(modes_and_drift_are_found_only_where_they_are)
{
    enum {
        SERIES = 200,
        COUNT = 24
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    int modes[NOISE_KINDS] = {0}, false_drifts = 0, drifts = 0;
    for (int series = 0; series < SERIES; series++) {
        double costs[COUNT];
        for (int kind = NOISE_KINDS; kind-- > 0;) {
            for (int i = 0; i < COUNT; i++)
                costs[i] = cost_draw(random, kind);
            Modes found = modes_find(costs, COUNT);
            modes[kind] += found.found && fabs(found.high / found.low - 1.5) < 0.1;
            false_drifts += drift_find(costs, COUNT).found;
        }
        for (int i = 0; i < COUNT; i++)
            costs[i] *= 1 + 0.006 * i;
        drifts += drift_find(costs, COUNT).found;
    }
    assert_in_range(modes[TWO_MODES], SERIES * 98 / 100, SERIES);
    assert_in_range(modes[NORMAL] + modes[OUTLIERS], 0, 4);
    assert_in_range(false_drifts, 0, 4);
    assert_in_range(drifts, SERIES * 98 / 100, SERIES);
}

TEST(change_points_are_exact_and_noise_has_none)
{
    enum {
        ROWS = 90
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(5);
    for (int step = 0; step <= 8; step += 8) {
        double values[2 * ROWS];
        for (int i = 0; i < 2 * ROWS; i++)
            values[i] = random_normal(random) + (i % 2 && i / 2 >= 40 && i / 2 < 50 ? step : 0);
        Series series = {values, ROWS, 2};
        assert_near(series_noise(series), 2, 0.8);
        g_autoptr(GArray) cuts = changepoints_find(series, 2 * log(ROWS) * series_noise(series), 3);
        assert_int_equal(cuts->len, step ? 2 : 0);
        if (step)
            assert_memory_equal(cuts->data, ((size_t[]){40, 50}), 2 * sizeof(size_t));
    }
}

TEST(a_run_of_lucky_modes_is_no_win)
{
    /* One sample in 2,600 of two equal sides looks as good, and the odd pair is trimmed away. */
    double pairs[] = {-0.4, -0.4, -0.4, -0.4, -0.4, -0.4, -0.4, -0.001};
    Estimate lucky = estimate_centre(pairs, 8);
    assert_true(estimate_margin_anytime(lucky, 1e-4) < 0.01);
    assert_int_equal(ratio_verdict(estimate_ratio_anytime(lucky, 1e-4)), RATIO_UNCLEAR);
    assert_int_equal(ratio_verdict(estimate_ratio_anytime(lucky, 1e-2)), RATIO_FASTER);
    pairs[7] = -0.4;
    assert_int_equal(ratio_verdict(estimate_ratio_anytime(estimate_centre(pairs, 8), 1e-4)),
                     RATIO_FASTER);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantiles_match_the_tables),
        cmocka_unit_test(quantile_inverts_the_distribution),
        cmocka_unit_test(samples_are_described),
        cmocka_unit_test(every_order_is_as_likely),
        cmocka_unit_test(outliers_and_unusable_pairs_do_not_move_a_ratio),
        cmocka_unit_test(too_little_data_sets_no_bound),
        cmocka_unit_test(verdicts_follow_the_interval),
        cmocka_unit_test(the_parts_of_alpha_add_up),
        cmocka_unit_test(looking_after_every_pair_keeps_the_error_rate),
        cmocka_unit_test(modes_and_drift_are_found_only_where_they_are),
        cmocka_unit_test(change_points_are_exact_and_noise_has_none),
        cmocka_unit_test(a_run_of_lucky_modes_is_no_win),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
