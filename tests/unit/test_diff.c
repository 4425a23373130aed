/* diff's gate on scripted timings, and its matching of methods on scripted recordings. */
#include "unit.h"

#include <math.h>

#include "diff/diff.h"
#include "report/diff/diff.h"
#include "scripted_recording.h"
#include "scripted_runner.h"

/* What the surveys leave of the default budget. */
static const double ROUNDS_S = 50;

typedef struct {
    Ratio ratio;
    double deciding_s;
} Gated;

static Gated gate_run(double cost, double noise, guint benchmarks, double budget_s, guint32 seed)
{
    g_autoptr(GPtrArray) configs = scripted_configs(SIDES);
    g_autoptr(ScriptedRunner) script = scripted_runner_new(configs, seed);
    script->behaviours[SIDE_NEW].cost = cost;
    script->noise = noise;
    script->outliers = 0.05;
    CompareOptions options = {configs, budget_s, .benchmarks = benchmarks, .seed = seed,
                              .max_ratio = 1.02};
    g_autoptr(Comparison) comparison = comparison_new("", configs);
    g_autoptr(History) history = history_new(SIDES);
    assert_true(compare_time(comparison, &script->runner, history, &options, NULL));
    return (Gated){comparison_headline(comparison, &comparison->outcomes[SIDE_NEW])->ratio,
                   compare_seconds_to_decide(comparison, history, &options, SIDE_NEW)};
}

TEST(a_large_suite_fails_for_its_slow_benchmarks_alone)
{
    enum {
        BENCHMARKS = 300,
        SLOWED = 30
    };
    guint caught = 0;
    for (guint32 seed = 0; seed < BENCHMARKS; seed++) {
        bool fails =
            gate_run(seed < SLOWED ? 1.1 : 1, 0.02, BENCHMARKS, ROUNDS_S, seed).ratio.low > 1.02;
        assert_true(seed < SLOWED || !fails);
        caught += fails;
    }
    assert_in_range(caught, SLOWED * 9 / 10, SLOWED);
}

TEST(the_budget_that_is_named_mostly_decides)
{
    guint unclear = 0, decided = 0;
    for (guint32 seed = 0; seed < 40; seed++) {
        Gated first = gate_run(1.1, 0.06, 1, 20, seed);
        if (first.ratio.low > 1.02 || isinf(first.deciding_s))
            continue;
        unclear++;
        decided += gate_run(1.1, 0.06, 1, 1.5 * first.deciding_s, seed).ratio.low > 1.02;
    }
    assert_true(unclear >= 10 && 3 * decided >= 2 * unclear);
}

typedef struct {
    const char *name;
    guint samples;
} Spent;

static Profile *profile_of(const Spent *methods)
{
    WRITER_AUTO(out);
    scripted_open(&out, true);
    uint64_t time = SCRIPTED_START;
    for (uint64_t i = 0; methods[i].name; i++) {
        scripted_method(&out, i + 1, methods[i].name, "()");
        scripted_code(&out, ++time, i + 1, TIER_1, 0x10000 * (i + 1));
        for (guint sample = 0; sample < methods[i].samples; sample++)
            scripted_sample(&out, ++time, 0x10000 * (i + 1));
    }
    return scripted_load(&out);
}

static Difference *difference_of(const Spent *old, const Spent *new)
{
    g_autoptr(Catalog) catalog = catalog_new();
    return diff_recordings((Profile *[]){profile_of(old), profile_of(new)},
                           &(DiffOptions){.catalog = catalog});
}

#define SUM_OF(start) start "23456789ABCDEF0123456789ABCDEF0123456789ABCDEF0123456789ABCDEF"

TEST(the_numbers_in_a_compilers_names_do_not_count)
{
    static const char *const names[][SIDES] = {
        {"A+<>c.<Sum>b__3_0", "A+<>c.<Sum>b__12_1"},
        {"A+<>c.<Sum>b__3_0", "A+<>c__DisplayClass4_0.<Sum>b__0"},
        {"A.<Sum>g__Add|3_0", "A.<Sum>g__Add|7_2"},
        {"A+<LoadAsync>d__3.MoveNext", "A+<LoadAsync>d__10.MoveNext"},
        {"Task<A+<Load>d__3>.Run", "Task<A+<Load>d__4>.Run"},
        {"<A>F" SUM_OF("0A") "__B.Sum", "<A>F" SUM_OF("F1") "__B.Sum"},
        {"M+sum@12.Invoke", "M+sum@15-1.Invoke"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(Difference) same =
            difference_of((Spent[]){{names[i][0], 500}, {"B.Rest", 500}, {0}},
                          (Spent[]){{"B.Rest", 500}, {names[i][1], 500}, {0}});
        assert_int_equal(same->methods->len, 0);
    }
    g_autoptr(Difference) other = difference_of((Spent[]){{"A.Step1", 500}, {"B.Rest", 500}, {0}},
                                                (Spent[]){{"A.Step2", 500}, {"B.Rest", 500}, {0}});
    assert_string_equal(difference_method(other, 0)->name, "A.Step2");
}

TEST(chance_names_no_method_and_a_share_that_only_gave_way_is_no_gain)
{
    g_autoptr(Difference) near = difference_of((Spent[]){{"A.F", 10}, {"B.G", 190}, {0}},
                                               (Spent[]){{"A.F", 17}, {"B.G", 183}, {0}});
    assert_int_equal(near->methods->len, 0);
    g_autoptr(Difference) far = difference_of((Spent[]){{"A.F", 200}, {"B.G", 800}, {0}},
                                              (Spent[]){{"A.F", 800}, {"B.G", 800}, {0}});
    assert_int_equal(far->methods->len, 1);
    assert_true(fabs(method_delta_part(difference_method(far, 0)) - 0.3) < 1e-9);
}

TEST(a_comment_on_a_large_suite_is_short_and_its_names_stay_text)
{
    g_autoptr(Diff) diff = diff_new();
    *diff = (Diff){{g_strdup("a"), g_strdup("b")}, true, 1.05, diff->differences};
    for (int i = 0; i < 1000; i++) {
        Difference *difference = difference_new("<img src=x>|@team", DIFFERENCE_TIMED);
        difference->ratio = (Ratio){2, 1.9, 2.1};
        difference->verdict = RATIO_SLOWER;
        difference->gate = GATE_FAILED;
        g_ptr_array_add(diff->differences, difference);
    }
    g_autofree char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    diff_print_markdown(out, diff);
    fclose(out);
    assert_true(size < 4000 && strstr(text, "shown in 1000 benchmarks"));
    assert_true(!strstr(text, " <img") && !strstr(text, "*<img") && !strstr(text, "@team"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_suite_fails_for_its_slow_benchmarks_alone),
        cmocka_unit_test(the_budget_that_is_named_mostly_decides),
        cmocka_unit_test(the_numbers_in_a_compilers_names_do_not_count),
        cmocka_unit_test(chance_names_no_method_and_a_share_that_only_gave_way_is_no_gain),
        cmocka_unit_test(a_comment_on_a_large_suite_is_short_and_its_names_stay_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
