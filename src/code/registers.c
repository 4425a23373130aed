/* Constant propagation over the blocks: a register is known where all paths agree on it. */
#include "code/registers.h"

#include "code/registers_cpu.h"

enum {
    MAX_PASSES = 64 /* one more than the deepest nest of loops is enough */
};

/* Marks a value that stands for what a cell holds. An offset from that is not another cell. */
#define LOADED (UINT64_C(1) << 63)

typedef struct {
    bool reached;
    uint64_t values[REGISTER_COUNT]; /* 0 if unknown */
} State;

static uint64_t sum_value(const State *state, RegisterSum sum)
{
    if (sum.base == REGISTER_NONE)
        return sum.addend;
    uint64_t base = state->values[sum.base];
    return base && !(base & LOADED && sum.addend) ? base + sum.addend : 0;
}

static uint64_t state_step(State *state, const RegisterEffect *effect)
{
    uint64_t used = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(effect->uses) && !used; i++)
        if (effect->uses[i].base != REGISTER_NONE)
            used = sum_value(state, effect->uses[i]) & ~LOADED;

    uint64_t value = effect->sets == REGISTER_NONE ? 0 : sum_value(state, effect->value);
    if (value && effect->loads)
        value |= LOADED;
    for (int number = 0; number < REGISTER_COUNT; number++)
        if (effect->clobbers >> number & 1)
            state->values[number] = number == effect->sets ? value : 0;
    return used;
}

/* Returns whether the block's entry state changed. */
static bool state_flow(const State *from, State *to)
{
    if (!to->reached) {
        *to = *from;
        return true;
    }
    bool changed = false;
    for (int number = 0; number < REGISTER_COUNT; number++) {
        if (to->values[number] && to->values[number] != from->values[number]) {
            to->values[number] = 0;
            changed = true;
        }
    }
    return changed;
}

static bool run_pass(const Disasm *disasm, const RegisterEffect *effects, State *entries,
                     uint64_t *addresses)
{
    bool changed = false;
    for (uint32_t position = 0; position < disasm->block_count; position++) {
        const Block *block = &disasm->blocks[disasm->order[position]];
        /* What nothing has led to by its turn is an entry, or padding before an aligned loop. */
        if (!entries[disasm->order[position]].reached &&
            disasm->instructions[block->first].work == WORK_PADDING && block->first > 0)
            continue;
        entries[disasm->order[position]].reached = true;
        State state = entries[disasm->order[position]];
        for (uint32_t i = block->first; i < block->first + block->count; i++)
            addresses[i] = state_step(&state, &effects[i]);
        for (uint32_t i = block->first_edge; i < block->first_edge + block->edge_count; i++)
            changed |= state_flow(&state, &entries[disasm->edges[i]]);
    }
    return changed;
}

uint64_t *registers_find_addresses(const Disasm *disasm)
{
    g_autofree RegisterEffect *effects = g_new(RegisterEffect, disasm->instruction_count);
    for (uint32_t i = 0; i < disasm->instruction_count; i++)
        effects[i] = registers_cpu_effect(disasm, i);
    g_autofree State *entries = g_new0(State, disasm->block_count);

    g_autofree uint64_t *addresses = g_new0(uint64_t, disasm->instruction_count);
    for (int pass = 0; pass < MAX_PASSES; pass++)
        if (!run_pass(disasm, effects, entries, addresses))
            return g_steal_pointer(&addresses);
    return g_new0(uint64_t, disasm->instruction_count);
}
