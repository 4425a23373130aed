/* Where the return address lives in a register, the top of the stack says nothing about it. */
#include "profile/frame.h"

bool frame_is_absent(G_GNUC_UNUSED const CodeVersion *code, G_GNUC_UNUSED uint64_t address)
{
    return false;
}
