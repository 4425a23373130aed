/* Only the size of each instruction's operand matters here, so opcodes are described in runs. */
#include "symbols/il.h"

#include "wire/cursor.h"

enum {
    OPCODE_CALL = 0x28,
    OPCODE_SWITCH = 0x45,
    OPCODE_CALLVIRT = 0x6f,
    OPCODE_NEWOBJ = 0x73,
    OPCODE_TWO_BYTES = 0xfe,
    OPCODE_CONSTRAINED = 0xfe16, /* makes a call of a static interface method virtual */
};

/* The opcodes that have an operand of a fixed size. */
static const struct {
    uint16_t first, last;
    uint8_t size;
} OPERANDS[] = {
    {0x0e, 0x13, 1},     /* ldarg.s to stloc.s */
    {0x1f, 0x1f, 1},     /* ldc.i4.s */
    {0x20, 0x20, 4},     /* ldc.i4 */
    {0x21, 0x21, 8},     /* ldc.i8 */
    {0x22, 0x22, 4},     /* ldc.r4 */
    {0x23, 0x23, 8},     /* ldc.r8 */
    {0x27, 0x29, 4},     /* jmp, call, calli */
    {0x2b, 0x37, 1},     /* short branches */
    {0x38, 0x44, 4},     /* long branches */
    {0x6f, 0x75, 4},     /* callvirt to isinst */
    {0x79, 0x79, 4},     /* unbox */
    {0x7b, 0x81, 4},     /* ldfld to stobj */
    {0x8c, 0x8d, 4},     /* box, newarr */
    {0x8f, 0x8f, 4},     /* ldelema */
    {0xa3, 0xa5, 4},     /* ldelem, stelem, unbox.any */
    {0xc2, 0xc2, 4},     /* refanyval */
    {0xc6, 0xc6, 4},     /* mkrefany */
    {0xd0, 0xd0, 4},     /* ldtoken */
    {0xdd, 0xdd, 4},     /* leave */
    {0xde, 0xde, 1},     /* leave.s */
    {0xfe06, 0xfe07, 4}, /* ldftn, ldvirtftn */
    {0xfe09, 0xfe0e, 2}, /* ldarg to stloc */
    {0xfe12, 0xfe12, 1}, /* unaligned. */
    {0xfe15, 0xfe16, 4}, /* initobj, constrained. */
    {0xfe19, 0xfe19, 1}, /* no. */
    {0xfe1c, 0xfe1c, 4}, /* sizeof */
};

static uint8_t operand_size(unsigned opcode)
{
    for (size_t i = 0; i < G_N_ELEMENTS(OPERANDS) && opcode >= OPERANDS[i].first; i++)
        if (opcode <= OPERANDS[i].last)
            return OPERANDS[i].size;
    return 0;
}

GArray *il_find_calls(const uint8_t *il, size_t size)
{
    GArray *calls = g_array_new(false, false, sizeof(IlCall));
    Cursor code = cursor_make(il, size);
    unsigned previous = 0;
    while (cursor_remaining(&code)) {
        IlCall call = {.offset = (uint32_t)code.offset};
        unsigned opcode = cursor_u8(&code);
        if (opcode == OPCODE_TWO_BYTES)
            opcode = opcode << CHAR_BIT | cursor_u8(&code);

        if (opcode == OPCODE_CALL || opcode == OPCODE_CALLVIRT || opcode == OPCODE_NEWOBJ) {
            call.token = cursor_u32(&code);
            call.is_virtual = opcode == OPCODE_CALLVIRT || previous == OPCODE_CONSTRAINED;
            if (!code.failed)
                g_array_append_val(calls, call);
        } else if (opcode == OPCODE_SWITCH) {
            cursor_skip(&code, (uint64_t)cursor_u32(&code) * sizeof(int32_t));
        } else {
            cursor_skip(&code, operand_size(opcode));
        }
        previous = opcode;
    }
    return calls;
}
