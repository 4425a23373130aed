/* The parts of the lab that need no process: which timings count, and what a survey leaves. */
#include "unit.h"

#include "explore/storage.h"
#include "host/clock.h"
#include "host/scratch.h"
#include "lab/pin.h"
#include "lab/preparation.h"
#include "run/timings.h"

#include <string.h>

static void add(TimingLog *timings, uint64_t start_ms, uint64_t end_ms, double cost)
{
    timing_log_add(timings, start_ms * NS_PER_MS, end_ms * NS_PER_MS, cost);
}

TEST(a_value_that_straddles_an_edge_is_dropped)
{
    g_auto(TimingLog) timings;
    timing_log_init(&timings);
    for (uint64_t i = 0; i < 6; i++)
        add(&timings, 10 * i, 10 * i + 10, (double)i);
    Selection taken = timing_log_select(&timings, (Window){15 * NS_PER_MS, 55 * NS_PER_MS});
    assert_int_equal(taken.moments, 3);
    assert_int_equal(taken.span_ns, 30 * NS_PER_MS);
    assert_float_equal(selection_median(taken), 3, 0);
    assert_int_equal(timing_log_select(&timings, (Window){.from_index = 4}).moments, 2);
    assert_int_equal(timing_log_select(&timings, (Window){.from_ns = 51 * NS_PER_MS}).moments, 0);
}

TEST(lines_read_together_are_as_old_as_the_first)
{
    g_auto(TimingLog) timings;
    timing_log_init(&timings);
    add(&timings, 0, 30, 900);
    add(&timings, 30, 30, 900); /* read after the swap at 20, but perhaps written before it */
    add(&timings, 30, 60, 90);
    add(&timings, 60, 60, 110);
    Selection taken = timing_log_select(&timings, (Window){.from_ns = 20 * NS_PER_MS});
    assert_true(taken.moments == 1 && taken.count == 2);
    assert_float_equal(selection_median(taken), 100, 1e-9);
}

TEST(a_flood_is_thinned_until_it_is_forgotten)
{
    g_auto(TimingLog) timings;
    timing_log_init(&timings);
    for (uint64_t i = 0; i < 2000000; i++)
        timing_log_add(&timings, 50 * i, 50 * i + 50, 1 + (double)(i % 2));
    Selection warm = timing_log_warm(&timings, timings.count, NEVER_SETTLED);
    assert_in_range(warm.count, 666000, 666667);
    assert_true(selection_quantile(warm, 0.45) == 1 && selection_quantile(warm, 0.55) == 2);
    assert_true(timings.kept->len < 200000);
    timing_log_forget(&timings);
    add(&timings, 100, 101, 7);
    add(&timings, 101, 102, 7);
    assert_int_equal(timing_log_select(&timings, (Window){0}).length, 2);
}

TEST(timings_are_warm_once_the_code_has_settled_and_in_the_last_third)
{
    g_auto(TimingLog) timings;
    timing_log_init(&timings);
    for (uint64_t i = 0; i < 12; i++)
        add(&timings, 10 * i, 10 * i + 10, 1);
    assert_int_equal(timing_log_warm(&timings, 12, 25 * NS_PER_MS).first->index, 3);
    assert_int_equal(timing_log_warm(&timings, 12, 105 * NS_PER_MS).first->index, 8);
    Selection shorter = timing_log_warm(&timings, 6, NEVER_SETTLED);
    assert_true(shorter.first->index == 4 && shorter.count == 2);
}

static GBytes *example_preparation(void)
{
    g_autoptr(Preparation) preparation = preparation_new();
    HotMethod *hot = hot_method_new();
    *hot = (HotMethod){
        {1, 2, 3}, 0x06000004, g_strdup("<int>"), g_strdup("Caf\xe9.Run"), TIER_OSR,
        2,         0.5,        .live_shape = 77,  .live_size = 123,        .doubts = hot->doubts};
    doubts_add(hot->doubts, "said", "Said %s.", "once");
    doubts_add(hot->doubts, "said", "Said once.");
    g_ptr_array_add(preparation->methods, hot);
    preparation->pace = (SubjectPace){true, false, 1, 2, 3, 4};
    g_bytes_unref(preparation->pgo_data);
    preparation->pgo_data = g_bytes_new("counts", 6);
    return preparation_save(preparation);
}

