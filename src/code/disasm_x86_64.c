/* x86-64 instructions, decoded and formatted by Zydis. */
#include "code/disasm_cpu.h"

#include <Zydis/Zydis.h>
#include <string.h>

/* Linux maps the runtime's heaps and images in this range. Few true constants fall in it. */
#define LOWEST_ADDRESS (UINT64_C(1) << 40)
#define HIGHEST_ADDRESS (UINT64_C(1) << 47)

typedef struct {
    ZydisDecodedInstruction head;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
} Decoded;

bool disasm_cpu_check(GError **error G_GNUC_UNUSED)
{
    return true;
}

static bool decode(const uint8_t *bytes, size_t size, Decoded *decoded)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded->head, decoded->operands));
}

static Flow flow_of(const ZydisDecodedInstruction *head)
{
    if (head->mnemonic == ZYDIS_MNEMONIC_INT3 || head->mnemonic == ZYDIS_MNEMONIC_UD2 ||
        head->mnemonic == ZYDIS_MNEMONIC_HLT)
        return FLOW_TRAP;
    switch (head->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_RET:
        return FLOW_RETURN;
    default:
        return FLOW_NEXT;
    }
}

static bool starts_with_any(const char *name, const char *const *prefixes)
{
    for (; *prefixes; prefixes++)
        if (g_str_has_prefix(name, *prefixes))
            return true;
    return false;
}

/* SSE, AVX and AVX-512 spell one operation in dozens of ways, but its stem stays the same. */
static Work vector_work_of(ZydisMnemonic mnemonic)
{
    static const char *const divides[] = {"div", "sqrt", NULL};
    static const char *const slow[] = {"gather", "pgather", "scatter", "pscatter", NULL};
    static const char *const floats[] = {"add", "sub",   "mul",  "fm",     "fnm",   "min",
                                         "max", "cvt",   "cmp",  "comi",   "ucomi", "round",
                                         "rnd", "hadd",  "hsub", "dp",     "rcp",   "rsqrt",
                                         "aes", "pmadd", "pmul", "pclmul", NULL};
    const char *name = ZydisMnemonicGetString(mnemonic);
    if (name[0] == 'v')
        name++;
    if (starts_with_any(name, divides))
        return WORK_FLOAT_DIVIDE;
    if (starts_with_any(name, slow))
        return WORK_SLOW;
    return starts_with_any(name, floats) ? WORK_FLOAT : WORK_VECTOR;
}

static bool uses_vector_register(const Decoded *decoded)
{
    for (unsigned i = 0; i < decoded->head.operand_count_visible; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
            continue;
        ZydisRegisterClass class = ZydisRegisterGetClass(operand->reg.value);
        if (class == ZYDIS_REGCLASS_XMM || class == ZYDIS_REGCLASS_YMM ||
            class == ZYDIS_REGCLASS_ZMM)
            return true;
    }
    return false;
}

static Work work_of(const Decoded *decoded)
{
    const ZydisDecodedInstruction *head = &decoded->head;
    if (head->attributes & (ZYDIS_ATTRIB_HAS_LOCK | ZYDIS_ATTRIB_HAS_REP))
        return WORK_SLOW;
    switch (head->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return WORK_PADDING;
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
        return WORK_COMPARE;
    case ZYDIS_MNEMONIC_IMUL:
    case ZYDIS_MNEMONIC_MUL:
    case ZYDIS_MNEMONIC_MULX:
    case ZYDIS_MNEMONIC_CRC32:
    case ZYDIS_MNEMONIC_POPCNT:
    case ZYDIS_MNEMONIC_PDEP:
    case ZYDIS_MNEMONIC_PEXT:
        return WORK_MULTIPLY;
    case ZYDIS_MNEMONIC_DIV:
    case ZYDIS_MNEMONIC_IDIV:
        return head->operand_width == 64 ? WORK_DIVIDE_WIDE : WORK_DIVIDE;
    case ZYDIS_MNEMONIC_XCHG: /* with memory, it locks */
        return decoded->operands[0].type == ZYDIS_OPERAND_TYPE_MEMORY ? WORK_SLOW : WORK_SIMPLE;
    case ZYDIS_MNEMONIC_MFENCE:
    case ZYDIS_MNEMONIC_PAUSE:
    case ZYDIS_MNEMONIC_CPUID:
        return WORK_SLOW;
    default:
        break;
    }
    if (head->meta.category == ZYDIS_CATEGORY_DATAXFER ||
        head->meta.category == ZYDIS_CATEGORY_PUSH || head->meta.category == ZYDIS_CATEGORY_POP)
        return WORK_MOVE;
    return uses_vector_register(decoded) ? vector_work_of(head->mnemonic) : WORK_SIMPLE;
}

