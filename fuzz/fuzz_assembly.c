/* Reads an assembly: its names, its IL, its debug directory and its precompiled code. */
#include "symbols/il.h"
#include "symbols/metadata.h"
#include "symbols/readytorun/readytorun.h"
#include "symbols/source/pdb_link.h"

enum {
    MAX_ROWS = 64,
    ADDRESSES = 512,
};

static void read_rows(const Assembly *assembly, uint32_t row)
{
    static const MetadataTable methods[] = {TABLE_METHOD_DEF, TABLE_MEMBER_REF, TABLE_METHOD_SPEC};
    for (size_t i = 0; i < G_N_ELEMENTS(methods); i++) {
        g_free(assembly_method_name(assembly, token_make(methods[i], row)));
        g_free(assembly_method_parameters(assembly, token_make(methods[i], row)));
        assembly_method_hash(assembly, token_make(methods[i], row));
        assembly_method_binding(assembly, token_make(methods[i], row));
    }
    size_t size = 0;
    const uint8_t *il = assembly_method_il(assembly, token_make(TABLE_METHOD_DEF, row), &size);
    g_array_unref(il_find_calls(il, size));
    g_array_unref(il_find_static_reads(il, size, 0, UINT32_MAX));
    il_shape(il, size);
}

static void read_address(const ReadyToRun *image, uint32_t rva)
{
    ReadyToRunMethod method;
    g_free(readytorun_target_name(image, rva));
    if (readytorun_is_thunk(image, rva) || !readytorun_find(image, rva, &method))
        return;
    g_free(readytorun_method_name(image, &method));
    g_free(readytorun_method_instantiation(image, &method));
    g_array_unref(readytorun_method_bounds(image, &method));
    const uint8_t *code = readytorun_method_code(image, &method);
    if (code)
        g_free(g_memdup2(code + method.size - 1, 1));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(data, size);
    g_autoptr(Assembly) assembly = assembly_open_bytes(bytes, NULL);
    if (!assembly)
        return 0;
    assembly_is_debug_build(assembly);
    for (uint32_t row = 0; row < MAX_ROWS; row++)
        read_rows(assembly, row);
    PdbLink link;
    pdb_link_read(assembly, &link);
    g_bytes_unref(pdb_link_embedded(assembly, NULL));

    g_autoptr(ReadyToRun) image = readytorun_open(assembly);
    for (size_t offset = 0; image && offset < size; offset += size / ADDRESSES + 1) {
        uint32_t rva = 0;
        if (assembly_rva_of_offset(assembly, offset, &rva))
            read_address(image, rva);
    }
    return 0;
}
