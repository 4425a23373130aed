/* No other CPU is decoded yet, so no address is ever known to be in a register. */
#include "code/registers_cpu.h"

RegisterEffect registers_cpu_effect(const Disasm *disasm G_GNUC_UNUSED,
                                    uint32_t index G_GNUC_UNUSED)
{
    return (RegisterEffect){
        .clobbers = UINT16_MAX, .sets = REGISTER_NONE, .uses = {{REGISTER_NONE}, {REGISTER_NONE}}};
}
