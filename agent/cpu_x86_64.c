/* The few instruction forms in which the JIT writes an address, and the runtime's stubs, after
 * thunktemplates.S and virtualcallstubcpu.hpp in dotnet/runtime. */
#include "cpu.h"

#include "snapshot.h"

#include <string.h>
#include <ucontext.h>

Registers cpu_registers(const void *context)
{
    const greg_t *registers = ((const ucontext_t *)context)->uc_mcontext.gregs;
    return (Registers){(uintptr_t)registers[REG_RIP], (uintptr_t)registers[REG_RBP],
                       (uintptr_t)registers[REG_RSP]};
}

enum {
    OP_CALL = 0xe8,
    OP_JUMP = 0xe9,
    OP_INDIRECT = 0xff,
    OP_MOVE_IMMEDIATE = 0xb8, /* The low three bits name the register. */
    OP_LOAD = 0x8b,
    OP_LOAD_ADDRESS = 0x8d,
    REX_WIDE = 0x48, /* The low three bits extend register numbers. */
    LOW_THREE_BITS = 0x07,
    MODRM_CALL_RELATIVE = 0x15,
    MODRM_JUMP_RELATIVE = 0x25,
    MODRM_RELATIVE = 0x05,
    MODRM_WITHOUT_REGISTER = 0xc7,
};

/* Reads a displacement that ends its instruction. `base` is the address of the cursor's start. */
static uintptr_t relative_target(Cursor *bytes, uintptr_t base)
{
    int32_t displacement = cursor_i32(bytes);
    return base + bytes->offset + (uintptr_t)(intptr_t)displacement;
}

static uintptr_t reference_read(Cursor *bytes, uintptr_t base, ReferenceKind *kind)
{
    uint8_t first = cursor_u8(bytes);
    *kind = REFERENCE_BRANCH;
    if (first == OP_CALL || first == OP_JUMP)
        return relative_target(bytes, base);
    uint8_t second = cursor_u8(bytes);
    *kind = REFERENCE_CELL;
    if (first == OP_INDIRECT && (second == MODRM_CALL_RELATIVE || second == MODRM_JUMP_RELATIVE))
        return relative_target(bytes, base);
    *kind = REFERENCE_CONSTANT;
    if ((first & ~LOW_THREE_BITS) != REX_WIDE)
        return 0;
    if ((second & ~LOW_THREE_BITS) == OP_MOVE_IMMEDIATE)
        return cursor_u64(bytes);
    if ((second == OP_LOAD_ADDRESS || second == OP_LOAD) &&
        (cursor_u8(bytes) & MODRM_WITHOUT_REGISTER) == MODRM_RELATIVE)
        return relative_target(bytes, base);
    return 0;
}

void cpu_find_references(const CodeMessage *code, void (*found)(uintptr_t, ReferenceKind))
{
    for (uint32_t offset = 0; offset < code->byte_count; offset++) {
        uint8_t byte = code->bytes[offset];
        if (byte != OP_CALL && byte != OP_JUMP && byte != OP_INDIRECT &&
            (byte & ~LOW_THREE_BITS) != REX_WIDE)
            continue;
        Cursor bytes = cursor_make(code->bytes, code->byte_count);
        cursor_seek(&bytes, offset);
        ReferenceKind kind;
        uintptr_t address = reference_read(&bytes, code->address, &kind);
        if (address && !bytes.failed && address - code->address >= code->size)
            found(address, kind);
    }
}

enum {
    STUB_BYTES = 20
};

static Cursor stub_read(uintptr_t address, uint8_t bytes[STUB_BYTES])
{
    return cursor_make(bytes, snapshot_read(address, bytes, STUB_BYTES) ? STUB_BYTES : 0);
}

/* Consumes the opcode if it comes next. */
static bool stub_accept(Cursor *stub, const char *opcode)
{
    Cursor ahead = *stub;
    const uint8_t *bytes = cursor_bytes(&ahead, strlen(opcode));
    if (!bytes || memcmp(bytes, opcode, strlen(opcode)) != 0)
        return false;
    *stub = ahead;
    return true;
}

#define JUMP_THROUGH_CELL "\xff\x25"
#define LOAD_R10_FROM_CELL "\x4c\x8b\x15"
#define MOVE_TO_RAX "\x48\xb8"
#define JUMP_TO_RAX "\xff\xe0"
#define PUSH_RAX "\x50"
#define COMPARE_RAX_WITH_THIS "\x48\x39\x07"
#define PUSH_RDX_THEN_MOVE_TO_R10 "\x52\x49\xba"

/* An entry stub is "[jmp [target];] mov r10, [method]; jmp [...]". Its cells lie this far on. */
enum {
    STUB_CELLS_DISTANCE = 0x4000,
    STUB_CELLS_SIZE = 24
};

uintptr_t cpu_entry_stub_method(uintptr_t address)
{
    uint8_t bytes[STUB_BYTES];
    Cursor stub = stub_read(address, bytes);
    if (stub_accept(&stub, JUMP_THROUGH_CELL))
        cursor_i32(&stub);
    if (!stub_accept(&stub, LOAD_R10_FROM_CELL))
        return 0;
    uintptr_t cell = relative_target(&stub, address);
    if (cell - address - STUB_CELLS_DISTANCE >= STUB_CELLS_SIZE ||
        !stub_accept(&stub, JUMP_THROUGH_CELL))
        return 0;
    return snapshot_read_pointer(cell);
}

uintptr_t cpu_entry_cell_method(uintptr_t cell)
{
    return cpu_entry_stub_method(cell - STUB_CELLS_DISTANCE);
}

uintptr_t cpu_jump_stub_target(uintptr_t address)
{
    uint8_t bytes[STUB_BYTES];
    Cursor stub = stub_read(address, bytes);
    if (!stub_accept(&stub, MOVE_TO_RAX))
        return 0;
    uintptr_t target = cursor_u64(&stub);
    return stub_accept(&stub, JUMP_TO_RAX) ? target : 0;
}

/* An interface call's cell leads to a lookup stub at first, then a dispatch stub for one type, and
 * a resolve stub once it has seen many. */
bool cpu_is_dispatch_stub(uintptr_t address)
{
    uint8_t bytes[STUB_BYTES];
    Cursor stub = stub_read(address, bytes);
    stub_accept(&stub, "\x90");
    if (stub_accept(&stub, PUSH_RDX_THEN_MOVE_TO_R10))
        return true;
    if (!stub_accept(&stub, MOVE_TO_RAX))
        return false;
    cursor_u64(&stub);
    return stub_accept(&stub, PUSH_RAX MOVE_TO_RAX) || stub_accept(&stub, COMPARE_RAX_WITH_THIS);
}
