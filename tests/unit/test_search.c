/* The search and its confirmation, on scripted workloads whose true answers are known. */
#include "unit.h"

#include "decision/vary.h"
#include "explore/confirm.h"
#include "scripted_studies.h"

#include <math.h>
#include <string.h>

static guint64 winner_mask(const MethodResult *method)
{
    return script_mask(method->study, method->best.experiment);
}

static bool has_doubt(const MethodResult *method, const char *text)
{
    for (guint i = 0; i < method->doubts->len; i++)
        if (strstr(method->doubts->items[i].text, text))
            return true;
    return false;
}

TEST(few_searches_without_a_true_winner_report_one)
{
    assert_true(scripted_false_wins(200, 60) <= 0.05);
}

TEST(a_planted_gain_is_nominated_through_noise)
{
    assert_true(scripted_planted_found(50) >= 0.9);
}

TEST(the_search_matches_random_search_with_five_times_the_trials)
{
    Contest contest = scripted_contest(10, 600);
    assert_true(contest.search <= contest.random);
}

TEST(a_plain_winner_is_confirmed_early_and_without_passengers)
{
    g_autofree Script *script = script_new(3, 6);
    script->effects[5] = log(0.55);
    g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, 1);
    const MethodResult *method = result_method(result, 0);
    assert_int_equal(method->verdict, VERDICT_FASTER);
    assert_int_equal(winner_mask(method), BIT(5));
    assert_true(method->best.ratio.low < 0.55 && method->best.ratio.high > 0.55);
    assert_true(result_experiment(method, method->best.experiment)->confirmed);
    assert_true(result->exploration->spent < 35);
}

TEST(changes_that_pay_survive_a_hurried_pruning_on_a_noisy_machine)
{
    const guint64 paying = BIT(1) | BIT(3) | BIT(4);
    g_autofree Script *script = script_new(0, 6);
    script->effects[1] = script->effects[3] = script->effects[4] = log(0.9);
    script->noise = 0.05;
    script->process_seconds = 0.5;
    script_make_hostile(script);
    guint whole = 0, with_passenger = 0;
    for (guint32 seed = 1; seed <= 30; seed++) {
        g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, seed);
        const MethodResult *method = result_method(result, 0);
        guint64 mask = method->verdict == VERDICT_FASTER ? winner_mask(method) : 0;
        whole += (mask & paying) == paying;
        with_passenger += (mask & ~paying) != 0;
    }
    assert_in_range(whole, 24, 30);
    assert_in_range(with_passenger, 0, 1);
}

TEST(all_subsets_are_judged_when_they_fit)
{
    g_autofree Script *script = script_new(8, 0);
    for (guint i = 0; i < 8; i++)
        script->effects[i] = 0.04;
    g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, 2);
    const MethodResult *method = result_method(result, 0);
    assert_true(method->exhaustive);
    assert_int_equal(method->experiments->len, 256);
    assert_int_equal(method->verdict, VERDICT_NONE);
    assert_non_null(strstr(method->conclusion, "a gain over 1% would have shown"));
    assert_int_equal(result_experiment(method, 0)->mask, 0xffffffff);
    for (guint i = 1; i < 256; i++) {
        const ExperimentResult *experiment = result_experiment(method, i);
        assert_int_equal(experiment->mask, 0xff & ~script_mask(method->study, i));
        if (experiment->mask == 0)
            assert_true(experiment->ratio.low > 1.3 && experiment->ratio.high < 1.45);
    }
}

TEST(identical_code_is_never_timed_or_a_win)
{
    g_autofree Script *script = script_new(4, 2);
    script->inert = G_MAXUINT64;
    g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, 3);
    const MethodResult *method = result_method(result, 0);
    assert_int_equal(method->codes, 1);
    assert_int_equal(method->study->slices->len, 0);
    assert_int_equal(method->confirmations->len, 0);
    assert_int_equal(result_experiment(method, 5)->same_code_as, 0);
    assert_true(result->exploration->spent < 1);
}

TEST(losers_are_dropped_early)
{
    g_autofree Script *script = script_new(0, 12);
    for (guint i = 0; i < 12; i++)
        script->effects[i] = i == 7 ? -0.03 : 0.2;
    g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 20, 4);
    const MethodResult *method = result_method(result, 0);
    for (guint i = 1; i < method->experiments->len; i++)
        if (script_mask(method->study, i) == BIT(7))
            assert_true(result_experiment(method, i)->slices >= 6);
        else
            assert_true(result_experiment(method, i)->slices <= 3);
}

