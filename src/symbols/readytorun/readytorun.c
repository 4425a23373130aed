/*
 * The image lists its code as runtime functions, sorted by address: one for each method's main
 * body, then one for each of its handlers. Two tables lead from methods to their first function.
 * Opening inverts those, so that an address finds its function and the function its method.
 */
#include "symbols/readytorun/readytorun.h"

#include "host/order.h"
#include "symbols/native_format.h"
#include "symbols/readytorun/internal.h"

enum {
    READYTORUN_MAGIC = 0x525452, /* "RTR" */
    MACHINE_X86_64 = 0x8664,
    MACHINE_LINUX_MASK = 0x7b79, /* xor-ed in, so that Windows refuses the image */
    RUNTIME_FUNCTION_SIZE = 12,  /* start, end, unwind information */
    ENTRY_HAS_FIXUPS = 0x1,
};

static bool read_header(ReadyToRun *image)
{
    const Pe *pe = &image->assembly->pe;
    Cursor header = pe_at(pe, image->assembly->native_header.rva);
    if (cursor_u32(&header) != READYTORUN_MAGIC ||
        (pe->machine ^ MACHINE_LINUX_MASK) != MACHINE_X86_64)
        return false;
    image->major_version = cursor_u16(&header);
    cursor_u16(&header); /* the minor version */
    cursor_u32(&header); /* flags */
    for (uint32_t count = cursor_u32(&header); count > 0 && !header.failed; count--) {
        uint32_t type = cursor_u32(&header);
        PeRange range = pe_read_range(&header);
        if (type >= SECTION_FIRST && type < SECTION_END)
            image->sections[type - SECTION_FIRST] = range;
    }
    image->functions = pe_range(pe, readytorun_section(image, SECTION_RUNTIME_FUNCTIONS));
    image->function_count = (uint32_t)(cursor_remaining(&image->functions) / RUNTIME_FUNCTION_SIZE);
    return !header.failed && image->function_count > 0;
}

static void claim_function(ReadyToRun *image, Cursor *entry, FunctionOwner owner)
{
    uint32_t value = native_unsigned(entry);
    uint32_t function = value >> (value & ENTRY_HAS_FIXUPS ? 2 : 1);
    if (!entry->failed && function < image->function_count)
        image->owners[function] = owner;
}

static Cursor section_bytes(const ReadyToRun *image, ReadyToRunSection section)
{
    return pe_range(&image->assembly->pe, readytorun_section(image, section));
}

static void index_plain_methods(ReadyToRun *image)
{
    Cursor array = section_bytes(image, SECTION_METHOD_ENTRY_POINTS);
    uint32_t count = MIN(native_array_count(array), assembly_method_count(image->assembly));
    for (uint32_t row = 1; row <= count; row++) {
        Cursor entry = native_array_get(array, row - 1);
        claim_function(image, &entry, (FunctionOwner){.token = token_make(TABLE_METHOD_DEF, row)});
    }
}

static void index_instantiations(ReadyToRun *image)
{
    uint32_t table_rva = readytorun_section(image, SECTION_INSTANCE_ENTRY_POINTS).rva;
    NativeTableWalk walk = native_table_walk(section_bytes(image, SECTION_INSTANCE_ENTRY_POINTS));
    Cursor entry;
    for (uint32_t n = 0; n < image->function_count && native_table_next(&walk, &entry); n++) {
        FunctionOwner owner = {.signature = table_rva + (uint32_t)entry.offset};
        owner.token = readytorun_skip_signature(image, &entry);
        claim_function(image, &entry, owner);
    }
}

/* With hot/cold splitting, a method's rarely run part lies elsewhere: a body with the same name. */
static void index_cold_parts(ReadyToRun *image)
{
    Cursor map = section_bytes(image, SECTION_HOT_COLD_MAP);
    while (cursor_remaining(&map)) {
        uint32_t cold = cursor_u32(&map);
        uint32_t hot = cursor_u32(&map);
        if (!map.failed && cold < image->function_count && hot < image->function_count)
            image->owners[cold] = image->owners[hot];
    }
}

ReadyToRun *readytorun_open(const Assembly *assembly)
{
    g_autoptr(ReadyToRun) image = g_new0(ReadyToRun, 1);
    image->assembly = assembly;
    image->siblings = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)assembly_free);
    if (!read_header(image))
        return NULL;
    if (!metadata_parse(&image->manifest, section_bytes(image, SECTION_MANIFEST_METADATA), NULL))
        image->manifest = (Metadata){0};

    image->owners = g_new0(FunctionOwner, image->function_count);
    index_plain_methods(image);
    index_instantiations(image);
    index_cold_parts(image);
    return g_steal_pointer(&image);
}

void readytorun_free(ReadyToRun *image)
{
    if (!image)
        return;
    g_hash_table_unref(image->siblings);
    g_free(image->owners);
    g_free(image);
}

static PeRange function_range(const ReadyToRun *image, uint32_t function)
{
    Cursor row = cursor_from(&image->functions, (uint64_t)function * RUNTIME_FUNCTION_SIZE);
    uint32_t start = cursor_u32(&row);
    uint32_t end = cursor_u32(&row);
    return (PeRange){start, end > start ? end - start : 0};
}

static bool starts_body(const ReadyToRun *image, uint32_t function)
{
    return image->owners[function].token || image->owners[function].signature;
}

/* How many functions start at or before the address. */
static uint32_t count_functions_up_to(const ReadyToRun *image, uint32_t rva)
{
    return COUNT_WHILE(image->function_count, i, function_range(image, i).rva <= rva);
}

bool readytorun_find(const ReadyToRun *image, uint32_t rva, ReadyToRunMethod *method)
{
    uint32_t count = count_functions_up_to(image, rva);
    if (count == 0)
        return false;
    uint32_t first = count - 1, last = count - 1;
    while (first > 0 && !starts_body(image, first))
        first--;
    while (last + 1 < image->function_count && !starts_body(image, last + 1))
        last++;

    PeRange body = function_range(image, first), tail = function_range(image, last);
    body.size = tail.rva >= body.rva ? tail.rva + tail.size - body.rva : 0;
    if (!starts_body(image, first) || !pe_range_contains(body, rva))
        return false;
    *method = (ReadyToRunMethod){.rva = body.rva,
                                 .size = body.size,
                                 .token = image->owners[first].token,
                                 .instance = image->owners[first].signature,
                                 .function = first};
    return true;
}

bool readytorun_is_thunk(const ReadyToRun *image, uint32_t rva)
{
    return pe_range_contains(readytorun_section(image, SECTION_CALL_THUNKS), rva);
}

char *readytorun_method_name(const ReadyToRun *image, const ReadyToRunMethod *method)
{
    const Assembly *assembly = image->assembly;
    char *name = method->instance
                     ? readytorun_signature_name(image, pe_at(&assembly->pe, method->instance))
                     : assembly_method_name(assembly, method->token);
    return name ? name : g_strdup_printf("(precompiled method at 0x%x)", method->rva);
}

const uint8_t *readytorun_method_code(const ReadyToRun *image, const ReadyToRunMethod *method)
{
    Cursor code = pe_at(&image->assembly->pe, method->rva);
    return cursor_bytes(&code, method->size);
}

char *readytorun_target_name(const ReadyToRun *image, uint32_t rva)
{
    ReadyToRunMethod method;
    if (readytorun_find(image, rva, &method))
        return method.rva == rva ? readytorun_method_name(image, &method) : NULL;
    return readytorun_import_name(image, rva);
}
