/* A method's PGO data: rows that say where in one block of bytes each counter is. */
#pragma once

#include "jit/info.h"

/* A copy that instrumented code no longer writes to, or NULL. Free it. */
uint8_t *profile_copy(const PgoRow *rows, uint32_t row_count, const uint8_t *data);
/* The value of a row that is one counter, and 0 for any other. */
uint64_t profile_count(const PgoRow *row, const uint8_t *data);
