/* A type is its metadata name with the runtime's type arguments after it. A method's parameters
 * come from its signature (ECMA-335 II.23.2), with type variables left as !0 and !!0. */
#include "names.h"

#include "agent.h"
#include "handles.h"
#include "wire/il/element.h"

#include <string.h>

enum {
    MAX_DEPTH = 24, /* Deeper nesting, and anything past MAX_TEXT, is written as "...". */
    MAX_TEXT = 16 << 10,
    MAX_TYPE_ARGUMENTS = 64,
    MAX_RANK = 32,
};

/* By element type. */
static const struct {
    const char *name, *keyword;
} primitives[] = {
    [0x01] = {"System.Void", "void"},
    [0x02] = {"System.Boolean", "bool"},
    [0x03] = {"System.Char", "char"},
    [0x04] = {"System.SByte", "sbyte"},
    [0x05] = {"System.Byte", "byte"},
    [0x06] = {"System.Int16", "short"},
    [0x07] = {"System.UInt16", "ushort"},
    [0x08] = {"System.Int32", "int"},
    [0x09] = {"System.UInt32", "uint"},
    [0x0a] = {"System.Int64", "long"},
    [0x0b] = {"System.UInt64", "ulong"},
    [0x0c] = {"System.Single", "float"},
    [0x0d] = {"System.Double", "double"},
    [0x0e] = {"System.String", "string"},
    [0x16] = {"System.TypedReference", "TypedReference"},
    [0x18] = {"System.IntPtr", "nint"},
    [0x19] = {"System.UIntPtr", "nuint"},
    [0x1c] = {"System.Object", "object"},
};
enum {
    PRIMITIVE_COUNT = sizeof primitives / sizeof *primitives
};

static void name_units(Writer *out, Utf16 units[MAX_NAME_UNITS])
{
    units[MAX_NAME_UNITS - 1] = 0;
    Cursor all = cursor_make(units, MAX_NAME_UNITS * sizeof *units);
    writer_from_utf16(out, cursor_utf16(&all));
}

/* Appends one type's own name without its arity, and returns the type that encloses it or 0. */
static Token name_type_part(Writer *out, MetadataImport *metadata, Token type)
{
    Utf16 units[MAX_NAME_UNITS];
    Token outer = 0;
    HResult result = E_FAIL;
    if ((type & TOKEN_KIND_MASK) == TOKEN_TYPE_DEF) {
        result =
            metadata_get_type_def_props(metadata, type, units, MAX_NAME_UNITS, NULL, NULL, NULL);
        if (clr_failed(metadata_get_nested_class_props(metadata, type, &outer)))
            outer = 0;
    } else if ((type & TOKEN_KIND_MASK) == TOKEN_TYPE_REF) {
        result = metadata_get_type_ref_props(metadata, type, &outer, units, MAX_NAME_UNITS, NULL);
        if ((outer & TOKEN_KIND_MASK) != TOKEN_TYPE_REF)
            outer = 0;
    }
    if (clr_failed(result)) {
        writer_text(out, "?");
        return 0;
    }
    name_units(out, units);
    const char *text = writer_as_text(out);
    const char *tick = strrchr(text, '`');
    if (tick && tick[1] && tick[1 + strspn(tick + 1, "0123456789")] == '\0')
        out->size = (size_t)(tick - text);
    return outer;
}

static void name_nested_type(Writer *out, MetadataImport *metadata, Token type, int depth)
{
    WRITER_AUTO(own);
    Token outer = name_type_part(&own, metadata, type);
    if (outer && depth < MAX_DEPTH) {
        name_nested_type(out, metadata, outer, depth + 1);
        writer_text(out, "+");
    }
    writer_bytes(out, own.data, own.size);
}

void name_type_token(Writer *out, MetadataImport *metadata, Token type)
{
    name_nested_type(out, metadata, type, 0);
}

/* Turns the name that begins at `start` into its C# keyword, if it has one. */
static void name_shorten(Writer *out, size_t start)
{
    const char *text = writer_as_text(out);
    for (size_t i = 0; !out->failed && i < PRIMITIVE_COUNT; i++) {
        if (primitives[i].name && strcmp(text + start, primitives[i].name) == 0) {
            out->size = start;
            writer_text(out, primitives[i].keyword);
            return;
        }
    }
}

