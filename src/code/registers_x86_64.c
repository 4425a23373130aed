/* mov and lea set a register; call, jmp and cmp use one; every other write spoils it. */
#include "code/registers_cpu.h"

#include <Zydis/Zydis.h>

#define REGISTER_BIT(name) (1U << (ZYDIS_REGISTER_##name - ZYDIS_REGISTER_RAX))

/* System V: a call may change all the others. */
static const uint16_t PRESERVED = REGISTER_BIT(RBX) | REGISTER_BIT(RBP) | REGISTER_BIT(R12) |
                                  REGISTER_BIT(R13) | REGISTER_BIT(R14) | REGISTER_BIT(R15);

static int8_t register_number(ZydisRegister name)
{
    return name >= ZYDIS_REGISTER_RAX && name <= ZYDIS_REGISTER_R15
               ? (int8_t)(name - ZYDIS_REGISTER_RAX)
               : REGISTER_NONE;
}

static RegisterSum register_sum(const ZydisDecodedOperand *operand)
{
    bool is_register = operand->type == ZYDIS_OPERAND_TYPE_REGISTER;
    return (RegisterSum){is_register ? register_number(operand->reg.value) : REGISTER_NONE};
}

/* The address of a memory operand, or the value of a register. */
static RegisterSum address_sum(const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_MEMORY || operand->mem.index != ZYDIS_REGISTER_NONE)
        return register_sum(operand);
    return (RegisterSum){register_number(operand->mem.base), (uint64_t)operand->mem.disp.value};
}

static uint16_t written_registers(const ZydisDecodedInstruction *head,
                                  const ZydisDecodedOperand *operands)
{
    unsigned written = head->mnemonic == ZYDIS_MNEMONIC_CALL ? ~(unsigned)PRESERVED : 0;
    for (unsigned i = 0; i < head->operand_count; i++) {
        if (operands[i].type != ZYDIS_OPERAND_TYPE_REGISTER ||
            !(operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;
        int8_t number = register_number(
            ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operands[i].reg.value));
        if (number != REGISTER_NONE)
            written |= 1U << number;
    }
    return (uint16_t)written;
}

static void read_assignment(RegisterEffect *effect, const ZydisDecodedOperand *target,
                            RegisterSum value, uint64_t fixed)
{
    effect->value = fixed ? (RegisterSum){REGISTER_NONE, fixed} : value;
    if (fixed || value.base != REGISTER_NONE)
        effect->sets = register_sum(target).base;
}

RegisterEffect registers_cpu_effect(const Disasm *disasm, uint32_t index)
{
    const Instruction *instruction = &disasm->instructions[index];
    RegisterEffect effect = {
        .clobbers = UINT16_MAX, .sets = REGISTER_NONE, .uses = {{REGISTER_NONE}, {REGISTER_NONE}}};
    ZydisDecoder decoder;
    ZydisDecodedInstruction head;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, disasm->bytes + instruction->offset,
                                             instruction->length, &head, operands)))
        return effect;

    effect.clobbers = written_registers(&head, operands);
    switch (head.mnemonic) {
    case ZYDIS_MNEMONIC_MOV:
        /* What a cell holds goes by the cell's name, so the cell's address stands for it. */
        read_assignment(&effect, &operands[0], register_sum(&operands[1]),
                        instruction->constant ? instruction->constant : instruction->memory);
        effect.loads = instruction->loads;
        break;
    case ZYDIS_MNEMONIC_LEA:
        read_assignment(&effect, &operands[0], address_sum(&operands[1]), instruction->memory);
        break;
    case ZYDIS_MNEMONIC_CALL:
    case ZYDIS_MNEMONIC_JMP:
        effect.uses[0] = address_sum(&operands[0]);
        break;
    case ZYDIS_MNEMONIC_CMP:
        effect.uses[0] = register_sum(&operands[0]);
        effect.uses[1] = register_sum(&operands[1]);
        break;
    default:
        break;
    }
    return effect;
}
