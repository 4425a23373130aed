/* Comparisons of scripted programs, whose true costs, warm-ups and modes are known. */
#include "unit.h"

#include <math.h>
#include <string.h>

#include "compare/judge.h"
#include "compare/warmup.h"
#include "host/error.h"
#include "host/scratch.h"
#include "report/compare/compare.h"
#include "scripted_runner.h"

#define assert_near(value, expected, tolerance)                                                    \
    assert_true(fabs((value) - (expected)) <= (tolerance))

static const Figure *steady(const Comparison *comparison, guint config)
{
    return &comparison->outcomes[config].figures[FIGURE_METRIC];
}

static char *report_of(Comparison *comparison, void (*print)(FILE *, const GPtrArray *))
{
    g_autoptr(GPtrArray) comparisons = g_ptr_array_new();
    g_ptr_array_add(comparisons, comparison);
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    print(out, comparisons);
    fclose(out);
    return text;
}

static void assert_reports(Comparison *comparison, const char *words)
{
    g_autofree char *text = report_of(comparison, comparisons_print);
    if (!strstr(text, words))
        fail_msg("no '%s' in:\n%s", words, text);
}

TEST(equal_configurations_rarely_differ)
{
    enum {
        SEEDS = 200,
        CONFIGS = 3
    };
    g_autoptr(GPtrArray) configs = scripted_configs(CONFIGS);
    int false_verdicts = 0;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(ScriptedRunner) script = scripted_runner_new(configs, seed);
        script->noise = 0.05;
        script->drift = seed % 2 ? 0.01 : 0;
        script->outliers = seed % 3 ? 0.1 : 0;
        for (int config = 0; config < CONFIGS; config++)
            script->behaviours[config].slow_share = seed % 5 < 2 ? 0.4 : 0;
        g_autoptr(Comparison) comparison = scripted_compare(script, NULL, 60, NULL);
        for (guint config = 1; config < CONFIGS; config++)
            false_verdicts += steady(comparison, config)->verdict == RATIO_FASTER ||
                              steady(comparison, config)->verdict == RATIO_SLOWER;
    }
    assert_in_range(false_verdicts, 0, SEEDS * (CONFIGS - 1) * 2 / 100);
}

TEST(each_verdict_is_reached_and_ends_its_runs)
{
    g_autoptr(GPtrArray) configs = scripted_configs(4);
    g_autoptr(ScriptedRunner) script = scripted_runner_new(configs, 1);
    script->behaviours[1].cost = 1.8;
    script->behaviours[2].cost = 0.7;
    g_autoptr(Comparison) comparison = scripted_compare(script, NULL, 1000, NULL);
    assert_int_equal(steady(comparison, 1)->verdict, RATIO_SLOWER);
    assert_int_equal(steady(comparison, 2)->verdict, RATIO_FASTER);
    assert_int_equal(steady(comparison, 3)->verdict, RATIO_SAME);
    assert_true(steady(comparison, 1)->ratio.low < 1.8 && steady(comparison, 1)->ratio.high > 1.8);
    assert_int_equal(comparison->outcomes[1].runs, 8);
    assert_in_range(comparison->outcomes[3].runs, 9, 200);
    assert_reports(comparison, "c is fastest");
    assert_reports(comparison, "<TieredPGO>false</TieredPGO>");

    const GArray *changes = comparison->outcomes[1].changes;
    assert_int_equal(changes->len, 1);
    const MethodChange *change = &g_array_index(changes, MethodChange, 0);
    assert_true(g_str_has_prefix(change->name, "Varying"));
    assert_near(change->after - change->before, 0.8, 0.08);

    g_autofree char *markdown = report_of(comparison, comparisons_print_markdown);
    assert_true(strstr(markdown, "| Varying") && !strstr(markdown, "<b>") &&
                !strchr(markdown, '\033'));
}

TEST(the_budget_holds_and_too_few_runs_are_said)
{
    g_autoptr(GPtrArray) configs = scripted_configs(6);
    g_autoptr(ScriptedRunner) script = scripted_runner_new(configs, 2);
    script->behaviours[1].cost = 0.1;
    g_autoptr(Comparison) comparison = scripted_compare(script, NULL, 18, NULL);
    assert_int_equal(script->runs, 13);
    assert_null(comparison->winner);
    assert_reports(comparison, "Too few runs to judge b, c, d, e, f");
}

