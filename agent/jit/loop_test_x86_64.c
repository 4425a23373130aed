/*     ucomisd xmm0, [105.0]            jmp  over
 *     ja      give_up          becomes  there: mov rax, hook; jmp rax
 *     (moves of integers)              over:  (moves of integers)
 *     call    optReachable             call there
 *
 * The weight is still in xmm0 at the call, which is where the hook expects it. */
#include "jit/loop_test.h"

#include "wire/cursor.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define COMPARE_XMM0 "\x66\x0f\x2e\x05"

enum {
    JUMP_IF_ABOVE = 0x870f,
    CALL = 0xe8,
    CALL_SIZE = 5,
    SHORT_JUMP = 0xeb,
    LOAD_RAX = 0xb848,
    JUMP_TO_RAX = 0xe0ff,
    MOST_MOVES = 10,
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

bool loop_test_replace(const JitImage *copy, const LoopTest *test, LoopTestHook *hook)
{
    uint8_t *comparison = (uint8_t *)copy->code.start + test->comparison;
    uint8_t *after_call = (uint8_t *)copy->code.start + test->call + CALL_SIZE;
    if (*comparison == SHORT_JUMP)
        return true;
    /* They stay executable throughout, so a system that refuses leaves a working JIT. */
    uint8_t *pages = comparison - (uintptr_t)comparison % (uintptr_t)sysconf(_SC_PAGESIZE);
    if (mprotect(pages, (size_t)(after_call - pages), PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return false;
    const size_t there = offsetof(Replacement, load);
    Replacement replacement = {SHORT_JUMP, sizeof replacement - there, LOAD_RAX, (uintptr_t)hook,
                               JUMP_TO_RAX};
    int32_t distance = (int32_t)(comparison + there - after_call);
    memcpy(comparison, &replacement, sizeof replacement);
    memcpy(after_call - sizeof distance, &distance, sizeof distance);
    mprotect(pages, (size_t)(after_call - pages), PROT_READ | PROT_EXEC);
    return true;
}
