/* Whom a sample counts for, in slices and in the survey, on profiles made to order. */
#include "unit.h"

#include "lab/shares.h"
#include "profile/state.h"
#include "record/clock/sample_clock.h"

#include <string.h>

/* A stack is written innermost first, with a letter for each body:
 *
 *     M  the method, and m its older code     N  another hot method     T  the program's top
 *     s  a small callee    l  a small loop    B  a large callee    I  one that m inlined
 *     J  one that I inlined    d  a stub    a  an allocation    g  the collector    j  the JIT
 *     n  a native library */
static const char BODIES[] = "mMNTslBIJdagjn";

static Profile *profile;

const Profile *__wrap_recorder_profile(G_GNUC_UNUSED Recorder *recorder)
{
    return profile;
}

const Profile *__wrap_recorder_profile_now(G_GNUC_UNUSED Recorder *recorder)
{
    return profile;
}

void __wrap_recorder_forget_samples(G_GNUC_UNUSED Recorder *recorder, G_GNUC_UNUSED bool keep_next)
{
    profile_forget_samples(profile);
}

static CodeVersion *body(char letter)
{
    return profile->code_versions->pdata[strchr(BODIES, letter) - BODIES];
}

static void inline_into(char caller, char callee)
{
    CodeInline *tree = profile_allocate(profile, 2, sizeof *tree);
    tree[1].method = callee ? body(callee)->method : NULL;
    body(caller)->inlines = tree;
    body(caller)->inline_count = callee ? 2 : 1;
}

static int profile_make(G_GNUC_UNUSED void **state)
{
    static const uint8_t mvid[MVID_SIZE] = {1}, straight[] = {0x90, 0xc3}, loop[] = {0xeb, 0xfe};
    profile = profile_new();
    profile->frequency = 4000;
    const Process *process = &profile_add_process(profile, 1, 0, "app")->process;
    for (const char *at = BODIES; *at; at++) {
        char name[] = {*at == 'm' ? 'M' : *at, 0};
        Method pattern = {
            .kind = *at == 'g'   ? CODE_GC
                    : *at == 'j' ? CODE_JIT
                    : *at == 'n' ? CODE_NATIVE
                    : *at == 'd' ? CODE_STUB
                                 : CODE_MANAGED,
            .name = *at == 'a' ? "System.GC.AllocateArray" : name,
            .module = profile_intern_module(profile, "App.dll", mvid),
            .token = 0x06000000 | name[0],
        };
        bool small = strchr("sl", *at);
        CodeVersion *code = profile_add_code(profile, profile_intern_method(profile, &pattern),
                                             0x1000, small ? 2 : 500, 0);
        code->bytes = small ? *at == 's' ? straight : loop : NULL;
        code->process = process;
        code->rejit_id = *at == 'M';
    }
    inline_into('m', 'I');
    inline_into('I', 'J');
    inline_into('M', 0);
    inline_into('N', 0);
    return 0;
}

static int profile_drop(G_GNUC_UNUSED void **state)
{
    profile_free(profile);
    return 0;
}

static void samples_add(const char *stack, guint count)
{
    for (guint i = 0; i < count; i++) {
        Sample sample = {profile->samples->len + 1, .period = 1, .code = body(stack[0]),
                         .first_frame = profile->frames->len,
                         .frame_count = (uint16_t)(strlen(stack) - 1)};
        for (const char *caller = stack + 1; *caller; caller++)
            g_array_append_vals(profile->frames, &(Frame){.code = body(*caller)}, 1);
        g_array_append_val(profile->samples, sample);
    }
}

static SampleClock *clock_started(void)
{
    SampleClock *clock = sample_clock_new();
    sample_clock_start(clock, (const CodeVersion *[]){body('M'), body('N')}, 2);
    return clock;
}

static void assert_reading(const char *stack, SampleReading expected)
{
    g_autoptr(SampleClock) clock = clock_started();
    SampleReading readings[2];
    samples_add(stack, 1);
    sample_clock_read(clock, 0, 0, readings);
    if (memcmp(readings, &expected, sizeof expected) != 0)
        fail_msg("%s is %u own and %u rest of %u", stack, readings->own, readings->rest,
                 readings->total);
}

