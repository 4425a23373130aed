/* The compiling threads' side of `reprofile`. The runtime wants a recompiled method to start at
 * Tier0, where its tiering delay can hold it for good. The JIT is told to optimise instead, with
 * counters or from them, and the runtime that the code is final. */
#pragma once

#include "jit/hook.h"

/* From the runtime's callbacks. */
void renew_compilation_started(FunctionId function, bool is_rejit);
void renew_compilation_finished(FunctionId function, uint64_t rejit_id);
bool renew_allows_inline(FunctionId callee);

/* From the JIT's calls. This one comes first, and says whether it changed the flags. */
bool renew_adjust_flags(JitCompilation *compilation, uint64_t *flags);
/* Takes the runtime's answer, and returns the one to give. */
HResult renew_adjust_profile(const JitCompilation *compilation, HResult result, FunctionId method,
                             PgoRow **rows, uint32_t *row_count, uint8_t **data, PgoSource *source);
/* Only for a compilation whose step is RENEW_INSTRUMENTED. */
HResult renew_allocate_profile(const JitCompilation *compilation, FunctionId method, PgoRow *rows,
                               uint32_t row_count, uint8_t **data);

/* The runtime calls all such code FullOpts. This gives it its true tier, and notes its address. */
void renew_amend_code(CodeMessage *code);
/* Whether that body was replaced many renewals ago. The runtime never frees one, and takes ever
 * longer to say anything about it. */
bool renew_has_outdated(FunctionId function, uint64_t address);
