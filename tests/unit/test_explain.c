/* The rules that every kind of finding rests on, and the kinds that need a CPU's counters. */
#include <glib/gstdio.h>
#include <string.h>

#include "explain/explain.h"
#include "explain/ownership.h"
#include "explain/wording.h"
#include "scripted_recording.h"
#include "unit.h"

enum {
    OWN_CODE = 0x7000,
    FOREIGN_CODE = 0x8000, /* and so on, every 0x1000 */
    FRAMEWORK_MODULE = 0x60,
};

static const char *const FOREIGN[] = {
    "System.Text.RegularExpressions.Regex..ctor",
    "System.Collections.Generic.List<int>.Contains",
    "System.ValueType.Equals",
    "System.Runtime.CompilerServices.CastHelpers.IsInstanceOfClass",
    "System.Security.Cryptography.SHA256.HashData",
    "Microsoft.AspNetCore.Routing.EndpointMiddleware.Invoke",
    "System.Text.Json.Serialization.Metadata.JsonTypeInfo.EnsureConfigured",
    "System.Globalization.TextInfo.ChangeCaseCommon<ToLowerConversion>"};

static void program_open(Writer *out)
{
    scripted_open(out, true);
    scripted_method(out, 1, "App.Handle", "()");
    scripted_code(out, SCRIPTED_START, 1, TIER_1, OWN_CODE);
    scripted_message(out,
                     (Message){MESSAGE_MODULE, SCRIPTED_START,
                               .module = {.id = FRAMEWORK_MODULE,
                                          .mvid = {8},
                                          .path = "/x/shared/Microsoft.NETCore.App/10/A.dll"}});
    for (uint32_t i = 0; i < G_N_ELEMENTS(FOREIGN); i++) {
        scripted_message(
            out,
            (Message){
                MESSAGE_METHOD, SCRIPTED_START,
                .method = {2 + i, FRAMEWORK_MODULE, {8}, 0x06000002 + i, "", FOREIGN[i], "()"}});
        scripted_code(out, SCRIPTED_START, 2 + i, TIER_1, FOREIGN_CODE + 0x1000 * i);
    }
}

/* The innermost address first. */
static void stack_add(Writer *out, uint64_t time, const uint64_t *stack, uint16_t depth)
{
    scripted_record(
        out,
        (Record){RECORD_SAMPLE, SCRIPTED_PID, SCRIPTED_START + time,
                 .sample = {SCRIPTED_TID, 0, stack[0], SCRIPTED_PERIOD, .frame_count = depth - 1,
                            .frames = (const UnalignedAddress *)(stack + 1), .unwound = true}});
}

static Explanation *explain(const Profile *profile)
{
    g_autoptr(Catalog) catalog = catalog_new();
    return explain_profile(profile, catalog, &(ExplainOptions){0});
}

/* A profile in which App.Handle calls the first of those methods, and that one the second. */
static Profile *chain_record(const char *outer, const char *inner)
{
    uint64_t stack[] = {0, 0, OWN_CODE + 0x10};
    for (uint64_t i = 0; i < G_N_ELEMENTS(FOREIGN); i++) {
        stack[0] = strstr(FOREIGN[i], inner) ? FOREIGN_CODE + 0x1000 * i + 0x10 : stack[0];
        stack[1] = strstr(FOREIGN[i], outer) ? FOREIGN_CODE + 0x1000 * i + 0x10 : stack[1];
    }
    WRITER_AUTO(out);
    program_open(&out);
    for (uint64_t time = 1; time <= 300; time++)
        stack_add(&out, time, stack, G_N_ELEMENTS(stack));
    return scripted_load(&out);
}

TEST(a_middleware_does_not_pay_for_the_rest_of_the_request)
{
    g_autoptr(Profile) profile = chain_record("Middleware", "Regex");
    g_autoptr(Explanation) explanation = explain(profile);
    assert_int_equal(explanation->findings->len, 0);
    assert_string_equal(g_array_index(explanation->hot_methods, HotSpot, 0).name, "A.dll");
}

TEST(a_serialisers_check_on_every_call_is_not_a_rebuild)
{
    g_autoptr(Profile) profile = chain_record("EnsureConfigured", "SHA256");
    g_autoptr(Explanation) explanation = explain(profile);
    assert_int_equal(explanation_finding(explanation, 0)->certainty, CERTAINTY_LIKELY);
}

