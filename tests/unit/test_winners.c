/* From nominees to winners, and how they are told, on scripted workloads with known answers. */
#include "unit.h"

#include "report/explore/explore.h"
#include "scripted.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static guint64 winner_mask(const Result *result, guint index)
{
    const MethodResult *method = result_method(result, index);
    return script_mask(method->study, method->best.experiment);
}

static GStrv text_lines(const Result *result)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    explore_print(out, result);
    explore_print_notes(out, result);
    fclose(out);
    GStrv lines = g_strsplit(g_strchomp(text), "\n", -1);
    free(text);
    return lines;
}

TEST(a_plain_gain_wins_alone_among_many_idle_changes_in_a_short_noisy_search)
{
    for (guint seed = 0; seed < 20; seed++) {
        g_autofree Script *script = script_new(6, 14);
        script->noise = 0.06;
        script->process_seconds = 0.4;
        script->effects[6 + seed % 14] = log(0.55);
        g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 20, seed);
        assert_int_equal(winner_mask(result, 0), BIT(6 + seed % 14));
    }
}

TEST(a_change_that_pays_only_under_the_pinned_profile_is_dropped)
{
    for (guint seed = 0; seed < 10; seed++) {
        g_autofree Script *script = script_new(0, 4);
        script->noise = 0.01;
        script->effects[1] = -0.5;
        script->effects[2] = -0.2;
        script->pinned_only = seed % 2 ? BIT(1) : BIT(2);
        g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, seed);
        assert_int_equal(winner_mask(result, 0), seed % 2 ? BIT(2) : BIT(1));
    }
}

TEST(of_two_changes_that_do_the_same_one_stays)
{
    for (guint seed = 0; seed < 10; seed++) {
        g_autofree Script *script = script_new(0, 4);
        script->effects[0] = script->effects[1] = -0.4;
        script->interactions[0][1] = 0.4;
        script->effects[3] = -0.15;
        g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, seed);
        guint64 mask = winner_mask(result, 0);
        assert_true(mask == (BIT(0) | BIT(3)) || mask == (BIT(1) | BIT(3)));
    }
}

TEST(gains_too_small_to_win_apart_win_together)
{
    g_autofree Script *script = script_new(0, 2);
    script->methods = 6;
    script->noise = 0.004;
    script->effects[1] = -0.015;
    g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, 1);
    assert_int_equal(result->combined_verdict, VERDICT_FASTER);
    assert_float_equal(result->combined.ratio.ratio, exp(-6 * 0.015), 0.01);
    for (guint i = 0; i < script->methods; i++)
        assert_int_equal(winner_mask(result, i), BIT(1));
    g_auto(GStrv) lines = text_lines(result);
    assert_true(g_str_has_prefix(lines[0], "Faster: 0.91"));
    assert_true(g_strv_length(lines) <= 3 * script->methods + 6);
}

TEST(a_member_that_miscompiles_is_found_and_the_others_win_without_it)
{
    g_autofree Script *script = script_new(0, 3);
    script->methods = 4;
    script->noise = 0.002;
    script->effects[1] = script->effects[2] = -0.012;
    script->miscompiling = BIT(2);
    g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 120, 1);
    assert_int_equal(result->combined_verdict, VERDICT_FASTER);
    for (guint i = 0; i < script->methods; i++)
        assert_int_equal(winner_mask(result, i) & BIT(2), 0);
}

TEST(a_wins_interval_holds_the_truth_and_most_single_pairs_of_two_modes)
{
    guint held = 0, narrow = 0, pairs_held = 0, runs = 40, draws = 50;
    for (guint seed = 0; seed < runs; seed++) {
        g_autofree Script *script = script_new(0, 1);
        script->effects[0] = log(0.55);
        script->noise = 0.01;
        script->mode_share = 0.3;
        script->mode_gap = 0.1;
        g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, seed);
        Ratio ratio = result_method(result, 0)->best.ratio;
        held += ratio.low < 0.55 && ratio.high > 0.55;
        narrow += ratio.high / ratio.low < 1.45;
        Scripted *user = scripted_new(script, 1000 + seed);
        for (guint i = 0; i < draws; i++) {
            double measured = scripted_measure(user, BIT(0)) / scripted_measure(user, 0);
            pairs_held += ratio.low < measured && measured < ratio.high;
        }
        workload_free(&user->base);
    }
    assert_true(held >= 0.95 * runs);
    assert_in_range(narrow, 0.75 * runs, runs);
    assert_in_range(pairs_held, 0.85 * runs * draws, runs * draws);
}

TEST(a_dozen_methods_with_no_winner_take_a_few_lines_and_no_figure_of_the_search)
{
    g_autofree Script *script = script_new(3, 3);
    script->methods = 12;
    script->noise = 0.005;
    script->drift = 0.01;
    g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 60, 2);
    g_auto(GStrv) lines = text_lines(result);
    assert_non_null(strstr(lines[0], "variants of 12 methods proved faster, and a gain over"));
    assert_null(strstr(lines[0], "x ["));
    assert_true(g_strv_length(lines) <= 8);
}

TEST(a_plain_gain_is_not_left_a_pair_short_when_the_budget_ends)
{
    g_autofree Script *script = script_new(1, 1);
    script->effects[1] = log(0.5);
    g_autoptr(Result) result = script_explore(script, GOAL_SPEED, 5, 1);
    assert_int_equal(winner_mask(result, 0), BIT(1));
    assert_true(result->exploration->spent < 5 + 4);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plain_gain_is_not_left_a_pair_short_when_the_budget_ends),
        cmocka_unit_test(a_plain_gain_wins_alone_among_many_idle_changes_in_a_short_noisy_search),
        cmocka_unit_test(a_change_that_pays_only_under_the_pinned_profile_is_dropped),
        cmocka_unit_test(of_two_changes_that_do_the_same_one_stays),
        cmocka_unit_test(gains_too_small_to_win_apart_win_together),
        cmocka_unit_test(a_member_that_miscompiles_is_found_and_the_others_win_without_it),
        cmocka_unit_test(a_wins_interval_holds_the_truth_and_most_single_pairs_of_two_modes),
        cmocka_unit_test(
            a_dozen_methods_with_no_winner_take_a_few_lines_and_no_figure_of_the_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
