/* Sweeps code into instructions and cuts those into blocks. disasm_loops.c does the rest. */
#include "code/disasm.h"

#include "code/disasm_cpu.h"
#include "code/disasm_loops.h"
#include "host/error.h"
#include "host/order.h"

static void sweep(Disasm *disasm)
{
    GArray *instructions = g_array_sized_new(false, false, sizeof(Instruction), disasm->size / 4);
    for (uint32_t offset = 0; offset < disasm->size;) {
        Instruction instruction = disasm_cpu_decode(disasm->bytes + offset, disasm->size - offset,
                                                    disasm->address + offset, NULL);
        instruction.offset = offset;
        offset += instruction.length;
        g_array_append_val(instructions, instruction);
    }
    disasm->instruction_count = instructions->len;
    disasm->instructions = (Instruction *)(void *)g_array_free(instructions, false);
}

static void resolve_targets(Disasm *disasm)
{
    for (uint32_t i = 0; i < disasm->instruction_count; i++) {
        Instruction *instruction = &disasm->instructions[i];
        uint64_t offset = instruction->target - disasm->address;
        uint32_t found = instruction->target ? disasm_find(disasm, offset) : DISASM_NONE;
        bool exact = found != DISASM_NONE && disasm->instructions[found].offset == offset;
        instruction->target_index = exact ? found : DISASM_NONE;
    }
}

static bool ends_block(const Instruction *instruction)
{
    return instruction->flow != FLOW_NEXT && instruction->flow != FLOW_CALL;
}

static void cut_blocks(Disasm *disasm)
{
    g_autofree bool *targeted = g_new0(bool, disasm->instruction_count);
    for (uint32_t i = 0; i < disasm->instruction_count; i++)
        if (disasm->instructions[i].target_index != DISASM_NONE)
            targeted[disasm->instructions[i].target_index] = true;

    GArray *blocks = g_array_new(false, false, sizeof(Block));
    for (uint32_t i = 0; i < disasm->instruction_count; i++) {
        if (i == 0 || targeted[i] || ends_block(&disasm->instructions[i - 1])) {
            Block block = {.first = i, .loop = DISASM_NONE, .is_target = targeted[i]};
            g_array_append_val(blocks, block);
        }
        disasm->instructions[i].block = blocks->len - 1;
        g_array_index(blocks, Block, blocks->len - 1).count++;
    }
    disasm->block_count = blocks->len;
    disasm->blocks = (Block *)(void *)g_array_free(blocks, false);
}

/* The JIT's switch adds a table entry to a base address just before it jumps through a register.
 * A tail call through a register follows an epilog instead. */
static bool ends_in_switch(const Disasm *disasm, const Block *block)
{
    const Instruction *last = &disasm->instructions[block->first + block->count - 1];
    if (last->flow != FLOW_JUMP || last->target || last->loads || block->count < 3)
        return false;
    return last[-1].work == WORK_SIMPLE && last[-2].memory - disasm->address < disasm->size;
}

static void link_block(Disasm *disasm, uint32_t index)
{
    Block *block = &disasm->blocks[index];
    const Instruction *last = &disasm->instructions[block->first + block->count - 1];
    bool falls = !ends_block(last) || last->flow == FLOW_BRANCH;
    bool jumps = ends_block(last) && last->target_index != DISASM_NONE;
    bool is_last = index + 1 == disasm->block_count;
    block->next = falls && !is_last ? index + 1 : DISASM_NONE;
    block->taken = jumps ? disasm->instructions[last->target_index].block : DISASM_NONE;
    block->throws = last->flow == FLOW_TRAP || (last->flow == FLOW_CALL && is_last);
    block->is_switch = ends_in_switch(disasm, block);
}

static bool is_switch_case(const Disasm *disasm, uint32_t index)
{
    const Block *block = &disasm->blocks[index];
    const Instruction *first = &disasm->instructions[block->first];
    bool filler = first->work == WORK_PADDING || first->flow == FLOW_TRAP;
    return !filler && !block->is_target && block[-1].next != index;
}

static void list_edges(Disasm *disasm)
{
    GArray *edges = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t i = 0; i < disasm->block_count; i++) {
        Block *block = &disasm->blocks[i];
        block->first_edge = edges->len;
        if (block->next != DISASM_NONE)
            g_array_append_val(edges, block->next);
        if (block->taken != DISASM_NONE && block->taken != block->next)
            g_array_append_val(edges, block->taken);
        for (uint32_t later = i + 1; block->is_switch && later < disasm->block_count; later++) {
            if (is_switch_case(disasm, later))
                g_array_append_val(edges, later);
            if (disasm->blocks[later].is_switch)
                break;
        }
        block->edge_count = edges->len - block->first_edge;
    }
    disasm->edge_count = edges->len;
    disasm->edges = (uint32_t *)(void *)g_array_free(edges, false);
}

Disasm *disasm_new(const uint8_t *bytes, size_t size, uint64_t address, GError **error)
{
    if (!disasm_cpu_check(error))
        return NULL;
    if (size > DISASM_MAX_CODE_SIZE) {
        error_set(error, JITSCOPE_ERROR_UNAVAILABLE,
                  "cannot disassemble %zu bytes of code: the limit for one method is %u", size,
                  DISASM_MAX_CODE_SIZE);
        return NULL;
    }
    Disasm *disasm = g_new0(Disasm, 1);
    disasm->address = address;
    disasm->bytes = g_memdup2(bytes, size);
    disasm->size = (uint32_t)size;
    sweep(disasm);
    resolve_targets(disasm);
    cut_blocks(disasm);
    for (uint32_t i = 0; i < disasm->block_count; i++)
        link_block(disasm, i);
    list_edges(disasm);
    disasm_find_loops(disasm);
    return disasm;
}

void disasm_free(Disasm *disasm)
{
    if (!disasm)
        return;
    g_free(disasm->bytes);
    g_free(disasm->instructions);
    g_free(disasm->blocks);
    g_free(disasm->edges);
    g_free(disasm->loops);
    g_free(disasm->order);
    g_free(disasm);
}

uint32_t disasm_find(const Disasm *disasm, uint64_t offset)
{
    if (offset >= disasm->size)
        return DISASM_NONE;
    return COUNT_WHILE(disasm->instruction_count, i, disasm->instructions[i].offset <= offset) - 1;
}

bool disasm_loop_contains(const Disasm *disasm, uint32_t loop, uint32_t block)
{
    uint32_t around = disasm->blocks[block].loop;
    while (around < loop)
        around = disasm->loops[around].parent;
    return around == loop;
}

char *disasm_text(const Disasm *disasm, uint32_t index, DisasmSyntax syntax, DisasmNamer *namer,
                  void *data)
{
    const Instruction *instruction = &disasm->instructions[index];
    return disasm_cpu_text(disasm->bytes + instruction->offset, disasm->size - instruction->offset,
                           disasm->address + instruction->offset, syntax, namer, data);
}
