/* Finding things in a stripped JIT by the one instruction that takes an address: lea r64, [rip+N].
 * Compilers differ in what comes before it (endbr64, a frame), so the first few bytes are searched.
 */
#include "jit/image.h"

#include "wire/cursor.h"

#include <string.h>

enum {
    REX_W = 0x48,
    OPCODE_LEA = 0x8d,
    MODRM_REGISTER_BITS = 0x38,
    MODRM_RIP_RELATIVE = 0x05,
    LEA_SIZE = 7,
    LAST_MAJOR_WITH_WIDE_NAMES = 9,
    NAME_REACH = 16, /* bytes of a function that are searched */
    GET_JIT_REACH = 32,
};

/* The address that the function's first lea takes, or 0. */
static uintptr_t first_address_taken(const JitImage *image, uintptr_t function, size_t reach)
{
    if (!span_holds(image->code, function, reach))
        return 0;
    Cursor code = cursor_make((const void *)function, reach);
    for (size_t at = 0; at < reach; at++) {
        Cursor in = cursor_from(&code, at);
        uint8_t prefix = cursor_u8(&in), opcode = cursor_u8(&in), operands = cursor_u8(&in);
        if (prefix != REX_W || opcode != OPCODE_LEA ||
            (operands & ~MODRM_REGISTER_BITS) != MODRM_RIP_RELATIVE)
            continue;
        intptr_t distance = cursor_i32(&in);
        return in.failed ? 0 : function + at + in.offset + (uintptr_t)distance;
    }
    return 0;
}

JitCompiler *jit_image_predict_compiler(const JitImage *image)
{
    uintptr_t object = first_address_taken(image, (uintptr_t)image->get_jit, GET_JIT_REACH);
    return span_holds(image->data, object, sizeof(JitCompiler)) ? (JitCompiler *)object : NULL;
}

uintptr_t *jit_image_find_name_slot(const JitImage *image, const char *name)
{
    size_t size = strlen(name) + 1;
    uintptr_t *found = NULL;
    uintptr_t *slot = (uintptr_t *)(image->relro.start & ~(sizeof *slot - 1));
    for (; (uintptr_t)(slot + 1) <= image->relro.end; slot++) {
        uintptr_t text = first_address_taken(image, *slot, NAME_REACH);
        if (!span_holds(image->constants, text, size) || memcmp((void *)text, name, size) != 0)
            continue;
        if (found)
            return NULL;
        found = slot;
    }
    return found;
}

/* Names are UTF-16 up to .NET 9. */
static bool name_is_at(const JitImage *image, uintptr_t text, const char *name)
{
    size_t width = image->major <= LAST_MAJOR_WITH_WIDE_NAMES ? 2 : 1, size = strlen(name) + 1;
    bool same = span_holds(image->constants, text, size * width);
    for (size_t i = 0; same && i < size; i++)
        same = ((const char *)text)[i * width] == name[i];
    return same;
}

int32_t *jit_image_find_setting(const JitImage *image, const char *name)
{
    /* After lea rsi, [name]: mov rdi, rbx; xor edx, edx; call [rax+0x10]; mov [rip+N], eax */
    static const uint8_t ask_and_store[] = {0x48, 0x89, 0xdf, 0x31, 0xd2,
                                            0xff, 0x50, 0x10, 0x89, 0x05};
    const uint8_t *at = (const uint8_t *)image->code.start + LEA_SIZE;
    const uint8_t *end = (const uint8_t *)image->code.end - sizeof(int32_t);
    for (; (at = memmem(at, (size_t)(end - at), ask_and_store, sizeof ask_and_store)); at++) {
        if (!name_is_at(image, first_address_taken(image, (uintptr_t)at - LEA_SIZE, LEA_SIZE),
                        name))
            continue;
        int32_t distance;
        memcpy(&distance, at + sizeof ask_and_store, sizeof distance);
        uintptr_t place = (uintptr_t)(at + sizeof ask_and_store + sizeof distance + distance);
        bool is_writable = span_holds(image->data, place, sizeof(int32_t)) &&
                           !span_holds(image->relro, place, sizeof(int32_t));
        return is_writable ? (int32_t *)place : NULL;
    }
    return NULL;
}
