/* Compiling a method again that skipped the tiers, and so was optimised before its statics had
 * values and with no profile. Its first code is the JIT's own. A while later the agent asks the
 * runtime for more: final code at once, or first code that counts and then code from those counts.

 *
 * The reverse is for a method that would run as OSR code, which starts in the middle of a loop and
 * knows nothing of what came before it: its first code is optimised and final. */
#pragma once

#include "jit/info.h"

/* From jit/calls.c. This one says whether the runtime must be told that the code is final. */
bool recompile_adjust_flags(JitInfo *runtime, uint64_t *flags);
/* These two say whether they have answered in the runtime's place. The first may answer that there
 * is no profile, with no data. */
bool recompile_give_profile(JitInfo *runtime, FunctionId method, PgoRow **rows, uint32_t *row_count,
                            uint8_t **data);
bool recompile_give_counters(JitInfo *runtime, FunctionId method, PgoRow *rows, uint32_t row_count,
                             uint8_t **data);

/* For the worker: when to call the next, or 0; and a method that is due to be compiled again. */
uint64_t recompile_deadline_ns(void);
bool recompile_take_due(ModuleId *module, Token *token);
