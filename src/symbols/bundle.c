/* The host holds a marker, and just before that the place of the list of files. The list's layout
 * is that of Manifest.cs and FileEntry.cs in Microsoft.NET.HostModel, from version 6 (.NET 6) on.
 */
#include "symbols/bundle.h"

#include <string.h>

#include "host/error.h"
#include "symbols/bytes.h"

enum {
    FIRST_VERSION = 6,
    HEADER_PLACES_SIZE = 40, /* of deps.json and runtimeconfig.json, and the flags */
};

/* SHA-256 of the line ".net core bundle". */
static const uint8_t MARKER[] = {0x8b, 0x12, 0x02, 0xb9, 0x6a, 0x61, 0x20, 0x38, 0x72, 0x7b, 0x93,
                                 0x02, 0x14, 0xd7, 0xa0, 0x32, 0x13, 0xf5, 0xb9, 0xe6, 0xef, 0xae,
                                 0x33, 0x18, 0xee, 0x3b, 0x2d, 0xce, 0x24, 0xb3, 0x6a, 0xae};

struct Bundle {
    GBytes *bytes;
    Cursor entries;
    uint32_t count;
};

Bundle *bundle_open_bytes(GBytes *bytes)
{
    Cursor file = bytes_cursor(bytes);
    const uint8_t *marker = file.size ? memmem(file.data, file.size, MARKER, sizeof MARKER) : NULL;
    if (!marker)
        return NULL;
    cursor_seek(&file, (size_t)(marker - file.data) - sizeof(uint64_t));
    uint64_t list = cursor_u64(&file);
    cursor_seek(&file, list);
    uint32_t version = cursor_u32(&file);
    cursor_u32(&file); /* the minor version */
    uint32_t count = cursor_u32(&file);
    cursor_skip(&file, cursor_varint(&file)); /* the bundle's id */
    cursor_skip(&file, HEADER_PLACES_SIZE);
    if (list == 0 || file.failed || version < FIRST_VERSION)
        return NULL;
    Bundle *bundle = g_new(Bundle, 1);
    *bundle = (Bundle){g_bytes_ref(bytes), file, count};
    return bundle;
}

Bundle *bundle_open(const char *path)
{
    g_autoptr(GBytes) bytes = bytes_map_file(path, NULL);
    return bytes ? bundle_open_bytes(bytes) : NULL;
}

void bundle_free(Bundle *bundle)
{
    if (!bundle)
        return;
    g_bytes_unref(bundle->bytes);
    g_free(bundle);
}

static GBytes *entry_read(const Bundle *bundle, uint64_t offset, uint64_t size, uint64_t deflated,
                          GError **error)
{
    Cursor file = bytes_cursor(bundle->bytes);
    Cursor stored = cursor_slice(&file, offset, deflated ? deflated : size);
    if (stored.failed || size > UINT32_MAX) {
        error_set(error, JITSCOPE_ERROR_DAMAGED, "the single-file program is cut short");
        return NULL;
    }
    return deflated ? bytes_inflate(stored, (uint32_t)size, error)
                    : g_bytes_new_from_bytes(bundle->bytes, offset, size);
}

GBytes *bundle_read(const Bundle *bundle, const char *name, GError **error)
{
    Cursor list = bundle->entries;
    for (uint32_t i = 0; i < bundle->count && !list.failed; i++) {
        uint64_t offset = cursor_u64(&list), size = cursor_u64(&list), deflated = cursor_u64(&list);
        cursor_u8(&list); /* the kind of file */
        Cursor own = cursor_take(&list, cursor_varint(&list));
        if (!list.failed && own.size == strlen(name) && memcmp(own.data, name, own.size) == 0)
            return entry_read(bundle, offset, size, deflated, error);
    }
    return NULL;
}

char *bundle_path_of(const char *path)
{
    g_autofree char *above = g_strdup(path);
    for (char *slash; (slash = strrchr(above, '/'));) {
        *slash = '\0';
        if (g_file_test(above, G_FILE_TEST_EXISTS))
            return g_file_test(above, G_FILE_TEST_IS_REGULAR) ? g_steal_pointer(&above) : NULL;
    }
    return NULL;
}

GBytes *bundle_map_file(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_EXISTS))
        return bytes_map_file(path, error);
    g_autofree char *program = bundle_path_of(path);
    g_autoptr(Bundle) bundle = program ? bundle_open(program) : NULL;
    return bundle ? bundle_read(bundle, path + strlen(program) + 1, error) : NULL;
}
