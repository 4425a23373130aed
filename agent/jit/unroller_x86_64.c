/*     cmp   rounds, 10                 the most for a loop over a vector's elements
 *     ja    give_up
 *     cmp   rounds, 2                  a single round has no limit of size
 *     movzx eax, word [compiler + N]   the most for any other loop: becomes mov eax, ROUNDS
 *     cmp   rounds, eax
 *     mov   limit, 300                 of size
 *
 * Compilers put other instructions between these, and the last two in either order. */
#include "jit/unroller.h"

#include <string.h>

#define FIRST_TEST "\x0a\x0f\x87" /* from the comparison's last byte */
#define SIZE_LIMIT "\x2c\x01\0\0"
#define NOTHING_AND_LOAD_EAX "\x66\x90\xb8"

enum {
    COMPARE_CONSTANT = 0x83,
    COMPARE_REGISTERS = 0x39,
    WITH_CONSTANT = 0xf8, /* ModRM bytes, before the number of the register is added */
    WITH_EAX = 0xc0,
    EAX_FROM_FIELD = 0x80,
    REGISTER_MASK = 7,
    INDEXED = 4,
    REX = 0x40,
    REX_MASK = 0xf0,
    ROUNDS_AT = 2,
    LOAD_SIZE = 7,
    REACH = 80,
};

static bool is_load_of_eax(const uint8_t *code)
{
    return (code[-1] & REX_MASK) != REX && memcmp(code, "\x0f\xb7", 2) == 0 &&
           (code[2] & ~REGISTER_MASK) == EAX_FROM_FIELD && (code[2] & REGISTER_MASK) != INDEXED;
}

static bool is_comparison_with_eax(const uint8_t *code)
{
    return code[0] == COMPARE_REGISTERS && (code[1] & ~REGISTER_MASK) == WITH_EAX;
}

static bool limits_read(const uint8_t *code, Unroller *unroller)
{
    const uint8_t *end = code + REACH;
    if (code[0] != COMPARE_CONSTANT || (code[1] & ~REGISTER_MASK) != WITH_CONSTANT)
        return false;
    const uint8_t *load = memmem(code, REACH, (uint8_t[]){COMPARE_CONSTANT, code[1], 2}, 3);
    while (load && load < end - LOAD_SIZE && !is_load_of_eax(load))
        load++;
    if (!load || load >= end - LOAD_SIZE)
        return false;
    const uint8_t *rest = load + LOAD_SIZE, *comparison = rest;
    const uint8_t *size = memmem(rest, (size_t)(end - rest), SIZE_LIMIT, sizeof(uint32_t));
    while (comparison < end && !is_comparison_with_eax(comparison))
        comparison++;
    unroller->simple_rounds = (size_t)(load - code);
    unroller->size = size ? (size_t)(size - code) : 0;
    return size && comparison < end;
}

bool unroller_find(const JitImage *image, Unroller *unroller)
{
    const uint8_t *start = (const uint8_t *)image->code.start;
    const uint8_t *end = (const uint8_t *)image->code.end - REACH;
    unsigned found = 0;
    for (const uint8_t *at = start + ROUNDS_AT;
         (at = memmem(at, (size_t)(end - at), FIRST_TEST, strlen(FIRST_TEST))); at++) {
        Unroller read = {(size_t)(at - ROUNDS_AT - start)};
        if (limits_read(at - ROUNDS_AT, &read) && ++found)
            *unroller = read;
    }
    return found == 1;
}

bool unroller_set(const JitImage *copy, const JitImage *original, const Unroller *unroller,
                  unsigned rounds)
{
    uint8_t code[REACH];
    memcpy(code, (const uint8_t *)original->code.start + unroller->start, sizeof code);
    if (rounds) {
        const size_t opcodes = LOAD_SIZE - sizeof(uint32_t);
        code[ROUNDS_AT] = UNROLL_MOST_ROUNDS;
        memcpy(code + unroller->simple_rounds, NOTHING_AND_LOAD_EAX, opcodes);
        memcpy(code + unroller->simple_rounds + opcodes, &(uint32_t){rounds}, sizeof(uint32_t));
        memcpy(code + unroller->size, &(uint32_t){UNROLL_MOST_SIZE}, sizeof(uint32_t));
    }
    return jit_image_rewrite(copy, unroller->start, code, sizeof code);
}
