/* The jitdump and perf map readers, on what runtimes really write. */
#include "unit.h"

#include "perf/perf_map.h"
#include "report/perf/jitdump.h"

static const uint8_t CODE[64] = {0x90, 0x90, 0xc3};

static GBytes *written(const JitdumpCode *codes, guint count)
{
    g_autoptr(GArray) array = g_array_new(false, false, sizeof(JitdumpCode));
    g_array_append_vals(array, codes, count);
    char *bytes = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&bytes, &size);
    jitdump_write(out, 42, array);
    fclose(out);
    return g_bytes_new_take(bytes, size);
}

static Jitdump *parse_start(GBytes *whole, size_t size)
{
    g_autoptr(GBytes) start = g_bytes_new(g_bytes_get_data(whole, NULL), size);
    return jitdump_parse(start, NULL);
}

TEST(lines_stay_with_their_code_and_end_with_it)
{
    JitdumpLine lines[] = {{0x1000, 7, "/é/A.cs"}, {0x1002, 9, "/B.cs"}};
    JitdumpCode codes[] = {{5, 0x1000, 3, 0, "A[Tier1]", CODE, lines, 2},
                           {6, 0x2000, 3, 1, "B[Tier0]", CODE}};
    g_autoptr(GBytes) bytes = written(codes, 2);
    g_autoptr(Jitdump) dump = jitdump_parse(bytes, NULL);
    const JitdumpCode *first = jitdump_find_index(dump, 0);
    assert_string_equal(jitdump_line_at(first, 0x1001)->file, "/é/A.cs");
    assert_int_equal(jitdump_line_at(first, 0x1002)->line, 9);
    assert_int_equal(first->lines[first->line_count - 1].address, 0x1003);
    assert_null(jitdump_line_at(first, 0xfff));
    assert_int_equal(jitdump_find_index(dump, 1)->line_count, 0);
}

TEST(a_reused_address_goes_to_the_exact_fit_and_then_the_newest)
{
    g_autofree char *long_name = g_strnfill(5000, 'n');
    JitdumpCode codes[] = {{30, 0x1000, 16, 0, "newest", CODE},
                           {10, 0x1000, 16, 1, "oldest", CODE},
                           {20, 0x1000, 9, 2, long_name, CODE}};
    g_autoptr(GBytes) bytes = written(codes, 3);
    g_autoptr(Jitdump) dump = jitdump_parse(bytes, NULL);
    assert_string_equal(jitdump_find_range(dump, 0x1000, 0x1010)->name, "newest");
    assert_string_equal(jitdump_find_range(dump, 0x1000, 0x1009)->name, long_name);
    assert_string_equal(jitdump_find_range(dump, 0x1004, 0x1008)->name, "newest");
    assert_null(jitdump_find_range(dump, 0x1010, 0x1020));
}

TEST(a_record_without_code_is_named_and_passed)
{
    JitdumpCode codes[] = {{1, 0x1000, 0, 0, "stub", CODE}, {2, 0x2000, 3, 1, "after", CODE}};
    g_autoptr(GBytes) bytes = written(codes, 2);
    /* As .NET 11 writes a block of stubs: with a size, but with no bytes. */
    uint8_t *data = (uint8_t *)g_bytes_get_data(bytes, NULL);
    data[JITDUMP_HEADER_SIZE + JITDUMP_PREFIX_SIZE + 24] = 0x80;
    g_autoptr(Jitdump) dump = jitdump_parse(bytes, NULL);
    assert_int_equal(dump->end, JITDUMP_WHOLE);
    assert_int_equal(g_array_index(dump->codes, JitdumpCode, 0).size, 0x80);
    assert_null(jitdump_find_range(dump, 0x1000, 0x1080));
    assert_string_equal(jitdump_find_range(dump, 0x2000, 0x2003)->name, "after");
}

TEST(the_stub_fault_is_told_from_other_cuts)
{
    const char *names[] = {"stub ReportStubBlock<Unknown>", "Program.Main"};
    for (int i = 0; i < 2; i++) {
        JitdumpCode code = {1, 0x1000, sizeof CODE, 0, names[i], CODE};
        g_autoptr(GBytes) bytes = written(&code, 1);
        g_autoptr(Jitdump) dump = parse_start(bytes, g_bytes_get_size(bytes) - 10);
        assert_int_equal(dump->end, i == 0 ? JITDUMP_STUB_FAULT : JITDUMP_CUT_OFF);
    }
}

TEST(any_cut_keeps_the_records_before_it)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(4);
    JitdumpCode codes[12];
    size_t ends[G_N_ELEMENTS(codes)];
    for (guint i = 0; i < G_N_ELEMENTS(codes); i++) {
        codes[i] = (JitdumpCode){g_rand_int(random),
                                 0x1000 + 0x100 * i,
                                 g_rand_int_range(random, 1, sizeof CODE),
                                 i,
                                 &"method"[i % 6],
                                 CODE};
        g_autoptr(GBytes) so_far = written(codes, i + 1);
        ends[i] = g_bytes_get_size(so_far);
    }
    g_autoptr(GBytes) bytes = written(codes, G_N_ELEMENTS(codes));
    for (size_t size = 0; size <= g_bytes_get_size(bytes); size++) {
        g_autoptr(Jitdump) dump = parse_start(bytes, size);
        assert_int_equal(dump != NULL, size >= JITDUMP_HEADER_SIZE);
        for (guint i = 0; dump && i < G_N_ELEMENTS(codes); i++)
            assert_int_equal(jitdump_find_index(dump, i) != NULL, size >= ends[i]);
    }
}

TEST(perf_maps_come_in_several_spellings)
{
    static const char text[] = "0x7F00 1c void [A] B::C(int32, int32)\r\n\n"
                               "00007f20 0x8\tstub<1>\n"
                               "nonsense\n7f40 4\n"
                               "7f60 4 old\n7f60 8 cut of";
    g_autoptr(PerfMap) map = perf_map_parse(text, sizeof text - 1);
    assert_string_equal(perf_map_name(map, 0x7f00), "void [A] B::C(int32, int32)");
    assert_string_equal(perf_map_name(map, 0x7f20), "stub<1>");
    assert_null(perf_map_name(map, 0x7f40));
    assert_string_equal(perf_map_name(map, 0x7f60), "cut of");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_stay_with_their_code_and_end_with_it),
        cmocka_unit_test(a_reused_address_goes_to_the_exact_fit_and_then_the_newest),
        cmocka_unit_test(a_record_without_code_is_named_and_passed),
        cmocka_unit_test(the_stub_fault_is_told_from_other_cuts),
        cmocka_unit_test(any_cut_keeps_the_records_before_it),
        cmocka_unit_test(perf_maps_come_in_several_spellings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
