/* A watch's rules, on made-up times and profiles. */
#include "unit.h"

#include "host/clock.h"
#include "profile/state.h"
#include "watch/casebook.h"
#include "watch/shift.h"
#include "watch/stuck.h"

static const double DAY = 24 * 3600;

static Profile *profile_begin(void)
{
    Profile *profile = profile_new();
    g_array_append_vals(profile->events, &(ProfileEvent){"cpu-clock", true}, 1);
    profile->start_time = profile->end_time = NS_PER_SECOND;
    profile_add_process(profile, 1, 0, "test");
    return profile;
}

static const CodeVersion *compile(Profile *profile, const char *name, Tier tier)
{
    Method pattern = {.kind = CODE_MANAGED, .name = name};
    CodeVersion *code =
        profile_add_code(profile, profile_intern_method(profile, &pattern),
                         0x10000 + 0x100 * profile->code_versions->len, 0x100, profile->end_time);
    code->tier = tier;
    return code;
}

/* A glance each second, whose samples go to the two in turn. */
static void run(Profile *profile, int seconds, const CodeVersion *one, const CodeVersion *other)
{
    for (; seconds > 0; seconds--, profile->end_time += NS_PER_SECOND) {
        for (uint64_t i = 0; i < 70; i++) {
            const CodeVersion *code = i % 2 ? one : other;
            Sample sample = {profile->end_time + i * NS_PER_MS, code->start, 1, code};
            g_array_append_val(profile->samples, sample);
        }
    }
}

/* A day in which the work changes so often, and each trial suits the code to the present work.
 * Returns the trials, and gives the longest that stale code had to wait for one. */
static guint day_of_alternation(double phase_seconds, bool trials_help, double *longest_wait)
{
    g_autoptr(Profile) profile = profile_begin();
    g_autoptr(Casebook) book = casebook_new();
    const CodeVersion *code = compile(profile, "Loop", TIER_1);
    guint trials = 0;
    int suited = 0;
    *longest_wait = 0;
    for (int second = 2; second < DAY; second += 2) {
        int phase = (int)(second / phase_seconds) % 2;
        Case *one = phase != suited ? casebook_see(book, TROUBLE_STALE, code, 0.5, second) : NULL;
        if (one && case_is_due(one, second)) {
            *longest_wait = MAX(*longest_wait, second - one->opened_at);
            case_tried(one, trials_help, second);
            suited = trials_help ? phase : suited;
            trials++;
        }
        casebook_review(book, TROUBLE_STALE, second - 2, second, 140);
    }
    return trials;
}

TEST(phases_that_alternate_quickly_soon_get_no_more_trials)
{
    double wait;
    assert_int_equal(day_of_alternation(6, true, &wait), 1);
    assert_int_equal(day_of_alternation(30, true, &wait), 2);
    assert_int_equal(day_of_alternation(120, true, &wait), 3);
}

TEST(phases_that_last_are_each_mended_at_once)
{
    double wait;
    assert_int_equal(day_of_alternation(3600, true, &wait), 23);
    assert_true(wait == 0);
}

TEST(a_trial_that_never_helps_comes_ever_more_seldom)
{
    double wait;
    assert_in_range(day_of_alternation(DAY / 2, false, &wait), 2, 7);
    assert_in_range(day_of_alternation(3600, false, &wait), 2, 7);
}

TEST(a_case_outlasts_a_lull_and_is_forgotten_in_the_end)
{
    g_autoptr(Profile) profile = profile_begin();
    g_autoptr(Casebook) book = casebook_new();
    Case *one = casebook_see(book, TROUBLE_STALE, compile(profile, "Loop", TIER_1), 0.02, 10);
    casebook_review(book, TROUBLE_STALE, 10, 12, 140);
    assert_true(one->is_open);
    casebook_review(book, TROUBLE_STALE, 10, 50, 3000);
    assert_false(one->is_open);

    case_excuse(one, 50);
    assert_true(case_is_excused(one, 60));
    assert_false(case_is_excused(one, 100));
    casebook_review(book, TROUBLE_STALE, 3 * DAY, 3 * DAY, 0);
    assert_int_equal(casebook_size(book), 0);
}