TEST(a_preparation_comes_back_whole)
{
    g_autoptr(GBytes) saved = example_preparation();
    g_autoptr(Preparation) loaded = preparation_load(saved, NULL);
    const HotMethod *hot = loaded->methods->pdata[0];
    g_autofree char *identity = hot_method_identity(hot);
    assert_string_equal(identity, "01020300000000000000000000000000:06000004<int>");
    assert_string_equal(hot->name, "Caf\xe9.Run");
    assert_int_equal(hot->doubts->len, 1);
    assert_true(loaded->pace.steady && !loaded->pace.ends && loaded->pace.warm_values == 4);
    g_autoptr(GBytes) again = preparation_save(loaded);
    assert_true(g_bytes_equal(saved, again));
}

TEST(a_released_preparation_is_read)
{
    g_autoptr(Store) store =
        store_open(SOURCE_DIR "/tests/fixtures/release-6f51a1e/store", STORE_READ, NULL);
    g_autoptr(Exploration) exploration = exploration_load(store, 1, LOAD_TO_RESUME, NULL);
    g_autoptr(Preparation) loaded = preparation_load(exploration->preparation, NULL);
    const HotMethod *hot = loaded->methods->pdata[0];
    g_autofree char *identity = hot_method_identity(hot);
    assert_string_equal(identity, exploration_study(exploration, 0)->method->identity);
    assert_string_equal(hot->name, "Peaks.Sum");
    assert_true(hot->tier == TIER_1 && loaded->pace.steady && g_bytes_get_size(loaded->pgo_data));
}

TEST(a_newer_or_cut_preparation_is_refused)
{
    g_autoptr(GBytes) saved = example_preparation();
    gsize size = g_bytes_get_size(saved);
    gsize older = size - sizeof(double) - 1; /* ends before the busy CPUs and the one `even` */
    for (gsize length = 0; length <= size; length += length + 1 == older ? 2 : 1) {
        guint8 *bytes = g_memdup2(g_bytes_get_data(saved, NULL), size);
        bytes[0] += length == size;
        g_autoptr(GBytes) damaged = g_bytes_new_take(bytes, length);
        g_autoptr(GError) error = NULL;
        assert_null(preparation_load(damaged, &error));
        assert_non_null(strstr(error->message, "--fresh"));
    }
}

TEST(only_a_whole_profile_is_taken_and_only_once)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autofree char *path = scratch_file(scratch, "pgo.txt");
    assert_true(g_file_set_contents(path, "*** START PGO Data, max index = 1 ***\n@@@", -1, NULL));
    assert_null(pin_take(path));
    assert_true(g_file_set_contents(path, "counts\n*** END PGO Data ***\n", -1, NULL));
    g_autoptr(GBytes) data = pin_take(path);
    assert_non_null(data);
    assert_null(pin_take(path));

    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    assert_true(pin_prepare(PIN_REPLAY, data, path, builder, NULL));
    g_auto(GStrv) settings = g_strv_builder_end(builder);
    assert_string_equal(g_environ_getenv(settings, "DOTNET_TieredPGO"), "0");
    g_autoptr(GBytes) copy = pin_take(g_environ_getenv(settings, "DOTNET_PGODataPath"));
    assert_true(g_bytes_equal(copy, data));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_that_straddles_an_edge_is_dropped),
        cmocka_unit_test(lines_read_together_are_as_old_as_the_first),
        cmocka_unit_test(a_flood_is_thinned_until_it_is_forgotten),
        cmocka_unit_test(timings_are_warm_once_the_code_has_settled_and_in_the_last_third),
        cmocka_unit_test(a_preparation_comes_back_whole),
        cmocka_unit_test(a_released_preparation_is_read),
        cmocka_unit_test(a_newer_or_cut_preparation_is_refused),
        cmocka_unit_test(only_a_whole_profile_is_taken_and_only_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
