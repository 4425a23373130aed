/* A hash of a method that outlives edits elsewhere in its assembly.
 *
 * A token is the number of a row, so adding a member or a string renumbers the IL of methods that
 * nobody touched. Each token is therefore hashed as what it names, and the names that a compiler
 * makes up are hashed without their position in the file. The agent and the command read metadata
 * in different ways, and get the same hash. */
#pragma once

#include "wire/writer.h"

/* The top byte of a token. */
typedef enum {
    IL_TYPE_REF = 0x01,
    IL_TYPE_DEF = 0x02,
    IL_FIELD = 0x04,
    IL_METHOD_DEF = 0x06,
    IL_MEMBER_REF = 0x0a,
    IL_SIGNATURE = 0x11,
    IL_TYPE_SPEC = 0x1b,
    IL_METHOD_SPEC = 0x2b,
    IL_STRING = 0x70,
} IlTable;

enum {
    IL_TABLE_SHIFT = 24
};

/* What a token names. Whatever it lacks stays 0. */
typedef struct {
    /* The type of a member, the type around a nested one, or the method that is instantiated. */
    uint32_t parent;
    Writer name; /* in UTF-8, with a type's namespace; or a string's UTF-16 */
    Cursor signature;
} IlRow;

/* Fills a zeroed row, whose name the caller clears. False for a token of any other table. */
typedef bool IlDescriber(void *scope, uint32_t token, IlRow *row);

/* Covers a MethodDef's name, signature, locals, instructions and handlers. `body` begins with its
 * header, and has failed if there is none. */
uint32_t il_hash(IlDescriber *describe, void *scope, uint32_t method, Cursor body);

/* Appends a name without the numbers that tell where in its type or file a compiler found a lambda,
 * a local function or a state machine: "<Sum>b__12_0" gives "<Sum>b___0". */
void il_name_without_ordinals(Writer *out, const char *name);
