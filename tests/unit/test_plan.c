/* Plans as they are written, and as people edit them. */
#include "unit.h"

#include "explore/planning.h"
#include "plan/plan.h"
#include "scripted.h"
#include "wire/steering.h"

#include <math.h>

#define TARGET "App.dll:Peaks.Sum@5c1e77aa:10.0.12:f4d2"
#define CHANGES "cse:00000001=no,inline:Peaks.Larger@90b1c3d2=no,knob:JitAlignLoops=0,hold=00000002"
#define FLAT "1/plan=" TARGET "," CHANGES

static bool add(Plan *plan, const char *target, const char *changes, double ratio)
{
    g_autoptr(Variant) variant = variant_parse(changes, NULL);
    g_autoptr(GPtrArray) decisions = decision_list_new();
    g_ptr_array_add(decisions, decision_new("cse:00000001=no", "a: \"b\\\": \xff"));
    return plan_add(
        plan, &(PlanWinner){"Peaks.Sum", target, variant, decisions, NULL, "speed", ratio, NAN, 1},
        NULL);
}

static GString *example(void)
{
    g_autoptr(Plan) plan = plan_new();
    add(plan, TARGET, CHANGES, 0.55);
    g_autofree char *text = plan_format(plan);
    return g_string_new(text);
}

static void assert_flattens_to(const GString *text, const char *expected)
{
    g_autoptr(Plan) plan = plan_parse(text->str, text->len, "p", NULL);
    assert_non_null(plan);
    g_autofree char *flat = plan_flatten(plan);
    assert_string_equal(flat, expected);
}

TEST(a_plan_reads_back_as_any_editor_saves_it)
{
    g_autoptr(GString) text = example();
    assert_flattens_to(text, FLAT);
    g_string_replace(text, "\n", "\r\n\r\n", 0);
    g_string_prepend(text, "\xef\xbb\xbf");
    assert_flattens_to(text, FLAT);
}

TEST(the_better_of_two_winners_for_a_method_stays)
{
    g_autoptr(Plan) plan = plan_new();
    add(plan, TARGET, "knob:JitConstCSE=3", 0.9);
    add(plan, TARGET, CHANGES, 0.5);
    add(plan, TARGET, "knob:JitConstCSE=4", 0.7);
    g_autofree char *flat = plan_flatten(plan);
    assert_string_equal(flat, FLAT);
    add(plan, "App.dll:Peaks.Sum@5c1e77aa:9.0.4:ee", CHANGES, 0.9);
    assert_int_equal(plan_size(plan), 2);
    assert_false(add(plan, NULL, CHANGES, 0.5));
}

static unsigned line_of(const char *text, const char *part)
{
    unsigned line = 1;
    for (const char *at = text, *end = strstr(text, part); at < end; at++)
        line += *at == '\n';
    return line;
}

