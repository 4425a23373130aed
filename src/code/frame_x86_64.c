/* The JIT builds prologs and epilogs from a few instructions, and moves the stack pointer nowhere
 * else in a method without a frame pointer (docs/design/coreclr/botr/clr-abi.md in dotnet/runtime).
 * They are matched by their bytes, since this runs for every frame of every sample. */
#include "code/frame.h"

#include <asm/perf_regs.h>
#include <glib.h>
#include <string.h>

#include "wire/cursor.h"

const int FRAME_DWARF_STACK_POINTER = 7, FRAME_DWARF_FRAME_POINTER = 6;
const uint64_t FRAME_PERF_REGISTERS = 1U << PERF_REG_X86_BP | 1U << PERF_REG_X86_SP;

enum {
    WORD = 8,
    OP_PUSH = 0x50, /* these three hold a register in their low bits */
    OP_POP = 0x58,
    OP_MOVE_IMMEDIATE = 0xb8,
    OP_POP_RBP = 0x5d,
    OP_LOAD_ADDRESS = 0x8d,
    OP_RETURN = 0xc3,
    OP_CALL = 0xe8,
    OP_JUMP = 0xe9,
    OP_INDIRECT = 0xff,
    INDIRECT_CALL = 2, /* in the middle bits of the next byte */
    INDIRECT_JUMP = 4,
    MODRM_CALL_RELATIVE = 0x15,
    REX = 0x40, /* the low four bits vary */
    REX_WIDE = 0x48,
    REX_HIGH_BASE = 0x41,
    REX_HIGH_REGISTER = 0x44,
    LOW_BITS = 0x07,
    MODRM_RELATIVE = 0x05,
    RDI = 7,
    LONGEST_CALL = 7,
    SETUP_REACH = 48, /* how far before a call its register may be loaded */
};

typedef enum {
    STEP_NOTHING,
    STEP_RESERVE,
    STEP_LOWER, /* a large frame is probed first, with its bottom in r11 */
    STEP_TAKE_OVER,
    STEP_SAVE,
    STEP_LINK,
} Step;

static const struct {
    const char *opcode;
    uint8_t operand_size;
    Step step;
    uint8_t free_bits[3]; /* those of the opcode that name any register */
} PROLOG[] = {
    {"\x48\x83\xec", 1, STEP_RESERVE},                   /* sub rsp, n */
    {"\x48\x81\xec", 4, STEP_RESERVE},                   /* likewise */
    {"\x48\x8b\xec", 0, STEP_LINK},                      /* mov rbp, rsp */
    {"\x48\x8d\x2c\x24", 0, STEP_LINK},                  /* lea rbp, [rsp+n] */
    {"\x48\x8d\x6c\x24", 1, STEP_LINK},                  /* likewise */
    {"\x48\x8d\xac\x24", 4, STEP_LINK},                  /* likewise */
    {"\xc5\xf8\x77", 0, STEP_NOTHING},                   /* vzeroupper */
    {"\x4c\x8d\x9c\x24", 4, STEP_NOTHING},               /* lea r11, [rsp-n] */
    {"\x49\x8b\xe3", 0, STEP_LOWER},                     /* mov rsp, r11 */
    {"\x48\x8b\x45", 1, STEP_TAKE_OVER},                 /* mov rax, [rbp] */
    {"\x48\x89\x44\x24", 1, STEP_SAVE, {0x04, 0, 0x38}}, /* mov [rsp+n], register */
    {"\x48\x89\x84\x24", 4, STEP_SAVE, {0x04, 0, 0x38}}, /* likewise */
};

static int peek(const Cursor *code, size_t ahead)
{
    return ahead < cursor_remaining(code) ? code->data[code->offset + ahead] : -1;
}

/* Consumes a push or a pop. */
static bool accept_register(Cursor *code, int opcode)
{
    size_t prefix = peek(code, 0) == REX_HIGH_BASE;
    if ((peek(code, prefix) & ~LOW_BITS) != opcode)
        return false;
    cursor_skip(code, prefix + 1);
    return true;
}