TEST(start_up_and_steady_state_that_disagree_break_even)
{
    g_autoptr(GPtrArray) configs = scripted_configs(3);
    g_autoptr(ScriptedRunner) script = scripted_runner_new(configs, 3);
    script->noise = 0.005;
    script->behaviours[0].warmup_s = 0.405; /* loses 0.32 s */
    script->behaviours[1].cost = 1.25;
    script->behaviours[2] = (Behaviour){.cost = 1.25, .startup_s = 0.6};
    g_autoptr(Comparison) comparison = scripted_compare(script, NULL, 60, NULL);
    /* T - 0.37 = (T - 0.05) / 1.25 */
    assert_near(comparison->outcomes[1].break_even_s, 1.65, 0.05);
    assert_true(isnan(comparison->outcomes[2].break_even_s));
    assert_near(comparison->outcomes[0].figures[FIGURE_SETTLE].median, 0.45, 0.005);
    assert_int_equal(comparison->outcomes[1].figures[FIGURE_SETTLE].verdict, RATIO_FASTER);
    assert_reports(comparison, "b wins runs shorter than about 1.6");
}

TEST(two_modes_are_blamed_on_tier_up_only_when_it_is_the_cause)
{
    g_autoptr(GPtrArray) configs = scripted_configs(2);
    int blamed[2] = {0}, found = 0;
    for (guint32 seed = 0; seed < 40; seed++) {
        g_autoptr(ScriptedRunner) script = scripted_runner_new(configs, seed);
        script->behaviours[0].slow_share = 0.5;
        script->behaviours[0].slow_is_late = seed % 2;
        g_autoptr(Comparison) comparison = scripted_compare(script, NULL, 140, NULL);
        found += comparison->outcomes[0].modes.found;
        blamed[seed % 2] += comparison->outcomes[0].mode_cause != NULL;
        assert_false(comparison->outcomes[1].modes.found);
        if (comparison->outcomes[0].mode_cause && seed % 2)
            assert_reports(comparison, "215 ms in the quick runs, and after 425 ms in the slow");
    }
    assert_in_range(found, 37, 40);
    assert_in_range(blamed[0], 0, 1);
    assert_in_range(blamed[1], 17, 20);
}

TEST(drift_is_reported_and_does_not_bias)
{
    g_autoptr(GPtrArray) configs = scripted_configs(2);
    g_autoptr(ScriptedRunner) script = scripted_runner_new(configs, 4);
    script->drift = 0.01;
    g_autoptr(Comparison) comparison = scripted_compare(script, NULL, 60, NULL);
    assert_near(steady(comparison, 1)->ratio.ratio, 1, 0.02);
    assert_reports(comparison, "drifted by +");
}

/* Against a store, as a new process would. */
static Comparison *compare_stored(ScriptedRunner *script, const Scratch *folder, double budget_s,
                                  GError **error)
{
    g_autoptr(Store) store = store_open(scratch_path(folder), STORE_WRITE, NULL);
    g_autoptr(History) history = history_new(script->configs->len);
    assert_true(history_attach(history, store, "key", "machine", NULL, false, NULL));
    return scripted_compare(script, history, budget_s, error);
}

TEST(a_rerun_runs_nothing_and_a_larger_budget_goes_on)
{
    g_autoptr(GPtrArray) configs = scripted_configs(3);
    for (guint32 seed = 0; seed < 8; seed++) {
        g_autoptr(Scratch) folder = scratch_new(NULL);
        g_autoptr(ScriptedRunner) script = scripted_runner_new(configs, seed);
        script->behaviours[1] =
            (Behaviour){.cost = 3, .startup_s = 0.01, .slow_share = 0.5, .slow_is_late = seed % 2};
        script->behaviours[0].warmup_s = 0.2;
        script->noise = 0.03;
        script->interrupt_at = 9;
        g_autoptr(GError) error = NULL;
        assert_null(compare_stored(script, folder, 70, &error));
        assert_true(g_error_matches(error, JITSCOPE_ERROR, JITSCOPE_ERROR_INTERRUPTED));

        g_autoptr(Comparison) first = compare_stored(script, folder, 70, NULL);
        assert_in_range(first->runs_made, 1, 70 - 7);
        g_autoptr(Comparison) again = compare_stored(script, folder, 70, NULL);
        assert_int_equal(again->runs_made, 0);
        g_autofree char *a = report_of(first, comparisons_print),
                        *b = report_of(again, comparisons_print);
        assert_string_equal(a, b);
        g_autoptr(Comparison) more = compare_stored(script, folder, 100, NULL);
        assert_true(more->outcomes[2].runs > first->outcomes[2].runs ||
                    steady(first, 2)->verdict == RATIO_SAME);
    }
}

