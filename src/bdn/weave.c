#include "bdn/weave.h"

#include "symbols/assembly.h"
#include "symbols/assembly_internal.h"

#define MARK                                                                                       \
    "BenchmarkDotNet.Attributes.CompilerServices.AggressivelyOptimizeMethodsAttribute..ctor"

/* Nested types count, since the loop of an async benchmark is in a state machine. */
static bool is_marked(const Assembly *assembly, uint32_t type)
{
    const Metadata *metadata = &assembly->metadata;
    for (;;) {
        uint32_t first = 0, count = metadata_find(metadata, CUSTOM_ATTRIBUTE_PARENT, type, &first);
        for (uint32_t row = first; row < first + count; row++) {
            g_autofree char *name = assembly_method_name(
                assembly, metadata_token(metadata, CUSTOM_ATTRIBUTE_CONSTRUCTOR, row));
            if (g_strcmp0(name, MARK) == 0)
                return true;
        }
        if (metadata_find(metadata, NESTED_CLASS_NESTED, type, &first) == 0)
            return false;
        type = metadata_token(metadata, NESTED_CLASS_ENCLOSING, first);
    }
}

bool bdn_weave(const char *path, GError **error)
{
    g_autofree char *image = NULL;
    gsize size;
    if (!g_file_get_contents(path, &image, &size, error))
        return false;
    g_autoptr(GBytes) bytes = g_bytes_new_static(image, size);
    g_autoptr(Assembly) assembly = assembly_open_bytes(bytes, error);
    if (!assembly)
        return false;
    const Metadata *metadata = &assembly->metadata;
    const MetadataRows *methods = &metadata->tables[TABLE_METHOD_DEF];
    char *cell = image + ((const char *)methods->bytes.data - image) +
                 methods->offsets[METHOD_DEF_IMPLEMENTATION % METADATA_MAX_COLUMNS];
    for (uint32_t row = 1; row <= methods->count; row++) {
        uint32_t type = metadata_declaring_type(metadata, token_make(TABLE_METHOD_DEF, row));
        uint32_t flags = metadata_number(metadata, METHOD_DEF_IMPLEMENTATION, row);
        if (!(flags & IMPLEMENTATION_NO_OPTIMIZATION) && is_marked(assembly, type)) {
            uint16_t woven = GUINT16_TO_LE(flags | IMPLEMENTATION_AGGRESSIVE_OPTIMIZATION);
            memcpy(cell, &woven, sizeof woven);
        }
        cell += methods->offsets[METADATA_MAX_COLUMNS];
    }
    return g_file_set_contents(path, image, (gssize)size, error);
}