static bool accept_step(Cursor *code, Step *step, int32_t *operand)
{
    for (size_t i = 0; i < G_N_ELEMENTS(PROLOG); i++) {
        size_t at = 0;
        for (; PROLOG[i].opcode[at]; at++) {
            int free_bits = at < sizeof PROLOG[i].free_bits ? PROLOG[i].free_bits[at] : 0;
            if ((peek(code, at) & ~free_bits) != (uint8_t)PROLOG[i].opcode[at])
                break;
        }
        if (PROLOG[i].opcode[at])
            continue;
        cursor_skip(code, at);
        *step = PROLOG[i].step;
        if (PROLOG[i].operand_size)
            *operand = PROLOG[i].operand_size == 1 ? (int8_t)cursor_u8(code) : cursor_i32(code);
        return !code->failed;
    }
    return false;
}

static bool accept_probe(Cursor *code)
{
    size_t size = peek(code, 0) == OP_CALL ? 5 : peek(code, 0) == OP_INDIRECT ? 6 : 0;
    cursor_skip(code, size);
    return size != 0;
}

/* What the prolog has done by the time it reaches `offset`. */
static FrameRule prolog_rule(CodeBytes bytes, uint32_t offset)
{
    Cursor code = cursor_make(bytes.bytes, bytes.size);
    uint32_t depth = 0, highest_save = 0;
    bool takes_over = false;
    int32_t operand = 0;
    while (code.offset < offset) {
        Step step;
        if (accept_register(&code, OP_PUSH)) {
            depth += WORD;
        } else if (!accept_step(&code, &step, &operand)) {
            if (operand >= 0 || !accept_probe(&code))
                break;
        } else if (step == STEP_RESERVE || step == STEP_LOWER) {
            depth += step == STEP_RESERVE ? (uint32_t)operand : -(uint32_t)operand;
            operand = 0;
        } else if (step == STEP_TAKE_OVER) {
            takes_over = true;
        } else if (step == STEP_SAVE) {
            highest_save = MAX(highest_save, (uint32_t)operand);
        } else if (step == STEP_LINK) {
            /* Registers are saved just below the link and the return address of the Tier0 frame. */
            uint32_t saved = MAX(highest_save, (uint32_t)operand + WORD) - (uint32_t)operand;
            return takes_over ? (FrameRule){FRAME_TAKEN_OVER, saved + 3 * WORD}
                              : (FrameRule){FRAME_CHAINED};
        }
    }
    /* Until OSR code has its own frame, the frame pointer is that of the Tier0 frame. */
    return takes_over ? (FrameRule){FRAME_CHAINED}
                      : (FrameRule){FRAME_FROM_STACK_POINTER, depth + WORD};
}

/* A return, or a jump that may be a tail call. */
static bool leaves_method(Cursor code)
{
    if (peek(&code, 0) == OP_RETURN)
        return true;
    if (peek(&code, 0) == OP_JUMP) {
        cursor_skip(&code, 1);
        int32_t distance = cursor_i32(&code);
        return code.offset + (size_t)(ptrdiff_t)distance >= code.size;
    }
    size_t prefix = (peek(&code, 0) & 0xf0) == REX;
    return peek(&code, prefix) == OP_INDIRECT &&
           (peek(&code, prefix + 1) >> 3 & LOW_BITS) == INDIRECT_JUMP;
}

FrameRule frame_rule(CodeBytes code, uint32_t offset, bool interrupted)
{
    FrameRule rule = prolog_rule(code, offset);
    if (!interrupted || offset >= code.size)
        return rule;
    Cursor rest = cursor_make(code.bytes, code.size);
    cursor_seek(&rest, offset);
    if (rule.kind != FRAME_FROM_STACK_POINTER) {
        /* The frame pointer is restored last. */
        bool unlinked = code.bytes[offset - 1] == OP_POP_RBP && leaves_method(rest);
        return unlinked ? (FrameRule){FRAME_FROM_STACK_POINTER, WORD} : rule;
    }
    uint32_t left = WORD;
    while (accept_register(&rest, OP_POP))
        left += WORD;
    return leaves_method(rest) ? (FrameRule){FRAME_FROM_STACK_POINTER, left} : rule;
}

