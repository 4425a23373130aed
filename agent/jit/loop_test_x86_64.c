/*     ucomisd xmm0, [105.0]            jmp  over
 *     ja      give_up          becomes  there: mov rax, hook; jmp rax
 *     (moves of integers)              over:  (moves of integers)
 *     call    optReachable             call there
 *
 * The weight is still in xmm0 at the call, which is where the hook expects it. */
#include "jit/loop_test.h"

#include "wire/cursor.h"

#include <string.h>

#define COMPARE_XMM0 "\x66\x0f\x2e\x05"

enum {
    JUMP_IF_ABOVE = 0x870f,
    CALL = 0xe8,
    CALL_SIZE = 5,
    SHORT_JUMP = 0xeb,
    LOAD_RAX = 0xb848,
    JUMP_TO_RAX = 0xe0ff,
    MOST_MOVES = 10,
    LONGEST_MOVE = 8,
};

typedef struct __attribute__((packed)) {
    uint8_t jump, distance;
    uint16_t load;
    uint64_t hook;
    uint16_t leave;
} Replacement;

static void operands_skip(Cursor *in)
{
    enum {
        NO_OFFSET,
        SHORT_OFFSET,
        LONG_OFFSET,
        REGISTER,
        INDEXED = 4,
        NO_BASE = 5
    };
    uint8_t operands = cursor_u8(in), mode = operands >> 6, base = operands & 7;
    if (mode != REGISTER && base == INDEXED)
        base = cursor_u8(in) & 7;
    if (mode == LONG_OFFSET || (mode == NO_OFFSET && base == NO_BASE))
        cursor_skip(in, sizeof(int32_t));
    cursor_skip(in, mode == SHORT_OFFSET);
}

/* Reads up to the operand of a call, if nothing but mov, lea and xor comes first. */
static bool moves_skip(Cursor *in)
{
    enum {
        REX = 0x40,
        REX_MASK = 0xf0
    };
    static const uint8_t MOVES[] = {0x88, 0x89, 0x8b, 0x8d, 0x31};
    for (unsigned i = 0; i <= MOST_MOVES; i++) {
        uint8_t opcode = cursor_u8(in);
        if (opcode == CALL)
            return true;
        if ((opcode & REX_MASK) == REX)
            opcode = cursor_u8(in);
        if (!memchr(MOVES, opcode, sizeof MOVES))
            break;
        operands_skip(in);
    }
    return false;
}

static bool test_read(const JitImage *image, size_t at, LoopTest *test)
{
    Cursor in = cursor_make((const void *)image->code.start, image->code.end - image->code.start);
    cursor_seek(&in, at + strlen(COMPARE_XMM0));
    intptr_t distance = cursor_i32(&in);
    uintptr_t constant = image->code.start + in.offset + (uintptr_t)distance;
    const double weight = JIT_LOOP_WEIGHT;
    if (!span_holds(image->constants, constant, sizeof weight) ||
        memcmp((const void *)constant, (const uint8_t *)&weight, sizeof weight) != 0 ||
        cursor_u16(&in) != JUMP_IF_ABOVE)
        return false;
    cursor_skip(&in, sizeof(int32_t));
    if (!moves_skip(&in))
        return false;
    distance = cursor_i32(&in);
    *test = (LoopTest){at, in.offset - CALL_SIZE, in.offset + (size_t)distance};
    return !in.failed && test->reaches < in.size;
}

bool loop_test_find(const JitImage *image, LoopTest *test)
{
    const char *start = (const char *)image->code.start, *end = (const char *)image->code.end;
    unsigned found = 0;
    for (const char *at = start;
         (at = memmem(at, (size_t)(end - at), COMPARE_XMM0, strlen(COMPARE_XMM0))); at++) {
        LoopTest read;
        if (test_read(image, (size_t)(at - start), &read) && ++found)
            *test = read;
    }
    return found == 1;
}

/* In one piece, since the two changes work only together. */
bool loop_test_replace(const JitImage *copy, const LoopTest *test, LoopTestHook *hook)
{
    uint8_t code[sizeof(Replacement) + MOST_MOVES * LONGEST_MOVE + CALL_SIZE];
    const size_t size = test->call + CALL_SIZE - test->comparison,
                 there = offsetof(Replacement, load);
    Replacement replacement = {SHORT_JUMP, sizeof replacement - there, LOAD_RAX, (uintptr_t)hook,
                               JUMP_TO_RAX};
    int32_t distance = (int32_t)there - (int32_t)size;
    memcpy(code, (const uint8_t *)copy->code.start + test->comparison, size);
    memcpy(code, &replacement, sizeof replacement);
    memcpy(code + size - sizeof distance, &distance, sizeof distance);
    return jit_image_rewrite(copy, test->comparison, code, size);
}
