/* The score is the sum of instruction costs, each weighted by how often its block runs.
 *
 * The JIT lays blocks out by the PGO profile, so the layout itself tells which way a branch mostly
 * goes. Those odds are spread from the entry in one pass. A loop's header runs a fixed number of
 * times for each entry, however many ways out the loop has: variants of one method run the same
 * iterations, and must not score differently because one has an exit less. */
#include "code/perfscore.h"

#define TRIPS 16.0
#define DEEPEST_LOOP 6 /* deeper loops multiply no further */
#define LONGEST_PREHEADER 3
#define ODDS_INTO_LOOP 40.0
#define ODDS_OUT_OF_LINE 0.03
#define ODDS_SKIP 0.4 /* of a forward branch: the JIT makes the likelier side fall through */

#define COST_LOAD 0.5
#define COST_STORE 1.0
#define COST_RELOAD 0.5 /* more for a stack slot in a loop, which was most likely just stored */

/* Cycles on a recent core: between the reciprocal throughput and the latency. */
static const double work_costs[] = {
    [WORK_SIMPLE] = 0.35,      [WORK_PADDING] = 0.15, [WORK_MOVE] = 0.2,
    [WORK_COMPARE] = 0.2,      [WORK_MULTIPLY] = 1.2, [WORK_DIVIDE] = 6.0,
    [WORK_DIVIDE_WIDE] = 11.0, [WORK_VECTOR] = 0.5,   [WORK_FLOAT] = 1.0,
    [WORK_FLOAT_DIVIDE] = 6.0, [WORK_SLOW] = 18.0,
};

static double instruction_cost(const Instruction *instruction, bool in_loop)
{
    double cost = instruction->loads * COST_LOAD + instruction->stores * COST_STORE;
    if (in_loop && instruction->on_stack && instruction->loads)
        cost += COST_RELOAD;
    switch (instruction->flow) {
    case FLOW_CALL:
        return cost + 5.0; /* with the return and a short callee */
    case FLOW_BRANCH:
        return cost + 0.5;
    case FLOW_JUMP:
        return cost + (instruction->target ? 1.0 : 2.0);
    case FLOW_RETURN:
        return cost + 1.0;
    case FLOW_TRAP:
        return 0;
    case FLOW_NEXT:
        break;
    }
    return cost + work_costs[instruction->work];
}

typedef struct {
    const Disasm *disasm;
    uint32_t hot_end; /* the last block of the main path; the JIT puts rare code after it */
    uint32_t *exits;  /* by loop: its edges out that stay on the main path */
    double *entries;  /* by loop: how often it is entered */
    double *weights;  /* by block */
} Spread;

/* The first return, not counting early ones that come before every loop. */
static uint32_t find_hot_end(const Disasm *disasm)
{
    bool past_a_loop = disasm->loop_count == 0;
    for (uint32_t i = 0; i < disasm->block_count; i++) {
        const Block *block = &disasm->blocks[i];
        past_a_loop |= block->loop != DISASM_NONE;
        if (past_a_loop &&
            disasm->instructions[block->first + block->count - 1].flow == FLOW_RETURN)
            return i;
    }
    return DISASM_NONE;
}

static bool goes_out_of_line(const Spread *spread, uint32_t from, uint32_t to)
{
    return from <= spread->hot_end && to > spread->hot_end;
}

/* The outermost loop that an edge leaves, or DISASM_NONE. */
static uint32_t loop_left(const Disasm *disasm, uint32_t from, uint32_t to)
{
    uint32_t left = DISASM_NONE, loop = disasm->blocks[from].loop;
    for (int depth = 0; depth < DEEPEST_LOOP && loop != DISASM_NONE; depth++) {
        if (disasm_loop_contains(disasm, loop, to))
            break;
        left = loop;
        loop = disasm->loops[loop].parent;
    }
    return left;
}

static void count_exits(Spread *spread)
{
    const Disasm *disasm = spread->disasm;
    for (uint32_t from = 0; from < disasm->block_count; from++) {
        const Block *block = &disasm->blocks[from];
        for (uint32_t i = 0; i < block->edge_count; i++) {
            uint32_t to = disasm->edges[block->first_edge + i];
            uint32_t left = loop_left(disasm, from, to);
            if (left != DISASM_NONE && !disasm->blocks[to].throws &&
                !goes_out_of_line(spread, from, to))
                spread->exits[left]++;
        }
    }
}

