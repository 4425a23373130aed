/* Configurations: what is accepted, what is refused and with which advice, and how a winner is
 * kept. */
#include "unit.h"

#include <string.h>

#include "compare/config/advice.h"

static char *lines_join(const GPtrArray *lines)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++)
        g_string_append_printf(text, "%s\n", (char *)lines->pdata[i]);
    return g_string_free(text, false);
}

static void assert_says(const GError *error, const char *words)
{
    assert_non_null(error);
    if (!strstr(error->message, words))
        fail_msg("'%s' lacks '%s'", error->message, words);
}

TEST(settings_are_read_as_people_write_them)
{
    g_autoptr(Config) config = config_parse(
        " a b : dotnet_TieredPGO = 0, COMPlus_GCHeapAffinitizeRanges=1-3,5,JitDisasm=A:B,\r", NULL);
    g_autofree char *settings = g_strjoinv(" ", config->settings);
    assert_string_equal(config->name, "a b");
    assert_string_equal(
        settings, "DOTNET_TieredPGO=0 DOTNET_GCHeapAffinitizeRanges=1-3,5 DOTNET_JitDisasm=A:B");
    g_autoptr(Config) empty = config_parse("base:", NULL);
    assert_null(empty->settings[0]);
    g_autoptr(GPtrArray) usual = configs_parse(NULL, NULL);
    assert_int_equal(usual->len, 6);
}

TEST(what_the_runtime_would_misread_is_refused)
{
    static const char *const cases[][2] = {
        {"TieredPGO=0", "NAME:KEY=VALUE"},
        {"JitDisasm=A:B", "NAME:KEY=VALUE"},
        {":TieredPGO=0", "name before the colon"},
        {"a:TieredPGO", "has no value"},
        {"a:=1", "not the name"},
        {"a:TieredPGO=false", "write TieredPGO=0"},
        {"a:JitNoInline=True", "write JitNoInline=1"},
        {"a:TieredPGO=2", "0 or 1"},
        {"a:GCgen0size=64MB", "hexadecimal number with no unit"},
        {"a:GCGen0MaxBudget=64MB", "hexadecimal number with no unit"},
        {"a:EnableAVX2=disabled", "write EnableAVX2=0"},
        {"a:GCConserveMem=5", "Did you mean GCConserveMemory?"},
        {"a:tieredpgo=0", "Did you mean TieredPGO?"},
        {"a:ServerGarbageCollection=1", "Did you mean gcServer?"},
        {"a:System.Runtime.TieredPGO=0", "Did you mean TieredPGO?"},
        {"a:osr=0", "Did you mean TC_OnStackReplacement?"},
        {"a:TieredPGO=0,DOTNET_TieredPGO=1", "set twice"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(config_parse(cases[i][0], &error));
        assert_says(error, cases[i][1]);
    }
    g_autoptr(GError) alone = NULL, twice = NULL;
    assert_null(configs_parse((const char *[]){"a:", NULL}, &alone));
    assert_says(alone, "--config default:");
    assert_null(configs_parse((const char *[]){"a:", "a:TieredPGO=0", NULL}, &twice));
    assert_says(twice, "named 'a'");
}

TEST(valid_but_surprising_settings_raise_doubts)
{
    g_autoptr(Config) config = config_parse("a:TC_CallCountThreshold=100,GCHeapCount=0x10,OSR_"
                                            "HitLimit=9,PROCESSOR_COUNT=16,TC_OnStackReplacement=0",
                                            NULL);
    g_autoptr(Doubts) doubts = doubts_new();
    config_add_doubts(config, doubts);
    assert_int_equal(doubts->len, 2);
    assert_non_null(strstr(doubts->items[0].text, "=100 means 256. For 100, write 0x64."));
    assert_non_null(strstr(doubts->items[1].text, "add TC_QuickJitForLoops=0"));
}

static KnownSettings *small_runtime(void)
{
    static const char narrow[] = "\0JitNoInline\0OptimizedTier1\0System.GC.HeapCount\0";
    static const gunichar2 wide[] = u"TieredPGO\0TC_QuickJitForLoops\0System.Runtime.TieredPGO\0";
    static const char managed[] = "\x21"
                                  "D\0O\0T\0N\0E\0T\0_\0S\0Y\0S\0T\0E\0M\0_\0X\0\0\x09";
    KnownSettings *known = known_settings_new();
    known_settings_scan(known, (const guint8 *)narrow, sizeof narrow, BINARY_RUNTIME);
    known_settings_scan(known, (const guint8 *)wide, sizeof wide, BINARY_RUNTIME);
    known_settings_scan(known, (const guint8 *)managed, sizeof managed, BINARY_LIBRARY);
    return known;
}

TEST(names_are_checked_against_the_runtime)
{
    static const char *const cases[][2] = {
        {"a:TeiredPGO=0", "Did you mean TieredPGO?"},
        {"a:QuickJitForLoops=0", "Did you mean TC_QuickJitForLoops?"},
        {"a:jitnoinline=1", "Did you mean JitNoInline?"},
        {"a:OptimizedTier1=1", "another version"},
    };
    g_autoptr(KnownSettings) known = small_runtime();
    g_autoptr(Config) good = config_parse("a:TieredPGO=0,JitNoInline=1,SYSTEM_X=1", NULL);
    assert_true(known_settings_check(known, good, NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Config) config = config_parse(cases[i][0], NULL);
        assert_false(known_settings_check(known, config, &error));
        assert_says(error, cases[i][1]);
    }
}

TEST(advice_is_decimal_and_only_what_the_runtime_reads)
{
    g_autoptr(KnownSettings) known = small_runtime();
    g_autoptr(Config) config =
        config_parse("a:TieredPGO=0,GCHeapCount=10,gcServer=1,JitDisasm=a;$b", NULL);
    g_autoptr(Advice) advice = advice_new(config, known);
    g_autofree char *csproj = lines_join(advice->csproj), *json = lines_join(advice->runtimeconfig);
    g_autofree char *variables = lines_join(advice->variables);
    assert_string_equal(
        csproj, "<PropertyGroup>\n  <TieredPGO>false</TieredPGO>\n</PropertyGroup>\n<ItemGroup>\n"
                "  <RuntimeHostConfigurationOption Include=\"System.GC.HeapCount\" Value=\"16\" "
                "/>\n</ItemGroup>\n");
    assert_string_equal(json, "\"configProperties\": {\n  \"System.Runtime.TieredPGO\": false,\n  "
                              "\"System.GC.HeapCount\": 16\n}\n");
    assert_string_equal(variables, "DOTNET_gcServer=1\nDOTNET_JitDisasm='a;$b'\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_are_read_as_people_write_them),
        cmocka_unit_test(what_the_runtime_would_misread_is_refused),
        cmocka_unit_test(valid_but_surprising_settings_raise_doubts),
        cmocka_unit_test(names_are_checked_against_the_runtime),
        cmocka_unit_test(advice_is_decimal_and_only_what_the_runtime_reads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
