#include "code/transfer.h"

Transfer transfer_decode(const Disasm *disasm G_GNUC_UNUSED, uint32_t index G_GNUC_UNUSED)
{
    return (Transfer){.clobbers = UINT64_MAX};
}

Location transfer_result(void)
{
    return (Location){0};
}

Location transfer_argument(unsigned position G_GNUC_UNUSED)
{
    return (Location){0};
}
