/* Decisions, and variants with their canonical text. */
#include "unit.h"

#include "decision/decision.h"
#include "report/format/json.h"

#include <math.h>

static void add(Variant *variant, const char *fingerprint, const char *held)
{
    g_autoptr(Decision) decision = decision_new(fingerprint, "");
    decision->held = g_strdup(held);
    variant_add(variant, decision);
}

TEST(a_later_value_replaces_an_earlier_one_of_the_same_subject_alone)
{
    g_autoptr(Variant) variant = variant_new();
    assert_string_equal(variant_text(variant), "");
    add(variant, "knob:JitMaxIL=1", NULL);
    add(variant, "knob:JitMaxILProf=2", NULL);
    add(variant, "knob:JitMax=3", NULL);
    add(variant, "knob:JitMaxIL=40", NULL);
    assert_string_equal(variant_text(variant),
                        "knob:JitMax=3,knob:JitMaxIL=40,knob:JitMaxILProf=2");
}

TEST(the_holds_of_all_changes_are_merged)
{
    g_autoptr(Variant) variant = variant_new();
    add(variant, "knob:A=1", NULL);
    add(variant, "cse:00000002=no", "00000009.00000007");
    add(variant, "cse:00000001=no", "00000007.00000008");
    assert_int_equal(variant_size(variant), 3);
    assert_string_equal(variant_text(variant),
                        "cse:00000001=no,cse:00000002=no,knob:A=1,hold=00000007.00000008.00000009");
}

TEST(the_text_does_not_depend_on_order_and_parses_back)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        g_autoptr(Variant) forward = variant_new();
        g_autoptr(Variant) backward = variant_new();
        char changes[20][32], held[20][16];
        int count = g_rand_int_range(random, 0, 20);
        for (int i = 0; i < count; i++) {
            g_snprintf(changes[i], sizeof changes[i], "cse:%x=no",
                       g_rand_int_range(random, 0, 300));
            g_snprintf(held[i], sizeof held[i], "%08x", g_rand_int_range(random, 0, 30));
            add(forward, changes[i], held[i]);
        }
        while (count-- > 0)
            add(backward, changes[count], held[count]);
        assert_string_equal(variant_text(forward), variant_text(backward));
        g_autoptr(Variant) parsed = variant_parse(variant_text(forward), NULL);
        g_autoptr(Variant) copy = variant_copy(parsed);
        assert_string_equal(variant_text(copy), variant_text(forward));
    }
}

TEST(text_that_is_no_variant_is_refused)
{
    const char *texts[] = {",", "cse", "=no", "a=", "a=b=c", "a=b,,c=d", "a b=c"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(variant_parse(texts[i], &error));
        assert_non_null(error);
    }
}

TEST(only_values_of_one_subject_exclude_each_other)
{
    g_autoptr(Decision) one = decision_new("knob:A=1", "");
    g_autoptr(Decision) two = decision_new("knob:A=2", "");
    g_autoptr(Decision) other = decision_new("knob:AB=1", "");
    assert_true(decision_excludes(one, two));
    assert_false(decision_excludes(one, one));
    assert_false(decision_excludes(one, other));
}

TEST(a_decision_comes_back_whole_from_json)
{
    g_autoptr(Decision) decision = decision_new("cse:00000001=no", "refuse \"é\"");
    decision->mask_bit = 3;
    decision->file = g_strdup("A.cs");
    decision->line = 7;
    decision->held = g_strdup("00000002");
    decision_add_feature(decision, "cost", 2.5);
    g_autoptr(json_t) stored = decision_to_json(decision);
    g_autoptr(Decision) loaded = decision_from_json(stored);
    g_autoptr(Decision) copy = decision_copy(loaded);
    g_autoptr(json_t) again = decision_to_json(copy);
    assert_true(json_equal(stored, again));
    assert_true(copy->by_default && copy->stage == STAGE_CSE && !copy->hint);
    assert_true(decision_feature(copy, "cost") == 2.5 && isnan(decision_feature(copy, "size")));

    json_object_set_new(stored, "fingerprint", json_string("unheard:1=no"));
    assert_null(decision_from_json(stored));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_later_value_replaces_an_earlier_one_of_the_same_subject_alone),
        cmocka_unit_test(the_holds_of_all_changes_are_merged),
        cmocka_unit_test(the_text_does_not_depend_on_order_and_parses_back),
        cmocka_unit_test(text_that_is_no_variant_is_refused),
        cmocka_unit_test(only_values_of_one_subject_exclude_each_other),
        cmocka_unit_test(a_decision_comes_back_whole_from_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
