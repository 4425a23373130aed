/* Code past a method's return, with samples placed by hand. */
#include "unit.h"

#include "listing/stale.h"
#include "profile/state.h"

#define ADDS 0xff, 0xc1, 0xff, 0xc1, 0xff, 0xc1, 0xff, 0xc1, 0xff, 0xc1 /* inc ecx, five times */

static const uint8_t TWO_PATHS[] = {
    /* 00 */ 0x85, 0xff,       /* test edi, edi */
    /* 02 */ 0x78, 0x15,       /* js 19 */
    /* 04 */ ADDS, ADDS, 0xc3, /* ret */
    /* 19 */ ADDS, ADDS, 0xc3, /* ret */
};
enum {
    EXPECTED = 0x04,
    COLD = 0x19,
    PATH_INSTRUCTIONS = 10
};

/* The cold path's samples go round so many of its instructions. */
static GArray *stale_with(Tier tier, int expected, int cold, int spread)
{
#ifndef __x86_64__
    skip();
#endif
    g_autoptr(Profile) profile = profile_new();
    profile_add_process(profile, 1, 0, "test");
    Method pattern = {.kind = CODE_MANAGED, .name = "Choose"};
    CodeVersion *code = profile_add_code(profile, profile_intern_method(profile, &pattern), 0x10000,
                                         sizeof TWO_PATHS, 0);
    code->tier = tier;
    code->bytes = TWO_PATHS;
    for (int i = 0; i < expected + cold; i++) {
        uint64_t offset = i < expected ? EXPECTED : COLD + 2 * (uint64_t)(i % spread);
        g_array_append_vals(profile->samples, &(Sample){1, code->start + offset, 1, code}, 1);
    }
    return stale_find(profile, NULL);
}

static bool is_stale(Tier tier, int expected, int cold, int spread)
{
    g_autoptr(GArray) found = stale_with(tier, expected, cold, spread);
    return found->len > 0;
}

TEST(a_cold_path_that_outruns_the_expected_one_is_stale)
{
    g_autoptr(GArray) found = stale_with(TIER_1, 1, 300, PATH_INSTRUCTIONS);
    assert_int_equal(found->len, 1);
    assert_int_equal(g_array_index(found, StaleMethod, 0).kind, STALE_COLD);
    assert_int_equal(g_array_index(found, StaleMethod, 0).offset, COLD);
}

TEST(it_is_not_while_the_expected_one_runs_too)
{
    assert_false(is_stale(TIER_1, 30, 300, PATH_INSTRUCTIONS));
}

TEST(one_slow_instruction_does_not_show_that_a_path_is_often_taken)
{
    assert_false(is_stale(TIER_1, 0, 3000, 1));
}

TEST(code_that_had_no_whole_profile_is_not_stale)
{
    assert_false(is_stale(TIER_FULL_OPTS, 0, 300, PATH_INSTRUCTIONS));
    assert_false(is_stale(TIER_OSR, 0, 300, PATH_INSTRUCTIONS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cold_path_that_outruns_the_expected_one_is_stale),
        cmocka_unit_test(it_is_not_while_the_expected_one_runs_too),
        cmocka_unit_test(one_slow_instruction_does_not_show_that_a_path_is_often_taken),
        cmocka_unit_test(code_that_had_no_whole_profile_is_not_stale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
