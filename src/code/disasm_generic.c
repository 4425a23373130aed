/* A CPU for which there is no decoder yet: disasm_new refuses, so nothing else here is reached. */
#include "code/disasm_cpu.h"

#include "host/error.h"

bool disasm_cpu_check(GError **error)
{
    return error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                     "this build cannot disassemble code: only x86-64 is supported so far");
}

Instruction disasm_cpu_decode(const uint8_t *bytes G_GNUC_UNUSED, size_t size G_GNUC_UNUSED,
                              uint64_t address G_GNUC_UNUSED,
                              InstructionFields *fields G_GNUC_UNUSED)
{
    g_assert_not_reached();
}

char *disasm_cpu_text(const uint8_t *bytes G_GNUC_UNUSED, size_t size G_GNUC_UNUSED,
                      uint64_t address G_GNUC_UNUSED, DisasmSyntax syntax G_GNUC_UNUSED,
                      DisasmNamer *namer G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
    g_assert_not_reached();
}
