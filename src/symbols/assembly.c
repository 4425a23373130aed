/* Follows the CLI header (ECMA-335 II.25.3.3) to the metadata, and answers from that. */
#include "symbols/assembly.h"

#include "host/error.h"
#include "symbols/assembly_internal.h"
#include "symbols/bundle.h"
#include "symbols/bytes.h"
#include "symbols/signature.h"
#include "wire/il/element.h"
#include "wire/il/reader.h"

enum {
    CLI_METADATA_OFFSET = 8,
    CLI_NATIVE_HEADER_OFFSET = 64,

    CLAUSE_FINALLY_OR_FAULT = 0x6,

    FIELD_READONLY = 0x20,

    METHOD_VIRTUAL = 0x40,
    DEBUGGING_DEFAULT = 0x1,
    DEBUGGING_DISABLE_OPTIMIZATIONS = 0x100,
};

static bool read_metadata(Assembly *assembly, GError **error)
{
    Cursor header = pe_range(&assembly->pe, assembly->pe.cli_header);
    cursor_seek(&header, CLI_METADATA_OFFSET);
    PeRange metadata = pe_read_range(&header);
    cursor_seek(&header, CLI_NATIVE_HEADER_OFFSET);
    assembly->native_header = pe_read_range(&header);
    if (header.failed && assembly->pe.cli_header.rva != 0)
        return error_set(error, JITSCOPE_ERROR_DAMAGED, "it is cut short");

    if (!metadata_parse(&assembly->metadata, pe_range(&assembly->pe, metadata), error))
        return false;
    assembly->mvid = metadata_guid(&assembly->metadata, MODULE_MVID, 1);
    return assembly->mvid || error_set(error, JITSCOPE_ERROR_DAMAGED, "it has no module identity");
}

Assembly *assembly_open_bytes(GBytes *bytes, GError **error)
{
    g_autoptr(Assembly) assembly = g_new0(Assembly, 1);
    assembly->bytes = g_bytes_ref(bytes);
    if (!pe_parse(&assembly->pe, bytes_cursor(bytes), error) || !read_metadata(assembly, error))
        return NULL;
    return g_steal_pointer(&assembly);
}

Assembly *assembly_open(const char *path, GError **error)
{
    g_autoptr(GBytes) bytes = bundle_map_file(path, NULL);
    if (!bytes)
        bytes = bytes_map_file(path, error);
    Assembly *assembly = bytes ? assembly_open_bytes(bytes, error) : NULL;
    if (!assembly) {
        g_prefix_error(error, "cannot read the assembly %s: ", path);
        return NULL;
    }
    assembly->path = g_strdup(path);
    return assembly;
}

void assembly_free(Assembly *assembly)
{
    if (!assembly)
        return;
    g_bytes_unref(assembly->bytes);
    g_free(assembly->path);
    g_free(assembly);
}

const uint8_t *assembly_mvid(const Assembly *assembly)
{
    return assembly->mvid;
}

const char *assembly_name(const Assembly *assembly)
{
    return metadata_string(&assembly->metadata, ASSEMBLY_NAME, 1);
}

bool assembly_is_debug_build(const Assembly *assembly)
{
    const Metadata *metadata = &assembly->metadata;
    uint32_t first = 0;
    uint32_t count =
        metadata_find(metadata, CUSTOM_ATTRIBUTE_PARENT, token_make(TABLE_ASSEMBLY, 1), &first);
    for (uint32_t row = first; row < first + count; row++) {
        uint32_t constructor = metadata_token(metadata, CUSTOM_ATTRIBUTE_CONSTRUCTOR, row);
        g_autofree char *name = assembly_method_name(assembly, constructor);
        if (g_strcmp0(name, "System.Diagnostics.DebuggableAttribute..ctor") != 0)
            continue;
        /* The constructor that takes two bools puts them on the same two bits. */
        const uint16_t both = DEBUGGING_DEFAULT | DEBUGGING_DISABLE_OPTIMIZATIONS;
        Cursor value = metadata_blob(metadata, CUSTOM_ATTRIBUTE_VALUE, row);
        cursor_u16(&value); /* the prolog of every attribute */
        return (cursor_u16(&value) & both) == both;
    }
    return false;
}

uint32_t assembly_method_count(const Assembly *assembly)
{
    return metadata_count(&assembly->metadata, TABLE_METHOD_DEF);
}

static char *spell(const Assembly *assembly, void (*append)(Namer *, uint32_t), uint32_t token)
{
    Namer namer = namer_make(&assembly->metadata);
    append(&namer, token);
    return namer_finish(&namer);
}

