/* A JIT that finds a callee too long marks it in the runtime, which from then on lets nobody inline
 * it. Where an inline may have to be forced later, the agent keeps such marks itself, and shows
 * them to every compilation but one that forces the callee. Any thread may call. */
#pragma once

#include "clr.h"

/* From now on. */
void marks_keep(void);
/* The JIT finds them again, and then tells the runtime. */
void marks_forget(void);
bool marks_are_kept(void);

void marks_add(FunctionId callee);
bool marks_have(FunctionId callee);
