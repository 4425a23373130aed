/* Asking the runtime for a module's metadata converts it, for good, to an editable form that takes
 * a lock for every look-up, and a large program then starts measurably slower. So the agent opens
 * a reader of its own on the loaded image. It asks the runtime only about modules that have no
 * image, or that could be unloaded from under such a reader. */
#include "metadata.h"

#include "agent.h"
#include "image.h"

#include <stdlib.h>

struct OpenMetadata {
    ModuleId module;
    MetadataImport *import;
    OpenMetadata *next;
};

static const Guid import_id = {
    0xfce5efa0, 0x8bba, 0x4f8e, {0xa0, 0x36, 0x8f, 0x20, 0x22, 0xb0, 0x84, 0x66}};

static ComObject *dispenser_open(void)
{
    static const Guid class_id = {
        0xe5cb7a31, 0x7512, 0x11d2, {0x89, 0xce, 0x00, 0x80, 0xc7, 0x92, 0xe5, 0xd8}};
    static const Guid interface_id = {
        0x809c652e, 0x7396, 0x11d2, {0x97, 0x71, 0x00, 0xa0, 0xc9, 0xb4, 0xd5, 0x0c}};
    HResult (*get)(const Guid *, const Guid *, ComObject **) =
        runtime_symbol("MetaDataGetDispenser");
    ComObject *dispenser = NULL;
    return get && get(&class_id, &interface_id, &dispenser) == S_OK ? dispenser : NULL;
}

static MetadataImport *image_open(ModuleId module)
{
    const uint8_t *base = NULL;
    uint32_t flags = 0, size = 0;
    clr_get_module_info2(agent.info, module, &base, 0, NULL, NULL, NULL, &flags);
    if (!base || flags & (CLR_MODULE_COLLECTIBLE | CLR_MODULE_DYNAMIC))
        return NULL;
    uintptr_t metadata =
        image_find_metadata((uintptr_t)base, flags & CLR_MODULE_FLAT_LAYOUT, &size);
    ComObject *dispenser = metadata && size ? dispenser_open() : NULL;
    MetadataImport *import = NULL;
    if (dispenser && dispenser_open_scope_on_memory(dispenser, metadata, size, METADATA_READ_ONLY,
                                                    &import_id, &import) != S_OK)
        import = NULL;
    com_release(dispenser);
    return import;
}

MetadataImport *metadata_open(ModuleId module)
{
    OpenMetadata *_Atomic *bucket = &agent.metadata.buckets[module % METADATA_BUCKETS];
    for (const OpenMetadata *open = *bucket; open; open = open->next)
        if (open->module == module)
            return com_retain(open->import);
    MetadataImport *import = image_open(module);
    if (!import)
        return clr_get_module_metadata(agent.info, module, METADATA_READ, &import_id, &import) ==
                       S_OK
                   ? import
                   : NULL;
    OpenMetadata *open = malloc(sizeof *open);
    if (open) {
        *open = (OpenMetadata){module, com_retain(import), *bucket};
        while (!atomic_compare_exchange_weak(bucket, &open->next, open)) {
        }
    }
    return import;
}

bool metadata_read_mvid(ModuleId module, uint8_t mvid[MVID_SIZE])
{
    MetadataImport *metadata = metadata_open(module);
    bool read = metadata && !clr_failed(metadata_get_scope_props(metadata, NULL, 0, NULL, mvid));
    com_release(metadata);
    return read;
}
