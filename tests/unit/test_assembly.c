/* The assembly, PDB and ReadyToRun readers, on what the real compilers write. */
#include "programs.h"

#include "code/disasm.h"
#include "symbols/bytes.h"
#include "symbols/catalog.h"
#include "symbols/il.h"
#include "symbols/metadata.h"

static void describe_il(GString *out, const Assembly *assembly, uint32_t token)
{
    size_t size = 0;
    const uint8_t *il = assembly_method_il(assembly, token, &size);
    if (il)
        g_string_append_printf(out, "\n il %zu", size);
    g_autoptr(GArray) calls = il_find_calls(il, size);
    for (guint i = 0; i < calls->len; i++) {
        const IlCall *call = &g_array_index(calls, IlCall, i);
        g_autofree char *name = assembly_method_name(assembly, call->token);
        g_autofree char *parameters = assembly_method_parameters(assembly, call->token);
        assert_true(name && parameters);
        g_string_append_printf(out, "\n call %u %x", call->offset, call->token);
    }
}

static void describe_lines(GString *out, const Pdb *pdb, uint32_t token)
{
    g_autoptr(GArray) points = pdb_sequence_points(pdb, token, NULL);
    assert_non_null(points);
    for (guint i = 0; i < points->len; i++) {
        const SequencePoint *point = &g_array_index(points, SequencePoint, i);
        g_string_append_printf(out, "\n point %u ", point->il_offset);
        if (point->hidden)
            g_string_append(out, "hidden");
        else
            g_string_append_printf(out, "%u %u:%u %u:%u", point->document, point->line,
                                   point->column, point->end_line, point->end_column);
    }
}

/* In the words of tests/programs/Reference. */
static char *describe(const char *path)
{
    g_autoptr(Catalog) catalog = catalog_new();
    CatalogModule *module = catalog_module(catalog, path, NULL);
    const Assembly *assembly = catalog_assembly(module);
    const Pdb *pdb = catalog_pdb(module);
    assert_non_null(assembly);
    GString *out = g_string_new("mvid ");
    for (int i = 0; i < ASSEMBLY_MVID_SIZE; i++)
        g_string_append_printf(out, "%02X", assembly_mvid(assembly)[i]);
    for (uint32_t document = 1; pdb && document <= pdb_document_count(pdb); document++) {
        g_autofree char *name = pdb_document_path(pdb, document);
        g_string_append_printf(out, "\ndocument %s", name);
    }
    for (uint32_t row = 1; row <= assembly_method_count(assembly); row++) {
        uint32_t token = token_make(TABLE_METHOD_DEF, row);
        g_autofree char *name = assembly_method_name(assembly, token);
        g_string_append_printf(out, "\nmethod %s", name);
        describe_il(out, assembly, token);
        if (pdb)
            describe_lines(out, pdb, token);
    }
    return g_string_free(out, false);
}

/* Returns our description, once it is found equal to System.Reflection.Metadata's. */
static char *compare_with_reference(const char *path)
{
    g_autofree char *dotnet = dotnet_path("10"), *reference = program_path("Reference", "Release");
    g_autofree char *theirs = output_of((const char *[]){dotnet, reference, path, NULL});
    char *ours = describe(path);
    size_t same = 0;
    while (ours[same] && ours[same] == theirs[same])
        same++;
    size_t from = same - MIN(same, 100);
    if (ours[same] != theirs[same])
        fail_msg("%s\nwe read: %.200s\nit reads: %.200s", path, ours + from, theirs + from);
    return ours;
}

TEST(line_tables_equal_those_of_system_reflection_metadata)
{
    static const char *const builds[][2] = {{"Features", "Release"},   {"Features", "Debug"},
                                            {"Features", "Embedded"},  {"Functional", "Release"},
                                            {"Features", "Elsewhere"}, {"Workloads", "Release"}};
    for (size_t i = 0; i < G_N_ELEMENTS(builds); i++) {
        g_autofree char *path = program_path(builds[i][0], builds[i][1]);
        g_autofree char *description = compare_with_reference(path);
        assert_true(strstr(description, "\ndocument ") && strstr(description, " hidden\n"));
    }
}

