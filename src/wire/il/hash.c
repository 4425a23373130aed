#include "wire/il/hash.h"

#include "wire/il/element.h"
#include "wire/il/reader.h"
#include "wire/steering.h"

#include <string.h>

#define DIGITS "0123456789"

enum {
    /* Damaged tables can refer to themselves. What lies past these is left out of the hash. */
    MAX_DEPTH = 64,
    MAX_STEPS_FOR_A_TOKEN = 4096,
    PATH_DIGITS = 64,
    ROW_MASK = (1 << IL_TABLE_SHIFT) - 1,
};

typedef struct {
    IlDescriber *describe;
    void *scope;
    uint32_t hash;
    unsigned steps;
} Hasher;

/* Roslyn's are "<Method>K__" and more, where K is the kind. NULL if no number has to go. */
static const char *ordinal_after(const char *close)
{
    char kind = close[1];
    if (!kind || !strchr("bcdfgoO9", kind) || strncmp(close + 2, "__", 2) != 0)
        return NULL;
    const char *at = close + strlen(">K__");
    at += strcspn(at, kind == 'g' ? "|" : DIGITS "<>.+`");
    at += *at == '|';
    /* A lambda or a local function with one number alone is counted within its method. */
    return strchr("cdfo", kind) || at[strspn(at, DIGITS)] == '_' ? at : NULL;
}

void il_name_without_ordinals(Writer *out, const char *name)
{
    const char *ordinal = NULL;
    for (const char *at = name; *at;) {
        char character = *at;
        writer_u8(out, (uint8_t)character);
        if (character == '>')
            ordinal = ordinal_after(at);
        at++;
        /* The others are a cached delegate, "<3>__Parse", and F#'s closure at a line, "sum@12". */
        size_t digits = strspn(at, DIGITS);
        if (at == ordinal || character == '@' || (character == '<' && at[digits] == '>'))
            at += digits;
        /* A file-local type, "<File>F" and more, has the checksum of the path it was built at. */
        if (character == '>' && *at == 'F' && strspn(at + 1, DIGITS "ABCDEF") == PATH_DIGITS)
            at += 1 + PATH_DIGITS;
    }
}

static uint32_t hash_number(Hasher *hasher, uint32_t number)
{
    hasher->hash = steering_hash(hasher->hash, &number, sizeof number);
    return number;
}

static void hash_bytes(Hasher *hasher, const uint8_t *bytes, size_t size)
{
    hash_number(hasher, (uint32_t)size);
    hasher->hash = steering_hash(hasher->hash, bytes, size);
}

static bool may_descend(Hasher *hasher, int depth)
{
    return depth < MAX_DEPTH && hasher->steps++ < MAX_STEPS_FOR_A_TOKEN;
}

static void hash_token(Hasher *hasher, uint32_t token, int depth);
static void hash_signature(Hasher *hasher, Cursor *in, int depth);
static void hash_type(Hasher *hasher, Cursor *in, int depth);

static void hash_coded_type(Hasher *hasher, Cursor *in, int depth)
{
    static const uint32_t TABLES[] = {IL_TYPE_DEF, IL_TYPE_REF, IL_TYPE_SPEC, 0};
    uint32_t coded = cursor_compressed(in);
    hash_token(hasher, TABLES[coded & 3] << IL_TABLE_SHIFT | (coded >> 2 & ROW_MASK), depth);
}

/* A count, and that many types and `more`. */
static void hash_types(Hasher *hasher, Cursor *in, uint32_t more, int depth)
{
    for (uint32_t left = hash_number(hasher, cursor_compressed(in)) + more; left && !in->failed;
         left--)
        hash_type(hasher, in, depth);
}

static void hash_array_shape(Hasher *hasher, Cursor *in)
{
    hash_number(hasher, cursor_compressed(in)); /* the rank */
    for (int sizes_then_bounds = 0; sizes_then_bounds < 2; sizes_then_bounds++)
        for (uint32_t left = hash_number(hasher, cursor_compressed(in)); left && !in->failed;
             left--)
            hash_number(hasher, cursor_compressed(in));
}

