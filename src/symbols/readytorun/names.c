/*
 * Names in a ReadyToRun image. Precompiled code reaches everything outside itself through import
 * cells, and each cell has a signature that tells the runtime what to put there: a kind of fixup,
 * then a type, method, field, string or helper. Instantiated methods are named the same way.
 */
#include "symbols/readytorun/internal.h"

#include <string.h>

#include "symbols/readytorun/fixups.h"
#include "symbols/readytorun/readytorun.h"
#include "wire/il/element.h"

enum {
    METHOD_HAS_ARGUMENTS = 0x04,
    METHOD_BY_SLOT = 0x08,
    MEMBER_BY_REFERENCE = 0x10,
    METHOD_CONSTRAINED = 0x20,
    MEMBER_HAS_OWNER = 0x40,
    METHOD_IN_MODULE = 0x80,

    FIXUP_IN_MODULE = 0x80,
    MAX_LOOKUP_DEPTH = 4,
    MAX_SHOWN_CHARACTERS = 40,
    MAX_IMPORT_SECTIONS = 64,
};

static const Metadata *open_sibling(const ReadyToRun *image, uint32_t index, const char *name)
{
    void *sibling = NULL;
    if (!g_hash_table_lookup_extended(image->siblings, GUINT_TO_POINTER(index), NULL, &sibling)) {
        if (image->assembly->path && *name && !strchr(name, '/')) {
            g_autofree char *folder = g_path_get_dirname(image->assembly->path);
            g_autofree char *path = g_strdup_printf("%s/%s.dll", folder, name);
            sibling = assembly_open(path, NULL);
        }
        g_hash_table_insert(image->siblings, GUINT_TO_POINTER(index), sibling);
    }
    return sibling ? &((const Assembly *)sibling)->metadata : NULL;
}

/*
 * Modules are numbered: the assembly, its references, the manifest, the manifest's references.
 * Tokens of another assembly appear only if the two were compiled, and so are shipped, together.
 */
static const Metadata *find_module(uint32_t index, const void *data)
{
    const ReadyToRun *image = data;
    const Metadata *own = &image->assembly->metadata;
    uint32_t manifest_index = metadata_count(own, TABLE_ASSEMBLY_REF) + 1;
    if (index == 0)
        return own;
    if (index == manifest_index)
        return &image->manifest;
    const char *name = index < manifest_index ? metadata_string(own, ASSEMBLY_REF_NAME, index)
                                              : metadata_string(&image->manifest, ASSEMBLY_REF_NAME,
                                                                index - manifest_index);
    return g_str_equal(name, assembly_name(image->assembly)) ? own
                                                             : open_sibling(image, index, name);
}

static Namer image_namer(const ReadyToRun *image, GString *text)
{
    return (Namer){.text = text,
                   .scope = &image->assembly->metadata,
                   .find_module = find_module,
                   .find_module_data = image};
}

static void skip_type(Namer *namer, Cursor *signature)
{
    GString *text = g_steal_pointer(&namer->text);
    namer_type_signature(namer, signature);
    namer->text = text;
}

/* Consumes the member's row, and names it after its owner, which the caller has written or not. */
static uint32_t append_member(Namer *namer, Cursor *signature, uint32_t flags, MetadataTable table,
                              const Metadata *scope)
{
    uint32_t token = token_make(flags & MEMBER_BY_REFERENCE ? TABLE_MEMBER_REF : table,
                                cursor_compressed(signature));
    if (!namer->text)
        return token;
    if (!scope || flags & METHOD_BY_SLOT) {
        namer_text(namer, flags & MEMBER_HAS_OWNER ? ".?" : "?");
        return token;
    }
    if (!(flags & MEMBER_HAS_OWNER))
        namer_member_owner(namer, token);
    namer_text(namer, ".");
    namer_text(namer, signature_member_name(scope, token));
    return token;
}

