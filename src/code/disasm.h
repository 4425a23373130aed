/* Decodes machine code into instructions, blocks and loops.
 *
 * The JIT puts no data inside a method's range, so one linear sweep finds every instruction.
 * Bytes that do not decode become one-byte instructions, so the instructions always tile the code.
 * A switch's table lies outside the code: its cases are taken to be the blocks that follow it and
 * that nothing else reaches. Nothing here depends on the CPU, which is behind disasm_cpu.h. */
#pragma once

#include "code/instruction.h"

/* Copies `bytes`, which ran at `address`. Fails past the size limit and on an unsupported CPU. */
Disasm *disasm_new(const uint8_t *bytes, size_t size, uint64_t address, GError **error);
void disasm_free(Disasm *disasm);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Disasm, disasm_free)

/* The index of the instruction that covers `offset`, or DISASM_NONE. */
uint32_t disasm_find(const Disasm *disasm, uint64_t offset);

/* Whether `block` lies in `loop` or in a loop nested in it. */
bool disasm_loop_contains(const Disasm *disasm, uint32_t loop, uint32_t block);

/* An instruction's text, such as "mov eax, dword ptr [rdi+0x8]". Addresses are absolute and in
 * lower-case hexadecimal unless `namer`, which may be NULL, names them. The caller frees it. */
char *disasm_text(const Disasm *disasm, uint32_t index, DisasmSyntax syntax, DisasmNamer *namer,
                  void *data);
