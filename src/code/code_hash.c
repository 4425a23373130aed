/* Each value that changes from process to process is replaced by its rank of first appearance.
 * Masking too much could only hide a difference, never invent one. */
#include "code/code_hash.h"

#include "code/disasm_cpu.h"

#include <string.h>

static Instruction fields_at(const Disasm *disasm, uint32_t index, InstructionFields *fields)
{
    uint32_t offset = disasm->instructions[index].offset;
    return disasm_cpu_decode(disasm->bytes + offset, disasm->size - offset,
                             disasm->address + offset, fields);
}

/* A method with stackalloc ends by comparing a stack slot with the process's cookie and branching
 * over a lone call. A wide cookie is loaded by the instruction before. */
static uint64_t cookie_checked_at(const Disasm *disasm, uint32_t index)
{
    const Instruction *check = &disasm->instructions[index];
    if (check->work != WORK_COMPARE || !check->on_stack || check[1].flow != FLOW_BRANCH ||
        check[2].flow != FLOW_CALL || check[1].target_index != index + 3)
        return 0;
    InstructionFields fields;
    fields_at(disasm, index, &fields);
    if (fields.immediate.size == 0)
        fields_at(disasm, index - 1, &fields);
    return fields.immediate_value > UINT16_MAX ? fields.immediate_value : 0;
}

static uint64_t cookie_find(const Disasm *disasm)
{
    uint64_t cookie = 0;
    for (uint32_t i = 1; !cookie && i + 3 < disasm->instruction_count; i++)
        cookie = cookie_checked_at(disasm, i);
    return cookie;
}

static void mask(uint8_t *bytes, OperandField field, uint64_t value, GHashTable *ranks)
{
    uint64_t rank = GPOINTER_TO_SIZE(g_hash_table_lookup(ranks, GSIZE_TO_POINTER(value)));
    if (!rank) {
        rank = g_hash_table_size(ranks) + 1;
        g_hash_table_insert(ranks, GSIZE_TO_POINTER(value), GSIZE_TO_POINTER(rank));
    }
    memcpy(bytes + field.offset, &rank, MIN(field.size, sizeof rank));
}

static bool lies_outside(const Disasm *disasm, uint64_t address)
{
    return address && address - disasm->address >= disasm->size;
}

static uint64_t finish(GChecksum *checksum)
{
    char digits[2 * sizeof(uint64_t) + 1];
    g_strlcpy(digits, g_checksum_get_string(checksum), sizeof digits);
    return g_ascii_strtoull(digits, NULL, 16);
}

uint64_t code_hash(const Disasm *disasm)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GHashTable) ranks = g_hash_table_new(NULL, NULL);
    uint64_t cookie = cookie_find(disasm);
    for (uint32_t i = 0; i < disasm->instruction_count; i++) {
        InstructionFields fields;
        Instruction instruction = fields_at(disasm, i, &fields);
        uint8_t bytes[DISASM_MAX_LENGTH];
        memcpy(bytes, disasm->bytes + disasm->instructions[i].offset, instruction.length);
        if (lies_outside(disasm, instruction.target))
            mask(bytes, fields.target, instruction.target, ranks);
        if (lies_outside(disasm, instruction.memory))
            mask(bytes, fields.displacement, instruction.memory, ranks);
        if (instruction.constant || (cookie && fields.immediate_value == cookie))
            mask(bytes, fields.immediate, fields.immediate_value, ranks);
        g_checksum_update(checksum, bytes, instruction.length);
    }
    return finish(checksum);
}

uint64_t code_hash_shape(const Disasm *disasm)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    for (uint32_t i = 0; i < disasm->instruction_count; i++) {
        InstructionFields fields;
        Instruction instruction = fields_at(disasm, i, &fields);
        if (instruction.work == WORK_PADDING)
            continue;
        uint32_t target = disasm->instructions[i].target_index;
        const uint32_t shape[] = {
            instruction.flow == FLOW_BRANCH ? 0 : fields.opcode,
            instruction.loads,
            instruction.stores,
            target == DISASM_NONE ? target : disasm->instructions[target].block,
        };
        g_checksum_update(checksum, (const guchar *)shape, sizeof shape);
    }
    return finish(checksum);
}