TEST(a_configuration_that_fails_never_wins_and_is_tried_again)
{
    g_autoptr(GPtrArray) configs = scripted_configs(3);
    g_autoptr(Scratch) folder = scratch_new(NULL);
    g_autoptr(ScriptedRunner) script = scripted_runner_new(configs, 5);
    script->behaviours[1].cost = 0.5;
    script->behaviours[1].fails_at = 8;
    script->noise = 0.05;
    g_autoptr(Comparison) comparison = compare_stored(script, folder, 40, NULL);
    assert_ptr_equal(comparison_failed(comparison), &comparison->outcomes[1]);
    assert_null(comparison->winner);
    assert_in_range(comparison->outcomes[2].runs, 9, 40);
    assert_reports(comparison, "b failed: the program crashed");

    script->behaviours[1].fails_at = 9;
    g_autoptr(Comparison) again = compare_stored(script, folder, 40, NULL);
    assert_ptr_equal(comparison_failed(again), &again->outcomes[1]);

    g_autoptr(Comparison) luckier = compare_stored(script, folder, 40, NULL);
    assert_null(comparison_failed(luckier));
    assert_reports(luckier, "b failed in 2 of its earlier runs");
}

TEST(a_baseline_that_fails_ends_the_comparison)
{
    g_autoptr(GPtrArray) configs = scripted_configs(2);
    for (guint run = 1; run <= 3; run += 2) {
        g_autoptr(ScriptedRunner) script = scripted_runner_new(configs, 6);
        script->behaviours[0].fails_at = run;
        g_autoptr(Comparison) comparison = scripted_compare(script, NULL, 40, NULL);
        assert_int_equal(script->runs_of[0], run);
        assert_reports(comparison, "Nothing could be compared");
    }
}

TEST(stray_values_do_not_lengthen_the_warm_up_and_a_flood_stays_small)
{
    enum {
        VALUES = 1000000
    };
    g_auto(TimingLog) flood, rising;
    timing_log_init(&flood);
    timing_log_init(&rising);
    for (int i = 1; i <= VALUES; i++)
        timing_log_add(&flood, 0, 10000ULL * i, i <= VALUES / 10 || i % 8 == 0 ? 4 : 2);
    RunSummary run = run_summary_empty();
    warmup_summarise(&flood, 0, 0, &run);
    assert_in_range(flood.kept->len, VALUES / 8, VALUES / 3);
    assert_near(run.figures[FIGURE_METRIC], 2, 0);
    assert_near(run.figures[FIGURE_SETTLE], 1, 0.001);
    assert_near(run.lag_s, 0.5, 0.001);
    assert_false(run.unsettled);

    for (int i = 1; i <= 100; i++)
        timing_log_add(&rising, 0, 10000000ULL * i, exp(0.02 * i));
    warmup_summarise(&rising, 0, 0, &run);
    assert_true(run.unsettled);

    for (int last = 1; last <= 2; last++) {
        g_auto(TimingLog) loads;
        timing_log_init(&loads);
        for (int i = 1; i <= 3; i++)
            timing_log_add(&loads, 0, i, i == 3 ? last : 4 - i);
        warmup_summarise(&loads, 0, 0, &run);
        assert_int_equal(run.unsettled, last == 1);
    }
}

/* Pieces of work in stages of different sizes, as far as `stop_s` allows. */
static RunSummary *staged_run(guint32 seed, double slowdown, double stop_s)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_auto(TimingLog) log;
    timing_log_init(&log);
    double now = 0, size = 0;
    while (now < stop_s) {
        if (log.count % 300 == 0)
            size = slowdown * 1e-4 * pow(30, g_rand_double(random));
        timing_log_add(&log, (uint64_t)(now * 1e9), (uint64_t)((now + size) * 1e9), size);
        now += size;
    }
    RunSummary run = run_summary_empty();
    warmup_summarise(&log, 0, log.first_ns, &run);
    return g_memdup2(&run, sizeof run);
}

