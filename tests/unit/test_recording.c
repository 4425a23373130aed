/* Recordings that are cut short, damaged or foreign, and what `report` makes of a whole one. */
#include <string.h>

#include "profile/recording.h"
#include "profile/recording_file.h"
#include "report/format/json.h"
#include "report/profile/profile.h"
#include "scripted_recording.h"
#include "unit.h"

enum {
    SAMPLE_COUNT = 200
};

/* Three quarters of the samples are in `name`, called by Main, and the rest in Main. */
static void example_write(Writer *out, const char *name, Tier tier)
{
    scripted_open(out, true);
    scripted_method(out, 1, "Main", "()");
    scripted_method(out, 2, name, "()");
    scripted_code(out, 1500, 1, TIER_1, 0x1000);
    scripted_code(out, 1500, 2, tier, 0x2000);
    for (guint i = 0; i < SAMPLE_COUNT; i++) {
        bool inner = i % 4 != 0;
        scripted_record(out, (Record){RECORD_SAMPLE, SCRIPTED_PID, 2000 + i,
                                      .sample = {SCRIPTED_TID, 0, inner ? 0x2010 : 0x1010,
                                                 SCRIPTED_PERIOD, 0, inner, (uint64_t[]){0x1020}}});
    }
}

static void assert_holds(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' is not in:\n%s", part, text);
}

TEST(every_cut_loads_what_came_before_it_or_is_refused)
{
    WRITER_AUTO(out);
    example_write(&out, "Work", TIER_1);
    g_autoptr(Profile) whole = scripted_load(&out);
    assert_true(whole->complete);
    assert_int_equal(whole->notes->len, 0);
    guint before = 0;
    for (size_t size = 1; size < out.size; size += size < 1500 ? 1 : 13) {
        g_autoptr(GError) error = NULL;
        g_autoptr(Profile) profile = recording_parse(out.data, size, &error);
        if (!profile) {
            assert_int_equal(before, 0);
            assert_holds(error->message, "cut short");
            continue;
        }
        assert_false(profile->complete);
        assert_holds(profile->notes->items[0].text, "cut short");
        assert_in_range(profile->samples->len, before, before + 1);
        before = profile->samples->len;
    }
    assert_int_equal(before, SAMPLE_COUNT);
}

static void assert_refused(const void *bytes, size_t size, const char *reason)
{
    g_autoptr(GError) error = NULL;
    assert_null(recording_parse(bytes, size, &error));
    assert_holds(error->message, reason);
}

TEST(foreign_and_newer_files_are_refused_by_name)
{
    assert_refused("PERFILE2 and so on", 18, "perf report");
    assert_refused("Method,Share\n", 13, "not a jitscope recording");
    WRITER_AUTO(out);
    example_write(&out, "Work", TIER_1);
    writer_patch_u32(&out, RECORDING_MAGIC_SIZE, RECORDING_VERSION + 1);
    assert_refused(out.data, out.size, "newer jitscope");
}

TEST(an_unknown_record_is_skipped_and_a_damaged_one_ends_the_reading)
{
    WRITER_AUTO(out);
    example_write(&out, "Work", TIER_1);
    scripted_record(&out, (Record){.type = 200});
    scripted_sample(&out, 5000, 0x1010);
    writer_u32(&out, UINT32_MAX);
    scripted_sample(&out, 5001, 0x1010);
    g_autoptr(Profile) profile = scripted_load(&out);
    assert_int_equal(profile->samples->len, SAMPLE_COUNT + 1);
    assert_holds(profile->notes->items[0].text, "damaged");
}

static char *written_by(void (*writer)(FILE *, const Summary *), const Summary *summary)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    writer(stream, summary);
    assert_int_equal(fclose(stream), 0);
    return text;
}

static void print_all(FILE *out, const Summary *summary)
{
    profile_print(out, summary, 0);
}

TEST(every_form_has_the_same_shares_and_keeps_names_as_text)
{
    WRITER_AUTO(out);
    example_write(&out, "=a;b\x1b[2J\nc", TIER_1);
    g_autoptr(Profile) profile = scripted_load(&out);
    g_autoptr(Summary) summary = summary_new(profile, &(SampleFilter){0});

    g_autofree char *text = written_by(print_all, summary);
    assert_holds(text, " 75.00%  75.00%  =a;b");
    assert_holds(text, " 25.00% 100.00%  Main");
    assert_null(strchr(text, '\x1b'));
    assert_null(strstr(text, "\nc"));
    g_autofree char *folded = written_by(profile_write_folded, summary);
    assert_true(g_regex_match_simple("^Main 50\nMain;=a,b[^;\n]*c 150\n$", folded, 0, 0));
    g_autofree char *csv = written_by(profile_write_csv, summary);
    assert_holds(csv, "'=a;b");
    assert_holds(csv, "Main,(),managed,/app/App.dll,50,0.250000,1.000000,");

    g_autoptr(json_t) json = profile_json(summary);
    double share, tier_share, node_share;
    int parent;
    assert_int_equal(json_unpack(json, "{s[{sf s{sf}}] s[{} {si sf}]}", "methods", "share", &share,
                                 "tiers", "Tier1", &tier_share, "call_tree", "parent", &parent,
                                 "total_share", &node_share),
                     0);
    assert_true(share == 0.75 && tier_share == 0.75 && node_share == 0.75 && parent == 0);
}

TEST(code_that_was_never_optimised_gets_a_warning)
{
    static const struct {
        Tier tier;
        bool optimised_later;
        const char *warning;
    } cases[] = {
        {TIER_0, false, "Work (75%) never left Tier0 code"},
        {TIER_1_INSTRUMENTED, false, "never left Tier1-instrumented"},
        {TIER_0, true, "still warming up"},
        {TIER_MIN_OPTS, false, "Debug build"},
        {TIER_OSR, false, NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        WRITER_AUTO(out);
        example_write(&out, "Work", cases[i].tier);
        if (cases[i].optimised_later)
            scripted_code(&out, 9000, 2, TIER_1, 0x3000);
        g_autoptr(Profile) profile = scripted_load(&out);
        g_autoptr(Summary) summary = summary_new(profile, &(SampleFilter){0});
        assert_int_equal(summary->warnings->len, cases[i].warning != NULL);
        if (cases[i].warning)
            assert_holds(summary->warnings->items[0].text, cases[i].warning);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_cut_loads_what_came_before_it_or_is_refused),
        cmocka_unit_test(foreign_and_newer_files_are_refused_by_name),
        cmocka_unit_test(an_unknown_record_is_skipped_and_a_damaged_one_ends_the_reading),
        cmocka_unit_test(every_form_has_the_same_shares_and_keeps_names_as_text),
        cmocka_unit_test(code_that_was_never_optimised_gets_a_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
