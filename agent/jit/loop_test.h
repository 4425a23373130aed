/* The JIT turns a simple branch into a conditional move unless it is in a loop, and no setting says
 * otherwise. Its test for a loop is "the block runs more than once a call, or can reach itself"
 * (ifconversion.cpp). That is found by its machine code, and in a copy of the JIT it can be
 * replaced by a call of ours. Each CPU has its own file. */
#pragma once

#include "jit/image.h"

/* Compiler::optReachable, or in .NET 11 optReachableWithBudget. */
typedef uint32_t JitReaches(uintptr_t compiler, uintptr_t from, uintptr_t to, uintptr_t extra,
                            uintptr_t budget);
/* Takes its place, and is also given the weight of `to`, which the JIT then no longer tests. */
typedef uint32_t LoopTestHook(uintptr_t compiler, uintptr_t from, uintptr_t to, uintptr_t extra,
                              uintptr_t budget, double weight);

#define JIT_LOOP_WEIGHT 105.0 /* a block that runs once a call weighs 100 */

/* Offsets in the JIT's code. */
typedef struct {
    size_t comparison, call, reaches;
} LoopTest;

/* False unless exactly one place is as expected. */
bool loop_test_find(const JitImage *image, LoopTest *test);
/* Only for a copy that no thread is running. It may be repeated. */
bool loop_test_replace(const JitImage *copy, const LoopTest *test, LoopTestHook *hook);