TEST(runs_of_equal_time_are_compared_on_equal_work)
{
    g_autoptr(GPtrArray) configs = scripted_configs(2);
    int doubted = 0;
    for (guint32 seed = 0; seed < 20; seed++) {
        g_autoptr(History) history = history_new(2);
        double slowdown = seed % 2 ? 4 : 0.7;
        for (int number = 0; number < 6; number++) {
            Round *round = g_new0(Round, 1);
            for (int config = 0; config < 2; config++)
                round->runs[config] = staged_run(seed, config ? slowdown : 1, 1 + 0.1 * number);
            assert_true(history_add_round(history, round, NULL));
        }
        g_autoptr(Comparison) comparison = comparison_new("staged", configs);
        judge_comparison(comparison, history, 0.02);
        assert_near(steady(comparison, 1)->ratio.ratio, slowdown, 1e-6);
        g_autofree char *report = report_of(comparison, comparisons_print);
        doubted += strstr(report, "the same lines") != NULL;
    }
    assert_in_range(doubted, 10, 19);
}

TEST(an_unclear_start_up_gives_no_break_even)
{
    g_autoptr(GPtrArray) configs = scripted_configs(2);
    g_autoptr(ScriptedRunner) script = scripted_runner_new(configs, 3);
    script->noise = 0.05;
    script->behaviours[0].warmup_s = 0.405;
    script->behaviours[1].cost = 2;
    g_autoptr(Comparison) comparison = scripted_compare(script, NULL, 60, NULL);
    assert_int_equal(steady(comparison, 1)->verdict, RATIO_SLOWER);
    assert_int_equal(comparison->outcomes[1].figures[FIGURE_STARTUP].verdict, RATIO_UNCLEAR);
    assert_true(isnan(comparison->outcomes[1].break_even_s));
}

TEST(a_figure_that_only_some_runs_have_gets_no_verdict)
{
    g_autoptr(GPtrArray) configs = scripted_configs(2);
    g_autoptr(History) history = history_new(2);
    for (int number = 0; number < 20; number++) {
        Round *round = g_new0(Round, 1);
        for (int config = 0; config < 2; config++) {
            RunSummary run = run_summary_empty();
            run.figures[FIGURE_METRIC] = 1;
            run.figures[FIGURE_WALL] = config == 0 ? 1 : number % 2 ? 0.9 : NAN;
            round->runs[config] = g_memdup2(&run, sizeof run);
        }
        assert_true(history_add_round(history, round, NULL));
    }
    g_autoptr(Comparison) comparison = comparison_new("stopped", configs);
    comparison->stopped_s = 1.5;
    judge_comparison(comparison, history, 0.02);
    assert_int_equal(steady(comparison, 1)->verdict, RATIO_SAME);
    assert_int_equal(comparison->outcomes[1].figures[FIGURE_WALL].verdict, RATIO_UNCLEAR);
    assert_reports(comparison, "Some runs were stopped");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_configurations_rarely_differ),
        cmocka_unit_test(each_verdict_is_reached_and_ends_its_runs),
        cmocka_unit_test(the_budget_holds_and_too_few_runs_are_said),
        cmocka_unit_test(start_up_and_steady_state_that_disagree_break_even),
        cmocka_unit_test(two_modes_are_blamed_on_tier_up_only_when_it_is_the_cause),
        cmocka_unit_test(drift_is_reported_and_does_not_bias),
        cmocka_unit_test(a_rerun_runs_nothing_and_a_larger_budget_goes_on),
        cmocka_unit_test(a_configuration_that_fails_never_wins_and_is_tried_again),
        cmocka_unit_test(a_baseline_that_fails_ends_the_comparison),
        cmocka_unit_test(stray_values_do_not_lengthen_the_warm_up_and_a_flood_stays_small),
        cmocka_unit_test(runs_of_equal_time_are_compared_on_equal_work),
        cmocka_unit_test(an_unclear_start_up_gives_no_break_even),
        cmocka_unit_test(a_figure_that_only_some_runs_have_gets_no_verdict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