static void append_field(Namer *namer, Cursor *signature)
{
    uint32_t flags = cursor_compressed(signature);
    if (flags & MEMBER_HAS_OWNER)
        namer_type_signature(namer, signature);
    append_member(namer, signature, flags, TABLE_FIELD, namer->scope);
}

/* The name of a method is OWNER<TYPE ARGUMENTS>.NAME<METHOD ARGUMENTS>; these are offsets in it. */
typedef struct {
    uint32_t token;
    size_t type_arguments, owner_end, method_arguments;
} MethodParts;

static size_t text_size(const Namer *namer)
{
    return namer->text ? namer->text->len : 0;
}

/* An entry point's MethodDef is in its owner's module; a fixup's is in the signature's. */
static MethodParts append_method(Namer *namer, Cursor *signature, bool is_entry_point)
{
    MethodParts parts = {0};
    uint32_t flags = cursor_compressed(signature);
    if (flags & METHOD_IN_MODULE) {
        uint32_t index = cursor_compressed(signature);
        namer->scope = namer->text ? find_module(index, namer->find_module_data) : NULL;
    }
    const Metadata *scope = namer->scope;
    if (flags & MEMBER_HAS_OWNER) {
        namer_type_signature(namer, signature);
        parts.owner_end = text_size(namer);
        parts.type_arguments = namer->type_arguments ? namer->type_arguments : parts.owner_end;
        if (is_entry_point && !(flags & (METHOD_IN_MODULE | MEMBER_BY_REFERENCE)))
            scope = namer->type_scope;
    }
    parts.token = append_member(namer, signature, flags, TABLE_METHOD_DEF, scope);
    parts.method_arguments = text_size(namer);
    if (flags & METHOD_HAS_ARGUMENTS)
        namer_type_arguments(namer, signature);
    if (flags & METHOD_CONSTRAINED)
        skip_type(namer, signature);
    namer->failed |= signature->failed;
    return parts;
}

static bool method_is_foreign(Cursor signature)
{
    uint32_t flags = cursor_compressed(&signature);
    if (flags & (METHOD_IN_MODULE | MEMBER_BY_REFERENCE))
        return true;
    if (!(flags & MEMBER_HAS_OWNER))
        return false;
    uint8_t element = cursor_u8(&signature);
    if (element == ELEMENT_INSTANTIATION)
        element = cursor_u8(&signature);
    return element == ELEMENT_MODULE;
}

uint32_t readytorun_skip_signature(const ReadyToRun *image, Cursor *signature)
{
    bool foreign = method_is_foreign(*signature);
    Namer namer = image_namer(image, NULL);
    uint32_t token = append_method(&namer, signature, true).token;
    if (namer.failed)
        cursor_fail(signature);
    return foreign ? 0 : token;
}

char *readytorun_signature_name(const ReadyToRun *image, Cursor signature)
{
    Namer namer = image_namer(image, g_string_new(NULL));
    append_method(&namer, &signature, true);
    return namer_finish(&namer);
}

char *readytorun_method_instantiation(const ReadyToRun *image, const ReadyToRunMethod *method)
{
    if (!method->instance)
        return g_strdup("");
    g_autoptr(GString) name = g_string_new(NULL);
    Namer namer = image_namer(image, name);
    Cursor signature = pe_at(&image->assembly->pe, method->instance);
    MethodParts parts = append_method(&namer, &signature, true);
    int type_size = (int)(parts.owner_end - parts.type_arguments);
    const char *own = name->str + parts.method_arguments;
    if (namer.failed || (type_size == 0 && !*own))
        return g_strdup("");
    return g_strdup_printf("%.*s;%s", type_size, name->str + parts.type_arguments, own);
}

