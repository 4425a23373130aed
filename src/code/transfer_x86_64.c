/* Transfers on x86-64, under the System V calling convention. */
#include "code/transfer.h"

#include <Zydis/Zydis.h>
#include <string.h>

#define REGISTER_BIT(name) (UINT64_C(1) << (ZYDIS_REGISTER_##name - ZYDIS_REGISTER_RAX))

static const uint64_t PRESERVED = REGISTER_BIT(RBX) | REGISTER_BIT(RBP) | REGISTER_BIT(R12) |
                                  REGISTER_BIT(R13) | REGISTER_BIT(R14) | REGISTER_BIT(R15);
/* Sets slots that are addressed from rsp apart from those that are addressed from rbp. */
static const int64_t FROM_STACK_POINTER = INT64_C(1) << 40;

static Location register_location(ZydisRegister name)
{
    ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (whole >= ZYDIS_REGISTER_RAX && whole <= ZYDIS_REGISTER_R15)
        return (Location){LOCATION_REGISTER, whole - ZYDIS_REGISTER_RAX};
    if (whole >= ZYDIS_REGISTER_ZMM0 && whole <= ZYDIS_REGISTER_ZMM31)
        return (Location){LOCATION_REGISTER, FIRST_VECTOR_REGISTER + whole - ZYDIS_REGISTER_ZMM0};
    return (Location){0};
}

static Location operand_location(const ZydisDecodedOperand *operand)
{
    if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER)
        return register_location(operand->reg.value);
    if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return (Location){LOCATION_CONSTANT, operand->imm.value.s};
    if (operand->mem.base == ZYDIS_REGISTER_RBP)
        return (Location){LOCATION_STACK, operand->mem.disp.value};
    if (operand->mem.base == ZYDIS_REGISTER_RSP)
        return (Location){LOCATION_STACK, FROM_STACK_POINTER + operand->mem.disp.value};
    Location base = register_location(operand->mem.base);
    if (base.kind == LOCATION_REGISTER && operand->mem.index == ZYDIS_REGISTER_NONE)
        return (Location){LOCATION_FIELD, operand->mem.disp.value, (int)base.number};
    return (Location){operand->mem.base == ZYDIS_REGISTER_RIP ? LOCATION_DATA : LOCATION_MEMORY};
}

static uint64_t written_registers(const ZydisDecodedInstruction *head,
                                  const ZydisDecodedOperand *operands)
{
    uint64_t written = head->mnemonic == ZYDIS_MNEMONIC_CALL ? ~PRESERVED : 0;
    for (unsigned i = 0; i < head->operand_count; i++) {
        Location location = operand_location(&operands[i]);
        if (location.kind == LOCATION_REGISTER &&
            (operands[i].actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            written |= UINT64_C(1) << location.number;
    }
    return written;
}

static TransferKind kind_of(const ZydisDecodedInstruction *head, const Transfer *transfer)
{
    const Location stack_pointer = register_location(ZYDIS_REGISTER_RSP);
    const char *name = ZydisMnemonicGetString(head->mnemonic);
    if (head->meta.category == ZYDIS_CATEGORY_STRINGOP)
        return g_str_has_prefix(name, "stos")   ? TRANSFER_BLOCK_CLEAR
               : g_str_has_prefix(name, "movs") ? TRANSFER_BLOCK_COPY
                                                : TRANSFER_OTHER;
    if (strstr(name, "div"))
        return TRANSFER_DIVIDE;
    if ((head->mnemonic == ZYDIS_MNEMONIC_SUB && location_equal(transfer->to, stack_pointer)) ||
        (head->mnemonic == ZYDIS_MNEMONIC_TEST && transfer->to.kind == LOCATION_STACK &&
         location_equal(transfer->from, stack_pointer)))
        return TRANSFER_GROW_STACK;
    if (head->mnemonic == ZYDIS_MNEMONIC_PUSH)
        return TRANSFER_PUSH;
    if (head->mnemonic == ZYDIS_MNEMONIC_LEA)
        return TRANSFER_ADDRESS;
    return head->meta.category == ZYDIS_CATEGORY_DATAXFER ? TRANSFER_MOVE : TRANSFER_OTHER;
}

Transfer transfer_decode(const Disasm *disasm, uint32_t index)
{
    const Instruction *instruction = &disasm->instructions[index];
    ZydisDecoder decoder;
    ZydisDecodedInstruction head;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (instruction->work == WORK_PADDING ||
        !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, disasm->bytes + instruction->offset,
                                             instruction->length, &head, operands)))
        return (Transfer){0};

    Transfer transfer = {.clobbers = written_registers(&head, operands)};
    unsigned count = head.operand_count_visible;
    if (count > 0) {
        transfer.to = operand_location(&operands[0]);
        transfer.from = operand_location(&operands[count - 1]);
        transfer.size = operands[0].size / CHAR_BIT;
    }
    transfer.kind = kind_of(&head, &transfer);
    if (count > 1 && strstr(ZydisMnemonicGetString(head.mnemonic), "xor") &&
        transfer.from.kind == LOCATION_REGISTER &&
        location_equal(transfer.from, operand_location(&operands[count - 2]))) {
        transfer.kind = TRANSFER_MOVE;
        transfer.from = (Location){LOCATION_CONSTANT, 0};
    }
    return transfer;
}

Location transfer_result(void)
{
    return register_location(ZYDIS_REGISTER_RAX);
}

Location transfer_argument(unsigned position)
{
    static const ZydisRegister arguments[] = {ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RSI,
                                              ZYDIS_REGISTER_RDX, ZYDIS_REGISTER_RCX};
    return position < G_N_ELEMENTS(arguments) ? register_location(arguments[position])
                                              : (Location){0};
}
