/* Guards are not recognised on this CPU. Its code cannot be disassembled either, and that is what
 * the user is told. */
#include "code/guard.h"

bool guard_recognise(G_GNUC_UNUSED const Disasm *disasm, G_GNUC_UNUSED const uint64_t *addresses,
                     G_GNUC_UNUSED uint32_t block, G_GNUC_UNUSED Guard *guard)
{
    return false;
}

bool block_dispatches(G_GNUC_UNUSED const Disasm *disasm, G_GNUC_UNUSED const uint64_t *addresses,
                      G_GNUC_UNUSED uint32_t block)
{
    return false;
}
