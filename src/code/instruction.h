/* Machine code as plain data: instructions, the blocks that they form, and the loops among those.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#define DISASM_NONE UINT32_MAX                   /* in place of any index */
#define DISASM_MAX_CODE_SIZE (16u * 1024 * 1024) /* the JIT stops optimising far below this */

typedef enum {
    DISASM_INTEL,
    DISASM_ATT,
} DisasmSyntax;

typedef enum {
    FLOW_NEXT,   /* falls through */
    FLOW_CALL,   /* falls through once the callee returns */
    FLOW_BRANCH, /* conditional */
    FLOW_JUMP,   /* within the method, through a table, or a tail call */
    FLOW_RETURN,
    FLOW_TRAP, /* int3, ud2, or bytes that do not decode */
} Flow;

/* What an instruction asks of the CPU, apart from its loads and stores. */
typedef enum {
    WORK_SIMPLE,
    WORK_PADDING,
    WORK_MOVE,
    WORK_COMPARE,
    WORK_MULTIPLY,
    WORK_DIVIDE,
    WORK_DIVIDE_WIDE,
    WORK_VECTOR,
    WORK_FLOAT,
    WORK_FLOAT_DIVIDE,
    WORK_SLOW, /* atomics, fences, string instructions, gathers */
} Work;

typedef struct {
    uint32_t offset;
    uint8_t length;
    bool valid;
    bool loads, stores;
    bool on_stack; /* its memory operand is relative to the stack or frame pointer */
    Flow flow;
    Work work;
    uint64_t target;       /* where a direct call, jump or branch goes; else 0 */
    uint64_t memory;       /* an absolute or ip-relative operand's address (a cell, data); else 0 */
    uint64_t constant;     /* an immediate that may be an address (a method table); else 0 */
    uint32_t target_index; /* the instruction at `target` when that is in this code */
    uint32_t block;
} Instruction;

typedef struct {
    uint32_t first, count;           /* instructions */
    uint32_t next;                   /* the block that it falls into */
    uint32_t taken;                  /* the block that its branch or jump goes to */
    uint32_t first_edge, edge_count; /* in Disasm.edges: `next`, `taken`, or a switch's cases */
    uint32_t loop;                   /* the innermost loop around it */
    bool is_target;                  /* something jumps here */
    bool is_switch;                  /* ends in a jump through a table */
    bool throws;                     /* ends in a trap or in a call that does not return */
} Block;

typedef struct {
    uint32_t header;      /* block */
    uint32_t parent;      /* loop */
    uint32_t depth;       /* 1 for an outermost loop */
    uint32_t first, last; /* its lowest and highest block; blocks between may lie outside it */
} Loop;

/* Read-only. Blocks are in address order; a loop comes before the loops around it. */
typedef struct {
    uint64_t address;
    uint8_t *bytes;
    uint32_t size;
    Instruction *instructions;
    uint32_t instruction_count;
    Block *blocks;
    uint32_t block_count;
    uint32_t *edges; /* successor blocks */
    uint32_t edge_count;
    Loop *loops;
    uint32_t loop_count;
    uint32_t *order; /* the blocks, each before its successors except along a loop's back edge */
} Disasm;

/* Gives the text that stands for an instruction's `target`, `memory` or `constant`, or NULL to
 * leave the number. The text is copied at once. */
typedef const char *DisasmNamer(uint64_t address, void *data);