static void hash_type(Hasher *hasher, Cursor *in, int depth)
{
    if (!may_descend(hasher, depth++))
        cursor_fail(in);
    switch (hash_number(hasher, cursor_u8(in))) {
    case ELEMENT_CLASS:
    case ELEMENT_VALUE_TYPE:
        hash_coded_type(hasher, in, depth);
        break;
    case ELEMENT_REQUIRED_MODIFIER:
    case ELEMENT_OPTIONAL_MODIFIER:
        hash_coded_type(hasher, in, depth);
        hash_type(hasher, in, depth);
        break;
    case ELEMENT_POINTER:
    case ELEMENT_BY_REF:
    case ELEMENT_VECTOR:
    case ELEMENT_SENTINEL:
    case ELEMENT_PINNED:
        hash_type(hasher, in, depth);
        break;
    case ELEMENT_ARRAY:
        hash_type(hasher, in, depth);
        hash_array_shape(hasher, in);
        break;
    case ELEMENT_INSTANTIATION:
        hash_type(hasher, in, depth);
        hash_types(hasher, in, 0, depth);
        break;
    case ELEMENT_TYPE_VARIABLE:
    case ELEMENT_METHOD_VARIABLE:
        hash_number(hasher, cursor_compressed(in));
        break;
    case ELEMENT_FUNCTION_POINTER:
        hash_signature(hasher, in, depth);
        break;
    default:
        break;
    }
}

static void hash_signature(Hasher *hasher, Cursor *in, int depth)
{
    uint32_t first = hash_number(hasher, cursor_u8(in)), kind = first & SIGNATURE_KIND_MASK;
    if (first & SIGNATURE_GENERIC)
        hash_number(hasher, cursor_compressed(in));
    if (kind == SIGNATURE_FIELD)
        hash_type(hasher, in, depth);
    else /* A method's return type is not counted among its parameters. */
        hash_types(hasher, in, kind != SIGNATURE_LOCALS && kind != SIGNATURE_TYPE_ARGUMENTS, depth);
}

/* The table is left out, so a type may move to another assembly. */
static void hash_token(Hasher *hasher, uint32_t token, int depth)
{
    IlTable table = token >> IL_TABLE_SHIFT;
    IlRow row = {0};
    if (depth == 0)
        hasher->steps = 0;
    if (token & ROW_MASK && may_descend(hasher, depth++) &&
        hasher->describe(hasher->scope, token, &row)) {
        WRITER_AUTO(name);
        if (table == IL_STRING)
            writer_bytes(&name, row.name.data, row.name.size);
        else
            il_name_without_ordinals(&name, writer_as_text(&row.name));
        hash_bytes(hasher, name.data, name.size);
        hash_token(hasher, row.parent, depth);
        if (table == IL_TYPE_SPEC)
            hash_type(hasher, &row.signature, depth);
        else if (cursor_remaining(&row.signature))
            hash_signature(hasher, &row.signature, depth);
    }
    writer_clear(&row.name);
}

uint32_t il_hash(IlDescriber *describe, void *scope, uint32_t method, Cursor body)
{
    Hasher hasher = {describe, scope, STEERING_HASH_SEED};
    IlBody parts = il_body_read(body);
    hash_token(&hasher, method, 0);
    hash_token(&hasher, parts.locals, 0);
    hash_number(&hasher, parts.zeroes_locals);
    for (IlInstruction at; il_read(&parts.code, &at);) {
        hash_number(&hasher, at.opcode);
        if (at.has_token)
            hash_token(&hasher, cursor_u32(&at.operand), 0);
        else
            hash_bytes(&hasher, at.operand.data, at.operand.size);
    }
    for (IlClause clause; il_clause_read(&parts, &clause);) {
        if (clause.kind == 0) {
            hash_token(&hasher, clause.detail, 0);
            clause.detail = 0;
        }
        hash_bytes(&hasher, (const uint8_t *)&clause, sizeof clause);
    }
    return hasher.hash;
}
