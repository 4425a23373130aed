/* Method keys, from the runtime's metadata. */
#include "steer/identity.h"

#include "agent.h"
#include "names.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    IMPLEMENTATION_AGGRESSIVE_INLINING = 0x100,
    /* ECMA-335 II.25.4 */
    IL_FORMAT_MASK = 3,
    IL_FORMAT_TINY = 2,
    IL_TINY_SIZE_SHIFT = 2,
    IL_FAT_SIZE_AT = 4,
    IL_FAT_HEADER_SIZE = 12,
};

/* The header is left out of the hash: its token for the locals moves with unrelated changes. */
static Cursor il_code(const uint8_t *header, uint32_t size)
{
    Cursor body = cursor_make(header, size);
    uint8_t first = cursor_u8(&body);
    if ((first & IL_FORMAT_MASK) == IL_FORMAT_TINY)
        return cursor_take(&body, first >> IL_TINY_SIZE_SHIFT);
    cursor_seek(&body, IL_FAT_SIZE_AT);
    uint32_t code_size = cursor_u32(&body);
    return cursor_slice(&body, IL_FAT_HEADER_SIZE, code_size);
}

static bool identity_read_from(Identity *identity, MetadataImport *metadata, ModuleId module,
                               Token method)
{
    Utf16 units[MAX_NAME_UNITS] = {0};
    Token type;
    const uint8_t *signature, *header;
    uint32_t length, attributes, signature_size, rva, implementation, body_size;
    if (clr_failed(metadata_get_method_props(metadata, method, &type, units, MAX_NAME_UNITS,
                                             &length, &attributes, &signature, &signature_size,
                                             &rva, &implementation)) ||
        clr_failed(clr_get_il_function_body(agent.info, module, method, &header, &body_size)))
        return false;

    WRITER_AUTO(name);
    Cursor method_name = cursor_make(units, sizeof units), code = il_code(header, body_size);
    name_type_token(&name, metadata, type);
    writer_text(&name, ".");
    writer_from_utf16(&name, cursor_utf16(&method_name));
    uint32_t hash = steering_hash(STEERING_HASH_SEED, name.data, name.size);
    hash = steering_hash(hash, signature, signature_size);
    hash = steering_hash(hash, code.data, code.size);

    char plain[STEERING_NAME_SIZE];
    steering_plain_name(writer_as_text(&name), plain);
    snprintf(identity->key, sizeof identity->key, "%s@%08x", plain, hash);
    identity->il_size = (uint32_t)code.size;
    identity->aggressive = implementation & IMPLEMENTATION_AGGRESSIVE_INLINING;
    return !name.failed && !code.failed;
}

bool identity_read(Identity *identity, ModuleId module, Token method)
{
    MetadataImport *metadata = metadata_open(module);
    bool read = metadata && identity_read_from(identity, metadata, module, method);
    com_release(metadata);
    return read;
}

bool identity_read_file(ModuleId module, char file[STEERING_NAME_SIZE])
{
    Utf16 units[PATH_MAX];
    uint32_t length = 0;
    if (clr_failed(
            clr_get_module_info2(agent.info, module, NULL, PATH_MAX, &length, units, NULL, NULL)) ||
        length > PATH_MAX)
        return false;
    WRITER_AUTO(path);
    Cursor in = cursor_make(units, length * sizeof *units);
    writer_from_utf16(&path, cursor_utf16(&in));
    const char *text = writer_as_text(&path), *slash = strrchr(text, '/');
    steering_plain_name(slash ? slash + 1 : text, file);
    return file[0] != '\0';
}

static bool type_may_have(MetadataImport *metadata, Token type, const char *key)
{
    if (strcspn(key, "@") == STEERING_NAME_SIZE - 1)
        return true; /* the name has lost its start */
    WRITER_AUTO(name);
    char plain[STEERING_NAME_SIZE];
    name_type_token(&name, metadata, type);
    steering_plain_name(writer_as_text(&name), plain);
    return strncmp(key, plain, strlen(plain)) == 0 && key[strlen(plain)] == '.';
}

static KeySearch type_search(MetadataImport *metadata, ModuleId module, Token type, const char *key,
                             Token *method)
{
    KeySearch result = KEY_ABSENT;
    void *position = NULL;
    uint32_t count;
    while (result != KEY_FOUND &&
           metadata_enum_methods(metadata, &position, type, method, 1, &count) == S_OK) {
        Identity identity;
        if (identity_read_from(&identity, metadata, module, *method) &&
            steering_same_name(identity.key, key))
            result = strcmp(identity.key, key) == 0 ? KEY_FOUND : KEY_CHANGED;
    }
    metadata_close_enum(metadata, position);
    return result;
}

KeySearch identity_search(ModuleId module, const char *key, Token *method)
{
    MetadataImport *metadata = metadata_open(module);
    if (!metadata)
        return KEY_ABSENT;
    KeySearch best = KEY_ABSENT;
    void *position = NULL;
    Token type;
    uint32_t count;
    while (best != KEY_FOUND &&
           metadata_enum_type_defs(metadata, &position, &type, 1, &count) == S_OK) {
        KeySearch result = type_may_have(metadata, type, key)
                               ? type_search(metadata, module, type, key, method)
                               : KEY_ABSENT;
        best = result > best ? result : best;
    }
    metadata_close_enum(metadata, position);
    com_release(metadata);
    return best;
}
