/* Flat profiles on a scripted workload with samples: many small methods, varied together. */
#include "unit.h"

#include "explore/storage.h"
#include "host/scratch.h"
#include "scripted.h"

#include <string.h>

enum {
    GAINER = 4,
    CURE = 7
};

/* Nine methods with a tenth each, and timings that show nothing under 10%. */
static Script *flat_script(void)
{
    Script *script = script_new(4, 6);
    script->methods = 9;
    script->samples = 500;
    script->slice_seconds = 0.04;
    script->process_seconds = 0.3;
    script->noise = 0.08;
    script->unaffected = ~BIT(GAINER);
    return script;
}

static const ExperimentResult *cure_of(const MethodResult *method)
{
    for (guint i = 0; i < method->experiments->len; i++)
        if (script_mask(method->study, i) == BIT(CURE))
            return result_experiment(method, i);
    fail_msg("the cure was never tried alone");
    return NULL;
}

static bool ratio_holds(Ratio ratio, double truth)
{
    return ratio.low <= truth && truth <= ratio.high;
}

TEST(a_method_s_gain_and_the_whole_s_each_have_their_interval)
{
    g_autofree Script *script = flat_script();
    script->effects[CURE] = log(0.5);
    script->noise = 0.01;
    guint wins = 0, own_held = 0, whole_held = 0, runs = 10;
    for (guint seed = 0; seed < runs; seed++) {
        g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 30, seed);
        for (guint i = 0; i < script->methods; i++)
            wins += result_method(result, i)->verdict != VERDICT_NONE;
        const ExperimentResult *cure = cure_of(result_method(result, GAINER));
        assert_true(cure->confirmed);
        assert_float_equal(cure->ratio.ratio, 0.95, 0.02);
        own_held += ratio_holds(cure->method_ratio, 0.5);
        whole_held += ratio_holds(cure->search_ratio, 0.95);
    }
    assert_int_equal(wins, runs);
    assert_true(own_held >= 8 && whole_held >= 8);
}

TEST(gains_too_small_to_confirm_alone_win_together_without_a_metric)
{
    g_autofree Script *script = flat_script();
    script->effects[CURE] = log(0.85);
    script->unaffected = 0;
    script->untimed = true;
    script->samples = 4000;
    script->noise = 0.02;
    Scripted *scripted = scripted_new(script, 1);
    Exploration *exploration = exploration_new("key", "machine", "script", GOAL_SPEED);
    scripted_spend(scripted, exploration, 1, 60);
    assert_int_equal(scripted->most_together, 6);
    workload_free(&scripted->base);
    g_autoptr(Result) result = result_new(exploration);
    assert_int_equal(result->combined_verdict, VERDICT_FASTER);
    assert_true(result->combined.ratio.ratio < 0.92);
    assert_true(isnan(result_method(result, 0)->default_cost));
}

TEST(a_lone_gain_that_no_process_could_show_is_told_and_costs_none)
{
    g_autofree Script *script = flat_script();
    script->effects[CURE] = log(0.9);
    script->samples = 4000;
    g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, 1);
    const MethodResult *method = result_method(result, GAINER);
    assert_int_equal(result->exploration->confirmations->len, 0);
    assert_int_equal(method->unconfirmed, NO_EXPERIMENT);
    assert_true(method->too_small > 0 && script_mask(method->study, method->too_small) & BIT(CURE));
}

/* A gain of 3% of the whole is planted, with too little time to be sure of finding it. */
TEST(the_gain_that_would_have_shown_is_no_less_than_one_that_was_missed)
{
    g_autofree Script *script = flat_script();
    script->effects[CURE] = log(0.7);
    script->samples = 100;
    guint tried = 0, understated = 0;
    for (guint seed = 0; seed < 40; seed++) {
        g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 3, seed);
        const MethodResult *method = result_method(result, GAINER);
        bool timed = false;
        for (guint i = 0; i < method->experiments->len; i++)
            timed |=
                script_mask(method->study, i) & BIT(CURE) && result_experiment(method, i)->slices;
        tried += timed;
        understated += timed && method->undetected < 0.03;
    }
    assert_true(tried >= 20 && understated <= tried / 10);
}

TEST(with_nothing_to_find_nothing_wins_and_the_bound_is_of_the_whole)
{
    g_autofree Script *script = flat_script();
    for (guint seed = 0; seed < 5; seed++) {
        g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 40, seed);
        for (guint i = 0; i < script->methods; i++) {
            const MethodResult *method = result_method(result, i);
            assert_true(method->verdict == VERDICT_NONE && method->undetected < 0.08);
        }
    }
}

TEST(a_variant_that_allocates_more_is_judged_by_the_whole)
{
    g_autofree Script *script = flat_script();
    script->effects[CURE] = log(0.6);
    script->allocating = BIT(CURE);
    script->methods = GAINER + 1;
    script->unaffected = 0;
    script->noise = 0.05;
    script->samples = 2000;
    g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 40, 1);
    for (guint i = 0; i < script->methods; i++) {
        const MethodResult *method = result_method(result, i);
        int code = evidence_code_of(method->evidence, cure_of(method)->index);
        assert_int_equal(evidence_code(method->evidence, code)->gauge, GAUGE_TIMINGS);
        assert_true(method->verdict == VERDICT_NONE && isnan(cure_of(method)->method_ratio.ratio));
    }
}

TEST(a_larger_budget_goes_further_down_and_samples_outlast_the_store)
{
    g_autofree Script *script = flat_script();
    script->methods = 20;
    script->unbuilt = BIT(0);
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autofree char *folder = scratch_file(scratch, "store");
    g_autoptr(Store) store = store_open(folder, STORE_WRITE, NULL);
    guint reached[2] = {0};
    for (guint run = 0; run < 2; run++) {
        ExploreOutcome outcome;
        ExploreOptions options = {.budget = run ? 30 : 2.5, .family = 1};
        assert_true(
            script_explore_into(store, script, "flat", "machine", &options, &outcome, NULL));
        g_autoptr(Result) result = result_load(store, outcome.id, NULL);
        assert_non_null(strstr(result_method(result, 0)->reason, "no longer called"));
        assert_int_equal(result_method(result, 1)->evidence->gauge, GAUGE_SAMPLES);
        for (guint i = 0; i < script->methods; i++)
            reached[run] += result_method(result, i)->status == STATUS_EXPLORED;
        assert_true(run || strstr(result_method(result, 19)->reason, "larger --budget"));
    }
    assert_in_range(reached[0], 1, 18);
    assert_int_equal(reached[1], 19);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_method_s_gain_and_the_whole_s_each_have_their_interval),
        cmocka_unit_test(gains_too_small_to_confirm_alone_win_together_without_a_metric),
        cmocka_unit_test(a_lone_gain_that_no_process_could_show_is_told_and_costs_none),
        cmocka_unit_test(the_gain_that_would_have_shown_is_no_less_than_one_that_was_missed),
        cmocka_unit_test(with_nothing_to_find_nothing_wins_and_the_bound_is_of_the_whole),
        cmocka_unit_test(a_variant_that_allocates_more_is_judged_by_the_whole),
        cmocka_unit_test(a_larger_budget_goes_further_down_and_samples_outlast_the_store),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