TEST(a_large_assembly_with_wide_indexes_reads_the_same_too)
{
    g_autofree char *path = library_path("10", "System.Private.CoreLib.dll");
    g_autofree char *description = compare_with_reference(path);
    assert_non_null(strstr(description, "\nmethod System.Collections.Generic.List<T>.Add\n"));
}

static uint32_t find_method(const Assembly *assembly, const char *wanted)
{
    for (uint32_t row = 1; row <= assembly_method_count(assembly); row++) {
        g_autofree char *name = assembly_method_name(assembly, token_make(TABLE_METHOD_DEF, row));
        if (g_strcmp0(name, wanted) == 0)
            return token_make(TABLE_METHOD_DEF, row);
    }
    fail_msg("no method %s", wanted);
    return 0;
}

TEST(spells_parameters_and_tells_how_calls_bind)
{
    static const struct {
        const char *name, *parameters;
        MethodBinding binding;
    } methods[] = {
        {"Kinds.Program.Signatures", "(int[,], ref long, byte*, delegate* void(int))",
         BINDING_DIRECT},
        {"Kinds.Box<T>.CountAbove<TKey>", "(T, TKey)", BINDING_DIRECT},
        {"Kinds.Program.Calls",
         "(Kinds.Animal, System.Func<int,int>, System.IComparable<int>, int[])", BINDING_DIRECT},
        {"Kinds.Animal.Legs", "(int)", BINDING_VIRTUAL},
    };
    g_autofree char *path = program_path("Features", "Release");
    g_autoptr(Assembly) assembly = assembly_open(path, NULL);
    assert_string_equal(assembly_name(assembly), "Features");
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        uint32_t token = find_method(assembly, methods[i].name);
        g_autofree char *parameters = assembly_method_parameters(assembly, token);
        assert_string_equal(parameters, methods[i].parameters);
        assert_int_equal(assembly_method_binding(assembly, token), methods[i].binding);
    }
    assert_null(assembly_method_name(assembly, token_make(TABLE_METHOD_DEF, TOKEN_MAX_ROW)));
    assert_null(assembly_method_name(assembly, UINT32_MAX));
    assert_null(readytorun_open(assembly));
}

TEST(recognises_a_debug_build_and_names_its_locals)
{
    g_autofree char *release = program_path("Features", "Release");
    g_autofree char *debug = program_path("Features", "Debug");
    g_autoptr(Catalog) catalog = catalog_new();
    assert_false(assembly_is_debug_build(catalog_assembly(catalog_module(catalog, release, NULL))));
    CatalogModule *module = catalog_module(catalog, debug, NULL);
    assert_true(assembly_is_debug_build(catalog_assembly(module)));

    uint32_t token = find_method(catalog_assembly(module), "Kinds.Box<T>.CountAbove<TKey>");
    assert_string_equal(pdb_local_name(catalog_pdb(module), token, 0, 0), "count");
    const uint32_t item = 3; /* after the array and the index of the foreach */
    assert_null(pdb_local_name(catalog_pdb(module), token, 0, item));
    assert_string_equal(pdb_local_name(catalog_pdb(module), token, 30, item), "item");
}

/* Bounds fall on instructions and within the IL, and each call through a cell has a name. */
static void check_precompiled(const Assembly *assembly, const ReadyToRun *image,
                              const ReadyToRunMethod *method, GHashTable *targets)
{
    g_autoptr(Disasm) disasm =
        disasm_new(readytorun_method_code(image, method), method->size, method->rva, NULL);
    g_autoptr(GArray) bounds = readytorun_method_bounds(image, method);
    size_t il_size = 0;
    assembly_method_il(assembly, method->token, &il_size);
    assert_true(bounds->len > 0);
    for (guint i = 0; i < bounds->len; i++) {
        ReadyToRunBound bound = g_array_index(bounds, ReadyToRunBound, i);
        uint32_t index = disasm_find(disasm, bound.native_offset);
        assert_true(bound.il_offset <= (int32_t)il_size);
        assert_true(bound.native_offset == method->size ||
                    disasm->instructions[index].offset == bound.native_offset);
    }
    for (uint32_t i = 0; i < disasm->instruction_count; i++) {
        const Instruction *instruction = &disasm->instructions[i];
        if (!instruction->memory)
            continue;
        char *name = readytorun_target_name(image, (uint32_t)instruction->memory);
        assert_true(instruction->flow != FLOW_CALL || (name && !strchr(name, '?')));
        if (name) /* an interface call's cell is loaded first */
            g_hash_table_add(targets, name);
    }
}

