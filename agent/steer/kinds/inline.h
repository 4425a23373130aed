/* What the JIT and the runtime say to each other about inlining, from jit/calls.c. */
#pragma once

#include "jit/info.h"
#include "wire/steering.h"

bool rule_forces_inline(const Rule *rule);

/* Takes the runtime's JIT_METHOD_ bits for a method, and returns those to give. */
uint32_t inline_adjust_attributes(JitInfo *runtime, FunctionId method, uint32_t attributes);
void inline_adjust_call(JitInfo *runtime, const JitToken *token, JitCall *call);
/* Whether the JIT's mark on a hopeless callee is kept from the runtime, for now or for good. */
bool inline_withholds_mark(FunctionId callee);
/* Returns whether the runtime must now get the mark that was withheld. */
bool inline_hear_decision(JitInfo *runtime, FunctionId caller, FunctionId callee, int32_t result,
                          const char *reason);