TEST(a_sample_counts_for_the_method_as_far_as_its_decisions_reach)
{
    for (const char *const *own =
             (const char *[]){"MT", "dMT", "sdMT", "IMT", "JIMT", "MBMT", NULL};
         *own; own++)
        assert_reading(*own, (SampleReading){.own = 1, .total = 1});
    for (const char *const *rest =
             (const char *[]){"T", "BMT", "lMT", "sBMT", "BIMT", "nMT", "IT", NULL};
         *rest; rest++)
        assert_reading(*rest, (SampleReading){.rest = 1, .total = 1});
    assert_reading("NMT", (SampleReading){.total = 1});
    assert_reading("aMT", (SampleReading){.own = 1, .total = 1, .allocating = 1});
    assert_reading("mT", (SampleReading){.own = 1, .total = 1, .stale = 1});
    for (const char *const *neither = (const char *[]){"gaMT", "g", "jMT", "j", "d", NULL};
         *neither; neither++)
        assert_reading(*neither, (SampleReading){0});
}

TEST(an_inlinee_that_becomes_a_tail_call_still_counts_for_the_method)
{
    static const uint8_t jump[] = {0xff, 0xe0};
    body('M')->bytes = jump;
    body('M')->size = sizeof jump;
    body('M')->tier = TIER_1;
    assert_reading("IT", (SampleReading){.own = 1, .total = 1});
    assert_reading("JIT", (SampleReading){.own = 1, .total = 1});
    assert_reading("BT", (SampleReading){.rest = 1, .total = 1});
}

TEST(without_an_inline_tree_all_under_the_method_is_its_own)
{
    body('M')->inline_count = 0;
    assert_reading("BlBlBlBlBlBlMT", (SampleReading){.own = 1, .total = 1});
}

TEST(a_reading_is_of_whole_rounds_wherever_it_begins_and_ends)
{
    g_autoptr(SampleClock) clock = clock_started();
    for (guint round = 0; round < 12; round++) {
        samples_add("MT", 5);
        samples_add("T", 45);
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint i = 0; i < 100; i++) {
        SampleReading readings[2];
        sample_clock_read(clock, g_rand_int_range(random, 0, 50),
                          g_rand_int_range(random, 550, 600), readings);
        assert_true(readings->own > 0 && readings->rest == 9 * readings->own);
    }
}

TEST(a_ratio_holds_whatever_the_speed_of_the_machine_and_the_other_variants)
{
    SampleReading plain = {.own = 1000, .rest = 6000, .total = 10000};
    SampleRatios ratios = sample_reading_compare((SampleReading){1500, 18000, 50000}, plain);
    assert_float_equal(ratios.method, 0.5, 0.001);
    assert_float_equal(ratios.whole, 0.95, 0.001);
    assert_true(isnan(sample_reading_compare(plain, (SampleReading){9900, 100, 10000}).whole));
    assert_true(isfinite(sample_reading_compare((SampleReading){500, 0, 500}, plain).whole));
}

TEST(a_share_takes_in_stubs_and_small_callees_alone)
{
    for (const char *const *stack =
             (const char *[]){"MT", "dMT", "sMT", "dssMT", "lMT", "BMT", "gaMT", "nMT", NULL};
         *stack; stack++)
        samples_add(*stack, 10);
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(Tally) tally = shares_tally_new(profile, &(SampleFilter){0}, catalog);
    assert_int_equal(tally->code_weight[body('M')->index], 40);
    assert_int_equal(tally->code_weight[body('s')->index], 20);
    assert_int_equal(tally->code_weight[body('T')->index], 0);
}

TEST(a_method_that_runs_in_one_phase_of_a_long_operation_is_not_even)
{
    g_autoptr(Catalog) catalog = catalog_new();
    for (guint length = 1; length <= 200; length *= 200) {
        profile_forget_samples(profile);
        while (profile->samples->len < 2000) {
            samples_add("MT", length);
            samples_add("T", 4 * length);
        }
        assert_int_equal(shares_are_even(profile, &(SampleFilter){0}, catalog, body('M')),
                         length == 1);
    }
}

#define WITH_PROFILE(test) cmocka_unit_test_setup_teardown(test, profile_make, profile_drop)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_PROFILE(a_sample_counts_for_the_method_as_far_as_its_decisions_reach),
        WITH_PROFILE(an_inlinee_that_becomes_a_tail_call_still_counts_for_the_method),
        WITH_PROFILE(without_an_inline_tree_all_under_the_method_is_its_own),
        WITH_PROFILE(a_reading_is_of_whole_rounds_wherever_it_begins_and_ends),
        cmocka_unit_test(a_ratio_holds_whatever_the_speed_of_the_machine_and_the_other_variants),
        WITH_PROFILE(a_share_takes_in_stubs_and_small_callees_alone),
        WITH_PROFILE(a_method_that_runs_in_one_phase_of_a_long_operation_is_not_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
