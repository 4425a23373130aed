/* Method keys, from the runtime's metadata. */
#include "steer/identity.h"

#include "agent.h"
#include "names.h"
#include "steer/tokens.h"
#include "wire/il/reader.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum {
    IMPLEMENTATION_AGGRESSIVE_INLINING = 0x100,
    /* ECMA-335 III.1.2.1 */
    OPCODE_FIRST_BRANCH = 0x2b,
    OPCODE_LAST_BRANCH = 0x44,
    OPCODE_SUB_OVF = 0xda,
    OPCODE_SUB_OVF_UN = 0xdb,
};

IlTraits il_traits(Cursor code)
{
    IlTraits traits = 0;
    for (IlInstruction each; cursor_remaining(&code) > 0;) {
        if (!il_read(&code, &each))
            return IL_MAY_HAVE_ANYTHING;
        if (each.opcode == OPCODE_SWITCH)
            traits |= IL_HAS_SWITCH;
        if (each.opcode == OPCODE_SUB_OVF || each.opcode == OPCODE_SUB_OVF_UN)
            traits |= IL_HAS_CHECKED_SUBTRACTION;
        if (each.opcode >= OPCODE_FIRST_BRANCH && each.opcode <= OPCODE_LAST_BRANCH &&
            (int8_t)each.operand.data[each.operand.size - 1] < 0)
            traits |= IL_HAS_LOOP;
    }
    return traits;
}

/* "Type.Method", with the numbers that the compiler gave it. */
static bool name_read(Writer *name, MetadataImport *metadata, Token method)
{
    IlRow row = {0};
    bool read = token_describe(metadata, method, &row);
    name_type_token(name, metadata, row.parent);
    writer_text(name, ".");
    writer_bytes(name, row.name.data, row.name.size);
    writer_clear(&row.name);
    return read && !name->failed;
}

static void lasting_name(Writer *name, char plain[STEERING_NAME_SIZE])
{
    WRITER_AUTO(lasting);
    il_name_without_ordinals(&lasting, writer_as_text(name));
    steering_plain_name(writer_as_text(&lasting), plain);
}

static bool identity_read_from(Identity *identity, MetadataImport *metadata, ModuleId module,
                               Token method)
{
    WRITER_AUTO(name);
    const uint8_t *signature, *header;
    uint32_t signature_size, implementation, body_size;
    if (!name_read(&name, metadata, method) ||
        clr_failed(metadata_get_method_props(metadata, method, NULL, NULL, 0, NULL, NULL,
                                             &signature, &signature_size, NULL, &implementation)) ||
        clr_failed(clr_get_il_function_body(agent.info, module, method, &header, &body_size)))
        return false;

    char plain[STEERING_NAME_SIZE];
    Cursor body = cursor_make(header, body_size), code = il_body_read(body).code;
    lasting_name(&name, plain);
    snprintf(identity->key, sizeof identity->key, "%s@%08x", plain,
             il_hash(token_describe, metadata, method, body));

    uint32_t hash = steering_hash(STEERING_HASH_SEED, name.data, name.size);
    hash = steering_hash(hash, signature, signature_size);
    steering_plain_name(writer_as_text(&name), plain);
    snprintf(identity->bytes_key, sizeof identity->bytes_key, "%s@%08x", plain,
             steering_hash(hash, code.data, code.size));

    identity->traits = il_traits(code);
    identity->il_size = (uint32_t)code.size;
    identity->aggressive = implementation & IMPLEMENTATION_AGGRESSIVE_INLINING;
    return !code.failed;
}

bool identity_has_key(const Identity *identity, const char *key)
{
    return strcmp(identity->key, key) == 0 || strcmp(identity->bytes_key, key) == 0;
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

/* Whether the key's name begins with this one, in either of its forms, and then has `next`. */
static bool key_begins_with(const char *key, Writer *name, char next)
{
    char forms[2][STEERING_NAME_SIZE];
    lasting_name(name, forms[0]);
    steering_plain_name(writer_as_text(name), forms[1]);
    for (size_t i = 0; i < 2; i++)
        if (strncmp(key, forms[i], strlen(forms[i])) == 0 && key[strlen(forms[i])] == next)
            return true;
    return false;
}

static bool type_may_have(MetadataImport *metadata, Token type, const char *key)
{
    if (strcspn(key, "@") == STEERING_NAME_SIZE - 1)
        return true; /* the name has lost its start */
    WRITER_AUTO(name);
    name_type_token(&name, metadata, type);
    return key_begins_with(key, &name, '.');
}

typedef struct {
    MetadataImport *metadata;
    ModuleId module;
    const char *key;
    KeySearch result;
    Token method;
} Seeker;

static void type_search(Seeker *seeker, Token type)
{
    void *position = NULL;
    Token method;
    uint32_t count;
    while (metadata_enum_methods(seeker->metadata, &position, type, &method, 1, &count) == S_OK) {
        WRITER_AUTO(name);
        Identity identity;
        if (!name_read(&name, seeker->metadata, method) ||
            !key_begins_with(seeker->key, &name, '@') ||
            !identity_read_from(&identity, seeker->metadata, seeker->module, method))
            continue;
        if (identity_has_key(&identity, seeker->key)) {
            seeker->result = seeker->result < KEY_FOUND ? KEY_FOUND : KEY_SHARED;
            seeker->method = method;
        } else if (seeker->result == KEY_ABSENT) {
            seeker->result = KEY_CHANGED;
        }
    }
    metadata_close_enum(seeker->metadata, position);
}

KeySearch identity_search(ModuleId module, const char *key, Token *method)
{
    Seeker seeker = {metadata_open(module), module, key, KEY_ABSENT};
    if (!seeker.metadata)
        return KEY_ABSENT;
    void *position = NULL;
    Token type;
    uint32_t count;
    while (metadata_enum_type_defs(seeker.metadata, &position, &type, 1, &count) == S_OK)
        if (type_may_have(seeker.metadata, type, key))
            type_search(&seeker, type);
    metadata_close_enum(seeker.metadata, position);
    com_release(seeker.metadata);
    *method = seeker.method;
    return seeker.result;
}
