/* A tree of the JIT's, written much as its source was: "this.from[loc1 * this.width + 1]".
 * Locals are "locN", by their number in the IL, since only the PDB has their names. */
#pragma once

#include "steer/state.h"

/* Returns a hash of the tree's shape, without what differs between processes, such as addresses. */
uint32_t expression_write(Writer *out, uintptr_t tree, const Compile *compile);