TEST(new_work_is_told_once_and_only_when_it_has_lasted)
{
    g_autoptr(Profile) profile = profile_begin();
    const CodeVersion *shared = compile(profile, "Shared", TIER_1);
    const CodeVersion *read = compile(profile, "Read", TIER_1);
    const CodeVersion *write = compile(profile, "Write", TIER_1);
    SampleFilter phase = {0};
    Shift shift;
    run(profile, 20, shared, read);
    run(profile, 3, shared, write);
    assert_false(shift_find(profile, &phase, 5, &shift));
    run(profile, 10, shared, read);
    assert_false(shift_find(profile, &phase, 5, &shift));
    run(profile, 7, shared, write);
    assert_true(shift_is_possible(profile, &phase));
    assert_true(shift_find(profile, &phase, 5, &shift));
    assert_true(shift.method == write->method && shift.has_risen);
    run(profile, 10, shared, write);
    assert_false(shift_is_possible(profile, &phase));
    assert_false(shift_find(profile, &phase, 5, &shift));
}

TEST(precompiled_code_that_melts_into_its_caller_is_no_phase)
{
    g_autoptr(Profile) profile = profile_begin();
    run(profile, 10, compile(profile, "Outer", TIER_READY_TO_RUN),
        compile(profile, "Inner", TIER_READY_TO_RUN));
    const CodeVersion *outer = compile(profile, "Outer", TIER_1);
    run(profile, 10, outer, outer);
    assert_false(shift_find(profile, &(SampleFilter){0}, 5, &(Shift){0}));
}

static guint stuck_count(const Profile *profile)
{
    g_autoptr(GArray) found = stuck_find(profile, &(SampleFilter){0});
    return found->len;
}

TEST(code_is_stuck_once_it_has_waited_and_the_tiers_stand_still)
{
    g_autoptr(Profile) profile = profile_begin();
    const CodeVersion *slow = compile(profile, "Slow", TIER_0);
    const CodeVersion *fast = compile(profile, "Fast", TIER_1);
    run(profile, 4, slow, fast);
    assert_int_equal(stuck_count(profile), 0);
    run(profile, 3, slow, fast);
    assert_int_equal(stuck_count(profile), 1);
    for (int i = 0; i < 20; i++)
        compile(profile, "Other", TIER_1);
    assert_int_equal(stuck_count(profile), 0);
}

TEST(trimming_keeps_the_callers_of_the_samples_that_stay)
{
    g_autoptr(Profile) profile = profile_begin();
    for (uint64_t time = 1; time <= 9; time++) {
        uint64_t frames[] = {100 * time, 100 * time + 1};
        profile_apply(profile, &(Record){RECORD_SAMPLE, 1, time,
                                         .sample = {.period = 1,
                                                    .top_of_stack = time % 2,
                                                    .frame_count = 2,
                                                    .frames = frames}});
    }
    profile_resolve(profile, 7);
    profile_trim_samples(profile, 4);
    profile_resolve(profile, 10);
    assert_int_equal(profile->samples->len, 6);
    assert_in_range(profile->frames->len, 12, 14);
    for (guint i = 0; i < 6; i++)
        assert_int_equal(profile_frame(profile, profile_sample(profile, i), 1)->address,
                         100 * (i + 4) + 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(phases_that_alternate_quickly_soon_get_no_more_trials),
        cmocka_unit_test(phases_that_last_are_each_mended_at_once),
        cmocka_unit_test(a_trial_that_never_helps_comes_ever_more_seldom),
        cmocka_unit_test(a_case_outlasts_a_lull_and_is_forgotten_in_the_end),
        cmocka_unit_test(new_work_is_told_once_and_only_when_it_has_lasted),
        cmocka_unit_test(precompiled_code_that_melts_into_its_caller_is_no_phase),
        cmocka_unit_test(code_is_stuck_once_it_has_waited_and_the_tiers_stand_still),
        cmocka_unit_test(trimming_keeps_the_callers_of_the_samples_that_stay),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
