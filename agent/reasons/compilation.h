/* What the JIT and the runtime say to each other about one compilation: why calls were not
 * inlined, which receivers the profile saw, and whether the tier was changed. The compiling thread
 * keeps it, and sends it behind the CODE. Without WATCH_REASONS each of these returns at once. */
#pragma once

#include "jit/info.h"

/* From the runtime's callbacks. `code` is the address of the result, or 0 if none was told. */
void compilation_begin(FunctionId function);
void compilation_end(FunctionId function, uint64_t code);

/* From the JIT's calls, during the compilation of `root`. */
void compilation_hear_flags(FunctionId root, uint64_t jit_flags);
void compilation_hear_attributes(FunctionId root, uint32_t attributes);
void compilation_hear_inline(FunctionId root, FunctionId callee, int32_t result,
                             const char *reason);
void compilation_hear_profile(FunctionId root, FunctionId method, const PgoRow *rows,
                              uint32_t row_count, const uint8_t *data);