static void check_library(const char *major)
{
    g_autofree char *path = library_path(major, "System.Linq.dll");
    g_autoptr(Assembly) assembly = assembly_open(path, NULL);
    g_autoptr(ReadyToRun) image = readytorun_open(assembly);
    if (!image)
        skip(); /* not x86-64 */
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) targets = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GBytes) file = bytes_map_file(path, NULL);
    bool has_thunks = false;
    for (size_t offset = 0; offset < g_bytes_get_size(file); offset++) {
        uint32_t rva = 0;
        ReadyToRunMethod method;
        if (!assembly_rva_of_offset(assembly, offset, &rva))
            continue;
        has_thunks |= readytorun_is_thunk(image, rva);
        if (!readytorun_find(image, rva, &method))
            continue;
        assert_int_equal(method.rva, rva);
        check_precompiled(assembly, image, &method, targets);
        g_hash_table_insert(names, readytorun_method_name(image, &method),
                            readytorun_method_instantiation(image, &method));
        offset += method.size - 1;
    }
    assert_true(has_thunks && g_hash_table_size(names) > 500);
    assert_string_equal(g_hash_table_lookup(names, "System.Linq.Enumerable.Range"), "");
    assert_string_equal(g_hash_table_lookup(names, "System.Linq.Enumerable.Count<System.__Canon>"),
                        ";<System.__Canon>");
    assert_string_equal(
        g_hash_table_lookup(names, "System.Linq.Enumerable+Iterator<System.__Canon>.get_Current"),
        "<System.__Canon>;");
    assert_true(g_hash_table_contains(targets, "CORINFO_HELP_ASSIGN_REF"));
    assert_true(g_hash_table_contains(targets, "new int[]"));
    assert_true(g_hash_table_contains(targets, "System.IDisposable.Dispose"));
}

TEST(precompiled_code_has_names_bounds_and_targets_on_each_runtime)
{
    check_library("8");
    check_library("9");
    check_library("10");
}

TEST(every_truncation_is_refused_or_read_safely)
{
    g_autofree char *path = program_path("Features", "Embedded");
    g_autoptr(GBytes) whole = bytes_map_file(path, NULL);
    guint refused = 0;
    for (size_t size = 0; size < g_bytes_get_size(whole); size += 7) {
        g_autoptr(GBytes) part = g_bytes_new(g_bytes_get_data(whole, NULL), size);
        g_autoptr(GError) error = NULL;
        g_autoptr(Assembly) assembly = assembly_open_bytes(part, &error);
        assert_true(!assembly != !error);
        refused += !assembly;
        if (assembly)
            find_method(assembly, "Kinds.Program.Main");
    }
    assert_true(refused > 1000);
}

/* Given paths, it compares those assemblies and their PDBs instead. */
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++)
        g_free(compare_with_reference(argv[i]));
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(line_tables_equal_those_of_system_reflection_metadata),
        cmocka_unit_test(a_large_assembly_with_wide_indexes_reads_the_same_too),
        cmocka_unit_test(spells_parameters_and_tells_how_calls_bind),
        cmocka_unit_test(recognises_a_debug_build_and_names_its_locals),
        cmocka_unit_test(precompiled_code_has_names_bounds_and_targets_on_each_runtime),
        cmocka_unit_test(every_truncation_is_refused_or_read_safely),
    };
    return argc > 1 ? 0 : cmocka_run_group_tests(tests, NULL, NULL);
}