TEST(winners_are_combined_and_a_pair_that_only_helps_together_is_found)
{
    g_autofree Script *script = script_new(0, 10);
    for (guint i = 0; i < 10; i++)
        script->effects[i] = 0.02;
    script->effects[0] = script->effects[1] = -0.03;
    script->interactions[4][8] = -0.15;
    g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, 5);
    assert_int_equal(winner_mask(result_method(result, 0)), BIT(0) | BIT(1) | BIT(4) | BIT(8));
}

TEST(no_cse_is_changed_in_a_shape_that_lacks_it)
{
    g_autofree Script *script = script_new(4, 2);
    script->needs[0] = script->needs[1] = BIT(4);
    script->effects[0] = script->effects[2] = -0.08;
    script->effects[4] = -0.3;
    Scripted *scripted = scripted_new(script, 6);
    assert_int_equal(scripted_nominate(scripted, 6, 20) & ~(BIT(3) | BIT(5)), BIT(2) | BIT(4));
    assert_int_equal(scripted->void_builds, 0);
    workload_free(&scripted->base);
}

TEST(with_a_process_for_each_trial_bundles_find_one_gain_among_many_decisions)
{
    guint found = 0;
    for (guint seed = 0; seed < 10; seed++) {
        g_autofree Script *script = script_new(0, 60);
        script->build_seconds = script->slice_seconds = 0.4;
        script->effects[5 * seed + 7] = log(0.6);
        g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, seed);
        found += (winner_mask(result_method(result, 0)) & BIT(5 * seed + 7)) != 0;
        assert_true(result->exploration->spent < 61.5);
    }
    assert_true(found >= 9);
}

TEST(a_crash_is_kept_as_a_finding_and_the_search_goes_on)
{
    g_autofree Script *script = script_new(2, 2);
    script->crashing = BIT(2);
    script->effects[2] = -0.5;
    script->effects[3] = -0.2;
    g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, 7);
    const MethodResult *method = result_method(result, 0);
    assert_int_equal(winner_mask(method), BIT(3));
    assert_true(method->failures > 0 && has_doubt(method, "crashed"));
}

TEST(a_gain_that_fresh_processes_do_not_show_or_cannot_apply_is_no_win)
{
    for (guint seed = 0; seed < 2; seed++) {
        g_autofree Script *script = script_new(0, 1);
        script->effects[0] = -0.3;
        *(seed ? &script->pinned_only : &script->fragile) = BIT(0);
        g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, seed);
        const MethodResult *method = result_method(result, 0);
        assert_int_equal(method->verdict, VERDICT_NONE);
        assert_false(result_experiment(method, 1)->confirmed);
        assert_true(has_doubt(method, seed ? "fresh processes" : "did not hold"));
    }
}

TEST(a_larger_budget_finishes_an_open_confirmation)
{
    g_autofree Script *script = script_new(1, 1);
    script->effects[1] = -0.3;
    Scripted *scripted = scripted_new(script, 8);
    Exploration *exploration = exploration_new("key", "machine", "script", GOAL_SPEED);
    scripted_spend(scripted, exploration, 8, 2.5);
    assert_null(exploration_winner(exploration, 0));
    assert_int_equal(((Confirmation *)exploration->confirmations->pdata[0])->state,
                     CONFIRMATION_OPEN);
    scripted_spend(scripted, exploration, 9, 20);
    assert_ptr_equal(exploration_winner(exploration, 0),
                     g_ptr_array_index(exploration->confirmations, 0));

    /* Among a million benchmarks, so few pairs prove nothing. */
    assert_false(exploration_widen_family(exploration, 1));
    assert_true(exploration_widen_family(exploration, 1000000));
    assert_null(exploration_winner(exploration, 0));
    workload_free(&scripted->base);
    exploration_free(exploration);
}

TEST(a_gain_that_there_was_no_time_to_confirm_is_a_doubt_and_no_win)
{
    g_autofree Script *script = script_new(1, 1);
    script->effects[1] = -0.3;
    script->slice_seconds = 1;
    g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 1, 1);
    const MethodResult *method = result_method(result, 0);
    assert_int_equal(method->verdict, VERDICT_NONE);
    assert_int_equal(method->confirmations->len, 0);
    assert_null(strstr(method->conclusion, "would have shown"));
}

