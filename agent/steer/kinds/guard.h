/* From jit/calls.c: the profile that the JIT is about to get for a method, which may be replaced.
 */
#pragma once

#include "jit/info.h"

void guard_adjust_profile(JitInfo *runtime, FunctionId method, const PgoRow *rows,
                          uint32_t row_count, uint8_t **data);
