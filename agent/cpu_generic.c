/* On other CPUs the agent samples, if it knows the registers, and names nothing within code. */
#include "cpu.h"

#include <ucontext.h>

#define UNUSED __attribute__((unused))

Registers cpu_registers(UNUSED const void *context)
{
#ifdef __aarch64__
    enum {
        FRAME_POINTER = 29
    };
    const mcontext_t *machine = &((const ucontext_t *)context)->uc_mcontext;
    return (Registers){machine->pc, machine->regs[FRAME_POINTER], machine->sp};
#else
    return (Registers){0};
#endif
}

void cpu_find_references(UNUSED const CodeMessage *code,
                         UNUSED void (*found)(uintptr_t, ReferenceKind))
{
}

uintptr_t cpu_entry_stub_method(UNUSED uintptr_t address)
{
    return 0;
}

uintptr_t cpu_entry_cell_method(UNUSED uintptr_t cell)
{
    return 0;
}

uintptr_t cpu_jump_stub_target(UNUSED uintptr_t address)
{
    return 0;
}

bool cpu_is_dispatch_stub(UNUSED uintptr_t address)
{
    return false;
}