char *assembly_method_name(const Assembly *assembly, uint32_t token)
{
    return spell(assembly, namer_member, token);
}

uint32_t assembly_method_definition(const Assembly *assembly, uint32_t token)
{
    token = metadata_generic_definition(&assembly->metadata, token);
    return token_table(token) == TABLE_METHOD_DEF ? token : 0;
}

MethodBinding assembly_method_binding(const Assembly *assembly, uint32_t token)
{
    const Metadata *metadata = &assembly->metadata;
    uint32_t row = token_row(assembly_method_definition(assembly, token));
    if (!row)
        return BINDING_ELSEWHERE;
    if (metadata_number(metadata, METHOD_DEF_FLAGS, row) & METHOD_VIRTUAL)
        return BINDING_VIRTUAL;
    return metadata_number(metadata, METHOD_DEF_RVA, row) ? BINDING_DIRECT : BINDING_NATIVE;
}

char *assembly_method_parameters(const Assembly *assembly, uint32_t token)
{
    return spell(assembly, namer_parameters, token);
}

Cursor assembly_method_header(const Assembly *assembly, uint32_t token)
{
    uint32_t row = token_table(token) == TABLE_METHOD_DEF ? token_row(token) : 0;
    uint32_t rva = metadata_number(&assembly->metadata, METHOD_DEF_RVA, row);
    return rva ? pe_at(&assembly->pe, rva) : (Cursor){.failed = true};
}

MethodBody assembly_method_body(const Assembly *assembly, uint32_t token)
{
    const Metadata *metadata = &assembly->metadata;
    uint32_t row = token_table(token) == TABLE_METHOD_DEF ? token_row(token) : 0;
    MethodBody body = {metadata_number(metadata, METHOD_DEF_IMPLEMENTATION, row)};
    IlBody parts = il_body_read(assembly_method_header(assembly, token));
    if (parts.code.failed)
        return body;

    body.il = parts.code.data;
    body.il_size = parts.code.size;
    Cursor locals = metadata_blob(metadata, STAND_ALONE_SIGNATURE, token_row(parts.locals));
    cursor_u8(&locals); /* says that these are locals */
    body.local_count = cursor_compressed(&locals);
    for (IlClause clause; il_clause_read(&parts, &clause);) {
        bool cleans_up = clause.kind & CLAUSE_FINALLY_OR_FAULT;
        body.has_finally |= cleans_up;
        body.has_catch |= !cleans_up;
    }
    return body;
}

const uint8_t *assembly_method_il(const Assembly *assembly, uint32_t token, size_t *size)
{
    MethodBody body = assembly_method_body(assembly, token);
    *size = body.il_size;
    return body.il;
}

bool assembly_field_is_readonly_number(const Assembly *assembly, uint32_t token)
{
    uint32_t row = token_table(token) == TABLE_FIELD ? token_row(token) : 0;
    Cursor signature = metadata_blob(&assembly->metadata, FIELD_SIGNATURE, row);
    cursor_u8(&signature); /* says that this is a field */
    uint8_t element = cursor_u8(&signature);
    return metadata_number(&assembly->metadata, FIELD_FLAGS, row) & FIELD_READONLY &&
           element >= ELEMENT_BOOL && element <= ELEMENT_DOUBLE;
}

bool assembly_section(const Assembly *assembly, uint32_t index, AssemblySection *section)
{
    if (index >= assembly->pe.section_count)
        return false;
    const PeSection *found = &assembly->pe.sections[index];
    *section = (AssemblySection){found->rva, found->file_offset, found->size, found->is_code};
    return true;
}

bool assembly_rva_of_offset(const Assembly *assembly, uint64_t file_offset, uint32_t *rva)
{
    return pe_rva_of_offset(&assembly->pe, file_offset, rva);
}

char *assembly_method_declared_name(const Assembly *assembly, uint32_t token, bool *constructs)
{
    const Metadata *metadata = &assembly->metadata;
    const char *name = signature_member_name(metadata, token);
    if (!(*constructs = *name == '.'))
        return g_strdup(name);
    name = metadata_string(metadata, TYPE_DEF_NAME,
                           token_row(metadata_declaring_type(metadata, token)));
    /* A type that is local to its file is "<File>FCHECKSUM__Name". */
    if (*name == '<' && strstr(name, "__"))
        name = strstr(name, "__") + strlen("__");
    return g_strndup(name, strcspn(name, "`"));
}
