/* How samples resolve: by address and time, through unloads, forks and execs. */
#include "profile/state.h"
#include "profile/tally.h"
#include "scripted_recording.h"
#include "unit.h"

static const char *name_of(const Profile *profile, guint sample)
{
    return profile_sample(profile, sample)->code->method->name;
}

static CodeKind kind_of(const Profile *profile, guint sample)
{
    return profile_sample(profile, sample)->code->method->kind;
}

TEST(a_reused_address_resolves_by_time)
{
    WRITER_AUTO(out);
    scripted_open(&out, false);
    scripted_sample(&out, 4500, 0x7010); /* before the news of its code, and out of order */
    scripted_method(&out, 1, "First", "()");
    scripted_method(&out, 2, "Second", "()");
    scripted_code(&out, 2000, 1, TIER_0, 0x7000);
    scripted_message(&out, (Message){MESSAGE_CODE_UNLOAD, 3000, .unload.id = 0x7000});
    scripted_code(&out, 4000, 2, TIER_1, 0x7000);
    scripted_message(&out, (Message){MESSAGE_MODULE_UNLOAD, 5000, .unload.id = SCRIPTED_MODULE});
    const uint64_t times[] = {1500, 2500, 3500, 5500};
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
        scripted_sample(&out, times[i], 0x7010);
    g_autoptr(Profile) profile = scripted_load(&out);

    const char *expected[] = {"[unknown]", "First", "[unknown]", "Second", "[unknown]"};
    assert_int_equal(profile->samples->len, G_N_ELEMENTS(expected));
    for (guint i = 0; i < G_N_ELEMENTS(expected); i++)
        assert_string_equal(name_of(profile, i), expected[i]);
}

TEST(a_method_is_one_across_tiers_and_overloads_are_two)
{
    static const uint8_t mvid[MVID_SIZE] = {7};
    WRITER_AUTO(out);
    scripted_open(&out, false);
    scripted_mapping(&out, 0, 0x100000, 0x10000, "/app/App.dll");
    scripted_record(
        &out, (Record){RECORD_PRECOMPILED, .symbol = {"/app/App.dll", 0x200, 0x40, "App.Run", mvid,
                                                      0x1200, 0x06000001, "", "(int)"}});
    scripted_method(&out, 1, "App.Run", "(int)");
    scripted_method(&out, 2, "App.Run", "(long)");
    scripted_code(&out, 2000, 1, TIER_1, 0x7000);
    scripted_code(&out, 2000, 2, TIER_1, 0x8000);
    const uint64_t addresses[] = {0x100210, 0x7000, 0x70ff, 0x8000};
    for (size_t i = 0; i < G_N_ELEMENTS(addresses); i++)
        scripted_sample(&out, 3000 + i, addresses[i]);
    g_autoptr(Profile) profile = scripted_load(&out);
    g_autoptr(Tally) tally = tally_new(profile, NULL);

    assert_int_equal(tally->methods->len, 2);
    const MethodTally *hot = tally_method(tally, 0);
    assert_string_equal(hot->method->signature, "(int)");
    assert_int_equal(hot->tier_weight[TIER_READY_TO_RUN], SCRIPTED_PERIOD);
    assert_int_equal(hot->tier_weight[TIER_1], 2 * SCRIPTED_PERIOD);
    assert_int_equal(hot->hottest->tier, TIER_1);
    const CodeVersion *oldest = hot->method->versions->pdata[0];
    assert_int_equal(oldest->tier, TIER_READY_TO_RUN);
    assert_int_equal(oldest->start, 0x100200);
    assert_int_equal(oldest->start - oldest->image_base, 0x1200);
}