TEST(to_lower_is_known_by_what_it_calls_once_inlined)
{
    g_autoptr(Profile) profile = chain_record("ChangeCase", "SHA256");
    g_autoptr(Explanation) explanation = explain(profile);
    assert_non_null(strstr(explanation_finding(explanation, 0)->remedy, "OrdinalIgnoreCase"));
}

TEST(no_sample_counts_twice_on_any_stacks)
{
    for (guint32 seed = 0; seed < 20; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        WRITER_AUTO(out);
        program_open(&out);
        for (uint64_t time = 1; time <= 300; time++) {
            uint64_t stack[6];
            uint16_t depth = (uint16_t)g_rand_int_range(random, 1, G_N_ELEMENTS(stack) + 1);
            for (int i = 0; i < depth; i++)
                stack[i] = OWN_CODE +
                           0x1000 * g_rand_int_range(random, 0, G_N_ELEMENTS(FOREIGN) + 1) +
                           g_rand_int_range(random, 0x10, 0x14);
            stack_add(&out, time, stack, depth);
        }
        g_autoptr(Profile) profile = scripted_load(&out);
        g_autoptr(Explanation) explanation = explain(profile);
        double share, previous = 1;
        assert_true(explanation_count(explanation, true, &share) > 0);
        assert_true(share <= 1);
        for (guint i = 0; i < explanation->findings->len; i++) {
            const Finding *finding = explanation_finding(explanation, i);
            assert_true(finding->share > 0 && finding->share <= previous);
            previous = finding->share;
        }
    }
}

static double regex_share(bool only_at_the_start)
{
    WRITER_AUTO(out);
    program_open(&out);
    /* The cast lies under the constructor, and so is a part of its cost. */
    const uint64_t stack[] = {FOREIGN_CODE + 0x3010, FOREIGN_CODE + 0x10, OWN_CODE + 0x10};
    for (uint64_t time = 0; time < 1000; time++) {
        bool builds = only_at_the_start ? time < 250 : time % 4 == 0;
        stack_add(&out, time + 1, builds ? stack : stack + 2, builds ? 3 : 1);
    }
    g_autoptr(Profile) profile = scripted_load(&out);
    g_autoptr(Explanation) explanation = explain(profile);
    if (explanation->findings->len == 0)
        return 0;
    const Finding *finding = explanation_finding(explanation, 0);
    assert_int_equal(explanation->findings->len, 1);
    assert_string_equal(finding->method->name, "App.Handle");
    assert_string_equal(finding->through, FOREIGN[0]);
    return finding->share;
}

TEST(what_is_built_once_is_not_said_to_be_built_again)
{
    assert_float_equal(regex_share(false), 0.25, 1e-9);
    assert_float_equal(regex_share(true), 0, 0);
}

#ifdef __x86_64__
/* Returns the certainty of a branch finding, or -1. `misses` below 0 means no counter. */
static int branch_certainty(bool starts_are_hot, int misses)
{
    static const uint8_t loop[] = {0x8b, 0x17,       /* 0  mov edx, [rdi] */
                                   0x39, 0xf2,       /* 2  cmp edx, esi */
                                   0x7c, 0x02,       /* 4  jl 8 */
                                   0x01, 0xd0,       /* 6  add eax, edx */
                                   0x83, 0xc7, 0x04, /* 8  add edi, 4 */
                                   0xff, 0xc9,       /* b  dec ecx */
                                   0x75, 0xf1,       /* d  jne 0 */
                                   0xc3};
    WRITER_AUTO(out);
    scripted_open(&out, false);
    if (misses >= 0)
        scripted_record(&out, (Record){RECORD_EVENT, .event = {false, "branch-misses"}});
    scripted_method(&out, 1, "App.Sum", "()");
    scripted_message(&out,
                     (Message){MESSAGE_CODE, SCRIPTED_START,
                               .code = {1, 0, OWN_CODE, sizeof loop, TIER_1, sizeof loop, loop}});
    for (int i = 0; i < 300; i++) {
        uint64_t time = SCRIPTED_START + 1 + i;
        scripted_sample(&out, time,
                        OWN_CODE + (i % 3 == 0 || !starts_are_hot ? 2
                                    : i % 3 == 1                  ? 8
                                                                  : 0xb));
        if (misses > 0)
            scripted_record(&out, (Record){RECORD_SAMPLE, SCRIPTED_PID, time,
                                           .sample = {SCRIPTED_TID, 1, OWN_CODE + 8, misses}});
    }
    g_autoptr(Profile) profile = scripted_load(&out);
    g_autoptr(Explanation) explanation = explain(profile);
    for (guint i = 0; i < explanation->findings->len; i++)
        if (g_str_equal(explanation_finding(explanation, i)->kind, "branch"))
            return explanation_finding(explanation, i)->certainty;
    return -1;
}

