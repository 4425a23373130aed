#include "steer/tokens.h"

#include "names.h"

static HResult string_read(MetadataImport *metadata, Token token, Writer *text)
{
    uint32_t length = 0;
    HResult result = metadata_get_user_string(metadata, token, NULL, 0, &length);
    if (clr_failed(result) || length == 0)
        return result;
    Utf16 *units = (Utf16 *)writer_extend(text, length * sizeof *units);
    return units ? metadata_get_user_string(metadata, token, units, length, &length) : E_FAIL;
}

bool token_describe(void *scope, uint32_t token, IlRow *row)
{
    MetadataImport *metadata = scope;
    Utf16 name[MAX_NAME_UNITS];
    const uint8_t *blob = NULL;
    uint32_t size = 0;
    HResult result = E_FAIL;
    name[0] = 0;
    switch ((IlTable)(token >> IL_TABLE_SHIFT)) {
    case IL_TYPE_DEF:
        result =
            metadata_get_type_def_props(metadata, token, name, MAX_NAME_UNITS, NULL, NULL, NULL);
        if (clr_failed(metadata_get_nested_class_props(metadata, token, &row->parent)))
            row->parent = 0;
        break;
    case IL_TYPE_REF:
        result =
            metadata_get_type_ref_props(metadata, token, &row->parent, name, MAX_NAME_UNITS, NULL);
        break;
    case IL_FIELD:
        result = metadata_get_field_props(metadata, token, &row->parent, name, MAX_NAME_UNITS, NULL,
                                          NULL, &blob, &size, NULL, NULL, NULL);
        break;
    case IL_METHOD_DEF:
        result = metadata_get_method_props(metadata, token, &row->parent, name, MAX_NAME_UNITS,
                                           NULL, NULL, &blob, &size, NULL, NULL);
        break;
    case IL_MEMBER_REF:
        result = metadata_get_member_ref_props(metadata, token, &row->parent, name, MAX_NAME_UNITS,
                                               NULL, &blob, &size);
        break;
    case IL_SIGNATURE:
        result = metadata_get_signature(metadata, token, &blob, &size);
        break;
    case IL_TYPE_SPEC:
        result = metadata_get_type_spec(metadata, token, &blob, &size);
        break;
    case IL_METHOD_SPEC:
        result = metadata_get_method_spec_props(metadata, token, &row->parent, &blob, &size);
        break;
    case IL_STRING:
        return !clr_failed(string_read(metadata, token, &row->name));
    }
    if (clr_failed(result))
        return false;
    name[MAX_NAME_UNITS - 1] = 0;
    Cursor units = cursor_make(name, sizeof name);
    writer_from_utf16(&row->name, cursor_utf16(&units));
    row->signature = cursor_make(blob, size);
    return true;
}