TEST(libraries_give_their_kinds)
{
    static const struct {
        const char *path;
        CodeKind kind;
    } cases[] = {
        {"/rt/libclrjit.so", CODE_JIT},  {"/rt/libcoreclr.so", CODE_RUNTIME},
        {"/rt/libclrgc.so", CODE_GC},    {"/lib/libc.so.6", CODE_NATIVE},
        {"[vdso]", CODE_NATIVE},         {IMAGE_GENERATED, CODE_STUB},
        {"/app/Gone.DLL", CODE_UNKNOWN},
    };
    WRITER_AUTO(out);
    scripted_open(&out, false);
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++) {
        scripted_mapping(&out, 0, 0x10000 * (i + 1), 0x1000, cases[i].path);
        scripted_sample(&out, 2000 + i, 0x10000 * (i + 1));
    }
    scripted_sample(&out, 3000, 0xffffffff81000000);
    g_autoptr(Profile) profile = scripted_load(&out);
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(kind_of(profile, i), cases[i].kind);
    assert_int_equal(kind_of(profile, G_N_ELEMENTS(cases)), CODE_KERNEL);
}

TEST(generated_code_is_unknown_once_the_agent_is_silent)
{
    WRITER_AUTO(out);
    scripted_open(&out, false);
    scripted_mapping(&out, 0, 0x10000, 0x1000, IMAGE_GENERATED);
    scripted_message(&out, (Message){MESSAGE_NOTE, 3000, .note = {NOTE_STOOD_DOWN, 0, ""}});
    scripted_sample(&out, 2000, 0x10000);
    scripted_sample(&out, 4000, 0x10000);
    g_autoptr(Profile) profile = scripted_load(&out);
    assert_int_equal(kind_of(profile, 0), CODE_STUB);
    assert_int_equal(kind_of(profile, 1), CODE_UNKNOWN);
}

TEST(the_collector_is_told_by_thread_and_time)
{
    enum {
        OTHER = 102,
        BACKGROUND = 103
    };
    WRITER_AUTO(out);
    scripted_open(&out, false);
    scripted_mapping(&out, 0, 0x10000, 0x1000, "/rt/libcoreclr.so");
    scripted_record(&out,
                    (Record){RECORD_THREAD, SCRIPTED_PID, .thread = {BACKGROUND, ".NET BGC"}});
    scripted_message(&out, (Message){MESSAGE_GC, 2000, .gc = {true, SCRIPTED_TID}});
    scripted_message(&out, (Message){MESSAGE_GC, 3000, .gc = {false, SCRIPTED_TID}});
    scripted_message(&out, (Message){MESSAGE_GC, 4000, .gc = {true, SCRIPTED_TID}});
    scripted_message(&out, (Message){MESSAGE_GC, 5000, .gc = {false, BACKGROUND}});
    static const struct {
        uint64_t time;
        uint32_t tid;
        CodeKind kind;
    } cases[] = {{2500, SCRIPTED_TID, CODE_GC},
                 {2600, OTHER, CODE_RUNTIME},
                 {3500, SCRIPTED_TID, CODE_RUNTIME},
                 {4500, SCRIPTED_TID, CODE_RUNTIME},
                 {4600, BACKGROUND, CODE_GC}};
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
        scripted_record(&out, (Record){RECORD_SAMPLE, SCRIPTED_PID, cases[i].time,
                                       .sample = {cases[i].tid, 0, 0x10010, 1}});
    g_autoptr(Profile) profile = scripted_load(&out);
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_int_equal(kind_of(profile, i), cases[i].kind);
}

TEST(a_fork_keeps_the_mappings_and_an_exec_drops_them)
{
    enum {
        CHILD = 200
    };
    WRITER_AUTO(out);
    scripted_open(&out, false);
    scripted_mapping(&out, 0, 0x10000, 0x1000, "/lib/old.so");
    scripted_record(&out, (Record){RECORD_PROCESS, CHILD, 2000, .process = {SCRIPTED_PID, ""}});
    scripted_mapping(&out, 2500, 0x10000, 0x1000, "/lib/new.so");
    scripted_record(&out, (Record){RECORD_PROCESS, CHILD, 4000, .process = {0, "sh"}});
    scripted_record(&out, (Record){RECORD_SAMPLE, CHILD, 3000, .sample = {CHILD, 0, 0x10010, 1}});
    scripted_sample(&out, 3500, 0x10010);
    scripted_record(&out, (Record){RECORD_SAMPLE, CHILD, 5000, .sample = {CHILD, 0, 0x10010, 1}});
    g_autoptr(Profile) profile = scripted_load(&out);
    assert_string_equal(name_of(profile, 0), "[old.so]");
    assert_string_equal(name_of(profile, 1), "[new.so]");
    assert_string_equal(name_of(profile, 2), "[unknown]");
}