void name_respell(Writer *out, const char *type, bool as_keyword)
{
    while (*type) {
        size_t start = out->size, length = strcspn(type, "`[],");
        writer_bytes(out, type, length);
        if (as_keyword)
            name_shorten(out, start);
        type += length;
        size_t commas = *type == '[' ? strspn(type + 1, ",") : 0;
        if (*type == '`') {
            type += 1 + strspn(type + 1, "0123456789");
        } else if (*type == '[' && type[1 + commas] == ']') {
            writer_bytes(out, type, commas + 2);
            type += commas + 2;
        } else if (*type) {
            as_keyword = *type != ']';
            writer_text(out, *type == '[' ? "<" : *type == ']' ? ">" : ",");
            type++;
        }
    }
}

static void name_rank(Writer *out, uint32_t rank)
{
    writer_text(out, "[");
    for (uint32_t i = 1; i < rank && i < MAX_RANK; i++)
        writer_text(out, ",");
    writer_text(out, "]");
}

static void name_loaded_type(Writer *out, ClassId type, int depth);

static void name_arguments(Writer *out, const ClassId *arguments, uint32_t count, int depth)
{
    for (uint32_t i = 0; i < count && i < MAX_TYPE_ARGUMENTS; i++) {
        writer_text(out, i ? "," : "<");
        name_loaded_type(out, arguments[i], depth + 1);
    }
    if (count > 0)
        writer_text(out, ">");
}

static void name_loaded_type(Writer *out, ClassId type, int depth)
{
    ClassId arguments[MAX_TYPE_ARGUMENTS], element = 0;
    uint32_t count = 0, rank = 0, element_kind = 0;
    ModuleId module = 0;
    Token token = 0;
    MetadataImport *metadata = NULL;
    if (depth > MAX_DEPTH || out->size > MAX_TEXT) {
        writer_text(out, "...");
    } else if (type &&
               clr_is_array_class(agent.info, type, &element_kind, &element, &rank) == S_OK) {
        name_loaded_type(out, element, depth + 1);
        name_rank(out, rank);
    } else if (type &&
               clr_get_class_info2(agent.info, type, &module, &token, NULL, MAX_TYPE_ARGUMENTS,
                                   &count, arguments) == S_OK &&
               (metadata = metadata_open(module))) {
        size_t start = out->size;
        name_type_token(out, metadata, token);
        com_release(metadata);
        name_shorten(out, start);
        name_arguments(out, arguments, count, depth);
    } else {
        writer_text(out, "?");
    }
}

void name_type(Writer *out, ClassId type)
{
    name_loaded_type(out, type, 0);
}

typedef struct {
    Writer *out;
    MetadataImport *metadata;
    Cursor bytes;
} Signature;

static void signature_type(Signature *signature, int depth);

static Token signature_token(Signature *signature)
{
    static const Token kinds[] = {TOKEN_TYPE_DEF, TOKEN_TYPE_REF, TOKEN_TYPE_SPEC, 0};
    uint32_t coded = cursor_compressed(&signature->bytes);
    return kinds[coded & 3] | coded >> 2;
}

static void signature_list(Signature *signature, uint32_t count, const char *separator, int depth)
{
    for (uint32_t i = 0; i < count && !signature->bytes.failed; i++) {
        writer_text(signature->out, i ? separator : "");
        signature_type(signature, depth + 1);
    }
}

static void signature_parameters(Signature *signature, int depth)
{
    if (cursor_u8(&signature->bytes) & SIGNATURE_GENERIC)
        cursor_compressed(&signature->bytes);
    uint32_t count = cursor_compressed(&signature->bytes);
    size_t before_return_type = signature->out->size;
    signature_type(signature, depth + 1);
    signature->out->size = before_return_type;
    writer_text(signature->out, "(");
    signature_list(signature, count, ", ", depth);
    writer_text(signature->out, ")");
}

static void signature_array_shape(Signature *signature)
{
    Cursor *bytes = &signature->bytes;
    name_rank(signature->out, cursor_compressed(bytes));
    for (int sizes_then_bounds = 0; sizes_then_bounds < 2; sizes_then_bounds++)
        for (uint32_t left = cursor_compressed(bytes); left > 0 && !bytes->failed; left--)
            cursor_compressed(bytes);
}