static void read_memory_operand(const Decoded *decoded, const ZydisDecodedOperand *operand,
                                uint64_t address, Instruction *instruction)
{
    ZyanU64 absolute;
    bool thread_local =
        operand->mem.segment == ZYDIS_REGISTER_FS || operand->mem.segment == ZYDIS_REGISTER_GS;
    if (!thread_local &&
        ZYAN_SUCCESS(ZydisCalcAbsoluteAddress(&decoded->head, operand, address, &absolute)))
        instruction->memory = absolute;
    instruction->on_stack |=
        operand->mem.base == ZYDIS_REGISTER_RSP || operand->mem.base == ZYDIS_REGISTER_RBP;
    instruction->loads |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ) != 0;
    instruction->stores |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
}

static void read_operands(const Decoded *decoded, uint64_t address, Instruction *instruction)
{
    /* A push's stack access is a hidden operand; a call's is part of the call. */
    unsigned count = instruction->flow == FLOW_NEXT ? decoded->head.operand_count
                                                    : decoded->head.operand_count_visible;
    for (unsigned i = 0; i < count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];
        ZyanU64 absolute;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            read_memory_operand(decoded, operand, address, instruction);
        else if (operand->type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
            continue;
        else if (ZYAN_SUCCESS(
                     ZydisCalcAbsoluteAddress(&decoded->head, operand, address, &absolute)))
            instruction->target = absolute;
        else if (operand->imm.value.u >= LOWEST_ADDRESS && operand->imm.value.u < HIGHEST_ADDRESS)
            instruction->constant = operand->imm.value.u;
    }
}

static InstructionFields fields_of(const ZydisDecodedInstruction *head)
{
    InstructionFields fields = {
        .displacement = {head->raw.disp.offset, head->raw.disp.size / CHAR_BIT},
        .opcode = head->mnemonic,
    };
    OperandField immediate = {head->raw.imm[0].offset, head->raw.imm[0].size / CHAR_BIT};
    if (head->raw.imm[0].is_relative) {
        fields.target = immediate;
    } else {
        fields.immediate = immediate;
        fields.immediate_value = head->raw.imm[0].value.u;
    }
    return fields;
}

Instruction disasm_cpu_decode(const uint8_t *bytes, size_t size, uint64_t address,
                              InstructionFields *fields)
{
    Decoded decoded;
    if (!decode(bytes, size, &decoded)) {
        if (fields)
            *fields = (InstructionFields){0};
        return (Instruction){.length = 1, .flow = FLOW_TRAP};
    }
    Instruction instruction = {
        .length = decoded.head.length,
        .valid = true,
        .flow = flow_of(&decoded.head),
        .work = work_of(&decoded),
    };
    if (instruction.work != WORK_PADDING) /* a long nop has operands that it never touches */
        read_operands(&decoded, address, &instruction);
    if (fields)
        *fields = fields_of(&decoded.head);
    return instruction;
}