static void append_string_literal(Namer *namer, uint32_t offset)
{
    Cursor units = {0};
    if (namer->scope)
        units = metadata_heap_entry(&namer->scope->user_strings, offset);
    g_autoptr(GString) text = g_string_new("\"");
    for (int i = 0; i < MAX_SHOWN_CHARACTERS && cursor_remaining(&units) >= sizeof(uint16_t); i++) {
        gunichar unit = cursor_u16(&units);
        if (g_unichar_isprint(unit))
            g_string_append_unichar(text, unit);
        else
            g_string_append_printf(text, "\\u%04x", unit);
    }
    g_string_append(text, cursor_remaining(&units) >= sizeof(uint16_t) ? "\"..." : "\"");
    namer_text(namer, text->str);
}

static void append_helper(Namer *namer, uint32_t id)
{
    const char *name = readytorun_helper_name(id);
    g_autofree char *number = name ? NULL : g_strdup_printf("runtime helper 0x%x", id);
    namer_text(namer, name ? name : number);
}

static void append_fixup(Namer *namer, Cursor *signature, int depth);

static void append_operand(Namer *namer, Cursor *signature, FixupOperand operand, int depth)
{
    switch (operand) {
    case OPERAND_TYPE:
        namer_type_signature(namer, signature);
        break;
    case OPERAND_METHOD:
        append_method(namer, signature, false);
        break;
    case OPERAND_METHOD_DEF:
    case OPERAND_MEMBER_REF:
        append_member(namer, signature, operand == OPERAND_MEMBER_REF ? MEMBER_BY_REFERENCE : 0,
                      TABLE_METHOD_DEF, namer->scope);
        break;
    case OPERAND_FIELD:
        append_field(namer, signature);
        break;
    case OPERAND_STRING:
        append_string_literal(namer, cursor_compressed(signature));
        break;
    case OPERAND_HELPER:
        append_helper(namer, cursor_compressed(signature));
        break;
    case OPERAND_TYPE_THEN_FIXUP:
        skip_type(namer, signature);
        G_GNUC_FALLTHROUGH;
    case OPERAND_FIXUP:
        append_fixup(namer, signature, depth + 1);
        break;
    }
}

static void append_fixup(Namer *namer, Cursor *signature, int depth)
{
    uint8_t kind = cursor_u8(signature);
    if (kind & FIXUP_IN_MODULE)
        namer->scope = find_module(cursor_compressed(signature), namer->find_module_data);
    const FixupKind *fixup = readytorun_fixup_kind(kind & ~FIXUP_IN_MODULE);
    if (fixup && depth < MAX_LOOKUP_DEPTH) {
        namer_text(namer, fixup->prefix);
        append_operand(namer, signature, fixup->operand, depth);
    } else {
        namer->failed = true;
    }
    namer->failed |= signature->failed;
}

static Cursor find_cell_signature(const ReadyToRun *image, uint32_t rva)
{
    const Pe *pe = &image->assembly->pe;
    Cursor imports = pe_range(pe, readytorun_section(image, SECTION_IMPORTS));
    for (int i = 0; i < MAX_IMPORT_SECTIONS && cursor_remaining(&imports); i++) {
        PeRange cells = pe_read_range(&imports);
        cursor_u16(&imports); /* flags */
        cursor_u8(&imports);  /* type */
        uint8_t cell_size = cursor_u8(&imports);
        Cursor signatures = pe_at(pe, cursor_u32(&imports));
        cursor_u32(&imports); /* GC information */
        if (cell_size != 0 && pe_range_contains(cells, rva)) {
            cursor_skip(&signatures, (rva - cells.rva) / cell_size * sizeof(uint32_t));
            return pe_at(pe, cursor_u32(&signatures));
        }
    }
    return (Cursor){.failed = true};
}

char *readytorun_import_name(const ReadyToRun *image, uint32_t rva)
{
    Cursor signature = find_cell_signature(image, rva);
    Namer namer = image_namer(image, g_string_new(NULL));
    append_fixup(&namer, &signature, 0);
    return namer_finish(&namer);
}
