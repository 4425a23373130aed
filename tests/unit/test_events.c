/* perf's event names, against the encodings that perf_event_open(2) gives; and native symbols. */
#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "host/scratch.h"
#include "record/events.h"
#include "record/procfs.h"
#include "symbols/elf.h"
#include "unit.h"

TEST(names_encode_as_perf_does)
{
    static const struct {
        const char *name;
        uint32_t type;
        uint64_t config;
        bool no_user, no_kernel;
        unsigned precise, period;
    } cases[] = {
        {"cycles", 0, 0},
        {"Branch-Misses:u", 0, 5, false, true},
        {"L1-dcache-load-misses:pp", 3, 0x10000, .precise = 2},
        {"dTLB-store-misses:k", 3, 0x10103, true},
        {"LLC-prefetches:uk", 3, 0x202},
        {"r01c2", 4, 0x1c2},
        {"page-faults/period=10/u", 1, 2, false, true, .period = 10},
        {"software/config=0x5,period=3/", 1, 5, .period = 3},
    };
    g_autoptr(GString) list = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        g_string_append_printf(list, "%s, cycles,", cases[i].name);
    g_autoptr(GArray) events = events_parse(list->str, NULL);
    assert_non_null(events);
    assert_int_equal(events->len, G_N_ELEMENTS(cases));
    for (guint i = 0; i < events->len; i++) {
        const EventSpec *event = &g_array_index(events, EventSpec, i);
        assert_string_equal(event->name, cases[i].name);
        assert_int_equal(event->attr.type, cases[i].type);
        assert_int_equal(event->attr.config, cases[i].config);
        assert_int_equal(event->attr.exclude_user, cases[i].no_user);
        assert_int_equal(event->attr.exclude_kernel, cases[i].no_kernel);
        assert_int_equal(event->attr.precise_ip, cases[i].precise);
        assert_int_equal(event->attr.sample_period, cases[i].period);
    }
}

TEST(a_wrong_name_gets_advice)
{
    static const char *const cases[][2] = {
        {"cylces", "did you mean 'cycles'"},
        {"cycles,pagefaults", "did you mean 'page-faults'"},
        {"no_such.vendor_event", "perf list"},
        {"software/config=x/", "perf list"},
        {" , ", "empty"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        assert_null(events_parse(cases[i][0], &error));
        if (!strstr(error->message, cases[i][1]))
            fail_msg("%s: %s", cases[i][0], error->message);
    }
}

typedef struct {
    uint64_t address;
    char *name;
} Lookup;

static void mapping_look_up(const Record *record, void *context)
{
    Lookup *lookup = context;
    uint64_t into = lookup->address - record->mapping.start;
    if (into >= record->mapping.size)
        return;
    g_autoptr(ElfSymbols) symbols = elf_symbols_open(record->mapping.path);
    ElfFunction function;
    if (symbols && elf_symbols_find(symbols, into + record->mapping.offset, &function))
        lookup->name = function.name;
}

static void assert_named(const void *function, const char *expected)
{
    Lookup lookup = {(uintptr_t)function + 1};
    procfs_send_mappings(getpid(), 0, &(RecordSink){mapping_look_up, &lookup});
    g_autofree char *name = lookup.name;
    assert_non_null(name);
    assert_string_equal(name, expected);
}

TEST(our_own_functions_are_named_from_their_mappings)
{
    assert_named(mapping_look_up, "mapping_look_up");
    assert_named(dlsym(RTLD_DEFAULT, "g_strsplit"), "g_strsplit");
    assert_named(dlsym(RTLD_DEFAULT, "_ZNKSt6locale4nameEv"), "std::locale::name");
    assert_null(elf_symbols_open(SOURCE_DIR "/LICENSE"));
}

TEST(two_kinds_of_core_are_told_from_one)
{
    g_autoptr(Scratch) pmus = scratch_new(NULL);
    const char *const files[][2] = {{"uncore_imc/cpumask", "0\n"},
                                    {"cpu_core/cpus", "0-15\n"},
                                    {"cpu_atom/cpus", "\n"},
                                    {"cpu_atom/cpus", "16-23\n"}};
    g_autofree char *top = scratch_file(pmus, "devices");
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        assert_false(events_cores_differ(top));
        g_autofree char *path = g_build_filename(top, files[i][0], NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        g_mkdir_with_parents(folder, 0700);
        assert_true(g_file_set_contents(path, files[i][1], -1, NULL));
    }
    assert_true(events_cores_differ(top));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_encode_as_perf_does),
        cmocka_unit_test(a_wrong_name_gets_advice),
        cmocka_unit_test(our_own_functions_are_named_from_their_mappings),
        cmocka_unit_test(two_kinds_of_core_are_told_from_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