static void formatter_init(ZydisFormatter *formatter, DisasmSyntax syntax)
{
    static const struct {
        ZydisFormatterProperty property;
        ZyanUPointer value;
    } properties[] = {
        {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
        {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_SIGNEDNESS, ZYDIS_SIGNEDNESS_AUTO},
    };
    bool intel = syntax == DISASM_INTEL;
    ZydisFormatterInit(formatter, intel ? ZYDIS_FORMATTER_STYLE_INTEL : ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_FORCE_SIZE, intel);
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        ZydisFormatterSetProperty(formatter, properties[i].property, properties[i].value);
}

/* The address that a token spells, if it is one of the instruction's; else 0. */
static uint64_t token_address(const Instruction *instruction, ZydisTokenType type, const char *text)
{
    if (type != ZYDIS_TOKEN_ADDRESS_ABS && type != ZYDIS_TOKEN_IMMEDIATE)
        return 0;
    uint64_t value = g_ascii_strtoull(text + (text[0] == '$'), NULL, 16);
    if (type == ZYDIS_TOKEN_IMMEDIATE)
        return value == instruction->constant ? value : 0;
    return value == instruction->target || value == instruction->memory ? value : 0;
}

/* Zydis writes jnle where the JIT, objdump and perf write jg. */
static void append_mnemonic(GString *text, const char *mnemonic)
{
    static const char *const stems[] = {"j", "set", "cmov"};
    static const char *const conditions[][2] = {
        {"z", "e"}, {"nz", "ne"}, {"nb", "ae"}, {"nbe", "a"}, {"nl", "ge"}, {"nle", "g"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(stems); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(conditions) && g_str_has_prefix(mnemonic, stems[i]);
             j++) {
            if (g_str_equal(mnemonic + strlen(stems[i]), conditions[j][0])) {
                g_string_append_printf(text, "%s%s", stems[i], conditions[j][1]);
                return;
            }
        }
    }
    g_string_append(text, mnemonic);
}

char *disasm_cpu_text(const uint8_t *bytes, size_t size, uint64_t address, DisasmSyntax syntax,
                      DisasmNamer *namer, void *data)
{
    Decoded decoded;
    ZydisFormatter formatter;
    ZydisFormatterTokenConst *token;
    char buffer[512];
    formatter_init(&formatter, syntax);
    if (!decode(bytes, size, &decoded) ||
        !ZYAN_SUCCESS(ZydisFormatterTokenizeInstruction(&formatter, &decoded.head, decoded.operands,
                                                        decoded.head.operand_count_visible, buffer,
                                                        sizeof buffer, address, &token, NULL)))
        return g_strdup_printf("%s 0x%02x", syntax == DISASM_INTEL ? "db" : ".byte", bytes[0]);
    if (decoded.head.mnemonic == ZYDIS_MNEMONIC_NOP)
        return g_strdup("nop");

    Instruction instruction = {.flow = flow_of(&decoded.head)};
    read_operands(&decoded, address, &instruction);
    bool needs_star = syntax == DISASM_ATT && !instruction.target &&
                      (instruction.flow == FLOW_CALL || instruction.flow == FLOW_JUMP);
    GString *text = g_string_new(NULL);
    do {
        ZydisTokenType type;
        ZyanConstCharPointer value;
        ZydisFormatterTokenGetValue(token, &type, &value);
        uint64_t spelled = namer ? token_address(&instruction, type, value) : 0;
        const char *name = spelled ? namer(spelled, data) : NULL;
        if (value[0] == '*' && syntax == DISASM_ATT)
            continue;
        if (name && value[0] == '$')
            g_string_append_c(text, '$');
        if (type == ZYDIS_TOKEN_MNEMONIC)
            append_mnemonic(text, value);
        else
            g_string_append(text, name ? name : value);
        if (needs_star && type == ZYDIS_TOKEN_WHITESPACE) { /* Zydis 4.0 has it only at times */
            g_string_append_c(text, '*');
            needs_star = false;
        }
    } while (ZYAN_SUCCESS(ZydisFormatterTokenNext(&token)));
    return g_string_free(text, false);
}
