/* Only the size of each instruction's operand matters here, so opcodes are described in runs. */
#include "wire/il/reader.h"

#include <limits.h>

enum {
    BODY_FORMAT_MASK = 0x3,
    BODY_TINY = 0x2,
    BODY_FAT = 0x3,
    BODY_TINY_SIZE_SHIFT = 2,
    BODY_FAT_WORDS_SHIFT = 4,
    BODY_HAS_SECTIONS = 0x8,
    BODY_ZEROES_LOCALS = 0x10,
    SECTION_FAT = 0x40,
    SECTION_HEADER_SIZE = 4,
    OPCODE_TWO_BYTES = 0xfe,
};

IlBody il_body_read(Cursor header)
{
    IlBody body = {.code.failed = true, .clauses.failed = true};
    uint8_t first = cursor_u8(&header);
    if ((first & BODY_FORMAT_MASK) == BODY_TINY)
        body.code = cursor_take(&header, first >> BODY_TINY_SIZE_SHIFT);
    if ((first & BODY_FORMAT_MASK) != BODY_FAT)
        return body;

    uint32_t header_words = cursor_u8(&header) >> BODY_FAT_WORDS_SHIFT;
    cursor_u16(&header); /* the stack's depth */
    uint32_t code_size = cursor_u32(&header);
    body.locals = cursor_u32(&header);
    body.zeroes_locals = first & BODY_ZEROES_LOCALS;
    cursor_seek(&header, header_words * sizeof(uint32_t));
    body.code = cursor_take(&header, code_size);
    if (!(first & BODY_HAS_SECTIONS))
        return body;

    cursor_align(&header, sizeof(uint32_t));
    uint32_t section = cursor_u32(&header);
    body.has_fat_clauses = section & SECTION_FAT;
    uint32_t size = body.has_fat_clauses ? section >> CHAR_BIT : (uint8_t)(section >> CHAR_BIT);
    body.clauses = cursor_take(&header, size - SECTION_HEADER_SIZE);
    return body;
}

bool il_clause_read(IlBody *body, IlClause *clause)
{
    Cursor *in = &body->clauses;
    bool fat = body->has_fat_clauses;
    clause->kind = fat ? cursor_u32(in) : cursor_u16(in);
    clause->try_offset = fat ? cursor_u32(in) : cursor_u16(in);
    clause->try_size = fat ? cursor_u32(in) : cursor_u8(in);
    clause->handler_offset = fat ? cursor_u32(in) : cursor_u16(in);
    clause->handler_size = fat ? cursor_u32(in) : cursor_u8(in);
    clause->detail = cursor_u32(in);
    return !in->failed;
}

typedef struct {
    uint16_t first, last;
    uint8_t size;
    bool is_token;
} OperandRun;

/* The opcodes that have an operand of a fixed size. */
static const OperandRun OPERANDS[] = {
    {0x0e, 0x13, 1},           /* ldarg.s to stloc.s */
    {0x1f, 0x1f, 1},           /* ldc.i4.s */
    {0x20, 0x20, 4},           /* ldc.i4 */
    {0x21, 0x21, 8},           /* ldc.i8 */
    {0x22, 0x22, 4},           /* ldc.r4 */
    {0x23, 0x23, 8},           /* ldc.r8 */
    {0x27, 0x29, 4, true},     /* jmp, call, calli */
    {0x2b, 0x37, 1},           /* short branches */
    {0x38, 0x44, 4},           /* long branches */
    {0x6f, 0x75, 4, true},     /* callvirt to isinst */
    {0x79, 0x79, 4, true},     /* unbox */
    {0x7b, 0x81, 4, true},     /* ldfld to stobj */
    {0x8c, 0x8d, 4, true},     /* box, newarr */
    {0x8f, 0x8f, 4, true},     /* ldelema */
    {0xa3, 0xa5, 4, true},     /* ldelem, stelem, unbox.any */
    {0xc2, 0xc2, 4, true},     /* refanyval */
    {0xc6, 0xc6, 4, true},     /* mkrefany */
    {0xd0, 0xd0, 4, true},     /* ldtoken */
    {0xdd, 0xdd, 4},           /* leave */
    {0xde, 0xde, 1},           /* leave.s */
    {0xfe06, 0xfe07, 4, true}, /* ldftn, ldvirtftn */
    {0xfe09, 0xfe0e, 2},       /* ldarg to stloc */
    {0xfe12, 0xfe12, 1},       /* unaligned. */
    {0xfe15, 0xfe16, 4, true}, /* initobj, constrained. */
    {0xfe19, 0xfe19, 1},       /* no. */
    {0xfe1c, 0xfe1c, 4, true}, /* sizeof */
};

static OperandRun operand_of(unsigned opcode)
{
    for (size_t i = 0; i < sizeof OPERANDS / sizeof *OPERANDS && opcode >= OPERANDS[i].first; i++)
        if (opcode <= OPERANDS[i].last)
            return OPERANDS[i];
    return (OperandRun){0};
}

bool il_read(Cursor *code, IlInstruction *instruction)
{
    instruction->offset = (uint32_t)code->offset;
    unsigned opcode = cursor_u8(code);
    if (opcode == OPCODE_TWO_BYTES)
        opcode = opcode << CHAR_BIT | cursor_u8(code);
    OperandRun operand = operand_of(opcode);
    instruction->opcode = opcode;
    instruction->has_token = operand.is_token;
    instruction->operand =
        cursor_take(code, opcode == OPCODE_SWITCH ? (uint64_t)cursor_u32(code) * sizeof(int32_t)
                                                  : operand.size);
    return !code->failed;
}
