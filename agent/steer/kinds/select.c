/* Conditional moves in loops. The JIT has already found the branch safe to convert when it asks
 * whether it is in a loop (jit/loop_test.h), so only its guess at the profit is overruled.
 *
 * A branch that computes a reference is never converted: the side not taken may be one that the
 * collector must not see. Nor is one whose blocks cannot be read. */
#include "agent.h"
#include "jit/loop_test.h"
#include "steer/copies.h"
#include "steer/position.h"

#include <string.h>

enum {
    MAX_BLOCKS = 4, /* on each side of the branch: the JIT's own limit */
    MAX_NODES = 256,
};

typedef struct {
    unsigned count;
    SelectReport branches[STEERING_MAX_SITES];
} SelectState;

static LoopTest loop_test;

static bool edge_read(uintptr_t block, unsigned at, JitEdge *edge)
{
    return memory_read(memory_read_pointer(block + at), edge, sizeof *edge) && edge->from == block;
}

static bool block_has_only_numbers(uintptr_t block, unsigned *nodes)
{
    JitStatement statement = {.next = memory_read_pointer(block + steer.layout->statements_at)};
    while (statement.next) {
        if (!memory_read(statement.next, &statement, sizeof statement) || !statement.first)
            return false;
        for (JitNode node = {.next = statement.first}; node.next;)
            if (++*nodes > MAX_NODES || !memory_read(node.next, &node, sizeof node) ||
                node.type == JIT_TYPE_REF || node.type == JIT_TYPE_BYREF)
                return false;
    }
    return true;
}

static bool side_has_only_numbers(JitEdge edge, uintptr_t join)
{
    for (unsigned blocks = 0, nodes = 0; edge.to != join; blocks++)
        if (blocks == MAX_BLOCKS || !block_has_only_numbers(edge.to, &nodes) ||
            !edge_read(edge.to, steer.layout->edges_at, &edge))
            return false;
    return true;
}

/* A branch is named by where its test is. Copies of one, as in a cloned loop, share the name. */
static bool branch_read(const Compile *compile, uintptr_t block, uintptr_t join,
                        SelectReport *branch)
{
    JitEdge taken, not_taken;
    JitStatement first;
    Position position;
    if (!edge_read(block, steer.layout->edges_at, &taken) ||
        !edge_read(block, steer.layout->edges_at + sizeof(uintptr_t), &not_taken) ||
        !side_has_only_numbers(taken, join) || !side_has_only_numbers(not_taken, join) ||
        !memory_read(memory_read_pointer(block + steer.layout->statements_at), &first,
                     sizeof first) ||
        !position_read(first.previous, &position))
        return false;
    if (position.outer == UINT32_MAX)
        position.outer = position_guess(first.previous, block);
    *branch = (SelectReport){
        .id = steering_hash(STEERING_HASH_SEED, &position, sizeof position),
        .il_offset = position.outer < compile->method->il_size ? (int32_t)position.outer : -1,
        .in_inlinee = position.depth > 0,
        .rarer = taken.likelihood < not_taken.likelihood ? taken.likelihood : not_taken.likelihood,
    };
    return true;
}

static void branch_note(SelectState *state, const SelectReport *branch)
{
    unsigned at = 0;
    while (at < state->count && state->branches[at].id != branch->id)
        at++;
    if (at == STEERING_MAX_SITES ||
        (at < state->count && state->branches[at].weight > branch->weight))
        return;
    state->count += at == state->count;
    state->branches[at] = *branch;
}

static bool branch_converts(Compile *compile, uintptr_t block, uintptr_t join, double weight)
{
    const Rule *rule = compile->match.rule;
    SelectReport branch;
    if (!branch_read(compile, block, join, &branch))
        return false;
    for (size_t i = 0; i < rule->change_count; i++) {
        const Change *change = &rule->changes[i];
        if (change->kind == DECISION_SELECT &&
            (strcmp(change->subject, "all") == 0 || change->id == branch.id))
            branch.converted = compile->met[i] = true;
    }
    branch.weight = weight;
    branch_note(compile->states[DECISION_SELECT], &branch);
    return branch.converted;
}

/* Only a copy of the JIT calls this, and a copy only compiles for a rule. */
static uint32_t on_loop_test(uintptr_t compiler, uintptr_t join, uintptr_t block, uintptr_t extra,
                             uintptr_t budget, double weight)
{
    const uint8_t no_loop = steer.layout->unreachable;
    Compile *compile = compile_current();
    if (!compile || !compile->copy)
        return !no_loop;
    JitReaches *reaches = (JitReaches *)(copy_image(compile->copy)->code.start + loop_test.reaches);
    bool in_loop = weight > JIT_LOOP_WEIGHT ||
                   (uint8_t)reaches(compiler, join, block, extra, budget) != no_loop;
    return !in_loop || branch_converts(compile, block, join, weight) ? no_loop : !no_loop;
}

static void select_prepare(void)
{
    const char *version = steer.image.version;
    if (steer.layout && !steer.layout->statements_at)
        jit_give_up(DECISION_SELECT,
                    "Conditional moves cannot be varied on .NET %s: that needs .NET 9 or later.",
                    version);
    else if (!steer.layout || !loop_test_find(&steer.image, &loop_test))
        jit_give_up(DECISION_SELECT,
                    "This build of the .NET %s JIT tests for loops in an unknown way, so its "
                    "conditional moves cannot be varied.",
                    version);
}

static void select_probe(void)
{
    if (!(agent.watch & WATCH_NO_KNOBS) && !copy_first())
        jit_give_up(DECISION_SELECT, NO_COPY);
}

/* A trial needs the copy even to learn what is on offer. */
static bool select_needs_copy(const Rule *rule)
{
    return !rule->spares_copy || rule_has(rule, DECISION_SELECT);
}

static void select_begin(Compile *compile)
{
    if (compile->copy && select_needs_copy(compile->match.rule) && !jit_obstacle(DECISION_SELECT) &&
        !loop_test_replace(copy_image(compile->copy), &loop_test, on_loop_test))
        jit_give_up(DECISION_SELECT, NO_REWRITING);
}

static bool select_judge(const Compile *compile, size_t index, Writer *why_not)
{
    if (!compile->met[index])
        writer_format(why_not, "No branch in a loop matches select:%s.",
                      compile->match.rule->changes[index].subject);
    return compile->met[index];
}

static void select_report(const Compile *compile, Writer *out)
{
    SelectState *state = compile->states[DECISION_SELECT];
    for (unsigned i = 0; i < state->count; i++)
        select_report_lay_out(&(Codec){.out = out}, &state->branches[i]);
}

const KindHooks select_hooks = {sizeof(SelectState),    .prepare = select_prepare,
                                .probe = select_probe,  .needs_copy = select_needs_copy,
                                .begin = select_begin,  .judge = select_judge,
                                .report = select_report};
