/* The JIT's guards and dispatched calls on x86-64:
 *
 *     mov  rax, 0x7f0ac6d27370      mov  r11, CELL      mov  rax, [rbx]         mov  rdi, [rbx+0x8]
 *     cmp  [rbx], rax               call [r11]          mov  rax, [rax+0x40]    call [rbx+0x18]
 *     jne  FALLBACK                                     call [rax+0x20]
 *
 *     a guard                       an interface call   a virtual call          a delegate call
 *
 * An ordinary call goes through a cell at a fixed address: relative to rip, or in another register.
 */
#include "code/guard.h"

#include <Zydis/Zydis.h>

typedef struct {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoded;

static bool instruction_decode(const Disasm *disasm, uint32_t index, Decoded *decoded)
{
    const Instruction *instruction = &disasm->instructions[index];
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, disasm->bytes + instruction->offset,
                                               instruction->length, &decoded->instruction,
                                               decoded->operands));
}

bool guard_recognise(const Disasm *disasm, const uint64_t *addresses, uint32_t block, Guard *guard)
{
    const Block *found = &disasm->blocks[block];
    uint32_t index = found->first + found->count - 1;
    Decoded decoded;
    if (found->next == DISASM_NONE || found->taken == DISASM_NONE ||
        !instruction_decode(disasm, index, &decoded))
        return false;
    bool leaves_on_miss = decoded.instruction.mnemonic == ZYDIS_MNEMONIC_JNZ;
    if (!leaves_on_miss && decoded.instruction.mnemonic != ZYDIS_MNEMONIC_JZ)
        return false;

    /* Spills and reloads may stand between the comparison and its branch. */
    do {
        if (index-- == found->first || !instruction_decode(disasm, index, &decoded))
            return false;
    } while (decoded.instruction.mnemonic == ZYDIS_MNEMONIC_MOV);
    if (decoded.instruction.mnemonic != ZYDIS_MNEMONIC_CMP)
        return false;

    *guard = (Guard){
        .block = block,
        .offset = disasm->instructions[index].offset,
        .expected = addresses[index],
        .hit = leaves_on_miss ? found->next : found->taken,
        .miss = leaves_on_miss ? found->taken : found->next,
    };
    return guard->expected != 0;
}

static bool instruction_dispatches(const Disasm *disasm, const uint64_t *addresses, uint32_t index)
{
    Flow flow = disasm->instructions[index].flow;
    Decoded decoded;
    if ((flow != FLOW_CALL && flow != FLOW_JUMP) || !instruction_decode(disasm, index, &decoded))
        return false;
    const ZydisDecodedOperand *target = &decoded.operands[0];
    if (target->type != ZYDIS_OPERAND_TYPE_MEMORY || disasm->instructions[index].memory)
        return false;
    return target->mem.base == ZYDIS_REGISTER_R11 || addresses[index] == 0;
}

bool block_dispatches(const Disasm *disasm, const uint64_t *addresses, uint32_t block)
{
    const Block *found = &disasm->blocks[block];
    for (uint32_t index = found->first; index < found->first + found->count; index++)
        if (instruction_dispatches(disasm, addresses, index))
            return true;
    return false;
}
