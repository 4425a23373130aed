#include "symbols/il.h"

#include "wire/il/reader.h"

enum {
    OPCODE_FIRST_LOCAL = 0x02, /* ldarg.0 to stloc.s */
    OPCODE_LAST_LOCAL = 0x13,
    OPCODE_CALL = 0x28,
    OPCODE_RET = 0x2a,
    OPCODE_FIRST_BRANCH = 0x2b, /* up to the switch */
    OPCODE_CALLVIRT = 0x6f,
    OPCODE_NEWOBJ = 0x73,
    OPCODE_CASTCLASS = 0x74,
    OPCODE_ISINST = 0x75,
    OPCODE_UNBOX = 0x79,
    OPCODE_THROW = 0x7a,
    OPCODE_LDSFLD = 0x7e,
    OPCODE_BOX = 0x8c,
    OPCODE_NEWARR = 0x8d,
    OPCODE_UNBOX_ANY = 0xa5,
    OPCODE_LEAVE = 0xdd,
    OPCODE_LEAVE_SHORT = 0xde,
    OPCODE_FIRST_FAR_LOCAL = 0xfe09, /* ldarg to stloc */
    OPCODE_LAST_FAR_LOCAL = 0xfe0e,
    OPCODE_LOCALLOC = 0xfe0f,
    OPCODE_TAIL = 0xfe14,
    OPCODE_CONSTRAINED = 0xfe16, /* makes a call of a static interface method virtual */
};

GArray *il_find_calls(const uint8_t *il, size_t size)
{
    GArray *calls = g_array_new(false, false, sizeof(IlCall));
    Cursor code = cursor_make(il, size);
    unsigned previous = 0;
    for (IlInstruction at; il_read(&code, &at); previous = at.opcode) {
        if (at.opcode != OPCODE_CALL && at.opcode != OPCODE_CALLVIRT && at.opcode != OPCODE_NEWOBJ)
            continue;
        IlCall call = {.offset = at.offset,
                       .token = cursor_u32(&at.operand),
                       .is_virtual =
                           at.opcode == OPCODE_CALLVIRT || previous == OPCODE_CONSTRAINED};
        g_array_append_val(calls, call);
    }
    return calls;
}

GArray *il_find_type_uses(const uint8_t *il, size_t size)
{
    GArray *uses = g_array_new(false, false, sizeof(IlTypeUse));
    Cursor code = cursor_make(il, size);
    for (IlInstruction at; il_read(&code, &at);) {
        unsigned opcode = at.opcode;
        IlTypeUse use = {at.offset, opcode == OPCODE_NEWOBJ || opcode == OPCODE_NEWARR ||
                                        opcode == OPCODE_BOX};
        if (use.allocates || opcode == OPCODE_CASTCLASS || opcode == OPCODE_ISINST ||
            opcode == OPCODE_UNBOX || opcode == OPCODE_UNBOX_ANY)
            g_array_append_val(uses, use);
    }
    return uses;
}

GArray *il_find_static_reads(const uint8_t *il, size_t size, uint32_t from, uint32_t to)
{
    GArray *fields = g_array_new(false, false, sizeof(uint32_t));
    Cursor code = cursor_make(il, size);
    for (IlInstruction at; il_read(&code, &at) && at.offset < to;) {
        uint32_t field = cursor_u32(&at.operand);
        if (at.opcode == OPCODE_LDSFLD && at.offset >= from)
            g_array_append_val(fields, field);
    }
    return fields;
}

static bool opcode_jumps(unsigned opcode)
{
    return (opcode >= OPCODE_FIRST_BRANCH && opcode <= OPCODE_SWITCH) || opcode == OPCODE_LEAVE ||
           opcode == OPCODE_LEAVE_SHORT;
}

static bool opcode_uses_local(unsigned opcode)
{
    return (opcode >= OPCODE_FIRST_LOCAL && opcode <= OPCODE_LAST_LOCAL) ||
           (opcode >= OPCODE_FIRST_FAR_LOCAL && opcode <= OPCODE_LAST_FAR_LOCAL);
}

IlShape il_shape(const uint8_t *il, size_t size)
{
    IlShape shape = {0};
    g_autofree bool *begins_block = g_new0(bool, size + 1);
    begins_block[0] = true;
    Cursor code = cursor_make(il, size);
    for (IlInstruction at; il_read(&code, &at); shape.instructions++) {
        bool jumps = opcode_jumps(at.opcode);
        begins_block[code.offset] |= jumps || at.opcode == OPCODE_RET || at.opcode == OPCODE_THROW;
        while (jumps && cursor_remaining(&at.operand)) {
            int64_t distance =
                at.operand.size == 1 ? (int8_t)cursor_u8(&at.operand) : cursor_i32(&at.operand);
            begins_block[CLAMP((int64_t)code.offset + distance, 0, (int64_t)size)] = true;
            shape.has_loop |= distance < 0;
        }
        shape.local_uses += opcode_uses_local(at.opcode);
        shape.has_stackalloc |= at.opcode == OPCODE_LOCALLOC;
        shape.has_tail_call |= at.opcode == OPCODE_TAIL;
    }
    for (size_t offset = 0; offset < size; offset++)
        shape.blocks += begins_block[offset];
    return shape;
}

/* DEFAULT_MIN_OPTS_* in the JIT's compiler.h. */
IlExcess il_excess(const uint8_t *il, size_t size, uint32_t local_count)
{
    IlShape shape = il_shape(il, size);
    const IlExcess limits[] = {
        {"bytes of IL", size, 60000},
        {"IL instructions", shape.instructions, 20000},
        {"basic blocks", shape.blocks, 2000},
        {"locals", local_count, 2000},
        {"uses of locals", shape.local_uses, 8000},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++)
        if (limits[i].count > limits[i].limit)
            return limits[i];
    return (IlExcess){0};
}
