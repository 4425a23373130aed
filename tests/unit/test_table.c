/* One table in each format, and the spelling of figures. */
#include "unit.h"

#include <math.h>

#include "report/format/table.h"
#include "stats/spell.h"

static char *printed(const Table *table, TableFormat format)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    table_print(out, table, format);
    fclose(out);
    return text;
}

TEST(one_table_prints_in_each_format)
{
    g_autoptr(Table) table = table_new(" name|  gain>6");
    table_column(table, "  ", "a|b");
    table_text(table, "=é()");
    table_number(table, -1.5, 2);
    table_cell(table, TEXT_GOOD, " @a,\"b\"\n");
    table_text(table, "Longer");
    table_number(table, NAN, 2);
    table_text(table, NULL);
    const char *expected[] = {
        [TABLE_TEXT] = " name      gain  a|b\n =é()     -1.50   @a,\"b\" \n Longer\n",
        [TABLE_MARKDOWN] = ("| name | gain | a\\|b |\n|---|---:|---|\n"
                            "| =é() | -1.50 | ** @\u2060a,\"b\" ** |\n| Longer |  |  |\n"),
        [TABLE_CSV] = "name,gain,a|b\n'=é(),-1.50,\"' @a,\"\"b\"\" \"\nLonger,,\n",
    };
    for (TableFormat format = 0; format < G_N_ELEMENTS(expected); format++) {
        g_autofree char *text = printed(table, format);
        assert_string_equal(text, expected[format]);
    }
}

TEST(any_bytes_in_cells_keep_the_rows_and_columns)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        g_autoptr(Table) table = table_new("| >");
        for (int cell = 0; cell < 6; cell++) {
            char bytes[12] = {0};
            for (int i = g_rand_int_range(random, 0, sizeof bytes - 1); i >= 0; i--)
                bytes[i] = (char)g_rand_int_range(random, 1, 256);
            table_text(table, bytes);
        }
        g_autofree char *text = printed(table, TABLE_TEXT);
        g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
        assert_int_equal(g_strv_length(lines), 4);
        assert_null(strchr(text, '\033'));
        for (int row = 1; row < 3; row++)
            assert_int_equal(g_utf8_strlen(lines[row], -1), g_utf8_strlen(lines[0], -1));
    }
}

TEST(figures_take_the_next_unit_where_they_round_up_to_it)
{
    assert_string_equal(spell_duration(0).text, "0 s");
    assert_string_equal(spell_duration(0.25e-9).text, "0.250 ns");
    assert_string_equal(spell_duration(99.97e-6).text, "100 us");
    assert_string_equal(spell_duration(999.7e-6).text, "1.00 ms");
    assert_string_equal(spell_duration(0.9997).text, "1.00 s");
    assert_string_equal(spell_duration(1234.567).text, "1234.57 s");
    assert_string_equal(spell_size(99999).text, "99999 bytes");
    assert_string_equal(spell_size(1 << 20).text, "1.05 MB");
    assert_string_equal(spell_size(2e12).text, "2000 GB");
    assert_string_equal(spell_ratio((Ratio){0.5, 0.25, 1}).text, "0.500x [0.250, 1.000]");
    assert_string_equal(spell_ratio((Ratio){0.5, 0, INFINITY}).text, "0.500x");
    assert_string_equal(spell_ratio((Ratio){NAN, NAN, NAN}).text, "not measured");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_table_prints_in_each_format),
        cmocka_unit_test(any_bytes_in_cells_keep_the_rows_and_columns),
        cmocka_unit_test(figures_take_the_next_unit_where_they_round_up_to_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