TEST(the_size_goal_takes_every_saving_and_times_nothing)
{
    g_autofree Script *script = script_new(25, 5);
    guint64 savings = 0;
    for (guint i = 0; i < 30; i++) {
        script->bytes[i] = i % 4 == 0 ? -(int)i - 1 : (int)i % 3;
        savings |= script->bytes[i] < 0 ? BIT(i) : 0;
    }
    g_autoptr(Result) result = script_explore(script, GOAL_SIZE, 20, 10);
    const MethodResult *method = result_method(result, 0);
    assert_int_equal(method->verdict, VERDICT_SMALLER);
    assert_int_equal(winner_mask(method), savings);
    assert_float_equal(method->best.ratio.ratio, (500.0 - 120) / 500, 1e-6);
    assert_int_equal(method->study->slices->len, 0);
}

TEST(the_winners_of_several_methods_are_confirmed_together)
{
    g_autofree Script *script = script_new(2, 2);
    script->methods = 3;
    script->effects[3] = log(0.8);
    g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 90, 11);
    assert_int_equal(result->combined_verdict, VERDICT_FASTER);
    assert_int_equal(result->combined.experiment, NO_EXPERIMENT);
    assert_float_equal(result->combined.ratio.ratio, 0.8 * 0.8 * 0.8, 0.03);
}

TEST(intervals_of_effects_and_of_experiments_hold_their_truths)
{
    guint effects = 0, effects_held = 0, ratios = 0, ratios_held = 0;
    for (guint seed = 0; seed < 60; seed++) {
        g_autofree Script *script = script_new(5, 0);
        script->drift = 0.1;
        for (guint i = 0; i < 5; i++)
            script->effects[i] = 0.03 * (i + 1);
        g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 10, seed);
        result_find_effects(result);
        const MethodResult *method = result_method(result, 0);
        for (guint i = 0; i < method->effects->len; i++, effects++) {
            const Effect *effect = &g_array_index(method->effects, Effect, i);
            double truth = exp(script->effects[effect->decision->mask_bit]);
            assert_int_equal(effect->matches, 16);
            effects_held += effect->ratio.low < truth && truth < effect->ratio.high;
        }
        for (guint i = 1; i < method->experiments->len; i++, ratios++) {
            Ratio ratio = result_experiment(method, i)->ratio;
            double truth = exp(script_truth(script, script_mask(method->study, i)));
            ratios_held += ratio.low < truth && truth < ratio.high;
        }
    }
    assert_int_equal(effects, 300);
    assert_true(effects_held >= 0.9 * effects);
    assert_true(ratios_held >= 0.92 * ratios);
}

TEST(kinds_are_read_in_any_case_and_cse_alone_forces_nothing)
{
    guint kinds;
    assert_true(vary_parse("CSE", &kinds, NULL));
    assert_int_equal(kinds, 1);
    assert_true(vary_parse("cse, inline,knobs", &kinds, NULL));
    assert_int_equal(kinds, 15); /* stored keys hold these numbers */
    assert_false(vary_parse("cse,", &kinds, NULL));
    assert_false(vary_parse("", &kinds, NULL));
}

TEST(a_miscompile_never_wins_nor_does_anything_built_on_it)
{
    for (guint seed = 0; seed < 10; seed++) {
        g_autofree Script *script = script_new(2, 3);
        script->miscompiling = BIT(2);
        script->effects[2] = -0.5;
        script->effects[3] = -0.2;
        g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 120, seed);
        const MethodResult *method = result_method(result, 0);
        assert_int_equal(winner_mask(method) & (BIT(2) | BIT(3)), BIT(3));
        assert_true(has_doubt(method, "is a miscompile") && has_doubt(method, "it printed 8"));
    }
}

#define UNSAFE BIT(SCRIPT_MOST - 1)

static Script *script_with_unsafe_gain(void)
{
    Script *script = script_new(2, 3);
    script->ends_unsafe = true;
    script->effects[SCRIPT_MOST - 1] = -0.7;
    script->effects[3] = -0.2;
    return script;
}

