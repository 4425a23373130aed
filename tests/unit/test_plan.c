/* Plans as they are written, and as people edit them. */
#include "unit.h"

#include "plan/plan.h"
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
        {"90b1c3d2=no", "90b1c3d2=yes", "it looks like"},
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_reads_back_as_any_editor_saves_it),
        cmocka_unit_test(the_better_of_two_winners_for_a_method_stays),
        cmocka_unit_test(each_fault_is_reported_on_its_line),
        cmocka_unit_test(other_documents_are_refused),
        cmocka_unit_test(whatever_is_accepted_the_agent_accepts_too),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
