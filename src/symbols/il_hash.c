/* What tokens name, from an assembly's file. agent/steer/tokens.c must say the same. */
#include "symbols/assembly.h"

#include "symbols/assembly_internal.h"
#include "wire/il/hash.h"

/* The namespace is in the column after the name. */
static void type_describe(const Metadata *metadata, MetadataColumn name, uint32_t number,
                          IlRow *row)
{
    const char *space = metadata_string(metadata, name + 1, number);
    writer_format(&row->name, "%s%s%s", space, *space ? "." : "",
                  metadata_string(metadata, name, number));
}

/* The signature is in the column after the name. */
static void member_describe(const Metadata *metadata, MetadataColumn name, uint32_t number,
                            IlRow *row)
{
    writer_text(&row->name, metadata_string(metadata, name, number));
    row->signature = metadata_blob(metadata, name + 1, number);
}

static bool token_describe(void *scope, uint32_t token, IlRow *row)
{
    const Metadata *metadata = scope;
    uint32_t number = token_row(token), nesting;
    switch ((IlTable)(token >> IL_TABLE_SHIFT)) {
    case IL_TYPE_DEF:
        type_describe(metadata, TYPE_DEF_NAME, number, row);
        if (metadata_find(metadata, NESTED_CLASS_NESTED, token, &nesting))
            row->parent = metadata_token(metadata, NESTED_CLASS_ENCLOSING, nesting);
        return true;
    case IL_TYPE_REF:
        type_describe(metadata, TYPE_REF_NAME, number, row);
        row->parent = metadata_token(metadata, TYPE_REF_SCOPE, number);
        return true;
    case IL_FIELD:
    case IL_METHOD_DEF:
        member_describe(metadata, token_table(token) == TABLE_FIELD ? FIELD_NAME : METHOD_DEF_NAME,
                        number, row);
        row->parent = metadata_declaring_type(metadata, token);
        return true;
    case IL_MEMBER_REF:
        member_describe(metadata, MEMBER_REF_NAME, number, row);
        row->parent = metadata_token(metadata, MEMBER_REF_PARENT, number);
        return true;
    case IL_SIGNATURE:
        row->signature = metadata_blob(metadata, STAND_ALONE_SIGNATURE, number);
        return true;
    case IL_TYPE_SPEC:
        row->signature = metadata_blob(metadata, TYPE_SPEC_SIGNATURE, number);
        return true;
    case IL_METHOD_SPEC:
        row->parent = metadata_token(metadata, METHOD_SPEC_METHOD, number);
        row->signature = metadata_blob(metadata, METHOD_SPEC_INSTANTIATION, number);
        return true;
    case IL_STRING: {
        /* After the code units comes a byte of flags. */
        Cursor text = metadata_heap_entry(&metadata->user_strings, number);
        writer_bytes(&row->name, text.data, text.size & ~(size_t)1);
        return true;
    }
    }
    return false;
}

static uint32_t method_hash(const Assembly *assembly, uint32_t token, bool with_name)
{
    if (token_table(token) != TABLE_METHOD_DEF || !metadata_has(&assembly->metadata, token))
        return 0;
    return il_hash(token_describe, (void *)&assembly->metadata, with_name ? token : 0,
                   assembly_method_header(assembly, token));
}

uint32_t assembly_method_hash(const Assembly *assembly, uint32_t token)
{
    return method_hash(assembly, token, true);
}

uint32_t assembly_method_body_hash(const Assembly *assembly, uint32_t token)
{
    return method_hash(assembly, token, false);
}