static void stack_sample(Writer *out, uint64_t time, uint64_t address, uint64_t top_of_stack,
                         const uint64_t *frames, uint16_t count)
{
    scripted_record(out,
                    (Record){RECORD_SAMPLE, SCRIPTED_PID, time,
                             .sample = {SCRIPTED_TID, 0, address, 1, top_of_stack, count, frames}});
}

TEST(stacks_are_mended_and_recursion_counts_once)
{
    WRITER_AUTO(out);
    scripted_open(&out, true);
    const char *names[] = {"Outer", "Middle", "Leaf"};
    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        scripted_method(&out, i + 1, names[i], "()");
        scripted_code(&out, 1500, i + 1, TIER_1, 0x1000 * (i + 1));
    }
    /* At Leaf's first instruction, then inside its frame with a stale word on top of the stack. */
    stack_sample(&out, 2000, 0x3000, 0x2010, (uint64_t[]){0x1010}, 1);
    stack_sample(&out, 2001, 0x3010, 0x1020, (uint64_t[]){0x2010, 0x1010}, 2);
    /* A call as Outer's last instruction, and rubbish where the chain breaks. */
    stack_sample(&out, 2002, 0x1010, 0, (uint64_t[]){0x1100, 0x1100, 0xdead00, 0x2010}, 4);
    g_autoptr(Profile) profile = scripted_load(&out);

    for (guint i = 0; i < 3; i++) {
        const Sample *sample = profile_sample(profile, i);
        assert_int_equal(sample->frame_count, 2);
        assert_string_equal(profile_frame(profile, sample, 0)->code->method->name,
                            i < 2 ? "Middle" : "Outer");
    }
    g_autoptr(Tally) tally = tally_new(profile, NULL);
    assert_string_equal(tally_method(tally, 1)->method->name, "Outer");
    assert_int_equal(tally_method(tally, 1)->weight, 1);
    assert_int_equal(tally_method(tally, 1)->total_weight, 3);
}

TEST(filters_take_windows_and_iterations)
{
    WRITER_AUTO(out);
    scripted_open(&out, false);
    const IterationStage stages[] = {ITERATION_WORKLOAD_WARMUP, ITERATION_WORKLOAD_ACTUAL};
    for (guint i = 0; i < 4; i++)
        scripted_message(&out, (Message){MESSAGE_ITERATION, 2000 + 100 * i,
                                         .iteration = {stages[i / 2], i % 2 == 0, 16, ""}});
    for (uint64_t time = 2000; time < 2400; time += 10)
        scripted_sample(&out, time, 1);
    g_autoptr(Profile) profile = scripted_load(&out);
    g_autoptr(Tally) window = tally_new(profile, &(SampleFilter){.from = 2050, .to = 2250});
    g_autoptr(Tally) measured = tally_new(profile, &(SampleFilter){.iterations_only = true});
    assert_int_equal(window->samples, 20);
    assert_int_equal(measured->samples, 10);
}

TEST(a_live_profile_corrects_itself_at_the_end)
{
    g_autoptr(Profile) profile = profile_new();
    profile_apply(profile, &(Record){RECORD_EVENT, .event = {true, "cpu-clock"}});
    profile_apply(profile, &(Record){RECORD_SAMPLE, 1, 20, .sample = {1, 0, 0x7000, 1}});
    profile_apply(profile, &(Record){RECORD_SAMPLE, 1, 90, .sample = {1, 0, 0x7000, 1}});
    profile_resolve(profile, 50);
    assert_int_equal(profile->samples->len, 1);
    assert_string_equal(name_of(profile, 0), "[unknown]");

    profile_apply(profile, &(Record){RECORD_SAMPLE, 1, 15, .sample = {1, 0, 0x7000, 1}});
    profile_apply_message(profile, 1,
                          &(Message){MESSAGE_METHOD, 10, .method = {1, 0, {1}, 5, "", "Late", ""}});
    profile_apply_message(profile, 1,
                          &(Message){MESSAGE_CODE, 10, .code = {1, 0, 0x7000, 8, TIER_1}});
    profile_resolve(profile, PROFILE_FOREVER);
    const uint64_t times[] = {15, 20, 90};
    for (guint i = 0; i < G_N_ELEMENTS(times); i++) {
        assert_int_equal(profile_sample(profile, i)->time, times[i]);
        assert_string_equal(name_of(profile, i), "Late");
    }
}

