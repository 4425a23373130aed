/* What the disassembler needs to know of the CPU: one instruction at a time. */
#pragma once

#include "code/instruction.h"

#define DISASM_MAX_LENGTH 15

/* Where an operand's value lies among an instruction's bytes; `size` is 0 if there is none. */
typedef struct {
    uint8_t offset, size;
} OperandField;

typedef struct {
    OperandField target, displacement, immediate;
    uint64_t immediate_value;
    uint32_t opcode; /* the same for one operation on any operands */
} InstructionFields;

bool disasm_cpu_check(GError **error);

/* Decodes the instruction at the start of `bytes`, leaving its offset and indexes to the caller.
 * `fields` may be NULL. */
Instruction disasm_cpu_decode(const uint8_t *bytes, size_t size, uint64_t address,
                              InstructionFields *fields);

char *disasm_cpu_text(const uint8_t *bytes, size_t size, uint64_t address, DisasmSyntax syntax,
                      DisasmNamer *namer, void *data);
