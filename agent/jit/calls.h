/* The JIT's calls to the runtime. Each compilation's ICorJitInfo is given a copy of its table, in
 * which a few methods are ours. Those only hand over to other files, and pass the call on.
 *
 * The table is proved on the first compilation (info.h). Where it is not as expected, nothing is
 * intercepted and the JIT works as if there were no agent. */
#pragma once

#include "jit/info.h"

/* Before a compilation. False if its table is not recognised. */
bool jit_calls_intercept(JitInfo *info);
/* False once a table has failed the proof. */
bool jit_calls_are_recognised(void);

/* What the runtime itself asks of an intercepted compilation: JIT_FLAG_ bits. */
uint64_t jit_calls_flags(JitInfo *info);
/* The runtime's own JIT_METHOD_ bits for a method. */
uint32_t jit_calls_attributes(JitInfo *info, FunctionId method);
/* Whether the runtime has a profile of the method. */
bool jit_calls_have_profile(JitInfo *info, FunctionId method);
/* Has the runtime ask the profiler about an inline, and so gets a callback that names the callee.
 */
void jit_calls_ask_inline(JitInfo *info, FunctionId caller, FunctionId callee);
