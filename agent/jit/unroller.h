/* The JIT unrolls a loop of known length fully if it has at most four rounds and is small
 * (Compiler::optTryUnrollLoop). No setting of a release build moves those limits. They are found
 * by their machine code, and changed in a copy of the JIT. Each CPU has its own file. */
#pragma once

#include "jit/image.h"

/* What the runtime's own stress tests go up to. */
enum {
    UNROLL_MOST_ROUNDS = 100,
    UNROLL_MOST_SIZE = 1200
};

/* Where the limits are in the JIT's code: all but `start` from there. */
typedef struct {
    size_t start, simple_rounds, size;
} Unroller;

/* False unless exactly one place is as expected. */
bool unroller_find(const JitImage *image, Unroller *unroller);
/* Only for a copy that no other thread is running. With 0 rounds, it is as the original again. */
bool unroller_set(const JitImage *copy, const JitImage *original, const Unroller *unroller,
                  unsigned rounds);
