/* Rules on their way to the agent, and its reports on their way to being offers. */
#include "unit.h"

#include "decision/steering.h"
#include "wire/steering.h"

#include <math.h>

#define SELECTOR "1/plan=A.dll:A.B@00000001:10.0.1:ab"

static const uint8_t MVID[MVID_SIZE] = {0xf0, 1, 2, [15] = 0x0f};

TEST(rules_arrive_as_they_were_set)
{
    const char *changes = "cse:0000000a=no,cse:000000ff=yes,inline:A+B.C@0000abcd=no,"
                          "knob:JitX=12,hold=00000001.00000002";
    g_autoptr(Variant) variant = variant_parse(changes, NULL);
    g_autoptr(Variant) none = variant_new();
    g_autoptr(SteeringRules) rules = steering_rules_new();
    steering_rules_set(rules, MVID, 0x06000001, none);
    steering_rules_set(rules, MVID, 0x06000002, none);
    steering_rules_set(rules, MVID, 0x06000003, none);
    steering_rules_set(rules, MVID, 0x06000001, variant);
    steering_rules_set(rules, MVID, 0x06000002, NULL);
    g_autofree char *variable = steering_rules_variable(rules);
    const char *text = variable + strlen(STEERING_VARIABLE "=");

    RuleSet set;
    assert_null(rule_set_parse(&set, text, strlen(text)));
    assert_int_equal(set.count, 2);
    assert_memory_equal(set.rules[0].mvid, MVID, MVID_SIZE);
    assert_string_equal(set.rules[0].variant, changes);
    const Change *parsed = set.rules[0].changes;
    assert_int_equal(set.rules[0].change_count, 6);
    assert_true(parsed[0].kind == DECISION_CSE && parsed[0].id == 10 && !parsed[0].held);
    assert_true(g_str_equal(parsed[1].value, "yes") && parsed[1].id == 255);
    assert_string_equal(parsed[2].subject, "A+B.C@0000abcd");
    assert_string_equal(parsed[3].value, "12");
    assert_true(parsed[5].kind == DECISION_CSE && parsed[5].held && parsed[5].id == 2);
    assert_true(set.rules[1].token == 0x06000003 && set.rules[1].change_count == 0);
    rule_set_clear(&set);
}

TEST(one_fault_discards_all_rules)
{
    const char *texts[] = {"",
                           "2/anything",
                           "1/",
                           "1/method=00.06000001",
                           "1/plan=A.dll:A.B:10.0.1:ab",
                           "1/plan=A.dll:A.B@00000001:10.0.1",
                           SELECTOR ",",
                           SELECTOR ",cse:1=no",
                           SELECTOR ",cse:00000001=maybe",
                           SELECTOR ",inline:A.B@00000001=3",
                           SELECTOR ",knob:JitX=0x10",
                           SELECTOR ",knob:JitX=99999999999",
                           SELECTOR ",hold=",
                           SELECTOR ",unroll:1=no",
                           SELECTOR ",peel:00000001=no",
                           SELECTOR ",select:all=no",
                           SELECTOR ",recompile:when=never",
                           SELECTOR ",guard:00000001=",
                           SELECTOR ",guard:00000001=00000002.",
                           SELECTOR ",guard:00000001=00000002.3",
                           SELECTOR ",guard:00000001=00000001.00000002.00000003.00000004.00000005."
                                    "00000006",
                           SELECTOR "/"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        RuleSet set;
        assert_non_null(rule_set_parse(&set, texts[i], strlen(texts[i])));
        assert_int_equal(set.count, 0);
    }
}

TEST(any_name_becomes_one_that_a_rule_can_hold)
{
    g_autofree char *huge = g_strnfill(1000, '/');
    const char *names[] = {"Program.<<Main>$>g__Run|0_0", "Größe.Ändern", "a,b:c=d@e f", huge};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        char plain[STEERING_NAME_SIZE];
        steering_plain_name(names[i], plain);
        g_autofree char *text = g_strdup_printf(SELECTOR ",inline:%s@00000001=no", plain);
        RuleSet set;
        assert_null(rule_set_parse(&set, text, strlen(text)));
        rule_set_clear(&set);
    }
}

