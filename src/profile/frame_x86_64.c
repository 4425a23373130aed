/* The JIT opens every method that has a frame with `push rbp`, and leaves it out of small leaves.
 */
#include "profile/frame.h"

enum {
    OPCODE_PUSH_RBP = 0x55,
    OPCODE_RET = 0xc3
};

bool frame_is_absent(const CodeVersion *code, uint64_t address)
{
    if (code->method->kind == CODE_STUB)
        return true;
    uint64_t offset = address - code->start;
    /* OSR code takes over the frame of the Tier0 code that it replaces. */
    if (!code->bytes || offset >= code->size || code->tier == TIER_OSR)
        return false;
    return offset == 0 || code->bytes[offset] == OPCODE_RET || code->bytes[0] != OPCODE_PUSH_RBP;
}
