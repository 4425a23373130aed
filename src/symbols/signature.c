/* A recursive descent over signatures, and the walk up through enclosing types. */
#include "symbols/signature.h"

#include "wire/il/element.h"

#include <string.h>

enum {
    MAX_DEPTH = 100,
    MAX_NAME_SIZE = 64 * 1024,
    MAX_ARRAY_RANK = 32,
    TYPE_TAG_BITS = 2,
};

/* The elements that stand alone. */
static const char *const KEYWORDS[] = {
    [0x01] = "void",
    [0x02] = "bool",
    [0x03] = "char",
    [0x04] = "sbyte",
    [0x05] = "byte",
    [0x06] = "short",
    [0x07] = "ushort",
    [0x08] = "int",
    [0x09] = "uint",
    [0x0a] = "long",
    [0x0b] = "ulong",
    [0x0c] = "float",
    [0x0d] = "double",
    [0x0e] = "string",
    [0x16] = "System.TypedReference",
    [0x18] = "nint",
    [0x19] = "nuint",
    [0x1c] = "object",
    [ELEMENT_CANON] = "System.__Canon",
};

static void append_type(Namer *namer, Cursor *signature, const Metadata *scope, bool open);

Namer namer_make(const Metadata *scope)
{
    return (Namer){.text = g_string_new(NULL), .scope = scope};
}

char *namer_finish(Namer *namer)
{
    g_autoptr(GString) text = g_steal_pointer(&namer->text);
    return namer->failed ? NULL : g_utf8_make_valid(text->str, (gssize)text->len);
}

static void append_part(Namer *namer, const char *text, size_t size)
{
    if (!namer->text || namer->failed)
        return;
    if (namer->text->len + size > MAX_NAME_SIZE)
        namer->failed = true;
    else
        g_string_append_len(namer->text, text, (gssize)size);
}

void namer_text(Namer *namer, const char *text)
{
    append_part(namer, text, strlen(text));
}

/* Each true answer is paired with a decrement of the depth. */
static bool descend(Namer *namer)
{
    if (namer->depth >= MAX_DEPTH)
        namer->failed = true;
    if (!namer->failed)
        namer->depth++;
    return !namer->failed;
}

static uint32_t enclosing_type(const Metadata *scope, uint32_t token)
{
    if (token_table(token) == TABLE_TYPE_REF) {
        uint32_t outer = metadata_token(scope, TYPE_REF_SCOPE, token_row(token));
        return token_table(outer) == TABLE_TYPE_REF ? outer : 0;
    }
    uint32_t row = 0;
    if (!metadata_find(scope, NESTED_CLASS_NESTED, token, &row))
        return 0;
    return metadata_token(scope, NESTED_CLASS_ENCLOSING, row);
}

/* The length of "List`1" without its arity. */
static size_t plain_name_size(const char *name)
{
    const char *tick = strrchr(name, '`');
    if (tick && tick[1] && tick[1 + strspn(tick + 1, "0123456789")] == '\0')
        return (size_t)(tick - name);
    return strlen(name);
}

static void append_named_type(Namer *namer, const Metadata *scope, uint32_t token)
{
    if (!descend(namer))
        return;
    bool defined = token_table(token) == TABLE_TYPE_DEF;
    uint32_t row = token_row(token), outer = enclosing_type(scope, token);
    const char *space =
        metadata_string(scope, defined ? TYPE_DEF_NAMESPACE : TYPE_REF_NAMESPACE, row);
    const char *name = metadata_string(scope, defined ? TYPE_DEF_NAME : TYPE_REF_NAME, row);
    if (!metadata_has(scope, token))
        namer->failed = true;
    if (outer) {
        append_named_type(namer, scope, outer);
        namer_text(namer, "+");
    }
    if (*space) {
        namer_text(namer, space);
        namer_text(namer, ".");
    }
    append_part(namer, name, plain_name_size(name));
    namer->depth--;
}

/* "<TKey,TValue>" for a generic TypeDef or MethodDef. */
static void append_generic_parameters(Namer *namer, const Metadata *scope, uint32_t owner)
{
    uint32_t first = 0;
    uint32_t count = metadata_find(scope, GENERIC_PARAM_OWNER, owner, &first);
    for (uint32_t i = 0; i < count && !namer->failed; i++) {
        namer_text(namer, i ? "," : "<");
        namer_text(namer, metadata_string(scope, GENERIC_PARAM_NAME, first + i));
    }
    if (count)
        namer_text(namer, ">");
}

