/* Where one of the JIT's statements comes from, in terms that the profile does not move. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Unsigned, so that a statement without a position sorts last. */
typedef struct {
    uint32_t outer; /* IL offset in the steered method */
    uint32_t depth; /* of inlining */
    uint32_t inner; /* IL offset in the innermost inlinee */
} Position;

/* False if the statement cannot be read. */
bool position_read(uintptr_t address, Position *position);
/* For a statement of this block that has no `outer`: the nearest before it. */
uint32_t position_guess(uintptr_t address, uintptr_t block);
