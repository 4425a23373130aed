/* What the agent needs to know about the CPU: cpu_x86_64.c, and cpu_generic.c for any other. */
#pragma once

#include "wire/messages.h"

typedef struct {
    uintptr_t instruction, frame, stack;
} Registers;

/* From a signal handler's context. */
Registers cpu_registers(const void *context);

typedef enum {
    REFERENCE_BRANCH,   /* The target of a direct call or jump. */
    REFERENCE_CELL,     /* A pointer that is called through. */
    REFERENCE_CONSTANT, /* An address put in a register. */
} ReferenceKind;

/* Finds the addresses that code may mention. Instructions are not decoded, so some are bytes that
 * merely look like an operand. */
void cpu_find_references(const CodeMessage *code, void (*found)(uintptr_t, ReferenceKind));

/* These recognise the runtime's stubs by their bytes, and return 0 or false for anything else. */

/* The method whose entry stub ("precode") this is. */
uintptr_t cpu_entry_stub_method(uintptr_t address);
/* The method whose entry stub jumps through this cell. */
uintptr_t cpu_entry_cell_method(uintptr_t cell);
/* Where a stub that only extends the reach of a call leads. */
uintptr_t cpu_jump_stub_target(uintptr_t address);
bool cpu_is_dispatch_stub(uintptr_t address);
