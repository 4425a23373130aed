/* The insides of a release JIT, as far as steering reads them. None of this is a supported
 * interface. The structs hold for every known version, and JitLayout has what differs; each names
 * its counterpart in src/coreclr/jit of dotnet/runtime. docs/internals/decisions.md says how to add
 * a version. */
#pragma once

#include "jit/info.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    JIT_MAX_CANDIDATES = 64
};

/* CSE_HeuristicCommon's virtual methods (optcse.h). */
typedef struct {
    uintptr_t initialize, sort_candidates, promotion_check, perform_cse, cleanup, consider_tree,
        adjust_heuristic, name, consider_candidates;
} HeuristicMethods;

/* CSE_HeuristicCommon. The table has every candidate of one pass, in the order of their turns. */
typedef struct {
    const HeuristicMethods *methods;
    uintptr_t compiler;
    uint32_t added;
    uintptr_t table;
    uint64_t table_bytes;
} JitHeuristic;

/* CSE_Candidate: one turn of one descriptor. */
typedef struct {
    uintptr_t heuristic, descriptor;
    uint32_t number;
    double def_weight, use_weight;
    uint32_t cost, size;
} JitCandidate;

/* CSEdsc: an expression that occurs more than once. */
typedef struct {
    uintptr_t next_in_bucket, hash_key, constant;
    uint32_t constant_number, number;
    uint16_t defs, uses;
    double def_weight, use_weight;
} JitDescriptor;

/* treeStmtLst */
typedef struct {
    uintptr_t next, tree, statement, block;
} JitOccurrence;

/* Statement (gentree.h) */
typedef struct {
    uintptr_t root, first, last, next, previous;
    uintptr_t inline_context;
    int32_t il_offset; /* negative in a statement that the JIT made up */
} JitStatement;

/* BasicBlock (block.h) */
enum {
    JIT_BLOCK_IL_OFFSET_AT = 152
};

/* FlowEdge (block.h) */
typedef struct {
    uintptr_t next, from, to;
    double likelihood;
} JitEdge;

/* InlineContext (inline.h). The steered method's own has no parent. */
typedef struct {
    uintptr_t strategy, parent;
} JitInlineContext;

/* GenTree. Nodes are threaded in the order of execution, so a node's last operand precedes it. */
typedef struct {
    uint8_t kind, type;
    int8_t candidate; /* its number, negative at a def, or 0 */
    uint8_t unused[13];
    uint64_t value_numbers;
    uintptr_t next, previous;
    union {
        struct {
            uintptr_t first, second;
        };
        struct {
            uintptr_t stored;
            uint32_t local;
        };
        int64_t integer;
        double real;
    };
} JitNode;

/* var_types (typelist.h) */
enum {
    JIT_TYPE_INT = 6,
    JIT_TYPE_LONG = 8,
    JIT_TYPE_FLOAT = 10,
    JIT_TYPE_DOUBLE,
    JIT_TYPE_REF,
    JIT_TYPE_BYREF
};

/* genTreeOps (gtlist.h): those that differ between versions, and the first of each run. */
enum {
    JIT_LOCAL = 3,
    JIT_LOCAL_FIELD,
    JIT_STORE_LOCAL
};

typedef struct {
    uint8_t integer, real, vector;
    uint8_t complement, negate, cast;
    uint8_t load, array_length, array_address;
    uint8_t add; /* then SUB, MUL and the other binary operators up to GT */
    uint8_t comma, intrinsic, call;
} JitOperators;

typedef struct {
    unsigned major;
    bool wide_settings;      /* it asks its host for settings in UTF-16 */
    bool has_heuristic;      /* without, the rest is unset */
    unsigned occurrences_at; /* in a descriptor: the first JitOccurrence, or a pointer to it */
    bool occurrences_embedded;
    unsigned call_site_at;  /* in an InlineContext: the IL offset of the statement that calls */
    unsigned statements_at; /* in a BasicBlock: its first JitStatement */
    unsigned edges_at;      /* likewise: the JitEdge that it takes, and then any that it does not */
    uint8_t unreachable;    /* what JitReaches answers for no */
    JitOperators operators;
} JitLayout;

/* NULL for a version that has not been examined. */
const JitLayout *jit_layout_find(unsigned major);