TEST(names_match_in_any_case_and_with_any_separator)
{
    const Method method = {.name = "Café.Outer+Inner.Run", .signature = "(int)"};
    const char *matching[] = {"run", "INNER::run", "inner:Run", "outer.inner", "CAFÉ", "Run(int"};
    for (size_t i = 0; i < G_N_ELEMENTS(matching); i++)
        assert_true(method_matches(&method, matching[i]));
    assert_false(method_matches(&method, "int"));
    assert_false(method_matches(&method, "Run(long"));
}

TEST(the_range_index_agrees_with_a_plain_search)
{
    enum {
        COUNT = 400
    };
    struct {
        uint64_t start, size, time;
    } ranges[COUNT];
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autoptr(RangeIndex) index = range_index_new();
    for (guint i = 0; i < COUNT; i++) {
        ranges[i].start = (uint64_t)g_rand_int_range(random, 0, 1 << 20);
        ranges[i].size =
            (uint64_t)g_rand_int_range(random, 0, 2 << g_rand_int_range(random, 0, 19));
        ranges[i].time = i * 7919 % COUNT; /* distinct, and out of order */
        range_index_add(index, ranges[i].start, ranges[i].size, ranges[i].time, &ranges[i]);
    }
    for (guint round = 0; round < 20000; round++) {
        guint near = round % COUNT;
        uint64_t address =
            ranges[near].start + (round & 1 ? ranges[near].size : 0) - round / COUNT % 2;
        uint64_t time = (uint64_t)g_rand_int_range(random, 0, COUNT);
        int best = -1;
        for (int i = 0; i < COUNT; i++)
            if (address - ranges[i].start < ranges[i].size && ranges[i].time <= time &&
                (best < 0 || ranges[i].time > ranges[best].time))
                best = i;
        assert_ptr_equal(range_index_find(index, address, time), best < 0 ? NULL : &ranges[best]);
    }
    g_autoptr(RangeIndex) other = range_index_new();
    range_index_add(other, UINT64_MAX - 10, 10, 0, other);
    assert_null(range_index_find(index, UINT64_MAX - 1, COUNT));
    assert_ptr_equal(range_index_find(other, UINT64_MAX - 1, COUNT), other);
    range_index_add(index, UINT64_MAX - 10, UINT64_MAX, COUNT, index);
    assert_ptr_equal(range_index_find(index, UINT64_MAX - 1, COUNT), index);
    assert_null(range_index_find(index, UINT64_MAX - 1, COUNT - 1));
    assert_ptr_equal(range_index_find(index, UINT64_MAX - 1, COUNT), index);
    assert_ptr_not_equal(range_index_find(index, 0, COUNT), index);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reused_address_resolves_by_time),
        cmocka_unit_test(a_method_is_one_across_tiers_and_overloads_are_two),
        cmocka_unit_test(libraries_give_their_kinds),
        cmocka_unit_test(generated_code_is_unknown_once_the_agent_is_silent),
        cmocka_unit_test(the_collector_is_told_by_thread_and_time),
        cmocka_unit_test(a_fork_keeps_the_mappings_and_an_exec_drops_them),
        cmocka_unit_test(stacks_are_mended_and_recursion_counts_once),
        cmocka_unit_test(filters_take_windows_and_iterations),
        cmocka_unit_test(a_live_profile_corrects_itself_at_the_end),
        cmocka_unit_test(names_match_in_any_case_and_with_any_separator),
        cmocka_unit_test(the_range_index_agrees_with_a_plain_search),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