static JitIdentity *jit_make(void)
{
    WRITER_AUTO(body);
    jit_report_lay_out(&(Codec){.out = &body},
                       &(JitReport){"8.0.1", "ab", {[DECISION_CSE] = "Too old."}});
    return jit_identity_decode(cursor_make(body.data, body.size));
}

TEST(a_jit_says_which_kinds_it_lacks)
{
    g_autoptr(JitIdentity) jit = jit_make();
    assert_string_equal(jit->unavailable[DECISION_CSE], "Too old.");
    assert_null(jit->unavailable[DECISION_KNOB]);
}

static void compilation_write(Writer *body)
{
    enum {
        DONE = CSE_OFFERED | CSE_WANTED | CSE_PERFORMED
    };
    CseReport cses[] = {
        {1, DONE, 4, .use_weight = 800, .cost = 10, .expression = "a * b"},
        {2, CSE_OFFERED | CSE_WANTED | CSE_CHANGED, 4, .expression = "refused already"},
        {3, 0, 4, .expression = "nested"},
        {4, CSE_OFFERED, -1, .use_weight = NAN, .cost = 2, .expression = "c \xff"},
        {5, DONE, 4, .use_weight = 400, .cost = 10, .expression = "a * b"},
    };
    InlineReport inlines[] = {
        {11, .key = "A.F@00000001", .name = "A.F(int)", .calls = 3, .same_module = true},
        {12, .key = "A.F@00000002", .name = "A.F(long)", .calls = 1},
        {13, .key = "A.G@00000003", .name = "A.G()", .calls = 1, .refused = true},
        {14, {0xf0, 1, 2, [15] = 0x0f}, 7, "A.H@00000004", "A.H<int>(int)", .calls = 1},
    };
    KnobReport knobs[] = {{"JitAlignLoops", false, 1},
                          {"JitObjectStackAllocation", false, 0},
                          {"JitInlineBudget", false, 22},
                          {"EnableAVX2", false, 1}};
    Writer seen[DECISION_KIND_COUNT] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(cses); i++)
        cse_report_lay_out(&(Codec){.out = &seen[DECISION_CSE]}, (CseReport *)&cses[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(inlines); i++)
        inline_report_lay_out(&(Codec){.out = &seen[DECISION_INLINE]}, (InlineReport *)&inlines[i]);
    for (size_t i = 0; i < G_N_ELEMENTS(knobs); i++)
        knob_report_lay_out(&(Codec){.out = &seen[DECISION_KNOB]}, (KnobReport *)&knobs[i]);
    CompilationReport report = {.variant = "cse:00000002=no,knob:JitAlignLoops=0", .performed = 2};
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++)
        report.seen[kind] = cursor_make(seen[kind].data, seen[kind].size);
    compilation_report_lay_out(&(Codec){.out = body}, &report);
    for (DecisionKind kind = 0; kind < DECISION_KIND_COUNT; kind++)
        writer_clear(&seen[kind]);
}

TEST(offers_are_what_the_variant_has_left_to_change)
{
    WRITER_AUTO(body);
    compilation_write(&body);
    g_autoptr(JitIdentity) jit = jit_make();
    g_autoptr(Compilation) compilation = compilation_decode(cursor_make(body.data, body.size), jit);
    assert_true(compilation->applied && compilation->num_cse == 2 && !compilation->plan_target);

    Inlinee inlined[] = {{11}, {11}, {0, MVID, 7}};
    g_autoptr(GPtrArray) offers = compilation_offers(compilation, inlined, 3, NULL);
    const char *expected[][2] = {
        {"cse:00000001=no", "refuse CSE of a * b at IL_0004"},
        {"cse:00000004=yes", "force CSE of c \xef\xbf\xbd"},
        {"cse:00000005=no", "refuse CSE of a * b at IL_0004 #2"},
        {"inline:A.F@00000001=no", "refuse to inline A.F(int)"},
        {"inline:A.H@00000004=no", "refuse to inline A.H<int>"},
        {"knob:JitInlineBudget=100", "allow much more inlining in all (JitInlineBudget=100)"},
    };
    Decision **offer = (Decision **)offers->pdata;
    assert_int_equal(offers->len, G_N_ELEMENTS(expected));
    for (guint i = 0; i < offers->len; i++) {
        assert_string_equal(offer[i]->fingerprint, expected[i][0]);
        assert_string_equal(offer[i]->label, expected[i][1]);
        assert_true(offer[i]->impact >= 0 && offer[i]->impact <= 1);
    }
    assert_true(offer[0]->mask_bit == 0 && offer[1]->mask_bit == -1 && offer[2]->mask_bit == 1);
    assert_true(offer[0]->impact > offer[2]->impact);
    assert_string_equal(offer[0]->held, "00000003.00000004");
    assert_true(decision_feature(offer[3], "call_sites") == 2);
    assert_true(g_str_has_prefix(offer[5]->hint, "DOTNET_JitInlineBudget=0x64,"));
}