TEST(each_fault_is_reported_on_its_line)
{
    const char *cases[][3] = {
        {"\"runtime\"", "\"Runtme\"", "did you mean \"runtime\""},
        {"\"goal\"", "\"purpose\"", "the keys here are benchmark, goal"},
        {"\"version\": 1", "\"version\": 2, \"new\": 0", "from a newer jitscope"},
        {"\"version\": 1", "\"version\": \"1\"", "should be a number"},
        {"\"version\": 1", "\"version\": 0", "should be 1"},
        {"Sum@5c1e77aa", "Sum", "it looks like"},
        {"90b1c3d2=no", "90b1c3d2=maybe", "it looks like"},
        {"JitAlignLoops=0", "JitAlignLoops=0,knob:JitNoInline=1", "it looks like"},
        {"JitAlignLoops", "JitNoRngChks", "known to be safe"},
        {"\"00000002\"", "\"2\"", "it looks like"},
        {"10.0.12", "10.0.12:x", "it looks like"},
        {"0.55", "\"fast\"", "should be a number"},
        {"0.55", "0.5 5", "is JSON"},
        {"\"hold\"", "\"jit\"", "duplicate"},
        {"\"changes\": [", "\"changes\": [1,", "should be an object"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = example();
        g_autofree char *place = g_strdup_printf("p:%u: ", line_of(text->str, cases[i][0]));
        assert_int_equal(g_string_replace(text, cases[i][0], cases[i][1], 1), 1);
        g_autoptr(GError) error = NULL;
        assert_null(plan_parse(text->str, text->len, "p", &error));
        if (!g_str_has_prefix(error->message, place) || !strstr(error->message, cases[i][2]))
            fail_msg("%s: expected %s%s, got %s", cases[i][1], place, cases[i][2], error->message);
    }
}

TEST(other_documents_are_refused)
{
#define ENTRY                                                                                      \
    "{\"assembly\":\"A\",\"il\":\"B@00000000\",\"runtime\":\"1\",\"jit\":\"1\",\"changes\":[]}"
    const char *cases[][2] = {
        {"", "p:1: a plan is JSON"},
        {"[]", "p:1: this is not a plan"},
        {"{\"schema\": 1}", "p:1: this is not a plan"},
        {"{\"version\": 1}", "p:1: \"methods\" is missing"},
        {"{\"version\": 1, \"methods\": [\n\n{\"note\": \"\"}]}", "p:3: \"assembly\" is missing"},
        {"{\"version\": 1, \"methods\": [" ENTRY ",\n" ENTRY "]}", "p:2: entry 1 is for the same"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(plan_parse(cases[i][0], strlen(cases[i][0]), "p", &error));
        if (!g_str_has_prefix(error->message, cases[i][1]))
            fail_msg("expected %s, got %s", cases[i][1], error->message);
    }
}

TEST(whatever_is_accepted_the_agent_accepts_too)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    const char replacements[] = ",:/=@.\"\\ 0aZ*";
    unsigned accepted = 0;
    for (int round = 0; round < 2000; round++) {
        g_autoptr(GString) text = example();
        text->str[g_rand_int_range(random, 0, (int)text->len)] =
            replacements[g_rand_int_range(random, 0, sizeof replacements)];
        g_autoptr(Plan) plan = plan_parse(text->str, text->len, "p", NULL);
        if (!plan)
            continue;
        g_autofree char *flat = plan_flatten(plan);
        RuleSet set;
        assert_null(rule_set_parse(&set, flat, strlen(flat)));
        assert_int_equal(set.count, 1);
        rule_set_clear(&set);
        accepted++;
    }
    assert_true(accepted > 100);
}

#define OTHER "App.dll:Other.Sum@00000001:10.0.12:f4d2"

static void assert_holds(const Plan *plan, const char *expected)
{
    g_autofree char *flat = plan_flatten(plan);
    assert_string_equal(flat, expected);
}

TEST(an_unsafe_entry_is_read_and_then_dropped_with_one_note)
{
    g_autoptr(Plan) old = plan_new();
    add(old, OTHER, "knob:JitAlignLoops=0,knob:JitConstCSE=3,knob:JitOptRepeat=all", 0.4);
    add(old, TARGET, CHANGES, 0.5);
    g_autofree char *text = plan_format(old);
    g_autoptr(Plan) plan = plan_parse(text, strlen(text), "p", NULL);
    g_autoptr(Doubts) notes = doubts_new();
    plan_drop_unsafe(plan, "skipped", notes);
    assert_holds(plan, FLAT);
    assert_true(notes->len == 1 && strstr(notes->items[0].text, "Other.Sum: JitConstCSE=3"));
}

TEST(an_entry_gives_way_only_to_a_better_or_newer_figure_for_its_goal)
{
    const struct {
        const char *target, *changes, *benchmark, *goal;
        double ratio;
        const char *flat;
        guint notes;
    } cases[] = {
        {OTHER, "cse:00000003=no", "a", "speed", 0.9, FLAT "/plan=" OTHER ",cse:00000003=no", 0},
        {TARGET, "knob:JitDisablePGO=1", "b", "speed", 0.4,
         "1/plan=" TARGET ",knob:JitDisablePGO=1", 0},
        {TARGET, "knob:JitDisablePGO=1", "a", "speed", 0.9, FLAT, 1},
        {TARGET, "knob:JitDisablePGO=1", "a", "size", 0.1, FLAT, 1},
        {TARGET, CHANGES, "a", "speed", 0.9, FLAT, 0},
#define REBUILT "App.dll:Peaks.Sum@00000009:10.0.12:f4d2"
        {REBUILT, CHANGES, "a", "speed", 0.9, "1/plan=" REBUILT "," CHANGES, 1},
        {REBUILT, CHANGES, "an overload's", "speed", 0.9, FLAT "/plan=" REBUILT "," CHANGES, 0},
    };
    g_autoptr(Variant) earlier = variant_parse(CHANGES, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Plan) plan = plan_new();
        g_autoptr(Plan) winners = plan_new();
        g_autoptr(Doubts) notes = doubts_new();
        g_autoptr(Variant) variant = variant_parse(cases[i].changes, NULL);
        plan_add(plan, &(PlanWinner){"", TARGET, earlier, NULL, "a", "speed", 0.5}, NULL);
        plan_add(winners,
                 &(PlanWinner){"", cases[i].target, variant, NULL, cases[i].benchmark,
                               cases[i].goal, cases[i].ratio},
                 NULL);
        plan_merge(plan, winners, notes);
        assert_holds(plan, cases[i].flat);
        assert_int_equal(notes->len, cases[i].notes);
    }
}