/* An `open` type is one whose arguments follow, so its parameters are left out. */
static void append_type_token(Namer *namer, const Metadata *scope, uint32_t token, bool open)
{
    MetadataTable table = token_table(token);
    if (!namer->text || !scope) {
        namer_text(namer, "?");
    } else if (table == TABLE_TYPE_SPEC) {
        Cursor signature = metadata_blob(scope, TYPE_SPEC_SIGNATURE, token_row(token));
        append_type(namer, &signature, scope, false);
    } else if (table == TABLE_TYPE_DEF || table == TABLE_TYPE_REF) {
        append_named_type(namer, scope, token);
        if (!open)
            append_generic_parameters(namer, scope, token);
    } else {
        namer->failed = true;
    }
}

/* II.23.2.8 */
static uint32_t read_type_token(Cursor *signature)
{
    static const MetadataTable TABLES[] = {TABLE_TYPE_DEF, TABLE_TYPE_REF, TABLE_TYPE_SPEC,
                                           TABLE_NONE};
    uint32_t coded = cursor_compressed(signature);
    return token_make(TABLES[coded % G_N_ELEMENTS(TABLES)], coded >> TYPE_TAG_BITS);
}

static void append_generic_parameter(Namer *namer, Element element, uint32_t number)
{
    bool of_type = element == ELEMENT_TYPE_VARIABLE;
    uint32_t owner = of_type ? namer->generic_type : namer->generic_method, first = 0;
    if (owner && number < metadata_find(namer->scope, GENERIC_PARAM_OWNER, owner, &first)) {
        namer_text(namer, metadata_string(namer->scope, GENERIC_PARAM_NAME, first + number));
        return;
    }
    g_autofree char *text = g_strdup_printf("%s%u", of_type ? "!" : "!!", number);
    namer_text(namer, text);
}

static void append_type_list(Namer *namer, Cursor *signature, uint32_t count, const char *separator)
{
    for (uint32_t i = 0; i < count && !namer->failed; i++) {
        if (i)
            namer_text(namer, separator);
        append_type(namer, signature, namer->scope, false);
    }
}

void namer_type_arguments(Namer *namer, Cursor *signature)
{
    namer_text(namer, "<");
    append_type_list(namer, signature, cursor_compressed(signature), ",");
    namer_text(namer, ">");
}

static void skip_counted_numbers(Cursor *signature)
{
    for (uint32_t count = cursor_compressed(signature); count && !signature->failed; count--)
        cursor_compressed(signature);
}

/* II.23.2.13 */
static void append_array_shape(Namer *namer, Cursor *signature)
{
    uint32_t rank = cursor_compressed(signature);
    if (rank > 0) {
        skip_counted_numbers(signature); /* sizes */
        skip_counted_numbers(signature); /* lower bounds */
    }
    namer_text(namer, "[");
    for (uint32_t i = 1; i < MIN(rank, MAX_ARRAY_RANK); i++)
        namer_text(namer, ",");
    namer_text(namer, "]");
}

/* Consumes what precedes a method's return type (II.23.2.1), and gives its parameter count. */
static uint32_t read_method_header(Cursor *signature)
{
    if (cursor_u8(signature) & SIGNATURE_GENERIC)
        cursor_compressed(signature);
    return cursor_compressed(signature);
}

static void append_function_pointer(Namer *namer, Cursor *signature)
{
    uint32_t count = read_method_header(signature);
    namer_text(namer, "delegate* ");
    append_type(namer, signature, namer->scope, false);
    namer_text(namer, "(");
    append_type_list(namer, signature, count, ", ");
    namer_text(namer, ")");
}

static const Metadata *read_module(Namer *namer, Cursor *signature)
{
    uint32_t index = cursor_compressed(signature);
    if (!namer->find_module)
        namer->failed = true;
    return namer->find_module && namer->text ? namer->find_module(index, namer->find_module_data)
                                             : NULL;
}

static void append_generic_instance(Namer *namer, Cursor *signature, const Metadata *scope)
{
    append_type(namer, signature, scope, true);
    const Metadata *definition_scope = namer->type_scope;
    size_t arguments = namer->text ? namer->text->len : 0;
    namer_type_arguments(namer, signature); /* these are back in the signature's own module */
    namer->type_arguments = arguments;
    namer->type_scope = definition_scope;
}