static GPtrArray *offers_of(DecisionKind kind, const Writer *seen, const char *variant)
{
    WRITER_AUTO(body);
    CompilationReport report = {.variant = variant};
    report.seen[kind] = cursor_make(seen->data, seen->size);
    compilation_report_lay_out(&(Codec){.out = &body}, &report);
    g_autoptr(Compilation) compilation =
        compilation_decode(cursor_make(body.data, body.size), NULL);
    return compilation_offers(compilation, NULL, 0, NULL);
}

static void offers_expect(GPtrArray *offers, const char *expected)
{
    g_autoptr(GString) text = g_string_new(SELECTOR);
    for (guint i = 0; i < offers->len; i++)
        g_string_append_printf(text, ",%s", ((Decision *)offers->pdata[i])->fingerprint);
    assert_string_equal(text->str + strlen(SELECTOR), expected);
    RuleSet set;
    assert_null(rule_set_parse(&set, text->str, text->len));
    rule_set_clear(&set);
    g_ptr_array_unref(offers);
}

TEST(guards_are_offered_for_the_common_receivers_but_not_as_they_are)
{
    GuardReport call = {7,
                        {.name = "A.F()"},
                        1000,
                        .guarded = 1,
                        .receiver_count = 4,
                        .receivers = {{3, 50, "C"}, {1, 30, "A"}, {2, 15, "B"}, {4, 5, "Rare"}}};
    WRITER_AUTO(seen);
    guard_report_lay_out(&(Codec){.out = &seen}, &call);
    call.id = 8;
    call.is_delegate = true;
    call.guarded = 0;
    guard_report_lay_out(&(Codec){.out = &seen}, &call);
    offers_expect(offers_of(DECISION_GUARD, &seen, ""),
                  ",guard:00000007=no,guard:00000007=00000001.00000003"
                  ",guard:00000007=00000001.00000002.00000003,guard:00000007=00000001"
                  ",guard:00000008=00000003,guard:00000008=00000001");
}

TEST(all_branches_are_offered_together_only_while_none_is_chosen)
{
    WRITER_AUTO(seen);
    for (uint32_t id = 1; id <= 2; id++)
        select_report_lay_out(&(Codec){.out = &seen},
                              &(SelectReport){id, .weight = 800, .rarer = NAN});
    offers_expect(offers_of(DECISION_SELECT, &seen, ""),
                  ",select:00000001=yes,select:00000002=yes,select:all=yes");
    select_report_lay_out(&(Codec){.out = &seen}, &(SelectReport){3, .converted = true});
    offers_expect(offers_of(DECISION_SELECT, &seen, "select:00000003=yes"),
                  ",select:00000001=yes,select:00000002=yes");
}

TEST(a_report_that_is_cut_short_is_refused)
{
    WRITER_AUTO(body);
    compilation_write(&body);
    for (size_t size = 0; size < body.size; size++)
        assert_null(compilation_decode(cursor_make(body.data, size), NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rules_arrive_as_they_were_set),
        cmocka_unit_test(one_fault_discards_all_rules),
        cmocka_unit_test(any_name_becomes_one_that_a_rule_can_hold),
        cmocka_unit_test(a_jit_says_which_kinds_it_lacks),
        cmocka_unit_test(offers_are_what_the_variant_has_left_to_change),
        cmocka_unit_test(guards_are_offered_for_the_common_receivers_but_not_as_they_are),
        cmocka_unit_test(all_branches_are_offered_together_only_while_none_is_chosen),
        cmocka_unit_test(a_report_that_is_cut_short_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