static void signature_type(Signature *signature, int depth)
{
    Writer *out = signature->out;
    Cursor *bytes = &signature->bytes;
    uint8_t element = depth > MAX_DEPTH ? 0 : cursor_u8(bytes);
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUE_TYPE:
        name_type_token(out, signature->metadata, signature_token(signature));
        break;
    case ELEMENT_BY_REF:
        writer_text(out, "ref ");
        signature_type(signature, depth + 1);
        break;
    case ELEMENT_POINTER:
    case ELEMENT_VECTOR:
        signature_type(signature, depth + 1);
        writer_text(out, element == ELEMENT_POINTER ? "*" : "[]");
        break;
    case ELEMENT_ARRAY:
        signature_type(signature, depth + 1);
        signature_array_shape(signature);
        break;
    case ELEMENT_INSTANTIATION:
        signature_type(signature, depth + 1);
        writer_text(out, "<");
        signature_list(signature, cursor_compressed(bytes), ",", depth);
        writer_text(out, ">");
        break;
    case ELEMENT_TYPE_VARIABLE:
    case ELEMENT_METHOD_VARIABLE:
        writer_format(out, element == ELEMENT_TYPE_VARIABLE ? "!%u" : "!!%u",
                      cursor_compressed(bytes));
        break;
    case ELEMENT_FUNCTION_POINTER:
        writer_text(out, "delegate*");
        signature_parameters(signature, depth);
        break;
    case ELEMENT_REQUIRED_MODIFIER:
    case ELEMENT_OPTIONAL_MODIFIER:
        signature_token(signature);
        signature_type(signature, depth + 1);
        break;
    default:
        if (element < PRIMITIVE_COUNT && primitives[element].keyword)
            writer_text(out, primitives[element].keyword);
        else
            cursor_fail(bytes);
    }
}

static void method_name_write(MethodName *method, MetadataImport *metadata,
                              const Writer *type_arguments, const Writer *own_arguments)
{
    Utf16 units[MAX_NAME_UNITS];
    Token type = 0;
    const uint8_t *blob = NULL;
    uint32_t blob_size = 0;
    if (!metadata ||
        clr_failed(metadata_get_method_props(metadata, method->token, &type, units, MAX_NAME_UNITS,
                                             NULL, NULL, &blob, &blob_size, NULL, NULL))) {
        writer_format(&method->name, "method 0x%08x", method->token);
        return;
    }
    if (type & ~TOKEN_KIND_MASK)
        name_type_token(&method->name, metadata, type);
    else
        writer_text(&method->name, "<Module>");
    writer_bytes(&method->name, type_arguments->data, type_arguments->size);
    writer_text(&method->name, ".");
    name_units(&method->name, units);
    writer_bytes(&method->name, own_arguments->data, own_arguments->size);

    Signature signature = {&method->parameters, metadata, cursor_make(blob, blob_size)};
    signature_parameters(&signature, 0);
    if (signature.bytes.failed)
        writer_reset(&method->parameters);
}

bool method_name_get(MethodName *method, FunctionId function)
{
    *method = (MethodName){0};
    ClassId type = 0, arguments[MAX_TYPE_ARGUMENTS];
    uint32_t count = 0;
    if (clr_get_function_info2(agent.info, function, 0, &type, &method->module, &method->token,
                               MAX_TYPE_ARGUMENTS, &count, arguments) != S_OK ||
        !(method->token & ~TOKEN_KIND_MASK))
        return false;
    WRITER_AUTO(own_arguments);
    name_arguments(&own_arguments, arguments, count, 0);
    WRITER_AUTO(type_arguments);
    if (!type) /* .NET 8 gives none for code that instantiations share. */
        type = handle_method_owner(function);
    if (type && clr_get_class_info2(agent.info, type, NULL, NULL, NULL, MAX_TYPE_ARGUMENTS, &count,
                                    arguments) == S_OK)
        name_arguments(&type_arguments, arguments, count, 0);
    if (type_arguments.size || own_arguments.size)
        writer_format(&method->instantiation, "%s;%s", writer_as_text(&type_arguments),
                      writer_as_text(&own_arguments));
    MetadataImport *metadata = metadata_open(method->module);
    method_name_write(method, metadata, &type_arguments, &own_arguments);
    com_release(metadata);
    return true;
}

void method_name_clear(MethodName *method)
{
    writer_clear(&method->name);
    writer_clear(&method->instantiation);
    writer_clear(&method->parameters);
}