/* The length of an indirect call with these two bytes after its opcode. */
static uint32_t indirect_length(uint8_t modrm, uint8_t index)
{
    static const uint8_t DISPLACEMENT[] = {0, 1, 4, 0};
    unsigned mode = modrm >> 6, base = modrm & LOW_BITS;
    bool indexed = mode != 3 && base == 4;
    bool absolute = mode == 0 && (indexed ? index & LOW_BITS : base) == MODRM_RELATIVE;
    return 2U + indexed + (absolute ? 4 : DISPLACEMENT[mode]);
}

/* The length of the indirect call that ends at `offset`, without its prefix; 0 if there is none. */
static uint32_t indirect_call_before(CodeBytes code, uint32_t offset)
{
    for (uint32_t length = 2; length <= MIN(LONGEST_CALL, offset); length++) {
        const uint8_t *call = code.bytes + offset - length;
        if (call[0] == OP_INDIRECT && (call[1] >> 3 & LOW_BITS) == INDIRECT_CALL &&
            indirect_length(call[1], length > 2 ? call[2] : 0) == length)
            return length;
    }
    return 0;
}

bool frame_follows_call(CodeBytes code, uint32_t offset)
{
    return offset <= code.size && ((offset >= 5 && code.bytes[offset - 5] == OP_CALL) ||
                                   indirect_call_before(code, offset));
}

/* Where the displacement that ends at `offset` points. */
static uint64_t relative_target(CodeBytes code, uint32_t offset)
{
    int32_t distance;
    memcpy(&distance, code.bytes + offset - sizeof distance, sizeof distance);
    return code.address + offset + (uint64_t)(int64_t)distance;
}

/* The fixed address that was last put in a register, shortly before `offset`. */
static uint64_t register_address(CodeBytes code, uint32_t offset, unsigned number)
{
    enum {
        MOVE_SIZE = 10,
        LOAD_SIZE = 7
    };
    unsigned low = number & LOW_BITS;
    bool high = number > LOW_BITS;
    for (uint32_t back = LOAD_SIZE; back <= MIN(SETUP_REACH, offset); back++) {
        const uint8_t *at = code.bytes + offset - back;
        if (back >= MOVE_SIZE && at[0] == (REX_WIDE | (high ? REX_HIGH_BASE : 0)) &&
            at[1] == (OP_MOVE_IMMEDIATE | low)) {
            uint64_t address;
            memcpy(&address, at + 2, sizeof address);
            return address;
        }
        if (at[0] == (REX_WIDE | (high ? REX_HIGH_REGISTER : 0)) && at[1] == OP_LOAD_ADDRESS &&
            at[2] == (low << 3 | MODRM_RELATIVE))
            return relative_target(code, offset - back + LOAD_SIZE);
    }
    return 0;
}

uint64_t frame_call_target(CodeBytes code, uint32_t offset)
{
    if (offset > code.size)
        return 0;
    const uint8_t *end = code.bytes + offset;
    if ((offset >= 6 && end[-6] == OP_INDIRECT && end[-5] == MODRM_CALL_RELATIVE) ||
        (offset >= 5 && end[-5] == OP_CALL))
        return relative_target(code, offset);
    if (indirect_call_before(code, offset) != 2)
        return 0;
    bool high = offset > 2 && end[-3] == REX_HIGH_BASE;
    return register_address(code, offset - 2 - high, (end[-1] & LOW_BITS) + (high ? 8U : 0));
}

uint64_t frame_call_argument(CodeBytes code, uint32_t offset)
{
    return offset <= code.size ? register_address(code, offset, RDI) : 0;
}

/* The stubs expect the call's cell in r11. */
bool frame_call_is_dispatched(CodeBytes code, uint32_t offset)
{
    static const uint8_t CALL_THROUGH_R11[] = {REX_HIGH_BASE, OP_INDIRECT, 0x13};
    const uint32_t size = sizeof CALL_THROUGH_R11;
    return offset >= size && offset <= code.size &&
           memcmp(code.bytes + offset - size, CALL_THROUGH_R11, size) == 0;
}
