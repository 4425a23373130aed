/* What holds trials in a running process to their stated cost, and what can overrule a win. */
#include "unit.h"

#include "service/toll.h"
#include "service/witness.h"

#include <string.h>

static SampleReading reading_draw(GRand *random, guint total, double own_share)
{
    SampleReading reading = {.total = total};
    for (guint i = 0; i < total; i++)
        reading.own += g_rand_double(random) < own_share;
    reading.rest = total - reading.own;
    return reading;
}

TEST(no_second_loses_more_than_its_share_and_one_trial)
{
    enum {
        TRIALS = 2000
    };
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Toll toll = {0};
    double now = 100, times[TRIALS], losses[TRIALS];
    for (guint i = 0; i < TRIALS; i++) {
        now = fmax(now, toll_due(&toll));
        losses[i] = g_rand_double_range(random, 0, 0.06);
        times[i] = now += losses[i] + (g_rand_int_range(random, 0, 20) ? 0 : 30);
        toll_charge(&toll, now, losses[i]);
    }
    for (guint i = 0; i < TRIALS; i++) {
        double lost = 0;
        for (guint j = i; j < TRIALS && times[j] < times[i] + 1; j++)
            lost += losses[j];
        assert_true(lost <= TOLL_SHARE + 0.06 + 0.0101);
    }
}

TEST(cheap_trials_never_wait)
{
    Toll toll = {0};
    for (guint i = 0; i < 100; i++) {
        toll_charge(&toll, i * 0.1, 0.002);
        assert_true(toll_due(&toll) <= i * 0.1);
    }
}

TEST(a_variant_that_halves_the_speed_is_seen_in_a_few_samples)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    for (guint i = 0; i < 200; i++)
        assert_true(toll_is_clearly_slower(reading_draw(random, 100, 0.55), 0.1));
    assert_true(toll_is_clearly_slower((SampleReading){.own = 10, .total = 10}, 0.1));
    assert_float_equal(toll_slowdown((SampleReading){.rest = 4500, .total = 10000}, 0.1), 2, 0.01);
}

TEST(the_same_code_is_seldom_taken_for_slower)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    static const double shares[] = {0.01, 0.1, 0.5, 0.98};
    guint alarms = 0;
    for (guint i = 0; i < 4000; i++)
        alarms +=
            toll_is_clearly_slower(reading_draw(random, i % 500, shares[i % 4]), shares[i % 4]);
    assert_in_range(alarms, 0, 8);
}

static Witness *witness_of(double cpu_ratio, uint64_t requests, guint allocating)
{
    Witness *witness = witness_new();
    for (guint i = 0; i < 8; i++) {
        double noise = i % 2 ? 1.01 : 0.99;
        Stretch plain = {{.rest = 900, .allocating = 5}, requests, 300000000};
        Stretch varied = {
            {.rest = 900, .allocating = allocating}, requests, (uint64_t)(3e8 * cpu_ratio * noise)};
        witness_add(witness, &plain, &varied);
    }
    return witness;
}

TEST(requests_overrule_a_gain_that_they_do_not_show)
{
    g_autoptr(Witness) agreeing = witness_of(0.93, 1000, 5);
    assert_null(witness_object(agreeing));
    assert_float_equal(witness_requests(agreeing).ratio, 0.93, 0.005);
    g_autoptr(Witness) denying = witness_of(1.02, 1000, 5);
    g_autofree char *why = witness_object(denying);
    assert_non_null(strstr(why, "did not fall"));
    g_autoptr(Witness) silent = witness_of(1.02, 0, 5);
    assert_null(witness_object(silent));
    assert_true(isnan(witness_requests(silent).ratio));
}

TEST(more_allocation_wins_only_if_requests_bear_it_out)
{
    g_autoptr(Witness) alone = witness_of(0.93, 0, 25);
    g_autofree char *why = witness_object(alone);
    assert_non_null(strstr(why, "allocates more"));
    g_autoptr(Witness) borne_out = witness_of(0.93, 1000, 25);
    assert_null(witness_object(borne_out));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_second_loses_more_than_its_share_and_one_trial),
        cmocka_unit_test(cheap_trials_never_wait),
        cmocka_unit_test(a_variant_that_halves_the_speed_is_seen_in_a_few_samples),
        cmocka_unit_test(the_same_code_is_seldom_taken_for_slower),
        cmocka_unit_test(requests_overrule_a_gain_that_they_do_not_show),
        cmocka_unit_test(more_allocation_wins_only_if_requests_bear_it_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