TEST(a_count_of_missed_branches_overrules_the_pattern_of_samples)
{
    assert_int_equal(branch_certainty(true, -1), CERTAINTY_LIKELY);
    assert_int_equal(branch_certainty(false, -1), -1);
    assert_int_equal(branch_certainty(true, 100000), CERTAINTY_CERTAIN);
    assert_int_equal(branch_certainty(true, 10), -1);
}
#endif

TEST(the_build_says_whose_an_assembly_is)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *list = g_build_filename(folder, "App.deps.json", NULL);
    g_file_set_contents(
        list,
        "{\"targets\": {\"net\": {\"Microsoft.Mine/1\": {\"runtime\": {\"Microsoft.Mine.dll\": "
        "{}}},"
        "\"Dapper/2\": {\"runtime\": {\"lib/net8.0/Dapper.dll\": {}}},"
        "\"Polly/2\": {\"runtime\": {\"lib/net8.0/Polly.dll\": {}}}}},"
        "\"libraries\": {\"Microsoft.Mine/1\": {\"type\": \"project\"},"
        "\"Dapper/2\": {\"type\": \"package\"}, \"Polly/2\": {\"type\": \"package\"}}}",
        -1, NULL);
    static const struct {
        const char *file;
        bool own;
    } cases[] = {{"Microsoft.Mine.dll", true},
                 {"Dapper.dll", false},
                 {"Polly.dll", true},
                 {"Plugin.dll", true},
                 {"System.Linq.dll", false}};
    g_autoptr(Catalog) catalog = catalog_new();
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *path = g_build_filename(folder, cases[i].file, NULL);
        const Module module = {path};
        const Method method = {.kind = CODE_MANAGED, .module = &module, .token = 0x06000001};
        Ownership *ownership = ownership_new(catalog, (const char *[]){"POLLY", NULL});
        assert_int_equal(ownership_includes(ownership, &method), cases[i].own);
        ownership_free(ownership);
    }
    g_remove(list);
    g_rmdir(folder);
}

TEST(names_are_as_csharp_has_them)
{
    static const char *const cases[][2] = {
        {"Waste.Tally", "Waste.Tally"},
        {"System.Text.RegularExpressions.Regex..ctor", "new Regex"},
        {"System.Collections.Generic.Dictionary<System.__Canon,My.App.Key>.TryGetValue",
         "Dictionary<T,Key>.TryGetValue"},
        {"System.Collections.Generic.List<int>.get_Item", "the indexer of List<int>"},
        {"System.DateTime.get_Now", "DateTime.Now"},
        {"Shop.Orders+<LoadAsync>d__3.MoveNext", "Orders.LoadAsync"},
        {"Shop.Orders+<>c__DisplayClass2_0.<Load>b__0", "a lambda in Orders.Load"},
        {"Program.<<Main>$>g__Repeat|0_0", "Program.Repeat"},
        {"Program+<>c__DisplayClass0_0+<<<Main>$>b__1>d.MoveNext", "a lambda in Program.Main"},
        {"Shop.Settings.<Shards>k__BackingField", "Settings.Shards"},
        {"System.String.Ctor", "new string"},
        {"[libc.so.6]", "[libc.so.6]"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *written = name_as_written(cases[i][0]);
        assert_string_equal(written, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_middleware_does_not_pay_for_the_rest_of_the_request),
        cmocka_unit_test(a_serialisers_check_on_every_call_is_not_a_rebuild),
        cmocka_unit_test(to_lower_is_known_by_what_it_calls_once_inlined),
        cmocka_unit_test(no_sample_counts_twice_on_any_stacks),
        cmocka_unit_test(what_is_built_once_is_not_said_to_be_built_again),
#ifdef __x86_64__
        cmocka_unit_test(a_count_of_missed_branches_overrules_the_pattern_of_samples),
#endif
        cmocka_unit_test(the_build_says_whose_an_assembly_is),
        cmocka_unit_test(names_are_as_csharp_has_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
