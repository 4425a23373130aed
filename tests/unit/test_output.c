/* Users' text stays text in each format, and an output file is replaced whole or not at all. */
#include "unit.h"

#include <sys/stat.h>

#include "host/scratch.h"
#include "report/format/output.h"
#include "report/format/text.h"

TEST(any_bytes_fit_as_plain_text)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 2000; round++) {
        char bytes[40] = {0};
        for (int i = g_rand_int_range(random, 0, sizeof bytes - 1); i >= 0; i--)
            bytes[i] = (char)g_rand_int_range(random, 1, 256);
        int width = g_rand_int_range(random, 0, 50);
        g_autofree char *fitted = text_fit(bytes, width);
        assert_true(g_utf8_validate(fitted, -1, NULL));
        assert_true(g_utf8_strlen(fitted, -1) <= width);
        for (const char *at = fitted; *at; at = g_utf8_next_char(at))
            assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));
    }
}

TEST(markdown_escapes_markup)
{
    g_autofree char *escaped = text_markdown("List`1<T>|[a](b)");
    assert_string_equal(escaped, "List\\`1\\<T\\>\\|\\[a\\](b)");
}

static void assert_contents(const char *path, const char *expected)
{
    g_autofree char *contents = NULL;
    assert_true(g_file_get_contents(path, &contents, NULL, NULL));
    assert_string_equal(contents, expected);
}

TEST(output_changes_only_on_commit)
{
    g_autoptr(Scratch) scratch = scratch_new(NULL);
    g_autofree char *path = scratch_file(scratch, "résultats 1.csv");
    g_file_set_contents(path, "Benchmark,Index,Mask,old", -1, NULL);

    Output *dropped = output_open(path, NULL);
    fputs("dropped", output_stream(dropped));
    assert_null(output_open(path, NULL));
    output_free(dropped);
    assert_contents(path, "Benchmark,Index,Mask,old");

    g_autoptr(Output) kept = output_open(path, NULL);
    fputs("Benchmark,Index,Mask,new", output_stream(kept));
    assert_true(output_commit(kept, NULL));
    assert_contents(path, "Benchmark,Index,Mask,new");
}

TEST(output_reports_a_full_disk)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Output) output = output_open("/dev/full", NULL);
    fputs("row", output_stream(output));
    assert_false(output_commit(output, &error));
    assert_non_null(g_strrstr(error->message, "No space left"));
}

TEST(scratch_sweeps_only_abandoned_folders)
{
    g_autoptr(Scratch) live = scratch_new(NULL);
    g_autofree char *abandoned = g_strconcat(scratch_path(live), "-killed", NULL);
    assert_int_equal(mkdir(abandoned, 0700), 0);
    scratch_free(scratch_new(NULL));
    assert_true(g_file_test(scratch_path(live), G_FILE_TEST_IS_DIR));
    assert_false(g_file_test(abandoned, G_FILE_TEST_EXISTS));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_bytes_fit_as_plain_text),
        cmocka_unit_test(markdown_escapes_markup),
        cmocka_unit_test(output_changes_only_on_commit),
        cmocka_unit_test(output_reports_a_full_disk),
        cmocka_unit_test(scratch_sweeps_only_abandoned_folders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