static bool is_header(const Disasm *disasm, uint32_t block)
{
    uint32_t loop = disasm->blocks[block].loop;
    return loop != DISASM_NONE && disasm->loops[loop].header == block;
}

/* Whether an edge leads straight into a new loop. The JIT tests for an empty loop before some loops
 * and not before others, and that must not change their weight. */
static bool enters_loop(const Disasm *disasm, uint32_t from, uint32_t to)
{
    for (int hops = 0; hops < LONGEST_PREHEADER; hops++) {
        const Block *block = &disasm->blocks[to];
        if (is_header(disasm, to))
            return !disasm_loop_contains(disasm, block->loop, from);
        if (block->edge_count != 1)
            break;
        to = disasm->edges[block->first_edge];
    }
    return false;
}

/* Of an edge that leaves no loop, against the block's other such edges. */
static double edge_odds(const Spread *spread, uint32_t from, uint32_t to)
{
    const Block *block = &spread->disasm->blocks[from];
    if (spread->disasm->blocks[to].throws)
        return 0;
    if (block->is_switch)
        return 1;
    if (goes_out_of_line(spread, from, to))
        return ODDS_OUT_OF_LINE;
    if (enters_loop(spread->disasm, from, to))
        return ODDS_INTO_LOOP;
    return to == block->next ? 1 - ODDS_SKIP : ODDS_SKIP;
}

static double exit_flow(const Spread *spread, uint32_t from, uint32_t to, uint32_t loop)
{
    if (spread->disasm->blocks[to].throws)
        return 0;
    if (goes_out_of_line(spread, from, to))
        return spread->entries[loop] * (spread->exits[loop] ? ODDS_OUT_OF_LINE : 1);
    return spread->entries[loop] / spread->exits[loop];
}

static void spread_from(Spread *spread, uint32_t from)
{
    const Disasm *disasm = spread->disasm;
    const Block *block = &disasm->blocks[from];
    if (block->edge_count == 0)
        return;
    const uint32_t *successors = disasm->edges + block->first_edge;
    double total = 0;
    for (uint32_t i = 0; i < block->edge_count; i++)
        if (loop_left(disasm, from, successors[i]) == DISASM_NONE)
            total += edge_odds(spread, from, successors[i]);
    for (uint32_t i = 0; i < block->edge_count; i++) {
        uint32_t to = successors[i], left = loop_left(disasm, from, to);
        if (is_header(disasm, to) && disasm_loop_contains(disasm, disasm->blocks[to].loop, from))
            continue; /* TRIPS stands for the back edges */
        if (left != DISASM_NONE)
            spread->weights[to] += exit_flow(spread, from, to, left);
        else if (total > 0)
            spread->weights[to] += spread->weights[from] * edge_odds(spread, from, to) / total;
    }
}

double *perfscore_block_weights(const Disasm *disasm)
{
    g_autofree uint32_t *exits = g_new0(uint32_t, disasm->loop_count);
    g_autofree double *entries = g_new0(double, disasm->loop_count);
    double *weights = g_new0(double, disasm->block_count + 1);
    Spread spread = {disasm, find_hot_end(disasm), exits, entries, weights};
    count_exits(&spread);
    weights[0] = 1;
    for (uint32_t i = 0; i < disasm->block_count; i++) {
        uint32_t block = disasm->order[i], loop = disasm->blocks[block].loop;
        if (is_header(disasm, block)) {
            entries[loop] = weights[block];
            if (disasm->loops[loop].depth <= DEEPEST_LOOP)
                weights[block] *= TRIPS;
        }
        spread_from(&spread, block);
    }
    return weights;
}

double perfscore_compute(const Disasm *disasm)
{
    g_autofree double *weights = perfscore_block_weights(disasm);
    double score = 0;
    for (uint32_t i = 0; i < disasm->instruction_count; i++) {
        const Instruction *instruction = &disasm->instructions[i];
        bool in_loop = disasm->blocks[instruction->block].loop != DISASM_NONE;
        score += weights[instruction->block] * instruction_cost(instruction, in_loop);
    }
    return score;
}