TEST(an_experimental_setting_is_tried_only_on_request_and_never_wins)
{
    g_autofree Script *script = script_with_unsafe_gain();
    for (guint asked = 0; asked < 2; asked++) {
        guint kinds;
        vary_parse(asked ? "experimental" : "all", &kinds, NULL);
        Scripted *scripted = scripted_new(script, 1);
        G_GNUC_UNUSED g_autoptr(Workload) owner = &scripted->base;
        Exploration *exploration = exploration_new("", "", "", GOAL_SPEED);
        scripted_spend_on(scripted, exploration, kinds, 1, 60);
        g_autoptr(Result) result = result_new(exploration);
        const MethodResult *method = result_method(result, 0);
        assert_int_equal(scripted->touched & UNSAFE, asked ? UNSAFE : 0);
        assert_int_equal(method->verdict, asked ? VERDICT_NONE : VERDICT_FASTER);
        assert_int_equal(has_doubt(method, "its gain held in fresh processes"), asked);
    }
}

TEST(a_resumed_search_drops_a_winner_that_is_no_longer_safe_and_finds_another)
{
    g_autofree Script *script = script_with_unsafe_gain();
    for (guint seed = 0; seed < 10; seed++) {
        Scripted *scripted = scripted_new(script, seed);
        G_GNUC_UNUSED g_autoptr(Workload) owner = &scripted->base;
        Exploration *exploration = exploration_new("", "", "", GOAL_SPEED);
        scripted->trusts_all = true;
        scripted_spend(scripted, exploration, seed, 60);
        const Study *study = exploration_study(exploration, 0);
        assert_true(
            script_mask(study, confirmation_experiment(exploration_winner(exploration, 0), 0)) &
            UNSAFE);
        for (guint i = 0; i < study->decisions->len; i++) {
            g_autoptr(Decision) before = study->decisions->pdata[i];
            json_auto_t *stored = decision_to_json(before);
            study->decisions->pdata[i] = decision_from_json(stored);
        }

        scripted->trusts_all = false;
        scripted->touched = 0;
        scripted_spend(scripted, exploration, seed, 180);
        g_autoptr(Result) result = result_new(exploration);
        assert_int_equal(scripted->touched & UNSAFE, 0);
        assert_int_equal(winner_mask(result_method(result, 0)) & (UNSAFE | BIT(3)), BIT(3));
        assert_true(has_doubt(result_method(result, 0), "JitOptRepeat=all is an experimental"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(few_searches_without_a_true_winner_report_one),
        cmocka_unit_test(a_planted_gain_is_nominated_through_noise),
        cmocka_unit_test(the_search_matches_random_search_with_five_times_the_trials),
        cmocka_unit_test(a_plain_winner_is_confirmed_early_and_without_passengers),
        cmocka_unit_test(changes_that_pay_survive_a_hurried_pruning_on_a_noisy_machine),
        cmocka_unit_test(all_subsets_are_judged_when_they_fit),
        cmocka_unit_test(identical_code_is_never_timed_or_a_win),
        cmocka_unit_test(losers_are_dropped_early),
        cmocka_unit_test(winners_are_combined_and_a_pair_that_only_helps_together_is_found),
        cmocka_unit_test(no_cse_is_changed_in_a_shape_that_lacks_it),
        cmocka_unit_test(with_a_process_for_each_trial_bundles_find_one_gain_among_many_decisions),
        cmocka_unit_test(a_crash_is_kept_as_a_finding_and_the_search_goes_on),
        cmocka_unit_test(a_gain_that_fresh_processes_do_not_show_or_cannot_apply_is_no_win),
        cmocka_unit_test(a_larger_budget_finishes_an_open_confirmation),
        cmocka_unit_test(a_gain_that_there_was_no_time_to_confirm_is_a_doubt_and_no_win),
        cmocka_unit_test(the_size_goal_takes_every_saving_and_times_nothing),
        cmocka_unit_test(the_winners_of_several_methods_are_confirmed_together),
        cmocka_unit_test(intervals_of_effects_and_of_experiments_hold_their_truths),
        cmocka_unit_test(kinds_are_read_in_any_case_and_cse_alone_forces_nothing),
        cmocka_unit_test(a_miscompile_never_wins_nor_does_anything_built_on_it),
        cmocka_unit_test(an_experimental_setting_is_tried_only_on_request_and_never_wins),
        cmocka_unit_test(a_resumed_search_drops_a_winner_that_is_no_longer_safe_and_finds_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
