/* An estimate of the cycles that one call of a method takes, from its machine code alone.
 * It is not the PerfScore of a checked JIT, and it is only comparable between variants of one
 * method. docs/internals/perfscore.md gives the method. */
#pragma once

#include "code/disasm.h"

/* How often each block runs in one call. The caller frees the array. */
double *perfscore_block_weights(const Disasm *disasm);

double perfscore_compute(const Disasm *disasm);
