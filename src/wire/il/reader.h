/* Reads a method's body (ECMA-335 II.25.4) and its instructions (III), without interpreting them.
 */
#pragma once

#include "wire/cursor.h"

enum {
    OPCODE_SWITCH = 0x45
};

typedef struct {
    Cursor code;     /* failed if there is no body, or it is damaged */
    uint32_t locals; /* the token of their signature, or 0 */
    bool zeroes_locals;
    Cursor clauses;
    bool has_fat_clauses;
} IlBody;

/* From the body's header on. */
IlBody il_body_read(Cursor header);

/* One handler of exceptions. */
typedef struct {
    uint32_t kind; /* 0 for a catch without a filter */
    uint32_t try_offset, try_size, handler_offset, handler_size;
    uint32_t detail; /* the token of the type that is caught, or the offset of the filter */
} IlClause;

/* Consumes the next one. False at the end, and at damage. */
bool il_clause_read(IlBody *body, IlClause *clause);

typedef struct {
    uint32_t offset;
    unsigned opcode; /* one of two bytes is 0xfeNN */
    Cursor operand;  /* of a switch, its targets */
    bool has_token;  /* as its operand */
} IlInstruction;

/* Consumes the next one. False at the end, and at damage. */
bool il_read(Cursor *code, IlInstruction *instruction);