static void append_element(Namer *namer, Cursor *signature, const Metadata *scope, bool open)
{
    Element element = cursor_u8(signature);
    switch (element) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUE_TYPE:
        append_type_token(namer, scope, read_type_token(signature), open);
        namer->type_scope = scope;
        break;
    case ELEMENT_INSTANTIATION:
        append_generic_instance(namer, signature, scope);
        break;
    case ELEMENT_TYPE_VARIABLE:
    case ELEMENT_METHOD_VARIABLE:
        append_generic_parameter(namer, element, cursor_compressed(signature));
        break;
    case ELEMENT_POINTER:
    case ELEMENT_VECTOR:
        append_type(namer, signature, scope, false);
        namer_text(namer, element == ELEMENT_POINTER ? "*" : "[]");
        break;
    case ELEMENT_ARRAY:
        append_type(namer, signature, scope, false);
        append_array_shape(namer, signature);
        break;
    case ELEMENT_BY_REF:
        namer_text(namer, "ref ");
        append_type(namer, signature, scope, false);
        break;
    case ELEMENT_FUNCTION_POINTER:
        append_function_pointer(namer, signature);
        break;
    case ELEMENT_REQUIRED_MODIFIER:
    case ELEMENT_OPTIONAL_MODIFIER:
        read_type_token(signature);
        G_GNUC_FALLTHROUGH;
    case ELEMENT_NATIVE_VALUE_TYPE:
    case ELEMENT_SENTINEL:
    case ELEMENT_PINNED:
        append_type(namer, signature, scope, open);
        break;
    case ELEMENT_MODULE:
        append_type(namer, signature, read_module(namer, signature), open);
        break;
    default:
        if (element < G_N_ELEMENTS(KEYWORDS) && KEYWORDS[element])
            namer_text(namer, KEYWORDS[element]);
        else
            namer->failed = true;
    }
}

static void append_type(Namer *namer, Cursor *signature, const Metadata *scope, bool open)
{
    if (!descend(namer))
        return;
    append_element(namer, signature, scope, open);
    namer->failed |= signature->failed;
    namer->depth--;
}

void namer_type_signature(Namer *namer, Cursor *signature)
{
    namer->type_scope = namer->scope;
    namer->type_arguments = 0;
    append_type(namer, signature, namer->scope, false);
}

const char *signature_member_name(const Metadata *metadata, uint32_t token)
{
    token = metadata_generic_definition(metadata, token);
    switch (token_table(token)) {
    case TABLE_METHOD_DEF:
        return metadata_string(metadata, METHOD_DEF_NAME, token_row(token));
    case TABLE_MEMBER_REF:
        return metadata_string(metadata, MEMBER_REF_NAME, token_row(token));
    case TABLE_FIELD:
        return metadata_string(metadata, FIELD_NAME, token_row(token));
    default:
        return "";
    }
}

void namer_member_owner(Namer *namer, uint32_t token)
{
    const Metadata *scope = namer->scope;
    token = metadata_generic_definition(scope, token);
    if (token_table(token) == TABLE_MEMBER_REF)
        token = metadata_token(scope, MEMBER_REF_PARENT, token_row(token));

    if (!metadata_has(scope, token))
        namer->failed = true;
    else if (token_table(token) == TABLE_METHOD_DEF || token_table(token) == TABLE_FIELD)
        append_type_token(namer, scope, metadata_declaring_type(scope, token), false);
    else if (token_table(token) == TABLE_MODULE_REF)
        namer_text(namer, "<Module>");
    else
        append_type_token(namer, scope, token, false);
}

void namer_member(Namer *namer, uint32_t token)
{
    const Metadata *scope = namer->scope;
    const char *name = signature_member_name(scope, token);
    namer->failed |= !*name;
    namer_member_owner(namer, token);
    namer_text(namer, ".");
    namer_text(namer, name);
    if (token_table(token) == TABLE_METHOD_SPEC) {
        Cursor arguments = metadata_blob(scope, METHOD_SPEC_INSTANTIATION, token_row(token));
        cursor_u8(&arguments); /* says that this is an instantiation */
        namer_type_arguments(namer, &arguments);
    } else {
        append_generic_parameters(namer, scope, token);
    }
}

void namer_parameters(Namer *namer, uint32_t token)
{
    const Metadata *scope = namer->scope;
    token = metadata_generic_definition(scope, token);
    bool defined = token_table(token) == TABLE_METHOD_DEF;
    if (!metadata_has(scope, token) || (!defined && token_table(token) != TABLE_MEMBER_REF)) {
        namer->failed = true;
        return;
    }
    if (defined) {
        namer->generic_method = token;
        namer->generic_type = metadata_declaring_type(scope, token);
    }
    Cursor signature = metadata_blob(scope, defined ? METHOD_DEF_SIGNATURE : MEMBER_REF_SIGNATURE,
                                     token_row(token));
    uint32_t count = read_method_header(&signature);
    Namer return_type = {0};
    namer_type_signature(&return_type, &signature);
    namer->failed |= return_type.failed;
    namer_text(namer, "(");
    append_type_list(namer, &signature, count, ", ");
    namer_text(namer, ")");
}
