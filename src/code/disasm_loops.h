/* The last stage of disasm_new. */
#pragma once

#include "code/instruction.h"

/* Fills in `order`, `loops` and each block's loop from the edges. */
void disasm_find_loops(Disasm *disasm);