TEST(only_the_entry_that_was_disproved_is_dropped)
{
    g_autoptr(Plan) plan = plan_new();
    g_autoptr(Variant) same = variant_parse(CHANGES, NULL);
    g_autoptr(Variant) part = variant_parse("knob:JitAlignLoops=0", NULL);
    plan_add(plan, &(PlanWinner){"", TARGET, same, NULL, "a", "speed", 0.5}, NULL);
    assert_false(plan_drop(plan, &(PlanWinner){"", TARGET, part}));
    assert_false(plan_drop(plan, &(PlanWinner){"", OTHER, same}));
    assert_false(plan_drop(plan, &(PlanWinner){"", NULL, same}));
    assert_false(plan_drop(plan, &(PlanWinner){"", TARGET, same, NULL, "b", "speed"}));
    assert_true(plan_drop(plan, &(PlanWinner){"", "app:Peaks.Sum@5c1e77aa:10.0.12:f4d2", same}));
    assert_int_equal(plan_size(plan), 0);
}

TEST(an_entry_with_the_older_hash_is_for_the_same_method)
{
    const char *target = REBUILT ":Peaks.Sum@5c1e77aa";
    g_autoptr(Plan) plan = plan_new();
    g_autoptr(Plan) winners = plan_new();
    g_autoptr(Doubts) notes = doubts_new();
    g_autoptr(Variant) before = variant_parse("inline:Peaks.Larger@00000001=no", NULL);
    g_autoptr(Variant) now = variant_parse("inline:Peaks.Larger@00000002=no", NULL);
    plan_add(plan, &(PlanWinner){"", TARGET, before, NULL, "a", "speed", 0.5}, NULL);
    plan_add(winners, &(PlanWinner){"", target, now, NULL, "b", "speed", 0.6}, NULL);
    plan_renew_keys(plan, target);
    plan_merge(plan, winners, notes);
    assert_holds(plan, "1/plan=" REBUILT ",inline:Peaks.Larger@00000002=no");
    assert_int_equal(notes->len, 0);
}

TEST(an_overload_that_still_runs_keeps_its_entry)
{
    g_autoptr(Plan) plan = plan_new();
    g_autoptr(Plan) winners = plan_new();
    g_autoptr(Doubts) notes = doubts_new();
    g_autoptr(Variant) variant = variant_parse(CHANGES, NULL);
    plan_add(plan, &(PlanWinner){"", TARGET, variant, NULL, "a", "speed", 0.5}, NULL);
    plan_add(winners, &(PlanWinner){"", REBUILT, variant, NULL, "a", "speed", 0.6}, NULL);
    plan_renew_keys(plan, TARGET);
    plan_merge(plan, winners, notes);
    assert_int_equal(plan_size(plan), 2);
    assert_int_equal(notes->len, 0);
}

/* Of a method with one decision. */
static Result *benchmark_explore(double effect, bool crashes)
{
    g_autofree Script *script = script_new(1, 0);
    script->effects[0] = effect;
    script->crashing = crashes;
    Result *result = script_explore(script, GOAL_SPEED, 60, 1);
    exploration_study(result->exploration, 0)->method->plan_target = g_strdup(TARGET);
    return result;
}

TEST(a_winner_that_harms_another_benchmark_is_left_out)
{
    const struct {
        double effect;
        bool crashes;
        guint entries;
    } others[] = {{-0.1, false, 1}, {0, false, 1}, {0.3, false, 0}, {0, true, 0}};
    g_autoptr(Result) won = benchmark_explore(-0.2, false);
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        g_autoptr(Result) other = benchmark_explore(others[i].effect, others[i].crashes);
        g_autoptr(Plan) winners = plan_new();
        g_autoptr(Plan) earlier = plan_new();
        g_autoptr(Doubts) notes = doubts_new();
        assert_true(result_plan(won, winners, earlier, notes, NULL));
        plan_merge(earlier, winners, notes);
        result_veto(won, winners, earlier, notes);
        assert_int_equal(plan_size(winners), 1);
        result_veto(other, winners, earlier, notes);
        assert_int_equal(plan_size(winners), others[i].entries);
        assert_int_equal(plan_size(earlier), others[i].entries);
        assert_int_equal(notes->len, 1 - others[i].entries);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_reads_back_as_any_editor_saves_it),
        cmocka_unit_test(the_better_of_two_winners_for_a_method_stays),
        cmocka_unit_test(each_fault_is_reported_on_its_line),
        cmocka_unit_test(other_documents_are_refused),
        cmocka_unit_test(whatever_is_accepted_the_agent_accepts_too),
        cmocka_unit_test(an_unsafe_entry_is_read_and_then_dropped_with_one_note),
        cmocka_unit_test(an_entry_gives_way_only_to_a_better_or_newer_figure_for_its_goal),
        cmocka_unit_test(only_the_entry_that_was_disproved_is_dropped),
        cmocka_unit_test(an_entry_with_the_older_hash_is_for_the_same_method),
        cmocka_unit_test(an_overload_that_still_runs_keeps_its_entry),
        cmocka_unit_test(a_winner_that_harms_another_benchmark_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
